#include "record/load/probes.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "control.h"
#include "record/family.h"
#include "record/load/spares.h"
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

static bool is_among(const char *const *names, const char *name)
{
	while (*names && strcmp(*names, name) != 0)
		names++;
	return *names;
}

const struct feature *probes__feature_of(const struct bpf_program *program)
{
	const char *tracepoint = tracepoint_of(program);
	const struct feature *feature;

	for (size_t i = 0; (feature = feature__at(i)); i++) {
		if (tracepoint ? is_among(feature->tracepoints, tracepoint) :
				 is_among(feature->programs, bpf_program__name(program)))
			break;
	}
	return feature;
}

bool probes__use(const struct probes *probes, const struct feature *feature)
{
	return features__in_use(probes->features, feature, probes->families);
}

void probes__select(const struct probes *probes)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, probes->bpf->obj) {
		const struct feature *feature = probes__feature_of(program);

		bpf_program__set_autoload(program, !feature || probes__use(probes, feature));
	}
	for_each_record_family(family) {
		if (family->select)
			family->select(probes);
	}
	spares__select(probes->bpf->obj, probes->features);
}

int links__keep(link_list_t *links, struct bpf_link *link, const char *place)
{
	if (!link)
		return log_error(-errno, "cannot attach a BPF program to %s: %m", place);
	if (!vec__push(links, link))
		return 0;
	bpf_link__destroy(link);
	return -ENOMEM;
}

static void destroy_links(link_list_t *links)
{
	vec__for_each(links, link)
		bpf_link__destroy(*link);
	vec__free(links);
}

int links__attach_event(link_list_t *links, const struct bpf_program *program, int fd)
{
	struct bpf_link *link;
	int err;

	if (fd == -EACCES || fd == -EPERM)
		return log_error(
			fd,
			"cannot open a perf event: %m. Where kernel.perf_event_paranoid is above 2, as on Debian and Ubuntu, that needs CAP_SYS_ADMIN. With -F 0, weft takes stacks but no samples");
	if (fd < 0)
		return fd == -ENODEV ? fd : log_error(fd, "cannot open a perf event: %m");
	link = bpf_program__attach_perf_event(program, fd);
	err = links__keep(links, link, "a perf event");
	if (!link)
		close(fd);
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
	int err = 0;

	destroy_links(&own->links);
	for_each_record_family(family) {
		if (!err && family->attach_cpu)
			err = family->attach_cpu(probes, cpu, &own->links);
	}
	own->term = err ? 0 : term;
	return err == -ENODEV ? 0 : err;
}

static int attach_cpus(struct probes *probes)
{
	int err = 0;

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
	int err;

	if (!term || term == probes->per_cpu[cpu].term)
		return 0;
	err = attach_cpu(probes, cpu, term);
	if (err)
		return err;
	return 1;
}

int probes__attach(struct probes *probes)
{
	struct bpf_program *program;
	int err = 0;

	bpf_object__for_each_program(program, probes->bpf->obj) {
		if (!err && tracepoint_of(program) && bpf_program__autoload(program) &&
		    !spares__claim(probes->spares, program))
			err = links__keep(&probes->links, bpf_program__attach(program),
					  tracepoint_of(program));
	}
	/* These come after the program for switches, which settles their claims. */
	bpf_object__for_each_program(program, probes->bpf->obj) {
		if (!err && spares__claim(probes->spares, program))
			err = spares__attach(probes->spares, program);
	}
	for_each_record_family(family) {
		if (!err && family->attach)
			err = family->attach(probes);
	}
	if (err)
		return err;
	return attach_cpus(probes);
}

void probes__tick(struct probes *probes)
{
	probes->ticks++;
	for_each_record_family(family) {
		if (family->tick)
			family->tick(probes, probes->ticks);
	}
}

void probes__detach(struct probes *probes)
{
	if (probes->spares)
		spares__detach(probes->spares);
	destroy_links(&probes->links);
	for (unsigned int cpu = 0; probes->per_cpu && cpu < probes->cpus; cpu++)
		destroy_links(&probes->per_cpu[cpu].links);
	free(probes->per_cpu);
	probes->per_cpu = NULL;
}
