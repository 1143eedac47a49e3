#include "analysis/durations.h"

int durations__add(struct durations *durations, struct occurrence occurrence)
{
	const uint64_t length = occurrence.end_ns - occurrence.start_ns;

	durations->total_ns += length;
	durations->count += occurrence.began;
	if (!occurrence.began || occurrence.cut_by_loss)
		return 0;
	if (!durations->samples.count || length > durations->samples.max)
		durations->max_at_ns = occurrence.start_ns;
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
		.max_ns = durations->samples.max,
		.max_at_ns = durations->max_at_ns,
		.known = true,
		.sampled = durations->samples.count > 0,
	};
}
