/* The one state of each task and CPU, and the spans that observers are told of. */
#include "model/internal.h"

#define HOLDS_KEPT 8

/* What ended a span. */
struct ending {
	const struct waker *waker;
	bool cut_by_loss;
};

/* An imported trace has no dump that would say whether a task runs its own code or the kernel's. */
static bool is_before_first_syscall(const struct model *model, const struct task *task)
{
	return model->info->imported && !TASK_IS_IDLE(task->id) && !loss__hides_modes(model, task);
}

static inline enum state state_on_cpu(const struct model *model, const struct task *task)
{
	static const enum state mode_states[MODE_KINDS] = {
		[MODE_SYSCALL] = STATE_KERNEL,	[MODE_TRAP] = STATE_TRAP,
		[MODE_SOFTIRQ] = STATE_SOFTIRQ, [MODE_IRQ] = STATE_IRQ,
		[MODE_VECTOR] = STATE_IRQ,
	};

	if (task->depth)
		return mode_states[task->modes[task->depth - 1].kind];
	if (!task->modes_known && model__follows(model, task))
		return is_before_first_syscall(model, task) ? STATE_RUNNING : STATE_UNKNOWN;
	if (TASK_IS_IDLE(task->id))
		return STATE_IDLE;
	if ((task->kthread || task->exiting) && !model__has(model, FAMILY_LIGHT))
		return STATE_KERNEL;
	if (task->scope == SCOPE_TARGET && model__has(model, FAMILY_SYSCALL))
		return STATE_USER;
	return STATE_RUNNING;
}

static inline enum state state_of(const struct model *model, const struct task *task)
{
	static const enum state sched_states[] = {
		[SCHED_UNKNOWN] = STATE_UNKNOWN, [SCHED_RUNNABLE] = STATE_RUNNABLE,
		[SCHED_SLEEP] = STATE_SLEEP,	 [SCHED_BLOCKED] = STATE_BLOCKED,
		[SCHED_STOPPED] = STATE_STOPPED, [SCHED_DEAD] = STATE_UNKNOWN,
	};

	return task->sched == SCHED_ON_CPU ? state_on_cpu(model, task) : sched_states[task->sched];
}

static inline uint64_t task_time(const struct model *model, const struct task *task)
{
	return task__is_dead(task) ? task->last_ns : model->now_ns;
}

/* Returns whether any of the span is left. The model's time never passes the end of the range. */
static inline bool clip(const struct model *model, struct span *span)
{
	if (span->start_ns >= model->from_ns)
		return span->end_ns > span->start_ns || span->waker;
	span->start_ns = model->from_ns;
	span->began = false;
	return span->end_ns > span->start_ns;
}

static inline void describe_wait(const struct task *task, struct span *span)
{
	span->subject = task->subject;
	span->sp = task->sp;
	span->iowait = task->iowait;
	if (task->iowait)
		span->device = span->waker && span->waker->device ? span->waker->device :
								    task->disk.waits_on;
}

/* Fills it in place: to copy a struct whose fields were just stored stalls the processor. */
static inline void get_open_span(const struct model *model, const struct task *task,
				 struct ending ending, struct span *span)
{
	*span = (struct span){
		.start_ns = task->since_ns,
		.end_ns = task_time(model, task),
		.state = task->state,
		.began = task->began,
		.cut_by_loss = ending.cut_by_loss,
		.waker = ending.waker,
		.stack = task->stack,
	};

	if (span->state == STATE_SLEEP || span->state == STATE_BLOCKED)
		describe_wait(task, span);
}

static inline void report_task(struct model *model, const struct task *task, struct span *span)
{
	span->holds = task->holds.items;
	span->hold_count = task->holds.count;
	model__notify(model, task_span, task, span);
}

/* Most waits have one holder, and so cost no allocation. A crowd's many are not kept for each. */
static inline void drop_holds(struct task *task)
{
	if (task->holds.count > HOLDS_KEPT)
		vec__free(&task->holds);
	task->holds.count = 0;
}

static inline void close_task(struct model *model, struct task *task, struct ending ending)
{
	struct span span;

	get_open_span(model, task, ending, &span);
	if (task->calls)
		calls__advance(model, task);
	holders__leave(model, task, NULL);
	if (task->scope != SCOPE_NON_TARGET && clip(model, &span))
		report_task(model, task, &span);
	drop_holds(task);
	task->since_ns = span.end_ns;
}

static inline void report_cpu(struct model *model, const struct cpu *cpu, struct ending ending)
{
	struct span span = {
		.start_ns = cpu->since_ns,
		.end_ns = model->now_ns,
		.state = cpu->state,
		.began = cpu->began,
		.cut_by_loss = ending.cut_by_loss,
	};

	if (model->listeners.cpu_span.count && clip(model, &span))
		model__notify(model, cpu_span, cpu - model->cpus, &span);
}

static inline void close_cpu(struct model *model, struct cpu *cpu, struct ending ending)
{
	report_cpu(model, cpu, ending);
	cpu->since_ns = model->now_ns;
}

static inline void set_cpu_state(struct model *model, struct cpu *cpu, enum state state,
				 struct ending ending)
{
	if (cpu->state == state)
		return;
	close_cpu(model, cpu, ending);
	cpu->state = state;
	cpu->began = state != STATE_UNKNOWN;
}

static inline void end_restraints(struct model *model, struct task *task, enum state next)
{
	if (task->restraints.of_wait.kind | task->restraints.reclaim.kind)
		restraints__leave_state(model, task, next);
}

__attribute__((always_inline)) static inline void update(struct model *model, struct task *task,
							 struct ending ending)
{
	const enum state state = state_of(model, task);

	if (task->state != state) {
		end_restraints(model, task, state);
		close_task(model, task, ending);
		task->state = state;
		task->began = state != STATE_UNKNOWN;
		if (state != STATE_RUNNABLE)
			task->stack = 0;
		holders__join(model, task);
	}
	if (task->sched == SCHED_ON_CPU)
		set_cpu_state(model, &model->cpus[task->cpu], state, ending);
}

void spans__update(struct model *model, struct task *task)
{
	update(model, task, (struct ending){ 0 });
}

void spans__cut(struct model *model, struct task *task)
{
	update(model, task, (struct ending){ .cut_by_loss = true });
}

void spans__wake(struct model *model, struct task *task, const struct waker *waker)
{
	update(model, task, (struct ending){ .waker = waker });
}

void spans__discover(struct model *model, struct task *task)
{
	const enum state before = task->state;

	spans__update(model, task);
	if (task->state == before)
		return;
	task->began = false;
	if (task->sched == SCHED_ON_CPU)
		model->cpus[task->cpu].began = false;
}

void spans__correct(struct model *model, struct task *task)
{
	task->state = model->cpus[task->cpu].state = state_of(model, task);
}

void spans__doubt(struct model *model, struct task *task)
{
	holders__leave(model, task, NULL);
	drop_holds(task);
	task->restraints = (struct task_restraints){ .since_ns = model->now_ns };
	task->state = STATE_UNKNOWN;
	task->began = false;
	task->stack = 0;
	if (task->sched == SCHED_ON_CPU) {
		model->cpus[task->cpu].state = STATE_UNKNOWN;
		model->cpus[task->cpu].began = false;
	}
}

void spans__doubt_unproven(struct model *model, struct task *task)
{
	if (!task__is_dead(task) && capture_info__import_lacks(model->info, MISSING_ARRIVALS))
		spans__doubt(model, task);
}

void spans__vacate(struct model *model, struct cpu *cpu)
{
	const struct ending ending = { .cut_by_loss = model->now_ns < cpu->loss.sched_ns };

	set_cpu_state(model, cpu, STATE_UNKNOWN, ending);
}

void spans__close_task(struct model *model, struct task *task)
{
	end_restraints(model, task, STATE_UNKNOWN);
	close_task(model, task, (struct ending){ 0 });
}

void spans__close_cpu(struct model *model, struct cpu *cpu)
{
	close_cpu(model, cpu, (struct ending){ 0 });
}

void spans__preview_task(struct model *model, struct task *task)
{
	struct span span;

	get_open_span(model, task, (struct ending){ 0 }, &span);
	if (task->scope != SCOPE_NON_TARGET && clip(model, &span))
		report_task(model, task, &span);
	drop_holds(task);
}

void spans__preview_cpu(struct model *model, const struct cpu *cpu)
{
	report_cpu(model, cpu, (struct ending){ 0 });
}

static inline void close_mode(struct model *model, const struct task *task, const struct mode *mode,
			      struct mode_span *span)
{
	span->start_ns = MAX(mode->start_ns, model->from_ns);
	span->end_ns = task_time(model, task);
	span->kind = mode->kind;
	span->number = mode->number;
	if (mode->kind == MODE_SYSCALL)
		span->subject = task->subject;
	span->began = mode->entered && mode->start_ns >= model->from_ns;
	/* A light recording has no whole syscalls. */
	if (mode->kind == MODE_SYSCALL && model__has(model, FAMILY_LIGHT))
		return;
	if (span->began || span->end_ns > span->start_ns)
		model__notify(model, mode_span, task, span);
}

void spans__close_mode(struct model *model, const struct task *task, const struct mode *mode,
		       const struct event *exit)
{
	close_mode(model, task, mode, &(struct mode_span){ .exit = exit });
}

void spans__cut_mode(struct model *model, const struct task *task, const struct mode *mode)
{
	close_mode(model, task, mode, &(struct mode_span){ .cut_by_loss = true });
}
