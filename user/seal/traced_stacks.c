#include "seal/traced_stacks.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"

#define AMBIGUOUS UINT32_MAX

/* Callers go beneath a task's open calls, so they wait until the outermost of those returns. */
struct repair {
	uint64_t runs;
	uint64_t sp; /* of that call */
	function_list_t callers;
};

/* How a stack and the open calls agree, from the innermost outwards. */
struct overlap {
	size_t frames; /* the outermost, beyond the last that is an open call */
	size_t calls;  /* the outermost, which the stack does not reach */
};

int traced_stacks__init(struct traced_stacks *traced, const struct names *names,
			struct stack_table *table)
{
	*traced = (struct traced_stacks){ names, table };
	hashmap__for_each(&names->by_kind[NAME_FUNCTION], name) {
		struct interned *entry = interner__obtain(&traced->functions, name->value,
							  strlen(name->value));

		if (!entry)
			return -ENOMEM;
		entry->number = entry->number ? AMBIGUOUS : (uint32_t)name->key;
	}
	return 0;
}

static void repair__delete(void *value)
{
	struct repair *repair = value;

	if (repair)
		vec__free(&repair->callers);
	free(repair);
}

void traced_stacks__clear(struct traced_stacks *traced)
{
	interner__clear(&traced->functions);
	hashmap__clear(&traced->repairs, repair__delete);
	vec__free(&traced->frames.numbers);
}

static const struct frame *frame_at(const struct traced_stacks *traced, size_t index)
{
	return stack_table__frame(traced->table, traced->frames.numbers.items[index]);
}

/* How much of a frame's name is that of a function which probes can see: all but a cold suffix. */
static size_t probed_length(const struct frame *frame)
{
	const char *cold = strstr(frame->function, ".cold");

	if (frame->flags & (FRAME_KERNEL | FRAME_INLINED))
		return 0;
	return cold ? (size_t)(cold - frame->function) : strlen(frame->function);
}

static const char *name_of(const struct traced_stacks *traced, const struct open_call *call)
{
	return names__find(traced->names, NAME_FUNCTION, call->function) ?: "[unknown]";
}

static struct overlap find_overlap(const struct traced_stacks *traced,
				   const struct thread_stack *open)
{
	struct overlap left = { traced->frames.numbers.count, open->calls.count };

	for (size_t i = left.frames; i-- > 0 && left.calls;) {
		const char *name = name_of(traced, &open->calls.items[left.calls - 1]);
		const struct frame *frame = frame_at(traced, i);

		if (probed_length(frame) != strlen(name) ||
		    strncmp(frame->function, name, strlen(name)) != 0)
			continue;
		left.frames = i;
		/* A function that has left by a tail call has no frame. */
		do
			left.calls--;
		while (left.calls && open->calls.items[left.calls].flags & CALL_TAIL);
	}
	return left;
}

static int add_calls(struct traced_stacks *traced, const struct thread_stack *open, size_t count,
		     uint32_t *path)
{
	const size_t room = PATH_DEPTH_MAX - MIN(traced->frames.numbers.count, PATH_DEPTH_MAX);
	int err = 0;

	for (size_t i = count - MIN(count, MIN(room, USER_FRAMES_MAX)); !err && i < count; i++) {
		const struct frame frame = { name_of(traced, &open->calls.items[i]) };
		uint32_t number;

		err = stack_table__add_frame(traced->table, &frame, &number);
		if (!err)
			err = stack_table__add_path(traced->table, *path, number, path);
	}
	return err;
}

/* A span of static probes has no frame to match. */
static bool has_span(const struct thread_stack *open)
{
	vec__for_each(&open->calls, call) {
		if (call->flags & CALL_SPAN)
			return true;
	}
	return false;
}

int traced_stacks__complete(struct traced_stacks *traced, const struct task *task, uint32_t *stack)
{
	const struct stack *own = stack_table__stack(traced->table, *stack);
	struct stack made = { .ended = END_TRACED };
	size_t missing;
	int err;

	if (!task || !task->calls || (own && own->ended == END_ROOT) ||
	    thread_stack__is_in_doubt(task->calls) || has_span(task->calls))
		return 0;
	err = stack_table__unfold(traced->table, own ? own->path : 0, &traced->frames);
	missing = err ? 0 : find_overlap(traced, task->calls).calls;
	if (!missing)
		return err;
	err = add_calls(traced, task->calls, missing, &made.path);
	vec__for_each(&traced->frames.numbers, frame) {
		if (!err)
			err = stack_table__add_path(traced->table, made.path, *frame, &made.path);
	}
	if (err)
		return err;
	return stack_table__add_stack(traced->table, &made, stack);
}

/* Lists the traced functions among the outermost frames, innermost first. */
static int list_traced(struct traced_stacks *traced, size_t frames, function_list_t *functions)
{
	functions->count = 0;
	while (frames--) {
		const struct frame *frame = frame_at(traced, frames);
		const struct interned *entry = interner__obtain(&traced->functions, frame->function,
								probed_length(frame));

		if (!entry || (entry->number && entry->number != AMBIGUOUS &&
			       vec__push(functions, entry->number)))
			return -ENOMEM;
	}
	return 0;
}

/*
 * A sample or a fault may find a traced function before the probe on its entry, or after that on
 * its return. Whether it is open is then unknown, so such a stack repairs nothing.
 */
static int is_in_doubt(struct traced_stacks *traced, enum stack_reason reason)
{
	if (reason != STACK_SAMPLE && reason != STACK_FAULT)
		return false;
	for (size_t i = traced->frames.numbers.count; i-- > 0;) {
		const struct frame *frame = frame_at(traced, i);
		const struct interned *entry;

		if (!probed_length(frame))
			continue;
		entry = interner__obtain(&traced->functions, frame->function, probed_length(frame));
		return entry ? entry->number != 0 : -ENOMEM;
	}
	return false;
}

int traced_stacks__learn(struct traced_stacks *traced, const struct task *task,
			 struct ev_stack taken)
{
	const struct stack *stack = stack_table__stack(traced->table, taken.stack);
	const struct thread_stack *open = task ? task->calls : NULL;
	struct overlap overlap;
	struct repair *repair;
	int ret;

	if (!open || !open->gapped || stack->ended != END_ROOT)
		return 0;
	ret = stack_table__unfold(traced->table, stack->path, &traced->frames);
	ret = ret ?: is_in_doubt(traced, taken.reason);
	if (ret)
		return MIN(ret, 0);
	overlap = find_overlap(traced, open);
	if (overlap.calls)
		return 0;
	repair = hashmap__obtain(&traced->repairs, task->id, sizeof(*repair));
	if (!repair)
		return -ENOMEM;
	repair->runs = open->runs;
	repair->sp = open->calls.count ? open->calls.items->sp : 0;
	return list_traced(traced, overlap.frames, &repair->callers);
}

function_list_t traced_stacks__take_callers(struct traced_stacks *traced, const struct task *task,
					    const struct event *event)
{
	struct repair *repair = task ? hashmap__find(&traced->repairs, task->id) : NULL;
	function_list_t callers = { 0 };

	if (!repair || !task->calls || task->calls->calls.count)
		return callers;
	/* Any other end of that call, such as by longjmp, may have ended its callers too. */
	if (repair->runs == task->calls->runs &&
	    repair->sp == (event->type == EV_BRANCH ? event->branch.sp : 0)) {
		callers = repair->callers;
		repair->callers = (function_list_t){ 0 };
	}
	repair__delete(hashmap__remove(&traced->repairs, task->id));
	return callers;
}
