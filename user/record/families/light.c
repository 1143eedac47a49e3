/* What a light recording uses in the place of the syscall tracepoints. */
#include "record/family.h"
#include "weft.skel.h"

static const struct feature feature_light_mappings = {
	.name = "light-mappings",
	.tracepoints = { "ma_write" },
	.families = FAMILY_LIGHT,
	.without = "--light has no names for code that is mapped after an exec",
};

/* Without those, each page fault on the machine would pay for the tracepoint. */
static const char *lacks_mapping_locks(const struct features *kernel)
{
	return features__function_id(kernel, "lock_vma_under_rcu") > 0 ?
		       NULL :
		       "locks for single mappings";
}

static const struct feature feature_light_protections = {
	.name = "light-mprotect",
	.tracepoints = { "mmap_lock_released" },
	.families = FAMILY_LIGHT,
	.without = "--light ends stacks at code that mprotect has made of a whole mapping",
	.find_lack = lacks_mapping_locks,
};

static const struct feature feature_light_sockets = {
	.name = "light-sockets",
	.tracepoints = { "sock_recv_length", "sock_send_length" },
	.families = FAMILY_LIGHT,
	.without = "--light may miss the stalls of a server that uses recv() and send()",
};

static const struct feature feature_light_polls = {
	.name = "light-polls",
	.tracepoints = { "sched_process_wait", "fcntl_setlk", "flock_lock_inode" },
	.families = FAMILY_LIGHT,
	.without = "--light takes the sleeps between looks at a child or a file's lock for timers",
};

static const struct feature *const features[] = { &feature_light_mappings,
						  &feature_light_protections,
						  &feature_light_sockets, &feature_light_polls,
						  NULL };

static bool watch(const struct weft_bpf *bpf, const struct bpf_program *program,
		  struct watched *costs)
{
	if (program == bpf->progs.on_tree_write || program == bpf->progs.on_space_unlock)
		costs->class = LOSS_MAPPING;
	return true;
}

static void select_programs(const struct probes *probes)
{
	if (!(probes->families & FAMILY_LIGHT))
		return;
	bpf_map__set_max_entries(probes->bpf->maps.socket_slots, LIGHT_SOCKET_SLOTS);
	if (probes->bpf->rodata->config.stack_reasons)
		return;
	bpf_program__set_autoload(probes->bpf->progs.on_tree_write, false);
	bpf_program__set_autoload(probes->bpf->progs.on_space_unlock, false);
}

const struct record_family light_recorder = {
	.features = features,
	.skip_costs = { .class = LOSS_MODE, .only_targets = true },
	.watch = watch,
	.select = select_programs,
};
