#include "export/html/roster.h"

#include <errno.h>

#include "query/labels.h"

/* Takes the entry, also after a failure. */
static int replace(struct roster *roster, struct roster_entry *entry)
{
	struct roster_entry *before = hashmap__find(&roster->entries, entry->label.id);
	const int err = hashmap__set(&roster->entries, entry->label.id, entry);

	free(err ? entry : before);
	return err;
}

int roster__add_task(struct roster *roster, const struct task *task, uint64_t now_ns,
		     uint64_t on_cpu_ns)
{
	const struct process *process = task->thread ? NULL : task->process;
	const struct roster_entry head = {
		.label = task_label__of(task),
		.process = task__process(task),
		.parent = task->parent,
		.first_ns = task->first_ns,
		.last_ns = task->sched == SCHED_DEAD ? task->last_ns : now_ns,
		.on_cpu_ns = on_cpu_ns,
		.born = task->start_ns,
		.dead = task->sched == SCHED_DEAD,
		.has_spans = task->scope != SCOPE_NON_TARGET,
		.command_size = process && process->command ? process->command_size : 0,
	};
	struct roster_entry *entry = calloc(1, roster_entry__size(&head));

	if (!entry)
		return -ENOMEM;
	*entry = head;
	if (task__title(task))
		memcpy(entry->title, task__title(task), TITLE_SIZE);
	if (head.command_size)
		memcpy(entry->command, process->command, head.command_size);
	return replace(roster, entry);
}

int roster__merge(struct roster *roster, const struct roster_entry *entry)
{
	struct roster_entry *known = hashmap__find(&roster->entries, entry->label.id), *later;

	if (known && known->last_ns >= entry->last_ns) {
		known->on_cpu_ns += entry->on_cpu_ns;
		return 0;
	}
	later = malloc(roster_entry__size(entry));
	if (!later)
		return -ENOMEM;
	memcpy(later, entry, roster_entry__size(entry));
	later->on_cpu_ns += known ? known->on_cpu_ns : 0;
	return replace(roster, later);
}

void roster__clear(struct roster *roster)
{
	hashmap__clear(&roster->entries, free);
}

const char *roster_entry__name(const struct roster_entry *entry,
			       const struct command_names *commands)
{
	if (*entry->title)
		return entry->title;
	return command_names__of_process(commands, &entry->label, LAST_PROGRAM) ?:
		       task_label__shown(&entry->label);
}
