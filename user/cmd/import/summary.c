#include "cmd/import/summary.h"

#include "base/log.h"
#include "base/strbuf.h"
#include "base/units.h"
#include "base/util.h"

/* A few wakers are unknown in any trace, as it begins. */
#define UNKNOWN_WAKERS_ONE_IN 10

enum question {
	QUESTION_RUNNING,
	QUESTION_WAITS,
	QUESTION_WAKERS,
	QUESTION_FORKS,
	QUESTION_INTERRUPTS,
	QUESTION_SYSCALLS,
	QUESTION_DISKS,
	QUESTION_SAMPLES,
	QUESTION_WAIT_STACKS,
	QUESTIONS,
};

/* With the events that answer each, as trace-cmd, LTTng and perf take them. */
static const struct {
	const char *text, *ftrace, *lttng, *perf;
} questions[] = {
	[QUESTION_RUNNING] = { "who ran", "sched_switch", "sched_switch",
			       "sched:sched_switch, with -a or with --switch-events --sample-cpu" },
	[QUESTION_WAITS] = { "how long tasks waited", "sched_waking too", "sched_waking too",
			     "sched:sched_waking too, with -a" },
	[QUESTION_WAKERS] = { "who woke them",
			      "sched_waking; a text needs its flags too (trace-cmd report -l)",
			      "sched_waking, irq_* and timer_hrtimer_expire_*",
			      "sched:sched_waking, and import perf.data rather than its text" },
	[QUESTION_FORKS] = { "who started whom", "task_newtask and sched_process_*",
			     "sched_process_*", "perf script --show-task-events" },
	[QUESTION_INTERRUPTS] = { "what interrupts took", "irq and irq_vectors",
				  "irq_* and *_irq_vectors_*", "irq:* and irq_vectors:*" },
	[QUESTION_SYSCALLS] = { "what syscalls took", "raw_syscalls", "--syscall --all",
				"raw_syscalls:*" },
	[QUESTION_DISKS] = { "what disks did", "block", "block_*", "block:*" },
	[QUESTION_SAMPLES] = { "which functions ran", .perf = "cycles or cpu-clock, with -g" },
	[QUESTION_WAIT_STACKS] = { "in which functions tasks waited",
				   .perf = "sched:sched_switch with -g" },
};

/* NULL if there is nothing to enable. */
static const char *remedy_for(enum question question, enum import_format format)
{
	if (format == IMPORT_PERF_DATA && question == QUESTION_FORKS)
		return NULL;
	if (format == IMPORT_PERF_DATA || format == IMPORT_PERF_SCRIPT)
		return questions[question].perf;
	return format == IMPORT_CTF ? questions[question].lttng : questions[question].ftrace;
}

static bool answers(const struct trace_totals *trace, enum question question)
{
	const uint64_t *has = trace->of_kind;

	switch (question) {
	case QUESTION_RUNNING:
		return has[TRACE_SWITCHES] && !trace->misses_arrivals;
	case QUESTION_WAITS:
		return has[TRACE_SWITCHES] && !trace->misses_arrivals && !trace->misses_wakeups;
	case QUESTION_WAKERS:
		return has[TRACE_SWITCHES] &&
		       trace->unknown_wakers * UNKNOWN_WAKERS_ONE_IN < trace->wakes;
	case QUESTION_FORKS:
		return has[TRACE_FORKS];
	case QUESTION_INTERRUPTS:
		return has[TRACE_IRQS] || has[TRACE_SOFTIRQS];
	case QUESTION_SYSCALLS:
		return has[TRACE_SYSCALLS];
	case QUESTION_SAMPLES:
		return has[TRACE_SAMPLES];
	case QUESTION_WAIT_STACKS:
		return has[TRACE_WAIT_STACKS] && trace->wakes;
	default:
		return has[TRACE_DISKS];
	}
}

static void tell_questions(const struct import_outcome *outcome)
{
	struct strbuf text = { 0 };

	for (enum question i = 0; i < QUESTIONS; i++) {
		if (answers(&outcome->trace, i))
			strbuf__printf(&text, "%s%s", text.size ? ", " : "", questions[i].text);
	}
	if (text.size)
		log_info("it tells %s", strbuf__text(&text));
	strbuf__free(&text);
	for (enum question i = 0; i < QUESTIONS; i++) {
		const char *remedy = remedy_for(i, outcome->format);

		if (remedy && !answers(&outcome->trace, i))
			log_info("it does not tell %s. Unless there was none of that, enable %s",
				 questions[i].text, remedy);
	}
}

static void warn_of_branches(const struct trace_totals *trace)
{
	if (trace->timeless)
		log_warning("branches without a time count as 1ns each (%s of them)",
			    format_count(trace->timeless).text);
	if (trace->raised)
		log_warning("branches earlier than their thread's last took its time (%s of them)",
			    format_count(trace->raised).text);
}

static void warn_of_events(const struct trace_totals *trace)
{
	if (trace->raised)
		log_warning("events earlier than their CPU's last took its time (%s of them)",
			    format_count(trace->raised).text);
	if (trace->lost)
		log_warning("the trace has lost events, at least %s. What they hid is unknown",
			    format_count(trace->lost).text);
	if (trace->pauses)
		log_warning(
			"perf's --control may have turned it off in %s without any record. That time is unknown",
			format_counted(trace->pauses, "gap").text);
	if (trace->broken_switches)
		log_warning(
			"%s of %s switches do not follow from the one before. If the trace was filtered by task, trust only those tasks' times",
			format_count(trace->broken_switches).text,
			format_count(trace->of_kind[TRACE_SWITCHES]).text);
	if (trace->unnamed_syscalls)
		log_warning(
			"some syscalls have numbers for names. Give the traced machine's --arch");
}

static void add_count(struct strbuf *text, uint64_t count, const char *one, const char *many)
{
	if (count)
		strbuf__printf(text, "%s %s, ", format_count(count).text, count == 1 ? one : many);
}

void import_outcome__tell(const struct import_outcome *outcome, const char *path)
{
	const struct trace_totals *trace = &outcome->trace;
	const struct import_totals *input = &outcome->input;
	struct strbuf text = { 0 };

	if (trace->branches)
		warn_of_branches(trace);
	else
		warn_of_events(trace);
	add_count(&text, trace->branches, "branch", "branches");
	add_count(&text, trace->events, "event read", "events read");
	add_count(&text, trace->threads, "thread", "threads");
	add_count(&text, input->decoder_errors, "decoder error", "decoder errors");
	add_count(&text, input->bad_lines, "unreadable line", "unreadable lines");
	add_count(&text, input->other_lines, "line of another event skipped",
		  "lines of other events skipped");
	add_count(&text, input->other_events, "other event skipped", "other events skipped");
	log_info("%s: %s%s", path, strbuf__text(&text), format_size(outcome->capture.bytes).text);
	strbuf__free(&text);
	if (trace->events)
		tell_questions(outcome);
}
