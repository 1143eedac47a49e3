#include "live/live.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

void live__require_root(void)
{
	if (geteuid())
		SKIP("needs root");
}

void live__require_cpus(int count)
{
	cpu_set_t cpus;

	ASSERT_EQ(0, sched_getaffinity(0, sizeof(cpus), &cpus));
	if (CPU_COUNT(&cpus) < count)
		SKIP("needs hardware: %d CPUs", count);
}

bool live__is_preempt_rt(void)
{
	return strstr(RUN_OK("uname", "-v")->out, "PREEMPT_RT");
}

const char *live__workload(const char *name)
{
	return test__built(test__format("tests/workloads/%s", name));
}

void live__open_gate(void)
{
	test__write_file("gate", "", 0);
}

void live__unshare_mounts(void)
{
	live__require_root();
	if (unshare(CLONE_NEWNS) || mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL))
		SKIP("needs a mount namespace: %s", strerror(errno));
}

json_t *live__account(const struct command *command)
{
	return rows__only(rows__parse(command->out));
}

const char *live__time(const json_t *row, const char *key)
{
	return test__format("@%lld", (long long)row__int(row, key));
}

json_t *live__info(void)
{
	return rows__only(WEFT_ROWS("info"));
}

int64_t live__syscall_count(const char *name)
{
	return rows__sum(rows__with_str(REPORT("syscall"), "name", name), "count");
}

static int64_t sum_keys(const json_t *row, const char *const *keys)
{
	int64_t sum = 0;

	for (; *keys; keys++)
		sum += row__int(row, *keys);
	return sum;
}

int64_t live__own_cpu_ns(const json_t *thread)
{
	return sum_keys(thread, ARGV("user_ns", "kernel_ns", "trap_ns", "running_ns"));
}

void live__expect_known(const json_t *thread)
{
	EXPECT_LE(row__int(thread, "unknown_ns"),
		  test__in_vm() ? 0 : row__int(thread, "total_ns") / 4);
}

/* A state that the capture could not see is null, and its time is part of another. */
static int64_t sum_states(const json_t *row, const char *const *keys)
{
	int64_t sum = 0;

	for (; *keys; keys++)
		sum += row__is_null(row, *keys) ? 0 : row__int(row, *keys);
	return sum;
}

void live__expect_states_add_up(void)
{
	const char *const *shared = ARGV("user_ns", "kernel_ns", "trap_ns", "irq_ns", "softirq_ns",
					 "running_ns", "unknown_ns");
	const char *const *waits = ARGV("runnable_ns", "sleep_ns", "blocked_ns", "stopped_ns");
	int64_t duration = row__int(live__info(), "duration_ns");
	json_t *threads = REPORT("thread"), *cpus = REPORT("cpu");

	EXPECT_GT(rows__count(threads), 0);
	rows__for_each(thread, threads)
		EXPECT_EQ(row__int(thread, "total_ns"),
			  sum_states(thread, shared) + sum_states(thread, waits));
	EXPECT_GT(rows__count(cpus), 0);
	rows__for_each(cpu, cpus) {
		EXPECT_EQ(duration, row__int(cpu, "total_ns"));
		EXPECT_EQ(duration, sum_states(cpu, shared) + sum_states(cpu, ARGV("idle_ns")));
	}
}

void live__expect_whole_capture(void)
{
	const json_t *info = live__info();
	const int64_t lost = row__int(info, "lost");

	if (lost)
		puts(RUN("sh", "-c", "$0 dump | grep -w loss | head", test__built("weft"))->out);
	/* A host's kernel may hide the end of a disk request, as it may a switch. */
	EXPECT_EQ(lost && !test__in_vm() ? rows__sum(REPORT("io"), "lost_ends") : 0, lost);
	EXPECT_EQ(0, row__int(info, "late"));
	EXPECT_EQ(row__int(info, "attempted"), row__int(info, "events") + lost);
	EXPECT_TRUE(row__bool(info, "sealed"));
	EXPECT_FALSE(row__bool(info, "truncated"));
	live__expect_states_add_up();
}
