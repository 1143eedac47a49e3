/* Captures whose checksums are right, and that ask for more than docs/format.md allows. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "capture/format/columns.h"
#include "harness/command.h"
#include "unit/captures.h"

#define MEMORY_CAP "ulimit -v 400000 && "
#define CPU_CAP	   "ulimit -t 20 && "
#define BOMBS	   64 /* of the greatest size: together five times the cap */
#define TOO_MUCH   "is the limit for a file of"
#define VARINT_MIB 0x80, 0x80, 0x40

struct forgery {
	FILE *out;
	uint32_t sequence;
};

/* Adds the same chunk so many times, to one stream after another if it is of events. */
static void add_chunks(struct forgery *forgery, struct chunk_header header, const void *payload,
		       unsigned int copies)
{
	const size_t room = ZSTD_compressBound(header.size);
	char *packed = test__keep(malloc(room));

	memcpy(header.magic, CHUNK_MAGIC, sizeof(header.magic));
	header.packed_size = ZSTD_compress(packed, room, payload, header.size, 1);
	header.payload_crc = checksum(packed, header.packed_size);
	for (unsigned int i = 0; i < copies; i++) {
		header.sequence = forgery->sequence;
		header.crc = chunk_header__checksum(&header);
		fwrite(&header, sizeof(header), 1, forgery->out);
		fwrite(packed, 1, header.packed_size, forgery->out);
		forgery->sequence += header.kind == CHUNK_EVENTS;
		header.stream += header.kind == CHUNK_EVENTS;
	}
}

static struct forgery begin(uint32_t streams)
{
	static const char info[] = "start_ns\0001\0end_ns\0009000000\0cpus\0001";
	struct file_header header = { .version = FORMAT_VERSION, .streams = streams };
	struct forgery forgery = { fopen(CAPTURE, "we") };

	ASSERT_TRUE(forgery.out);
	memcpy(header.magic, FILE_MAGIC, sizeof(header.magic));
	header.crc = file_header__checksum(&header);
	fwrite(&header, sizeof(header), 1, forgery.out);
	add_chunks(&forgery, (struct chunk_header){ .kind = CHUNK_INFO, .size = sizeof(info) },
		   info, 1);
	return forgery;
}

/* ASan needs terabytes of address space, so only the plain build runs under the memory cap. */
static struct command *finish_and_run(struct forgery *forgery, const char *command)
{
	add_chunks(forgery, (struct chunk_header){ .kind = CHUNK_END }, "", 1);
	ASSERT_EQ(0, fclose(forgery->out));
	return RUN("sh", "-c",
		   test__format(CPU_CAP "%sexec \"$0\" %s " CAPTURE,
				TEST_SANITIZED ? "" : MEMORY_CAP, command),
		   test__built("weft"));
}

static void expect_refusal(const char *words, const struct command *command)
{
	EXPECT_EQ(1, command->status);
	EXPECT_CONTAINS(words, command->err);
	EXPECT_EQ(1, count_lines(command->err));
}

/* A MiB of events of one type, each a step from the one before; then zeros up to the size. */
static uint8_t *steps_of(int64_t step_ns, size_t size)
{
	static const uint8_t directory[] = {
		VARINT_MIB, 0, COLUMN_TYPE, VARINT_MIB, EV_SOFTIRQ_RAISE, COLUMN_TIME, 0,
	};
	uint8_t *payload = test__keep(calloc(1, size));

	memcpy(payload, directory, sizeof(directory));
	memset(payload + sizeof(directory), EV_SOFTIRQ_RAISE, MIB);
	memset(payload + sizeof(directory) + MIB, (int)zigzag(step_ns), MIB);
	return payload;
}

static struct chunk_header events_header(uint32_t records, uint32_t size, uint64_t disorder)
{
	return (struct chunk_header){ .kind = CHUNK_EVENTS,
				      .size = size,
				      .records = records,
				      .events = records,
				      .max_time = records,
				      .disorder = disorder };
}

TEST(the_greatest_chunk_is_read_under_a_memory_cap)
{
	struct forgery forgery = begin(STREAMS_MAX);
	const struct command *command;

	add_chunks(&forgery, events_header(CHUNK_RECORDS_MAX, CHUNK_SIZE_MAX, 0),
		   steps_of(1, CHUNK_SIZE_MAX), 1);
	command = finish_and_run(&forgery, "ps");
	EXPECT_EQ(0, command->status);
	EXPECT_STREQ("", command->err);
}

TEST(too_many_streams_are_refused)
{
	struct forgery forgery = begin(UINT32_MAX);

	expect_refusal("damaged header", finish_and_run(&forgery, "report"));
}

TEST(a_chunk_of_too_many_records_is_damage)
{
	struct forgery forgery = begin(1);

	add_chunks(&forgery, events_header(CHUNK_RECORDS_MAX + 1, 3 * MIB, 0), steps_of(1, 3 * MIB),
		   1);
	EXPECT_CONTAINS("is damaged in 1 place", finish_and_run(&forgery, "report")->err);
}

TEST(too_many_open_chunks_are_refused)
{
	struct forgery forgery = begin(BOMBS);

	add_chunks(&forgery, events_header(1000, CHUNK_SIZE_MAX, 0), steps_of(1, CHUNK_SIZE_MAX),
		   BOMBS);
	expect_refusal(TOO_MUCH, finish_and_run(&forgery, "report"));
}

/* A disorder without bound says that an earlier event may yet come, so none can be given out. */
TEST(too_many_events_that_wait_for_their_turn_are_refused)
{
	struct forgery forgery = begin(BOMBS);

	add_chunks(&forgery, events_header(CHUNK_RECORDS_MAX, 3 * MIB, UINT64_MAX),
		   steps_of(1, 3 * MIB), BOMBS);
	expect_refusal(TOO_MUCH, finish_and_run(&forgery, "report"));
}

TEST(a_stream_that_runs_backwards_is_refused)
{
	struct forgery forgery = begin(1);

	add_chunks(&forgery, events_header(CHUNK_RECORDS_MAX, 3 * MIB, UINT64_MAX),
		   steps_of(-1, 3 * MIB), 1);
	expect_refusal("malformed chunk", finish_and_run(&forgery, "report"));
}

TEST(tables_that_unpack_to_too_much_are_refused)
{
	static const uint16_t kinds[] = { CHUNK_NAMES, CHUNK_STACKS };
	char *payload = test__keep(calloc(1, CHUNK_SIZE_MAX));

	/* One long name. */
	memset(stpcpy(payload, "file.1") + 1, 'x', CHUNK_SIZE_MAX - sizeof("file.1") - 1);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct forgery forgery = begin(1);

		add_chunks(&forgery,
			   (struct chunk_header){ .kind = kinds[i], .size = CHUNK_SIZE_MAX },
			   payload, BOMBS);
		expect_refusal(TOO_MUCH, finish_and_run(&forgery, "stacks"));
	}
}

TEST(a_text_beyond_the_limit_is_refused)
{
	/* clang-format off */
	static const uint8_t start[] = {
		1, 0, COLUMN_TYPE,
		4, EV_RENAME, COLUMN_TEXT_SIZE,
		0x80, 0x80, 0x80, 4, EV_RENAME, COLUMN_TEXT,	/* 8 MiB */
		0,
		EV_RENAME,
		0x80, 0x80, 0x80, 4,
	};
	/* clang-format on */
	uint8_t *payload = memcpy(test__keep(calloc(1, 9 * MIB)), start, sizeof(start));
	struct forgery forgery = begin(1);

	add_chunks(&forgery, events_header(1, 9 * MIB, 0), payload, 1);
	expect_refusal("malformed chunk", finish_and_run(&forgery, "report"));
}
