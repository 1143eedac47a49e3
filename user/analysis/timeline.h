/* All that each task did in one part of a capture, kept so that it can be read backwards. */
#ifndef WEFT_ANALYSIS_TIMELINE_H
#define WEFT_ANALYSIS_TIMELINE_H

#include "analysis/replay.h"
#include "analysis/step.h"

/* A task, as the end of the part or of its life found it. */
struct actor {
	struct task_label label;
	task_id_t process;
	task_id_t maker;
	uint64_t born_ns; /* or 0 */
	bool is_service; /* a kernel thread, or no target: its past is no business of its waiters */
	char *command;	 /* as in struct process; or NULL */
	uint32_t command_size;
};

struct sample {
	uint64_t time_ns;
	uint32_t stack;
};

struct lane {
	struct actor actor;
	VEC(struct step) steps; /* they tile its life in the part; a stranger has none */
	VEC(struct sample) samples;

	/* Only while the part is replayed. */
	VEC(struct step) holds;
	uint64_t holds_wait_ns;
	uint64_t issued_ns, done_ns; /* when its requests began to be in flight, and ceased to */
	uint64_t sent_ns;	     /* when it last handed the network something to receive */
	uint16_t syscall;
};

/* How much CPU time the targets have had, in equal buckets. */
struct cpu_use {
	uint64_t from_ns;
	uint64_t bucket_ns;
	uint64_t *buckets;
};

/* All zeros is an empty one. */
struct timeline {
	uint64_t from_ns;
	struct hashmap lanes; /* by serial */
	struct cpu_use use;

	const struct replay *replay;
	struct lane *recent;
};

/* Replaces what it holds with the part from from_ns up to and with to_ns. */
int timeline__load(struct timeline *timeline, struct replay *replay, uint64_t from_ns,
		   uint64_t to_ns);
void timeline__clear(struct timeline *timeline);

/* The CPU time that the targets had between two times of the part. Close, but not exact. */
double timeline__cpu_use(const struct timeline *timeline, uint64_t from_ns, uint64_t to_ns);

/*
 * The lane's step just before a time, or NULL. Later ones are dropped, so the times must not rise
 * from call to call.
 */
const struct step *lane__step_before(struct lane *lane, uint64_t time_ns);

/* Gives a step on a CPU the sample nearest its end, and cuts it where another one is nearer. */
void lane__add_sample(struct lane *lane, const struct step *whole, struct step *step);

#endif
