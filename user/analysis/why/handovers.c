#include "analysis/why/handovers.h"

#include <errno.h>

static struct expiry *slot_of(struct expiries *expiries, const struct resource *futex)
{
	return &expiries->by_futex[resource__futex_pair(futex) % ARRAY_SIZE(expiries->by_futex)];
}

static task_id_t known_holder(const struct model *model, const struct piecer *piecer)
{
	const struct pieces *open = &piecer->open, *handed = &piecer->handed;
	const struct task *holder = handed->holder ? model__task(model, handed->holder) : NULL;

	if (!holder || holder->state > STATE_RUNNING || open->sp != handed->sp ||
	    !resource__is_like(&open->operation.subject, &handed->operation.subject))
		return TASK_NONE;
	return holder->id;
}

/* A timer has ended the call's wait. A light recording knows no more, unless there was a signal. */
static bool has_timed_out(const struct mode_span *call)
{
	if (call->glimpse)
		return !call->exit;
	return mode_span__has_failed(call) && call->exit->syscall_exit.result == -ETIMEDOUT;
}

void expiries__add_call(struct expiries *expiries, const struct model *model, struct piecer *piecer,
			const struct task *task, const struct mode_span *call)
{
	if (call->subject.kind != RESOURCE_FUTEX || piecer->open.kind != INFERRED_FROM_RETRIES ||
	    piecer->open.end_ns <= call->start_ns || !has_timed_out(call))
		return;
	piecer->open.holder = known_holder(model, piecer);
	*slot_of(expiries, &call->subject) = (struct expiry){ piecer->open, call->end_ns, task->id,
							      task__process(task) };
}

const struct expiry *expiries__take(struct expiries *expiries, const struct piecer *piecer,
				    const struct task *task, const struct event *event)
{
	const struct resource futex = resource__from_event(&event->subject);
	struct expiry *expiry = slot_of(expiries, &futex);
	const struct pieces *pieces = &expiry->pieces;
	const uint64_t returned_ns = expiry->returned_ns;

	if (!returned_ns || expiry->process != task__process(task) ||
	    !resource__is_like(&pieces->operation.subject, &futex))
		return NULL;
	expiry->returned_ns = 0;
	if (expiry->task == task->id || event->time - returned_ns > PIECE_SLACK_NS)
		return NULL;
	/* One that was asleep meanwhile may be just another waiter. */
	return piecer->rested_ns <= pieces->last_ns + (pieces->end_ns - pieces->last_ns) / 2 ?
		       expiry :
		       NULL;
}
