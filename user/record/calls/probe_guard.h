/*
 * Removes the probes of a file before they can do harm.
 *
 * The kernel keeps the instruction that a probe has replaced, and would run that in whatever is
 * written over the file. A lease holds the writer back until the probes are gone.
 *
 * A debugger takes a probe for the instruction, and puts it back when the kernel no longer knows
 * it. It must stop its program before it can look, and the switch program tells of that.
 */
#ifndef WEFT_RECORD_CALLS_PROBE_GUARD_H
#define WEFT_RECORD_CALLS_PROBE_GUARD_H

#include "record/calls/call_plan.h"

struct probe_guard;

/* All outlive the guard. */
struct probe_guard_opts {
	const struct call_plan *plan;
	struct uprobes *uprobes;
	const id_list_t *processes; /* that get breakpoints; a lone 0 stands for all */
	int stops_fd;		    /* the ring of processes that a debugger has stopped */
	const char *option;	    /* that asked for the probes */
};

/* Before the probes are set. Refuses a file that is being debugged, or has changed. */
int probe_guard__new(const struct probe_guard_opts *opts, struct probe_guard **guard);

/* Once they are set. The uprobes are then the guard's, until it is deleted, which removes them. */
int probe_guard__start(struct probe_guard *guard);
void probe_guard__delete(struct probe_guard *guard);

/* When it last began to remove probes, if it has since the last call; else 0. */
uint64_t probe_guard__take_removal(struct probe_guard *guard);

#endif
