/*
 * A return can reveal a caller of all that a thread has done so far. So each run of a thread's
 * branches grows a tree of its own, which can take a new root, and joins the others as it ends.
 */
#include "analysis/calls/call_profile.h"

#include <errno.h>

#include "query/labels.h"

/* Nodes refer to each other by their places. No node has the one at 0. */
struct node {
	uint32_t function;
	uint32_t parent, first_child, next_sibling;
	uint32_t twin; /* once visited: its place in the tree of all runs, or its path */
	struct call_sums sums;
};

struct tree {
	VEC(struct node) nodes;
	struct hashmap children; /* by parent and function */
	uint32_t root;		 /* 0 until there is a node */
};

struct run {
	uint64_t number;
	struct tree tree;
	VEC(uint32_t) open; /* the nodes of the task's outermost open calls */
};

struct collector {
	struct replay *replay;
	struct call_profile *profile;
	struct hashmap runs; /* by task */
	struct tree all;
};

const char *function_label(const struct names *names, uint32_t function, struct short_text *spare)
{
	return function ? number_label(names, NAME_FUNCTION, function, spare) : "[unknown]";
}

static struct node *tree__at(const struct tree *tree, uint32_t place)
{
	return &tree->nodes.items[place];
}

static int tree__add_root(struct tree *tree)
{
	/* The first node is no root, since 0 stands for none. */
	if (!tree->root && vec__push(&tree->nodes, (struct node){ 0 }))
		return -ENOMEM;
	if (vec__push(&tree->nodes, (struct node){ 0 }))
		return -ENOMEM;
	tree->root = (uint32_t)tree->nodes.count - 1;
	return 0;
}

static int tree__link(struct tree *tree, uint32_t parent, uint32_t child, uint32_t function)
{
	struct node *node = tree__at(tree, child);

	node->function = function;
	node->parent = parent;
	node->next_sibling = tree__at(tree, parent)->first_child;
	tree__at(tree, parent)->first_child = child;
	return hashmap__set_number(&tree->children, (uint64_t)parent << 32 | function, child);
}

static int tree__child(struct tree *tree, uint32_t parent, uint32_t function, uint32_t *child)
{
	int err;

	*child = hashmap__find_number(&tree->children, (uint64_t)parent << 32 | function);
	if (*child)
		return 0;
	*child = (uint32_t)tree->nodes.count;
	err = vec__push(&tree->nodes, (struct node){ 0 });
	if (err)
		return err;
	return tree__link(tree, parent, *child, function);
}

/* The root turns out to be a function. */
static int tree__reveal(struct tree *tree, uint32_t function, uint32_t *node)
{
	int err;

	*node = tree->root;
	err = tree__add_root(tree);
	if (err)
		return err;
	return tree__link(tree, tree->root, *node, function);
}

/* Callers come before their callees. Returns 0 after the last. */
static uint32_t tree__next(const struct tree *tree, uint32_t place)
{
	if (!place || tree__at(tree, place)->first_child)
		return place ? tree__at(tree, place)->first_child : 0;
	while (place && !tree__at(tree, place)->next_sibling)
		place = tree__at(tree, place)->parent;
	return tree__at(tree, place)->next_sibling;
}

#define tree__for_each(tree, place)                                  \
	for (uint32_t place = tree__next(tree, (tree)->root); place; \
	     place = tree__next(tree, place))

static void tree__clear(struct tree *tree)
{
	vec__free(&tree->nodes);
	hashmap__clear(&tree->children, NULL);
	tree->root = 0;
}

static void add_own(struct call_sums *sums, const struct call_sums *more)
{
	sums->calls += more->calls;
	sums->no_call += more->no_call;
	sums->no_return += more->no_return;
	sums->self_ns += more->self_ns;
}

static void add_nested(struct call_sums *sums, const struct call_sums *more)
{
	sums->total_ns += more->total_ns;
	for (enum call_state state = 0; state < CALL_STATES; state++)
		sums->times.ns[state] += more->times.ns[state];
}

static int end_run(struct collector *collector, struct run *run)
{
	struct tree *tree = &run->tree, *all = &collector->all;

	tree__for_each(tree, place) {
		struct node *node = tree__at(tree, place);

		if (tree__child(all, tree__at(tree, node->parent)->twin ?: all->root,
				node->function, &node->twin))
			return -ENOMEM;
		add_own(&tree__at(all, node->twin)->sums, &node->sums);
		add_nested(&tree__at(all, node->twin)->sums, &node->sums);
	}
	tree__clear(tree);
	/* A goroutine takes its open calls along. */
	run->open.count = 0;
	return 0;
}

static void delete_run(void *value)
{
	struct run *run = value;

	tree__clear(&run->tree);
	vec__free(&run->open);
	free(run);
}

/* Finds the nodes of the calls that have opened since the last one closed. */
static int follow(struct run *run, const struct thread_stack *stack)
{
	int err = run->tree.root ? 0 : tree__add_root(&run->tree);

	for (size_t i = run->open.count; !err && i < stack->calls.count; i++) {
		const struct open_call *call = &stack->calls.items[i];
		uint32_t node;

		if (!i && (call->flags & CALL_REVEALED))
			err = tree__reveal(&run->tree, call->function, &node);
		else
			err = tree__child(&run->tree, i ? run->open.items[i - 1] : run->tree.root,
					  call->function, &node);
		if (!err)
			err = vec__push(&run->open, node);
	}
	return err;
}

static struct function_calls *obtain_function(struct call_profile *profile, uint32_t function)
{
	struct function_calls *row = hashmap__obtain(&profile->functions, function, sizeof(*row));

	if (row)
		row->function = function;
	return row;
}

static int on_call(void *ctx, const struct task *task, const struct call_span *span)
{
	const struct call_sums one = { span->began,	span->no_call,
				       span->no_return, span->end_ns - span->start_ns,
				       span->self_ns,	span->times };
	struct collector *collector = ctx;
	struct function_calls *row;
	struct call_sums *sums;
	struct run *run;

	if (!replay__selects(collector->replay, task->id))
		return 0;
	run = hashmap__obtain(&collector->runs, task->id, sizeof(*run));
	row = obtain_function(collector->profile, span->function);
	if (!run || !row || (run->number != task->calls->runs && end_run(collector, run)) ||
	    follow(run, task->calls))
		return -ENOMEM;
	run->number = task->calls->runs;
	sums = &tree__at(&run->tree, run->open.items[--run->open.count])->sums;
	add_own(sums, &one);
	add_nested(sums, &one);
	return durations__add(&row->durations,
			      (struct occurrence){ span->start_ns, span->end_ns, span->began,
						   span->cut || span->end_unseen });
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct collector *collector = ctx;
	struct run *run = hashmap__remove(&collector->runs, task->id);
	const int err = run ? end_run(collector, run) : 0;

	if (run)
		delete_run(run);
	return err;
}

static int lightest_first(const void *left, const void *right)
{
	const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;

	return COMPARE(a->sums.total_ns, b->sums.total_ns) ?: COMPARE(b->function, a->function);
}

static int sort_siblings(struct tree *tree)
{
	VEC(struct node *) order = { 0 };

	if (vec__reserve(&order, tree->nodes.count))
		return -ENOMEM;
	vec__for_each(&tree->nodes, node) {
		node->first_child = 0;
		if (node->parent)
			order.items[order.count++] = node;
	}
	vec__sort(&order, lightest_first);
	vec__for_each(&order, node) {
		struct node *parent = tree__at(tree, (*node)->parent);

		(*node)->next_sibling = parent->first_child;
		parent->first_child = (uint32_t)(*node - tree->nodes.items);
	}
	vec__free(&order);
	return 0;
}

/*
 * Outermost has, for each function, the place plus 1 of the last path that counted for its total.
 */
static int credit_function(struct call_profile *profile, struct path_calls *path,
			   struct hashmap *outermost, const uint32_t *callers)
{
	struct function_calls *row = obtain_function(profile, path->function);
	const uint32_t outer = hashmap__find_number(outermost, path->function);
	const uint32_t depth = outer ? profile->paths.items[outer - 1].depth : 0;

	if (!row)
		return -ENOMEM;
	add_own(&row->sums, &path->sums);
	path->recursive = outer && depth < path->depth && callers[depth] == outer - 1;
	if (path->recursive)
		return 0;
	add_nested(&row->sums, &path->sums);
	return hashmap__set_number(outermost, path->function,
				   (uint32_t)(path - profile->paths.items) + 1);
}

static int add_up_functions(struct call_profile *profile)
{
	uint32_t *callers = calloc(profile->paths.count + 1, sizeof(*callers));
	struct hashmap outermost = { 0 };
	int err = callers ? 0 : -ENOMEM;

	for (uint32_t i = 0; !err && i < profile->paths.count; i++) {
		struct path_calls *path = &profile->paths.items[i];

		callers[path->depth] = i;
		err = credit_function(profile, path, &outermost, callers);
		if (path->depth) {
			const uint32_t caller =
				profile->paths.items[callers[path->depth - 1]].function;
			struct function_calls *row = hashmap__find(&profile->functions, caller);

			row->callees += path->sums.calls;
		}
	}
	hashmap__clear(&outermost, NULL);
	free(callers);
	return err;
}

static int list_paths(struct collector *collector)
{
	struct stack_table *table = collector->replay->stacks;
	struct tree *tree = &collector->all;

	tree__for_each(tree, place) {
		struct node *node = tree__at(tree, place);
		struct short_text spare;
		const struct frame frame = { function_label(collector->replay->names,
							    node->function, &spare) };
		struct path_calls path = { node->function, .sums = node->sums };
		uint32_t number;

		if (stack_table__add_frame(table, &frame, &number) ||
		    stack_table__add_path(table, tree__at(tree, node->parent)->twin, number,
					  &node->twin))
			return -ENOMEM;
		path.path = node->twin;
		path.depth = stack_table__path(table, path.path)->depth - 1;
		if (vec__push(&collector->profile->paths, path))
			return -ENOMEM;
	}
	return 0;
}

int call_profile__collect(struct call_profile *profile, struct replay *replay)
{
	static const struct model_observer observer = { .call_span = on_call,
							.task_done = on_task_done };
	struct collector collector = { replay, profile };
	int err;

	*profile = (struct call_profile){ 0 };
	err = replay__load_stacks(replay);
	if (!err)
		err = replay__select(replay);
	if (!err)
		err = tree__add_root(&collector.all);
	if (!err)
		err = replay__run(replay, &observer, &collector);
	if (!err)
		err = sort_siblings(&collector.all);
	if (!err)
		err = list_paths(&collector);
	if (!err)
		err = add_up_functions(profile);
	hashmap__clear(&collector.runs, delete_run);
	tree__clear(&collector.all);
	return err;
}

static void delete_function(void *value)
{
	durations__clear(&((struct function_calls *)value)->durations);
	free(value);
}

void call_profile__clear(struct call_profile *profile)
{
	vec__free(&profile->paths);
	hashmap__clear(&profile->functions, delete_function);
}
