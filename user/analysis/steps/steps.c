#include "analysis/steps/steps.h"

#include <errno.h>

#include "analysis/steps/stretches.h"
#include "base/cpu_list.h"
#include "base/log.h"

/* Of the build's time: less on a CPU is what taskset spends there before it moves. */
#define USED_PERCENT 1

/* A step, while the edges go by. */
struct progress {
	uint32_t counts[THREAD_PHASES + 1]; /* with PHASE_HAS_CHILD */
	uint64_t changed_ns;
	uint64_t since_ns;  /* when it got under way */
	uint64_t serial_ns; /* the build's, at that time */
};

struct sweep {
	struct build *build;
	struct progress *progress; /* by the places of the processes */
	uint64_t now_ns;
	uint32_t under_way;
	stint_list_t stints;
};

/* A parent that sleeps between looks at its child waits for that child, whatever wakes it. */
static enum phase phase_of(const struct progress *progress)
{
	if (!progress->counts[PHASE_WANTS_CPU] && progress->counts[PHASE_HAS_CHILD])
		return PHASE_NONE;
	for (enum phase phase = 0; phase < THREAD_PHASES; phase++) {
		if (progress->counts[phase])
			return phase;
	}
	return PHASE_NONE;
}

static int apply_edge(struct sweep *sweep, const struct edge *edge, size_t place)
{
	struct build *build = sweep->build;
	struct build_step *step = &build->all[place];
	struct progress *progress = &sweep->progress[place];
	const enum phase before = phase_of(progress);
	const bool was_under_way = before != PHASE_NONE;

	if (sweep->under_way == 1)
		build->serial_ns += edge->time_ns - sweep->now_ns;
	sweep->now_ns = edge->time_ns;
	if (was_under_way)
		step->ns[before] += edge->time_ns - progress->changed_ns;
	progress->changed_ns = edge->time_ns;
	progress->counts[edge->phase] += (uint32_t)edge->change;
	if (was_under_way == (phase_of(progress) != PHASE_NONE))
		return 0;

	if (!was_under_way) {
		sweep->under_way++;
		progress->since_ns = edge->time_ns;
		progress->serial_ns = build->serial_ns;
		return 0;
	}
	sweep->under_way--;
	step->total_ns += edge->time_ns - progress->since_ns;
	step->alone_ns += build->serial_ns - progress->serial_ns;
	return vec__push(&sweep->stints, (struct stint){ step, progress->since_ns, edge->time_ns });
}

static int time_steps(struct build *build, const struct demand *demand)
{
	struct sweep sweep = { build,
			       calloc(build->processes.rows.count, sizeof(struct progress)) };
	int err = sweep.progress ? 0 : -ENOMEM;

	vec__for_each(&demand->edges, edge) {
		const struct process_row *process = edge->phase <= PHASE_HAS_CHILD ?
							    process_list__find(&build->processes,
									       edge->who) :
							    NULL;

		if (!err && process)
			err = apply_edge(&sweep, edge, process->place);
	}
	if (!err)
		err = build__find_stretches(build, demand, &sweep.stints);
	vec__free(&sweep.stints);
	free(sweep.progress);
	return err;
}

static int add_processes(struct build *build, struct demand *demand)
{
	build->from_ns = UINT64_MAX;
	vec__for_each(&build->processes.rows, item) {
		const struct process_row *process = *item;
		const struct open_phase life = { process->from_ns, process->to_ns,
						 PHASE_HAS_CHILD };

		build->all[process->place].process = process;
		if (!process->is_target || process->from_ns == process->to_ns)
			continue;
		build->from_ns = MIN(build->from_ns, process->from_ns);
		build->to_ns = MAX(build->to_ns, process->to_ns);
		build->cpu_ns += state_times__on_cpu(&process->times);
		build->runnable_ns += process->times.ns[STATE_RUNNABLE];
		if (process->parent && demand__add(demand, process->parent->label.id, &life))
			return -ENOMEM;
		if (process->chosen && vec__push(&build->steps, &build->all[process->place]))
			return -ENOMEM;
	}
	if (build->to_ns)
		return 0;
	return log_error(
		-ENODATA,
		"no process of a target lives in this range, so it has no steps. Record the build as a command: weft record -- make");
}

/* The recorder saw only the command's affinity. A CPU that its children ran on is theirs too. */
static void find_cpus(struct build *build, struct demand *demand, double cpus)
{
	const struct capture_info *info = build->replay->info;
	bool usable[CPUS_MAX] = { false };
	size_t kept = 0;

	if (!info->affinity || !cpu_list__parse(info->affinity, usable, CPUS_MAX))
		memset(usable, true, sizeof(usable));
	for (size_t cpu = 0; cpu < info->cpus; cpu++) {
		const bool used = percent_of(demand->cpus[cpu].used_ns,
					     build->to_ns - build->from_ns) >= USED_PERCENT;

		usable[cpu] |= used;
		build->used_cpus += used;
		build->allowed_cpus += usable[cpu];
	}
	build->capacity = build->allowed_cpus;
	if (info->quota_ns)
		build->capacity = MIN(build->capacity, (double)info->quota_ns / NSEC_PER_SEC);
	build->capacity_given = cpus > 0;
	if (build->capacity_given)
		build->capacity = cpus;

	vec__for_each(&demand->edges, edge) {
		if (edge->phase < PHASE_CPU_IDLE || usable[edge->who])
			demand->edges.items[kept++] = *edge;
	}
	demand->edges.count = kept;
}

static int by_time(const void *left, const void *right)
{
	const struct build_step *a = *(struct build_step *const *)left,
				*b = *(struct build_step *const *)right;

	return COMPARE(b->total_ns, a->total_ns) ?: COMPARE(a->process->place, b->process->place);
}

static int analyze(struct build *build, struct demand *demand, double cpus)
{
	const struct watcher watcher = demand__watcher(demand);
	int err = process_list__collect(&build->processes, build->replay, &watcher);

	if (err)
		return err;
	build->all = calloc(build->processes.rows.count + 1, sizeof(*build->all));
	err = build->all ? add_processes(build, demand) : -ENOMEM;
	if (!err)
		err = demand__finish(demand);
	if (err)
		return err;
	build->throttled_ns = demand->throttled_ns;
	find_cpus(build, demand, cpus);
	err = time_steps(build, demand);
	vec__sort(&build->steps, by_time);
	return err;
}

int build__analyze(struct build *build, struct replay *replay, double cpus)
{
	struct demand demand;
	int err;

	*build = (struct build){ replay };
	if (!(replay->info->families & FAMILY_SCHED))
		return log_error(
			-ENODATA,
			"%s has no scheduling events, so it is not known when a step ran. %s, or see 'weft ps' for lifetimes",
			replay->capture->path,
			replay->info->imported ? "Import a trace with sched_switch" :
						 "Record with sched among the families of -e");
	err = demand__init(&demand, replay);
	if (!err)
		err = analyze(build, &demand, cpus);
	demand__clear(&demand);
	return err;
}

void build__clear(struct build *build)
{
	process_list__clear(&build->processes);
	vec__free(&build->steps);
	vec__free(&build->stretches);
	free(build->all);
	build->all = NULL;
}

enum cause_kind build_step__cause(const struct build_step *step)
{
	static const enum cause_kind causes[THREAD_PHASES] = {
		[PHASE_WANTS_CPU] = CAUSE_WORK,	       [PHASE_DISK] = CAUSE_DEVICE,
		[PHASE_NETWORK] = CAUSE_NETWORK,       [PHASE_OUTSIDE] = CAUSE_OUTSIDE,
		[PHASE_TIMER] = CAUSE_TIMER,	       [PHASE_INTERRUPT] = CAUSE_INTERRUPT,
		[PHASE_UNFINISHED] = CAUSE_UNFINISHED, [PHASE_UNKNOWN] = CAUSE_UNKNOWN,
	};
	const struct state_times *times = &step->process->times;
	enum phase most = PHASE_WANTS_CPU;

	for (enum phase phase = most; phase < THREAD_PHASES; phase++)
		most = step->ns[phase] > step->ns[most] ? phase : most;
	if (most == PHASE_WANTS_CPU && times->ns[STATE_RUNNABLE] > state_times__on_cpu(times))
		return CAUSE_CPU_WAIT;
	return causes[most];
}
