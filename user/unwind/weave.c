#include "unwind/weave.h"

#include "base/util.h"

/* A host: the frame comes after all the native ones, since the walk has not come as far. */
#define BEYOND UINT16_MAX

struct weaver {
	const struct user_stack *native;
	const uint64_t *sps;
	unsigned int count;
	struct managed_frame frames[MANAGED_FRAMES_MAX]; /* without the marks */
	uint16_t hosts[MANAGED_FRAMES_MAX];		 /* the native frame of each */
	uint64_t evaluator, evaluator_size;
};

static bool begins_frame(const struct weaver *weaver, uint64_t sp)
{
	for (unsigned int i = 1; i < weaver->native->count; i++) {
		if (weaver->sps[i] == sp)
			return true;
	}
	return false;
}

/* Returns false if they rest on a guess that the native frames do not bear out. */
static bool take_frames(struct weaver *weaver, const struct stack_copy *copy)
{
	unsigned int placed = 0;

	weaver->count = 0;
	weaver->evaluator = weaver->evaluator_size = 0;
	for (size_t i = 0; i < copy->managed_count; i++) {
		const struct managed_frame entry = stack_copy__managed(copy, i);

		if (FRAME_IS_MANAGED(entry.key)) {
			weaver->frames[weaver->count++] = entry;
		} else if (entry.key == MARK_CALLER && !begins_frame(weaver, entry.sp)) {
			return false;
		} else if (entry.key >= MARK_EVALUATOR) {
			weaver->evaluator = entry.sp;
			weaver->evaluator_size = entry.key - MARK_EVALUATOR;
			continue;
		}
		while (entry.sp && !weaver->evaluator && placed < weaver->count)
			weaver->frames[placed++].sp = entry.sp;
	}
	return true;
}

/* 0 for the outermost, whose end is not known. */
static uint64_t size_of_frame(const struct weaver *weaver, unsigned int index)
{
	const uint64_t *sps = weaver->sps;

	if (index + 1 == weaver->native->count || sps[index + 1] < sps[index])
		return 0;
	return sps[index + 1] - sps[index];
}

static void place_by_address(struct weaver *weaver)
{
	const unsigned int count = weaver->native->count;
	unsigned int host = 0;

	for (unsigned int i = 0; i < weaver->count; i++) {
		const uint64_t sp = weaver->frames[i].sp;

		while (host < count && sp - weaver->sps[host] >= size_of_frame(weaver, host))
			host++;
		weaver->hosts[i] = host < count ? (uint16_t)host : BEYOND;
	}
}

/* Lists the calls of the evaluator, and with a size also the other frames that have that size. */
static unsigned int find_evaluators(const struct weaver *weaver, uint64_t size, uint16_t *found)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < weaver->native->count; i++) {
		const uint64_t address = FRAME_ADDRESS(weaver->native->frames[i]);

		if (address - weaver->evaluator < weaver->evaluator_size ||
		    (size && size_of_frame(weaver, i) == size))
			found[count++] = (uint16_t)i;
	}
	return count;
}

static unsigned int count_suspended(const struct weaver *weaver)
{
	unsigned int count = 0;

	for (unsigned int i = 1; i < weaver->count; i++)
		count += weaver->frames[i].sp == SP_MAY_BE_SUSPENDED;
	return count;
}

/*
 * One call of the evaluator for each frame, but for a suspended one, which stays with its caller.
 * A compiler moves the evaluator's rare paths out of the function, where a stripped binary has no
 * symbol for them; but a call that is there has a frame of the same size. And a sample can find
 * the innermost call before it has a frame, or after. Returns false if the two do not add up.
 */
static bool place_by_order(struct weaver *weaver, bool in_syscall)
{
	uint16_t found[USER_FRAMES_MAX];
	unsigned int count = find_evaluators(weaver, 0, found), next = 0;
	const bool whole = weaver->native->ended == END_ROOT;
	const unsigned int suspended = whole && count == weaver->count ? 0 :
									 count_suspended(weaver);
	const unsigned int wanted = weaver->count - suspended;

	if (whole && count && count < wanted)
		count = find_evaluators(weaver, size_of_frame(weaver, found[count - 1]), found);
	if (whole && !in_syscall && count == wanted + 1)
		next = 1;
	for (unsigned int i = 0; i < weaver->count; i++) {
		weaver->hosts[i] = next < count ? found[next] : BEYOND;
		next += !i || !suspended || weaver->frames[i].sp != SP_MAY_BE_SUSPENDED;
	}
	return !whole || next == count;
}

/* Frames beyond a walk that has come to its root have no place, and so are left out. */
static void drop_unplaced(struct weaver *weaver, struct user_stack *stack)
{
	if (stack->ended != END_ROOT)
		return;
	while (weaver->count && weaver->hosts[weaver->count - 1] == BEYOND) {
		weaver->count--;
		stack->ended = END_BAD_RUNTIME;
	}
}

/* In place, from the outermost frame inwards. */
static void insert_frames(const struct weaver *weaver, struct user_stack *stack)
{
	unsigned int native = stack->count, managed = weaver->count;

	stack->count = native + managed;
	while (managed) {
		const unsigned int at = native + managed - 1;
		const bool is_managed = weaver->hosts[managed - 1] >= native;
		const uint64_t frame = is_managed ? weaver->frames[--managed].key :
						    stack->frames[--native];

		if (at < USER_FRAMES_MAX)
			stack->frames[at] = frame;
	}
	if (stack->count > USER_FRAMES_MAX) {
		stack->count = USER_FRAMES_MAX;
		stack->ended = END_TRUNCATED;
	}
}

void weave_frames(struct user_stack *stack, const uint64_t *sps, const struct stack_copy *copy)
{
	struct weaver weaver;

	weaver.native = stack;
	weaver.sps = sps;
	if (!take_frames(&weaver, copy)) {
		stack->ended = END_BAD_RUNTIME;
		return;
	}
	if (!weaver.evaluator)
		place_by_address(&weaver);
	else if (!place_by_order(&weaver, copy->state.follow_syscall))
		stack->ended = END_BAD_RUNTIME;
	if (copy->managed_ended > END_ROOT)
		stack->ended = copy->managed_ended;
	drop_unplaced(&weaver, stack);
	insert_frames(&weaver, stack);
}

uint64_t find_managed_exit(const struct stack_copy *copy, uint64_t sp)
{
	for (size_t i = 0; i < copy->managed_count; i++) {
		const struct managed_frame entry = stack_copy__managed(copy, i);

		if (entry.key == MARK_EXIT && entry.sp >= sp)
			return entry.sp;
	}
	return 0;
}
