#include "analysis/findings/findings.h"

#include <errno.h>
#include <fnmatch.h>

#include "analysis/findings/goroutine_locks.h"
#include "analysis/findings/lead_in.h"
#include "analysis/findings/lock_waits.h"
#include "analysis/findings/network.h"
#include "analysis/findings/quota_clocks.h"
#include "analysis/findings/stalls.h"
#include "base/interner.h"
#include "query/waits.h"

/* A finding costs at least this much, and at least this part of the range. */
#define DELAY_MIN_NS	  (10 * NSEC_PER_MSEC)
#define DELAY_MIN_PERCENT 1
/* Waits that are all shorter than that are how things work, until they add up to this part. */
#define BRIEF_MIN_PERCENT 10

/* A shorter wait for a CPU is a hand-over: no time slice is as short. */
#define STARVED_MIN_NS (500 * NSEC_PER_USEC)
/* Waking an idle CPU is nobody's fault, and never takes as long. */
#define BESIDE_IDLE_MIN_NS (10 * NSEC_PER_MSEC)

/* A kill has no span of its own, so its command explains what led up to it. */
#define BEFORE_KILL_NS (100 * NSEC_PER_MSEC)

/* Of the time that a thread wanted to work: less is no loss to it. */
static const unsigned int least_percent[FINDING_KINDS] = {
	[FINDING_CPU] = 10,	 [FINDING_LOCK] = 10, [FINDING_IO] = 10,
	[FINDING_FAULTS] = 25, /* every process that starts or grows takes faults */
	[FINDING_SOFTIRQS] = 10, [FINDING_IRQS] = 10, [FINDING_IMPOSED] = 2,
};

struct victim {
	uint64_t awake_ns;
	bool has_changed;		     /* its state */
	struct delay *delays[FINDING_KINDS]; /* but for locks and restraints; or NULL */
	struct hashmap restraints;	     /* by cause, and cgroup or lock */
};

struct finder {
	struct replay *replay;
	struct hashmap victims; /* the live ones, by serial */
	task_id_t recent_id;
	struct victim *recent;
	struct habit_book book;
	struct lock_waits locks;
	struct quota_clocks quotas;
	struct network_signs network;
	struct wait_sites goroutines;
	struct hashmap
		chosen; /* a set of the tasks that pass the filter, once a goroutine has waited */
	struct interner names;
	struct interner places; /* from a kind, a process and a futex to a number, from 1 */
	struct hashmap delays;	/* by that number */
	uint64_t sleepers;
};

static void victim__delete(void *value)
{
	struct victim *victim = value;

	for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
		delay__delete(victim->delays[kind]);
	hashmap__clear(&victim->restraints, delay__delete);
	free(victim);
}

static inline struct victim *victim_of(struct finder *finder, const struct task *task)
{
	if (!finder->recent || finder->recent_id != task->id) {
		finder->recent = hashmap__obtain(&finder->victims, task->id, sizeof(struct victim));
		finder->recent_id = task->id;
	}
	return finder->recent;
}

/* A delay is large, and most tasks come to few kinds of it. */
static struct delay *delay_of(struct victim *victim, enum finding_kind kind)
{
	if (!victim->delays[kind])
		victim->delays[kind] = calloc(1, sizeof(struct delay));
	return victim->delays[kind];
}

static const char *name_of_holder(const struct finder *finder, const struct hold *hold)
{
	const struct task *task = model__task(finder->replay->model, hold->holder.id);

	if (TASK_IS_IDLE(hold->holder.id))
		return IDLE_LABEL;
	return task && task__title(task) ? task__title(task) : hold->holder.comm;
}

/* What a restraint has taken of a span is not another's doing, so all these begin at from_ns. */
static int add_cpu_wait(struct finder *finder, struct victim *victim, const struct span *span,
			uint64_t from_ns)
{
	uint64_t idle_ns = 0;
	struct delay *delay;
	int err = 0;

	span__for_each_hold(span, hold) {
		if (TASK_IS_IDLE(hold->holder.id) && hold->end_ns > from_ns)
			idle_ns += hold->end_ns - MAX(hold->start_ns, from_ns);
	}
	if (span->end_ns - from_ns < idle_ns + STARVED_MIN_NS && idle_ns < BESIDE_IDLE_MIN_NS)
		return 0;
	delay = delay_of(victim, FINDING_CPU);
	if (!delay)
		return -ENOMEM;
	delay__add(delay, FINDING_CPU, from_ns, span->end_ns, span->began);
	span__for_each_hold(span, hold) {
		const char *name = name_of_holder(finder, hold);

		if (!err && *name && hold->end_ns > from_ns)
			err = delay__blame(delay, interner__string(&finder->names, name),
					   hold->end_ns - MAX(hold->start_ns, from_ns));
	}
	return err;
}

static int add_loss(struct victim *victim, enum finding_kind kind, const struct task *task,
		    const struct span *span, uint64_t from_ns)
{
	struct delay *delay = delay_of(victim, kind);

	if (!delay)
		return -ENOMEM;
	delay__add(delay, kind, from_ns, span->end_ns, span->began);
	if (kind == FINDING_IO)
		wait_votes__cast(&delay->places, task, span);
	return 0;
}

/* On loopback, to deliver a packet is part of the call that sends it. */
static bool delivers_own_packet(const struct task *task, const struct span *span)
{
	return span->state == STATE_SOFTIRQ && task__syscall(task) != SYSCALL_NONE &&
	       task__has_sent_in_call(task);
}

/* A write to a cgroup's file blocks, but on no storage. */
static bool is_in_kernel_file(const struct finder *finder, const struct span *span)
{
	const char *path = span->subject.kind == RESOURCE_FILE && !span->iowait ?
				   names__find(finder->replay->names, NAME_FILE,
					       span->subject.name) :
				   NULL;

	return path && (!fnmatch("/sys/*", path, 0) || !fnmatch("/proc/*", path, 0));
}

static int on_span(void *ctx, const struct task *task, const struct span *span)
{
	static const enum finding_kind storms[STATES] = { [STATE_TRAP] = FINDING_FAULTS,
							  [STATE_SOFTIRQ] = FINDING_SOFTIRQS,
							  [STATE_IRQ] = FINDING_IRQS };
	const uint64_t from_ns = span__free_from(span, task);
	const bool for_io = state__is_wait(span->state) && wait__purpose(span) == WAIT_FOR_IO;
	struct finder *finder = ctx;
	struct victim *victim = victim_of(finder, task);

	if (!victim)
		return -ENOMEM;
	victim->has_changed |= span->began || span->state != STATE_SLEEP;
	victim->awake_ns += (span->state != STATE_SLEEP || for_io ? span->end_ns : from_ns) -
			    span->start_ns;
	if (lock_waits__add_span(&finder->locks, task, span))
		return -ENOMEM;

	if (span__is_imposed(span, task) || delivers_own_packet(task, span) ||
	    (for_io && is_in_kernel_file(finder, span)))
		return 0;
	if (span->state == STATE_RUNNABLE)
		return add_cpu_wait(finder, victim, span, from_ns);
	if (for_io || storms[span->state])
		return add_loss(victim, for_io ? FINDING_IO : storms[span->state], task, span,
				from_ns);
	return 0;
}

static int on_restraint(void *ctx, const struct task *task, const struct restraint_span *span)
{
	const uint64_t cause = cause_kind__of_restraint(span->restraint.kind);
	struct victim *victim = victim_of(ctx, task);
	struct delay *delay;

	delay = victim ? hashmap__obtain(&victim->restraints, cause << 32 | span->restraint.by,
					 sizeof(*delay)) :
			 NULL;
	if (!delay)
		return -ENOMEM;
	if (delay__add(delay, FINDING_IMPOSED, span->start_ns, span->end_ns, span->began))
		delay->finding.restraint = span->restraint;
	if (span->restraint.kind != RESTRAINT_QUOTA)
		return 0;
	return quota_clocks__add(&((struct finder *)ctx)->quotas, task, span);
}

static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	struct finder *finder = ctx;
	struct victim *victim;
	struct delay *delay;

	if (event__is_of_socket(event))
		return network_signs__add(&finder->network, finder->replay->model, event) ?:
			       lock_waits__add_event(&finder->locks, task, event);
	if (event->type == EV_STACK && event->stack.reason == STACK_SAMPLE && task)
		return habit_book__add_sample(&finder->book, task, event->stack.stack);
	if (event->type != EV_OOM_KILL || !task)
		return lock_waits__add_event(&finder->locks, task, event);
	victim = victim_of(ctx, task);
	delay = victim ? delay_of(victim, FINDING_OOM_KILL) : NULL;
	if (!delay)
		return -ENOMEM;
	delay__add(delay, FINDING_OOM_KILL,
		   MAX(MAX(task->first_ns, finder->replay->from_ns),
		       event->time - MIN(event->time, BEFORE_KILL_NS)),
		   event->time, true);
	delay->finding.restraint.by = event->oom_kill.cgroup;
	return 0;
}

static int on_mode(void *ctx, const struct task *task, const struct mode_span *span)
{
	static const enum finding_kind kinds[MODE_KINDS] = {
		[MODE_TRAP] = FINDING_FAULTS,
		[MODE_SOFTIRQ] = FINDING_SOFTIRQS,
		[MODE_IRQ] = FINDING_IRQS,
		[MODE_VECTOR] = FINDING_IRQS,
	};
	struct finder *finder = ctx;
	struct short_text spare;
	struct victim *victim;
	struct delay *delay;
	const char *name;

	if (task->scope == SCOPE_NON_TARGET)
		return 0;
	if (span->kind == MODE_SYSCALL)
		return lock_waits__add_call(&finder->locks, task, span);
	victim = victim_of(finder, task);
	delay = victim ? delay_of(victim, kinds[span->kind]) : NULL;
	if (!delay)
		return -ENOMEM;
	if (span->kind == MODE_TRAP) {
		delay->finding.count += span->began &&
					span->number == finder->replay->arch->page_fault;
		return 0;
	}
	delay->finding.count += span->began;
	name = number_label(finder->replay->names, mode_kind__names(span->kind), span->number,
			    &spare);
	return delay__blame(delay, interner__string(&finder->names, name),
			    span->end_ns - span->start_ns);
}

static int on_goroutine(void *ctx, const struct goroutine *goroutine,
			const struct goroutine_span *span)
{
	return wait_sites__add(&((struct finder *)ctx)->goroutines, goroutine, span);
}

/* A thread that is at its end. */
struct reporter {
	struct finder *finder;
	const struct task *task;
	const struct victim *victim;
	const struct habits *habits; /* or NULL */
};

/* Delays are one finding if they agree in their kind and in these two numbers. */
static int report(void *ctx, const struct delay *delay, uint64_t first, uint64_t second)
{
	const struct reporter *reporter = ctx;
	const struct finding *finding = &delay->finding;
	const uint64_t key[] = { finding->kind, first, second };
	const uint64_t wanted_ns = reporter->victim->awake_ns +
				   (finding->kind == FINDING_LOCK ? finding->lost_ns : 0);
	struct finder *finder = reporter->finder;
	struct interned *place;
	struct delay *sum;

	if (!finding->lost_ns || finding->lost_ns < wanted_ns / 100 * least_percent[finding->kind])
		return 0;
	place = interner__obtain(&finder->places, key, sizeof(key));
	if (!place)
		return -ENOMEM;
	place->number = place->number ?: (uint32_t)finder->delays.count + 1;
	sum = hashmap__obtain(&finder->delays, place->number, sizeof(*sum));
	if (!sum)
		return -ENOMEM;
	sum->evidence.own_futexes = delay->evidence.own_futexes;
	sum->finding.inferred |= finding->inferred;
	return delay__merge(sum, delay, reporter->task,
			    reporter->habits ? reporter->habits->duty : DUTY_WORK);
}

static int report_victim(struct reporter *reporter)
{
	const struct victim *victim = reporter->victim;
	int err = 0;

	for (enum finding_kind kind = 0; !err && kind < FINDING_KINDS; kind++) {
		const struct delay *delay = victim->delays[kind];

		if (delay)
			err = report(reporter, delay, UINT64_MAX, delay->finding.restraint.by);
	}
	hashmap__for_each(&victim->restraints, entry) {
		if (!err)
			err = report(reporter, entry->value, 0, entry->key);
	}
	if (err)
		return err;
	return lock_waits__conclude(&reporter->finder->locks, reporter->task, reporter->habits,
				    report, reporter);
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct finder *finder = ctx;
	struct victim *victim = hashmap__remove(&finder->victims, task->id);
	const struct habits *habits = habit_book__judge(&finder->book, task);
	/* To run softirqs and to wait for disks is what kernel threads are for. */
	const bool counts = replay__gives_row(finder->replay, task) && victim && !task->kthread;
	int err = 0;

	finder->recent = NULL;
	if (counts) {
		finder->sleepers += !victim->has_changed;
		err = report_victim(&(struct reporter){ finder, task, victim, habits });
	}
	if (!err && counts && finder->goroutines.all.count)
		err = hashmap__set(&finder->chosen, task->id, finder);
	lock_waits__forget(&finder->locks, task->id);
	if (!counts || !habits || !may_have_stalled(finder->replay, habits, task))
		habit_book__forget(&finder->book, task->id);
	if (victim)
		victim__delete(victim);
	return err;
}

static int on_program_done(void *ctx, const struct task *task)
{
	const int err = on_task_done(ctx, task);

	habit_book__forget(&((struct finder *)ctx)->book, task->id);
	return err;
}

int finder__new(struct replay *replay, struct finder **result)
{
	int err;

	*result = calloc(1, sizeof(**result));
	if (!*result)
		return -ENOMEM;
	(*result)->replay = replay;
	habit_book__init(&(*result)->book, replay);
	(*result)->goroutines.replay = replay;
	(*result)->locks.replay = replay;
	(*result)->locks.book = &(*result)->book;
	err = replay->info->stacks ? replay__load_stacks(replay) : 0;
	return err ?: lead_in__learn(replay, &(*result)->book);
}

void finder__delete(struct finder *finder)
{
	if (!finder)
		return;
	hashmap__clear(&finder->victims, victim__delete);
	hashmap__clear(&finder->delays, delay__delete);
	lock_waits__clear(&finder->locks);
	quota_clocks__clear(&finder->quotas);
	network_signs__clear(&finder->network);
	wait_sites__clear(&finder->goroutines);
	hashmap__clear(&finder->chosen, NULL);
	interner__clear(&finder->names);
	interner__clear(&finder->places);
	habit_book__clear(&finder->book);
	free(finder);
}

struct watcher finder__watcher(struct finder *finder)
{
	static const struct model_observer observer = {
		.event = on_event,
		.task_span = on_span,
		.mode_span = on_mode,
		.glimpse = on_mode,
		.restraint_span = on_restraint,
		.goroutine_span = on_goroutine,
		.wants_holds = true,
		.program_done = on_program_done,
		.task_done = on_task_done,
	};

	return (struct watcher){ &observer, finder };
}

static int by_cost(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;
	int order = COMPARE(b->kind == FINDING_OOM_KILL, a->kind == FINDING_OOM_KILL);

	order = order ?: COMPARE(b->cost, a->cost);
	order = order ?: COMPARE(a->kind, b->kind);
	return order ?: COMPARE(a->worst.from_ns, b->worst.from_ns);
}

static bool matters(const struct finding *finding, uint64_t range_ns)
{
	const bool brief = finding->worst.lost_ns < DELAY_MIN_NS &&
			   finding->kind != FINDING_IMPOSED;

	if (finding->kind == FINDING_OOM_KILL || finding->worst.lost_ns >= STALL_MIN_NS * 2)
		return true;
	return finding->lost_ns >=
	       MAX(DELAY_MIN_NS, range_ns / 100 * (brief ? BRIEF_MIN_PERCENT : DELAY_MIN_PERCENT));
}

int finder__conclude(struct finder *finder, struct finding_list *list)
{
	const uint64_t range_ns = finder->replay->to_ns - finder->replay->from_ns;
	int err;

	list->sleepers = finder->sleepers;
	list->has_requests = finder->network.has_requests;
	hashmap__for_each(&finder->delays, entry) {
		const struct delay *delay = entry->value;
		const enum lock_verdict verdict = lock_evidence__verdict(&delay->evidence);
		struct finding finding = delay__finding(delay);

		if (!matters(&finding, range_ns) ||
		    (finding.kind == FINDING_LOCK && verdict == LOCK_NONE))
			continue;
		if (finding.restraint.kind == RESTRAINT_QUOTA)
			finding.culprit_ns = quota_clocks__total(&finder->quotas,
								 finding.restraint.by);
		finding.inferred |= verdict == LOCK_INFERRED;
		if (vec__push(&list->findings, finding))
			return -ENOMEM;
	}
	err = find_stalls(finder->replay, &finder->book, list);
	if (!err)
		err = find_goroutine_locks(&finder->goroutines, &finder->chosen, list);
	if (!err)
		err = find_network_faults(finder->replay, &finder->network, list);
	vec__sort(&list->findings, by_cost);
	return err;
}
