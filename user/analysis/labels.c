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
		[NAME_IRQ] = "irq",	      [NAME_VECTOR] = "vector",
		[NAME_SOFTIRQ] = "softirq",   [NAME_TRAP] = "trap",
		[NAME_SYSCALL] = "syscall",   [NAME_TRIGGER] = "trigger",
		[NAME_FUNCTION] = "function", [NAME_BINARY] = "binary",
		[NAME_DEVICE] = "device",     [NAME_FILE] = "file",
		[NAME_CGROUP] = "cgroup",
	};
	const char *name = names__find(names, kind, number);

	if (name)
		return name;
	if (kind == NAME_DEVICE) {
		snprintf(spare->text, sizeof(spare->text), "%" PRIu64 ":%" PRIu64,
			 number / DEVICE_ID(1, 0), number % DEVICE_ID(1, 0));
		return spare->text;
	}
	if (kind == NAME_SYSCALL) {
		number %= SYSCALL_ID(ABI_32, 0);
		if (number == SYSCALL_INVALID)
			return "syscall_invalid";
	}
	snprintf(spare->text, sizeof(spare->text), "%s_%" PRIu64, kinds[kind], number);
	return spare->text;
}

const char *syscall_label(const struct names *names, uint32_t syscall, struct short_text *spare)
{
	return syscall == SYSCALL_NONE ? NULL : number_label(names, NAME_SYSCALL, syscall, spare);
}

const char *subject_label(const struct names *names, const struct ev_subject *subject,
			  struct short_text *spare)
{
	if (subject->file)
		return names__find(names, NAME_FILE, subject->file);
	if (!subject->futex)
		return NULL;
	snprintf(spare->text, sizeof(spare->text), "%#" PRIx64, (uint64_t)subject->futex);
	return spare->text;
}

void call__describe(const struct call *call, const struct names *names, size_t path_max,
		    struct strbuf *out)
{
	struct short_text spare;
	const char *subject, *tail;

	strbuf__puts(out, number_label(names, NAME_SYSCALL, call->syscall, &spare));
	subject = tail = subject_label(names, &call->subject, &spare);
	if (!subject)
		return;
	while (strlen(tail) > path_max && strchr(tail + 1, '/'))
		tail = strchr(tail + 1, '/');
	strbuf__printf(out, "(%s%s)", tail == subject ? "" : "...", tail);
}

enum name_kind mode_kind__names(enum mode_kind kind)
{
	static const enum name_kind name_kinds[MODE_KINDS] = {
		[MODE_SYSCALL] = NAME_SYSCALL, [MODE_TRAP] = NAME_TRAP,
		[MODE_SOFTIRQ] = NAME_SOFTIRQ, [MODE_IRQ] = NAME_IRQ,
		[MODE_VECTOR] = NAME_VECTOR,
	};

	return name_kinds[kind];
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
