/*
 * Calls, from the processor's branch records. Those from probes have a life of their own in calls/.
 */
#include "base/util.h"
#include "record/calls/uprobes.h"
#include "record/family.h"
#include "record/load/perf.h"
#include "weft.skel.h"

static const char *lacks_uprobes(const struct features *kernel UNUSED)
{
	return uprobes__available() ? NULL : "uprobe events";
}

static const char *lacks_uprobe_multi(const struct features *kernel UNUSED)
{
	return is_disabled("uprobe_multi") || !uprobes__multi_available() ? "uprobe_multi" : NULL;
}

static const char *lacks_branch_records(const struct features *kernel UNUSED)
{
	return perf__has_branch_event() ? NULL : "hardware branch records";
}

const struct feature feature_uprobes = {
	.name = "uprobes",
	.on_request = true,
	.without = "--calls and --usdt are refused",
	.find_lack = lacks_uprobes,
};

const struct feature feature_uprobe_multi = {
	.name = "uprobe-multi",
	.on_request = true,
	.without = "--calls sets its probes one by one, and is slow to remove them",
	.find_lack = lacks_uprobe_multi,
};

const struct feature feature_branch_records = {
	.name = "branch-records",
	.on_request = true,
	.without = "-b is refused",
	.find_lack = lacks_branch_records,
};

static const struct feature *const features[] = { &feature_uprobes, &feature_uprobe_multi,
						  &feature_branch_records, NULL };

/* call_probes__select() switches on those that --calls and --usdt need. */
static void select_programs(const struct probes *probes)
{
	bpf_program__set_autoload(probes->bpf->progs.on_call_site, false);
	bpf_program__set_autoload(probes->bpf->progs.on_fast_return, false);
	bpf_program__set_autoload(probes->bpf->progs.on_usdt_site, false);
	bpf_program__set_autoload(probes->bpf->progs.on_goroutine_site, false);
	bpf_program__set_autoload(probes->bpf->progs.on_branch_sample, probes->branches);
}

static int attach_cpu(const struct probes *probes, unsigned int cpu, link_list_t *links)
{
	if (!probes->branches)
		return 0;
	return links__attach_event(links, probes->bpf->progs.on_branch_sample,
				   perf__open_branch_event(cpu));
}

const struct record_family calls_recorder = {
	.features = features,
	.select = select_programs,
	.attach_cpu = attach_cpu,
};
