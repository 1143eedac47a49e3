/* The steps of a build, and its stretches, as tables. */
#include <math.h>

#include "analysis/steps/steps.h"
#include "query/labels.h"

static const struct column step_columns[] = {
	{ "total_ns", "TIME", VALUE_DURATION },
	{ "cpu_ns", "CPU", VALUE_DURATION },
	STATE_COLUMN("runnable", "RUNNABLE"),
	STATE_COLUMN("wait", "WAIT"),
	STATE_COLUMN("unknown", "UNKNOWN"),
	{ "alone_ns", "ALONE", VALUE_DURATION },
	{ "start_ns", "START", VALUE_TIME },
	KEY("life_ns", DURATION),
	KEY("task", NUMBER),
	{ "pid", "PID", VALUE_NUMBER },
	KEY("parent", NUMBER),
	KEY("comm", TEXT),
	{ "cause", "MOSTLY", VALUE_TEXT },
	{ "name", "STEP", VALUE_TEXT },
};
static const struct table step_table = { TABLE("build_steps", step_columns) };

static int emit_step(const struct build *build, const struct build_step *step, struct sink *sink)
{
	const struct process_row *process = step->process;
	const struct cell cells[] = {
		cell__number(step->total_ns),
		cell__number(state_times__on_cpu(&process->times)),
		cell__number(process->times.ns[STATE_RUNNABLE]),
		cell__number(step->total_ns - step->ns[PHASE_WANTS_CPU] - step->ns[PHASE_UNKNOWN]),
		cell__number(step->ns[PHASE_UNKNOWN]),
		cell__number(step->alone_ns),
		cell__unless(process->start_ns, 0),
		process_row__life(process),
		cell__number(process->label.id),
		cell__unless(process->label.pid, 0),
		process->parent ? cell__number(process->parent->label.id) : CELL_NULL,
		cell__text(task_label__comm(&process->label)),
		cell__text(step->total_ns ? cause_kind__name(build_step__cause(step)) : NULL),
		cell__text(process_row__name(process, build->replay)),
	};

	return sink__row(sink, cells);
}

int build__tabulate_steps(const struct build *build, struct sink *sink)
{
	int err = sink__begin(sink, &step_table);

	for (size_t i = 0; !err && i < build->steps.count; i++)
		err = emit_step(build, build->steps.items[i], sink);
	if (err)
		return err;
	return sink__end(sink);
}

static const struct column share_columns[] = {
	{ "name", "name", VALUE_TEXT },
	{ "task", "task", VALUE_NUMBER },
	{ "total_ns", "time", VALUE_DURATION },
};
static const struct table share_table = { TABLE("waited_for", share_columns) };

static const struct column stretch_columns[] = {
	{ "start_ns", "START", VALUE_TIME },
	{ "end_ns", "END", VALUE_TIME },
	{ "total_ns", "TIME", VALUE_DURATION },
	KEY("cpus", REAL),
	{ "busy_cpus", "BUSY CPUS", VALUE_REAL },
	{ "unused_ns", "UNUSED", VALUE_DURATION },
	{ "idle_ns", "IDLE", VALUE_DURATION },
	{ "others_ns", "OTHERS", VALUE_DURATION },
	{ "steps", "STEPS", VALUE_COUNT },
	{ "under", "UNDER", VALUE_TEXT, COLUMN_SPARSE },
	{ "name", "LONGEST STEP", VALUE_TEXT },
	{ "waited_for", NULL, VALUE_LIST, .item = &record_item },
};
static const struct table stretch_table = { TABLE("stretches", stretch_columns) };

static int emit_with(const struct build *build, const struct stretch *stretch,
		     struct cell waited_for, struct sink *sink)
{
	const bool sees_all = build->replay->info->whole_machine;
	const struct build_step *longest = stretch->top[0].step;
	const struct cell cells[] = {
		cell__number(stretch->from_ns),
		cell__number(stretch->to_ns),
		cell__number(stretch->to_ns - stretch->from_ns),
		cell__real(build->capacity),
		cell__real(fabs(round(100 * stretch__busy_cpus(stretch, build))) / 100),
		cell__number(whole_ns(stretch->unused.total_ns)),
		cell__if(sees_all, whole_ns(stretch->unused.idle_ns)),
		cell__if(sees_all, whole_ns(stretch->unused.others_ns)),
		cell__number(stretch->steps),
		cell__text(stretch->under ? process_row__name(stretch->under, build->replay) :
					    NULL),
		cell__text(longest ? process_row__name(longest->process, build->replay) : NULL),
		waited_for,
	};

	return sink__row(sink, cells);
}

static int emit_stretch(const struct build *build, const struct stretch *stretch, struct sink *sink)
{
	struct cell fields[STRETCH_STEPS][ARRAY_SIZE(share_columns)], shares[STRETCH_STEPS];
	size_t count = 0;

	for (; count < STRETCH_STEPS && stretch->top[count].step; count++) {
		const struct process_row *process = stretch->top[count].step->process;

		fields[count][0] = cell__text(process_row__name(process, build->replay));
		fields[count][1] = cell__number(process->label.id);
		fields[count][2] = cell__number(stretch->top[count].ns);
		shares[count] = cell__record(&share_table, fields[count]);
	}
	return emit_with(build, stretch, cell__list(shares, count), sink);
}

int build__tabulate_stretches(const struct build *build, struct sink *sink)
{
	int err = sink__begin(sink, &stretch_table);

	if (!build->replay->info->whole_machine && build->stretches.count)
		log_info(
			"whether unused CPUs stood idle or ran other tasks is unknown; 'weft record -a -- COMMAND' sees it");
	for (size_t i = 0; !err && i < build->stretches.count; i++)
		err = emit_stretch(build, &build->stretches.items[i], sink);
	if (err)
		return err;
	return sink__end(sink);
}
