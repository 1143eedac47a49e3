/* Captures that are cut short, damaged, foreign or from a later version. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "capture/format/columns.h"
#include "harness/rows.h"
#include "seal/seal.h"
#include "unit/captures.h"

#define BAD "bad.data"

static struct contents load_bytes(const void *bytes, size_t size)
{
	/* To overwrite a file makes some file systems wait for the disk. */
	unlink(BAD);
	test__write_file(BAD, bytes, size);
	return capture__load(BAD);
}

static char *sample_bytes(size_t *size)
{
	capture__write_sample();
	return test__read_file(CAPTURE, size);
}

/* Each event of the sample, up to the last that was read, is either right or within a loss. */
static size_t check_sample(const struct contents *read)
{
	bool seen[SAMPLE_EVENTS] = { false };
	uint64_t end = 0, lost = 0;
	size_t count = 0;

	for (const struct event *event = read->events; event < read->events + read->count;
	     event++) {
		end = MAX(end, event__end(event));
		if (event->type == EV_LOSS) {
			lost += event->loss.count;
			continue;
		}
		ASSERT_EQ(event->time, event->fault_enter.address);
		ASSERT_TRUE(event->time - CAPTURE_START < SAMPLE_EVENTS);
		ASSERT_FALSE(seen[event->time - CAPTURE_START]);
		seen[event->time - CAPTURE_START] = true;
		count++;
	}
	for (uint64_t i = 0; i < SAMPLE_EVENTS && CAPTURE_START + i <= end; i++)
		ASSERT_TRUE(seen[i] || contents__has_loss_at(read, CAPTURE_START + i));
	ASSERT_EQ(count, read->totals.events);
	ASSERT_EQ(lost, read->totals.lost);
	return count;
}

TEST(capture_cut_at_any_length_keeps_its_whole_chunks)
{
	size_t size, count = 0;
	const char *bytes = sample_bytes(&size);
	const size_t info_end = find_chunk(bytes, size, CHUNK_NAMES, 0);

	for (size_t length = 0; length < size; length++) {
		const struct contents read = load_bytes(bytes, length);

		ASSERT_EQ(1, count_lines(read.messages));
		ASSERT_EQ(length < info_end ? -EINVAL : 0, read.err);
		if (read.err)
			continue;
		ASSERT_CONTAINS("cut short", read.messages);
		ASSERT_TRUE(read.totals.truncated);
		ASSERT_GE(check_sample(&read), count);
		count = read.totals.events;
	}
	EXPECT_EQ(SAMPLE_EVENTS, count);
}

TEST(capture_cut_short_is_trusted_up_to_its_last_round)
{
	size_t size;
	const char *bytes = sample_bytes(&size);
	const struct contents read = load_bytes(bytes, find_chunk(bytes, size, CHUNK_EVENTS, 7));

	EXPECT_EQ(35, check_sample(&read));
	EXPECT_FALSE(contents__has_loss_at(&read, CAPTURE_START + 28));
	EXPECT_TRUE(contents__has_loss_at(&read, CAPTURE_START + 30));
}

TEST(what_a_cut_has_lost_is_unknown_and_not_zero_even_after_a_seal)
{
	size_t size;
	const char *bytes = sample_bytes(&size);

	test__write_file("weft.data", bytes, size);
	EXPECT_EQ(0, row__int(rows__only(WEFT_ROWS("info")), "lost"));
	test__write_file("weft.data", bytes, find_chunk(bytes, size, CHUNK_EVENTS, 7));
	EXPECT_TRUE(row__is_null(rows__only(WEFT_ROWS("info")), "lost"));
	WEFT_OK("seal");
	EXPECT_TRUE(row__is_null(rows__only(WEFT_ROWS("info")), "lost"));
}

TEST(capture_with_a_flipped_bit_is_never_misread)
{
	size_t size;
	char *bytes = sample_bytes(&size);

	for (size_t at = 0; at < size; at++) {
		const char bit = (char)(1 << lrand48() % 8);
		struct contents read;

		bytes[at] ^= bit;
		read = load_bytes(bytes, size);
		bytes[at] ^= bit;
		ASSERT_EQ(1, count_lines(read.messages));
		ASSERT_EQ(at < sizeof(struct file_header) ? -EINVAL : 0, read.err);
		if (read.err)
			continue;
		ASSERT_EQ(SAMPLE_EVENTS, check_sample(&read) + read.totals.lost);
		ASSERT_LE(read.totals.lost, SAMPLE_EVENTS / 12); /* one chunk */
	}
}

TEST(capture_is_read_on_after_a_long_damaged_stretch)
{
	const size_t junk = 10000;
	size_t size;
	const char *bytes = sample_bytes(&size);
	const size_t from = find_chunk(bytes, size, CHUNK_EVENTS, 4);
	const size_t to = find_chunk(bytes, size, CHUNK_EVENTS, 8);
	char *damaged = test__keep(malloc(size + junk));
	struct contents read;

	memcpy(damaged, bytes, from);
	for (size_t i = 0; i < junk; i++)
		damaged[from + i] = CHUNK_MAGIC[i % 4];
	memcpy(damaged + from + junk, bytes + to, size - to);
	read = load_bytes(damaged, from + junk + size - to);
	EXPECT_CONTAINS(test__format("damaged in 1 place, from byte %zu", from), read.messages);
	EXPECT_EQ(40, check_sample(&read));
	EXPECT_EQ(20, read.totals.lost);
	EXPECT_FALSE(contents__has_loss_at(&read, CAPTURE_START + 50));
}

/* An empty raw capture with one more chunk before its final info. */
static struct contents load_with_chunk(struct chunk_header header, const void *payload, size_t size)
{
	char packed[1024], *bytes, *whole;
	size_t file_size, whole_size, at;
	FILE *out = open_memstream(&whole, &whole_size);

	capture__end(capture__begin(1));
	bytes = test__read_file(CAPTURE, &file_size);
	at = find_chunk(bytes, file_size, CHUNK_INFO, 1);
	memcpy(header.magic, CHUNK_MAGIC, sizeof(header.magic));
	header.size = header.size ?: (uint32_t)size;
	header.packed_size = (uint32_t)ZSTD_compress(packed, sizeof(packed), payload, size, 1);
	header.payload_crc = checksum(packed, header.packed_size);
	header.crc = chunk_header__checksum(&header);
	fwrite(bytes, 1, at, out);
	fwrite(&header, 1, sizeof(header), out);
	fwrite(packed, 1, header.packed_size, out);
	for (struct chunk_header next; at < file_size; at += sizeof(next) + next.packed_size) {
		memcpy(&next, bytes + at, sizeof(next));
		next.sequence += header.kind == CHUNK_EVENTS;
		next.crc = chunk_header__checksum(&next);
		fwrite(&next, 1, sizeof(next), out);
		fwrite(bytes + at + sizeof(next), 1, next.packed_size, out);
	}
	fclose(out);
	return load_bytes(test__keep(whole), whole_size);
}

/* clang-format off */
static const uint8_t later_version[] = {
	3, 0, COLUMN_TYPE,
	1, 0, 77,			/* an unknown common column */
	2, EV_EXIT, COLUMN_TIME,
	1, EV_EXIT, COLUMN_TIME_REST,
	2, EV_EXIT, COLUMN_FIELDS + 1,	/* the signal; the code is absent */
	1, EV_EXIT, COLUMN_FIELDS + 50,	/* an unknown field */
	1, 100, COLUMN_TIME,		/* an unknown type */
	1, 100, COLUMN_FIELDS,
	0,
	EV_EXIT, 100, EV_EXIT,
	5,
	0xa0, 2,			/* +2000, +1 */
	0x1f,
	18, 3,				/* +9, -2 */
	5,
	20,				/* +10 */
	5,
};
/* clang-format on */

static const struct chunk_header three_events = { .kind = CHUNK_EVENTS, .records = 3, .events = 3 };

TEST(capture_reader_skips_unknown_types_and_fields)
{
	const struct event expected[] = {
		{ .time = 2000, .type = EV_EXIT, .exit = { .signal = 9 } },
		{ .time = 2011, .type = EV_EXIT, .exit = { .signal = 7 } },
	};
	struct contents read = load_with_chunk(three_events, later_version, sizeof(later_version));
	struct capture_totals totals;

	expect_same_events(expected, ARRAY_SIZE(expected), &read);
	EXPECT_STREQ("", read.messages);
	/* To seal it would drop the event. */
	EXPECT_EQ(-ENOTSUP, seal_capture(&(struct seal_opts){ .path = BAD }, &totals));
	EXPECT_FALSE(capture__load(BAD).totals.sealed);
}

TEST(capture_reader_skips_unknown_chunks_and_keys)
{
	static const char pair[] = "colour.7\0blue";
	static const uint16_t kinds[] = { 999, CHUNK_INFO, CHUNK_NAMES };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const struct contents read = load_with_chunk(
			(struct chunk_header){ .kind = kinds[i] }, pair, sizeof(pair));

		EXPECT_EQ(0, read.err);
		EXPECT_STREQ("", read.messages);
	}
}

TEST(capture_reader_survives_nonsense_with_right_checksums)
{
	static const char cpus[] = "cpus\0"
				   "8193";
	struct chunk_header huge = three_events;
	unsigned int refused = 0;

	for (int round = 0; round < 500; round++) {
		uint8_t payload[sizeof(later_version)];
		struct contents read;

		memcpy(payload, later_version, sizeof(payload));
		for (int i = 0; i < 2; i++)
			payload[lrand48() % sizeof(payload)] = (uint8_t)(lrand48() >> (23 + i * 5));
		read = load_with_chunk(three_events, payload, sizeof(payload));
		ASSERT_TRUE(!read.err || read.err == -EBADMSG);
		ASSERT_EQ(read.err != 0, count_lines(read.messages));
		refused += read.err != 0;
	}
	EXPECT_GT(refused, 0);

	huge.size = CHUNK_SIZE_MAX + 1;
	EXPECT_CONTAINS("damaged", load_with_chunk(huge, "", 1).messages);
	EXPECT_CONTAINS("malformed", load_with_chunk((struct chunk_header){ .kind = CHUNK_INFO },
						     cpus, sizeof(cpus))
					     .messages);
}

static void expect_refusal(const char *words, struct contents read)
{
	EXPECT_LT(read.err, 0);
	EXPECT_CONTAINS(words, read.messages);
	EXPECT_EQ(1, count_lines(read.messages));
}

TEST(capture_reader_says_what_a_foreign_file_is)
{
	struct file_header newer = { .version = FORMAT_VERSION + 1 };

	memcpy(newer.magic, FILE_MAGIC, sizeof(newer.magic));
	newer.crc = file_header__checksum(&newer);
	expect_refusal("Use a newer weft", load_bytes(&newer, sizeof(newer)));
	expect_refusal(BAD " is empty", load_bytes("", 0));
	expect_refusal(BAD " is a perf.data", load_bytes("PERFILE2h", 9));
	expect_refusal(BAD " is not a weft capture", load_bytes("hello\n", 6));
	expect_refusal("is a directory", capture__load("."));
	expect_refusal("cannot open absent: No such file", capture__load("absent"));
	ASSERT_EQ(0, mkfifo("fifo", 0600));
	expect_refusal("is a pipe", capture__load("fifo"));
}
