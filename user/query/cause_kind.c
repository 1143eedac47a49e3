#include "query/cause_kind.h"

const char *cause_kind__name(enum cause_kind kind)
{
	static const char *const names[CAUSE_KINDS] = {
		[CAUSE_WORK] = "work",
		[CAUSE_FAULTS] = "faults",
		[CAUSE_INTERRUPTED] = "interrupted",
		[CAUSE_CPU_WAIT] = "cpu-wait",
		[CAUSE_DEVICE] = "device",
		[CAUSE_IO_QUEUE] = "io-queue",
		[CAUSE_TIMER] = "timer",
		[CAUSE_NETWORK] = "network",
		[CAUSE_INTERRUPT] = "interrupt",
		[CAUSE_OUTSIDE] = "outside",
		[CAUSE_UNFINISHED] = "unfinished",
		[CAUSE_STOPPED] = "stopped",
		[CAUSE_UNKNOWN] = "unknown",
		[CAUSE_THROTTLED] = "throttled",
		[CAUSE_RECLAIM] = "reclaim",
		[CAUSE_KERNEL_LOCK] = "kernel-lock",
		[CAUSE_IO_LIMIT] = "io-limit",
		[CAUSE_DIRTY_PAGES] = "dirty-pages",
		[CAUSE_FROZEN] = "frozen",
		[CAUSE_STEAL] = "steal",
		[CAUSE_OTHER_REQUEST] = "other-request",
		[CAUSE_SET_ASIDE] = "set-aside",
	};

	return names[kind];
}

enum cause_kind cause_kind__of_restraint(enum restraint_kind kind)
{
	static const enum cause_kind causes[RESTRAINT_KINDS] = {
		[RESTRAINT_NONE] = CAUSE_UNKNOWN,
		[RESTRAINT_DIRECT_RECLAIM] = CAUSE_RECLAIM,
		[RESTRAINT_CGROUP_RECLAIM] = CAUSE_RECLAIM,
		[RESTRAINT_COMPACTION] = CAUSE_RECLAIM,
		[RESTRAINT_QUOTA] = CAUSE_THROTTLED,
		[RESTRAINT_SWAP_IN] = CAUSE_RECLAIM,
		[RESTRAINT_REFAULT] = CAUSE_RECLAIM,
		[RESTRAINT_MEMORY_PENALTY] = CAUSE_RECLAIM,
		[RESTRAINT_KERNEL_LOCK] = CAUSE_KERNEL_LOCK,
		[RESTRAINT_IO_LIMIT] = CAUSE_IO_LIMIT,
		[RESTRAINT_DIRTY_PAGES] = CAUSE_DIRTY_PAGES,
		[RESTRAINT_FROZEN] = CAUSE_FROZEN,
		[RESTRAINT_STEAL] = CAUSE_STEAL,
	};

	return causes[kind];
}
