/* weft state, and the spacing of the checkpoints behind it. */
#include <string.h>
#include <unistd.h>

#include "harness/rows.h"
#include "harness/story.h"
#include "unit/captures.h"

#define AT(ns) (CAPTURE_START + (ns))
#define DISK   DEVICE_ID(259, 0)

static const struct capture_info info = {
	.start_ns = AT(0),
	.end_ns = AT(10000000),
	.cpus = 2,
	.families = FAMILY_SCHED | FAMILY_IRQ | FAMILY_TRAP | FAMILY_SYSCALL | FAMILY_BLOCK,
	.whole_machine = true,
};

static void write_sealed(const struct event *events, size_t count)
{
	struct names names = { 0 };

	ASSERT_EQ(0, names__set(&names, NAME_SYSCALL, 74, "fsync"));
	ASSERT_EQ(0, names__set(&names, NAME_SOFTIRQ, 4, "BLOCK"));
	ASSERT_EQ(0, names__set(&names, NAME_IRQ, 24, "ahci"));
	ASSERT_EQ(0, names__set(&names, NAME_FILE, 1, "/data/journal"));
	ASSERT_EQ(0, names__set(&names, NAME_DEVICE, DISK, "nvme0n1"));
	story__write_list("weft.data", &info, &names, events, count);
	WEFT_OK("seal", "weft.data");
}

/* db waits for the disk, web has its CPU, cron is queued there, and job has exited. */
static void write_scene(void)
{
	const struct event events[] = {
		dumped_task(1, "db", SCHED_ON_CPU, 0),
		dumped_task(2, "web", SCHED_RUNNABLE, 0),
		dumped_task(3, "cron", SCHED_RUNNABLE, 0),
		dumped_task(4, "job", SCHED_ON_CPU, 1),
		{ AT(10), .task = 1, .type = EV_SYSCALL_ENTER, .syscall_enter = { 74 } },
		{ AT(20), .task = 1, .type = EV_BLOCK_ISSUE,
		  .block_issue = { 7, DISK, 4096, 1, BLOCK_WRITE } },
		{ AT(30), .task = 1, .type = EV_SUBJECT, .subject = { .file = 1 } },
		{ AT(30), .task = 1, .type = EV_SWITCH,
		  .sched_switch = { 2, 1, 0, 74, SYSCALL_NONE, SCHED_BLOCKED, SWITCH_IOWAIT } },
		{ AT(32), .task = 4, .cpu = 1, .type = EV_EXIT },
		{ AT(35), .task = 4, .cpu = 1, .type = EV_SWITCH,
		  .sched_switch = { TASK_IDLE(1), 1, 0, SYSCALL_NONE, SYSCALL_NONE, SCHED_DEAD } },
		{ AT(40), .task = 2, .type = EV_IRQ_ENTER, .irq = { 24 } },
		{ AT(45), .task = 2, .type = EV_SOFTIRQ_RAISE, .irq = { 4 } },
		{ AT(60), .task = 2, .type = EV_IRQ_EXIT, .irq = { 24 } },
		{ AT(61), .task = 2, .type = EV_SOFTIRQ_ENTER, .irq = { 4 } },
		{ AT(62), .task = 2, .type = EV_BLOCK_DONE, .block_done = { 7, DISK } },
	};

	write_sealed(events, ARRAY_SIZE(events));
}

TEST(state_reads_well)
{
	write_scene();
	EXPECT_STREQ(
		"CPU  PID  TID  COMM  STATE  FOR   QUEUED\n"
		"  0  102  102  web   irq    10ns  cron (103)\n"
		"  1    0    0  idle  idle   15ns  -\n"
		"\n"
		"CPU  PID  TID  COMM  STATE     FOR     IN\n"
		"  -  101  101  db    blocked   20ns    fsync(/data/journal), iowait on nvme0n1\n"
		"  0  102  102  web   irq       10ns    irq ahci\n"
		"  0  103  103  cron  runnable  >=50ns  -\n"
		"  -  104  104  job   dead      15ns    zombie, or not yet freed\n"
		"\n"
		"KIND     NAME     CPU  PID  TID  COMM  STATE    FOR   REQUESTS\n"
		"irq      ahci       0  102  102  web   active   10ns  -\n"
		"softirq  BLOCK      0    -    -  -     pending  5ns   -\n"
		"device   nvme0n1    -    -    -  -     write    30ns  write 4.0 KiB for 30ns by db (101)\n",
		WEFT_OK("state", "--at", "50ns")->out);
}

TEST(state_gives_programs_every_field)
{
	json_t *rows, *db, *request;

	write_scene();
	rows = WEFT_ROWS("state", "--at", "50ns");
	db = rows__find_str(rows__with_str(rows, "kind", "task"), "comm", "db");
	EXPECT_STREQ("blocked", row__str(db, "state"));
	EXPECT_EQ(AT(30), row__int(db, "since_ns"));
	EXPECT_STREQ("fsync", row__str(rows__only(row__get(db, "modes")), "name"));
	EXPECT_STREQ("/data/journal", row__str(db, "file"));
	EXPECT_STREQ("nvme0n1", row__str(db, "device"));
	request = rows__only(row__get(rows__find_str(rows, "kind", "device"), "requests"));
	EXPECT_EQ(101, row__int(request, "tid"));
	EXPECT_EQ(30, row__int(request, "age_ns"));
	EXPECT_STREQ("pending", row__str(rows__find_str(rows, "kind", "softirq"), "state"));
	EXPECT_EQ(rows__count(rows) + 1,
		  count_lines(WEFT_OK("state", "--at", "50ns", "--csv")->out));

	/* The events of the instant itself have happened. */
	rows = WEFT_ROWS("state", "--at", "62ns");
	EXPECT_STREQ("active", row__str(rows__find_str(rows, "kind", "softirq"), "state"));
	EXPECT_EQ(0, rows__count(rows__with_str(rows, "kind", "device")));
}

TEST(state_with_a_filter_keeps_what_concerns_those_tasks)
{
	json_t *rows;

	write_scene();
	rows = WEFT_ROWS("state", "--at", "50ns", "--comm", "db");
	ASSERT_EQ(2, rows__count(rows));
	EXPECT_STREQ("device", row__str(rows__at(rows, 1), "kind"));
	rows = WEFT_ROWS("state", "--at", "50ns", "--comm", "cron");
	ASSERT_EQ(2, rows__count(rows));
	EXPECT_STREQ("cpu", row__str(rows__at(rows, 0), "kind"));
}

TEST(a_request_from_before_the_capture_has_no_start)
{
	const struct event events[] = {
		dumped_task(1, "db", SCHED_BLOCKED, 0),
		{ AT(0), .cpu = CPU_NONE, .type = EV_BLOCK_OPEN,
		  .block_issue = { 7, DISK, 4096, 1, BLOCK_READ } },
		{ AT(62), .type = EV_BLOCK_DONE, .block_done = { 7, DISK } },
	};

	write_sealed(events, ARRAY_SIZE(events));
	EXPECT_CONTAINS(">=50ns  read 4.0 KiB for >=50ns", WEFT_OK("state", "--at", "50ns")->out);
	EXPECT_CONTAINS("\"issue\":\"not seen\"",
			WEFT_OK("export", "--format", "chrome", "-o", "-")->out);
}

TEST(state_needs_a_time_within_the_capture)
{
	write_scene();
	WEFT_OK("state", "--at", "0");
	WEFT_OK("state", "--at", "10ms");
	EXPECT_EQ(1, WEFT("state", "--at", "11ms")->status);
	EXPECT_CONTAINS("--at @5 is outside the capture", WEFT("state", "--at", "@5")->err);
	EXPECT_EQ(2, WEFT("state")->status);
	EXPECT_EQ(2, WEFT("state", "--at", "soon")->status);
}

TEST(checkpoints_of_many_tasks_add_under_a_twentieth)
{
	const size_t tasks = 5000, count = 1500000;
	struct event *events = test__keep(calloc(count, sizeof(*events)));
	json_t *row;

	for (size_t i = 0; i < tasks; i++) {
		events[i] = dumped_task(i + 1, "worker", SCHED_SLEEP, 0);
		events[i].info.cgroup = (uint64_t)lrand48();
	}
	for (size_t i = tasks; i < count; i++)
		events[i] = mark(AT(i), (uint64_t)lrand48() % 4096);
	write_sealed(events, count);
	row = rows__only(WEFT_ROWS("info"));
	EXPECT_GE(row__int(row, "checkpoints"), 1);
	EXPECT_GT(row__int(row, "checkpoint_bytes"), tasks * sizeof(uint32_t) / 2);
	EXPECT_LT(row__int(row, "checkpoint_bytes") * 21, row__int(row, "bytes"));
}
