/* The reading commands, through the command line, on the capture that script.h describes. */
#include <stdio.h>
#include <string.h>

#include "harness/rows.h"
#include "unit/script.h"

TEST(info_gives_the_totals_and_null_for_the_unknown)
{
	json_t *info;

	script__write(SCRIPT_LOSS);
	info = rows__only(WEFT_ROWS("info"));
	EXPECT_EQ(rows__count(WEFT_ROWS("dump")) - 1, row__int(info, "events"));
	EXPECT_EQ(7, row__int(info, "lost"));
	EXPECT_EQ(SCRIPT_AT(0), row__int(info, "start_ns"));
	EXPECT_EQ(US(1000), row__int(info, "duration_ns"));
	EXPECT_FALSE(row__bool(info, "sealed") || row__bool(info, "truncated"));
	EXPECT_TRUE(row__is_null(info, "attempted") && row__is_null(info, "host"));
	EXPECT_STREQ("[\"this\",\"that\"]", json__text(row__get(info, "missing")));
}

TEST(dump_explains_tasks_and_numbers)
{
	json_t *events, *out;

	script__write(SCRIPT_PLAIN);
	events = WEFT_ROWS("dump");
	out = rows__find_int(events, "time_ns", SCRIPT_AT(130));
	EXPECT_STREQ("switch", row__str(out, "type"));
	EXPECT_EQ(101, row__int(out, "tid"));
	EXPECT_EQ(102, row__int(out, "next_tid"));
	EXPECT_STREQ("wait4", row__str(out, "prev_syscall"));
	EXPECT_TRUE(row__is_null(out, "next_syscall"));
	EXPECT_EQ(-4095, row__int(rows__find_int(events, "time_ns", SCRIPT_AT(20)), "result"));
	EXPECT_STREQ("[\"cc\",\"a b\"]",
		     json__text(row__get(rows__find_str(events, "type", "exec"), "args")));
	EXPECT_STREQ(
		"         TIME CPU     TID COMM            EVENT         FIELDS\n"
		"  0.000040000   0     101 sh              syscall_enter syscall=syscall_500\n",
		WEFT_OK("dump", "--from", "40us", "--to", "@1000042000")->out);
}

TEST(by_thread_gives_each_state_and_count)
{
	json_t *threads, *sh;

	script__write(SCRIPT_PLAIN);
	threads = WEFT_ROWS("report", "--by", "thread");
	EXPECT_EQ(2, rows__count(threads));
	sh = rows__find_int(threads, "tid", 101);
	EXPECT_EQ(US(1000), row__int(sh, "total_ns"));
	EXPECT_EQ(US(753), row__int(sh, "user_ns"));
	EXPECT_EQ(US(57), row__int(sh, "kernel_ns"));
	EXPECT_EQ(US(10), row__int(sh, "trap_ns"));
	EXPECT_EQ(US(160), row__int(sh, "sleep_ns"));
	EXPECT_EQ(US(20), row__int(sh, "runnable_ns"));
	EXPECT_EQ(1, row__int(sh, "voluntary"));
	EXPECT_EQ(0, row__int(sh, "involuntary"));
	EXPECT_EQ(1, row__int(sh, "faults"));
	EXPECT_EQ(1, row__int(sh, "major_faults"));
	EXPECT_EQ(0, row__int(sh, "minor_faults"));
	EXPECT_EQ(US(4), row__int(rows__find_str(threads, "comm", "cc"), "irq_ns"));
	EXPECT_STREQ(json__text(threads), json__text(WEFT_ROWS("report")));
}

TEST(what_was_not_recorded_is_null)
{
	json_t *cc;

	script__write(SCRIPT_SCHED_ONLY);
	cc = rows__only(WEFT_ROWS("report", "--tid", "102"));
	EXPECT_TRUE(row__is_null(cc, "faults") && row__is_null(cc, "major_faults"));
	EXPECT_EQ(US(150), row__int(cc, "running_ns"));
	EXPECT_CONTAINS("no syscall events", WEFT_OK("report", "--by", "syscall")->err);
	EXPECT_CONTAINS("No trap events were recorded", WEFT_OK("report")->out);
}

TEST(by_syscall_joins_the_abis_and_counts_errors)
{
	json_t *calls, *read;

	script__write(SCRIPT_PLAIN);
	calls = WEFT_ROWS("report", "--by", "syscall");
	read = rows__find_str(calls, "name", "read");
	EXPECT_EQ(3, row__int(read, "count"));
	EXPECT_EQ(1, row__int(read, "errors"));
	EXPECT_EQ(US(45), row__int(read, "total_ns"));
	EXPECT_EQ(US(10), row__int(read, "p50_ns"));
	EXPECT_EQ(US(30), row__int(read, "max_ns"));
	EXPECT_EQ(SCRIPT_AT(150), row__int(read, "max_at_ns"));
	EXPECT_EQ(0, row__int(rows__find_str(calls, "name", "syscall_500"), "errors"));
}

TEST(by_cpu_irq_and_latency)
{
	json_t *irqs, *cpu, *waits;

	script__write(SCRIPT_PLAIN);
	cpu = rows__only(WEFT_ROWS("report", "--by", "cpu"));
	EXPECT_EQ(US(1000), row__int(cpu, "total_ns"));
	EXPECT_EQ(US(4), row__int(cpu, "irq_ns"));
	irqs = WEFT_ROWS("report", "--by", "irq");
	EXPECT_EQ(US(4), row__int(rows__find_str(irqs, "name", "local_timer"), "total_ns"));
	EXPECT_EQ(1, row__int(rows__find_int(irqs, "number", 3), "count"));
	EXPECT_TRUE(row__is_null(rows__find_int(irqs, "number", 3), "total_ns"));
	waits = rows__find_int(WEFT_ROWS("report", "--by", "latency"), "tid", 101);
	EXPECT_EQ(1, row__int(waits, "count"));
	EXPECT_EQ(US(20), row__int(waits, "max_ns"));
	EXPECT_EQ(SCRIPT_AT(290), row__int(waits, "max_at_ns"));
}

TEST(by_io_gives_each_disk_and_operation)
{
	json_t *rows, *write, *flush;

	script__write(SCRIPT_IO);
	rows = WEFT_ROWS("report", "--by", "io");
	write = rows__find_str(rows, "device", "nvme0n1");
	EXPECT_STREQ("write", row__str(write, "op"));
	EXPECT_EQ(2, row__int(write, "count"));
	EXPECT_EQ(4608, row__int(write, "bytes"));
	EXPECT_EQ(1, row__int(write, "errors"));
	EXPECT_EQ(US(250), row__int(write, "total_ns"));
	EXPECT_EQ(SCRIPT_AT(610), row__int(write, "max_at_ns"));
	EXPECT_EQ(101, row__int(write, "max_tid"));
	EXPECT_EQ(2, row__int(write, "max_depth"));
	EXPECT_EQ(US(200), row__int(write, "device_iowait_ns"));
	flush = rows__find_str(rows, "device", "8:16");
	EXPECT_TRUE(row__is_null(flush, "max_task"));
	EXPECT_EQ(512, rows__sum(WEFT_ROWS("report", "--by", "io", "--comm", "cc"), "bytes"));
	EXPECT_EQ(0, rows__sum(WEFT_ROWS("report", "--by", "io", "--from", "616us"), "bytes"));
}

TEST(the_worst_case_names_its_cause)
{
	json_t *fsync, *waits;

	script__write(SCRIPT_IO);
	fsync = rows__find_str(WEFT_ROWS("report", "--by", "syscall"), "name", "fsync");
	EXPECT_STREQ("fsync(/data/journal)", row__str(fsync, "max_call"));
	EXPECT_EQ(101, row__int(fsync, "max_tid"));
	waits = rows__only(WEFT_ROWS("report", "--by", "latency", "--tid", "101"));
	EXPECT_STREQ("stranger", row__str(waits, "holder_comm"));
	EXPECT_EQ(103, row__int(waits, "holder_tid"));
	EXPECT_EQ(US(30), row__int(waits, "holder_ns"));
	EXPECT_EQ(75, row__int(waits, "holder_percent"));
	waits = rows__only(WEFT_ROWS("report", "--by", "latency", "--from", "1us", "--to", "835us",
				     "--tid", "101"));
	EXPECT_STREQ("cc", row__str(waits, "holder_comm"));
	waits = rows__only(
		WEFT_ROWS("report", "--by", "latency", "--from", "800us", "--to", "835us"));
	EXPECT_STREQ("idle", row__str(waits, "holder_comm"));
	EXPECT_TRUE(row__is_null(waits, "holder_task"));
	EXPECT_CONTAINS("20% blocked in fsync(/data/journal) on nvme0n1", WEFT_OK("report")->out);
}

TEST(a_histogram_has_each_power_of_two_between_its_ends)
{
	json_t *write;

	script__write(SCRIPT_IO);
	write = rows__find_str(WEFT_ROWS("report", "--by", "io", "--histogram"), "op", "write");
	EXPECT_EQ(3, rows__count(row__get(write, "histogram")));
	EXPECT_EQ(65536,
		  row__int(rows__find_int(row__get(write, "histogram"), "count", 0), "from_ns"));
	EXPECT_EQ(262144, row__int(rows__at(row__get(write, "histogram"), 2), "to_ns"));
	rows__for_each(row, WEFT_ROWS("report", "--by", "syscall", "--histogram"))
		EXPECT_EQ(row__int(row, "count"), rows__sum(row__get(row, "histogram"), "count"));
	EXPECT_CONTAINS("\n    16.4us .. 32.8us             1 ███",
			WEFT_OK("report", "--by", "latency", "--histogram")->out);
	EXPECT_FALSE(strstr(WEFT_OK("report", "--by", "latency", "--csv")->out, "histogram"));
}

TEST(ps_shows_namespaces_and_cgroups_where_they_differ)
{
	json_t *init;

	script__write(SCRIPT_PLAIN);
	EXPECT_FALSE(strstr(WEFT_OK("ps")->out, "NSPID") || strstr(WEFT_OK("ps")->out, "</"));
	script__write(SCRIPT_IO);
	init = rows__find_str(WEFT_ROWS("ps"), "comm", "init");
	EXPECT_EQ(1, row__int(init, "ns_pid"));
	EXPECT_STREQ("/box", row__str(init, "cgroup"));
	EXPECT_CONTAINS(
		"\n    104       1   950us  50.0us       0       0  alive      └─ </box> init\n",
		WEFT_OK("ps")->out);
}

TEST(a_range_clips_durations_and_counts_where_they_start)
{
	json_t *calls;

	script__write(SCRIPT_PLAIN);
	calls = WEFT_ROWS("report", "--by", "syscall", "--from", "120us", "--to", "160us");
	EXPECT_EQ(0, row__int(rows__find_str(calls, "name", "wait4"), "count"));
	EXPECT_EQ(US(40), row__int(rows__find_str(calls, "name", "wait4"), "total_ns"));
	EXPECT_EQ(1, row__int(rows__find_str(calls, "name", "wait4"), "partial"));
	EXPECT_EQ(US(40), row__int(rows__find_str(calls, "name", "wait4"), "max_ns"));
	EXPECT_TRUE(row__is_null(rows__find_str(calls, "name", "wait4"), "p50_ns"));
	EXPECT_EQ(1, row__int(rows__find_str(calls, "name", "read"), "partial"));
	EXPECT_EQ(0, rows__sum(WEFT_ROWS("report", "--by", "irq"), "partial"));
	EXPECT_EQ(1, row__int(rows__find_str(calls, "name", "read"), "count"));
	EXPECT_EQ(US(10), row__int(rows__find_str(calls, "name", "read"), "max_ns"));
}

TEST(filters_go_by_the_last_name_in_the_range)
{
	script__write(SCRIPT_PLAIN);
	EXPECT_EQ(5, rows__sum(WEFT_ROWS("report", "--by", "syscall", "--comm", "=*,c?"), "count"));
	EXPECT_EQ(4, rows__sum(WEFT_ROWS("report", "--by", "syscall", "--comm", "=*"), "count"));
	EXPECT_EQ(1, rows__sum(WEFT_ROWS("report", "--by", "irq", "--pid", "7,102"), "count"));
	EXPECT_EQ(1, rows__count(WEFT_ROWS("report", "--by", "latency", "--task", "2")));
	EXPECT_EQ(2, rows__count(WEFT_ROWS("ps", "--comm", "sh", "--to", "135us")));
	EXPECT_EQ(0, rows__count(WEFT_ROWS("dump", "--comm", "sh")));
	EXPECT_CONTAINS("no task", WEFT_OK("ps", "--comm", "cc", "--tid", "101")->err);
	EXPECT_STREQ("", WEFT_OK("ps", "--comm", "cc", "--tid", "102")->err);
}

TEST(loss_is_told_and_gives_no_sample)
{
	json_t *read;

	script__write(SCRIPT_LOSS);
	read = rows__only(WEFT_ROWS("report", "--by", "syscall", "--from", "500us"));
	EXPECT_EQ(1, row__int(read, "count"));
	EXPECT_TRUE(row__is_null(read, "p50_ns") && row__is_null(read, "max_ns"));
	EXPECT_CONTAINS("lost 7 events", WEFT_OK("ps")->err);
	EXPECT_STREQ("", WEFT_OK("ps", "--to", "600us")->err);
	EXPECT_CONTAINS("LOST 7 events", WEFT_OK("report")->out);
	EXPECT_CONTAINS("The kernel hid 2 switches", WEFT_OK("report")->out);

	script__write(SCRIPT_UNCOUNTED_LOSS);
	EXPECT_CONTAINS("lost some events", WEFT_OK("ps")->err);
	EXPECT_CONTAINS("LOST events", WEFT_OK("report")->out);
}

TEST(ps_shows_lives_arguments_and_status)
{
	json_t *tasks, *cc;

	script__write(SCRIPT_PLAIN);
	tasks = WEFT_ROWS("ps");
	cc = rows__find_int(tasks, "tid", 102);
	EXPECT_EQ(2, rows__count(tasks));
	EXPECT_EQ(SCRIPT_AT(100), row__int(cc, "start_ns"));
	EXPECT_EQ(SCRIPT_AT(320), row__int(cc, "free_ns"));
	EXPECT_EQ(3, row__int(cc, "exit_code"));
	EXPECT_TRUE(row__is_null(cc, "signal"));
	EXPECT_STREQ("/bin/cc", row__str(cc, "path"));
	EXPECT_TRUE(row__bool(rows__find_str(row__get(cc, "names"), "name", "cc"), "exec"));
	EXPECT_TRUE(row__is_null(rows__find_int(tasks, "tid", 101), "exit_code"));
	EXPECT_CONTAINS("\n    102   100us   210us   180us   180us  exit 3     └─ cc 'a b'\n",
			WEFT_OK("ps")->out);
}

TEST(the_summary_groups_and_folds)
{
	const char *out;

	script__write(SCRIPT_CROWD);
	out = WEFT_OK("report")->out;
	EXPECT_CONTAINS("The kernel lacked: this,that", out);
	EXPECT_CONTAINS("used 20.0us of CPU time (2.0% of one CPU)", out);
	EXPECT_CONTAINS("16% asleep in wait4", out);
	EXPECT_CONTAINS("\njob x5 ", out);
	EXPECT_CONTAINS("\n+ 20 idle threads, 0 on a CPU: daemon\n", out);
	EXPECT_CONTAINS("\ndaemon x20 ", WEFT_OK("report", "--comm", "daemon")->out);
	for (const char *line = out; *line; line = strchr(line, '\n') + 1)
		EXPECT_LE(strcspn(line, "\n"), 100);
}

TEST(the_suggested_commands_can_be_pasted)
{
	const struct command *pasted;

	script__write(SCRIPT_PLAIN);
	ASSERT_EQ(0, rename("weft.data", "-it's $a file"));
	pasted = SHELL_LINE(strstr(WEFT_OK("report", "--", "-it's $a file")->out, "  weft "));
	EXPECT_STREQ("", pasted->err);
	EXPECT_CONTAINS("wait4", pasted->out);
	EXPECT_CONTAINS("cc 'a b'", pasted->out);
}

TEST(no_command_passes_on_an_odd_name)
{
	static const char *const commands[] = {
		"info", "dump", "ps", "report", "report --by thread", "report --by latency",
	};
	static const char *const formats[] = { "", "--csv", "--json" };

	script__write(SCRIPT_PLAIN);
	for (size_t i = 0; i < ARRAY_SIZE(commands) * ARRAY_SIZE(formats); i++) {
		const char *out = SHELL_LINE(test__format("weft %s %s",
							  commands[i / ARRAY_SIZE(formats)],
							  formats[i % ARRAY_SIZE(formats)]))
					  ->out;

		EXPECT_CONTAINS("\\xff", out);
		EXPECT_FALSE(strpbrk(out, "\033\377") || strstr(out, "\342\202"));
	}
}

TEST(each_mistake_gets_one_clear_message)
{
	static const struct {
		const char *line;
		int status;
		const char *message;
	} cases[] = {
		{ "weft reprot", 2, "Did you mean 'weft report'?" },
		{ "weft xyzzy", 2, "'weft --help' lists them" },
		{ "weft report --by nothing", 2, "Choose from: thread, cpu" },
		{ "weft report --by", 2, "--by needs a value" },
		{ "weft report --by cpu --histogram", 2, "--histogram needs --by" },
		{ "weft ps --by thread", 2, "unknown option '--by'" },
		{ "weft ps -xy", 2, "unknown option '-x'" },
		{ "weft ps a b", 2, "one capture" },
		{ "weft ps --json --csv", 2, "exclude each other" },
		{ "weft ps --tid 1,,2", 2, "--tid: '' is not an id" },
		{ "weft ps --from soon", 2, "'soon' is not a time" },
		{ "weft ps --from 5us --to 5us", 2, "must be before" },
		{ "weft ps --to 1001us", 1, "outside the capture, which lasts 0.001000000s" },
		{ "weft ps --from @5", 1, "outside the capture" },
		{ "weft ps absent.data", 1, "absent.data" },
		{ "weft dump >/dev/full", 1, "No space left" },
		{ "weft report >/dev/full", 1, "No space left" },
		{ "weft --version >/dev/full", 1, "No space left" },
	};

	script__write(SCRIPT_PLAIN);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct command *command = SHELL_LINE(cases[i].line);

		EXPECT_EQ(cases[i].status, command->status);
		if (EXPECT_CONTAINS(cases[i].message, command->err))
			EXPECT_STREQ("\n", strchr(command->err, '\n'));
	}
}

TEST(a_closed_pipe_is_quiet)
{
	const struct command *command;

	script__write(SCRIPT_PLAIN);
	command = SHELL_LINE("trap '' PIPE; exec 3> >(:); wait $!; weft dump >&3");
	EXPECT_EQ(1, command->status);
	EXPECT_STREQ("", command->err);
}

TEST(help_needs_no_capture)
{
	EXPECT_CONTAINS("  report ", WEFT_OK("--help")->out);
	EXPECT_CONTAINS("--by latency", WEFT_OK("help", "report")->out);
	EXPECT_CONTAINS("Examples:", WEFT_OK("dump", "-h")->out);
}
