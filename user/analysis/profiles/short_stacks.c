#include "analysis/profiles/short_stacks.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"

/* Where every stack ends that was taken at a switch. The compiler may have added a suffix. */
#define SWITCH_FUNCTION "__schedule"

/*
 * A capture does not say which functions are the scheduler's, and they differ between kernels. So a
 * short stack cannot be completed, nor a full one cut by a list of names. But a full stack that has
 * the same user frames as a short one, and all of its kernel frames in order, can be counted as
 * that one. It then says less, and nothing that is false.
 */
struct matcher {
	struct flame *flame;
	struct hashmap
		shorts; /* a frame_list of places, by the place at which the kernel is entered */
};

struct kernel_part {
	uint32_t entry; /* the node above its frames */
	size_t depth;
};

static struct kernel_part kernel_part_of(const struct flame *flame, uint32_t place)
{
	struct kernel_part part = { place };

	for (; flame->nodes.items[part.entry].flags & FRAME_KERNEL; part.depth++)
		part.entry = flame->nodes.items[part.entry].parent;
	return part;
}

static bool ends_at_switch(const struct flame_node *node)
{
	return node->flags & FRAME_KERNEL &&
	       !strncmp(node->name, SWITCH_FUNCTION, strlen(SWITCH_FUNCTION));
}

static int note_short(struct matcher *matcher, uint32_t place)
{
	struct frame_list *list = hashmap__obtain(&matcher->shorts,
						  kernel_part_of(matcher->flame, place).entry,
						  sizeof(*list));

	return list ? vec__push(&list->numbers, place) : -ENOMEM;
}

static bool has_frames_of(const struct flame_node *nodes, uint32_t full, uint32_t part)
{
	for (; nodes[full].flags & nodes[part].flags & FRAME_KERNEL; full = nodes[full].parent) {
		if (nodes[full].name == nodes[part].name)
			part = nodes[part].parent;
	}
	return !(nodes[part].flags & FRAME_KERNEL);
}

/* The longest short stack that fits, or else the full one itself. */
static uint32_t find_short(const struct matcher *matcher, uint32_t full)
{
	const struct flame *flame = matcher->flame;
	const struct frame_list *list = hashmap__find(&matcher->shorts,
						      kernel_part_of(flame, full).entry);
	uint32_t best = full;
	size_t best_depth = 0;

	if (!list)
		return full;
	vec__for_each(&list->numbers, place) {
		const size_t depth = kernel_part_of(flame, *place).depth;

		if (depth > best_depth && has_frames_of(flame->nodes.items, full, *place)) {
			best = *place;
			best_depth = depth;
		}
	}
	return best;
}

/* The wait for a CPU that follows a wakeup is a note beneath the wait's stack, and moves with it. */
static int match(const struct matcher *matcher, uint32_t place, struct frame_list *matches)
{
	const struct flame_node node = matcher->flame->nodes.items[place];
	uint32_t same = ends_at_switch(&node) ? find_short(matcher, place) : place;

	if (place && node.flags & FRAME_NOTE &&
	    matches->numbers.items[node.parent] != node.parent) {
		same = matches->numbers.items[node.parent];
		if (flame__descend(matcher->flame,
				   &(struct frame){ node.name, .flags = FRAME_NOTE }, &same))
			return -ENOMEM;
	}
	return vec__push(&matches->numbers, same);
}

static void frame_list__delete(void *value)
{
	struct frame_list *list = value;

	vec__free(&list->numbers);
	free(list);
}

int flame__match_short_stacks(struct flame *flame, const bool *waited, struct frame_list *matches)
{
	const size_t count = flame->nodes.count;
	struct matcher matcher = { flame };
	int err = 0;

	for (uint32_t place = 1; !err && place < count; place++) {
		const struct flame_node *node = &flame->nodes.items[place];

		if (waited[place] && node->flags & FRAME_KERNEL && !ends_at_switch(node))
			err = note_short(&matcher, place);
	}
	for (uint32_t place = 0; !err && place < count; place++)
		err = match(&matcher, place, matches);
	hashmap__clear(&matcher.shorts, frame_list__delete);
	return err;
}

static void move_time(struct flame_node *nodes, uint32_t from, uint32_t to, uint64_t off_cpu_ns)
{
	for (enum side side = 0; side < SIDES; side++) {
		const uint64_t ns = nodes[from].self_ns[side];

		nodes[from].self_ns[side] = 0;
		nodes[to].self_ns[side] += ns;
		for (uint32_t at = from; at; at = nodes[at].parent)
			nodes[at].total_ns[side] -= ns;
		for (uint32_t at = to; at; at = nodes[at].parent)
			nodes[at].total_ns[side] += ns;
	}
	for (uint32_t at = from; at; at = nodes[at].parent)
		nodes[at].off_cpu_ns -= off_cpu_ns;
	for (uint32_t at = to; at; at = nodes[at].parent)
		nodes[at].off_cpu_ns += off_cpu_ns;
}

int flame__merge_short_stacks(struct flame *flame)
{
	const size_t count = flame->nodes.count;
	uint64_t *off_cpu_ns = calloc(count, sizeof(*off_cpu_ns)); /* without the children's */
	bool *waited = calloc(count, sizeof(*waited));
	struct frame_list matches = { 0 };
	int err = off_cpu_ns && waited ? 0 : -ENOMEM;

	for (size_t place = count - 1; !err && place; place--) {
		const struct flame_node *node = &flame->nodes.items[place];

		off_cpu_ns[place] += node->off_cpu_ns;
		off_cpu_ns[node->parent] -= node->off_cpu_ns;
		waited[place] = off_cpu_ns[place];
	}
	if (!err)
		err = flame__match_short_stacks(flame, waited, &matches);
	for (uint32_t place = 1; !err && place < matches.numbers.count; place++) {
		if (matches.numbers.items[place] != place)
			move_time(flame->nodes.items, place, matches.numbers.items[place],
				  off_cpu_ns[place]);
	}
	vec__free(&matches.numbers);
	free(waited);
	free(off_cpu_ns);
	return err;
}
