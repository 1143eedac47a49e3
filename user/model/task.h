/* A task as the model knows it at its current time. Only the model writes to one. */
#ifndef WEFT_MODEL_TASK_H
#define WEFT_MODEL_TASK_H

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"
#include "model/thread_stack.h"
#include "unwind/space.h"
#include "wire.h"

/* The one state that each nanosecond of a task or a CPU has. */
enum state {
	STATE_USER,
	STATE_KERNEL,
	STATE_TRAP,
	STATE_IRQ,
	STATE_SOFTIRQ,
	STATE_RUNNING, /* on a CPU, in user or kernel mode: syscalls were not recorded */
	STATE_RUNNABLE,
	STATE_SLEEP,
	STATE_BLOCKED,
	STATE_STOPPED,
	STATE_UNKNOWN,
	STATE_IDLE, /* CPUs only */
	STATES,
};

const char *state__name(enum state state);

/* One that a wakeup ends. */
static inline bool state__is_wait(enum state state)
{
	return state == STATE_SLEEP || state == STATE_BLOCKED || state == STATE_STOPPED;
}

enum mode_kind {
	MODE_SYSCALL,
	MODE_TRAP,
	MODE_SOFTIRQ,
	MODE_IRQ,
	MODE_VECTOR,
	MODE_KINDS,
};

const char *mode_kind__name(enum mode_kind kind);

static inline bool mode_kind__is_interrupt(enum mode_kind kind)
{
	return kind != MODE_SYSCALL && kind != MODE_TRAP;
}

#define TRAP_PAGE_FAULT 14
#define SOFTIRQS	10 /* NR_SOFTIRQS */
#define MODE_DEPTH	8

/* Of any trap but a page fault the kernel shows only that it happened. */
static inline bool mode__is_timed(enum mode_kind kind, uint32_t number)
{
	return kind != MODE_TRAP || number == TRAP_PAGE_FAULT;
}

/* For any context but CONTEXT_TASK. */
static inline enum mode_kind context__mode_kind(enum context context)
{
	if (context == CONTEXT_IRQ)
		return MODE_IRQ;
	return context == CONTEXT_VECTOR ? MODE_VECTOR : MODE_SOFTIRQ;
}

/* Something that a task has entered and not yet left. With none, it is in user mode. */
struct mode {
	uint64_t start_ns;
	uint32_t number; /* of the syscall (SYSCALL_ID), trap, softirq, irq or vector */
	enum mode_kind kind;
	bool entered; /* its entry was seen; otherwise start_ns is when it was first known */
};

struct waker {
	task_id_t task; /* TASK_NONE unless the context is CONTEXT_TASK */
	enum context context;
	uint32_t number;
	uint32_t device; /* the disk whose completion it was, or 0 */
	uint32_t stack;	 /* as it woke the task, or 0 */
};

/* A stack whose switch or waking is yet to come. */
struct noted_stack {
	uint64_t time_ns;
	uint32_t stack;
	enum stack_reason reason;
};

struct task_name {
	uint64_t time_ns;
	char name[COMM_SIZE];
	bool exec;
};

/* Shared by the threads of a process until exec, and with a child made by vfork. */
struct address_space {
	unsigned int refs;
	uint64_t valid_since_ns; /* no address has changed its meaning since */
	struct unwind_space unwind;
};

/* What the threads of a process share. */
struct process {
	unsigned int refs;
	uint32_t group;
	task_id_t id;  /* the serial of its first known thread */
	char *command; /* the path of its last exec or its parent's, then the arguments; or NULL */
	uint32_t command_size; /* strings that each end in a NUL */
	bool args_cut;
	bool has_leader;
	struct address_space *space; /* that of its last exec */
};

/* An id or a time that was not seen is 0. */
struct task {
	task_id_t id;
	task_id_t parent; /* the task that made it, or a thread of its parent process */
	enum scope scope; /* idle tasks are strangers */
	bool described;	  /* a fork or a state dump was seen: without one, only the id is known */
	bool kthread;
	bool thread; /* is not the leader of its process */
	uint32_t pid, tid, ppid, ns_pid, ns_tid;
	uint64_t cgroup;
	char comm[COMM_SIZE];
	VEC(struct task_name) names;
	struct process *process; /* NULL until described, or seen to exec */
	struct address_space *space;

	uint64_t start_ns, exit_ns, dead_ns, free_ns;
	struct ev_exit exit; /* if exit_ns is set */
	bool exiting;
	bool freed;
	uint64_t first_ns; /* where its spans begin */
	uint64_t last_ns;  /* where they end, once it is SCHED_DEAD */
	uint64_t seen_ns;  /* when an event last named it, unless it is on a CPU */

	enum sched_state sched;
	uint16_t cpu; /* where it runs, is queued, or last ran; or CPU_NONE */
	bool iowait;
	bool counted; /* switches is known */
	uint16_t switches;
	bool woken; /* by waker, before it had left its CPU */
	struct waker waker;
	uint32_t stack; /* where it left its CPU, until it runs again; or 0 */
	struct noted_stack noted;
	struct thread_stack *calls; /* NULL until it has a branch */

	uint32_t request_device; /* the disk of its latest request */
	uint32_t requests;	 /* how many it has in flight there */
	uint32_t wait_device;	 /* while in iowait: the disk that it has had a request on, or 0 */

	bool modes_known;	       /* otherwise there may be more beneath these */
	struct mode modes[MODE_DEPTH]; /* outermost first */
	unsigned int depth;
	struct ev_subject subject; /* of its syscall; all zeros until that blocks */

	enum state state;
	uint64_t since_ns; /* when it took on that state */
	bool began;	   /* that change was seen */
};

/* A syscall is the outermost of a task's modes. */
static inline bool task__in_syscall(const struct task *task)
{
	return task->depth && task->modes[0].kind == MODE_SYSCALL;
}

#endif
