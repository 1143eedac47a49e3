#include "analysis/goroutines/trail.h"

#include <errno.h>
#include <inttypes.h>

struct stretch {
	struct goroutine_span span;
	enum goroutine_state state;
	uint32_t stack;
	task_id_t thread;
};

typedef VEC(struct stretch) life_t;

/* What is still to be explained of one goroutine. The step has the goroutine and the link. */
struct errand {
	struct trail_step step;
	uint64_t to_ns;
};

struct follower {
	struct trail *trail;
	task_id_t process;	   /* the subject's, once it is known */
	struct hashmap candidates; /* a set of the processes that have such a goroutine */
	struct hashmap named;	   /* a set of the processes that the filter has a task of */
	struct hashmap lives;	   /* of the process's goroutines, by id */
	VEC(struct errand) errands;
};

static int note_process(void *ctx, const struct task *task)
{
	struct follower *follower = ctx;

	if (!replay__gives_row(follower->trail->replay, task))
		return 0;
	return hashmap__set(&follower->named, task__process(task), follower);
}

static int note_candidate(void *ctx, const struct goroutine *goroutine,
			  const struct goroutine_span *span UNUSED)
{
	struct follower *follower = ctx;

	if (goroutine->id != follower->trail->subject)
		return 0;
	return hashmap__set(&follower->candidates, goroutine->process, follower);
}

/* The pass goes on beyond the range, since a wait's end says who is behind all of it. */
static int keep_span(void *ctx, const struct goroutine *goroutine,
		     const struct goroutine_span *span)
{
	struct follower *follower = ctx;
	life_t *life;

	if (goroutine->process != follower->process ||
	    span->start_ns >= follower->trail->replay->to_ns)
		return 0;
	life = hashmap__obtain(&follower->lives, goroutine->id, sizeof(*life));
	if (!life)
		return -ENOMEM;
	return vec__push(life, (struct stretch){ *span, goroutine->state, goroutine->stack,
						 goroutine->thread });
}

static void delete_life(void *value)
{
	life_t *life = value;

	vec__free(life);
	free(life);
}

/* The first that ends after a time; or NULL. */
static const struct stretch *stretch_from(const life_t *life, uint64_t time_ns)
{
	size_t low = 0, high = life ? life->count : 0;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (life->items[middle].span.end_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return life && low < life->count ? &life->items[low] : NULL;
}

/* Whoever happens to run the timers or the poller is not what such a wait was for. */
static bool leads_on(const struct follower *follower, const struct stretch *stretch)
{
	enum park_reason reason;

	if (stretch->state != GO_PARKED || !stretch->span.waker)
		return false;
	reason = parking__of(follower->trail->replay->stacks, stretch->stack).reason;
	/* Only a damaged capture has a chain longer than there are goroutines. */
	return reason != PARK_SLEEP && reason != PARK_NETWORK &&
	       follower->errands.count <= follower->lives.count;
}

/* Explains the first piece of the latest errand, or makes an errand of it. */
static int advance(struct follower *follower)
{
	struct errand *errand = &follower->errands.items[follower->errands.count - 1];
	struct trail_step step = errand->step;
	const struct stretch *stretch =
		stretch_from(hashmap__find(&follower->lives, step.goroutine), step.start_ns);
	const bool known = stretch && stretch->span.start_ns <= step.start_ns;
	uint64_t end_ns = errand->to_ns;

	if (stretch)
		end_ns = MIN(end_ns, known ? stretch->span.end_ns : stretch->span.start_ns);
	errand->step.start_ns = end_ns;
	if (known && leads_on(follower, stretch)) {
		step.subject_stack = step.waiter ? step.subject_stack : stretch->stack;
		step.waiter = step.goroutine;
		step.goroutine = stretch->span.waker;
		step.waiter_stack = stretch->stack;
		step.waker_stack = stretch->span.waker_stack;
		return vec__push(&follower->errands, (struct errand){ step, end_ns });
	}
	step.total_ns = step.longest_ns = end_ns - step.start_ns;
	if (known) {
		step.state = stretch->state;
		step.stack = stretch->stack;
		step.thread = stretch->state == GO_RUNNING ? stretch->thread : TASK_NONE;
		step.unfinished = stretch->state == GO_PARKED && !stretch->span.ended;
	}
	return vec__push(&follower->trail->steps, step);
}

/* From where the subject is first seen in the range to where it is last. */
static int walk(struct follower *follower)
{
	struct trail *trail = follower->trail;
	const life_t *life = hashmap__find(&follower->lives, trail->subject);
	struct errand whole = { .step.goroutine = trail->subject };
	int err;

	if (!life || !life->count)
		return 0;
	whole.step.start_ns = life->items[0].span.start_ns;
	whole.to_ns = MIN(life->items[life->count - 1].span.end_ns, trail->replay->to_ns);
	trail->total_ns = whole.to_ns - whole.step.start_ns;
	err = vec__push(&follower->errands, whole);
	while (!err && follower->errands.count) {
		const struct errand *last = &follower->errands.items[follower->errands.count - 1];

		if (last->step.start_ns >= last->to_ns)
			follower->errands.count--;
		else
			err = advance(follower);
	}
	return err;
}

static int largest_first(const void *left, const void *right)
{
	const struct trail_step *a = left, *b = right;

	return COMPARE(b->total_ns, a->total_ns) ?: COMPARE(a->start_ns, b->start_ns);
}

/* Goroutines that do the same at the same place are one cause, which goes by its longest step. */
static int add_to_cause(struct trail *trail, struct interner *places, struct interner *members,
			const struct trail_step *step)
{
	const struct parking own = parking__of(trail->replay->stacks, step->stack);
	const struct parking waker = parking__of(trail->replay->stacks, step->waker_stack);
	const uint32_t key[] = {
		step->state, own.site,	    step->state == GO_PARKED ? own.reason : 0,
		waker.site,  !step->waiter, step->unfinished
	};
	struct interned *entry = interner__obtain(places, key, sizeof(key));
	struct trail_step *cause, sum;
	uint64_t member[2];

	if (!entry || (!entry->number && vec__push(&trail->causes, (struct trail_step){ 0 })))
		return -ENOMEM;
	entry->number = entry->number ?: (uint32_t)trail->causes.count;
	cause = &trail->causes.items[entry->number - 1];
	member[0] = entry->number;
	member[1] = step->goroutine;
	entry = interner__obtain(members, member, sizeof(member));
	if (!entry)
		return -ENOMEM;
	sum = step->longest_ns > cause->longest_ns ? *step : *cause;
	sum.total_ns = cause->total_ns + step->total_ns;
	sum.others = cause->others + (cause->total_ns && !entry->number);
	*cause = sum;
	entry->number = 1;
	return 0;
}

static int add_up(struct trail *trail)
{
	struct interner places = { 0 }, members = { 0 };
	int err = 0;

	for (size_t i = 0; !err && i < trail->steps.count; i++)
		err = add_to_cause(trail, &places, &members, &trail->steps.items[i]);
	vec__sort(&trail->causes, largest_first);
	interner__clear(&places);
	interner__clear(&members);
	return err;
}

static int find_process(struct follower *follower)
{
	static const struct model_observer observer = { .goroutine_span = note_candidate,
							.task_done = note_process };
	const uint64_t subject = follower->trail->subject;
	const int err = replay__run(follower->trail->replay, &observer, follower);
	size_t count = 0;

	if (err)
		return err;
	hashmap__for_each(&follower->candidates, entry) {
		if (hashmap__find(&follower->named, entry->key)) {
			follower->process = (task_id_t)entry->key;
			count++;
		}
	}
	if (count > 1)
		return log_error(-EINVAL, "%zu processes have a goroutine %" PRIu64 ". Add --pid",
				 count, subject);
	if (!count)
		return log_error(
			-ESRCH,
			"goroutine %" PRIu64
			" is not seen in this range. 'weft report --by goroutine' lists the waits that 'record --goroutines' has seen",
			subject);
	return 0;
}

int trail__follow(struct trail *trail, struct replay *replay, uint64_t goroutine)
{
	static const struct model_observer observer = { .goroutine_span = keep_span };
	struct follower follower = { trail };
	int err = replay__load_stacks(replay);

	*trail = (struct trail){ replay, goroutine };
	if (!err)
		err = find_process(&follower);
	if (!err)
		err = replay__run_part(replay, replay->from_ns, 0, &observer, &follower);
	if (!err)
		err = walk(&follower);
	if (!err)
		err = add_up(trail);
	hashmap__clear(&follower.candidates, NULL);
	hashmap__clear(&follower.named, NULL);
	hashmap__clear(&follower.lives, delete_life);
	vec__free(&follower.errands);
	return err;
}

void trail__clear(struct trail *trail)
{
	vec__free(&trail->steps);
	vec__free(&trail->causes);
}
