/* The flight recorder's window, and the captures that begin in the middle of a recording. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/strbuf.h"
#include "base/util.h"
#include "capture/reader.h"
#include "capture/writer.h"
#include "model/family.h"
#include "model/persistence/restate.h"
#include "record/flight/flight.h"
#include "replay/schedule.h"

#define SEEDS	200
#define STREAMS (SCHEDULE_CPUS + 1)
#define PATH	"test.data"

typedef VEC(struct event) event_list_t;

/* One stream for each CPU, in chunks of any length. */
static void write_schedule(const struct schedule *schedule, struct capture_writer_opts opts,
			   uint64_t seed)
{
	struct capture_writer *writer;

	opts.streams = STREAMS;
	ASSERT_EQ(0, capture_writer__new(&opts, &writer));
	ASSERT_EQ(0, capture_writer__add_info(writer, &schedule->info));
	vec__for_each(&schedule->events, event) {
		struct capture_stream *stream =
			capture_writer__stream(writer, MIN(event->cpu, STREAMS - 1));

		ASSERT_EQ(0, capture_stream__add(stream, event));
		if (!random_below(&seed, 30))
			ASSERT_EQ(0, capture_stream__flush(stream));
	}
	ASSERT_EQ(0, capture_writer__finish(writer, &schedule->info));
	capture_writer__delete(writer);
}

struct listing {
	uint64_t from_ns, to_ns;
	struct strbuf text;
};

static int list_events(void *ctx, const struct event *events, size_t count)
{
	struct listing *listing = ctx;

	for (const struct event *event = events; event < events + count; event++) {
		const struct event_desc *desc = event_desc__find(event->type);

		if (event->time < listing->from_ns || event->time >= listing->to_ns)
			continue;
		strbuf__printf(&listing->text, "\n%" PRIu64 " %u %u %u %.*s", event->time,
			       event->cpu, event->task, event->type, (int)event->text_size,
			       event->text ?: "");
		for (size_t i = 0; i < desc->field_count; i++) {
			uint64_t value = 0;

			memcpy(&value, (const char *)event + desc->fields[i].offset,
			       desc->fields[i].size);
			strbuf__printf(&listing->text, " %" PRIx64, value);
		}
	}
	return 0;
}

static void expect_same_as_file(struct window *window, uint64_t from_ns, uint64_t to_ns)
{
	struct listing filed = { from_ns, to_ns }, kept = { 0, UINT64_MAX };
	struct capture_reader *reader;
	const struct event *events;
	ssize_t count;

	ASSERT_EQ(0, capture_reader__open(PATH, &reader));
	while ((count = capture_reader__read(reader, &events)) > 0)
		list_events(&filed, events, (size_t)count);
	ASSERT_EQ(0, count);
	capture_reader__close(reader);
	ASSERT_EQ(0, window__read(window, from_ns, to_ns, list_events, &kept));
	ASSERT_STREQ(strbuf__text(&filed.text), strbuf__text(&kept.text));
	strbuf__free(&filed.text);
	strbuf__free(&kept.text);
}

TEST(window_gives_what_a_file_does_for_any_cut_and_fits_its_bound)
{
	for (uint64_t round = 1; round <= 20; round++) {
		struct schedule *schedule = schedule__new(&(struct schedule_opts){ round });
		const int fd = creat(PATH, 0600);
		uint64_t seed = round, from_ns = 0;
		struct window *window;

		printf("seed %" PRIu64 "\n", round);
		ASSERT_EQ(0, window__new(STREAMS, &window));
		write_schedule(schedule, (struct capture_writer_opts){ fd, PATH }, round);
		write_schedule(schedule, (struct capture_writer_opts){ -1, PATH, .window = window },
			       round);
		close(fd);
		expect_same_as_file(window, 0, UINT64_MAX);
		while (window__bytes(window)) {
			const uint64_t bound = window__bytes(window) * 2 / 3;
			const uint64_t cut_ns = MAX(from_ns, AT(0)) + random_below(&seed, 500);

			expect_same_as_file(window, cut_ns, cut_ns + random_below(&seed, 2000));
			ASSERT_EQ(0, window__time_to_fit(window, bound, &from_ns));
			window__drop(window, from_ns - 1);
			ASSERT_GT(window__bytes(window), bound);
			window__drop(window, from_ns);
			ASSERT_LE(window__bytes(window), bound);
			expect_same_as_file(window, from_ns, UINT64_MAX);
		}
		window__delete(window);
		schedule__delete(schedule);
	}
}

/* The state of each task and CPU in each nanosecond, and what a wait is for. */
struct picture {
	struct instant {
		uint8_t state; /* plus one */
		uint8_t iowait;
		uint16_t file;
		task_id_t waker;
		struct restraint restraint;
	} at[SCHEDULE_TASKS + SCHEDULE_CPUS][SCHEDULE_NS];
};

static void paint(struct instant *row, const struct span *span)
{
	const bool waits = span->state == STATE_SLEEP || span->state == STATE_BLOCKED;
	struct instant instant = { span->state + 1, waits && span->iowait,
				   waits ? span->subject.name : 0,
				   span->waker ? span->waker->task : 0 };

	for (uint64_t at = span->start_ns; at < span->end_ns; at++) {
		instant.restraint = row[at - AT(0)].restraint;
		row[at - AT(0)] = instant;
	}
}

static int paint_restraint(void *picture, const struct task *task,
			   const struct restraint_span *span)
{
	for (uint64_t at = span->start_ns; at < span->end_ns; at++)
		((struct picture *)picture)->at[task->id][at - AT(0)].restraint = span->restraint;
	return 0;
}

static int paint_task(void *picture, const struct task *task, const struct span *span)
{
	paint(((struct picture *)picture)->at[task->id], span);
	return 0;
}

static int paint_cpu(void *picture, unsigned int cpu, const struct span *span)
{
	paint(((struct picture *)picture)->at[SCHEDULE_TASKS + cpu], span);
	return 0;
}

static struct picture *draw(const struct model_opts *opts, const struct event *events, size_t count)
{
	static const struct model_observer observer = { .task_span = paint_task,
							.restraint_span = paint_restraint,
							.cpu_span = paint_cpu };
	struct picture *picture = calloc(1, sizeof(*picture));
	struct model *model;

	ASSERT_TRUE(picture);
	ASSERT_EQ(0, model__new(opts, &model));
	ASSERT_EQ(0, model__observe(model, &observer, picture));
	ASSERT_GE(model__apply(model, events, count), 0);
	ASSERT_EQ(0, model__finish(model));
	model__delete(model);
	return picture;
}

static int keep_event(void *list, const struct event *event)
{
	struct event copy = *event;

	if (event->text_size)
		copy.text = memcpy(test__keep(malloc(event->text_size)), event->text,
				   event->text_size);
	return vec__push((event_list_t *)list, copy);
}

static struct picture *draw_restated(const struct schedule *schedule, uint64_t cut_ns)
{
	struct capture_info info = schedule->info;
	event_list_t events = { 0 };
	struct picture *picture;
	struct model *model;
	size_t at = 0;

	while (at < schedule->events.count && schedule->events.items[at].time < cut_ns)
		at++;
	ASSERT_EQ(0, model__new(&(struct model_opts){ &schedule->info }, &model));
	ASSERT_EQ(0, model__apply(model, schedule->events.items, at));
	ASSERT_EQ(0, model__restate(model, cut_ns, keep_event, &events));
	model__delete(model);
	for (; at < schedule->events.count; at++)
		ASSERT_EQ(0, vec__push(&events, schedule->events.items[at]));
	info.start_ns = cut_ns;
	picture = draw(&(struct model_opts){ &info }, events.items, events.count);
	vec__free(&events);
	return picture;
}

static const char *describe(const struct instant *instant)
{
	return test__format("%s (iowait %u, file %u, waker %u, restraint %u)",
			    instant->state ? state__name(instant->state - 1) : "nothing",
			    instant->iowait, instant->file, instant->waker,
			    instant->restraint.kind);
}

static void expect_same_row(const struct instant *whole, const struct instant *part, size_t row)
{
	for (size_t at = 0; at < SCHEDULE_NS; at++) {
		if (memcmp(&whole[at], &part[at], sizeof(*part)) != 0)
			FAIL("row %zu at %zu: %s became %s", row, at, describe(&whole[at]),
			     describe(&part[at]));
	}
}

/*
 * In a target's capture, no dump puts an outsider on a CPU: that CPU is unknown until it switches.
 */
static void excuse_non_target(const struct instant *whole, struct instant *part, size_t at)
{
	for (; at < SCHEDULE_NS && part[at].state == STATE_UNKNOWN + 1; at++)
		part[at] = whole[at];
}

TEST(restated_capture_has_the_spans_of_the_whole_one)
{
	for (uint64_t round = 1; round <= SEEDS; round++) {
		struct schedule *schedule = schedule__new(
			&(struct schedule_opts){ .seed = round, .target_only = round % 2 });
		uint64_t seed = round;
		const uint64_t cut_ns = AT(1 + random_below(&seed, SCHEDULE_NS - 1));
		struct picture *whole = draw(&(struct model_opts){ &schedule->info, cut_ns },
					     schedule->events.items, schedule->events.count);
		struct picture *part = draw_restated(schedule, cut_ns);

		printf("seed %" PRIu64 ", cut at %" PRIu64 "\n", round, cut_ns - AT(0));
		for (size_t row = SCHEDULE_TASKS; round % 2 && row < ARRAY_SIZE(whole->at); row++)
			excuse_non_target(whole->at[row], part->at[row], cut_ns - AT(0));
		for (size_t row = 0; row < ARRAY_SIZE(whole->at); row++)
			expect_same_row(whole->at[row], part->at[row], row);
		free(whole);
		free(part);
		schedule__delete(schedule);
	}
}

static void pass_time(struct flight *flight, struct capture_stream *stream, uint64_t time_ns)
{
	capture_stream__advance(stream, time_ns);
	ASSERT_EQ(0, capture_stream__flush(stream));
	ASSERT_EQ(0, flight__trim(flight, UINT64_MAX));
}

TEST(names_of_files_go_once_no_capture_can_need_them)
{
	enum {
		WAITED_ON = 1,
		KNOWN_TO_KERNEL,
		FILES = 2000
	};
	const struct capture_info info = { .start_ns = AT(0), .cpus = 1, .families = FAMILIES_ALL };
	const struct flight_opts opts = FLIGHT_DEFAULTS;
	struct capture_writer_opts writer_opts = { -1, PATH, 1 };
	struct event event = { AT(0), .task = TASK(1), .cpu = CPU_NONE, .type = EV_TASK,
			       .info = story__describe(TASK(1), SLEEP, 0) };
	struct hashmap current = { 0 };
	struct capture_writer *writer;
	struct capture_stream *stream;
	struct flight *flight;
	struct names *names;

	ASSERT_EQ(0, flight__new(&opts, &info, 1, &flight));
	writer_opts.window = flight__window(flight);
	names = window__names(writer_opts.window);
	ASSERT_EQ(0, capture_writer__new(&writer_opts, &writer));
	stream = capture_writer__stream(writer, 0);
	event.info.syscall = 0;
	ASSERT_EQ(0, capture_stream__add(stream, &event));
	event.type = EV_SUBJECT;
	event.subject = (struct ev_subject){ .file = WAITED_ON };
	ASSERT_EQ(0, capture_stream__add(stream, &event));
	for (uint64_t number = 1; number <= FILES; number++)
		ASSERT_EQ(0, names__set(names, NAME_FILE, number, "/tmp/file"));

	ASSERT_TRUE(flight__has_many_names(flight, NAME_FILE));
	ASSERT_EQ(0, hashmap__set_number(&current, KNOWN_TO_KERNEL, 1));
	ASSERT_EQ(0, flight__keep_names(flight, NAME_FILE, &current, AT(NSEC_PER_SEC)));
	pass_time(flight, stream, AT(NSEC_PER_SEC) + opts.window_ns);
	EXPECT_EQ(FILES, names->by_kind[NAME_FILE].count);
	pass_time(flight, stream, AT(NSEC_PER_SEC) + 2 * opts.window_ns);
	EXPECT_EQ(2, names->by_kind[NAME_FILE].count);
	EXPECT_TRUE(names__find(names, NAME_FILE, WAITED_ON));
	EXPECT_TRUE(names__find(names, NAME_FILE, KNOWN_TO_KERNEL));
	hashmap__clear(&current, NULL);
	capture_writer__delete(writer);
	flight__delete(flight);
}

static int note_request(void *ctx, const struct disk_request *request, const struct disk_span *span)
{
	strbuf__printf(ctx, "%u of task %u, %" PRIu64 "-%" PRIu64 "%s%s; ", request->bytes,
		       request->owner, span->start_ns - AT(0), span->end_ns - AT(0),
		       span->began ? " began" : "", span->done ? " done" : "");
	return 0;
}

TEST(a_disk_request_that_is_open_at_the_cut_is_kept_and_does_not_count)
{
	static const struct model_observer observer = { .disk_span = note_request };
	const struct capture_info info = { AT(20), .cpus = 1, .families = FAMILIES_ALL,
					   .end_ns = AT(100) };
	struct story *s = story__new(1);
	event_list_t events = { 0 };
	struct strbuf text = { 0 };
	struct model *model;

	story__running(s, CPU(0), TASK(1));
	story__tell(s, &(struct event){ AT(10), .type = EV_BLOCK_ISSUE,
					.block_issue = { 7, DEVICE_ID(8, 0), 4096, TASK(1) } });
	ASSERT_EQ(0, model__restate(story__model(s), AT(20), keep_event, &events));
	ASSERT_EQ(0, vec__push(&events, (struct event){ AT(50), .type = EV_BLOCK_DONE,
							.block_done.request = 7 }));

	ASSERT_EQ(0, model__new(&(struct model_opts){ &info }, &model));
	ASSERT_EQ(0, model__observe(model, &observer, &text));
	ASSERT_EQ(0, model__apply(model, events.items, events.count));
	EXPECT_STREQ("4096 of task 1, 20-50 done; ", strbuf__text(&text));
	model__delete(model);
	strbuf__free(&text);
	vec__free(&events);
	story__delete(s);
}

TEST(a_family_that_checkpoints_its_state_also_restates_it)
{
	model__for_each_family(family)
		EXPECT_EQ(family->visit || family->visit_task, family->restate != NULL);
}
