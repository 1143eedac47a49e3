#include "seal/jit_namer.h"

#include <errno.h>

#include "symbols/jit_map.h"

/* A file that was last written before the process began is that of an earlier one with its pid. */
static int load_map(struct jit_namer *namer, const struct namer_opts *opts, const struct task *task,
		    struct jit_map **map)
{
	const struct capture_info *info = opts->info;
	const struct task *first = model__task(opts->model, task->process->id);
	/* A thread may be much younger than its process. */
	const uint64_t start_ns = first && !first->thread ? first->start_ns : 0;
	const struct jit_map_opts search = {
		.sysroot = opts->sysroot,
		.pid = task->pid,
		.ns_pid = task->ns_pid,
		.since_ns = start_ns && info->wall_ns != INFO_UNKNOWN ?
				    info->wall_ns + (start_ns - info->start_ns) :
				    0,
		.known = jits__find(binaries__jits(opts->binaries), task->pid),
	};
	int err = jit_map__load(&search, map);

	if (!err && hashmap__set(&namer->maps, task->process->id, *map)) {
		jit_map__delete(*map);
		err = -ENOMEM;
	}
	return err;
}

int jit_namer__name(struct jit_namer *namer, const struct namer_opts *opts, const struct task *task,
		    uint64_t address, const char **name)
{
	struct jit_map *map = hashmap__find(&namer->maps, task->process->id);
	const int err = map ? 0 : load_map(namer, opts, task, &map);

	*name = err ? NULL : jit_map__find(map, address);
	return err;
}

static void delete_map(void *map)
{
	jit_map__delete(map);
}

void jit_namer__clear(struct jit_namer *namer)
{
	hashmap__clear(&namer->maps, delete_map);
}
