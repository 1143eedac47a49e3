#include "base/histogram.h"
#include "base/util.h"
#include "harness/harness.h"

TEST(few_samples_give_exact_percentiles)
{
	struct histogram histogram = { 0 };

	EXPECT_EQ(0, histogram__percentile(&histogram, 50));
	for (uint64_t i = 200; i; i--)
		ASSERT_EQ(0, histogram__add(&histogram, i * 1000003));
	EXPECT_EQ(1000003, histogram__percentile(&histogram, 0));
	EXPECT_EQ(100 * 1000003, histogram__percentile(&histogram, 50));
	EXPECT_EQ(198 * 1000003, histogram__percentile(&histogram, 99));
	EXPECT_EQ(1, histogram__count_below(&histogram, 1 << 20));
	histogram__clear(&histogram);
}

TEST(many_samples_give_percentiles_within_one_percent)
{
	const uint64_t count = 100000;
	struct histogram histogram = { 0 };

	for (uint64_t i = 1; i <= count; i++)
		ASSERT_EQ(0, histogram__add(&histogram, i * i * i));
	for (unsigned int percent = 1; percent < 100; percent++) {
		const uint64_t rank = count / 100 * percent, exact = rank * rank * rank;

		EXPECT_NEAR(exact, histogram__percentile(&histogram, percent), exact / 100.0L);
	}
	EXPECT_EQ(count * count * count, histogram__percentile(&histogram, 100));
	EXPECT_EQ(1023, histogram__count_below(&histogram, 1 << 30));
	EXPECT_EQ(0, histogram.samples.capacity);
	histogram__clear(&histogram);
}

TEST(percentiles_stay_among_the_samples_at_the_extremes)
{
	static const uint64_t values[] = { 0, 63, 64, 1000001, UINT64_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		struct histogram histogram = { 0 };

		for (int n = 0; n < 2 * HISTOGRAM_EXACT; n++)
			ASSERT_EQ(0, histogram__add(&histogram, values[i]));
		EXPECT_EQ(values[i], histogram__percentile(&histogram, 50));
		histogram__clear(&histogram);
	}
}
