#include "record/flight/pruner.h"

#include "base/util.h"

/* Each binary holds a descriptor, and a deleted one its space on the disk. */
#define BINARIES_INTERVAL_NS (5 * NSEC_PER_SEC)

/* The kernel's maps of files and code forget by themselves. Cgroups are named anew with each use. */
static int prune_names(const struct pruner *pruner, enum name_kind kind)
{
	struct hashmap current = { 0 };
	int err = 0;

	if (!flight__has_many_names(pruner->flight, kind))
		return 0;
	if (kind != NAME_CGROUP)
		err = collector__list_names(pruner->collector, kind, &current);
	if (!err)
		err = flight__keep_names(pruner->flight, kind, &current, clock_ns(CLOCK_MONOTONIC));
	hashmap__clear(&current, NULL);
	return err;
}

/* One that is mapped again after this gets a new number, and is found among the open files. */
static int prune_binaries(struct pruner *pruner)
{
	struct holdings holdings = { 0 };
	int err = flight__take_holdings(pruner->flight, &holdings);

	if (!err)
		err = loader__release(pruner->loader, &holdings);
	if (!err)
		err = collector__keep_binaries(pruner->collector, &holdings.mapped);
	pruner->binaries_ns = clock_ns(CLOCK_MONOTONIC);
	if (!err)
		err = flight__keep_names(pruner->flight, NAME_BINARY, &holdings.mapped,
					 pruner->binaries_ns);
	holdings__clear(&holdings);
	return err;
}

int pruner__tick(struct pruner *pruner)
{
	static const enum name_kind kinds[] = { NAME_FILE, NAME_CODE, NAME_CGROUP };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const int err = prune_names(pruner, kinds[i]);

		if (err)
			return err;
	}
	if (!pruner->loader || !flight__has_passed(pruner->flight, NAME_BINARY) ||
	    clock_ns(CLOCK_MONOTONIC) < pruner->binaries_ns + BINARIES_INTERVAL_NS)
		return 0;
	return prune_binaries(pruner);
}
