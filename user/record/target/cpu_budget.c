#include "record/target/cpu_budget.h"

#include <ctype.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/cpu_list.h"
#include "base/util.h"

#define CGROUP_V2 "/sys/fs/cgroup"
#define CGROUP_V1 "/sys/fs/cgroup/cpu"

/* Up to two numbers at the start of a cgroup's file. One that is "max" or -1 is not above 0. */
static void read_numbers(const char *root, const char *cgroup, const char *name,
			 long long numbers[static 2])
{
	char path[PATH_MAX], line[64], *end;
	FILE *file = NULL;

	numbers[0] = numbers[1] = 0;
	if (snprintf(path, sizeof(path), "%s%s/%s", root, cgroup, name) < (int)sizeof(path))
		file = fopen(path, "re");
	if (!file)
		return;
	if (fgets(line, sizeof(line), file)) {
		numbers[0] = strtoll(line, &end, 10);
		numbers[1] = strtoll(end, NULL, 10);
	}
	fclose(file);
}

static uint64_t own_quota_ns(const char *cgroup, bool v2)
{
	long long limit[2], period[2];

	if (v2) {
		read_numbers(CGROUP_V2, cgroup, "cpu.max", limit);
	} else {
		read_numbers(CGROUP_V1, cgroup, "cpu.cfs_quota_us", limit);
		read_numbers(CGROUP_V1, cgroup, "cpu.cfs_period_us", period);
		limit[1] = period[0];
	}
	if (limit[0] <= 0 || limit[1] <= 0)
		return 0;
	return (uint64_t)(MIN((double)limit[0] / (double)limit[1], CPUS_MAX) * NSEC_PER_SEC);
}

static uint64_t tighter(uint64_t a_ns, uint64_t b_ns)
{
	return a_ns && b_ns ? MIN(a_ns, b_ns) : a_ns ?: b_ns;
}

static bool has_cpu_controller(char *controllers)
{
	for (const char *name; (name = strsep(&controllers, ","));) {
		if (!strcmp(name, "cpu"))
			return true;
	}
	return false;
}

/* A line of /proc/PID/cgroup is ID:CONTROLLERS:PATH. The ancestors' quotas hold too. */
static uint64_t quota_of_line(char *line)
{
	char *controllers, *cgroup;
	uint64_t quota_ns = 0;
	bool v2;

	strsep(&line, ":");
	controllers = strsep(&line, ":");
	cgroup = strsep(&line, "\n");
	v2 = controllers && !*controllers;
	if (!cgroup || !(v2 || has_cpu_controller(controllers)))
		return 0;
	for (char *end = cgroup + strlen(cgroup); end; end = strrchr(cgroup, '/')) {
		*end = '\0';
		quota_ns = tighter(quota_ns, own_quota_ns(cgroup, v2));
	}
	return quota_ns;
}

static uint64_t read_quota_ns(pid_t pid)
{
	char line[PATH_MAX];
	uint64_t quota_ns = 0;
	FILE *file;

	snprintf(line, sizeof(line), "/proc/%d/cgroup", pid);
	file = fopen(line, "re");
	if (!file)
		return 0;
	while (fgets(line, sizeof(line), file))
		quota_ns = tighter(quota_ns, quota_of_line(line));
	fclose(file);
	return quota_ns;
}

static void look(struct cpu_budget *budget)
{
	cpu_set_t set[(CPUS_MAX + CPU_SETSIZE - 1) / CPU_SETSIZE];

	if (!budget->pid || sched_getaffinity(budget->pid, sizeof(set), set)) {
		budget->pid = 0; /* it has ended, and its pid may come to be another's */
		return;
	}
	budget->known = true;
	for (size_t cpu = 0; cpu < CPUS_MAX; cpu++)
		budget->allowed[cpu] = CPU_ISSET_S(cpu, sizeof(set), set);
	/* A process that is exiting shows the root as its cgroup on v1. */
	budget->quota_ns = read_quota_ns(budget->pid) ?: budget->quota_ns;
}

/* The lines are "cpuN user nice system idle iowait ...". A CPU in iowait is idle too. */
static bool read_idle(uint64_t ticks[static CPUS_MAX])
{
	const int idle_column = 4, iowait_column = 5;
	FILE *file = fopen("/proc/stat", "re");
	char line[256];

	if (!file)
		return false;
	while (fgets(line, sizeof(line), file) && !strncmp(line, "cpu", strlen("cpu"))) {
		char *at = line + strlen("cpu");
		const unsigned long cpu = isdigit((unsigned char)*at) ? strtoul(at, &at, 10) :
									CPUS_MAX;

		for (int column = 1; cpu < CPUS_MAX && column <= iowait_column; column++) {
			const uint64_t value = strtoull(at, &at, 10);

			ticks[cpu] += column >= idle_column ? value : 0;
		}
	}
	fclose(file);
	return true;
}

void cpu_budget__begin(struct cpu_budget *budget, pid_t pid)
{
	budget->pid = pid;
	look(budget);
	read_idle(budget->idle_at_start);
}

void cpu_budget__tick(struct cpu_budget *budget)
{
	const uint64_t ticks = ++budget->ticks;
	const bool is_power_of_two = !(ticks & (ticks - 1));

	if (is_power_of_two)
		look(budget);
}

void cpu_budget__finish(struct cpu_budget *budget, struct capture_info *info)
{
	uint64_t idle[CPUS_MAX] = { 0 }, ticks = 0;

	if (!budget->known)
		return;
	cpu_list__format(budget->allowed, CPUS_MAX, &budget->affinity);
	if (budget->affinity.err)
		return;
	info->affinity = strbuf__text(&budget->affinity);
	info->quota_ns = budget->quota_ns;
	if (!read_idle(idle))
		return;
	for (size_t cpu = 0; cpu < CPUS_MAX; cpu++) {
		if (budget->allowed[cpu])
			ticks += idle[cpu] - MIN(idle[cpu], budget->idle_at_start[cpu]);
	}
	info->idle_ns = ticks * (NSEC_PER_SEC / (uint64_t)sysconf(_SC_CLK_TCK));
}

void cpu_budget__clear(struct cpu_budget *budget)
{
	strbuf__free(&budget->affinity);
}
