/* What is written to a capture is what is read from it, in time order. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "capture/format/merge.h"
#include "unit/captures.h"

static struct event *new_events(size_t count)
{
	return test__keep(calloc(count, sizeof(struct event)));
}

static struct contents round_trip(unsigned int streams, const struct event *events, size_t count)
{
	struct capture_writer *writer = capture__begin(streams);

	for (size_t i = 0; i < count; i++)
		capture__add(writer, streams ? i % streams : 0, events[i]);
	capture__end(writer);
	return capture__load(CAPTURE);
}

TEST(capture_fields_cover_their_payloads)
{
	static const char *const taken[] = { "time_ns", "cpu", "type", "tid", "task", "comm" };

	EXPECT_EQ(NULL, event_desc__find(0));
	EXPECT_EQ(NULL, event_desc__find(EV_TYPES));
	for (unsigned int type = 1; type < EV_TYPES; type++) {
		const struct event_desc *desc = event_desc__find(type);
		size_t covered = type == EV_TASK ? sizeof(task_id_t) : 0; /* has no child */
		size_t widest = 1;

		ASSERT_TRUE(desc);
		for (size_t i = 0; i < desc->field_count; i++) {
			const struct event_field *field = &desc->fields[i];

			covered += field->size;
			widest = MAX(widest, field->size);
			EXPECT_TRUE(!field->size || field->offset % field->size == 0);
			for (size_t key = 0; key < ARRAY_SIZE(taken); key++)
				EXPECT_NE(0, strcmp(taken[key], field->name));
		}
		EXPECT_EQ(desc->payload_size, roundup(covered, widest));
	}
}

TEST(capture_event_gives_its_strings_and_signed_fields)
{
	struct event event = { .text = "a\0\0b", .text_size = 5 };
	const struct event_field narrow = { "n", FIELD_SIGNED, EVENT_PAYLOAD_OFFSET, 1 };

	EXPECT_STREQ("a", event__string(&event, 0));
	EXPECT_STREQ("", event__string(&event, 1));
	EXPECT_STREQ("b", event__string(&event, 2));
	EXPECT_EQ(NULL, event__string(&event, 3));
	event.exit.code = 0xfe;
	EXPECT_EQ(-2, (int64_t)event__field(&event, &narrow));
}

TEST(capture_keeps_random_events_of_every_type)
{
	static const unsigned int forms[] = { 0, 1, 3, 256 };
	const size_t count = 70000; /* more than a chunk */
	struct event *events = new_events(count);
	uint64_t time = CAPTURE_START, losses = 0, lost = 0;

	for (size_t i = 0; i < count; i++) {
		time += 1 + (uint64_t)(lrand48() >> lrand48() % 31);
		events[i] = random_event(1 + lrand48() % (EV_TYPES - 1), time);
		losses += events[i].type == EV_LOSS;
		lost += events[i].type == EV_LOSS ? events[i].loss.count : 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		const struct contents read = round_trip(forms[i], events, count);

		expect_same_events(events, count, &read);
		EXPECT_STREQ("", read.messages);
		EXPECT_EQ(count - losses, read.totals.events);
		EXPECT_EQ(lost, read.totals.lost);
		EXPECT_EQ(!forms[i], read.totals.sealed);
		EXPECT_FALSE(read.totals.truncated);
	}
}

TEST(capture_keeps_info_and_names)
{
	struct capture_writer *writer = capture__begin(1);
	struct capture_reader *reader;
	const struct capture_info *info;
	struct names names = { 0 };

	ASSERT_EQ(0, names__set(&names, NAME_IRQ, 9, "old"));
	ASSERT_EQ(0, names__set(&names, NAME_TRAP, 9, "trap"));
	ASSERT_EQ(0, capture_writer__add_names(writer, &names));
	names__clear(&names);
	ASSERT_EQ(0, names__set(&names, NAME_IRQ, 9, "new"));
	ASSERT_EQ(0, capture_writer__add_names(writer, &names));
	names__clear(&names);
	capture__end(writer);

	ASSERT_EQ(0, capture_reader__open(CAPTURE, &reader));
	info = capture_reader__info(reader);
	EXPECT_EQ(CAPTURE_END, info->end_ns);
	EXPECT_EQ(INFO_UNKNOWN, info->attempted);
	EXPECT_STREQ("a\nhost\xff", info->host);
	EXPECT_STREQ("", info->missing);
	EXPECT_EQ(NULL, info->kernel);
	EXPECT_STREQ("new", names__find(capture_reader__names(reader), NAME_IRQ, 9));
	EXPECT_STREQ("trap", names__find(capture_reader__names(reader), NAME_TRAP, 9));
	EXPECT_EQ(NULL, names__find(capture_reader__names(reader), NAME_VECTOR, 9));
	capture_reader__close(reader);
}

TEST(capture_keeps_the_longest_text_and_refuses_a_longer_one)
{
	char *text = test__keep(calloc(1, EVENT_TEXT_MAX + 1));
	struct capture_writer *writer;
	struct contents read;
	struct event events[3];

	for (size_t i = 0; i < EVENT_TEXT_MAX - 1; i++)
		text[i] = (char)lrand48();
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		events[i] = (struct event){ CAPTURE_START + i, text, EVENT_TEXT_MAX,
					    .type = EV_EXEC };
	read = round_trip(2, events, ARRAY_SIZE(events));
	expect_same_events(events, ARRAY_SIZE(events), &read);

	writer = capture__begin(1);
	events[0].text_size++;
	EXPECT_EQ(-E2BIG, capture_stream__add(capture_writer__stream(writer, 0), &events[0]));
	capture_writer__delete(writer);
}

TEST(capture_confines_events_to_its_span_and_cpus)
{
	struct event events[] = {
		{ .time = 0, .type = EV_LOSS, .loss = { .span_ns = CAPTURE_START + 5 } },
		{ .time = 1,
		  .type = EV_RENAME,
		  .text = "abc",
		  .text_size = 2,
		  .cpu = CAPTURE_CPUS },
		{ .time = CAPTURE_END - 1, .type = EV_LOSS, .loss = { .span_ns = UINT64_MAX } },
		mark(UINT64_MAX, 0),
	};
	const struct contents read = round_trip(2, events, ARRAY_SIZE(events));

	events[0].time = events[1].time = CAPTURE_START;
	events[0].loss.span_ns = 5;
	events[1].cpu = CPU_NONE;
	events[1].text = "ab";
	events[1].text_size = 3;
	events[2].loss.span_ns = 1;
	events[3].time = CAPTURE_END;
	expect_same_events(events, ARRAY_SIZE(events), &read);
}

/* The stream is the mark's CPU, and the sequence its number. */
static int by_time_stream_sequence(const void *left, const void *right)
{
	const struct event *a = left, *b = right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	if (a->cpu != b->cpu)
		return a->cpu - b->cpu;
	return a->fault_enter.address < b->fault_enter.address ? -1 : 1;
}

TEST(capture_orders_disorder_within_and_across_chunks)
{
	const size_t count = 100000;
	const unsigned int streams = 5;
	struct capture_writer *writer = capture__begin(streams);
	struct event *events = new_events(count);
	struct contents read;

	for (size_t i = 0; i < count; i++) {
		/* Many ties, and now and then an event from several chunks ago. */
		const uint64_t behind = (uint64_t)lrand48() % (lrand48() % 5000 ? 8 : 20000);

		events[i] = mark(CAPTURE_START + 20000 + i / 3 - behind, i);
		events[i].cpu = lrand48() % 2 ? 2 : lrand48() % streams;
		capture__add(writer, events[i].cpu, events[i]);
		if (lrand48() % 3000 == 0)
			capture__flush(writer, 1 + lrand48() % streams, 0);
	}
	capture__end(writer);
	qsort(events, count, sizeof(*events), by_time_stream_sequence);
	read = capture__load(CAPTURE);
	expect_same_events(events, count, &read);
	EXPECT_EQ(0, read.totals.late);
}

TEST(capture_raises_and_counts_a_late_event)
{
	const struct event expected[] = { mark(1500, 3), mark(2000, 1), mark(2000, 2) };
	struct capture_writer *writer = capture__begin(2);
	struct contents read;

	capture__flush(writer, 1, 2000);
	capture__add(writer, 0, mark(2000, 1));
	capture__add(writer, 0, mark(1200, 2));
	capture__add(writer, 1, mark(1500, 3));
	capture__end(writer);
	read = capture__load(CAPTURE);
	expect_same_events(expected, ARRAY_SIZE(expected), &read);
	EXPECT_EQ(1, read.totals.late);
}

static const char *write_in_runs(unsigned int streams, const struct event *events, size_t count,
				 size_t longest_run, size_t *size)
{
	struct capture_writer *writer = capture__begin(streams);

	capture__flush(writer, 1, CAPTURE_START + 1);
	for (size_t at = 0, run; at < count; at += run) {
		run = 1 + (size_t)lrand48() % MIN(longest_run, count - at);
		ASSERT_EQ(0, capture_stream__add_many(capture_writer__stream(writer, 0),
						      events + at, run));
	}
	capture__end(writer);
	return test__read_file(CAPTURE, size);
}

TEST(capture_is_the_same_however_many_events_are_added_at_once)
{
	static const char long_text[400000] = "three of these fill a chunk";
	const size_t count = 70000;
	struct event *events = new_events(count);

	for (size_t i = 0; i < count; i++) {
		const bool late = lrand48() % 100 == 0;

		events[i] = random_event(1 + lrand48() % (EV_TYPES - 1),
					 CAPTURE_START + (late ? 0 : 1 + i));
	}
	for (size_t i = 10; i < 50; i += 10) {
		events[i].text = long_text;
		events[i].text_size = sizeof(long_text);
	}
	for (unsigned int streams = 0; streams <= 1; streams++) {
		size_t size, run_size;
		const char *singly = write_in_runs(streams, events, count, 1, &size);
		const char *in_runs = write_in_runs(streams, events, count, 5000, &run_size);

		ASSERT_EQ(size, run_size);
		EXPECT_EQ(0, memcmp(singly, in_runs, size));
		EXPECT_GT(capture__load(CAPTURE).totals.late, 0);
	}
}

TEST(capture_spends_one_header_on_a_round_of_idle_streams)
{
	struct capture_writer *writer = capture__begin(CPUS_MAX + 2);
	const uint64_t before = capture_writer__bytes(writer);

	for (uint64_t round = 1; round <= 10; round++)
		capture__flush(writer, CPUS_MAX + 2, CAPTURE_START + round);
	EXPECT_EQ(10 * sizeof(struct chunk_header), capture_writer__bytes(writer) - before);
	capture_writer__delete(writer);
	EXPECT_CONTAINS("cut short", capture__load(CAPTURE).messages);
}

#define THREADS		  4
#define EVENTS_PER_THREAD 40000

struct drain {
	pthread_t thread;
	struct capture_writer *writer;
	unsigned int stream;
};

static void *drain_marks(void *arg)
{
	const struct drain *drain = arg;

	for (uint64_t i = 0; i < EVENTS_PER_THREAD; i++) {
		const uint64_t number = i * THREADS + drain->stream;

		capture__add(drain->writer, drain->stream, mark(CAPTURE_START + number, number));
		if (i % 500 == 0)
			capture_stream__flush(capture_writer__stream(drain->writer, drain->stream));
	}
	return NULL;
}

TEST(capture_takes_streams_from_several_threads)
{
	struct capture_writer *writer = capture__begin(THREADS);
	struct drain drains[THREADS];
	struct contents read;

	for (unsigned int i = 0; i < THREADS; i++) {
		drains[i] = (struct drain){ .writer = writer, .stream = i };
		ASSERT_EQ(0, pthread_create(&drains[i].thread, NULL, drain_marks, &drains[i]));
	}
	for (unsigned int i = 0; i < THREADS; i++)
		pthread_join(drains[i].thread, NULL);
	capture__end(writer);
	read = capture__load(CAPTURE);
	ASSERT_EQ(THREADS * EVENTS_PER_THREAD, read.count);
	for (size_t i = 0; i < read.count; i++)
		ASSERT_EQ(i, read.events[i].fault_enter.address);
}

TEST(merge_holds_an_event_until_no_stream_can_precede_it)
{
	struct merge *merge = merge__new(2);
	char text[] = "name";
	struct event named = { .time = 10, .text = text, .text_size = sizeof(text) };
	const struct event late = mark(5, 0);
	struct event out[4];

	ASSERT_EQ(0, merge__push(merge, 1, &named, 1));
	text[0] = '?';
	merge__advance(merge, 1, 20);
	merge__advance(merge, 0, 10);
	EXPECT_EQ(0, merge__pop(merge, out, ARRAY_SIZE(out)));
	EXPECT_EQ(0, merge__laggard(merge));

	ASSERT_EQ(0, merge__push(merge, 0, &late, 1));
	merge__advance(merge, 0, MERGE_ENDED);
	ASSERT_EQ(2, merge__pop(merge, out, ARRAY_SIZE(out)));
	EXPECT_EQ(10, out[0].time);
	EXPECT_STREQ("name", out[1].text);
	EXPECT_EQ(1, merge__late(merge));
	EXPECT_EQ(1, merge__laggard(merge));
	merge__advance(merge, 1, MERGE_ENDED);
	EXPECT_EQ(-1, merge__laggard(merge));
	merge__delete(merge);
}

/* Only the choice of the next task is news here, and that takes 6 bits. */
TEST(capture_stores_no_bytes_for_what_a_task_did_last)
{
	const size_t count = 60000;
	struct event *events = new_events(count);
	uint16_t switches[65] = { 0 };
	struct contents read;
	task_id_t task = 1;
	size_t size;

	for (size_t i = 0; i < count; i++) {
		const task_id_t next = 1 + lrand48() % 64;

		events[i] = (struct event){ CAPTURE_START + i, .task = task, .type = EV_SWITCH };
		events[i].sched_switch.next = next;
		events[i].sched_switch.prev_switches = ++switches[task];
		events[i].sched_switch.next_switches = switches[next];
		events[i].sched_switch.prev_syscall = (uint16_t)(task * 5);
		events[i].sched_switch.next_syscall = (uint16_t)(next * 5);
		task = next;
	}
	read = round_trip(0, events, count);
	expect_same_events(events, count, &read);
	test__read_file(CAPTURE, &size);
	EXPECT_TRUE(size < count);
}
