/*
 * The list of what the model's core holds; each family has its own. A visitor both saves and
 * restores its struct, and refuses values that the rest of the model could not bear.
 */
#include "model/persistence/checkpoint.h"

#include <errno.h>

#include "model/internal.h"
#include "model/persistence/codec.h"

/* What the model has for each class, type, callback and family is no state of its core. */
#define LISTENERS_SIZE(name) +sizeof(VEC(int))
#define POINTER_SIZE(name)   +sizeof(void *)
#define SIZE_OF_TABLES                                                                      \
	(sizeof(uint64_t) * LOSS_CLASSES + sizeof(event_handler *) *                        \
						   EV_TYPES MODEL_CALLBACKS(LISTENERS_SIZE) \
							   MODEL_FAMILIES(POINTER_SIZE))

struct walk {
	struct codec codec;
	struct model *model;
	struct shared_set processes, spaces;
};

static bool is_saved(const struct codec *codec, const struct model_family *family)
{
	return codec->version >= family->first_checkpoint;
}

VISITS(struct mapping, 32);
static void visit_mappings(struct codec *codec, struct mappings *space)
{
	const size_t count = codec__pass_count(codec, mappings__count(space));
	uint64_t end = 0;

	for (size_t i = 0; i < count && !codec->err; i++) {
		struct mapping mapping = { 0 };

		if (!codec__restores(codec))
			mapping = *mappings__next(space, end);
		codec__assign(codec, mapping.start, end + codec__pass(codec, mapping.start - end));
		codec__assign(codec, mapping.end,
			      mapping.start + codec__pass(codec, mapping.end - mapping.start));
		codec__number(codec, mapping.offset);
		codec__number(codec, mapping.binary);
		codec__require(codec, end <= mapping.start && mapping.start < mapping.end);
		if (codec__restores(codec) && !codec->err)
			codec->err = MIN(mappings__map(space, &mapping), 0);
		end = mapping.end;
	}
}

VISITS(struct address_space, 40);
static void visit_space(struct walk *walk, struct address_space **holder)
{
	struct codec *codec = &walk->codec;

	if (codec__shared(codec, &walk->spaces, *holder)) {
		codec__past(codec, (*holder)->valid_since_ns);
		visit_mappings(codec, &(*holder)->mappings);
	}
	codec__require(codec, *holder);
}

/* Whether later threads of its group find this process. */
static void visit_group(struct walk *walk, struct process *process)
{
	struct codec *codec = &walk->codec;
	struct hashmap *groups = &walk->model->processes;

	if (codec__pass(codec, hashmap__find(groups, process->group) == process) &&
	    codec__restores(codec) && hashmap__set(groups, process->group, process))
		codec__fail(codec, -ENOMEM);
}

VISITS(struct process, 104);
static void visit_process(struct walk *walk, struct process *process)
{
	struct codec *codec = &walk->codec;

	codec__number(codec, process->group);
	codec__number(codec, process->id);
	codec__strings(codec, &process->command, &process->command_size);
	codec__number(codec, process->args_cut);
	codec__number(codec, process->has_leader);
	if (codec->version >= 5)
		codec__string(codec, process->title, sizeof(process->title));
	visit_space(walk, &process->space);
	visit_group(walk, process);
}

VISITS(struct task_name, 32);
static void visit_name(struct codec *codec, struct task_name *name)
{
	codec__past(codec, name->time_ns);
	codec__string(codec, name->name, sizeof(name->name));
	codec__number(codec, name->exec);
}

VISITS(struct mode, 24);
static void visit_mode(struct codec *codec, struct mode *mode)
{
	codec__past(codec, mode->start_ns);
	codec__number(codec, mode->number);
	codec__below(codec, mode->kind, MODE_KINDS);
	codec__number(codec, mode->entered);
}

VISITS(struct waker, 24);
static void visit_waker(struct codec *codec, struct waker *waker)
{
	codec__number(codec, waker->task);
	codec__below(codec, waker->context, CONTEXT_SOFTIRQ + 1);
	codec__number(codec, waker->number);
	codec__number(codec, waker->device);
	codec__number(codec, waker->stack);
	if (codec->version >= 4)
		codec__number(codec, waker->sender);
}

VISITS(struct resource, 16);
static void visit_resource(struct codec *codec, struct resource *resource)
{
	struct ev_subject subject = resource__to_event(resource);

	codec__number(codec, subject.futex);
	codec__number(codec, subject.file);
	if (codec->version >= 6)
		codec__number(codec, subject.endpoint);
	if (codec__restores(codec))
		*resource = resource__from_event(&subject);
}

VISITS(struct noted_stack, 16);
static void visit_stacks(struct codec *codec, struct task *task)
{
	codec__number(codec, task->stack);
	codec__past(codec, task->noted.time_ns);
	codec__number(codec, task->noted.stack);
	codec__below(codec, task->noted.reason, STACK_GOROUTINE + 1);
}

static void visit_identity(struct walk *walk, struct task *task)
{
	struct codec *codec = &walk->codec;

	codec__number(codec, task->parent);
	codec__below(codec, task->scope, SCOPE_TARGET + 1);
	codec__number(codec, task->described);
	codec__number(codec, task->kthread);
	codec__number(codec, task->thread);
	codec__number(codec, task->pid);
	codec__number(codec, task->tid);
	codec__number(codec, task->ppid);
	codec__number(codec, task->ns_pid);
	codec__number(codec, task->ns_tid);
	codec__number(codec, task->cgroup);
	codec__string(codec, task->comm, sizeof(task->comm));
	codec__vec(codec, &task->names);
	vec__for_each(&task->names, name)
		visit_name(codec, name);
	if (codec__shared(codec, &walk->processes, task->process))
		visit_process(walk, task->process);
	if (task->process)
		visit_space(walk, &task->space);
}

static void visit_life(struct codec *codec, struct task *task)
{
	codec__past(codec, task->start_ns);
	codec__past(codec, task->exit_ns);
	codec__past(codec, task->dead_ns);
	codec__past(codec, task->free_ns);
	codec__number(codec, task->exit.code);
	codec__number(codec, task->exit.signal);
	codec__number(codec, task->exiting);
	codec__number(codec, task->freed);
	codec__past(codec, task->first_ns);
	codec__past(codec, task->last_ns);
}

/* A CPU's current task is not stored, but follows from the tasks. */
static void restore_place(struct walk *walk, struct task *task)
{
	struct cpu *cpu = model__cpu(walk->model, task->cpu);
	struct codec *codec = &walk->codec;

	codec__require(codec, cpu || task->cpu == CPU_NONE);
	codec__require(codec, !task__is_dead(task) || task->state == STATE_UNKNOWN);
	if (task->sched != SCHED_ON_CPU)
		return;
	if (cpu && !cpu->current)
		cpu->current = task;
	else
		codec__fail(codec, -EBADMSG);
}

/* The part of a task that changes in idle tasks too. */
static void visit_activity(struct walk *walk, struct task *task)
{
	struct codec *codec = &walk->codec;

	codec__past(codec, task->seen_ns);
	codec__below(codec, task->sched, SCHED_DEAD + 1);
	codec__number(codec, task->cpu);
	codec__number(codec, task->iowait);
	codec__number(codec, task->counted);
	codec__number(codec, task->switches);
	codec__number(codec, task->woken);
	visit_waker(codec, &task->waker);
	visit_stacks(codec, task);
	if (codec->version >= 4)
		codec__past(codec, task->sent_ns);
	model__for_each_family(family) {
		if (family->visit_task && is_saved(codec, family))
			family->visit_task(codec, task);
	}
	codec__number(codec, task->modes_known);
	codec__below(codec, task->depth, MODE_DEPTH + 1);
	for (unsigned int i = 0; i < task->depth; i++)
		visit_mode(codec, &task->modes[i]);
	visit_resource(codec, &task->subject);
	if (codec->version >= 5)
		codec__number(codec, task->sp);
	codec__below(codec, task->state, STATES);
	codec__past(codec, task->since_ns);
	codec__number(codec, task->began);
	if (codec__restores(codec))
		restore_place(walk, task);
}

VISITS(struct task, 648);
static void visit_task(void *ctx, uint64_t id, void *value)
{
	struct walk *walk = ctx;
	struct task *task = value;

	codec__assign(&walk->codec, task->id, id);
	codec__require(&walk->codec, task->id != TASK_NONE && !TASK_IS_IDLE(task->id));
	visit_identity(walk, task);
	if (walk->codec.version >= 7)
		codec__string(&walk->codec, task->long_name, sizeof(task->long_name));
	visit_life(&walk->codec, task);
	visit_activity(walk, task);
}

VISITS(struct loss_ends, 16);
static void visit_loss(struct codec *codec, struct loss_ends *loss)
{
	codec__number(codec, loss->sched_ns);
	codec__number(codec, loss->mode_ns);
}

VISITS(struct cpu, 120 + sizeof(struct task) + sizeof(struct run_queue));
static void visit_cpu(struct walk *walk, struct cpu *cpu)
{
	struct codec *codec = &walk->codec;

	codec__below(codec, cpu->state, STATES);
	codec__number(codec, cpu->began);
	codec__past(codec, cpu->since_ns);
	visit_loss(codec, &cpu->loss);
	for (unsigned int i = 0; i < SOFTIRQS; i++)
		codec__past(codec, cpu->raised_ns[i]);
	visit_activity(walk, &cpu->idle);
}

/* The range, the loss within it, the listeners and their run queues belong to one replay. */
VISITS(struct model, 168 + SIZE_OF_TABLES);
static void visit_model(struct walk *walk)
{
	struct codec *codec = &walk->codec;
	struct model *model = walk->model;

	codec__number(codec, model->now_ns);
	codec__require(codec,
		       model->info->start_ns <= model->now_ns && model->now_ns < model->from_ns);
	codec->now_ns = model->now_ns;
	visit_loss(codec, &model->loss);
	codec__number(codec, model->lost_until_ns[LOSS_LIFECYCLE]);
	model__for_each_family(family) {
		if (family->lose && is_saved(codec, family))
			codec__number(codec, model->lost_until_ns[family->loss_class]);
	}
	codec__past(codec, model->dump_ns);
	codec__number(codec, model->sweep_ns);

	codec__require(codec, codec__pass(codec, model->cpu_count) == model->cpu_count);
	for (unsigned int i = 0; i < model->cpu_count; i++)
		visit_cpu(walk, &model->cpus[i]);
	codec__map(codec, &model->tasks, sizeof(struct task), visit_task, walk);
	model__for_each_family(family) {
		if (family->visit && is_saved(codec, family))
			family->visit(codec, model);
	}
}

static int walk_model(struct model *model, struct codec codec)
{
	struct walk walk = { codec, model };

	walk.codec.version = codec__pass(&walk.codec, CHECKPOINT_VERSION);
	if (walk.codec.version < CHECKPOINT_VERSION_MIN ||
	    walk.codec.version > CHECKPOINT_VERSION) {
		if (walk.codec.err)
			return walk.codec.err;
		return -ENOTSUP;
	}
	visit_model(&walk);
	codec__require(&walk.codec, !walk.codec.left);
	shared_set__clear(&walk.processes);
	shared_set__clear(&walk.spaces);
	return walk.codec.err;
}

int model__save(const struct model *model, struct strbuf *out)
{
	int err;

	err = walk_model((struct model *)model, (struct codec){ .out = out });
	if (err)
		return err;
	return out->err;
}

int model__restore(const struct model_opts *opts, const void *checkpoint, size_t size,
		   struct model **result)
{
	struct model *model;
	int err = model__new(opts, &model);

	if (err)
		return err;
	err = walk_model(model, (struct codec){ .in = checkpoint, .left = size });
	if (err)
		model__delete(model);
	else
		*result = model;
	return err;
}
