/* The tracepoints that tell of waits which the kernel imposes. The switch finds most of them. */
#include <fcntl.h>
#include <unistd.h>

#include "base/util.h"
#include "record/family.h"
#include "weft.skel.h"

static const struct feature feature_quotas = {
	.name = "quota-ends",
	.tracepoints = { "hrtimer_expire_exit" },
	.families = FAMILY_SCHED,
	.without = "a task counts as throttled until it runs, and steal time is no task's",
};

static const struct feature feature_reclaim = {
	.name = "reclaim",
	.tracepoints = { "mm_vmscan_direct_reclaim_begin", "mm_vmscan_direct_reclaim_end" },
	.families = FAMILY_SCHED,
	.without = "direct reclaim counts as the fault or syscall that it happens in",
};

/* A kernel without these two has no such waits. */
static const struct feature feature_cgroup_reclaim = {
	.name = "cgroup-reclaim",
	.tracepoints = { "mm_vmscan_memcg_reclaim_begin", "mm_vmscan_memcg_reclaim_end" },
	.families = FAMILY_SCHED,
	.on_request = true,
	.without = "reclaim at a cgroup's limit is not seen",
};

static const struct feature feature_compaction = {
	.name = "compaction",
	.tracepoints = { "mm_compaction_begin", "mm_compaction_end" },
	.families = FAMILY_SCHED,
	.on_request = true,
	.without = "compaction is not seen",
};

/* With psi=0 the file is missing, or on older kernels cannot be read. */
static const char *lacks_psi(const struct features *kernel UNUSED)
{
	const int fd = open("/proc/pressure/memory", O_RDONLY | O_CLOEXEC);
	char byte;
	const bool works = fd >= 0 && read(fd, &byte, 1) == 1;

	if (fd >= 0)
		close(fd);
	return works && !is_disabled("psi") ? NULL : "pressure stall information";
}

static const struct feature feature_memory_stalls = {
	.name = "memory-stalls",
	.families = FAMILY_SCHED,
	.without = "a sleep for memory.high counts as a timer, and thrashing as the disk's time",
	.find_lack = lacks_psi,
};

static const struct feature feature_kernel_locks = {
	.name = "kernel-locks",
	.tracepoints = { "contention_begin" },
	.families = FAMILY_SCHED,
	.without = "a wait for a kernel lock leads to its holder, but does not name the lock",
};

static const struct feature feature_dirty_pages = {
	.name = "dirty-pages",
	.tracepoints = { "balance_dirty_pages" },
	.families = FAMILY_SCHED,
	.without = "a pause for too many dirty pages counts as a timer",
};

static const struct feature *const features[] = {
	&feature_quotas,	&feature_reclaim,      &feature_cgroup_reclaim, &feature_compaction,
	&feature_memory_stalls, &feature_kernel_locks, &feature_dirty_pages,	NULL,
};

/*
 * These two interrupt themselves for spinlocks and timers that are no concern of theirs. A skip
 * that does matter leaves every state and time as it is.
 */
static bool watch(const struct weft_bpf *bpf, const struct bpf_program *program,
		  struct watched *costs UNUSED)
{
	return program != bpf->progs.on_contention && program != bpf->progs.on_timer_done;
}

const struct record_family restraint_recorder = {
	.features = features,
	.skip_costs = { .class = LOSS_MODE },
	.watch = watch,
};
