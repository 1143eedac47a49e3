/* Who started whom? A line for each process, and one for its threads of each name. */
#include <errno.h>

#include "analysis/reports/reports.h"
#include "analysis/reports/tasks.h"
#include "base/escape.h"
#include "query/command_names.h"

/* Deeper levels are drawn at this one, so that a long chain of forks stays on the screen. */
#define DEPTH_MAX      16
#define COMMAND_COLUMN 52
#define ID_WIDTH       7

#define ROOT_CGROUP 1

struct life {
	uint64_t start_ns; /* 0 if it began before the capture */
	uint64_t end_ns;
	struct life_doubts doubts;
	const struct task_row *last; /* the task that ended last, or one that has not */
};

/* A process, or those of its other threads that share a name. */
struct node {
	const struct task_row *row;
	size_t threads; /* 0 for a process */
	struct life life;
	uint64_t cpu_ns; /* of the threads; a process has its own row */
	struct node *parent, *first_child, *next_sibling;
	bool printed;
};

struct tree {
	const struct replay *replay;
	const struct task_list *list;
	struct sink *sink;
	unsigned int columns;
	bool namespaces;    /* some task has other ids in its own namespace */
	bool cgroups;	    /* some task is in another than the root */
	struct node *nodes; /* one for each task is enough */
	size_t count;
	struct hashmap processes; /* the serial of any thread to the node */
	struct strbuf line, cut_line;
};

static const struct column columns[] = {
	{ "id", "PID", VALUE_NUMBER, .width = ID_WIDTH },
	{ "ns_id", "NSPID", VALUE_NUMBER, .width = ID_WIDTH },
	{ "start_ns", "START", VALUE_DURATION, .width = 7 },
	{ "life_ns", "LIFE", VALUE_DURATION, .width = 7 },
	{ "cpu_ns", "CPU", VALUE_DURATION, .width = 7 },
	{ "tree_cpu_ns", "TREE", VALUE_DURATION, .width = 7 },
	{ "status", " STATUS", VALUE_TEXT, .width = 11 },
	{ "command", "COMMAND", VALUE_TEXT },
};
#define NS_ID_COLUMN 1

static void life__add(struct life *life, const struct task_row *row)
{
	const uint64_t end_ns = row->dead_ns ?: row->exit_ns ?: UINT64_MAX;

	life->start_ns = life->last ? MIN(life->start_ns, row->start_ns) : row->start_ns;
	life_doubts__add(&life->doubts, row->doubts);
	if (end_ns >= life->end_ns) {
		life->end_ns = end_ns;
		life->last = row;
	}
}

/* Leaders come first, the latest before the others: exec from a worker leaves two behind. */
static int by_process(const void *left, const void *right)
{
	const struct task_row *a = left, *b = right;

	if (a->process != b->process || a->thread != b->thread)
		return COMPARE(a->process, b->process) ?: COMPARE(a->thread, b->thread);
	if (a->thread && strcmp(a->label.comm, b->label.comm) != 0)
		return strcmp(a->label.comm, b->label.comm);
	return COMPARE(b->label.id, a->label.id);
}

static bool has_own_ids(const struct task_row *row)
{
	return row->ns_tid && row->ns_tid != row->label.tid;
}

static void survey(struct tree *tree, const struct task_list *list)
{
	vec__for_each(&list->rows, row) {
		tree->cgroups |= row->cgroup > ROOT_CGROUP;
		tree->namespaces |= has_own_ids(row);
	}
}

static int add_nodes(struct tree *tree, const struct task_list *list)
{
	struct node *process = NULL, *node = NULL;

	vec__for_each(&list->rows, row) {
		if (!process || process->row->process != row->process) {
			process = node = &tree->nodes[tree->count++];
			process->row = row;
		}
		life__add(&process->life, row);
		if (hashmap__set(&tree->processes, row->label.id, process))
			return -ENOMEM;
		if (row == process->row || !row->thread)
			continue;
		if (node == process || strcmp(node->row->label.comm, row->label.comm) != 0) {
			node = &tree->nodes[tree->count++];
			*node = (struct node){ .row = row, .parent = process };
		}
		node->threads++;
		node->cpu_ns += row->cpu_ns;
		life__add(&node->life, row);
	}
	return 0;
}

/* The process's first thread knows who made it. The others were made by the process itself. */
static void find_parents(struct tree *tree, const struct task_list *list)
{
	vec__for_each(&list->rows, row) {
		struct node *process = hashmap__find(&tree->processes, row->label.id);
		struct node *parent = hashmap__find(&tree->processes, row->parent);

		if (parent && parent != process)
			process->parent = parent;
	}
	for (size_t i = tree->count; i--;) {
		struct node *node = &tree->nodes[i];

		if (node->parent) {
			node->next_sibling = node->parent->first_child;
			node->parent->first_child = node;
		}
	}
}

static void add_command(struct strbuf *line, const struct task_row *row)
{
	const char *comm = task_label__shown(&row->label);
	const char *arg = task_row__next_arg(row, NULL);

	if (!row->command) {
		strbuf__printf(line, row->kthread ? "[%s]" : "%s", comm);
		return;
	}
	/* Other tables know it by the name that it gave itself. */
	if (row->name_count > 1 && !row->names[row->name_count - 1].exec)
		strbuf__printf(line, "(%s) ", comm);
	escape__shell(line, arg ?: row->command);
	while (arg && (arg = task_row__next_arg(row, arg))) {
		strbuf__putc(line, ' ');
		escape__shell(line, arg);
	}
	if (row->args_cut)
		strbuf__puts(line, " ...");
}

/* Cutting a command that is too long would lose just what sets it apart, so its name stands in. */
static void fit_command(struct tree *tree, const struct task_row *row, size_t room)
{
	const char *name = command_names__of_process(tree->replay->commands, &row->label,
						     LAST_PROGRAM);
	struct strbuf *line = &tree->line;
	const size_t start = line->size;

	add_command(line, row);
	if (!name || line->err || text_width(line->data, line->size) <= room)
		return;
	line->size = start;
	strbuf__printf(line, "%s ...", name);
}

/* A cgroup is named where it begins: those beneath are in it too, unless they name another. */
static void add_cgroup(struct tree *tree, const struct node *node)
{
	const uint64_t cgroup = node->row->cgroup;
	struct short_text spare;
	const char *container = container_label(tree->replay->names, cgroup, &spare);

	if (!tree->cgroups || !cgroup || (node->parent && node->parent->row->cgroup == cgroup))
		return;
	if (container)
		strbuf__printf(&tree->line, "<container %s> ", container);
	else
		strbuf__printf(&tree->line, "<%s> ",
			       number_label(tree->replay->names, NAME_CGROUP, cgroup, &spare));
}

static int emit(const struct tree *tree, const struct node *node, const char *command)
{
	const struct life *life = &node->life;
	const uint64_t origin = tree->replay->info->start_ns;
	const struct task_row *last = life->last;
	const struct process_row *process = process_list__find(&tree->list->processes,
							       node->row->label.id);
	const bool timed = tree->replay->info->families & FAMILY_SCHED;
	const struct short_text status = format_status(last->exit_ns ? &last->exit : NULL,
						       last->dead_ns);
	char spaced[sizeof(status.text) + 1] = " "; /* which parts it from the number before it */
	const struct cell cells[] = {
		node->threads > 1 ?
			CELL_NULL :
			cell__unless(node->threads ? node->row->label.tid : node->row->label.pid,
				     0),
		cell__if(node->threads <= 1 && has_own_ids(node->row),
			 node->threads ? node->row->ns_tid : node->row->ns_pid),
		cell__if(life->start_ns, life->start_ns - origin),
		cell__if(!life->doubts.start && !life->doubts.end,
			 MIN(life->end_ns, tree->replay->to_ns) - MAX(life->start_ns, origin)),
		cell__if(timed,
			 node->threads ? node->cpu_ns : state_times__on_cpu(&process->times)),
		cell__if(timed && !node->threads, process->tree_cpu_ns),
		cell__text(life->doubts.end ? " -" : spaced),
		cell__text(command),
	};

	memcpy(spaced + 1, status.text, sizeof(status.text));
	return sink__row(tree->sink, cells);
}

/* goes_on tells for each level above the node whether more is to come at that level. */
static int print_node(struct tree *tree, struct node *node, const bool *goes_on, size_t depth)
{
	const unsigned int margin = COMMAND_COLUMN + (tree->namespaces ? ID_WIDTH + 1 : 0);
	const size_t room = tree->columns > margin ? tree->columns - margin : SIZE_MAX;
	struct strbuf *line = &tree->line;

	node->printed = true;
	line->size = tree->cut_line.size = 0;
	for (size_t level = 1; level < MIN(depth, (size_t)DEPTH_MAX); level++)
		strbuf__puts(line, goes_on[level] ? "│  " : "   ");
	if (depth)
		strbuf__puts(line, node->next_sibling ? "├─ " : "└─ ");
	add_cgroup(tree, node);
	if (node->threads)
		strbuf__printf(line, "{%s}", node->row->label.comm);
	else
		fit_command(tree, node->row, room);
	if (node->threads > 1)
		strbuf__printf(line, " %s threads", format_count(node->threads).text);
	escape__terminal_within(&tree->cut_line, strbuf__text(line), room);
	if (line->err || tree->cut_line.err)
		return -ENOMEM;
	return emit(tree, node, strbuf__text(&tree->cut_line));
}

/* Without recursion, since a chain of forks can be of any length. */
static int print_subtree(struct tree *tree, struct node *node)
{
	bool goes_on[DEPTH_MAX];

	for (size_t depth = 0;;) {
		const int err = print_node(tree, node, goes_on, depth);

		if (err)
			return err;
		if (depth < DEPTH_MAX)
			goes_on[depth] = node->next_sibling;
		if (node->first_child) {
			node = node->first_child;
			depth++;
			continue;
		}
		for (; depth && !node->next_sibling; depth--)
			node = node->parent;
		if (!depth)
			return 0;
		node = node->next_sibling;
	}
}

static int print_tree(struct tree *tree)
{
	struct column shown[ARRAY_SIZE(columns)];
	const struct table table = { TABLE("process_tree", shown), .layout = LAYOUT_STREAM };
	int err;

	memcpy(shown, columns, sizeof(shown));
	if (!tree->namespaces)
		shown[NS_ID_COLUMN].title = NULL;
	err = sink__begin(tree->sink, &table);
	for (size_t i = 0; !err && i < tree->count; i++) {
		if (!tree->nodes[i].parent)
			err = print_subtree(tree, &tree->nodes[i]);
	}
	/* In a damaged capture parents can form a circle, which no root leads to. */
	for (size_t i = 0; !err && i < tree->count; i++) {
		if (!tree->nodes[i].printed)
			err = print_node(tree, &tree->nodes[i], NULL, 0);
	}
	if (err)
		return err;
	return sink__end(tree->sink);
}

int analyze_process_tree(struct replay *replay, unsigned int width, struct sink *sink)
{
	struct task_list list = { 0 };
	struct tree tree = { .replay = replay, .list = &list, .sink = sink, .columns = width };
	int err = task_list__collect(&list, replay);

	if (err || !list.rows.count)
		goto out;
	vec__sort(&list.rows, by_process);
	tree.nodes = calloc(list.rows.count, sizeof(*tree.nodes));
	err = tree.nodes ? add_nodes(&tree, &list) : -ENOMEM;
	if (err)
		goto out;
	find_parents(&tree, &list);
	survey(&tree, &list);
	err = print_tree(&tree);
out:
	strbuf__free(&tree.line);
	strbuf__free(&tree.cut_line);
	hashmap__clear(&tree.processes, NULL);
	free(tree.nodes);
	task_list__clear(&list);
	return err;
}
