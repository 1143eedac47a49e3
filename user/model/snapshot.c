#include "model/snapshot.h"

#include <errno.h>

#include "model/internal.h"

/* Appends the map's values to the VEC, in the order of their keys. */
#define add_values(vec, map)                                                    \
	({                                                                      \
		uint64_t *keys = hashmap__sorted_keys(map);                     \
		int add_err = keys ? 0 : -ENOMEM;                               \
                                                                                \
		for (size_t at = 0; !add_err && at < (map)->count; at++)        \
			add_err = vec__push(vec, hashmap__find(map, keys[at])); \
		free(keys);                                                     \
		add_err;                                                        \
	})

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
	if (!err)
		err = add_values(&snapshot->devices, &model->devices);
	if (!err)
		err = add_values(&snapshot->requests, &model->requests);
	return err;
}

void snapshot__clear(struct snapshot *snapshot)
{
	vec__free(&snapshot->cpus);
	vec__free(&snapshot->tasks);
	vec__free(&snapshot->devices);
	vec__free(&snapshot->requests);
}
