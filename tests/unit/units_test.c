#include <errno.h>

#include "base/units.h"
#include "base/util.h"
#include "harness/harness.h"

static int64_t parsed(int (*parse)(const char *text, uint64_t *value), const char *text)
{
	uint64_t value;

	return parse(text, &value) ?: (int64_t)value;
}

TEST(durations_parse_to_the_nanosecond)
{
	EXPECT_EQ(1500000000, parsed(parse_duration, "1.5s"));
	EXPECT_EQ(250000000, parsed(parse_duration, "250ms"));
	EXPECT_EQ(500, parsed(parse_duration, ".5us"));
	EXPECT_EQ(7, parsed(parse_duration, "7ns"));
	EXPECT_EQ(90 * NSEC_PER_SEC, parsed(parse_duration, "1.5m"));
	EXPECT_EQ(3600 * NSEC_PER_SEC, parsed(parse_duration, "1h"));
	EXPECT_EQ(INT64_C(123456789123456789), parsed(parse_duration, "123456789.123456789"));
}

TEST(what_is_no_amount_is_refused)
{
	static const char *const bad[] = { "", ".", "s", "-1", "+1", " 1", "1 s", "1e3", "1.2.3" };
	uint64_t value;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(-EINVAL, parsed(parse_duration, bad[i]));
		EXPECT_EQ(-EINVAL, parsed(parse_size, bad[i]));
		EXPECT_EQ(-EINVAL, parse_number(bad[i], UINT64_MAX, &value));
	}
	EXPECT_EQ(-ERANGE, parsed(parse_duration, "18446744074s"));
	EXPECT_EQ(-ERANGE, parsed(parse_duration, "18446744073.8s"));
	EXPECT_EQ(-ERANGE, parse_number("18446744073709551616", UINT64_MAX, &value));
	EXPECT_EQ(-ERANGE, parse_number("11", 10, &value));
}

TEST(sizes_are_binary)
{
	EXPECT_EQ(4096, parsed(parse_size, "4096"));
	EXPECT_EQ(64 * KIB, parsed(parse_size, "64k"));
	EXPECT_EQ(1536 * KIB, parsed(parse_size, "1.5MiB"));
	EXPECT_STREQ("1023 B", format_size(1023).text);
	EXPECT_STREQ("1.0 MiB", format_size(MIB - 1).text);
}

TEST(durations_print_three_digits_and_round_into_the_next_unit)
{
	EXPECT_STREQ("0", format_duration(0).text);
	EXPECT_STREQ("999ns", format_duration(999).text);
	EXPECT_STREQ("10.0us", format_duration(9999).text);
	EXPECT_STREQ("1.00ms", format_duration(999999).text);
	EXPECT_STREQ("250ms", format_duration(250 * NSEC_PER_MSEC).text);
	EXPECT_STREQ("1.25s", format_duration(1250 * NSEC_PER_MSEC).text);
	EXPECT_STREQ("10m05s", format_duration(605 * NSEC_PER_SEC).text);
	EXPECT_STREQ("1h01m", format_duration(3661 * NSEC_PER_SEC).text);
}

TEST(counts_print_in_thousands)
{
	EXPECT_STREQ("999", format_count(999).text);
	EXPECT_STREQ("1,000", format_count(1000).text);
	EXPECT_STREQ("18,446,744,073,709,551,615", format_count(UINT64_MAX).text);
	EXPECT_STREQ("0 events", format_counted(0, "event").text);
	EXPECT_STREQ("1 event", format_counted(1, "event").text);
	EXPECT_STREQ("18,446,744,073,709,551,615 events", format_counted(UINT64_MAX, "event").text);
}
