/* Page faults, which end in a perf event, and the traps that end in a signal. */
#include <string.h>

#include "arch/arch.h"
#include "arch_faults.h"
#include "base/util.h"
#include "record/family.h"
#include "record/load/perf.h"
#include "weft.skel.h"

static const char *lacks_fault_events(const struct features *kernel UNUSED)
{
	return perf__has_software_event(PERF_COUNT_SW_PAGE_FAULTS_MIN) ? NULL :
									 "software perf events";
}

const struct feature feature_faults = {
	.name = "faults",
#if FAULTS_HAVE_TRACEPOINTS
	.tracepoints = { "page_fault_user", "page_fault_kernel" },
#endif
	.families = FAMILY_TRAP,
	.carries = FAMILY_TRAP,
	.without = "page faults are not counted, and their time goes to the code that faulted",
	.programs = { "on_fault", "on_minor_fault_end", "on_major_fault_end" },
	.find_lack = lacks_fault_events,
};

const struct feature feature_traps = {
	.name = "traps",
	.tracepoints = { "signal_generate" },
	.families = FAMILY_TRAP,
	.without = "traps other than page faults are not seen",
};

static const struct feature *const features[] = { &feature_faults, &feature_traps, NULL };

/* on_kernel_fault runs with interrupts off, so it can only miss its own probes of memory. */
static bool watch(const struct weft_bpf *bpf UNUSED, const struct bpf_program *program,
		  struct watched *costs UNUSED)
{
	return strcmp(bpf_program__name(program), "on_kernel_fault") != 0;
}

/* The trigger on signals shares the tracepoint, whichever families are recorded. */
static void select_programs(const struct probes *probes)
{
	bpf_program__set_autoload(probes->bpf->progs.on_signal_sent,
				  probes->bpf->rodata->config.triggers.any_signal &&
					  !features__lack(probes->features, &feature_traps));
}

static int attach_cpu(const struct probes *probes, unsigned int cpu, link_list_t *links)
{
	const struct weft_bpf *bpf = probes->bpf;
	int err;

	if (!probes__use(probes, &feature_faults))
		return 0;
	err = links__attach_event(links, bpf->progs.on_minor_fault_end,
				  perf__open_software_event(PERF_COUNT_SW_PAGE_FAULTS_MIN, 1, cpu));
	if (!err)
		err = links__attach_event(links, bpf->progs.on_major_fault_end,
					  perf__open_software_event(PERF_COUNT_SW_PAGE_FAULTS_MAJ,
								    1, cpu));
#if !FAULTS_HAVE_TRACEPOINTS
	if (!err)
		err = links__attach_event(links, bpf->progs.on_fault,
					  perf__open_software_event(PERF_COUNT_SW_PAGE_FAULTS, 1,
								    cpu));
#endif
	return err;
}

static int add_names(struct names *names)
{
	const struct arch *arch = arch__native();
	int err = 0;

	for (size_t trap = 0; !err && trap < arch->trap_count; trap++) {
		if (arch->traps[trap])
			err = names__set(names, NAME_TRAP, trap, arch->traps[trap]);
	}
	return err;
}

const struct record_family trap_recorder = {
	.features = features,
	.skip_costs = { .class = LOSS_MODE, .only_targets = true },
	.watch = watch,
	.select = select_programs,
	.attach_cpu = attach_cpu,
	.add_names = add_names,
};
