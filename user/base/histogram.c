#include "base/histogram.h"

#include <errno.h>

#include "base/util.h"

/* Each octave is cut into equal steps. The first holds the values below STEPS, one to a step. */
#define STEP_BITS 6
#define STEPS	  (1U << STEP_BITS)
#define OCTAVES	  (64 - STEP_BITS + 1)

struct histogram_buckets {
	uint64_t *octaves[OCTAVES]; /* NULL until used: most distributions span only a few */
};

static unsigned int bucket_of(uint64_t value)
{
	const unsigned int shift = (unsigned int)highest_bit(value | STEPS) - STEP_BITS;

	return shift * STEPS + (unsigned int)(value >> shift);
}

static uint64_t middle_of(unsigned int bucket)
{
	const unsigned int shift = MAX(bucket / STEPS, 1U) - 1;

	return ((uint64_t)(bucket - shift * STEPS) << shift) + (UINT64_C(1) << shift) / 2;
}

static uint64_t count_in(const struct histogram *histogram, unsigned int bucket)
{
	const uint64_t *octave = histogram->buckets->octaves[bucket / STEPS];

	return octave ? octave[bucket % STEPS] : 0;
}

static int add_to_bucket(struct histogram *histogram, unsigned int bucket)
{
	uint64_t **octave = &histogram->buckets->octaves[bucket / STEPS];

	if (!*octave)
		*octave = calloc(STEPS, sizeof(**octave));
	if (!*octave)
		return -ENOMEM;
	(*octave)[bucket % STEPS]++;
	return 0;
}

static int use_buckets(struct histogram *histogram)
{
	if (histogram->buckets)
		return 0;
	histogram->buckets = calloc(1, sizeof(*histogram->buckets));
	if (!histogram->buckets)
		return -ENOMEM;
	vec__for_each(&histogram->samples, sample) {
		if (add_to_bucket(histogram, bucket_of(*sample)))
			return -ENOMEM;
	}
	vec__free(&histogram->samples);
	return 0;
}

int histogram__add(struct histogram *histogram, uint64_t value)
{
	int err;

	histogram->min = histogram->count++ ? MIN(histogram->min, value) : value;
	histogram->max = MAX(histogram->max, value);
	if (histogram->count <= HISTOGRAM_EXACT)
		return vec__push(&histogram->samples, value);
	err = use_buckets(histogram);
	if (err)
		return err;
	return add_to_bucket(histogram, bucket_of(value));
}

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

uint64_t histogram__percentile(struct histogram *histogram, unsigned int percent)
{
	const uint64_t rank = MAX((histogram->count * percent + 99) / 100, 1U);
	unsigned int bucket = 0;

	if (rank >= histogram->count)
		return histogram->max;
	if (!histogram->buckets) {
		vec__sort(&histogram->samples, by_value);
		return histogram->samples.items[rank - 1];
	}
	for (uint64_t seen = count_in(histogram, 0); seen < rank;)
		seen += count_in(histogram, ++bucket);
	return MIN(MAX(middle_of(bucket), histogram->min), histogram->max);
}

uint64_t histogram__count_below(const struct histogram *histogram, uint64_t limit)
{
	uint64_t count = 0;

	vec__for_each(&histogram->samples, sample)
		count += *sample < limit;
	for (unsigned int bucket = 0; histogram->buckets && bucket < bucket_of(limit); bucket++)
		count += count_in(histogram, bucket);
	return count;
}

void histogram__clear(struct histogram *histogram)
{
	for (size_t i = 0; histogram->buckets && i < OCTAVES; i++)
		free(histogram->buckets->octaves[i]);
	free(histogram->buckets);
	vec__free(&histogram->samples);
	*histogram = (struct histogram){ 0 };
}
