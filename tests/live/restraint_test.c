/* Waits that the kernel imposes, held against its own figures. */
#include <inttypes.h>
#include <string.h>
#include <sys/swap.h>
#include <unistd.h>

#include "live/cgroups.h"

#define US 1000

static struct cgroup make_limit(const char *controller)
{
	return cgroup__make(cgroup__with(controller), test__format("weft-limit-%d", getpid()));
}

/*
 * Runs a line of shell in the cgroup, with a trigger for the kind. The window and the time after
 * the trigger are so long that the capture has all of it.
 */
static const struct command *record_in(const char *dir, const char *kind, const char *line)
{
	const char *trigger = test__format("%s>1us", kind);
	const struct command *command = TRY_RECORD(
		"--flight", "60s", "--after", "50s", "--trigger", trigger, "--", "sh", "-c",
		test__format("%s%s", dir ? test__format("echo $$ >%s/cgroup.procs; ", dir) : "",
			     line));

	printf("%s%s", command->err, WEFT_OK("report")->out);
	EXPECT_CONTAINS(test__format("'%s'", trigger), command->err);
	return command;
}

static const char *plot(const char *name)
{
	return test__format("exec %s %s", live__workload("restrained"), name);
}

/* cpu.stat counts for each CPU, and PSI averages over those in use. With one, both are a task's. */
static const char *pinned_in(struct cgroup cgroup, const char *name)
{
	return test__format("exec taskset 1 sh -c 'echo $$ >%s/cgroup.procs; %s'", cgroup.dir,
			    plot(name));
}

static json_t *findings_of(const char *kind, const char *culprit)
{
	return rows__with_str(rows__with_str(REPORT("finding"), "kind", kind), "culprit", culprit);
}

/* Returns the causes of that kind, in all the life of the finding's worst victim. */
static json_t *expect_imposed(const char *kind, const char *culprit)
{
	const json_t *finding = rows__only(findings_of(kind, culprit));
	json_t *causes = WEFT_ROWS("why", "--causes", "--from", "0s", "--task",
				   test__format("%" PRId64, row__int(finding, "max_task")));

	printf("%s\n", json__text(causes));
	causes = rows__with_str(rows__with_str(causes, "cause", kind), "imposed_by", culprit);
	EXPECT_GT(rows__count(causes), 0);
	return causes;
}

static struct cgroup make_quota(void)
{
	const struct cgroup pod = make_limit("cpu");

	if (pod.is_v1) {
		cgroup__set(pod, "cpu.cfs_period_us", "40000");
		cgroup__set(pod, "cpu.cfs_quota_us", "4000");
	} else {
		cgroup__set(pod, "cpu.max", "4000 40000");
	}
	return pod;
}

static void expect_as_in_cpu_stat(struct cgroup pod, int64_t found_ns)
{
	const int64_t counted_ns = pod.is_v1 ?
					   cgroup__figure(pod, "cpu.stat", "throttled_time ") :
					   cgroup__figure(pod, "cpu.stat", "throttled_usec ") * US;

	printf("weft has %" PRId64 ", and cpu.stat %" PRId64 "\n", found_ns, counted_ns);
	EXPECT_GT(counted_ns, 100 * MS);
	EXPECT_NEAR(counted_ns, found_ns, counted_ns / 20);
}

TEST(throttled_time_is_that_of_cpu_stat_and_names_the_ancestor_with_the_quota)
{
	const struct cgroup pod = make_quota(), app = cgroup__make(pod, "app");

	if (!pod.is_v1)
		cgroup__set(pod, "cgroup.subtree_control", "+cpu");
	record_in(NULL, "throttled", pinned_in(app, "spin"));
	expect_as_in_cpu_stat(pod, rows__sum(expect_imposed("throttled", pod.name), "total_ns"));
}

TEST(throttled_threads_count_once_for_each_cpu_as_in_cpu_stat)
{
	const struct cgroup pod = make_quota();

	record_in(pod.dir, "throttled", plot("crowd"));
	expect_as_in_cpu_stat(pod, row__int(rows__only(findings_of("throttled", pod.name)),
					    "culprit_ns"));
}

static int64_t stalled_ns(struct cgroup cgroup)
{
	return cgroup__figure(cgroup, "memory.pressure", "total=") * US;
}

TEST_VM(time_over_memory_high_is_that_of_psi)
{
	const struct cgroup pod = make_limit("memory");
	json_t *causes;

	cgroup__set(pod, "memory.high", "4M");
	record_in(NULL, "reclaim", pinned_in(pod, "grow"));
	causes = expect_imposed("reclaim", pod.name);
	EXPECT_GT(stalled_ns(pod), 100 * MS);
	EXPECT_NEAR(stalled_ns(pod), rows__sum(causes, "total_ns"), stalled_ns(pod) / 10);
	EXPECT_STREQ("memory-penalty", row__str(rows__at(causes, 0), "restraint"));
}

TEST_VM(swapping_is_reclaim_and_no_slow_disk)
{
	const struct cgroup pod = make_limit("memory");
	json_t *causes;

	RUN_OK("mkswap", VM_DISK);
	ASSERT_EQ(0, swapon(VM_DISK, 0));
	cgroup__set(pod, "memory.max", "8M");
	record_in(NULL, "reclaim", pinned_in(pod, "swap"));
	ASSERT_EQ(0, swapoff(VM_DISK));
	causes = expect_imposed("reclaim", pod.name);
	EXPECT_GT(rows__count(rows__with_str(causes, "restraint", "swap-in")), 0);
	EXPECT_GT(rows__count(rows__with_str(causes, "restraint", "cgroup-reclaim")), 0);
	printf("PSI has %" PRId64 ", and weft %" PRId64 "\n", stalled_ns(pod),
	       rows__sum(causes, "total_ns"));
	/* PSI counts the wait for a page from swap only if the page was in much use. */
	EXPECT_GT(rows__sum(causes, "total_ns"), stalled_ns(pod) / 10 * 9);
	EXPECT_LT(rows__sum(rows__with_str(causes, "restraint", "cgroup-reclaim"), "total_ns"),
		  stalled_ns(pod) / 10 * 11);
}

TEST_VM(oom_kill_names_its_victim_and_its_cgroup)
{
	const struct cgroup pod = make_limit("memory");
	const json_t *account, *finding;

	cgroup__set(pod, "memory.max", "4M");
	account = live__account(record_in(pod.dir, "reclaim", plot("grow-for-good")));
	finding = rows__at(REPORT("finding"), 0);
	EXPECT_STREQ("oom-kill", row__str(finding, "kind"));
	EXPECT_STREQ(pod.name, row__str(finding, "culprit"));
	EXPECT_EQ(row__int(account, "tid"), row__int(finding, "max_tid"));
}

TEST(wait_for_mmap_lock_leads_to_its_holder)
{
	const json_t *account = live__account(record_in(NULL, "kernel-lock", plot("map")));
	json_t *causes = WEFT_ROWS("why", "--causes", "--from", "0s", "--tid",
				   test__format("%" PRId64, row__int(account, "tid")));

	printf("%s\n", json__text(causes));
	EXPECT_EQ(1, rows__count(findings_of("kernel-lock", "mmap_lock")));
	causes = rows__with_str(rows__with_str(causes, "cause", "kernel-lock"), "imposed_by",
				"mmap_lock");
	EXPECT_STREQ("mapper", row__str(rows__at(causes, 0), "comm"));
}

/* 12 writes at 10 a second, of which the first slice's go at once. */
TEST_VM(io_limit_is_told_from_a_slow_disk)
{
	const struct cgroup pod = make_limit("io");

	cgroup__limit_disk(pod, "wiops=10");
	record_in(pod.dir, "io-limit",
		  "exec dd if=/dev/zero of=" VM_DISK " bs=4096 count=12 oflag=direct");
	EXPECT_GT(rows__sum(expect_imposed("io-limit", pod.name), "total_ns"), 700 * MS);
	EXPECT_EQ(0, rows__count(rows__with_str(REPORT("finding"), "kind", "io")));
}

static void set_sysctl(const char *name, const char *value)
{
	test__write_file(test__format("/proc/sys/vm/%s", name), value, strlen(value));
}

TEST_VM(pause_for_dirty_pages_is_no_timer)
{
	const struct cgroup pod = make_limit("memory");

	cgroup__with("io");
	set_sysctl("dirty_bytes", "1048576");
	record_in(pod.dir, "dirty-pages", "exec dd if=/dev/zero of=" VM_DISK " bs=65536 count=512");
	set_sysctl("dirty_ratio", "20");
	expect_imposed("dirty-pages", pod.name);
	EXPECT_EQ(0, rows__count(rows__with_str(WEFT_ROWS("why", "--causes", "--from", "0s",
							  "--comm", "dd"),
						"cause", "timer")));
}

TEST(frozen_cgroup_is_named)
{
	const struct cgroup pod = cgroup__make(cgroup__own(),
					       test__format("weft-frozen-%d", getpid()));

	record_in(NULL, "frozen",
		  test__format("sh -c 'echo $$ >%s/cgroup.procs; echo 1 >%s/cgroup.freeze; :' & "
			       "until grep -q 'frozen 1' %s/cgroup.events; do sleep 0.02; done; "
			       "sleep 0.4; echo 0 >%s/cgroup.freeze; wait",
			       pod.dir, pod.dir, pod.dir, pod.dir));
	EXPECT_GE(rows__sum(expect_imposed("frozen", pod.name), "total_ns"), 400 * MS);
}
