/*
 * JSON Lines as rows. Rows are a jansson array, a row is a jansson object, and both live until the
 * test ends. A missing row, a missing key or a value of another type ends the test.
 */
#ifndef WEFT_TESTS_ROWS_H
#define WEFT_TESTS_ROWS_H

#include <jansson.h>

#include "harness/command.h"

/* WEFT_ROWS("report", "--by", "thread", path) runs weft with --json, and requires success. */
#define WEFT_ROWS(...) rows__parse(WEFT_OK(__VA_ARGS__, "--json")->out)

#define rows__for_each(row, rows)                                                                  \
	for (json_t *row##_all = (rows), *row, **row##_once = &row; row##_once; row##_once = NULL) \
		for (size_t row##_at = 0; (row = json_array_get(row##_all, row##_at)); row##_at++)

json_t *rows__parse(const char *lines);
size_t rows__count(const json_t *rows);
json_t *rows__at(const json_t *rows, size_t index);
/* The one row; none or several end the test. */
json_t *rows__only(const json_t *rows);
/* The rows in which @key has @value. Rows that lack the key are left out. */
json_t *rows__with_int(const json_t *rows, const char *key, int64_t value);
json_t *rows__with_str(const json_t *rows, const char *key, const char *value);
/* The one row in which @key has @value. */
json_t *rows__find_int(const json_t *rows, const char *key, int64_t value);
json_t *rows__find_str(const json_t *rows, const char *key, const char *value);
int64_t rows__sum(const json_t *rows, const char *key);

json_t *row__get(const json_t *row, const char *key);
int64_t row__int(const json_t *row, const char *key);
const char *row__str(const json_t *row, const char *key);
bool row__bool(const json_t *row, const char *key);
bool row__is_null(const json_t *row, const char *key);
/* Any value, row or rows as compact JSON. */
const char *json__text(const json_t *value);

#endif
