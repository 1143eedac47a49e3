/* Page faults and the other traps. */
#include <signal.h>
#include <unistd.h>

#include "live/live.h"

#ifdef __aarch64__
enum {
	FIRST = 5,
	BREAKPOINT = 1,
	INVALID_OPCODE = 0,
	PROTECTION = 4,
	PAGE_FAULT = 3
};
#define FIRST_SIGNAL SIGBUS
#else
enum {
	FIRST = 0,
	BREAKPOINT = 3,
	INVALID_OPCODE = 6,
	PROTECTION = 13,
	PAGE_FAULT = 14
};
#define FIRST_SIGNAL SIGFPE
#endif

static int64_t trap_count(const json_t *traps, int number)
{
	return row__int(rows__find_int(traps, "number", number), "count");
}

TEST(traps_are_counted_by_number_and_sent_signals_are_not)
{
	json_t *traps, *events;

	RECORD("--", live__workload("traps"));
	traps = rows__with_str(REPORT("irq"), "kind", "trap");
	EXPECT_EQ(1, trap_count(traps, FIRST));
	EXPECT_EQ(2, trap_count(traps, BREAKPOINT));
	EXPECT_EQ(3, trap_count(traps, INVALID_OPCODE));
	EXPECT_EQ(4, trap_count(traps, PROTECTION));

	events = WEFT_ROWS("dump");
	EXPECT_EQ(rows__count(rows__with_str(events, "type", "fault_enter")),
		  trap_count(traps, PAGE_FAULT));
	EXPECT_EQ(10, rows__count(rows__with_str(events, "type", "trap")));
	EXPECT_EQ(1, rows__count(rows__with_int(events, "signal", FIRST_SIGNAL)));
	live__expect_whole_capture();
}

TEST(every_fault_ends_even_on_a_bad_address)
{
	json_t *events, *exits;

	RECORD("--", live__workload("traps"));
	events = WEFT_ROWS("dump");
	exits = rows__with_str(events, "type", "fault_exit");
	EXPECT_EQ(5, rows__count(rows__with_str(exits, "kind", "failed")));
	EXPECT_EQ(rows__count(rows__with_str(events, "type", "fault_enter")), rows__count(exits));
}

TEST_VM(major_faults_are_told_from_minor_ones)
{
	const json_t *account =
		live__account(RECORD("--", live__workload("major_faults"), VM_DISK));
	json_t *exits = rows__with_str(WEFT_ROWS("dump"), "type", "fault_exit");

	EXPECT_GE(row__int(account, "major"), 100);
	EXPECT_EQ(row__int(account, "major"), rows__count(rows__with_str(exits, "kind", "major")));
	EXPECT_GT(row__int(rows__only(REPORT("thread")), "blocked_ns"), 0);
	live__expect_whole_capture();
}

static void expect_no_trap_time_while_spinning(const struct command *weft)
{
	json_t *spins = rows__parse(weft->out);

	EXPECT_EQ(2, rows__count(spins));
	rows__for_each(spin, spins) {
		const json_t *thread = rows__only(WEFT_ROWS("report", "--by", "thread", "--from",
							    live__time(spin, "from_ns"), "--to",
							    live__time(spin, "to_ns")));

		EXPECT_LT(row__int(thread, "trap_ns"), live__own_cpu_ns(thread) / 10);
	}
}

TEST(a_fault_that_fails_or_is_interrupted_does_not_stay_open)
{
	expect_no_trap_time_while_spinning(RECORD("--", live__workload("unfinished_faults")));
}

TEST_HOST(a_failed_fault_ends_also_where_syscalls_are_not_recorded)
{
	expect_no_trap_time_while_spinning(
		RECORD("-e", "sched,trap", "--", live__workload("unfinished_faults")));
}

/* A host may hand its cores to a program, or keep them in a place of its own. */
TEST_VM(dumping_core_is_kernel_time)
{
	const json_t *killed, *thread;

	EXPECT_EQ(128 + SIGABRT,
		  TRY_RECORD("--", "sh", "-c", "ulimit -c unlimited; kill -ABRT $$")->status);
	EXPECT_EQ(0, access("core", F_OK));
	killed = rows__find_str(WEFT_ROWS("dump"), "type", "killed");
	thread = rows__only(WEFT_ROWS("report", "--by", "thread", "--from",
				      live__time(killed, "time_ns"), "--to",
				      live__time(rows__only(WEFT_ROWS("ps")), "exit_ns")));
	EXPECT_EQ(0, row__int(thread, "user_ns"));
	EXPECT_GT(row__int(thread, "kernel_ns"), live__own_cpu_ns(thread) / 2);
}
