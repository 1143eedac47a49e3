#include "record/collector.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "record/call_probes.h"
#include "record/cgroups.h"
#include "record/probes.h"
#include "record/triggers.h"
#include "record/x86.h"
#include "weft.skel.h"

/* A ring holds a tenth of a second of the busiest CPU; a big machine has few of those at once. */
#define RING_BYTES_DEFAULT   (8 * MIB)
#define RING_BYTES_FLOOR     (1 * MIB)
#define ALL_RINGS_BYTES	     (512 * MIB)
#define LIFECYCLE_RING_BYTES (4 * MIB)
#define WAKES_PER_RING	     8

/* All CPUs share the ring of stacks. Its drain is woken while they are still in the cache. */
#define STACK_RING_FACTOR 8
#define STACK_WAKE_BYTES  MIB

/* Room for tasks that are born during the capture, and for dead ones that wait for their free. */
#define SPARE_TASKS	    32768
#define SPARE_TASKS_PER_CPU 1024

/* BPF reads the clock in a way that may be a little off while the kernel adjusts it. */
#define CLOCK_SLACK_NS NSEC_PER_MSEC

/* What the state dump of a thread takes in the lifecycle ring, with its share of a command line. */
#define DUMP_BYTES 512

struct collector {
	struct weft_bpf *bpf;
	struct probes probes;
	struct call_probes *calls; /* or NULL */
	volatile struct control *control;
	struct cpu_state *cpu_states; /* the kernel's, mapped */
	unsigned int cpus;
	VEC(int) rings;
	uint32_t ring_bytes;
};

static uint32_t choose_ring_bytes(const struct record_opts *opts, unsigned int cpus)
{
	uint64_t bytes = RING_BYTES_DEFAULT;

	if (opts->ring_bytes)
		return (uint32_t)opts->ring_bytes;
	while (bytes > RING_BYTES_FLOOR && bytes * cpus > ALL_RINGS_BYTES)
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
		return SCOPE_STRANGER;
	return record_opts__has_target(opts) ? SCOPE_MACHINE : SCOPE_TARGET;
}

static uint8_t stack_reasons(const struct record_opts *opts)
{
	const bool waits = opts->families & FAMILY_SCHED;

	return (uint8_t)(waits << STACK_BLOCK | waits << STACK_WAKE | waits << STACK_ASLEEP |
			 1 << STACK_SAMPLE | (opts->stacks.on_syscalls.count > 0) << STACK_SYSCALL |
			 opts->stacks.on_faults << STACK_FAULT);
}

static void configure_stacks(const struct collector *collector, const struct record_opts *opts,
			     uint32_t threads)
{
	const struct weft_bpf *bpf = collector->bpf;
	const uint64_t wanted = STACK_RING_FACTOR * (opts->ring_bytes ?: RING_BYTES_DEFAULT);
	const uint32_t ring_bytes = (uint32_t)MIN(MAX(wanted, MIB), GIB);
	struct config *config = &bpf->rodata->config;

	config->stack_reasons = stack_reasons(opts);
	config->stack_bytes = (uint32_t)opts->stacks.bytes;
	config->stack_wake_bytes = MIN(ring_bytes / WAKES_PER_RING, STACK_WAKE_BYTES);
	bpf_map__set_max_entries(bpf->maps.stack_ring, ring_bytes);
	bpf_map__set_max_entries(bpf->maps.wanted_spaces,
				 2 * threads + SPARE_TASKS_PER_CPU * collector->cpus);
	bpf_map__set_max_entries(bpf->maps.kernel_stacks, collector->cpus);
	bpf_map__set_max_entries(bpf->maps.stack_scratch,
				 1 + STACK_SCRATCH_PER_CPU * collector->cpus);
	bpf_map__set_value_size(bpf->maps.stack_scratch,
				sizeof(struct stack_scratch) + config->stack_bytes + STACK_PAGE);
}

static int configure(const struct collector *collector, const struct record_opts *opts)
{
	const struct weft_bpf *bpf = collector->bpf;
	const uint32_t threads = count_threads();
	const uint32_t ids = (uint32_t)(opts->pids.count + opts->tids.count);
	uint32_t lifecycle_bytes = LIFECYCLE_RING_BYTES;
	uint64_t cgroup = 0;
	const int err = opts->cgroup ? cgroup__find(opts->cgroup, &cgroup) : 0;

	if (err)
		return err;
	while (lifecycle_bytes / DUMP_BYTES < threads)
		lifecycle_bytes *= 2;

	bpf->rodata->config = (struct config){
		.cgroup = cgroup,
		.families = opts->families,
		.wake_bytes = collector->ring_bytes / WAKES_PER_RING,
		.lifecycle_wake_bytes = lifecycle_bytes / WAKES_PER_RING,
		.others_scope = others_scope(opts),
		.keep_args = record_opts__has_target(opts) && !opts->drop_args,
		.wants_ids = ids > 0,
	};
	triggers__configure(&opts->flight, &bpf->rodata->config.triggers);
	x86__list_traits(&opts->stacks, bpf->rodata->config.syscall_traits);
	if (opts->stacks.wanted)
		configure_stacks(collector, opts, threads);

	/* These fail only once the maps exist. */
	bpf_map__set_max_entries(bpf->maps.cpus, collector->cpus);
	bpf_map__set_max_entries(bpf->maps.rings, collector->cpus);
	bpf_map__set_max_entries(bpf->maps.lifecycle_ring, lifecycle_bytes);
	bpf_map__set_max_entries(bpf->maps.tasks,
				 2 * threads + SPARE_TASKS + collector->cpus * SPARE_TASKS_PER_CPU);
	bpf_map__set_max_entries(bpf->maps.wanted, ids + 1);
	bpf_map__set_max_entries(bpf->maps.lone_threads, ids + 1);
	return 0;
}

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
	int err;

	collector->bpf = weft_bpf__open();
	if (!collector->bpf)
		return log_error(-errno, "cannot open the BPF programs: %m");
	err = configure(collector, opts);
	if (err)
		return err;
	collector->probes.bpf = collector->bpf;
	probes__select(&collector->probes);
	if (collector->calls)
		call_probes__select(collector->calls, collector->bpf);

	err = weft_bpf__load(collector->bpf);
	if (err)
		return log_error(
			err,
			"the kernel refused the BPF programs: %m. weft needs Linux 6.1 or later, and root outside any user namespace. WEFT_DEBUG=1 shows the kernel's reasons");
	collector->control = &collector->bpf->bss->control;

	/* An id that was given both ways means the process. */
	return want_ids(collector, &opts->tids, WANT_THREAD) ?:
		       want_ids(collector, &opts->pids, WANT_PROCESS);
}

/* All rings go into the map in one call, because each call waits for an RCU grace period. */
static int create_rings(struct collector *collector)
{
	uint32_t count = collector->cpus;
	uint32_t *keys = calloc(count, sizeof(*keys));
	int err = keys ? vec__reserve(&collector->rings, count) : -ENOMEM;

	for (uint32_t cpu = 0; !err && cpu < count; cpu++) {
		const int fd = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "weft_ring", 0, 0,
					      collector->ring_bytes, NULL);

		keys[cpu] = cpu;
		err = fd < 0 ? fd : vec__push(&collector->rings, fd);
	}
	if (!err)
		err = bpf_map_update_batch(bpf_map__fd(collector->bpf->maps.rings), keys,
					   collector->rings.items, &count, NULL);
	free(keys);
	if (err)
		return log_error(err == -ENOMEM ? -ENOBUFS : err,
				 "cannot make %u ring buffers of %s: %m. Try a smaller --buffer",
				 collector->cpus, format_size(collector->ring_bytes).text);
	return 0;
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

/* Runs a program with one argument, on a given CPU or on this one if that is CPU_NONE. */
static int run_program(const struct bpf_program *program, uint64_t argument, unsigned int cpu)
{
	LIBBPF_OPTS(bpf_test_run_opts, opts, .ctx_in = &argument, .ctx_size_in = sizeof(argument));

	if (cpu != CPU_NONE) {
		opts.flags = BPF_F_TEST_RUN_ON_CPU;
		opts.cpu = cpu;
	}
	return bpf_prog_test_run_opts(bpf_program__fd(program), &opts);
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
	const char *lack = features__lack(features, FEATURE_TASKS);
	const int cpus = libbpf_num_possible_cpus();
	struct collector *made;
	int err;

	if (lack)
		return log_error(-ENOTSUP, "this kernel has no %s tracepoint, so %s", lack,
				 feature_descs[FEATURE_TASKS].without);
	if (opts->branches && features__lack(features, FEATURE_BRANCH_RECORDS))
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
	made->ring_bytes = choose_ring_bytes(opts, made->cpus);
	made->probes = (struct probes){
		.features = features,
		.families = opts->families,
		.cpus = made->cpus,
		.branches = opts->branches,
		.sample_ns = stack_opts__sample_ns(&opts->stacks),
	};

	err = load(made, opts);
	err = err ?: create_rings(made);
	err = err ?: map_cpu_states(made);
	err = err ?: introduce_recorder(made);
	err = err ?: probes__attach(&made->probes);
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
	if (collector->cpu_states)
		munmap(collector->cpu_states, collector->cpus * sizeof(struct cpu_state));
	vec__for_each(&collector->rings, fd)
		close(*fd);
	vec__free(&collector->rings);
	weft_bpf__destroy(collector->bpf);
	free(collector);
}

void collector__start(struct collector *collector, uint64_t start_ns, uint64_t stop_ns,
		      pid_t command_pid)
{
	collector->control->command_pid = (uint32_t)command_pid;
	collector->control->stop_ns = stop_ns;
	atomic_thread_fence(memory_order_release);
	collector->control->start_ns = start_ns;
}

/* The iterator writes nothing, and gives up with EAGAIN after a million silent steps. */
static int iterate(const struct bpf_program *program)
{
	struct bpf_link *link = bpf_program__attach_iter(program, NULL);
	const int fd = link ? bpf_iter_create(bpf_link__fd(link)) : -errno;
	int err = MIN(fd, 0);
	char byte;

	while (!err && read(fd, &byte, 1) < 0)
		err = errno == EAGAIN ? 0 : -errno;
	if (fd >= 0)
		close(fd);
	bpf_link__destroy(link);
	return err;
}

int collector__snapshot(struct collector *collector)
{
	const struct weft_bpf *bpf = collector->bpf;
	const struct bpf_program *const passes[] = {
		bpf->progs.snapshot_task,
		bpf->progs.snapshot_mapping,
		bpf->progs.snapshot_stack,
		bpf->progs.snapshot_command,
	};
	int err = 0;

	/* An offline CPU refuses, and has nothing to tell. */
	for (unsigned int cpu = 0; cpu < collector->cpus; cpu++)
		run_program(bpf->progs.snapshot_cpu, 0, cpu);
	for (size_t i = 0; !err && i < ARRAY_SIZE(passes); i++)
		err = bpf_program__autoload(passes[i]) ? iterate(passes[i]) : 0;
	if (err)
		return log_error(err, "cannot list the running tasks: %m");
	collector->control->snapshot_done = 1;
	return 0;
}

void collector__rearm(struct collector *collector)
{
	collector->control->trigger = 0;
	collector->control->triggered_ns = 0;
}

/* In one batch, since a walk from key to key starts over whenever its key drops out. */
int collector__list_files(const struct collector *collector, struct hashmap *numbers)
{
	const struct bpf_map *map = collector->bpf->maps.named_files;
	/* Twice its size, since entries come and go while it is read. */
	uint32_t count = 2 * bpf_map__max_entries(map), position;
	void *keys = calloc(count, bpf_map__key_size(map));
	uint32_t *values = calloc(count, sizeof(*values));
	int err = -ENOMEM;

	if (!keys || !values)
		goto out;
	err = bpf_map_lookup_batch(bpf_map__fd(map), NULL, &position, keys, values, &count, NULL);
	if (err && err != -ENOENT) {
		err = log_error(err, "cannot read the kernel's list of named files: %m");
		goto out;
	}
	err = 0;
	for (uint32_t i = 0; !err && i < count; i++)
		err = hashmap__set_number(numbers, values[i], 1);
out:
	free(values);
	free(keys);
	return err;
}

int collector__follow_cpu(struct collector *collector, unsigned int cpu)
{
	return probes__follow_cpu(&collector->probes, cpu);
}

uint64_t collector__cut_short(const struct collector *collector)
{
	const uint64_t now = clock_ns(CLOCK_MONOTONIC);
	const uint64_t end_ns = MIN(now, collector->control->stop_ns);

	collector->control->stop_ns = end_ns;
	return end_ns;
}

uint64_t collector__stop(struct collector *collector)
{
	const uint64_t end_ns = collector__cut_short(collector);
	uint64_t recalled = 0;

	if (collector->calls)
		call_probes__detach(collector->calls);
	probes__detach(&collector->probes);
	for (unsigned int cpu = 0; cpu < collector->cpus; cpu++) {
		const volatile struct cpu_state *state = collector__cpu_state(collector, cpu);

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

volatile struct cpu_state *collector__cpu_state(const struct collector *collector, unsigned int cpu)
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

void collector__count_misses(const struct collector *collector, uint64_t misses[LOSS_CLASSES])
{
	probes__count_misses(&collector->probes, misses);
}

uint64_t collector__attempted(const struct collector *collector)
{
	uint64_t attempted = 0;

	for (unsigned int cpu = 0; cpu < collector->cpus; cpu++)
		attempted += collector__cpu_state(collector, cpu)->attempted;
	return attempted;
}

const volatile struct control *collector__control(const struct collector *collector)
{
	return collector->control;
}
