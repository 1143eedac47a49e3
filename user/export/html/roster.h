/* Who the tasks of a timeline are. The rosters of a capture's parts add up to that of the whole. */
#ifndef WEFT_EXPORT_HTML_ROSTER_H
#define WEFT_EXPORT_HTML_ROSTER_H

#include "base/hashmap.h"
#include "base/util.h"
#include "query/command_names.h"

/* One block without pointers, so that another process can be sent it. */
struct roster_entry {
	struct task_label label;
	char title[TITLE_SIZE]; /* may be empty */
	task_id_t process, parent;
	uint64_t first_ns, last_ns; /* of its spans */
	uint64_t on_cpu_ns;
	bool born, dead; /* were seen */
	bool has_spans;
	uint32_t command_size; /* 0 for a thread that does not lead its process */
	char command[];	       /* as in struct process */
};

/* All zeros is an empty one. */
struct roster {
	struct hashmap entries; /* by serial */
};

static inline size_t roster_entry__size(const struct roster_entry *entry)
{
	return roundup(sizeof(*entry) + entry->command_size, _Alignof(struct roster_entry));
}

/* For a task that is done, at the model's time. */
int roster__add_task(struct roster *roster, const struct task *task, uint64_t now_ns,
		     uint64_t on_cpu_ns);

/* Takes in a copy of what another part says of a task. The parts may come in any order. */
int roster__merge(struct roster *roster, const struct roster_entry *entry);

void roster__clear(struct roster *roster);

static inline const struct roster_entry *roster__find(const struct roster *roster, task_id_t task)
{
	return hashmap__find(&roster->entries, task);
}

/* As in "cc1 lvm.c", or else its title or its name. The commands may be NULL. */
const char *roster_entry__name(const struct roster_entry *entry,
			       const struct command_names *commands);

#endif
