/* Block requests and interrupts on the guest's disk, against the kernel's own counters. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "live/attach.h"
#include "live/cgroups.h"

#define DISK_NAME "nvme0n1"
#define SECTOR	  512
/* disk_io has four threads. */
#define ROUNDS	 500
#define REQUESTS (4LL * ROUNDS)

/* The columns of /proc/diskstats, after the name. */
enum disk_column {
	READS = 0,
	READ_SECTORS = 2,
	WRITES = 4,
	WRITE_SECTORS = 6,
	FLUSHES = 15,
};

/* The kernel's counters, as they were at some time between @before and @after. */
struct counters {
	const char *before;
	const char *disks;
	const char *irqs;
	const char *softirqs;
	const char *after;
};

static struct counters read_counters(void)
{
	struct counters counters;

	counters.before = attach__now();
	counters.disks = test__read_file("/proc/diskstats", NULL);
	counters.irqs = test__read_file("/proc/interrupts", NULL);
	counters.softirqs = test__read_file("/proc/softirqs", NULL);
	counters.after = attach__now();
	return counters;
}

/* Sums @count numbers from the @first after @label. */
static int64_t sum_columns(const char *text, const char *label, int first, int count)
{
	char *at = strstr(text, label);
	int64_t sum = 0;

	if (!at)
		FAIL("no \"%s\" in:\n%s", label, text);
	at += strlen(label);
	for (int column = 0; column < first + count; column++) {
		const int64_t value = strtoll(at, &at, 10);

		sum += column >= first ? value : 0;
	}
	return sum;
}

static int64_t disk_change(const struct counters span[2], enum disk_column column)
{
	return sum_columns(span[1].disks, DISK_NAME " ", column, 1) -
	       sum_columns(span[0].disks, DISK_NAME " ", column, 1);
}

static json_t *report_between(const char *table, const char *from, const char *to)
{
	return WEFT_ROWS("report", "--by", table, "--from", from, "--to", to);
}

static int64_t io_sum(const json_t *io, const char *op, const char *key)
{
	return rows__sum(rows__with_str(rows__with_str(io, "device", DISK_NAME), "op", op), key);
}

/* Returns the report, for the one figure that not every load can be held to. */
static json_t *expect_diskstats(const struct counters span[2])
{
	json_t *io = report_between("io", span[0].before, span[1].after);

	EXPECT_EQ(disk_change(span, READS), io_sum(io, "read", "count"));
	EXPECT_EQ(disk_change(span, READ_SECTORS) * SECTOR, io_sum(io, "read", "bytes"));
	EXPECT_EQ(disk_change(span, WRITE_SECTORS) * SECTOR, io_sum(io, "write", "bytes"));
	EXPECT_EQ(disk_change(span, FLUSHES), io_sum(io, "flush", "count"));
	return io;
}

struct interrupts {
	const struct counters *span;
	/* The reports of the span without and with the time that reading the counters took. */
	json_t *inner;
	json_t *outer;
};

static int64_t count_of(const json_t *report, const char *kind, int number)
{
	return rows__sum(rows__with_int(rows__with_str(report, "kind", kind), "number", number),
			 "count");
}

/* Another CPU may be between its counter and its tracepoint at an edge. */
static void expect_count(const struct interrupts *seen, const char *kind, int number,
			 const char *label)
{
	const bool soft = !strcmp(kind, "softirq");
	const struct counters *span = seen->span;
	const int cpus = get_nprocs();
	const int64_t change = sum_columns(soft ? span[1].softirqs : span[1].irqs, label, 0, cpus) -
			       sum_columns(soft ? span[0].softirqs : span[0].irqs, label, 0, cpus);
	const int64_t least = count_of(seen->inner, kind, number);
	const int64_t most = count_of(seen->outer, kind, number);

	fprintf(stderr, "%s %d: the kernel has %lld, weft %lld to %lld\n", kind, number,
		(long long)change, (long long)least, (long long)most);
	EXPECT_GE(change, least - (cpus - 1));
	EXPECT_LE(change, most + (cpus - 1));
}

static void expect_interrupt_counts(const struct counters span[2])
{
	const char *const *softirqs = ARGV("HI:", " TIMER:", "NET_TX:", "NET_RX:", "BLOCK:",
					   "IRQ_POLL:", "TASKLET:", "SCHED:", "HRTIMER:", "RCU:");
	const struct interrupts seen = {
		span,
		report_between("irq", span[0].after, span[1].before),
		report_between("irq", span[0].before, span[1].after),
	};
#ifdef __aarch64__
	/* Both are irqs to the kernel. The guest's timer has this one. */
	const char *const timer = " 11:", *const reschedule = "IPI0:";
	const int timer_vector = 1, reschedule_vector = 2;
#else
	const char *const timer = "LOC:", *const reschedule = "RES:";
	const int timer_vector = 236, reschedule_vector = 253;
#endif

	for (int number = 0; softirqs[number]; number++)
		expect_count(&seen, "softirq", number, softirqs[number]);
	for (int number = 0; number < 256; number++) {
		const char *label = test__format(" %d:", number);

		if ((strstr(span[0].irqs, label) && strcmp(label, timer) != 0) ||
		    count_of(seen.outer, "irq", number))
			expect_count(&seen, "irq", number, label);
	}
	expect_count(&seen, "vector", timer_vector, timer);
	expect_count(&seen, "vector", reschedule_vector, reschedule);
	EXPECT_GT(rows__sum(rows__with_str(seen.inner, "kind", "irq"), "count"), 100);
	EXPECT_GT(rows__sum(rows__with_str(seen.inner, "kind", "softirq"), "count"), 10);
}

static void mount_disk(void)
{
	live__unshare_mounts();
	RUN_OK("mke2fs", VM_DISK, "16384");
	ASSERT_EQ(0, mkdir("data", 0700) || mount(VM_DISK, "data", "ext4", 0, NULL));
}

/* Only a call that sleeps has a subject, and an emulated disk can be done before fsync() waits. */
static void write_with_a_slow_fsync(void)
{
	static const char script[] =
		"echo $$ >$0/cgroup.procs; "
		"exec dd if=/dev/zero of=data/journal bs=64k count=16 conv=fsync";
	const struct cgroup slow = cgroup__make(cgroup__with("io"), "weft-slow-fsync");

	cgroup__limit_disk(slow, "wbps=1048576");
	RUN_OK("sh", "-c", script, slow.dir);
}

TEST_VM(requests_and_interrupts_equal_the_kernels_counters)
{
	struct command *weft = ATTACH("-a", "--buffer", "32M");
	struct counters at[3];
	json_t *io;

	at[0] = read_counters();
	RUN_OK(live__workload("disk_io"), VM_DISK, "100");
	RUN_OK("dd", ("if=" VM_DISK), "of=/dev/null", "bs=1M", "count=8");
	/* Read-ahead goes on after its reader. */
	usleep(200000);
	at[1] = read_counters();
	mount_disk();
	write_with_a_slow_fsync();
	ASSERT_EQ(0, umount("data"));
	at[2] = read_counters();
	attach__finish(weft);
	EXPECT_EQ(0, row__int(live__info(), "lost"));

	io = expect_diskstats(&at[0]);
	EXPECT_GT(io_sum(io, "read", "count"), 400);
	EXPECT_EQ(disk_change(&at[0], WRITES), io_sum(io, "write", "count"));
	/* The kernel also counts a write for each bare flush, which the disk never gets. */
	io = expect_diskstats(&at[1]);
	EXPECT_GT(io_sum(io, "flush", "count"), 0);
	expect_interrupt_counts(&at[0]);

	EXPECT_STREQ(test__format("fsync(%s)", test__path("data/journal")),
		     row__str(rows__find_str(WEFT_ROWS("report", "--by", "syscall", "--comm", "dd"),
					     "name", "fsync"),
			      "max_call"));
}

TEST_VM(under_heavy_io_each_request_has_its_task_and_an_end_or_a_loss)
{
	static const char reader[] =
		"while :; do dd if=$0 of=/dev/null bs=512 count=20 iflag=direct; sleep 0.2; done";
	static const char lock_waits[] =
		"SELECT duration_ns FROM thread_states WHERE state = 'blocked' AND NOT iowait";
	json_t *events, *issues, *io;
	int64_t unfinished, waited_ns;

	command__start(ARGV("sh", "-c", reader, VM_DISK));
	RECORD("--", live__workload("disk_io"), VM_DISK, attach__id(ROUNDS));

	io = REPORT("io");
	EXPECT_EQ(REQUESTS, io_sum(io, "read", "count"));
	EXPECT_EQ(REQUESTS * 4096, io_sum(io, "read", "bytes"));
	EXPECT_EQ(REQUESTS, io_sum(io, "write", "count"));
	EXPECT_EQ(REQUESTS * 8192, io_sum(io, "write", "bytes"));

	events = rows__parse(
		RUN_OK("sh", "-c", "$0 dump --json | grep block", test__built("weft"))->out);
	issues = rows__with_str(events, "type", "block_issue");
	rows__for_each(thread, WEFT_ROWS("ps", "--comm", "io"))
		EXPECT_EQ(2 * ROUNDS,
			  rows__count(rows__with_int(issues, "owner", row__int(thread, "task"))));
	unfinished = 2 * REQUESTS -
		     (int64_t)rows__count(rows__with_str(events, "type", "block_done"));
	fprintf(stderr, "%lld requests have no end\n", (long long)unfinished);
	EXPECT_GE(unfinished, 0);
	EXPECT_LE(unfinished, rows__sum(rows__with_str(events, "class", "block"), "count"));

	waited_ns = rows__sum(WEFT_ROWS("report", "--by", "thread", "--comm", "io"), "blocked_ns");
	/* There the lock of the disk's queue is one that sleeps, and that is no wait for the disk. */
	if (live__is_preempt_rt())
		waited_ns -= rows__sum(WEFT_ROWS("sql", "--comm", "io", lock_waits), "duration_ns");
	EXPECT_GT(waited_ns, 0);
	EXPECT_NEAR(waited_ns, io_sum(io, "read", "device_iowait_ns"), waited_ns * 0.2);
	EXPECT_CONTAINS("on " DISK_NAME, WEFT_OK("report")->out);
	live__expect_states_add_up();
}
