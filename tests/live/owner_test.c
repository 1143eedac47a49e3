/* A target's disk requests are its own, however they reach the disk and whoever issues them. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live/live.h"

#define CIPHER "aes-xts-plain64 00112233445566778899aabbccddeeff102132435465768798a9bacbdcedfe0f 0 "
#define CGROUP "/sys/fs/cgroup/limited"

/* disk_io's four threads each read 4 KiB and write 8 KiB in a round. */
#define ROUNDS	 "10"
#define REQUESTS 40

static void expect_requests(const char *device, const char *op, int64_t count, int64_t bytes)
{
	const json_t *row = rows__find_str(rows__with_str(REPORT("io"), "device", device), "op",
					   op);

	EXPECT_EQ(count, row__int(row, "count"));
	EXPECT_EQ(bytes, row__int(row, "bytes"));
}

static void expect_disk_io(const char *device)
{
	const json_t *owned = WEFT_ROWS("report", "--by", "io", "--comm", "io");

	expect_requests(device, "read", REQUESTS, REQUESTS * 4096LL);
	expect_requests(device, "write", REQUESTS, REQUESTS * 8192LL);
	EXPECT_EQ(2LL * REQUESTS, rows__sum(owned, "count"));
	EXPECT_EQ(0, row__int(live__info(), "lost"));
}

static int64_t count_reads(void)
{
	return strtoll(test__read_file("/sys/block/nvme0n1/stat", NULL), NULL, 10);
}

TEST_VM(merged_requests_keep_their_owner)
{
	const int64_t before = count_reads();

	RECORD("-e", "block", "--", "sh", "-c",
	       "for order in 012 120 210 021; do $0 $1 $order; done", live__workload("merged_io"),
	       VM_DISK);
	EXPECT_LT(count_reads() - before, 4 * 300);
	expect_requests("nvme0n1", "read", count_reads() - before, 4LL * 300 * 4096);
}

TEST_VM(what_dm_crypt_submits_belongs_to_the_task_that_asked)
{
	RUN_OK("modprobe", "-a", "dm-crypt", "xts", "ecb");
	RUN_OK(live__workload("map_device"), "secret", "crypt", (CIPHER VM_DISK " 0"));
	RECORD("-e", "block", "--", live__workload("disk_io"), "/dev/dm-0", ROUNDS);
	RUN_OK(live__workload("map_device"), "secret");
	expect_disk_io("nvme0n1");
}

TEST_VM(what_a_limit_holds_back_belongs_to_the_task_that_asked)
{
	static const char script[] = "echo $$ >" CGROUP "/cgroup.procs; exec $0 $1 " ROUNDS;

	ASSERT_EQ(0, mkdir(CGROUP, 0755));
	RUN_OK("sh", "-c",
	       "echo +io >/sys/fs/cgroup/cgroup.subtree_control;"
	       "echo $(cat /sys/block/nvme0n1/dev) riops=40 wiops=40 >" CGROUP "/io.max");
	RECORD("-e", "block", "--", "sh", "-c", script, live__workload("disk_io"), VM_DISK);
	EXPECT_EQ(0, rmdir(CGROUP));
	EXPECT_GT(row__int(live__info(), "duration_ns"), SECOND / 2);
#ifdef __aarch64__
	/* Programs attach to functions there since Linux 6.4. */
	if (!strncmp(RUN_OK("uname", "-r")->out, "6.1.", strlen("6.1."))) {
		EXPECT_CONTAINS("fentry on __blk_throtl_bio", WEFT_OK("check")->out);
		return;
	}
#endif
	expect_disk_io("nvme0n1");
}

TEST_VM(a_path_to_a_shared_nvme_namespace_has_its_name)
{
	RECORD("-e", "block", "--", live__workload("disk_io"), "/dev/nvme1n1", ROUNDS);
	expect_disk_io(access("/sys/block/nvme1c1n1", F_OK) ? "nvme1n1" : "nvme1c1n1");
}

/* Whatever the kernel hides, no request is stretched past the call that waited for it. */
TEST_HOST(no_flush_lasts_longer_than_the_longest_call)
{
	const json_t *writes;

	RECORD("--", "sh", "-c",
	       "f=$(mktemp -p /var/tmp); dd if=/dev/zero of=$f bs=8k count=2000 oflag=dsync; rm $f");
	writes = rows__find_str(REPORT("syscall"), "name", "write");
	rows__for_each(
		row,
		WEFT_ROWS(
			"sql",
			"SELECT ifnull(max(duration_ns), 0) AS longest FROM io WHERE op = 'flush'"))
		EXPECT_LE(row__int(row, "longest"), row__int(writes, "max_ns"));
}
