/* Frames get the names of the files that were mapped at their time, whatever became of those. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/util.h"
#include "capture/reader.h"
#include "live/chains.h"

#define NAPPER live__workload("napper")
#define BUILD(...)                                       \
	RUN_OK("cc", "-D_GNU_SOURCE", "-O1", "-pthread", \
	       test__format("%s/workloads/napper.c", TEST_SOURCE_DIR), __VA_ARGS__)
#define SHELL(script) RUN_OK("sh", "-ec", script)

static int64_t whole(const char *kind, const char *chain)
{
	return rows__sum(rows__with_str(through(WEFT_ROWS("stacks", kind), chain), "ended", "root"),
			 "count");
}

static const char *symbols_of(const char *name)
{
	return row__str(rows__find_str(WEFT_ROWS("info", "--maps"), "path", test__path(name)),
			"symbols");
}

TEST_HOST(stacks_add_up_to_the_report)
{
	json_t *threads;

	RECORD("-g", "-F", "999", "--stack-on", "syscall:getppid", "--stack-on", "fault", "--",
	       NAPPER, "mix");
	threads = REPORT("thread");
	EXPECT_EQ(rows__sum(threads, "total_ns"), rows__sum(WEFT_ROWS("stacks"), "total_ns"));
	EXPECT_EQ(rows__sum(threads, "sleep_ns") + rows__sum(threads, "blocked_ns") +
			  rows__sum(threads, "runnable_ns"),
		  rows__sum(WEFT_ROWS("stacks", "--off-cpu"), "total_ns"));
	EXPECT_EQ(1, naps("long_nap;nap;"));
	EXPECT_GT(whole("--on-cpu", "burn;"), 20);
	EXPECT_EQ(1, whole("--wakers", "send_byte;"));
	EXPECT_EQ(7, whole("--syscalls", "ask_for_parent;"));
	EXPECT_GE(whole("--faults", "touch_pages;"), 50);
	EXPECT_GT(rows__sum(WEFT_ROWS("stacks", "--syscalls"), "total_ns"), 0);
	EXPECT_FALSE(strstr(WEFT_OK("stacks", "--json")->out, "bpf_trace_run"));
}

TEST_HOST(min_wait_keeps_the_stacks_of_long_waits)
{
	RECORD("-g", "--min-wait", "90ms", "--", NAPPER, "mix");
	EXPECT_EQ(1, naps("long_nap;nap;"));
	EXPECT_EQ(0, naps("short_naps;"));
	EXPECT_EQ(1, whole("--wakers", "send_byte;"));
	live__expect_whole_capture();
}

TEST_HOST(lines_add_sources_and_inlined_frames)
{
	const json_t *row;

	RECORD("-g", "--lines", "--", NAPPER);
	row = rows__at(through(WEFT_ROWS("stacks", "--off-cpu"), "main;nap;sleep_ns;"), 0);
	EXPECT_GT(rows__count(row__get(row, "inlined")), 0);
	EXPECT_CONTAINS("workloads/napper.c", json__text(row__get(row, "sources")));
	EXPECT_CONTAINS("sleep_ns* (workload.h:", WEFT_OK("stacks")->out);
}

TEST_HOST(lines_may_be_compressed_with_zstd)
{
	RUN_OK("objcopy", "--compress-debug-sections=zstd", NAPPER, "napper");
	RECORD("--lines", "--", "./napper");
	EXPECT_CONTAINS("sleep_ns* (workload.h:", WEFT_OK("stacks")->out);
}

TEST_HOST(a_sleeper_has_its_stack_at_attach)
{
	struct command *sleeper = command__start(ARGV(NAPPER, "asleep"));
	const struct command *recorder;

	command__await_output(sleeper, "ready");
	recorder = TRY_RECORD("-g", "-d", "50ms", "-p", test__format("%d", sleeper->pid));
	kill(sleeper->pid, SIGKILL);
	ASSERT_EQ(0, recorder->status);
	EXPECT_EQ(1, naps("main;nap;"));
	EXPECT_CONTAINS("nap > ", WEFT_OK("state", "--at", "40ms")->out);
}

TEST_HOST(names_follow_the_library_at_an_address)
{
	BUILD("-shared", "-fPIC", "-DPLUGIN", "-DNAPPER=nap_a", "-o", "a.so");
	BUILD("-shared", "-fPIC", "-DPLUGIN", "-DNAPPER=nap_b", "-o", "b.so");
	EXPECT_TRUE(
		row__bool(live__account(RECORD("-g", "--", NAPPER, "plugins", "./a.so", "./b.so")),
			  "same_address"));
	EXPECT_EQ(1, naps("nap_a;"));
	EXPECT_EQ(1, naps("nap_b;"));
}

TEST_HOST(a_worker_loads_a_library_after_main_has_left)
{
	BUILD("-shared", "-fPIC", "-DPLUGIN", "-DNAPPER=nap_a", "-o", "a.so");
	RECORD("-g", "--", NAPPER, "orphan", "./a.so");
	EXPECT_EQ(1, naps("nap_a;"));
}

TEST_HOST(a_deleted_or_replaced_binary_keeps_its_names)
{
	RUN_OK("cp", NAPPER, "program");
	RECORD("-g", "--", "./program", "vanish");
	EXPECT_EQ(1, naps("main;long_nap;nap;"));

	RUN_OK("cp", NAPPER, "program");
	BUILD("-DNAPPER=impostor", "-o", "other");
	RECORD("-g", "--", "./program", "vanish", "other");
	EXPECT_EQ(1, naps("main;long_nap;nap;"));
	EXPECT_FALSE(strstr(WEFT_OK("stacks", "--json")->out, "impostor"));
}

TEST_HOST(children_of_a_millisecond_have_names)
{
	RECORD("-g", "--", "sh", "-c", "for i in $(seq 500); do $0 brief; done", NAPPER);
	/* A sleep can be over before the task has left its CPU, if the machine is busy. */
	EXPECT_GT(naps("main;nap;"), 450);
	EXPECT_EQ(rows__count(nap_stacks()), naps("main;nap;"));
}

TEST_HOST(a_binary_in_a_private_mount_namespace_has_names)
{
	RECORD("-g", "--", "unshare", "-m", "sh", "-ec",
	       "mkdir box; mount -t tmpfs none box; cp $0 box/program; exec box/program", NAPPER);
	EXPECT_NE(0, access("box/program", F_OK));
	EXPECT_EQ(1, naps("main;nap;"));
}

static void record_stripped(const char *script)
{
	RUN_OK("objcopy", "--only-keep-debug", NAPPER, "symbols");
	RUN_OK("strip", "-o", "program", NAPPER);
	SHELL(script);
	RECORD("-g", "--raw", "--", "./program");
}

TEST_HOST(a_stripped_binary_has_offsets)
{
	record_stripped(":");
	WEFT_OK("seal");
	EXPECT_EQ(0, naps("nap;"));
	EXPECT_EQ(1, naps("program+0x"));
}

TEST_HOST(a_debug_link_gives_names)
{
	record_stripped("objcopy --add-gnu-debuglink=symbols program");
	WEFT_OK("seal");
	EXPECT_EQ(1, naps("main;nap;"));
	EXPECT_CONTAINS(test__path("symbols"), symbols_of("program"));
}

TEST_HOST(a_build_id_file_gives_names)
{
	const char *id;

	record_stripped(":");
	id = row__str(rows__find_str(WEFT_ROWS("info", "--maps"), "path", test__path("program")),
		      "build_id");
	RUN_OK("install", "-D", "symbols",
	       test__format("debug/.build-id/%.2s/%s.debug", id, id + 2));
	WEFT_OK("seal", "--debug-dir", "debug");
	EXPECT_EQ(1, naps("main;nap;"));
	EXPECT_CONTAINS(".build-id", symbols_of("program"));
}

TEST_HOST(minidebuginfo_gives_names)
{
	record_stripped(
		"strip -g symbols; xz symbols; objcopy --add-section .gnu_debugdata=symbols.xz program");
	WEFT_OK("seal");
	EXPECT_EQ(1, naps("main;nap;"));
}

/* Copies all that the capture has mapped to the same paths under root/. */
static void make_sysroot(void)
{
	rows__for_each(file, WEFT_ROWS("info", "--maps")) {
		const char *path = row__str(file, "path");

		if (path[0] == '/')
			RUN_OK("install", "-pD", path, test__format("root%s", path));
	}
}

TEST_HOST(a_raw_capture_is_sealed_elsewhere_and_then_needs_no_files)
{
	RUN_OK("cp", NAPPER, "program");
	RECORD("-g", "--raw", "--", "./program");
	make_sysroot();
	BUILD("-DNAPPER=impostor", "-o", "program");

	RUN_OK("cp", CAPTURE, "elsewhere.data");
	EXPECT_CONTAINS("no-file", WEFT_OK("seal")->err);
	EXPECT_FALSE(strstr(WEFT_OK("stacks", "--json")->out, "impostor"));
	EXPECT_CONTAINS("has changed", symbols_of("program"));

	RUN_OK("mv", "elsewhere.data", CAPTURE);
	WEFT_OK("seal", "--sysroot", "root");
	RUN_OK("rm", "-r", "root", "program");
	EXPECT_EQ(1, naps("main;nap;"));
}

TEST_HOST(jit_code_has_the_names_of_its_map)
{
	ASSERT_EQ(0, mkdir("tmp", 0700));
	RECORD("-g", "--raw", "--", NAPPER, "jit");
	make_sysroot();
	RUN_OK("cp", CAPTURE, "unnamed.data");
	WEFT_OK("seal", "--sysroot", "root", "unnamed.data");
	EXPECT_CONTAINS("\"[jit]\",\"nap\"", WEFT_OK("stacks", "--json", "unnamed.data")->out);

	SHELL("mkdir -p root/tmp; cp tmp/perf-*.map root/tmp");
	WEFT_OK("seal", "--sysroot", "root");
	EXPECT_CONTAINS("\"run_jit\",\"made at run time\",\"nap\"",
			WEFT_OK("stacks", "--json")->out);
}

static bool events_hold(const char *text)
{
	struct capture_reader *reader;
	const struct event *events;
	bool found = false;
	ssize_t count;

	ASSERT_EQ(0, capture_reader__open(CAPTURE, &reader));
	while ((count = capture_reader__read(reader, &events)) > 0) {
		for (const struct event *event = events; event < events + count; event++)
			found |= event->text &&
				 memmem(event->text, event->text_size, text, strlen(text));
	}
	ASSERT_EQ(0, count);
	capture_reader__close(reader);
	return found;
}

TEST_HOST(stack_memory_goes_at_seal_and_the_environment_is_never_taken)
{
	setenv("WEFT_TEST_TOKEN", "in-the-environment", 1);
	RECORD("-g", "--raw", "--", NAPPER, "secret");
	EXPECT_TRUE(events_hold("secretsecret"));
	EXPECT_FALSE(events_hold("in-the-environment"));
	WEFT_OK("seal");
	EXPECT_FALSE(events_hold("secretsecret"));
	EXPECT_EQ(1, naps("keep_secret;nap;"));
}

TEST(a_title_is_read_whole_at_the_start_and_again_when_it_changes)
{
	const char *room = test__format("ROOM=%100s", "");
	struct command *worker, *recorder;
	json_t *titles;

	ASSERT_EQ(0, symlink(live__workload("titled"), "t"));
	worker = command__start(ARGV("env", "-i", room, "KEY=secretsecret", "./t"));
	command__await_output(worker, "ready");
	recorder = START_RECORD("-p", test__format("%d", worker->pid));
	command__await_message(recorder, "recording");
	live__open_gate();
	command__require_success(command__wait(recorder));
	titles = rows__with_str(WEFT_ROWS("dump"), "type", "title");
	EXPECT_STREQ("[\"shop: a worker with a title of some length idle\"]",
		     json__text(row__get(rows__only(WEFT_ROWS("ps")), "args")));
	EXPECT_FALSE(events_hold("secretsecret"));
	EXPECT_STREQ("shop: a worker with a title of some length idle",
		     row__str(rows__at(titles, 0), "title"));
	EXPECT_STREQ("shop: a worker with a title of some length",
		     row__str(rows__only(REPORT("thread")), "title"));
}

static json_t *process_titled_by_perl(const char *title, int argument_size)
{
	const char *script = "$0 = shift; $| = 1; print 'ready'; sleep 100";
	struct command *perl = command__start(
		ARGV("perl", "-e", script, title, test__format("%0*d", argument_size, 0)));

	command__await_output(perl, "ready");
	RECORD("-p", test__format("%d", perl->pid), "-d", "10ms");
	return rows__only(WEFT_ROWS("ps"));
}

/* Perl ends a title with one NUL, and fills the rest with spaces. */
TEST_HOST(a_title_over_long_arguments_is_cut_only_if_it_is_too_long_itself)
{
	static const int sizes[] = { 5, 4095, 4096 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		const char *title = test__format("%0*d", sizes[i], 0);
		const json_t *process = process_titled_by_perl(title, 8000);

		EXPECT_STREQ(test__format("[\"%.4095s\"]", title),
			     json__text(row__get(process, "args")));
		EXPECT_EQ(sizes[i] > 4095, row__bool(process, "args_cut"));
	}
}
