/*
 * Whether the samples cover the time on a CPU that the switches measure. They do not if sampling was
 * off for a while, as with perf's --delay. The period may be known only at the end, so the stretches
 * without a sample are summed by their length's highest bit.
 */
#include "base/util.h"
#include "capture/builder/internal.h"

/* A hypervisor may hold a CPU, or a driver its interrupts, for less. */
#define UNSAMPLED_MIN_NS      (50 * NSEC_PER_MSEC)
#define UNSAMPLED_MIN_PERIODS 10
#define UNSAMPLED_ONE_IN      10

static uint64_t *sum_for(struct coverage *coverage, uint64_t stretch_ns)
{
	return &coverage->by_bit_ns[highest_bit(stretch_ns)];
}

void coverage__run_until(struct trace *trace, struct thread *thread, uint64_t time_ns)
{
	struct coverage *coverage = &trace->coverage;
	uint64_t *stretch_ns = trace->totals.of_kind[TRACE_SAMPLES] ? &thread->unsampled_ns :
								      &coverage->leading_ns;

	if (thread->tid && thread->ran_until_ns && thread->ran_until_ns < time_ns &&
	    is_placed(trace, thread)) {
		*sum_for(coverage, *stretch_ns) -= *stretch_ns;
		*stretch_ns += time_ns - thread->ran_until_ns;
		*sum_for(coverage, *stretch_ns) += *stretch_ns;
	}
	thread->ran_until_ns = time_ns;
}

bool coverage__has_holes(const struct coverage *coverage, uint64_t sample_ns)
{
	uint64_t total_ns = 0, holes_ns = 0;

	for (size_t bit = 0; bit < ARRAY_SIZE(coverage->by_bit_ns); bit++) {
		const uint64_t least_ns = UINT64_C(1) << bit;

		total_ns += coverage->by_bit_ns[bit];
		if (least_ns >= UNSAMPLED_MIN_NS && least_ns / UNSAMPLED_MIN_PERIODS >= sample_ns)
			holes_ns += coverage->by_bit_ns[bit];
	}
	return holes_ns > total_ns / UNSAMPLED_ONE_IN;
}
