#include "text/stack_tree.h"

#include "analysis/profiles/call_tree.h"
#include "base/escape.h"
#include "query/labels.h"
#include "text/tables/printer.h"

#define FIGURES_WIDTH 28
#define INDENT_MAX    40 /* deeper branches get a number, and no more room */
#define FUNCTION_MAX  120

struct tree_printer {
	FILE *file; /* NULL only counts the branches */
	bool inverted;
	uint64_t branches;
	const struct call_node *nodes;
	uint64_t min_ns;
	struct strbuf out, word;
	size_t column;
	uint32_t flags_shown;
	bool folded;
};

static void indent(struct tree_printer *printer, unsigned int level)
{
	struct strbuf *out = &printer->out;
	const size_t start = out->size;

	for (unsigned int i = 1; i < MIN(level, INDENT_MAX / 2); i++)
		strbuf__puts(out, "| ");
	if (level > INDENT_MAX / 2)
		strbuf__printf(out, "%u ", level);
	printer->column = FIGURES_WIDTH + out->size - start;
}

static void begin_line(struct tree_printer *printer, const struct call_node *weight,
		       unsigned int level)
{
	const uint64_t whole_ns = printer->nodes[0].total_ns;

	printer->branches++;
	strbuf__printf(&printer->out, "%5.1f%% %8s %10s  ", percent_of(weight->total_ns, whole_ns),
		       format_duration(weight->total_ns).text,
		       weight->count ? format_count(weight->count).text : "");
	indent(printer, level);
	if (level) {
		strbuf__puts(&printer->out, "+ ");
		printer->column += 2;
	}
}

static bool enters_kernel(const struct tree_printer *printer, const struct call_node *node)
{
	return node->frame.flags & ~printer->nodes[node->parent].frame.flags & FRAME_KERNEL;
}

static void describe(struct tree_printer *printer, const struct call_node *node, const char *name)
{
	const struct frame *frame = &node->frame;
	struct strbuf *word = &printer->word;

	word->size = 0;
	if (enters_kernel(printer, node))
		strbuf__puts(word, "kernel: ");
	escape__terminal_within(word, name, FUNCTION_MAX);
	if (frame->flags & FRAME_GUESSED)
		strbuf__putc(word, '?');
	if (frame->flags & FRAME_INLINED)
		strbuf__putc(word, '*');
	if (frame->flags & FRAME_RECURSIVE)
		strbuf__puts(word, " (recursive)");
	if (frame->source) {
		strbuf__puts(word, " (");
		escape__terminal(word, basename(frame->source));
		if (frame->line)
			strbuf__printf(word, ":%u", frame->line);
		strbuf__putc(word, ')');
	}
	printer->flags_shown |= frame->flags;
}

static void add_word(struct tree_printer *printer)
{
	const char *word = strbuf__text(&printer->word);

	strbuf__puts(&printer->out, word);
	printer->column += text_width(word, strlen(word));
}

/* An address in the same file as the one before it needs no name of the file. */
static const char *short_name(const struct frame *frame, const struct frame *caller)
{
	const bool same_file = frame->binary != BINARY_NONE && frame->binary == caller->binary;

	if (same_file && frame->flags & caller->flags & FRAME_UNNAMED)
		return strrchr(frame->function, '+') ?: frame->function;
	return frame->function;
}

static void add_callee(struct tree_printer *printer, const struct call_node *node,
		       unsigned int level)
{
	describe(printer, node, short_name(&node->frame, &printer->nodes[node->parent].frame));
	if (printer->column + strlen(" > ") + printer->word.size > SCREEN_COLUMNS ||
	    enters_kernel(printer, node)) {
		strbuf__printf(&printer->out, "\n%*s", FIGURES_WIDTH, "");
		indent(printer, level);
		strbuf__putc(&printer->out, '|');
		printer->column++;
	}
	strbuf__puts(&printer->out, printer->inverted ? " < " : " > ");
	printer->column += strlen(" > ");
	add_word(printer);
}

/*
 * The callee that goes on a chain's line, or NULL. It may lack a hundredth of the line's time, if
 * that would be folded anyway: otherwise each stray sample would make a step of its own.
 */
static const struct call_node *main_callee(struct tree_printer *printer,
					   const struct call_node *node, uint64_t line_ns)
{
	const struct call_node *child = &printer->nodes[node->first_child];

	if (!node->first_child)
		return NULL;
	if (child->total_ns == line_ns && !child->next_sibling)
		return child;
	if (line_ns - child->total_ns >= MIN(printer->min_ns, line_ns / 100))
		return NULL;
	printer->folded = true;
	return child;
}

static int print_children(struct tree_printer *printer, const struct call_node *node,
			  unsigned int level);

static int print_branch(struct tree_printer *printer, const struct call_node *node,
			unsigned int level)
{
	const uint64_t line_ns = node->total_ns;
	const struct call_node *next;
	int err;

	if (!level)
		strbuf__putc(&printer->out, '\n');
	begin_line(printer, node, level);
	describe(printer, node, node->frame.function);
	add_word(printer);
	for (; level && (next = main_callee(printer, node, line_ns)); node = next)
		add_callee(printer, next, level);
	if (level && node->first_child &&
	    printer->nodes[node->first_child].total_ns < printer->min_ns) {
		printer->folded = true;
		strbuf__puts(&printer->out, " ...\n");
		return 0;
	}
	strbuf__putc(&printer->out, '\n');
	err = printer->file ? print_text(printer->file, &printer->out) : 0;
	printer->out.size = 0;
	if (err)
		return err;
	return print_children(printer, node, level + 1);
}

static int print_children(struct tree_printer *printer, const struct call_node *node,
			  unsigned int level)
{
	struct call_node rest = { 0 };
	size_t folded = 0;
	int err = 0;

	for (uint32_t at = node->first_child; !err && at; at = printer->nodes[at].next_sibling) {
		const struct call_node *child = &printer->nodes[at];

		if (child->total_ns >= printer->min_ns) {
			err = print_branch(printer, child, level);
			continue;
		}
		rest.count += child->count;
		rest.total_ns += child->total_ns;
		folded++;
	}
	printer->folded |= folded != 0;
	/* What is small even together gets no line. */
	if (folded && (!level || rest.total_ns >= printer->min_ns)) {
		strbuf__puts(&printer->out, level ? "" : "\n");
		begin_line(printer, &rest, level);
		strbuf__printf(&printer->out, "(%zu smaller %s%s)\n", folded,
			       level ? "branch" : "name",
			       folded == 1 ? "" :
			       level	   ? "es" :
					     "s");
	}
	return err;
}

static void add_heading(struct tree_printer *printer, const struct profile *profile)
{
	static const char *const headings[][2] = {
		[PROFILE_WALL] = { "Wall time", "COUNT" },
		[PROFILE_ON_CPU] = { "Time on a CPU", "SAMPLES" },
		[PROFILE_OFF_CPU] = { "Time off the CPU", "WAITS" },
		[PROFILE_WAKERS] = { "Waits, by who ended them", "WAITS" },
		[PROFILE_SYSCALLS] = { "Time in the syscalls that have stacks", "CALLS" },
		[PROFILE_FAULTS] = { "Time in page faults", "FAULTS" },
	};

	strbuf__printf(&printer->out, "%s: %s", headings[profile->kind][0],
		       format_duration(profile->total_ns).text);
	if (profile->unshaped_ns > profile->total_ns)
		strbuf__printf(&printer->out, " of %s", format_duration(profile->unshaped_ns).text);
	strbuf__printf(&printer->out, ". %s come first.\n\n%6s %8s %10s  STACK",
		       profile->inverted ? "Callees" : "Callers", "SHARE", "TIME",
		       headings[profile->kind][1]);
}

static void add_legend(struct tree_printer *printer, double min_percent, bool is_limited)
{
	struct strbuf *out = &printer->out;

	if (printer->folded || printer->flags_shown & (FRAME_GUESSED | FRAME_INLINED))
		strbuf__putc(out, '\n');
	if (printer->flags_shown & FRAME_GUESSED)
		strbuf__puts(out, "? was guessed, for want of unwind tables.\n");
	if (printer->flags_shown & FRAME_INLINED)
		strbuf__puts(out, "* is inlined in its caller.\n");
	if (printer->folded && is_limited)
		strbuf__printf(out, "Branches under %s are folded, to keep to --limit.\n",
			       format_duration(printer->min_ns).text);
	else if (printer->folded)
		strbuf__printf(out, "Branches under %g%% are folded; --min-percent 0 shows all.\n",
			       min_percent);
}

static bool fits(struct tree_printer printer, uint64_t min_ns, uint64_t limit)
{
	printer.min_ns = min_ns;
	print_children(&printer, printer.nodes, 0);
	strbuf__free(&printer.out);
	strbuf__free(&printer.word);
	return printer.branches <= limit;
}

/* To stop after so many lines would lose heavy branches for light ones that come earlier. */
static uint64_t least_time_within(const struct tree_printer *printer, uint64_t limit)
{
	uint64_t low = printer->min_ns, high = printer->nodes[0].total_ns + 1;

	while (low < high) {
		const uint64_t middle = low + (high - low) / 2;

		if (fits(*printer, middle, limit))
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static int print_tree(FILE *file, const struct profile *profile, const struct call_tree *tree,
		      const struct stack_tree_opts *opts)
{
	const uint64_t min_ns = (uint64_t)((double)profile->total_ns * opts->min_percent / 100);
	struct tree_printer printer = { .inverted = profile->inverted,
					.nodes = tree->nodes.items,
					.min_ns = min_ns };
	int err;

	if (opts->limit)
		printer.min_ns = least_time_within(&printer, opts->limit);
	printer.file = file;
	add_heading(&printer, profile);
	err = print_children(&printer, printer.nodes, 0);
	add_legend(&printer, opts->min_percent, printer.min_ns > min_ns);
	if (!err)
		err = printer.word.err ?: print_text(file, &printer.out);
	strbuf__free(&printer.out);
	strbuf__free(&printer.word);
	return err;
}

int print_stack_tree(FILE *file, const struct profile *profile, const struct stack_tree_opts *opts)
{
	struct call_tree tree;
	int err = call_tree__build(&tree, profile);

	if (!err && profile->rows.count)
		err = print_tree(file, profile, &tree, opts);
	call_tree__clear(&tree);
	return err;
}
