#include "export/html/span_piece.h"

#include <errno.h>

#include "base/hashmap.h"

void left_modes__note(struct left_modes *left, const struct mode_span *span)
{
	if (span->end_ns == span->start_ns)
		return;
	if (span->kind != MODE_SYSCALL) {
		/* Of several that end at once, the innermost comes first. */
		if (left->inner_ns != span->end_ns)
			left->inner = PIECE_PAIR(span->kind, span->number);
		left->inner_ns = span->end_ns;
		return;
	}
	left->call_ns = span->end_ns;
	left->syscall = span->number;
	left->subject = span->subject;
	left->has_result = span->exit && span->exit->type == EV_SYSCALL_EXIT;
	left->result = left->has_result ? span->exit->syscall_exit.result : 0;
}

void piece__set_call(struct piece *piece, uint32_t syscall, const struct resource *subject)
{
	piece->details[DETAIL_CALL] = syscall + UINT64_C(1);
	piece->details[DETAIL_FILE] = subject->name;
	piece->details[DETAIL_ENDPOINT] = subject->endpoint;
	piece->details[DETAIL_FUTEX] = subject->name ? 0 : subject->address;
}

/* A mode that was entered as the span ended is not its own. */
static void add_modes(struct piece *piece, const struct task *task, const struct span *span,
		      const struct left_modes *left)
{
	unsigned int depth = task->depth;

	while (depth && task->modes[depth - 1].start_ns >= span->end_ns)
		depth--;
	if (left->call_ns == span->end_ns) {
		piece__set_call(piece, left->syscall, &left->subject);
		if (left->has_result)
			piece__set_result(piece, left->result);
	} else if (depth && task__in_syscall(task)) {
		piece__set_call(piece, task->modes[0].number, &task->subject);
	}
	if (span->state == STATE_KERNEL)
		return;
	if (left->inner_ns == span->end_ns)
		piece->details[DETAIL_INNER] = left->inner;
	else if (depth && task->modes[depth - 1].kind != MODE_SYSCALL)
		piece->details[DETAIL_INNER] = PIECE_PAIR(task->modes[depth - 1].kind,
							  task->modes[depth - 1].number);
}

static void rank_holder(struct piece *piece, task_id_t holder, uint64_t ns)
{
	uint64_t *details = piece->details;

	if (ns > details[DETAIL_HELD_NS]) {
		details[DETAIL_NEXT_HOLDER] = details[DETAIL_HOLDER];
		details[DETAIL_NEXT_HELD_NS] = details[DETAIL_HELD_NS];
		details[DETAIL_HOLDER] = holder;
		details[DETAIL_HELD_NS] = ns;
	} else if (ns > details[DETAIL_NEXT_HELD_NS]) {
		details[DETAIL_NEXT_HOLDER] = holder;
		details[DETAIL_NEXT_HELD_NS] = ns;
	}
}

static int add_holders(struct piece *piece, const struct span *span)
{
	struct hashmap sums = { 0 };
	int err = 0;

	span__for_each_hold(span, hold) {
		uint64_t *ns = hashmap__obtain(&sums, hold->holder.id, sizeof(*ns));

		if (ns)
			*ns += hold->end_ns - hold->start_ns;
		else
			err = -ENOMEM;
	}
	hashmap__for_each(&sums, entry) {
		if (entry->key != TASK_NONE)
			rank_holder(piece, (task_id_t)entry->key, *(uint64_t *)entry->value);
	}
	hashmap__clear(&sums, free);
	if (piece->details[DETAIL_HELD_NS] == piece->ns)
		piece->details[DETAIL_HELD_NS] = 0;
	return err;
}

int piece__of_span(struct piece *piece, const struct task *task, const struct span *span,
		   const struct left_modes *left)
{
	const struct waker *waker = span->waker;

	piece->ns = span->end_ns - span->start_ns;
	piece->spans = 1;
	piece->state = span->state;
	memset(piece->details, 0, sizeof(piece->details));
	piece->details[DETAIL_FLAGS] = task->since_ns < span->start_ns ? PIECE_CONTINUED : 0;
	if (span->state == STATE_UNKNOWN)
		return 0;
	piece->details[DETAIL_CPU] = task->cpu == CPU_NONE ? 0 : task->cpu + 1U;
	piece->details[DETAIL_STACK] = span->stack;
	piece->details[DETAIL_DEVICE] = span->device;
	if (span->state != STATE_USER)
		add_modes(piece, task, span, left);
	if (waker) {
		piece->details[DETAIL_WAKER] = PIECE_PAIR(waker->context, waker->number);
		piece->details[DETAIL_WAKER_TASK] = TASK_IS_IDLE(waker->task) ? TASK_NONE :
										waker->task;
		piece->details[DETAIL_WAKER_STACK] = waker->stack;
	}
	return span->hold_count ? add_holders(piece, span) : 0;
}
