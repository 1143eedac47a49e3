/* What weft top prints for scripts. */
#include <signal.h>
#include <string.h>

#include "live/attach.h"

#define TOP(...)      (live__require_root(), WEFT_OK("top", __VA_ARGS__))
#define TOP_ROWS(...) rows__parse(TOP("--json", __VA_ARGS__)->out)

static int64_t all_time(const json_t *rows)
{
	return rows__sum(rows, "cpu_ns") + rows__sum(rows, "runnable_ns") +
	       rows__sum(rows, "blocked_ns") + rows__sum(rows, "sleep_ns") +
	       rows__sum(rows, "stopped_ns") + rows__sum(rows, "unknown_ns");
}

TEST_HOST(top_agrees_with_the_kernels_account)
{
	const struct command *top = TOP("--json", "-i", "100ms", "--", live__workload("known_mix"));
	const json_t *rows = rows__parse(top->out);
	/* The command's stdout has joined stderr, after any warnings. */
	json_t *accounts = rows__parse(strchr(top->err, '{') ?: "");

	ASSERT_EQ(3, rows__count(accounts));
	rows__for_each(account, accounts) {
		const json_t *own = rows__with_int(rows, "tid", row__int(account, "tid"));

		EXPECT_GE(rows__sum(own, "cpu_ns") + rows__sum(own, "unknown_ns") + 10 * MS,
			  row__int(account, "cpu_ns") * 9 / 10);
		EXPECT_STREQ("ended", row__str(rows__at(own, rows__count(own) - 1), "state"));
	}
	EXPECT_GE(all_time(rows__with_str(rows, "comm", "sleeper")), 200 * MS);
	EXPECT_GT(rows__sum(rows__with_str(rows, "comm", "faulter"), "fault_ns"), 0);
	EXPECT_CONTAINS("sleep in clock_nanosleep",
			json__text(rows__with_str(rows, "comm", "sleeper")));
}

TEST_HOST(top_counts_threads_that_never_change_their_state)
{
	const struct command *crew = command__start(ARGV(live__workload("crew"), "idler"));
	const json_t *rows, *last, *idler;

	command__await_output(crew, "ready");
	RUN_OK("sh", "-c",
	       test__format("until grep -q '^34 ' /proc/%d/task/*/syscall; do sleep 0.02; done",
			    crew->pid));
	rows = TOP_ROWS("-i", "250ms", "-n", "3", "--sort", "comm", "-p", attach__id(crew->pid));
	kill(crew->pid, SIGKILL);

	last = rows__with_int(rows, "to_ns",
			      row__int(rows__at(rows, rows__count(rows) - 1), "to_ns"));
	ASSERT_EQ(5, rows__count(last));
	EXPECT_EQ(5 * 250 * MS, all_time(last));
	EXPECT_STREQ("caller", row__str(rows__at(last, 0), "comm"));
	idler = rows__find_str(last, "comm", "idler");
	/* A busy kernel may skip a program, which puts every state in doubt for a while. */
	EXPECT_EQ(250 * MS, row__int(idler, "sleep_ns") +
				    (rows__sum(rows, "lost") ? row__int(idler, "unknown_ns") : 0));
	EXPECT_EQ(0, row__int(rows__find_str(last, "comm", "hog-a"), "sleep_ns"));
	/* They share one CPU. */
	EXPECT_LE(row__int(rows__find_str(last, "comm", "hog-a"), "cpu_ns") +
			  row__int(rows__find_str(last, "comm", "hog-b"), "cpu_ns"),
		  250 * MS);
}

TEST_HOST(top_prints_one_csv_table_and_ends_its_command)
{
	const char *csv =
		TOP("--csv", "-e", "sched", "-i", "50ms", "-n", "3", "--", "sleep", "1000")->out;

	EXPECT_EQ(csv, strstr(csv, "from_ns,to_ns,lost,task,pid,tid,cpu_ns,"));
	EXPECT_EQ(NULL, strstr(csv + 1, "from_ns"));
}

TEST_HOST(top_prints_text_without_a_terminal_and_passes_the_status_on)
{
	const struct command *top;

	live__require_root();
	top = WEFT("top", "--", "sh", "-c", "exit 3");
	EXPECT_EQ(3, top->status);
	EXPECT_CONTAINS("RUNNABLE", top->out);
	EXPECT_CONTAINS(" sh\n", top->out);
}

TEST_HOST(top_refuses_bad_options)
{
	static const char *const bad[][2] = {
		{ "--sort", "size" }, { "-i", "0" },  { "-n", "0" },
		{ "--by", "disk" },   { "-p", "me" },
	};

	for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++) {
		const struct command *top = WEFT("top", bad[i][0], bad[i][1], "--", "true");

		EXPECT_EQ(2, top->status);
		EXPECT_CONTAINS(test__format("%s: '%s' is not", bad[i][0], bad[i][1]), top->err);
	}
}

TEST_VM(top_without_a_target_watches_the_machine)
{
	json_t *cpus = TOP_ROWS("--by", "cpu", "-n", "1");

	rows__for_each(cpu, cpus)
		EXPECT_EQ(SECOND, row__int(cpu, "user_ns") + row__int(cpu, "kernel_ns") +
					  row__int(cpu, "trap_ns") + row__int(cpu, "irq_ns") +
					  row__int(cpu, "softirq_ns") +
					  row__int(cpu, "running_ns") + row__int(cpu, "idle_ns") +
					  row__int(cpu, "unknown_ns"));
	EXPECT_GT(rows__sum(cpus, "idle_ns"), 0);
	EXPECT_EQ(2, row__int(rows__only(TOP_ROWS("--filter", "kthreadd", "-n", "1")), "pid"));
}
