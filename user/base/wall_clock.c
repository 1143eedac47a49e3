#include "base/wall_clock.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/util.h"

#define DIGITS	      "0123456789"
#define SECOND_DIGITS 10 /* of Unix time, from 2001 to 2286 */

/* Moves past a fraction, if there is one, and returns it in nanoseconds. */
static uint64_t take_fraction(const char **text)
{
	uint64_t ns = 0, unit = NSEC_PER_SEC;

	if ((**text != '.' && **text != ',') || !strspn(*text + 1, DIGITS))
		return 0;
	for (++*text; strspn(*text, DIGITS); ++*text) {
		unit /= 10;
		ns += (uint64_t)(**text - '0') * unit;
	}
	return ns;
}

/* Its unit shows in its length. */
static int parse_unix_time(const char *text, uint64_t *unix_ns)
{
	const size_t digits = strspn(text, DIGITS);
	uint64_t unit = NSEC_PER_SEC, whole = 0;

	if (digits < SECOND_DIGITS || digits > SECOND_DIGITS + 9 || (digits - SECOND_DIGITS) % 3 ||
	    *text == '0')
		return -EINVAL;
	for (size_t i = 0; i < digits; i++) {
		whole = whole * 10 + (uint64_t)(*text++ - '0');
		unit /= i < SECOND_DIGITS ? 1 : 10;
	}
	*unix_ns = whole * unit + take_fraction(&text) * unit / NSEC_PER_SEC;
	return *text ? -EINVAL : 0;
}

struct reading {
	struct tm fields;
	uint64_t fraction_ns;
	bool zoned;
};

static int parse_time_of_day(const char *text, struct reading *reading)
{
	text = strptime(text, "%H:%M:%S", &reading->fields);
	if (!text)
		return -EINVAL;
	reading->fraction_ns = take_fraction(&text);
	text += *text == ' ';
	reading->zoned = *text;
	reading->fields.tm_gmtoff = 0;
	if (!*text || !strcasecmp(text, "Z") || !strcmp(text, "UTC") || !strcmp(text, "GMT"))
		return 0;
	text = strptime(text, "%z", &reading->fields);
	return text && !*text ? 0 : -EINVAL;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return MAX(a, b) - MIN(a, b);
}

/* When the clocks go back, an hour comes twice. Returns 0 for a time that there is not. */
static uint64_t unix_time_of(const struct reading *reading, int more_days, uint64_t near_ns)
{
	uint64_t best = 0;

	for (int summer = -1; summer <= (reading->zoned ? -1 : 1); summer++) {
		struct tm fields = reading->fields;
		time_t seconds;
		uint64_t ns;

		fields.tm_mday += more_days;
		fields.tm_isdst = summer;
		seconds = reading->zoned ? timegm(&fields) - reading->fields.tm_gmtoff :
					   mktime(&fields);
		if (seconds <= 0 || (uint64_t)seconds >= UINT64_MAX / NSEC_PER_SEC ||
		    (summer >= 0 && fields.tm_hour != reading->fields.tm_hour))
			continue;
		ns = (uint64_t)seconds * NSEC_PER_SEC + reading->fraction_ns;
		if (!best || distance(ns, near_ns) < distance(best, near_ns))
			best = ns;
	}
	return best;
}

static bool is_in_calendar(struct tm date)
{
	const int day = date.tm_mday;

	return timegm(&date) != -1 && date.tm_mday == day;
}

int parse_wall_clock(const char *text, uint64_t near_ns, uint64_t *unix_ns)
{
	const time_t near = (time_t)(near_ns / NSEC_PER_SEC);
	struct reading reading = { 0 };
	const char *rest = strptime(text, "%Y-%m-%d", &reading.fields);
	const int days = rest ? 0 : 1;

	if (!parse_unix_time(text, unix_ns))
		return 0;
	if (rest ? !*rest || !strchr("Tt ", *rest) : !localtime_r(&near, &reading.fields))
		return -EINVAL;
	if ((rest && !is_in_calendar(reading.fields)) ||
	    parse_time_of_day(rest ? rest + 1 : text, &reading))
		return -EINVAL;
	*unix_ns = 0;
	for (int day = -days; day <= days; day++) {
		const uint64_t ns = unix_time_of(&reading, day, near_ns);

		if (ns && (!*unix_ns || distance(ns, near_ns) < distance(*unix_ns, near_ns)))
			*unix_ns = ns;
	}
	return *unix_ns ? 0 : -EINVAL;
}

static struct short_text format_local(uint64_t unix_ns, bool dated)
{
	const time_t seconds = (time_t)(unix_ns / NSEC_PER_SEC);
	struct short_text result = { "?" };
	struct tm local;
	size_t size;
	long minutes;

	if (!localtime_r(&seconds, &local))
		return result;
	size = strftime(result.text, sizeof(result.text), dated ? "%FT%T" : "%T", &local);
	size += (size_t)snprintf(result.text + size, sizeof(result.text) - size, ".%09u",
				 (unsigned int)(unix_ns % NSEC_PER_SEC));
	minutes = labs(local.tm_gmtoff) / 60;
	if (dated)
		snprintf(result.text + size, sizeof(result.text) - size, "%c%02ld:%02ld",
			 local.tm_gmtoff < 0 ? '-' : '+', minutes / 60, minutes % 60);
	return result;
}

struct short_text format_time_of_day(uint64_t unix_ns)
{
	return format_local(unix_ns, false);
}

struct short_text format_date_time(uint64_t unix_ns)
{
	return format_local(unix_ns, true);
}
