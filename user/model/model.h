/*
 * The one model: turns events into the state of tasks and CPUs, and tells its observers of each
 * interval as it closes. It does no I/O.
 */
#ifndef WEFT_MODEL_MODEL_H
#define WEFT_MODEL_MODEL_H

#include "capture/event.h"
#include "capture/info.h"
#include "model/device.h"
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
	uint32_t stack;		   /* of a wait, and of the wait for a CPU after it; or 0 */

	/* Only for a sleep or a block. */
	bool iowait;
	uint32_t device;	   /* the waker's, or else that of the task's own request; or 0 */
	struct ev_subject subject; /* of the syscall that it waited in; or all zeros */
};

/* A syscall, trap or interrupt, from entry to exit, with all that is nested in it. Clipped too. */
struct mode_span {
	uint64_t start_ns;
	uint64_t end_ns;
	enum mode_kind kind;
	uint32_t number;
	bool began;		   /* its entry was seen, and within the range: it counts */
	bool cut_by_loss;	   /* its true end is not known */
	const struct event *exit;  /* NULL if none was seen in the range */
	struct ev_subject subject; /* all zeros but for a syscall that blocked */
};

#define MAX_ERRNO 4095

/* Whether it is a syscall that returned an error. */
static inline bool mode_span__has_failed(const struct mode_span *span)
{
	return span->exit && span->exit->type == EV_SYSCALL_EXIT &&
	       span->exit->syscall_exit.result < 0 && span->exit->syscall_exit.result >= -MAX_ERRNO;
}

/* A block request, from its issue to its end. Clipped too. */
struct request_span {
	uint64_t start_ns;
	uint64_t end_ns;
	bool began;	  /* it was issued within the range: it counts */
	bool cut_by_loss; /* its true end is not known */
	bool done;	  /* its end was seen in the range */
	bool failed;
};

/* A part of a wait for a CPU in which one task, perhaps the idle one, had that CPU. Never empty. */
struct hold {
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t wait_ns; /* where the span of the whole wait starts */
	const struct task *holder;
	unsigned int cpu;
};

/*
 * Every callback is optional, and is called only for the model's range. A negative errno from one
 * ends the replay. Spans come only for tasks that are not strangers, and a task's spans tile its
 * life. Pointers are valid during the call. When a wait ends, its task still has the modes and the
 * iowait of that wait.
 */
struct model_observer {
	/* The event has been applied, but a task that it ends is still there. task may be NULL. */
	int (*event)(void *ctx, const struct event *event, const struct task *task);
	int (*task_span)(void *ctx, const struct task *task, const struct span *span);
	int (*cpu_span)(void *ctx, unsigned int cpu, const struct span *span);
	/* Also for interrupts that land on idle tasks and strangers. */
	int (*mode_span)(void *ctx, const struct task *task, const struct mode_span *span);
	int (*request_span)(void *ctx, const struct request *request,
			    const struct request_span *span);
	/*
	 * Holds tile a runnable span as far as the holders are known, and come before it. If the wait
	 * proves to be a mistake, no runnable span from their wait_ns follows.
	 */
	int (*held)(void *ctx, const struct task *waiter, const struct hold *hold);
	/* Also for idle tasks. In both, the call is the innermost of the task's stack. */
	int (*call_opened)(void *ctx, const struct task *task, const struct open_call *call);
	int (*call_span)(void *ctx, const struct task *task, const struct call_span *span);
	/* The last call for a task of any scope: it was released, or the range has ended. */
	int (*task_done)(void *ctx, const struct task *task);
};

struct model_opts {
	const struct capture_info *info; /* outlives the model */
	uint64_t from_ns;		 /* 0 for the capture's start */
	uint64_t to_ns;			 /* excluded; 0 for the capture's end, which is included */
};

int model__new(const struct model_opts *opts, struct model **result);
void model__delete(struct model *model);

/* The observer outlives the model. */
int model__observe(struct model *model, const struct model_observer *observer, void *ctx);

/* Events come in time order. Returns 0, 1 once they have passed the range, or an error. */
int model__apply(struct model *model, const struct event *events, size_t count);

/*
 * For a live view: moves on to a time before which all events are in, and tells the observers of
 * the holds until then and of the open spans of tasks and CPUs, as if they ended there. Those stay
 * open, and so come again with the same start.
 */
int model__preview(struct model *model, uint64_t time_ns);

/* Closes all that is open at the end of the range. */
int model__finish(struct model *model);

/* Returns NULL for a task that is not alive. The task stays valid until the next event. */
const struct task *model__task(const struct model *model, task_id_t id);

/* Returns NULL for a disk that has had no request. It stays valid until the next event. */
const struct device *model__device(const struct model *model, uint32_t id);

/* How many block requests are in flight. */
size_t model__request_count(const struct model *model);

/* How many tasks the model holds, idle ones aside. */
size_t model__task_count(const struct model *model);

/* The events that were lost in spans which touch the range, so far. */
uint64_t model__lost(const struct model *model);

/* Whether any such span came, since damage to a file can hide how many events it cost. */
bool model__has_loss(const struct model *model);

/* Whether all that they cost is stacks and their names, so that no time is in doubt. */
bool model__lost_only_stacks(const struct model *model);

#endif
