#include "base/slice.h"

#define NOT_A_DIGIT 16

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

bool slice__has_only(struct slice text, const char *characters)
{
	for (const char *at = text.start; at < text.end; at++) {
		if (!*at || !strchr(characters, *at))
			return false;
	}
	return true;
}

static const char *skip_blanks(struct slice text)
{
	while (text.start < text.end && is_blank(*text.start))
		text.start++;
	return text.start;
}

struct slice slice__trim(struct slice text)
{
	text.start = skip_blanks(text);
	while (text.start < text.end && is_blank(text.end[-1]))
		text.end--;
	return text;
}

struct slice slice__take_word(struct slice *text)
{
	const char *start = skip_blanks(*text), *end = start;

	while (end < text->end && !is_blank(*end))
		end++;
	text->start = end;
	return (struct slice){ start, end };
}

bool slice__take(struct slice *text, const char *prefix)
{
	if (!slice__starts_with(*text, prefix))
		return false;
	text->start += strlen(prefix);
	return true;
}

static unsigned int digit_value(char c)
{
	if (c >= '0' && c <= '9')
		return (unsigned int)(c - '0');
	return c >= 'a' && c <= 'f' ? (unsigned int)(c - 'a' + 10) : NOT_A_DIGIT;
}

/* strtoull() needs a NUL, and takes blanks, signs and prefixes that no column has. */
static bool take_number(struct slice *text, unsigned int base, uint64_t *value)
{
	const char *at = text->start;
	uint64_t sum = 0;

	for (; at < text->end && digit_value(*at) < base; at++) {
		if (__builtin_mul_overflow(sum, base, &sum) ||
		    __builtin_add_overflow(sum, digit_value(*at), &sum))
			return false;
	}
	if (at == text->start)
		return false;
	text->start = at;
	*value = sum;
	return true;
}

bool slice__take_decimal(struct slice *text, uint64_t *value)
{
	return take_number(text, 10, value);
}

bool slice__take_hex(struct slice *text, uint64_t *value)
{
	return take_number(text, 16, value);
}

struct slice slice__take_line(struct slice *text)
{
	const char *newline = memchr(text->start, '\n', slice__size(*text));
	const struct slice line = { text->start, newline ?: text->end };

	text->start = newline ? newline + 1 : text->end;
	return line;
}
