#include "model/snapshot.h"

#include <errno.h>

#include "model/internal.h"

static int add_cpu(struct snapshot *snapshot, const struct cpu *cpu)
{
	const struct cpu_snapshot view = { cpu->current, cpu->state, cpu->since_ns, cpu->began,
					   cpu->raised_ns };

	if (vec__push(&snapshot->cpus, view))
		return -ENOMEM;
	return vec__push(&snapshot->tasks, &cpu->idle);
}

int snapshot__take(struct snapshot *snapshot, const struct model *model)
{
	int err = add_values(&snapshot->tasks, &model->tasks);

	for (unsigned int i = 0; !err && i < model->cpu_count; i++)
		err = add_cpu(snapshot, &model->cpus[i]);
	if (err)
		return err;
	return disk_snapshot__take(&snapshot->disks, model);
}

void snapshot__clear(struct snapshot *snapshot)
{
	vec__free(&snapshot->cpus);
	vec__free(&snapshot->tasks);
	vec__free(&snapshot->disks.devices);
	vec__free(&snapshot->disks.requests);
}
