#include "record/probes.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "control.h"
#include "record/perf.h"
#include "record/x86.h"
#include "weft.skel.h"

/* The kernel ends a CPU's perf events when it goes offline, and does not start them again. */
struct cpu_probes {
	link_list_t links;
	ino_t term; /* the stretch online that they belong to */
};

/* The tracepoint that a program's section names, or NULL. */
static const char *tracepoint_of(const struct bpf_program *program)
{
	static const char prefix[] = "tp_btf/";
	const char *section = bpf_program__section_name(program);

	return strncmp(section, prefix, strlen(prefix)) ? NULL : section + strlen(prefix);
}

/* FEATURES for a program that the recorder runs by itself. */
static enum feature feature_of(const struct weft_bpf *bpf, const struct bpf_program *program)
{
	const char *tracepoint = tracepoint_of(program);

	if (tracepoint)
		return feature__of_tracepoint(tracepoint);
	if (program == bpf->progs.on_vector_enter || program == bpf->progs.on_vector_exit)
		return FEATURE_VECTORS;
	if (program == bpf->progs.on_minor_fault_end || program == bpf->progs.on_major_fault_end)
		return FEATURE_FAULTS;
	return FEATURES;
}

static bool in_use(const struct probes *probes, enum feature feature)
{
	return features__in_use(probes->features, feature, probes->families);
}

void probes__select(const struct probes *probes)
{
	const struct weft_bpf *bpf = probes->bpf;
	const struct config *config = &bpf->rodata->config;
	struct bpf_program *program;

	bpf_object__for_each_program(program, probes->bpf->obj) {
		const enum feature feature = feature_of(probes->bpf, program);

		bpf_program__set_autoload(program, feature == FEATURES || in_use(probes, feature));
	}

	/* The exit of a syscall also ends a fault that failed in it, and tells of mappings. */
	if ((in_use(probes, FEATURE_FAULTS) || config->stack_reasons) &&
	    features__has_tracepoint(probes->features, "sys_exit"))
		bpf_program__set_autoload(bpf->progs.on_sys_exit, true);
	if (!config->cgroup)
		bpf_program__set_autoload(bpf->progs.on_cgroup_attach, false);
	bpf_program__set_autoload(bpf->progs.on_call_site, false);
	bpf_program__set_autoload(bpf->progs.on_fast_return, false);
	bpf_program__set_autoload(bpf->progs.on_branch_sample, probes->branches);
	bpf_program__set_autoload(bpf->progs.on_signal_sent,
				  config->triggers.any_signal &&
					  !features__lack(probes->features, FEATURE_TRAPS));
	bpf_program__set_autoload(bpf->progs.on_sample, probes->sample_ns);
	bpf_program__set_autoload(bpf->progs.snapshot_mapping, config->stack_reasons);
	bpf_program__set_autoload(bpf->progs.snapshot_stack,
				  config->stack_reasons & 1 << STACK_ASLEEP);
}

static int keep_link(link_list_t *links, struct bpf_link *link, const char *place)
{
	if (!link)
		return log_error(-errno, "cannot attach a BPF program to %s: %m", place);
	if (!vec__push(links, link))
		return 0;
	bpf_link__destroy(link);
	return -ENOMEM;
}

static int attach_vector(struct probes *probes, const char *vector)
{
	const struct weft_bpf *bpf = probes->bpf;
	char entry[64], leave[64];
	int err;

	snprintf(entry, sizeof(entry), "%s_entry", vector);
	snprintf(leave, sizeof(leave), "%s_exit", vector);
	if (!features__has_tracepoint(probes->features, entry) ||
	    !features__has_tracepoint(probes->features, leave))
		return 0;
	err = keep_link(&probes->links,
			bpf_program__attach_raw_tracepoint(bpf->progs.on_vector_enter, entry),
			entry);
	if (err)
		return err;
	return keep_link(&probes->links,
			 bpf_program__attach_raw_tracepoint(bpf->progs.on_vector_exit, leave),
			 leave);
}

static void destroy_links(link_list_t *links)
{
	vec__for_each(links, link)
		bpf_link__destroy(*link);
	vec__free(links);
}

/* Takes what opening the event returned. -ENODEV, for a CPU that is offline, is not reported. */
static int attach_event(link_list_t *links, const struct bpf_program *program, int fd)
{
	struct bpf_link *link;
	int err;

	if (fd < 0)
		return fd == -ENODEV ? fd : log_error(fd, "cannot open a perf event: %m");
	link = bpf_program__attach_perf_event(program, fd);
	err = keep_link(links, link, "a perf event");
	if (!link)
		close(fd);
	return err;
}

static int attach_events(const struct probes *probes, unsigned int cpu, link_list_t *links)
{
	const struct weft_bpf *bpf = probes->bpf;
	int err = 0;

	if (in_use(probes, FEATURE_FAULTS)) {
		err = attach_event(links, bpf->progs.on_minor_fault_end,
				   perf__open_software_event(PERF_COUNT_SW_PAGE_FAULTS_MIN, 1,
							     cpu));
		if (!err)
			err = attach_event(links, bpf->progs.on_major_fault_end,
					   perf__open_software_event(PERF_COUNT_SW_PAGE_FAULTS_MAJ,
								     1, cpu));
	}
	if (!err && probes->sample_ns)
		err = attach_event(links, bpf->progs.on_sample,
				   perf__open_software_event(PERF_COUNT_SW_CPU_CLOCK,
							     probes->sample_ns, cpu));
	if (!err && probes->branches)
		err = attach_event(links, bpf->progs.on_branch_sample,
				   perf__open_branch_event(cpu));
	return err;
}

/*
 * Sysfs makes this directory anew whenever the CPU comes online, so its inode also tells of one
 * that has gone and come back between two looks. Returns 0 for a CPU that is offline.
 */
static ino_t term_of(unsigned int cpu)
{
	struct stat status;
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/topology", cpu);
	return stat(path, &status) ? 0 : status.st_ino;
}

/* A CPU that is still on its way up refuses, and gets another try. */
static int attach_cpu(struct probes *probes, unsigned int cpu, ino_t term)
{
	struct cpu_probes *own = &probes->per_cpu[cpu];
	int err;

	destroy_links(&own->links);
	err = attach_events(probes, cpu, &own->links);
	own->term = err ? 0 : term;
	return err == -ENODEV ? 0 : err;
}

static int attach_cpus(struct probes *probes)
{
	int err = 0;

	if (!in_use(probes, FEATURE_FAULTS) && !probes->sample_ns && !probes->branches)
		return 0;
	probes->per_cpu = calloc(probes->cpus, sizeof(*probes->per_cpu));
	if (!probes->per_cpu)
		return -ENOMEM;
	for (unsigned int cpu = 0; !err && cpu < probes->cpus; cpu++)
		err = attach_cpu(probes, cpu, term_of(cpu));
	return err;
}

int probes__follow_cpu(struct probes *probes, unsigned int cpu)
{
	const ino_t term = probes->per_cpu ? term_of(cpu) : 0;

	if (!term || term == probes->per_cpu[cpu].term)
		return 0;
	return attach_cpu(probes, cpu, term) ?: 1;
}

int probes__attach(struct probes *probes)
{
	struct bpf_program *program;
	int err = 0;

	bpf_object__for_each_program(program, probes->bpf->obj) {
		const char *tracepoint = tracepoint_of(program);

		if (!err && tracepoint && bpf_program__autoload(program))
			err = keep_link(&probes->links, bpf_program__attach(program), tracepoint);
	}
	if (in_use(probes, FEATURE_VECTORS)) {
		for (const struct x86_vector *vector = x86_vectors; !err && vector->name; vector++)
			err = attach_vector(probes, vector->name);
	}
	return err ?: attach_cpus(probes);
}

void probes__detach(struct probes *probes)
{
	destroy_links(&probes->links);
	for (unsigned int cpu = 0; probes->per_cpu && cpu < probes->cpus; cpu++)
		destroy_links(&probes->per_cpu[cpu].links);
	free(probes->per_cpu);
	probes->per_cpu = NULL;
}

static enum loss_class class_of(const struct weft_bpf *bpf, const struct bpf_program *program)
{
	const uint32_t families = feature_descs[feature_of(bpf, program)].families;

	if (program == bpf->progs.on_switch || families == FAMILY_SCHED)
		return LOSS_SCHED;
	if (families == FAMILY_BLOCK)
		return LOSS_BLOCK;
	return families ? LOSS_MODE : LOSS_LIFECYCLE;
}

void probes__count_misses(const struct probes *probes, uint64_t misses[LOSS_CLASSES])
{
	struct bpf_program *program;

	memset(misses, 0, LOSS_CLASSES * sizeof(*misses));
	bpf_object__for_each_program(program, probes->bpf->obj) {
		struct bpf_prog_info info = { 0 };
		uint32_t size = sizeof(info);

		/* This one runs with interrupts off, so it can only miss its own probes of memory. */
		if (program == probes->bpf->progs.on_kernel_fault)
			continue;
		if (bpf_program__autoload(program) &&
		    feature_of(probes->bpf, program) != FEATURES &&
		    !bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size))
			misses[class_of(probes->bpf, program)] += info.recursion_misses;
	}
}
