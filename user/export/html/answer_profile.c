/* Flame graphs, of one capture or of two, and what weft stacks --flat and weft diff say. */
#include <errno.h>

#include "analysis/diff/change_rows.h"
#include "analysis/profiles/flat.h"
#include "export/html/answers.h"
#include "text/changes.h"

#define NODES_MAX      10000
#define LIVE_NODES_MAX 100000

const char *const profile_kind_names[] = {
	[PROFILE_WALL] = "wall",       [PROFILE_ON_CPU] = "on-cpu",
	[PROFILE_OFF_CPU] = "off-cpu", [PROFILE_WAKERS] = "wakers",
	[PROFILE_SYSCALLS] = "",       [PROFILE_FAULTS] = "",
	[PROFILE_CALLS] = "calls",     NULL,
};

bool replay__offers_profile(const struct replay *replay, enum profile_kind kind)
{
	if (kind == PROFILE_WALL || kind == PROFILE_OFF_CPU || kind == PROFILE_WAKERS)
		return true;
	return *profile_kind_names[kind] && replay__has_profile(replay, kind);
}

static uint64_t weight_of(const struct flame_node *node)
{
	return MAX(node->total_ns[BEFORE], node->total_ns[AFTER]);
}

/* The least time that a node must have for the graph to stay within its limit. */
static uint64_t find_threshold(const struct flame *flame, size_t most)
{
	for (uint64_t least_ns = 1;; least_ns *= 2) {
		size_t count = 0;

		vec__for_each(&flame->nodes, node)
			count += weight_of(node) >= least_ns;
		if (count <= most || least_ns > UINT64_MAX / 2)
			return least_ns;
	}
}

static void add_node(struct answers *answers, const struct flame_node *node, uint32_t parent)
{
	struct json *json = &answers->json;

	json__begin_array(json);
	json__unsigned(json, parent);
	json__unsigned(json, page_tables__name(&answers->tables, node->name));
	json__unsigned(json, node->flags);
	json__unsigned(json, node->total_ns[AFTER]);
	json__unsigned(json, node->total_ns[BEFORE]);
	json__unsigned(json, node->off_cpu_ns);
	json__end_array(json);
}

/* A parent is at least as heavy as its child, and so is kept if that is. */
static int add_flame(struct answers *answers, const struct flame *flame)
{
	const uint64_t least_ns = find_threshold(flame, answers->tables.is_live ? LIVE_NODES_MAX :
										  NODES_MAX);
	uint32_t *places = calloc(flame->nodes.count, sizeof(*places));
	uint32_t kept = 0;

	if (!places)
		return -ENOMEM;
	json__unsigned(json__key(&answers->json, "least"), least_ns > 1 ? least_ns : 0);
	json__begin_array(json__key(&answers->json, "nodes"));
	for (size_t i = 0; i < flame->nodes.count; i++) {
		const struct flame_node *node = &flame->nodes.items[i];

		if (i && weight_of(node) < least_ns)
			continue;
		places[i] = kept++;
		add_node(answers, node, places[node->parent]);
	}
	json__end_array(&answers->json);
	free(places);
	return 0;
}

int answer_profile(struct answers *answers, struct replay *replay, const struct question *question)
{
	struct flame flame = { 0 };
	struct sink *sink = NULL;
	struct profile profile;
	int err = profile__collect(&profile, replay, question->kind);

	if (!err)
		err = flame__add_profile(&flame, AFTER, &profile, ROOTS_THREADS);
	if (!err)
		err = add_flame(answers, &flame);
	if (!err)
		err = answers__table_sink(answers, "table", &question->order, &sink);
	if (!err)
		err = profile__tabulate_functions(&profile, replay, GROUP_BY_FUNCTION, sink);
	sink__delete(sink);
	flame__clear(&flame);
	profile__clear(&profile);
	return err;
}

typedef int comparer(struct answers *answers, struct replay *const replays[SIDES],
		     const struct question *question);

static int with_both(struct answers *answers, struct replay *after, const struct question *question,
		     comparer *compare)
{
	struct replay before;
	int err;

	if (!question->before)
		return log_error(-ENOKEY, "to compare, give two captures: weft view BEFORE AFTER");
	err = replay__begin(&before, question->before, &question->opts);
	if (!err)
		err = compare(answers, (struct replay *[]){ &before, after }, question);
	replay__end(&before);
	return err;
}

static int compare_flames(struct answers *answers, struct replay *const replays[SIDES],
			  const struct question *question)
{
	struct flame flame = { 0 };
	int err = 0;

	for (enum side side = 0; !err && side < SIDES; side++)
		err = replay__require_profile(replays[side], question->kind);
	if (!err)
		err = flame__compare(&flame, replays, question->kind);
	if (!err)
		err = add_flame(answers, &flame);
	flame__clear(&flame);
	return err;
}

int answer_compared_profile(struct answers *answers, struct replay *replay,
			    const struct question *question)
{
	return with_both(answers, replay, question, compare_flames);
}

static int print_comparison(FILE *file, const void *comparison)
{
	return print_changes(file, comparison, &(struct gate){ 0 });
}

static int compare_all(struct answers *answers, struct replay *const replays[SIDES],
		       const struct question *question)
{
	const struct comparison_opts opts = { replays, { 1, 1 }, question->kind };
	struct comparison comparison;
	struct sink *sink = NULL;
	int err = comparison__make(&comparison, &opts);

	if (!err) {
		comparison__warn_of_unlike_runs(&comparison);
		err = answers__add_printed(answers, "text", print_comparison, &comparison);
	}
	if (!err)
		err = answers__table_sink(answers, "table", &question->order, &sink);
	if (!err)
		err = comparison__tabulate(&comparison, &(struct gate){ 0 }, sink);
	sink__delete(sink);
	comparison__clear(&comparison);
	return err;
}

int answer_comparison(struct answers *answers, struct replay *replay,
		      const struct question *question)
{
	return with_both(answers, replay, question, compare_all);
}
