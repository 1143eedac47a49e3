#include "analysis/why/turns.h"

#include <errno.h>
#include <stdio.h>

#include "analysis/why/java_waits.h"
#include "model/families/net.h"

struct cutter {
	struct replay *replay;
	uint64_t from_ns;
	struct habit_book *book;
	struct hashmap open; /* each thread's turn, by serial */
	turn_visitor *visit;
	void *ctx;
	struct hashmap collections; /* when each process was last seen in one */
};

enum turn_part turn__main_part(const struct turn *turn)
{
	enum turn_part most = PART_WORK;

	for (enum turn_part part = most; part < TURN_PARTS; part++)
		most = turn->ns[part] > turn->ns[most] ? part : most;
	return most;
}

static int end_turn(struct cutter *cutter, const struct task *task, struct habits *habits,
		    struct turn *turn, uint64_t time_ns)
{
	turn->to_ns = time_ns;
	if (turn->to_ns <= turn->from_ns || turn->doubtful_ns * 10 > turn__ns(turn))
		return 0;
	if (turn->whole && histogram__add(&habits->turns, turn__ns(turn)))
		return -ENOMEM;
	return cutter->visit(cutter->ctx, task, habits, turn);
}

static int go_idle(struct cutter *cutter, const struct task *task, struct habits *habits,
		   struct turn *turn, struct operation idle, uint64_t from_ns, uint64_t to_ns)
{
	const int err = end_turn(cutter, task, habits, turn, from_ns);

	*turn = (struct turn){ to_ns, to_ns, idle, .whole = true };
	return err;
}

static enum turn_part part_of(const struct span *span, const struct haunt *haunt)
{
	const enum wait_purpose purpose = wait__purpose(span);

	if (span->state == STATE_RUNNABLE)
		return PART_CPU_WAIT;
	if (span->state == STATE_STOPPED)
		return PART_STOPPED;
	if (!state__is_wait(span->state))
		return span->state == STATE_TRAP ? PART_FAULTS : PART_WORK;
	if (purpose == WAIT_FOR_IO)
		return PART_IO;
	if (haunt && haunt->verdict >= HAUNT_HELD)
		return PART_HELD;
	return purpose == WAIT_FOR_FUTEX && span->waker && span->waker->task ? PART_HELD :
									       PART_SLEEP;
}

static void add_to_turn(const struct cutter *cutter, struct turn *turn, const struct task *task,
			const struct span *span, const struct haunt *haunt)
{
	const uint64_t from_ns = MAX(span->start_ns, turn->from_ns);
	const uint64_t free_ns = MAX(span__free_from(span, task), from_ns);
	const uint64_t ns = span->end_ns - free_ns;
	const struct task *waker;

	turn->to_ns = span->end_ns;
	turn->ns[PART_IMPOSED] += free_ns - from_ns;
	turn->ns[part_of(span, haunt)] += ns;
	if (haunt && haunt__is_stuck(haunt))
		turn->stuck_ns += ns;
	turn->lock_seen |= haunt && haunt->verdict == HAUNT_LOCK && !haunt->contended &&
			   ns >= turn->wait_ns;
	if (!state__is_wait(span->state) || ns <= turn->wait_ns)
		return;
	turn->wait_ns = ns;
	turn->wait = (struct operation){ task__syscall(task), span->subject };
	turn->ender = wait__ender(span, cutter->replay->names);
	turn->waker = span__woken_by(span);
	waker = turn->waker ? model__task(cutter->replay->model, turn->waker) : NULL;
	snprintf(turn->waker_name, sizeof(turn->waker_name), "%s", waker ? task__name(waker) : "");
}

/* HotSpot collects on one thread of its own, which hands the work to others or does it itself. */
static int look_for_collection(struct cutter *cutter, const struct task *task, uint32_t stack,
			       uint64_t time_ns)
{
	uint64_t *seen_ns;

	if (!stack || !cutter->replay->stacks || strcmp(task->comm, JAVA_VM_THREAD) != 0 ||
	    !java__stack_collects(cutter->replay->stacks, stack))
		return 0;
	seen_ns = hashmap__obtain(&cutter->collections, task__process(task), sizeof(*seen_ns));
	if (!seen_ns)
		return -ENOMEM;
	*seen_ns = time_ns;
	return 0;
}

static void add_pause(const struct cutter *cutter, struct turn *turn, const struct task *task,
		      const struct span *span)
{
	const uint64_t *seen_ns = hashmap__find(&cutter->collections, task__process(task));

	turn->paused_ns += span->end_ns - span->start_ns;
	if (seen_ns && *seen_ns >= span->start_ns)
		turn->collected_ns += span->end_ns - span->start_ns;
}

static void vote(const struct cutter *cutter, struct turn *turn, const struct callback *callback,
		 uint64_t ns)
{
	if (!callback)
		return;
	frame_vote__cast(&turn->callback, cutter->replay->stacks, callback->outermost, ns);
	frame_vote__cast(&turn->innermost, cutter->replay->stacks, callback->innermost, ns);
}

/* No span ends at such a time. The one that is open goes on in the next turn. */
static void add_open_span(const struct cutter *cutter, struct turn *turn, const struct task *task,
			  uint64_t time_ns)
{
	add_to_turn(cutter, turn, task, &(struct span){ task->since_ns, time_ns, task->state },
		    NULL);
}

/* A pool's thread that always finds another request never waits, but each is a turn all the same. */
static int on_transfer(struct cutter *cutter, const struct task *task, const struct event *event)
{
	struct habits *habits = hashmap__find(&cutter->book->threads, task->id);
	struct turn *turn = hashmap__find(&cutter->open, task->id);
	const struct socket *socket;

	if (!turn || !habits->home || !event->transfer.bytes)
		return 0;
	socket = model__socket(cutter->replay->model, event->transfer.socket);
	if (!socket || socket->facts.role != SOCKET_SERVER)
		return 0;
	if (event->type == EV_SEND)
		turn->served_ns = event->time;
	if (event->type == EV_SEND || !turn->served_ns || habits->home->role == ROLE_POLL)
		return 0;
	add_open_span(cutter, turn, task, event->time);
	return go_idle(cutter, task, habits, turn, habits->home->operation, event->time,
		       event->time);
}

static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	struct cutter *cutter = ctx;
	struct turn *turn;

	if (task && (event->type == EV_SEND || event->type == EV_RECEIVE))
		return on_transfer(cutter, task, event);
	if (event->type != EV_STACK || event->stack.reason != STACK_SAMPLE || !task ||
	    !replay__has_runtimes(cutter->replay))
		return 0;
	turn = hashmap__find(&cutter->open, task->id);
	if (turn)
		vote(cutter, turn, callbacks__find(&cutter->book->callbacks, event->stack.stack),
		     cutter->replay->info->sample_ns);
	return look_for_collection(cutter, task, event->stack.stack, event->time);
}

static int on_span(void *ctx, const struct task *task, const struct span *span)
{
	struct cutter *cutter = ctx;
	struct habits *habits = hashmap__find(&cutter->book->threads, task->id);
	const struct operation operation = { task__syscall(task), span->subject };
	const struct haunt *haunt = NULL;
	const struct callback *callback;
	struct turn *turn;

	if (look_for_collection(cutter, task, span->stack, span->end_ns))
		return -ENOMEM;
	if (!habits || (!habits->haunts.count && !habits->may_loop))
		return 0;
	turn = hashmap__obtain(&cutter->open, task->id, sizeof(*turn));
	if (!turn)
		return -ENOMEM;
	/* It may have been idle meanwhile. */
	if (span->state == STATE_UNKNOWN && model__has_loss(cutter->replay->model))
		*turn = (struct turn){ span->end_ns, span->end_ns, .idle.syscall = SYSCALL_NONE };
	else if (!turn->to_ns)
		*turn = (struct turn){ span->start_ns, .idle.syscall = SYSCALL_NONE,
				       .cut_by_range = span->start_ns == cutter->from_ns };

	turn->has_answered &= !state__is_wait(span->state);
	if (span->state == STATE_SLEEP && span__free_from(span, task) == span->start_ns) {
		haunt = habits__find(habits, &operation, span->sp);
		if (!haunt && habits__may_idle_in(habits, &operation))
			turn->doubtful_ns += span->end_ns - span->start_ns;
	}
	/* However regular a sleep within a callback is, the loop is not idle in it. */
	callback = span->state > STATE_RUNNING ?
			   callbacks__find(&cutter->book->callbacks, span->stack) :
			   NULL;
	vote(cutter, turn, callback, span->end_ns - span->start_ns);
	if (haunt && haunt->verdict == HAUNT_IDLE && !callback)
		return go_idle(cutter, task, habits, turn, operation, span->start_ns, span->end_ns);
	if (span->end_ns > turn->from_ns)
		add_to_turn(cutter, turn, task, span, haunt);
	if (haunt &&
	    purposes__of(&cutter->book->purposes, &span->subject, span->stack) == PURPOSE_PAUSED)
		add_pause(cutter, turn, task, span);
	return 0;
}

static int pass_poll(struct cutter *cutter, const struct task *task, uint32_t syscall,
		     const struct mode_span *span)
{
	struct habits *habits = hashmap__find(&cutter->book->threads, task->id);
	struct turn *turn = hashmap__find(&cutter->open, task->id);

	if (!turn || turn__is_stuck(turn) || !habits->home || habits->home->role != ROLE_POLL ||
	    turn->from_ns >= span->start_ns)
		return 0;
	if (span->glimpse)
		add_open_span(cutter, turn, task, span->end_ns);
	return go_idle(cutter, task, habits, turn, (struct operation){ syscall }, span->start_ns,
		       span->end_ns);
}

/* A loop that always finds work never sleeps in its poll, but each turn is one all the same. */
static int on_mode(void *ctx, const struct task *task, const struct mode_span *span)
{
	struct cutter *cutter = ctx;

	if (span->kind != MODE_SYSCALL || task->sp || span->subject.kind != RESOURCE_NONE ||
	    syscall_roles__of(&cutter->book->roles, span->number) != ROLE_POLL)
		return 0;
	return pass_poll(cutter, task, span->number, span);
}

/*
 * A light recording does not see such a poll. There, a thread that has written something and goes
 * on to more input or output without a sleep has begun its next turn.
 */
static int on_glimpse(void *ctx, const struct task *task, const struct mode_span *span)
{
	struct cutter *cutter = ctx;
	const struct habits *habits = hashmap__find(&cutter->book->threads, task->id);
	struct turn *turn = hashmap__find(&cutter->open, task->id);
	int err = 0;

	if (!turn || !habits->home || span->glimpse > GLIMPSE_WROTE)
		return 0;
	if (turn->has_answered)
		err = pass_poll(cutter, task, habits->home->operation.syscall, span);
	turn->has_answered = span->glimpse == GLIMPSE_SENT || span->glimpse == GLIMPSE_WROTE;
	return err;
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct cutter *cutter = ctx;
	struct turn *turn = hashmap__remove(&cutter->open, task->id);
	int err;

	if (!turn)
		return 0;
	turn->cut_by_range = !task->exiting && (turn->whole || turn->cut_by_range);
	/* A thread may go from its last answer to its exit without another wait. */
	turn->whole &= task->exiting && turn->served_ns;
	err = end_turn(cutter, task, hashmap__find(&cutter->book->threads, task->id), turn,
		       turn->whole ? turn->served_ns : turn->to_ns);
	free(turn);
	return err;
}

int turns__cut(struct replay *replay, uint64_t from_ns, struct habit_book *book,
	       turn_visitor *visit, void *ctx)
{
	static const struct model_observer observer = {
		.event = on_event,
		.task_span = on_span,
		.mode_span = on_mode,
		.glimpse = on_glimpse,
		.task_done = on_task_done,
	};
	struct cutter cutter = { replay, from_ns, book, .visit = visit, .ctx = ctx };
	const uint64_t to_ns = replay->opts->to.text ? replay->to_ns : 0;
	const int err = from_ns < replay->from_ns ?
				replay__run_aside(replay, from_ns, to_ns,
						  (struct watcher){ &observer, &cutter }, NULL) :
				replay__run(replay, &observer, &cutter);

	hashmap__clear(&cutter.open, free);
	hashmap__clear(&cutter.collections, free);
	return err;
}
