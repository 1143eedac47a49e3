/* The births, names and ends of tasks, which every capture has. */
#include "record/family.h"
#include "weft.skel.h"

const struct feature feature_tasks = {
	.name = "tasks",
	.tracepoints = { "sched_switch", "task_newtask", "sched_process_exec", "sched_process_exit",
			 "sched_process_free" },
	.without = "nothing can be recorded",
};

static const struct feature feature_renames = {
	.name = "renames",
	.tracepoints = { "task_rename" },
	.without = "a task keeps the name that it had at fork or exec",
};

static const struct feature feature_signals = {
	.name = "signals",
	.tracepoints = { "signal_deliver" },
	.without = "a core dump counts as user time, and a fault that a signal ends stays open",
};

static const struct feature feature_cgroup_moves = {
	.name = "cgroup-moves",
	.tracepoints = { "cgroup_attach_task" },
	.without = "a process that is moved counts for its former cgroup, and --cgroup misses it",
};

static const struct feature *const features[] = { &feature_tasks, &feature_renames,
						  &feature_signals, &feature_cgroup_moves, NULL };

static bool watch(const struct weft_bpf *bpf, const struct bpf_program *program,
		  struct watched *costs)
{
	if (program == bpf->progs.on_switch)
		costs->class = LOSS_SCHED;
	costs->only_targets = program == bpf->progs.on_signal_deliver ||
			      program == bpf->progs.on_exit;
	return true;
}

const struct record_family lifecycle_recorder = {
	.features = features,
	.skip_costs = { .class = LOSS_LIFECYCLE },
	.watch = watch,
};
