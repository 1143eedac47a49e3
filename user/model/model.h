/*
 * The one model: turns events into the state of tasks and CPUs, and tells its observers of each
 * interval as it closes. It does no I/O.
 */
#ifndef WEFT_MODEL_MODEL_H
#define WEFT_MODEL_MODEL_H

#include "capture/event.h"
#include "capture/info.h"
#include "model/families/disk.h"
#include "model/families/goroutines.h"
#include "model/task.h"

struct model;

/*
 * A stretch of time in one state, clipped to the model's range. Never empty, but for a wait that
 * its waker ended as it began.
 */
struct span {
	uint64_t start_ns;
	uint64_t end_ns;
	enum state state;
	bool began;		   /* the change to this state was seen, and within the range */
	bool cut_by_loss;	   /* its true end is not known */
	const struct waker *waker; /* who ended a sleep, a block or a stop; or NULL */
	uint32_t stack;		   /* where it left its CPU, until it has one again; or 0 */

	/*
	 * Only for a wait for a CPU, and if an observer wants them: who had it meanwhile, in time
	 * order, as far as that is known. Those that a preview has told do not come again.
	 */
	const struct hold *holds;
	size_t hold_count;

	/* Only for a sleep or a block. */
	bool iowait;
	uint32_t device;	 /* the waker's, or else that of the task's own request; or 0 */
	struct resource subject; /* of the syscall that it waited in; or all zeros */
	uint32_t sp;		 /* of that syscall, as in struct ev_subject; or 0 */
};

/* The task that ended a wait, itself or by a packet that it sent; or TASK_NONE. */
static inline task_id_t span__woken_by(const struct span *span)
{
	return span->waker ? span->waker->task ?: span->waker->sender : TASK_NONE;
}

#define span__for_each_hold(span, item)               \
	for (const struct hold *item = (span)->holds; \
	     item && item < (span)->holds + (span)->hold_count; item++)

/* A syscall, trap or interrupt, from entry to exit, with all that is nested in it. Clipped too. */
struct mode_span {
	uint64_t start_ns;
	uint64_t end_ns;
	enum mode_kind kind;
	uint32_t number;
	bool began;		   /* its entry was seen, and within the range: it counts */
	bool cut_by_loss;	   /* its true end is not known */
	const struct event *exit;  /* NULL if none was seen in the range */
	struct resource subject;   /* all zeros but for a syscall that blocked */
	enum glimpse_kind glimpse; /* GLIMPSE_NONE for a mode that is known as a whole */
};

#define MAX_ERRNO 4095

/* Whether it is a syscall that returned an error. */
static inline bool mode_span__has_failed(const struct mode_span *span)
{
	return span->exit && span->exit->type == EV_SYSCALL_EXIT &&
	       span->exit->syscall_exit.result < 0 && span->exit->syscall_exit.result >= -MAX_ERRNO;
}

/*
 * A stretch in which one task, perhaps the idle one, had a CPU that others waited for. Not empty.
 */
struct timeslice {
	uint64_t start_ns;
	uint64_t end_ns;
	struct task_label holder;
};

/* A part of a wait for a CPU that is spent in one CPU's queue. Not empty. */
struct queueing {
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t wait_ns;      /* where the span of the whole wait starts */
	uint64_t last_ns;      /* the timeslices that have ended reach up to here */
	task_id_t last_holder; /* from there on; or TASK_NONE */
	unsigned int cpu;
};

/*
 * Every callback is optional, and is called only for the model's range. A negative errno from one
 * ends the replay. Spans come only for tasks that are not non-targets, and a task's spans tile its
 * life. Pointers are valid during the call. When a wait ends, its task still has the modes and the
 * iowait of that wait.
 */
struct model_observer {
	/* The event has been applied, but a task that it ends is still there. task may be NULL. */
	int (*event)(void *ctx, const struct event *event, const struct task *task);
	int (*task_span)(void *ctx, const struct task *task, const struct span *span);
	int (*cpu_span)(void *ctx, unsigned int cpu, const struct span *span);
	/* Also for interrupts that land on idle tasks and non-targets. */
	int (*mode_span)(void *ctx, const struct task *task, const struct mode_span *span);
	/*
	 * What a light recording has seen of a syscall: the part in which the task was off its CPU, or
	 * an instant. An exit stands in for the true one, and has only the sign of the result.
	 */
	int (*glimpse)(void *ctx, const struct task *task, const struct mode_span *span);
	int (*disk_span)(void *ctx, const struct disk_request *request,
			 const struct disk_span *span);
	int (*restraint_span)(void *ctx, const struct task *task,
			      const struct restraint_span *span);
	/*
	 * A span's holds in two halves, which cost less and are always exact. Both come before the
	 * span, the timeslices first. If the wait proves to be a mistake, no span from its wait_ns
	 * follows.
	 */
	int (*timeslice)(void *ctx, unsigned int cpu, const struct timeslice *timeslice);
	int (*queued)(void *ctx, const struct task *waiter, const struct queueing *queueing);
	/* Also for idle tasks. In both, the call is the innermost of the task's stack. */
	int (*call_opened)(void *ctx, const struct task *task, const struct open_call *call);
	int (*call_span)(void *ctx, const struct task *task, const struct call_span *span);
	/* The task's open calls are about to leave it with their goroutine. */
	int (*calls_suspended)(void *ctx, const struct task *task);
	/* Of the state that the goroutine still has. Those of one goroutine come in time order. */
	int (*goroutine_span)(void *ctx, const struct goroutine *goroutine,
			      const struct goroutine_span *span);
	/*
	 * The task is about to exec. It has its old name, and its spans up to the execve are told.
	 */
	int (*program_done)(void *ctx, const struct task *task);
	/* The last call for a task of any scope: it was released, or the range has ended. */
	int (*task_done)(void *ctx, const struct task *task);

	bool wants_holds;
};

struct model_opts {
	const struct capture_info *info; /* outlives the model */
	uint64_t from_ns;		 /* 0 for the capture's start */
	uint64_t to_ns;			 /* excluded; 0 for the capture's end, which is included */
	bool forgets_names; /* keeps only a task's latest, as one that runs for days must */
};

int model__new(const struct model_opts *opts, struct model **result);
void model__delete(struct model *model);

/* The observer outlives the model. */
int model__observe(struct model *model, const struct model_observer *observer, void *ctx);

/* Events come in time order. Returns 0, 1 once they have passed the range, or an error. */
int model__apply(struct model *model, const struct event *events, size_t count);

/*
 * What seems to be open at the end of the range may have ended unseen, which only a
 * later event tells. Takes the events that model__apply() stopped in, and then those that follow,
 * for as long as it returns true.
 */
bool model__look_ahead(struct model *model, const struct event *events, size_t count);

/*
 * For a live view: moves on to a time before which all events are in, and tells the observers of
 * the holds until then and of the open spans of tasks and CPUs, as if they ended there. Those stay
 * open, and so come again with the same start.
 */
int model__preview(struct model *model, uint64_t time_ns);

/* Closes all that is open at the end of the range. */
int model__finish(struct model *model);

/* The time of the event at hand, or of the last. */
uint64_t model__now(const struct model *model);

/* Returns NULL for a task that is not alive. The task stays valid until the next event. */
const struct task *model__task(const struct model *model, task_id_t id);

/* Whether a task's fork, or its exit, may be among the events that are missing so far. */
struct life_doubts {
	bool start, end;
};

struct life_doubts model__life_doubts(const struct model *model, const struct task *task);

static inline void life_doubts__add(struct life_doubts *sum, struct life_doubts more)
{
	sum->start |= more.start;
	sum->end |= more.end;
}

/* How many tasks the model holds, idle ones aside. */
size_t model__task_count(const struct model *model);

/* The events that were lost in spans which touch the range, so far. */
uint64_t model__lost(const struct model *model);

/* Whether any such span came, since damage to a file can hide how many events it cost. */
bool model__has_loss(const struct model *model);

/* Whether all that they cost is stacks and their names, so that no time is in doubt. */
bool model__lost_only_stacks(const struct model *model);

#endif
