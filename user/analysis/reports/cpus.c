/* What did each CPU do? */
#include <errno.h>

#include "analysis/reports/reports.h"
#include "base/log.h"
#include "query/times.h"

static const struct column columns[] = {
	{ "cpu", "CPU", VALUE_NUMBER },	       { "total_ns", "TOTAL", VALUE_DURATION },
	{ "idle_ns", "IDLE", VALUE_DURATION }, ON_CPU_COLUMNS,
	STATE_COLUMN("unknown", "UNKNOWN"),
};
static const struct table table = { TABLE("cpus", columns) };

static int on_cpu_span(void *ctx, unsigned int cpu, const struct span *span)
{
	struct state_times *cpus = ctx;

	state_times__add(&cpus[cpu], span);
	return 0;
}

static int emit(const struct replay *replay, unsigned int cpu, const struct state_times *times,
		struct sink *sink)
{
	const struct cell cells[] = {
		cell__number(cpu),
		cell__number(state_times__total(times)),
		cell__number(times->ns[STATE_IDLE]),
		ON_CPU_CELLS(replay->info, times),
		cell__number(times->ns[STATE_UNKNOWN]),
	};

	return sink__row(sink, cells);
}

int analyze_cpus(struct replay *replay, struct sink *sink)
{
	static const struct model_observer observer = { .cpu_span = on_cpu_span };
	struct state_times *cpus = calloc(replay->info->cpus, sizeof(*cpus));
	int err;

	if (!cpus)
		return -ENOMEM;
	replay__expect(replay, FAMILY_SCHED);
	if (!replay->info->whole_machine)
		log_info(
			"a CPU is unknown while the target does not use it; 'weft record -a' sees it all");
	replay__drop_filter(replay);
	err = replay__run(replay, &observer, cpus);
	if (!err)
		err = sink__begin(sink, &table);
	for (unsigned int cpu = 0; !err && cpu < replay->info->cpus; cpu++)
		err = emit(replay, cpu, &cpus[cpu], sink);
	free(cpus);
	if (err)
		return err;
	return sink__end(sink);
}
