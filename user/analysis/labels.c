#include "analysis/labels.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct task_label task_label__of(const struct task *task)
{
	struct task_label label = {
		.id = task->id,
		.pid = task->pid,
		.tid = task->tid,
		.named = task->described || task->comm[0],
	};

	memcpy(label.comm, task->comm, sizeof(label.comm));
	return label;
}

const char *number_label(const struct names *names, enum name_kind kind, uint64_t number,
			 struct short_text *spare)
{
	static const char *const kinds[NAME_KINDS] = {
		[NAME_IRQ] = "irq",	  [NAME_VECTOR] = "vector",   [NAME_SOFTIRQ] = "softirq",
		[NAME_TRAP] = "trap",	  [NAME_SYSCALL] = "syscall", [NAME_BINARY] = "binary",
		[NAME_DEVICE] = "device", [NAME_FILE] = "file",	      [NAME_CGROUP] = "cgroup",
	};
	const char *name = names__find(names, kind, number);

	if (name)
		return name;
	if (kind == NAME_SYSCALL) {
		number %= SYSCALL_ID(ABI_32, 0);
		if (number == SYSCALL_INVALID)
			return "syscall_invalid";
	}
	snprintf(spare->text, sizeof(spare->text), "%s_%" PRIu64, kinds[kind], number);
	return spare->text;
}

const char *family__name(enum family family)
{
	switch (family) {
	case FAMILY_SCHED:
		return "sched";
	case FAMILY_IRQ:
		return "irq";
	case FAMILY_TRAP:
		return "trap";
	case FAMILY_SYSCALL:
		return "syscall";
	case FAMILY_BLOCK:
		return "block";
	}
	return NULL;
}
