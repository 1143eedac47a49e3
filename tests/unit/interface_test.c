/* The commands, options, JSON keys and SQL columns of every release still exist. */
#include <string.h>
#include <unistd.h>

#include "harness/rows.h"

#define FIXTURES TEST_SOURCE_DIR "/fixtures/"

typedef void (*check_fn)(const char *subject, char *words);

static const struct command *weft(const char *arguments)
{
	return SHELL_LINE(test__format("weft %s", arguments));
}

/* Calls @check for each line of the form "KIND SUBJECT: WORD...". */
static void check_lines(const char *kind, check_fn check)
{
	char *text = test__read_file(FIXTURES "interface", NULL);
	size_t count = 0;

	ASSERT_EQ(0, chdir(FIXTURES "v1"));
	for (char *line; (line = strsep(&text, "\n"));) {
		const char *subject;

		if (strcmp(strsep(&line, " "), kind) != 0)
			continue;
		subject = strsep(&line, ":");
		ASSERT_TRUE(line);
		check(subject, line + 1);
		count++;
	}
	EXPECT_GT(count, 0);
}

/* An option with a value takes the first --help for it. The second keeps anything from running. */
static bool takes_option(const char *command, const char *option)
{
	const char *err = WEFT(command, option, "--help", "--help")->err;

	return !strstr(err, "unknown option") && !strstr(err, "unrecognized option") &&
	       !strstr(err, "invalid option") && !strstr(err, "not a command");
}

static void check_options(const char *command, char *options)
{
	EXPECT_FALSE(takes_option(command, "--no-such-option") || takes_option(command, "-Z"));
	for (const char *option; (option = strsep(&options, " "));) {
		if (!takes_option(command, option))
			test__fail(TEST_HERE, "%s no longer takes %s", command, option);
	}
}

TEST(every_released_command_takes_its_released_options)
{
	check_lines("options", check_options);
}

static void check_columns(const char *table, char *columns)
{
	for (char *space = columns; (space = strchr(space, ' '));)
		*space = ',';
	EXPECT_EQ(0, WEFT("sql", test__format("SELECT %s FROM %s LIMIT 1", columns, table),
			  "sealed.data")
			     ->status);
}

TEST(every_released_sql_column_can_be_selected)
{
	check_lines("columns", check_columns);
}

static void check_keys(const char *arguments, char *keys)
{
	json_t *seen = test__keep(json_object());

	rows__for_each(row, rows__parse(weft(test__format("%s --json", arguments))->out))
		ASSERT_EQ(0, json_object_update(seen, row));
	for (const char *key; (key = strsep(&keys, " "));) {
		if (!json_object_get(seen, key))
			test__fail(TEST_HERE, "'%s' no longer has the key %s", arguments, key);
	}
}

TEST(every_released_json_key_is_printed)
{
	check_lines("keys", check_keys);
}

static void check_runs(const char *arguments, char *words)
{
	for (const char *word; (word = strsep(&words, " "));)
		EXPECT_EQ(0, weft(test__format("%s %s", arguments, word))->status);
}

TEST(every_released_export_format_is_written)
{
	check_lines("runs", check_runs);
}
