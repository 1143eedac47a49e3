/* The traced calls by function, and by call path. */
#include "analysis/calls/calls.h"

#include <errno.h>
#include <fnmatch.h>

#include "analysis/calls/call_profile.h"
#include "base/escape.h"
#include "query/labels.h"

#define INDENT_MAX	40 /* levels */
#define DOMINATED_NAMES 3

bool calls_opts__match(const struct calls_opts *opts, const struct names *names, uint32_t function)
{
	struct short_text spare;

	vec__for_each(&opts->globs, glob) {
		const char *name = function_label(names, function, &spare);

		/* Names such as operator[] and main.(*T).Run are no globs of themselves. */
		if (!strcmp(*glob, name) || !fnmatch(*glob, name, 0))
			return true;
	}
	return !opts->globs.count;
}

void explain_no_calls(const struct replay *replay, const struct calls_opts *opts)
{
	const bool has_functions = replay->names->by_kind[NAME_FUNCTION].count;

	if (!has_functions && replay->names->by_kind[NAME_PROBE].count)
		log_warning(
			"no two static probes of this capture make a span. 'weft dump' shows their hits.");
	else if (!has_functions)
		log_warning(
			"this capture has no calls. Record them with: weft record --calls BINARY:GLOB -- COMMAND");
	else if (opts->globs.count)
		log_warning("no call matches --function. 'weft calls' lists the functions.");
	else
		log_warning("no traced function was called in this part of the capture");
}

void indent_call(struct strbuf *out, uint32_t depth)
{
	strbuf__pad(out, out->size, ' ', 2 * (size_t)MIN(depth, INDENT_MAX));
	if (depth > INDENT_MAX)
		strbuf__printf(out, "[%u] ", depth);
}

struct cell call_time_cell(const struct capture_info *info, const struct call_times *times,
			   enum call_state state)
{
	const uint64_t needs = FAMILY_SCHED | (state == CALL_INTERRUPTED ? FAMILY_IRQ : 0);

	return cell__if(state == CALL_UNKNOWN || (info->families & needs) == needs,
			times->ns[state]);
}

/*
 * The probes of a call fire partly within it and partly within its caller. They dominate a function
 * if they make up half of the time that it has to itself.
 */
static bool is_dominated(const struct function_calls *row, uint64_t probe_ns)
{
	return row->sums.calls &&
	       (double)(row->sums.calls + row->callees) * (double)probe_ns >=
		       (double)row->sums.self_ns &&
	       (double)row->sums.calls * (double)probe_ns +
			       2 * (double)row->callees * (double)probe_ns >=
		       (double)row->sums.total_ns;
}

struct function_list {
	VEC(struct function_calls *) rows;
};

static void warn_of_probes(const struct replay *replay, const struct function_list *list)
{
	const uint64_t probe_ns = replay->info->probe_ns;
	struct strbuf names = { 0 };
	size_t count = 0;

	vec__for_each(&list->rows, row) {
		struct short_text spare;

		if (!probe_ns || !is_dominated(*row, probe_ns) || count++ >= DOMINATED_NAMES)
			continue;
		strbuf__puts(&names, count > 1 ? ", " : "");
		escape__terminal(&names, function_label(replay->names, (*row)->function, &spare));
	}
	if (count > DOMINATED_NAMES)
		strbuf__printf(&names, " and %zu more", count - DOMINATED_NAMES);
	if (count)
		log_warning(
			"the probes cost about %s a call, which dominates the time of %s. Leave the shortest functions out of --calls.",
			format_duration(probe_ns).text, strbuf__text(&names));
	strbuf__free(&names);
}

static int by_total(const void *left, const void *right)
{
	const struct function_calls *a = *(struct function_calls *const *)left;
	const struct function_calls *b = *(struct function_calls *const *)right;

	return COMPARE(b->sums.total_ns, a->sums.total_ns) ?: COMPARE(a->function, b->function);
}

/* Also warns of what the user should know of them. */
static int list_functions(struct function_list *list, const struct call_profile *profile,
			  const struct replay *replay, const struct calls_opts *opts)
{
	hashmap__for_each(&profile->functions, entry) {
		struct function_calls *row = entry->value;

		if (calls_opts__match(opts, replay->names, row->function) &&
		    vec__push(&list->rows, row))
			return -ENOMEM;
	}
	vec__sort(&list->rows, by_total);
	if (!list->rows.count)
		explain_no_calls(replay, opts);
	warn_of_probes(replay, list);
	return 0;
}

#define SUM_COLUMNS                                                                 \
	{ "calls", "CALLS", VALUE_COUNT }, { "total_ns", "TOTAL", VALUE_DURATION }, \
	{                                                                           \
		"self_ns", "SELF", VALUE_DURATION                                   \
	}
#define SUM_CELLS(sums) \
	cell__number((sums)->calls), cell__number((sums)->total_ns), cell__number((sums)->self_ns)
#define DETAIL_COLUMNS                                                           \
	CALL_TIME_COLUMNS, { "no_call", "NO CALL", VALUE_COUNT, COLUMN_SPARSE }, \
	{                                                                        \
		"no_return", "NO RETURN", VALUE_COUNT, COLUMN_SPARSE             \
	}
#define DETAIL_CELLS(info, sums)                                              \
	CALL_TIME_CELLS(info, &(sums)->times), cell__number((sums)->no_call), \
		cell__number((sums)->no_return)

static int function_row(const struct replay *replay, struct function_calls *row, struct sink *sink)
{
	const struct duration_stats stats = durations__stats(&row->durations);
	struct short_text spare;
	const struct cell cells[] = {
		SUM_CELLS(&row->sums),
		cell__if(stats.sampled, stats.p50_ns),
		cell__if(stats.sampled, stats.p99_ns),
		cell__if(stats.max_at_ns, stats.max_ns),
		cell__unless(stats.max_at_ns, 0),
		DETAIL_CELLS(replay->info, &row->sums),
		cell__text(function_label(replay->names, row->function, &spare)),
	};

	return sink__row(sink, cells);
}

int analyze_calls(struct replay *replay, const struct calls_opts *opts, struct sink *sink)
{
	static const struct column columns[] = {
		SUM_COLUMNS,
		{ "p50_ns", "P50", VALUE_DURATION },
		{ "p99_ns", "P99", VALUE_DURATION },
		{ "max_ns", "MAX", VALUE_DURATION },
		{ "max_at_ns", NULL, VALUE_TIME },
		DETAIL_COLUMNS,
		{ "function", "FUNCTION", VALUE_TEXT },
	};
	static const struct table table = { TABLE("calls", columns) };
	struct function_list list = { 0 };
	struct call_profile profile;
	int err = call_profile__collect(&profile, replay);

	if (!err)
		err = list_functions(&list, &profile, replay, opts);
	if (!err)
		err = sink__begin(sink, &table);
	for (size_t i = 0; !err && i < list.rows.count; i++)
		err = function_row(replay, list.rows.items[i], sink);
	if (!err)
		err = sink__end(sink);
	vec__free(&list.rows);
	call_profile__clear(&profile);
	return err;
}

static int path_row(const struct replay *replay, const struct path_calls *path, const char *name,
		    struct sink *sink)
{
	const struct cell cells[] = {
		cell__number(path->path),
		cell__unless(stack_table__path(replay->stacks, path->path)->caller, 0),
		cell__number(path->depth),
		SUM_CELLS(&path->sums),
		DETAIL_CELLS(replay->info, &path->sums),
		cell__text(name),
	};

	return sink__row(sink, cells);
}

/* With --function, the tree is the paths that match, and all that is under them. */
static int path_rows(const struct replay *replay, const struct call_profile *profile,
		     const struct calls_opts *opts, struct sink *sink)
{
	uint32_t top = UINT32_MAX; /* the depth of the match that we are under */
	struct strbuf name = { 0 };
	int err = 0;

	for (size_t i = 0; !err && i < profile->paths.count; i++) {
		const struct path_calls *path = &profile->paths.items[i];
		struct short_text spare;

		if (path->depth <= top)
			top = calls_opts__match(opts, replay->names, path->function) ? path->depth :
										       UINT32_MAX;
		if (top == UINT32_MAX)
			continue;
		name.size = 0;
		indent_call(&name, opts->for_people ? path->depth - top : 0);
		strbuf__puts(&name, function_label(replay->names, path->function, &spare));
		err = name.err;
		if (!err)
			err = path_row(replay, path, strbuf__text(&name), sink);
	}
	strbuf__free(&name);
	return err;
}

int analyze_call_paths(struct replay *replay, const struct calls_opts *opts, struct sink *sink)
{
	static const struct column columns[] = {
		{ "path", NULL, VALUE_NUMBER },
		{ "caller", NULL, VALUE_NUMBER },
		{ "depth", NULL, VALUE_NUMBER },
		SUM_COLUMNS,
		DETAIL_COLUMNS,
		{ "function", "FUNCTION", VALUE_TEXT },
	};
	static const struct table table = { TABLE("call_paths", columns) };
	struct function_list list = { 0 };
	struct call_profile profile;
	int err = call_profile__collect(&profile, replay);

	if (!err)
		err = list_functions(&list, &profile, replay, opts);
	if (!err)
		err = sink__begin(sink, &table);
	if (!err)
		err = path_rows(replay, &profile, opts, sink);
	if (!err)
		err = sink__end(sink);
	vec__free(&list.rows);
	call_profile__clear(&profile);
	return err;
}
