/*
 * A profile for each thread, in time order. The weights of a thread's steps add up as the rows of
 * profile.h do for that thread alone. Memory follows the threads, and not the events.
 */
#ifndef WEFT_ANALYSIS_PROFILES_THREAD_PROFILES_H
#define WEFT_ANALYSIS_PROFILES_THREAD_PROFILES_H

#include "analysis/profiles/profile.h"

struct thread_profiles;

/* Its ids and its name are the last that it has in the range. */
struct profiled_thread {
	task_id_t task;
	task_id_t process;
	uint32_t pid, tid; /* 0 if not known */
	bool is_leader;
	char name[TITLE_SIZE];
	uint64_t start_ns, end_ns;
	uint64_t on_cpu_ns;
	uint64_t weight_ns; /* of all its steps */
};

/*
 * A sample, or else a stretch in one state. The stretches tile the thread's life, and weigh as much
 * as they are long. But those on a CPU weigh nothing if samples share their time.
 */
struct profile_step {
	uint64_t time_ns;
	uint64_t length_ns; /* 0 for a sample */
	uint64_t weight_ns;
	uint32_t path;	  /* 0, with no weight, if this kind of profile leaves the step out */
	enum state state; /* STATE_RUNNING for a sample, and for any time on a CPU */
};

struct thread_visitor {
	int (*begin)(void *ctx, const struct profiled_thread *thread);
	int (*step)(void *ctx, const struct profile_step *step);
	int (*end)(void *ctx, const struct profiled_thread *thread);
};

/*
 * The kind is PROFILE_WALL, PROFILE_ON_CPU or PROFILE_OFF_CPU. Warns if the capture lacks stacks.
 * Delete the result whether or not this fails.
 */
int thread_profiles__collect(struct thread_profiles **result, struct replay *replay,
			     enum profile_kind kind);
void thread_profiles__delete(struct thread_profiles *profiles);

size_t thread_profiles__count(const struct thread_profiles *profiles);

/*
 * Only once. The threads come by their serials, and last as long as the profiles. Paths are in the
 * replay's table.
 */
int thread_profiles__visit(struct thread_profiles *profiles, const struct thread_visitor *visitor,
			   void *ctx);

#endif
