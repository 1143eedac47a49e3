#include "record/calls/call_probes.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "arch/native.h"
#include "base/log.h"
#include "control.h"
#include "record/calls/call_plan.h"
#include "record/calls/probe_guard.h"
#include "record/family.h"
#include "record/flight/triggers.h"
#include "record/load/load.h"
#include "record/target/proc.h"
#include "symbols/runtime.h"
#include "weft.skel.h"

#define LOOPING_FRAMES 16384
#define TIMED_FRAMES   4096

#define COST_ROUNDS 8
#define COST_CALLS  16

struct call_probes {
	const struct record_opts *opts;
	struct call_plan plan;
	struct uprobes uprobes;
	struct probe_guard *guard;
	id_list_t processes; /* that get breakpoints; a lone 0 stands for all */
	uint64_t cost_ns;
};

static int add_process(id_list_t *processes, pid_t pid)
{
	vec__for_each(processes, known) {
		if (*known == pid)
			return 0;
	}
	return vec__push(processes, pid);
}

/*
 * The kernel can keep breakpoints to one process, but not to its children as well, and a child has
 * run by the time that the recorder hears of it. So the filter serves only where no child counts.
 */
static int choose_processes(struct call_probes *probes, pid_t command_pid)
{
	const struct record_opts *opts = probes->opts;
	const bool only_threads = opts->tids.count && !opts->pids.count && !opts->command &&
				  !opts->cgroup;
	int err;

	if (!opts->calls.no_follow && !only_threads)
		return add_process(&probes->processes, 0);
	probes->uprobes.multi = probes->uprobes.multi && uprobes__multi_filters_processes();
	err = command_pid ? add_process(&probes->processes, command_pid) : 0;
	vec__for_each(&opts->pids, pid) {
		if (!err)
			err = add_process(&probes->processes, *pid);
	}
	vec__for_each(&opts->tids, tid) {
		if (!err)
			err = add_process(&probes->processes,
					  proc__status_id(*tid, "Tgid:") ?: *tid);
	}
	return err;
}

/* Only the target's programs were checked, and a library's probes reach all its users. */
static int check_other_users(const struct call_probes *probes)
{
	if (!probes->opts->calls.fast_returns || !probes->processes.count ||
	    probes->processes.items[0])
		return 0;
	vec__for_each(&probes->plan.files, file) {
		if (file->functions.count && binary__is_library(file->code.binary))
			return log_error(
				-ENOTSUP,
				"--fast-returns would reach every process that uses %s, and abort one that throws through it. Add --no-follow, or leave the option out",
				binary__path(file->code.binary));
	}
	return 0;
}

static int mark_triggers(struct call_plan *plan, const struct flight_opts *flight,
			 const struct names *names)
{
	unsigned int used = 0;

	vec__for_each(&plan->sites, site) {
		site->triggers = triggers__of_function(flight, names__find(names, NAME_FUNCTION,
									   site->function));
		used |= site->triggers;
	}
	vec__for_each(&plan->usdt_sites, site) {
		site->triggers = triggers__of_function(flight, names__find(names, NAME_FUNCTION,
									   site->span));
		used |= site->triggers;
	}
	for (size_t i = 0; i < flight->triggers.count; i++) {
		const struct trigger *trigger = &flight->triggers.items[i];

		if (trigger->kind == TRIGGER_CALL && !(used >> i & 1))
			return log_error(
				-ENOENT,
				"--trigger '%s': --calls traces no function %s, and --usdt no such span",
				trigger->text, trigger->name);
	}
	return 0;
}

int call_probes__new(const struct call_probes_opts *opts, struct call_probes **probes)
{
	struct call_probes *made;
	int err;

	if (features__lack(opts->features, &feature_uprobes))
		return log_error(-ENOTSUP, "%s needs a kernel built with CONFIG_UPROBE_EVENTS",
				 call_opts__option(&opts->record->calls));
	made = calloc(1, sizeof(*made));
	if (!made)
		return -ENOMEM;
	made->opts = opts->record;
	made->uprobes.multi = !features__lack(opts->features, &feature_uprobe_multi);
	err = choose_processes(made, opts->command_pid);
	if (!err)
		err = call_plan__make(&made->plan, opts->record, opts->binaries, opts->names);
	if (!err)
		err = check_other_users(made);
	if (!err)
		err = mark_triggers(&made->plan, &opts->record->flight, opts->names);
	if (err) {
		call_probes__delete(made);
		return err;
	}
	*probes = made;
	return 0;
}

void call_probes__delete(struct call_probes *probes)
{
	if (!probes)
		return;
	call_probes__detach(probes);
	call_plan__clear(&probes->plan);
	vec__free(&probes->processes);
	free(probes);
}

static void select_for_functions(const struct call_probes *probes, struct weft_bpf *bpf)
{
	uprobes__prepare(&probes->uprobes, bpf->progs.on_call_site);
	if (probes->opts->calls.fast_returns)
		uprobes__prepare(&probes->uprobes, bpf->progs.on_fast_return);
	bpf_map__set_max_entries(bpf->maps.call_sites, (uint32_t)probes->plan.sites.count);
	bpf_map__set_max_entries(bpf->maps.function_starts, probes->plan.functions);
	bpf_map__set_max_entries(bpf->maps.looping_frames, lru_size(LOOPING_FRAMES));
	bpf_map__set_max_entries(bpf->maps.timed_frames, lru_size(TIMED_FRAMES));
}

void call_probes__select(const struct call_probes *probes, struct weft_bpf *bpf)
{
	bpf->rodata->config.traces_calls = true;
	if (probes->plan.sites.count)
		select_for_functions(probes, bpf);
	if (probes->plan.has_scheduler)
		uprobes__prepare(&probes->uprobes, bpf->progs.on_goroutine_site);
	if (!probes->plan.usdt_sites.count)
		return;
	uprobes__prepare(&probes->uprobes, bpf->progs.on_usdt_site);
	bpf_map__set_max_entries(bpf->maps.usdt_sites, (uint32_t)probes->plan.usdt_sites.count);
	bpf_map__set_max_entries(bpf->maps.timed_spans, lru_size(TIMED_FRAMES));
}

static int fill_maps(const struct call_plan *plan, const struct weft_bpf *bpf)
{
	int err = 0;

	for (uint32_t i = 0; !err && i < plan->sites.count; i++) {
		const struct call_site *site = &plan->sites.items[i];
		const struct function_start start = { site->body.start, site->file };

		err = bpf_map_update_elem(bpf_map__fd(bpf->maps.call_sites), &i, site, BPF_ANY);
		if (!err && site->flags & SITE_ENTRY)
			err = bpf_map_update_elem(bpf_map__fd(bpf->maps.function_starts), &start,
						  &site->function, BPF_ANY);
	}
	for (uint32_t i = 0; !err && i < plan->usdt_sites.count; i++)
		err = bpf_map_update_elem(bpf_map__fd(bpf->maps.usdt_sites), &i,
					  &plan->usdt_sites.items[i], BPF_ANY);
	return err ? log_error(err, "cannot pass the probes to the kernel: %m") : 0;
}

static int attach_file(struct call_probes *probes, const struct weft_bpf *bpf,
		       const struct probed_file *file, pid_t pid)
{
	const struct uprobe_request requests[] = {
		{ bpf->progs.on_goroutine_site, &file->scheduler, file->code.fd, pid, false },
		{ bpf->progs.on_fast_return, &file->fast_returns, file->code.fd, pid, true },
		{ bpf->progs.on_call_site, &file->instructions, file->code.fd, pid, false },
		{ bpf->progs.on_usdt_site, &file->usdt.places, file->code.fd, pid, false },
	};
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(requests); i++)
		err = uprobes__attach(&probes->uprobes, &requests[i]);
	return err;
}

/* Turns an address in weft's own code into an offset. The program is the first object. */
static int find_own_offset(struct dl_phdr_info *object, size_t size UNUSED, void *arg)
{
	uint64_t *place = arg;
	const uint64_t address = *place - object->dlpi_addr;

	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			*place = address - segment->p_vaddr + segment->p_offset;
	}
	return 1;
}

/* No site has the cookie, so these probes record nothing. */
static int add_own_place(struct uprobe_places *places, uint64_t address)
{
	dl_iterate_phdr(find_own_offset, &address);
	return uprobe_places__add(places, address, UINT32_MAX);
}

static uint64_t time_stub(const struct probe_stub *stub)
{
	uint64_t least_ns = UINT64_MAX;

	for (int round = 0; round < COST_ROUNDS; round++) {
		const uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
		uint64_t took_ns;

		for (int call = 0; call < COST_CALLS; call++)
			stub->call();
		took_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
		least_ns = MIN(least_ns, took_ns);
	}
	return least_ns / COST_CALLS;
}

/* Probes a function of weft's own, in the way that most of the traced ones are probed. */
static void measure_cost(struct call_probes *probes, const struct weft_bpf *bpf)
{
	const struct probe_stub *stub = &native_probe_stub;
	const bool stepped = probes->plan.stepped_entries > probes->plan.functions / 2;
	const uint64_t entry = stepped ? (uintptr_t)stub->call : (uintptr_t)stub->emulated;
	struct probed_file self = { .code.fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC) };
	int err;

	if (self.code.fd < 0)
		return;
	err = add_own_place(&self.instructions, entry);
	if (probes->opts->calls.fast_returns)
		err = err ?: add_own_place(&self.fast_returns, entry);
	else
		err = err ?: add_own_place(&self.instructions, (uintptr_t)stub->last);
	if (!err && !attach_file(probes, bpf, &self, getpid()))
		probes->cost_ns = time_stub(stub);
	uprobe_places__clear(&self.instructions);
	uprobe_places__clear(&self.fast_returns);
	close(self.code.fd);
}

static const char *remedy(int err)
{
	if (err == -EMFILE)
		return ". Without uprobe_multi each takes two descriptors: raise ulimit -n, or trace fewer functions";
	if (err == -EACCES || err == -EPERM)
		return ". Uprobes may need CAP_SYS_ADMIN";
	return "";
}

int call_probes__attach(struct call_probes *probes, const struct weft_bpf *bpf)
{
	const struct probe_guard_opts guarded = { &probes->plan, &probes->uprobes,
						  &probes->processes,
						  bpf_map__fd(bpf->maps.debugger_stops),
						  call_opts__option(&probes->opts->calls) };
	int err = fill_maps(&probes->plan, bpf);

	if (err)
		return err;
	if (probes->plan.sites.count)
		measure_cost(probes, bpf);
	err = probe_guard__new(&guarded, &probes->guard);
	if (err)
		return err;
	vec__for_each(&probes->plan.files, file) {
		vec__for_each(&probes->processes, pid) {
			err = attach_file(probes, bpf, file, *pid);
			if (err)
				return log_error(err, "cannot set probes in %s: %m%s",
						 binary__path(file->code.binary), remedy(err));
		}
	}
	return probe_guard__start(probes->guard);
}

uint64_t call_probes__take_removal(struct call_probes *probes)
{
	return probes->guard ? probe_guard__take_removal(probes->guard) : 0;
}

void call_probes__detach(struct call_probes *probes)
{
	probe_guard__delete(probes->guard);
	probes->guard = NULL;
	uprobes__detach(&probes->uprobes);
}

uint64_t call_probes__cost_ns(const struct call_probes *probes)
{
	return probes->cost_ns;
}
