#include "text/line_listing.h"

#include "base/escape.h"
#include "base/units.h"
#include "query/short_names.h"
#include "text/paragraph.h"
#include "text/tables/printer.h"

#define FIGURES	     "%6s %8s %8s "
#define TAB_COLUMNS  4
#define TEXT_COLUMNS 160 /* a minified script is all one line */

struct lister {
	const struct lines_answer *answer;
	const struct listing_opts *opts;
	struct strbuf out, text;
	uint64_t hidden_lines;

	/* Of the part at hand. */
	const struct hot_part *part;
	struct line_source source;
	const struct hot_line
		*next; /* the first with time that has been neither shown nor hidden */
	uint64_t shown_until;
};

static void add_heading(struct lister *lister)
{
	static const char *const words[][2] = {
		[PROFILE_WALL] = { "of wall time", NULL },
		[PROFILE_ON_CPU] = { "on a CPU", "sample" },
		[PROFILE_OFF_CPU] = { "off CPU", "wait" },
		[PROFILE_WAKERS] = { "of waits that it ended", "wait" },
		[PROFILE_SYSCALLS] = { "in syscalls", "call" },
		[PROFILE_FAULTS] = { "in page faults", "fault" },
	};
	const struct profile *profile = lister->answer->profile;
	const struct line_weight *weight = &lister->part->weight;
	const char *binary = names__find(lister->answer->replay->names, NAME_BINARY,
					 lister->part->binary);
	struct strbuf *text = &lister->text;

	shorten_name(lister->part->function, text);
	if (binary)
		strbuf__printf(text, " in %s", basename(binary));
	strbuf__printf(text, ": %s %s (%s of all", format_duration(weight->total_ns).text,
		       words[profile->kind][0],
		       format_share(weight->total_ns, profile->total_ns).text);
	if (words[profile->kind][1])
		strbuf__printf(text, ", %s",
			       format_counted(weight->count, words[profile->kind][1]).text);
	strbuf__putc(text, ')');
	if (weight->self_ns)
		strbuf__printf(text, ", %s in itself", format_duration(weight->self_ns).text);
	if (weight->inlined_ns)
		strbuf__printf(text, ", %s in functions that are inlined in it",
			       format_duration(weight->inlined_ns).text);
	strbuf__putc(text, '.');
	wrap_paragraph(&lister->out, text, 0);
}

static void add_source_state(struct lister *lister)
{
	static const char *const remarks[] = {
		[SOURCE_MISSING] =
			" is not at hand. Point to it with --source-dir or --source-map.",
		[SOURCE_TOO_SHORT] = " lacks lines that were recorded, so it is not shown.",
		[SOURCE_NEWER_THAN_CAPTURE] =
			" is newer than the capture: its lines may have moved.",
		[SOURCE_NEWER_THAN_BINARY] = " is newer than the binary: its lines may have moved.",
		[SOURCE_FOUND] = "",
	};
	const struct line_source *source = &lister->source;

	escape__terminal(&lister->out, source->state == SOURCE_MISSING ? lister->part->source :
									 source->file.path);
	strbuf__printf(&lister->out, "%s\n", remarks[source->state]);
}

static void add_code(struct lister *lister, const char *code)
{
	struct strbuf *text = &lister->text;

	for (; *code; code++) {
		if (*code == '\t')
			strbuf__spaces(text, TAB_COLUMNS - text->size % TAB_COLUMNS);
		else
			strbuf__putc(text, *code);
	}
	strbuf__puts(&lister->out, "  ");
	escape__terminal_within(&lister->out, strbuf__text(text), TEXT_COLUMNS);
	text->size = 0;
}

static void add_figures(struct lister *lister, const struct line_weight *weight)
{
	strbuf__printf(&lister->out, "%5.1f%% %8s %8s ",
		       percent_of(weight->total_ns, lister->part->weight.total_ns),
		       format_duration(weight->total_ns).text,
		       weight->self_ns ? format_duration(weight->self_ns).text : "");
}

static bool has_next(const struct lister *lister)
{
	return lister->next < lister->part->lines.items + lister->part->lines.count;
}

static void hide_lines_before(struct lister *lister, uint64_t line)
{
	for (; has_next(lister) && lister->next->line < line; lister->next++)
		lister->hidden_lines++;
}

static void add_line(struct lister *lister, uint64_t line)
{
	const char *code = source_file__line(&lister->source.file, line);

	hide_lines_before(lister, line);
	if (has_next(lister) && lister->next->line == line)
		add_figures(lister, &lister->next++->weight);
	else
		strbuf__printf(&lister->out, FIGURES, "", "", "");
	strbuf__printf(&lister->out, "%6u", (unsigned int)line);
	if (code && *code)
		add_code(lister, code);
	strbuf__putc(&lister->out, '\n');
	lister->shown_until = line;
}

static void add_with_context(struct lister *lister, uint64_t line)
{
	const struct source_file *file = &lister->source.file;
	const uint64_t context = file->text ? lister->opts->context : 0;
	const uint64_t first = MAX(line - MIN(line, context), lister->shown_until + 1);
	const uint64_t last = MAX(line, MIN(line + context, file->lines.count));

	if (context && lister->shown_until && first > lister->shown_until + 1)
		strbuf__printf(&lister->out, FIGURES "%6s\n", "", "", "", "...");
	for (uint64_t at = first; at <= last; at++)
		add_line(lister, at);
}

static void add_lines(struct lister *lister)
{
	const struct hot_part *part = lister->part;

	strbuf__printf(&lister->out, "\n" FIGURES "%6s%s\n", "SHARE", "TOTAL", "SELF", "LINE",
		       lister->source.file.text ? "  SOURCE" : "");
	lister->next = part->lines.items;
	lister->shown_until = 0;
	if (!lister->next->line) {
		add_figures(lister, &lister->next++->weight);
		strbuf__printf(&lister->out, "%6s  (no line is known)\n", "?");
	}
	vec__for_each(&part->lines, line) {
		if (line->line && percent_of(line->weight.total_ns, part->weight.total_ns) >=
					  lister->opts->min_percent)
			add_with_context(lister, line->line);
	}
	hide_lines_before(lister, UINT64_MAX);
}

static int add_part(struct lister *lister, const struct hot_part *part)
{
	const int err = line_source__open(&lister->source, lister->answer, part);

	lister->part = part;
	if (lister->out.size)
		strbuf__putc(&lister->out, '\n');
	add_heading(lister);
	if (!err && part->source) {
		add_source_state(lister);
		add_lines(lister);
	} else {
		strbuf__puts(&lister->out, "No line is known for that time.\n");
	}
	source_file__close(&lister->source.file);
	return err;
}

int print_line_listing(FILE *file, const struct lines_answer *answer,
		       const struct listing_opts *opts)
{
	struct lister lister = { answer, opts };
	int err = 0;

	vec__for_each(&answer->hot->parts, part) {
		if (!err)
			err = add_part(&lister, part);
	}
	if (lister.hidden_lines)
		strbuf__printf(&lister.out,
			       "\nLeft out: %s under %g%%; --min-percent 0 shows all.\n",
			       format_counted(lister.hidden_lines, "line").text, opts->min_percent);
	if (!err)
		err = lister.text.err;
	if (!err)
		err = print_text(file, &lister.out);
	strbuf__free(&lister.out);
	strbuf__free(&lister.text);
	return err;
}
