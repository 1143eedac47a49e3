#include "analysis/why/purposes.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "analysis/why/java_waits.h"
#include "base/util.h"
#include "capture/stacks.h"
#include "query/waits.h"

/* Further out, the names are those of the program's work, and say nothing of the wait. */
#define LIBRARY_FRAMES 8

static enum purpose purpose_of_futex(const char *function)
{
	/*
	 * The first match counts: a condition variable takes its mutex again, and names its type.
	 */
	static const struct {
		const char *word;
		enum purpose purpose;
	} words[] = {
		{ "lll_lock", PURPOSE_LOCKING }, { "mutex_cond_lock", PURPOSE_LOCKING },
		{ "cond_", PURPOSE_CONDITION },	 { "condvar", PURPOSE_IDLING },
		{ "condition", PURPOSE_IDLING }, { "barrier", PURPOSE_IDLING },
		{ "sem_", PURPOSE_IDLING },	 { "join", PURPOSE_IDLING },
		{ "notesleep", PURPOSE_IDLING }, { "mutex", PURPOSE_LOCKING },
		{ "rwlock", PURPOSE_LOCKING },	 { "runtime.sysmon", PURPOSE_RESTING },
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (strcasestr(function, words[i].word))
			return words[i].purpose;
	}
	return PURPOSE_UNTOLD;
}

/* As in WaitOnLock or row_lock_wait, but not in clock, unlock or Blocking. */
static enum purpose purpose_of_other(const char *function)
{
	for (const char *at = function; (at = strcasestr(at, "lock")); at++) {
		const bool begins = at == function || *at == 'L' || !isalpha((unsigned char)at[-1]);

		if (begins && !islower((unsigned char)at[strlen("lock")]))
			return PURPOSE_LOCKING;
	}
	return PURPOSE_UNTOLD;
}

/* As in lock_wait or acquire_lock. Arguments and template parameters do not count. */
static bool waits_for_lock(const char *function)
{
	char name[128];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(function, "(<"), function);
	return purpose_of_other(name) == PURPOSE_LOCKING &&
	       (strcasestr(name, "wait") || strcasestr(name, "acquire"));
}

/* Databases build their locks on condition variables, so the callers of one have a say too. */
static enum purpose purpose_of_stack(const struct stack_table *table,
				     const struct resource *subject, uint32_t number)
{
	const struct stack *stack = stack_table__stack(table, number);
	const struct call_path *path = stack ? stack_table__path(table, stack->native_path) : NULL;
	enum purpose purpose = PURPOSE_UNTOLD;

	for (int left = LIBRARY_FRAMES; path && left && purpose != PURPOSE_LOCKING;
	     path = stack_table__path(table, path->caller)) {
		const struct frame *frame = stack_table__frame(table, path->frame);

		if (frame->flags & FRAME_KERNEL)
			continue;
		left--;
		/* A runtime's locks are futexes. Java polls beneath a lockAndDoSelect. */
		if (subject->kind != RESOURCE_FUTEX)
			purpose = frame->flags & FRAME_MANAGED ? PURPOSE_UNTOLD :
								 purpose_of_other(frame->function);
		else if (purpose == PURPOSE_UNTOLD)
			purpose = purpose_of_futex(frame->function);
		else if (purpose == PURPOSE_CONDITION && waits_for_lock(frame->function))
			purpose = PURPOSE_LOCKING;
	}
	return purpose == PURPOSE_CONDITION ? PURPOSE_IDLING : purpose;
}

enum purpose purposes__of(struct purposes *purposes, const struct resource *subject, uint32_t stack)
{
	enum purpose purpose;

	if (subject__is_gil(subject, purposes->replay->names))
		return PURPOSE_LOCKING;
	if (!stack || !purposes->replay->stacks)
		return PURPOSE_UNTOLD;
	purpose = hashmap__find_number(&purposes->by_stack, stack);
	if (!purpose) {
		purpose = java__purpose_of_stack(purposes->replay->stacks, stack);
		if (purpose == PURPOSE_UNTOLD)
			purpose = purpose_of_stack(purposes->replay->stacks, subject, stack);
		/* If there is no room to remember it, it is worked out again. */
		(void)hashmap__set_number(&purposes->by_stack, stack, purpose);
	}
	return purpose;
}

void purposes__clear(struct purposes *purposes)
{
	hashmap__clear(&purposes->by_stack, NULL);
}
