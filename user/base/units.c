#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/util.h"

#define NSEC_PER_MINUTE (60 * NSEC_PER_SEC)
#define NSEC_PER_HOUR	(60 * NSEC_PER_MINUTE)

struct unit {
	const char *suffix;
	uint64_t scale;
};

static int parse_digits(const char **text, uint64_t *value)
{
	for (*value = 0; isdigit((unsigned char)**text); ++*text) {
		if (__builtin_mul_overflow(*value, 10, value) ||
		    __builtin_add_overflow(*value, **text - '0', value))
			return -ERANGE;
	}
	return 0;
}

/* In integers, because a double cannot hold every nanosecond of a long capture. */
static uint64_t scale_fraction(const char *digits, size_t count, uint64_t scale)
{
	uint64_t value = 0;

	while (count--)
		value = (value + (uint64_t)(digits[count] - '0') * scale) / 10;
	return value;
}

static int parse_scaled(const char *text, const struct unit *units, uint64_t *value)
{
	const char *fraction = text;
	size_t decimals;
	uint64_t whole;

	if (parse_digits(&fraction, &whole))
		return -ERANGE;
	if (fraction == text && !(text[0] == '.' && isdigit((unsigned char)text[1])))
		return -EINVAL;
	fraction += *fraction == '.';
	decimals = strspn(fraction, "0123456789");

	while (units->suffix && strcasecmp(units->suffix, fraction + decimals) != 0)
		units++;
	if (!units->suffix)
		return -EINVAL;
	if (__builtin_mul_overflow(whole, units->scale, &whole) ||
	    __builtin_add_overflow(whole, scale_fraction(fraction, decimals, units->scale), &whole))
		return -ERANGE;
	*value = whole;
	return 0;
}

int parse_duration(const char *text, uint64_t *ns)
{
	static const struct unit units[] = {
		{ "", NSEC_PER_SEC },	 { "ns", 1 },
		{ "us", NSEC_PER_USEC }, { "ms", NSEC_PER_MSEC },
		{ "s", NSEC_PER_SEC },	 { "m", NSEC_PER_MINUTE },
		{ "h", NSEC_PER_HOUR },	 { NULL },
	};

	return parse_scaled(text, units, ns);
}

int parse_size(const char *text, uint64_t *bytes)
{
	static const struct unit units[] = {
		{ "", 1 },	{ "B", 1 },    { "K", KIB },   { "KB", KIB },
		{ "KiB", KIB }, { "M", MIB },  { "MB", MIB },  { "MiB", MIB },
		{ "G", GIB },	{ "GB", GIB }, { "GiB", GIB }, { NULL },
	};

	return parse_scaled(text, units, bytes);
}

int parse_number(const char *text, uint64_t max, uint64_t *value)
{
	uint64_t number;

	if (!*text || text[strspn(text, "0123456789")])
		return -EINVAL;
	if (parse_digits(&text, &number) || number > max)
		return -ERANGE;
	*value = number;
	return 0;
}

/* Three significant digits, in the smallest unit in which that is enough. */
static struct short_text format_below_1000s(uint64_t ns)
{
	static const char *const suffixes[] = { "us", "ms", "s" };
	double value = (double)ns / 1000;
	struct short_text out;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(suffixes); unit++)
		value /= 1000;
	snprintf(out.text, sizeof(out.text), "%.*f%s", (value < 9.995) + (value < 99.95), value,
		 suffixes[unit]);
	return out;
}

struct short_text format_duration(uint64_t ns)
{
	const uint64_t seconds = ns / NSEC_PER_SEC;
	struct short_text out = { "0" };

	if (ns >= NSEC_PER_HOUR)
		snprintf(out.text, sizeof(out.text), "%" PRIu64 "h%02" PRIu64 "m", seconds / 3600,
			 seconds / 60 % 60);
	else if (ns >= 10 * NSEC_PER_MINUTE)
		snprintf(out.text, sizeof(out.text), "%" PRIu64 "m%02" PRIu64 "s", seconds / 60,
			 seconds % 60);
	else if (ns >= NSEC_PER_USEC)
		out = format_below_1000s(ns);
	else if (ns)
		snprintf(out.text, sizeof(out.text), "%" PRIu64 "ns", ns);
	return out;
}

struct short_text format_change(uint64_t before_ns, uint64_t after_ns)
{
	const bool fell = after_ns < before_ns;
	struct short_text change;

	snprintf(change.text, sizeof(change.text), "%c%.30s", fell ? '-' : '+',
		 format_duration(fell ? before_ns - after_ns : after_ns - before_ns).text);
	return change;
}

struct short_text format_size(uint64_t bytes)
{
	static const char *const suffixes[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	double value = (double)bytes;
	struct short_text out;
	size_t unit = 0;

	for (; value >= 1023.95 && unit + 1 < ARRAY_SIZE(suffixes); unit++)
		value /= 1024;
	snprintf(out.text, sizeof(out.text), "%.*f %s", unit ? 1 : 0, value, suffixes[unit]);
	return out;
}

struct short_text format_count(uint64_t count)
{
	struct short_text out = { "" };
	char digits[24], *at = out.text;
	int left = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (const char *digit = digits; *digit; digit++) {
		*at++ = *digit;
		if (--left && left % 3 == 0)
			*at++ = ',';
	}
	return out;
}

/* Never "0%" for something, which would read as nothing. */
double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

struct short_text format_share(uint64_t part, uint64_t whole)
{
	const double share = percent_of(part, whole);
	struct short_text out = { "under 0.1%" };

	if (share >= 0.1)
		snprintf(out.text, sizeof(out.text), "%.*f%%", share < 9.95, share);
	return out;
}

struct short_text format_counted(uint64_t count, const char *noun)
{
	struct short_text out = format_count(count);
	const size_t length = strlen(out.text);

	snprintf(out.text + length, sizeof(out.text) - length, " %s%s", noun, plural(count));
	return out;
}
