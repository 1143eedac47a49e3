#include "analysis/diff/leads.h"

/* A change that is less than this share of another does not explain it. */
#define MINOR 0.1

/* On the path, a function gets the time between its samples, whatever ran there. */
static bool samples_all_code(const struct comparison *comparison)
{
	vec__for_each(&comparison->runs, run) {
		if (capture_info__unsampled(run->replay->info))
			return false;
	}
	return true;
}

static bool follows_path(const struct comparison *comparison, enum change_kind kind)
{
	if (kind == CHANGE_FUNCTION)
		return comparison->has_paths && comparison->opts.profile != PROFILE_CALLS &&
		       samples_all_code(comparison);
	return comparison->has_paths &&
	       (kind == CHANGE_PROCESS || kind == CHANGE_THREAD || kind == CHANGE_SYSCALL);
}

/* How far two changes go the same way. */
static double in_common(double a, double b)
{
	return a * b > 0 ? fmin(fabs(a), fabs(b)) : 0;
}

/*
 * Neither change would do alone. A waiting parent's time grows, but not on the path. And in a
 * parallel build the path takes other steps from run to run, although none of them has changed.
 */
static double on_path_ns(const struct change *change)
{
	return in_common(change__ns(change),
			 change->sides[AFTER].path_ns - change->sides[BEFORE].path_ns);
}

enum path_share change__path_share(const struct change *change, const struct comparison *comparison)
{
	const double ns = fabs(change__ns(change));

	if (!follows_path(comparison, change->kind))
		return PATH_SHARE_UNKNOWN;
	if (on_path_ns(change) < MINOR * ns)
		return PATH_SHARE_NONE;
	return on_path_ns(change) < ns / 2 ? PATH_SHARE_SOME : PATH_SHARE_MOST;
}

/* How much the change has to say. */
static double weight_of(const struct comparison *comparison, const struct change *change)
{
	const double ns = change__ns(change);

	if (change__is_noise(change) ||
	    (change->kind == CHANGE_LATENCY && change->statistic != STATISTIC_MEAN))
		return 0;
	/* Off the path, a step that grows still keeps a CPU or a job's slot from those on it. */
	if (change->kind == CHANGE_PROCESS && comparison->has_paths)
		return fmax(on_path_ns(change), fabs(ns) / 2);
	if (follows_path(comparison, change->kind))
		return change__path_share(change, comparison) == PATH_SHARE_NONE ?
			       0 :
			       on_path_ns(change);
	/* The sleep between requests says how many came, and not what each costs. */
	if (comparison->opts.per == PER_REQUEST)
		return in_common(ns, ns - (change->sides[AFTER].sleep_ns -
					   change->sides[BEFORE].sleep_ns));
	return fabs(ns);
}

struct candidates {
	const struct change *best[CHANGE_KINDS];
	double weights[CHANGE_KINDS];
	size_t processes;
};

static struct candidates find_candidates(const struct comparison *comparison)
{
	struct candidates found = { 0 };

	vec__for_each(&comparison->changes, change) {
		const double weight = weight_of(comparison, change);

		found.processes += change->kind == CHANGE_PROCESS;
		if (weight > found.weights[change->kind] && nearest_whole(weight)) {
			found.weights[change->kind] = weight;
			found.best[change->kind] = change;
		}
	}
	return found;
}

static void add_lead(struct leads *leads, const struct change *change)
{
	if (change)
		leads->changes[leads->count++] = change;
}

/*
 * A process leads, unless it is the only one or explains little: all waited for a CPU, say, or
 * fewer ran at a time. The path's own change is told wherever a process leaves most of it open.
 * Returns the size of what is first.
 */
static double add_first_leads(struct leads *leads, const struct comparison *comparison,
			      const struct candidates *found)
{
	const enum change_kind whole = comparison->has_paths ? CHANGE_PATH : CHANGE_THREAD;
	const struct change *process = found->best[CHANGE_PROCESS];
	const double whole_ns = found->weights[whole];
	double ns = process ? fabs(change__ns(process)) : 0;

	if (found->best[whole] && (found->processes == 1 || ns < MINOR * whole_ns))
		ns = 0;
	if (ns > 0)
		add_lead(leads, process);
	if (ns < whole_ns / 2)
		add_lead(leads, found->best[CHANGE_PATH]);
	return ns > 0 ? ns : whole_ns;
}

struct leads leads__choose(const struct comparison *comparison)
{
	static const enum change_kind order[] = { CHANGE_THREAD,  CHANGE_SYSCALL, CHANGE_ENDPOINT,
						  CHANGE_LATENCY, CHANGE_CALL,	  CHANGE_FUNCTION };
	struct candidates found = find_candidates(comparison);
	struct leads leads = { 0 };
	double first_ns;

	/* Divided by its requests, an endpoint's time is its latency, and that was the question. */
	if (found.best[CHANGE_LATENCY] && comparison->opts.per == PER_REQUEST) {
		add_lead(&leads, found.best[CHANGE_LATENCY]);
		found.best[CHANGE_LATENCY] = found.best[CHANGE_ENDPOINT] = NULL;
	}
	first_ns = add_first_leads(&leads, comparison, &found);
	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		const enum change_kind kind = order[i];

		if (!follows_path(comparison, kind) || found.weights[kind] >= MINOR * first_ns)
			add_lead(&leads, found.best[kind]);
	}
	return leads;
}
