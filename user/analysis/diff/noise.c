#include "analysis/diff/noise.h"

/*
 * A few runs can agree closely by luck, as when each of one side's loses its CPU for a timeslice at
 * some place, and none of the other's does. So runs are taken to deviate by at least a share of the
 * thing's own time. Among the many rows, they also do by a share of all CPU time, and by a time of
 * the order of a timeslice.
 */
#define LEAST_OF_OWN 0.01
#define LEAST_OF_CPU 0.001
#define LEAST_NS     1e6

/* With as many degrees of freedom, t is as good as normal. */
#define NORMAL_FREEDOM 500

#define BISECTIONS 44

/*
 * The chance that |t| is below sqrt(freedom) * tan(angle). For whole degrees of freedom that is a
 * finite series in the angle's cosine.
 */
static double student_within(unsigned int freedom, double angle)
{
	const double cosine = cos(angle);
	const bool odd = freedom % 2;
	double term = odd ? cosine : 1, sum = 0;

	for (unsigned int power = odd; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	sum *= sin(angle);
	return odd ? (angle + sum) * M_2_PI : sum;
}

double student_quantile(unsigned int freedom, double chance)
{
	double low = 0, high = M_PI_2;

	for (int i = 0; i < BISECTIONS; i++) {
		const double middle = (low + high) / 2;

		if (1 - student_within(freedom, middle) > chance)
			low = middle;
		else
			high = middle;
	}
	return sqrt(freedom) * tan(low);
}

/* Welford's update. Samples come as a Poisson process, whose count has its mean for a variance. */
void spread__add(struct spread *spread, const struct run *run, double scale, uint64_t ns,
		 uint64_t sampled_ns)
{
	const double value = (double)ns * scale, distance = value - spread->means[run->side];

	spread->means[run->side] += distance / (double)++spread->counts[run->side];
	spread->squares += distance * (value - spread->means[run->side]);
	spread->sampling += (double)sampled_ns * (double)run->replay->info->sample_ns * scale *
			    scale;
}

static double spread__mean(const struct spread *spread)
{
	const double before = (double)spread->counts[BEFORE], after = (double)spread->counts[AFTER];

	return (spread->means[BEFORE] * before + spread->means[AFTER] * after) / (before + after);
}

/*
 * The variance is pooled, and not Welch's: the question is whether both sides can be runs of the
 * same thing, which would have one variance. It also lets a side have a single capture.
 */
double spread__noise(const struct spread *spread, double least_ns, double chance)
{
	const size_t count = spread->counts[BEFORE] + spread->counts[AFTER];
	const unsigned int freedom = (unsigned int)(count - SIDES);
	const double least = fmax(least_ns, LEAST_OF_OWN * spread__mean(spread));
	double variance = spread->sampling / (double)count;

	if (freedom)
		variance = fmax(variance, fmax(spread->squares / freedom, least * least));
	variance *= 1 / (double)spread->counts[BEFORE] + 1 / (double)spread->counts[AFTER];
	return student_quantile(freedom ?: NORMAL_FREEDOM, chance) * sqrt(variance);
}

static struct spread spread_of(const struct comparison *comparison, const struct change *change)
{
	struct spread spread = { 0 };

	vec__for_each(&comparison->runs, run) {
		const struct amount *amount = comparison__amount(comparison, change, run);

		spread__add(&spread, run, run__scale(run, change->kind), amount->ns,
			    amount->sampled_ns);
	}
	return spread;
}

static double least_deviation_ns(const struct comparison *comparison)
{
	double sum = 0;

	vec__for_each(&comparison->runs, run)
		sum += fmax(LEAST_OF_CPU * (double)run->cpu_ns, LEAST_NS) * run->scale;
	return sum / (double)comparison->runs.count;
}

/* Over all runs, whichever their side: a weight that went by the change would favour alarms. */
static double weight_of(const struct comparison *comparison, const struct change *change)
{
	const struct spread spread = spread_of(comparison, change);

	return change__is_known(change) ? spread__mean(&spread) : 0;
}

/* Beside a command's wall time, the range's duration only adds the recorder's own start and end. */
static bool is_recorders(const struct comparison *comparison, const struct change *change)
{
	return comparison->has_commands && change->kind == CHANGE_RANGE &&
	       !strcmp(change->name, DURATION_NAME);
}

/*
 * The kinds share the allowance evenly, and the rows of a kind by their times. So thousands of tiny
 * stacks do not make it harder to tell that a large one has changed.
 */
void comparison__find_noise(struct comparison *comparison)
{
	const double least_ns = least_deviation_ns(comparison);
	double weights[CHANGE_KINDS] = { 0 };
	unsigned int kinds = 0;

	if (!comparison__knows_noise(comparison))
		return;
	vec__for_each(&comparison->changes, change)
		weights[change->kind] += weight_of(comparison, change);
	for (enum change_kind kind = CHANGE_RANGE + 1; kind < CHANGE_KINDS; kind++)
		kinds += weights[kind] > 0;
	vec__for_each(&comparison->changes, change) {
		const struct spread spread = spread_of(comparison, change);
		const double weight = weight_of(comparison, change);
		double chance = FALSE_ALARMS;

		if (weight <= 0 || is_recorders(comparison, change))
			continue;
		if (change->kind != CHANGE_RANGE)
			chance *= weight / weights[change->kind] / kinds;
		change->noise_ns = spread__noise(&spread,
						 change_kind__is_total(change->kind) ? least_ns : 0,
						 chance);
	}
}
