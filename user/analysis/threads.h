/* Where each thread's time went: the rows behind the table by thread and behind the summary. */
#ifndef WEFT_ANALYSIS_THREADS_H
#define WEFT_ANALYSIS_THREADS_H

#include "analysis/labels.h"
#include "analysis/replay.h"
#include "analysis/times.h"

/*
 * Where a thread mostly waits, by the vote of Boyer and Moore: each wait adds to the lead of its
 * place or takes from that of another. The thread waited there for at least as long as the lead.
 */
struct wait_vote {
	uint64_t lead_ns;
	uint32_t place; /* a SYSCALL_ID(), SYSCALL_NONE or WAIT_IN_FAULT */
};

#define WAIT_IN_FAULT (SYSCALL_NONE + 1)

void wait_vote__add(struct wait_vote *vote, struct wait_vote other);

struct thread_row {
	struct task_label label;
	bool faults_recorded;
	struct state_times times;
	struct wait_vote sleeps, blocks;
	uint64_t voluntary, involuntary;
	uint64_t faults, minor_faults, major_faults;
};

struct thread_list {
	VEC(struct thread_row) rows; /* in no order; the caller frees them, also after a failure */
};

int thread_list__collect(struct thread_list *list, struct replay *replay);

#endif
