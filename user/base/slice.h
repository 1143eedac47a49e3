/* A stretch of someone else's text, which need not end in a NUL, and ways to take it apart. */
#ifndef WEFT_BASE_SLICE_H
#define WEFT_BASE_SLICE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Some editors put this at the start of a file. */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct slice {
	const char *start;
	const char *end;
};

static inline struct slice slice__of(const char *text)
{
	return (struct slice){ text, text + strlen(text) };
}

static inline size_t slice__size(struct slice text)
{
	return (size_t)(text.end - text.start);
}

static inline bool slice__is_empty(struct slice text)
{
	return text.start == text.end;
}

static inline bool slice__starts_with(struct slice text, const char *prefix)
{
	return slice__size(text) >= strlen(prefix) && !memcmp(text.start, prefix, strlen(prefix));
}

static inline bool slice__ends_with(struct slice text, const char *suffix)
{
	return slice__size(text) >= strlen(suffix) &&
	       !memcmp(text.end - strlen(suffix), suffix, strlen(suffix));
}

static inline bool slice__equals(struct slice text, const char *other)
{
	return slice__size(text) == strlen(other) && slice__starts_with(text, other);
}

/* Returns NULL if the text does not hold the needle. */
static inline const char *slice__find(struct slice text, const char *needle)
{
	return memmem(text.start, slice__size(text), needle, strlen(needle));
}

bool slice__has_only(struct slice text, const char *characters);
struct slice slice__trim(struct slice text);

/* Takes the next word off the text. It is empty if there is none. */
struct slice slice__take_word(struct slice *text);

/* The same for the next line, without its newline. */
struct slice slice__take_line(struct slice *text);

/* Each takes something off the start of the text, or returns false and leaves the text alone. */
bool slice__take(struct slice *text, const char *prefix);
bool slice__take_decimal(struct slice *text, uint64_t *value);
bool slice__take_hex(struct slice *text, uint64_t *value);

#endif
