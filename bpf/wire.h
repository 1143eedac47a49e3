/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The records that the BPF programs write, and the payloads that user space keeps for them.
 *
 * Layouts are private to one build: a capture file describes its own fields. The values of the
 * enums and flags are stored in captures, so they only grow.
 */
#ifndef WEFT_WIRE_H
#define WEFT_WIRE_H

#include <linux/types.h>

/*
 * A task is a serial number, counted from 1, because tids are reused and exec swaps them. Each
 * CPU's idle task has a serial from the top of the range.
 */
typedef __u32 task_id_t;

#define CPUS_MAX	 8192
#define TASK_NONE	 0U
#define TASK_IDLE(cpu)	 (0xffffffffU - (cpu))
#define TASK_IS_IDLE(id) ((task_id_t)(id) > 0xffffffffU - CPUS_MAX)
#define CPU_NONE	 0xffff
#define COMM_SIZE	 16
#define TITLE_SIZE	 64 /* EV_TITLE has no payload, and the title as its text */

/* A syscall is its number within an ABI. */
enum syscall_abi {
	ABI_64 = 0,
	ABI_32 = 1,
};

#define SYSCALL_ID(abi, nr) ((abi) << 12 | (nr))
#define SYSCALL_ABI(id)	    ((id) >> 12)
#define SYSCALL_NR(id)	    ((id)&0xfff)
#define SYSCALL_INVALID	    0xfff  /* stands for any number that is out of range */
#define SYSCALL_NONE	    0xffff /* not in a syscall */
#define SYSCALL_UNSEEN	    0xfffc /* an imported trace has yet to tell whether it is in one */

enum event_type {
	EV_SWITCH = 1,
	EV_WAKING = 2,
	EV_WAKEUP = 3,
	EV_MIGRATE = 4,
	EV_FORK = 5,
	EV_EXEC = 6,
	EV_RENAME = 7,
	EV_EXIT = 8,
	EV_DEAD = 9,
	EV_FREE = 10,
	EV_TASK = 11,
	EV_IRQ_ENTER = 12,
	EV_IRQ_EXIT = 13,
	EV_VECTOR_ENTER = 14,
	EV_VECTOR_EXIT = 15,
	EV_SOFTIRQ_ENTER = 16,
	EV_SOFTIRQ_EXIT = 17,
	EV_SOFTIRQ_RAISE = 18,
	EV_FAULT_ENTER = 19,
	EV_FAULT_EXIT = 20,
	EV_TRAP = 21,
	EV_SYSCALL_ENTER = 22,
	EV_SYSCALL_EXIT = 23,
	EV_LOSS = 24,
	EV_COMMAND = 25,
	EV_SUBJECT = 26,
	EV_BLOCK_ISSUE = 27,
	EV_BLOCK_DONE = 28,
	EV_KILLED = 29,
	EV_MAP = 30,
	EV_RAW_STACK = 31,
	EV_STACK = 32,
	EV_BRANCH = 33,
	EV_TRIGGER = 34,
	EV_BLOCK_OPEN = 35,
	EV_RESTRAIN = 36,
	EV_RELEASE = 37,
	EV_STEAL = 38,
	EV_OOM_KILL = 39,
	EV_TITLE = 40,
	EV_SOCKET = 41,
	EV_SEND = 42,
	EV_RECEIVE = 43,
	EV_CONNECT = 44,
	EV_ACCEPT = 45,
	EV_CLOSE = 46,
	EV_RETRANSMIT = 47,
	EV_PROBE = 48,
	EV_GOROUTINE = 49,
	EV_GLIMPSE = 50,
	EV_SOFTIRQ_OPEN = 51, /* it began before the start, and bears that time */
	EV_TYPES,
};

/* The event families that a capture can be limited to. Lifecycle is always recorded. */
enum family {
	FAMILY_SCHED = 1 << 0,
	FAMILY_IRQ = 1 << 1,
	FAMILY_TRAP = 1 << 2,
	FAMILY_SYSCALL = 1 << 3,
	FAMILY_BLOCK = 1 << 4,
	FAMILY_NET = 1 << 5,
	FAMILIES_ALL = (FAMILY_NET << 1) - 1,
	/* Not for -e. It stands in for syscall: see families/light/. */
	FAMILY_LIGHT = 1 << 15,
};

/* What the scheduler thinks of a task. */
enum sched_state {
	SCHED_UNKNOWN = 0,
	SCHED_ON_CPU = 1,
	SCHED_RUNNABLE = 2,
	SCHED_SLEEP = 3,
	SCHED_BLOCKED = 4,
	SCHED_STOPPED = 5,
	SCHED_DEAD = 6,
};

/* What a CPU was executing: its task, or something that interrupted it. */
enum context {
	CONTEXT_TASK = 0,
	CONTEXT_IRQ = 1,
	CONTEXT_VECTOR = 2,
	CONTEXT_SOFTIRQ = 3,
};

/* The number of a vector or softirq that no tracepoint has announced. */
#define NUMBER_UNKNOWN 0xffff

/* How much of a task the capture holds. */
enum scope {
	SCOPE_NON_TARGET = 0, /* only its name, as a waker or as the holder of a CPU */
	SCOPE_MACHINE = 1,    /* scheduling, interrupts and lifecycle: -a beside a target */
	SCOPE_TARGET = 2,     /* everything */
};

enum loss_class {
	LOSS_SCHED = 0,
	LOSS_MODE = 1,
	LOSS_LIFECYCLE = 2,
	LOSS_STACK = 3,
	LOSS_MAPPING = 4,
	LOSS_BLOCK = 5,
	LOSS_CLASSES,
};

enum fault_kind {
	FAULT_MINOR = 0,
	FAULT_MAJOR = 1,
	FAULT_FAILED = 2, /* a bad address, or a signal came first */
};

/* Why a stack was taken. */
enum stack_reason {
	STACK_BLOCK = 0, /* has the time of the switch that follows it */
	STACK_WAKE = 1,	 /* has the time of the waking that follows it */
	STACK_SAMPLE = 2,
	STACK_SYSCALL = 3,   /* has the time of the entry that follows it */
	STACK_FAULT = 4,     /* likewise */
	STACK_ASLEEP = 5,    /* part of a state dump: the task is not on the CPU */
	STACK_PREEMPT = 6,   /* like STACK_BLOCK, for a task that stays runnable */
	STACK_GOROUTINE = 7, /* has the time of the EV_GOROUTINE that follows it */
};

/* Why a stack has no more frames. */
enum stack_end {
	END_UNSEALED = 0,
	END_ROOT = 1,
	END_TRUNCATED = 2, /* the copy was too short, or the stack too deep */
	END_NO_CFI = 3,
	END_NO_FILE = 4,
	END_BAD_FRAME = 5,
	END_TRACED = 6,	     /* seal took the outer frames, or all, from the open calls */
	END_BAD_RUNTIME = 7, /* a runtime's own frames were being changed, or could not be read */
	END_UNTOLD = 8,	     /* an imported trace does not tell whether it is whole */
	STACK_ENDS,
};

enum branch_kind {
	BRANCH_CALL = 0,
	BRANCH_RETURN = 1,
	BRANCH_JUMP = 2,	/* taken, whether it has a condition or not */
	BRANCH_INTERRUPT = 3,	/* a syscall, a trap or an interrupt enters the kernel */
	BRANCH_RESUME = 4,	/* and returns from it */
	BRANCH_TRACE_BEGIN = 5, /* at to */
	BRANCH_TRACE_END = 6,	/* at from */
	BRANCH_GAP = 7,		/* branches are missing: an overflow, or a decoder's error */
	BRANCH_UNWOUND = 8,	/* no branch: after a gap, a stack shows that to_function is open */
	BRANCH_THROW = 9,	/* an exception sets out, and may end any of the open calls */
	BRANCH_LAND = 10,	/* it, or a longjmp, has ended those at sp and beneath */
};

/*
 * A record is this header, its type's payload, and for some types text: strings that each end in
 * a NUL. Records start at multiples of 8 bytes, and several may share one slot of a ring.
 */
struct wire_header {
	__u64 time;	/* CLOCK_MONOTONIC */
	task_id_t task; /* the task on the CPU, unless the payload's comment names another */
	__u16 size;	/* with this header, without padding */
	__u16 type;
};

/* Comes before each record in a ring that all CPUs share. */
struct wire_origin {
	__u64 cpu;
};

/*
 * The task leaves the CPU. The counts and modes of both tasks let a reader notice a gap and settle
 * the state after it. A next of TASK_NONE says that the CPU's switches are no longer recorded.
 */
struct ev_switch {
	task_id_t next;
	__u16 prev_switches; /* low bits of the times that it left a CPU, this one included */
	__u16 next_switches;
	__u16 prev_syscall;
	__u16 next_syscall;
	__u8 state; /* enum sched_state of the task that leaves */
	__u8 flags;
};

#define SWITCH_VOLUNTARY    (1 << 0) /* as getrusage counts it */
#define SWITCH_IOWAIT	    (1 << 1)
#define SWITCH_PREV_FAULT   (1 << 2) /* inside a page fault */
#define SWITCH_NEXT_FAULT   (1 << 3)
#define SWITCH_PREV_SOFTIRQ (1 << 4) /* inside a softirq, as happens on PREEMPT_RT */
#define SWITCH_NEXT_SOFTIRQ (1 << 5)
#define SWITCH_NEXT_SIGNAL  (1 << 6) /* awaits it in its syscall; only with FAMILY_LIGHT */

/* The target is being woken: by the task, if the context is CONTEXT_TASK. */
struct ev_waking {
	task_id_t target;
	__u32 device; /* if the target is in iowait: the disk whose completion is waking it */
	__u16 number; /* of the irq, vector or softirq */
	__u16 target_cpu;
	__u8 context;
};

/*
 * The target is on a run queue. Recorded only where waking leaves that open: for a new task, and
 * for one that was still on its CPU when it was woken, which may or may not go on to switch out.
 */
struct ev_wakeup {
	task_id_t target;
	__u16 target_cpu;
};

struct ev_migrate {
	task_id_t target;
	task_id_t holder; /* who is on the CPU that a queued target leaves, else TASK_NONE */
	__u16 from_cpu;
	__u16 to_cpu;
};

/*
 * EV_FORK: the task has made a child, which this describes.
 * EV_TASK: a state dump, which describes the header's task as of now.
 * Text: the name.
 */
struct ev_task {
	__u64 cgroup;	  /* v2 id */
	task_id_t child;  /* EV_FORK only */
	task_id_t parent; /* a thread of the parent process, if the capture knows one */
	__u32 group;	  /* the same for the threads of a process, and reused as pids are */
	__u32 pid;	  /* as the recorder's pid namespace sees them; 0 if it does not */
	__u32 tid;
	__u32 ppid;
	__u32 ns_pid; /* as the task's own namespace sees them */
	__u32 ns_tid;
	__u16 switches;
	__u16 syscall;
	__u16 task_cpu; /* where it runs, is queued, or last ran */
	__u8 state;	/* enum sched_state */
	__u8 scope;
	__u8 flags;
};

#define TASK_KTHREAD   (1 << 0) /* never runs in user mode */
#define TASK_THREAD    (1 << 1) /* is not the leader of its process */
#define TASK_SHARES_VM (1 << 2) /* EV_FORK: uses its maker's address space */
#define TASK_EXITING   (1 << 3)
#define TASK_IN_FAULT  (1 << 4)
#define TASK_IOWAIT    (1 << 5)
#define TASK_UNWATCHED (1 << 6) /* EV_FORK: an import has no switches yet */

/* Text: the new name, the path, then the arguments if they are kept. */
struct ev_exec {
	__u32 tid; /* a worker takes over its leader's */
	__u32 ns_tid;
	__u8 args_cut;
};

/* Part of a state dump: the program that the task runs. Text: as for an exec. */
struct ev_command {
	__u8 args_cut;
};

/* Text: the new name. */
struct ev_rename {
	task_id_t target;
};

/* The task has taken a fatal signal, and never returns to user mode. A core dump may follow. */
struct ev_killed {
	__u8 signal;
};

/* The task has begun to exit. EV_DEAD is its last switch and EV_FREE its end; both are bare. */
struct ev_exit {
	__u8 code;
	__u8 signal;
};

/* As the signal: an imported trace does not tell how it has ended. */
#define EXIT_UNKNOWN 0xff

/* Entry and exit of an irq, a vector or a softirq, and the raising of a softirq. */
struct ev_irq {
	__u32 number;
};

/* For a yes or no that the kernel does not tell on every architecture. */
#define BOOL_UNKNOWN 2

struct ev_fault_enter {
	__u64 address;
	__u8 write;
	__u8 kernel; /* the kernel touched the address for the task */
};

struct ev_fault_exit {
	__u8 kind; /* enum fault_kind */
};

/* A trap other than a page fault. The kernel shows only the signal that it ends in. */
struct ev_trap {
	__u8 number;
	__u8 signal;
};

struct ev_syscall_enter {
	__u16 syscall;
};

struct ev_syscall_exit {
	__s64 result;
	__u16 syscall;
};

/*
 * What the task's open syscall is about. Comes once in a call, when it first blocks, or as part of
 * a state dump; in a dump the task is not on the CPU.
 */
struct ev_subject {
	__u64 futex;	/* its address, or 0 */
	__u32 file;	/* a number among the capture's names of files, or 0 */
	__u32 sp;	/* its low half, which tells one caller from another; or 0 */
	__u32 endpoint; /* of a socket: the address of its server, numbered like the file; or 0 */
};

#include "families/block/events.h"
#include "families/calls/events.h"
#include "families/light/events.h"
#include "families/net/events.h"
#include "families/restraint/events.h"
#include "runtimes/records.h"

#define BINARY_NONE 0 /* memory: code that a JIT has made */
#define BINARY_VDSO 1

/*
 * Where a copy has taken the place of a file's code, only the file can say from which offset. Then
 * the offset is this, plus the distance in memory from the page in which the file's code begins.
 */
#define OFFSET_FROM_CODE (1ULL << 36)
#define CODE_PAGE_SIZE	 4096

/*
 * The task's address space has executable memory here, in place of whatever was there. Also part of
 * a state dump, so the task need not be on the CPU. Nothing reports unmapping.
 */
struct ev_map {
	__u64 start;
	__u64 size;
	__u64 offset; /* in the file */
	__u32 binary; /* a number among the capture's names of binaries */
};

#define KERNEL_FRAMES_MAX 127
#define USER_FRAMES_MAX	  1024
#define STACK_PAGE	  4096
#define STACK_PAGES_MAX	  128

/* A user frame is an address with these in its top bits. */
#define FRAME_EXACT	     (1ULL << 63) /* was interrupted there; any other is a return address */
#define FRAME_BY_POINTER     (1ULL << 62) /* found through a frame pointer, or another guess */
#define FRAME_ADDRESS(frame) ((frame) & (FRAME_BY_POINTER - 1))

/* The largest struct user_regs of any architecture. */
#define USER_REGS_MAX 312

/* Comes after the architecture's struct user_regs, and before the bytes of a user stack. */
struct stack_extent {
	__u64 start; /* the address of the first byte, a little below sp */
	/* Bit n: the nth page that the copy touches could not be read, and is zeros. */
	__u64 holes[STACK_PAGES_MAX / 64];
};

/*
 * A stack that is not yet sealed. Its text is no strings, and is not aligned. It holds the kernel's
 * addresses, innermost first, and then either the user frames, innermost first, or registers, a
 * stack_extent and the copy. With neither, the task has no user stack. After the copy may come the
 * address of a second stack, from which the task has moved to the first, and a copy of that; and
 * then the managed frames. User frames have those among them already.
 */
struct ev_raw_stack {
	__u32 copy_size; /* with the registers and the extent */
	__u16 user_frames;
	__u8 kernel_frames;
	__u8 reason;
	__u8 ended;	   /* enum stack_end of the user frames */
	__u8 cut;	   /* the copy stops short of the stack's top */
	__u32 second_size; /* with its address */
	__u16 managed_frames;
	__u8 managed_ended; /* enum stack_end */
};

/* What seal makes of a raw stack. */
struct ev_stack {
	__u32 stack; /* a number in the capture's table of stacks */
	__u8 reason;
	__u32 variant; /* of that stack, in the capture's table of addresses; or 0 */
};

/*
 * The task has branched. Probes, the processor's branch records and imported traces all give these.
 * A probe sees only traced functions: its call is the entry of one, however that was reached, and
 * its jump is one that leaves one. Whatever is not known is 0. In Go, whose stacks move, sp is
 * no address: it falls with depth, in a range that stands for the goroutine.
 */
struct ev_branch {
	__u64 from;
	__u64 to;
	__u64 sp; /* where the return address is: sp just after a call, or just before a return */
	__u32 from_function; /* numbers among the capture's names of functions */
	__u32 to_function;
	__u8 kind; /* enum branch_kind */
	__u8 flags;
};

#define BRANCH_TO_START	  (1 << 0) /* to is the first byte of its function */
#define BRANCH_FROM_AFTER (1 << 1) /* from is a call's return address, and not the call itself */
#define BRANCH_PROBED	  (1 << 2)
#define BRANCH_ENDS_TRACE (1 << 3) /* the trace stops with this branch, as at a filtered call */
#define BRANCH_TAIL	  (1 << 4) /* BRANCH_UNWOUND: its caller had jumped to it */

/* A trigger has fired, at the end of something of the header's task, which need not be on a CPU. */
struct ev_trigger {
	__u64 span_ns; /* how long that took; 0 for a signal */
	__u8 trigger;  /* a number among the capture's names of triggers */
};

/* No event, but the name of a number that events will use. Text: the name. */
#define WIRE_FILE_NAME 0xffff

struct wire_name {
	__u32 number;
};

/*
 * The same for a mapped file, with what the recorder needs to get hold of it. Text: its path.
 * With BINARY_NONE it tells of no file, but of a process that has begun to generate code.
 */
#define WIRE_BINARY 0xfffe

struct wire_binary {
	__u64 size;
	__u64 mtime_ns;
	__u64 start, end; /* of a mapping of it */
	__u64 born_ns;	  /* of the process that has the mapping; CLOCK_BOOTTIME */
	__u32 tid;
	__u32 pid;
	__u32 mount_ns; /* the inode of its namespace */
	__u32 number;
};

/* No event yet, but the processor's last branches, newest first, as perf_branch_entry has them. */
#define WIRE_BRANCHES	  0xfffd
#define WIRE_BRANCHES_MAX 32

struct wire_branch {
	__u64 from, to;
	__u64 flags;
};

/*
 * Events are missing from the header's time on. Made in user space, and has a task if all were its.
 * One that names a request comes from the kernel, and says only that this has ended, unseen, by
 * now.
 */
struct ev_loss {
	__u64 span_ns;
	__u64 count;
	__u8 class;    /* enum loss_class */
	__u32 request; /* a serial, or 0 */
};

#endif
