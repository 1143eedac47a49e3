/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The memory that the BPF programs share with the recorder. */
#ifndef WEFT_CONTROL_H
#define WEFT_CONTROL_H

#include "wire.h"

#define CACHE_LINE __attribute__((aligned(64)))

/* What a syscall's first argument says that it is about. */
enum subject_kind {
	SUBJECT_NONE,
	SUBJECT_FD,
	SUBJECT_FUTEX,
};

/* A syscall's traits are its subject_kind, and these. */
#define SUBJECT_MASK	  0x3
#define TRAIT_TAKES_STACK 0x4

#define SYSCALLS_MAX 512

/* How an id that the user gave makes a task a target. */
#define WANT_THREAD  (1 << 0)
#define WANT_PROCESS (1 << 1) /* with its descendants */

#define TRIGGERS_MAX 8
#define SIGNALS	     65

/* Each byte but the last two has a bit for every trigger that looks at such a thing. */
struct trigger_config {
	__u64 limit_ns[TRIGGERS_MAX];
	__u64 least_ns; /* of those */
	__u8 runq, blocked, io, call;
	__u8 signal[SIGNALS];
	__u8 syscall[ABI_32 + 1][SYSCALLS_MAX];
	__u8 any_signal, any_syscall;
};

/* Fixed before the programs load, so that the verifier removes what is switched off. */
struct config {
	struct trigger_config triggers;
	__u64 cgroup; /* the id of the target, or 0 */
	__u32 families;
	__u32 wake_bytes;	    /* wake the drain each time a CPU has written this much */
	__u32 lifecycle_wake_bytes; /* and while the lifecycle ring holds this much */
	__u32 stack_wake_bytes;	    /* as wake_bytes, for the ring of stacks */
	__u32 stack_bytes;	    /* the most that is copied of one */
	__u8 others_scope;	    /* enum scope of the tasks outside the target */
	__u8 keep_args;
	__u8 traces_calls;
	__u8 wants_ids;	    /* the map of wanted ids is in use */
	__u8 stack_reasons; /* bit n for enum stack_reason n */
	__u8 syscall_traits[ABI_32 + 1][SYSCALLS_MAX];
};

struct control {
	/* Written by the recorder. */
	__u64 start_ns; /* 0 until recording starts */
	__u64 stop_ns;
	__u32 command_pid; /* becomes a target at its exec */
	__u32 snapshot_done;

	/* Written by the programs. */
	__u64 met_ns;	    /* the kernel's time when it met the recorder */
	__u64 pid_ns;	    /* the recorder's */
	__u64 triggered_ns; /* 0 while the triggers are armed; the recorder clears it */
	__u32 trigger;	    /* the one that fired, from 1 */
	__u32 pid_level;
	__u32 recorder_group;
	__u32 last_serial CACHE_LINE;
	__u32 last_request;
	__u32 last_file;
	__u32 binaries;
	__u32 shared_losses; /* records that did not fit in the lifecycle ring */
	__u32 unseen_switches;
	__u32 living;	/* targets that have not begun to exit */
	__u32 unfreed;	/* targets that have, and are not yet freed */
	__u32 arrivals; /* processes that were moved into the target cgroup */
};

/* What a CPU has lost of one class. A run of losses lasts until the recorder has reported it. */
struct loss_count {
	__u64 count;
	__u64 reported; /* written by the recorder */
	__u64 from_ns;
	__u64 until_ns;
};

/*
 * A stack's record is put together here, since a ring gives no room of a size that is not constant.
 * The header has no size. The recorder adds room for the copy, and a page more for the verifier.
 */
struct stack_scratch {
	__u64 busy;
	struct wire_origin origin;
	struct wire_header header;
	struct ev_raw_stack payload;
	char text[KERNEL_FRAMES_MAX * sizeof(__u64) + sizeof(struct stack_copy_head)];
};

#define STACK_SCRATCH_PER_CPU 2 /* after one for the snapshot */

#define STAGE_SIZE	 4096
#define STAGE_RECORD_MAX 64

struct cpu_state {
	/* The task on the CPU. These spare the busiest programs a look-up. */
	__u64 address;	/* of its task_struct; 0 until the CPU's first event */
	task_id_t task; /* TASK_NONE for a stranger that has had no need of a serial */
	__u16 syscall;
	__u8 scope;
	__u8 in_fault;
	__u8 has_subject; /* that of the open syscall has been sent */

	__u64 syscall_ns; /* when it entered its syscall; only for triggers */

	/* What has interrupted it. */
	__u16 irq_number;
	__u8 irq_context; /* enum context */
	__u8 irq_lingers; /* the handler is over, but the irq has yet to wake its thread */
	__u8 softirq;	  /* its number plus one */

	__u32 completing; /* the disk whose request this interrupt or task has last completed */

	__u8 followed; /* the last switch was recorded */

	/* Records gather in the stage, and go to the ring together. */
	__u8 busy;     /* a program is using the stage */
	__u8 unstaged; /* this many more records go straight to the ring */
	__u32 probing; /* a program that can be preempted is using it */
	__u32 staged_bytes;
	__u16 staged[LOSS_MODE + 1]; /* records, by class */
	__u64 staged_since_ns;
	__u32 unsignalled_bytes;
	__u32 unsignalled_stack_bytes;

	__u64 recalled_stacks; /* whose kernel frames needed no unwinding */
	__u64 attempted;
	struct loss_count lost[LOSS_CLASSES];

	__u32 waiting CACHE_LINE; /* targets on the run queue; other CPUs write this */

	__u8 stage[STAGE_SIZE + STAGE_RECORD_MAX] CACHE_LINE;
};

#endif
