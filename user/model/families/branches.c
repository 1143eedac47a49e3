/* What each branch does to its task's stack of calls, whichever source it came from. */
#include "model/internal.h"

#define INSTRUCTION_MAX	 15 /* bytes */
#define DIRECT_CALL_SIZE 5
#define ENDBR_SIZE	 4
#define THUNK_SIZE	 32

/* More stack than untraced callers are likely to use between two traced ones. */
#define STACK_REACH (32 * KIB)
/* Less than the smallest stack that a fiber is likely to get. */
#define STACK_NEAR (2 * KIB)
/* The usual limit of a whole stack. */
#define STACK_WHOLE (8 * MIB)

/* A branch at work. A depth counts from 1 for the outermost call, and 0 is none. */
struct step {
	struct model *model;
	struct task *task;
	struct thread_stack *stack;
	const struct ev_branch *branch;
};

static bool is_kernel(uint64_t address)
{
	return address >> 63;
}

static size_t depth_now(const struct step *step)
{
	return step->stack->calls.count;
}

static struct open_call *at(const struct step *step, size_t depth)
{
	return &step->stack->calls.items[depth - 1];
}

static bool has(const struct step *step, size_t depth, enum open_call_flag flag)
{
	return depth && (at(step, depth)->flags & flag);
}

static bool returns_to(const struct open_call *call, uint64_t address)
{
	if (!call->from || (call->flags & CALL_INTERRUPT))
		return false;
	if (call->flags & CALL_FROM_AFTER)
		return address == call->from;
	return address > call->from && address - call->from <= INSTRUCTION_MAX;
}

/* The call that began the chain of tail calls which the one at a depth is part of. */
static size_t chain_start(const struct step *step, size_t depth)
{
	while (depth > 1 && has(step, depth, CALL_TAIL))
		depth--;
	return depth;
}

/* Ends all that is nested in the call at a depth. Only its own tail calls end normally. */
static void unwind_to(const struct step *step, size_t depth)
{
	/* Hardware shows the branch that skips calls, and probes only a later one. */
	const bool probed = step->branch->flags & BRANCH_PROBED;
	size_t last = depth;

	while (last < depth_now(step) && has(step, last + 1, CALL_TAIL))
		last++;
	calls__close(step->model, step->task, last, probed ? CALL_MISSED : CALL_SKIPPED);
	calls__close(step->model, step->task, depth, CALL_RETURNED);
}

static void return_from(const struct step *step, size_t depth)
{
	depth = chain_start(step, depth);
	unwind_to(step, depth);
	calls__close(step->model, step->task, depth - 1, CALL_RETURNED);
}

static void enter(const struct step *step, uint64_t from, uint32_t flags)
{
	const struct ev_branch *branch = step->branch;

	if (is_kernel(branch->to ?: branch->from))
		flags |= CALL_KERNEL;
	if (branch->flags & BRANCH_FROM_AFTER)
		flags |= CALL_FROM_AFTER;
	if (branch->flags & BRANCH_ENDS_TRACE)
		flags |= CALL_UNTRACED;
	calls__push(step->model, step->task,
		    (struct open_call){ .from = from,
					.to = branch->to,
					.sp = branch->sp,
					.function = branch->to_function,
					.flags = flags | CALL_ENTERED });
}

/* Functions that jump to each other in a loop take turns, or the stack would grow for ever. */
static void enter_by_jump(const struct step *step)
{
	const size_t start = chain_start(step, depth_now(step));

	for (size_t depth = depth_now(step); depth > start; depth--) {
		if (at(step, depth)->function == step->branch->to_function) {
			calls__close(step->model, step->task, depth - 1, CALL_RETURNED);
			break;
		}
	}
	enter(step, 0, start ? CALL_TAIL : 0);
}

/* Opens the function that the task is found in, as of now: earlier calls may be another's. */
static void find_open(const struct step *step)
{
	const struct open_call call = { .function = step->branch->to_function,
					.flags = is_kernel(step->branch->to) ? CALL_KERNEL : 0 };

	calls__push(step->model, step->task, call);
}

/* A stack tells only the function. A flight recorder's model knew its frame and its caller too. */
static void take_unwound(const struct step *step)
{
	const struct ev_branch *branch = step->branch;
	struct open_call call = { .from = branch->from,
				  .to = branch->to,
				  .sp = branch->sp,
				  .function = branch->to_function };

	if (is_kernel(branch->to))
		call.flags |= CALL_KERNEL;
	if (branch->flags & BRANCH_FROM_AFTER)
		call.flags |= CALL_FROM_AFTER;
	if (branch->flags & BRANCH_TAIL)
		call.flags |= CALL_TAIL;
	step->stack->gapped = false;
	calls__push(step->model, step->task, call);
}

/*
 * Opens a call whose entry was not seen, and returns its depth. It has been open for the whole run
 * only if it lies beneath all that the run has had. Otherwise it belongs to another stack, such as
 * a fiber's, and gets no time.
 */
static size_t reveal(const struct step *step, uint32_t function, uint64_t address)
{
	struct open_call call = { .sp = step->branch->sp, .function = function };

	if (!depth_now(step) && (!call.sp || call.sp > step->stack->highest_sp))
		call.flags |= CALL_REVEALED;
	if (is_kernel(address))
		call.flags |= CALL_KERNEL;
	return calls__push(step->model, step->task, call) ? depth_now(step) : 0;
}

/* The nearest call of a function, from a depth outwards as far as an entry to the kernel. */
static size_t find_function(const struct step *step, size_t depth, uint32_t function)
{
	for (; function && depth; depth--) {
		if (at(step, depth)->function == function)
			return depth;
		if (has(step, depth, CALL_INTERRUPT))
			break;
	}
	return 0;
}

static size_t find_return_address(const struct step *step)
{
	size_t depth = depth_now(step);

	while (depth && !returns_to(at(step, depth), step->branch->to))
		depth--;
	return depth;
}

/* Probes: few functions are seen, but the stack pointer is. */

/*
 * Whether the branch is on the stack of the call after a depth, which lies beneath it. Fibers'
 * small stacks lie side by side, so it must be very near, or between that call and a caller close
 * by.
 */
static bool shares_stack(const struct step *step, size_t depth)
{
	const uint64_t sp = at(step, depth + 1)->sp;

	return step->branch->sp - sp <= STACK_NEAR ||
	       (depth && at(step, depth)->sp && at(step, depth)->sp - sp <= STACK_REACH);
}

/*
 * Ends the calls whose place on the stack is now another's: longjmp or an exception has passed
 * them. A stack pointer that has risen may also be on another stack. That is taken to be so if it
 * is far away, as a signal's stack is, or if the innermost call is itself the caller, as when Go
 * has moved a stack to grow it.
 */
static void vacate(const struct step *step)
{
	const struct ev_branch *branch = step->branch;
	size_t depth = depth_now(step);
	uint64_t rise;

	/* A span of static probes has no place of its own, and goes with the call that holds it. */
	for (size_t below = depth; below; below--) {
		if (has(step, below, CALL_SPAN))
			continue;
		if (!at(step, below)->sp || at(step, below)->sp > branch->sp)
			break;
		depth = below - 1;
	}
	if (depth == depth_now(step))
		return;
	rise = branch->sp - at(step, depth + 1)->sp;
	if (rise && branch->kind == BRANCH_CALL && branch->from_function &&
	    branch->from_function == calls__top(step->stack)->function) {
		while (depth < depth_now(step))
			at(step, ++depth)->sp = 0;
	} else if (shares_stack(step, depth)) {
		calls__close(step->model, step->task, depth, CALL_MISSED);
	}
}

static void probed_call(const struct step *step)
{
	const size_t depth = depth_now(step);

	if (has(step, depth, CALL_JUMPED)) {
		at(step, depth)->flags &= ~CALL_JUMPED;
		if (!at(step, depth)->sp || at(step, depth)->sp == step->branch->sp) {
			enter_by_jump(step);
			return;
		}
	}
	vacate(step);
	enter(step, step->branch->from, 0);
}

/* The call that a return or a jump leaves. The function decides if the stack has moved. */
static size_t find_probed(const struct step *step)
{
	const struct ev_branch *branch = step->branch;
	size_t by_function = 0;

	for (size_t depth = depth_now(step); depth; depth--) {
		const struct open_call *call = at(step, depth);
		const bool same = call->function == branch->from_function;

		/* The innermost may have jumped into the body of another function. */
		if (branch->sp && call->sp == branch->sp && (same || depth == depth_now(step)))
			return depth;
		if (same && !call->sp)
			return by_function ?: depth;
		if (same && !by_function &&
		    (branch->kind != BRANCH_RETURN || !branch->to || !call->from ||
		     returns_to(call, branch->to)))
			by_function = depth;
	}
	return by_function;
}

static void probed_exit(const struct step *step)
{
	const struct ev_branch *branch = step->branch;
	size_t depth = find_probed(step);

	if (!depth) {
		vacate(step);
		depth = reveal(step, branch->from_function, branch->from);
	}
	if (!depth)
		return;
	if (branch->kind == BRANCH_RETURN || !branch->to_function) {
		return_from(step, depth);
		return;
	}
	unwind_to(step, depth);
	at(step, depth)->sp = branch->sp;
	if (branch->flags & BRANCH_TO_START)
		at(step, depth)->flags |= CALL_JUMPED;
}

/*
 * An exception or a longjmp ends the calls beneath where it lands, however much stack the untraced
 * ones among them have used. A longjmp out of a handler ends those on the signal's stack too, which
 * may lie anywhere.
 */
static void land(const struct step *step)
{
	size_t kept = depth_now(step);

	for (size_t depth = kept; depth; depth--) {
		const uint64_t sp = at(step, depth)->sp;

		if (has(step, depth, CALL_SPAN))
			continue;
		if (sp && step->branch->sp - sp <= STACK_WHOLE)
			kept = depth - 1;
		else if (!sp || sp - step->branch->sp <= STACK_WHOLE)
			break;
	}
	calls__close(step->model, step->task, kept, CALL_SKIPPED);
	if (kept)
		at(step, kept)->flags &= ~CALL_THROWN;
}

/* Hardware: every branch is seen, but no stack pointer. */

/* The function that a trace begins in may never return, but whatever it enters gives it away. */
static void reveal_source(const struct step *step)
{
	if (!depth_now(step) && step->branch->from_function)
		reveal(step, step->branch->from_function, step->branch->from);
}

static void traced_call(const struct step *step)
{
	const struct ev_branch *branch = step->branch;
	const bool inward = !(branch->flags & BRANCH_TO_START);
	const uint64_t next = branch->from +
			      (branch->flags & BRANCH_FROM_AFTER ? 0 : DIRECT_CALL_SIZE);

	/* Position-independent code finds its own address so, and pops it. */
	if (inward && branch->to == next)
		return;
	reveal_source(step);
	if (inward && depth_now(step) && branch->to_function &&
	    branch->to_function == branch->from_function && branch->to - branch->from <= THUNK_SIZE)
		calls__top(step->stack)->detour = branch->from;
	else
		enter(step, branch->from, 0);
}

static void traced_jump(const struct step *step)
{
	const struct ev_branch *branch = step->branch;
	size_t depth;

	if (branch->to_function == branch->from_function)
		return;
	if (branch->flags & BRANCH_ENDS_TRACE) {
		if (depth_now(step))
			return_from(step, depth_now(step));
	} else if (branch->flags & BRANCH_TO_START) {
		reveal_source(step);
		enter_by_jump(step);
	} else {
		/*
		 * Into the body of a caller: longjmp, a handler, or the way back from a cold part.
		 */
		depth = find_function(step, depth_now(step), branch->to_function);
		if (depth)
			unwind_to(step, depth);
	}
}

/*
 * A retpoline calls into its own body, overwrites the return address, and returns to its target.
 * If it began with that call it is a thunk, and the target takes its place.
 */
static void leave_retpoline(const struct step *step, uint64_t detour)
{
	const struct open_call thunk = *calls__top(step->stack);

	if (detour - thunk.to > ENDBR_SIZE) {
		traced_jump(step);
		return;
	}
	calls__close(step->model, step->task, depth_now(step) - 1, CALL_RETURNED);
	if (!(thunk.flags & CALL_TAIL))
		enter(step, thunk.from, thunk.flags & (CALL_FROM_AFTER | CALL_INTERRUPT));
	else if (step->branch->flags & BRANCH_TO_START)
		enter_by_jump(step);
}

/* No return address matches, so the functions at the two ends decide. */
static void stray_return(const struct step *step)
{
	const struct ev_branch *branch = step->branch;
	const size_t start = chain_start(step, depth_now(step));
	size_t depth;

	if (start && !at(step, start)->from && !has(step, start, CALL_INTERRUPT)) {
		return_from(step, start);
	} else if (start && (depth = find_function(step, start - 1, branch->to_function))) {
		return_from(step, start);
		unwind_to(step, depth);
	} else {
		depth = find_function(step, depth_now(step), branch->from_function) ?:
				reveal(step, branch->from_function, branch->from);
		if (depth)
			return_from(step, depth);
	}
	if (!depth_now(step) && branch->to_function && !(branch->flags & BRANCH_ENDS_TRACE))
		reveal(step, branch->to_function, branch->to);
}

static void traced_return(const struct step *step)
{
	struct open_call *top = depth_now(step) ? calls__top(step->stack) : NULL;
	const struct open_call detour = { .from = top ? top->detour : 0 };
	/* A thunk's target may lie just after any caller's call, but only at a function's start. */
	const bool jumps = detour.from && (step->branch->flags & BRANCH_TO_START);
	const size_t depth = jumps ? 0 : find_return_address(step);

	if (top)
		top->detour = 0;
	if (!jumps && returns_to(&detour, step->branch->to))
		return;
	if (depth)
		return_from(step, depth);
	else if (detour.from)
		leave_retpoline(step, detour.from);
	else
		stray_return(step);
}

static size_t user_depth(const struct step *step)
{
	size_t depth = depth_now(step);

	while (has(step, depth, CALL_KERNEL))
		depth--;
	return depth;
}

/* The outermost of the kernel's calls ends normally if its entry, or this way out, was seen. */
static void leave_kernel(const struct step *step)
{
	const size_t depth = user_depth(step);

	if (depth < depth_now(step) &&
	    (has(step, depth + 1, CALL_INTERRUPT) || step->branch->kind == BRANCH_RESUME))
		return_from(step, depth + 1);
	calls__close(step->model, step->task, MIN(depth, depth_now(step)), CALL_SKIPPED);
}

static void resume(const struct step *step)
{
	size_t depth = depth_now(step);

	if (!is_kernel(step->branch->to)) {
		leave_kernel(step);
		return;
	}
	/* The kernel also uses iret to serialize, with no interrupt to end. */
	if (step->branch->to_function && step->branch->to_function == step->branch->from_function)
		return;
	while (depth && !has(step, depth, CALL_INTERRUPT))
		depth--;
	/* With no interrupt open, the trace has begun within this one. */
	if (!depth)
		leave_kernel(step);
	else if (is_kernel(at(step, depth)->from))
		return_from(step, depth);
}

/*
 * Whatever the trace stopped for has returned, unless it calls back into traced code. A function
 * that it begins in is opened at once where no return may come to reveal it: one that has only just
 * begun, or the kernel's, which is left by an iret.
 */
static void begin_trace(const struct step *step)
{
	const struct ev_branch *branch = step->branch;
	const bool at_start = branch->flags & BRANCH_TO_START;
	const size_t depth = depth_now(step);

	if (!has(step, depth, CALL_UNTRACED)) {
		if (branch->to_function &&
		    (is_kernel(branch->to) ? !has(step, depth, CALL_KERNEL) : at_start && !depth))
			find_open(step);
	} else if (at_start && !has(step, depth, CALL_INTERRUPT)) {
		enter(step, 0, 0);
	} else {
		return_from(step, depth);
	}
}

static void apply_traced(const struct step *step)
{
	const struct ev_branch *branch = step->branch;
	const uint64_t place = branch->kind == BRANCH_TRACE_BEGIN ? branch->to : branch->from;

	if (place && !is_kernel(place))
		leave_kernel(step);
	switch (branch->kind) {
	case BRANCH_CALL:
		traced_call(step);
		break;
	case BRANCH_RETURN:
		traced_return(step);
		break;
	case BRANCH_JUMP:
		traced_jump(step);
		break;
	case BRANCH_INTERRUPT:
		/*
		 * A trace of user mode alone does not say where to, and goes on where it stopped.
		 */
		if (is_kernel(branch->to)) {
			reveal_source(step);
			enter(step, branch->from, CALL_INTERRUPT);
		}
		break;
	case BRANCH_RESUME:
		resume(step);
		break;
	case BRANCH_TRACE_BEGIN:
		begin_trace(step);
		break;
	}
}

static void apply(const struct step *step)
{
	const struct ev_branch *branch = step->branch;

	if (branch->kind == BRANCH_GAP) {
		calls__flush(step->model, step->task, CALL_CUT);
	} else if (branch->kind == BRANCH_UNWOUND) {
		take_unwound(step);
	} else if (!(branch->flags & BRANCH_PROBED)) {
		apply_traced(step);
	} else if (branch->kind == BRANCH_CALL) {
		probed_call(step);
	} else if (branch->kind == BRANCH_RETURN || branch->kind == BRANCH_JUMP) {
		probed_exit(step);
	} else if (branch->kind == BRANCH_LAND) {
		land(step);
	} else if (branch->kind == BRANCH_THROW && depth_now(step)) {
		calls__top(step->stack)->flags |= CALL_THROWN;
	}
}

/* A branch is no evidence of who has a CPU: imported traces have no switches to take it back. */
struct task *branches__apply(struct model *model, const struct event *event)
{
	struct task *task = tasks__meet(model, event->task);

	if (!task || task__is_dead(task) || !calls__prepare(model, task))
		return task;
	apply(&(struct step){ model, task, task->calls, &event->branch });
	/* It counts, but the next return that we see may be that of another. */
	if (loss__hides_modes(model, task))
		calls__flush(model, task, CALL_CUT);
	return task;
}
