#include "analysis/profiles/flame.h"

#include <errno.h>

#include "analysis/profiles/call_tree.h"
#include "analysis/profiles/short_stacks.h"

int flame__descend(struct flame *flame, const struct frame *frame, uint32_t *place)
{
	const char *name = interner__string(&flame->names, frame->function);
	const uint32_t flags = frame->flags & (FRAME_KERNEL | FRAME_NOTE);
	const uint64_t key[] = { *place, (uintptr_t)name, flags };
	struct interned *entry = name ? interner__obtain(&flame->places, key, sizeof(key)) : NULL;

	if (!entry)
		return -ENOMEM;
	if (!entry->number) {
		if (vec__push(&flame->nodes, (struct flame_node){ name, flags, *place }))
			return -ENOMEM;
		entry->number = (uint32_t)flame->nodes.count - 1;
	}
	*place = entry->number;
	return 0;
}

static void add_time(struct flame_node *nodes, uint32_t place, enum side side,
		     const struct call_node *call)
{
	nodes[place].total_ns[side] += call->total_ns;
	nodes[place].self_ns[side] += call->total_ns;
	nodes[place].off_cpu_ns += call->off_cpu_ns;
	if (place)
		nodes[nodes[place].parent].self_ns[side] -= call->total_ns;
}

static int add_tree(struct flame *flame, enum side side, const struct call_tree *tree,
		    enum flame_roots roots)
{
	uint32_t *places = calloc(tree->nodes.count, sizeof(*places));
	int err = places ? 0 : -ENOMEM;

	add_time(flame->nodes.items, 0, side, tree->nodes.items);
	for (size_t i = 1; !err && i < tree->nodes.count; i++) {
		const struct call_node *call = &tree->nodes.items[i];

		if (!call->parent && roots == ROOTS_FRAMES)
			continue;
		places[i] = places[call->parent];
		if (flame->omits_inlined &&
		    (call->frame.flags & (FRAME_INLINED | FRAME_MANAGED)) == FRAME_INLINED)
			continue;
		err = flame__descend(flame, &call->frame, &places[i]);
		if (!err)
			add_time(flame->nodes.items, places[i], side, call);
	}
	free(places);
	return err;
}

static bool has_native_lines(const struct stack_table *table)
{
	const struct frame *frame;

	for (uint32_t number = 1; (frame = stack_table__frame(table, number)); number++) {
		if (frame->source && !(frame->flags & FRAME_MANAGED))
			return true;
	}
	return false;
}

int flame__allow_for_lines(struct flame *flame, struct replay *const *replays, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const int err = replay__load_stacks(replays[i]);

		if (err)
			return err;
		flame->omits_inlined |= !has_native_lines(replays[i]->stacks);
	}
	return 0;
}

int flame__add_profile(struct flame *flame, enum side side, const struct profile *profile,
		       enum flame_roots roots)
{
	struct call_tree tree;
	int err = call_tree__build(&tree, profile);

	if (!err && !flame->nodes.count)
		err = vec__push(&flame->nodes, (struct flame_node){ "all", FRAME_NOTE });
	if (!err)
		err = add_tree(flame, side, &tree,
			       profile->kind == PROFILE_CALLS ? ROOTS_FRAMES : roots);
	call_tree__clear(&tree);
	return err;
}

int flame__add(struct flame *flame, enum side side, struct replay *replay, enum profile_kind kind,
	       enum flame_roots roots)
{
	struct profile profile;
	int err = profile__collect(&profile, replay, kind);

	if (!err)
		err = flame__add_profile(flame, side, &profile, roots);
	profile__clear(&profile);
	return err;
}

static int require_like_stacks(struct replay *const replays[SIDES], enum profile_kind kind)
{
	for (enum side side = 0; side < SIDES; side++) {
		const char *code = profile_kind__unsampled(kind, replays[side]->info,
							   replays[!side]->info);

		if (code)
			return log_error(-ENODATA,
					 "the stacks of %s leave out %s, and cannot be compared",
					 replays[side]->capture->path, code);
	}
	return 0;
}

/* Two versions of a program need not have one name, so the threads' names are left out. */
int flame__compare(struct flame *flame, struct replay *const replays[SIDES], enum profile_kind kind)
{
	int err = require_like_stacks(replays, kind) ?:
						       flame__allow_for_lines(flame, replays, SIDES);

	for (enum side side = 0; !err && side < SIDES; side++)
		err = flame__add(flame, side, replays[side], kind, ROOTS_FRAMES);
	if (err)
		return err;
	return flame__merge_short_stacks(flame);
}

void flame__clear(struct flame *flame)
{
	vec__free(&flame->nodes);
	interner__clear(&flame->names);
	interner__clear(&flame->places);
}

int flame__unfold(const struct flame *flame, uint32_t place, struct frame_list *list)
{
	size_t depth = 0;

	for (uint32_t at = place; at; at = flame->nodes.items[at].parent)
		depth++;
	list->numbers.count = 0;
	if (vec__reserve(&list->numbers, depth))
		return -ENOMEM;
	list->numbers.count = depth;
	for (; depth; place = flame->nodes.items[place].parent)
		list->numbers.items[--depth] = place;
	return 0;
}
