/*
 * The kernel's side of a recording: the BPF programs, their rings and their counters. It belongs to
 * the main thread, but for the functions that say otherwise.
 */
#ifndef WEFT_RECORD_LOAD_COLLECTOR_H
#define WEFT_RECORD_LOAD_COLLECTOR_H

#include <sys/types.h>

#include "base/hashmap.h"
#include "capture/names.h"
#include "control.h"
#include "record/load/features.h"
#include "record/options.h"
#include "runtimes/layout.h"

struct call_probes;
struct collector;

struct ring_desc {
	int fd; /* stays the collector's; negative for a CPU that has none yet */
	uint32_t bytes;
};

/* Loads and attaches the programs. They record nothing yet. calls is borrowed, or NULL. */
int collector__new(const struct record_opts *opts, const struct features *features,
		   struct call_probes *calls, struct collector **collector);
void collector__delete(struct collector *collector);

/* Records from start_ns, which is now, to before stop_ns. command_pid is 0 without a command. */
void collector__start(struct collector *collector, uint64_t start_ns, uint64_t stop_ns,
		      pid_t command_pid);

/*
 * Dumps the state of the recorded tasks: once after the start, and again after a loss. If a process
 * turns out to have a managed runtime, which await_runtimes is to tell, its stacks are taken again.
 */
int collector__snapshot(struct collector *collector, bool (*await_runtimes)(void *ctx), void *ctx);

/* SLEEPERS of them. Any thread may ask for the stack of one, once the first snapshot is done. */
const struct sleeper *collector__sleepers(const struct collector *collector);
int collector__take_stack(struct collector *collector, uint32_t tid);

/* Gives each family its turn. */
void collector__tick(struct collector *collector);

/* Lets the triggers fire once more. */
void collector__rearm(struct collector *collector);

/* Adds the number of each NAME_FILE, or each NAME_CODE, that the kernel would not tell again. */
int collector__list_names(const struct collector *collector, enum name_kind kind,
			  struct hashmap *numbers);

/* Has the kernel forget the binaries whose numbers are not in the set. */
int collector__keep_binaries(struct collector *collector, const struct hashmap *numbers);

/* Records nothing after now, but stays attached. Any thread may call it. Returns the end's time. */
uint64_t collector__cut_short(struct collector *collector);

/* Gives a CPU that has come online its perf events. Returns 1 if it has gone without, else 0. */
int collector__follow_cpu(struct collector *collector, unsigned int cpu);

/* Gives a ring to each CPU that has come online. Until then its events are counted as lost. */
int collector__add_rings(struct collector *collector);

/* One more than the highest CPU that has been online so far. */
unsigned int collector__used_cpus(const struct collector *collector);

/* Ends the recording and detaches. What remains is in the rings. Returns the time of the end. */
uint64_t collector__stop(struct collector *collector);

/* The possible CPUs. Any thread may use these three. */
unsigned int collector__cpus(const struct collector *collector);
struct cpu_state *collector__cpu_state(const struct collector *collector, unsigned int cpu);
void collector__flush_stage(const struct collector *collector, unsigned int cpu);

/* What the programs are told of managed runtimes. One thread judges; any may use the others. */
void collector__await_sightings(const struct collector *collector, bool awaits);
void collector__judge_binary(struct collector *collector, uint32_t number, bool is_runtime);
void collector__set_runtimes(struct collector *collector, uint64_t binaries); /* by the judge */
int collector__set_layout(struct collector *collector, uint64_t space,
			  const struct runtime_layout *layout);
void collector__forget_code(struct collector *collector, uint64_t key);

struct ring_desc collector__cpu_ring(const struct collector *collector, unsigned int cpu);
struct ring_desc collector__lifecycle_ring(const struct collector *collector);
struct ring_desc collector__stack_ring(const struct collector *collector);

struct skips *collector__skips(const struct collector *collector);

/* The events that the programs have tried to put in a ring. */
uint64_t collector__attempted(const struct collector *collector);

/* For the counts that the programs keep. Any thread may read them. */
const struct control *collector__control(const struct collector *collector);

#endif
