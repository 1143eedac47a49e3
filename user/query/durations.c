#include "query/durations.h"

#include "base/util.h"

static const struct column bucket_columns[BAR_FIELDS] = {
	[BAR_FROM] = { "from_ns", "from", VALUE_DURATION },
	[BAR_TO] = { "to_ns", "to", VALUE_DURATION },
	[BAR_COUNT] = { "count", "count", VALUE_COUNT },
};
static const struct table bucket_table = { TABLE("histogram", bucket_columns) };

int durations__add(struct durations *durations, struct occurrence occurrence)
{
	const uint64_t length = occurrence.end_ns - occurrence.start_ns;

	durations->total_ns += length;
	durations->count += occurrence.began;
	durations->partial += !occurrence.began || occurrence.goes_on;
	if (durations__is_longest(durations, occurrence)) {
		durations->max_ns = length;
		durations->max_at_ns = occurrence.start_ns;
	}
	if (!occurrence.began || occurrence.cut_by_loss)
		return 0;
	return histogram__add(&durations->samples, length);
}

void durations__clear(struct durations *durations)
{
	histogram__clear(&durations->samples);
}

struct duration_stats durations__stats(struct durations *durations)
{
	return (struct duration_stats){
		.total_ns = durations->total_ns,
		.p50_ns = histogram__percentile(&durations->samples, 50),
		.p99_ns = histogram__percentile(&durations->samples, 99),
		.max_ns = durations->max_ns,
		.max_at_ns = durations->max_at_ns,
		.known = true,
		.sampled = durations->samples.count > 0,
	};
}

struct cell durations__histogram(const struct durations *durations, struct histogram_cells *cells)
{
	const struct histogram *samples = &durations->samples;
	uint64_t from_ns = samples->min ? UINT64_C(1) << highest_bit(samples->min) : 0;
	size_t count = 0;

	for (uint64_t seen = 0; seen < samples->count; count++) {
		const bool last = from_ns > UINT64_MAX / 2;
		const uint64_t to_ns = last ? UINT64_MAX : MAX(2 * from_ns, 1U);
		const uint64_t below = last ? samples->count :
					      histogram__count_below(samples, to_ns);
		struct cell *fields = cells->fields[count];

		fields[BAR_FROM] = cell__number(from_ns);
		fields[BAR_TO] = cell__number(to_ns);
		fields[BAR_COUNT] = cell__number(below - seen);
		cells->buckets[count] = cell__record(&bucket_table, fields);
		seen = below;
		from_ns = to_ns;
	}
	return cell__list(cells->buckets, count);
}
