/* Captures of the whole machine, which the tests take only in the guest. */
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "live/live.h"

TEST_VM(the_whole_machine_is_accounted_for)
{
	const struct command *sleeper = command__start(ARGV("sleep", "1000"));
	const json_t *idler;
	json_t *cpus, *tasks;

	RECORD("-a", "-d", "1s");
	cpus = REPORT("cpu");
	EXPECT_EQ(get_nprocs(), rows__count(cpus));
	EXPECT_NEAR(SECOND * 1.25, row__int(live__info(), "duration_ns"), SECOND * 0.25);
	EXPECT_GT(rows__sum(cpus, "idle_ns"), rows__sum(cpus, "total_ns") * 0.5);
	EXPECT_LT(rows__sum(cpus, "unknown_ns"), rows__sum(cpus, "total_ns") * 0.1);

	tasks = WEFT_ROWS("ps");
	EXPECT_FALSE(row__bool(rows__find_int(tasks, "tid", 1), "kthread"));
	EXPECT_TRUE(row__bool(rows__find_str(tasks, "comm", "kthreadd"), "kthread"));

	/* It makes no event, so only the state dump can have told of it. */
	idler = rows__find_int(REPORT("thread"), "tid", sleeper->pid);
	EXPECT_GT(row__int(idler, "sleep_ns"), row__int(idler, "total_ns") * 0.9);
	live__expect_whole_capture();
}

TEST_VM(beside_a_target_others_have_scheduling_but_no_syscalls_or_arguments)
{
	const char *other = "while :; do env SECRET=hunter2 $0 10 >/dev/null; done";

	command__start(ARGV("sh", "-c", other, live__workload("syscalls")));
	RECORD("-a", "--", "sleep", "2");
	EXPECT_GT(rows__count(rows__with_str(REPORT("thread"), "comm", "syscalls")), 0);
	EXPECT_EQ(0, live__syscall_count("dup"));
	EXPECT_FALSE(strstr(WEFT_OK("dump")->out, "hunter2"));
	live__expect_whole_capture();
}

TEST_VM(softirqs_pair_up_on_each_cpu_and_idle_never_waits)
{
	json_t *events;

	RECORD("-a", "-d", "2s");
	events = WEFT_ROWS("dump");
	for (int cpu = 0; cpu < get_nprocs(); cpu++) {
		const json_t *open = NULL;
		int pairs = 0;

		rows__for_each(event, rows__with_int(events, "cpu", cpu)) {
			if (!strcmp(row__str(event, "type"), "softirq_enter")) {
				EXPECT_FALSE(open);
				open = event;
			} else if (!strcmp(row__str(event, "type"), "softirq_exit") && open) {
				EXPECT_STREQ(row__str(open, "softirq"), row__str(event, "softirq"));
				open = NULL;
				pairs++;
			}
		}
		EXPECT_GT(pairs, 0);
	}
	EXPECT_GT(rows__sum(REPORT("cpu"), "softirq_ns"), 0);
	rows__for_each(waits, REPORT("latency"))
		EXPECT_FALSE(strstr(row__str(waits, "comm"), "swapper"));
}

/* Sums the lines of /proc/interrupts that belong to the disk's I/O queues. */
static int64_t disk_interrupts(void)
{
	char *text = test__read_file("/proc/interrupts", NULL);
	int64_t sum = 0;

	for (char *line; (line = strsep(&text, "\n"));) {
		if (!strstr(line, "nvme0q") || !strsep(&line, ":") || !line)
			continue;
		for (int cpu = 0; cpu < get_nprocs(); cpu++)
			sum += strtoll(line, &line, 10);
	}
	return sum;
}

TEST_VM(device_interrupts_have_their_names_counts_and_wakeups)
{
	int64_t expected = -disk_interrupts(), seen = 0;

	RECORD("-a", "--", live__workload("major_faults"), VM_DISK);
	expected += disk_interrupts();
	rows__for_each(irq, rows__with_str(REPORT("irq"), "kind", "irq")) {
		if (strstr(row__str(irq, "name"), "nvme0q"))
			seen += row__int(irq, "count");
	}
	EXPECT_GE(expected, 100);
	EXPECT_EQ(expected, seen);
	EXPECT_GT(rows__count(rows__with_str(WEFT_ROWS("dump"), "context", "irq")), 0);
}
