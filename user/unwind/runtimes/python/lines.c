#include "unwind/runtimes/python/lines.h"

#define CODE_UNIT     2
#define NO_LINE_DELTA (-128)

/* The forms of an entry from 3.11 on. Those below the first stay on the same line. */
enum form {
	FORM_ONE_LINE = 10, /* and the next two, which move on by 1 and 2 */
	FORM_NO_COLUMNS = 13,
	FORM_LONG = 14,
	FORM_NO_LINE = 15,
};

#define BEGINS_ENTRY 0x80
#define VARINT_MORE  0x40
#define VARINT_BITS  6

/* Pairs of steps, in bytes and in lines. The line holds until the next step. */
static int64_t find_in_steps(const struct python_lines *lines, uint64_t place)
{
	int64_t line = lines->first_line;
	uint64_t start = 0;

	for (size_t i = 0; i + 1 < lines->size; i += 2) {
		start += lines->table[i];
		if (start > place)
			return line;
		line += (int8_t)lines->table[i + 1];
	}
	return lines->cut ? 0 : line;
}

/* Pairs of a range's length and the step to its line. */
static int64_t find_in_ranges(const struct python_lines *lines, uint64_t place)
{
	int64_t line = lines->first_line;
	uint64_t end = 0;

	for (size_t i = 0; i + 1 < lines->size; i += 2) {
		const int8_t delta = (int8_t)lines->table[i + 1];

		end += lines->table[i];
		if (delta != NO_LINE_DELTA)
			line += delta;
		if (end > place)
			return delta == NO_LINE_DELTA ? 0 : line;
	}
	return 0;
}

/* Its lowest bit is its sign. */
static bool read_delta(const struct python_lines *lines, size_t at, int64_t *delta)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; at < lines->size && shift <= 32; shift += VARINT_BITS) {
		value |= (uint64_t)(lines->table[at] & (VARINT_MORE - 1)) << shift;
		if (!(lines->table[at++] & VARINT_MORE)) {
			*delta = value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
			return true;
		}
	}
	return false;
}

/* An entry's first byte has its form and its length in code units, and no other has the top bit. */
static int64_t find_in_locations(const struct python_lines *lines, uint64_t place)
{
	int64_t line = lines->first_line;
	uint64_t end = 0;

	for (size_t i = 0; i < lines->size; i++) {
		const unsigned int form = lines->table[i] >> 3 & 0xf;
		int64_t delta = 0;

		if (!(lines->table[i] & BEGINS_ENTRY))
			continue;
		if (form == FORM_NO_COLUMNS || form == FORM_LONG) {
			if (!read_delta(lines, i + 1, &delta))
				return 0;
		} else if (form >= FORM_ONE_LINE && form < FORM_NO_COLUMNS) {
			delta = form - FORM_ONE_LINE;
		}
		line += delta;
		end += (uint64_t)CODE_UNIT * ((lines->table[i] & 7U) + 1);
		if (end > place)
			return form == FORM_NO_LINE ? 0 : line;
	}
	return 0;
}

uint32_t python_lines__find(const struct python_lines *lines, uint64_t place)
{
	int64_t line;

	if (lines->minor < 10)
		line = find_in_steps(lines, place);
	else if (lines->minor == 10)
		line = find_in_ranges(lines, place);
	else
		line = find_in_locations(lines, place);
	return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}
