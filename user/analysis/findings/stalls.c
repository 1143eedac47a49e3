#include "analysis/findings/stalls.h"

#include <errno.h>
#include <stdio.h>

#include "analysis/findings/lead_in.h"
#include "query/frames.h"

#define TIMES_USUAL 20
#define TURNS_MIN   10 /* to know what is usual */
/* Where that is not known, a request must stand at a lock for this long. */
#define STUCK_MIN_NS (100 * NSEC_PER_MSEC)
/* What asyncio calls a slow callback. It holds up timers too, so nobody need be seen to wait. */
#define BLOCKED_LOOP_MIN_NS (100 * NSEC_PER_MSEC)

struct stall {
	struct turn turn;
	struct finding finding; /* of it alone */
	task_id_t process;
	enum duty duty;
	bool dropped;
};

typedef VEC(struct stall) stall_list_t;

/*
 * A long turn of a thread that nobody waits for may be just what it is for, as a compiler's is.
 * So for any thread but one that answers requests, only being held up counts.
 */
static bool counts_for(enum duty duty, enum turn_part part)
{
	return duty == DUTY_ANSWERS || part == PART_HELD;
}

static bool may_be_held(const struct habits *habits)
{
	vec__for_each(&habits->haunts, haunt) {
		if (haunt->verdict != HAUNT_IDLE && haunt->by_task &&
		    (haunt->verdict != HAUNT_AT_WORK ||
		     haunt->operation.subject.kind == RESOURCE_FUTEX))
			return true;
	}
	return false;
}

/* Compiled code moves it. No absence from one place then bounds the turns. */
static bool has_moved_home(const struct habits *habits)
{
	vec__for_each(&habits->haunts, haunt) {
		if (haunt != habits->home && haunt->verdict == HAUNT_IDLE &&
		    haunt->operation.syscall == habits->home->operation.syscall)
			return true;
	}
	return false;
}

static bool is_output(enum syscall_role role)
{
	return role == ROLE_WRITE || role == ROLE_SEND;
}

bool may_have_stalled(const struct replay *replay, const struct habits *habits,
		      const struct task *task)
{
	const uint64_t now_ns = model__now(replay->model);
	const struct haunt *home = habits->home;

	if (replay__has_runtimes(replay) && habits->may_loop)
		return true;
	vec__for_each(&habits->haunts, haunt) {
		if ((habits->receives || habits->duty == DUTY_ANSWERS) &&
		    (haunt__is_stuck(haunt) || is_output(haunt->role)) &&
		    haunt->weight * haunt->weight >= STALL_MIN_NS)
			return true;
	}
	if (!home || (habits->duty != DUTY_ANSWERS && !may_be_held(habits)))
		return false;
	return home->longest_absence_ns >= STALL_MIN_NS || has_moved_home(habits) ||
	       ((!task->exiting || habits->has_served) && now_ns - home->left_ns >= STALL_MIN_NS);
}

static bool has_most_of(const struct frame_vote *vote, const struct turn *turn)
{
	return vote->ns * 2 > turn__ns(turn);
}

static bool blocks_loop(const struct turn *turn)
{
	return turn__ns(turn) >= BLOCKED_LOOP_MIN_NS && has_most_of(&turn->callback, turn);
}

/* A program may work in a loop that it needs for nothing else. It has no reason to sleep there. */
static bool sleeps_in_loop(const struct turn *turn)
{
	return blocks_loop(turn) && turn__main_part(turn) >= PART_HELD;
}

/* As when one attaches to a server that spins. */
static bool is_caught_blocking(const struct turn *turn)
{
	return blocks_loop(turn) && turn->cut_by_range;
}

/* Of the call in which the turn mostly slept. */
static enum syscall_role role_of_sleep(const struct habits *habits, const struct turn *turn)
{
	vec__for_each(&habits->haunts, haunt) {
		if (haunt->operation.syscall == turn->wait.syscall &&
		    turn__main_part(turn) == PART_SLEEP)
			return haunt->role;
	}
	return ROLE_OTHER;
}

/* That is what make and a shell are for. One that has clients keeps those waiting. */
static bool only_awaits_children(const struct habits *habits, const struct turn *turn)
{
	return !habits->receives && role_of_sleep(habits, turn) == ROLE_REAP;
}

/* Other waits that are under way at the start may be idle ones that are never seen again. */
static bool is_caught_writing(const struct habits *habits, const struct turn *turn)
{
	return turn->cut_by_range && is_output(role_of_sleep(habits, turn));
}

/*
 * A turn that is still going on at the end counts. A thread's first does only at a lock or in a
 * write, and its last at a lock or up to an answer.
 */
static bool counts(const struct task *task, const struct habits *habits, const struct turn *turn)
{
	if (turn__ns(turn) < STALL_MIN_NS)
		return false;
	if (sleeps_in_loop(turn) || is_caught_blocking(turn))
		return true;
	if (only_awaits_children(habits, turn))
		return false;
	if (!counts_for(habits->duty, turn__main_part(turn)) && !blocks_loop(turn))
		return false;
	return turn->whole || turn__is_stuck(turn) || is_caught_writing(habits, turn) ||
	       (!task->exiting && turn->idle.syscall != SYSCALL_NONE);
}

static enum pause_cause cause_of_pause(const struct turn *turn)
{
	if (!turn__is_paused(turn))
		return PAUSE_UNTOLD;
	return turn->collected_ns * 2 > turn->paused_ns ? PAUSE_COLLECTION : PAUSE_SAFEPOINT;
}

static int keep_turn(void *ctx, const struct task *task, const struct habits *habits,
		     const struct turn *turn)
{
	const enum turn_part part = turn__main_part(turn);
	struct stall stall;

	if (!counts(task, habits, turn))
		return 0;
	stall = (struct stall){
		*turn,
		{ .kind = FINDING_STALL,
		  .part = part,
		  .pending = part == PART_SLEEP && turn__is_stuck(turn) && !turn->waker &&
			     turn->ender != ENDER_NETWORK,
		  .pause = cause_of_pause(turn),
		  .shares_work = habits->parks,
		  .worst = { turn->from_ns, turn->to_ns, turn__ns(turn) },
		  .place.operation.syscall = SYSCALL_NONE },
		task__process(task),
		habits->duty,
	};
	finding__set_victim(&stall.finding, task);
	if (part >= PART_STOPPED || part == PART_IO) {
		stall.finding.place.operation = turn->wait;
		memcpy(stall.finding.worst.ender, turn->waker_name, TITLE_SIZE);
		stall.finding.worst.ender_id = turn->waker;
	}
	return vec__push((stall_list_t *)ctx, stall);
}

static bool is_explained(const struct stall *stall, const struct finding_list *list)
{
	static const enum finding_kind kinds[TURN_PARTS] = {
		[PART_WORK] = FINDING_KINDS,	  [PART_FAULTS] = FINDING_FAULTS,
		[PART_CPU_WAIT] = FINDING_CPU,	  [PART_IO] = FINDING_IO,
		[PART_IMPOSED] = FINDING_IMPOSED, [PART_HELD] = FINDING_LOCK,
		[PART_SLEEP] = FINDING_LOCK,	  [PART_STOPPED] = FINDING_KINDS,
	};
	const struct finding *own = &stall->finding;

	/* It would have blocked its loop on an idle machine too. */
	if (blocks_loop(&stall->turn) && stall->turn.ns[PART_WORK] >= BLOCKED_LOOP_MIN_NS)
		return false;
	vec__for_each(&list->findings, finding) {
		if (finding->kind != kinds[own->part])
			continue;
		if (finding->kind != FINDING_LOCK)
			return true;
		if (own->pause)
			continue;
		/* Only the polls for a file's lock are sleeps, and they have no futex. */
		if (own->part == PART_SLEEP ?
			    finding->victim.id == own->victim.id && !*finding->worst.ender :
			    names_are_alike(finding->victim.comm, own->victim.comm))
			return true;
	}
	return false;
}

static void sweep(stall_list_t *stalls)
{
	size_t kept = 0;

	vec__for_each(stalls, stall) {
		if (!stall->dropped)
			stalls->items[kept++] = *stall;
	}
	stalls->count = kept;
}

static void drop_usual(stall_list_t *stalls, struct habit_book *book)
{
	vec__for_each(stalls, stall) {
		struct habits *habits = hashmap__find(&book->threads, stall->finding.victim.id);
		const struct turn *turn = &stall->turn;

		if (habits->turns.count >= TURNS_MIN)
			stall->finding.usual_ns = histogram__percentile(&habits->turns, 50);
		if (stall->finding.usual_ns)
			stall->dropped = turn__ns(turn) / TIMES_USUAL < stall->finding.usual_ns;
		else if (turn__is_paused(turn))
			stall->dropped = turn->paused_ns < STUCK_MIN_NS;
		else if (!sleeps_in_loop(turn) && !is_caught_blocking(turn))
			stall->dropped = !turn__is_stuck(turn) || turn->stuck_ns < STUCK_MIN_NS;
	}
	sweep(stalls);
}

/* A turn is judged whole, but only its part within the range is lost there. */
static void keep_to_range(stall_list_t *stalls, uint64_t from_ns)
{
	vec__for_each(stalls, stall) {
		struct incident *worst = &stall->finding.worst;

		if (worst->from_ns >= from_ns)
			continue;
		stall->dropped = worst->to_ns < from_ns + STALL_MIN_NS + stall->finding.usual_ns;
		worst->from_ns = from_ns;
		worst->lost_ns = worst->to_ns - from_ns;
		worst->began_earlier = true;
	}
	sweep(stalls);
}

/* A thread's turns do not overlap, so one that holds a time compares as equal to it. */
static int by_victim_and_time(const void *left, const void *right)
{
	const struct stall *a = left, *b = right;
	const int order = COMPARE(a->finding.victim.id, b->finding.victim.id);

	return order ?: (a->turn.from_ns >= b->turn.to_ns) - (a->turn.to_ns <= b->turn.from_ns);
}

static uint64_t middle_of(const struct turn *turn)
{
	return turn->from_ns + turn__ns(turn) / 2;
}

/* That of its waker at the same time, or NULL. */
static struct stall *stall_behind(const struct stall *stall, const stall_list_t *stalls)
{
	const uint64_t middle_ns = middle_of(&stall->turn);
	const struct stall key = { { middle_ns, middle_ns + 1 },
				   .finding.victim.id = stall->turn.waker };

	return bsearch(&key, stalls->items, stalls->count, sizeof(key), by_victim_and_time);
}

/* Some runtimes sleep on a futex. A thread that time woke, and that then let others go, had the lock. */
static void tell_holders_from_waiters(stall_list_t *stalls)
{
	vec__for_each(stalls, stall) {
		struct stall *holder = stall_behind(stall, stalls);

		if (holder && holder->finding.part == PART_HELD &&
		    holder->turn.ender == ENDER_TIMER &&
		    holder->turn.wait_ns * 2 > turn__ns(&holder->turn) && !holder->turn.lock_seen)
			holder->finding.part = PART_SLEEP;
	}
}

/* A client that waits for a stalled server has nothing to add to the server's story. */
static bool is_consequence(const struct stall *stall, const stall_list_t *stalls)
{
	const struct stall *cause = stall_behind(stall, stalls);

	if (stall->finding.part != PART_SLEEP || !cause || cause == stall)
		return false;
	/* Of two that wait for each other, one must stay. */
	return cause->finding.part != PART_SLEEP || cause->turn.waker != stall->finding.victim.id;
}

static void drop_explained(stall_list_t *stalls, const struct finding_list *list)
{
	vec__sort(stalls, by_victim_and_time);
	tell_holders_from_waiters(stalls);
	vec__for_each(stalls, stall)
		stall->dropped = is_explained(stall, list) || is_consequence(stall, stalls);
	sweep(stalls);
}

static int by_process_and_time(const void *left, const void *right)
{
	const struct stall *a = left, *b = right;
	const int order = COMPARE(a->process, b->process);

	return order ?: COMPARE(a->turn.from_ns, b->turn.from_ns);
}

static bool is_held_by(const struct stall *stall, const struct stall *pause)
{
	const uint64_t middle_ns = middle_of(&stall->turn);

	return pause && stall->finding.part == PART_HELD && stall->process == pause->process &&
	       stall->turn.waker && stall->turn.waker == pause->turn.waker &&
	       pause->turn.from_ns <= middle_ns && middle_ns < pause->turn.to_ns;
}

/*
 * A runtime's own helpers stand still in its pause too, with stacks that do not say so. They have
 * nothing to add to it. In the order of process and time, it is the nearest on either side.
 */
static void drop_bystanders(stall_list_t *stalls)
{
	for (int backwards = 0; backwards < 2; backwards++) {
		const struct stall *pause = NULL;

		for (size_t i = 0; i < stalls->count; i++) {
			struct stall *stall = &stalls->items[backwards ? stalls->count - 1 - i : i];

			if (stall->finding.pause)
				pause = stall;
			else
				stall->dropped |= is_held_by(stall, pause);
		}
	}
	sweep(stalls);
}

/* How many from the first on are one event: threads of a process that were held up together. */
static size_t size_of_event(const struct stall *first, const struct stall *end)
{
	const struct stall *next = first + 1;

	while (first->finding.part == PART_HELD && next < end && next->process == first->process &&
	       next->finding.part == PART_HELD && !next->finding.pause == !first->finding.pause &&
	       next->turn.from_ns < first->turn.to_ns)
		next++;
	return (size_t)(next - first);
}

/*
 * A lock is handed from one to the next. A pause is ended by one thread for all. Threads that each
 * waited for another of their own were only slow at the same time.
 */
static enum finding_kind kind_of_event(const struct stall *event, size_t size)
{
	size_t same = 0;
	bool is_handed_on = false;

	for (size_t i = 0; i < size; i++) {
		same += event[i].turn.waker == event->turn.waker;
		is_handed_on |= event[i].turn.waker == event->finding.victim.id ||
				(i && event[i].turn.waker == event[i - 1].finding.victim.id) ||
				(i && event[i - 1].turn.waker == event[i].finding.victim.id);
	}
	if (turn__is_paused(&event->turn))
		return FINDING_PAUSE;
	if (turn__is_stuck(&event->turn) && event->finding.part == PART_HELD)
		return FINDING_LOCK;
	if (size == 1)
		return FINDING_STALL;
	if (same * 2 > size && event->turn.waker)
		return FINDING_PAUSE;
	return is_handed_on || !event->turn.waker ? FINDING_LOCK : FINDING_STALL;
}

struct gatherer {
	const struct stack_table *stacks;
	struct finding_list *list;
	size_t first;		/* of the findings that are stalls */
	struct hashmap victims; /* a set, by the place of the finding and the serial */
};

static struct finding *finding_for(struct gatherer *gatherer, const struct finding *like,
				   enum finding_kind kind)
{
	struct finding_list *list = gatherer->list;

	for (size_t i = gatherer->first; i < list->findings.count; i++) {
		struct finding *finding = &list->findings.items[i];

		/* Held alone one time and with others the next, it is still one thing. */
		if (finding->part == like->part && !finding->pause == !like->pause &&
		    (names_are_alike(finding->victim.comm, like->victim.comm) ||
		     (like->part == PART_HELD && finding->victim.pid == like->victim.pid))) {
			finding->kind = kind == FINDING_STALL ? finding->kind : kind;
			return finding;
		}
	}
	if (vec__push(&list->findings,
		      (struct finding){ kind, .one_name = true, .part = like->part }))
		return NULL;
	return &list->findings.items[list->findings.count - 1];
}

/* What may be a sleep on purpose must not outrank those who wait for the sleeper. */
static uint64_t weight_of(const struct stall *stall)
{
	if (stall->finding.pending)
		return duty__weight(DUTY_WORK);
	return duty__weight(MAX(stall->duty, DUTY_WORK));
}

static int name_winner(const struct gatherer *gatherer, const struct frame_vote *vote,
		       const struct turn *turn, char name[static FUNCTION_SIZE])
{
	struct strbuf text = { 0 };
	int err;

	if (has_most_of(vote, turn)) {
		const struct frame *frame = stack_table__frame(gatherer->stacks, vote->frame);

		strbuf__puts(&text, frame->function);
		frame__add_place(frame, &text);
	}
	snprintf(name, FUNCTION_SIZE, "%s", strbuf__text(&text));
	err = text.err;
	strbuf__free(&text);
	return err;
}

static int add_event(struct gatherer *gatherer, const struct stall *event, size_t size)
{
	const enum finding_kind kind = kind_of_event(event, size);
	struct finding *finding = finding_for(gatherer, &event->finding, kind);

	if (!finding)
		return -ENOMEM;
	finding->inferred = finding->kind != FINDING_STALL && !event->turn.lock_seen &&
			    !event->finding.pause;
	finding->count += kind == FINDING_PAUSE ? 1 : size;
	for (const struct stall *stall = event; stall < event + size; stall++) {
		const struct finding *own = &stall->finding;
		const uint64_t key = (uint64_t)(finding - gatherer->list->findings.items) << 32 |
				     own->victim.id;
		const uint64_t lost_ns = own->worst.lost_ns - own->usual_ns;

		if (finding->threads && strcmp(finding->victim.comm, own->victim.comm) != 0)
			finding->one_name = false;
		finding->threads += !hashmap__find(&gatherer->victims, key);
		if (hashmap__set(&gatherer->victims, key, gatherer))
			return -ENOMEM;
		finding->lost_ns += lost_ns;
		finding->cost += lost_ns * weight_of(stall);
		if (own->worst.lost_ns <= finding->worst.lost_ns)
			continue;
		finding->victim = own->victim;
		memcpy(finding->title, own->title, TITLE_SIZE);
		finding->worst = own->worst;
		finding->place = own->place;
		finding->usual_ns = own->usual_ns;
		finding->shares_work = own->shares_work;
		finding->pending = own->pending;
		finding->pause = own->pause;
		if (name_winner(gatherer, &stall->turn.callback, &stall->turn, finding->callback) ||
		    name_winner(gatherer, &stall->turn.innermost, &stall->turn, finding->function))
			return -ENOMEM;
	}
	return 0;
}

int find_stalls(struct replay *replay, struct habit_book *book, struct finding_list *list)
{
	struct gatherer gatherer = { replay->stacks, list, list->findings.count };
	stall_list_t stalls = { 0 };
	int err = book->threads.count ?
			  turns__cut(replay, lead_in__start(replay), book, keep_turn, &stalls) :
			  0;

	drop_usual(&stalls, book);
	keep_to_range(&stalls, replay->from_ns);
	drop_explained(&stalls, list);
	vec__sort(&stalls, by_process_and_time);
	drop_bystanders(&stalls);
	for (size_t at = 0, size; !err && at < stalls.count; at += size) {
		size = size_of_event(stalls.items + at, stalls.items + stalls.count);
		err = add_event(&gatherer, stalls.items + at, size);
	}
	hashmap__clear(&gatherer.victims, NULL);
	vec__free(&stalls);
	return err;
}
