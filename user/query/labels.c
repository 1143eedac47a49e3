#include "query/labels.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/address.h"
#include "base/containers.h"

bool names_are_alike(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, "0123456789");
		b += strspn(b, "0123456789");
		if (*a != *b || !*a)
			return *a == *b;
	}
}

void task_label__add_option(const struct task_label *label, struct strbuf *out)
{
	if (label->tid)
		strbuf__printf(out, " --tid %" PRIu32, label->tid);
	else
		strbuf__printf(out, " --task %" PRIu32, label->id);
}

const char *container_label(const struct names *names, uint64_t cgroup, struct short_text *spare)
{
	const char *name = names__find(names, NAME_CONTAINER, cgroup);
	const char *id = container_id_in(names__find(names, NAME_CGROUP, cgroup) ?: "");

	if (name || !id)
		return name;
	snprintf(spare->text, sizeof(spare->text), "%.*s", CONTAINER_SHORT_ID_LENGTH, id);
	return spare->text;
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

const char *subject_label(const struct names *names, const struct resource *subject,
			  struct short_text *spare)
{
	if (subject->name)
		return names__find(names, NAME_FILE, subject->name);
	if (subject->kind != RESOURCE_FUTEX)
		return NULL;
	snprintf(spare->text, sizeof(spare->text), "%#" PRIx64, subject->address);
	return spare->text;
}

const char *endpoint_label(const struct names *names, const struct resource *subject,
			   char spare[static ADDRESS_SIZE])
{
	const char *name = subject->endpoint ? names__find(names, NAME_FILE, subject->endpoint) :
					       NULL;

	if (!name || !*name)
		return NULL;
	address__shorten(name, spare, ADDRESS_SIZE);
	return spare;
}

void operation__describe(const struct operation *operation, const struct names *names,
			 size_t path_max, struct strbuf *out)
{
	struct short_text spare;
	char address[ADDRESS_SIZE];
	const char *subject, *tail;

	strbuf__puts(out, number_label(names, NAME_SYSCALL, operation->syscall, &spare));
	subject = tail = endpoint_label(names, &operation->subject, address) ?:
				 subject_label(names, &operation->subject, &spare);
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
