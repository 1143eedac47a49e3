#include "text/outliers.h"

#include "base/escape.h"
#include "text/cause_words.h"
#include "text/paragraph.h"
#include "text/tables/printer.h"

#define PATH_WIDTH 48

static void head_group(const struct outliers *outliers, size_t group, struct strbuf *text)
{
	const struct outlier *slowest = NULL;
	bool one_task = true;
	size_t count = 0;

	vec__for_each(&outliers->slowest, outlier) {
		if (outlier->group != group)
			continue;
		if (!count++)
			slowest = outlier;
		one_task &= outlier__cause(outlier)->tasks.top ==
			    outlier__cause(slowest)->tasks.top;
	}
	if (!slowest)
		return;
	if (outliers->slowest.count == 1)
		strbuf__puts(text, "In the slowest, ");
	else if (one_task)
		strbuf__printf(text, "In %zu of the %zu slowest, ", count, outliers->slowest.count);
	else
		strbuf__printf(text, "%zu of the %zu slowest have a like cause. In the first, ",
			       count, outliers->slowest.count);
	cause__describe(outlier__cause(slowest), &slowest->explanation, text);
	cause__describe_waiter(outlier__cause(slowest), &slowest->explanation, text);
	strbuf__putc(text, '.');
	explanation__mention_cpu_waits(&slowest->explanation, text);
}

static void list_group(const struct outliers *outliers, size_t group, struct strbuf *out)
{
	struct strbuf command = { 0 };

	strbuf__puts(out, "    TIME   MEDIAN   RATIO  SHARE  THREAD\n");
	vec__for_each(&outliers->slowest, outlier) {
		const uint64_t ns = outlier__ns(outlier);

		if (outlier->group != group)
			continue;
		strbuf__printf(out, "%8s ", format_duration(ns).text);
		if (outlier->median_ns)
			strbuf__printf(out, "%8s %6.1fx", format_duration(outlier->median_ns).text,
				       (double)ns / (double)outlier->median_ns);
		else
			strbuf__printf(out, "%8s %7s", "-", "-");
		strbuf__printf(out, " %6s  ",
			       format_share(outlier__cause(outlier)->total_ns, ns).text);
		path_task__describe(&command, outlier->explanation.subject);
		escape__terminal(out, strbuf__text(&command));
		if (outlier->spans > 1)
			strbuf__printf(out, ", and %zu more in the same event", outlier->spans - 1);
		if (outlier->arguments) {
			strbuf__puts(out, "\n          arguments: ");
			escape__terminal(out, outlier->arguments);
		}
		strbuf__puts(out, "\n          ");
		command.size = 0;
		outlier__command(outlier, &command);
		escape__terminal(out, strbuf__text(&command));
		strbuf__putc(out, '\n');
		command.size = 0;
	}
	strbuf__putc(out, '\n');
	out->err = out->err ?: command.err;
	strbuf__free(&command);
}

static bool is_first_of_thread(const struct outliers *outliers, const struct outlier *outlier)
{
	for (const struct outlier *slower = outliers->slowest.items; slower < outlier; slower++) {
		if (!slower->is_life && slower->query.subject == outlier->query.subject)
			return false;
	}
	return true;
}

static void say_what_was_measured(const struct outliers *outliers, struct strbuf *text)
{
	const uint64_t spans = outliers->spans - outliers->lives;
	const char *before = ". Taken as idle: ";

	strbuf__puts(text, "Chosen from ");
	if (outliers->lives)
		strbuf__printf(text, "the whole time of %s short-lived process%s, and ",
			       format_count(outliers->lives).text,
			       outliers->lives == 1 ? "" : "es");
	strbuf__printf(text, "%s ", format_count(spans).text);
	if (outliers__are_calls(outliers)) {
		strbuf__printf(text, "call%s of %s.", plural(outliers->spans),
			       outliers->opts->syscall ?: outliers->opts->function);
		if (outliers->unfinished)
			strbuf__printf(text, " Left out: %s whose end was not seen.",
				       format_count(outliers->unfinished).text);
		return;
	}
	strbuf__printf(text, "busy span%s between idle waits", plural(spans));
	vec__for_each(&outliers->slowest, outlier) {
		if (outlier->is_life || !is_first_of_thread(outliers, outlier))
			continue;
		strbuf__puts(text, before);
		before = ", ";
		if (outlier->idle.syscall == SYSCALL_NONE)
			strbuf__puts(text, outlier->median_ns ? "any sleep" : "nothing");
		else
			operation__describe(&outlier->idle, outliers->replay->names, PATH_WIDTH,
					    text);
		strbuf__printf(text, " for tid %u", outlier->explanation.subject->label.tid);
	}
	strbuf__putc(text, '.');
}

int print_outliers(FILE *file, const struct outliers *outliers)
{
	struct strbuf out = { 0 }, text = { 0 };
	int err;

	for (size_t group = 1; group <= outliers->groups; group++) {
		head_group(outliers, group, &text);
		wrap_paragraph(&out, &text, 0);
		list_group(outliers, group, &out);
	}
	say_what_was_measured(outliers, &text);
	wrap_paragraph(&out, &text, 0);
	err = print_text(file, &out);
	strbuf__free(&text);
	strbuf__free(&out);
	return err;
}
