#include "import/perf_script/perf_script.h"

#include <errno.h>
#include <inttypes.h>

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "import/perf_script/events.h"
#include "import/perf_script/line.h"

#define REPORTS_MAX 5
#define REMEDY	    "Make the text with: " PERF_SCRIPT_COMMAND
#define REMEDIES \
	"Make the text with perf script, or for a processor's trace with: " PERF_SCRIPT_COMMAND

/* So many branches without flags, and none with, are no accident. The rest may take minutes. */
#define FLAGLESS_MAX 1000

struct report {
	uint64_t number;
	const char *problem;
};

struct reading {
	const char *name;
	struct trace *trace;
	struct import_totals *totals;
	uint64_t flagless;
	bool in_other_event;

	/* Held back, so that input of the wrong kind gets one error and not one for each line. */
	struct report reports[REPORTS_MAX];
};

static bool is_branch(const struct perf_line *line)
{
	return line->kind == PERF_LINE_BRANCH || line->kind == PERF_LINE_NO_FLAGS;
}

bool perf_script__is_signature(struct slice text)
{
	struct perf_line line;

	perf_line__parse(&line, text);
	return is_branch(&line) || script_events__is_event(&line);
}

/* Among branches, other events are skipped. */
static bool has_only_events(struct slice start)
{
	bool has_events = false;

	while (!slice__is_empty(start)) {
		struct perf_line line;

		perf_line__parse(&line, slice__take_line(&start));
		if (is_branch(&line) || line.kind == PERF_LINE_ERROR)
			return false;
		has_events |= script_events__is_event(&line);
	}
	return has_events;
}

static int add_gap(struct reading *reading, const struct perf_line *line)
{
	return trace__add_gap(reading->trace, line->has_thread ? &line->branch.thread : NULL);
}

static int add_bad_line(struct reading *reading, const struct perf_line *line, uint64_t number)
{
	const uint64_t earlier = reading->totals->bad_lines++;

	if (earlier < REPORTS_MAX)
		reading->reports[earlier] = (struct report){ number, line->problem };
	reading->flagless += line->kind == PERF_LINE_NO_FLAGS;
	return add_gap(reading, line);
}

static int add_line(struct reading *reading, const struct input_line *input)
{
	struct perf_line line = { PERF_LINE_BAD, "it is too long" };

	if (!input->too_long)
		perf_line__parse(&line, input->text);
	if (line.kind == PERF_LINE_NOTHING)
		return 0;
	reading->in_other_event = line.kind == PERF_LINE_OTHER_EVENT ||
				  (line.kind == PERF_LINE_FRAME && reading->in_other_event);
	if (reading->in_other_event) {
		reading->totals->other_lines++;
		return 0;
	}
	if (line.kind == PERF_LINE_BRANCH)
		return trace__add_branch(reading->trace, &line.branch);
	if (line.kind != PERF_LINE_ERROR)
		return add_bad_line(reading, &line, input->number);
	reading->totals->decoder_errors++;
	return add_gap(reading, &line);
}

static int refuse(const struct reading *reading)
{
	const struct report *first = &reading->reports[0];

	if (reading->flagless)
		return log_error(
			-EBADMSG,
			"%s lacks the flags column, which tells calls from returns. " REMEDY,
			reading->name);
	if (reading->totals->bad_lines)
		return log_error(
			-EBADMSG,
			"%s holds no branches, samples or tracepoints that can be read (line %" PRIu64
			": %s). " REMEDIES,
			reading->name, first->number, first->problem);
	return log_error(-ENODATA, "%s holds no branches, samples or tracepoints. " REMEDIES,
			 reading->name);
}

static void report_bad_lines(const struct reading *reading)
{
	const uint64_t count = reading->totals->bad_lines;

	for (size_t i = 0; i < MIN(count, REPORTS_MAX); i++)
		log_warning("%s: cannot read line %" PRIu64 ": %s", reading->name,
			    reading->reports[i].number, reading->reports[i].problem);
	if (count > REPORTS_MAX)
		log_warning("%s: cannot read %s more", reading->name,
			    format_count(count - REPORTS_MAX).text);
}

static int read_branches(struct import_job *job)
{
	const struct trace_totals *traced = trace__totals(job->trace);
	struct reading reading = { lines__name(job->lines), job->trace, &job->totals };
	struct input_line line;
	int err = 0;

	while (!err && (traced->branches || reading.flagless < FLAGLESS_MAX)) {
		err = lines__next(job->lines, &line);
		if (err <= 0)
			break;
		err = add_line(&reading, &line);
	}
	if (err)
		return err;
	if (!traced->branches)
		return refuse(&reading);
	report_bad_lines(&reading);
	return 0;
}

static int read_events(struct import_job *job)
{
	struct script_events events = { { job } };
	struct input_line input;
	int err;

	while ((err = lines__next(job->lines, &input)) > 0) {
		struct perf_line line = { PERF_LINE_BAD, "it is too long" };

		if (!input.too_long)
			perf_line__parse(&line, input.text);
		err = line.kind == PERF_LINE_BRANCH ? trace__add_branch(job->trace, &line.branch) :
						      script_events__add(&events, &input, &line);
		if (err)
			break;
	}
	err = err ?: script_events__finish(&events);
	script_events__clear(&events);
	return err;
}

int perf_script__read(struct import_job *job)
{
	struct slice start;

	return lines__peek(job->lines, &start) ?:
		       has_only_events(start)  ? read_events(job) :
						 read_branches(job);
}
