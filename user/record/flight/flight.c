#include "record/flight/flight.h"

#include <errno.h>
#include <string.h>

#include "capture/segments.h"
#include "capture/writer.h"
#include "model/persistence/restate.h"

/* Asking the kernel which files it knows is worth it once there are so many new names. */
#define NEW_NAMES_MIN 1024

/* Far more than can pass between looking a name's number up and timing the event that has it. */
#define LOOKUP_SLACK_NS NSEC_PER_SEC

/* The raw stack with which a task last left its CPU. */
struct last_stack {
	struct ev_raw_stack payload;
	VEC(char) text;
};

struct flight {
	const struct flight_opts *opts;
	const struct capture_info *info;
	struct window *window;

	struct capture_info model_info; /* never gets an end */
	struct model *model;		/* made once there is a start */
	struct hashmap last_stacks;	/* by serial */
	uint64_t start_ns;		/* the model has had the events before this */
	bool shortened;			/* it was the memory that set that time */

	uint64_t stale_ns[NAME_KINDS];	  /* no event from then on has a stale name's number */
	size_t current_names[NAME_KINDS]; /* how many others there were */
};

static void last_stack__delete(void *value)
{
	struct last_stack *stack = value;

	if (stack)
		vec__free(&stack->text);
	free(stack);
}

static int keep_stack(void *ctx, const struct event *event, const struct task *task)
{
	struct flight *flight = ctx;
	struct last_stack *stack;

	if (event->type != EV_RAW_STACK || !task ||
	    (event->raw_stack.reason != STACK_BLOCK && event->raw_stack.reason != STACK_ASLEEP))
		return 0;
	stack = hashmap__obtain(&flight->last_stacks, task->id, sizeof(*stack));
	if (!stack)
		return -ENOMEM;
	stack->text.count = 0;
	if (vec__reserve(&stack->text, event->text_size + 1))
		return -ENOMEM;
	stack->payload = event->raw_stack;
	stack->payload.reason = STACK_ASLEEP;
	stack->text.count = event->text_size;
	if (event->text_size)
		memcpy(stack->text.items, event->text, event->text_size);
	return 0;
}

static int forget_stack(void *ctx, const struct task *task)
{
	struct flight *flight = ctx;

	last_stack__delete(hashmap__remove(&flight->last_stacks, task->id));
	return 0;
}

int flight__new(const struct flight_opts *opts, const struct capture_info *info,
		unsigned int streams, struct flight **flight)
{
	struct flight *made = calloc(1, sizeof(*made));

	if (!made || window__new(streams, &made->window)) {
		free(made);
		return -ENOMEM;
	}
	made->opts = opts;
	made->info = info;
	*flight = made;
	return 0;
}

void flight__delete(struct flight *flight)
{
	if (!flight)
		return;
	model__delete(flight->model);
	hashmap__clear(&flight->last_stacks, last_stack__delete);
	window__delete(flight->window);
	free(flight);
}

struct window *flight__window(const struct flight *flight)
{
	return flight->window;
}

/* Where the window begins. No event before it can be read any more. */
static uint64_t flight__start(const struct flight *flight)
{
	return MAX(flight->start_ns, flight->info->start_ns);
}

static int start_model(struct flight *flight)
{
	static const struct model_observer observer = { .event = keep_stack,
							.task_done = forget_stack };
	int err;

	flight->model_info = *flight->info;
	flight->model_info.end_ns = INFO_UNKNOWN;
	err = model__new(&(struct model_opts){ .info = &flight->model_info, .forgets_names = true },
			 &flight->model);
	if (err)
		return err;
	return model__observe(flight->model, &observer, flight);
}

static int feed_model(void *ctx, const struct event *events, size_t count)
{
	return model__apply(ctx, events, count);
}

static const struct hashmap *names_of(const struct flight *flight, enum name_kind kind)
{
	return &window__names(flight->window)->by_kind[kind];
}

bool flight__has_many_names(const struct flight *flight, enum name_kind kind)
{
	return !window__stale_names(flight->window, kind)->count &&
	       names_of(flight, kind)->count >= flight->current_names[kind] + NEW_NAMES_MIN;
}

int flight__keep_names(struct flight *flight, enum name_kind kind, const struct hashmap *current,
		       uint64_t time_ns)
{
	struct hashmap *stale = window__stale_names(flight->window, kind);
	int err = 0;

	hashmap__for_each(names_of(flight, kind), entry) {
		if (!err && !hashmap__find(current, entry->key))
			err = hashmap__set(stale, entry->key, flight);
	}
	flight->stale_ns[kind] = time_ns + LOOKUP_SLACK_NS;
	flight->current_names[kind] = names_of(flight, kind)->count - stale->count;
	return err;
}

static int spare_subject(void *stale_files, const struct event *event)
{
	if (event->type == EV_SUBJECT) {
		hashmap__remove(stale_files, event->subject.file);
		hashmap__remove(stale_files, event->subject.endpoint);
	} else if (event->type == EV_RESTRAIN) {
		hashmap__remove(stale_files, event->restraint.by);
	}
	return 0;
}

static int spare_cgroup(void *stale_cgroups, const struct event *event)
{
	if (event->type == EV_TASK)
		hashmap__remove(stale_cgroups, event->info.cgroup);
	return 0;
}

static void spare_frames(struct hashmap *stale_code, const struct last_stack *stack)
{
	static const enum segment_kind kinds[] = { SEGMENT_USER_FRAMES, SEGMENT_MANAGED_FRAMES };
	const struct event event = { .text = stack->text.items,
				     .text_size = (uint32_t)stack->text.count,
				     .raw_stack = stack->payload };
	struct segment segments[SEGMENT_KINDS];
	uint64_t word;

	split_raw_stack(&event, segments);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const struct segment *frames = &segments[kinds[i]];

		for (size_t at = 0; at + sizeof(word) <= frames->size; at += sizeof(word)) {
			memcpy(&word, frames->bytes + at, sizeof(word));
			hashmap__remove(stale_code, word);
		}
	}
}

bool flight__has_passed(const struct flight *flight, enum name_kind kind)
{
	return flight->start_ns && flight->start_ns >= flight->stale_ns[kind];
}

/* Those that a task still waits on, or in, stay, since a capture would open with them. */
static int forget_stale_names(struct flight *flight, enum name_kind kind)
{
	struct hashmap *stale = window__stale_names(flight->window, kind);

	if (!stale->count || !flight__has_passed(flight, kind))
		return 0;
	if (kind == NAME_CODE) {
		hashmap__for_each(&flight->last_stacks, entry)
			spare_frames(stale, entry->value);
	} else {
		const int err = model__restate(flight->model, flight->start_ns,
					       kind == NAME_CGROUP ? spare_cgroup : spare_subject,
					       stale);

		if (err)
			return err;
	}
	hashmap__for_each(stale, entry) {
		names__forget(window__names(flight->window), kind, entry->key);
		if (kind == NAME_CGROUP)
			names__forget(window__names(flight->window), NAME_CONTAINER, entry->key);
	}
	hashmap__clear(stale, NULL);
	return 0;
}

int flight__let_go(struct flight *flight, uint64_t start_ns)
{
	int err;

	if (start_ns <= flight__start(flight))
		return 0;
	err = window__read(flight->window, flight->start_ns, start_ns, feed_model, flight->model);
	window__drop(flight->window, start_ns);
	flight->shortened = false;
	flight->start_ns = start_ns;
	if (!err)
		err = forget_stale_names(flight, NAME_FILE);
	if (!err)
		err = forget_stale_names(flight, NAME_CGROUP);
	if (err)
		return err;
	return forget_stale_names(flight, NAME_CODE);
}

int flight__trim(struct flight *flight, uint64_t end_ns)
{
	const uint64_t last_ns = MIN(end_ns, window__watermark(flight->window));
	const uint64_t wanted_ns = last_ns - MIN(last_ns, flight->opts->window_ns);
	uint64_t start_ns;
	int err = flight->model ? 0 : start_model(flight);

	if (!err)
		err = window__time_to_fit(flight->window, flight->opts->memory, &start_ns);
	if (err)
		return err;
	/*
	 * What is still on its way cannot be let go of, nor should all that is about to be saved.
	 */
	start_ns = MAX(MIN(start_ns, last_ns - MIN(last_ns, flight->opts->least_ns)), wanted_ns);
	if (start_ns <= flight__start(flight))
		return 0;

	err = flight__let_go(flight, start_ns);
	flight->shortened = start_ns > wanted_ns;
	return err;
}

static int note_holding(void *ctx, const struct event *event)
{
	struct holdings *holdings = ctx;

	if (event->type == EV_MAP)
		return hashmap__set_number(&holdings->mapped, event->map.binary, 1);
	if (event->type == EV_TASK)
		return hashmap__set_number(&holdings->processes, event->info.pid, 1);
	return 0;
}

int flight__take_holdings(struct flight *flight, struct holdings *holdings)
{
	static const enum name_kind kinds[] = { NAME_BINARY, NAME_BUILD_ID, NAME_STAMP,
						NAME_RUNTIME };
	struct hashmap *stale = window__stale_names(flight->window, NAME_BINARY);
	int err = model__restate(flight->model, flight->start_ns, note_holding, holdings);

	if (!err)
		err = hashmap__set_number(&holdings->mapped, BINARY_VDSO, 1);
	if (err)
		return err;
	holdings->time_ns = flight->start_ns;
	hashmap__for_each(&holdings->mapped, entry)
		hashmap__remove(stale, entry->key);
	hashmap__for_each(stale, entry) {
		for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
			names__forget(window__names(flight->window), kinds[i], entry->key);
	}
	holdings->dropped = *stale;
	*stale = (struct hashmap){ 0 };
	return 0;
}

static int write_event(void *ctx, const struct event *event)
{
	return capture_stream__add(ctx, event);
}

static int write_events(void *ctx, const struct event *events, size_t count)
{
	return capture_stream__add_many(ctx, events, count);
}

static int write_last_stacks(const struct flight *flight, struct capture_stream *stream)
{
	int err = 0;

	hashmap__for_each(&flight->last_stacks, entry) {
		const struct task *task = model__task(flight->model, (task_id_t)entry->key);
		const struct last_stack *stack = entry->value;
		const struct event event = {
			.time = flight->start_ns,
			.text = stack->text.items,
			.text_size = (uint32_t)stack->text.count,
			.task = (task_id_t)entry->key,
			.cpu = CPU_NONE,
			.type = EV_RAW_STACK,
			.raw_stack = stack->payload,
		};

		if (!err && task && task->stack && state__is_wait(task->state))
			err = capture_stream__add(stream, &event);
	}
	return err;
}

int flight__write(struct flight *flight, uint64_t end_ns, unsigned int cpus,
		  const struct new_file *file, struct capture_info *info)
{
	const struct capture_writer_opts opts = { .fd = file->fd,
						  .path = file->path,
						  .streams = 1 };
	struct capture_writer *writer;
	struct capture_stream *stream;
	int err = flight__trim(flight, end_ns);

	if (!err)
		err = capture_writer__new(&opts, &writer);
	if (err)
		return err;
	*info = *flight->info;
	info->cpus = cpus;
	info->start_ns = flight__start(flight);
	info->wall_ns += info->start_ns - flight->info->start_ns;
	info->end_ns = MAX(end_ns, info->start_ns);
	info->flight_ns = flight->opts->window_ns;
	info->flight_shortened = flight->shortened;
	/* These were counted over the whole recording. */
	info->attempted = info->unseen_switches = info->recorder_cpu_ns = INFO_UNKNOWN;

	stream = capture_writer__stream(writer, 0);
	err = capture_writer__add_info(writer, info);
	if (!err)
		err = capture_writer__add_names(writer, window__names(flight->window));
	if (!err)
		err = model__restate(flight->model, info->start_ns, write_event, stream);
	if (!err)
		err = write_last_stacks(flight, stream);
	if (!err)
		err = window__read(flight->window, flight->start_ns, end_ns, write_events, stream);
	if (!err)
		err = capture_writer__finish(writer, info);
	capture_writer__delete(writer);
	return err;
}
