#include "analysis/profiles/call_tree.h"

#include <errno.h>
#include <string.h>

#include "analysis/profiles/notes.h"
#include "base/util.h"

struct builder {
	struct call_tree *tree;
	const struct stack_table *table;
	bool inverted, joins_lines;
	struct interner places;	 /* from a parent and a frame to the node */
	struct hashmap reached;	 /* by origin and path: the node, so that no path is walked twice */
	VEC(uint32_t) unreached; /* the paths of a row that have no node yet, innermost first */
};

/*
 * Equal strings have one address here. Nobody has asked for the lines of managed code, so there a
 * function is one node, which has a line, or is inlined, only if that holds for all of its time. Lines
 * do not part callers or callees either.
 */
static int descend(struct builder *builder, const struct frame *frame, uint32_t *place)
{
	const bool managed = frame->flags & FRAME_MANAGED;
	const uint64_t key[] = { *place, (uintptr_t)frame->function, (uintptr_t)frame->source,
				 managed || builder->joins_lines ? 0 : frame->line,
				 managed ? FRAME_MANAGED : frame->flags & ~FRAME_RECURSIVE };
	struct interned *entry = interner__obtain(&builder->places, key, sizeof(key));
	struct call_tree *tree = builder->tree;
	struct frame *shown;

	if (!entry)
		return -ENOMEM;
	if (!entry->number) {
		if (vec__push(&tree->nodes, (struct call_node){ *frame, *place }))
			return -ENOMEM;
		entry->number = (uint32_t)tree->nodes.count - 1;
	}
	*place = entry->number;
	shown = &tree->nodes.items[*place].frame;
	shown->flags = (shown->flags & frame->flags) |
		       ((shown->flags | frame->flags) & FRAME_RECURSIVE);
	if (shown->line != frame->line)
		shown->line = 0;
	return 0;
}

static bool has_only_notes(const struct call_tree *tree, uint32_t place)
{
	while (place && tree->nodes.items[place].frame.flags & FRAME_NOTE)
		place = tree->nodes.items[place].parent;
	return !place;
}

/* The note for the callers that a stack lacks. Its function is NULL if it lacks none. */
static struct frame gap_of(const struct profile_row *row)
{
	return (struct frame){ row->callers_cut ? NULL : note_of_gap(row->ended),
			       .flags = FRAME_NOTE };
}

/* That note comes before the first function, or in an inverted tree after the last. */
static int descend_path(struct builder *builder, uint32_t path, const struct profile_row *row,
			uint32_t *place)
{
	const struct frame gap = gap_of(row);
	const struct frame *frame =
		stack_table__frame(builder->table, stack_table__path(builder->table, path)->frame);
	int err = 0;

	if (gap.function && !builder->inverted && !(frame->flags & FRAME_NOTE) &&
	    has_only_notes(builder->tree, *place))
		err = descend(builder, &gap, place);
	if (err)
		return err;
	return descend(builder, frame, place);
}

/* Takes the node of the threads' name, and leaves that of the row's innermost frame. */
static int find_place(struct builder *builder, const struct profile_row *row, uint32_t *place)
{
	const uint64_t origin = ((uint64_t)*place * STACK_ENDS + row->ended) << 32;
	int err = 0;

	builder->unreached.count = 0;
	for (uint32_t path = row->path; !err && path;
	     path = stack_table__path(builder->table, path)->caller) {
		const uint32_t known = hashmap__find_number(&builder->reached, origin | path);

		if (known) {
			*place = known;
			break;
		}
		err = vec__push(&builder->unreached, path);
	}
	while (!err && builder->unreached.count) {
		const uint32_t path = builder->unreached.items[--builder->unreached.count];

		err = descend_path(builder, path, row, place);
		if (!err)
			err = hashmap__set_number(&builder->reached, origin | path, *place);
	}
	return err;
}

static int add_row(struct builder *builder, const struct profile_row *row)
{
	static const char unnamed[] = "?";
	const struct frame name = { row->comm ?: unnamed, .flags = FRAME_NOTE }, gap = gap_of(row);
	uint32_t place = 0;
	int err = descend(builder, &name, &place) ?: find_place(builder, row, &place);
	struct call_node *node;

	if (!err && builder->inverted && gap.function)
		err = descend(builder, &gap, &place);
	node = &builder->tree->nodes.items[place];
	node->count += row->count;
	node->total_ns += row->total_ns;
	node->off_cpu_ns += row->off_cpu_ns;
	return err;
}

/* A parent comes before its children. */
static void add_up(struct call_tree *tree)
{
	for (size_t i = tree->nodes.count; i-- > 1;) {
		const struct call_node *node = &tree->nodes.items[i];
		struct call_node *parent = &tree->nodes.items[node->parent];

		parent->count += node->count;
		parent->total_ns += node->total_ns;
		parent->off_cpu_ns += node->off_cpu_ns;
	}
}

static int lightest_first(const void *first, const void *second)
{
	const struct call_node *a = *(struct call_node *const *)first;
	const struct call_node *b = *(struct call_node *const *)second;

	return COMPARE(a->total_ns, b->total_ns) ?: COMPARE(b, a);
}

static int link_children(struct call_tree *tree)
{
	VEC(struct call_node *) order = { 0 };
	struct call_node *nodes = tree->nodes.items;
	int err = 0;

	for (size_t i = 1; !err && i < tree->nodes.count; i++)
		err = vec__push(&order, &nodes[i]);
	vec__sort(&order, lightest_first);
	vec__for_each(&order, node) {
		(*node)->next_sibling = nodes[(*node)->parent].first_child;
		nodes[(*node)->parent].first_child = (uint32_t)(*node - nodes);
	}
	vec__free(&order);
	return err;
}

int call_tree__build(struct call_tree *tree, const struct profile *profile)
{
	struct builder builder = { tree, profile->table, profile->inverted, profile->joins_lines };
	int err;

	*tree = (struct call_tree){ 0 };
	err = vec__push(&tree->nodes, (struct call_node){ { "all", .flags = FRAME_NOTE } });
	vec__for_each(&profile->rows, row) {
		if (!err)
			err = add_row(&builder, row);
	}
	add_up(tree);
	interner__clear(&builder.places);
	hashmap__clear(&builder.reached, NULL);
	vec__free(&builder.unreached);
	if (err)
		return err;
	return link_children(tree);
}

void call_tree__clear(struct call_tree *tree)
{
	vec__free(&tree->nodes);
}
