/* The findings about endpoints, and the servers that they leave alone. */
#include <string.h>

#include "unit/traffic.h"

#define WEB "10.0.0.1:80"
#define DB  "10.0.0.2:5432"

#define SYSCALL_LISTEN 50

static struct link *serve(struct story *s, uint32_t number, double ms)
{
	return link__open((struct link){ s, number, WEB, .server = 1 }, ms);
}

static struct link *accept_new(struct story *s, uint32_t number, double ms, struct ev_accept accept)
{
	struct link *link = serve(s, number, ms);

	link__accept(link, ms, accept);
	return link;
}

static void exchange(struct link *link, double from_ms, double to_ms)
{
	link__ask(link, from_ms);
	link__answer(link, to_ms + 0.01);
}

/* Forty requests of 0.1 ms, then two of 200 and 100 ms. */
static struct story *slow_server(void)
{
	struct story *s = scene__new(ARGV("web", "other"), 0);
	struct link *link = serve(s, 1, 1);

	link__chat(link, 10, 40);
	exchange(link, 100, 300);
	exchange(link, 400, 500);
	return s;
}

TEST(slow_endpoint_names_its_worst_request)
{
	const json_t *row = rows__only(scene__findings(slow_server()));

	EXPECT_STREQ("slow-endpoint", row__str(row, "kind"));
	EXPECT_STREQ("Slow endpoint: " WEB
		     " of web lost 300ms to 2 slow requests (a usual one takes 100us).",
		     row__str(row, "summary"));
	EXPECT_STREQ(WEB, row__str(row, "endpoint"));
	EXPECT_EQ(MSEC(200), row__int(row, "max_ns"));
	EXPECT_STREQ("weft why --request 100010000 weft.data", row__str(row, "command"));
	WEFT_OK("why", "--request", "100010000");
	EXPECT_CONTAINS("weft requests weft.data", WEFT_OK("report")->out);
	EXPECT_EQ(0, rows__count(WEFT_ROWS("report", "--by", "finding", "--comm", "other")));
	EXPECT_EQ(1, row__int(rows__only(WEFT_ROWS("report", "--by", "finding", "--to", "350ms")),
			      "count"));
	row = rows__only(
		WEFT_ROWS("report", "--by", "finding", "--from", "150ms", "--to", "250ms"));
	EXPECT_STREQ("weft why --request 100010000 weft.data", row__str(row, "command"));
}

TEST(slow_endpoint_gives_way_to_its_cause_and_follows_what_may_be_one)
{
	struct story *s = slow_server();
	const json_t *rows;

	scene__wait(s, (struct scene_wait){ 1, 101, 299 });
	EXPECT_STREQ("io", row__str(rows__only(scene__findings(s)), "kind"));

	s = slow_server();
	scene__wait(s, (struct scene_wait){ 2, 600, 720 });
	EXPECT_STREQ("slow-endpoint", row__str(rows__at(scene__findings(s), 1), "kind"));

	s = slow_server();
	scene__wait(s, (struct scene_wait){ 2, 600, 690 });
	scene__preempt(s, 2, 700, 790);
	scene__write(s, "weft.data");
	rows = WEFT_ROWS("report", "--by", "finding", "--to", "800ms");
	EXPECT_EQ(3, rows__count(rows));
	EXPECT_STREQ("slow-endpoint", row__str(rows__at(rows, 0), "kind"));
}

TEST(slow_endpoint_is_the_backend_and_not_its_proxy)
{
	struct story *s = scene__new(ARGV("proxy", "db"), 0);
	struct link *front = serve(s, 1, 1);
	struct link *back = link__open((struct link){ s, 2, DB, .server = 2, .client = 1 }, 1);

	for (int at = 10; at <= 50; at++) {
		const double end = at < 50 ? at + 0.3 : 250;

		link__ask(front, at);
		exchange(back, at + 0.1, end);
		link__answer(front, end + 0.1);
	}
	EXPECT_STREQ(DB, row__str(rows__only(scene__findings(s)), "endpoint"));
}

TEST(slow_handshake_is_held_only_against_other_handshakes)
{
	struct story *s = scene__new(ARGV("web", "child"), 0);
	struct link *link = accept_new(s, 20, 100, (struct ev_accept){ .limit = 128 });

	link__chat(serve(s, 1, 1), 10, 40);
	link__hand_over(link, 100.5, 2);
	link__chat(link, 101, 2);
	exchange(link, 110, 300);
	link__chat(link, 310, 40);
	EXPECT_EQ(0, rows__count(scene__findings(s)));

	s = scene__new(ARGV("web"), 0);
	for (uint32_t i = 1; i < 20; i++)
		link__chat(accept_new(s, i, i, (struct ev_accept){ .limit = 128 }), i + 0.1, 1);
	exchange(accept_new(s, 20, 100, (struct ev_accept){ .limit = 128 }), 110, 300);
	EXPECT_STREQ("slow-endpoint", row__str(rows__only(scene__findings(s)), "kind"));
}

TEST(downloads_unknown_requests_and_a_usual_tail_make_no_slow_endpoint)
{
	struct story *s = scene__new(ARGV("web"), 0);
	struct link *link = serve(s, 1, 1);

	link__chat(link, 10, 40);
	exchange(link, 100, 101);
	link__answer(link, 300);
	link__skip(link);
	exchange(link, 400, 600);
	EXPECT_EQ(0, rows__count(scene__findings(s)));

	s = scene__new(ARGV("web"), 0);
	link = serve(s, 1, 1);
	link__chat(link, 10, 30);
	for (int at = 100; at < 900; at += 100)
		exchange(link, at, at + 70);
	EXPECT_EQ(0, rows__count(scene__findings(s)));
}

static json_t *findings_of_accepts(struct story *s, struct ev_accept first, struct ev_accept second)
{
	accept_new(s, 1, 100, first);
	accept_new(s, 2, 400, second);
	return scene__findings(s);
}

TEST(accept_queue_needs_a_full_queue_and_drops_that_grew)
{
	const struct ev_accept calm = { .limit = 4, .drops = 50 };
	const struct ev_accept full = { .backlog = 4, .limit = 4, .drops = 57 };
	const json_t *row = rows__only(findings_of_accepts(scene__new(ARGV("web"), 0), calm, full));
	struct story *s;

	EXPECT_STREQ("Full accept queue: " WEB
		     " of web dropped 7 attempts to connect, with a backlog limit of 4.",
		     row__str(row, "summary"));
	EXPECT_TRUE(row__is_null(row, "lost_ns") && row__is_null(row, "max_ns"));
	EXPECT_CONTAINS("--from 0.100000000 --to 0.400000000", row__str(row, "command"));
	EXPECT_FALSE(strstr(WEFT_OK("report")->out, "weft requests"));

	EXPECT_EQ(0, rows__count(findings_of_accepts(scene__new(ARGV("web"), 0), full, full)));
	EXPECT_EQ(0, rows__count(findings_of_accepts(scene__new(ARGV("web"), 0),
						     (struct ev_accept){ .limit = 4, .drops = 1 },
						     calm)));

	s = scene__new(ARGV("web"), 0);
	story__name(s, NAME_SYSCALL, SYSCALL_LISTEN, "listen");
	story__enter(s, scene__time(10), 0, 1, MODE_SYSCALL, SYSCALL_LISTEN);
	story__leave(s, scene__time(11), 0, 1, MODE_SYSCALL, SYSCALL_LISTEN);
	EXPECT_EQ(57, row__int(rows__only(findings_of_accepts(s, full, full)), "count"));
}

static json_t *findings_of_retransmits(int requests, int retransmits)
{
	struct story *s = scene__new(ARGV("app"), 0);
	struct link *link = link__open((struct link){ s, 1, DB, .client = 1 }, 1);

	link__ask(link, 10);
	for (int i = 0; i < retransmits; i++)
		link__retransmit(link, 20 + i);
	link__answer(link, 50);
	link__chat(link, 60, requests);
	return scene__findings(s);
}

TEST(retransmits_must_be_several_and_a_share_of_what_was_sent)
{
	const json_t *row = rows__only(findings_of_retransmits(100, 6));

	EXPECT_STREQ("Retransmits: connections to " DB " had 6 retransmits.",
		     row__str(row, "summary"));
	EXPECT_STREQ("weft why --request 10000000 weft.data", row__str(row, "command"));
	EXPECT_TRUE(row__is_null(row, "lost_ns"));
	EXPECT_EQ(0, rows__count(findings_of_retransmits(100, 4)));
	EXPECT_EQ(0, rows__count(findings_of_retransmits(900, 6)));
}
