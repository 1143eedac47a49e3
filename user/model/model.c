/* The model's life, its range, and the way from an event to its handler. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "model/internal.h"

static event_handler *const core_handlers[EV_TYPES] = {
	[EV_SWITCH] = sched__switch,
	[EV_WAKING] = sched__waking,
	[EV_WAKEUP] = sched__wakeup,
	[EV_MIGRATE] = sched__migrate,
	[EV_FORK] = lifecycle__fork,
	[EV_EXEC] = lifecycle__exec,
	[EV_RENAME] = lifecycle__rename,
	[EV_KILLED] = lifecycle__killed,
	[EV_EXIT] = lifecycle__exit,
	[EV_DEAD] = lifecycle__dead,
	[EV_FREE] = lifecycle__free,
	[EV_TASK] = lifecycle__dump,
	[EV_IRQ_ENTER] = modes__interrupt_enter,
	[EV_IRQ_EXIT] = modes__interrupt_exit,
	[EV_VECTOR_ENTER] = modes__interrupt_enter,
	[EV_VECTOR_EXIT] = modes__interrupt_exit,
	[EV_SOFTIRQ_ENTER] = modes__interrupt_enter,
	[EV_SOFTIRQ_OPEN] = modes__interrupt_enter,
	[EV_SOFTIRQ_EXIT] = modes__interrupt_exit,
	[EV_SOFTIRQ_RAISE] = modes__softirq_raise,
	[EV_FAULT_ENTER] = modes__fault_enter,
	[EV_FAULT_EXIT] = modes__fault_exit,
	[EV_TRAP] = modes__trap,
	[EV_SYSCALL_ENTER] = modes__syscall_enter,
	[EV_SYSCALL_EXIT] = modes__syscall_exit,
	[EV_LOSS] = loss__apply,
	[EV_COMMAND] = lifecycle__command,
	[EV_SUBJECT] = modes__subject,
	[EV_GLIMPSE] = glimpses__apply,
	[EV_MAP] = process__map,
	[EV_TITLE] = process__retitle,
	[EV_RAW_STACK] = stacks__note,
	[EV_STACK] = stacks__note,
};

#define LIST_FAMILY(name) &name##_model,
const struct model_family *const model_families[] = { MODEL_FAMILIES(LIST_FAMILY) NULL };

#define MAKE_STATE(name)     model->name = make_state(model, &name##_model);
#define FREE_STATE(name)     free(model->name);
#define FREE_LISTENERS(name) vec__free(&model->listeners.name);
#define ADD_LISTENER(name)  \
	if (observer->name) \
		model__check(model, vec__push(&model->listeners.name, listener));

static void *make_state(struct model *model, const struct model_family *family)
{
	void *state = calloc(1, MAX(family->state_size, 1));

	if (!state)
		model__check(model, -ENOMEM);
	return state;
}

static void add_families(struct model *model)
{
	MODEL_FAMILIES(MAKE_STATE)
	memcpy(model->handlers, core_handlers, sizeof(core_handlers));
	model__for_each_family(family) {
		for (enum event_type type = 0; type < EV_TYPES; type++) {
			if (family->handlers[type])
				model->handlers[type] = family->handlers[type];
		}
	}
}

static void init_cpu(const struct model *model, uint16_t number)
{
	struct cpu *cpu = &model->cpus[number];

	cpu->state = STATE_UNKNOWN;
	cpu->since_ns = model->now_ns;
	cpu->loss = model->loss;
	task__init(&cpu->idle, TASK_IDLE(number), model->now_ns);
	cpu->idle.described = true;
	cpu->idle.kthread = true;
	cpu->idle.cpu = number;
	snprintf(cpu->idle.comm, sizeof(cpu->idle.comm), "swapper/%u", number);
}

int model__new(const struct model_opts *opts, struct model **result)
{
	struct model *model = calloc(1, sizeof(*model));

	if (!model)
		return -ENOMEM;
	model->info = opts->info;
	model->arch = arch__named(opts->info->arch);
	model->now_ns = opts->info->start_ns;
	model->from_ns = MAX(opts->from_ns, opts->info->start_ns);
	model->to_ns = opts->to_ns;
	model->forgets_names = opts->forgets_names;
	/* A capture without switches is one that has lost them all. */
	if (!model__has(model, FAMILY_SCHED))
		model->loss.sched_ns = UINT64_MAX;

	model->cpu_count = MIN(opts->info->cpus, CPUS_MAX);
	model->cpus = calloc(MAX(model->cpu_count, 1), sizeof(*model->cpus));
	add_families(model);
	if (!model->cpus || model->err) {
		MODEL_FAMILIES(FREE_STATE)
		free(model->cpus);
		free(model);
		return -ENOMEM;
	}
	for (unsigned int i = 0; i < model->cpu_count; i++)
		init_cpu(model, i);
	*result = model;
	return 0;
}

void model__delete(struct model *model)
{
	if (!model)
		return;
	tasks__clear(model);
	hashmap__clear(&model->processes, NULL);
	for (unsigned int i = 0; i < model->cpu_count; i++) {
		vec__free(&model->cpus[i].queue.waiters);
		timeslices__free(&model->cpus[i].queue.timeslices);
		calls__free(&model->cpus[i].idle);
	}
	model__for_each_family(family) {
		if (family->clear)
			family->clear(model);
	}
	MODEL_FAMILIES(FREE_STATE)
	MODEL_CALLBACKS(FREE_LISTENERS)
	free(model->cpus);
	free(model);
}

int model__observe(struct model *model, const struct model_observer *observer, void *ctx)
{
	const struct listener listener = { observer, ctx };

	MODEL_CALLBACKS(ADD_LISTENER)
	model->keeps_holds |= observer->wants_holds;
	return model->err;
}

static void sweep(struct model *model)
{
	lifecycle__sweep(model);
	model__for_each_family(family) {
		if (family->sweep)
			family->sweep(model);
	}
}

static inline void apply_event(struct model *model, const struct event *event)
{
	struct task *task;

	model->now_ns = event->time;
	if (model->now_ns > model->sweep_ns)
		sweep(model);
	if (event->type < EV_TYPES && model->handlers[event->type])
		task = model->handlers[event->type](model, event);
	else
		task = tasks__find(model, event->task);
	if (model->now_ns >= model->from_ns)
		model__notify(model, event, event, task);
	if (task && task__is_gone(task))
		tasks__release(model, task);
}

int model__apply(struct model *model, const struct event *events, size_t count)
{
	const uint64_t last_ns = MIN(model->to_ns - 1, model->info->end_ns);

	holders__start(model);
	for (size_t i = 0; i < count && !model->err; i++) {
		const struct event *event = &events[i];
		struct event late;

		/* Time never runs backwards, for the model or for its observers. */
		if (event->time < model->now_ns) {
			late = *event;
			late.time = model->now_ns;
			event = &late;
		}
		if (event->time > last_ns) {
			model->now_ns = MAX(model->now_ns,
					    MIN(time_after(last_ns, 1), model->info->end_ns));
			return 1;
		}
		apply_event(model, event);
	}
	return model->err;
}

static bool look_ahead(struct model *model, const struct event *event)
{
	bool wants_more = false;

	model__for_each_family(family) {
		if (family->look_ahead && family->look_ahead(model, event))
			wants_more = true;
	}
	return wants_more;
}

bool model__look_ahead(struct model *model, const struct event *events, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (events[i].time >= model->now_ns && !look_ahead(model, &events[i]))
			return false;
	}
	return true;
}

int model__preview(struct model *model, uint64_t time_ns)
{
	holders__start(model);
	model->now_ns = MAX(model->now_ns, time_ns);
	for (unsigned int i = 0; i < model->cpu_count; i++) {
		holders__credit(model, &model->cpus[i], model->cpus[i].current);
		holders__tell_all(model, &model->cpus[i]);
		spans__preview_cpu(model, &model->cpus[i]);
	}
	tasks__visit(model, spans__preview_task);
	return model->err;
}

int model__finish(struct model *model)
{
	holders__start(model);
	/* A capture that is still being written has reached as far as its events. */
	if (model->info->end_ns != INFO_UNKNOWN) {
		uint64_t end_ns = MIN(model->to_ns ?: UINT64_MAX, model->info->end_ns);

		model->now_ns = MAX(model->now_ns, end_ns);
	}
	model__for_each_family(family) {
		if (family->finish)
			family->finish(model);
	}
	tasks__visit(model, lifecycle__finish);
	for (unsigned int i = 0; i < model->cpu_count; i++)
		spans__close_cpu(model, &model->cpus[i]);
	for (unsigned int i = model->cpu_count; i-- > 0;)
		lifecycle__finish(model, &model->cpus[i].idle);
	return model->err;
}

const struct task *model__task(const struct model *model, task_id_t id)
{
	return tasks__find(model, id);
}

size_t model__task_count(const struct model *model)
{
	return model->tasks.count;
}

uint64_t model__now(const struct model *model)
{
	return model->now_ns;
}

uint64_t model__lost(const struct model *model)
{
	return model->lost;
}

bool model__has_loss(const struct model *model)
{
	return model->loss_classes;
}

bool model__lost_only_stacks(const struct model *model)
{
	return model->loss_classes &&
	       !(model->loss_classes & ~(1U << LOSS_STACK | 1U << LOSS_MAPPING));
}
