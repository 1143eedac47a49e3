/* Listeners that dropped attempts to connect because their queue was full. */
#ifndef WEFT_ANALYSIS_FINDINGS_ACCEPT_QUEUES_H
#define WEFT_ANALYSIS_FINDINGS_ACCEPT_QUEUES_H

#include "analysis/findings/address_map.h"
#include "analysis/findings/findings.h"

/* All zeros is none. */
struct accept_queues {
	struct hashmap listeners;     /* by the number of the inode */
	struct hashmap listens;	      /* by process: when it first called listen() */
	struct address_map endpoints; /* a finding for each */
};

/* The kernel queues one more than the limit, and the backlog is what this accept has left. */
static inline bool accept__found_queue_full(const struct ev_accept *accept)
{
	return accept->backlog >= accept->limit;
}

/* Takes any event that has a task. */
int accept_queues__add_event(struct accept_queues *queues, const struct replay *replay,
			     const struct event *event, const struct task *task);
int accept_queues__conclude(const struct accept_queues *queues, struct finding_list *list);
void accept_queues__clear(struct accept_queues *queues);

#endif
