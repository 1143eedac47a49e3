#include "analysis/findings/short_lives.h"

#include <errno.h>

#include "base/interner.h"

int short_lives__add_span(struct short_lives *lives, const struct task *task,
			  const struct span *span)
{
	const task_id_t id = span__woken_by(span);
	const struct task *waker = id ? model__task(lives->replay->model, id) : NULL;
	uint64_t *ns;

	if (task->thread || !waker || waker->scope != SCOPE_TARGET || waker->kthread ||
	    task__process(waker) == task__process(task))
		return 0;
	ns = hashmap__obtain(&lives->awaited, task->id, sizeof(*ns));
	if (!ns)
		return -ENOMEM;
	*ns += span->end_ns - span->start_ns;
	return 0;
}

/* Its fork, an exec and its end all lie in the range. A fork alone makes a server's worker. */
static bool is_short_lived(const struct replay *replay, const struct task *task)
{
	if (task->thread || task->start_ns < replay->from_ns || !task->start_ns ||
	    task->dead_ns <= task->start_ns)
		return false;
	vec__for_each(&task->names, name) {
		if (name->exec && name->time_ns > task->start_ns)
			return true;
	}
	return false;
}

int short_lives__add_task(struct short_lives *lives, const struct task *task,
			  const struct habits *habits, bool counts)
{
	uint64_t *awaited = hashmap__remove(&lives->awaited, task->id);
	const uint64_t awaited_ns = awaited ? *awaited : 0;

	free(awaited);
	if (habits && habits->duty == DUTY_ANSWERS && habits->receives)
		return hashmap__set(&lives->servers, task__process(task), lives);
	/* A parent that mostly waits would only repeat its child. */
	if (!counts || !is_short_lived(lives->replay, task) ||
	    awaited_ns > (task->dead_ns - task->start_ns) / 2)
		return 0;
	return vec__push(&lives->all,
			 (struct short_life){ task->id, task__process(task), task->start_ns,
					      task->dead_ns,
					      hash_bytes(task->comm, strlen(task->comm)) });
}

int short_lives__finish(struct short_lives *lives)
{
	size_t kept = 0;

	vec__for_each(&lives->all, life) {
		struct histogram *lengths;

		if (hashmap__find(&lives->servers, life->process))
			continue;
		lengths = hashmap__obtain(&lives->lengths, life->program, sizeof(*lengths));
		if (!lengths || histogram__add(lengths, life->to_ns - life->from_ns))
			return -ENOMEM;
		lives->all.items[kept++] = *life;
	}
	lives->all.count = kept;
	return 0;
}

uint64_t short_lives__median(const struct short_lives *lives, const struct short_life *life)
{
	return histogram__percentile(hashmap__find(&lives->lengths, life->program), 50);
}

static void lengths__delete(void *value)
{
	histogram__clear(value);
	free(value);
}

void short_lives__clear(struct short_lives *lives)
{
	vec__free(&lives->all);
	hashmap__clear(&lives->awaited, free);
	hashmap__clear(&lives->servers, NULL);
	hashmap__clear(&lives->lengths, lengths__delete);
}
