#include "seal/lock_namer.h"

#include <errno.h>
#include <inttypes.h>

#include "base/strbuf.h"
#include "unwind/space.h"

/* The recorder numbers files upwards from 1, so locks take theirs from the other end. */
#define LAST_NUMBER UINT32_MAX

/* Only code is known to be mapped, but a binary's data lies behind its code. */
static const struct mapping *code_before(const struct unwind_space *space, uint64_t address)
{
	const struct mapping *found = NULL;

	vec__for_each(&space->mappings, mapping) {
		if (mapping->start > address)
			break;
		if (mapping->binary != BINARY_NONE)
			found = mapping;
	}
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

int lock_namer__name(struct lock_namer *namer, const struct task *task, struct ev_subject *subject)
{
	const struct mapping *code = task && task->space ?
					     code_before(&task->space->unwind, subject->futex) :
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
	strbuf__puts(&name, variable.name);
	if (address != variable.start)
		strbuf__printf(&name, "+%#" PRIx64, address - variable.start);
	err = number_name(namer, &name, &subject->file);
	strbuf__free(&name);
	return err;
}

void lock_namer__clear(struct lock_namer *namer)
{
	interner__clear(&namer->numbers);
	names__clear(&namer->names);
}
