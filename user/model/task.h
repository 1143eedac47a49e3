/* A task as the model knows it at its current time. Only the model writes to one. */
#ifndef WEFT_MODEL_TASK_H
#define WEFT_MODEL_TASK_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "arch/arch.h"
#include "base/vec.h"
#include "model/families/disk.h"
#include "model/families/restraint.h"
#include "model/families/thread_stack.h"
#include "model/resource.h"
#include "symbols/mappings.h"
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

#define SOFTIRQS   10 /* NR_SOFTIRQS */
#define MODE_DEPTH 8

/* As the kernel numbers them. */
enum {
	SOFTIRQ_TIMER = 1,
	SOFTIRQ_NET_TX = 2,
	SOFTIRQ_NET_RX = 3,
	SOFTIRQ_HRTIMER = 8,
};

/* Of any trap but a page fault the kernel shows only that it happened. */
static inline bool mode__is_timed(const struct arch *arch, enum mode_kind kind, uint32_t number)
{
	return kind != MODE_TRAP || number == arch->page_fault;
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
	uint32_t device;  /* the disk whose completion it was, or 0 */
	uint32_t stack;	  /* as it woke the task, or 0 */
	task_id_t sender; /* whose packet, by inference, the softirq was receiving; or TASK_NONE */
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
	struct mappings mappings;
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
	char title[TITLE_SIZE];	     /* what its titles have had in common; may be empty */
	struct address_space *space; /* that of its last exec */
};

/* Who a task is, for whatever outlives it. */
struct task_label {
	task_id_t id;
	uint32_t pid, tid;
	char comm[COMM_SIZE];
	bool named;
};

/*
 * A part of a wait for a CPU in which one task had that CPU. Never empty. Of a wait that spans very
 * many timeslices, it is the sum of a holder's: its length is then right, but not its place, and a
 * holder without an id stands for several tasks of that name.
 */
struct hold {
	uint64_t start_ns;
	uint64_t end_ns;
	struct task_label holder;
	unsigned int cpu;
	uint32_t count; /* of timeslices */
	uint64_t longest_ns;
	bool summed;
};

/* An id or a time that was not seen is 0. */
struct task {
	task_id_t id;
	task_id_t parent; /* the task that made it, or a thread of its parent process */
	enum scope scope; /* idle tasks are non-targets */
	bool described;	  /* a fork or a state dump was seen: without one, only the id is known */
	bool kthread;
	bool thread; /* is not the leader of its process */
	uint32_t pid, tid, ppid, ns_pid, ns_tid;
	uint64_t cgroup;
	char comm[COMM_SIZE];
	char long_name
		[TITLE_SIZE]; /* a runtime's, of which comm is or was the start; may be empty */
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
	bool woken;		/* by waker, before it had left its CPU */
	uint32_t queue_place;	/* derived: among its CPU's waiters, if it is there */
	VEC(struct hold) holds; /* derived: of its wait for a CPU so far */
	struct waker waker;
	uint64_t sent_ns; /* when its own call last gave the network something to receive; or 0 */
	uint32_t stack;	  /* where it left its CPU, until it runs again; or 0 */
	struct noted_stack noted;
	struct thread_stack *calls; /* NULL until it has a branch */

	struct task_disk disk;
	struct task_restraints restraints;

	bool modes_known;	       /* otherwise there may be more beneath these */
	struct mode modes[MODE_DEPTH]; /* outermost first */
	unsigned int depth;
	struct resource subject; /* of its syscall; all zeros until that blocks */
	uint32_t sp;		 /* likewise */

	enum state state;
	uint64_t since_ns; /* when it took on that state */
	bool began;	   /* that change was seen */
};

static inline struct task_label task_label__of(const struct task *task)
{
	struct task_label label = {
		.id = task->id,
		.pid = task->pid,
		.tid = task->tid,
		.named = task->described || task->comm[0],
	};

	memcpy(label.comm, task->comm, sizeof(label.comm));
	return label;
}

/* Whether its name is what the kernel has kept of a longer one. */
static inline bool task__is_named_after(const struct task *task, const char *name)
{
	return task->thread && strnlen(name, COMM_SIZE) == COMM_SIZE &&
	       !strncmp(name, task->comm, COMM_SIZE - 1);
}

/* That of its process, for the leader; a thread's whole name, if that is longer; or NULL. */
static inline const char *task__title(const struct task *task)
{
	if (task__is_named_after(task, task->long_name))
		return task->long_name;
	return task->process && !task->thread && *task->process->title ? task->process->title :
									 NULL;
}

/* Its title, or else its name, which may be empty. */
static inline const char *task__name(const struct task *task)
{
	return task__title(task) ?: task->comm;
}

/* The serial of its process, or its own if it is not known to have one. */
static inline task_id_t task__process(const struct task *task)
{
	return task->process ? task->process->id : task->id;
}

/* A syscall is the outermost of a task's modes. */
static inline bool task__in_syscall(const struct task *task)
{
	return task->depth && task->modes[0].kind == MODE_SYSCALL;
}

static inline bool task__has_sent_in_call(const struct task *task)
{
	return task__in_syscall(task) && task->sent_ns >= task->modes[0].start_ns;
}

/* The one that it is in, or SYSCALL_NONE. */
static inline uint16_t task__syscall(const struct task *task)
{
	return task__in_syscall(task) ? (uint16_t)task->modes[0].number : SYSCALL_NONE;
}

#endif
