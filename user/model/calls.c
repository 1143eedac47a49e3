/* Keeps each task's stack of open calls and their times. branches.c decides what to do to it. */
#include <errno.h>

#include "model/internal.h"

static enum call_state call_state_of(enum state state)
{
	if (state__is_wait(state))
		return CALL_ASLEEP;
	if (state == STATE_IRQ || state == STATE_SOFTIRQ)
		return CALL_INTERRUPTED;
	if (state == STATE_RUNNABLE)
		return CALL_RUNNABLE;
	return state == STATE_UNKNOWN ? CALL_UNKNOWN : CALL_ON_CPU;
}

void calls__advance(const struct model *model, struct task *task)
{
	struct thread_stack *stack = task->calls;
	const uint64_t now_ns = task__is_dead(task) ? task->last_ns : model->now_ns;
	const uint64_t since_ns = MAX(stack->now_ns, model->from_ns);

	if (now_ns > since_ns)
		stack->clock.ns[call_state_of(task->state)] += now_ns - since_ns;
	stack->now_ns = MAX(stack->now_ns, now_ns);
}

bool calls__prepare(struct model *model, struct task *task)
{
	struct thread_stack *stack = task->calls ?: calloc(1, sizeof(*stack));

	if (!stack) {
		model__check(model, -ENOMEM);
		return false;
	}
	if (!task->calls)
		stack->now_ns = model->now_ns;
	task->calls = stack;
	calls__advance(model, task);
	if (stack->calls.count == CALL_DEPTH_MAX)
		calls__flush(model, task, CALL_CUT);
	if (!stack->running)
		stack->root = (struct open_call){ stack->now_ns, .clock = stack->clock };
	stack->running = true;
	return true;
}

bool calls__push(struct model *model, struct task *task, struct open_call call)
{
	struct thread_stack *stack = task->calls;

	if (call.flags & CALL_REVEALED) {
		call.start_ns = stack->root.start_ns;
		call.clock = stack->root.clock;
		call.callees_ns = stack->root.callees_ns;
		stack->root.callees_ns = 0;
	} else {
		call.start_ns = stack->now_ns;
		call.clock = stack->clock;
		call.callees_ns = 0;
	}
	if (vec__push(&stack->calls, call)) {
		model__check(model, -ENOMEM);
		return false;
	}
	stack->highest_sp = MAX(stack->highest_sp, call.sp);
	if (stack->now_ns >= model->from_ns)
		model__notify(model, call_opened, task, calls__top(stack));
	return true;
}

static void pop(struct model *model, struct task *task, enum call_ending ending)
{
	struct thread_stack *stack = task->calls;
	const struct open_call *call = calls__top(stack);
	struct call_span span = {
		.start_ns = MAX(call->start_ns, model->from_ns),
		.end_ns = stack->now_ns,
		.function = call->function,
		.depth = (uint32_t)stack->calls.count - 1,
		.began = (call->flags & CALL_ENTERED) && call->start_ns >= model->from_ns,
		.no_call = !(call->flags & CALL_ENTERED),
		.no_return = ending == CALL_SKIPPED || ending == CALL_CUT,
		.cut = ending == CALL_CUT,
	};

	if (span.end_ns >= span.start_ns) {
		struct open_call *caller = span.depth ? calls__top(stack) - 1 : &stack->root;

		span.self_ns = span.end_ns - span.start_ns - call->callees_ns;
		for (enum call_state state = 0; state < CALL_STATES; state++)
			span.times.ns[state] = stack->clock.ns[state] - call->clock.ns[state];
		caller->callees_ns += span.end_ns - span.start_ns;
		model__notify(model, call_span, task, &span);
	}
	stack->calls.count--;
}

void calls__close(struct model *model, struct task *task, size_t depth, enum call_ending ending)
{
	while (task->calls->calls.count > depth)
		pop(model, task, ending);
}

void calls__flush(struct model *model, struct task *task, enum call_ending ending)
{
	struct thread_stack *stack = task->calls;

	if (!stack)
		return;
	calls__advance(model, task);
	calls__close(model, task, 0, ending);
	stack->runs += stack->running;
	stack->running = false;
	stack->gapped = ending == CALL_CUT;
	stack->highest_sp = 0;
}

void calls__inherit(struct model *model, struct task *child, const struct task *maker)
{
	if (!maker || !maker->calls || child->calls || child->thread || task__is_dead(child) ||
	    !calls__prepare(model, child))
		return;
	vec__for_each(&maker->calls->calls, call) {
		struct open_call copy = *call;

		/* The child leaves the kernel by a way of its own. */
		if (copy.flags & CALL_KERNEL)
			break;
		copy.flags &= ~(CALL_ENTERED | CALL_REVEALED);
		calls__push(model, child, copy);
	}
}

void calls__free(struct task *task)
{
	if (task->calls)
		vec__free(&task->calls->calls);
	free(task->calls);
	task->calls = NULL;
}
