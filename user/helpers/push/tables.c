#include "helpers/push/tables.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/findings/findings.h"
#include "analysis/relations/relations.h"
#include "analysis/reports/range_requests.h"
#include "analysis/reports/reports.h"
#include "analysis/requests/route.h"
#include "analysis/why/causes.h"
#include "base/escape.h"

#define FINDINGS_EXPLAINED 5

static int fill_states(struct replay *replay, struct fleet_sink *sink)
{
	struct sink *const sinks[RELATIONS] = { [REL_THREAD_STATES] = &sink->sink };

	return relations__fill(replay, sinks);
}

struct request_rows {
	struct fleet_sink *sink;
	const char *path;
	struct strbuf command;
};

static int add_request(void *ctx, const struct request *request)
{
	struct request_rows *rows = ctx;

	rows->command.size = 0;
	strbuf__printf(&rows->command, "weft why --request %" PRIu64 " ", request->id);
	escape__shell_path(&rows->command, rows->path);
	rows->sink->own[0] = strbuf__text(&rows->command);
	return rows->command.err ?: request__emit(request, &rows->sink->sink);
}

static int fill_requests(struct replay *replay, struct fleet_sink *sink)
{
	struct request_rows rows = { sink, replay->capture->path };
	int err;

	if (!(replay->info->families & FAMILY_NET))
		return 0;
	err = sink__begin(&sink->sink, &request_table)			?:
		      range_requests__visit(replay, add_request, &rows) ?:
									  sink__end(&sink->sink);
	strbuf__free(&rows.command);
	return err;
}

static int add_profile(struct replay *replay, struct fleet_sink *sink, enum profile_kind kind,
		       const char *name)
{
	struct profile profile;
	int err = profile__collect(&profile, replay, kind);

	sink->own[0] = name;
	err = err ?: profile__tabulate(&profile, replay, &sink->sink);
	profile__clear(&profile);
	return err;
}

static int fill_stacks(struct replay *replay, struct fleet_sink *sink)
{
	if (!replay->info->stacks)
		return 0;
	return add_profile(replay, sink, PROFILE_ON_CPU, "on-cpu") ?:
		       add_profile(replay, sink, PROFILE_OFF_CPU, "off-cpu");
}

/* Without a finding, it explains what plain weft why does. */
static int add_causes(struct replay *replay, struct fleet_sink *sink, const struct finding *finding)
{
	struct explanation explanation = { 0 };
	struct path_query query = { 0 };
	leg_list_t legs = { 0 };
	int err = 0;

	if (finding && !finding->request)
		query = (struct path_query){ finding->victim.id, finding->worst.from_ns,
					     finding->worst.to_ns, PATH_WAITS };
	else
		err = route__choose(replay, finding ? finding->request : 0, &query, &legs);
	sink->own[0] = finding ? finding__kind_name(finding) : NULL;
	if (!err && query.subject != TASK_NONE && query.from_ns < query.to_ns)
		err = explanation__make(&explanation, replay, &query) ?:
			      explanation__tabulate(&explanation, &sink->sink);
	explanation__clear(&explanation);
	vec__free(&legs);
	return err;
}

/* Only one of the two, or the same wait would be there twice. A goroutine has no thread's path. */
static int fill_causes(struct replay *replay, struct fleet_sink *sink)
{
	struct finding_list list = { 0 };
	bool has_default;
	int err;

	if (!(replay->info->families & FAMILY_SCHED))
		return 0;
	replay__want_commands(replay);
	err = path_query__has_default(replay, &has_default);
	if (err || has_default)
		return err ?: add_causes(replay, sink, NULL);
	err = finding_list__collect(&list, replay);
	for (size_t i = 0; !err && i < MIN(list.findings.count, FINDINGS_EXPLAINED); i++) {
		if (!list.findings.items[i].goroutine)
			err = add_causes(replay, sink, &list.findings.items[i]);
	}
	vec__free(&list.findings);
	return err;
}

static int fill_findings(struct replay *replay, struct fleet_sink *sink)
{
	return analyze_findings(replay, &sink->sink);
}

static int fill_threads(struct replay *replay, struct fleet_sink *sink)
{
	return analyze_threads(replay, &sink->sink);
}

static int fill_captures(struct replay *replay, struct fleet_sink *sink)
{
	static char host[HOST_NAME_MAX + 1];

	sink->own[0] = replay->capture->path;
	sink->own[1] = gethostname(host, HOST_NAME_MAX) ? NULL : host;
	return tabulate_info(replay, &sink->sink);
}

const struct fleet_table fleet_tables[FLEET_TABLES] = {
	[FLEET_THREAD_STATES] = { "thread_states", "capture", { 0 }, " stack ", fill_states },
	[FLEET_REQUESTS] = { "requests", "capture", { "command" }, "", fill_requests },
	[FLEET_STACKS] = { "stacks",
			   "capture",
			   { "kind" },
			   " binaries sources lines folded ",
			   fill_stacks,
			   true },
	[FLEET_CAUSES] = { "causes", "capture", { "finding" }, "", fill_causes, true },
	[FLEET_FINDINGS] = { "findings", "capture", { 0 }, "", fill_findings },
	[FLEET_THREADS] = { "threads", "capture", { 0 }, "", fill_threads },
	[FLEET_CAPTURES] = { "captures",
			     "id",
			     { "file", "file_host" },
			     " host labels ",
			     fill_captures },
};

const struct table *fleet_table__source(const struct fleet_table *table)
{
	const struct table *const sources[FLEET_TABLES] = {
		[FLEET_THREAD_STATES] = relations[REL_THREAD_STATES].table,
		[FLEET_REQUESTS] = &request_table,
		[FLEET_STACKS] = &profile_table,
		[FLEET_CAUSES] = &cause_table,
		[FLEET_FINDINGS] = &finding_table,
		[FLEET_THREADS] = &thread_table,
		[FLEET_CAPTURES] = &info_table,
	};

	return sources[table - fleet_tables];
}

bool fleet_table__has(const struct fleet_table *table, const struct column *column)
{
	char word[64];

	snprintf(word, sizeof(word), " %s ", column->key);
	return !strstr(table->left_out, word);
}

static const char *type_of(enum value_type type)
{
	switch (type) {
	case VALUE_TEXT:
		return "String";
	case VALUE_BOOL:
		return "UInt8";
	case VALUE_SIGNED:
		return "Int64";
	case VALUE_REAL:
		return "Float64";
	default:
		return "UInt64";
	}
}

void fleet_table__visit(const struct fleet_table *table, fleet_column_visitor *visit, void *ctx)
{
	const struct table *source = fleet_table__source(table);
	char type[sizeof("Nullable(Float64)")];

	visit(ctx, PUSH_COLUMN, "UInt64");
	visit(ctx, table->key, "String");
	visit(ctx, "host", "String");
	visit(ctx, "time", "DateTime('UTC')");
	visit(ctx, "labels", "Array(String)");
	for (size_t i = 0; i < OWN_COLUMNS_MAX && table->own[i]; i++)
		visit(ctx, table->own[i], "Nullable(String)");
	for (size_t i = 0; i < source->column_count; i++) {
		const struct column *column = &source->columns[i];
		const bool is_list = column->type == VALUE_LIST;

		snprintf(type, sizeof(type), "%s(%s)", is_list ? "Array" : "Nullable",
			 type_of(is_list ? column->item->type : column->type));
		if (fleet_table__has(table, column))
			visit(ctx, column->key, type);
	}
}

struct lister {
	struct strbuf *out;
	unsigned int how;
	const char *between;
};

static void list_column(void *ctx, const char *name, const char *type)
{
	struct lister *lister = ctx;

	if (lister->how & LIST_FOR_READERS && !strcmp(name, PUSH_COLUMN))
		return;
	strbuf__printf(lister->out, "%s`%s`", lister->between, name);
	if (lister->how & LIST_TYPES)
		strbuf__printf(lister->out, " %s", type);
	lister->between = ", ";
}

void fleet_table__list(const struct fleet_table *table, unsigned int how, struct strbuf *out)
{
	fleet_table__visit(table, list_column, &(struct lister){ out, how, "" });
}
