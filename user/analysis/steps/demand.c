#include "analysis/steps/demand.h"

#include <errno.h>

#include "query/waits.h"

int demand__init(struct demand *demand, const struct replay *replay)
{
	*demand = (struct demand){ replay };
	demand->cpus = calloc(replay->info->cpus + 1, sizeof(*demand->cpus));
	return demand->cpus ? 0 : -ENOMEM;
}

void demand__clear(struct demand *demand)
{
	vec__free(&demand->edges);
	hashmap__clear(&demand->open, free);
	free(demand->cpus);
	demand->cpus = NULL;
}

int demand__add(struct demand *demand, uint32_t who, const struct open_phase *phase)
{
	if (phase->phase == PHASE_NONE || phase->to_ns <= phase->from_ns)
		return 0;
	if (vec__push(&demand->edges, (struct edge){ phase->from_ns, who, phase->phase, 1 }))
		return -ENOMEM;
	return vec__push(&demand->edges, (struct edge){ phase->to_ns, who, phase->phase, -1 });
}

/* Syscalls, faults and preemptions leave the phase as it is, and so take no memory. */
static int extend(struct demand *demand, uint32_t who, struct open_phase *open,
		  const struct span *span, enum phase phase)
{
	int err = 0;

	if (open->phase != phase || open->to_ns != span->start_ns) {
		err = demand__add(demand, who, open);
		*open = (struct open_phase){ span->start_ns, .phase = phase };
	}
	open->to_ns = span->end_ns;
	return err;
}

static bool is_target(const struct task *task)
{
	return task && task->scope == SCOPE_TARGET && !task->kthread;
}

static enum phase phase_of_wait(const struct demand *demand, const struct task *task,
				const struct span *span)
{
	static const enum phase phases[] = {
		[ENDER_NONE] = PHASE_UNFINISHED,     [ENDER_LOST] = PHASE_UNKNOWN,
		[ENDER_TASK] = PHASE_OUTSIDE,	     [ENDER_DISK] = PHASE_DISK,
		[ENDER_TIMER] = PHASE_TIMER,	     [ENDER_NETWORK] = PHASE_NETWORK,
		[ENDER_INTERRUPT] = PHASE_INTERRUPT,
	};
	const task_id_t ender = span__woken_by(span);

	if (wait__purpose(span) == WAIT_FOR_IO)
		return PHASE_DISK;
	if (ender && is_target(model__task(demand->replay->model, ender)))
		return PHASE_NONE;
	/* What was there before the capture, and sleeps on, is only idle. */
	if (!span->waker && !task->start_ns)
		return PHASE_NONE;
	return phases[wait__ender(span, demand->replay->names)];
}

static int on_task_span(void *ctx, const struct task *task, const struct span *span)
{
	struct demand *demand = ctx;
	enum phase phase = span->state == STATE_UNKNOWN ? PHASE_UNKNOWN : PHASE_WANTS_CPU;
	struct open_phase *open;

	if (!is_target(task))
		return 0;
	open = hashmap__obtain(&demand->open, task->id, sizeof(*open));
	if (!open)
		return -ENOMEM;
	if (state__is_wait(span->state))
		phase = phase_of_wait(demand, task, span);
	if (span->state <= STATE_RUNNING && task->cpu < demand->replay->info->cpus)
		demand->cpus[task->cpu].used_ns += span->end_ns - span->start_ns;
	return extend(demand, task->id, open, span, phase);
}

static int on_cpu_span(void *ctx, unsigned int cpu, const struct span *span)
{
	struct demand *demand = ctx;
	enum phase phase = span->state == STATE_UNKNOWN ? PHASE_CPU_UNKNOWN : PHASE_NONE;

	if (span->state == STATE_IDLE)
		phase = PHASE_CPU_IDLE;
	return extend(demand, cpu, &demand->cpus[cpu].open, span, phase);
}

static int on_restraint(void *ctx, const struct task *task, const struct restraint_span *span)
{
	struct demand *demand = ctx;

	if (is_target(task) && span->restraint.kind == RESTRAINT_QUOTA)
		demand->throttled_ns += span->end_ns - span->start_ns;
	return 0;
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct demand *demand = ctx;
	struct open_phase *open = hashmap__remove(&demand->open, task->id);
	const int err = open ? demand__add(demand, task->id, open) : 0;

	free(open);
	return err;
}

struct watcher demand__watcher(struct demand *demand)
{
	static const struct model_observer of_target = { .task_span = on_task_span,
							 .restraint_span = on_restraint,
							 .task_done = on_task_done };
	static const struct model_observer of_machine = { .task_span = on_task_span,
							  .cpu_span = on_cpu_span,
							  .restraint_span = on_restraint,
							  .task_done = on_task_done };

	return (struct watcher){ demand->replay->info->whole_machine ? &of_machine : &of_target,
				 demand };
}

/* At one instant beginnings come first, so that no count ever falls below zero. */
static int by_time(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;

	return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(b->change, a->change);
}

int demand__finish(struct demand *demand)
{
	int err = 0;

	for (uint32_t cpu = 0; !err && cpu < demand->replay->info->cpus; cpu++)
		err = demand__add(demand, cpu, &demand->cpus[cpu].open);
	vec__sort(&demand->edges, by_time);
	return err;
}
