#include "output/outliers.h"

#include "base/escape.h"
#include "output/explanation.h"
#include "output/paragraph.h"
#include "output/printer.h"

#define PATH_WIDTH 48

static void head_group(const struct outliers *outliers, size_t group, struct strbuf *text)
{
	const struct outlier *slowest = NULL;
	size_t count = 0;

	vec__for_each(&outliers->slowest, outlier) {
		if (outlier->group == group && !count++)
			slowest = outlier;
	}
	if (!slowest)
		return;
	if (outliers->slowest.count == 1)
		strbuf__puts(text, "In the slowest, ");
	else
		strbuf__printf(text, "In %zu of the %zu slowest, ", count, outliers->slowest.count);
	cause__describe(outlier__cause(slowest), &slowest->explanation, text);
	cause__describe_waiter(outlier__cause(slowest), &slowest->explanation, text);
	strbuf__putc(text, '.');
}

static void list_group(const struct outliers *outliers, size_t group, struct strbuf *out)
{
	struct strbuf command = { 0 };

	strbuf__puts(out, "    TIME   MEDIAN   RATIO  SHARE  THREAD\n");
	vec__for_each(&outliers->slowest, outlier) {
		const struct task_label *label = &outlier->explanation.subject->label;
		const uint64_t ns = outlier__ns(outlier);

		if (outlier->group != group)
			continue;
		strbuf__printf(out, "%8s %8s %6.1fx %6s  ", format_duration(ns).text,
			       format_duration(outlier->median_ns).text,
			       (double)ns / (double)outlier->median_ns,
			       format_share(outlier__cause(outlier)->total_ns, ns).text);
		escape__terminal(out, task_label__shown(label));
		strbuf__printf(out, " (tid %u)\n          ", label->tid);
		command.size = 0;
		outlier__command(outlier, &command);
		escape__terminal(out, strbuf__text(&command));
		strbuf__putc(out, '\n');
	}
	strbuf__putc(out, '\n');
	out->err = out->err ?: command.err;
	strbuf__free(&command);
}

static bool is_first_of_thread(const struct outliers *outliers, const struct outlier *outlier)
{
	for (const struct outlier *slower = outliers->slowest.items; slower < outlier; slower++) {
		if (slower->query.subject == outlier->query.subject)
			return false;
	}
	return true;
}

static void say_what_was_measured(const struct outliers *outliers, struct strbuf *text)
{
	strbuf__printf(text, "Chosen from %s ", format_count(outliers->spans).text);
	if (outliers__are_calls(outliers)) {
		strbuf__printf(text, "call%s of %s.", plural(outliers->spans),
			       outliers->opts->syscall ?: outliers->opts->function);
		return;
	}
	strbuf__printf(text, "busy span%s between idle waits. Taken as idle",
		       plural(outliers->spans));
	vec__for_each(&outliers->slowest, outlier) {
		if (!is_first_of_thread(outliers, outlier))
			continue;
		strbuf__puts(text, outlier == outliers->slowest.items ? ": " : ", ");
		if (outlier->idle.syscall == SYSCALL_NONE)
			strbuf__puts(text, "any sleep");
		else
			call__describe(&outlier->idle, outliers->replay->names, PATH_WIDTH, text);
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
