#include "analysis/why/java_waits.h"

#include <string.h>

#include "base/util.h"
#include "capture/stacks.h"

#define CONCURRENT "java.util.concurrent."
#define QUEUED	   CONCURRENT "locks.AbstractQueued"

/* From the futex out to the lock's own method is about half as far. */
#define LIBRARY_FRAMES 24

static bool begins(const char *function, const char *start)
{
	return !strncmp(function, start, strlen(start));
}

bool java__is_in_library(const struct frame *frame)
{
	return begins(frame->function, "java.") || begins(frame->function, "jdk.");
}

bool java__is_in_locks(const struct frame *frame)
{
	return begins(frame->function, CONCURRENT "locks.");
}

static enum purpose purpose_of_function(const char *function)
{
	static const struct {
		const char *start;
		enum purpose purpose;
	} functions[] = {
		{ "SafepointSynchronize::block", PURPOSE_PAUSED },
		{ "LinuxWaitBarrier::wait", PURPOSE_PAUSED },
		{ "VMThread::execute", PURPOSE_PAUSED },
		{ "VMThread::wait_until_executed", PURPOSE_PAUSED },
		{ "ObjectMonitor::enter", PURPOSE_LOCKING },
		{ "ObjectMonitor::EnterI", PURPOSE_LOCKING },
		{ "ObjectMonitor::ReenterI", PURPOSE_LOCKING },
		{ "ObjectMonitor::wait", PURPOSE_IDLING },
		{ "java.lang.Object.wait", PURPOSE_IDLING },
		{ "java.lang.Thread.sleep", PURPOSE_IDLING },
		{ CONCURRENT "locks.Reentrant", PURPOSE_LOCKING },
		{ CONCURRENT "locks.StampedLock", PURPOSE_LOCKING },
		{ QUEUED "Synchronizer$Condition", PURPOSE_IDLING },
		{ QUEUED "LongSynchronizer$Condition", PURPOSE_IDLING },
	};

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		if (begins(function, functions[i].start))
			return functions[i].purpose;
	}
	return PURPOSE_UNTOLD;
}

static const struct call_path *innermost_of(const struct stack_table *table, uint32_t number)
{
	const struct stack *stack = stack_table__stack(table, number);

	return stack ? stack_table__path(table, stack->native_path) : NULL;
}

/* HotSpot waits on a monitor for the thread that runs a class's initialiser. */
static bool awaits_initialiser(const struct stack_table *table, const struct call_path *path)
{
	for (; path; path = stack_table__path(table, path->caller)) {
		const struct frame *frame = stack_table__frame(table, path->frame);

		if (frame->flags & FRAME_MANAGED)
			return false;
		if (begins(frame->function, "InstanceKlass::initialize_impl"))
			return true;
	}
	return false;
}

/* The innermost that says anything counts: a thread can come to a safepoint within any other wait. */
enum purpose java__purpose_of_stack(const struct stack_table *table, uint32_t stack)
{
	const struct call_path *path = innermost_of(table, stack);
	enum purpose purpose = PURPOSE_UNTOLD;

	for (int left = LIBRARY_FRAMES; path && left && purpose == PURPOSE_UNTOLD;
	     path = stack_table__path(table, path->caller)) {
		const struct frame *frame = stack_table__frame(table, path->frame);

		if (frame->flags & FRAME_KERNEL)
			continue;
		left--;
		if (frame->flags & FRAME_MANAGED && !java__is_in_library(frame))
			break;
		purpose = purpose_of_function(frame->function);
		if (purpose == PURPOSE_IDLING && awaits_initialiser(table, path))
			return PURPOSE_LOCKING;
	}
	return purpose;
}

/* As in VM_G1CollectFull::doit. */
static bool is_collection(const char *function)
{
	static const char *const operations[] = {
		"VM_G1Collect",	 "VM_G1Concurrent", "VM_G1Pause",
		"VM_GenCollect", "VM_ParallelGC",   "VM_CollectFor",
		"VM_Shenandoah", "VM_ZOperation",   "VM_XOperation",
	};

	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		if (begins(function, operations[i]))
			return strstr(function, "::doit") && !strstr(function, "::doit_");
	}
	return false;
}

bool java__stack_collects(const struct stack_table *table, uint32_t stack)
{
	for (const struct call_path *path = innermost_of(table, stack); path;
	     path = stack_table__path(table, path->caller)) {
		if (is_collection(stack_table__frame(table, path->frame)->function))
			return true;
	}
	return false;
}
