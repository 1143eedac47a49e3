/* Sockets and their requests. */
#include <inttypes.h>
#include <string.h>

#include "live/live.h"

#define US 1000

static json_t *requests_of(const char *role, const char *key, const char *endpoint)
{
	return rows__with_str(rows__with_str(WEFT_ROWS("requests"), "role", role), key, endpoint);
}

static void expect_all_ways(const char *endpoint)
{
	json_t *served = requests_of("server", "local", endpoint);
	json_t *calls = requests_of("client", "peer", endpoint);

	printf("%s\n", json__text(served));
	ASSERT_EQ(5, rows__count(served));
	for (int64_t way = 0; way < 5; way++) {
		const json_t *request = rows__find_int(served, "received_bytes", 100 * (way + 1));
		const json_t *call = rows__find_int(calls, "id", row__int(request, "parent"));

		EXPECT_EQ(100 * (way + 1), row__int(request, "sent_bytes"));
		EXPECT_EQ(100 * (way + 1), row__int(call, "sent_bytes"));
		EXPECT_EQ(100 * (way + 1), row__int(call, "received_bytes"));
		EXPECT_GE(row__int(request, "total_ns"), way * 10 * MS);
		EXPECT_STREQ("client", row__str(call, "comm"));
	}
}

/* A sleep's timer runs already while its thread is preempted on the way to sleep. */
static int64_t asleep_within(const json_t *request)
{
	const int64_t start_ns = row__int(request, "start_ns");
	const json_t *sleep = rows__only(WEFT_ROWS(
		"sql",
		test__format("SELECT c.duration_ns AS call_ns, sum(s.duration_ns) AS asleep_ns "
			     "FROM syscalls c JOIN thread_states s ON s.task = c.task "
			     "AND s.start_ns BETWEEN c.start_ns AND c.end_ns AND s.state = 'sleep' "
			     "WHERE c.name = 'clock_nanosleep' AND c.start_ns BETWEEN %" PRId64
			     " AND %" PRId64,
			     start_ns, start_ns + row__int(request, "total_ns"))));

	EXPECT_GE(row__int(sleep, "call_ns"), 40 * MS);
	return row__int(sleep, "asleep_ns");
}

/* The trigger has only to fire: the capture goes on to the end. */
TEST(every_syscall_moves_requests_over_ipv4_ipv6_and_unix_sockets)
{
	const struct command *weft = RECORD("--flight", "60s", "--after", "50s", "--trigger",
					    "request>35ms", "--", live__workload("talker"), "ways");
	json_t *slowest, *causes;

	EXPECT_CONTAINS("'request>35ms' has fired", weft->err);
	expect_all_ways("127.0.0.1:80");
	expect_all_ways("[::1]:81");
	expect_all_ways("@shop");

	slowest = rows__find_int(requests_of("client", "peer", "[::1]:81"), "sent_bytes", 500);
	causes = WEFT_ROWS("why", "--causes", "--request",
			   test__format("%" PRId64, row__int(slowest, "id")));
	EXPECT_EQ(asleep_within(slowest),
		  rows__sum(rows__with_str(rows__with_str(causes, "cause", "timer"), "comm",
					   "talker"),
			    "total_ns"));
}

TEST_HOST(a_wait_on_a_socket_names_its_server_and_keeps_its_subject)
{
	json_t *waits;

	RECORD("--", live__workload("talker"), "ways");
	waits = rows__with_str(rows__with_str(WEFT_ROWS("dump"), "type", "subject"), "endpoint",
			       "127.0.0.1:80");
	EXPECT_STREQ("socket:TCP", row__str(rows__at(waits, 0), "file"));
	EXPECT_CONTAINS("(127.0.0.1:80)",
			WEFT_OK("state", "--at", live__time(rows__at(waits, 0), "time_ns"))->out);
}

/* Returns what the server has printed. */
static json_t *record_early(const char *option, const char *other)
{
	struct command *talker = command__start(ARGV(live__workload("talker"), "early")), *weft;

	command__await_message(talker, "ready");
	weft = START_RECORD(option, other, "-p", test__format("%d", talker->pid));
	command__await_message(weft, "recording");
	live__open_gate();
	command__require_success(command__wait(weft));
	return rows__parse(command__require_success(command__wait(talker))->out);
}

/* A busy machine can come between a syscall and the clock, so the program reads that on both sides. */
TEST_HOST(requests_of_a_socket_that_was_open_before_take_what_the_servers_clock_says)
{
	json_t *accounts = record_early("--events=sched,net", "--no-args");
	json_t *served = requests_of("server", "local", "127.0.0.1:80");
	size_t close = 0;

	ASSERT_EQ(50, rows__count(served));
	rows__for_each(account, accounts) {
		rows__for_each(request, served) {
			const int64_t from_ns = row__int(request, "start_ns");
			const int64_t total_ns = row__int(request, "total_ns");
			const int64_t own_ns = row__int(account, "after_ns") -
					       row__int(account, "from_ns");

			if (from_ns < row__int(account, "before_ns") ||
			    from_ns > row__int(account, "from_ns"))
				continue;
			EXPECT_GE(from_ns + total_ns, row__int(account, "to_ns"));
			EXPECT_LE(from_ns + total_ns, row__int(account, "after_ns"));
			EXPECT_FALSE(row__is_null(request, "parent"));
			printf("off by %" PRId64 " ns\n", total_ns - own_ns);
			close += llabs(total_ns - own_ns) <=
				 (own_ns / 50 > 50 * US ? own_ns / 50 : 50 * US);
		}
	}
	EXPECT_GE(close, 45);
}

TEST_HOST(a_window_knows_the_sockets_that_were_described_before_it)
{
	json_t *served;

	record_early("--flight=200ms", "--trigger=request>8ms");
	served = requests_of("server", "local", "127.0.0.1:80");
	EXPECT_GT(rows__count(served), 0);
	EXPECT_EQ(row__int(live__info(), "start_ns"),
		  row__int(rows__at(rows__with_str(WEFT_ROWS("dump"), "type", "socket"), 0),
			   "time_ns"));
}

TEST_HOST(two_namespaces_with_the_same_addresses_are_not_mixed_up)
{
	json_t *rows;

	RECORD("--", "sh", "-c", "$0 ways & $0 ways; wait", live__workload("talker"));
	rows = WEFT_ROWS("requests");
	EXPECT_EQ(60, rows__count(rows));
	rows__for_each(request, rows__with_str(rows, "role", "server"))
		EXPECT_EQ(row__int(request, "pid"),
			  row__int(rows__find_int(rows, "id", row__int(request, "parent")), "pid"));
}

TEST_HOST(pipelined_requests_get_no_times_and_no_parents)
{
	json_t *overlapped;

	RECORD("--", live__workload("talker"), "pipeline");
	EXPECT_CONTAINS("pipelining", WEFT_OK("requests")->err);
	overlapped = rows__with_str(WEFT_ROWS("requests"), "state", "overlapped");
	EXPECT_GT(rows__count(overlapped), 360);
	rows__for_each(request, overlapped)
		EXPECT_TRUE(row__is_null(request, "total_ns") && row__is_null(request, "parent"));
	EXPECT_CONTAINS("carries several at once",
			WEFT("why", "--request",
			     test__format("%" PRId64, row__int(rows__at(overlapped, 0), "id")))
				->err);
}

TEST_HOST(more_requests_than_are_sorted_in_memory_come_slowest_first)
{
	int64_t last_ns = INT64_MAX;
	json_t *rows;

	RECORD("--buffer", "64M", "--", live__workload("talker"), "short", "40000");
	rows = WEFT_ROWS("requests");
	EXPECT_EQ(80000, rows__count(rows));
	rows__for_each(request, rows) {
		ASSERT_LE(row__int(request, "total_ns"), last_ns);
		last_ns = row__int(request, "total_ns");
	}
}
