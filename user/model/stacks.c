/*
 * Gives each stack to the switch or the waking that it was taken for. Stacks are lost and dropped
 * apart from other events, so none is evidence of who runs: a capture has the same spans without.
 */
#include "model/internal.h"

/* At the start a stack may be taken twice, the second time with its runtime's frames. */
static bool is_news(const struct model *model, const struct task *task)
{
	return !task->stack || model->now_ns == model->info->start_ns;
}

struct task *stacks__note(struct model *model, const struct event *event)
{
	struct task *task = tasks__find(model, event->task);
	const struct ev_stack taken = event__stack(event);

	if (!task)
		return NULL;
	if (taken.reason == STACK_PREEMPT)
		task->noted = (struct noted_stack){ model->now_ns, taken.stack, STACK_BLOCK };
	else if (taken.reason == STACK_BLOCK || taken.reason == STACK_WAKE ||
		 taken.reason == STACK_GOROUTINE)
		task->noted = (struct noted_stack){ model->now_ns, taken.stack, taken.reason };
	else if (taken.reason == STACK_ASLEEP && state__is_wait(task->state) &&
		 is_news(model, task))
		task->stack = taken.stack;
	return task;
}

uint32_t stacks__take(const struct model *model, struct task *task, enum stack_reason reason)
{
	uint32_t stack;

	if (!task || task->noted.time_ns != model->now_ns || task->noted.reason != reason)
		return 0;
	stack = task->noted.stack;
	task->noted = (struct noted_stack){ 0 };
	return stack;
}
