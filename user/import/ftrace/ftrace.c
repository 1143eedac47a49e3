#include "import/ftrace/ftrace.h"

#include <errno.h>
#include <strings.h>

#include "base/units.h"
#include "base/util.h"
#include "base/vec.h"
#include "import/ftrace/fields.h"
#include "import/ftrace/line.h"

#define HEADER "# tracer:"

/* A loss is told before the event that ends it, and so before its time is known. */
struct pending_loss {
	bool is_pending;
	uint64_t count;
};

struct reading {
	struct import_job *job;
	const struct input_line *input;
	bool is_page;	 /* of HTML */
	bool is_outside; /* in the page, but not in its trace */
	bool in_message; /* whose text may have more lines */
	uint64_t latest_ns;
	struct pending_loss losses[CPUS_MAX];
};

static bool begins_page(struct slice text)
{
	static const char doctype[] = "<!doctype html";

	return slice__size(text) >= strlen(doctype) &&
	       !strncasecmp(text.start, doctype, strlen(doctype));
}

bool ftrace__is_signature(struct slice text)
{
	struct ftrace_line line;

	ftrace_line__parse(&line, text);
	return line.kind == FTRACE_LINE_EVENT || line.kind == FTRACE_LINE_BAD ||
	       slice__starts_with(text, HEADER) || begins_page(text);
}

static int refuse(const struct reading *reading, const char *problem)
{
	return import_job__refuse_line(reading->job, reading->input, problem);
}

static bool is_message(struct slice event)
{
	static const char *const events[] = { "tracing_mark_write", "print", "bprint", "bputs",
					      "console" };

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		if (slice__equals(event, events[i]))
			return true;
	}
	return false;
}

static int end_loss(struct reading *reading, const struct trace_stamp *at)
{
	const struct pending_loss loss = reading->losses[at->thread.cpu];

	if (!loss.is_pending)
		return 0;
	reading->losses[at->thread.cpu] = (struct pending_loss){ 0 };
	return trace__loss(reading->job->trace, at->thread.cpu, 0, at->time_ns, loss.count);
}

static int add_fields(struct reading *reading, const struct ftrace_line *line)
{
	const struct tracepoint *tracepoint = tracepoint__find(line->event);
	struct tracepoint_event event = { line->at, line->event };
	const enum fields_match match = tracepoint ? ftrace_fields__parse(tracepoint, line->fields,
									  event.fields) :
						     FIELDS_UNREADABLE;
	int err;

	if (!match && (!tracepoint || tracepoint->is_doubtful)) {
		reading->job->totals.other_events++;
		return 0;
	}
	if (!match)
		return refuse(reading, "the fields of its event are in no form that is known");
	if (match == FIELDS_READ_TO_THE_END && !reading->input->has_end)
		return refuse(reading, "it has no end");
	err = tracepoint__add(tracepoint, reading->job->trace, &event);
	return err == -ERANGE ? refuse(reading, "the id of a thread is out of range") : err;
}

static int add_event(struct reading *reading, const struct ftrace_line *line)
{
	if (line->at.time_ns + BACKWARDS_MAX_NS < reading->latest_ns)
		return refuse(reading, GOES_BACKWARDS);
	reading->latest_ns = MAX(reading->latest_ns, line->at.time_ns);
	reading->in_message = is_message(line->event);
	return end_loss(reading, &line->at) ?: add_fields(reading, line);
}

/*
 * A page has its trace in a script. In the oldest pages that is a string, whose lines are continued.
 * Returns false for a line that is no part of it.
 */
static bool take_from_page(struct reading *reading, struct slice *text)
{
	const struct slice trimmed = slice__trim(*text);

	if (slice__starts_with(trimmed, HEADER))
		reading->is_outside = false;
	else if (slice__starts_with(trimmed, "</script>") || slice__equals(trimmed, "\\n\";"))
		reading->is_outside = true;
	if (slice__ends_with(trimmed, "\\n\\"))
		text->end = trimmed.end - strlen("\\n\\");
	return !reading->is_outside;
}

static int add_line(struct reading *reading, struct slice text)
{
	struct ftrace_line line;

	if (!reading->is_page && !reading->latest_ns && begins_page(text))
		reading->is_page = reading->is_outside = true;
	if (reading->is_page && !take_from_page(reading, &text))
		return 0;
	if (memchr(text.start, '\r', slice__size(slice__trim(text))) && !reading->latest_ns)
		return refuse(reading, "lines must end in LF or CRLF, and not in CR alone");
	ftrace_line__parse(&line, text);
	switch (line.kind) {
	case FTRACE_LINE_EVENT:
		return add_event(reading, &line);
	case FTRACE_LINE_LOSS:
		reading->losses[line.at.thread.cpu].is_pending = true;
		reading->losses[line.at.thread.cpu].count += line.lost;
		return 0;
	case FTRACE_LINE_NOTHING:
		return 0;
	case FTRACE_LINE_FOREIGN:
		return reading->in_message ? 0 : refuse(reading, line.problem);
	default:
		return refuse(reading, line.problem);
	}
}

int ftrace__read(struct import_job *job)
{
	struct input_line input;
	struct reading reading = { job, &input };
	int err;

	while ((err = lines__next(job->lines, &input)) > 0) {
		err = add_line(&reading, input.text);
		if (err)
			return err;
	}
	for (uint16_t cpu = 0; !err && cpu < CPUS_MAX; cpu++)
		err = end_loss(&reading,
			       &(struct trace_stamp){ reading.latest_ns, .thread.cpu = cpu });
	return err;
}
