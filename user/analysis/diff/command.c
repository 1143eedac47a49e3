/* The recorded command: how long it took, how it ended, and what was on its critical path. */
#include "analysis/diff/collect.h"
#include "analysis/why/path.h"

struct watch {
	const struct replay *replay;
	task_id_t process;
	uint64_t start_ns, end_ns;
	bool goes_on; /* a thread of it outlives the range */
	struct ev_exit exit;
};

/* A process is over when its last thread is, and that need not be its first. */
static int on_task_done(void *ctx, const struct task *task)
{
	struct watch *watch = ctx;
	const struct task *first = model__task(watch->replay->model, task__process(task));
	const uint64_t end_ns = MAX(task->exit_ns, task->dead_ns);

	if (!watch->process && task__is_command(first)) {
		watch->process = first->id;
		watch->start_ns = first->start_ns;
	}
	if (task__process(task) != watch->process)
		return 0;
	watch->goes_on |= !task->exit_ns;
	if (end_ns > watch->end_ns) {
		watch->end_ns = end_ns;
		watch->exit = task->exit;
	}
	return 0;
}

int add_command(const struct adder *adder)
{
	static const struct model_observer observer = { .task_done = on_task_done };
	struct replay *replay = adder->run->replay;
	const struct watcher namer = command_names__watcher(adder->comparison->commands, replay);
	struct watch watch = { replay };
	int err = replay__select(replay);

	if (!err)
		err = replay__run_both(replay, (struct watcher){ &observer, &watch }, &namer);
	adder->run->lost_stacks = replay->lost_only_stacks;
	adder->run->lost_events = replay__lost_times(replay);
	if (err || watch.goes_on || watch.end_ns <= watch.start_ns ||
	    watch.start_ns < replay->from_ns || watch.end_ns > replay->to_ns)
		return err;
	adder->run->command = (struct command_life){ true, watch.end_ns - watch.start_ns,
						     watch.exit };
	return adder__add(adder, &(struct change){ CHANGE_RANGE, WALL_NAME },
			  (struct amount){ .ns = adder->run->command.wall_ns });
}

/* The innermost of the program's own frames, as in a change of a function. Or NULL. */
static const char *function_of(const struct stack_table *table, uint32_t number)
{
	const struct stack *stack = table ? stack_table__stack(table, number) : NULL;
	const struct call_path *path = stack ? stack_table__path(table, stack->path) : NULL;

	for (; path; path = stack_table__path(table, path->caller)) {
		const struct frame *frame = stack_table__frame(table, path->frame);

		if (!(frame->flags & (FRAME_KERNEL | FRAME_NOTE)))
			return frame->function;
	}
	return NULL;
}

static uint64_t families_of(enum cause_kind cause)
{
	if (cause == CAUSE_FAULTS)
		return FAMILY_TRAP;
	return cause == CAUSE_INTERRUPTED ? FAMILY_IRQ : 0;
}

/* A row's time on the path must be of the kind that its own time is, or their changes differ. */
static bool row_counts(const struct comparison *comparison, enum change_kind kind, enum state state)
{
	const enum profile_kind profile = comparison->opts.profile;

	if (kind == CHANGE_PROCESS)
		return state != STATE_RUNNABLE;
	if (kind != CHANGE_FUNCTION || profile == PROFILE_WALL)
		return true;
	return (state <= STATE_RUNNING) == (profile == PROFILE_ON_CPU);
}

static int on_step(void *ctx, const struct path_step *at)
{
	const struct adder *adder = ctx;
	const struct replay *replay = adder->run->replay;
	const struct step *step = &at->step;
	const struct command_name *command = command_names__find(adder->comparison->commands,
								 adder__number(adder),
								 at->who->label.id, step->end_ns);
	struct short_text spare;
	const struct change shares[] = {
		{ CHANGE_PROCESS, command ? command->key : NULL },
		{ CHANGE_THREAD, coarse_state__name(step->state),
		  task_label__shown(&at->who->label) },
		{ CHANGE_SYSCALL, syscall_label(replay->names, step->syscall, &spare) },
		{ CHANGE_FUNCTION, function_of(replay->stacks, step->stack) },
	};
	int err = adder__add(adder,
			     &(struct change){ CHANGE_PATH, cause_kind__name(step->cause),
					       .families = families_of(step->cause) },
			     (struct amount){ .ns = step__ns(step) });

	for (size_t i = 0; !err && i < ARRAY_SIZE(shares); i++) {
		if (shares[i].name && row_counts(adder->comparison, shares[i].kind, step->state))
			err = adder__add_path(adder, &shares[i], step__ns(step));
	}
	return err;
}

int add_critical_path(const struct adder *adder)
{
	struct path path = { adder->run->replay };
	struct adder copy = *adder;
	int err = path_query__of_command(&path.query, path.replay);

	if (!err && path.query.subject)
		err = path__walk_back(&path, on_step, &copy);
	path__clear(&path);
	return err;
}
