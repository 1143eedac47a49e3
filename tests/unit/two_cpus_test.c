/* A second CPU changes nothing of what is read or printed. */
#include <sched.h>
#include <string.h>

#include "harness/command.h"
#include "unit/captures.h"

/* Several chunks, the last of which ends within a batch. */
#define EVENTS 200100

static void keep_to_one_cpu(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(one), &one));
}

static void write_marks(void)
{
	struct capture_writer *writer = capture__begin(0);

	for (uint64_t i = 0; i < EVENTS; i++)
		capture__add(writer, 0, mark(CAPTURE_START + i, i));
	capture__end(writer);
}

/* Reads whole batches until it has that many events, and returns how many it has. */
static uint64_t expect_marks(struct capture_reader *reader, uint64_t from, uint64_t least)
{
	const struct event *events;
	uint64_t next = from;
	ssize_t count = 0;

	while (next - from < least && (count = capture_reader__read(reader, &events)) > 0) {
		for (ssize_t i = 0; i < count; i++, next++)
			ASSERT_EQ(CAPTURE_START + next, events[i].time);
	}
	ASSERT_GE(count, 0);
	return next - from;
}

TEST(a_reader_that_reads_ahead_can_stop_and_go_on_anywhere)
{
	struct capture_reader *reader;
	struct reader_place place;
	uint64_t passed;

	write_marks();
	ASSERT_EQ(0, capture_reader__open_lazily(CAPTURE, &reader));
	capture_reader__read_ahead(reader);
	passed = expect_marks(reader, 0, 70000);
	ASSERT_TRUE(capture_reader__place(reader, &place));
	ASSERT_EQ(0, capture_reader__rewind(reader));
	EXPECT_EQ(EVENTS, expect_marks(reader, 0, UINT64_MAX));
	ASSERT_EQ(0, capture_reader__go_to(reader, place));
	EXPECT_GE(expect_marks(reader, passed, 100000), 100000);
	capture_reader__close(reader);
}

TEST(a_damaged_chunk_is_a_loss_on_one_cpu_as_on_two)
{
	const struct command *on_two, *on_one, *report;
	size_t size;
	char *bytes;

	write_marks();
	bytes = test__read_file(CAPTURE, &size);
	bytes[find_chunk(bytes, size, CHUNK_EVENTS, 1) + sizeof(struct chunk_header) + 1] ^= 1;
	test__write_file(CAPTURE, bytes, size);

	on_two = WEFT_OK("dump", "--csv", CAPTURE);
	report = WEFT_OK("report", "--by", "thread", CAPTURE);
	keep_to_one_cpu();
	on_one = WEFT_OK("dump", "--csv", CAPTURE);
	EXPECT_CONTAINS("damaged", on_two->err);
	EXPECT_STREQ(on_one->err, on_two->err);
	EXPECT_EQ(1 + EVENTS - 64 * 1024 + LOSS_CLASSES, count_lines(on_two->out));
	EXPECT_TRUE(!strcmp(on_one->out, on_two->out));
	on_one = WEFT_OK("report", "--by", "thread", CAPTURE);
	EXPECT_STREQ(on_one->out, report->out);
	EXPECT_STREQ(on_one->err, report->err);
}

/* The stream may end before the fork, in either's turn, or just where a turn does. */
TEST(a_long_dump_is_the_same_on_two_cpus_as_on_one)
{
	static const int counts[] = { 8192, 8193, 10240, 10241, 12288, 12289, 50000 };
	static const char *const formats[] = { "--no-pager", "--json", "--csv" };
	const char *on_two[ARRAY_SIZE(counts)];

	write_marks();
	for (size_t round = 0; round < 2; round++) {
		for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
			const char *out = WEFT_OK("dump", formats[i % ARRAY_SIZE(formats)], "--to",
						  test__format("%dns", counts[i]), CAPTURE)
						  ->out;

			EXPECT_EQ(counts[i] + (out[0] != '{'), count_lines(out));
			if (round)
				EXPECT_TRUE(!strcmp(on_two[i], out));
			on_two[i] = out;
		}
		keep_to_one_cpu();
	}
}

TEST(a_long_dump_ends_quietly_with_its_reader_and_loudly_on_a_full_disk)
{
	const struct command *full;

	write_marks();
	EXPECT_STREQ("", RUN_OK("sh", "-c", "$0 dump $1 | head -n 20000 | tail -n 0",
				test__built("weft"), CAPTURE)
				 ->err);
	full = RUN("sh", "-c", "trap '' XFSZ; ulimit -f 4000; exec $0 dump $1 >out",
		   test__built("weft"), CAPTURE);
	EXPECT_EQ(1, full->status);
	EXPECT_CONTAINS("cannot write the output", full->err);
}
