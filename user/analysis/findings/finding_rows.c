/* Findings in words, as commands, and as rows. */
#include <errno.h>
#include <inttypes.h>

#include "analysis/findings/findings.h"
#include "analysis/goroutines/sites.h"
#include "analysis/reports/reports.h"
#include "base/escape.h"
#include "query/command_names.h"

struct kind_words {
	const char *name, *title, *unit;
	const char *by; /* comes before the cgroup or the lock */
};

static const struct kind_words kinds[FINDING_KINDS] = {
	[FINDING_CPU] = { "cpu", "CPU starvation", "wait" },
	[FINDING_LOCK] = { "lock", "Contended lock", "wait" },
	[FINDING_IO] = { "io", "Slow I/O", "wait" },
	[FINDING_FAULTS] = { "faults", "Page fault storm", "fault" },
	[FINDING_SOFTIRQS] = { "softirqs", "Softirq storm", "softirq" },
	[FINDING_IRQS] = { "irqs", "Interrupt storm", "interrupt" },
	[FINDING_STALL] = { "stall", "Stall", "slow turn" },
	[FINDING_PAUSE] = { "pause", "Stop-the-world pause", "pause" },
	[FINDING_OOM_KILL] = { "oom-kill", "OOM kill", .by = "in the cgroup" },
	[FINDING_ACCEPT_QUEUE] = { "accept-queue", "Full accept queue", "attempt" },
	[FINDING_RETRANSMITS] = { "retransmits", "Retransmits", "retransmit" },
	[FINDING_SLOW_ENDPOINT] = { "slow-endpoint", "Slow endpoint", "slow request" },
};

static struct kind_words words_of(const struct finding *finding)
{
	static const struct kind_words imposed[CAUSE_KINDS] = {
		[CAUSE_THROTTLED] = { NULL, "Throttled", "wait",
				      "for the CPU quota of the cgroup" },
		[CAUSE_RECLAIM] = { NULL, "Memory reclaim", "stall", "at the limit of the cgroup" },
		[CAUSE_KERNEL_LOCK] = { NULL, "Contended kernel lock", "wait", "for" },
		[CAUSE_IO_LIMIT] = { NULL, "I/O limit", "wait", "for io.max of the cgroup" },
		[CAUSE_DIRTY_PAGES] = { NULL, "Too many dirty pages", "pause", "in the cgroup" },
		[CAUSE_FROZEN] = { NULL, "Frozen", "freeze", "of the cgroup" },
		[CAUSE_STEAL] = { NULL, "Steal time", "hypervisor pause" },
	};
	const enum cause_kind cause = cause_kind__of_restraint(finding->restraint.kind);
	struct kind_words words = imposed[cause];

	words.name = cause_kind__name(cause);
	return finding->kind == FINDING_IMPOSED ? words : kinds[finding->kind];
}

const char *finding__kind_name(const struct finding *finding)
{
	return words_of(finding).name;
}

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
	{ "max_began_earlier", NULL, VALUE_BOOL },
	{ "summary", NULL, VALUE_TEXT },
	{ "command", NULL, VALUE_TEXT },
	{ "max_title", NULL, VALUE_TEXT },
	{ "max_ended_by", NULL, VALUE_TEXT },
	{ "other_story", NULL, VALUE_TEXT },
	{ "endpoint", NULL, VALUE_TEXT },
	{ "max_request", NULL, VALUE_NUMBER },
	{ "max_callback", NULL, VALUE_TEXT },
	{ "max_function", NULL, VALUE_TEXT },
	{ "max_goroutine", NULL, VALUE_NUMBER },
	{ "max_name", "MAX NAME", VALUE_TEXT, COLUMN_SPARSE },
};
const struct table finding_table = { TABLE("findings", columns) };

static void add_victims(const struct finding *finding, struct strbuf *out)
{
	const char *name = *finding->title ? finding->title : task_label__shown(&finding->victim);

	if (finding->goroutine)
		strbuf__printf(out, "goroutines of %s", name);
	else if (finding->threads == 1)
		strbuf__printf(out, "%s%s", name,
			       finding->one_name ? "" : ", with its thread under other names,");
	else if (finding->one_name)
		strbuf__printf(out, "%s x%s", name, format_count(finding->threads).text);
	else
		strbuf__printf(out, "%s and %s more", name,
			       format_count(finding->threads - 1).text);
}

static void describe_stall(const struct finding *finding, struct strbuf *out)
{
	static const char *const parts[TURN_PARTS] = {
		[PART_WORK] = "running",
		[PART_FAULTS] = "in page faults",
		[PART_CPU_WAIT] = "waiting for a CPU",
		[PART_IO] = "waiting for I/O",
		[PART_IMPOSED] = "held back by the kernel",
		[PART_STOPPED] = "stopped by a signal or a debugger",
		[PART_HELD] = "held up",
		[PART_SLEEP] = "waiting",
	};

	if (finding->usual_ns)
		strbuf__printf(out, " (a usual one takes %s)",
			       format_duration(finding->usual_ns).text);
	strbuf__printf(out, ", mostly %s", parts[finding->part]);
}

static void describe_callback(const struct finding *finding, struct strbuf *out)
{
	if (!*finding->callback)
		return;
	strbuf__printf(out, " The callback %s blocked its event loop", finding->callback);
	if (*finding->function && strcmp(finding->function, finding->callback) != 0)
		strbuf__printf(out, ", in %s", finding->function);
	strbuf__putc(out, '.');
}

static void describe_endpoint(const struct finding *finding, struct strbuf *out)
{
	const struct short_text count = format_counted(finding->count, words_of(finding).unit);
	const char *endpoint = *finding->endpoint ? finding->endpoint : "?";
	const char *name = task_label__shown(&finding->victim);

	if (finding->kind == FINDING_ACCEPT_QUEUE)
		strbuf__printf(out,
			       "%s of %s dropped %s to connect, with a backlog limit of %" PRIu32
			       ".",
			       endpoint, name, count.text, finding->limit);
	else if (finding->kind == FINDING_RETRANSMITS)
		strbuf__printf(out, "connections to %s had %s.", endpoint, count.text);
	else
		strbuf__printf(out, "%s of %s lost %s to %s (a usual one takes %s).", endpoint,
			       name, format_duration(finding->lost_ns).text, count.text,
			       format_duration(finding->usual_ns).text);
}

static bool are_many_and_alike(const struct finding *finding)
{
	const uint64_t many = 20;

	return (finding->part == PART_WORK || finding->part >= PART_HELD) &&
	       finding->count >= many &&
	       finding->worst.lost_ns <= finding->lost_ns / finding->count * 2;
}

const char *finding__other_story(const struct finding *finding)
{
	if (finding->kind == FINDING_LOCK && finding->inferred)
		return "No stack names a lock, so it may also be a wait for another task's work.";
	if (finding->kind == FINDING_PAUSE && !finding->pause)
		return "It may also be one event that all of these threads waited for.";
	if (*finding->callback)
		return finding->usual_ns ?
			       NULL :
			       "The loop was hardly seen to turn, so it may also have had nothing else to do.";
	if (finding->kind == FINDING_STALL && are_many_and_alike(finding))
		return "They are many and alike, so it may also be a kind of request that always takes that long.";
	if (finding->kind == FINDING_STALL && finding->part == PART_HELD)
		return "That fits a lock, a pause of the whole process, and a wait for another thread's work.";
	if (finding->kind == FINDING_STALL && finding->pending)
		return "No task ended it, which fits both a lock that was never had and a sleep on purpose.";
	if (finding->kind == FINDING_STALL && finding->shares_work)
		return "Its threads share their work, so it may also be a job that held nobody up.";
	if (finding->kind == FINDING_SLOW_ENDPOINT)
		return "It may also be a request that asks for more, or that waits on purpose.";
	return NULL;
}

void finding__describe(const struct finding *finding, const struct names *names, size_t path_max,
		       struct strbuf *out)
{
	const struct short_text share = format_share(finding->culprit_ns, finding->lost_ns);
	const char *by = restraint__by(&finding->restraint, names);
	const struct kind_words words = words_of(finding);
	const char *culprit = finding->culprit.text;

	strbuf__printf(out, "%s%s: ", words.title, finding->inferred ? " (inferred)" : "");
	if (finding__is_of_endpoint(finding)) {
		describe_endpoint(finding, out);
		return;
	}
	add_victims(finding, out);
	if (finding->kind == FINDING_OOM_KILL)
		strbuf__printf(out, " %s killed for want of memory",
			       finding->threads > 1 ? "were" : "was");
	else
		strbuf__printf(out, " lost %s to %s", format_duration(finding->lost_ns).text,
			       format_counted(finding->count, words.unit).text);
	if (finding->kind == FINDING_STALL)
		describe_stall(finding, out);
	if (finding->goroutine)
		strbuf__printf(out, " for a mutex%s%s", *finding->site ? " in " : "",
			       finding->site);
	if (by && words.by)
		strbuf__printf(out, " %s %s", words.by, by);
	if (finding->restraint.kind == RESTRAINT_QUOTA && finding->threads > 1)
		strbuf__printf(out, ". For each CPU once, as in cpu.stat, that is %s",
			       format_duration(finding->culprit_ns).text);
	if (finding->pause)
		strbuf__puts(out, finding->pause == PAUSE_COLLECTION ? " for garbage collection" :
								       " at a safepoint");
	else
		wait_place__describe(&finding->place, names, path_max, out);
	if (*culprit && finding->kind != FINDING_CPU)
		strbuf__printf(out, ", %s of it %s", share.text, culprit);
	else if (!strcmp(culprit, IDLE_LABEL))
		strbuf__printf(out, ", %s beside an idle CPU", share.text);
	else if (*culprit)
		strbuf__printf(out, ", %s of it behind %s", share.text, culprit);
	strbuf__putc(out, '.');
	describe_callback(finding, out);
}

void finding__command(const struct finding *finding, const struct replay *replay,
		      struct strbuf *out)
{
	const struct task_label *victim = &finding->victim;

	if (finding->goroutine) {
		goroutine_range__command(&(struct goroutine_range){ finding->goroutine, victim->id,
								    finding->worst.from_ns,
								    finding->worst.to_ns },
					 replay, out);
		return;
	}
	strbuf__puts(out, "weft why");
	if (finding->request) {
		strbuf__printf(out, " --request %" PRIu64, finding->request);
	} else {
		task_label__add_option(victim, out);
		strbuf__puts(out, " --from ");
		replay__add_time(replay, finding->worst.from_ns, out);
		strbuf__puts(out, " --to ");
		replay__add_time(replay, finding->worst.to_ns, out);
	}
	strbuf__putc(out, ' ');
	escape__shell_path(out, replay->capture->path);
}

/* What a row's cells point at. */
struct words {
	struct strbuf operation, summary, command;
};

static int emit_words(const struct replay *replay, const struct finding *finding,
		      struct words *words, struct sink *sink)
{
	const char *culprit = words->operation.size ? strbuf__text(&words->operation) :
						      finding->culprit.text;
	const bool timed = finding->kind < FINDING_OOM_KILL ||
			   finding->kind == FINDING_SLOW_ENDPOINT;
	const uint32_t device = finding->place.device;
	struct short_text spare;
	const struct cell cells[] = {
		cell__text(words_of(finding).name),
		cell__if(timed, finding->lost_ns),
		cell__number(finding->count),
		cell__if(!finding__is_of_endpoint(finding) && !finding->goroutine,
			 finding->threads),
		cell__text(*culprit ? culprit : NULL),
		cell__unless(finding->culprit_ns, 0),
		cell__text(device ? number_label(replay->names, NAME_DEVICE, device, &spare) :
				    NULL),
		cell__number(finding->inferred),
		WORST_TASK_CELLS(&finding->victim),
		cell__if(timed || finding->request, finding->worst.lost_ns),
		cell__number(finding->worst.from_ns),
		cell__number(finding->worst.to_ns),
		cell__number(finding->worst.began_earlier),
		cell__text(strbuf__text(&words->summary)),
		cell__text(strbuf__text(&words->command)),
		cell__text(*finding->title ? finding->title : NULL),
		cell__text(*finding->worst.ender ? finding->worst.ender : NULL),
		cell__text(finding__other_story(finding)),
		cell__text(*finding->endpoint ? finding->endpoint : NULL),
		cell__unless(finding->request, 0),
		cell__text(*finding->callback ? finding->callback : NULL),
		cell__text(*finding->function ? finding->function : NULL),
		cell__unless(finding->goroutine, 0),
		cell__text(command_names__of_thread(replay->commands, &finding->victim,
						    finding->worst.to_ns)),
	};
	int err = words->operation.err || words->summary.err || words->command.err ? -ENOMEM : 0;

	if (err)
		return err;
	return sink__row(sink, cells);
}

static int emit(const struct replay *replay, const struct finding *finding, struct sink *sink)
{
	struct words words = { 0 };
	int err;

	if (finding__is_of_endpoint(finding))
		strbuf__puts(&words.operation, finding->endpoint);
	else if (finding->goroutine)
		strbuf__puts(&words.operation, finding->site);
	else if (finding->restraint.by)
		strbuf__puts(&words.operation,
			     restraint__by(&finding->restraint, replay->names) ?: "");
	else if (finding->place.operation.syscall == WAIT_IN_FAULT)
		strbuf__puts(&words.operation, "page faults");
	else if (finding->place.operation.syscall != SYSCALL_NONE)
		operation__describe(&finding->place.operation, replay->names, SIZE_MAX,
				    &words.operation);
	finding__describe(finding, replay->names, SIZE_MAX, &words.summary);
	finding__command(finding, replay, &words.command);
	err = emit_words(replay, finding, &words, sink);
	strbuf__free(&words.operation);
	strbuf__free(&words.summary);
	strbuf__free(&words.command);
	return err;
}

int finding_list__collect(struct finding_list *list, struct replay *replay)
{
	struct finder *finder;
	int err = finder__new(replay, &finder);

	replay__expect(replay, FAMILY_SCHED);
	replay__want_commands(replay);
	if (!err) {
		const struct watcher watcher = finder__watcher(finder);

		err = replay__run(replay, watcher.observer, watcher.ctx);
	}
	err = err ?: finder__conclude(finder, list);
	finder__delete(finder);
	return err;
}

int analyze_findings(struct replay *replay, struct sink *sink)
{
	struct finding_list list = { 0 };
	int err = finding_list__collect(&list, replay);

	if (!err)
		err = sink__begin(sink, &finding_table);
	vec__for_each(&list.findings, finding) {
		if (!err)
			err = emit(replay, finding, sink);
	}
	vec__free(&list.findings);
	if (err)
		return err;
	return sink__end(sink);
}
