#include "analysis/live/activity.h"

#include <errno.h>

#include "base/interner.h"

struct activity {
	struct capture_info info; /* never gets an end */
	struct model *model;
	struct interval open;
	struct hashmap threads; /* by serial: places in the open interval, from 1 */
	struct interner ties;	/* likewise */
};

void interval__clear(struct interval *interval)
{
	vec__free(&interval->threads);
	vec__free(&interval->cpus);
	vec__free(&interval->ties);
}

/* What lies before the interval was counted in an earlier one, while the span was still open. */
static uint64_t time_within(const struct activity *activity, uint64_t start_ns, uint64_t end_ns)
{
	return end_ns - MIN(end_ns, MAX(start_ns, activity->open.from_ns));
}

static struct thread_activity *find_thread(const struct activity *activity, task_id_t id)
{
	const uint32_t place = hashmap__find_number(&activity->threads, id);

	return place ? &activity->open.threads.items[place - 1] : NULL;
}

static struct thread_activity *add_thread(struct activity *activity, task_id_t id)
{
	if (vec__push(&activity->open.threads, (struct thread_activity){ 0 }) ||
	    hashmap__set_number(&activity->threads, id, (uint32_t)activity->open.threads.count))
		return NULL;
	return find_thread(activity, id);
}

/* Returns NULL if memory has run out. */
static struct tie *tie_for(struct activity *activity, const struct tie_key *key)
{
	struct interned *entry = interner__obtain(&activity->ties, key, sizeof(*key));

	if (!entry)
		return NULL;
	if (!entry->number) {
		if (vec__push(&activity->open.ties, (struct tie){ .key = *key }))
			return NULL;
		entry->number = (uint32_t)activity->open.ties.count;
	}
	return &activity->open.ties.items[entry->number - 1];
}

static int add_tie(struct activity *activity, const struct tie_key *key, const struct task *other,
		   uint64_t start_ns, uint64_t end_ns)
{
	struct tie *tie = tie_for(activity, key);

	if (!tie)
		return -ENOMEM;
	if (other)
		tie->other = task_label__of(other);
	tie->count++;
	tie->total_ns += time_within(activity, start_ns, end_ns);
	tie->max_ns = MAX(tie->max_ns, end_ns - start_ns);
	return 0;
}

static int add_wait(struct activity *activity, const struct task *task, const struct span *span)
{
	const struct waker *waker = span->waker;
	const struct tie_key place = {
		.task = task->id,
		.kind = TIE_WAITS_IN,
		.state = span->state,
		.syscall = waits_in(task),
		.subject = span->subject,
		.device = span->device,
	};
	const int err = add_tie(activity, &place, NULL, span->start_ns, span->end_ns);

	if (err || !waker)
		return err;
	return add_tie(activity,
		       &(struct tie_key){
			       .task = task->id,
			       .kind = TIE_WOKEN_BY,
			       .other = waker->task,
			       .context = waker->context,
			       .number = waker->number,
			       .device = waker->device,
		       },
		       model__task(activity->model, waker->task), span->start_ns, span->end_ns);
}

static int add_hold(struct activity *activity, const struct task *waiter, const struct hold *hold)
{
	const struct tie_key key = {
		.task = waiter->id,
		.kind = TIE_CPU_HELD_BY,
		.other = hold->holder.id,
	};
	struct tie *tie = tie_for(activity, &key);

	if (!tie)
		return -ENOMEM;
	if (key.other)
		tie->other = hold->holder;
	tie->count += hold->count;
	tie->total_ns += time_within(activity, hold->start_ns, hold->end_ns);
	tie->max_ns = MAX(tie->max_ns, hold->longest_ns);
	return 0;
}

static int on_task_span(void *ctx, const struct task *task, const struct span *span)
{
	struct activity *activity = ctx;
	const uint64_t within_ns = time_within(activity, span->start_ns, span->end_ns);
	struct thread_activity *thread;

	span__for_each_hold(span, hold) {
		if (add_hold(activity, task, hold))
			return -ENOMEM;
	}
	if (!within_ns && !span->waker)
		return 0;
	thread = find_thread(activity, task->id) ?: add_thread(activity, task->id);
	if (!thread)
		return -ENOMEM;
	thread->label = task_label__of(task);
	thread->faults_recorded = task->scope == SCOPE_TARGET &&
				  activity->info.families & FAMILY_TRAP;
	thread->state = span->state;
	thread->times.ns[span->state] += within_ns;
	/* A sleep is mostly a thread with nothing to do, and the longest would always be that. */
	if (span->state == STATE_RUNNABLE || span->state == STATE_BLOCKED)
		thread->worst_ns = MAX(thread->worst_ns, span->end_ns - span->start_ns);
	return state__is_wait(span->state) ? add_wait(activity, task, span) : 0;
}

static int on_cpu_span(void *ctx, unsigned int cpu, const struct span *span)
{
	struct activity *activity = ctx;

	activity->open.cpus.items[cpu].ns[span->state] += time_within(activity, span->start_ns,
								      span->end_ns);
	return 0;
}

static uint64_t count_lost(const struct activity *activity)
{
	return model__lost(activity->model) + model__lost_ends(activity->model);
}

static int begin_interval(struct activity *activity, uint64_t from_ns)
{
	int err = 0;

	hashmap__clear(&activity->threads, NULL);
	interner__clear(&activity->ties);
	activity->open = (struct interval){ .from_ns = from_ns,
					    .lost_before = count_lost(activity) };
	while (!err && activity->open.cpus.count < activity->info.cpus)
		err = vec__push(&activity->open.cpus, (struct state_times){ 0 });
	return err;
}

int activity__new(const struct capture_info *info, struct activity **activity)
{
	static const struct model_observer observer = {
		.task_span = on_task_span,
		.cpu_span = on_cpu_span,
		.wants_holds = true,
	};
	struct activity *made = calloc(1, sizeof(*made));
	int err;

	if (!made)
		return -ENOMEM;
	made->info = *info;
	made->info.end_ns = INFO_UNKNOWN;
	err = model__new(&(struct model_opts){ .info = &made->info, .forgets_names = true },
			 &made->model);
	if (!err)
		err = model__observe(made->model, &observer, made);
	if (!err)
		err = begin_interval(made, info->start_ns);
	if (err) {
		activity__delete(made);
		return err;
	}
	*activity = made;
	return 0;
}

void activity__delete(struct activity *activity)
{
	if (!activity)
		return;
	model__delete(activity->model);
	interval__clear(&activity->open);
	hashmap__clear(&activity->threads, NULL);
	interner__clear(&activity->ties);
	free(activity);
}

int activity__apply(struct activity *activity, const struct event *events, size_t count)
{
	return model__apply(activity->model, events, count);
}

static int compare_ties(const void *left, const void *right)
{
	const struct tie *a = left, *b = right;
	int order = COMPARE(a->key.task, b->key.task);

	order = order ?: COMPARE(a->key.kind, b->key.kind);
	order = order ?: COMPARE(b->total_ns, a->total_ns);
	return order ?: memcmp(&a->key, &b->key, sizeof(a->key));
}

static void hand_out_ties(struct activity *activity)
{
	vec__sort(&activity->open.ties, compare_ties);
	vec__for_each(&activity->open.ties, tie) {
		struct thread_activity *thread = find_thread(activity, tie->key.task);

		if (thread && !thread->tie_count++)
			thread->ties = tie;
	}
}

int activity__cut(struct activity *activity, uint64_t to_ns, struct interval *result)
{
	const int err = model__preview(activity->model, to_ns);

	if (err)
		return err;
	hand_out_ties(activity);
	/* A task is released only some time after its death. */
	vec__for_each(&activity->open.threads, thread) {
		const struct task *task = model__task(activity->model, thread->label.id);

		thread->ended = !task || task->sched == SCHED_DEAD;
	}
	interval__clear(result);
	*result = activity->open;
	result->to_ns = to_ns;
	result->lost = count_lost(activity) - result->lost_before;
	return begin_interval(activity, to_ns);
}
