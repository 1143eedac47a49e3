/* Requests to disks, and the bios that tell whose they are. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "record/family.h"
#include "record/load/load.h"
#include "record/load/spares.h"
#include "weft.skel.h"

/* Room for the requests in flight, and for the bios on their way to one. */
#define REQUESTS	 8192
#define REQUESTS_PER_CPU 256
#define BIOS_PER_REQUEST 4

static const char *lacks_fentry(const struct features *kernel)
{
	return features__has_fentry(kernel, "__blk_throtl_bio") ? NULL :
								  "fentry on __blk_throtl_bio";
}

static const struct feature feature_block = {
	.name = "block",
	.tracepoints = { "block_rq_issue", "block_rq_requeue", "block_rq_complete",
			 "block_bio_queue", "block_bio_remap", "block_split", "block_bio_backmerge",
			 "block_bio_complete" },
	.families = FAMILY_BLOCK,
	.carries = FAMILY_BLOCK,
	.without = "block requests are not seen, and iowait has no device",
};

static const struct feature feature_io_limits = {
	.name = "io-limits",
	.families = FAMILY_BLOCK,
	.on_request = true,
	.without = "a request that io.max has held back has no owner, and needs --cgroup or -a",
	.programs = { "on_bio_throttle" },
	.find_lack = lacks_fentry,
};

static const struct feature *const features[] = { &feature_block, &feature_io_limits, NULL };

static void select_programs(const struct probes *probes)
{
	const uint32_t requests = REQUESTS + REQUESTS_PER_CPU * probes->cpus;
	const struct weft_bpf *bpf = probes->bpf;

	if (!probes__use(probes, &feature_block)) {
		bpf_program__set_autoload(bpf->progs.sweep_requests, false);
		bpf_program__set_autoload(bpf->progs.on_bio_throttle, false);
		return;
	}
	bpf_map__set_max_entries(bpf->maps.flights, requests);
	bpf_map__set_max_entries(bpf->maps.bio_notes, BIOS_PER_REQUEST * requests);
	bpf_map__set_max_entries(bpf->maps.bio_places, BIOS_PER_REQUEST * requests);
}

/* A kernel that has loaded the program still refuses it while ftrace is switched off. */
static int attach_throttle(struct probes *probes)
{
	const struct bpf_program *program = probes->bpf->progs.on_bio_throttle;
	struct bpf_link *link;

	if (!bpf_program__autoload(program))
		return 0;
	link = bpf_program__attach(program);
	if (!link) {
		log_warning("cannot attach to a kernel function: %m. So %s",
			    feature_io_limits.without);
		return 0;
	}
	return links__keep(&probes->links, link, "a function") ?:
		       spares__attach(probes->spares, program);
}

/* Has the kernel report the requests that have ended unseen. */
static void sweep(const struct probes *probes, uint64_t turn)
{
	const struct bpf_program *program = probes->bpf->progs.sweep_requests;

	if (bpf_program__autoload(program))
		run_program(program, turn, CPU_NONE);
}

/* Sysfs gives no number for a hidden disk, such as each path to an NVMe multipath namespace. */
static int add_device_names(struct names *names)
{
	FILE *file = fopen("/proc/diskstats", "re");
	char line[1024];
	int err = 0;

	if (!file)
		return 0;
	while (!err && fgets(line, sizeof(line), file)) {
		char *at = line;
		const uint64_t major = strtoull(at, &at, 10);
		const uint64_t minor = strtoull(at, &at, 10);
		const char *name = strtok_r(at, " \n", &at);

		if (name)
			err = names__set(names, NAME_DEVICE, DEVICE_ID(major, minor), name);
	}
	fclose(file);
	return err;
}

const struct record_family block_recorder = {
	.features = features,
	.skip_costs = { .class = LOSS_BLOCK },
	.select = select_programs,
	.attach = attach_throttle,
	.tick = sweep,
	.add_names = add_device_names,
};
