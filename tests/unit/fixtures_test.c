/*
 * Every version of weft reads the captures of every earlier format version, with the same results.
 */
#include <string.h>
#include <unistd.h>

#include "capture/format/chunk.h"
#include "harness/rows.h"

#define PROMPT "$ "

/* Whether the actual value has all of the expected one. Any object in it may have gained keys. */
static bool covers(const json_t *actual, const json_t *expected)
{
	const char *key;
	json_t *value;
	size_t i;

	if (!actual || json_typeof(actual) != json_typeof(expected) ||
	    json_array_size(actual) != json_array_size(expected))
		return false;
	json_object_foreach((json_t *)expected, key, value) {
		if (!covers(json_object_get(actual, key), value))
			return false;
	}
	json_array_foreach(expected, i, value) {
		if (!covers(json_array_get(actual, i), value))
			return false;
	}
	return json_is_object(expected) || json_is_array(expected) || json_equal(actual, expected);
}

static void check_command(const char *command, const json_t *expected)
{
	const char *script = test__format("exec \"$0\" %s --json", command);
	const struct command *run = RUN_OK("sh", "-c", script, test__built("weft"));
	const json_t *actual = rows__parse(run->out);

	EXPECT_FALSE(strstr(run->err, "damaged") || strstr(run->err, "cut short"));
	ASSERT_GT(rows__count(expected), 0);
	ASSERT_EQ(rows__count(expected), rows__count(actual));
	for (size_t i = 0; i < rows__count(expected); i++) {
		if (!covers(rows__at(actual, i), rows__at(expected, i)))
			FAIL("row %zu of '%s' was\n%s\nand is now\n%s", i + 1, command,
			     json__text(rows__at(expected, i)), json__text(rows__at(actual, i)));
	}
}

/* Each command is on a line that starts with the prompt, and its rows follow. */
static void check_transcript(char *text)
{
	ASSERT_EQ(0, strncmp(text, PROMPT, strlen(PROMPT)));
	for (char *next; text; text = next) {
		const char *command = strsep(&text, "\n") + strlen(PROMPT);

		next = strstr(text, "\n" PROMPT);
		if (next)
			*next++ = '\0';
		check_command(command, rows__parse(test__format("%s%s", text, next ? "\n" : "")));
	}
}

TEST(the_captures_of_every_format_version_read_as_they_did)
{
	for (int version = 1; version <= FORMAT_VERSION; version++) {
		ASSERT_EQ(0, chdir(test__format(TEST_SOURCE_DIR "/fixtures/v%d", version)));
		EXPECT_EQ(version,
			  row__int(rows__only(WEFT_ROWS("info", "sealed.data")), "format"));
		check_transcript(RUN_OK("sh", "-c", "xzcat -f *.expected*")->out);
	}
}

/* The programs that were recorded are gone, so only the names in stacks may differ. */
TEST(the_raw_capture_of_every_format_version_is_sealed_without_loss)
{
	for (int version = 1; version <= FORMAT_VERSION; version++) {
		const char *raw = test__format(TEST_SOURCE_DIR "/fixtures/v%d/raw.data", version);
		const json_t *info;

		RUN_OK("cp", raw, "weft.data");
		WEFT_OK("seal");
		info = rows__only(WEFT_ROWS("info"));
		EXPECT_TRUE(row__bool(info, "sealed"));
		EXPECT_EQ(row__int(rows__only(WEFT_ROWS("info", raw)), "events"),
			  row__int(info, "events"));
		for (const char *const *by = ARGV("thread", "cpu", "syscall", "io"); *by; by++)
			EXPECT_STREQ(json__text(WEFT_ROWS("report", "--by", *by, raw)),
				     json__text(WEFT_ROWS("report", "--by", *by)));
	}
}
