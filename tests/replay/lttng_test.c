/* LTTng and weft have recorded the same run, so each is an oracle for the other. */
#include <string.h>

#include "harness/agreement.h"
#include "harness/rows.h"

#define OWN	TEST_SOURCE_DIR "/fixtures/lttng/weft.data"
#define THREADS 6

/* The capture gets the session's name. LTTng has only numbers for the newest syscalls. */
static const struct command *import(const char *session)
{
	const char *archive = TEST_SOURCE_DIR "/fixtures/lttng/sessions.tar.xz";

	RUN_OK("tar", "-xf", archive, session);
	return WEFT_OK("import", session, "--arch", "x86_64", "-o",
		       test__format("%s.data", session));
}

static int64_t bytes_written(const char *capture)
{
	return rows__sum(WEFT_ROWS("report", "--by", "io", "--comm", "writer", capture), "bytes");
}

TEST(an_import_of_lttngs_trace_agrees_with_a_recording_of_the_same_run)
{
	EXPECT_FALSE(strstr(import("whole")->err, "warning"));
	EXPECT_EQ(THREADS, agreement__expect(OWN, "whole.data", OF_THAT_STATE));
	EXPECT_GT(bytes_written(OWN), 0);
	EXPECT_EQ(bytes_written(OWN), bytes_written("whole.data"));
}

TEST(so_does_one_of_a_session_that_was_rotated_in_that_run)
{
	EXPECT_FALSE(strstr(import("rotated")->err, "warning"));
	EXPECT_STREQ("2\n", SHELL_LINE("ls rotated/archives | wc -l")->out);
	EXPECT_EQ(THREADS, agreement__expect(OWN, "rotated.data", OF_THAT_STATE));
}

TEST(a_session_that_has_discarded_events_has_no_syscall_that_a_whole_one_lacks)
{
	static const char sql[] = "select tid || ' ' || name as call, count(*) as count "
				  "from syscalls join tasks using (task) where began group by call";
	const char *said = import("lossy")->err;
	json_t *whole, *lossy = WEFT_ROWS("sql", sql, "lossy.data");

	EXPECT_CONTAINS("has lost events", said);
	EXPECT_FALSE(strstr(said, "do not follow"));
	import("whole");
	whole = WEFT_ROWS("sql", sql, "whole.data");
	EXPECT_GT(rows__count(lossy), 0);
	rows__for_each(row, lossy) {
		const json_t *all = rows__find_str(whole, "call", row__str(row, "call"));

		EXPECT_LE(row__int(row, "count"), row__int(all, "count"));
	}
}
