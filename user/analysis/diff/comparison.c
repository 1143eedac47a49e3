#include "analysis/diff/comparison.h"

#include <errno.h>

#include "analysis/diff/collect.h"
#include "analysis/diff/noise.h"

const char *const statistic_names[STATISTICS] = {
	[STATISTIC_MEAN] = "mean",
	[STATISTIC_P50] = "p50",
	[STATISTIC_P99] = "p99",
};

const char *const per_names[PERS] = { [PER_SECOND] = "second", [PER_REQUEST] = "request" };

/* From here on, unlike lengths get a warning. */
#define NOTABLE_SKEW 0.1

bool replay__has_profile(const struct replay *replay, enum profile_kind kind)
{
	if (kind == PROFILE_CALLS)
		return replay->names->by_kind[NAME_FUNCTION].count;
	return replay->info->stacks && replay->totals->sealed &&
	       (kind == PROFILE_OFF_CPU || replay->info->sample_ns);
}

/* The graph would show all of the other capture's stacks as new, or as gone. */
int replay__require_profile(const struct replay *replay, enum profile_kind kind)
{
	if (replay__has_profile(replay, kind))
		return 0;
	return log_error(-ENODATA,
			 "%s lacks the %s that a flame graph compares. Record both with %s",
			 replay->capture->path,
			 kind == PROFILE_CALLS ? "calls" : "stacks or samples",
			 kind == PROFILE_CALLS ? "--calls" : "-g");
}

static int for_each_run(struct comparison *comparison, int (*add)(const struct adder *adder))
{
	vec__for_each(&comparison->runs, run) {
		const int err = add(&(struct adder){ comparison, run });

		if (err)
			return err;
	}
	return 0;
}

/* Half of the switches give no sums. */
static uint64_t families_of(const struct run *run)
{
	const struct capture_info *info = run->replay->info;

	return capture_info__import_lacks(info, MISSING_ARRIVALS) ?
		       info->families & ~(uint64_t)FAMILY_SCHED :
		       info->families;
}

/* A process has its name only once all captures have been seen. */
static int add_commands(struct comparison *comparison)
{
	int err;

	comparison->commands = command_names__new();
	if (!comparison->commands)
		return -ENOMEM;
	err = for_each_run(comparison, add_command);
	if (err)
		return err;
	comparison->has_commands = comparison->has_paths = true;
	vec__for_each(&comparison->runs, run) {
		comparison->has_commands &= run->command.whole;
		comparison->has_paths &= run->command.whole && !run->replay->filtered &&
					 !run->lacks_waits && families_of(run) & FAMILY_SCHED;
	}
	return command_names__finish(comparison->commands);
}

/* What only some runs could see would show as gone, or as new. */
static void find_blind_spots(const struct comparison *comparison, struct run *run)
{
	const struct capture_info *info = run->replay->info;

	vec__for_each(&comparison->runs, other) {
		run->lacks_arguments |= info->imported && !other->replay->info->imported;
		run->lacks_waits |= capture_info__tells_less_of_waits(info, other->replay->info);
		run->lacks_callers |= capture_info__import_lacks(info, MISSING_STACK_ENDS) &&
				      !capture_info__import_lacks(other->replay->info,
								  MISSING_STACK_ENDS);
		if (!run->unsampled)
			run->unsampled = profile_kind__unsampled(comparison->opts.profile, info,
								 other->replay->info);
	}
}

const char *run__blind_spot(const struct run *run, const struct change *change)
{
	if (change->kind == CHANGE_PROCESS && run->lacks_arguments)
		return "an import lacks the arguments to match by";
	if (change->kind == CHANGE_STACK && run->lacks_callers)
		return LACKS_CALLERS;
	if (change->has_waits && run->lacks_waits)
		return "its trace does not tell waits";
	return NULL;
}

static int add_run(const struct adder *adder)
{
	const struct replay *replay = adder->run->replay;
	bool saw_transfer = false;
	int err = adder__add(adder, &(struct change){ CHANGE_RANGE, DURATION_NAME },
			     (struct amount){ .ns = run__ns(adder->run) });

	if (!err)
		err = add_times(adder, &saw_transfer);
	if (!err && saw_transfer)
		err = add_endpoints(adder);
	if (!err && replay__has_profile(replay, PROFILE_CALLS))
		err = add_calls(adder);
	if (!err && replay__has_profile(replay, adder->comparison->opts.profile))
		err = add_profile(adder);
	return err;
}

static int scale_by_requests(struct run *run, enum socket_role role)
{
	if (!(run->replay->info->families & FAMILY_NET))
		return log_error(
			-ENODATA,
			"--per request: %s has no net events. Record without --light, and with net among any families of -e",
			run__path(run));
	if (run->untimed[role] * UNTIMED_ONE_IN > run->requests[role])
		return log_error(
			-ENODATA,
			"--per request: the requests in %s cannot be counted: 'weft requests' says why. Try --per second",
			run__path(run));
	if (!run->requests[role])
		return log_error(-ENODATA, "--per request: %s has no answered request as a %s",
				 run__path(run), socket_role_names[role]);
	run->scale = 1 / (double)run->requests[role];
	return 0;
}

static int find_scales(struct comparison *comparison)
{
	int err = 0;

	/* What a server asks of others is part of the work for its own requests. */
	comparison->request_role = SOCKET_CLIENT;
	vec__for_each(&comparison->runs, run) {
		if (run->requests[SOCKET_SERVER] || run->untimed[SOCKET_SERVER])
			comparison->request_role = SOCKET_SERVER;
	}
	vec__for_each(&comparison->runs, run) {
		if (comparison->opts.per == PER_SECOND)
			run->scale = (double)NSEC_PER_SEC / (double)MAX(run__ns(run), 1);
		else if (comparison->opts.per == PER_REQUEST && !err)
			err = scale_by_requests(run, comparison->request_role);
	}
	return err;
}

bool comparison__knows(const struct comparison *comparison, const struct change *change,
		       const struct run *run)
{
	const struct amount *amount = comparison__amount(comparison, change, run);

	if (change->families & ~families_of(run) ||
	    amount->untimed * UNTIMED_ONE_IN > amount->count || run__blind_spot(run, change))
		return false;
	switch (change->kind) {
	case CHANGE_RANGE:
		return run->command.whole || strcmp(change->name, WALL_NAME) != 0;
	case CHANGE_LATENCY:
		return amount->count;
	case CHANGE_CALL:
		return amount->total_ns || hashmap__find(&run->traced, (uintptr_t)change->name);
	case CHANGE_FUNCTION:
	case CHANGE_STACK:
		return replay__has_profile(run->replay, comparison->opts.profile) &&
		       !run->unsampled;
	default:
		return true;
	}
}

static void find_figures(const struct comparison *comparison, struct change *change)
{
	change->sides[BEFORE].known = change->sides[AFTER].known = true;
	vec__for_each(&comparison->runs, run) {
		const struct amount *amount = comparison__amount(comparison, change, run);
		const double share = 1 / (double)comparison->opts.counts[run->side];
		const double weight = share * run__scale(run, change->kind);
		struct figure *figure = &change->sides[run->side];

		figure->known &= comparison__knows(comparison, change, run);
		figure->ns += weight * (double)amount->ns;
		figure->total_ns += weight * (double)amount->total_ns;
		figure->path_ns += weight * (double)amount->path_ns;
		figure->sleep_ns += weight * (double)amount->sleep_ns;
		figure->rate += weight * (double)amount->count;
		figure->count += share * (double)amount->count;
	}
}

static int by_size(const void *left, const void *right)
{
	const struct change *a = left, *b = right;
	int order = COMPARE(a->kind, b->kind);

	order = order ?: COMPARE(change__is_known(b), change__is_known(a));
	order = order ?: COMPARE(fabs(change__ns(b)), fabs(change__ns(a)));
	order = order ?: strcmp(a->name, b->name);
	order = order ?: strcmp(a->comm ?: "", b->comm ?: "");
	order = order ?: COMPARE(a->role, b->role);
	order = order ?: COMPARE(a->statistic, b->statistic);
	return order ?: COMPARE(a->place, b->place);
}

int comparison__make(struct comparison *comparison, const struct comparison_opts *opts)
{
	int err = 0;

	*comparison = (struct comparison){ *opts };
	for (size_t i = 0; !err && i < opts->counts[BEFORE] + opts->counts[AFTER]; i++)
		err = vec__push(&comparison->runs,
				(struct run){ opts->replays[i],
					      i < opts->counts[BEFORE] ? BEFORE : AFTER,
					      .scale = 1 });
	vec__for_each(&comparison->runs, run)
		find_blind_spots(comparison, run);
	if (!err)
		err = flame__allow_for_lines(&comparison->flame, opts->replays,
					     comparison->runs.count);
	if (!err)
		err = add_commands(comparison);
	if (!err)
		err = for_each_run(comparison, add_run);
	if (!err)
		err = find_scales(comparison);
	if (!err)
		err = add_frames(comparison);
	if (!err && comparison->has_paths)
		err = for_each_run(comparison, add_critical_path);
	if (err)
		return err;
	vec__for_each(&comparison->changes, change)
		find_figures(comparison, change);
	comparison__find_noise(comparison);
	vec__sort(&comparison->changes, by_size);
	return 0;
}

void comparison__clear(struct comparison *comparison)
{
	vec__for_each(&comparison->runs, run) {
		hashmap__clear(&run->traced, NULL);
		free(run->times);
	}
	vec__free(&comparison->runs);
	vec__free(&comparison->changes);
	vec__free(&comparison->amounts);
	flame__clear(&comparison->flame);
	command_names__delete(comparison->commands);
	interner__clear(&comparison->names);
	interner__clear(&comparison->places);
}

const struct change *comparison__find(const struct comparison *comparison, enum change_kind kind,
				      const char *name)
{
	vec__for_each(&comparison->changes, change) {
		if (change->kind == kind && !strcmp(change->name, name))
			return change;
	}
	return NULL;
}

/* Runs of a whole command hold the same work, however long they take. */
double comparison__length_skew(const struct comparison *comparison)
{
	uint64_t shortest = UINT64_MAX, longest = 0;

	if (comparison->has_commands || comparison->opts.per != PER_CAPTURE)
		return 0;
	vec__for_each(&comparison->runs, run) {
		shortest = MIN(shortest, run__ns(run));
		longest = MAX(longest, run__ns(run));
	}
	return (double)(longest - shortest) / (double)MAX(shortest, 1);
}

const struct run *comparison__odd_exit(const struct comparison *comparison,
				       const struct run **first)
{
	*first = NULL;
	vec__for_each(&comparison->runs, run) {
		const struct ev_exit *exit = &run->command.exit;

		if (!comparison->has_commands || exit->signal == EXIT_UNKNOWN)
			continue;
		*first = *first ?: run;
		if (exit->code != (*first)->command.exit.code ||
		    exit->signal != (*first)->command.exit.signal)
			return run;
	}
	return NULL;
}

void comparison__warn_of_unlike_runs(const struct comparison *comparison)
{
	const struct run *first, *odd = comparison__odd_exit(comparison, &first);
	const double skew = comparison__length_skew(comparison);

	if (odd)
		log_warning(
			"the command ended differently in %s and %s, and may have done other work",
			run__path(first), run__path(odd));
	if (skew > NOTABLE_SKEW)
		log_warning(
			"the captures differ in length by %.0f%%, and times are totals. Unless they hold the same work, give --per second or --per request",
			100 * skew);
}
