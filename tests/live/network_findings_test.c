/* The findings about endpoints, against the kernel's own counters. */
#include <string.h>

#include "live/live.h"

static json_t *expect_finding(const char *mode, const char *kind)
{
	const json_t *account = live__account(RECORD("--", live__workload("bad_network"), mode));
	json_t *row = rows__find_str(REPORT("finding"), "kind", kind);

	EXPECT_EQ(row__int(account, "count"), row__int(row, "count"));
	EXPECT_STREQ("127.0.0.1:8080", row__str(row, "endpoint"));
	RUN_OK("sh", "-c",
	       test__format("%s%s", test__built("weft"),
			    row__str(row, "command") + strlen("weft")));
	return row;
}

TEST(server_that_accepts_late_has_a_full_accept_queue)
{
	EXPECT_CONTAINS("limit of 1.", row__str(expect_finding("late", "accept-queue"), "summary"));
}

TEST(requests_that_are_dropped_show_as_retransmits)
{
	EXPECT_GT(row__int(expect_finding("lossy", "retransmits"), "max_ns"), 50 * MS);
	EXPECT_EQ(0, rows__count(rows__with_str(REPORT("finding"), "kind", "accept-queue")));
}
