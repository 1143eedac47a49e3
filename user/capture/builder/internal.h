/* What the files of the builder share. */
#ifndef WEFT_CAPTURE_BUILDER_INTERNAL_H
#define WEFT_CAPTURE_BUILDER_INTERNAL_H

#include "base/interner.h"
#include "base/strbuf.h"
#include "capture/builder/kernel.h"
#include "capture/builder/sorter.h"

struct thread {
	task_id_t task; /* TASK_NONE until it is introduced */
	uint32_t tid, pid, ppid;
	uint64_t last_ns; /* these three only for branches */
	uint16_t cpu;
	bool listed; /* among the unbroken */
	char name[COMM_SIZE];

	bool is_thread, is_kthread;
	bool is_newborn; /* has been forked, and has not run */
	bool is_exiting;
	bool is_target;
	bool is_only_described; /* came by a description, and has not exited */
	bool lacks_path;	/* of its last exec */
	uint64_t sampled_ns;	/* when it last was; or 0 */
	uint64_t unsampled_ns;	/* its time on a CPU since then */
	uint64_t ran_until_ns;	/* as far as that counts its present stay; or 0 */
	bool is_on_cpu;
	uint64_t left_ns;		 /* when it left its CPU, until it is seen again; or 0 */
	bool has_left_to_wait, is_woken; /* since it last came */
	bool is_waking;			 /* and its wakeup is to come */
	uint16_t queue;			 /* the CPU that it was last woken on, or moved to */
	uint16_t switches;
	uint64_t placed_losses; /* one more than the trace's when it last came or went; or 0 */
	uint16_t syscall;
	uint64_t syscall_losses; /* one more than the trace's when that was seen; or 0 */
};

/* An interrupt that a CPU is in. */
struct open_interrupt {
	bool is_open;
	bool is_timer, is_ipi;
	enum context context;
	uint16_t number;
};

struct trace_cpu {
	uint64_t last_ns, earlier_ns; /* of its last event, and of the last one before that time */
	bool knows_current;
	uint32_t current; /* a tid */
	struct open_interrupt hard, soft;
	bool in_timer;
};

static inline void trace_cpu__forget(struct trace_cpu *cpu)
{
	*cpu = (struct trace_cpu){ cpu->last_ns, cpu->earlier_ns };
}

struct coverage {
	uint64_t leading_ns; /* all time on a CPU before the first sample, which is one stretch */
	uint64_t by_bit_ns[64];
};

#define ENDED_KEPT 1024

struct trace {
	struct capture_writer *writer;
	struct sorter *sorter;
	struct capture_info info;
	struct trace_totals totals;
	struct names names;
	struct interner strings;
	struct strbuf text;
	struct strbuf missing; /* for the info */

	struct hashmap threads; /* by thread_key(). The dead are gone. */
	task_id_t last_task;
	bool has_targets, has_arrivals, has_early_forks, has_cpus;
	uint32_t ended[ENDED_KEPT]; /* the tids of the last that have ended without a switch */
	size_t ended_count;
	VEC(struct trace_cpu) cpus; /* the first stands for CPU_NONE */
	uint64_t losses;
	uint64_t missed_arrivals; /* that a sample or an exit has shown */
	uint64_t waited_ns;	  /* in all waits that have ended */
	uint64_t untold_ns;	  /* in those without a wakeup, or with a loss */

	VEC(struct thread *) unbroken; /* have branched since the last gap of unknown thread */
	struct interner functions;     /* a name, a NUL and a binary */

	uint32_t abi; /* libseccomp's; or 0 */
	struct interner syscalls;
	struct hashmap syscall_ids; /* by number */

	struct hashmap requests; /* by disk and sector */
	uint32_t last_request;

	struct stack_table *stacks; /* those that come with names; or NULL */
	struct interner binaries;   /* of their frames */
	uint64_t untold_samples;    /* do not say whether their stack is whole */
	struct hashmap sample_gaps; /* how often a thread's samples were about so far apart */
	struct coverage coverage;
};

/* Whether the trace has told where the thread is, and lost no events since. */
static inline bool is_placed(const struct trace *trace, const struct thread *thread)
{
	return thread->placed_losses > trace->losses;
}

/* A kernel's event, as its handler begins with it. */
struct happening {
	struct event event; /* has its time, CPU and task */
	struct trace_cpu *cpu;
	struct thread *thread; /* on the CPU; or NULL */
};

int trace__begin(struct trace *trace, const struct trace_stamp *at, enum event_type type,
		 struct happening *now);
/* NULL for want of memory. */
struct trace_cpu *trace__cpu(struct trace *trace, uint16_t number);
void trace__pass_time(struct trace *trace, uint64_t time_ns, uint16_t cpu);

/* Each CPU has an idle task, and its own stand-in for the threads that a tracer could not tell. */
uint64_t thread_key(const struct trace_thread *id);

/*
 * Finds a thread, or introduces it at the event's time. A name that is sure renames it. A tid that
 * turns up in another process has been reused.
 */
int threads__meet(struct trace *trace, const struct event *at, const struct trace_thread *id,
		  bool name_is_sure, struct thread **found);
/* The same for one that a kernel's event is about. */
int threads__meet_task(struct trace *trace, const struct event *at, struct trace_task task,
		       struct thread **thread);
/* Has the thread count as one that the tracer follows. */
int threads__claim(struct trace *trace, const struct event *at, struct thread *thread);
/*
 * A sample shows the thread on its CPU. That begins a stay there if no switch has told where it is,
 * since the trace began or last lost events.
 */
int threads__place(struct trace *trace, const struct event *at, struct thread *thread);
void threads__forget(struct trace *trace, uint32_t tid);

/* The thread runs at that time. Notes if its last switch has taken it off its CPU. */
void scheduler__see(struct trace *trace, struct thread *thread, uint64_t time_ns);

/* Fills in what of a waking tells who has done it. Returns false if that is not known. */
bool interrupts__find_waker(const struct trace *trace, const struct trace_stamp *at,
			    const struct trace_cpu *cpu, struct ev_waking *waking);
int interrupts__add_names(struct trace *trace);

/* Comes before the event that the stack was taken for. The stack may be NULL. */
int stacks__add(struct trace *trace, const struct event *at, const struct trace_stack *stack,
		enum stack_reason reason);
int stacks__finish(struct trace *trace);

/* The thread is on its CPU at that time. */
void coverage__run_until(struct trace *trace, struct thread *thread, uint64_t time_ns);
bool coverage__has_holes(const struct coverage *coverage, uint64_t sample_ns);

/* For a switch. */
uint16_t syscalls__in_progress(const struct trace *trace, const struct thread *thread);

#endif
