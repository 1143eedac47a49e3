#include "text/explanation.h"

#include <string.h>

#include "analysis/why/java_waits.h"
#include "base/escape.h"
#include "query/frames.h"
#include "text/cause_words.h"
#include "text/explanation_words.h"
#include "text/paragraph.h"
#include "text/tables/printer.h"

#define CAUSES_MAX   8
#define STAGES_MAX   16
#define FRAMES_MAX   6
#define CAUSE_MARGIN 17

struct page {
	const struct explanation *explanation;
	const struct replay *replay;
	struct strbuf out;
	struct strbuf text; /* any bytes: the paragraph that is being written */
	struct frame_list frames;
	uint32_t waiter_path; /* that was shown last */
};

static void wrap(struct page *page, size_t margin)
{
	wrap_paragraph(&page->out, &page->text, margin);
}

static bool is_managed(const struct page *page, size_t place, size_t end)
{
	return place < end &&
	       stack_table__frame(page->replay->stacks, page->frames.numbers.items[place])->flags &
		       FRAME_MANAGED;
}

/* The last of a row of managed frames has its line, since that is where to look. */
static void add_frames(struct page *page, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++) {
		const struct frame *frame = stack_table__frame(page->replay->stacks,
							       page->frames.numbers.items[i]);

		strbuf__printf(&page->text, "%s%s%s", i > from ? " > " : "", frame->function,
			       frame->flags & FRAME_GUESSED ? "?" : "");
		if (frame->flags & FRAME_MANAGED && !is_managed(page, i + 1, to))
			frame__add_place(frame, &page->text);
	}
}

/* Java's locks are many frames deep, which would leave no room for their caller. */
static size_t end_at_java_lock(const struct page *page, size_t end)
{
	for (size_t at = end; at--;) {
		const struct frame *frame = stack_table__frame(page->replay->stacks,
							       page->frames.numbers.items[at]);

		if (java__is_in_locks(frame))
			end = at + 1;
		else if (frame->flags & FRAME_MANAGED && !java__is_in_library(frame))
			break;
	}
	return end;
}

static int show_stack(struct page *page, const char *lead, const struct evidence *evidence,
		      const char *whole)
{
	const struct stack_table *table = page->replay->stacks;
	const int err = stack_table__unfold(table, evidence->path, &page->frames);
	size_t end = 0, start;

	if (err)
		return err;
	while (end < page->frames.numbers.count &&
	       !(stack_table__frame(table, page->frames.numbers.items[end])->flags & FRAME_KERNEL))
		end++;
	end = end ? end_at_java_lock(page, end) : page->frames.numbers.count;
	start = end > FRAMES_MAX ? end - FRAMES_MAX : 0;

	strbuf__printf(&page->out, "%*s", CAUSE_MARGIN + 2, "");
	strbuf__printf(&page->text, "%s %s", lead, start ? "... > " : "");
	add_frames(page, start, end);
	strbuf__printf(&page->text, " (%.0f%% of %s)", 100 * evidence->share, whole);
	wrap(page, CAUSE_MARGIN + 2);
	return 0;
}

static void show_hot_functions(struct page *page, const struct cause *cause)
{
	strbuf__printf(&page->out, "%*s", CAUSE_MARGIN + 2, "");
	strbuf__printf(&page->text,
		       "hottest in %s:", format_counted(cause->samples, "sample").text);
	for (size_t i = 0; i < HOT_FUNCTIONS && cause->hot[i].name; i++)
		strbuf__printf(&page->text, "%s %s %.0f%%", i ? "," : "", cause->hot[i].name,
			       100 * cause->hot[i].share);
	wrap(page, CAUSE_MARGIN + 2);
}

/* Many rows have one waiter, whose stack is shown once. */
static int show_evidence(struct page *page, const struct cause *cause)
{
	int err = 0;

	if (cause->own.path)
		err = show_stack(page, "at", &cause->own,
				 cause->key.runs ? "its samples" : "its time");
	else if (cause->waking.path)
		err = show_stack(page, "later woke its waiter at", &cause->waking, "its time");
	if (cause->places > 1) {
		strbuf__printf(&page->out, "%*s", CAUSE_MARGIN + 2, "");
		strbuf__puts(&page->text,
			     "with no stack, so it may belong to any of the rows like it");
		wrap(page, CAUSE_MARGIN + 2);
	}
	if (cause->hot[0].name)
		show_hot_functions(page, cause);
	if (err || !cause->waiter.path || cause->waiter.path == page->waiter_path)
		return err;
	page->waiter_path = cause->waiter.path;
	return show_stack(page, "awaited at", &cause->waiter, "its time");
}

static void add_figures(struct page *page, uint64_t ns)
{
	const uint64_t total_ns = page->explanation->total_ns;

	strbuf__printf(&page->out, "%6s %8s  ",
		       ns * 1000 < total_ns ? "<0.1%" : format_share(ns, total_ns).text,
		       format_duration(ns).text);
}

static int list_causes(struct page *page)
{
	const struct explanation *explanation = page->explanation;
	uint64_t left_ns = explanation->total_ns;
	size_t shown = 0;
	int err = 0;

	strbuf__puts(&page->out, "\n SHARE     TIME  CAUSE\n");
	for (; !err && shown < MIN(explanation->causes.count, CAUSES_MAX); shown++) {
		const struct cause *cause = explanation->causes.items[shown];

		if (shown && cause->total_ns < explanation->total_ns / 200)
			break;
		left_ns -= cause->total_ns;
		add_figures(page, cause->total_ns);
		cause__describe(cause, explanation, &page->text);
		cause__describe_waiter(cause, explanation, &page->text);
		wrap(page, CAUSE_MARGIN);
		err = show_evidence(page, cause);
	}
	if (left_ns) {
		add_figures(page, left_ns);
		strbuf__printf(&page->out, "%zu smaller cause%s; --causes lists all\n",
			       explanation->causes.count - shown,
			       plural(explanation->causes.count - shown));
	}
	return err;
}

static void add_command(struct strbuf *out, const struct path_task *who)
{
	const char *end = who->command + who->command_size;
	const char *arg = who->command ? who->command + strlen(who->command) + 1 : end;

	if (who->name || !who->command || arg >= end) {
		strbuf__puts(out, who->name ?: task_label__shown(&who->label));
		return;
	}
	/* The directory would crowd the arguments out. */
	arg = strrchr(arg, '/') ? strrchr(arg, '/') + 1 : arg;
	for (; arg < end; arg += strlen(arg) + 1) {
		escape__shell(out, arg);
		strbuf__putc(out, ' ');
	}
	out->size--;
}

static int by_start(const void *left, const void *right)
{
	const struct stage *a = *(const struct stage *const *)left,
			   *b = *(const struct stage *const *)right;

	return COMPARE(a->first_ns, b->first_ns);
}

static void list_stages(struct page *page)
{
	const struct explanation *explanation = page->explanation;
	const struct stage *shown[STAGES_MAX];
	uint64_t left_ns = explanation->total_ns;
	size_t count = 0;

	for (; count < MIN(explanation->stages.count, STAGES_MAX); count++) {
		shown[count] = explanation->stages.items[count];
		if (shown[count]->total_ns < explanation->total_ns / 200)
			break;
	}
	qsort((void *)shown, count, sizeof(const struct stage *), by_start);

	strbuf__printf(
		&page->out,
		"\nThe processes that set the wall time, in order\n SHARE     TIME  %8s  CPUS  %7s  COMMAND\n",
		"FROM", "PID");
	for (size_t i = 0; i < count; i++) {
		const size_t start = page->out.size;

		left_ns -= shown[i]->total_ns;
		add_figures(page, shown[i]->total_ns);
		strbuf__printf(
			&page->out, "%8s  %4.1f  %7u  ",
			format_duration(shown[i]->first_ns - page->replay->info->start_ns).text,
			shown[i]->cpu_ns / (double)shown[i]->total_ns, shown[i]->who->label.pid);
		add_command(&page->text, shown[i]->who);
		escape__terminal_ends(&page->out, strbuf__text(&page->text),
				      SCREEN_COLUMNS - MIN(page->out.size - start, 60));
		strbuf__putc(&page->out, '\n');
		page->text.size = 0;
	}
	if (left_ns) {
		add_figures(page, left_ns);
		strbuf__printf(&page->out, "%zu shorter process%s\n",
			       explanation->stages.count - count,
			       explanation->stages.count - count == 1 ? "" : "es");
	}
}

static void advise(struct page *page)
{
	explanation__advise(page->explanation, &page->text);
	if (page->text.size) {
		strbuf__putc(&page->out, '\n');
		wrap(page, 0);
	}
}

int print_explanation(FILE *file, const struct explanation *explanation)
{
	struct page page = { explanation, explanation->path.replay };
	int err;

	if (!explanation->causes.count)
		return 0;
	explanation__name_cause(explanation, &page.text);
	wrap(&page, 0);
	explanation__weigh_cause(explanation, &page.text);
	wrap(&page, 0);
	err = list_causes(&page);
	if (explanation->stages.count > 1)
		list_stages(&page);
	advise(&page);
	if (!err)
		err = print_text(file, &page.out);
	vec__free(&page.frames.numbers);
	strbuf__free(&page.text);
	strbuf__free(&page.out);
	return err;
}
