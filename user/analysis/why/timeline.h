/* All that each task did in one part of a capture, kept so that it can be read backwards. */
#ifndef WEFT_ANALYSIS_WHY_TIMELINE_H
#define WEFT_ANALYSIS_WHY_TIMELINE_H

#include "analysis/why/step.h"
#include "query/replay.h"

/* A task in one of its programs, as the end of that or of the part found it. */
struct path_task {
	uint64_t key;	   /* what a path knows it by */
	uint64_t program;  /* grows with each exec of the task */
	uint64_t until_ns; /* when it went on to the next; only for a former one */
	struct task_label label;
	char title[TITLE_SIZE]; /* or empty */
	const char *name;	/* as in "cc1 lvm.c": the replay's; or NULL. Only on a path. */
	uint64_t cgroup;
	task_id_t process;
	task_id_t maker;
	uint64_t born_ns; /* or 0 */
	bool is_service; /* a kernel thread, or no target: its past is no business of its waiters */
	bool oom_killed;
	uint32_t oom_cgroup;
	char *command; /* as in struct process; or NULL */
	uint32_t command_size;
};

/* Its title, or else its name, which may be empty. */
static inline const char *path_task__name(const struct path_task *who)
{
	if (TASK_IS_IDLE(who->label.id))
		return IDLE_LABEL;
	return *who->title ? who->title : who->label.comm;
}

struct sample {
	uint64_t time_ns;
	uint32_t stack;
};

struct history {
	struct path_task who;
	VEC(struct path_task) formers; /* in time order */
	VEC(struct step) steps;	       /* they tile its life in the part; a non-target has none */
	VEC(struct sample) samples;
	VEC(struct restraint_span) restraints;

	/* Only while the part is replayed. */
	VEC(struct step) holds;
	uint64_t holds_wait_ns;
	uint16_t syscall;
};

/* How much CPU time the targets have had, in equal buckets. */
struct cpu_use {
	uint64_t from_ns;
	uint64_t bucket_ns;
	uint64_t *buckets;
};

struct cpu_holding {
	uint64_t start_ns, end_ns;
	task_id_t holder;
};

typedef VEC(struct cpu_holding) holding_list_t;

/* All zeros is an empty one. */
struct timeline {
	uint64_t from_ns;
	struct hashmap histories; /* by serial */
	struct hashmap cpus;	  /* by number: a holding_list_t, in time order */
	struct cpu_use use;

	const struct replay *replay;
	struct history *recent;
};

/* Replaces what it holds with the part from from_ns up to and with to_ns. */
int timeline__load(struct timeline *timeline, struct replay *replay, uint64_t from_ns,
		   uint64_t to_ns);
void timeline__clear(struct timeline *timeline);

/* The CPU time that the targets had between two times of the part. Close, but not exact. */
double timeline__cpu_use(const struct timeline *timeline, uint64_t from_ns, uint64_t to_ns);

/*
 * The history's step just before a time, or NULL. Later ones are dropped, so the times must not
 * rise from call to call.
 */
const struct step *history__step_before(struct history *history, uint64_t time_ns);

/* Cuts a step to where one restraint holds, or none, and gives it that. Drops later ones too. */
void history__add_restraint(struct history *history, struct step *step);

/* The program that the task ran just before a time. */
struct path_task *history__task_before(struct history *history, uint64_t time_ns);

/* Gives a queued step the CPU's holder at its end, and cuts it where that one took over. */
void timeline__find_holder(const struct timeline *timeline, struct step *step);

/* Gives a step on a CPU the sample nearest its end, and cuts it where another one is nearer. */
void history__add_sample(struct history *history, const struct step *whole, struct step *step);

#endif
