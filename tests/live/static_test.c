/* The static file, in roots that have none of the libraries that it was built with. */
#include <sys/mount.h>
#include <sys/utsname.h>

#include "live/chains.h"

#define PLAIN "main;play;plain;inner;wait_here;"

static const char source[] = TEST_SOURCE_DIR "/workloads/call_chains.c";

static void make_root(void)
{
	live__unshare_mounts();
	RUN_OK("mkdir", "-p", "root/proc", "root/sys", "root/lib");
	RUN_OK("cp", test__built("static/weft"), "root/");
	ASSERT_EQ(0, mount("/proc", "root/proc", NULL, MS_BIND | MS_REC, NULL));
	ASSERT_EQ(0, mount("/sys", "root/sys", NULL, MS_BIND | MS_REC, NULL));
}

static void expect_record_in_root(void)
{
	RUN_OK("chroot", "root", "/weft", "record", "-g", "--", "/program", "plain");
	EXPECT_CONTAINS("wait_here", RUN_OK("chroot", "root", "/weft", "stacks", "--off-cpu")->out);
	RUN_OK("mv", "root/" CAPTURE, ".");
	EXPECT_EQ(3, naps(PLAIN));
}

TEST(the_static_file_records_where_there_is_nothing_else)
{
	make_root();
	RUN_OK("cp", live__workload("call_chains_static"), "root/program");
	expect_record_in_root();
}

TEST_HOST(the_static_file_records_in_a_root_of_musl)
{
	struct utsname system;

	make_root();
	ASSERT_EQ(0, uname(&system));
	RUN_OK("cp", test__format("/lib/ld-musl-%s.so.1", system.machine), "root/lib/");
	RUN_OK("musl-gcc", "-O2", "-D_GNU_SOURCE", source, "-o", "root/program");
	expect_record_in_root();
}

/* In an arm64 guest, that may be Debian 13. */
TEST(the_static_file_unwinds_the_libraries_of_this_system)
{
	live__require_root();
	RUN_OK(test__built("static/weft"), "record", "-g", "--", live__workload("call_chains"),
	       "plain");
	EXPECT_EQ(3, naps(PLAIN));
}
