#include "query/command_names.h"

#include <errno.h>

#include "base/interner.h"
#include "query/command_choice.h"

/* How far up a process with nothing but temporary files looks for a name to borrow. */
#define LENDERS_MAX 3

/* A program that a process ran. */
struct run {
	uint64_t until_ns; /* LAST_PROGRAM for its last */
	uint32_t command;  /* its place in the set's */
	bool spawned;	   /* by a fork and an exec that are both in the capture */
	struct command_name name;
};

struct process_runs {
	VEC(struct run) runs; /* in time order */
	uint64_t parent;      /* a key of the set's tasks */
	uint64_t born_ns;
};

struct command_names {
	struct interner lines; /* a capture's number and a masked command, to its place from 1 */
	struct interner strings;
	command_list_t commands;
	VEC(struct process_runs *) processes;
	struct hashmap tasks; /* by capture and serial, to the process */

	/* Of the capture that is being added. */
	const struct replay *replay;
	uint32_t captures;
	struct strbuf scratch;
};

static uint64_t key_of(uint32_t capture, task_id_t task)
{
	return (uint64_t)capture << 32 | task;
}

struct command_names *command_names__new(void)
{
	return calloc(1, sizeof(struct command_names));
}

void command_names__delete(struct command_names *names)
{
	if (!names)
		return;
	vec__for_each(&names->processes, process) {
		vec__free(&(*process)->runs);
		free(*process);
	}
	vec__free(&names->processes);
	vec__free(&names->commands);
	hashmap__clear(&names->tasks, NULL);
	interner__clear(&names->lines);
	interner__clear(&names->strings);
	strbuf__free(&names->scratch);
	free(names);
}

/* An argument that was cut in the middle would pass for another. */
static size_t whole_size(const struct process *process)
{
	const char *end = process->args_cut ?
				  memrchr(process->command, '\0', process->command_size - 1) :
				  NULL;

	return end ? (size_t)(end + 1 - process->command) : process->command_size;
}

static int find_command(struct command_names *names, const struct process *process, uint32_t *place)
{
	const uint32_t capture = names->captures - 1;
	struct interned *line;

	names->scratch.size = 0;
	strbuf__add(&names->scratch, (const char *)&capture, sizeof(capture));
	command__mask(process->command, whole_size(process), &names->scratch);
	if (names->scratch.err)
		return -ENOMEM;
	line = interner__obtain(&names->lines, names->scratch.data, names->scratch.size);
	if (!line || vec__reserve(&names->commands, 1))
		return -ENOMEM;
	if (!line->number) {
		names->commands.items[names->commands.count++] = (struct distinct_command){
			.line = line->bytes + sizeof(capture),
			.size = line->size - (uint32_t)sizeof(capture),
			.capture = capture,
		};
		line->number = (uint32_t)names->commands.count;
	}
	*place = line->number - 1;
	return 0;
}

static struct process_runs *find_process(struct command_names *names, const struct task *task)
{
	const uint32_t capture = names->captures - 1;
	const uint64_t key = key_of(capture, task__process(task));
	struct process_runs *process = hashmap__find(&names->tasks, key);

	if (!process) {
		if (vec__reserve(&names->processes, 1))
			return NULL;
		process = hashmap__add_zeroed(&names->tasks, key, sizeof(*process));
		if (!process)
			return NULL;
		names->processes.items[names->processes.count++] = process;
	}
	if (task->id == task__process(task)) {
		process->parent = key_of(capture, task->parent);
		process->born_ns = task->start_ns;
	}
	return hashmap__set(&names->tasks, key_of(capture, task->id), process) ? NULL : process;
}

/* The recorded command enters the capture by its exec, and so is not. */
static bool is_spawned(const struct task *task)
{
	for (size_t i = task->names.count; task->start_ns && i--;) {
		if (task->names.items[i].exec)
			return task->names.items[i].time_ns > task->start_ns;
	}
	return false;
}

static int add_run(struct command_names *names, const struct task *task, uint64_t until_ns)
{
	struct run run = { until_ns, .spawned = is_spawned(task) };
	struct process_runs *process;
	struct run *slot;

	if (task->scope == SCOPE_NON_TARGET || !task->process || !task->process->command)
		return 0;
	process = find_process(names, task);
	if (!process || find_command(names, task->process, &run.command))
		return -ENOMEM;

	/* Each thread that ends tells what its process runs, which may yet go on to an exec. */
	if (vec__reserve(&process->runs, 1))
		return -ENOMEM;
	slot = process->runs.items + process->runs.count;
	if (process->runs.count && slot[-1].until_ns == LAST_PROGRAM)
		run.spawned |= (--slot)->spawned;
	else
		process->runs.count++;
	*slot = run;
	return 0;
}

static int on_program_done(void *ctx, const struct task *task)
{
	struct command_names *names = ctx;

	return add_run(names, task, model__now(names->replay->model));
}

static int on_task_done(void *ctx, const struct task *task)
{
	return add_run(ctx, task, LAST_PROGRAM);
}

struct watcher command_names__watcher(struct command_names *names, const struct replay *replay)
{
	static const struct model_observer observer = { .program_done = on_program_done,
							.task_done = on_task_done };

	names->replay = replay;
	names->captures++;
	return (struct watcher){ &observer, names };
}

static const struct run *run_at(const struct process_runs *process, uint64_t time_ns)
{
	size_t low = 0, high = process ? process->runs.count : 0;

	if (!high)
		return NULL;
	for (high--; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (process->runs.items[middle].until_ns < time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return &process->runs.items[low];
}

static const struct distinct_command *find_lender(const struct command_names *names,
						  const struct process_runs *process)
{
	for (int i = 0; process && i < LENDERS_MAX; i++) {
		const struct process_runs *parent = hashmap__find(&names->tasks, process->parent);
		const struct run *run = run_at(parent, process->born_ns);

		if (run && names->commands.items[run->command].has_subject)
			return &names->commands.items[run->command];
		process = parent;
	}
	return NULL;
}

static const char *join(struct command_names *names, const char *own, const char *lent)
{
	names->scratch.size = 0;
	strbuf__printf(&names->scratch, "%s for%s", own, lent);
	return names->scratch.err ?
		       NULL :
		       interner__string(&names->strings, strbuf__text(&names->scratch));
}

static int name_run(struct command_names *names, const struct process_runs *process,
		    struct run *run)
{
	const struct distinct_command *command = &names->commands.items[run->command];
	const bool borrows = command->has_temporary && !command->has_subject;
	const struct distinct_command *lender = borrows ? find_lender(names, process) : NULL;
	size_t skip;

	run->name = command->name;
	if (!lender)
		return 0;
	skip = strlen(lender->name.program);
	run->name.text = join(names, command->name.text, lender->name.text + skip);
	run->name.key = join(names, command->name.key, lender->name.key + skip);
	return run->name.text && run->name.key ? 0 : -ENOMEM;
}

int command_names__finish(struct command_names *names)
{
	int err = commands__choose_names(&names->commands, &names->strings);

	vec__for_each(&names->processes, process) {
		vec__for_each(&(*process)->runs, run)
			err = err ?: name_run(names, *process, run);
	}
	return err;
}

const struct command_name *command_names__find(const struct command_names *names,
					       unsigned int capture, task_id_t task,
					       uint64_t time_ns)
{
	const struct run *run = run_at(hashmap__find(&names->tasks, key_of(capture, task)),
				       time_ns);

	return run ? &run->name : NULL;
}

static const struct run *telling_run(const struct command_names *names,
				     const struct task_label *label, uint64_t time_ns)
{
	const struct run *run = names ? run_at(hashmap__find(&names->tasks, label->id), time_ns) :
					NULL;

	if (!run || !strcmp(run->name.text, label->comm) ||
	    strncmp(run->name.program, label->comm, COMM_SIZE - 1) != 0)
		return NULL;
	return run;
}

const char *command_names__of_process(const struct command_names *names,
				      const struct task_label *label, uint64_t time_ns)
{
	const struct run *run = telling_run(names, label, time_ns);

	return run ? run->name.text : NULL;
}

const char *command_names__of_thread(const struct command_names *names,
				     const struct task_label *label, uint64_t time_ns)
{
	const struct run *run = telling_run(names, label, time_ns);

	if (!run || run->name.text == run->name.program)
		return NULL;
	return run->spawned || names->commands.items[run->command].has_siblings ? run->name.text :
										  NULL;
}
