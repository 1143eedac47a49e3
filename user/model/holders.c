/*
 * Who held a CPU while others waited for it. The run queues follow from the tasks' states, and are
 * kept only while somebody listens. A switch costs the same however many tasks wait: it is noted
 * once, and each waiter is told of its holders when it leaves the queue.
 */
#include "model/internal.h"

/* A wait that spans more timeslices than this gets their sums. */
#define SINGLE_HOLDS_MAX 64

/* A queue that is never empty has its waiters told, and starts afresh, after so many timeslices. */
#define TIMESLICES_MIN	      4096
#define TIMESLICES_PER_WAITER 4

static void add_hold(struct model *model, const struct queueing *stay, struct task *waiter,
		     const struct timeslice *timeslice)
{
	const uint64_t start_ns = MAX(timeslice->start_ns, stay->start_ns);
	const struct hold hold = {
		.start_ns = start_ns,
		.end_ns = timeslice->end_ns,
		.holder = timeslice->holder,
		.cpu = stay->cpu,
		.count = 1,
		.longest_ns = timeslice->end_ns - start_ns,
	};

	if (hold.end_ns > hold.start_ns)
		model__check(model, vec__push(&waiter->holds, hold));
}

static void add_sums(struct model *model, const struct queueing *stay, struct task *waiter,
		     struct timeslices *timeslices, size_t first)
{
	struct hold hold = { .end_ns = timeslices->all.items[first].start_ns,
			     .cpu = stay->cpu,
			     .summed = true };
	struct shares shares;

	model__check(model,
		     timeslices__share_out(timeslices, first, timeslices->all.count, &shares));
	for (const struct share *share = shares.items; share < shares.items + shares.count;
	     share++) {
		hold.start_ns = hold.end_ns;
		hold.end_ns += share->ns;
		hold.holder = share->holder;
		hold.count = share->count;
		hold.longest_ns = share->longest_ns;
		model__check(model, vec__push(&waiter->holds, hold));
	}
}

/* Tells of the waiter's time up to now. The holder, if there is one, has had the CPU last. */
static void tell(struct model *model, struct cpu *cpu, struct waiter *waiter,
		 const struct task *holder)
{
	struct timeslices *timeslices = &cpu->queue.timeslices;
	struct task *task = waiter->task;
	struct queueing stay = {
		.start_ns = MAX(waiter->since_ns, model->from_ns),
		.end_ns = model->now_ns,
		.wait_ns = MAX(task->since_ns, model->from_ns),
		.cpu = cpu - model->cpus,
		.last_holder = holder ? holder->id : TASK_NONE,
	};
	size_t next = waiter->first_timeslice;

	stay.last_ns = MAX(stay.start_ns, cpu->queue.since_ns);
	if (stay.end_ns > stay.start_ns)
		model__notify(model, queued, task, &stay);
	if (!model->keeps_holds)
		return;
	/* The first may have begun before the wait. */
	if (next < timeslices->all.count)
		add_hold(model, &stay, task, &timeslices->all.items[next++]);
	if (timeslices->all.count - next > SINGLE_HOLDS_MAX) {
		add_sums(model, &stay, task, timeslices, next);
		next = timeslices->all.count;
	}
	while (next < timeslices->all.count)
		add_hold(model, &stay, task, &timeslices->all.items[next++]);
	if (holder)
		add_hold(model, &stay, task,
			 &(struct timeslice){ stay.last_ns, stay.end_ns, task_label__of(holder) });
}

void holders__tell_all(struct model *model, struct cpu *cpu)
{
	vec__for_each(&cpu->queue.waiters, waiter) {
		tell(model, cpu, waiter, NULL);
		*waiter = (struct waiter){ waiter->task, model->now_ns, 0 };
	}
	timeslices__empty(&cpu->queue.timeslices);
}

void holders__end_timeslice(struct model *model, struct cpu *cpu, const struct task *holder)
{
	struct run_queue *queue = &cpu->queue;
	struct timeslice timeslice = { MAX(queue->since_ns, model->from_ns), model->now_ns, { 0 } };

	queue->since_ns = model->now_ns;
	if (!holder || timeslice.end_ns <= timeslice.start_ns)
		return;
	timeslice.holder = task_label__of(holder);
	model__notify(model, timeslice, cpu - model->cpus, &timeslice);
	if (!model->keeps_holds)
		return;
	model__check(model, vec__push(&queue->timeslices.all, timeslice));
	if (queue->timeslices.all.count >=
	    TIMESLICES_MIN + TIMESLICES_PER_WAITER * queue->waiters.count)
		holders__tell_all(model, cpu);
}

void holders__enqueue(struct model *model, struct task *task)
{
	struct cpu *cpu = model__cpu(model, task->cpu);
	struct run_queue *queue;

	if (!cpu || task->scope == SCOPE_NON_TARGET)
		return;
	queue = &cpu->queue;
	if (!queue->waiters.count) {
		queue->since_ns = model->now_ns;
		timeslices__empty(&queue->timeslices);
	}
	task->queue_place = (uint32_t)queue->waiters.count;
	model__check(model,
		     vec__push(&queue->waiters, (struct waiter){ task, model->now_ns,
								 queue->timeslices.all.count }));
}

void holders__dequeue(struct model *model, const struct task *task, const struct task *holder)
{
	struct cpu *cpu = model__cpu(model, task->cpu);
	struct waiter *waiter;

	if (!cpu || task->queue_place >= cpu->queue.waiters.count)
		return;
	waiter = &cpu->queue.waiters.items[task->queue_place];
	if (waiter->task != task)
		return;
	tell(model, cpu, waiter, holder ?: cpu->current);
	*waiter = cpu->queue.waiters.items[--cpu->queue.waiters.count];
	waiter->task->queue_place = task->queue_place;
}

void holders__start(struct model *model)
{
	if (model->keeps_queues || (!model->keeps_holds && !model->listeners.queued.count))
		return;
	model->keeps_queues = true;
	tasks__visit(model, holders__join);
}
