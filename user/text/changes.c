#include "text/changes.h"

#include "analysis/diff/leads.h"
#include "base/escape.h"
#include "text/change_words.h"
#include "text/paragraph.h"
#include "text/tables/printer.h"

#define ROWS_MAX     5
#define SHOWN_ONE_IN 100 /* of the largest change of its kind: a smaller one gets no line */
#define NUMBER_WIDTH 9
#define LABEL_WIDTH  14

struct page {
	const struct comparison *comparison;
	struct strbuf out, text;
};

static const struct {
	const char *title;
	const char *lead; /* what comes before a name in the headline */
	const char *unit; /* of its count */
	const char *noun;
	const char *remedy; /* for a capture that lacks them */
} sections[CHANGE_KINDS] = {
	[CHANGE_PATH] = { "CRITICAL PATH", "the critical path's" },
	[CHANGE_PROCESS] = { "PROCESS (own time)", "process", "run", "Processes", "-e sched" },
	[CHANGE_STATE] = { "STATE", NULL, NULL, "Some states", "the same -e" },
	[CHANGE_THREAD] = { "THREAD", "thread", NULL, "Threads' states", "-e sched" },
	[CHANGE_SYSCALL] = { "SYSCALL", "syscall", "call", "Syscalls", "-e syscall" },
	[CHANGE_ENDPOINT] = { "ENDPOINT (answered requests)", "endpoint", "request", "Endpoints",
			      "-e net" },
	[CHANGE_LATENCY] = { "LATENCY (of one request)", "the latency's" },
	[CHANGE_CALL] = { "TRACED CALL (self time)", "traced call", "call", "Some traced calls",
			  "the same --calls" },
	[CHANGE_FUNCTION] = { "FUNCTION (self time, with the kernel's for it)", "function", NULL,
			      "Functions and stacks", "-g" },
	[CHANGE_STACK] = { "STACK", .noun = "Stacks" },
};

static void end_line(struct page *page, size_t room)
{
	escape__terminal_ends(&page->out, strbuf__text(&page->text), room);
	strbuf__putc(&page->out, '\n');
	page->text.size = 0;
}

static void end_paragraph(struct page *page, const char *label)
{
	strbuf__printf(&page->out, "%-*s", LABEL_WIDTH, label);
	wrap_paragraph(&page->out, &page->text, LABEL_WIDTH);
}

static struct short_text format_rate(double rate)
{
	struct short_text out = format_count(nearest_whole(rate));

	if (rate < 100)
		snprintf(out.text, sizeof(out.text), "%.3g", rate);
	return out;
}

static void add_counts(struct page *page, const struct change *change)
{
	const struct short_text before = format_rate(change->sides[BEFORE].rate);
	const struct short_text after = format_rate(change->sides[AFTER].rate);
	const char *unit = sections[change->kind].unit;

	if (unit && strcmp(before.text, after.text) != 0)
		strbuf__printf(&page->text, "  (%s %s%s, was %s)", after.text, unit,
			       strcmp(after.text, "1") != 0 ? "s" : "", before.text);
}

static void list_change(struct page *page, const struct change *change)
{
	const enum path_share share = change__path_share(change, page->comparison);
	const size_t start = page->out.size;

	strbuf__printf(&page->out, "%*s%*s%*s", NUMBER_WIDTH, change__format(change).text,
		       NUMBER_WIDTH, format_mean(change->sides[BEFORE].ns).text, NUMBER_WIDTH,
		       format_mean(change->sides[AFTER].ns).text);
	if (comparison__knows_noise(page->comparison))
		strbuf__printf(&page->out, "%*s", NUMBER_WIDTH, format_mean(change->noise_ns).text);
	strbuf__puts(&page->out, "  ");
	change__add_name(change, page->comparison, &page->text);
	add_counts(page, change);
	if (share == PATH_SHARE_NONE)
		strbuf__puts(&page->text, "  [off the path]");
	end_line(page, SCREEN_COLUMNS - (page->out.size - start));
}

static void add_title(struct page *page, enum change_kind kind)
{
	strbuf__printf(&page->out, "\n%*s%*s%*s", NUMBER_WIDTH, "CHANGE", NUMBER_WIDTH, "BEFORE",
		       NUMBER_WIDTH, "AFTER");
	if (comparison__knows_noise(page->comparison))
		strbuf__printf(&page->out, "%*s", NUMBER_WIDTH, "NOISE");
	strbuf__printf(&page->out, "  %s%s%s\n", sections[kind].title,
		       *format_per(page->comparison, kind).text ? "," : "",
		       format_per(page->comparison, kind).text);
}

/* A change, and a run that does not know it. */
struct lack {
	const struct change *change;
	const struct run *run;
};

/* The first of that kind on that side. Its run is NULL if there is none. */
static struct lack find_lack(const struct comparison *comparison, enum change_kind kind,
			     enum side side)
{
	vec__for_each(&comparison->changes, change) {
		if (change->kind != kind || change->sides[side].known)
			continue;
		/* Where neither side tells user from kernel time, they were recorded alike. */
		if (kind == CHANGE_STATE && !change->sides[!side].known)
			continue;
		vec__for_each(&comparison->runs, run) {
			if (run->side == side && !comparison__knows(comparison, change, run))
				return (struct lack){ change, run };
		}
	}
	return (struct lack){ 0 };
}

static void add_lack(struct page *page, struct lack lack)
{
	const struct capture_info *info = lack.run->replay->info;
	const enum change_kind kind = lack.change->kind;
	const char *noun = sections[kind].noun, *path = run__path(lack.run);
	const char *blind_spot = run__blind_spot(lack.run, lack.change);

	if (kind == CHANGE_ENDPOINT && info->families & FAMILY_NET)
		strbuf__printf(&page->text,
			       "Some endpoints are unknown in %s: 'weft requests' says why.", path);
	else if (lack.run->unsampled && kind == CHANGE_FUNCTION)
		strbuf__printf(&page->text, "%s cannot be compared: the stacks of %s leave out %s.",
			       noun, path, lack.run->unsampled);
	else if (info->imported)
		strbuf__printf(&page->text, "%s are unknown in %s: %s.", noun, path,
			       blind_spot ?: "its trace lacks their events");
	else if (capture_info__is_light(info) && kind != CHANGE_CALL)
		strbuf__printf(&page->text, "%s are unknown in %s. Record both without --light.",
			       noun, path);
	else
		strbuf__printf(&page->text, "%s are unknown in %s. Record both with %s.", noun,
			       path, sections[kind].remedy);
	end_line(page, SCREEN_COLUMNS);
}

/* Divided by the requests, an idle thread's time is vast, and must not crowd the others out. */
static bool may_be_idleness(const struct comparison *comparison, const struct change *change)
{
	const struct figure *sides = change->sides;

	return comparison->opts.per == PER_REQUEST &&
	       sides[BEFORE].sleep_ns + sides[AFTER].sleep_ns >
		       (sides[BEFORE].ns + sides[AFTER].ns) / 2;
}

static void list_kind(struct page *page, enum change_kind kind)
{
	const struct comparison *comparison = page->comparison;
	uint64_t least = 1;
	size_t rows = 0;

	vec__for_each(&comparison->changes, change) {
		const uint64_t size = nearest_whole(fabs(change__ns(change)));

		if (change->kind != kind || rows == ROWS_MAX || size < least ||
		    change__is_noise(change))
			continue;
		if (kind == CHANGE_THREAD && may_be_idleness(comparison, change))
			continue;
		if (!rows++)
			add_title(page, kind);
		if (!may_be_idleness(comparison, change))
			least = MAX(least, size / SHOWN_ONE_IN);
		list_change(page, change);
	}
	/* A kind without a noun is missing only where another one is. */
	for (enum side side = 0; side < SIDES && sections[kind].noun; side++) {
		const struct lack lack = find_lack(comparison, kind, side);

		/* Stacks are mostly missing where functions are. */
		if (!lack.run || (kind == CHANGE_STACK &&
				  (lack.run->unsampled || !run__blind_spot(lack.run, lack.change))))
			continue;
		strbuf__puts(&page->out, rows ? "" : "\n");
		add_lack(page, lack);
	}
}

static void describe_lead(struct page *page, const struct change *change)
{
	static const char *const places[] = {
		[PATH_SHARE_UNKNOWN] = "",
		[PATH_SHARE_NONE] = ", off the critical path",
		[PATH_SHARE_SOME] = ", partly on the critical path",
		[PATH_SHARE_MOST] = ", on the critical path",
	};

	strbuf__printf(&page->text, "%s%s in %s ", change__format(change).text,
		       format_per(page->comparison, change->kind).text,
		       sections[change->kind].lead);
	change__add_name(change, page->comparison, &page->text);
	if (change->kind == CHANGE_PROCESS)
		strbuf__puts(&page->text, places[change__path_share(change, page->comparison)]);
}

static void add_leads(struct page *page)
{
	const struct leads leads = leads__choose(page->comparison);

	for (size_t i = 0; i < leads.count; i++) {
		strbuf__printf(&page->out, "%-*s", LABEL_WIDTH, i ? "" : "Changed most");
		describe_lead(page, leads.changes[i]);
		end_line(page, SCREEN_COLUMNS - LABEL_WIDTH);
	}
	if (leads.count)
		return;
	strbuf__puts(
		&page->out,
		comparison__knows_noise(page->comparison) ?
			"No process, thread, syscall or function stands out from the noise.\n" :
			"No thread, syscall or function that both recorded gained or lost time.\n");
}

/* For a change that may be NULL. */
static void add_total(struct page *page, const char *label, const struct change *change)
{
	const struct comparison *comparison = page->comparison;
	const bool names_files = !comparison__knows_noise(comparison);

	if (!change || !change__is_known(change))
		return;
	change__add_growth(change, &page->text);
	for (enum side side = 0; side < SIDES; side++) {
		strbuf__printf(&page->text, "%s %s", side == BEFORE ? ": from" : " to",
			       format_mean(change->sides[side].ns).text);
		if (names_files && change->kind == CHANGE_RANGE)
			strbuf__printf(&page->text, " in %s",
				       run__path(&comparison->runs.items[side]));
	}
	strbuf__puts(&page->text, format_per(comparison, change->kind).text);
	change__add_noise(change, &page->text);
	end_paragraph(page, label);
}

static void add_requests(struct page *page)
{
	const struct comparison *comparison = page->comparison;
	double means[SIDES] = { 0 };

	vec__for_each(&comparison->runs, run)
		means[run->side] += (double)run->requests[comparison->request_role] /
				    (double)comparison->opts.counts[run->side];
	strbuf__printf(&page->text, "from %s to %s, as %s", format_rate(means[BEFORE]).text,
		       format_rate(means[AFTER]).text, socket_role_names[comparison->request_role]);
	end_paragraph(page, "Requests");
}

static void add_noise(struct page *page)
{
	const struct comparison *comparison = page->comparison;
	uint64_t judged = 0, noisy = 0;

	vec__for_each(&comparison->changes, change) {
		judged += change->noise_ns > 0;
		noisy += change__is_noise(change);
	}
	if (comparison__knows_noise(comparison))
		strbuf__printf(
			&page->text,
			"%s of %s are within it, and are left out. Times are means of %zu and %zu captures.",
			format_count(noisy).text, format_counted(judged, "change").text,
			comparison->opts.counts[BEFORE], comparison->opts.counts[AFTER]);
	else
		strbuf__puts(
			&page->text,
			"unknown. To tell it from a change, repeat the runs: weft diff A1 A2 A3 --vs B1 B2 B3");
	end_paragraph(page, "Noise");
}

static void add_losses(struct page *page)
{
	vec__for_each(&page->comparison->runs, run) {
		if (run->lost_events)
			strbuf__printf(&page->text, "%s%s", page->text.size ? ", " : "in ",
				       run__path(run));
	}
	if (!page->text.size)
		return;
	strbuf__puts(&page->text, ": times there may be too low.");
	end_paragraph(page, "Lost events");
}

static void add_headline(struct page *page)
{
	const struct comparison *comparison = page->comparison;

	add_leads(page);
	if (comparison->has_commands)
		add_total(page, "Wall time", comparison__find(comparison, CHANGE_RANGE, WALL_NAME));
	else
		add_total(page, "Duration",
			  comparison__find(comparison, CHANGE_RANGE, DURATION_NAME));
	if (comparison->opts.per == PER_REQUEST)
		add_requests(page);
	add_total(page, "CPU time", comparison__find(comparison, CHANGE_STATE, ON_CPU_NAME));
	add_noise(page);
	add_losses(page);
}

static void add_checks(struct page *page, const struct gate *gate)
{
	static const char *const labels[OUTCOMES] = {
		[OUTCOME_PASS] = "Passed",
		[OUTCOME_UNDECIDED] = "Undecided",
		[OUTCOME_FAIL] = "FAILED",
	};

	strbuf__puts(&page->out, gate->checks.count ? "\n" : "");
	vec__for_each(&gate->checks, check) {
		check__describe(check, gate, page->comparison, &page->text);
		end_paragraph(page, labels[check->outcome]);
	}
}

int print_changes(FILE *file, const struct comparison *comparison, const struct gate *gate)
{
	struct page page = { comparison };
	int err;

	add_headline(&page);
	for (enum change_kind kind = CHANGE_RANGE + 1; kind < CHANGE_KINDS; kind++)
		list_kind(&page, kind);
	add_checks(&page, gate);
	err = page.text.err;
	if (!err)
		err = print_text(file, &page.out);
	strbuf__free(&page.text);
	strbuf__free(&page.out);
	return err;
}
