#include "import/perf_script/events.h"

#include <ctype.h>
#include <errno.h>

#include "base/util.h"
#include "import/ftrace/fields.h"
#include "import/perf_script/own_records.h"

struct event_line {
	struct trace_stamp at;
	uint64_t period;
	struct slice event; /* without its last colon */
	struct slice rest;
};

static bool parse_event(struct event_line *event, const struct perf_line *line)
{
	struct slice *name = &event->at.thread.name, word;

	*event = (struct event_line){ { line->branch.time_ns, line->branch.thread },
				      .rest = line->body };
	if (line->kind != PERF_LINE_OTHER_EVENT || !line->has_thread || !line->branch.has_time)
		return false;
	/* That is how perf calls a thread whose name it lacks. */
	if (slice__starts_with(*name, ":") && slice__has_only(*name, ":-0123456789"))
		name->end = name->start;
	if (slice__starts_with(event->rest, OWN_RECORD_PREFIX))
		return true;
	slice__take_decimal(&event->rest, &event->period);
	word = slice__take_word(&event->rest);
	event->rest = slice__trim(event->rest);
	if (slice__size(word) < 2 || word.end[-1] != ':')
		return false;
	event->event = (struct slice){ word.start, word.end - 1 };
	return true;
}

bool script_events__is_event(const struct perf_line *line)
{
	struct event_line event;

	return parse_event(&event, line);
}

static int refuse(const struct script_events *events, const struct input_line *input,
		  const char *problem)
{
	return import_job__refuse_line(events->session.job, input, problem);
}

static bool is_kernel_code(const struct trace_place *place)
{
	return (int64_t)place->address < 0 || slice__starts_with(place->binary, "[kernel") ||
	       slice__ends_with(place->binary, ".ko") || slice__find(place->binary, "/vmlinux");
}

/* An address may be one in memory or in the file, depending on perf's version. So it names nothing. */
static void name_by_file(struct strbuf *name, struct trace_frame *frame)
{
	const struct slice path = frame->binary;
	const char *slash = slice__is_empty(path) ? NULL :
						    memrchr(path.start, '/', slice__size(path));

	frame->flags |= FRAME_UNNAMED;
	frame->function = slice__of(frame->flags & FRAME_KERNEL ? "[kernel]" : "[unknown]");
	if (!slash) {
		frame->function = slice__is_empty(path) ? frame->function : path;
		return;
	}
	name->size = 0;
	strbuf__printf(name, "[%.*s]", (int)(path.end - slash - 1), slash + 1);
	if (!name->err)
		frame->function = (struct slice){ name->data, name->data + name->size };
}

static int add_frame(struct script_events *events, const struct trace_place *place)
{
	struct trace_frame frame = { place->symbol, place->binary };
	const bool is_kernel = is_kernel_code(place);
	uint32_t number;

	/* So perf ends a stack that it could not unwind, or one whose frame pointers lead nowhere. */
	if (slice__is_empty(place->symbol) && (!place->address || place->address == UINT64_MAX ||
					       (is_kernel && events->has_user_frame)))
		return 0;
	events->has_user_frame |= !is_kernel;
	events->is_cut |= events->frames.numbers.count == USER_FRAMES_MAX;
	if (events->is_cut)
		return 0;
	frame.flags = is_kernel ? FRAME_KERNEL : 0;
	if (slice__equals(place->binary, "inlined"))
		frame.flags |= FRAME_INLINED;
	if (frame.flags)
		frame.binary = (struct slice){ 0 };
	if (slice__is_empty(frame.function))
		name_by_file(&events->name, &frame);
	return trace__name_frame(events->session.job->trace, &frame, &number) ?:
		       vec__push(&events->frames.numbers, number);
}

static int name_stack(struct script_events *events, struct trace_stamp *at)
{
	events->stack.ended = events->is_cut ? END_TRUNCATED : END_UNTOLD;
	at->stack = &events->stack;
	return trace__name_stack(events->session.job->trace, &events->frames, &events->stack);
}

/* With -F +brstack, pairs of addresses follow the place. */
static struct slice without_branches(struct slice text)
{
	const char *pair = slice__find(text, "/0x");

	if (pair)
		text.end = memrchr(text.start, ' ', (size_t)(pair - text.start)) ?: text.start;
	return text;
}

static bool may_be_cut(const struct input_line *input, const struct trace_place *place)
{
	return !input->has_end && !slice__ends_with(slice__trim(input->text), "([unknown])") &&
	       slice__is_empty(place->binary);
}

static int add_sample(struct script_events *events, struct event_line *line)
{
	const struct perf_sampler sampler = { perf_clock__named(line->event),
					      perf_modes__named(line->event), line->period };
	struct trace *trace = events->session.job->trace;
	struct capture_info *info = trace__info(trace);
	struct trace_place place = { 0 };
	bool has_place;
	int err = 0;

	if (!perf_session__takes_sample(&events->session, sampler))
		return 0;
	has_place = !events->frames.numbers.count &&
		    perf_place__parse(&place, without_branches(line->rest));
	if (may_be_cut(&events->input, &place))
		return refuse(events, &events->input, "it has no end");
	if (has_place)
		err = add_frame(events, &place);
	if (perf_clock__is_time(sampler.clock) && !info->sample_ns &&
	    line->period < INT32_MAX * NSEC_PER_USEC)
		info->sample_ns = line->period;
	return err ?: name_stack(events, &line->at) ?: trace__sample(trace, &line->at);
}

static int add_tracepoint(struct script_events *events, const struct tracepoint *tracepoint,
			  struct event_line *line)
{
	struct perf_session *session = &events->session;
	struct tracepoint_event event = { line->at, line->event };
	const enum fields_match match = ftrace_fields__parse(tracepoint, line->rest, event.fields);
	int err = 0;

	if (!match && tracepoint->is_doubtful) {
		session->job->totals.other_events++;
		return 0;
	}
	if (!match)
		return refuse(events, &events->input,
			      "the fields of its event are in no form that is known");
	if (match == FIELDS_READ_TO_THE_END && !events->input.has_end)
		return refuse(events, &events->input, "it has no end");
	if (event.at.thread.cpu == CPU_NONE)
		return refuse(events, &events->input,
			      "a tracepoint needs its CPU. Print it with -F +cpu");
	if (!strcmp(tracepoint->name, "sched_switch")) {
		session->has_sched_switch = true;
		perf_session__check_tid(session, event.at.thread.tid,
					(uint32_t)event.fields[ROLE_TID].number);
	}
	if (session->is_in_namespace)
		event.at.thread = (struct trace_thread){ .pid = TRACE_ID_UNKNOWN,
							 TRACE_ID_UNKNOWN,
							 event.at.thread.cpu };
	else if (events->frames.numbers.count)
		err = name_stack(events, &event.at);
	err = err ?: tracepoint__add(tracepoint, session->job->trace, &event);
	return err == -ERANGE ?
		       refuse(events, &events->input, "the id of a thread is out of range") :
		       err;
}

/* A tracepoint is SYSTEM:NAME, and may have a modifier or terms after that. */
static const struct tracepoint *find_tracepoint(struct slice *event)
{
	const char *colon = memchr(event->start, ':', slice__size(*event));
	struct slice name = { event->end, event->end };
	const struct tracepoint *tracepoint;

	if (colon)
		name.start = name.end = colon + 1;
	while (name.end != event->end && *name.end != ':' && *name.end != '/')
		name.end++;
	tracepoint = tracepoint__find(name);
	if (tracepoint)
		*event = name;
	return tracepoint;
}

static int close_event(struct script_events *events)
{
	const struct tracepoint *tracepoint;
	struct event_line event;
	struct perf_line line;
	int err;

	if (!events->is_open)
		return 0;
	events->is_open = false;
	perf_line__parse(&line, events->input.text);
	/* What perf has made up for the threads before it has no time. */
	if (!parse_event(&event, &line) || !event.at.time_ns)
		return 0;
	if (slice__is_empty(event.event) && slice__take(&event.rest, OWN_RECORD_PREFIX)) {
		err = own_record__add(&events->session, event.at, event.rest);
		return err == -EILSEQ ? refuse(events, &events->input,
					       "its record is in no form that is known") :
					err;
	}
	tracepoint = find_tracepoint(&event.event);
	return tracepoint ? add_tracepoint(events, tracepoint, &event) : add_sample(events, &event);
}

static int open_event(struct script_events *events, const struct input_line *input,
		      uint64_t time_ns)
{
	struct strbuf *text = &events->text;

	if (time_ns && time_ns + BACKWARDS_MAX_NS < events->latest_ns)
		return refuse(events, input, GOES_BACKWARDS);
	events->latest_ns = MAX(events->latest_ns, time_ns);
	text->size = 0;
	strbuf__add(text, input->text.start, slice__size(input->text));
	if (text->err)
		return text->err;
	events->input = *input;
	events->input.text = (struct slice){ text->data, text->data + text->size };
	events->frames.numbers.count = 0;
	events->has_user_frame = events->is_cut = false;
	events->is_open = true;
	return 0;
}

/* What -F +srcline or +brstack prints after a frame. */
static bool is_aside(struct slice text)
{
	struct slice word = slice__trim(text);

	if (slice__ends_with(word, " (inlined)"))
		word.end -= strlen(" (inlined)");
	if (slice__starts_with(word, "0x"))
		return true;
	return slice__starts_with(text, "  ") && !slice__is_empty(word) &&
	       (word.end[-1] == ']' || (isdigit((unsigned char)word.end[-1]) &&
					slice__find(word, ":") && !slice__find(word, ": ")));
}

static const char *problem_of(const struct perf_line *line)
{
	return line->problem ?: "it names no event. Print it with -F +event";
}

static int continue_event(struct script_events *events, const struct input_line *input,
			  const struct perf_line *line)
{
	struct trace_place place;

	if (line->kind != PERF_LINE_FRAME ||
	    !perf_place__parse(&place, without_branches(line->body))) {
		if (is_aside(input->text))
			return 0;
		return refuse(events, input, problem_of(line));
	}
	if (!may_be_cut(input, &place))
		return add_frame(events, &place);
	events->is_cut = true;
	return refuse(events, input, "it has no end");
}

int script_events__add(struct script_events *events, const struct input_line *input,
		       const struct perf_line *line)
{
	if (line->kind == PERF_LINE_NOTHING)
		return 0;
	if (script_events__is_event(line))
		return close_event(events) ?: open_event(events, input, line->branch.time_ns);
	if (slice__starts_with(line->body, OWN_RECORD_PREFIX))
		return 0;
	if (events->is_open)
		return continue_event(events, input, line);
	/* The text may have been cut out of a longer one. */
	return line->kind == PERF_LINE_FRAME ? 0 : refuse(events, input, problem_of(line));
}

int script_events__finish(struct script_events *events)
{
	struct trace *trace = events->session.job->trace;
	const struct trace_totals *totals = trace__totals(trace);
	const int err = close_event(events);

	/* perf prints neither unless it is asked to. */
	if (!totals->lost)
		trace__note_missing(trace, MISSING_LOSSES);
	if (!totals->exits && !totals->of_kind[TRACE_SWITCHES])
		trace__note_missing(trace, MISSING_EXITS);
	perf_session__finish(&events->session);
	return err;
}

void script_events__clear(struct script_events *events)
{
	strbuf__free(&events->text);
	strbuf__free(&events->name);
	vec__free(&events->frames.numbers);
}
