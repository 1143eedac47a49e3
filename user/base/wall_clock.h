/* Times of day as logs have them. Without a zone they are in that of TZ. */
#ifndef WEFT_BASE_WALL_CLOCK_H
#define WEFT_BASE_WALL_CLOCK_H

#include <stdint.h>

#include "base/units.h"

/*
 * Reads RFC 3339, a time of day, or Unix time in seconds, milliseconds, microseconds or
 * nanoseconds. A time of day is taken on the day that puts it nearest to near_ns. Returns 0 or
 * -EINVAL, and says nothing.
 */
int parse_wall_clock(const char *text, uint64_t near_ns, uint64_t *unix_ns);

struct short_text format_time_of_day(uint64_t unix_ns); /* 14:03:07.250000000 */
struct short_text format_date_time(uint64_t unix_ns);	/* 2026-01-31T14:03:07.250000000+01:00 */

#endif
