#include "analysis/diff/gate.h"

#include <errno.h>

#include "base/units.h"

/* Recordings with the same -d differ by less. */
#define LENGTH_SKEW_MAX 0.02

const char *const outcome_names[OUTCOMES] = {
	[OUTCOME_PASS] = "pass",
	[OUTCOME_UNDECIDED] = "undecided",
	[OUTCOME_FAIL] = "fail",
};

bool gate__is_over(const struct gate *gate, double before_ns, double after_ns)
{
	return (after_ns - before_ns) * 100 > before_ns * gate->limit_percent;
}

/* The answer must hold wherever the time in an unknown state belongs. */
static int require_certainty(const struct gate *gate, const struct measure *measure,
			     const struct measured *measured)
{
	const double *means = measured->spread.means, *unknown_ns = measured->unknown_ns;

	if (gate__is_over(gate, means[BEFORE] + unknown_ns[BEFORE], means[AFTER]) ==
	    gate__is_over(gate, means[BEFORE], means[AFTER] + unknown_ns[AFTER]))
		return 0;
	return log_error(
		-ENODATA,
		"cannot judge %s: it went from %s to %s, but threads were in an unknown state for %s and %s",
		measure->text, format_duration(nearest_whole(means[BEFORE])).text,
		format_duration(nearest_whole(means[AFTER])).text,
		format_duration(nearest_whole(unknown_ns[BEFORE])).text,
		format_duration(nearest_whole(unknown_ns[AFTER])).text);
}

static int judge(const struct gate *gate, const struct comparison *comparison, struct check *check)
{
	const struct measure *measure = &check->measure;
	struct change *change = &check->change;
	struct measured measured;
	int err = measure__take(measure, comparison, &measured);

	if (!err && change_kind__is_total(measure->kind) &&
	    comparison__length_skew(comparison) > LENGTH_SKEW_MAX)
		err = log_error(
			-ENODATA,
			"cannot judge %s by its totals, since the captures differ in length. Give --per second or --per request",
			measure->text);
	if (!err)
		err = require_certainty(gate, measure, &measured);
	if (err)
		return err;

	change->name = measure->text;
	for (enum side side = 0; side < SIDES; side++)
		change->sides[side] = (struct figure){ true, measured.spread.means[side] };
	change->noise_ns = spread__noise(&measured.spread, 0,
					 FALSE_ALARMS / (double)gate->checks.count);
	if (gate__is_over(gate, change->sides[BEFORE].ns, change->sides[AFTER].ns))
		check->outcome = change__is_noise(change) ? OUTCOME_UNDECIDED : OUTCOME_FAIL;
	return 0;
}

int gate__judge(struct gate *gate, const struct comparison *comparison)
{
	const struct run *first, *odd = comparison__odd_exit(comparison, &first);

	/* A build that breaks early is fast. */
	if (odd && gate->checks.count)
		return log_error(
			-ENODATA,
			"cannot judge runs that ended differently: see the command's status with 'weft ps' in %s and %s",
			run__path(first), run__path(odd));
	vec__for_each(&gate->checks, check) {
		const int err = judge(gate, comparison, check);

		if (err)
			return err;
		gate->outcome = MAX(gate->outcome, check->outcome);
	}
	return 0;
}
