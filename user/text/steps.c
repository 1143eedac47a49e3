#include "text/steps.h"

#include <inttypes.h>

#include "base/escape.h"
#include "text/paragraph.h"
#include "text/tables/printer.h"

#define STEPS_SHOWN	10
#define STRETCHES_SHOWN 5
#define SERIAL_SHOWN	3
#define STEP_MARGIN	57 /* the columns before a step's name */
#define WORTH_PERCENT	5  /* a smaller share gets no words */

struct page {
	const struct build *build;
	const struct capture_info *info;
	struct strbuf out;
	struct strbuf text; /* any bytes: the paragraph that is being written */
};

static uint64_t wall_ns(const struct build *build)
{
	return build->to_ns - build->from_ns;
}

static uint64_t capacity_ns(const struct build *build)
{
	return whole_ns(build->capacity * (double)wall_ns(build));
}

static const char *name_of(const struct page *page, const struct process_row *process)
{
	return process_row__name(process, page->build->replay) ?: "?";
}

static void add_limits(struct page *page)
{
	const struct build *build = page->build;
	const struct capture_info *info = page->info;
	struct strbuf *text = &page->text;

	if (build->capacity_given)
		return;
	if (build->capacity < build->allowed_cpus)
		strbuf__printf(text,
			       " A CPU quota allowed it no more, of the machine's %" PRIu64 ".",
			       info->cpus);
	else if (build->allowed_cpus < info->cpus)
		strbuf__printf(text,
			       " Its affinity allowed it no more, of the machine's %" PRIu64 ".",
			       info->cpus);
	if (!info->affinity)
		strbuf__puts(
			text,
			" The capture lacks its affinity and quota: if they allowed fewer, give --cpus.");
	else if (build->used_cpus && build->used_cpus < build->capacity)
		strbuf__printf(text,
			       " It ran on only %u: if its steps were kept there, give --cpus %u.",
			       build->used_cpus, build->used_cpus);
}

static void describe_build(struct page *page)
{
	const struct build *build = page->build;
	const bool may_be_more = percent_of(whole_ns(build->unused.unknown_ns),
					    capacity_ns(build)) >= WORTH_PERCENT;
	struct strbuf *text = &page->text;

	strbuf__printf(text,
		       "In %s the build used %s%s of CPU time: %.1f of %.3g CPU%s on average.",
		       format_duration(wall_ns(build)).text, may_be_more ? "at least " : "",
		       format_duration(build->cpu_ns).text,
		       (double)build->cpu_ns / (double)wall_ns(build), build->capacity,
		       build->capacity == 1 ? "" : "s");
	add_limits(page);
	if (percent_of(build->runnable_ns, build->cpu_ns) >= WORTH_PERCENT) {
		strbuf__printf(text, " Its steps waited %s for a CPU",
			       format_duration(build->runnable_ns).text);
		if (build->throttled_ns)
			strbuf__printf(text, ", %s of that throttled by a quota",
				       format_duration(build->throttled_ns).text);
		strbuf__putc(text, '.');
	}
	wrap_paragraph(&page->out, text, 0);
}

static void list_steps(struct page *page)
{
	const struct build *build = page->build;
	const size_t shown = MIN(build->steps.count, STEPS_SHOWN);
	struct strbuf *out = &page->out;
	uint64_t rest_ns = 0;

	if (!shown)
		return;
	strbuf__printf(out, "\nThe slowest steps\n%8s %8s %8s %8s %7s  %-10s  STEP\n", "TIME",
		       "CPU", "ALONE", "START", "PID", "MOSTLY");
	for (size_t i = 0; i < shown; i++) {
		const struct build_step *step = build->steps.items[i];
		const struct process_row *process = step->process;
		char pid[sizeof("4294967295")] = "-";

		if (process->label.pid)
			snprintf(pid, sizeof(pid), "%" PRIu32, process->label.pid);
		strbuf__printf(
			out, "%8s %8s %8s %8s %7s  %-10s  ", format_duration(step->total_ns).text,
			format_duration(state_times__on_cpu(&process->times)).text,
			format_duration(step->alone_ns).text,
			process->start_ns ?
				format_duration(process->start_ns - page->info->start_ns).text :
				"-",
			pid, step->total_ns ? cause_kind__name(build_step__cause(step)) : "-");
		escape__terminal_ends(out, name_of(page, process), SCREEN_COLUMNS - STEP_MARGIN);
		strbuf__putc(out, '\n');
	}
	for (size_t i = shown; i < build->steps.count; i++)
		rest_ns += build->steps.items[i]->total_ns;
	if (build->steps.count > shown)
		strbuf__printf(out, "%8s  in %s; --all lists them\n", format_duration(rest_ns).text,
			       format_counted(build->steps.count - shown, "more step").text);
}

/* The longest of those that come after another in that order, or of all for NULL. */
static const struct build_step *next_alone(const struct build *build,
					   const struct build_step *after)
{
	const struct build_step *next = NULL;

	for (const struct build_step *step = build->all;
	     step < build->all + build->processes.rows.count; step++) {
		const bool is_after = !after || step->alone_ns < after->alone_ns ||
				      (step->alone_ns == after->alone_ns && step > after);

		if (is_after && (!next || step->alone_ns > next->alone_ns))
			next = step;
	}
	return next;
}

static void describe_serial_part(struct page *page)
{
	const struct build *build = page->build;
	const struct build_step *step = NULL;

	if (!build->serial_ns) {
		strbuf__puts(&page->text, "No step was ever under way alone.");
		return;
	}
	strbuf__printf(&page->text, "The serial part, with one step under way, is %s (%s)",
		       format_duration(build->serial_ns).text,
		       format_share(build->serial_ns, wall_ns(build)).text);
	for (int i = 0; i < SERIAL_SHOWN && (step = next_alone(build, step)); i++) {
		if (percent_of(step->alone_ns, build->serial_ns) < WORTH_PERCENT)
			break;
		strbuf__printf(&page->text, "%s %s for %s", i ? "," : ":",
			       name_of(page, step->process), format_duration(step->alone_ns).text);
	}
	strbuf__putc(&page->text, '.');
}

/* A CPU that the build has no work for is idle only if nobody else has any. */
static void describe_idleness(struct page *page)
{
	const struct replay_opts *opts = page->build->replay->opts;
	const struct unused *unused = &page->build->unused;
	const struct capture_info *info = page->info;
	struct strbuf *text = &page->text;

	if (info->whole_machine)
		strbuf__printf(text, " Of that, %s stood idle and other tasks had %s.",
			       format_duration(whole_ns(unused->idle_ns)).text,
			       format_duration(whole_ns(unused->others_ns)).text);
	else if (!info->affinity || info->idle_ns == INFO_UNKNOWN || opts->from.text ||
		 opts->to.text)
		strbuf__puts(text,
			     " Whether those CPUs stood idle or ran other tasks takes record -a.");
	else if (!info->idle_ns)
		strbuf__puts(
			text,
			" But other tasks had that: the kernel counted no idle time on its CPUs.");
	else if ((double)info->idle_ns < unused->total_ns / 2)
		strbuf__printf(
			text,
			" But other tasks had most of that: the kernel counted only %s of idle time on its CPUs.",
			format_duration(info->idle_ns).text);
	else
		strbuf__printf(
			text,
			" The kernel counted %s of idle time on its CPUs; record -a tells when.",
			format_duration(info->idle_ns).text);
}

static void describe_unused(struct page *page)
{
	const struct build *build = page->build;
	const uint64_t unused_ns = whole_ns(build->unused.total_ns);
	const uint64_t unknown_ns = whole_ns(build->unused.unknown_ns);
	struct strbuf *text = &page->text;

	strbuf__putc(&page->out, '\n');
	describe_serial_part(page);
	wrap_paragraph(&page->out, text, 0);
	if (percent_of(unused_ns, capacity_ns(build)) < 1) {
		strbuf__printf(text, "The build %s under 1%% of its CPUs' time unused.",
			       percent_of(unknown_ns, capacity_ns(build)) < 1 ?
				       "left" :
				       "was seen to leave");
	} else {
		strbuf__printf(text, "For want of work the build left %s of CPU time unused (%s).",
			       format_duration(unused_ns).text,
			       format_share(unused_ns, capacity_ns(build)).text);
		describe_idleness(page);
	}
	if (percent_of(unknown_ns, capacity_ns(build)) >= 1)
		strbuf__printf(text, " Up to %s more is unknown.",
			       format_duration(unknown_ns).text);
	if (build->usual_demand && build->usual_demand + 1 <= build->capacity)
		strbuf__printf(text,
			       " It seldom had work for more than %s: more jobs (-j) may help.",
			       format_counted(build->usual_demand, "CPU").text);
	wrap_paragraph(&page->out, text, 0);
}

static void add_awaited(struct page *page, const struct stretch *stretch)
{
	const uint64_t length_ns = stretch->to_ns - stretch->from_ns;
	struct strbuf *text = &page->text;
	const char *before = "";

	if (!stretch->steps)
		strbuf__puts(text, "no step that was seen");
	if (stretch->top[0].ns * 2 <= length_ns && stretch->steps > STRETCH_STEPS) {
		strbuf__puts(text, format_counted(stretch->steps, "step").text);
		if (stretch->under)
			strbuf__printf(text, " under %s", name_of(page, stretch->under));
		before = "; longest ";
	}
	for (size_t i = 0; i < STRETCH_STEPS && stretch->top[i].step; i++, before = ", ") {
		if (i && percent_of(stretch->top[i].ns, length_ns) < WORTH_PERCENT)
			break;
		strbuf__printf(text, "%s%s (%s)", before,
			       name_of(page, stretch->top[i].step->process),
			       format_duration(stretch->top[i].ns).text);
	}
}

static void list_stretch(struct page *page, const struct stretch *stretch)
{
	struct strbuf *out = &page->out;
	const size_t start = out->size;

	strbuf__printf(out, "%8s %8s %5.1f %8s ",
		       format_duration(stretch->from_ns - page->info->start_ns).text,
		       format_duration(stretch->to_ns - stretch->from_ns).text,
		       MAX(stretch__busy_cpus(stretch, page->build), 0.0),
		       format_duration(whole_ns(stretch->unused.total_ns)).text);
	if (page->info->whole_machine)
		strbuf__printf(out, "%8s ",
			       format_duration(whole_ns(stretch->unused.idle_ns)).text);
	strbuf__putc(out, ' ');
	add_awaited(page, stretch);
	wrap_paragraph(out, &page->text, out->size - start);
}

static bool is_among_largest(const struct build *build, const struct stretch *stretch)
{
	size_t larger = 0;

	vec__for_each(&build->stretches, other)
		larger += (COMPARE(other->unused.total_ns, stretch->unused.total_ns) ?:
				   COMPARE(stretch, other)) > 0;
	return larger < STRETCHES_SHOWN;
}

static void list_stretches(struct page *page)
{
	const struct build *build = page->build;

	if (!build->stretches.count)
		return;
	strbuf__printf(
		&page->out,
		"\nStretches with work for fewer than %.3g CPU%s\n%8s %8s %5s %8s %s WAITED FOR\n",
		build->full, build->full == 1 ? "" : "s", "START", "TIME", "BUSY", "UNUSED",
		page->info->whole_machine ? "    IDLE " : "");
	vec__for_each(&build->stretches, stretch) {
		if (is_among_largest(build, stretch))
			list_stretch(page, stretch);
	}
	if (build->stretches.count > STRETCHES_SHOWN)
		strbuf__printf(&page->out, "  + %zu smaller; --idle lists all\n",
			       build->stretches.count - STRETCHES_SHOWN);
}

int print_steps(FILE *file, const struct build *build)
{
	struct page page = { build, build->replay->info };
	int err;

	describe_build(&page);
	list_steps(&page);
	describe_unused(&page);
	list_stretches(&page);
	err = print_text(file, &page.out);
	strbuf__free(&page.text);
	strbuf__free(&page.out);
	return err;
}
