/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The memory that the BPF programs share with the recorder. */
#ifndef WEFT_CONTROL_H
#define WEFT_CONTROL_H

#include "wire.h"

/*
 * A field that one side reads while the other may write it. To the recorder it is an atomic.
 * BPF has no such types: an aligned load or store of a program is whole as it is. Where the order of
 * two matters, the program has a memory_barrier() between them.
 */
#ifdef __bpf__
#define SHARED
#else
#define SHARED _Atomic
#endif

#define CACHE_LINE __attribute__((aligned(64)))

/* What a syscall's first argument says that it is about. */
enum subject_kind {
	SUBJECT_NONE,
	SUBJECT_FD,
	SUBJECT_FUTEX,
	SUBJECT_FUTEX_LIST, /* its first stands for all */
	SUBJECT_RING,	    /* a descriptor, or the number of a registered io_uring ring */
	SUBJECT_CALLER,	    /* none, but it matters where the call is made */
};

/* A syscall's traits are its subject_kind, and these. */
#define SUBJECT_MASK	  0x7
#define TRAIT_TAKES_STACK 0x8
#define SOCKET_USE_SHIFT  4

/* What a syscall does with the socket in its first argument. */
enum socket_use {
	USE_NONE,
	USE_READ,
	USE_RECVFROM, /* these three have flags */
	USE_RECVMSG,
	USE_RECVMMSG,
	USE_SEND,
	USE_SENDMMSG,
	USE_SPLICE, /* from it, or to the one in its third */
	USE_ACCEPT,
	USE_CONNECT,
	USE_CLOSE,
};

/* Where timers and IPIs are irqs like any other, theirs are among the first. */
#define VECTOR_IRQS 128

#define SYSCALLS_MAX	   512
#define SOCKET_SLOTS	   (1 << 17)
#define LIGHT_SOCKET_SLOTS (1 << 12)

/* How an id that the user gave makes a task a target. */
#define WANT_THREAD  (1 << 0)
#define WANT_PROCESS (1 << 1) /* with its descendants */

#define TRIGGERS_MAX 8
#define SIGNALS	     65

/* Each byte but the last three has a bit for every trigger that looks at such a thing. */
struct trigger_config {
	__u64 limit_ns[TRIGGERS_MAX];
	__u64 least_ns; /* of those */
	__u8 runq, blocked, io, call, request;
	__u8 signal[SIGNALS];
	__u8 syscall[ABI_32 + 1][SYSCALLS_MAX];
	__u8 restraint[RESTRAINT_KINDS];
	__u8 any_signal, any_syscall, any_restraint;
};

struct kernel_layout {
	__s64 preempt_count_from_rq; /* in bytes, within a CPU's variables; 0 if it is the task's */
	__s64 current_from_count;    /* likewise; 0 if it cannot be found */
	__u32 hardirq_mask;	     /* of that count; 0 if it cannot be found */
	__u8 programs_preemptible;
	__u8 realtime;
	__u8 has_cast;		   /* bpf_rdonly_cast() */
	__u8 dirty_pause_argument; /* its place among those of balance_dirty_pages */
};

/*
 * A program that can be preempted has spares, and with them this many copies. A copy's cookie is its
 * number, from 0, plus COPIES times the program's slot in the watch list.
 */
#define COPIES 8

/*
 * Helpers that no kernel has. The recorder turns them into calls of the kernel's own functions.
 * As weak externs, libbpf 1.1 would search the modules for these, which takes CAP_SYS_ADMIN.
 */
#define CALL_PREEMPT_DISABLE 0x7e000001
#define CALL_PREEMPT_ENABLE  0x7e000002
#define CALL_RDONLY_CAST     0x7e000003
#define CALL_IRQ_SAVE	     0x7e000004
#define CALL_IRQ_RESTORE     0x7e000005

/* Fixed before the programs load, so that the verifier removes what is switched off. */
struct config {
	struct trigger_config triggers;
	struct kernel_layout kernel;
	__u64 cgroup; /* the id of the target, or 0 */
	__u64 page_size;
	__u32 families;
	__u32 wake_bytes;	    /* wake the drain each time a CPU has written this much */
	__u32 lifecycle_wake_bytes; /* and while the lifecycle ring holds this much */
	__u32 stack_wake_bytes;	    /* as wake_bytes, for the ring of stacks */
	__u32 stack_bytes;	    /* the most that is copied of one */
	__u8 others_scope;	    /* enum scope of the tasks outside the target */
	__u8 keep_args;
	__u8 traces_calls;
	__u8 has_spares;
	__u8 rations_stacks;
	__u8 never;	    /* 0, which the verifier knows and the compiler does not */
	__u8 wants_ids;	    /* the map of wanted ids is in use */
	__u8 stack_reasons; /* bit n for enum stack_reason n */
	__u8 syscall_traits[ABI_32 + 1][SYSCALLS_MAX];
	__u8 vector_of_irq[VECTOR_IRQS]; /* or 0 */
};

/* What the snapshot's first pass tells the recorder of each target that has an address space. */
struct dump_thread {
	__u64 mm;
	task_id_t task;
	__u32 pid, tid;
	__u32 fresh; /* was born, or has had an exec, since the start */
};

struct control {
	/* Written by the recorder. */
	SHARED __u64 start_ns; /* 0 until recording starts */
	SHARED __u64 stop_ns;
	SHARED __u32 command_pid; /* becomes a target at its exec */
	SHARED __u32 snapshot_done;
	SHARED __u64 runtime_binaries; /* bit n % 64 for each binary n that is a managed runtime */
	SHARED __u32 judged_binary;    /* the highest that has been looked at for that */
	SHARED __u32 awaits_sightings; /* the drain will look again soon, and needs no wakeup */
	SHARED __u32 forgotten_code;   /* grows whenever a key is to be sighted again */
	__u32 only_managed;	       /* the snapshot is to send no other stacks */
	struct dump_thread dumped;     /* whose mappings the snapshot is to send next */

	/* Written by the programs. */
	SHARED __u64 met_ns;	   /* the kernel's time when it met the recorder */
	SHARED __u64 pid_ns;	   /* the recorder's */
	SHARED __u64 triggered_ns; /* 0 while the triggers are armed; the recorder clears it */
	__u64 regs_offset;	   /* of a task's user registers, in its kernel stack */
	SHARED __u32 trigger;	   /* the one that fired, from 1 */
	SHARED __u32 pid_level;
	SHARED __u32 recorder_group;
	SHARED __u32 last_serial CACHE_LINE;
	SHARED __u32 last_request;
	SHARED __u32 last_file;
	SHARED __u32 binaries;
	SHARED __u32 wanted_maps;   /* sent, of files that may be a runtime's */
	SHARED __u32 shared_losses; /* records that did not fit in the lifecycle ring */
	SHARED __u32 unseen_switches;
	SHARED __u32 living;	   /* targets that have not begun to exit */
	SHARED __u32 unfreed;	   /* targets that have, and are not yet freed */
	SHARED __u32 died_of_trap; /* a target has */
	SHARED __u32 arrivals;	   /* moves between cgroups that call for a snapshot */
};

/* A task that has gone to sleep without a stack. The low bits of its serial give its place. */
struct sleeper {
	SHARED __u64 since_ns; /* 0 once it is back */
	SHARED __u32 tid;
	task_id_t task;
};

#define SLEEPERS 4096

#define WATCHED_MAX	128
#define SKIP_RING_BYTES (256 << 10)

/*
 * A copy of a program that the kernel may skip. Where copies claim their events, the last stands for
 * all. Where each copy handles every event, they follow each other.
 */
struct watched {
	__u64 distance;	   /* of its count of skips from skips_seen, on any CPU */
	__u8 class;	   /* enum loss_class */
	__u8 only_targets; /* it does nothing for a non-target */
	__u8 maps;	   /* it also tells of mappings */
	__u8 claims;
	__u8 last_copy;
};

struct watch_list {
	SHARED __u64 unplaced[LOSS_CLASSES]; /* skips that did not fit in their ring */
	__u64 count;
	struct watched programs[WATCHED_MAX];
};

/* What a CPU has skipped between two looks. */
struct wire_skips {
	__u64 from_ns;
	__u64 until_ns;
	__u64 counts[LOSS_CLASSES];
	task_id_t task; /* if no other has been on the CPU meanwhile */
	__u16 cpu;
	__u16 classes; /* a bit for each that is touched */
};

/* What a CPU has lost of one class. A run of losses lasts until the recorder has reported it. */
struct loss_count {
	SHARED __u64 count;
	SHARED __u64 reported; /* written by the recorder */
	SHARED __u64 from_ns;
	SHARED __u64 until_ns;
};

/*
 * A stack's record is put together here, since a ring gives no room of a size that is not constant.
 * The header has no size. The recorder adds room for the copy and the managed frames, and a page
 * more for the verifier.
 */
struct stack_scratch {
	__u64 busy;
	struct wire_origin origin;
	struct wire_header header;
	struct ev_raw_stack payload;
	char text[KERNEL_FRAMES_MAX * sizeof(__u64) + USER_REGS_MAX + sizeof(struct stack_extent)];
};

#define STACK_SCRATCH_PER_CPU 2 /* after one for the snapshot */

#define STAGE_SIZE	 4096
#define STAGE_RECORD_MAX 64
#define STAGED_CLASSES	 (LOSS_MODE + 1) /* the busy ones, which come first */

#define IN_SWAP_FAULT 2 /* the fault has begun to read from swap */

/* The bytes that the task on a CPU has read, or written. */
struct io_count {
	__u32 before;	  /* the low half of the kernel's count, at the last look */
	__u32 of_sockets; /* since then, as their tracepoints have told */
};

struct cpu_state {
	/* The task on the CPU. These spare the busiest programs a look-up. */
	SHARED __u64 address; /* of its task_struct; 0 until the CPU's first event */
	task_id_t task;	      /* TASK_NONE for a non-target that has had no need of a serial */
	__u16 syscall;
	__u8 scope;
	__u8 in_fault;	  /* or IN_SWAP_FAULT */
	__u8 has_subject; /* that of the open syscall has been sent */

	__u64 syscall_ns;	/* see times_syscalls() */
	__u64 preempt_count_at; /* an address, or 0 */

	__u8 has_begun;	    /* it has had an event since the start */
	__u64 before_start; /* until then, the last task that it was given to; or 0 */

	/* For a light recording. */
	__u64 stacks_paid_ns;
	struct io_count reads, writes;
	__u8 counts_io;	     /* those are this task's */
	__u8 last_glimpse;   /* of a socket, since they were taken */
	__u8 raised_receive; /* the task's own call was the last to raise NET_RX */

	/* What has interrupted it. */
	__u16 irq_number;
	__u8 irq_context; /* enum context */
	__u8 irq_lingers; /* the handler is over, but the irq has yet to wake its thread */
	__u8 softirq;	  /* its number plus one */

	__u32 completing; /* the disk whose request this interrupt or task has last completed */

	__u8 followed;	   /* the last switch was recorded */
	__u64 switched_ns; /* when, if it was */
	__u64 stolen_ns;   /* the kernel's total at the last timer */

	__u8 looked; /* for skips, and there has been no switch since */
	__u64 looked_ns;
	struct wire_skips skips; /* the stack has no room for it */

	/* Records gather in the stage, and go to the ring together. */
	SHARED __u8 busy; /* a program is using the stage */
	__u8 unstaged;	  /* this many more records go straight to the ring */
	__u32 probing;	  /* a program that can be preempted is using it */
	SHARED __u32 staged_bytes;
	__u16 staged[STAGED_CLASSES]; /* records, by class */
	SHARED __u64 staged_since_ns;
	__u32 unsignalled_bytes;
	__u32 unsignalled_stack_bytes;

	SHARED __u64 recalled_stacks; /* whose kernel frames needed no unwinding */
	SHARED __u64 probed_calls;
	SHARED __u64 attempted;
	struct loss_count lost[LOSS_CLASSES];

	__u32 waiting CACHE_LINE; /* targets on the run queue; other CPUs write this */

	__u8 stage[STAGE_SIZE + STAGE_RECORD_MAX] CACHE_LINE;
};

#endif
