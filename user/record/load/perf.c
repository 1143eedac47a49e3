#include "record/load/perf.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BRANCH_HERTZ 999

static int open_event(const struct perf_event_attr *attr, pid_t pid, int cpu)
{
	const int fd = (int)syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int perf__open_software_event(enum perf_sw_ids event, uint64_t period, unsigned int cpu)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = event,
		.sample_period = period,
		.disabled = 1,
	};

	return open_event(&attr, -1, (int)cpu);
}

bool perf__has_software_event(enum perf_sw_ids event)
{
	const int fd = perf__open_software_event(event, 1, (unsigned int)sched_getcpu());

	return fd >= 0 && !close(fd);
}

int perf__open_tracepoint(int id)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(attr),
		.config = (uint64_t)id,
		.disabled = 1,
	};

	return open_event(&attr, 0, -1);
}

/* AMD's records hold no type; TYPE_SAVE has the kernel decode the instruction. */
static struct perf_event_attr branch_event(void)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(struct perf_event_attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.sample_freq = BRANCH_HERTZ,
		.freq = 1,
		.sample_type = PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY |
				      PERF_SAMPLE_BRANCH_TYPE_SAVE,
		.exclude_kernel = 1,
		.disabled = 1,
	};
}

int perf__open_branch_event(unsigned int cpu)
{
	const struct perf_event_attr attr = branch_event();

	return open_event(&attr, -1, (int)cpu);
}

bool perf__has_branch_event(void)
{
	const struct perf_event_attr attr = branch_event();
	const int fd = open_event(&attr, 0, -1);

	return fd >= 0 && !close(fd);
}
