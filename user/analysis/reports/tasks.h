/* The life of each task: the rows behind the table of tasks and behind the process tree. */
#ifndef WEFT_ANALYSIS_REPORTS_TASKS_H
#define WEFT_ANALYSIS_REPORTS_TASKS_H

#include "analysis/reports/processes.h"
#include "query/labels.h"

/* What struct task had at the end. An id or a time that was not seen is 0. */
struct task_row {
	struct task_label label;
	task_id_t parent;
	task_id_t process; /* the serial of its first known thread */
	uint32_t ppid, ns_pid, ns_tid;
	uint64_t cgroup;
	bool described, kthread, thread, args_cut;
	struct ev_exit exit;
	uint64_t start_ns, exit_ns, dead_ns, free_ns;
	struct life_doubts doubts;
	uint64_t cpu_ns, unknown_ns; /* within the range */
	struct task_name *names;
	size_t name_count;
	char *command; /* the path, then the arguments, each with a NUL; or NULL */
	size_t command_size;
};

struct task_list {
	VEC(struct task_row) rows;     /* by serial */
	struct process_list processes; /* whatever the filter */
};

/* The caller clears the list, also after a failure. */
int task_list__collect(struct task_list *list, struct replay *replay);
void task_list__clear(struct task_list *list);

/*
 * To collect within another replay, which should name the commands: give the list's processes each
 * span, add each task as it is done, and then finish.
 */
int task_list__add(struct task_list *list, struct replay *replay, const struct task *task);
int task_list__finish(struct task_list *list);

extern const struct table task_table;
int task_list__tabulate(const struct task_list *list, const struct replay *replay,
			struct sink *sink);

/* The argument after that one, the first for NULL; or NULL. */
const char *task_row__next_arg(const struct task_row *row, const char *arg);

#endif
