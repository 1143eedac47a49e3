#include "analysis/diff/collect.h"

#include <errno.h>

/* Its number is the change's place, plus 1. Replaces the names with the comparison's copies. */
static struct interned *entry_for(struct comparison *comparison, struct change *about)
{
	const char *name = interner__string(&comparison->names, about->name);
	const char *comm = about->comm ? interner__string(&comparison->names, about->comm) : NULL;
	const uint64_t key[] = { about->kind,  (uintptr_t)name, (uintptr_t)comm,
				 about->place, about->role,	about->statistic };

	if (!name || (about->comm && !comm))
		return NULL;
	about->name = name;
	about->comm = comm;
	return interner__obtain(&comparison->places, key, sizeof(key));
}

static int append(struct comparison *comparison, struct change change)
{
	const size_t runs = comparison->runs.count;

	change.amounts = comparison->amounts.count;
	if (vec__reserve(&comparison->amounts, runs) || vec__push(&comparison->changes, change))
		return -ENOMEM;
	for (size_t i = 0; i < runs; i++)
		comparison->amounts.items[comparison->amounts.count++] = (struct amount){ 0 };
	return 0;
}

static struct amount *amount_of(const struct adder *adder, const struct interned *entry)
{
	const struct comparison *comparison = adder->comparison;

	return &comparison->amounts.items[comparison->changes.items[entry->number - 1].amounts +
					  adder__number(adder)];
}

int adder__add(const struct adder *adder, const struct change *about, struct amount more)
{
	struct change change = *about;
	struct interned *entry;
	struct amount *amount;

	if (!more.ns && !more.total_ns && !more.count && !more.untimed && !more.unknown_ns)
		return 0;
	entry = entry_for(adder->comparison, &change);
	if (!entry || (!entry->number && append(adder->comparison, change)))
		return -ENOMEM;
	entry->number = entry->number ?: (uint32_t)adder->comparison->changes.count;
	amount = amount_of(adder, entry);
	amount->ns += more.ns;
	amount->total_ns += more.total_ns;
	amount->count += more.count;
	amount->untimed += more.untimed;
	amount->sleep_ns += more.sleep_ns;
	amount->unknown_ns += more.unknown_ns;
	amount->sampled_ns += more.sampled_ns;
	amount->sampled_total_ns += more.sampled_total_ns;
	return 0;
}

int adder__add_path(const struct adder *adder, const struct change *about, uint64_t ns)
{
	struct change change = *about;
	const struct interned *entry = entry_for(adder->comparison, &change);

	if (!entry)
		return -ENOMEM;
	if (entry->number)
		amount_of(adder, entry)->path_ns += ns;
	return 0;
}
