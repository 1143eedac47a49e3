/*
 * Makes a raw capture of another tool's trace, and gives its threads their serials. branches.h,
 * kernel.h and stacks.h have the events that it takes.
 */
#ifndef WEFT_CAPTURE_BUILDER_BUILDER_H
#define WEFT_CAPTURE_BUILDER_BUILDER_H

#include "base/slice.h"
#include "capture/event.h"
#include "capture/files/file.h"
#include "capture/info.h"
#include "capture/names.h"

#define TRACE_ID_UNKNOWN UINT32_MAX

struct trace;

/* Here and in all events, a text that is not known is empty. */
struct trace_thread {
	struct slice name;
	uint32_t pid;
	uint32_t tid; /* 0 is the CPU's idle task */
	uint16_t cpu; /* below CPUS_MAX, or CPU_NONE */
};

/* The kinds of event that a trace may have or lack. */
enum trace_kind {
	TRACE_SWITCHES,
	TRACE_FORKS,
	TRACE_IRQS,
	TRACE_TIMERS, /* what shows a timer's interrupt: its vector, its irq or its expiry */
	TRACE_SOFTIRQS,
	TRACE_SYSCALLS,
	TRACE_DISKS,
	TRACE_SAMPLES,
	TRACE_WAIT_STACKS,
	TRACE_KINDS,
};

struct trace_totals {
	uint64_t branches;
	uint64_t events; /* all that are no branches */
	uint64_t of_kind[TRACE_KINDS];
	uint64_t threads;
	uint64_t timeless;
	uint64_t raised; /* were earlier than their thread's or CPU's last, and took its time */
	uint64_t lost;
	uint64_t pauses;
	uint64_t broken_switches; /* from another task than the last went to, without a loss */
	bool misses_arrivals; /* its switches tell when tasks leave a CPU, and seldom when they come */
	bool misses_wakeups; /* all, or those of much of the time waited */
	uint64_t exits;
	uint64_t wakes;
	uint64_t unknown_wakers;   /* of those, for want of other events */
	uint64_t unnamed_syscalls; /* events, for want of the architecture */
};

/* The file stays the caller's. The source says where the trace is from, and must outlive it. */
int trace__new(const struct new_file *file, const char *source, struct trace **trace);
void trace__delete(struct trace *trace);

/* What the trace says of itself. Its times, CPUs and families follow from its events. */
struct capture_info *trace__info(struct trace *trace);
/* A copy that lasts as long as the trace, for the strings of the info; or NULL. */
const char *trace__keep(struct trace *trace, struct slice text);
/* Adds one of the MISSING_ names to the info. */
void trace__note_missing(struct trace *trace, const char *what);
struct names *trace__names(struct trace *trace);

/*
 * Before any event: the tracer has followed only some tasks. Those are the ones that it describes,
 * or has seen leave a CPU. Any other is known only by its name.
 */
void trace__limit_to_targets(struct trace *trace);

/* Before any event: the tracer may have told of forks for a while before it saw to switches. */
void trace__expect_early_forks(struct trace *trace);

/* For an event that has no function of its own. Its text is copied. */
int trace__add_event(struct trace *trace, const struct event *event);

int trace__finish(struct trace *trace);
const struct trace_totals *trace__totals(const struct trace *trace);

#endif
