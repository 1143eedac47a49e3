#include "record/load/configure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/flight/triggers.h"
#include "record/load/load.h"
#include "record/load/syscall_traits.h"
#include "record/target/cgroups.h"
#include "weft.skel.h"

/* A ring holds a tenth of a second of the busiest CPU; a big machine has few of those at once. */
#define RING_BYTES_DEFAULT   (8 * MIB)
#define RING_BYTES_FLOOR     (1 * MIB)
#define ALL_RINGS_BYTES	     (512 * MIB)
#define LIFECYCLE_RING_BYTES (4 * MIB)
#define WAKES_PER_RING	     8

/* A light recording has a third of the events at the most, and few stacks. */
#define LIGHT_RING_BYTES	   (4 * MIB)
#define LIGHT_LIFECYCLE_RING_BYTES (2 * MIB)
#define LIGHT_STACK_RING_FACTOR	   1

/* All CPUs share the ring of stacks. Its drain is woken while they are still in the cache. */
#define STACK_RING_FACTOR 8
#define STACK_WAKE_BYTES  MIB

/* Room for tasks that are born during the capture, and for dead ones that wait for their free. */
#define SPARE_TASKS	    32768
#define SPARE_TASKS_PER_CPU 1024

#define REMEMBERED_RUNTIMES 4096
#define REMEMBERED_CODE	    32768
#define REMEMBERED_FILES    8192

/* What the state dump of a thread takes in the lifecycle ring, with its share of a command line. */
#define DUMP_BYTES 512

static uint64_t wanted_ring_bytes(const struct record_opts *opts)
{
	if (opts->ring_bytes)
		return MAX(opts->ring_bytes, (uint64_t)getpagesize());
	return record_opts__is_light(opts) ? LIGHT_RING_BYTES : RING_BYTES_DEFAULT;
}

uint32_t choose_ring_bytes(const struct record_opts *opts, unsigned int cpus)
{
	uint64_t bytes = wanted_ring_bytes(opts);

	while (!opts->ring_bytes && bytes > RING_BYTES_FLOOR && bytes * cpus > ALL_RINGS_BYTES)
		bytes /= 2;
	return (uint32_t)bytes;
}

/* From /proc/loadavg, because sysinfo() gives this count in 16 bits. */
static uint32_t count_threads(void)
{
	FILE *file = fopen("/proc/loadavg", "re");
	char line[128];
	const char *slash;

	if (!file)
		return 0;
	slash = fgets(line, sizeof(line), file) ? strchr(line, '/') : NULL;
	fclose(file);
	return slash ? (uint32_t)strtoul(slash + 1, NULL, 10) : 0;
}

static enum scope others_scope(const struct record_opts *opts)
{
	if (!opts->whole_machine)
		return SCOPE_NON_TARGET;
	return record_opts__has_target(opts) ? SCOPE_MACHINE : SCOPE_TARGET;
}

static uint8_t stack_reasons(const struct record_opts *opts)
{
	const bool waits = opts->families & FAMILY_SCHED;

	return (uint8_t)(waits << STACK_BLOCK | waits << STACK_WAKE | waits << STACK_ASLEEP |
			 waits << STACK_PREEMPT | 1 << STACK_SAMPLE |
			 (opts->stacks.on_syscalls.count > 0) << STACK_SYSCALL |
			 opts->stacks.on_faults << STACK_FAULT |
			 opts->calls.goroutines << STACK_GOROUTINE);
}

static void configure_stacks(const struct probes *probes, const struct record_opts *opts)
{
	const struct weft_bpf *bpf = probes->bpf;
	const bool rationed = record_opts__rations_stacks(opts);
	const uint64_t wanted = wanted_ring_bytes(opts) *
				(rationed ? LIGHT_STACK_RING_FACTOR : STACK_RING_FACTOR);
	const uint32_t ring_bytes = (uint32_t)MIN(MAX(wanted, MIB), GIB);
	struct config *config = &bpf->rodata->config;

	config->stack_reasons = stack_reasons(opts);
	config->rations_stacks = rationed;
	config->stack_bytes = (uint32_t)opts->stacks.bytes;
	config->stack_wake_bytes = MIN(ring_bytes / WAKES_PER_RING, STACK_WAKE_BYTES);
	bpf_map__set_max_entries(bpf->maps.stack_ring, ring_bytes);
	bpf_map__set_max_entries(bpf->maps.binaries, lru_size(REMEMBERED_FILES));
	bpf_map__set_max_entries(bpf->maps.kernel_stacks, probes->cpus);
	bpf_map__set_max_entries(bpf->maps.stack_scratch, 1 + STACK_SCRATCH_PER_CPU * probes->cpus);
	bpf_map__set_value_size(bpf->maps.stack_scratch, sizeof(struct stack_scratch) +
								 config->stack_bytes +
								 MANAGED_BYTES_MAX + STACK_PAGE);
	bpf_map__set_max_entries(bpf->maps.walk_scratch, 1 + STACK_SCRATCH_PER_CPU * probes->cpus);
	bpf_map__set_max_entries(bpf->maps.runtime_layouts, lru_size(REMEMBERED_RUNTIMES));
	bpf_map__set_max_entries(bpf->maps.sighted_code, lru_size(REMEMBERED_CODE));
}

int configure_programs(const struct probes *probes, const struct record_opts *opts,
		       unsigned int online)
{
	const struct weft_bpf *bpf = probes->bpf;
	const uint32_t threads = count_threads();
	const uint32_t ids = (uint32_t)(opts->pids.count + opts->tids.count);
	uint32_t lifecycle_bytes = record_opts__is_light(opts) ? LIGHT_LIFECYCLE_RING_BYTES :
								 LIFECYCLE_RING_BYTES;
	uint64_t cgroup = 0;
	const int err = opts->cgroup ? cgroup__find(opts->cgroup, &cgroup) : 0;

	if (err)
		return err;
	while (lifecycle_bytes / DUMP_BYTES < threads)
		lifecycle_bytes *= 2;

	bpf->rodata->config = (struct config){
		.kernel = *features__layout(probes->features),
		.cgroup = cgroup,
		.page_size = (uint64_t)getpagesize(),
		.families = opts->families,
		.wake_bytes = choose_ring_bytes(opts, online) / WAKES_PER_RING,
		.lifecycle_wake_bytes = lifecycle_bytes / WAKES_PER_RING,
		.others_scope = others_scope(opts),
		.keep_args = record_opts__has_target(opts) && !opts->drop_args,
		.has_spares = features__has_spares(probes->features),
		.wants_ids = ids > 0,
	};
	triggers__configure(&opts->flight, &bpf->rodata->config.triggers);
	list_syscall_traits(&opts->stacks, bpf->rodata->config.syscall_traits);
	if (opts->stacks.wanted)
		configure_stacks(probes, opts);

	/* These fail only once the maps exist. */
	bpf_map__set_max_entries(bpf->maps.cpus, probes->cpus);
	bpf_map__set_max_entries(bpf->maps.rings, probes->cpus);
	bpf_map__set_max_entries(bpf->maps.lifecycle_ring, lifecycle_bytes);
	bpf_map__set_max_entries(bpf->maps.tasks,
				 2 * threads + SPARE_TASKS + online * SPARE_TASKS_PER_CPU);
	bpf_map__set_max_entries(bpf->maps.named_files, lru_size(REMEMBERED_FILES));
	bpf_map__set_max_entries(bpf->maps.wanted, ids + 1);
	bpf_map__set_max_entries(bpf->maps.lone_threads, ids + 1);
	return 0;
}
