/*
 * Who held a CPU while others waited for it. The run queues follow from the tasks' states, and
 * are kept only while somebody listens.
 */
#include "model/internal.h"

static void report(struct model *model, const struct cpu *cpu, struct waiter *waiter,
		   const struct task *holder)
{
	const struct hold hold = {
		.start_ns = MAX(waiter->since_ns, model->from_ns),
		.end_ns = model->now_ns,
		.wait_ns = MAX(waiter->task->since_ns, model->from_ns),
		.holder = holder,
		.cpu = cpu - model->cpus,
	};

	if (holder && hold.end_ns > hold.start_ns)
		model__notify(model, held, waiter->task, &hold);
	waiter->since_ns = model->now_ns;
}

void holders__credit_all(struct model *model, struct cpu *cpu, const struct task *holder)
{
	vec__for_each(&cpu->waiters, waiter)
		report(model, cpu, waiter, holder);
}

void holders__enqueue(struct model *model, struct task *task)
{
	struct cpu *cpu = model__cpu(model, task->cpu);

	if (cpu && task->scope != SCOPE_STRANGER)
		model__check(model,
			     vec__push(&cpu->waiters, (struct waiter){ task, model->now_ns }));
}

void holders__dequeue(struct model *model, const struct task *task, const struct task *holder)
{
	struct cpu *cpu = model__cpu(model, task->cpu);

	if (!cpu)
		return;
	vec__for_each(&cpu->waiters, waiter) {
		if (waiter->task == task) {
			report(model, cpu, waiter, holder ?: cpu->current);
			*waiter = cpu->waiters.items[--cpu->waiters.count];
			return;
		}
	}
}

void holders__start(struct model *model)
{
	if (model->keeps_queues || !model->listeners.held.count)
		return;
	model->keeps_queues = true;
	tasks__visit(model, holders__join);
}
