#include "live/runtimes.h"

#include <glob.h>
#include <string.h>

#define PROGRAMS_MAX 16

const char *const *runtimes__programs(const char *kind, const char *own)
{
	static const char *programs[PROGRAMS_MAX + 1];
	const char *pattern = test__format("%s/%s-*/bin/%s", test__built("runtimes"), kind,
					   basename(own));
	size_t count = 0;
	glob_t found;

	programs[count++] = own;
	if (!glob(pattern, 0, NULL, &found)) {
		ASSERT_LT(found.gl_pathc, PROGRAMS_MAX);
		for (size_t i = 0; i < found.gl_pathc; i++)
			programs[count++] = test__format("%s", found.gl_pathv[i]);
		globfree(&found);
	}
	programs[count] = NULL;
	return programs;
}

const char *runtimes__source(const char *name)
{
	return test__format(TEST_SOURCE_DIR "/runtimes/%s", name);
}

static const char *item_text(const json_t *row, const char *list, size_t place)
{
	return json_string_value(json_array_get(row__get(row, list), place)) ?: "";
}

const char *runtimes__managed_frames(const json_t *row)
{
	const char *text = "";

	rows__for_each(item, row__get(row, "managed")) {
		const size_t place = (size_t)json_integer_value(item);

		text = test__format(
			"%s%s%s (%s:%lld)", text, *text ? " > " : "",
			item_text(row, "frames", place), basename(item_text(row, "sources", place)),
			json_integer_value(json_array_get(row__get(row, "lines"), place)));
	}
	return text;
}

static bool has_frame(const json_t *row, const char *function)
{
	rows__for_each(frame, row__get(row, "frames")) {
		if (!strcmp(json_string_value(frame), function))
			return true;
	}
	return false;
}

json_t *runtimes__stack_in(const char *kind, const char *function)
{
	json_t *best = NULL;

	rows__for_each(row, WEFT_ROWS("stacks", kind)) {
		if (has_frame(row, function) &&
		    (!best || row__int(row, "total_ns") > row__int(best, "total_ns")))
			best = row;
	}
	if (!best)
		FAIL("no stack has %s", function);
	return best;
}

double runtimes__whole_percent(const char *kind)
{
	int64_t whole = 0, total = 0;

	rows__for_each(row, WEFT_ROWS("stacks", kind)) {
		/* A thread that has yet to run has no stack to take. */
		if (row__is_null(row, "ended") && !has_frame(row, "[no stack]"))
			continue;
		total += row__int(row, "total_ns");
		if (!row__is_null(row, "ended") && !strcmp(row__str(row, "ended"), "root") &&
		    !has_frame(row, "[unnamed]"))
			whole += row__int(row, "total_ns");
		else
			printf("not whole: %s\n", json__text(row));
	}
	ASSERT_GT(total, 0);
	return 100.0 * (double)whole / (double)total;
}
