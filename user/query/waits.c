#include "query/waits.h"

#include <string.h>

enum wait_purpose wait__purpose(const struct span *span)
{
	/*
	 * An fsync that waits for the journal's thread is in no iowait, but is blocked on its file.
	 */
	if (span->iowait || (span->state == STATE_BLOCKED && span->subject.kind == RESOURCE_FILE))
		return WAIT_FOR_IO;
	return span->subject.kind == RESOURCE_FUTEX ? WAIT_FOR_FUTEX : WAIT_FOR_OTHER;
}

/* A timer's vector or irq differs by architecture and by hypervisor, but has the word in its name. */
static bool is_timer(const struct waker *waker, const struct names *names)
{
	const char *name;

	if (waker->context == CONTEXT_SOFTIRQ)
		return waker->number == SOFTIRQ_TIMER || waker->number == SOFTIRQ_HRTIMER;
	if (waker->context == CONTEXT_TASK)
		return false;
	name = names__find(names, waker->context == CONTEXT_IRQ ? NAME_IRQ : NAME_VECTOR,
			   waker->number);
	return name && strstr(name, "timer");
}

static bool is_network(const struct waker *waker)
{
	return waker->context == CONTEXT_SOFTIRQ &&
	       (waker->number == SOFTIRQ_NET_RX || waker->number == SOFTIRQ_NET_TX);
}

/*
 * The disk has ended a wait if its completion was seen to wake the task. Where that was not seen,
 * as when the completion is handed to another CPU, any interrupt that wakes a task in iowait with a
 * request of its own is taken for the disk's.
 */
enum wait_ender wait__ender(const struct span *span, const struct names *names)
{
	const struct waker *waker = span->waker;

	if (!waker)
		return span->cut_by_loss ? ENDER_LOST : ENDER_NONE;
	if (waker->device)
		return ENDER_DISK;
	if (waker->context == CONTEXT_TASK && waker->task && !TASK_IS_IDLE(waker->task))
		return ENDER_TASK;
	if (span->iowait && span->device)
		return ENDER_DISK;
	/* An imported trace may have the wakeup, and not who did it. */
	if (waker->context == CONTEXT_TASK && !waker->task)
		return ENDER_LOST;
	if (is_timer(waker, names))
		return ENDER_TIMER;
	return is_network(waker) ? ENDER_NETWORK : ENDER_INTERRUPT;
}

bool subject__is_gil(const struct resource *subject, const struct names *names)
{
	const char *name = subject->kind == RESOURCE_FUTEX && subject->name ?
				   names__find(names, NAME_FILE, subject->name) :
				   NULL;

	return name && !strcmp(name, GIL_NAME);
}
