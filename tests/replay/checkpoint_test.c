/* Checkpoints: in memory, in sealed files, and when they or the file are damaged. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "capture/format/chunk.h"
#include "capture/writer.h"
#include "harness/models.h"
#include "harness/rows.h"
#include "model/persistence/checkpoint.h"
#include "query/replay.h"
#include "replay/asking.h"
#include "replay/schedule.h"

#define SEEDS	60
#define RAW	"raw.data"
#define SEALED	"sealed.data"
#define BAD	"bad.data"
#define ROUNDS	100 /* schedules in a file: enough for several chunks */
#define FILE_NS (ROUNDS * SCHEDULE_NS)

static struct schedule *varied_schedule(uint64_t seed)
{
	return schedule__new(&(struct schedule_opts){
		.seed = seed,
		.target_only = seed % 2,
		.lossy_classes = seed % 3 ? (1 << LOSS_CLASSES) - 1 : 0,
	});
}

TEST(restoring_a_schedule_equals_replaying_it)
{
	for (uint64_t round = 1; round <= SEEDS; round++) {
		struct schedule *schedule = varied_schedule(round);
		const size_t count = schedule->events.count;
		uint64_t seed = round;

		printf("seed %" PRIu64 "\n", round);
		for (int i = 0; i < 10; i++)
			models__expect_restorable(&schedule->info, schedule->events.items, count,
						  random_below(&seed, count + 1));
		schedule__delete(schedule);
	}
}

TEST(nonsense_in_a_checkpoint_is_refused_or_harmless)
{
	static const struct model_observer observer = { .wants_holds = true };
	unsigned int refused = 0;

	for (uint64_t round = 1; round <= SEEDS; round++) {
		struct schedule *schedule = varied_schedule(round);
		const struct event *events = schedule->events.items;
		const size_t half = schedule->events.count / 2;
		const struct model_opts opts = { &schedule->info, AT(SCHEDULE_NS - 1) };
		struct strbuf saved = { 0 };
		struct model *model;
		uint64_t seed = round;

		ASSERT_EQ(0, model__new(&opts, &model));
		ASSERT_EQ(0, model__apply(model, events, half));
		ASSERT_EQ(0, model__save(model, &saved));
		model__delete(model);
		for (int i = 0; i < 100; i++) {
			char *byte = &saved.data[random_below(&seed, saved.size)], was = *byte;
			int err;

			ASSERT_EQ(-EBADMSG,
				  model__restore(&opts, saved.data, byte - saved.data, &model));
			*byte = (char)random_below(&seed, i % 2 ? 8 : 256);
			err = model__restore(&opts, saved.data, saved.size, &model);
			*byte = was;
			refused += err != 0;
			if (err)
				continue;
			ASSERT_EQ(0, model__observe(model, &observer, NULL));
			ASSERT_EQ(0, model__apply(model, events + half, half));
			ASSERT_EQ(0, model__finish(model));
			model__delete(model);
		}
		saved.data[0] = CHECKPOINT_VERSION + 1;
		ASSERT_EQ(-ENOTSUP, model__restore(&opts, saved.data, saved.size, &model));
		strbuf__free(&saved);
		schedule__delete(schedule);
	}
	EXPECT_GT(refused, 0);
}

/* The same events as RAW and as SEALED: one schedule after the other. */
static void write_captures(void)
{
	const struct capture_info info = { .start_ns = AT(0),
					   .end_ns = AT(FILE_NS),
					   .cpus = SCHEDULE_CPUS,
					   .families = FAMILIES_ALL,
					   .whole_machine = true };
	struct story *s = story__for_file(&info);

	for (uint64_t round = 0; round < ROUNDS; round++) {
		struct schedule *schedule = varied_schedule(2 * round + 2);

		vec__for_each(&schedule->events, event) {
			event->time += round * SCHEDULE_NS;
			story__tell(s, event);
		}
		schedule__delete(schedule);
	}
	story__write(s, RAW);
	RUN_OK("cp", RAW, SEALED);
	WEFT_OK("seal", SEALED);
}

static int add_up(void *ctx, const struct task *task, const struct span *span)
{
	*(uint64_t *)ctx += (span->end_ns - span->start_ns) * (task->id * STATES + span->state);
	return 0;
}

TEST(segments_walked_backwards_equal_replays_from_the_start)
{
	static const struct model_observer observer = { .task_span = add_up };
	uint64_t to_ns = 0;
	struct replay replay;

	write_captures();
	ask(&replay, SEALED);
	ASSERT_GE(open_capture__checkpoints(replay.capture), 2);
	for (size_t i = open_capture__checkpoints(replay.capture); i-- > 0;) {
		const uint64_t from_ns = open_capture__checkpoint_time(replay.capture, i);
		uint64_t sought = 0, replayed = 0;
		struct replay raw;

		ask(&raw, RAW);
		ASSERT_EQ(0, replay__run_part(&replay, from_ns, to_ns, &observer, &sought));
		ASSERT_EQ(0, replay__run_part(&raw, from_ns, to_ns, &observer, &replayed));
		EXPECT_EQ(replayed, sought);
		EXPECT_EQ(raw.lost, replay.lost);
		stop_asking(&raw);
		to_ns = from_ns;
	}
	EXPECT_FALSE(replay.passed_checkpoint);
	stop_asking(&replay);
}

TEST(sealed_file_answers_as_the_raw_one_does)
{
	uint64_t seed = 1;

	write_captures();
	for (int i = 0; i < 4; i++) {
		const uint64_t from_ns = random_below(&seed, FILE_NS - SCHEDULE_NS);

		models__expect_same_answers(RAW, SEALED, from_ns, from_ns + SCHEDULE_NS);
	}
}

/* Writes SEALED as BAD, with a bit flipped at an offset in each of the first chunks of a kind. */
static void damage(enum chunk_kind kind, unsigned int chunks, size_t offset)
{
	size_t size;
	char *bytes = test__read_file(SEALED, &size);
	struct chunk_header header;

	for (size_t at = sizeof(struct file_header); chunks && at < size;
	     at += sizeof(header) + header.packed_size) {
		memcpy(&header, bytes + at, sizeof(header));
		if (header.kind == kind) {
			bytes[at + offset] ^= 1;
			chunks--;
		}
	}
	unlink(BAD);
	test__write_file(BAD, bytes, size);
}

static const size_t damaged_offsets[] = { offsetof(struct chunk_header, min_time),
					  sizeof(struct chunk_header) + 20 };

static struct command *late_report(const char *path)
{
	return WEFT_OK("report", "--json", "--from", test__format("%dns", FILE_NS - 2000), path);
}

TEST(damaged_checkpoints_and_index_cost_only_time)
{
	write_captures();
	for (size_t i = 0; i < ARRAY_SIZE(damaged_offsets); i++) {
		damage(CHUNK_CHECKPOINT, ROUNDS, damaged_offsets[i]);
		EXPECT_STREQ(late_report(RAW)->out, late_report(BAD)->out);
		EXPECT_CONTAINS("checkpoint that is damaged", late_report(BAD)->err);
		damage(CHUNK_INDEX, 1, damaged_offsets[i]);
		EXPECT_STREQ(late_report(RAW)->out, late_report(BAD)->out);
		EXPECT_CONTAINS("is damaged", late_report(BAD)->err);
	}
}

TEST(damaged_events_in_an_indexed_file_become_loss_when_they_are_read)
{
	write_captures();
	for (size_t i = 0; i < ARRAY_SIZE(damaged_offsets); i++) {
		const struct command *whole;

		damage(CHUNK_EVENTS, 1, damaged_offsets[i]);
		EXPECT_STREQ(late_report(RAW)->out, late_report(BAD)->out);
		EXPECT_STREQ(late_report(RAW)->err, late_report(BAD)->err);

		whole = WEFT_OK("dump", "--json", "--to", "1us", BAD);
		EXPECT_CONTAINS("is damaged in the chunk", whole->err);
		EXPECT_EQ(LOSS_CLASSES, rows__count(rows__parse(whole->out)));
		EXPECT_EQ(row__int(rows__only(WEFT_ROWS("info", BAD)), "events") +
				  row__int(rows__only(WEFT_ROWS("info", BAD)), "lost"),
			  row__int(rows__only(WEFT_ROWS("info", RAW)), "events") +
				  row__int(rows__only(WEFT_ROWS("info", RAW)), "lost"));
		EXPECT_CONTAINS("is damaged in 1 place", WEFT_OK("info", BAD)->err);
	}
}
