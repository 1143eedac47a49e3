#include "harness/rows.h"

#include <string.h>

json_t *rows__parse(const char *lines)
{
	json_t *rows = test__keep(json_array());

	while (*lines) {
		const char *end = strchr(lines, '\n');
		json_error_t error;
		json_t *row;

		if (!end)
			FAIL("the last line has no newline: %s", lines);
		row = json_loadb(lines, end - lines, JSON_REJECT_DUPLICATES, &error);
		if (!json_is_object(row))
			FAIL("not a JSON object (%s): %.*s", error.text, (int)(end - lines), lines);
		ASSERT_EQ(0, json_array_append_new(rows, row));
		lines = end + 1;
	}
	return rows;
}

size_t rows__count(const json_t *rows)
{
	ASSERT_TRUE(json_is_array(rows));
	return json_array_size(rows);
}

json_t *rows__at(const json_t *rows, size_t index)
{
	ASSERT_LT(index, rows__count(rows));
	return json_array_get(rows, index);
}

json_t *rows__only(const json_t *rows)
{
	if (rows__count(rows) != 1)
		FAIL("expected one row, not %zu: %.2000s", rows__count(rows), json__text(rows));
	return rows__at(rows, 0);
}

static json_t *rows__with(const json_t *rows, const char *key, const json_t *value)
{
	json_t *matches = test__keep(json_array());

	for (size_t i = 0; i < rows__count(rows); i++) {
		json_t *row = json_array_get(rows, i);

		if (json_equal(json_object_get(row, key), value))
			ASSERT_EQ(0, json_array_append(matches, row));
	}
	return matches;
}

static json_t *rows__find(const json_t *rows, const char *key, const json_t *value)
{
	json_t *matches = rows__with(rows, key, value);

	if (rows__count(matches) != 1)
		FAIL("expected one row with %s %s, not %zu, in: %.2000s", key, json__text(value),
		     rows__count(matches), json__text(rows));
	return rows__at(matches, 0);
}

json_t *rows__with_int(const json_t *rows, const char *key, int64_t value)
{
	return rows__with(rows, key, test__keep(json_integer(value)));
}

json_t *rows__with_str(const json_t *rows, const char *key, const char *value)
{
	return rows__with(rows, key, test__keep(json_string(value)));
}

json_t *rows__find_int(const json_t *rows, const char *key, int64_t value)
{
	return rows__find(rows, key, test__keep(json_integer(value)));
}

json_t *rows__find_str(const json_t *rows, const char *key, const char *value)
{
	return rows__find(rows, key, test__keep(json_string(value)));
}

int64_t rows__sum(const json_t *rows, const char *key)
{
	int64_t sum = 0;

	for (size_t i = 0; i < rows__count(rows); i++)
		sum += row__int(json_array_get(rows, i), key);
	return sum;
}

json_t *row__get(const json_t *row, const char *key)
{
	json_t *value = json_object_get(row, key);

	if (!value)
		FAIL("no key \"%s\" in %s", key, json__text(row));
	return value;
}

int64_t row__int(const json_t *row, const char *key)
{
	const json_t *value = row__get(row, key);

	if (!json_is_integer(value))
		FAIL("\"%s\" is not an integer in %s", key, json__text(row));
	return json_integer_value(value);
}

const char *row__str(const json_t *row, const char *key)
{
	const json_t *value = row__get(row, key);

	if (!json_is_string(value))
		FAIL("\"%s\" is not a string in %s", key, json__text(row));
	return json_string_value(value);
}

bool row__bool(const json_t *row, const char *key)
{
	const json_t *value = row__get(row, key);

	if (!json_is_boolean(value))
		FAIL("\"%s\" is not a boolean in %s", key, json__text(row));
	return json_is_true(value);
}

bool row__is_null(const json_t *row, const char *key)
{
	return json_is_null(row__get(row, key));
}

const char *json__text(const json_t *value)
{
	return value ? test__keep(json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY)) : "(nothing)";
}
