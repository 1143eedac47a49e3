#include "analysis/diff/change_rows.h"

#include "analysis/diff/leads.h"

static const struct column columns[] = {
	KEY("kind", TEXT),
	KEY("name", TEXT),
	KEY("comm", TEXT),
	KEY("before_ns", DURATION),
	KEY("after_ns", DURATION),
	KEY("change_ns", SIGNED),
	KEY("before_total_ns", DURATION),
	KEY("after_total_ns", DURATION),
	KEY("before_count", COUNT),
	KEY("after_count", COUNT),
	{ "frames", NULL, VALUE_LIST, .item = &text_item },
	KEY("role", TEXT),
	KEY("statistic", TEXT),
	KEY("before_path_ns", DURATION),
	KEY("after_path_ns", DURATION),
	KEY("per", TEXT),
	KEY("before_rate", REAL),
	KEY("after_rate", REAL),
	KEY("noise_ns", DURATION),
	KEY("beyond_noise", BOOL),
	KEY("lead", NUMBER),
	KEY("outcome", TEXT),
};
static const struct table table = { TABLE("changes", columns) };

static const struct {
	const char *name;
	bool counted, nests, has_role;
} kinds[CHANGE_KINDS] = {
	[CHANGE_RANGE] = { "range" },
	[CHANGE_PATH] = { "path" },
	[CHANGE_PROCESS] = { "process", .counted = true },
	[CHANGE_STATE] = { "state" },
	[CHANGE_THREAD] = { "thread" },
	[CHANGE_SYSCALL] = { "syscall", .counted = true },
	[CHANGE_ENDPOINT] = { "endpoint", .counted = true, .has_role = true },
	[CHANGE_LATENCY] = { "latency", .counted = true, .has_role = true },
	[CHANGE_CALL] = { "call", .counted = true, .nests = true },
	[CHANGE_FUNCTION] = { "function", .nests = true },
	[CHANGE_STACK] = { "stack" },
};

struct row {
	const struct change *change;
	const char *kind;
	struct cell frames;
	size_t lead; /* its line of the text's headline, from 1; or 0 */
	const char *outcome;
	const char *per;
};

static struct cell mean_cell(bool known, double mean)
{
	return cell__if(known, nearest_whole(mean));
}

static int emit(const struct comparison *comparison, const struct row *row, struct sink *sink)
{
	const struct change *change = row->change;
	const struct figure *before = &change->sides[BEFORE], *after = &change->sides[AFTER];
	const bool nests = kinds[change->kind].nests, counted = kinds[change->kind].counted;
	const bool on_path = change__path_share(change, comparison) != PATH_SHARE_UNKNOWN;
	const struct cell cells[] = {
		cell__text(row->kind),
		cell__text(change->name),
		cell__text(change->comm),
		mean_cell(before->known, before->ns),
		mean_cell(after->known, after->ns),
		cell__if(change__is_known(change),
			 nearest_whole(after->ns) - nearest_whole(before->ns)),
		mean_cell(nests && before->known, before->total_ns),
		mean_cell(nests && after->known, after->total_ns),
		mean_cell(counted && before->known, before->count),
		mean_cell(counted && after->known, after->count),
		row->frames,
		cell__text(kinds[change->kind].has_role ? socket_role_names[change->role] : NULL),
		cell__text(change->kind == CHANGE_LATENCY ? statistic_names[change->statistic] :
							    NULL),
		mean_cell(on_path && before->known, before->path_ns),
		mean_cell(on_path && after->known, after->path_ns),
		cell__text(row->per),
		row->per && counted && before->known ? cell__real(before->rate) : CELL_NULL,
		row->per && counted && after->known ? cell__real(after->rate) : CELL_NULL,
		mean_cell(change->noise_ns > 0, change->noise_ns),
		cell__if(change->noise_ns > 0, !change__is_noise(change)),
		cell__unless(row->lead, 0),
		cell__text(row->outcome),
	};

	return sink__row(sink, cells);
}

static const char *per_of(const struct comparison *comparison, enum change_kind kind)
{
	return change_kind__is_total(kind) ? per_names[comparison->opts.per] : NULL;
}

static size_t lead_of(const struct leads *leads, const struct change *change)
{
	for (size_t i = 0; i < leads->count; i++) {
		if (leads->changes[i] == change)
			return i + 1;
	}
	return 0;
}

static int emit_changes(const struct comparison *comparison, struct sink *sink)
{
	const struct leads leads = leads__choose(comparison);
	const struct flame *flame = &comparison->flame;
	struct frame_list places = { 0 };
	VEC(struct cell) names = { 0 };
	int err = 0;

	vec__for_each(&comparison->changes, change) {
		struct row row = { change, kinds[change->kind].name,
				   .lead = lead_of(&leads, change),
				   .per = per_of(comparison, change->kind) };

		names.count = 0;
		if (!err)
			err = flame__unfold(flame, change->place, &places);
		vec__for_each(&places.numbers, place) {
			if (!err)
				err = vec__push(&names,
						cell__text(flame->nodes.items[*place].name));
		}
		if (change->place)
			row.frames = cell__list(names.items, names.count);
		if (!err)
			err = emit(comparison, &row, sink);
	}
	vec__free(&places.numbers);
	vec__free(&names);
	return err;
}

int comparison__tabulate(const struct comparison *comparison, const struct gate *gate,
			 struct sink *sink)
{
	int err = sink__begin(sink, &table);

	if (!err)
		err = emit_changes(comparison, sink);
	vec__for_each(&gate->checks, check) {
		const struct row row = { &check->change, "measure",
					 .outcome = outcome_names[check->outcome],
					 .per = per_of(comparison, check->measure.kind) };

		if (!err)
			err = emit(comparison, &row, sink);
	}
	if (err)
		return err;
	return sink__end(sink);
}
