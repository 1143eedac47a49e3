/*
 * Follows each goroutine from thread to thread. Its open calls go with it: they are its thread's
 * while it has one, and are put aside in between.
 */
#include "model/families/goroutines.h"

#include <errno.h>

#include "model/internal.h"
#include "model/persistence/codec.h"
#include "model/persistence/restate.h"

typedef VEC(struct goroutine *) goroutine_list_t;

static struct goroutine *running_on(const struct model *model, task_id_t thread)
{
	return hashmap__find(&model->goroutines->running, thread);
}

static struct goroutine *obtain(struct model *model, const struct task *task, uint64_t id)
{
	struct go_process *process = hashmap__obtain(&model->goroutines->processes,
						     task__process(task), sizeof(*process));
	struct goroutine *goroutine =
		process ? hashmap__obtain(&process->goroutines, id, sizeof(*goroutine)) : NULL;

	if (!goroutine)
		model__check(model, -ENOMEM);
	else if (!goroutine->id)
		*goroutine = (struct goroutine){ id, task__process(task), task->id };
	return goroutine;
}

/* The span says how the state has ended. One that was not known has been so from the start. */
static void change(struct model *model, struct goroutine *goroutine, enum goroutine_state state,
		   struct goroutine_span span)
{
	span.start_ns = MAX(goroutine->since_ns, model->from_ns);
	span.end_ns = model->now_ns;
	span.began = goroutine->since_ns >= model->from_ns && goroutine->state != GO_UNKNOWN;
	if (goroutine->state != GO_UNKNOWN && span.end_ns > span.start_ns)
		model__notify(model, goroutine_span, goroutine, &span);
	if (goroutine->calls)
		calls__advance_aside(model, goroutine->calls,
				     goroutine->state == GO_PARKED ? CALL_ASLEEP : CALL_RUNNABLE);
	if (goroutine->state == GO_RUNNING)
		hashmap__remove(&model->goroutines->running, goroutine->thread);
	goroutine->state = state;
	goroutine->since_ns = model->now_ns;
}

/* Only a yield or a preemption takes a goroutine off its thread unseen. */
static void take_off_thread(struct model *model, struct goroutine *goroutine,
			    enum goroutine_state state)
{
	struct task *thread = tasks__find(model, goroutine->thread);

	change(model, goroutine, state, (struct goroutine_span){ .ended = true });
	if (thread)
		goroutine->calls = calls__put_aside(model, thread);
}

/* The calls that the thread has open become the goroutine's, unless that brings its own. */
static void put_on_thread(struct model *model, struct goroutine *goroutine, struct task *task)
{
	struct goroutine *other = running_on(model, task->id);

	if (other == goroutine)
		return;
	if (other)
		take_off_thread(model, other, GO_RUNNABLE);
	if (goroutine->state == GO_RUNNING)
		take_off_thread(model, goroutine, GO_RUNNABLE);
	change(model, goroutine, GO_RUNNING, (struct goroutine_span){ .ended = true });
	goroutine->thread = task->id;
	goroutine->stack = 0;
	model__check(model, hashmap__set(&model->goroutines->running, task->id, goroutine));
	if (goroutine->calls)
		calls__take_up(model, task, goroutine->calls, goroutine->id);
	goroutine->calls = NULL;
}

/* Observers hear of a call with a task, so one that was put aside ends on a borrowed thread. */
static void end_calls(struct model *model, struct goroutine *goroutine, enum call_ending ending)
{
	struct task *task = tasks__find(model, goroutine->thread);

	if (!task || task__is_dead(task))
		task = tasks__find(model, goroutine->process);
	if (task && !task__is_dead(task))
		calls__end_aside(model, task, goroutine->calls, goroutine->id, ending);
	else
		thread_stack__delete(goroutine->calls);
	goroutine->calls = NULL;
}

/* Leaves the goroutine to be freed. */
static void end(struct model *model, struct goroutine *goroutine, enum call_ending ending)
{
	change(model, goroutine, GO_UNKNOWN, (struct goroutine_span){ 0 });
	if (goroutine->calls)
		end_calls(model, goroutine, ending);
}

static void delete_goroutine(void *value)
{
	struct goroutine *goroutine = value;

	thread_stack__delete(goroutine->calls);
	free(goroutine);
}

static void delete_process(void *value)
{
	struct go_process *process = value;

	hashmap__clear(&process->goroutines, delete_goroutine);
	free(process);
}

static void drop(struct model *model, struct goroutine *goroutine)
{
	struct go_process *process = hashmap__find(&model->goroutines->processes,
						   goroutine->process);

	end(model, goroutine, CALL_SKIPPED);
	delete_goroutine(hashmap__remove(&process->goroutines, goroutine->id));
}

/* In order, so that observers cannot tell a restored table from one that grew. */
static void end_process(struct model *model, const struct go_process *process,
			enum call_ending ending)
{
	goroutine_list_t goroutines = { 0 };

	model__check(model, add_values(&goroutines, &process->goroutines));
	vec__for_each(&goroutines, goroutine)
		end(model, *goroutine, ending);
	vec__free(&goroutines);
}

static void clear(struct model *model)
{
	hashmap__clear(&model->goroutines->processes, delete_process);
	hashmap__clear(&model->goroutines->running, NULL);
}

static void end_all(struct model *model, enum call_ending ending)
{
	VEC(struct go_process *) processes = { 0 };

	if (!model->goroutines->processes.count)
		return;
	model__check(model, add_values(&processes, &model->goroutines->processes));
	vec__for_each(&processes, process)
		end_process(model, *process, ending);
	vec__free(&processes);
	clear(model);
}

void goroutines__leave(struct model *model, struct task *task)
{
	struct goroutine *own = running_on(model, task->id);
	struct go_process *process;

	if (own)
		drop(model, own);
	process = task->thread ?
			  NULL :
			  hashmap__remove(&model->goroutines->processes, task__process(task));
	if (!process)
		return;
	end_process(model, process, CALL_SKIPPED);
	delete_process(process);
}

static void park(struct model *model, struct goroutine *goroutine, struct task *task)
{
	put_on_thread(model, goroutine, task);
	take_off_thread(model, goroutine, GO_PARKED);
	goroutine->stack = stacks__take(model, task, STACK_GOROUTINE);
}

/* A goroutine that was not known may have been parked since before the capture. */
static void ready(struct model *model, struct goroutine *goroutine, struct task *task,
		  uint64_t waker)
{
	const struct goroutine_span span = {
		.ended = true,
		.waker = waker,
		.waker_stack = stacks__take(model, task, STACK_GOROUTINE),
	};

	/* The collector stops a goroutine without parking it. */
	if (goroutine->state == GO_RUNNING) {
		take_off_thread(model, goroutine, GO_RUNNABLE);
		return;
	}
	if (goroutine->state == GO_UNKNOWN) {
		goroutine->state = GO_PARKED;
		goroutine->since_ns = model->lost_until_ns[LOSS_MODE];
	}
	if (goroutine->state == GO_PARKED)
		change(model, goroutine, GO_RUNNABLE, span);
}

/* Calls that are open on a thread whose goroutine is not known are none of the next one's. */
static void run(struct model *model, struct goroutine *goroutine, struct task *task)
{
	if (!running_on(model, task->id) && task->calls && task->calls->calls.count)
		calls__flush(model, task, CALL_CUT);
	put_on_thread(model, goroutine, task);
}

static struct task *apply(struct model *model, const struct event *event)
{
	struct task *task = tasks__meet(model, event->task);
	struct goroutine *goroutine;

	if (!task || task__is_dead(task) || task->exiting || !event->goroutine.id)
		return task;
	/* The other half of any step may be among what another CPU is losing. */
	if (model->now_ns < model->loss.mode_ns) {
		if (event->goroutine.step != GOROUTINE_READY)
			calls__flush(model, task, CALL_CUT);
		return task;
	}
	goroutine = obtain(model, task, event->goroutine.id);
	if (!goroutine)
		return task;
	switch (event->goroutine.step) {
	case GOROUTINE_RUN:
		run(model, goroutine, task);
		break;
	case GOROUTINE_PARK:
		park(model, goroutine, task);
		break;
	case GOROUTINE_READY:
		ready(model, goroutine, task, event->goroutine.waker);
		break;
	case GOROUTINE_EXIT:
		calls__flush(model, task, CALL_SKIPPED);
		drop(model, goroutine);
		break;
	case GOROUTINE_RUNNING:
		put_on_thread(model, goroutine, task);
		break;
	}
	return task;
}

static void lose(struct model *model)
{
	end_all(model, CALL_CUT);
	model->lost_until_ns[LOSS_MODE] = model->loss.mode_ns;
}

static void finish(struct model *model)
{
	end_all(model, model->now_ns < model->info->end_ns ? CALL_ONGOING : CALL_SKIPPED);
}

struct visit {
	struct codec *codec;
	struct model *model;
	task_id_t process;
};

VISITS(struct goroutine, 40);
static void visit_goroutine(void *ctx, uint64_t id, void *value)
{
	const struct visit *visit = ctx;
	struct codec *codec = visit->codec;
	struct goroutine *goroutine = value;

	codec__assign(codec, goroutine->id, id);
	codec__assign(codec, goroutine->process, visit->process);
	codec__number(codec, goroutine->thread);
	codec__below(codec, goroutine->state, GO_STATES);
	codec__number(codec, goroutine->stack);
	codec__past(codec, goroutine->since_ns);
	thread_stack__visit(codec, &goroutine->calls);
	codec__require(codec, id != 0);
	if (!codec__restores(codec) || goroutine->state != GO_RUNNING)
		return;
	if (codec__require(codec,
			   !goroutine->calls && !running_on(visit->model, goroutine->thread)) &&
	    hashmap__set(&visit->model->goroutines->running, goroutine->thread, goroutine))
		codec__fail(codec, -ENOMEM);
}

static void visit_process(void *ctx, uint64_t id, void *value)
{
	struct visit *visit = ctx;
	struct go_process *process = value;

	visit->process = (task_id_t)id;
	codec__require(visit->codec, visit->process == id);
	codec__map(visit->codec, &process->goroutines, sizeof(struct goroutine), visit_goroutine,
		   visit);
}

static void visit(struct codec *codec, struct model *model)
{
	codec__map(codec, &model->goroutines->processes, sizeof(struct go_process), visit_process,
		   &(struct visit){ codec, model });
}

/*
 * Only those that have a thread. A wait that began before a flight capture is seen as it ends, and
 * the calls around it as they return, just as when a recording begins.
 */
static int restate(const struct restater *restater, const struct model *model)
{
	VEC(const struct goroutine *) running = { 0 };
	int err = add_values(&running, &model->goroutines->running);

	vec__for_each(&running, goroutine) {
		const struct task *thread = tasks__find(model, (*goroutine)->thread);
		const struct event event = { .type = EV_GOROUTINE,
					     .goroutine = { .id = (*goroutine)->id,
							    .step = GOROUTINE_RUNNING } };

		if (!err && thread && thread->described)
			err = restater__emit(restater, thread->id, event);
	}
	vec__free(&running);
	return err;
}

const struct model_family goroutines_model = {
	.handlers = { [EV_GOROUTINE] = apply },
	.state_size = sizeof(struct goroutines_state),
	.clear = clear,
	.loss_class = LOSS_MODE,
	.lose = lose,
	.finish = finish,
	.first_checkpoint = FIRST_CHECKPOINT_WITH_GOROUTINES,
	.visit = visit,
	.restate = restate,
};
