/*
 * The model tells of all threads at once, and what a sample weighs is known only when its thread has
 * ended. So the steps are sorted by thread, through a file, and weighed as they come back.
 */
#include "analysis/profiles/thread_profiles.h"

#include <errno.h>

#include "analysis/profiles/notes.h"
#include "base/big_sort.h"
#include "query/labels.h"

/* A thread's time up to an exec. Samples share the time on a CPU of their own program only. */
struct program {
	uint32_t
		pool; /* the place of the thread's first program of this name, which has the sums */
	uint64_t on_cpu_ns;
	uint64_t samples;
	uint64_t samples_weighed;
};

struct thread {
	struct profiled_thread shown;
	uint32_t program;		   /* the place of its latest */
	uint64_t run_start_ns, run_end_ns; /* on a CPU, and yet to be a record */
};

struct record {
	uint64_t time_ns;
	uint64_t length_ns; /* 0 for a sample */
	task_id_t task;
	uint32_t program;
	uint32_t path;
	enum state state;
};

struct thread_profiles {
	struct replay *replay;
	enum profile_kind kind;
	uint32_t notes[NOTES];
	struct hashmap threads; /* by serial; owns them */
	VEC(struct program) programs;
	struct interner pools; /* from a serial and a name to the place of a program, plus 1 */
	struct big_sort records;
	bool has_samples;
};

static bool is_shown(const struct thread_profiles *profiles, const struct task *task)
{
	return task->scope != SCOPE_NON_TARGET && replay__selects(profiles->replay, task->id);
}

static bool is_counted(enum profile_kind kind, enum state state)
{
	if (kind == PROFILE_ON_CPU)
		return state == STATE_RUNNING;
	return kind == PROFILE_WALL || state == STATE_RUNNABLE || state__is_wait(state);
}

static int begin_program(struct thread_profiles *profiles, struct thread *thread)
{
	thread->program = (uint32_t)profiles->programs.count;
	return vec__push(&profiles->programs, (struct program){ .pool = thread->program });
}

/* Has the thread's life take in a stretch of time. NULL is out of memory. */
static struct thread *thread_at(struct thread_profiles *profiles, const struct task *task,
				uint64_t start_ns, uint64_t end_ns)
{
	struct thread *thread = hashmap__obtain(&profiles->threads, task->id, sizeof(*thread));

	if (!thread)
		return NULL;
	if (!thread->shown.task) {
		thread->shown = (struct profiled_thread){ task->id, .start_ns = start_ns };
		if (begin_program(profiles, thread))
			return NULL;
	}
	thread->shown.start_ns = MIN(thread->shown.start_ns, start_ns);
	thread->shown.end_ns = MAX(thread->shown.end_ns, end_ns);
	return thread;
}

static int add_note(struct thread_profiles *profiles, enum note note, uint32_t *path)
{
	return stack_table__add_path(profiles->replay->stacks, *path, profiles->notes[note], path);
}

/* The frames of a stack, and the notes that a row of a profile has after them. */
static int make_path(struct thread_profiles *profiles, uint32_t number, struct record *record)
{
	const struct stack *stack = stack_table__stack(profiles->replay->stacks, number);
	uint32_t *path = &record->path;

	*path = stack ? stack->path : 0;
	if (stack && stack->ended == END_UNSEALED) {
		const int err = add_note(profiles, NOTE_UNSEALED, path);

		if (err)
			return err;
	}
	if (record->state == STATE_RUNNABLE)
		return add_note(profiles, NOTE_RUNNABLE, path);
	if (record->state == STATE_UNKNOWN)
		return add_note(profiles, NOTE_UNKNOWN, path);
	if (record->state == STATE_RUNNING && record->length_ns)
		return add_note(profiles, NOTE_NO_SAMPLES, path);
	return *path ? 0 : add_note(profiles, NOTE_NO_STACK, path);
}

static int add_record(struct thread_profiles *profiles, struct thread *thread,
		      const struct span *span)
{
	struct record record = {
		.time_ns = span->start_ns,
		.length_ns = span->end_ns - span->start_ns,
		.task = thread->shown.task,
		.program = thread->program,
		.state = span->state,
	};

	if (is_counted(profiles->kind, span->state)) {
		const uint32_t stack = span->state == STATE_UNKNOWN ? 0 : span->stack;
		const int err = make_path(profiles, stack, &record);

		if (err)
			return err;
		thread->shown.weight_ns += record.length_ns;
	}
	return big_sort__add(&profiles->records, &record);
}

static int end_run(struct thread_profiles *profiles, struct thread *thread)
{
	const struct span run = { thread->run_start_ns, thread->run_end_ns, STATE_RUNNING };
	const uint64_t ns = run.end_ns - run.start_ns;

	thread->run_start_ns = run.end_ns;
	thread->shown.on_cpu_ns += ns;
	profiles->programs.items[thread->program].on_cpu_ns += ns;
	return ns ? add_record(profiles, thread, &run) : 0;
}

static int on_span(void *ctx, const struct task *task, const struct span *span)
{
	struct thread_profiles *profiles = ctx;
	const bool on_cpu = span->state <= STATE_RUNNING;
	struct thread *thread;
	int err;

	if (!is_shown(profiles, task) || span->start_ns == span->end_ns ||
	    (on_cpu && capture_info__weighs_by_period(profiles->replay->info)))
		return 0;
	thread = thread_at(profiles, task, span->start_ns, span->end_ns);
	if (!thread)
		return -ENOMEM;
	if (on_cpu && thread->run_end_ns == span->start_ns) {
		thread->run_end_ns = span->end_ns;
		return 0;
	}
	err = end_run(profiles, thread);
	if (err)
		return err;
	if (!on_cpu)
		return add_record(profiles, thread, span);
	thread->run_start_ns = span->start_ns;
	thread->run_end_ns = span->end_ns;
	return 0;
}

static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	struct thread_profiles *profiles = ctx;
	const struct capture_info *info = profiles->replay->info;
	struct span sample = { event->time, event->time, STATE_RUNNING };
	struct thread *thread;

	if (!task || (event->type != EV_STACK && event->type != EV_RAW_STACK) ||
	    event__stack(event).reason != STACK_SAMPLE)
		return 0;
	profiles->has_samples = true;
	if (!is_shown(profiles, task) || profiles->kind == PROFILE_OFF_CPU)
		return 0;
	thread = thread_at(profiles, task, event->time, event->time);
	if (!thread)
		return -ENOMEM;
	profiles->programs.items[thread->program].samples++;
	if (capture_info__weighs_by_period(info)) {
		profiles->programs.items[thread->program].on_cpu_ns += info->sample_ns;
		thread->shown.on_cpu_ns += info->sample_ns;
		thread->shown.weight_ns += info->sample_ns;
	}
	sample.stack = event__stack(event).stack;
	return add_record(profiles, thread, &sample);
}

/* A profile goes by names, so the programs of one name share their samples. */
static int end_program(struct thread_profiles *profiles, struct thread *thread,
		       const struct task *task)
{
	struct program *program = &profiles->programs.items[thread->program], *pool;
	char key[sizeof(task->id) + COMM_SIZE] = { 0 };
	struct interned *entry;
	const int err = end_run(profiles, thread);

	if (err)
		return err;
	memcpy(key, &task->id, sizeof(task->id));
	memcpy(key + sizeof(task->id), task->comm, strnlen(task->comm, COMM_SIZE));
	entry = interner__obtain(&profiles->pools, key, sizeof(key));
	if (!entry)
		return -ENOMEM;
	if (!entry->number) {
		entry->number = thread->program + 1;
		return 0;
	}
	program->pool = entry->number - 1;
	pool = &profiles->programs.items[program->pool];
	pool->on_cpu_ns += program->on_cpu_ns;
	pool->samples += program->samples;
	return 0;
}

static int on_program_done(void *ctx, const struct task *task)
{
	struct thread_profiles *profiles = ctx;
	struct thread *thread = hashmap__find(&profiles->threads, task->id);
	int err;

	if (!thread)
		return 0;
	err = end_program(profiles, thread, task);
	if (err)
		return err;
	return begin_program(profiles, thread);
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct thread_profiles *profiles = ctx;
	struct thread *thread = hashmap__find(&profiles->threads, task->id);
	const char *name = task__name(task);
	int err;

	if (!thread)
		return 0;
	thread->shown.process = task__process(task);
	thread->shown.pid = task->pid;
	thread->shown.tid = task->tid;
	thread->shown.is_leader = !task->thread;
	snprintf(thread->shown.name, sizeof(thread->shown.name), "%s", *name ? name : "?");
	err = end_program(profiles, thread, task);
	if (err)
		return err;
	/* In a damaged capture a serial can come back. */
	return begin_program(profiles, thread);
}

/* A sample that has the time of a switch belongs to the run that ends there. */
static int compare_records(const void *first, const void *second)
{
	const struct record *a = first, *b = second;
	int order = COMPARE(a->task, b->task);

	order = order ?: COMPARE(a->time_ns, b->time_ns);
	order = order ?: COMPARE(a->length_ns, b->length_ns);
	return order ?: COMPARE(a->path, b->path);
}

int thread_profiles__collect(struct thread_profiles **result, struct replay *replay,
			     enum profile_kind kind)
{
	static const struct model_observer observer = {
		.event = on_event,
		.task_span = on_span,
		.program_done = on_program_done,
		.task_done = on_task_done,
	};
	struct thread_profiles *profiles = calloc(1, sizeof(*profiles));
	int err;

	*result = profiles;
	if (!profiles)
		return -ENOMEM;
	profiles->replay = replay;
	profiles->kind = kind = profile_kind__at_hand(kind, replay->info);
	profiles->records = (struct big_sort){ sizeof(struct record), compare_records };
	err = replay__load_stacks(replay);
	if (!err)
		err = notes__add(replay->stacks, profiles->notes);
	if (!err)
		err = replay__select(replay);
	if (!err)
		err = replay__run(replay, &observer, profiles);
	if (!err)
		warn_of_missing_stacks(replay, kind, profiles->has_samples);
	return err;
}

void thread_profiles__delete(struct thread_profiles *profiles)
{
	if (!profiles)
		return;
	hashmap__clear(&profiles->threads, free);
	vec__free(&profiles->programs);
	interner__clear(&profiles->pools);
	big_sort__clear(&profiles->records);
	free(profiles);
}

size_t thread_profiles__count(const struct thread_profiles *profiles)
{
	return profiles->threads.count;
}

/* What the samples so far weigh. The shares are rounded as this sum, so none of the time is lost. */
static uint64_t program__shared_ns(const struct program *pool)
{
	return (uint64_t)((unsigned __int128)pool->on_cpu_ns * pool->samples_weighed /
			  pool->samples);
}

static uint64_t weigh(struct thread_profiles *profiles, const struct record *record)
{
	struct program *programs = profiles->programs.items;
	struct program *pool = &programs[programs[record->program].pool];
	uint64_t before_ns;

	if (!record->path)
		return 0;
	if (record->state != STATE_RUNNING || !pool->samples)
		return record->length_ns;
	if (record->length_ns)
		return 0;
	before_ns = program__shared_ns(pool);
	pool->samples_weighed++;
	return program__shared_ns(pool) - before_ns;
}

struct visit {
	struct thread_profiles *profiles;
	const struct thread_visitor *visitor;
	void *ctx;
	const struct thread *thread; /* that has been begun; or NULL */
};

static int visit__end_thread(const struct visit *visit)
{
	return visit->thread ? visit->visitor->end(visit->ctx, &visit->thread->shown) : 0;
}

static int visit_record(void *ctx, const void *item)
{
	struct visit *visit = ctx;
	const struct record *record = item;
	const struct profile_step step = {
		.time_ns = record->time_ns,
		.length_ns = record->length_ns,
		.weight_ns = weigh(visit->profiles, record),
		.path = record->path,
		.state = record->state,
	};

	if (!visit->thread || visit->thread->shown.task != record->task) {
		int err = visit__end_thread(visit);

		visit->thread = hashmap__find(&visit->profiles->threads, record->task);
		if (!err)
			err = visit->visitor->begin(visit->ctx, &visit->thread->shown);
		if (err)
			return err;
	}
	return visit->visitor->step(visit->ctx, &step);
}

int thread_profiles__visit(struct thread_profiles *profiles, const struct thread_visitor *visitor,
			   void *ctx)
{
	struct visit visit = { profiles, visitor, ctx };
	const int err = big_sort__visit(&profiles->records, visit_record, &visit);

	if (err)
		return err;
	return visit__end_thread(&visit);
}
