/* Executable memory is known, however the program has come by it. */
#include <signal.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/util.h"
#include "live/chains.h"

#define MAPPER live__workload("mapper")
#define BUILD(...)                                       \
	RUN_OK("cc", "-D_GNU_SOURCE", "-O1", "-pthread", \
	       test__format("%s/workloads/mapper.c", TEST_SOURCE_DIR), __VA_ARGS__)

static const char *const ways_to_copy[] = { "mmap", "mremap", "memfd" };

static void expect_all_naps_whole(void)
{
	const int64_t all = rows__count(nap_stacks());

	EXPECT_GT(all, 0);
	EXPECT_EQ(all, naps("nap;"));
}

TEST(generated_code_is_seen_whichever_way_it_came)
{
	static const char *const ways[] = {
		"protect_several", "protect_in_part", "move_and_grow",
		"attach_segment",  "imply_exec",      "map_twice",
		"map_cache",	   "protect_a_piece", "take_over",
#ifdef __x86_64__
		"protect_as_i386",
#else
		"fill_gap",
#endif
	};

	RECORD("-g", "--", MAPPER, "generate");
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		EXPECT_EQ(1, naps(test__format("%s;run;[jit];nap;", ways[i])));
	live__expect_whole_capture();
}

TEST(threads_that_map_at_once_miss_nothing)
{
	RECORD("-g", "--", MAPPER, "crowd");
	expect_all_naps_whole();
	live__expect_whole_capture();
}

TEST_HOST(an_exec_maps_every_segment_of_code)
{
	BUILD("-no-pie", "-Wl,--section-start=.init=0x300000", "-Wl,--section-start=.text=0x600000",
	      "-Wl,--section-start=paged=0x900000", "-o", "program");
	RECORD("-g", "--", "./program");
	EXPECT_EQ(1, naps("main;nap;"));
}

TEST_HOST(a_copy_of_the_programs_code_keeps_its_names)
{
	for (size_t i = 0; i < ARRAY_SIZE(ways_to_copy); i++) {
		RECORD("-g", "--", MAPPER, "copy", ways_to_copy[i]);
		EXPECT_EQ(1, naps("main;copy;hot;nap;"));
	}
}

TEST_HOST(a_copy_of_a_librarys_code_keeps_its_names)
{
	BUILD("-shared", "-fPIC", "-o", "library.so");
	for (size_t i = 0; i < ARRAY_SIZE(ways_to_copy); i++) {
		RECORD("-g", "--", MAPPER, "library", "./library.so", ways_to_copy[i]);
		EXPECT_EQ(1, naps("copy;hot;nap;"));
	}
}

TEST(a_copy_made_before_the_recording_keeps_its_names)
{
	struct command *mapper = command__start(ARGV(MAPPER, "copy", "mremap", "wait"));

	command__await_output(mapper, "ready");
	RECORD("-g", "-d", "200ms", "-p", test__format("%d", mapper->pid));
	EXPECT_GT(naps("main;copy;hot;nap;"), 0);
}

TEST_HOST(a_container_that_has_exited_keeps_the_names_of_its_generated_code)
{
	RUN_OK("cp", MAPPER, ".");
	RECORD("-g", "--", "unshare", "-pfm", "sh", "-c",
	       "exec 3<mapper; mount -t tmpfs none /tmp && exec /proc/self/fd/3 named");
	EXPECT_EQ(1, naps("run;generated;nap;"));
}

TEST_HOST(a_perf_map_that_is_older_than_the_process_names_no_thread_of_it)
{
	static const char script[] =
		"map=/tmp/perf-$$.map; echo $map; echo 0 7fffffffffff stale >$map;"
		"touch -d 2020-01-01 $map; NAMELESS=1 exec $0 named thread";
	const struct command *weft = RECORD("-g", "--", "sh", "-c", script, MAPPER);

	weft->out[strcspn(weft->out, "\n")] = '\0';
	unlink(weft->out);
	EXPECT_EQ(1, naps("run;[jit];nap;"));
}

TEST_HOST(a_limit_on_open_files_is_named_as_what_cost_the_names)
{
	static const char script[] = "for i in $(seq 400); do cp $0 copy$i; ./copy$i & done; wait";
	const struct command *weft;

	live__require_root();
	weft = RUN_OK("prlimit", test__format("--nofile=%d", 256 + 12 * get_nprocs()),
		      test__built("weft"), "record", "-g", "--", "sh", "-c", script, MAPPER);
	EXPECT_CONTAINS("the limit on open files left", weft->err);
	EXPECT_FALSE(strstr(weft->err, "missing"));
}
