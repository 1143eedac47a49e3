/* The Trace Event Format: one JSON object, with an event on each line. */
#include "base/escape.h"
#include "base/util.h"
#include "output/tracks.h"

struct chrome {
	const struct replay *replay;
	struct strbuf out;
	struct frame_list frames;
	uint64_t events;
	uint64_t flows;
};

static void put_key(struct strbuf *out, const char *key)
{
	if (out->size && out->data[out->size - 1] != '{')
		strbuf__putc(out, ',');
	strbuf__putc(out, '"');
	strbuf__puts(out, key);
	strbuf__puts(out, "\":");
}

static void put_text(struct strbuf *out, const char *key, const char *text)
{
	put_key(out, key);
	escape__json(out, text);
}

static void put_number(struct strbuf *out, const char *key, int64_t number)
{
	put_key(out, key);
	strbuf__signed(out, number);
}

static void put_microseconds(struct strbuf *out, const char *key, uint64_t ns)
{
	put_key(out, key);
	strbuf__unsigned(out, ns / NSEC_PER_USEC);
	strbuf__putc(out, '.');
	for (uint64_t unit = NSEC_PER_USEC / 10; unit; unit /= 10)
		strbuf__putc(out, (char)('0' + ns / unit % 10));
}

/* Since the capture began: a double cannot hold the nanoseconds of a long uptime. */
static void put_time(struct chrome *chrome, uint64_t time_ns)
{
	put_microseconds(&chrome->out, "ts", time_ns - chrome->replay->info->start_ns);
}

static void begin_event(struct chrome *chrome, const char *phase, struct track track,
			const char *name)
{
	const bool in_process = track_id__kind(track.group) == TRACK_PROCESS;
	struct strbuf *out = &chrome->out;

	strbuf__puts(out, chrome->events++ ? ",\n{" : "\n{");
	put_text(out, "ph", phase);
	put_text(out, "name", name);
	put_number(out, "pid", in_process ? track_id__number(track.group) : track.group);
	if (track.id != track.group)
		put_number(out, "tid", track.id);
}

static int write_track(void *ctx, struct track track, const char *name)
{
	struct chrome *chrome = ctx;
	struct strbuf *out = &chrome->out;
	const bool is_group = track.id == track.group;
	const enum track_kind kind = track_id__kind(track.id);
	const int64_t number = track_id__number(track.id);

	begin_event(chrome, "M", track, is_group ? "process_name" : "thread_name");
	strbuf__puts(out, ",\"args\":{");
	put_text(out, "name", name);
	strbuf__puts(out, "}}");
	if (kind == TRACK_PROCESS)
		return out->err;
	/* The machine goes above the processes, and the tracks of a thread or a CPU together. */
	begin_event(chrome, "M", track, is_group ? "process_sort_index" : "thread_sort_index");
	strbuf__puts(out, ",\"args\":{");
	put_number(out, "sort_index",
		   is_group ? number - TRACK_NUMBERS : number * TRACK_PROCESS + kind);
	strbuf__puts(out, "}}");
	return out->err;
}

static int put_stack(struct chrome *chrome, uint32_t path)
{
	const struct stack_table *table = chrome->replay->stacks;
	const int err = stack_table__unfold(table, path, &chrome->frames);

	if (err)
		return err;
	put_key(&chrome->out, "stack");
	strbuf__putc(&chrome->out, '[');
	vec__for_each(&chrome->frames.numbers, number) {
		if (number != chrome->frames.numbers.items)
			strbuf__putc(&chrome->out, ',');
		escape__json(&chrome->out, stack_table__frame(table, *number)->function);
	}
	strbuf__putc(&chrome->out, ']');
	return 0;
}

static int write_slice(void *ctx, const struct track_slice *slice)
{
	struct chrome *chrome = ctx;
	struct strbuf *out = &chrome->out;
	int err;

	begin_event(chrome, "X", slice->track, slice->name);
	put_text(out, "cat", slice->category);
	put_time(chrome, slice->start_ns);
	put_microseconds(out, "dur", slice->end_ns - slice->start_ns);
	strbuf__puts(out, ",\"args\":{");
	for (const struct slice_arg *arg = slice->args; arg < slice->args + slice->arg_count;
	     arg++) {
		if (arg->text)
			put_text(out, arg->name, arg->text);
		else
			put_number(out, arg->name, arg->number);
	}
	err = slice->path ? put_stack(chrome, slice->path) : 0;
	strbuf__puts(out, "}}");
	return err ?: out->err;
}

static int write_run(void *ctx, const struct track_run *run)
{
	const struct track_slice on_cpu = {
		run->track,	run->start_ns,	  run->end_ns,
		"cpu",		run->thread.comm, .args = { { "tid", NULL, run->thread.tid } },
		.arg_count = 1,
	};
	const struct track_slice state = {
		track_thread__track(&run->thread, TRACK_STATES),
		run->start_ns,
		run->end_ns,
		"state",
		state__name(STATE_RUNNING),
		.args = { { "cpu", NULL, run->cpu } },
		.arg_count = 1,
	};

	return write_slice(ctx, &on_cpu) ?: write_slice(ctx, &state);
}

static void put_flow(struct chrome *chrome, const char *phase, const struct track_thread *thread,
		     uint64_t time_ns)
{
	begin_event(chrome, phase, track_thread__track(thread, TRACK_STATES), "wakeup");
	put_text(&chrome->out, "cat", "wakeup");
	put_time(chrome, time_ns);
	put_number(&chrome->out, "id", (int64_t)chrome->flows);
	strbuf__putc(&chrome->out, '}');
}

/* A flow leaves the slice around its start, and reaches the first one that begins after its end. */
static int write_wakeup(void *ctx, const struct track_wakeup *wakeup)
{
	struct chrome *chrome = ctx;

	if (!wakeup->waker || !wakeup->waker->shown)
		return 0;
	chrome->flows++;
	put_flow(chrome, "s", wakeup->waker, wakeup->time_ns);
	put_flow(chrome, "f", wakeup->target, wakeup->time_ns);
	return chrome->out.err;
}

static int write_sample(void *ctx, const struct track_thread *thread, const struct event *event,
			uint32_t path)
{
	const struct track_slice slice = { track_thread__track(thread, TRACK_THREAD),
					   event->time,
					   event->time,
					   "sample",
					   "sample",
					   path };

	return write_slice(ctx, &slice);
}

static int finish(void *ctx)
{
	struct chrome *chrome = ctx;

	strbuf__puts(&chrome->out, "\n]}\n");
	return chrome->out.err;
}

int export_chrome(const struct export_job *job)
{
	static const struct track_writer writer = {
		.track = write_track,
		.slice = write_slice,
		.run = write_run,
		.wakeup = write_wakeup,
		.sample = write_sample,
		.finish = finish,
	};
	struct chrome chrome = { job->replay };
	int err;

	strbuf__puts(&chrome.out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
	err = tracks__stream(job, &writer, &chrome, &chrome.out);
	strbuf__free(&chrome.out);
	vec__free(&chrome.frames.numbers);
	return err;
}
