#include "seal/branch_namer.h"

#include <errno.h>

#include "symbols/mappings.h"

struct place {
	uint32_t function;
	bool at_start;
};

bool branch__needs_names(const struct event *event)
{
	return event->type == EV_BRANCH && !(event->branch.flags & BRANCH_PROBED) &&
	       !event->branch.from_function && !event->branch.to_function;
}

static int name_address(struct branch_namer *namer, const struct mappings *space, uint64_t address,
			struct place *place)
{
	const struct mapping *mapping = mappings__find(space, address);
	struct binary *binary = mapping && mapping->binary != BINARY_NONE ?
					binaries__get(namer->binaries, mapping->binary) :
					NULL;
	struct location location;
	struct interned *entry;
	uint64_t key[2];
	int err;

	if (!binary ||
	    !binary__address(binary, address - mapping->start + mapping->offset, &address))
		return 0;
	err = binary__find_function(binary, address, &location);
	if (err || !location.function)
		return err;

	key[0] = (uintptr_t)binary;
	key[1] = location.start;
	entry = interner__obtain(&namer->numbers, key, sizeof(key));
	if (!entry)
		return -ENOMEM;
	if (!entry->number) {
		entry->number = (uint32_t)namer->names.by_kind[NAME_FUNCTION].count + 1;
		err = names__set(&namer->names, NAME_FUNCTION, entry->number, location.function);
	}
	*place = (struct place){ entry->number, address == location.start };
	return err;
}

int branch_namer__name(struct branch_namer *namer, const struct task *task,
		       struct ev_branch *branch)
{
	struct place from = { 0 }, to = { 0 };
	int err;

	if (!task || !task->space)
		return 0;
	err = name_address(namer, &task->space->mappings, branch->from, &from);
	if (!err)
		err = name_address(namer, &task->space->mappings, branch->to, &to);
	branch->from_function = from.function;
	branch->to_function = to.function;
	if (to.at_start)
		branch->flags |= BRANCH_TO_START;
	return err;
}

void branch_namer__clear(struct branch_namer *namer)
{
	names__clear(&namer->names);
	interner__clear(&namer->numbers);
}
