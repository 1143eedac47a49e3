/* The changes of traced calls, and of the functions and stacks of a profile. */
#include <errno.h>

#include "analysis/calls/call_profile.h"
#include "analysis/diff/collect.h"
#include "analysis/profiles/short_stacks.h"
#include "query/labels.h"

/* One capture's time in a node of the flame. */
struct node_times {
	uint64_t ns;
	uint64_t on_cpu_ns;
};

/* A function that was traced and never called took no time. Of any other, nothing is known. */
static int note_traced(const struct adder *adder)
{
	const struct names *names = adder->run->replay->names;

	hashmap__for_each(&names->by_kind[NAME_FUNCTION], entry) {
		const char *name = interner__string(&adder->comparison->names,
						    names__find(names, NAME_FUNCTION, entry->key));

		if (!name || hashmap__set_number(&adder->run->traced, (uintptr_t)name, true))
			return -ENOMEM;
	}
	return 0;
}

int add_calls(const struct adder *adder)
{
	struct replay *replay = adder->run->replay;
	struct call_profile profile;
	int err = call_profile__collect(&profile, replay);
	struct short_text spare;

	hashmap__for_each(&profile.functions, entry) {
		const struct function_calls *calls = entry->value;
		const struct call_sums *sums = &calls->sums;
		const struct change about = {
			CHANGE_CALL, function_label(replay->names, calls->function, &spare)
		};

		if (!err)
			err = adder__add(adder, &about,
					 (struct amount){ sums->self_ns, sums->total_ns,
							  sums->calls });
	}
	call_profile__clear(&profile);
	if (err)
		return err;
	return note_traced(adder);
}

/*
 * All runs share one flame, which gives a stack the same place in each. Its two sides would not
 * hold them all, so each run's times are moved out as it is added.
 */
int add_profile(const struct adder *adder)
{
	struct flame *flame = &adder->comparison->flame;
	const enum profile_kind kind = adder->comparison->opts.profile;
	struct run *run = adder->run;
	const int err = flame__add(flame, AFTER, run->replay, kind, ROOTS_FRAMES);

	if (err)
		return err;
	run->times = calloc(flame->nodes.count, sizeof(*run->times));
	if (!run->times)
		return -ENOMEM;
	run->places = flame->nodes.count;
	for (size_t place = 0; place < run->places; place++) {
		struct flame_node *node = &flame->nodes.items[place];
		const uint64_t on_cpu_ns = node->total_ns[AFTER] - node->off_cpu_ns;

		run->times[place] = (struct node_times){ node->self_ns[AFTER], on_cpu_ns };
		if (place)
			run->times[node->parent].on_cpu_ns -= on_cpu_ns;
		node->self_ns[AFTER] = node->total_ns[AFTER] = node->off_cpu_ns = 0;
	}
	return 0;
}

static int match_waits(struct comparison *comparison, struct frame_list *matches)
{
	bool *waited = calloc(comparison->flame.nodes.count, sizeof(*waited));
	int err;

	if (!waited)
		return -ENOMEM;
	vec__for_each(&comparison->runs, run) {
		for (size_t place = 0; place < run->places; place++)
			waited[place] |= run->times[place].ns > run->times[place].on_cpu_ns;
	}
	err = flame__match_short_stacks(&comparison->flame, waited, matches);
	free(waited);
	return err;
}

/* The program's own frame answers for what the kernel did, or made it wait for, on its behalf. */
static const struct flame_node *owner_of(const struct flame *flame, const struct flame_node *node)
{
	const struct flame_node *nodes = flame->nodes.items;

	for (const struct flame_node *at = node; at != nodes; at = &nodes[at->parent]) {
		if (!at->flags)
			return at;
	}
	return node;
}

static bool is_recursion(const struct flame *flame, const struct flame_node *node)
{
	for (uint32_t at = node->parent; at; at = flame->nodes.items[at].parent) {
		if (flame->nodes.items[at].name == node->name)
			return true;
	}
	return false;
}

static int add_frame(const struct adder *adder, uint32_t place, struct node_times self,
		     struct node_times total)
{
	const struct flame *flame = &adder->comparison->flame;
	const struct flame_node *node = &flame->nodes.items[place], *owner = owner_of(flame, node);
	const bool sampled = adder->comparison->opts.profile != PROFILE_CALLS;
	struct amount amount = { self.ns, .sampled_ns = sampled ? self.on_cpu_ns : 0 };
	const int err = adder__add(adder,
				   &(struct change){ CHANGE_STACK, node->name, .place = place },
				   amount);

	if (err || owner->flags & FRAME_NOTE)
		return err;
	if (owner == node && !is_recursion(flame, node)) {
		amount.total_ns = total.ns;
		amount.sampled_total_ns = sampled ? total.on_cpu_ns : 0;
	}
	return adder__add(adder, &(struct change){ CHANGE_FUNCTION, owner->name }, amount);
}

static void node_times__add(struct node_times *times, struct node_times more)
{
	times->ns += more.ns;
	times->on_cpu_ns += more.on_cpu_ns;
}

static int add_frames_of_run(const struct adder *adder, const struct frame_list *matches)
{
	const struct flame *flame = &adder->comparison->flame;
	const size_t count = flame->nodes.count;
	struct node_times *selves = calloc(2 * count, sizeof(*selves)), *totals;
	int err = 0;

	if (!selves)
		return -ENOMEM;
	totals = selves + count;
	for (size_t place = 0; place < adder->run->places; place++)
		node_times__add(&selves[matches->numbers.items[place]], adder->run->times[place]);
	for (size_t place = count - 1; !err && place; place--) {
		node_times__add(&totals[place], selves[place]);
		node_times__add(&totals[flame->nodes.items[place].parent], totals[place]);
		if (totals[place].ns)
			err = add_frame(adder, (uint32_t)place, selves[place], totals[place]);
	}
	free(selves);
	return err;
}

static bool has_managed_frames(const struct run *run)
{
	const struct stack_table *table = run->replay->stacks;
	const struct frame *frame;

	for (uint32_t number = 1; table && (frame = stack_table__frame(table, number)); number++) {
		if (frame->flags & FRAME_MANAGED)
			return true;
	}
	return false;
}

/* Where weft has recorded a function of Python's, perf has the interpreter. */
static void find_missing_runtimes(struct comparison *comparison)
{
	bool is_recorded = false;

	vec__for_each(&comparison->runs, run)
		is_recorded |= !run->replay->info->imported && has_managed_frames(run);
	vec__for_each(&comparison->runs, run) {
		if (is_recorded && run->replay->info->imported && !run->unsampled &&
		    !has_managed_frames(run))
			run->unsampled = "a runtime's frames";
	}
}

int add_frames(struct comparison *comparison)
{
	struct frame_list matches = { 0 };
	int err;

	if (!comparison->flame.nodes.count)
		return 0;
	find_missing_runtimes(comparison);
	err = match_waits(comparison, &matches);
	vec__for_each(&comparison->runs, run) {
		if (!err)
			err = add_frames_of_run(&(struct adder){ comparison, run }, &matches);
	}
	vec__free(&matches.numbers);
	return err;
}
