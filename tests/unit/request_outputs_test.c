/* Requests and endpoints in SQL, reports, diff, traces and the page. */
#include <string.h>

#include "harness/page.h"
#include "unit/traffic.h"

#define WEB "10.0.0.1:80"
/* The name of a Unix socket is the traced program's choice. */
#define ODD "@</script><b>\"\033[2J"

#define SOCKET_NAME   10
#define ENDPOINT_NAME 11

/*
 * At 100 ms web gets a request of 100 ms, for which it calls db twice. At 500 ms it gets one that
 * is not known.
 */
static void write_capture(const char *path, double last_call_ms)
{
	struct story *s = scene__new(ARGV("web", "db"), 0);
	struct link *front = link__open((struct link){ s, 1, WEB, .server = 1 }, 1);
	struct link *back = link__open((struct link){ s, 2, ODD, .server = 2, .client = 1 }, 1);
	struct link *odd = link__open((struct link){ s, 3, "10.0.0.1:443", .server = 1 }, 1);

	link__ask(front, 100);
	link__ask(back, 110);
	link__answer(back, 120.01);
	link__ask(back, 130);
	link__answer(back, 130.01 + last_call_ms);
	link__answer(front, 200.01);
	link__ask(odd, 500);
	link__skip(odd);
	link__ask(odd, 510);
	link__answer(odd, 900);
	scene__write(s, path);
}

static const char *query(const char *sql)
{
	return strchr(WEFT_OK("sql", "--csv", sql)->out, '\n') + 1;
}

TEST(sql_joins_requests_to_their_parents)
{
	write_capture("weft.data", 20);
	EXPECT_STREQ(
		"web,100000000,2,30000000\n",
		query("SELECT a.comm, a.total_ns, count(*), sum(c.total_ns) FROM requests a "
		      "JOIN requests b ON b.parent = a.id JOIN requests c ON c.parent = b.id"));
	EXPECT_STREQ("unseen\n", query("SELECT state FROM requests JOIN tasks USING (task) "
				       "WHERE total_ns IS NULL"));
	EXPECT_EQ(130000000, row__int(rows__only(WEFT_ROWS("sql", "SELECT parent FROM requests",
							   "--comm", "db", "--from", "125ms")),
				      "parent"));
}

TEST(waits_on_a_socket_have_its_endpoint_beside_their_subject)
{
	struct story *s = scene__new(ARGV("app"), 0);
	const json_t *row;

	story__name(s, NAME_FILE, SOCKET_NAME, "socket:TCP");
	story__name(s, NAME_FILE, ENDPOINT_NAME, WEB);
	scene__call(s, (struct scene_call){ 1, 100, 200, SCENE_RECVFROM, SCENE_TIMER });
	scene__event(s, 1, 100, EV_SUBJECT,
		     .subject = { 0, SOCKET_NAME, .endpoint = ENDPOINT_NAME });
	scene__write(s, "weft.data");
	EXPECT_STREQ("socket:TCP," WEB "\n", query("SELECT subject, endpoint FROM syscalls"));
	EXPECT_STREQ("socket:TCP," WEB "\n",
		     query("SELECT subject, endpoint FROM thread_states WHERE state = 'sleep'"));
	row = rows__only(WEFT_ROWS("report", "--by", "syscall"));
	EXPECT_STREQ("socket:TCP", row__str(row, "max_subject"));
	EXPECT_STREQ(WEB, row__str(row, "max_endpoint"));
	EXPECT_STREQ(WEB,
		     row__str(rows__find_str(WEFT_ROWS("state", "--at", "150ms"), "kind", "task"),
			      "endpoint"));
}

TEST(one_long_wait_in_the_queue_is_not_typical)
{
	struct story *s = scene__new(ARGV("web", "db"), 0);
	struct link *link = link__open((struct link){ s, 1, WEB, .server = 2, .client = 1 }, 1);

	for (int i = 0; i < 10; i++) {
		const double ms = 100 + 70 * i, queue_ms = i == 5 ? 60 : 0.25;

		link__ask_and_queue(link, ms, queue_ms);
		link__answer(link, ms + queue_ms + 1);
	}
	scene__write(s, "weft.data");
	EXPECT_CONTAINS("; queued for 250us before",
			SHELL_LINE("weft requests | grep typical")->out);
	EXPECT_STREQ("20\n", query("SELECT count(*) FROM requests WHERE queue_exact"));
}

static json_t *changes_of(const char *endpoint)
{
	return rows__with_str(rows__with_str(WEFT_ROWS("diff", "before.data"), "kind", "endpoint"),
			      "name", endpoint);
}

TEST(diff_matches_endpoints_by_address_and_role)
{
	const json_t *row;
	const char *text;

	write_capture("before.data", 20);
	write_capture("weft.data", 50);
	row = rows__find_str(changes_of(ODD), "role", "server");
	EXPECT_EQ(MSEC(30), row__int(row, "before_ns"));
	EXPECT_EQ(MSEC(30), row__int(row, "change_ns"));
	EXPECT_EQ(2, row__int(row, "after_count"));
	EXPECT_EQ(2, rows__count(changes_of(ODD)));
	EXPECT_TRUE(row__is_null(rows__only(changes_of("10.0.0.1:443")), "after_ns"));
	text = WEFT_OK("diff", "before.data")->out;
	EXPECT_CONTAINS("+30.0ms in endpoint @", text);
	EXPECT_FALSE(strchr(text, '\033'));

	scene__write(scene__new(ARGV("web"), FAMILY_NET), "before.data");
	EXPECT_TRUE(row__is_null(rows__only(changes_of(WEB)), "before_count"));
	EXPECT_CONTAINS("Record both with -e net", WEFT_OK("diff", "before.data")->out);
	scene__write(scene__new(ARGV("web"), 0), "before.data");
	EXPECT_EQ(0, row__int(rows__only(changes_of(WEB)), "before_count"));
}

TEST(chrome_trace_has_a_flow_from_each_request_to_its_children)
{
	const json_t *events, *slices;

	write_capture("weft.data", 20);
	events = json_object_get(
		test__keep(json_loads(WEFT_OK("export", "--format", "chrome", "-o", "-")->out, 0,
				      NULL)),
		"traceEvents");
	events = rows__with_str(events, "cat", "request");
	slices = rows__with_str(events, "ph", "X");
	EXPECT_EQ(5, rows__count(slices));
	EXPECT_EQ(2, rows__count(rows__with_int(
			     rows__with_str(events, "ph", "s"), "tid",
			     row__int(rows__find_str(slices, "name", "serves " WEB), "tid"))));
	EXPECT_EQ(4, rows__count(rows__with_str(events, "ph", "f")));
	rows__for_each(start, rows__with_str(events, "ph", "s"))
		EXPECT_EQ(2, rows__count(rows__with_int(events, "id", row__int(start, "id"))));
}

TEST(perfetto_trace_has_a_flow_from_each_request_to_its_children)
{
	static const char schema[] =
		"syntax = 'proto3';"
		"message Trace { repeated Packet packet = 1; }"
		"message Packet { Event event = 11; }"
		"message Event { repeated fixed64 leaves = 47; repeated fixed64 reaches = 48; }";

	write_capture("weft.data", 20);
	test__write_file("t.proto", schema, strlen(schema));
	WEFT_OK("export", "-o", "t.pftrace");
	EXPECT_STREQ("leaves: 110000000 leaves: 130000000 "
		     "leaves: 110010000 reaches: 110000000 reaches: 110010000 "
		     "leaves: 130010000 reaches: 130000000 reaches: 130010000\n",
		     SHELL_LINE("protoc --decode=Trace t.proto <t.pftrace | "
				"grep -E 'leaves|reaches' | xargs")
			     ->out);
}

TEST(page_lists_endpoints_and_shows_a_request_in_the_timeline)
{
	struct browser *browser;

	write_capture("weft.data", 20);
	browser = page__open(NULL, page__address(FRONT_PAGE, "weft.data"));
	page__choose(browser, "#tabs button", "Endpoints");
	EXPECT_CONTAINS("@</script><b>\"\\x1b[2J\nserver\ndb\n", page__text(browser, "#body td"));
	EXPECT_CONTAINS("10.0.0.1:443\nserver\nweb\n0\n-\n-\n-\n", page__text(browser, "#body td"));
	page__expect_table(browser);
	page__choose(browser, "#tabs button", "Requests");
	page__expect_table(browser);
	page__choose(browser, "#body tbody tr", "");
	EXPECT_NEAR(MSEC(100), browser__number(browser, "address.place.start"), MSEC(1));
	EXPECT_NEAR(MSEC(200), browser__number(browser, "address.place.end"), MSEC(1));
	EXPECT_NEAR(MSEC(75), browser__number(browser, "address.place.from"), MSEC(1));
	browser__close(browser);
}
