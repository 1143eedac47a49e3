/*
 * A capture as a trace viewer thinks of it: slices on named tracks. It is streamed to a writer,
 * which only has to spell it in its format. Pointers are valid during a call.
 */
#ifndef WEFT_EXPORT_TRACKS_TRACKS_H
#define WEFT_EXPORT_TRACKS_TRACKS_H

#include "base/strbuf.h"
#include "export/export.h"

enum track_kind {
	TRACK_THREAD, /* its syscalls and traps */
	TRACK_STATES, /* of a thread */
	TRACK_CALLS,  /* of a thread */
	TRACK_CPU,    /* who ran there */
	TRACK_IRQS,   /* of a CPU */
	TRACK_LANE,   /* one of several that share a name, since their slices overlap */
	TRACK_PROCESS,
	TRACK_GROUP,
};

/*
 * Viewers know a thread or a process by its id alone. So one whose id is not known, or has been
 * used before in the trace, gets a number from here on, which is past any that Linux gives.
 */
#define SPARE_IDS 10000000

/* An id is a kind and a number, such as a tid. It reads well in decimal and fits in an int32. */
#define TRACK_NUMBERS	       100000000U
#define TRACK_ID(kind, number) ((kind)*TRACK_NUMBERS + (number))

struct track {
	uint32_t id;
	uint32_t group; /* the process or group that it is in; its own id if it is one */
};

static inline enum track_kind track_id__kind(uint32_t id)
{
	return id / TRACK_NUMBERS;
}

static inline uint32_t track_id__number(uint32_t id)
{
	return id % TRACK_NUMBERS;
}

struct slice_arg {
	const char *name;
	const char *text; /* or NULL for the number */
	int64_t number;
};

#define SLICE_ARGS 9

/* Those of a track nest, and each comes after all that is nested in it. */
struct track_slice {
	struct track track;
	uint64_t start_ns, end_ns;
	const char *category;
	const char *name;
	uint32_t path;	   /* in the replay's table of stacks, or 0 */
	bool shares_start; /* with one around it, which may be yet to come */
	struct slice_arg args[SLICE_ARGS];
	unsigned int arg_count;

	/* A flow's id is on the slice that it leaves, and on the later one that it reaches. */
	uint64_t flow_in; /* or 0 */
	const uint64_t *flows_out;
	size_t flow_out_count;

	task_id_t task; /* if the track is one of a thread's; or TASK_NONE */
};

static inline void track_slice__add_number(struct track_slice *slice, const char *name,
					   int64_t number)
{
	if (slice->arg_count < SLICE_ARGS)
		slice->args[slice->arg_count++] = (struct slice_arg){ name, NULL, number };
}

/* Adds nothing for NULL. */
static inline void track_slice__add_text(struct track_slice *slice, const char *name,
					 const char *text)
{
	if (text && slice->arg_count < SLICE_ARGS)
		slice->args[slice->arg_count++] = (struct slice_arg){ name, text };
}

struct track_thread {
	uint32_t pid, tid; /* as the trace has them */
	char comm[COMM_SIZE];
	bool shown; /* and not only named as a waker */
};

static inline struct track track_thread__track(const struct track_thread *thread,
					       enum track_kind kind)
{
	return (struct track){ TRACK_ID(kind, thread->tid), TRACK_ID(TRACK_PROCESS, thread->pid) };
}

/* A stretch on a CPU. Those of a CPU come in order. */
struct track_run {
	struct track_thread thread;
	struct track track;
	unsigned int cpu;
	uint64_t start_ns, end_ns;
	enum sched_state next; /* SCHED_UNKNOWN if it was not seen to leave */
};

struct track_wakeup {
	uint64_t time_ns;
	const struct track_thread *target;
	const struct track_thread *waker; /* NULL for an interrupt, or if it is not known */
	unsigned int cpu;		  /* the waker's if that is known, or else the target's */
	unsigned int target_cpu;	  /* where it last ran or is queued */
};

/* Each appends to the out that was given to tracks__stream(), and returns 0 or -ENOMEM. */
struct track_writer {
	bool knows_scheduling; /* makes its own tracks of runs */
	bool only_threads;     /* has no use for requests, which take a second pass */

	/* Before the track's first use, and again whenever its name may have changed. */
	int (*track)(void *ctx, struct track track, const char *name);
	/* Optional. Follows the track of a process. ppid is 0 if it is not known. */
	int (*process)(void *ctx, uint32_t pid, uint32_t ppid, const struct task *task);
	int (*slice)(void *ctx, const struct track_slice *slice);
	/* The rest are optional. */
	int (*run)(void *ctx, const struct track_run *run);
	int (*wakeup)(void *ctx, const struct track_wakeup *wakeup);
	int (*sample)(void *ctx, const struct track_thread *thread, const struct event *event,
		      uint32_t path);
	int (*finish)(void *ctx);
};

/* Writes out to the job's file as it fills. Warns of a file that viewers may not open. */
int tracks__stream(const struct export_job *job, const struct track_writer *writer, void *ctx,
		   struct strbuf *out);

#endif
