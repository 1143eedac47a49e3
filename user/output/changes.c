#include "output/changes.h"

#include "base/escape.h"
#include "base/units.h"
#include "output/printer.h"

#define ROWS_MAX      5
#define SHOWN_ONE_IN  100 /* of the largest change of its kind: a smaller one gets no line */
#define NUMBERS_WIDTH 29
#define STACK_FRAMES  4

struct page {
	const struct comparison *comparison;
	struct strbuf out, text;
	struct frame_list places;
	int err;
};

static const struct {
	const char *title;
	const char *noun;
	const char *remedy; /* for a capture that lacks them */
} sections[CHANGE_KINDS] = {
	[CHANGE_STATE] = { "STATE", "Some states", "the same -e" },
	[CHANGE_THREAD] = { "THREAD", "Threads", "-e sched" },
	[CHANGE_SYSCALL] = { "SYSCALL", "Syscalls", "-e syscall" },
	[CHANGE_CALL] = { "TRACED CALL (self time)", "Some traced calls", "the same --calls" },
	[CHANGE_FUNCTION] = { "FUNCTION (self time, with the kernel's for it)",
			      "Functions and stacks", "-g" },
	[CHANGE_STACK] = { "STACK" },
};

static void end_line(struct page *page, size_t room)
{
	escape__terminal_ends(&page->out, strbuf__text(&page->text), room);
	strbuf__putc(&page->out, '\n');
	page->text.size = 0;
}

/* The innermost of the program's own frames, and where the stack ends. */
static void add_stack(struct page *page, const struct change *change)
{
	const struct flame *flame = &page->comparison->flame;
	const struct flame_node *nodes = flame->nodes.items;
	const uint32_t *places;
	size_t end;

	page->err = page->err ?: flame__unfold(flame, change->place, &page->places);
	if (page->err)
		return;
	places = page->places.numbers.items;
	for (end = page->places.numbers.count - 1; end && nodes[places[end - 1]].flags;)
		end--;
	for (size_t i = end - MIN(end, STACK_FRAMES); i < end; i++)
		strbuf__printf(&page->text, "%s > ", nodes[places[i]].name);
	strbuf__printf(&page->text, "%s%s", end + 1 < page->places.numbers.count ? "... > " : "",
		       change->name);
}

static void add_name(struct page *page, const struct change *change)
{
	if (change->kind == CHANGE_STACK)
		add_stack(page, change);
	else if (change->comm)
		strbuf__printf(&page->text, "%s: %s", change->comm, change->name);
	else
		strbuf__puts(&page->text, change->name);
}

static void list_change(struct page *page, const struct change *change)
{
	const struct amount *before = &change->sides[BEFORE], *after = &change->sides[AFTER];

	strbuf__printf(&page->out, "%9s%9s%9s  ", format_change(before->ns, after->ns).text,
		       format_duration(before->ns).text, format_duration(after->ns).text);
	add_name(page, change);
	if (before->count != after->count)
		strbuf__printf(&page->text, "  (%s, was %s)",
			       format_counted(after->count, "call").text,
			       format_count(before->count).text);
	end_line(page, SCREEN_COLUMNS - NUMBERS_WIDTH);
}

static void list_kind(struct page *page, enum change_kind kind)
{
	const struct comparison *comparison = page->comparison;
	bool lacks[SIDES] = { false };
	uint64_t least = 1;
	size_t rows = 0;

	vec__for_each(&comparison->changes, change) {
		if (change->kind != kind)
			continue;
		for (enum side side = 0; side < SIDES; side++)
			lacks[side] |= !change->sides[side].known;
		if (rows == ROWS_MAX || change__size(change) < least)
			continue;
		if (!rows++) {
			strbuf__printf(&page->out, "\n%9s%9s%9s  %s\n", "CHANGE", "BEFORE", "AFTER",
				       sections[kind].title);
			least = MAX(change__size(change) / SHOWN_ONE_IN, 1);
		}
		list_change(page, change);
	}
	/* Stacks are missing where functions are. */
	for (enum side side = 0; side < SIDES && sections[kind].noun; side++) {
		if (!lacks[side])
			continue;
		strbuf__puts(&page->out, rows ? "" : "\n");
		strbuf__printf(&page->text, "%s are unknown in %s. Record both with %s.",
			       sections[kind].noun, comparison->replays[side]->opts->path,
			       sections[kind].remedy);
		end_line(page, SCREEN_COLUMNS);
	}
}

static const struct change *largest(const struct comparison *comparison, enum change_kind kind)
{
	vec__for_each(&comparison->changes, change) {
		if (change->kind == kind)
			return change__size(change) ? change : NULL;
	}
	return NULL;
}

static void add_headline(struct page *page)
{
	static const char *const leads[CHANGE_KINDS] = {
		[CHANGE_THREAD] = "thread",
		[CHANGE_SYSCALL] = "syscall",
		[CHANGE_CALL] = "traced call",
		[CHANGE_FUNCTION] = "function",
	};
	struct replay *const *replays = page->comparison->replays;
	const uint64_t before = replays[BEFORE]->to_ns - replays[BEFORE]->from_ns;
	const uint64_t after = replays[AFTER]->to_ns - replays[AFTER]->from_ns;
	const char *label = "Changed most";

	for (enum change_kind kind = 0; kind < CHANGE_KINDS; kind++) {
		const struct change *change = largest(page->comparison, kind);

		if (!leads[kind] || !change)
			continue;
		strbuf__printf(
			&page->text, "%-14s%s in %s ", label,
			format_change(change->sides[BEFORE].ns, change->sides[AFTER].ns).text,
			leads[kind]);
		add_name(page, change);
		end_line(page, SCREEN_COLUMNS);
		label = "";
	}
	if (*label)
		strbuf__puts(
			&page->out,
			"No thread, syscall or function that both recorded gained or lost time.\n");
	strbuf__printf(&page->text, "%-14s%s: from %s in %s to %s in %s", "Duration",
		       format_change(before, after).text, format_duration(before).text,
		       replays[BEFORE]->opts->path, format_duration(after).text,
		       replays[AFTER]->opts->path);
	end_line(page, SCREEN_COLUMNS);
}

int print_changes(FILE *file, const struct comparison *comparison)
{
	struct page page = { comparison };
	int err;

	add_headline(&page);
	for (enum change_kind kind = CHANGE_STATE; kind < CHANGE_KINDS; kind++)
		list_kind(&page, kind);
	err = page.err ?: page.text.err ?: print_text(file, &page.out);
	vec__free(&page.places.numbers);
	strbuf__free(&page.text);
	strbuf__free(&page.out);
	return err;
}
