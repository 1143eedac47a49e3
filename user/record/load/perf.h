/* The perf events that stand in where the kernel has no tracepoint. */
#ifndef WEFT_RECORD_LOAD_PERF_H
#define WEFT_RECORD_LOAD_PERF_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/* Opens a disabled event on one CPU. Returns its descriptor; -ENODEV if the CPU is offline. */
int perf__open_software_event(enum perf_sw_ids event, uint64_t period, unsigned int cpu);

/* The event is this thread's, but a program that is attached to it runs for every task. */
int perf__open_tracepoint(int id);

bool perf__has_software_event(enum perf_sw_ids event);

/* The same for an event that samples the processor's record of branches in user mode. */
int perf__open_branch_event(unsigned int cpu);
bool perf__has_branch_event(void);

#endif
