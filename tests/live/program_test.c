/* Time belongs to the program that spent it, also when its thread goes on to exec another. */
#include "live/live.h"

/* The shell counts for a while, and then becomes a program that does nothing. */
#define COUNT_AND_EXEC "i=0; while [ $i -lt 200000 ]; do i=$((i + 1)); done; exec true"

static int64_t cpu_ns_of(const json_t *row)
{
	return row__int(row, "user_ns") + row__int(row, "kernel_ns") + row__int(row, "running_ns");
}

static void expect_programs_add_up(void)
{
	json_t *programs = REPORT("program");

	EXPECT_GT(cpu_ns_of(rows__find_str(programs, "program", "sh")),
		  5 * cpu_ns_of(rows__find_str(programs, "program", "true")));
	EXPECT_EQ(rows__sum(REPORT("thread"), "total_ns"), rows__sum(programs, "total_ns"));
}

TEST_HOST(time_before_an_exec_is_the_earlier_programs)
{
	const json_t *work;

	RECORD("-g", "-o", "before.data", "--", "true");
	RECORD("-g", "--", "sh", "-c", COUNT_AND_EXEC);
	expect_programs_add_up();
	EXPECT_CONTAINS("\nsh ", WEFT_OK("report")->out);
	EXPECT_CONTAINS("in thread sh: ", WEFT_OK("diff", "before.data", CAPTURE)->out);
	EXPECT_STREQ("sh", row__str(rows__at(WEFT_ROWS("stacks", "--on-cpu"), 0), "comm"));
	EXPECT_CONTAINS("of sh (tid", WEFT_OK("why", "--comm", "sh")->out);

	/* Its samples, which are taken in the timer's interrupt, are of the work. */
	work = rows__at(rows__with_str(WEFT_ROWS("why", "--causes"), "cause", "work"), 0);
	EXPECT_STREQ("sh", row__str(work, "comm"));
	EXPECT_GT(rows__count(row__get(work, "frames")), 0);
}

TEST_HOST(a_program_between_two_execs_is_explained_alone)
{
	const json_t *steps;

	RECORD("--", "sh", "-c", "sleep 0.1; exec env true");
	steps = WEFT_ROWS("why", "--comm", "env");
	EXPECT_GT(rows__count(rows__with_str(steps, "comm", "env")), 0);
	EXPECT_EQ(0, rows__count(rows__with_str(steps, "comm", "sh")));
	EXPECT_CONTAINS("only until an exec",
			WEFT_OK("report", "--by", "syscall", "--comm", "env")->err);
}

TEST_HOST(without_syscalls_a_run_is_split_at_the_exec)
{
	RECORD("-e", "sched", "--", "sh", "-c", COUNT_AND_EXEC);
	expect_programs_add_up();
}
