/*
 * Samples, and the stacks and mappings of the snapshot. The other families' programs take the rest.
 */
#include "record/family.h"
#include "record/load/perf.h"
#include "weft.skel.h"

static void select_programs(const struct probes *probes)
{
	const struct weft_bpf *bpf = probes->bpf;
	const uint8_t reasons = bpf->rodata->config.stack_reasons;

	bpf_program__set_autoload(bpf->progs.on_sample, probes->sample_ns);
	bpf_program__set_autoload(bpf->progs.snapshot_mapping, reasons);
	bpf_program__set_autoload(bpf->progs.snapshot_stack, reasons & 1 << STACK_ASLEEP);
}

static int attach_cpu(const struct probes *probes, unsigned int cpu, link_list_t *links)
{
	if (!probes->sample_ns)
		return 0;
	return links__attach_event(links, probes->bpf->progs.on_sample,
				   perf__open_software_event(PERF_COUNT_SW_CPU_CLOCK,
							     probes->sample_ns, cpu));
}

const struct record_family stacks_recorder = {
	.select = select_programs,
	.attach_cpu = attach_cpu,
};
