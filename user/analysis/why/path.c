#include "analysis/why/path.h"

#include <errno.h>
#include <string.h>

#include "analysis/why/java_waits.h"
#include "analysis/why/purposes.h"
#include "query/command_names.h"

/* The subject, a task that waits for a service, and one that waits for a waiter. */
#define WAITERS_MAX 3

/* A task to go back to, once the path reaches the start of its wait. */
struct waiter {
	task_id_t task;
	struct link link;
	struct wait_start since;
	task_id_t waker;
	struct link onward; /* to that one */
};

/* All that a walk carries from one part of the capture to the one before. */
struct cursor {
	uint64_t time_ns;
	task_id_t task;
	struct link link;
	struct waiter waiters[WAITERS_MAX];
	unsigned int depth;
	const struct leg *leg; /* or NULL */
	struct step later; /* the last step taken: it knows how a wait ended that began earlier */
};

struct walk {
	struct path *path;
	struct timeline timeline;
	struct purposes purposes;
	struct cursor at;
	struct history *history; /* of at.task; or NULL */
	const struct path_task *who, *waiter, *via;
	path_visitor *visit;
	void *ctx;
};

/*
 * A program keeps the name that it has where the path first meets it, which is its latest. The
 * task's serial is the key of the first program that the path meets.
 */
static const struct path_task *find_path_task(struct walk *walk, task_id_t id, uint64_t time_ns)
{
	struct history *history = hashmap__find(&walk->timeline.histories, id);
	struct path_task *found = history ? history__task_before(history, time_ns) : NULL;
	struct path_task *who = hashmap__find(&walk->path->path_tasks, id);
	uint64_t key = id;

	if (who && found && found->program != who->program) {
		key |= (found->program + 1) << 32;
		who = hashmap__find(&walk->path->path_tasks, key);
	}
	if (who)
		return who;
	who = hashmap__obtain(&walk->path->path_tasks, key, sizeof(*who));
	if (!who)
		return NULL;
	if (found) {
		*who = *found;
		found->command = NULL;
	}
	who->key = key;
	who->label.id = id;
	if (!*who->title)
		who->name = command_names__of_thread(walk->path->replay->commands, &who->label,
						     time_ns);
	return who;
}

static void go_to(struct walk *walk, task_id_t task, struct link link)
{
	walk->at.task = task;
	walk->at.link = link;
	walk->history = hashmap__find(&walk->timeline.histories, task);
	walk->who = NULL;
}

static struct wait_start start_of(const struct step *wait)
{
	return (struct wait_start){ wait->start_ns, wait->continued };
}

static bool is_before_wait(const struct cursor *at, struct wait_start since)
{
	return at->time_ns <= since.ns && !since.earlier;
}

static void find_start_of_wait(const struct walk *walk, task_id_t task, struct wait_start *since)
{
	struct history *history = hashmap__find(&walk->timeline.histories, task);
	const struct step *step = history ? history__step_before(history, walk->at.time_ns) : NULL;

	if (since->earlier)
		*since = step && step__waits(step) ? start_of(step) :
						     (struct wait_start){ walk->at.time_ns };
}

static void find_starts_of_waits(struct walk *walk)
{
	find_start_of_wait(walk, walk->at.link.waiter, &walk->at.link.since);
	for (unsigned int i = 0; i < walk->at.depth; i++) {
		struct waiter *waiter = &walk->at.waiters[i];

		find_start_of_wait(walk, waiter->task, &waiter->since);
		find_start_of_wait(walk, waiter->link.waiter, &waiter->link.since);
	}
}

/* Returns to a waiter whose wait is explained, and gives the time that no step may pass. */
static uint64_t find_floor(struct walk *walk)
{
	struct cursor *at = &walk->at;
	uint64_t floor_ns = walk->timeline.from_ns;

	if (at->leg && at->time_ns <= at->leg->from_ns) {
		at->leg++;
		at->depth = 0;
		go_to(walk, at->leg->task, (struct link){ .operation.syscall = SYSCALL_NONE });
	}
	if (at->leg)
		floor_ns = MAX(floor_ns, at->leg->from_ns);
	for (unsigned int i = 0; i < at->depth; i++) {
		const struct waiter *waiter = &at->waiters[i];

		if (is_before_wait(at, waiter->since)) {
			at->depth = i;
			go_to(walk, waiter->task, waiter->link);
			break;
		}
		floor_ns = MAX(floor_ns, waiter->since.ns);
	}
	return floor_ns;
}

/*
 * The history of a task that was busy at the cursor's time, as a waker or a maker must have been.
 */
static const struct history *busy_history(const struct walk *walk, task_id_t id)
{
	struct history *history = hashmap__find(&walk->timeline.histories, id);
	const struct step *step = history ? history__step_before(history, walk->at.time_ns) : NULL;

	return step && !step__waits(step) ? history : NULL;
}

/* Each of Java's threads parks on a futex of its own, so there any lock may be the same. */
static bool may_be_same_lock(const struct walk *walk, const struct step *wait)
{
	const struct stack_table *stacks = walk->path->replay->stacks;
	const struct link *link = &walk->at.link;

	if (wait->restraint.kind)
		return restraint__equals(wait->restraint, link->lock);
	if (stacks && java__purpose_of_stack(stacks, wait->stack) == PURPOSE_LOCKING)
		return java__purpose_of_stack(stacks, link->stack) == PURPOSE_LOCKING;
	return resource__is_like(&wait->subject, &link->operation.subject);
}

/*
 * Whether the waker was only in the way, and had nothing that the waiter needed. It is otherwise in
 * a convoy: there the earlier holder of a lock kept the later one's waiter out as well.
 */
static bool was_in_the_way(struct walk *walk, const struct step *wait)
{
	const enum purpose purpose = purposes__of(&walk->purposes, &wait->subject, wait->stack);
	const bool is_lock = wait->restraint.kind == RESTRAINT_KERNEL_LOCK ||
			     (purpose == PURPOSE_LOCKING && wait->subject.kind == RESOURCE_FUTEX);

	if (purpose == PURPOSE_PAUSED)
		return true;
	return is_lock && walk->path->query.rule == PATH_WAITS && !may_be_same_lock(walk, wait);
}

/*
 * Whether to come back to the waiter once its wait is explained. For the subject of PATH_WAITS that
 * is the rule. Otherwise the path stays with the waker, since what that did earlier is what made it
 * late. But not with a kernel thread or a task outside the target: those serve many, and their past
 * is no business of this waiter's. Nor with one that is between two pieces of its own wait, or that
 * was only in the way.
 */
static bool comes_back(struct walk *walk, const struct step *wait, const struct history *waker)
{
	const struct join *join = joins__before(&walk->path->joins, waker->who.label.id,
						walk->at.time_ns);

	if (walk->at.depth == WAITERS_MAX)
		return false;
	if (join && join->end_ns > walk->at.time_ns)
		return true;
	if (waker->who.is_service && !walk->history->who.is_service)
		return true;
	if (walk->path->query.rule == PATH_WAITS && !walk->at.depth)
		return true;
	return was_in_the_way(walk, wait);
}

static bool follow_waker(struct walk *walk, const struct step *wait)
{
	const struct history *waker = wait->other ? busy_history(walk, wait->other) : NULL;
	struct cursor *at = &walk->at;
	enum inference inferred = wait->inferred;
	struct link onward;

	if (!waker)
		return false;
	if (!inferred && at->link.waiter)
		inferred = at->link.inferred;
	onward = (struct link){
		.waiter = at->task,
		.operation = step__operation(wait),
		.inferred = inferred,
		.since = start_of(wait),
		.until_ns = at->time_ns,
		.lock = wait->restraint,
		.stack = wait->stack,
		.waker_stack = wait->waker_stack,
	};
	if (comes_back(walk, wait, waker))
		at->waiters[at->depth++] = (struct waiter){ at->task, at->link, start_of(wait),
							    wait->other, onward };
	go_to(walk, wait->other, onward);
	return true;
}

static bool follow_maker(struct walk *walk)
{
	const struct path_task *who = walk->history ? &walk->history->who : NULL;

	if (!who || who->born_ns != walk->at.time_ns || !busy_history(walk, who->maker))
		return false;
	go_to(walk, who->maker, (struct link){ .operation.syscall = SYSCALL_NONE });
	return true;
}

static int take_step(struct walk *walk, struct step *step)
{
	const struct path_query *query = &walk->path->query;
	const struct waiter *first = walk->at.waiters;
	const bool is_away = query->rule == PATH_WAITS && walk->at.depth;
	struct path_step out = { .leg = walk->at.leg, .link = walk->at.link };

	walk->at.time_ns = step->start_ns;
	walk->at.later = *step;
	if (step->start_ns >= query->to_ns)
		return 0;
	step->end_ns = MIN(step->end_ns, query->to_ns);

	if (!walk->who || (walk->history && walk->history->formers.count)) {
		walk->who = find_path_task(walk, walk->at.task, step->end_ns);
		walk->waiter = out.link.waiter ?
				       find_path_task(walk, out.link.waiter, out.link.until_ns) :
				       NULL;
		walk->via = is_away ? find_path_task(walk, first->waker, first->onward.until_ns) :
				      NULL;
	}
	out.step = *step;
	if (out.leg && out.leg->inferred && !step->inferred)
		out.step.inferred = INFERRED_FROM_ORDER;
	out.who = walk->who;
	out.waiter = walk->waiter;
	out.via = walk->via;
	out.other = step->other ? find_path_task(walk, step->other, step->end_ns) : NULL;
	if (!out.who || (out.link.waiter && !out.waiter) || (step->other && !out.other) ||
	    (is_away && !out.via))
		return -ENOMEM;
	if (query->rule == PATH_CRITICAL)
		out.cpu_ns = timeline__cpu_use(&walk->timeline, step->start_ns, step->end_ns);
	if (step->cause == CAUSE_UNKNOWN && replay__lost_times(walk->path->replay))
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

/*
 * The pieces of a wait take the place of its last one, or of the step that the walk has just taken
 * through them. A walk that comes upon their middle from another task finds them as they are.
 */
static void join_pieces(const struct walk *walk, struct step *step)
{
	const struct cursor *at = &walk->at;
	const struct join *join = joins__before(&walk->path->joins, at->task, at->time_ns);

	if (!join)
		return;
	if (at->time_ns > join->end_ns) {
		step->start_ns = MAX(step->start_ns, join->end_ns);
		return;
	}
	if (at->time_ns < join->end_ns) {
		if (at->later.inferred != join->kind || at->later.start_ns != at->time_ns)
			return;
		*step = at->later;
	} else if (join->kind != INFERRED_FROM_RETRIES) {
		step->cause = CAUSE_TASK;
		step->other = join->ender;
		step->waker_stack = 0;
		step->syscall = join->syscall;
	}
	step->start_ns = join->start_ns;
	step->continued = false;
	step->inferred = (uint8_t)join->kind;
}

/* Of a wait for a kernel lock, the path shows the holder. Any other restraint is where it ends. */
static bool leads_on(const struct step *step)
{
	return step->cause == CAUSE_TASK && step->state != STATE_STOPPED &&
	       (!step->restraint.kind || step->restraint.kind == RESTRAINT_KERNEL_LOCK);
}

static bool holds_awaited_lock(const struct link *link, const struct step *step)
{
	return link->waiter && link->lock.kind && step->start_ns >= link->since.ns &&
	       (step->state == STATE_KERNEL || step->state == STATE_TRAP);
}

static void name_last_cause(struct walk *walk, const struct step *whole, struct step *step)
{
	if (step->cause == CAUSE_TASK)
		step->cause = CAUSE_OUTSIDE;
	else if (step->cause == CAUSE_UNFINISHED)
		carry_cause(step, &walk->at.later);
	else if (step__runs(step))
		history__add_sample(walk->history, whole, step);
	else if (step->queued && !step->restraint.kind)
		timeline__find_holder(&walk->timeline, step);
	if (step->state == STATE_STOPPED && step->cause != CAUSE_UNKNOWN)
		step->cause = CAUSE_STOPPED;

	if (!step->restraint.kind && holds_awaited_lock(&walk->at.link, step))
		step->restraint = walk->at.link.lock;
	if (step->restraint.kind)
		step->cause = cause_kind__of_restraint(step->restraint.kind);
	if (step->cause != CAUSE_OUTSIDE && step->cause != CAUSE_CPU_WAIT &&
	    step->cause != CAUSE_STOPPED && step->cause != CAUSE_KERNEL_LOCK)
		step->other = TASK_NONE;
}

/*
 * What a waker did before a wait began, it did not do while that one waited. But another may have
 * been queued for the same kernel lock already.
 */
static void leave_link(struct walk *walk)
{
	const struct cursor *at = &walk->at;
	const struct waiter *queued = at->depth ? &at->waiters[at->depth - 1] : NULL;
	struct link link = { .operation.syscall = SYSCALL_NONE, .inferred = at->link.inferred };

	if (queued && at->link.lock.kind && restraint__equals(at->link.lock, queued->onward.lock)) {
		link = queued->onward;
		link.since = queued->since;
	}
	go_to(walk, at->task, link);
}

static int advance(struct walk *walk)
{
	const uint64_t floor_ns = find_floor(walk);
	const uint64_t now_ns = walk->at.time_ns;
	const struct step *whole = walk->history ? history__step_before(walk->history, now_ns) :
						   NULL;
	struct step step = { .syscall = SYSCALL_NONE,
			     .state = STATE_UNKNOWN,
			     .cause = CAUSE_UNKNOWN };

	if (walk->at.leg && walk->at.leg->cause != CAUSE_TASK)
		return take_step(walk, &(struct step){ floor_ns, now_ns, .syscall = SYSCALL_NONE,
						       .state = STATE_UNKNOWN,
						       .cause = walk->at.leg->cause });
	if (walk->at.link.waiter && is_before_wait(&walk->at, walk->at.link.since))
		leave_link(walk);
	if (!whole && follow_maker(walk))
		return 0;

	if (whole)
		step = *whole;
	step.end_ns = now_ns;
	if (whole) {
		history__add_restraint(walk->history, &step);
		if (!step.restraint.kind)
			join_pieces(walk, &step);
		step.end_ns = now_ns;
	}
	if (leads_on(&step) && follow_waker(walk, &step))
		return 0;
	step.start_ns = MAX(step.start_ns, floor_ns);
	name_last_cause(walk, whole, &step);
	return take_step(walk, &step);
}

/* The last checkpoint before a time, unless the query begins later. */
static uint64_t start_of_part(const struct path *path, uint64_t time_ns)
{
	const size_t before = open_capture__checkpoints_until(path->replay->capture, time_ns - 1);

	return MAX(before ? open_capture__checkpoint_time(path->replay->capture, before - 1) : 0,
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
	if (!find_path_task(walk, walk->path->query.subject,
			    MIN(walk->at.time_ns, walk->path->query.to_ns)))
		return -ENOMEM;
	while (!err && walk->at.time_ns > from_ns)
		err = advance(walk);
	return err;
}

static int begin(struct walk *walk, struct path *path)
{
	const struct path_query *query = &path->query;

	*walk = (struct walk){
		.path = path,
		.purposes.replay = path->replay,
		.at = { .time_ns = query->to_ns,
			.task = query->subject,
			.link.operation.syscall = SYSCALL_NONE },
	};
	if (query->to_ns <= query->from_ns)
		return 0;
	if (query->legs) {
		walk->at.leg = query->legs->items;
		walk->at.task = walk->at.leg->task;
		walk->at.time_ns = walk->at.leg->to_ns;
	}
	/* A leg that is not the subject's own ends where it says. */
	if (query->legs && (walk->at.task != query->subject || walk->at.leg->cause != CAUSE_TASK))
		return joins__find(&path->joins, path->replay, walk->at.task, query->from_ns,
				   &(uint64_t){ walk->at.time_ns });
	return joins__find(&path->joins, path->replay, query->subject, query->from_ns,
			   &walk->at.time_ns);
}

static void end(struct walk *walk)
{
	timeline__clear(&walk->timeline);
	purposes__clear(&walk->purposes);
	joins__clear(&walk->path->joins);
}

int path__walk_back(struct path *path, path_visitor *visit, void *ctx)
{
	struct walk walk;
	int err = begin(&walk, path);

	walk.visit = visit;
	walk.ctx = ctx;
	while (!err && walk.at.time_ns > path->query.from_ns)
		err = walk_part(&walk);
	end(&walk);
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
	end(&walk);
	vec__free(&steps);
	vec__free(&entries);
	return err;
}

static void path_task__delete(void *value)
{
	struct path_task *who = value;

	free(who->command);
	free(who);
}

void path__clear(struct path *path)
{
	hashmap__clear(&path->path_tasks, path_task__delete);
}
