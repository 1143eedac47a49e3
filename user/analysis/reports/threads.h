/* Where each thread's time went: the rows behind the table by thread and behind the summary. */
#ifndef WEFT_ANALYSIS_REPORTS_THREADS_H
#define WEFT_ANALYSIS_REPORTS_THREADS_H

#include "analysis/reports/crashes.h"
#include "base/interner.h"
#include "query/labels.h"
#include "query/replay.h"
#include "query/times.h"

#define WAIT_IN_FAULT (SYSCALL_NONE + 1)

/* The syscall that a task waits in, or SYSCALL_NONE or WAIT_IN_FAULT. */
uint32_t waits_in(const struct task *task);

/* What a wait was in, and for. */
struct wait_place {
	struct operation operation; /* its syscall may also be SYSCALL_NONE or WAIT_IN_FAULT */
	uint32_t device;
};

/* Appends " in fsync(/x) on vda", as far as that is known. */
void wait_place__describe(const struct wait_place *place, const struct names *names,
			  size_t path_max, struct strbuf *out);

/*
 * Where a thread mostly waits, by the vote of Boyer and Moore: each wait adds to the lead of its
 * place or takes from that of another. The thread waited there for at least as long as the lead.
 */
struct wait_vote {
	uint64_t lead_ns;
	struct wait_place place;
};

/* Waits that differ in their subjects may still agree on the syscall, or on the disk. */
struct wait_votes {
	struct wait_vote operation, syscall, device;
};

void wait_votes__cast(struct wait_votes *votes, const struct task *task, const struct span *span);
void wait_votes__cast_for(struct wait_votes *votes, const struct operation *operation,
			  uint32_t device, uint64_t ns);
void wait_votes__add(struct wait_votes *votes, const struct wait_votes *other);

/* As much of a place as most of the waiting is sure to have had. */
struct wait_place wait_votes__majority(const struct wait_votes *votes, uint64_t waited_ns);

struct thread_row {
	struct task_label label;
	char title[TITLE_SIZE]; /* may be empty */
	const char
		*program; /* the list's; NULL if it is not known, or the list is not by program */
	uint64_t cgroup;  /* its last */
	bool former;	  /* the thread has gone on to another */
	bool faults_recorded, waited_for_disk;
	struct state_times times;
	struct wait_votes sleeps, blocks;
	uint64_t voluntary, involuntary;
	uint64_t faults, minor_faults, major_faults;
};

/* The last trigger in the range. All zeros is none. */
struct fired {
	uint64_t time_ns;
	struct ev_trigger trigger;
};

struct thread_list {
	bool by_program; /* set by the caller: a thread gets a row for each program that it runs */
	VEC(struct thread_row) rows; /* in no order */
	struct interner programs;
	struct fired fired;
	struct crashes crashes;
};

/* Also after a failure. */
void thread_list__clear(struct thread_list *list);

#define THREAD_TIME_COLUMNS                                                             \
	{ "total_ns", "TOTAL", VALUE_DURATION }, ON_CPU_COLUMNS,                        \
		STATE_COLUMN("runnable", "RUNNABLE"), STATE_COLUMN("sleep", "SLEEP"),   \
		STATE_COLUMN("blocked", "BLOCKED"), STATE_COLUMN("stopped", "STOPPED"), \
		STATE_COLUMN("unknown", "UNKNOWN")
#define THREAD_TIME_CELLS(info, times)                                                             \
	cell__number(state_times__total(times)), ON_CPU_CELLS(info, times),                        \
		cell__number((times)->ns[STATE_RUNNABLE]), cell__number((times)->ns[STATE_SLEEP]), \
		cell__number((times)->ns[STATE_BLOCKED]),                                          \
		cell__number((times)->ns[STATE_STOPPED]), cell__number((times)->ns[STATE_UNKNOWN])

void thread_list__sort_by_cpu_time(struct thread_list *list);

int thread_list__collect(struct thread_list *list, struct replay *replay);

/* The same, in a pass that it shares. */
int thread_list__collect_beside(struct thread_list *list, struct replay *replay,
				const struct watcher *other);

#endif
