/* The stacks that stand for a cause, and how much of it each covers. */
#include <errno.h>
#include <string.h>

#include "analysis/why/causes.h"

static uint32_t path_of(const struct stack_table *table, uint64_t number)
{
	const struct stack *stack = stack_table__stack(table, (uint32_t)number);

	return stack ? stack->path : 0;
}

/*
 * Samples seldom agree on their last frames, so the one stack with most of them says little. The
 * total includes what has no stack, which may have been anywhere.
 */
static int choose_path(struct evidence *evidence, const struct tally *stacks, uint64_t total,
		       const struct stack_table *table)
{
	struct tally beneath = { 0 };
	uint32_t depth = 0;
	int err = 0;

	hashmap__for_each(&stacks->by_key, entry) {
		const struct call_path *path;

		for (uint32_t at = path_of(table, entry->key);
		     !err && (path = stack_table__path(table, at)); at = path->caller)
			err = tally__add(&beneath, at, *(const uint64_t *)entry->value);
	}
	hashmap__for_each(&beneath.by_key, entry) {
		const struct call_path *path = stack_table__path(table, (uint32_t)entry->key);
		const uint64_t weight = *(const uint64_t *)entry->value;

		if (weight > total / 2 && path->depth > depth) {
			depth = path->depth;
			*evidence = (struct evidence){ (uint32_t)entry->key,
						       (double)weight / (double)total };
		}
	}
	hashmap__clear(&beneath.by_key, free);
	return err;
}

/* A function may have several frames, one for each of its lines. */
static int find_hot_functions(struct cause *cause, const struct stack_table *table)
{
	struct tally own = { 0 };
	struct interner names = { 0 };
	int err = 0;

	hashmap__for_each(&cause->stacks.by_key, entry) {
		const struct call_path *path = stack_table__path(table, path_of(table, entry->key));
		const char *name = path ? stack_table__frame(table, path->frame)->function : NULL;
		struct interned *known = name ? interner__obtain(&names, name, strlen(name)) : NULL;

		if (err || !name)
			continue;
		if (known && !known->number)
			known->number = path->frame;
		err = known ? tally__add(&own, known->number, *(const uint64_t *)entry->value) :
			      -ENOMEM;
	}
	hashmap__for_each(&own.by_key, entry) {
		struct hot_function next = {
			stack_table__frame(table, (uint32_t)entry->key)->function,
			(double)*(const uint64_t *)entry->value / (double)cause->samples,
		};

		for (struct hot_function *hot = cause->hot;
		     next.name && hot < cause->hot + HOT_FUNCTIONS; hot++) {
			const struct hot_function former = *hot;

			if (hot->name &&
			    (COMPARE(next.share, hot->share) ?: strcmp(hot->name, next.name)) < 0)
				continue;
			*hot = next;
			next = former;
		}
	}
	hashmap__clear(&own.by_key, free);
	interner__clear(&names);
	return err;
}

int cause__find_evidence(struct cause *cause, const struct stack_table *table)
{
	int err = choose_path(&cause->own, &cause->stacks,
			      cause->key.runs ? cause->samples :
						cause->total_ns - cause->adopted_ns,
			      table);

	/* The share is still of the whole: what has been adopted may have been elsewhere. */
	if (cause->adopted_ns)
		cause->own.share *= 1 - (double)cause->adopted_ns / (double)cause->total_ns;
	if (!err)
		err = choose_path(&cause->waiter, &cause->waiter_stacks, cause->total_ns, table);
	if (!err && !cause->own.path)
		err = choose_path(&cause->waking, &cause->waking_stacks, cause->total_ns, table);
	if (!err && cause->key.runs)
		err = find_hot_functions(cause, table);
	return err;
}
