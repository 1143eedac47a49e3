/* Who made a task wait for its CPU. A real-time hog belongs in the guest. */
#include "live/live.h"

TEST_VM(the_worst_wait_for_a_cpu_names_its_time_and_the_hog)
{
	const json_t *account = live__account(RECORD("--", live__workload("starver")));
	const json_t *waits = rows__only(
		WEFT_ROWS("report", "--by", "latency", "--histogram", "--comm", "victim"));
	const json_t *buckets = row__get(waits, "histogram");
	const json_t *last = rows__at(buckets, rows__count(buckets) - 1);

	EXPECT_GE(row__int(waits, "max_ns"), 200 * MS);
	EXPECT_GE(row__int(waits, "max_at_ns"), row__int(account, "from_ns"));
	EXPECT_LE(row__int(waits, "max_at_ns"), row__int(account, "to_ns"));
	EXPECT_EQ(row__int(account, "hog"), row__int(waits, "holder_tid"));
	EXPECT_STREQ("hog", row__str(waits, "holder_comm"));
	EXPECT_GE(row__int(waits, "holder_ns"), 200 * MS);

	EXPECT_EQ(row__int(waits, "count"), rows__sum(buckets, "count"));
	EXPECT_LE(row__int(last, "from_ns"), row__int(waits, "max_ns"));
	EXPECT_GT(row__int(last, "to_ns"), row__int(waits, "max_ns"));
}
