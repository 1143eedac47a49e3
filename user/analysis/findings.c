#include "analysis/findings.h"

#include <errno.h>
#include <stdio.h>

#include "analysis/locks.h"
#include "base/interner.h"

/* A finding costs at least this much, and at least this part of the range. */
#define HARM_MIN_NS	 (10 * NSEC_PER_MSEC)
#define HARM_MIN_PERCENT 1

/* A shorter wait for a CPU is a hand-over: no time slice is as short. */
#define STARVED_MIN_NS (500 * NSEC_PER_USEC)
/* Waking an idle CPU is nobody's fault, and never takes as long. A CPU quota does. */
#define THROTTLED_MIN_NS (10 * NSEC_PER_MSEC)

static const struct {
	unsigned int percent; /* of the time that a thread wanted to work: less is no harm to it */
	uint64_t gap_ns;      /* losses that are closer are one incident */
} rules[FINDING_KINDS] = {
	[FINDING_CPU] = { 10 },
	[FINDING_LOCK] = { 10 },
	[FINDING_IO] = { 10 },
	/* Every process that starts or grows takes faults. */
	[FINDING_FAULTS] = { 25, NSEC_PER_MSEC },
	[FINDING_SOFTIRQS] = { 10, NSEC_PER_MSEC },
	[FINDING_IRQS] = { 10, NSEC_PER_MSEC },
};

/* Of one kind, to one task or to all. */
struct harm {
	struct finding finding;
	struct incident latest;
	struct wait_votes places;
	struct hashmap culprits; /* struct culprit by the address of its name */
	struct lock_evidence evidence;
};

struct culprit {
	const char *name;
	uint64_t ns;
};

struct holding {
	char comm[COMM_SIZE]; /* empty if it is not known */
	uint64_t ns;
	bool idle;
};

struct victim {
	uint64_t awake_ns;
	struct harm *harms[FINDING_KINDS]; /* but for locks; or NULL */
	struct hashmap futexes;		   /* harms by address */
	struct futex_wake last_wake;	   /* that it made */

	VEC(struct holding) holdings; /* in the wait for a CPU that began at holdings_ns */
	uint64_t holdings_ns;
};

struct finder {
	struct replay *replay;
	struct hashmap victims; /* the live ones, by serial */
	struct interner names;
	struct interner places; /* from a kind, a process and a futex to a number, from 1 */
	struct hashmap harms;	/* by that number */
	struct lock_judge judge;
};

static void harm__delete(void *value)
{
	struct harm *harm = value;

	if (harm)
		hashmap__clear(&harm->culprits, free);
	free(harm);
}

static void victim__delete(void *value)
{
	struct victim *victim = value;

	for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
		harm__delete(victim->harms[kind]);
	hashmap__clear(&victim->futexes, harm__delete);
	vec__free(&victim->holdings);
	free(victim);
}

static struct victim *victim_of(struct finder *finder, const struct task *task)
{
	return hashmap__obtain(&finder->victims, task->id, sizeof(struct victim));
}

/* A harm is large, and most tasks come to few kinds of it. */
static struct harm *harm_of(struct victim *victim, enum finding_kind kind)
{
	if (!victim->harms[kind])
		victim->harms[kind] = calloc(1, sizeof(struct harm));
	return victim->harms[kind];
}

/* The name is interned, or NULL if memory ran out. */
static int harm__blame(struct harm *harm, const char *name, uint64_t ns)
{
	struct culprit *culprit;

	culprit = name ? hashmap__obtain(&harm->culprits, (uintptr_t)name, sizeof(*culprit)) : NULL;
	if (!culprit)
		return -ENOMEM;
	culprit->name = name;
	culprit->ns += ns;
	return 0;
}

static void harm__add(struct harm *harm, enum finding_kind kind, const struct span *span)
{
	struct incident *latest = &harm->latest;
	const uint64_t ns = span->end_ns - span->start_ns;

	if (!latest->lost_ns || span->start_ns - latest->to_ns >= rules[kind].gap_ns)
		*latest = (struct incident){ .from_ns = span->start_ns };
	latest->to_ns = span->end_ns;
	latest->lost_ns += ns;
	if (latest->lost_ns > harm->finding.worst.lost_ns)
		harm->finding.worst = *latest;
	harm->finding.kind = kind;
	harm->finding.lost_ns += ns;
	/* A storm's spans are pieces of what it counts. */
	harm->finding.count += !rules[kind].gap_ns;
}

static int on_held(void *ctx, const struct task *waiter, const struct hold *hold)
{
	struct victim *victim = victim_of(ctx, waiter);
	struct holding holding = { .ns = hold->end_ns - hold->start_ns,
				   .idle = TASK_IS_IDLE(hold->holder->id) };

	if (!victim)
		return -ENOMEM;
	if (victim->holdings_ns != hold->wait_ns)
		victim->holdings.count = 0;
	victim->holdings_ns = hold->wait_ns;
	memcpy(holding.comm, hold->holder->comm, COMM_SIZE);
	return vec__push(&victim->holdings, holding);
}

static int add_cpu_wait(struct finder *finder, struct victim *victim, const struct span *span)
{
	const uint64_t ns = span->end_ns - span->start_ns;
	uint64_t idle_ns = 0;
	struct harm *harm;
	int err = 0;

	if (victim->holdings_ns != span->start_ns)
		victim->holdings.count = 0;
	vec__for_each(&victim->holdings, holding)
		idle_ns += holding->idle ? holding->ns : 0;
	if (ns < idle_ns + STARVED_MIN_NS && idle_ns < THROTTLED_MIN_NS)
		return 0;
	harm = harm_of(victim, FINDING_CPU);
	if (!harm)
		return -ENOMEM;
	harm__add(harm, FINDING_CPU, span);
	vec__for_each(&victim->holdings, holding) {
		const char *name = holding->idle ? IDLE_LABEL : holding->comm;

		if (!err && *name)
			err = harm__blame(harm, interner__string(&finder->names, name),
					  holding->ns);
	}
	return err;
}

static int add_futex_wait(struct finder *finder, struct victim *victim, const struct task *task,
			  const struct span *span)
{
	const uint64_t futex = span->subject.futex;
	struct futex_wait wait = { .ns = span->end_ns - span->start_ns, .stack = span->stack };
	struct victim *waker;
	struct harm *harm;

	/* A wait that timed out was a way to sleep. */
	if (span->waker && span->waker->context != CONTEXT_TASK)
		return 0;
	harm = hashmap__obtain(&victim->futexes, futex, sizeof(*harm));
	if (!harm)
		return -ENOMEM;
	waker = span->waker ? hashmap__find(&finder->victims, span->waker->task) : NULL;
	if (waker) {
		wait.by_waiter = hashmap__find(&waker->futexes, futex);
		wait.with_others =
			futex_wake__repeats(&waker->last_wake,
					    model__task(finder->replay->model, span->waker->task),
					    futex);
	}
	harm__add(harm, FINDING_LOCK, span);
	wait_votes__cast(&harm->places, task, span);
	return lock_judge__weigh(&finder->judge, &wait, &harm->evidence);
}

/* An fsync that waits for the journal's thread is in no iowait, but is blocked on its file. */
static bool waits_for_io(const struct span *span)
{
	return span->iowait || span->device || (span->state == STATE_BLOCKED && span->subject.file);
}

static int add_loss(struct victim *victim, enum finding_kind kind, const struct task *task,
		    const struct span *span)
{
	struct harm *harm = harm_of(victim, kind);

	if (!harm)
		return -ENOMEM;
	harm__add(harm, kind, span);
	if (kind == FINDING_IO)
		wait_votes__cast(&harm->places, task, span);
	return 0;
}

static int on_span(void *ctx, const struct task *task, const struct span *span)
{
	struct victim *victim = victim_of(ctx, task);

	if (!victim)
		return -ENOMEM;
	if (span->state != STATE_SLEEP || waits_for_io(span))
		victim->awake_ns += span->end_ns - span->start_ns;

	if (span->state == STATE_RUNNABLE)
		return add_cpu_wait(ctx, victim, span);
	if (span->state == STATE_TRAP)
		return add_loss(victim, FINDING_FAULTS, task, span);
	if (span->state == STATE_SOFTIRQ)
		return add_loss(victim, FINDING_SOFTIRQS, task, span);
	if (span->state == STATE_IRQ)
		return add_loss(victim, FINDING_IRQS, task, span);
	if (waits_for_io(span))
		return add_loss(victim, FINDING_IO, task, span);
	return span->subject.futex ? add_futex_wait(ctx, victim, task, span) : 0;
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
	struct harm *harm;
	const char *name;

	if (span->kind == MODE_SYSCALL || task->scope == SCOPE_STRANGER)
		return 0;
	victim = victim_of(finder, task);
	harm = victim ? harm_of(victim, kinds[span->kind]) : NULL;
	if (!harm)
		return -ENOMEM;
	if (span->kind == MODE_TRAP) {
		harm->finding.count += span->began && span->number == TRAP_PAGE_FAULT;
		return 0;
	}
	harm->finding.count += span->began;
	name = number_label(finder->replay->names, mode_kind__names(span->kind), span->number,
			    &spare);
	return harm__blame(harm, interner__string(&finder->names, name),
			   span->end_ns - span->start_ns);
}

static int harm__merge(struct harm *sum, const struct harm *harm, const struct task *task)
{
	struct finding *all = &sum->finding;
	const struct finding *one = &harm->finding;
	int err = 0;

	all->one_name = !all->threads || (all->one_name && !strcmp(all->victim.comm, task->comm));
	if (one->worst.lost_ns > all->worst.lost_ns) {
		all->worst = one->worst;
		all->victim = task_label__of(task);
	}
	all->kind = one->kind;
	all->threads++;
	all->lost_ns += one->lost_ns;
	all->count += one->count;
	wait_votes__add(&sum->places, &harm->places);
	lock_evidence__add(&sum->evidence, &harm->evidence);
	hashmap__for_each(&harm->culprits, entry) {
		const struct culprit *culprit = entry->value;

		err = err ?: harm__blame(sum, culprit->name, culprit->ns);
	}
	return err;
}

static int report_harm(struct finder *finder, const struct task *task, const struct victim *victim,
		       const struct harm *harm, uint64_t futex)
{
	const struct finding *finding = &harm->finding;
	const uint64_t key[] = { finding->kind, futex && task->process ? task->process->id : 0,
				 futex };
	const uint64_t wanted_ns = victim->awake_ns + (futex ? finding->lost_ns : 0);
	struct interned *place;
	struct harm *sum;

	if (!finding->lost_ns || finding->lost_ns < wanted_ns / 100 * rules[finding->kind].percent)
		return 0;
	place = interner__obtain(&finder->places, key, sizeof(key));
	if (!place)
		return -ENOMEM;
	place->number = place->number ?: (uint32_t)finder->harms.count + 1;
	sum = hashmap__obtain(&finder->harms, place->number, sizeof(*sum));
	return sum ? harm__merge(sum, harm, task) : -ENOMEM;
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct finder *finder = ctx;
	struct victim *victim = hashmap__remove(&finder->victims, task->id);
	int err = 0;

	/* To run softirqs and to wait for disks is what kernel threads are for. */
	if (replay__gives_row(finder->replay, task) && victim && !task->kthread) {
		for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++) {
			if (!err && victim->harms[kind])
				err = report_harm(finder, task, victim, victim->harms[kind], 0);
		}
		hashmap__for_each(&victim->futexes, entry)
			err = err ?: report_harm(finder, task, victim, entry->value, entry->key);
	}
	if (victim)
		victim__delete(victim);
	return err;
}

int finder__new(struct replay *replay, struct finder **result)
{
	*result = calloc(1, sizeof(**result));
	if (!*result)
		return -ENOMEM;
	(*result)->replay = replay;
	(*result)->judge.replay = replay;
	return replay->info->stacks ? replay__load_stacks(replay) : 0;
}

void finder__delete(struct finder *finder)
{
	if (!finder)
		return;
	hashmap__clear(&finder->victims, victim__delete);
	hashmap__clear(&finder->harms, harm__delete);
	interner__clear(&finder->names);
	interner__clear(&finder->places);
	lock_judge__clear(&finder->judge);
	free(finder);
}

struct watcher finder__watcher(struct finder *finder)
{
	static const struct model_observer observer = {
		.task_span = on_span,
		.mode_span = on_mode,
		.held = on_held,
		.task_done = on_task_done,
	};

	return (struct watcher){ &observer, finder };
}

static void name_culprit(struct finding *finding, const struct harm *harm)
{
	struct culprit top = { "" };

	hashmap__for_each(&harm->culprits, entry) {
		const struct culprit *culprit = entry->value;

		if ((COMPARE(culprit->ns, top.ns) ?: strcmp(top.name, culprit->name)) > 0)
			top = *culprit;
	}
	snprintf(finding->culprit.text, sizeof(finding->culprit.text), "%s", top.name);
	/* An interrupt's time includes those that were nested in it. */
	finding->culprit_ns = MIN(top.ns, finding->lost_ns);
}

static int by_harm(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;
	int order = COMPARE(b->lost_ns, a->lost_ns);

	order = order ?: COMPARE(a->kind, b->kind);
	return order ?: COMPARE(a->worst.from_ns, b->worst.from_ns);
}

int finder__conclude(const struct finder *finder, struct finding_list *list)
{
	const uint64_t range_ns = finder->replay->to_ns - finder->replay->from_ns;

	hashmap__for_each(&finder->harms, entry) {
		const struct harm *harm = entry->value;
		const enum lock_verdict verdict = lock_evidence__verdict(&harm->evidence);
		struct finding finding = harm->finding;

		if (finding.lost_ns < MAX(HARM_MIN_NS, range_ns / 100 * HARM_MIN_PERCENT) ||
		    (finding.kind == FINDING_LOCK && verdict == LOCK_NONE))
			continue;
		finding.inferred = verdict == LOCK_INFERRED;
		finding.place = wait_votes__majority(&harm->places, finding.lost_ns);
		name_culprit(&finding, harm);
		if (vec__push(&list->findings, finding))
			return -ENOMEM;
	}
	vec__sort(&list->findings, by_harm);
	return 0;
}
