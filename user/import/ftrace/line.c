/*
 *	          bash-1234    (   1234) [002] d..2.  5678.901234: sched_switch: ...
 *	          bash-1234      2d..2.  5678.901234: sched_switch: ...
 *
 * The group's id and the flags may be missing. The second is from trace-cmd report -l.
 */
#include "import/ftrace/line.h"

#include <ctype.h>

#include "base/units.h"
#include "base/util.h"
#include "import/tracepoints.h"

/* systrace puts in the whole name of an app, and trace-cmd that of a buffer. */
#define LABEL_MAX   160
#define SECONDS_MAX (INT64_MAX / NSEC_PER_SEC - 1)

static bool skip_spaces(struct slice *text)
{
	const char *start = text->start;

	while (text->start != text->end && (*text->start == ' ' || *text->start == '\t'))
		text->start++;
	return text->start != start;
}

static bool take_group(struct slice *text, uint32_t *pid)
{
	uint64_t number;

	*pid = TRACE_ID_UNKNOWN;
	if (!slice__take(text, "("))
		return true;
	skip_spaces(text);
	if (slice__take_decimal(text, &number) && number <= INT32_MAX)
		*pid = (uint32_t)number;
	while (slice__take(text, "-"))
		;
	return slice__take(text, ")") && skip_spaces(text);
}

/* The column of these letters depends on the kernel, but no other has them. With -R they are bits. */
static enum trace_level level_of(struct slice flags)
{
	enum trace_level level = LEVEL_TASK;
	uint64_t bits;

	if (slice__take(&flags, "-0x") && slice__take_hex(&flags, &bits))
		return trace_level__from_flags(bits);
	if (!slice__has_only(flags, ".0123456789abcdefhlnpszBDHLNXZ"))
		return LEVEL_UNKNOWN;
	for (const char *at = flags.start; at != flags.end; at++) {
		if (*at == 'h' || *at == 'H' || *at == 'z' || *at == 'Z')
			return LEVEL_HARD;
		if (*at == 's')
			level = LEVEL_SOFTIRQ;
	}
	return level;
}

static bool take_cpu_and_flags(struct slice *text, uint64_t *cpu, enum trace_level *level)
{
	const bool has_brackets = slice__take(text, "[");

	if (!slice__take_decimal(text, cpu) || (has_brackets && !slice__take(text, "]")))
		return false;
	skip_spaces(text);
	*level = LEVEL_UNKNOWN;
	if (slice__is_empty(*text) || isdigit((unsigned char)*text->start))
		return has_brackets;
	*level = level_of(slice__take_word(text));
	return skip_spaces(text);
}

/* Returns the problem, or NULL. */
static const char *take_time(struct slice *text, uint64_t *time_ns)
{
	uint64_t seconds, unit = NSEC_PER_SEC;

	if (!slice__take_decimal(text, &seconds))
		return "it has no time";
	if (slice__starts_with(*text, "us"))
		return "it is in the latency format. Turn options/latency-format off";
	if (slice__starts_with(*text, ":"))
		return "its clock counts cycles or events, and not time. Set trace_clock to local, global, mono or boot";
	if (!slice__take(text, ".") || seconds > SECONDS_MAX)
		return "its time is not a number of seconds";
	*time_ns = seconds * NSEC_PER_SEC;
	while (!slice__is_empty(*text) && isdigit((unsigned char)*text->start) && (unit /= 10))
		*time_ns += (uint64_t)(*text->start++ - '0') * unit;
	return unit != NSEC_PER_SEC && slice__take(text, ":") ?
		       NULL :
		       "its time is not a number of seconds";
}

static void take_event(struct ftrace_line *line, struct slice text)
{
	struct slice word = slice__take_word(&text);

	if (!slice__ends_with(word, ":"))
		return;
	line->event = (struct slice){ word.start, word.end - 1 };
	line->fields = slice__trim(text);
}

/* Takes the name to end at the dash. Leaves the line alone if no ids and CPU follow that. */
static void parse_from(struct ftrace_line *line, struct slice text, const char *dash)
{
	struct slice rest = { dash + 1, text.end };
	struct trace_stamp at = { .thread.name = { text.start, dash } };
	const char *problem;
	uint64_t tid, cpu;

	if (!slice__take_decimal(&rest, &tid) || !skip_spaces(&rest) ||
	    !take_group(&rest, &at.thread.pid) || !take_cpu_and_flags(&rest, &cpu, &at.level))
		return;
	problem = take_time(&rest, &at.time_ns);
	if (!problem && (tid > INT32_MAX || cpu >= CPUS_MAX))
		problem = "its thread or its CPU is out of range";
	if (problem && line->kind == FTRACE_LINE_EVENT)
		return;
	at.thread.tid = (uint32_t)tid;
	at.thread.cpu = (uint16_t)cpu;
	if (slice__equals(at.thread.name, "<...>"))
		at.thread.name.end = at.thread.name.start;
	*line = (struct ftrace_line){ problem ? FTRACE_LINE_BAD : FTRACE_LINE_EVENT, problem, at };
	if (!problem)
		take_event(line, rest);
}

/* A name may look like anything, but is too short to hold the line's true columns as well. */
static void parse_event(struct ftrace_line *line, struct slice text)
{
	const size_t size = MIN(slice__size(text), LABEL_MAX);

	for (size_t i = 0; i < size && (i < COMM_SIZE || line->kind != FTRACE_LINE_EVENT); i++) {
		if (text.start[i] == '-')
			parse_from(line, text, text.start + i);
	}
}

/*
 *	CPU:2 [LOST 45 EVENTS]
 *	CPU:2 [45 EVENTS DROPPED]
 *	##### CPU 2 buffer started ####
 *
 * The last is for a full buffer, whose start was overwritten while other CPUs' were not.
 */
static bool parse_loss(struct ftrace_line *line, struct slice text)
{
	uint64_t cpu;

	if ((!slice__take(&text, "CPU:") && !slice__take(&text, "##### CPU ")) ||
	    !slice__take_decimal(&text, &cpu) || cpu >= CPUS_MAX)
		return false;
	line->at.thread.cpu = (uint16_t)cpu;
	if (slice__starts_with(text, " buffer started"))
		return true;
	if (!slice__take(&text, " ["))
		return false;
	slice__take(&text, "LOST ");
	slice__take_decimal(&text, &line->lost);
	return slice__starts_with(slice__trim(text), "EVENTS");
}

/* What trace-cmd and atrace print first, and the frames of a stack. */
static bool is_aside(struct slice text)
{
	static const char *const starts[] = {
		"#", "=>", "cpus=", "version = ", "capturing trace", "TRACE:",
	};

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		if (slice__starts_with(text, starts[i]))
			return true;
	}
	return slice__is_empty(text) ||
	       (slice__starts_with(text, "CPU ") && slice__ends_with(text, " is empty"));
}

void ftrace_line__parse(struct ftrace_line *line, struct slice text)
{
	*line = (struct ftrace_line){ FTRACE_LINE_FOREIGN,
				      "it does not begin with a task, a CPU and a time" };
	/* The kernel indents every name, so what begins in the first column is a comment. */
	if (!slice__starts_with(text, "#"))
		parse_event(line, slice__trim(text));
	if (line->kind != FTRACE_LINE_FOREIGN)
		return;
	if (parse_loss(line, slice__trim(text)))
		line->kind = FTRACE_LINE_LOSS;
	else if (is_aside(slice__trim(text)))
		line->kind = FTRACE_LINE_NOTHING;
}
