#include "analysis/call_tree.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"

struct builder {
	struct call_tree *tree;
	struct interner places; /* from a parent and a frame to the node */
	struct frame_list frames;
};

static void add_weight(struct call_node *node, const struct profile_row *row)
{
	node->count += row->count;
	node->total_ns += row->total_ns;
	node->off_cpu_ns += row->off_cpu_ns;
}

/* Equal strings have one address here. */
static int descend(struct builder *builder, const struct profile_row *row,
		   const struct frame *frame, uint32_t *place)
{
	const uint64_t key[] = { *place, (uintptr_t)frame->function, (uintptr_t)frame->source,
				 frame->line, frame->flags };
	struct interned *entry = interner__obtain(&builder->places, key, sizeof(key));
	struct call_tree *tree = builder->tree;

	if (!entry)
		return -ENOMEM;
	if (!entry->number) {
		if (vec__push(&tree->nodes, (struct call_node){ *frame, *place }))
			return -ENOMEM;
		entry->number = (uint32_t)tree->nodes.count - 1;
	}
	*place = entry->number;
	add_weight(&tree->nodes.items[*place], row);
	return 0;
}

static int add_row(struct builder *builder, const struct stack_table *table,
		   const struct profile_row *row)
{
	static const char *const gaps[STACK_ENDS] = {
		[END_TRUNCATED] = "[truncated]", [END_NO_CFI] = "[no-cfi]",
		[END_NO_FILE] = "[no-file]",	 [END_BAD_FRAME] = "[bad-frame]",
		[END_TRACED] = "[traced]",
	};
	static const char unnamed[] = "?";
	const struct frame name = { row->comm ?: unnamed, .flags = FRAME_NOTE };
	struct frame gap = { gaps[row->ended], .flags = FRAME_NOTE };
	uint32_t place = 0;
	int err = stack_table__unfold(table, row->path, &builder->frames) ?:
			  descend(builder, row, &name, &place);

	add_weight(builder->tree->nodes.items, row);
	vec__for_each(&builder->frames.numbers, number) {
		const struct frame *frame = stack_table__frame(table, *number);

		if (!err && gap.function && !(frame->flags & FRAME_NOTE)) {
			err = descend(builder, row, &gap, &place);
			gap.function = NULL;
		}
		err = err ?: descend(builder, row, frame, &place);
	}
	return err;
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
	struct builder builder = { tree };
	int err;

	*tree = (struct call_tree){ 0 };
	err = vec__push(&tree->nodes, (struct call_node){ { "all", .flags = FRAME_NOTE } });
	vec__for_each(&profile->rows, row)
		err = err ?: add_row(&builder, profile->table, row);
	interner__clear(&builder.places);
	vec__free(&builder.frames.numbers);
	return err ?: link_children(tree);
}

void call_tree__clear(struct call_tree *tree)
{
	vec__free(&tree->nodes);
}
