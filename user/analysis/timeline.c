#include "analysis/timeline.h"

#include <errno.h>
#include <string.h>

#define USE_BUCKETS 16384

/* A softirq that a task's own send has raised runs as soon as that send lets it. */
#define SEND_TO_RECEIVE_NS NSEC_PER_MSEC

enum {
	SOFTIRQ_TIMER = 1,
	SOFTIRQ_NET_TX = 2,
	SOFTIRQ_NET_RX = 3,
	SOFTIRQ_HRTIMER = 8,
};

const char *cause_kind__name(enum cause_kind kind)
{
	static const char *const names[CAUSE_KINDS] = {
		[CAUSE_WORK] = "work",
		[CAUSE_FAULTS] = "faults",
		[CAUSE_INTERRUPTED] = "interrupted",
		[CAUSE_CPU_WAIT] = "cpu-wait",
		[CAUSE_DEVICE] = "device",
		[CAUSE_IO_QUEUE] = "io-queue",
		[CAUSE_TIMER] = "timer",
		[CAUSE_NETWORK] = "network",
		[CAUSE_INTERRUPT] = "interrupt",
		[CAUSE_OUTSIDE] = "outside",
		[CAUSE_UNFINISHED] = "unfinished",
		[CAUSE_UNKNOWN] = "unknown",
	};

	return names[kind];
}

static struct lane *lane_of(struct timeline *timeline, task_id_t id)
{
	struct lane *lane = timeline->recent;

	if (lane && lane->actor.label.id == id)
		return lane;
	lane = hashmap__obtain(&timeline->lanes, id, sizeof(*lane));
	if (lane)
		lane->actor.label.id = id;
	timeline->recent = lane;
	return lane;
}

static void count_use(struct cpu_use *use, const struct span *span)
{
	for (uint64_t at = span->start_ns - use->from_ns; at < span->end_ns - use->from_ns;) {
		const uint64_t bucket = at / use->bucket_ns;
		const uint64_t next = MIN((bucket + 1) * use->bucket_ns,
					  span->end_ns - use->from_ns);

		if (bucket > USE_BUCKETS)
			return;
		use->buckets[bucket] += next - at;
		at = next;
	}
}

static enum cause_kind interrupt_cause(const struct timeline *timeline, const struct waker *waker)
{
	const char *name;

	if (waker->context == CONTEXT_SOFTIRQ) {
		if (waker->number == SOFTIRQ_TIMER || waker->number == SOFTIRQ_HRTIMER)
			return CAUSE_TIMER;
		if (waker->number == SOFTIRQ_NET_RX || waker->number == SOFTIRQ_NET_TX)
			return CAUSE_NETWORK;
	}
	name = waker->context == CONTEXT_VECTOR ?
		       names__find(timeline->replay->names, NAME_VECTOR, waker->number) :
		       NULL;
	return name && strstr(name, "timer") ? CAUSE_TIMER : CAUSE_INTERRUPT;
}

static enum cause_kind wait_cause(const struct timeline *timeline, const struct span *span)
{
	const struct waker *waker = span->waker;

	if (!waker)
		return span->cut_by_loss ? CAUSE_UNKNOWN : CAUSE_UNFINISHED;
	if (waker->device)
		return CAUSE_DEVICE;
	if (waker->context == CONTEXT_TASK && waker->task && !TASK_IS_IDLE(waker->task))
		return CAUSE_TASK;
	return span->iowait && span->device ? CAUSE_DEVICE : interrupt_cause(timeline, waker);
}

/* Adds the step's part up to a time, with another cause, and leaves the rest in the step. */
static int split_off(struct lane *lane, struct step *step, uint64_t time_ns, enum cause_kind cause)
{
	struct step first = *step;

	if (time_ns <= step->start_ns || time_ns > step->end_ns)
		return 0;
	first.end_ns = time_ns;
	first.cause = cause;
	first.other = TASK_NONE;
	step->start_ns = time_ns;
	step->continued = false;
	return vec__push(&lane->steps, first);
}

/*
 * A wait for a disk is the disk's doing only while a request is in flight. Before and after, it is
 * that of the kernel threads which issue and complete it, and they may be waiting for a CPU.
 */
static int add_wait(const struct timeline *timeline, struct lane *lane, const struct task *task,
		    const struct span *span, struct step *step)
{
	int err = 0;

	step->subject = span->subject;
	step->syscall = task__syscall(task);
	step->device = span->device;
	step->cause = wait_cause(timeline, span);
	if (span->waker) {
		step->other = span->waker->task;
		step->context = span->waker->context;
		step->number = (uint16_t)span->waker->number;
	}
	if (span->state == STATE_BLOCKED && (span->iowait || lane->done_ns > span->start_ns)) {
		step->device = step->device ?: task->request_device;
		err = split_off(lane, step, lane->issued_ns, CAUSE_IO_QUEUE);
		if (!task->requests && step->cause != CAUSE_DEVICE)
			err = err ?: split_off(lane, step, lane->done_ns, CAUSE_DEVICE);
		else if (task->requests && step->cause == CAUSE_UNFINISHED)
			step->cause = CAUSE_DEVICE;
	}
	return err ?: step__ns(step) ? vec__push(&lane->steps, *step) : 0;
}

static int add_cpu_wait(struct lane *lane, struct step *step)
{
	int err = 0;

	if (lane->holds_wait_ns != step->start_ns)
		lane->holds.count = 0;
	step->cause = CAUSE_CPU_WAIT;
	vec__for_each(&lane->holds, hold) {
		err = err ?: split_off(lane, step, hold->start_ns, CAUSE_CPU_WAIT);
		if (err || hold->start_ns != step->start_ns || hold->end_ns > step->end_ns)
			continue;
		err = split_off(lane, step, hold->end_ns, CAUSE_CPU_WAIT);
		if (!err)
			lane->steps.items[lane->steps.count - 1].other = hold->other;
	}
	lane->holds.count = 0;
	return err ?: step__ns(step) ? vec__push(&lane->steps, *step) : 0;
}

static int on_task_span(void *ctx, const struct task *task, const struct span *span)
{
	static const uint8_t causes[STATES] = {
		[STATE_TRAP] = CAUSE_FAULTS,
		[STATE_IRQ] = CAUSE_INTERRUPTED,
		[STATE_SOFTIRQ] = CAUSE_INTERRUPTED,
		[STATE_UNKNOWN] = CAUSE_UNKNOWN,
	};
	struct timeline *timeline = ctx;
	struct lane *lane = lane_of(timeline, task->id);
	struct step step = {
		.start_ns = span->start_ns,
		.end_ns = span->end_ns,
		.stack = span->stack,
		.state = span->state,
		.cause = causes[span->state],
		.continued = !span->began && span->start_ns == timeline->from_ns,
	};

	if (!lane)
		return -ENOMEM;
	/* A span ends when the modes have changed already, so its own are those of the last end. */
	step.syscall = lane->steps.count ? lane->syscall : task__syscall(task);
	lane->syscall = task__syscall(task);

	if (step__waits(&step))
		return add_wait(timeline, lane, task, span, &step);
	if (span->state == STATE_RUNNABLE) {
		step.subject = step.syscall == SYSCALL_NONE ? step.subject : task->subject;
		return add_cpu_wait(lane, &step);
	}
	if (span->state == STATE_USER || span->state == STATE_UNKNOWN)
		step.syscall = SYSCALL_NONE;
	if (span->state != STATE_UNKNOWN && task->scope == SCOPE_TARGET)
		count_use(&timeline->use, span);
	return vec__push(&lane->steps, step);
}

static int on_held(void *ctx, const struct task *waiter, const struct hold *hold)
{
	const struct step step = { hold->start_ns, hold->end_ns, .other = hold->holder->id };
	struct lane *lane = lane_of(ctx, waiter->id);

	if (!lane)
		return -ENOMEM;
	if (lane->holds_wait_ns != hold->wait_ns)
		lane->holds.count = 0;
	lane->holds_wait_ns = hold->wait_ns;
	return vec__push(&lane->holds, step);
}

static int on_request_span(void *ctx, const struct request *request,
			   const struct request_span *span)
{
	struct lane *lane = request->owner && span->done ? lane_of(ctx, request->owner) : NULL;

	if (lane)
		lane->done_ns = span->end_ns;
	return 0;
}

static int note_issue(struct timeline *timeline, const struct task *owner, uint64_t now_ns)
{
	struct lane *lane = lane_of(timeline, owner->id);

	if (!lane)
		return -ENOMEM;
	if (owner->requests == 1 && lane->done_ns <= owner->since_ns)
		lane->issued_ns = now_ns;
	return 0;
}

/* A raise from a softirq, as for an acknowledgement, is still the doing of whoever raised that. */
static int note_raise(struct timeline *timeline, const struct task *task, uint64_t now_ns)
{
	const enum mode_kind top = task->depth ? task->modes[task->depth - 1].kind : MODE_SYSCALL;
	struct lane *lane = lane_of(timeline, task->id);

	if (!lane)
		return -ENOMEM;
	if (top != MODE_SOFTIRQ)
		lane->sent_ns = top == MODE_IRQ || top == MODE_VECTOR ? 0 : now_ns;
	return 0;
}

/* On loopback the sender's own call receives its packet, in a softirq, and wakes the reader. */
static void credit_sender(const struct timeline *timeline, const struct event *event)
{
	const struct lane *sender = hashmap__find(&timeline->lanes, event->task);
	const struct lane *reader = hashmap__find(&timeline->lanes, event->waking.target);
	struct step *wait;

	if (!sender || !sender->sent_ns || event->time - sender->sent_ns > SEND_TO_RECEIVE_NS ||
	    TASK_IS_IDLE(event->task) || !reader || !reader->steps.count)
		return;
	wait = &reader->steps.items[reader->steps.count - 1];
	if (wait->cause == CAUSE_NETWORK && wait->end_ns == event->time) {
		wait->cause = CAUSE_TASK;
		wait->other = event->task;
		wait->inferred = true;
	}
}

static int note_sample(struct timeline *timeline, const struct event *event)
{
	struct lane *lane = lane_of(timeline, event->task);

	return lane ? vec__push(&lane->samples,
				(struct sample){ event->time, event->stack.stack }) :
		      -ENOMEM;
}

static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	struct timeline *timeline = ctx;

	switch (event->type) {
	case EV_STACK:
		return event->stack.reason == STACK_SAMPLE ? note_sample(timeline, event) : 0;
	case EV_BLOCK_ISSUE:
		task = model__task(timeline->replay->model, event->block_issue.owner);
		return task ? note_issue(timeline, task, event->time) : 0;
	case EV_SOFTIRQ_RAISE:
		return task && event->irq.number == SOFTIRQ_NET_RX ?
			       note_raise(timeline, task, event->time) :
			       0;
	case EV_WAKING:
		if (event->waking.context == CONTEXT_SOFTIRQ &&
		    event->waking.number == SOFTIRQ_NET_RX)
			credit_sender(timeline, event);
		return 0;
	default:
		return 0;
	}
}

static int on_task_done(void *ctx, const struct task *task)
{
	const struct process *process = task->process;
	struct lane *lane = lane_of(ctx, task->id);

	if (!lane)
		return -ENOMEM;
	free(lane->actor.command);
	lane->actor = (struct actor){
		.label = task_label__of(task),
		.process = process ? process->id : task->id,
		.maker = task->parent,
		.born_ns = task->start_ns,
		.is_service = task->kthread || task->scope != SCOPE_TARGET,
	};
	if (!process || !process->command)
		return 0;
	lane->actor.command = malloc(process->command_size);
	if (!lane->actor.command)
		return -ENOMEM;
	memcpy(lane->actor.command, process->command, process->command_size);
	lane->actor.command_size = process->command_size;
	return 0;
}

static void lane__delete(void *value)
{
	struct lane *lane = value;

	free(lane->actor.command);
	vec__free(&lane->steps);
	vec__free(&lane->samples);
	vec__free(&lane->holds);
	free(lane);
}

void timeline__clear(struct timeline *timeline)
{
	hashmap__clear(&timeline->lanes, lane__delete);
	free(timeline->use.buckets);
	*timeline = (struct timeline){ 0 };
}

int timeline__load(struct timeline *timeline, struct replay *replay, uint64_t from_ns,
		   uint64_t to_ns)
{
	static const struct model_observer observer = {
		.event = on_event,
		.task_span = on_task_span,
		.request_span = on_request_span,
		.held = on_held,
		.task_done = on_task_done,
	};
	struct cpu_use *use = &timeline->use;
	int err;

	timeline__clear(timeline);
	timeline->from_ns = from_ns;
	timeline->replay = replay;
	use->from_ns = from_ns;
	use->bucket_ns = (to_ns - from_ns) / USE_BUCKETS + 1;
	use->buckets = calloc(USE_BUCKETS + 1, sizeof(*use->buckets));
	if (!use->buckets)
		return -ENOMEM;

	err = replay__run_part(replay, from_ns, to_ns < replay->info->end_ns ? to_ns + 1 : 0,
			       &observer, timeline);
	for (size_t i = 1; i <= USE_BUCKETS; i++)
		use->buckets[i] += use->buckets[i - 1];
	return err;
}

/* By now each bucket holds the sum up to its end. */
static double use_until(const struct cpu_use *use, uint64_t time_ns)
{
	const uint64_t at = time_ns - use->from_ns;
	const uint64_t bucket = MIN(at / use->bucket_ns, (uint64_t)USE_BUCKETS);
	const uint64_t before = bucket ? use->buckets[bucket - 1] : 0;

	return (double)before + (double)(use->buckets[bucket] - before) *
					(double)(at - bucket * use->bucket_ns) /
					(double)use->bucket_ns;
}

double timeline__cpu_use(const struct timeline *timeline, uint64_t from_ns, uint64_t to_ns)
{
	return use_until(&timeline->use, to_ns) - use_until(&timeline->use, from_ns);
}

const struct step *lane__step_before(struct lane *lane, uint64_t time_ns)
{
	const struct step *step;

	while (lane->steps.count && lane->steps.items[lane->steps.count - 1].start_ns >= time_ns)
		lane->steps.count--;
	if (!lane->steps.count)
		return NULL;
	step = &lane->steps.items[lane->steps.count - 1];
	return step->end_ns >= time_ns ? step : NULL;
}

static uint64_t halfway(const struct sample *first)
{
	return first[0].time_ns + (first[1].time_ns - first[0].time_ns) / 2;
}

void lane__add_sample(struct lane *lane, const struct step *whole, struct step *step)
{
	const struct sample *last;
	bool has_earlier;

	for (; lane->samples.count; lane->samples.count--) {
		last = &lane->samples.items[lane->samples.count - 1];
		if (last->time_ns < whole->start_ns)
			return;
		has_earlier = lane->samples.count > 1 && last[-1].time_ns >= whole->start_ns;
		if (last->time_ns >= whole->end_ns ||
		    (has_earlier && halfway(last - 1) >= step->end_ns))
			continue;

		if (has_earlier)
			step->start_ns = MAX(step->start_ns, halfway(last - 1));
		step->stack = last->stack;
		step->sampled = last->time_ns >= step->start_ns && last->time_ns < step->end_ns;
		return;
	}
}
