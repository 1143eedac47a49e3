/*
 * The one list of what a model holds. Each visitor both saves and restores its struct, and refuses
 * values that the rest of the model could not bear.
 */
#include "model/checkpoint.h"

#include <errno.h>

#include "model/codec.h"
#include "model/internal.h"

/* A field that hides in padding gets past this, but not past tests/harness/models.c. */
#define VISITS(type, size)                     \
	_Static_assert(sizeof(type) == (size), \
		       #type " has changed: visit the new field, and raise CHECKPOINT_VERSION")

struct walk {
	struct codec codec;
	struct model *model;
	struct shared_set processes, spaces;
};

VISITS(struct mapping, 32);
static void visit_mappings(struct codec *codec, struct unwind_space *space)
{
	uint64_t end = 0;

	codec__vec(codec, &space->mappings);
	vec__for_each(&space->mappings, mapping) {
		codec__assign(codec, mapping->start,
			      end + codec__pass(codec, mapping->start - end));
		codec__assign(codec, mapping->end,
			      mapping->start + codec__pass(codec, mapping->end - mapping->start));
		codec__number(codec, mapping->offset);
		codec__number(codec, mapping->binary);
		codec__require(codec, end <= mapping->start && mapping->start < mapping->end);
		end = mapping->end;
	}
}

/* What libunwind has learnt of it is only a cache. */
VISITS(struct address_space, 48);
static void visit_space(struct walk *walk, struct address_space **holder)
{
	struct codec *codec = &walk->codec;

	if (codec__shared(codec, &walk->spaces, *holder)) {
		codec__past(codec, (*holder)->valid_since_ns);
		visit_mappings(codec, &(*holder)->unwind);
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

VISITS(struct process, 40);
static void visit_process(struct walk *walk, struct process *process)
{
	struct codec *codec = &walk->codec;

	codec__number(codec, process->group);
	codec__number(codec, process->id);
	codec__strings(codec, &process->command, &process->command_size);
	codec__number(codec, process->args_cut);
	codec__number(codec, process->has_leader);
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

VISITS(struct waker, 20);
static void visit_waker(struct codec *codec, struct waker *waker)
{
	codec__number(codec, waker->task);
	codec__below(codec, waker->context, CONTEXT_SOFTIRQ + 1);
	codec__number(codec, waker->number);
	codec__number(codec, waker->device);
	codec__number(codec, waker->stack);
}

VISITS(struct noted_stack, 16);
static void visit_stacks(struct codec *codec, struct task *task)
{
	codec__number(codec, task->stack);
	codec__past(codec, task->noted.time_ns);
	codec__number(codec, task->noted.stack);
	codec__below(codec, task->noted.reason, STACK_WAKE + 1);
}

/* Its clock and its callees_ns count within a range, and so are 0 where a replay resumes. */
VISITS(struct open_call, 96);
static void visit_call(struct codec *codec, struct open_call *call)
{
	codec__past(codec, call->start_ns);
	codec__number(codec, call->from);
	codec__number(codec, call->to);
	codec__number(codec, call->sp);
	codec__number(codec, call->detour);
	codec__number(codec, call->function);
	codec__number(codec, call->flags);
}

VISITS(struct thread_stack, 192);
static void visit_calls(struct codec *codec, struct task *task)
{
	struct thread_stack *stack;

	if (codec__pass(codec, !!task->calls) && codec__restores(codec))
		task->calls = codec__allocate(codec, 1, sizeof(*task->calls));
	stack = task->calls;
	if (!stack)
		return;
	codec__past(codec, stack->now_ns);
	codec__number(codec, stack->runs);
	codec__number(codec, stack->running);
	codec__number(codec, stack->gapped);
	codec__number(codec, stack->highest_sp);
	codec__past(codec, stack->root.start_ns);
	codec__vec(codec, &stack->calls);
	codec__require(codec, stack->calls.count <= CALL_DEPTH_MAX);
	codec__require(codec, !stack->calls.count || (stack->running && !task__is_dead(task)));
	vec__for_each(&stack->calls, call)
		visit_call(codec, call);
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
	visit_calls(codec, task);
	codec__number(codec, task->request_device);
	codec__number(codec, task->requests);
	codec__number(codec, task->wait_device);
	codec__number(codec, task->modes_known);
	codec__below(codec, task->depth, MODE_DEPTH + 1);
	for (unsigned int i = 0; i < task->depth; i++)
		visit_mode(codec, &task->modes[i]);
	codec__number(codec, task->subject.futex);
	codec__number(codec, task->subject.file);
	codec__below(codec, task->state, STATES);
	codec__past(codec, task->since_ns);
	codec__number(codec, task->began);
	if (codec__restores(codec))
		restore_place(walk, task);
}

VISITS(struct task, 488);
static void visit_task(void *ctx, uint64_t id, void *value)
{
	struct walk *walk = ctx;
	struct task *task = value;

	codec__assign(&walk->codec, task->id, id);
	codec__require(&walk->codec, task->id != TASK_NONE && !TASK_IS_IDLE(task->id));
	visit_identity(walk, task);
	visit_life(&walk->codec, task);
	visit_activity(walk, task);
}

VISITS(struct loss_ends, 16);
static void visit_loss(struct codec *codec, struct loss_ends *loss)
{
	codec__number(codec, loss->sched_ns);
	codec__number(codec, loss->mode_ns);
}

VISITS(struct cpu, 144 + sizeof(struct task));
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

/* Its counts follow from the requests. */
VISITS(struct device, 40);
static void visit_device(void *ctx, uint64_t id, void *value)
{
	struct codec *codec = &((struct walk *)ctx)->codec;
	struct device *device = value;

	codec__assign(codec, device->id, id);
	codec__below(codec, device->state, DEVICE_STATES);
	codec__past(codec, device->since_ns);
}

VISITS(struct request, 32);
static void visit_request(void *ctx, uint64_t id, void *value)
{
	struct walk *walk = ctx;
	struct codec *codec = &walk->codec;
	struct request *request = value;
	struct device *device;

	codec__assign(codec, request->id, id);
	codec__past(codec, request->issue_ns);
	codec__number(codec, request->device);
	codec__number(codec, request->bytes);
	codec__number(codec, request->owner);
	codec__below(codec, request->op, BLOCK_OPS);
	codec__number(codec, request->depth);

	device = hashmap__find(&walk->model->devices, request->device);
	codec__require(codec, device);
	if (device && codec__restores(codec)) {
		device->in_flight[request->op]++;
		device->depth++;
	}
}

/* The range, the loss within it, the listeners and their run queues belong to one replay. */
VISITS(struct model, 440);
static void visit_model(struct walk *walk)
{
	struct codec *codec = &walk->codec;
	struct model *model = walk->model;

	codec__number(codec, model->now_ns);
	codec__require(codec,
		       model->info->start_ns <= model->now_ns && model->now_ns < model->from_ns);
	codec->now_ns = model->now_ns;
	visit_loss(codec, &model->loss);
	codec__number(codec, model->lifecycle_loss_ns);
	codec__number(codec, model->block_loss_ns);
	codec__past(codec, model->dump_ns);
	codec__number(codec, model->sweep_ns);

	codec__require(codec, codec__pass(codec, model->cpu_count) == model->cpu_count);
	for (unsigned int i = 0; i < model->cpu_count; i++)
		visit_cpu(walk, &model->cpus[i]);
	codec__map(codec, &model->tasks, sizeof(struct task), visit_task, walk);
	codec__map(codec, &model->devices, sizeof(struct device), visit_device, walk);
	codec__map(codec, &model->requests, sizeof(struct request), visit_request, walk);
}

static int walk_model(struct model *model, struct codec codec)
{
	struct walk walk = { codec, model };

	if (codec__pass(&walk.codec, CHECKPOINT_VERSION) != CHECKPOINT_VERSION)
		return walk.codec.err ?: -ENOTSUP;
	visit_model(&walk);
	codec__require(&walk.codec, !walk.codec.left);
	shared_set__clear(&walk.processes);
	shared_set__clear(&walk.spaces);
	return walk.codec.err;
}

int model__save(const struct model *model, struct strbuf *out)
{
	return walk_model((struct model *)model, (struct codec){ .out = out }) ?: out->err;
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
