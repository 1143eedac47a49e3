/* The steps of a real make, and the CPUs that the recorder finds it to have. */
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "live/cgroups.h"

TEST_HOST(the_slowest_step_of_a_make_is_named_by_its_own_words)
{
	static const char makefile[] = "all: a b\n"
				       "a:\n\tsleep 0.01\n"
				       "b:\n\tsleep 0.3\n";
	const json_t *step;

	test__write_file("Makefile", makefile, strlen(makefile));
	RECORD("--", "env", "-u", "MAKEFLAGS", "make", "-s", "-j2");
	step = rows__find_str(WEFT_ROWS("steps"), "name", "sleep 0.3");
	EXPECT_GE(row__int(step, "total_ns"), 300000000);
	EXPECT_LE(row__int(step, "total_ns"), row__int(step, "life_ns"));
}

TEST_HOST(a_capture_has_the_affinity_of_its_command)
{
	const int cpu = sched_getcpu();
	const json_t *info;
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(set), &set));
	RECORD("--", "sleep", "0.05");
	info = rows__only(WEFT_ROWS("info"));
	EXPECT_STREQ(test__format("%d", cpu), row__str(info, "affinity"));
	/* The kernel counts in ticks, and from a little before the start. */
	EXPECT_LE(row__int(info, "idle_ns"), 2 * row__int(info, "duration_ns") + 100000000);
	EXPECT_CONTAINS("of 1 CPU on average", WEFT_OK("steps")->out);
}

TEST_HOST(a_capture_has_the_quota_of_an_ancestor_of_its_target)
{
	const struct cgroup pod = cgroup__make(cgroup__with("cpu"),
					       test__format("weft-quota-%d", getpid()));
	const struct cgroup app = cgroup__make(pod, "app");
	const struct command *sleeper = command__start(ARGV("sleep", "60"));
	const char *pid = test__format("%d", sleeper->pid);

	if (pod.is_v1) {
		cgroup__set(pod, "cpu.cfs_period_us", "40000");
		cgroup__set(pod, "cpu.cfs_quota_us", "20000");
	} else {
		cgroup__set(pod, "cpu.max", "20000 40000");
	}
	cgroup__set(app, "cgroup.procs", pid);
	RECORD("-p", pid, "-d", "50ms");
	EXPECT_EQ(500000000, row__int(rows__only(WEFT_ROWS("info")), "quota_ns"));
	EXPECT_CONTAINS("of 0.5 CPUs on average. A CPU quota", WEFT_OK("steps")->out);
}
