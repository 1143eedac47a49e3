#include "analysis/why/timeline.h"

#include <errno.h>
#include <string.h>

#include "query/waits.h"

#define USE_BUCKETS 16384

static struct history *history_of(struct timeline *timeline, task_id_t id)
{
	struct history *history = timeline->recent;

	if (history && history->who.label.id == id)
		return history;
	history = hashmap__obtain(&timeline->histories, id, sizeof(*history));
	if (history)
		history->who.label.id = id;
	timeline->recent = history;
	return history;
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

/* Adds the step's part up to a time, with another cause, and leaves the rest in the step. */
static int split_off(struct history *history, struct step *step, uint64_t time_ns,
		     enum cause_kind cause)
{
	struct step first = *step;

	if (time_ns <= step->start_ns || time_ns > step->end_ns)
		return 0;
	first.end_ns = time_ns;
	first.cause = cause;
	first.other = TASK_NONE;
	step->start_ns = time_ns;
	step->continued = false;
	return vec__push(&history->steps, first);
}

/* What is left of a step after its first parts were split off may be nothing. */
static int add_rest(struct history *history, const struct step *step)
{
	return step__ns(step) ? vec__push(&history->steps, *step) : 0;
}

static void name_cause(const struct timeline *timeline, const struct span *span, struct step *step)
{
	static const enum cause_kind causes[] = {
		[ENDER_NONE] = CAUSE_UNFINISHED,     [ENDER_LOST] = CAUSE_UNKNOWN,
		[ENDER_TASK] = CAUSE_TASK,	     [ENDER_DISK] = CAUSE_DEVICE,
		[ENDER_TIMER] = CAUSE_TIMER,	     [ENDER_NETWORK] = CAUSE_NETWORK,
		[ENDER_INTERRUPT] = CAUSE_INTERRUPT,
	};
	const struct waker *waker = span->waker;

	step->cause = causes[wait__ender(span, timeline->replay->names)];
	if (!waker)
		return;
	step->other = waker->task;
	step->waker_stack = step->cause == CAUSE_TASK ? waker->stack : 0;
	step->context = waker->context;
	step->number = (uint16_t)waker->number;
	if (step->cause == CAUSE_NETWORK && waker->sender) {
		step->cause = CAUSE_TASK;
		step->other = waker->sender;
		step->inferred = INFERRED_FROM_SEND;
	}
}

/*
 * A wait for a disk is the disk's doing only while a request is in flight. Before and after, it is
 * that of the kernel threads which issue and complete it, and they may be waiting for a CPU.
 */
static int split_disk_wait(struct history *history, const struct task_disk *disk, struct step *step)
{
	const int err = split_off(history, step, disk->issued_ns, CAUSE_IO_QUEUE);

	if (err)
		return err;
	if (!disk->in_flight && step->cause != CAUSE_DEVICE)
		return split_off(history, step, disk->done_ns, CAUSE_DEVICE);
	if (step->cause == CAUSE_UNFINISHED)
		step->cause = CAUSE_DEVICE;
	return 0;
}

static int add_wait(const struct timeline *timeline, struct history *history,
		    const struct task *task, const struct span *span, struct step *step)
{
	const bool had_request = span->iowait || task->disk.done_ns > span->start_ns;

	step->subject = span->subject;
	step->syscall = task__syscall(task);
	step->device = span->device;
	name_cause(timeline, span, step);
	if (span->state == STATE_BLOCKED && had_request) {
		if (!step->device)
			step->device = task->disk.latest;
		if (split_disk_wait(history, &task->disk, step))
			return -ENOMEM;
	}
	return add_rest(history, step);
}

static int add_cpu_wait(struct history *history, struct step *step)
{
	int err = 0;

	if (history->holds_wait_ns != step->start_ns)
		history->holds.count = 0;
	step->cause = CAUSE_CPU_WAIT;
	vec__for_each(&history->holds, hold) {
		if (!err)
			err = split_off(history, step, hold->start_ns, CAUSE_CPU_WAIT);
		if (err || hold->start_ns != step->start_ns || hold->end_ns > step->end_ns)
			continue;
		err = split_off(history, step, hold->end_ns, CAUSE_CPU_WAIT);
		if (!err) {
			struct step *piece = &history->steps.items[history->steps.count - 1];

			piece->other = hold->other;
			piece->number = hold->number;
			piece->queued = hold->queued;
		}
	}
	history->holds.count = 0;
	if (err)
		return err;
	return add_rest(history, step);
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
	struct history *history = history_of(timeline, task->id);
	struct step step = {
		.start_ns = span->start_ns,
		.end_ns = span->end_ns,
		.stack = span->stack,
		.state = span->state,
		.cause = causes[span->state],
		.continued = !span->began && span->start_ns == timeline->from_ns,
	};

	if (!history)
		return -ENOMEM;
	/* A span ends when the modes have changed already, so its own are those of the last end. */
	step.syscall = history->steps.count ? history->syscall : task__syscall(task);
	history->syscall = task__syscall(task);

	if (step__waits(&step))
		return add_wait(timeline, history, task, span, &step);
	if (span->state == STATE_RUNNABLE) {
		step.subject = step.syscall == SYSCALL_NONE ? step.subject : task->subject;
		return add_cpu_wait(history, &step);
	}
	if (span->state == STATE_USER || span->state == STATE_RUNNING ||
	    span->state == STATE_UNKNOWN)
		step.syscall = SYSCALL_NONE;
	if (span->state != STATE_UNKNOWN && task->scope == SCOPE_TARGET)
		count_use(&timeline->use, span);
	return vec__push(&history->steps, step);
}

static int on_restraint(void *ctx, const struct task *task, const struct restraint_span *span)
{
	struct history *history = history_of(ctx, task->id);

	return history ? vec__push(&history->restraints, *span) : -ENOMEM;
}

static int on_timeslice(void *ctx, unsigned int cpu, const struct timeslice *timeslice)
{
	struct timeline *timeline = ctx;
	holding_list_t *holdings = hashmap__obtain(&timeline->cpus, cpu, sizeof(*holdings));

	if (!holdings)
		return -ENOMEM;
	return vec__push(holdings, (struct cpu_holding){ timeslice->start_ns, timeslice->end_ns,
							 timeslice->holder.id });
}

/* Few waits are on a path, so the holders of all but the last part are looked up only for those. */
static int on_queued(void *ctx, const struct task *waiter, const struct queueing *stay)
{
	const struct step parts[] = {
		{ stay->start_ns, stay->last_ns, .number = (uint16_t)stay->cpu, .queued = true },
		{ stay->last_ns, stay->end_ns, .other = stay->last_holder },
	};
	struct history *history = history_of(ctx, waiter->id);

	if (!history)
		return -ENOMEM;
	if (history->holds_wait_ns != stay->wait_ns)
		history->holds.count = 0;
	history->holds_wait_ns = stay->wait_ns;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (step__ns(&parts[i]) && vec__push(&history->holds, parts[i]))
			return -ENOMEM;
	}
	return 0;
}

/* A sample is taken in the timer's interrupt, and is of whatever that has interrupted. */
static int note_sample(struct timeline *timeline, const struct event *event,
		       const struct task *task)
{
	const struct mode *top = task && task->depth ? &task->modes[task->depth - 1] : NULL;
	struct sample sample = { event->time, event->stack.stack };
	struct history *history = history_of(timeline, event->task);

	if (top && (top->kind == MODE_VECTOR || top->kind == MODE_IRQ))
		sample.time_ns = top->start_ns - 1;
	return history ? vec__push(&history->samples, sample) : -ENOMEM;
}

static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	if (event->type == EV_STACK && event->stack.reason == STACK_SAMPLE)
		return note_sample(ctx, event, task);
	return 0;
}

/* The place of its last exec among its names, which is the same in every part of the capture. */
static uint64_t program_of(const struct task *task)
{
	size_t place = task->names.count;

	while (place && !task->names.items[place - 1].exec)
		place--;
	return place;
}

static int describe_task(struct path_task *who, const struct task *task)
{
	const struct process *process = task->process;

	free(who->command);
	*who = (struct path_task){
		.program = program_of(task),
		.label = task_label__of(task),
		.cgroup = task->cgroup,
		.process = process ? process->id : task->id,
		.maker = task->parent,
		.born_ns = task->start_ns,
		.is_service = task->kthread || task->scope != SCOPE_TARGET,
		.oom_killed = task->restraints.oom_killed,
		.oom_cgroup = task->restraints.oom_cgroup,
	};
	if (task__title(task))
		memcpy(who->title, task__title(task), TITLE_SIZE);
	if (!process || !process->command)
		return 0;
	who->command = malloc(process->command_size);
	if (!who->command)
		return -ENOMEM;
	memcpy(who->command, process->command, process->command_size);
	who->command_size = process->command_size;
	return 0;
}

static int on_program_done(void *ctx, const struct task *task)
{
	struct history *history = history_of(ctx, task->id);
	struct path_task *former;
	int err;

	if (!history || vec__push(&history->formers, (struct path_task){ 0 }))
		return -ENOMEM;
	former = &history->formers.items[history->formers.count - 1];
	err = describe_task(former, task);
	former->until_ns = model__now(((struct timeline *)ctx)->replay->model);
	return err;
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct history *history = history_of(ctx, task->id);

	return history ? describe_task(&history->who, task) : -ENOMEM;
}

static void holdings__delete(void *value)
{
	vec__free((holding_list_t *)value);
	free(value);
}

static void history__delete(void *value)
{
	struct history *history = value;

	free(history->who.command);
	vec__for_each(&history->formers, former)
		free(former->command);
	vec__free(&history->formers);
	vec__free(&history->steps);
	vec__free(&history->samples);
	vec__free(&history->restraints);
	vec__free(&history->holds);
	free(history);
}

void timeline__clear(struct timeline *timeline)
{
	hashmap__clear(&timeline->histories, history__delete);
	hashmap__clear(&timeline->cpus, holdings__delete);
	free(timeline->use.buckets);
	*timeline = (struct timeline){ 0 };
}

int timeline__load(struct timeline *timeline, struct replay *replay, uint64_t from_ns,
		   uint64_t to_ns)
{
	static const struct model_observer observer = {
		.event = on_event,
		.task_span = on_task_span,
		.restraint_span = on_restraint,
		.timeslice = on_timeslice,
		.queued = on_queued,
		.program_done = on_program_done,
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

const struct step *history__step_before(struct history *history, uint64_t time_ns)
{
	const struct step *step;

	while (history->steps.count &&
	       history->steps.items[history->steps.count - 1].start_ns >= time_ns)
		history->steps.count--;
	if (!history->steps.count)
		return NULL;
	step = &history->steps.items[history->steps.count - 1];
	return step->end_ns >= time_ns ? step : NULL;
}

void history__add_restraint(struct history *history, struct step *step)
{
	for (; history->restraints.count; history->restraints.count--) {
		const struct restraint_span *last =
			&history->restraints.items[history->restraints.count - 1];
		const bool holds = last->end_ns >= step->end_ns;

		if (last->start_ns >= step->end_ns)
			continue;
		step->start_ns = MAX(step->start_ns, holds ? last->start_ns : last->end_ns);
		if (holds)
			step->restraint = last->restraint;
		return;
	}
}

struct path_task *history__task_before(struct history *history, uint64_t time_ns)
{
	size_t low = 0, high = history->formers.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (history->formers.items[middle].until_ns < time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low < history->formers.count ? &history->formers.items[low] : &history->who;
}

void timeline__find_holder(const struct timeline *timeline, struct step *step)
{
	const holding_list_t *holdings = hashmap__find(&timeline->cpus, step->number);
	size_t low = 0, high = holdings ? holdings->count : 0;
	const struct cpu_holding *last;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (holdings->items[middle].start_ns < step->end_ns)
			low = middle + 1;
		else
			high = middle;
	}
	step->queued = false;
	step->number = 0;
	if (!low)
		return;
	last = &holdings->items[low - 1];
	if (last->end_ns >= step->end_ns)
		step->other = last->holder;
	step->start_ns = MAX(step->start_ns, step->other ? last->start_ns : last->end_ns);
}

static uint64_t halfway(const struct sample *first)
{
	return first[0].time_ns + (first[1].time_ns - first[0].time_ns) / 2;
}

void history__add_sample(struct history *history, const struct step *whole, struct step *step)
{
	const struct sample *last;
	bool has_earlier;

	for (; history->samples.count; history->samples.count--) {
		last = &history->samples.items[history->samples.count - 1];
		if (last->time_ns < whole->start_ns)
			return;
		has_earlier = history->samples.count > 1 && last[-1].time_ns >= whole->start_ns;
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
