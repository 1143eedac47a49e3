#include "seal/life_lister.h"

#include <string.h>

static int add(struct life_lister *lister, struct life_entry life, uint64_t first_ns)
{
	life_list_t *lives = &lister->lives;

	life.first = life_slice_at(lister->info, first_ns);
	life.last = life_slice_at(lister->info, model__now(lister->model));
	if (lives->count > LIVES_MAX ||
	    (lives->count && !memcmp(&lives->items[lives->count - 1], &life, sizeof(life))))
		return 0;
	return vec__push(lives, life);
}

static int on_task_done(void *ctx, const struct task *task)
{
	return add(ctx, (struct life_entry){ task->id, task->tid, task->pid }, task->first_ns);
}

/* An exec gives any other thread its leader's id. */
static int on_program_done(void *ctx, const struct task *task)
{
	return task->tid != task->pid ? on_task_done(ctx, task) : 0;
}

/* An event can name a task that the model does not have, as a late free does. */
static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	if (task || event->task == TASK_NONE)
		return 0;
	return add(ctx, (struct life_entry){ event->task }, event->time);
}

int life_lister__begin(struct life_lister *lister)
{
	static const struct model_observer observer = { .event = on_event,
							.program_done = on_program_done,
							.task_done = on_task_done };

	return model__observe(lister->model, &observer, lister);
}

int life_lister__write(struct life_lister *lister, struct capture_writer *writer)
{
	const int err = model__finish(lister->model);

	if (err || model__has_loss(lister->model) || lister->lives.count > LIVES_MAX)
		return err;
	return capture_writer__add_lives(writer, &lister->lives);
}
