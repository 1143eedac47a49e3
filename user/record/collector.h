/* The kernel's side of a recording: the BPF programs, their rings and their counters. */
#ifndef WEFT_RECORD_COLLECTOR_H
#define WEFT_RECORD_COLLECTOR_H

#include <sys/types.h>

#include "base/hashmap.h"
#include "control.h"
#include "record/features.h"
#include "record/options.h"

struct call_probes;
struct collector;

struct ring_desc {
	int fd; /* stays the collector's */
	uint32_t bytes;
};

/* Loads and attaches the programs. They record nothing yet. calls is borrowed, or NULL. */
int collector__new(const struct record_opts *opts, const struct features *features,
		   struct call_probes *calls, struct collector **collector);
void collector__delete(struct collector *collector);

/* Records from start_ns, which is now, to before stop_ns. command_pid is 0 without a command. */
void collector__start(struct collector *collector, uint64_t start_ns, uint64_t stop_ns,
		      pid_t command_pid);

/* Dumps the state of the recorded tasks: once after the start, and again after a loss. */
int collector__snapshot(struct collector *collector);

/* Lets the triggers fire once more. */
void collector__rearm(struct collector *collector);

/* Adds the number of each file that the kernel would not name again. */
int collector__list_files(const struct collector *collector, struct hashmap *numbers);

/* Records nothing after now, but stays attached. Any thread may call it. Returns the end's time. */
uint64_t collector__cut_short(const struct collector *collector);

/* Gives a CPU that has come online its perf events. Returns 1 if it has gone without, else 0. */
int collector__follow_cpu(struct collector *collector, unsigned int cpu);

/* Ends the recording and detaches. What remains is in the rings. Returns the time of the end. */
uint64_t collector__stop(struct collector *collector);

/* The possible CPUs. Any thread may use these four. */
unsigned int collector__cpus(const struct collector *collector);
volatile struct cpu_state *collector__cpu_state(const struct collector *collector,
						unsigned int cpu);
struct ring_desc collector__cpu_ring(const struct collector *collector, unsigned int cpu);
void collector__flush_stage(const struct collector *collector, unsigned int cpu);

struct ring_desc collector__lifecycle_ring(const struct collector *collector);
struct ring_desc collector__stack_ring(const struct collector *collector);

/* How often, in all, the kernel has skipped a program because that program was already running. */
void collector__count_misses(const struct collector *collector, uint64_t misses[LOSS_CLASSES]);

/* The events that the programs have tried to put in a ring. */
uint64_t collector__attempted(const struct collector *collector);

/* For the counts that the programs keep. */
const volatile struct control *collector__control(const struct collector *collector);

#endif
