/* weft diff, on captures whose tasks and frames have other numbers on each side. */
#include "unit/scene.h"

static void write_pair(uint64_t families_off, const char *function_before)
{
	struct story *before = scene__new(ARGV("db", "web"), families_off);
	struct story *after = scene__new(ARGV("web", "db"), 0);

	scene__wait(before, (struct scene_wait){ 1, 100, 200, .function = function_before });
	scene__write(before, "before.data");
	scene__wait(after, (struct scene_wait){ 1, 10, 60, 2, 0x5000, "futex_wait" });
	scene__wait(after, (struct scene_wait){ 2, 100, 300, .function = "vfs_fsync" });
	scene__wait(after, (struct scene_wait){ 2, 400, 600, .function = "vfs_fsync" });
	scene__write(after, "weft.data");
}

static json_t *change(const char *kind, const char *name)
{
	return rows__find_str(rows__with_str(WEFT_ROWS("diff", "before.data"), "kind", kind),
			      "name", name);
}

TEST(diff_matches_by_name)
{
	write_pair(0, "vfs_fsync");
	EXPECT_EQ(MSEC(300), row__int(change("state", "blocked"), "change_ns"));
	EXPECT_EQ(MSEC(-350), row__int(change("state", "on_cpu"), "change_ns"));
	EXPECT_STREQ("db", row__str(change("thread", "blocked"), "comm"));
	EXPECT_EQ(MSEC(300), row__int(change("syscall", "fsync"), "change_ns"));
	EXPECT_EQ(2, row__int(change("syscall", "fsync"), "after_count"));
	EXPECT_EQ(0, row__int(change("syscall", "futex"), "before_ns"));
	EXPECT_EQ(MSEC(300), row__int(change("function", "vfs_fsync"), "change_ns"));
	EXPECT_EQ(MSEC(400), row__int(change("function", "vfs_fsync"), "after_total_ns"));
	EXPECT_EQ(MSEC(50), row__int(change("stack", "futex_wait"), "change_ns"));
	EXPECT_CONTAINS("Changed most  +300ms in thread db: blocked\n"
			"              +300ms in syscall fsync\n"
			"              +300ms in function vfs_fsync\n",
			WEFT_OK("diff", "before.data", "weft.data")->out);
	EXPECT_EQ(0, rows__count(rows__with_str(WEFT_ROWS("diff", "before.data", "--comm", "web"),
						"name", "fsync")));
	EXPECT_CONTAINS("vfs_fsync: 100ms before, 400ms after: +300ms",
			WEFT_OK("diff", "--svg", "-", "before.data")->out);
}

TEST(diff_leaves_what_was_not_recorded_unknown)
{
	write_pair(FAMILY_SYSCALL, NULL);
	EXPECT_TRUE(row__is_null(change("syscall", "fsync"), "before_ns"));
	EXPECT_TRUE(row__is_null(change("syscall", "fsync"), "change_ns"));
	EXPECT_TRUE(row__is_null(change("state", "user"), "change_ns"));
	EXPECT_TRUE(row__is_null(change("function", "vfs_fsync"), "change_ns"));
	EXPECT_EQ(MSEC(-350), row__int(change("state", "on_cpu"), "change_ns"));
	EXPECT_CONTAINS("Syscalls are unknown in before.data", WEFT_OK("diff", "before.data")->out);
	EXPECT_CONTAINS("before.data lacks the stacks",
			WEFT("diff", "--svg", "d.svg", "before.data")->err);
}

TEST(diff_refuses_bad_arguments_and_spares_its_captures)
{
	write_pair(0, "vfs_fsync");
	EXPECT_EQ(2, WEFT("diff")->status);
	EXPECT_EQ(2, WEFT("diff", "a", "b", "c")->status);
	EXPECT_CONTAINS("missing.data", WEFT("diff", "missing.data")->err);
	EXPECT_EQ(1, WEFT("diff", "--svg", "before.data", "before.data")->status);
	EXPECT_CONTAINS("No thread", WEFT_OK("diff", "before.data", "before.data")->out);
}
