#include "analysis/diff/measure.h"

#include <errno.h>
#include <fnmatch.h>

static const struct form {
	const char *word;
	enum change_kind kind;
	const char *name; /* if the word says all */
	enum statistic statistic;
} forms[] = {
	{ "wall", CHANGE_RANGE, WALL_NAME },
	{ "cpu", CHANGE_STATE, ON_CPU_NAME },
	{ "state", CHANGE_STATE },
	{ "syscall", CHANGE_SYSCALL },
	{ "process", CHANGE_PROCESS },
	{ "function", CHANGE_FUNCTION },
	{ "call", CHANGE_CALL },
	{ "mean", CHANGE_LATENCY, .statistic = STATISTIC_MEAN },
	{ "p50", CHANGE_LATENCY, .statistic = STATISTIC_P50 },
	{ "p99", CHANGE_LATENCY, .statistic = STATISTIC_P99 },
};

int measure__parse(struct measure *measure, const char *text)
{
	const size_t length = strcspn(text, ":");
	const char *name = text[length] ? text + length + 1 : NULL;

	for (const struct form *form = forms; form < forms + ARRAY_SIZE(forms); form++) {
		const bool may_stand_alone = form->name || form->kind == CHANGE_LATENCY;

		if (strlen(form->word) != length || strncmp(form->word, text, length) != 0)
			continue;
		if (name ? form->name || !*name : !may_stand_alone)
			break;
		*measure = (struct measure){ text, form->kind, form->name ?: name,
					     form->statistic };
		return 0;
	}
	return log_error(
		-EINVAL,
		"--measure: '%s' is none of wall, cpu, state:NAME, syscall:NAME, process:NAME, function:NAME, call:NAME, mean[:ADDRESS], p50[:ADDRESS] and p99[:ADDRESS]",
		text);
}

static bool matches(const struct measure *measure, const struct change *change)
{
	if (change->kind != measure->kind || change->statistic != measure->statistic)
		return false;
	if (!measure->name || !strcmp(measure->name, change->name))
		return true;
	/* Only these can be added up: functions hold each other. */
	return (measure->kind == CHANGE_SYSCALL || measure->kind == CHANGE_PROCESS) &&
	       !fnmatch(measure->name, change->name, 0);
}

typedef VEC(const struct change *) change_list_t;

/* Where both ends were recorded, the server's figures count. */
static int find_changes(const struct measure *measure, const struct comparison *comparison,
			change_list_t *found)
{
	bool has_server = false;

	vec__for_each(&comparison->changes, change)
		has_server |= change->role == SOCKET_SERVER && matches(measure, change);
	vec__for_each(&comparison->changes, change) {
		if (matches(measure, change) && (!has_server || change->role == SOCKET_SERVER) &&
		    vec__push(found, change))
			return -ENOMEM;
	}
	if (measure->kind == CHANGE_LATENCY && found->count > 1)
		return log_error(
			-ENODATA,
			"there are %zu endpoints. Name one, as in --measure %s:ADDRESS; 'weft requests' lists them",
			found->count, statistic_names[measure->statistic]);
	return 0;
}

static int unknown(const struct measure *measure, const struct run *run, const char *why)
{
	return log_error(-ENODATA, "cannot judge %s, which is unknown in %s: %s", measure->text,
			 run__path(run), why);
}

static const char *why_unrecorded(const struct measure *measure, const struct run *run)
{
	static const char *const reasons[CHANGE_KINDS] = {
		[CHANGE_RANGE] =
			"it has no command that begins and ends in the range. Choose another --measure",
		[CHANGE_PROCESS] = "record with sched among the families of -e",
		[CHANGE_STATE] = "record all captures with the same -e, and sched in it",
		[CHANGE_SYSCALL] = "record with syscall among the families of -e",
		[CHANGE_LATENCY] = "too few of its requests were timed; see 'weft requests'",
		[CHANGE_CALL] = "record with that function in --calls",
		[CHANGE_FUNCTION] = "record with -g",
	};

	if (run->replay->info->imported && measure->kind != CHANGE_RANGE)
		return "its trace lacks the events. 'weft import' tells which to enable";
	return reasons[measure->kind];
}

static const char *why_incomplete(const struct replay *replay)
{
	if (!replay->info->imported)
		return "events were lost. Record with a larger --buffer, or fewer families";
	if (replay__may_have_paused(replay))
		return MAY_HAVE_PAUSED;
	return "events were lost. Record with a larger buffer";
}

/* The wall time takes two events, and is known if those came. Any other is a sum of many. */
static int require_all_events(const struct measure *measure, const struct comparison *comparison,
			      const struct run *run)
{
	const bool needs_stacks = measure->kind == CHANGE_FUNCTION &&
				  comparison->opts.profile != PROFILE_CALLS;

	if (measure->kind == CHANGE_RANGE)
		return 0;
	if (run->replay->totals->truncated)
		return unknown(measure, run, "the file is cut short");
	if (run->lost_events || (run->lost_stacks && needs_stacks))
		return unknown(measure, run, why_incomplete(run->replay));
	return 0;
}

static struct amount sum_in(const struct comparison *comparison, const change_list_t *changes,
			    const struct run *run)
{
	struct amount sum = { 0 };

	vec__for_each(changes, entry) {
		const struct change *change = *entry;
		const struct amount *amount = comparison__amount(comparison, change, run);
		const bool nests = change->kind == CHANGE_FUNCTION || change->kind == CHANGE_CALL;

		sum.ns += nests ? amount->total_ns : amount->ns;
		sum.sampled_ns += amount->sampled_total_ns;
		sum.unknown_ns += change->kind == CHANGE_STATE ? run->unknown_ns :
								 amount->unknown_ns;
	}
	return sum;
}

static int add_run(const struct measure *measure, const struct comparison *comparison,
		   const change_list_t *changes, const struct run *run, struct measured *measured)
{
	const struct amount sum = sum_in(comparison, changes, run);
	const double scale = run__scale(run, measure->kind);

	if (measure->kind == CHANGE_FUNCTION && run->unsampled)
		return log_error(-ENODATA, "cannot judge %s: the stacks of %s leave out %s",
				 measure->text, run__path(run), run->unsampled);
	if (measure->kind == CHANGE_FUNCTION && run->lacks_callers)
		return unknown(measure, run, LACKS_CALLERS ". Record with --call-graph dwarf");
	vec__for_each(changes, change) {
		if (!comparison__knows(comparison, *change, run))
			return unknown(measure, run,
				       run__blind_spot(run, *change) ?:
								       why_unrecorded(measure, run));
	}
	spread__add(&measured->spread, run, scale, sum.ns, sum.sampled_ns);
	measured->unknown_ns[run->side] += (double)sum.unknown_ns * scale /
					   (double)comparison->opts.counts[run->side];
	return require_all_events(measure, comparison, run);
}

static int report_missing(const struct measure *measure, const struct comparison *comparison)
{
	const struct run *first = comparison->runs.items;
	const bool lacks_stacks = measure->kind == CHANGE_FUNCTION &&
				  !replay__has_profile(first->replay, comparison->opts.profile);

	if (measure->kind == CHANGE_RANGE || lacks_stacks)
		return unknown(measure, first, why_unrecorded(measure, first));
	if (measure->kind == CHANGE_PROCESS && first->replay->info->imported)
		return unknown(measure, first,
			       "an import has only the processes whose exec tells a path");
	return log_error(-ENODATA,
			 "cannot judge %s: no capture has any. 'weft diff --json' lists the names",
			 measure->text);
}

/* One that was renamed or inlined looks the same as one that is gone, and its time is elsewhere. */
static int require_on_both_sides(const struct measure *measure, const struct comparison *comparison,
				 const struct measured *measured)
{
	if (measure->kind != CHANGE_FUNCTION && measure->kind != CHANGE_PROCESS)
		return 0;
	vec__for_each(&comparison->runs, run) {
		if (measured->spread.means[run->side] <= 0)
			return unknown(measure, run, "nothing there has that name");
	}
	return 0;
}

int measure__take(const struct measure *measure, const struct comparison *comparison,
		  struct measured *measured)
{
	change_list_t changes = { 0 };
	int err = find_changes(measure, comparison, &changes);

	*measured = (struct measured){ 0 };
	if (!err && !changes.count)
		err = report_missing(measure, comparison);
	vec__for_each(&comparison->runs, run) {
		if (!err)
			err = add_run(measure, comparison, &changes, run, measured);
	}
	vec__free(&changes);
	if (err)
		return err;
	return require_on_both_sides(measure, comparison, measured);
}
