/*
 * The syscalls of a light recording. A task is known to be in one only from the switch at which it
 * blocks to the one at which it is back. Of the others there are glimpses. Observers are told of both
 * apart from whole calls, so that nothing counts or times them.
 */
#include <errno.h>

#include "model/internal.h"

/* A result of 0 stands for success, and any above for some bytes. */
static void tell(struct model *model, const struct task *task, struct mode_span span,
		 const int64_t *result)
{
	struct event exit = { .time = model->now_ns, .task = task->id, .type = EV_SYSCALL_EXIT };

	if (model->now_ns < model->from_ns)
		return;
	exit.syscall_exit.result = result ? *result : 0;
	span.end_ns = model->now_ns;
	span.kind = MODE_SYSCALL;
	span.exit = result ? &exit : NULL;
	model__notify(model, glimpse, task, &span);
}

struct task *glimpses__apply(struct model *model, const struct event *event)
{
	static const int64_t results[GLIMPSE_KINDS] = {
		[GLIMPSE_RECEIVED] = 1,
		[GLIMPSE_SENT] = 1,
		[GLIMPSE_READ] = 1,
		[GLIMPSE_WROTE] = 1,
		[GLIMPSE_LOCK_REFUSED] = -EAGAIN,
	};
	const enum glimpse_kind kind = event->glimpse.kind;
	struct task *task = sched__running_task(model, event);

	if (!task || task__is_dead(task))
		return task;
	if (kind == GLIMPSE_LOOPBACK)
		task->sent_ns = model->now_ns;
	else if (kind > GLIMPSE_NONE && kind < GLIMPSE_LOOPBACK)
		tell(model, task,
		     (struct mode_span){ model->now_ns, .number = event->glimpse.syscall,
					 .glimpse = kind },
		     &results[kind]);
	return task;
}

void glimpses__begin_wait(struct model *model, struct task *task, uint16_t syscall)
{
	if (syscall != SYSCALL_NONE && task->modes_known && !task->depth && !task->exiting)
		task->modes[task->depth++] = (struct mode){ model->now_ns, syscall, MODE_SYSCALL };
	if (!task__in_syscall(task))
		modes__drop_subject(task);
}

void glimpses__end_wait(struct model *model, struct task *task, bool interrupted)
{
	static const int64_t interruption = -EINTR;
	const struct mode_span span = { MAX(task->modes[0].start_ns, model->from_ns),
					.number = task->modes[0].number, .glimpse = GLIMPSE_WAITED,
					.subject = task->subject };

	if (task->depth != 1 || !task__in_syscall(task))
		return;
	task->depth = 0;
	tell(model, task, span, interrupted ? &interruption : NULL);
	modes__drop_subject(task);
	spans__update(model, task);
}
