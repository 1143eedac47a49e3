#include "record/features.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/log.h"
#include "record/perf.h"
#include "record/uprobes.h"
#include "wire.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

/* Maps, programs and links; and for each CPU a ring and four perf events with their links. */
#define DESCRIPTORS	    192
#define DESCRIPTORS_PER_CPU 10

/* Interrupts are followed for the scheduler's sake too: they may be who did a wakeup. */
#define INTERRUPT_USERS (FAMILY_IRQ | FAMILY_SCHED | FAMILY_TRAP)

const struct feature_desc feature_descs[FEATURES] = {
	[FEATURE_TASKS] = {
		.name = "tasks",
		.tracepoints = { "sched_switch", "task_newtask", "sched_process_exec",
				 "sched_process_exit", "sched_process_free" },
		.without = "nothing can be recorded",
	},
	[FEATURE_RENAMES] = {
		.name = "renames",
		.tracepoints = { "task_rename" },
		.without = "a task keeps the name that it had at fork or exec",
	},
	[FEATURE_SIGNALS] = {
		.name = "signals",
		.tracepoints = { "signal_deliver" },
		.without = "a core dump counts as user time, and a fault that a signal ends stays open",
	},
	[FEATURE_CGROUP_MOVES] = {
		.name = "cgroup-moves",
		.tracepoints = { "cgroup_attach_task" },
		.without = "--cgroup misses processes that are moved in",
	},
	[FEATURE_WAKEUPS] = {
		.name = "wakeups",
		.tracepoints = { "sched_waking", "sched_wakeup", "sched_wakeup_new" },
		.families = FAMILY_SCHED,
		.without = "a wait has no waker, and its time is unknown",
	},
	[FEATURE_MIGRATIONS] = {
		.name = "migrations",
		.tracepoints = { "sched_migrate_task" },
		.families = FAMILY_SCHED,
		.without = "the CPU that a task waits for may be wrong",
	},
	[FEATURE_IRQS] = {
		.name = "irqs",
		.tracepoints = { "irq_handler_entry", "irq_handler_exit" },
		.families = INTERRUPT_USERS,
		.without = "the time and wakeups of device interrupts go to the task that they hit",
	},
	[FEATURE_VECTORS] = {
		.name = "vectors",
		.tracepoints = { "local_timer_entry", "local_timer_exit" },
		.families = INTERRUPT_USERS,
		.without = "the time and wakeups of timers and IPIs go to the task that they hit",
	},
	[FEATURE_SOFTIRQS] = {
		.name = "softirqs",
		.tracepoints = { "softirq_entry", "softirq_exit" },
		.families = INTERRUPT_USERS,
		.without = "the time and wakeups of softirqs go to the task that they hit",
	},
	[FEATURE_SOFTIRQ_RAISES] = {
		.name = "softirq-raises",
		.tracepoints = { "softirq_raise" },
		.families = FAMILY_IRQ,
		.without = "who raised a softirq is not recorded",
	},
	[FEATURE_FAULTS] = {
		.name = "faults",
		.tracepoints = { "page_fault_user", "page_fault_kernel" },
		.families = FAMILY_TRAP,
		.carries = FAMILY_TRAP,
		.without = "page faults are not counted, and their time goes to the code that faulted",
	},
	[FEATURE_TRAPS] = {
		.name = "traps",
		.tracepoints = { "signal_generate" },
		.families = FAMILY_TRAP,
		.without = "traps other than page faults are not seen",
	},
	[FEATURE_SYSCALLS] = {
		.name = "syscalls",
		.tracepoints = { "sys_enter", "sys_exit" },
		.families = FAMILY_SYSCALL,
		.carries = FAMILY_SYSCALL,
		.without = "syscalls are not seen, and user and kernel time read as running",
	},
	[FEATURE_BLOCK] = {
		.name = "block",
		.tracepoints = { "block_getrq", "block_rq_issue", "block_rq_requeue", "block_rq_complete" },
		.families = FAMILY_BLOCK,
		.carries = FAMILY_BLOCK,
		.without = "block requests are not seen, and iowait has no device",
	},
	[FEATURE_UPROBES] = {
		.name = "uprobes",
		.on_request = true,
		.without = "--calls is refused",
	},
	[FEATURE_UPROBE_MULTI] = {
		.name = "uprobe-multi",
		.on_request = true,
		.without = "--calls sets its probes one by one, and is slow to remove them",
	},
	[FEATURE_BRANCH_RECORDS] = {
		.name = "branch-records",
		.on_request = true,
		.without = "-b is refused",
	},
};

struct features {
	struct btf *btf;
	const char *lack[FEATURES];
};

bool has_capability(unsigned int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct caps[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return !syscall(SYS_capget, &header, caps) &&
	       caps[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

static bool may_trace(void)
{
	return has_capability(CAP_SYS_ADMIN) ||
	       (has_capability(CAP_BPF) && has_capability(CAP_PERFMON));
}

/* Running out of them halfway would read as one lack of the kernel's or another. */
static int raise_descriptor_limit(void)
{
	const int cpus = libbpf_num_possible_cpus();
	const unsigned int needed = DESCRIPTORS +
				    DESCRIPTORS_PER_CPU * (cpus > 0 ? (unsigned int)cpus : 1);
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return 0;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	if (limit.rlim_max >= needed)
		return 0;
	return log_error(
		-EMFILE,
		"recording needs up to %u open files, and the limit is %u. Raise it with ulimit -n",
		needed, (unsigned int)limit.rlim_max);
}

/* WEFT_DISABLE lists tracepoints to do without, as a kernel that lacks them would have to. */
static bool is_disabled(const char *name)
{
	const size_t length = strlen(name);

	for (const char *item = getenv("WEFT_DISABLE"); item && *item; item += *item == ',') {
		const size_t item_length = strcspn(item, ",");

		if (item_length == length && !memcmp(item, name, length))
			return true;
		item += item_length;
	}
	return false;
}

bool features__has_tracepoint(const struct features *features, const char *name)
{
	char type[128];

	snprintf(type, sizeof(type), "btf_trace_%s", name);
	return !is_disabled(name) &&
	       btf__find_by_name_kind(features->btf, type, BTF_KIND_TYPEDEF) > 0;
}

static const char *find_lack(const struct features *features, enum feature feature)
{
	for (const char *const *name = feature_descs[feature].tracepoints; *name; name++) {
		if (!features__has_tracepoint(features, *name))
			return *name;
	}
	if (feature == FEATURE_FAULTS && !perf__has_software_event(PERF_COUNT_SW_PAGE_FAULTS_MIN))
		return "software perf events";
	if (feature == FEATURE_UPROBES && !uprobes__available())
		return "uprobe events";
	if (feature == FEATURE_UPROBE_MULTI &&
	    (is_disabled("uprobe_multi") || !uprobes__multi_available()))
		return "uprobe_multi";
	if (feature == FEATURE_BRANCH_RECORDS && !perf__has_branch_event())
		return "hardware branch records";
	return NULL;
}

int features__probe(struct features **features)
{
	struct features *found;
	struct btf *btf;
	int err;

	if (!may_trace())
		return log_error(
			-EPERM,
			"cannot load BPF programs: this needs root, or CAP_BPF and CAP_PERFMON. Try: sudo weft record ...");
	if (!getenv("WEFT_DEBUG"))
		libbpf_set_print(NULL);
	err = raise_descriptor_limit();
	if (err)
		return err;
	btf = btf__parse_raw(KERNEL_BTF);
	if (!btf)
		return log_error(
			-errno,
			"cannot read the kernel's BTF from " KERNEL_BTF
			": %m. Recording needs sysfs and a kernel built with CONFIG_DEBUG_INFO_BTF");

	found = calloc(1, sizeof(*found));
	if (!found) {
		btf__free(btf);
		return -ENOMEM;
	}
	found->btf = btf;
	for (enum feature feature = 0; feature < FEATURES; feature++)
		found->lack[feature] = find_lack(found, feature);
	*features = found;
	return 0;
}

void features__delete(struct features *features)
{
	if (!features)
		return;
	btf__free(features->btf);
	free(features);
}

const char *features__lack(const struct features *features, enum feature feature)
{
	return features->lack[feature];
}

bool features__in_use(const struct features *features, enum feature feature, uint32_t families)
{
	const uint32_t users = feature_descs[feature].families;

	return !features->lack[feature] && (!users || users & families);
}

enum feature feature__of_tracepoint(const char *name)
{
	for (enum feature feature = 0; feature < FEATURES; feature++) {
		for (const char *const *own = feature_descs[feature].tracepoints; *own; own++) {
			if (!strcmp(*own, name))
				return feature;
		}
	}
	return FEATURES;
}
