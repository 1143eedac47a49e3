#include "cmd/flight_options.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/units.h"
#include "record/flight/triggers.h"

#define SNAPSHOTS_MAX 1000000
#define EVERY_MIN_NS  (100 * NSEC_PER_MSEC)

static int parse_keep(const char *value, struct flight_opts *opts)
{
	const bool is_count = !value[strspn(value, "0123456789")];
	uint64_t *bound = is_count ? &opts->keep_count : &opts->keep_bytes;

	if ((is_count ? parse_number(value, UINT64_MAX, bound) : parse_size(value, bound)) ||
	    !*bound)
		return log_error(
			-EINVAL,
			"--keep: '%s' is neither a number of captures nor a size such as 1G",
			value);
	return 0;
}

int flight_options__parse(int option, const char *value, struct flight_opts *opts)
{
	uint64_t count;

	if (!opts->window_ns)
		*opts = FLIGHT_DEFAULTS;
	switch (option) {
	case OPT_FLIGHT:
		if (parse_duration(value, &opts->window_ns) || !opts->window_ns)
			return log_error(-EINVAL, "--flight: '%s' is not a duration such as 10s",
					 value);
		return 0;
	case OPT_EVERY:
		if (parse_duration(value, &opts->every_ns) || opts->every_ns < EVERY_MIN_NS ||
		    opts->every_ns > INT64_MAX)
			return log_error(
				-EINVAL,
				"--every: '%s' is not a duration of 100ms or more, such as 10m",
				value);
		return 0;
	case OPT_KEEP:
		return parse_keep(value, opts);
	case OPT_ON_SAVE:
		opts->on_save = value;
		return value[strspn(value, " \t\n")] ?
			       0 :
			       log_error(-EINVAL, "--on-save needs a command");
	case OPT_FLIGHT_MEMORY:
		if (parse_size(value, &opts->memory) || opts->memory < 64 * KIB)
			return log_error(-EINVAL,
					 "--flight-memory: '%s' is not a size of 64K or more",
					 value);
		return 0;
	case OPT_AFTER:
		if (parse_duration(value, &opts->after_ns))
			return log_error(-EINVAL, "--after: '%s' is not a duration such as 100ms",
					 value);
		return 0;
	case OPT_SNAPSHOTS:
		if (parse_number(value, SNAPSHOTS_MAX, &count) || !count)
			return log_error(-EINVAL, "--snapshots: '%s' is not a number from 1 to %d",
					 value, SNAPSHOTS_MAX);
		opts->snapshots = (unsigned int)count;
		return 0;
	default:
		return triggers__add(opts, value);
	}
}

int flight_options__check(struct record_opts *opts)
{
	struct flight_opts *flight = &opts->flight;

	vec__for_each(&flight->triggers, trigger) {
		if (flight->window_ns <= flight->after_ns ||
		    trigger->limit_ns >= flight->window_ns - flight->after_ns)
			return log_error(
				-EINVAL,
				"a window of %s cannot hold what fires '%s' and the %s of --after. Give a longer --flight",
				format_duration(flight->window_ns).text, trigger->text,
				format_duration(flight->after_ns).text);
		flight->least_ns = MAX(flight->least_ns, flight->after_ns + trigger->limit_ns + 1);
	}
	return triggers__check(opts);
}
