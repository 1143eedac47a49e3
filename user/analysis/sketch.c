#include "analysis/sketch.h"

#include <errno.h>

/* Each has its own, so that a crowd of threads does not blur the few rows of CPUs. */
#define CPUS_BUDGET    250000
#define THREADS_BUDGET 900000
#define PATH_BUDGET    100000
#define LOSSES_MAX     10000

static int on_step(void *ctx, const struct path_step *step)
{
	const struct piece piece = { .state = step->step.state, .task = step->actor->label.id };

	return strips__add(ctx, 0, step->step.start_ns, step->step.end_ns, &piece);
}

static int trace_path(struct sketch *sketch)
{
	struct path path = { sketch->replay };
	int err = path_query__of_command(&path.query, sketch->replay);

	if (err || path.query.subject == TASK_NONE)
		return err;
	err = explanation__make(&sketch->explanation, sketch->replay, &path.query);
	err = err ?: strips__add_rows(&sketch->path, 1);
	err = err ?: path__walk(&path, on_step, &sketch->path);
	path__clear(&path);
	return err;
}

static int by_interest(const void *left, const void *right, void *on_path)
{
	const struct thread_row *a = left, *b = right;
	int order = COMPARE(hashmap__find_number(on_path, b->label.id),
			    hashmap__find_number(on_path, a->label.id));

	order = order ?: COMPARE(state_times__on_cpu(&b->times), state_times__on_cpu(&a->times));
	return order ?: COMPARE(a->label.id, b->label.id);
}

static int choose_threads(struct sketch *sketch)
{
	struct hashmap on_path = { 0 };
	int err = thread_list__collect(&sketch->list, sketch->replay);
	const size_t count = MIN(sketch->list.rows.count, SKETCH_THREADS_MAX);

	vec__for_each(&sketch->path.rows, strip) {
		vec__for_each(&strip->pieces, piece)
			err = err ?: hashmap__set_number(&on_path, piece->task, 1);
	}
	if (count)
		qsort_r(sketch->list.rows.items, sketch->list.rows.count, sizeof(struct thread_row),
			by_interest, &on_path);
	hashmap__clear(&on_path, NULL);
	for (uint32_t i = 0; !err && i < count; i++)
		err = hashmap__set_number(&sketch->row_of_task, sketch->list.rows.items[i].label.id,
					  i + 1);
	return err ?: strips__add_rows(&sketch->threads, count);
}

static int on_task_span(void *ctx, const struct task *task, const struct span *span)
{
	struct sketch *sketch = ctx;
	const uint32_t row = hashmap__find_number(&sketch->row_of_task, task->id);
	struct piece piece = { .state = span->state, .stack = span->stack, .cpu = task->cpu };

	if (!row)
		return 0;
	piece.call = (struct call){ SYSCALL_NONE, span->subject };
	if (state__is_wait(span->state) && task->depth) {
		piece.in_fault = task->modes[task->depth - 1].kind == MODE_TRAP;
		if (task__in_syscall(task))
			piece.call.syscall = task->modes[0].number;
	}
	piece.device = span->device;
	piece.woken = span->waker;
	if (span->waker)
		piece.waker = *span->waker;
	return strips__add(&sketch->threads, row - 1, span->start_ns, span->end_ns, &piece);
}

static int on_cpu_span(void *ctx, unsigned int cpu, const struct span *span)
{
	struct sketch *sketch = ctx;

	return strips__add(&sketch->cpus, cpu, span->start_ns, span->end_ns,
			   &(struct piece){ .state = span->state });
}

static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	struct sketch *sketch = ctx;
	const struct replay *replay = sketch->replay;
	struct lost_span span, *last;

	(void)task;
	if (event->type != EV_LOSS)
		return 0;
	span.start_ns = MIN(event->time, replay->to_ns);
	span.end_ns = span.start_ns + MIN(event->loss.span_ns, replay->to_ns - span.start_ns);
	if (!sketch->losses.count)
		return vec__push(&sketch->losses, span);
	last = &sketch->losses.items[sketch->losses.count - 1];
	if (span.start_ns > last->end_ns + (replay->to_ns - replay->from_ns) / LOSSES_MAX)
		return vec__push(&sketch->losses, span);
	last->end_ns = MAX(last->end_ns, span.end_ns);
	return 0;
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct sketch *sketch = ctx;
	struct task_label *label = hashmap__obtain(&sketch->labels, task->id, sizeof(*label));

	if (!label)
		return -ENOMEM;
	*label = task_label__of(task);
	return 0;
}

int sketch__make(struct sketch *sketch, struct replay *replay)
{
	static const struct model_observer observer = {
		.event = on_event,
		.task_span = on_task_span,
		.cpu_span = on_cpu_span,
		.task_done = on_task_done,
	};
	int err;

	*sketch = (struct sketch){
		.replay = replay,
		.cpus.budget = CPUS_BUDGET,
		.threads.budget = THREADS_BUDGET,
		.path.budget = PATH_BUDGET,
	};
	err = replay__load_stacks(replay);
	err = err ?: trace_path(sketch);
	err = err ?: choose_threads(sketch);
	err = err ?: strips__add_rows(&sketch->cpus, replay->info->cpus);
	return err ?: replay__run(replay, &observer, sketch);
}

void sketch__clear(struct sketch *sketch)
{
	strips__clear(&sketch->cpus);
	strips__clear(&sketch->threads);
	strips__clear(&sketch->path);
	explanation__clear(&sketch->explanation);
	vec__free(&sketch->list.rows);
	vec__free(&sketch->losses);
	hashmap__clear(&sketch->row_of_task, NULL);
	hashmap__clear(&sketch->labels, free);
}

const struct task_label *sketch__label(const struct sketch *sketch, task_id_t task)
{
	return hashmap__find(&sketch->labels, task);
}
