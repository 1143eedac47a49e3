/*
 * How much of a change can be chance, told from how the captures of each side differ among
 * themselves: Student's t test, with Bonferroni's correction for the many rows.
 */
#ifndef WEFT_ANALYSIS_DIFF_NOISE_H
#define WEFT_ANALYSIS_DIFF_NOISE_H

#include "analysis/diff/comparison.h"

/*
 * The chance of a false alarm that is allowed for the wall time, or for a gate's measures. All
 * other rows together are allowed the same.
 */
#define FALSE_ALARMS 0.025

/* One thing's values in the runs. All zeros is none. */
struct spread {
	size_t counts[SIDES];
	double means[SIDES];
	double squares;	 /* of the distances from their sides' means */
	double sampling; /* the sum of the variances that sampling alone gives the values */
};

/* Adds the run's time, of which samples estimate sampled_ns. */
void spread__add(struct spread *spread, const struct run *run, double scale, uint64_t ns,
		 uint64_t sampled_ns);

/*
 * The change of the mean that chance exceeds only so often, if runs deviate by least_ns or more.
 * With one value on each side, only sampling is accounted for, and without any it is 0.
 */
double spread__noise(const struct spread *spread, double least_ns, double chance);

/* The value that Student's t exceeds, to either side, with that chance. */
double student_quantile(unsigned int freedom, double chance);

/* Gives each known change its noise, if there are enough runs. */
void comparison__find_noise(struct comparison *comparison);

#endif
