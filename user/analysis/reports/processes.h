/* The life and the time of each process, and who is whose parent. */
#ifndef WEFT_ANALYSIS_REPORTS_PROCESSES_H
#define WEFT_ANALYSIS_REPORTS_PROCESSES_H

#include "base/table.h"
#include "base/units.h"
#include "query/replay.h"
#include "query/times.h"

struct process_row {
	size_t place;		    /* in the list */
	struct task_label label;    /* of its latest leader, or else of some thread */
	struct process_row *parent; /* or NULL. Following these always comes to an end. */
	uint32_t ppid, threads;
	bool is_target;		   /* and no kernel thread */
	bool chosen;		   /* one of its threads passes the filter */
	uint64_t start_ns;	   /* 0 if it began before the capture */
	uint64_t from_ns, to_ns;   /* its life within the range */
	bool ended, exited;	   /* all its threads are gone; the last was seen to exit */
	struct ev_exit exit;	   /* if so */
	struct life_doubts doubts; /* of any of its threads */
	struct state_times times;  /* of all its threads, within the range */
	uint64_t tree_cpu_ns;	   /* with that of its descendants, whether or not it reaped them */

	/* Only while the list is made. */
	task_id_t maker;
	uint32_t children_left;
};

/* All zeros is an empty one. Tasks outside the capture's scope are not in it. */
struct process_list {
	VEC(struct process_row *) rows; /* in the order of their serials, once finished */
	struct hashmap by_task;		/* from the serial of any thread */
	struct hashmap live;		/* from a serial to the thread's times so far */
};

/* Takes a pass, which it may share, and names the commands. Clear it also after a failure. */
int process_list__collect(struct process_list *list, struct replay *replay,
			  const struct watcher *other);
void process_list__clear(struct process_list *list);

/* To collect within another pass: add each span, each task as it is done, and then finish. */
int process_list__add_span(struct process_list *list, const struct task *task,
			   const struct span *span);
int process_list__add_task(struct process_list *list, struct replay *replay,
			   const struct task *task);
int process_list__finish(struct process_list *list);

/* Those of a thread that has yet to be added. */
struct state_times process_list__times_of(const struct process_list *list, task_id_t task);

static inline struct process_row *process_list__find(const struct process_list *list,
						     task_id_t task)
{
	return hashmap__find(&list->by_task, task);
}

/* Null if an import may lack its fork or its exit. */
static inline struct cell process_row__life(const struct process_row *row)
{
	return cell__if(!row->doubts.start && !row->doubts.end, row->to_ns - row->from_ns);
}

/* "cc1 lvm.c", or else its leader's name; NULL if it has neither. */
const char *process_row__name(const struct process_row *row, const struct replay *replay);

/* "exit 0" or "SIGKILL"; without an exit, "ended" or "alive". */
struct short_text format_status(const struct ev_exit *exit, bool ended);

#endif
