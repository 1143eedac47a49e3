/* The Trace Event Format: one JSON object, with an event on each line. */
#include "base/json.h"
#include "base/util.h"
#include "export/tracks/tracks.h"

struct chrome {
	const struct replay *replay;
	struct strbuf out;
	struct json json; /* writes to out */
	struct frame_list frames;
	uint64_t flows;
};

static void put_microseconds(struct json *json, const char *key, uint64_t ns)
{
	struct strbuf *out = json__raw(json__key(json, key));

	strbuf__unsigned(out, ns / NSEC_PER_USEC);
	strbuf__putc(out, '.');
	for (uint64_t unit = NSEC_PER_USEC / 10; unit; unit /= 10)
		strbuf__putc(out, (char)('0' + ns / unit % 10));
}

/* Since the capture began: a double cannot hold the nanoseconds of a long uptime. */
static void put_time(struct chrome *chrome, uint64_t time_ns)
{
	put_microseconds(&chrome->json, "ts", time_ns - chrome->replay->info->start_ns);
}

static void begin_event(struct chrome *chrome, const char *phase, struct track track,
			const char *name)
{
	const bool in_process = track_id__kind(track.group) == TRACK_PROCESS;
	struct json *json = &chrome->json;

	json__new_line(json);
	json__begin_object(json);
	json__string(json__key(json, "ph"), phase);
	json__string(json__key(json, "name"), name);
	json__signed(json__key(json, "pid"),
		     in_process ? track_id__number(track.group) : track.group);
	if (track.id != track.group)
		json__signed(json__key(json, "tid"), track.id);
}

static void end_with_args(struct json *json)
{
	json__end_object(json);
	json__end_object(json);
}

static int write_track(void *ctx, struct track track, const char *name)
{
	struct chrome *chrome = ctx;
	struct json *json = &chrome->json;
	const bool is_group = track.id == track.group;
	const enum track_kind kind = track_id__kind(track.id);
	const int64_t number = track_id__number(track.id);

	begin_event(chrome, "M", track, is_group ? "process_name" : "thread_name");
	json__begin_object(json__key(json, "args"));
	json__string(json__key(json, "name"), name);
	end_with_args(json);
	if (kind == TRACK_PROCESS)
		return chrome->out.err;
	/* The machine goes above the processes, and the tracks of a thread or a CPU together. */
	begin_event(chrome, "M", track, is_group ? "process_sort_index" : "thread_sort_index");
	json__begin_object(json__key(json, "args"));
	json__signed(json__key(json, "sort_index"),
		     is_group ? number - TRACK_NUMBERS : number * TRACK_PROCESS + kind);
	end_with_args(json);
	return chrome->out.err;
}

static int put_stack(struct chrome *chrome, uint32_t path)
{
	const struct stack_table *table = chrome->replay->stacks;
	const int err = stack_table__unfold(table, path, &chrome->frames);

	if (err)
		return err;
	json__begin_array(json__key(&chrome->json, "stack"));
	vec__for_each(&chrome->frames.numbers, number)
		json__string(&chrome->json, stack_table__frame(table, *number)->function);
	json__end_array(&chrome->json);
	return 0;
}

/* Both ends bind to the slice around them. */
static void put_slice_flow(struct chrome *chrome, const char *phase,
			   const struct track_slice *slice, uint64_t id)
{
	struct json *json = &chrome->json;

	begin_event(chrome, phase, slice->track, slice->category);
	json__string(json__key(json, "cat"), slice->category);
	put_time(chrome, slice->start_ns);
	json__unsigned(json__key(json, "id"), id);
	json__string(json__key(json, "bp"), "e");
	json__end_object(json);
}

static int write_slice(void *ctx, const struct track_slice *slice)
{
	struct chrome *chrome = ctx;
	struct json *json = &chrome->json;
	int err;

	begin_event(chrome, "X", slice->track, slice->name);
	json__string(json__key(json, "cat"), slice->category);
	put_time(chrome, slice->start_ns);
	put_microseconds(json, "dur", slice->end_ns - slice->start_ns);
	json__begin_object(json__key(json, "args"));
	for (const struct slice_arg *arg = slice->args; arg < slice->args + slice->arg_count;
	     arg++) {
		if (arg->text)
			json__string(json__key(json, arg->name), arg->text);
		else
			json__signed(json__key(json, arg->name), arg->number);
	}
	err = slice->path ? put_stack(chrome, slice->path) : 0;
	end_with_args(json);
	if (slice->flow_in)
		put_slice_flow(chrome, "f", slice, slice->flow_in);
	for (size_t i = 0; i < slice->flow_out_count; i++)
		put_slice_flow(chrome, "s", slice, slice->flows_out[i]);
	if (err)
		return err;
	return chrome->out.err;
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
	int err;

	err = write_slice(ctx, &on_cpu);
	if (err)
		return err;
	return write_slice(ctx, &state);
}

static void put_flow(struct chrome *chrome, const char *phase, const struct track_thread *thread,
		     uint64_t time_ns)
{
	struct json *json = &chrome->json;

	begin_event(chrome, phase, track_thread__track(thread, TRACK_STATES), "wakeup");
	json__string(json__key(json, "cat"), "wakeup");
	put_time(chrome, time_ns);
	json__signed(json__key(json, "id"), (int64_t)chrome->flows);
	json__end_object(json);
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

	strbuf__putc(&chrome->out, '\n');
	json__end_array(&chrome->json);
	json__end_object(&chrome->json);
	strbuf__putc(&chrome->out, '\n');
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
	struct chrome chrome = { job->replay, .json.out = &chrome.out };
	int err;

	json__begin_object(&chrome.json);
	json__string(json__key(&chrome.json, "displayTimeUnit"), "ns");
	json__begin_array(json__key(&chrome.json, "traceEvents"));
	err = tracks__stream(job, &writer, &chrome, &chrome.out);
	strbuf__free(&chrome.out);
	vec__free(&chrome.frames.numbers);
	return err;
}
