#include "record/load/collector.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "record/calls/call_probes.h"
#include "record/family.h"
#include "record/load/configure.h"
#include "record/load/iterators.h"
#include "record/load/load.h"
#include "record/load/probes.h"
#include "record/load/skips.h"
#include "record/load/spares.h"
#include "weft.skel.h"

/* BPF reads the clock in a way that may be a little off while the kernel adjusts it. */
#define CLOCK_SLACK_NS NSEC_PER_MSEC

struct collector {
	struct weft_bpf *bpf;
	struct probes probes;
	struct skips *skips;
	struct call_probes *calls; /* or NULL */
	struct control *control;
	struct cpu_state *cpu_states; /* the kernel's, mapped */
	unsigned int cpus;	      /* possible */
	unsigned int online;	      /* of those, at the start */
	VEC(int) rings;		      /* by CPU; -1 for one that has not been online */
	uint32_t ring_bytes;
	pthread_mutex_t iterating; /* the iterators share their scratch space */
};

static int want_ids(const struct collector *collector, const id_list_t *ids, uint8_t how)
{
	const int fd = bpf_map__fd(collector->bpf->maps.wanted);

	vec__for_each(ids, id) {
		const int err = bpf_map_update_elem(fd, id, &how, BPF_ANY);

		if (err)
			return log_error(err, "cannot pass the target's ids to the kernel: %m");
	}
	return 0;
}

static int load(struct collector *collector, const struct record_opts *opts)
{
	int err = open_programs(collector->probes.features, &collector->bpf);

	if (err)
		return err;
	collector->probes.bpf = collector->bpf;
	err = configure_programs(&collector->probes, opts, collector->online);
	if (err)
		return err;
	probes__select(&collector->probes);
	if (collector->calls)
		call_probes__select(collector->calls, collector->bpf);

	err = load_programs(collector->bpf);
	if (!err)
		err = spares__new(collector->bpf->obj, &collector->probes.spares);
	if (err)
		return err;
	collector->control = &collector->bpf->bss->control;

	/* An id that was given both ways means the process. */
	err = want_ids(collector, &opts->tids, WANT_THREAD);
	if (err)
		return err;
	return want_ids(collector, &opts->pids, WANT_PROCESS);
}

static int map_cpu_states(struct collector *collector)
{
	void *states = mmap(NULL, collector->cpus * sizeof(struct cpu_state),
			    PROT_READ | PROT_WRITE, MAP_SHARED,
			    bpf_map__fd(collector->bpf->maps.cpus), 0);

	if (states == MAP_FAILED)
		return log_error(-errno, "cannot map the counters of the BPF programs: %m");
	collector->cpu_states = states;
	return 0;
}

/* All rings go into the map in one call, because each call waits for an RCU grace period. */
static int add_rings(struct collector *collector,
		     bool (*needs_one)(const struct collector *collector, unsigned int cpu))
{
	VEC(uint32_t) keys = { 0 };
	VEC(int) fds = { 0 };
	int err = 0;

	for (uint32_t cpu = 0; !err && cpu < collector->cpus; cpu++) {
		int *fd = &collector->rings.items[cpu];

		if (*fd >= 0 || !needs_one(collector, cpu))
			continue;
		*fd = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "weft_ring", 0, 0, collector->ring_bytes,
				     NULL);
		if (*fd < 0)
			err = *fd;
		else if (vec__push(&keys, cpu) || vec__push(&fds, *fd))
			err = -ENOMEM;
	}
	if (!err && keys.count)
		err = bpf_map_update_batch(bpf_map__fd(collector->bpf->maps.rings), keys.items,
					   fds.items, &(uint32_t){ (uint32_t)keys.count }, NULL);
	vec__free(&keys);
	vec__free(&fds);
	if (err)
		return log_error(err == -ENOMEM ? -ENOBUFS : err,
				 "cannot make %u ring buffers of %s: %m. Try a smaller --buffer",
				 collector->online, format_size(collector->ring_bytes).text);
	return 0;
}

/* Sysfs may show a container fewer CPUs than its tasks can be woken from. */
static bool is_online(const struct collector *collector, unsigned int cpu)
{
	return run_program(collector->bpf->progs.snapshot_cpu, 0, cpu) != -ENXIO;
}

static bool has_run(const struct collector *collector, unsigned int cpu)
{
	return collector__cpu_state(collector, cpu)->address;
}

static int create_rings(struct collector *collector)
{
	while (collector->rings.count < collector->cpus) {
		if (vec__push(&collector->rings, -1))
			return -ENOMEM;
	}
	return add_rings(collector, is_online);
}

int collector__add_rings(struct collector *collector)
{
	return add_rings(collector, has_run);
}

unsigned int collector__used_cpus(const struct collector *collector)
{
	unsigned int count = collector->cpus;

	while (count > 1 && collector->rings.items[count - 1] < 0 && !has_run(collector, count - 1))
		count--;
	return count;
}

static int introduce_recorder(const struct collector *collector)
{
	const uint64_t before_ns = clock_ns(CLOCK_MONOTONIC);
	const int err = run_program(collector->bpf->progs.meet_recorder, 0, CPU_NONE);
	const uint64_t met_ns = collector->control->met_ns;

	if (err)
		return log_error(err, "cannot run a BPF program: %m");
	if (met_ns + CLOCK_SLACK_NS < before_ns ||
	    met_ns > clock_ns(CLOCK_MONOTONIC) + CLOCK_SLACK_NS)
		return log_error(
			-ENOTSUP,
			"this time namespace has shifted CLOCK_MONOTONIC from the kernel's. Run weft outside it, and attach with -p");
	return 0;
}

int collector__new(const struct record_opts *opts, const struct features *features,
		   struct call_probes *calls, struct collector **collector)
{
	const char *lack = features__lack(features, &feature_tasks);
	const int cpus = libbpf_num_possible_cpus();
	struct collector *made;
	int err;

	if (lack)
		return log_error(-ENOTSUP, "this kernel has no %s tracepoint, so %s", lack,
				 feature_tasks.without);
	if (opts->branches && features__lack(features, &feature_branch_records))
		return log_error(
			-ENOTSUP,
			"-b: this machine offers no hardware branch records (LBR or its AMD kin); most virtual machines hide them. Trace functions with --calls BINARY:GLOB");
	if (cpus < 0)
		return log_error(cpus, "cannot count the CPUs: %m. Is sysfs mounted?");

	made = calloc(1, sizeof(*made));
	if (!made)
		return -ENOMEM;
	made->cpus = (unsigned int)cpus;
	made->calls = calls;
	pthread_mutex_init(&made->iterating, NULL);
	made->online = (unsigned int)get_nprocs();
	made->ring_bytes = choose_ring_bytes(opts, made->online);
	made->probes = (struct probes){
		.features = features,
		.families = opts->families,
		.cpus = made->cpus,
		.branches = opts->branches,
		.sample_ns = stack_opts__sample_ns(&opts->stacks),
	};

	err = load(made, opts);
	if (!err)
		err = map_cpu_states(made);
	if (!err)
		err = create_rings(made);
	if (!err)
		err = introduce_recorder(made);
	if (!err)
		err = skips__new(&made->probes, &made->skips);
	if (!err)
		err = probes__attach(&made->probes);
	if (!err && calls)
		err = call_probes__attach(calls, made->bpf);
	if (err) {
		collector__delete(made);
		return err;
	}
	*collector = made;
	return 0;
}

void collector__delete(struct collector *collector)
{
	if (!collector)
		return;
	probes__detach(&collector->probes);
	skips__delete(collector->skips);
	spares__delete(collector->probes.spares);
	if (collector->cpu_states)
		munmap(collector->cpu_states, collector->cpus * sizeof(struct cpu_state));
	vec__for_each(&collector->rings, fd) {
		if (*fd >= 0)
			close(*fd);
	}
	vec__free(&collector->rings);
	weft_bpf__destroy(collector->bpf);
	pthread_mutex_destroy(&collector->iterating);
	free(collector);
}

void collector__start(struct collector *collector, uint64_t start_ns, uint64_t stop_ns,
		      pid_t command_pid)
{
	collector->control->command_pid = (uint32_t)command_pid;
	collector->control->stop_ns = stop_ns;
	/* This store lets the programs loose, and releases the two above to them. */
	collector->control->start_ns = start_ns;
}

int collector__snapshot(struct collector *collector, bool (*await_runtimes)(void *ctx), void *ctx)
{
	const struct weft_bpf *bpf = collector->bpf;
	int err;

	/* An offline CPU refuses, and has nothing to tell. */
	for (unsigned int cpu = 0; cpu < collector->cpus; cpu++)
		run_program(bpf->progs.snapshot_cpu, 0, cpu);
	pthread_mutex_lock(&collector->iterating);
	err = iterators__run(bpf);
	if (!err && await_runtimes && await_runtimes(ctx))
		err = iterators__retake_managed(bpf);
	pthread_mutex_unlock(&collector->iterating);
	if (err)
		return log_error(err, "cannot list the running tasks: %m");
	collector->control->snapshot_done = 1;
	return 0;
}

const struct sleeper *collector__sleepers(const struct collector *collector)
{
	return collector->bpf->bss->sleepers;
}

int collector__take_stack(struct collector *collector, uint32_t tid)
{
	int err;

	pthread_mutex_lock(&collector->iterating);
	err = iterators__take_stack(collector->bpf, tid);
	pthread_mutex_unlock(&collector->iterating);
	return err ? log_error(err, "cannot take the stack of a sleeping task: %m") : 0;
}

void collector__judge_binary(struct collector *collector, uint32_t number, bool is_runtime)
{
	struct control *control = collector->control;

	/* In this order, so that a runtime's file is wanted at every moment. */
	control->runtime_binaries |= (uint64_t)is_runtime << number % 64;
	if (number > control->judged_binary)
		control->judged_binary = number;
}

void collector__set_runtimes(struct collector *collector, uint64_t binaries)
{
	collector->control->runtime_binaries = binaries;
}

void collector__await_sightings(const struct collector *collector, bool awaits)
{
	collector->control->awaits_sightings = awaits;
}

int collector__set_layout(struct collector *collector, uint64_t space,
			  const struct runtime_layout *layout)
{
	const int err = bpf_map_update_elem(bpf_map__fd(collector->bpf->maps.runtime_layouts),
					    &space, layout, BPF_ANY);

	return err ? log_error(err, "cannot tell the kernel of a runtime: %m") : 0;
}

void collector__forget_code(struct collector *collector, uint64_t key)
{
	bpf_map_delete_elem(bpf_map__fd(collector->bpf->maps.sighted_code), &key);
	collector->control->forgotten_code++;
}

void collector__tick(struct collector *collector)
{
	probes__tick(&collector->probes);
}

void collector__rearm(struct collector *collector)
{
	collector->control->trigger = 0;
	collector->control->triggered_ns = 0;
}

/* A map's entries, whose values have 32 bits or fewer. */
struct listing {
	char *keys;
	uint32_t *values;
	uint32_t count;
};

static void listing__clear(struct listing *listing)
{
	free(listing->values);
	free(listing->keys);
}

/* In one batch, since a walk from key to key starts over whenever its key drops out. */
static int list_entries(const struct bpf_map *map, struct listing *listing)
{
	uint32_t position;
	int err;

	/* Twice its size, since entries come and go while it is read. */
	listing->count = 2 * bpf_map__max_entries(map);
	listing->keys = calloc(listing->count, bpf_map__key_size(map));
	listing->values = calloc(listing->count, sizeof(*listing->values));
	if (!listing->keys || !listing->values)
		return -ENOMEM;
	err = bpf_map_lookup_batch(bpf_map__fd(map), NULL, &position, listing->keys,
				   listing->values, &listing->count, NULL);
	if (err && err != -ENOENT)
		return log_error(err, "cannot read the kernel's list of names: %m");
	return 0;
}

int collector__list_names(const struct collector *collector, enum name_kind kind,
			  struct hashmap *numbers)
{
	struct listing listing;
	int err = list_entries(kind == NAME_CODE ? collector->bpf->maps.sighted_code :
						   collector->bpf->maps.named_files,
			       &listing);

	for (uint32_t i = 0; !err && i < listing.count; i++)
		err = hashmap__set_number(numbers,
					  kind == NAME_CODE ? ((uint64_t *)listing.keys)[i] :
							      listing.values[i],
					  1);
	listing__clear(&listing);
	return err;
}

int collector__keep_binaries(struct collector *collector, const struct hashmap *numbers)
{
	const struct bpf_map *map = collector->bpf->maps.binaries;
	struct listing listing;
	const int err = list_entries(map, &listing);

	for (size_t i = 0; !err && i < listing.count; i++) {
		if (listing.values[i] != BINARY_NONE && !hashmap__find(numbers, listing.values[i]))
			bpf_map_delete_elem(bpf_map__fd(map),
					    listing.keys + i * bpf_map__key_size(map));
	}
	listing__clear(&listing);
	return err;
}

int collector__follow_cpu(struct collector *collector, unsigned int cpu)
{
	return probes__follow_cpu(&collector->probes, cpu);
}

/* A drain that finds the file full can race the main thread, and the earlier end must stand. */
uint64_t collector__cut_short(struct collector *collector)
{
	const __u64 now = clock_ns(CLOCK_MONOTONIC);
	__u64 stop_ns = collector->control->stop_ns;

	while (now < stop_ns) {
		if (atomic_compare_exchange_weak(&collector->control->stop_ns, &stop_ns, now))
			return now;
	}
	return stop_ns;
}

uint64_t collector__stop(struct collector *collector)
{
	const uint64_t end_ns = collector__cut_short(collector);
	uint64_t recalled = 0;

	collector__tick(collector);
	if (collector->calls)
		call_probes__detach(collector->calls);
	probes__detach(&collector->probes);
	for (unsigned int cpu = 0; cpu < collector->cpus; cpu++) {
		const struct cpu_state *state = collector__cpu_state(collector, cpu);

		/* A program that began before the detach may still be writing to the stage. */
		while (state->busy)
			sched_yield();
		if (state->staged_bytes)
			collector__flush_stage(collector, cpu);
		recalled += state->recalled_stacks;
	}
	if (getenv("WEFT_DEBUG"))
		log_info("kernel stacks that needed no unwinding: %" PRIu64, recalled);
	return end_ns;
}

unsigned int collector__cpus(const struct collector *collector)
{
	return collector->cpus;
}

struct cpu_state *collector__cpu_state(const struct collector *collector, unsigned int cpu)
{
	return &collector->cpu_states[cpu];
}

struct ring_desc collector__cpu_ring(const struct collector *collector, unsigned int cpu)
{
	return (struct ring_desc){ collector->rings.items[cpu], collector->ring_bytes };
}

static struct ring_desc ring_of(const struct bpf_map *map)
{
	return (struct ring_desc){ bpf_map__fd(map), bpf_map__max_entries(map) };
}

struct ring_desc collector__lifecycle_ring(const struct collector *collector)
{
	return ring_of(collector->bpf->maps.lifecycle_ring);
}

struct ring_desc collector__stack_ring(const struct collector *collector)
{
	return ring_of(collector->bpf->maps.stack_ring);
}

void collector__flush_stage(const struct collector *collector, unsigned int cpu)
{
	const struct bpf_program *program = collector->bpf->progs.flush_stage;

	if (run_program(program, cpu, cpu) == -ENXIO)
		run_program(program, cpu, CPU_NONE);
}

struct skips *collector__skips(const struct collector *collector)
{
	return collector->skips;
}

uint64_t collector__attempted(const struct collector *collector)
{
	uint64_t attempted = 0;

	for (unsigned int cpu = 0; cpu < collector->cpus; cpu++)
		attempted += collector__cpu_state(collector, cpu)->attempted;
	return attempted;
}

const struct control *collector__control(const struct collector *collector)
{
	return collector->control;
}
