/* The entries and exits of syscalls. */
#include "arch/arch.h"
#include "record/family.h"
#include "record/load/perf.h"
#include "weft.skel.h"

static const char *lacks_tracefs(const struct features *kernel)
{
	if (features__preempts_programs(kernel) && !features__perf_syscalls(kernel).enter)
		return "tracefs that weft may read or mount";
	return NULL;
}

static const struct feature feature_syscalls = {
	.name = "syscalls",
	.tracepoints = { "sys_enter", "sys_exit" },
	.families = FAMILY_SYSCALL,
	.carries = FAMILY_SYSCALL,
	.without = "syscalls are not seen, and user and kernel time read as running",
	.programs = { "on_perf_sys_enter", "on_perf_sys_exit" },
};

static const struct feature feature_perf_syscalls = {
	.name = "perf-syscalls",
	.families = FAMILY_SYSCALL,
	.without =
		"syscalls cost more, and are lost while several tasks of a CPU are preempted in weft's programs",
	.find_lack = lacks_tracefs,
};

static const struct feature *const features[] = { &feature_syscalls, &feature_perf_syscalls, NULL };

static bool watch(const struct weft_bpf *bpf, const struct bpf_program *program,
		  struct watched *costs)
{
	if (program == bpf->progs.on_sys_exit || program == bpf->progs.on_perf_sys_exit)
		costs->maps = bpf->rodata->config.stack_reasons != 0;
	return true;
}

/* Of the two programs for a syscall tracepoint, at most one is loaded. */
static void choose_way(const struct probes *probes, struct bpf_program *direct,
		       struct bpf_program *through_perf)
{
	const bool wanted = bpf_program__autoload(direct);
	const bool has_perf = features__perf_syscalls(probes->features).enter;

	bpf_program__set_autoload(direct, wanted && !has_perf);
	bpf_program__set_autoload(through_perf, wanted && has_perf);
}

static void select_programs(const struct probes *probes)
{
	const struct weft_bpf *bpf = probes->bpf;

	/* The exit of a syscall also ends a fault that failed in it, and tells of mappings. */
	if ((probes__use(probes, &feature_faults) || bpf->rodata->config.stack_reasons) &&
	    !(probes->families & FAMILY_LIGHT) &&
	    features__has_tracepoint(probes->features, "sys_exit"))
		bpf_program__set_autoload(bpf->progs.on_sys_exit, true);
	choose_way(probes, bpf->progs.on_sys_enter, bpf->progs.on_perf_sys_enter);
	choose_way(probes, bpf->progs.on_sys_exit, bpf->progs.on_perf_sys_exit);
}

static int attach_through_perf(struct probes *probes, const struct bpf_program *program, int id)
{
	if (!bpf_program__autoload(program))
		return 0;
	return links__attach_event(&probes->links, program, perf__open_tracepoint(id));
}

static int attach(struct probes *probes)
{
	const struct perf_syscalls ids = features__perf_syscalls(probes->features);
	const int err = attach_through_perf(probes, probes->bpf->progs.on_perf_sys_enter,
					    ids.enter);

	if (err)
		return err;
	return attach_through_perf(probes, probes->bpf->progs.on_perf_sys_exit, ids.leave);
}

static int add_names(struct names *names)
{
	int err = 0;

	for (unsigned int id = 0; !err && id < SYSCALL_ID(ABI_32, SYSCALL_INVALID); id++) {
		const char *name = arch__native()->syscall_name(SYSCALL_ABI(id), SYSCALL_NR(id));

		if (name)
			err = names__set(names, NAME_SYSCALL, id, name);
	}
	return err;
}

const struct record_family syscall_recorder = {
	.features = features,
	.skip_costs = { .class = LOSS_MODE, .only_targets = true },
	.watch = watch,
	.select = select_programs,
	.attach = attach,
	.add_names = add_names,
};
