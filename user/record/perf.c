#include "record/perf.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

int perf__open_software_event(enum perf_sw_ids event, uint64_t period, unsigned int cpu)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = event,
		.sample_period = period,
		.disabled = 1,
	};
	const int fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

bool perf__has_software_event(enum perf_sw_ids event)
{
	const int fd = perf__open_software_event(event, 1, (unsigned int)sched_getcpu());

	return fd >= 0 && !close(fd);
}
