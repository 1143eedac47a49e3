/*
 * A kernel's events, for the builder. They come in the order of their times. Whatever a trace does
 * not tell stays unknown in the capture. Each function returns 0 or a negative errno.
 */
#ifndef WEFT_CAPTURE_BUILDER_KERNEL_H
#define WEFT_CAPTURE_BUILDER_KERNEL_H

#include "capture/builder/builder.h"

struct trace_stack;

/* As ftrace's flags have it. */
enum trace_level {
	LEVEL_UNKNOWN,
	LEVEL_TASK,
	LEVEL_SOFTIRQ,
	LEVEL_HARD,
};

/*
 * When and where an event has happened. A tracepoint's CPU must be known. With a tid of
 * TRACE_ID_UNKNOWN, it is that of the last switch. The name serves only a thread that has none yet,
 * since tracers look it up when they print.
 */
struct trace_stamp {
	uint64_t time_ns;
	struct trace_thread thread;
	enum trace_level level;
	const struct trace_stack *stack; /* or NULL */
};

/* A thread that an event is about, with the name that it had then. */
struct trace_task {
	uint32_t tid;
	struct slice name;
};

/* As uname has it. It names the syscalls. The first that is known stays. */
void trace__suggest_arch(struct trace *trace, const char *machine);

/* What a state dump, or a record of the tracer's own, says of a thread. */
struct trace_identity {
	struct trace_task task;
	uint32_t pid, ppid; /* or TRACE_ID_UNKNOWN */
	bool is_kthread;
	bool is_waiting; /* counts only while no event has told its state */
};

int trace__describe(struct trace *trace, const struct trace_stamp *at,
		    const struct trace_identity *who);

enum fork_kind {
	FORK_UNKNOWN,
	FORK_PROCESS,
	FORK_THREAD,
};

/* The stamp's thread makes the task. That may be told twice, as two tracepoints do. */
int trace__fork(struct trace *trace, const struct trace_stamp *at, struct trace_task task,
		enum fork_kind kind);
/*
 * The stamp's thread had old_tid until now. The name may be empty, and the path too. An exec that
 * was told without its path may be told again, with it.
 */
int trace__exec(struct trace *trace, const struct trace_stamp *at, uint32_t old_tid,
		struct slice name, struct slice path);
int trace__rename(struct trace *trace, const struct trace_stamp *at, struct trace_task task);
int trace__exit(struct trace *trace, const struct trace_stamp *at, uint32_t tid);
/* The same, if the trace will not have the thread's last switch. */
int trace__end(struct trace *trace, const struct trace_stamp *at, uint32_t tid);

struct trace_switch {
	struct trace_task prev, next; /* next may be TRACE_ID_UNKNOWN */
	enum sched_state state; /* of prev. One that has begun to exit and is unknown is dead. */
};

int trace__switch(struct trace *trace, const struct trace_stamp *at,
		  const struct trace_switch *change);
/* The stamp's thread comes onto its CPU, after one that is not known. A switch may have told that. */
int trace__arrive(struct trace *trace, const struct trace_stamp *at);
/* Whether a switch has brought the thread onto a CPU, and none has taken it off. */
bool trace__is_on_cpu(const struct trace *trace, const struct trace_thread *id);
/* The state that sched_switch has as a number, as far as that is the same in every kernel. */
enum sched_state sched_state__from_number(uint64_t state);

enum wake_kind {
	WAKE_WAKING, /* in the waker's context */
	WAKE_WAKEUP, /* where the task is queued, which may be on another CPU */
	WAKE_NEW,
};

int trace__wake(struct trace *trace, const struct trace_stamp *at, enum wake_kind kind,
		struct trace_task task, uint16_t target_cpu);
int trace__migrate(struct trace *trace, const struct trace_stamp *at, struct trace_task task,
		   uint16_t from_cpu, uint16_t to_cpu);

/* The type is one of EV_IRQ_*, EV_VECTOR_* and EV_SOFTIRQ_*. An entry may have a name. */
int trace__interrupt(struct trace *trace, const struct trace_stamp *at, enum event_type type,
		     uint32_t number, struct slice name);
/* A timer of high resolution begins or ends to expire. That only tells who does a wakeup. */
int trace__timer(struct trace *trace, const struct trace_stamp *at, bool begins);

/* By its name if it has one, or else by its number on the trace's architecture. */
int trace__syscall_enter(struct trace *trace, const struct trace_stamp *at, int64_t number,
			 struct slice name);
int trace__syscall_exit(struct trace *trace, const struct trace_stamp *at, int64_t result);

enum disk_step {
	DISK_QUEUED, /* by the task that asks */
	DISK_ISSUED,
	DISK_DONE,
};

struct trace_request {
	uint32_t device; /* DEVICE_ID() */
	uint64_t sector;
	uint32_t bytes;
	enum block_op op;
	bool failed;
};

int trace__disk(struct trace *trace, const struct trace_stamp *at, enum disk_step step,
		const struct trace_request *request);

/*
 * Events of the CPU of that number, or for CPU_NONE of any, are missing up to a time. They are so from the given time,
 * or for 0 from that CPU's last event. A count of 0 is not known, and stands for 1.
 */
int trace__loss(struct trace *trace, uint16_t number, uint64_t from_ns, uint64_t to_ns,
		uint64_t count);
/* The same, if the CPU's last event may be the first one after the loss. */
int trace__late_loss(struct trace *trace, uint16_t number, uint64_t to_ns, uint64_t count);
/* At the end: some CPU has lost all that followed its last event. */
int trace__last_loss(struct trace *trace, uint64_t count);
/* The tracer may have been turned off for that time. */
int trace__pause(struct trace *trace, uint64_t from_ns, uint64_t to_ns);
/*
 * What ran on that CPU, and what was under way, is no longer known. A loss does this where it begins.
 * A reader that gives events from within the loss does it again after those.
 */
void trace__forget_cpu(struct trace *trace, uint16_t number);

#endif
