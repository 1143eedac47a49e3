/* Findings in words, as commands, and as rows. */
#include <inttypes.h>

#include "analysis/analysis.h"
#include "analysis/findings.h"
#include "base/escape.h"

static const struct {
	const char *name, *title, *unit;
} kinds[FINDING_KINDS] = {
	[FINDING_CPU] = { "cpu", "CPU starvation", "wait" },
	[FINDING_LOCK] = { "lock", "Contended lock", "wait" },
	[FINDING_IO] = { "io", "Slow I/O", "wait" },
	[FINDING_FAULTS] = { "faults", "Page fault storm", "fault" },
	[FINDING_SOFTIRQS] = { "softirqs", "Softirq storm", "softirq" },
	[FINDING_IRQS] = { "irqs", "Interrupt storm", "interrupt" },
};

static const struct column columns[] = {
	{ "kind", "KIND", VALUE_TEXT },
	{ "lost_ns", "LOST", VALUE_DURATION },
	{ "count", "COUNT", VALUE_COUNT },
	{ "threads", "THREADS", VALUE_COUNT },
	{ "culprit", "CULPRIT", VALUE_TEXT },
	{ "culprit_ns", NULL, VALUE_DURATION },
	{ "device", "DISK", VALUE_TEXT, COLUMN_SPARSE },
	{ "inferred", NULL, VALUE_BOOL },
	WORST_TASK_COLUMNS,
	{ "max_ns", "MAX", VALUE_DURATION },
	{ "max_at_ns", "MAX AT", VALUE_TIME },
	{ "max_end_ns", "UNTIL", VALUE_TIME },
	{ "summary", NULL, VALUE_TEXT },
	{ "command", NULL, VALUE_TEXT },
};
static const struct table table = { TABLE("findings", columns) };

static void add_victims(const struct finding *finding, struct strbuf *out)
{
	const char *name = task_label__shown(&finding->victim);

	if (finding->threads == 1)
		strbuf__puts(out, name);
	else if (finding->one_name)
		strbuf__printf(out, "%s x%s", name, format_count(finding->threads).text);
	else
		strbuf__printf(out, "%s and %s more", name,
			       format_count(finding->threads - 1).text);
}

void finding__describe(const struct finding *finding, const struct names *names, size_t path_max,
		       struct strbuf *out)
{
	const struct short_text share = format_share(finding->culprit_ns, finding->lost_ns);
	const char *culprit = finding->culprit.text;

	strbuf__printf(out, "%s%s: ", kinds[finding->kind].title,
		       finding->inferred ? " (inferred)" : "");
	add_victims(finding, out);
	strbuf__printf(out, " lost %s to %s %s%s", format_duration(finding->lost_ns).text,
		       format_count(finding->count).text, kinds[finding->kind].unit,
		       plural(finding->count));
	wait_place__describe(&finding->place, names, path_max, out);
	if (*culprit && finding->kind != FINDING_CPU)
		strbuf__printf(out, ", %s of it %s", share.text, culprit);
	else if (!strcmp(culprit, IDLE_LABEL))
		strbuf__printf(out, ", %s beside an idle CPU (a quota?)", share.text);
	else if (*culprit)
		strbuf__printf(out, ", %s of it behind %s", share.text, culprit);
	strbuf__putc(out, '.');
}

void finding__command(const struct finding *finding, const struct replay *replay,
		      struct strbuf *out)
{
	const struct task_label *victim = &finding->victim;

	strbuf__printf(out, "weft why --%s %" PRIu32 " --from ", victim->tid ? "tid" : "task",
		       victim->tid ?: victim->id);
	strbuf__seconds(out, finding->worst.from_ns - replay->info->start_ns);
	strbuf__puts(out, " --to ");
	strbuf__seconds(out, finding->worst.to_ns - replay->info->start_ns);
	strbuf__putc(out, ' ');
	escape__shell_path(out, replay->opts->path);
}

/* What a row's cells point at. */
struct words {
	struct strbuf call, summary, command;
};

static int emit_words(const struct replay *replay, const struct finding *finding,
		      struct words *words, struct sink *sink)
{
	const char *culprit = words->call.size ? strbuf__text(&words->call) : finding->culprit.text;
	const uint32_t device = finding->place.device;
	struct short_text spare;
	const struct cell cells[] = {
		cell__text(kinds[finding->kind].name),
		cell__number(finding->lost_ns),
		cell__number(finding->count),
		cell__number(finding->threads),
		cell__text(*culprit ? culprit : NULL),
		cell__unless(finding->culprit_ns, 0),
		cell__text(device ? number_label(replay->names, NAME_DEVICE, device, &spare) :
				    NULL),
		cell__number(finding->inferred),
		WORST_TASK_CELLS(&finding->victim),
		cell__number(finding->worst.lost_ns),
		cell__number(finding->worst.from_ns),
		cell__number(finding->worst.to_ns),
		cell__text(strbuf__text(&words->summary)),
		cell__text(strbuf__text(&words->command)),
	};
	int err = words->call.err ?: words->summary.err ?: words->command.err;

	return err ?: sink__row(sink, cells);
}

static int emit(const struct replay *replay, const struct finding *finding, struct sink *sink)
{
	struct words words = { 0 };
	int err;

	if (finding->place.call.syscall == WAIT_IN_FAULT)
		strbuf__puts(&words.call, "page faults");
	else if (finding->place.call.syscall != SYSCALL_NONE)
		call__describe(&finding->place.call, replay->names, SIZE_MAX, &words.call);
	finding__describe(finding, replay->names, SIZE_MAX, &words.summary);
	finding__command(finding, replay, &words.command);
	err = emit_words(replay, finding, &words, sink);
	strbuf__free(&words.call);
	strbuf__free(&words.summary);
	strbuf__free(&words.command);
	return err;
}

int analyze_findings(struct replay *replay, struct sink *sink)
{
	struct finding_list list = { 0 };
	struct finder *finder;
	int err = finder__new(replay, &finder);

	replay__expect(replay, FAMILY_SCHED);
	if (!err) {
		const struct watcher watcher = finder__watcher(finder);

		err = replay__run(replay, watcher.observer, watcher.ctx);
	}
	err = err ?: finder__conclude(finder, &list) ?: sink__begin(sink, &table);
	vec__for_each(&list.findings, finding)
		err = err ?: emit(replay, finding, sink);
	vec__free(&list.findings);
	finder__delete(finder);
	return err ?: sink__end(sink);
}
