#include "analysis/path.h"

#include <errno.h>
#include <string.h>

/* The subject, and a task that waits for a service. */
#define WAITERS_MAX 2

/* A task to go back to, once the path reaches the start of its wait. */
struct waiter {
	task_id_t task;
	struct link link;
	uint64_t since_ns;
	bool earlier; /* the wait began before this part of the capture */
};

/* All that a walk carries from one part of the capture to the one before. */
struct cursor {
	uint64_t time_ns;
	task_id_t task;
	struct link link;
	struct waiter waiters[WAITERS_MAX];
	unsigned int depth;
	struct step later; /* the last step taken: it knows how a wait ended that began earlier */
};

struct walk {
	struct path *path;
	struct timeline timeline;
	struct cursor at;
	struct lane *lane; /* of at.task; or NULL */
	const struct actor *actor;
	path_visitor *visit;
	void *ctx;
};

/* A task keeps the name that it has where the path first meets it, which is its latest. */
static const struct actor *cast(struct walk *walk, task_id_t id)
{
	struct actor *actor = hashmap__find(&walk->path->actors, id);
	struct lane *lane;

	if (actor)
		return actor;
	actor = hashmap__obtain(&walk->path->actors, id, sizeof(*actor));
	lane = hashmap__find(&walk->timeline.lanes, id);
	if (actor && lane) {
		*actor = lane->actor;
		lane->actor.command = NULL;
	} else if (actor) {
		actor->label.id = id;
	}
	return actor;
}

static void go_to(struct walk *walk, task_id_t task, struct link link)
{
	walk->at.task = task;
	walk->at.link = link;
	walk->lane = hashmap__find(&walk->timeline.lanes, task);
	walk->actor = NULL;
}

static void set_wait(struct waiter *waiter, const struct step *wait)
{
	waiter->since_ns = wait->start_ns;
	waiter->earlier = wait->continued;
}

static void find_starts_of_waits(struct walk *walk)
{
	for (unsigned int i = 0; i < walk->at.depth; i++) {
		struct waiter *waiter = &walk->at.waiters[i];
		struct lane *lane = hashmap__find(&walk->timeline.lanes, waiter->task);
		const struct step *step = lane ? lane__step_before(lane, walk->at.time_ns) : NULL;

		if (step && step__waits(step))
			set_wait(waiter, step);
		else
			set_wait(waiter, &(struct step){ .start_ns = walk->at.time_ns });
	}
}

/* Returns to a waiter whose wait is explained, and gives the time that no step may pass. */
static uint64_t find_floor(struct walk *walk)
{
	struct cursor *at = &walk->at;
	uint64_t floor_ns = walk->timeline.from_ns;

	for (unsigned int i = 0; i < at->depth; i++) {
		const struct waiter *waiter = &at->waiters[i];

		if (waiter->since_ns >= at->time_ns && !waiter->earlier) {
			at->depth = i;
			go_to(walk, waiter->task, waiter->link);
			break;
		}
		floor_ns = MAX(floor_ns, waiter->since_ns);
	}
	return floor_ns;
}

/* The lane of a task that was busy at the cursor's time, as a waker or a maker must have been. */
static const struct lane *busy_lane(const struct walk *walk, task_id_t id)
{
	struct lane *lane = hashmap__find(&walk->timeline.lanes, id);
	const struct step *step = lane ? lane__step_before(lane, walk->at.time_ns) : NULL;

	return step && !step__waits(step) ? lane : NULL;
}

static bool follow_waker(struct walk *walk, const struct step *wait)
{
	const struct lane *waker = busy_lane(walk, wait->other);
	struct cursor *at = &walk->at;
	bool comes_back;

	if (!waker)
		return false;
	comes_back = (waker->actor.is_service && !walk->lane->actor.is_service) ||
		     (walk->path->query.rule == PATH_WAITS && !at->depth);
	if (comes_back && at->depth < WAITERS_MAX) {
		at->waiters[at->depth] = (struct waiter){ at->task, at->link };
		set_wait(&at->waiters[at->depth++], wait);
	}
	go_to(walk, wait->other, (struct link){ at->task, step__call(wait), wait->inferred });
	return true;
}

static bool follow_maker(struct walk *walk)
{
	const struct actor *actor = walk->lane ? &walk->lane->actor : NULL;

	if (!actor || actor->born_ns != walk->at.time_ns || !busy_lane(walk, actor->maker))
		return false;
	go_to(walk, actor->maker, (struct link){ .call.syscall = SYSCALL_NONE });
	return true;
}

static int take_step(struct walk *walk, struct step *step)
{
	const struct path_query *query = &walk->path->query;
	struct path_step out = { .link = walk->at.link };

	walk->at.time_ns = step->start_ns;
	walk->at.later = *step;
	if (step->start_ns >= query->to_ns)
		return 0;
	step->end_ns = MIN(step->end_ns, query->to_ns);

	if (!walk->actor && out.link.waiter && !cast(walk, out.link.waiter))
		return -ENOMEM;
	walk->actor = walk->actor ?: cast(walk, walk->at.task);
	out.step = *step;
	out.actor = walk->actor;
	out.other = step->other ? cast(walk, step->other) : NULL;
	if (!out.actor || (step->other && !out.other))
		return -ENOMEM;
	if (query->rule == PATH_CRITICAL)
		out.cpu_ns = timeline__cpu_use(&walk->timeline, step->start_ns, step->end_ns);
	if (step->cause == CAUSE_UNKNOWN && walk->path->replay->has_loss &&
	    !walk->path->replay->lost_only_stacks)
		walk->path->met_loss = true;
	return walk->visit ? walk->visit(walk->ctx, &out) : 0;
}

/* This part of the capture ends before the wait does, but the walk has been through its end. */
static void carry_cause(struct step *step, const struct step *later)
{
	if (!later->continued || !step__waits(later) || later->start_ns != step->end_ns)
		return;
	step->cause = later->cause;
	step->other = later->other;
	step->context = later->context;
	step->number = later->number;
	step->device = step->device ?: later->device;
}

static int advance(struct walk *walk)
{
	const uint64_t floor_ns = find_floor(walk);
	const uint64_t now_ns = walk->at.time_ns;
	const struct step *whole = walk->lane ? lane__step_before(walk->lane, now_ns) : NULL;
	struct step step = { .syscall = SYSCALL_NONE,
			     .state = STATE_UNKNOWN,
			     .cause = CAUSE_UNKNOWN };

	if (!whole && follow_maker(walk))
		return 0;
	if (whole && whole->cause == CAUSE_TASK && follow_waker(walk, whole))
		return 0;

	if (whole)
		step = *whole;
	step.start_ns = MAX(step.start_ns, floor_ns);
	step.end_ns = now_ns;
	if (step.cause == CAUSE_TASK)
		step.cause = CAUSE_OUTSIDE;
	else if (step.cause == CAUSE_UNFINISHED)
		carry_cause(&step, &walk->at.later);
	else if (step.cause <= CAUSE_INTERRUPTED)
		lane__add_sample(walk->lane, whole, &step);
	if (step.cause != CAUSE_OUTSIDE && step.cause != CAUSE_CPU_WAIT)
		step.other = TASK_NONE;
	return take_step(walk, &step);
}

/* The last checkpoint before a time, unless the query begins later. */
static uint64_t start_of_part(const struct path *path, uint64_t time_ns)
{
	const size_t before = replay__checkpoints_until(path->replay, time_ns - 1);

	return MAX(before ? replay__checkpoint_time(path->replay, before - 1) : 0,
		   path->query.from_ns);
}

static int walk_part(struct walk *walk)
{
	const uint64_t from_ns = start_of_part(walk->path, walk->at.time_ns);
	int err = timeline__load(&walk->timeline, walk->path->replay, from_ns, walk->at.time_ns);

	if (err)
		return err;
	go_to(walk, walk->at.task, walk->at.link);
	find_starts_of_waits(walk);
	if (!cast(walk, walk->path->query.subject))
		return -ENOMEM;
	while (!err && walk->at.time_ns > from_ns)
		err = advance(walk);
	return err;
}

struct wait_end {
	task_id_t task;
	uint64_t time_ns;
};

static int stop_at_first_span(void *ctx, const struct task *task, const struct span *span)
{
	struct wait_end *end = ctx;

	if (task->id != end->task)
		return 0;
	if (span->waker)
		end->time_ns = span->end_ns;
	return -ECANCELED;
}

/* A range that ends within a wait is explained by whoever ends that wait later. */
static int begin(struct walk *walk, struct path *path)
{
	static const struct model_observer observer = { .task_span = stop_at_first_span };
	struct wait_end end = { path->query.subject, path->query.to_ns };
	int err = 0;

	if (end.time_ns > path->query.from_ns && end.time_ns < path->replay->info->end_ns)
		err = replay__run_part(path->replay, end.time_ns - 1, 0, &observer, &end);
	*walk = (struct walk){
		.path = path,
		.at = { .time_ns = end.time_ns,
			.task = end.task,
			.link.call.syscall = SYSCALL_NONE },
	};
	return err == -ECANCELED ? 0 : err;
}

int path__walk_back(struct path *path, path_visitor *visit, void *ctx)
{
	struct walk walk;
	int err = begin(&walk, path);

	walk.visit = visit;
	walk.ctx = ctx;
	while (!err && walk.at.time_ns > path->query.from_ns)
		err = walk_part(&walk);
	timeline__clear(&walk.timeline);
	return err;
}

typedef VEC(struct path_step) step_list_t;

static int keep_step(void *ctx, const struct path_step *step)
{
	return vec__push((step_list_t *)ctx, *step);
}

/* The first walk only notes where the path enters each part; the second turns each one round. */
int path__walk(struct path *path, path_visitor *visit, void *ctx)
{
	VEC(struct cursor) entries = { 0 };
	step_list_t steps = { 0 };
	struct walk walk;
	int err = begin(&walk, path);

	while (!err && walk.at.time_ns > path->query.from_ns) {
		err = vec__push(&entries, walk.at);
		if (err || start_of_part(path, walk.at.time_ns) == path->query.from_ns)
			break;
		err = walk_part(&walk);
	}

	walk.visit = keep_step;
	walk.ctx = &steps;
	while (!err && entries.count) {
		walk.at = entries.items[--entries.count];
		err = walk_part(&walk);
		while (!err && steps.count)
			err = visit(ctx, &steps.items[--steps.count]);
	}
	timeline__clear(&walk.timeline);
	vec__free(&steps);
	vec__free(&entries);
	return err;
}

static void actor__delete(void *value)
{
	struct actor *actor = value;

	free(actor->command);
	free(actor);
}

void path__clear(struct path *path)
{
	hashmap__clear(&path->actors, actor__delete);
}
