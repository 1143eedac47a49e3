/* Durations, sizes and counts as people write and read them. */
#ifndef WEFT_BASE_UNITS_H
#define WEFT_BASE_UNITS_H

#include <stdint.h>

/* Each returns 0, -EINVAL or -ERANGE, and says nothing: the caller knows the option's name. */
int parse_duration(const char *text, uint64_t *ns); /* 1.5s, 250ms, 10us, 7ns, 2m, 1h; bare: s */
int parse_size(const char *text, uint64_t *bytes);  /* 4096, 64K, 8MiB, 1G */
int parse_number(const char *text, uint64_t max, uint64_t *value);

/* 0 if the whole is. */
double percent_of(uint64_t part, uint64_t whole);

/* Returned by value, so that format_size(n).text can be an argument of printf. */
struct short_text {
	char text[48];
};

struct short_text format_duration(uint64_t ns);				/* 1.25s, 250ms */
struct short_text format_change(uint64_t before_ns, uint64_t after_ns); /* +1.25s, -250ms */
struct short_text format_size(uint64_t bytes);				/* 1.5 MiB */
struct short_text format_count(uint64_t count);				/* 1,234,567 */
struct short_text format_share(uint64_t part, uint64_t whole);		/* 42%, 1.5%, under 0.1% */
struct short_text format_counted(uint64_t count, const char *noun);	/* 1 event, 1,234 events */

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

#endif
