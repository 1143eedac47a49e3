/* Keeps each task's stack of open calls and their times. branches.c decides what to do to it. */
#include <errno.h>
#include <string.h>

#include "model/internal.h"
#include "model/persistence/codec.h"
#include "model/persistence/restate.h"

#define FIRST_CHECKPOINT_WITH_SPANS 6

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

static void advance(const struct model *model, struct thread_stack *stack, enum call_state state,
		    uint64_t now_ns)
{
	const uint64_t since_ns = MAX(stack->now_ns, model->from_ns);

	if (now_ns > since_ns)
		stack->clock.ns[state] += now_ns - since_ns;
	stack->now_ns = MAX(stack->now_ns, now_ns);
}

void calls__advance(const struct model *model, struct task *task)
{
	advance(model, task->calls, call_state_of(task->state),
		task__is_dead(task) ? task->last_ns : model->now_ns);
}

void calls__advance_aside(const struct model *model, struct thread_stack *aside,
			  enum call_state state)
{
	advance(model, aside, state, model->now_ns);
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
		free(call.arguments);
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
		.arguments = call->arguments,
		.goroutine = call->start_ns < stack->resumed_ns ? stack->goroutine : 0,
		.function = call->function,
		.depth = (uint32_t)stack->calls.count - 1,
		.began = (call->flags & CALL_ENTERED) && call->start_ns >= model->from_ns,
		.no_call = !(call->flags & CALL_ENTERED),
		.no_return = ending != CALL_RETURNED && ending != CALL_ONGOING,
		.cut = ending == CALL_CUT,
		.end_unseen = ending == CALL_MISSED,
		.unfinished = call->flags & CALL_SPAN && ending != CALL_RETURNED,
	};

	if (span.end_ns >= span.start_ns) {
		struct open_call *caller = span.depth ? calls__top(stack) - 1 : &stack->root;

		if (span.unfinished) {
			span.end_ns = MAX(span.start_ns, call->callee_end_ns);
			span.end_unseen = true;
		}
		span.self_ns = span.end_ns - span.start_ns - call->callees_ns;
		for (enum call_state state = 0; state < CALL_STATES; state++)
			span.times.ns[state] = stack->clock.ns[state] - call->clock.ns[state];
		if (span.end_unseen)
			span.times = (struct call_times){ .ns[CALL_UNKNOWN] = span.end_ns -
									      span.start_ns };
		caller->callees_ns += span.end_ns - span.start_ns;
		caller->callee_end_ns = span.end_ns;
		model__notify(model, call_span, task, &span);
	}
	free(call->arguments);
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
	calls__close(model, task, 0,
		     ending != CALL_CUT && thread_stack__is_in_doubt(stack) ? CALL_MISSED : ending);
	stack->runs += stack->running;
	stack->running = false;
	stack->gapped = ending == CALL_CUT;
	stack->highest_sp = 0;
	stack->goroutine = stack->resumed_ns = 0;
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
		copy.arguments = NULL;
		calls__push(model, child, copy);
	}
}

/* Observers know by the number of its run that a task's stack is another. */
static void exchange(struct thread_stack *own, struct thread_stack *other)
{
	const struct thread_stack before = *own;

	*own = *other;
	*other = before;
	own->runs = before.runs + 1;
}

/* Even with no call open the run ends: a return of the next goroutine reveals nothing of it. */
struct thread_stack *calls__put_aside(struct model *model, struct task *task)
{
	struct thread_stack *aside;

	if (!task->calls || !task->calls->calls.count) {
		calls__flush(model, task, CALL_SKIPPED);
		return NULL;
	}
	aside = calloc(1, sizeof(*aside));
	if (!aside) {
		model__check(model, -ENOMEM);
		return NULL;
	}
	calls__advance(model, task);
	if (model->now_ns >= model->from_ns)
		model__notify(model, calls_suspended, task);
	aside->now_ns = task->calls->now_ns;
	exchange(task->calls, aside);
	return aside;
}

static bool bring_in(struct model *model, struct task *task, struct thread_stack *aside,
		     uint64_t goroutine)
{
	if (task__is_dead(task) || !calls__prepare(model, task))
		return false;
	aside->goroutine = goroutine;
	aside->resumed_ns = model->now_ns;
	exchange(task->calls, aside);
	return true;
}

void calls__take_up(struct model *model, struct task *task, struct thread_stack *aside,
		    uint64_t goroutine)
{
	calls__flush(model, task, CALL_CUT);
	bring_in(model, task, aside, goroutine);
	thread_stack__delete(aside);
}

void calls__end_aside(struct model *model, struct task *task, struct thread_stack *aside,
		      uint64_t goroutine, enum call_ending ending)
{
	if (bring_in(model, task, aside, goroutine)) {
		calls__flush(model, task, ending);
		exchange(task->calls, aside);
	}
	thread_stack__delete(aside);
}

void thread_stack__delete(struct thread_stack *stack)
{
	if (!stack)
		return;
	vec__for_each(&stack->calls, call)
		free(call->arguments);
	vec__free(&stack->calls);
	free(stack);
}

void calls__free(struct task *task)
{
	thread_stack__delete(task->calls);
	task->calls = NULL;
}

static uint32_t size_of_arguments(const struct open_call *call)
{
	return call->arguments ? (uint32_t)strlen(call->arguments) + 1 : 0;
}

/* Its clock and what it has of callees count within a range, and are 0 where a replay resumes. */
VISITS(struct open_call, 120);
static void visit_call(struct codec *codec, struct open_call *call)
{
	uint32_t size = size_of_arguments(call);

	codec__past(codec, call->start_ns);
	codec__number(codec, call->from);
	codec__number(codec, call->to);
	codec__number(codec, call->sp);
	codec__number(codec, call->detour);
	codec__number(codec, call->function);
	codec__number(codec, call->flags);
	if (codec->version < FIRST_CHECKPOINT_WITH_SPANS || !(call->flags & CALL_SPAN))
		return;
	codec__number(codec, call->span_sp);
	codec__strings(codec, &call->arguments, &size);
}

VISITS(struct thread_stack, 232);
void thread_stack__visit(struct codec *codec, struct thread_stack **place)
{
	struct thread_stack *stack;

	if (codec__pass(codec, !!*place) && codec__restores(codec))
		*place = codec__allocate(codec, 1, sizeof(**place));
	stack = *place;
	if (!stack)
		return;
	codec__past(codec, stack->now_ns);
	codec__number(codec, stack->runs);
	codec__number(codec, stack->running);
	codec__number(codec, stack->gapped);
	codec__number(codec, stack->highest_sp);
	codec__past(codec, stack->root.start_ns);
	codec__vec(codec, &stack->calls);
	codec__require(codec, stack->calls.count <= CALL_DEPTH_MAX);
	codec__require(codec, !stack->calls.count || stack->running);
	vec__for_each(&stack->calls, call)
		visit_call(codec, call);
	if (codec->version < FIRST_CHECKPOINT_WITH_GOROUTINES)
		return;
	codec__number(codec, stack->goroutine);
	codec__past(codec, stack->resumed_ns);
}

static void visit_calls(struct codec *codec, struct task *task)
{
	thread_stack__visit(codec, &task->calls);
	codec__require(codec, !task->calls || !task->calls->calls.count || !task__is_dead(task));
}

static struct event span_as_event(const struct open_call *call)
{
	return (struct event){
		.type = EV_PROBE,
		.text = call->arguments,
		.text_size = size_of_arguments(call),
		.probe = { .sp = call->span_sp, .span = call->function, .kind = PROBE_OPEN },
	};
}

/*
 * An open call comes back as one that an unwound stack has shown: its entry is not in the capture.
 */
static int restate_calls(const struct restater *restater, const struct task *task)
{
	struct event event = { .type = EV_BRANCH };
	int err = 0;

	vec__for_each(&task->calls->calls, call) {
		event.branch = (struct ev_branch){
			.from = call->from,
			.to = call->to,
			.sp = call->sp,
			.to_function = call->function,
			.kind = BRANCH_UNWOUND,
			.flags = (call->flags & CALL_FROM_AFTER ? BRANCH_FROM_AFTER : 0) |
				 (call->flags & CALL_TAIL ? BRANCH_TAIL : 0),
		};
		if (!err)
			err = restater__emit(restater, task->id,
					     call->flags & CALL_SPAN ? span_as_event(call) : event);
	}
	event.branch = (struct ev_branch){ .kind = BRANCH_THROW, .flags = BRANCH_PROBED };
	if (!err && thread_stack__is_in_doubt(task->calls))
		err = restater__emit(restater, task->id, event);
	return err;
}

static int restate(const struct restater *restater, const struct model *model)
{
	VEC(const struct task *) tasks = { 0 };
	int err = add_values(&tasks, &model->tasks);

	vec__for_each(&tasks, task) {
		if (!err && (*task)->calls && (*task)->described)
			err = restate_calls(restater, *task);
	}
	vec__free(&tasks);
	return err;
}

/* Branches are lost with the modes, so calls have no class of their own. */
const struct model_family calls_model = {
	.handlers = { [EV_BRANCH] = branches__apply, [EV_PROBE] = probe_spans__apply },
	.visit_task = visit_calls,
	.restate = restate,
};
