#include "analysis/steps/stretches.h"

#include <errno.h>

/* A stretch lasts at least this long, and at least this part of the build. */
#define STRETCH_MIN_NS (10 * NSEC_PER_MSEC)
#define STRETCHES_MAX  200

#define USUAL_PERCENT 5	 /* of the time: a demand that is rarer is a passing peak */
#define UNDER_PERCENT 80 /* of the steps' time in a stretch is beneath the ancestor that it names */
#define ANCESTORS_MAX 16

/* Goes through the times between one edge and the next. */
struct cursor {
	const struct edge *next, *end;
	uint64_t from_ns, to_ns;
	uint32_t counts[PHASES];
};

static struct cursor cursor__begin(const struct build *build, const struct demand *demand)
{
	const struct edge *edges = demand->edges.items;

	return (struct cursor){ edges, edges ? edges + demand->edges.count : NULL,
				.to_ns = build->from_ns };
}

static bool cursor__advance(struct cursor *at, const struct build *build)
{
	at->from_ns = at->to_ns;
	for (; at->next != at->end && at->next->time_ns <= at->from_ns; at->next++)
		at->counts[at->next->phase] += (uint32_t)at->next->change;
	at->to_ns = at->next != at->end ? MIN(at->next->time_ns, build->to_ns) : build->to_ns;
	return at->to_ns > at->from_ns;
}

/* A thread whose state is unknown may want a CPU, so none is called unused in its place. */
static uint32_t most_demand(const struct cursor *at)
{
	return at->counts[PHASE_WANTS_CPU] + at->counts[PHASE_UNKNOWN];
}

static void unused__add(struct unused *unused, const struct build *build, const struct cursor *at)
{
	const double ns = (double)(at->to_ns - at->from_ns);
	const double spare = MAX(build->capacity - most_demand(at), 0.0);
	const double idle = at->counts[PHASE_CPU_IDLE];

	unused->total_ns += spare * ns;
	unused->idle_ns += MIN(spare, idle) * ns;
	unused->others_ns += MAX(spare - idle - at->counts[PHASE_CPU_UNKNOWN], 0.0) * ns;
	unused->unknown_ns += (MAX(build->capacity - at->counts[PHASE_WANTS_CPU], 0.0) - spare) *
			      ns;
}

static int measure_demand(struct build *build, const struct demand *demand)
{
	const uint32_t top = (uint32_t)build->capacity + 1;
	uint64_t *ns_at = calloc(top + 1, sizeof(*ns_at)), above_ns = 0;

	if (!ns_at)
		return -ENOMEM;
	for (struct cursor at = cursor__begin(build, demand); cursor__advance(&at, build);) {
		ns_at[MIN(most_demand(&at), top)] += at.to_ns - at.from_ns;
		unused__add(&build->unused, build, &at);
	}
	for (build->usual_demand = top; build->usual_demand; build->usual_demand--) {
		above_ns += ns_at[build->usual_demand];
		if (percent_of(above_ns, build->to_ns - build->from_ns) >= USUAL_PERCENT)
			break;
	}
	free(ns_at);

	/* Against all of 64 CPUs, a make -j8 would be one stretch, which hides its serial parts. */
	build->full = build->usual_demand > 1 ? MIN(build->capacity, build->usual_demand) :
						build->capacity;
	return 0;
}

static int keep(struct build *build, const struct stretch *stretch)
{
	if (stretch->to_ns - stretch->from_ns < build->stretch_min_ns)
		return 0;
	return vec__push(&build->stretches, *stretch);
}

/*
 * Demand flickers: even a serial script has a parent and its child ready at once, whenever one wakes
 * the other. So a stretch keeps a score, which time below full demand raises and other time lowers.
 * It is over once the score is spent, or has fallen by a stretch's least length. It then ends where
 * the score was highest.
 */
static int cut_stretches(struct build *build, const struct demand *demand)
{
	struct stretch open = { 0 }, best = { 0 };
	uint64_t score = 0, best_score = 0;

	for (struct cursor at = cursor__begin(build, demand); cursor__advance(&at, build);) {
		const uint64_t ns = at.to_ns - at.from_ns;
		const bool is_short = most_demand(&at) < build->full;

		if (!score)
			open = (struct stretch){ at.from_ns };
		score = is_short ? score + ns : score - MIN(score, ns);
		open.to_ns = at.to_ns;
		unused__add(&open.unused, build, &at);
		if (score > best_score) {
			best = open;
			best_score = score;
		}
		if (!best_score || (score && best_score - score < build->stretch_min_ns))
			continue;
		if (keep(build, &best))
			return -ENOMEM;
		score = best_score = 0;
	}
	return best_score ? keep(build, &best) : 0;
}

/* Time within one stretch, by the places of the processes. */
struct ledger {
	struct entry {
		uint64_t own_ns, tree_ns;
	} * entries;
	VEC(const struct process_row *) touched;
	uint64_t total_ns;
};

static int ledger__add(struct ledger *ledger, const struct process_row *process, uint64_t ns)
{
	ledger->entries[process->place].own_ns += ns;
	ledger->total_ns += ns;
	for (int i = 0; process && i < ANCESTORS_MAX; i++, process = process->parent) {
		struct entry *entry = &ledger->entries[process->place];

		if (!entry->tree_ns && vec__push(&ledger->touched, process))
			return -ENOMEM;
		entry->tree_ns += ns;
	}
	return 0;
}

static void rank(struct stretch *stretch, struct step_share share)
{
	for (size_t i = 0; i < STRETCH_STEPS; i++) {
		if (share.ns > stretch->top[i].ns) {
			const struct step_share lesser = stretch->top[i];

			stretch->top[i] = share;
			share = lesser;
		}
	}
}

/* Empties the ledger. Of the ancestors that have most of the time, the nearest has the least. */
static void settle(struct ledger *ledger, const struct build *build, struct stretch *stretch)
{
	uint64_t least_ns = UINT64_MAX;

	vec__for_each(&ledger->touched, item) {
		const struct process_row *process = *item;
		const struct entry entry = ledger->entries[process->place];

		stretch->steps += entry.own_ns != 0;
		rank(stretch, (struct step_share){ &build->all[process->place], entry.own_ns });
		if (process->parent && entry.tree_ns < least_ns &&
		    percent_of(entry.tree_ns, ledger->total_ns) >= UNDER_PERCENT) {
			stretch->under = process;
			least_ns = entry.tree_ns;
		}
		ledger->entries[process->place] = (struct entry){ 0 };
	}
	if (stretch->top[0].ns * 2 > ledger->total_ns)
		stretch->under = NULL;
	ledger->touched.count = ledger->total_ns = 0;
}

/* There are at most STRETCHES_MAX, so each may look at every stint. */
static int find_steps(struct build *build, const stint_list_t *stints)
{
	struct ledger ledger = { calloc(build->processes.rows.count, sizeof(struct entry)) };
	int err = ledger.entries ? 0 : -ENOMEM;

	vec__for_each(&build->stretches, stretch) {
		vec__for_each(stints, stint) {
			const uint64_t from_ns = MAX(stint->from_ns, stretch->from_ns);
			const uint64_t to_ns = MIN(stint->to_ns, stretch->to_ns);

			if (!err && to_ns > from_ns)
				err = ledger__add(&ledger, stint->step->process, to_ns - from_ns);
		}
		if (!err)
			settle(&ledger, build, stretch);
	}
	vec__free(&ledger.touched);
	free(ledger.entries);
	return err;
}

int build__find_stretches(struct build *build, const struct demand *demand,
			  const stint_list_t *stints)
{
	int err = measure_demand(build, demand);

	build->stretch_min_ns = MAX(STRETCH_MIN_NS,
				    (build->to_ns - build->from_ns) / STRETCHES_MAX);
	if (!err)
		err = cut_stretches(build, demand);
	if (err)
		return err;
	return find_steps(build, stints);
}
