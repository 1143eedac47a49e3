#include "seal/lock_namer.h"

#include <errno.h>
#include <inttypes.h>

#include "base/strbuf.h"
#include "symbols/mappings.h"

/* The recorder numbers files upwards from 1, so locks take theirs from the other end. */
#define LAST_NUMBER UINT32_MAX

/* Only code is known to be mapped, but a binary's data lies behind its code. */
static const struct mapping *code_before(const struct mappings *space, uint64_t address)
{
	const struct mapping *found = mappings__find(space, address) ?:
					      mappings__previous(space, address);

	while (found && found->binary == BINARY_NONE)
		found = mappings__previous(space, found->start);
	return found;
}

static int number_name(struct lock_namer *namer, struct strbuf *name, uint32_t *number)
{
	struct interned *entry = name->err ?
					 NULL :
					 interner__obtain(&namer->numbers, name->data, name->size);

	if (!entry)
		return -ENOMEM;
	if (!entry->number) {
		entry->number = LAST_NUMBER - namer->count++;
		if (names__set(&namer->names, NAME_FILE, entry->number, strbuf__text(name)))
			return -ENOMEM;
	}
	*number = entry->number;
	return 0;
}

/* CPython's other locks are on the heap, or park each waiter on its own stack. */
static void add_name(struct strbuf *name, const char *variable, uint64_t offset)
{
	if (!strcmp(variable, "_PyRuntime"))
		strbuf__puts(name, GIL_NAME);
	else if (offset)
		strbuf__printf(name, "%s+%#" PRIx64, variable, offset);
	else
		strbuf__puts(name, variable);
}

int lock_namer__name(struct lock_namer *namer, const struct task *task, struct ev_subject *subject)
{
	const struct mapping *code = task && task->space ?
					     code_before(&task->space->mappings, subject->futex) :
					     NULL;
	struct binary *binary = code ? binaries__get(namer->binaries, code->binary) : NULL;
	struct strbuf name = { 0 };
	struct variable variable;
	uint64_t address;
	int err;

	if (!binary ||
	    !binary__mapped_address(binary, code->offset, code->end - code->start, &address))
		return 0;
	address += subject->futex - code->start;
	err = binary__find_variable(binary, address, &variable);
	if (err || !variable.name)
		return err;
	add_name(&name, variable.name, address - variable.start);
	err = number_name(namer, &name, &subject->file);
	strbuf__free(&name);
	return err;
}

void lock_namer__clear(struct lock_namer *namer)
{
	interner__clear(&namer->numbers);
	names__clear(&namer->names);
}
