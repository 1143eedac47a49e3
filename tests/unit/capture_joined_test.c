/* Files in which something follows the capture: another one, or any other bytes. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "harness/rows.h"
#include "unit/captures.h"

#define FIXTURES TEST_SOURCE_DIR "/fixtures/v1/"
#define JOINED	 "joined.data"

static struct contents load_joined(const void *first, size_t first_size, const void *second,
				   size_t second_size)
{
	FILE *file;

	/* To overwrite a file makes some file systems wait for the disk. */
	unlink(JOINED);
	file = fopen(JOINED, "w");
	ASSERT_TRUE(file);
	fwrite(first, 1, first_size, file);
	fwrite(second, 1, second_size, file);
	ASSERT_EQ(0, fclose(file));
	return capture__load(JOINED);
}

static void expect_seal_to_refuse(void)
{
	const struct command *seal;

	RUN_OK("cp", JOINED, "copy");
	seal = WEFT("seal", JOINED);
	EXPECT_EQ(1, seal->status);
	EXPECT_CONTAINS("would drop what follows", seal->err);
	EXPECT_EQ(0, RUN("cmp", JOINED, "copy")->status);
}

TEST(capture_cut_at_any_length_reads_the_same_with_another_joined_to_it)
{
	size_t size;
	const char *bytes;

	capture__write_sample();
	bytes = test__read_file(CAPTURE, &size);
	for (size_t length = find_chunk(bytes, size, CHUNK_NAMES, 0); length <= size; length++) {
		const struct contents alone = load_joined(bytes, length, "", 0);
		const struct contents joined = load_joined(bytes, length, bytes, size);

		ASSERT_EQ(0, alone.totals.trailing_bytes);
		ASSERT_CONTAINS(test__format("more than one capture, and only the first is read. "
					     "To get the rest: tail -c +%zu ",
					     length + 1),
				joined.messages);
		ASSERT_EQ(size, joined.totals.trailing_bytes);
		ASSERT_EQ(length + size, joined.totals.bytes);
		ASSERT_EQ(alone.totals.truncated, joined.totals.truncated);
		expect_same_events(alone.events, alone.count, &joined);
	}
}

/* Two copies of one file with an index are a case apart: the last bytes point at a sound one. */
TEST(joined_captures_are_told_of_in_every_form_and_never_sealed)
{
	const char *const *forms = ARGV(FIXTURES "raw.data", FIXTURES "flight.data");

	for (const char *const *first = forms; *first; first++) {
		const char *rows = WEFT_OK("report", "--json", *first)->out;

		for (const char *const *second = forms; *second; second++) {
			const struct command *report;

			RUN_OK("sh", "-c", "cat \"$0\" \"$1\" >\"$2\"", *first, *second, JOINED);
			report = WEFT_OK("report", "--json", JOINED);
			EXPECT_CONTAINS("more than one capture", report->err);
			EXPECT_STREQ(rows, report->out);
			if (first == forms)
				expect_seal_to_refuse();
			else
				EXPECT_CONTAINS("left as it is", WEFT_OK("seal", JOINED)->err);
		}
	}
}

TEST(any_bytes_after_a_capture_are_told_of_and_never_sealed_away)
{
	static const char zeros[512];
	char text[200];
	size_t size, cut;
	const char *bytes;

	capture__write_sample();
	bytes = test__read_file(CAPTURE, &size);
	memset(text, 'x', sizeof(text));
	EXPECT_CONTAINS(test__format("goes on for 1 B after the capture, from byte %zu", size),
			load_joined(bytes, size, "\n", 1).messages);
	expect_seal_to_refuse();
	EXPECT_EQ(sizeof(zeros),
		  load_joined(bytes, size, zeros, sizeof(zeros)).totals.trailing_bytes);
	expect_seal_to_refuse();

	cut = find_chunk(bytes, size, CHUNK_EVENTS, 7);
	EXPECT_EQ(sizeof(text), load_joined(bytes, cut, text, sizeof(text)).totals.trailing_bytes);
	expect_seal_to_refuse();
	/* What a crash of the machine leaves is no reason not to seal. */
	EXPECT_EQ(0, load_joined(bytes, cut, zeros, sizeof(zeros)).totals.trailing_bytes);
	WEFT_OK("seal", JOINED);
}

TEST(a_packed_or_garbled_capture_gets_a_hint)
{
	static const char *const cases[][2] = {
		{ "gzip <c", "gzip -dc FILE | weft COMMAND -" },
		{ "xz <c", "xz -dc FILE" },
		{ "zstd <c", "zstd -dc FILE" },
		{ "pzstd -c c", "zstd -dc FILE" },
		{ "busybox bzip2 <c", "bzip2 -dc FILE" },
		{ "tar -cf - c", "tar -xf FILE" },
		{ "python3 -m zipfile -c z c && cat z", "unzip FILE" },
		{ "sed 's/\\r$//' c", "as binary" },
		{ "sed 's/$/\\r/' c", "as binary" },
		{ "weft export -o db.db c && cat db.db", "sqlite3 FILE" },
	};

	RUN_OK("cp", FIXTURES "sealed.data", "c");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct command *info = SHELL_LINE(
			test__format("{ %s; } >packed && weft info packed", cases[i][0]));

		EXPECT_EQ(1, info->status);
		EXPECT_CONTAINS(cases[i][1], info->err);
	}
}
