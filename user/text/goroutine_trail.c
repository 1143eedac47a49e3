#include "text/goroutine_trail.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/units.h"
#include "text/paragraph.h"
#include "text/tables/printer.h"

#define CAUSES_MAX   8
#define FRAMES_MAX   4
#define CAUSE_MARGIN 17
#define STACK_MARGIN (CAUSE_MARGIN + 2)

struct page {
	const struct trail *trail;
	const struct stack_table *stacks;
	struct strbuf out;
	struct strbuf text; /* any bytes: the paragraph that is being written */
};

static void add_site(struct page *page, const char *lead, uint32_t stack)
{
	const uint32_t site = parking__of(page->stacks, stack).site;

	if (!site)
		return;
	strbuf__puts(&page->text, lead);
	site__describe(page->stacks, site, &page->text);
}

static void add_wait(struct page *page, uint32_t stack)
{
	const enum park_reason reason = parking__of(page->stacks, stack).reason;

	if (reason == PARK_UNKNOWN)
		strbuf__puts(&page->text, "was parked");
	else
		strbuf__printf(&page->text, "waited for %s", park_reason__object(reason));
	add_site(page, " in ", stack);
}

static void describe(struct page *page, const struct trail_step *cause)
{
	static const char *const doings[GO_STATES] = {
		[GO_UNKNOWN] = "was not seen",
		[GO_RUNNING] = "ran, or was in a syscall",
		[GO_RUNNABLE] = "waited for Go's scheduler to run it",
	};

	strbuf__printf(&page->text, "goroutine %" PRIu64 " ", cause->goroutine);
	if (cause->others)
		strbuf__printf(&page->text, "(and %s more) ", format_count(cause->others).text);
	if (cause->state == GO_PARKED)
		add_wait(page, cause->stack);
	else
		strbuf__puts(&page->text, doings[cause->state]);
	if (cause->unfinished)
		strbuf__puts(&page->text, ", and nothing was seen to end that");
	if (cause->state != GO_PARKED || !cause->stack)
		add_site(page, ", before it ended a wait in ", cause->waker_stack);
}

static void state_the_cause(struct page *page)
{
	const struct trail *trail = page->trail;
	const struct trail_step *top = &trail->causes.items[0];

	describe(page, top);
	if (top->waiter) {
		strbuf__printf(&page->text, ", while goroutine %" PRIu64 " ", trail->subject);
		add_wait(page, top->subject_stack);
	}
	strbuf__putc(&page->text, '.');
	wrap_paragraph(&page->out, &page->text, 0);
	strbuf__printf(&page->text, "That is %s%s of the %s of goroutine %" PRIu64 ".",
		       top->total_ns * 2 < trail->total_ns ? "the largest cause, but only " : "",
		       format_share(top->total_ns, trail->total_ns).text,
		       format_duration(trail->total_ns).text, trail->subject);
	wrap_paragraph(&page->out, &page->text, 0);
}

/* The program's own frames, without the runtime's beneath them. */
static void show_stack(struct page *page, const char *lead, uint32_t stack)
{
	uint32_t path = parking__of(page->stacks, stack).site;
	uint32_t shown[FRAMES_MAX];
	size_t count = 0;

	for (; path && count < FRAMES_MAX; path = stack_table__path(page->stacks, path)->caller)
		shown[count++] = path;
	if (!count)
		return;
	strbuf__spaces(&page->out, STACK_MARGIN);
	strbuf__printf(&page->text, "%s %s", lead, path ? "... > " : "");
	while (--count) {
		const uint32_t frame = stack_table__path(page->stacks, shown[count])->frame;

		strbuf__printf(&page->text, "%s > ",
			       stack_table__frame(page->stacks, frame)->function);
	}
	site__describe(page->stacks, shown[0], &page->text);
	wrap_paragraph(&page->out, &page->text, STACK_MARGIN);
}

/* What a goroutine does on its thread is that thread's story. */
static void show_command(struct page *page, const struct trail_step *cause)
{
	const struct replay *replay = page->trail->replay;

	strbuf__spaces(&page->out, STACK_MARGIN);
	strbuf__printf(&page->out, "weft why --task %u --from ", cause->thread);
	replay__add_time(replay, cause->start_ns, &page->out);
	strbuf__puts(&page->out, " --to ");
	replay__add_time(replay, cause->start_ns + cause->longest_ns, &page->out);
	strbuf__putc(&page->out, ' ');
	escape__shell_path(&page->out, replay->capture->path);
	strbuf__putc(&page->out, '\n');
}

static void add_figures(struct page *page, uint64_t ns)
{
	const uint64_t total_ns = page->trail->total_ns;

	strbuf__printf(&page->out, "%6s %8s  ",
		       ns < total_ns / 1000 ? "<0.1%" : format_share(ns, total_ns).text,
		       format_duration(ns).text);
}

static void list_causes(struct page *page)
{
	const struct trail *trail = page->trail;
	uint64_t left_ns = trail->total_ns;
	size_t shown = 0;

	strbuf__puts(&page->out, "\n SHARE     TIME  CAUSE\n");
	for (; shown < MIN(trail->causes.count, CAUSES_MAX); shown++) {
		const struct trail_step *cause = &trail->causes.items[shown];

		if (shown && cause->total_ns < trail->total_ns / 200)
			break;
		left_ns -= cause->total_ns;
		add_figures(page, cause->total_ns);
		describe(page, cause);
		wrap_paragraph(&page->out, &page->text, CAUSE_MARGIN);
		show_stack(page, "at", cause->stack);
		show_stack(page, "ended the wait at", cause->waker_stack);
		show_stack(page, "awaited at", cause->waiter_stack);
		if (cause->thread)
			show_command(page, cause);
	}
	if (!left_ns)
		return;
	add_figures(page, left_ns);
	strbuf__printf(&page->out, "%zu smaller cause%s; --causes lists all\n",
		       trail->causes.count - shown, plural(trail->causes.count - shown));
}

int print_trail(FILE *file, const struct trail *trail)
{
	struct page page = { trail, trail->replay->stacks };
	int err;

	if (!trail->causes.count)
		return 0;
	state_the_cause(&page);
	list_causes(&page);
	err = print_text(file, &page.out);
	strbuf__free(&page.text);
	strbuf__free(&page.out);
	return err;
}
