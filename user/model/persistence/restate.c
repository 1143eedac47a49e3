#include "model/persistence/restate.h"

#include <errno.h>
#include <string.h>

#include "base/strbuf.h"
#include "model/internal.h"

struct restater {
	const struct model *model;
	uint64_t time_ns;
	event_taker *take;
	void *ctx;
	struct hashmap processes; /* that have had their turn */
	struct strbuf text;
};

int restater__emit(const struct restater *restater, task_id_t task, struct event event)
{
	event.time = restater->time_ns;
	event.task = task;
	event.cpu = CPU_NONE;
	return restater->take(restater->ctx, &event);
}

/* A loss that reaches past the time goes on. Its events were counted where it began. */
static int restate_loss(const struct restater *restater, unsigned int cpu, enum loss_class class,
			uint64_t until_ns)
{
	const struct event event = {
		.time = restater->time_ns,
		.cpu = (uint16_t)cpu,
		.type = EV_LOSS,
		.loss = { .span_ns = until_ns - restater->time_ns, .class = class },
	};

	if (until_ns <= restater->time_ns || until_ns == UINT64_MAX)
		return 0;
	return restater->take(restater->ctx, &event);
}

static struct ev_task describe(const struct task *task)
{
	struct ev_task info = {
		.cgroup = task->cgroup,
		.parent = task->parent,
		.group = task->process ? task->process->group : 0,
		.pid = task->pid,
		.tid = task->tid,
		.ppid = task->ppid,
		.ns_pid = task->ns_pid,
		.ns_tid = task->ns_tid,
		.switches = task->switches,
		.syscall = SYSCALL_NONE,
		.task_cpu = task->cpu,
		.state = task->sched,
		.scope = task->scope,
		.flags = (task->kthread ? TASK_KTHREAD : 0) | (task->thread ? TASK_THREAD : 0) |
			 (task->exiting ? TASK_EXITING : 0) | (task->iowait ? TASK_IOWAIT : 0),
	};

	for (const struct mode *mode = task->modes; mode < task->modes + task->depth; mode++) {
		if (mode->kind == MODE_SYSCALL)
			info.syscall = (uint16_t)mode->number;
		else if (mode->kind == MODE_TRAP)
			info.flags |= TASK_IN_FAULT;
	}
	return info;
}

static int restate_command(struct restater *restater, const struct task *task)
{
	const struct process *process = task->process;
	struct strbuf *text = &restater->text;

	text->size = 0;
	strbuf__add(text, task->comm, strlen(task->comm) + 1);
	strbuf__add(text, process->command, process->command_size);
	if (text->err)
		return text->err;
	return restater__emit(restater, task->id,
			      (struct event){
				      .type = EV_COMMAND,
				      .text = text->data,
				      .text_size = (uint32_t)text->size,
				      .command.args_cut = process->args_cut,
			      });
}

static int restate_title(const struct restater *restater, const struct task *task,
			 const char *title)
{
	return restater__emit(restater, task->id,
			      (struct event){
				      .type = EV_TITLE,
				      .text = title,
				      .text_size = (uint32_t)strlen(title) + 1,
			      });
}

static int restate_process(struct restater *restater, const struct task *task)
{
	int err = hashmap__set(&restater->processes, task->process->id, task->process);

	if (!err && task->process->command)
		err = restate_command(restater, task);
	if (!err && *task->process->title)
		err = restate_title(restater, task, task->process->title);
	mappings__for_each(&task->space->mappings, mapping) {
		const struct ev_map map = { mapping->start, mapping->end - mapping->start,
					    mapping->offset, mapping->binary };

		if (!err)
			err = restater__emit(restater, task->id,
					     (struct event){ .type = EV_MAP, .map = map });
	}
	return err;
}

static int restate_subject(const struct restater *restater, const struct task *task)
{
	struct event event = { .type = EV_SUBJECT, .subject = resource__to_event(&task->subject) };

	event.subject.sp = task->sp;
	return restater__emit(restater, task->id, event);
}

static int restate_task(struct restater *restater, const struct task *task)
{
	int err = restater__emit(restater, task->id,
				 (struct event){
					 .type = EV_TASK,
					 .text = task->comm,
					 .text_size = (uint32_t)strlen(task->comm) + 1,
					 .info = describe(task),
				 });

	if (!err && (task->subject.kind != RESOURCE_NONE || task->sp))
		err = restate_subject(restater, task);
	if (!err && task__is_named_after(task, task->long_name))
		err = restate_title(restater, task, task->long_name);
	if (!err && task->process && !task__is_dead(task) &&
	    !hashmap__find(&restater->processes, task->process->id))
		err = restate_process(restater, task);
	return err;
}

static int restate_cpu(struct restater *restater, unsigned int number)
{
	const struct cpu *cpu = &restater->model->cpus[number];
	int err = restate_loss(restater, number, LOSS_SCHED, cpu->loss.sched_ns);

	if (!err)
		err = restate_loss(restater, number, LOSS_MODE, cpu->loss.mode_ns);
	if (!err && cpu->current == &cpu->idle)
		err = restate_task(restater, &cpu->idle);
	return err;
}

/*
 * No dump tells of an interrupt, and an exit without its entry would cost the task its mode. So one
 * that is under way is entered again, and counts in this capture.
 */
static int restate_interrupts(const struct restater *restater, unsigned int cpu)
{
	static const enum event_type entries[MODE_KINDS] = {
		[MODE_SOFTIRQ] = EV_SOFTIRQ_ENTER,
		[MODE_IRQ] = EV_IRQ_ENTER,
		[MODE_VECTOR] = EV_VECTOR_ENTER,
	};
	const struct task *task = restater->model->cpus[cpu].current;
	int err = 0;

	for (unsigned int i = 0; !err && task && i < task->depth; i++) {
		const struct event event = {
			.time = restater->time_ns,
			.task = task->id,
			.cpu = (uint16_t)cpu,
			.type = entries[task->modes[i].kind],
			.irq.number = task->modes[i].number,
		};

		err = event.type ? restater->take(restater->ctx, &event) : 0;
	}
	return err;
}

int model__restate(const struct model *model, uint64_t time_ns, event_taker *take, void *ctx)
{
	struct restater restater = { model, time_ns, take, ctx };
	uint64_t *serials = hashmap__sorted_keys(&model->tasks);
	int err = serials ? 0 : -ENOMEM;

	for (unsigned int cpu = 0; !err && cpu < model->cpu_count; cpu++)
		err = restate_cpu(&restater, cpu);
	for (size_t i = 0; !err && i < model->tasks.count; i++) {
		const struct task *task = hashmap__find(&model->tasks, serials[i]);

		err = task->described ? restate_task(&restater, task) : 0;
	}
	for (unsigned int cpu = 0; !err && cpu < model->cpu_count; cpu++)
		err = restate_interrupts(&restater, cpu);
	model__for_each_family(family) {
		if (!err && family->lose)
			err = restate_loss(&restater, CPU_NONE, family->loss_class,
					   model->lost_until_ns[family->loss_class]);
		if (!err && family->restate)
			err = family->restate(&restater, model);
	}
	free(serials);
	hashmap__clear(&restater.processes, NULL);
	strbuf__free(&restater.text);
	return err;
}
