/* The timeline and its selection, alike in an exported page and in weft view. */
#include <string.h>

#include "base/units.h"
#include "harness/page.h"
#include "unit/scene.h"
#include "unit/script.h"

#define SHOWN_NS "address.place.to - address.place.from"
#define SH	 LANE_OF(1)
#define CAPTURE	 "weft.data"

#define for_each_front(front) for (enum front front = 0; front < FRONTS; front++)

static void expect_zoom_and_pan(struct browser *browser)
{
	const struct point at = page__point(browser, SH, US(700));
	double from;

	EXPECT_EQ(US(1000), browser__number(browser, SHOWN_NS));
	browser__wheel(browser, at, -300);
	EXPECT_LT(browser__number(browser, SHOWN_NS), US(500));
	EXPECT_NEAR(at.x, page__point(browser, SH, US(700)).x, 3);
	browser__drag(browser, at, (struct point){ at.x + 100, at.y });
	EXPECT_NEAR(at.x + 100, page__point(browser, SH, US(700)).x, 3);

	from = browser__number(browser, "address.place.from");
	page__press(browser, "d");
	EXPECT_GT(browser__number(browser, "address.place.from"), from);
	page__press(browser, "0");
	EXPECT_EQ(US(1000), browser__number(browser, SHOWN_NS));

	/* The view moves under a pointer that stays. */
	browser__hover(browser, page__point(browser, SH, US(950)));
	EXPECT_FALSE(strstr(page__text(browser, "#tip"), "blocked"));
	page__press(browser, "f");
	page__press(browser, "w");
	page__press(browser, "w");
	EXPECT_CONTAINS("blocked in fsync", page__text(browser, "#tip"));
	page__press(browser, "0");
}

/* The color beneath any caption. A copy is read, since Chromium warns of a second look at a canvas. */
static const char *pixel(struct browser *browser, struct point at)
{
	return browser__string(
		browser,
		test__format(
			"(({x, y}, pen) => { pen.drawImage(byId('canvas'), Math.round(x - %f), Math.round(y - %f));"
			"return pen.getImageData(0, 0, 1, 1).data.join(); })"
			"(byId('canvas').getBoundingClientRect(), document.createElement('canvas').getContext('2d'))",
			at.x, at.y + 5));
}

TEST_HOST(page_zooms_and_explains_a_wait)
{
	struct browser *browser = NULL;

	script__write(SCRIPT_IO);
	for_each_front(front) {
		browser = page__open(browser, page__address(front, CAPTURE));
		page__expect_totals(browser, CAPTURE);
		EXPECT_STREQ("\n", page__text(browser, "#cuts, #loss"));
		EXPECT_STREQ("232,102,61,255", pixel(browser, page__point(browser, SH, US(730))));
		EXPECT_CONTAINS("=\"\\x1b,\\x0a\\xff\\xe2\\x82",
				page__text(browser, "#names .name"));

		page__click(browser, page__point(browser, SH, US(700)));
		EXPECT_STREQ("200us blocked in fsync(/data/journal) on nvme0n1",
			     page__text(browser, ".span"));
		EXPECT_CONTAINS("fsync(/data/journal) = 0, in 300us", page__text(browser, ".call"));
		EXPECT_CONTAINS("Woken by the interrupt", page__text(browser, ".waker"));
		expect_zoom_and_pan(browser);

		/* The span before it ran, and knew nothing yet of the file or the result. */
		page__press(browser, "p");
		EXPECT_CONTAINS(" running in fsync(/data/journal)", page__text(browser, ".span"));
		EXPECT_CONTAINS("= 0, in 300us", page__text(browser, ".call"));
	}
	page__expect_why(browser);
	EXPECT_EQ(0,
		  browser__number(browser, "document.documentElement.scrollHeight - innerHeight"));
	EXPECT_EQ(0, browser__number(browser, "document.documentElement.scrollWidth - innerWidth"));
	browser__prefer_dark(browser, true);
	page__settle(browser);
	EXPECT_STREQ("rgb(22, 26, 33)",
		     browser__string(browser, "getComputedStyle(document.body).backgroundColor"));
	EXPECT_STREQ("54,63,78,255", pixel(browser, page__point(browser, SH, US(230))));
	browser__close(browser);
}

static void write_troubles(void)
{
	struct story *s = scene__new(ARGV("db", "worker 1", "heap", "flusher"), 0);

	scene__wait(s, (struct scene_wait){ 1, 100, 300, 4, 0x1000, "futex_wait" });
	scene__preempt(s, 2, 100, 600);
	scene__fault(s, 3, 100, 200);
	scene__fault(s, 3, 600, 700);
	scene__fault(s, 3, 700, 800);
	scene__wait(s, (struct scene_wait){ 4, 120, 290, .function = "vfs_fsync" });
	scene__write(s, CAPTURE);
}

static void expect_the_waker_during_the_wait(struct browser *browser)
{
	page__click(browser, page__point(browser, LANE_OF(1), MSEC(200)));
	EXPECT_CONTAINS("futex_wait", page__text(browser, ".stack"));
	page__choose(browser, "#details button", "Go to the waker");
	EXPECT_CONTAINS("flusher", page__text(browser, "#details h2"));
	EXPECT_CONTAINS("200ms from 0.100000000", page__text(browser, ".span"));
	EXPECT_CONTAINS("85% 170ms blocked", page__text(browser, ".times"));
	EXPECT_CONTAINS("it woke db", page__text(browser, ".waker"));
	EXPECT_CONTAINS("vfs_fsync", page__text(browser, ".frames div"));
	EXPECT_STREQ("details", browser__string(browser, "document.activeElement.id"));
}

static void expect_filter(struct browser *browser, const char *text, const char *names)
{
	page__fill(browser, "#filter", text);
	EXPECT_STREQ(names, page__text(browser, "#names .thread .name"));
}

static void expect_the_flame_graph_to_follow(struct browser *browser)
{
	expect_filter(browser, " worker", "worker 1");
	EXPECT_EQ(MSEC(1000), browser__number(browser, "pane.flame.root.after"));
	expect_filter(browser, "tid", "");
	EXPECT_CONTAINS("No thread's name, id or command has \"tid\"",
			page__text(browser, "#absence"));
	EXPECT_STREQ("", page__text(browser, ".frames div"));
	page__press(browser, "Escape");

	page__press(browser, "w");
	EXPECT_EQ(4 * browser__number(browser, SHOWN_NS),
		  browser__number(browser, "pane.flame.root.after"));
	page__press(browser, "0");

	page__choose(browser, ".frames div", "flusher");
	page__fill(browser, "#search", "fsync");
	EXPECT_CONTAINS("17.0% of the time in flusher matches", page__text(browser, "#scope"));
	page__press(browser, "Escape");
	EXPECT_STREQ("", page__text(browser, ".frames .match, .frames .caller"));
}

TEST_HOST(page_leads_from_findings_and_waits_to_their_causes)
{
	struct browser *browser = NULL;

	write_troubles();
	for_each_front(front) {
		browser = page__open(browser, page__address(front, CAPTURE));
		expect_the_flame_graph_to_follow(browser);

		page__click(browser, page__point(browser, LANE_OF(2), MSEC(300)));
		EXPECT_CONTAINS("hog", page__text(browser, "#details .share"));
		page__expect_why(browser);
		expect_the_waker_during_the_wait(browser);
		page__press(browser, "Escape");

		/* All of the burst, and not the span in its middle. */
		page__choose(browser, "#tabs button", "Findings");
		page__choose(browser, "#body tr", "Page fault storm");
		EXPECT_CONTAINS("200ms page faults", page__text(browser, ".times"));
		page__expect_why(browser);
	}
	browser__close(browser);
}

TEST_HOST(page_keeps_its_place_in_its_address)
{
	struct browser *browser = NULL;

	write_troubles();
	for_each_front(front) {
		const char *shown;

		browser = page__open(browser, page__address(front, CAPTURE));
		page__press(browser, "ArrowDown");
		EXPECT_CONTAINS("db", page__text(browser, "#names .selected"));
		browser__shift_drag(browser, page__point(browser, LANE_OF(4), MSEC(50)),
				    page__point(browser, LANE_OF(4), MSEC(350)));
		page__press(browser, "f");
		page__choose(browser, "#tabs button", "Functions");
		page__expect_functions(browser);
		shown = page__text(browser, "#details, #range, #body");
		EXPECT_CONTAINS("170ms blocked", shown);

		browser__reload(browser);
		page__settle(browser);
		EXPECT_STREQ(shown, page__text(browser, "#details, #range, #body"));
		browser__eval(
			browser,
			"new Promise(done => { onpopstate = () => done(); history.go(-3); })");
		page__settle(browser);
		EXPECT_CONTAINS("db", page__text(browser, "#details h2"));
		EXPECT_EQ(MSEC(1000), browser__number(browser, SHOWN_NS));

		browser__eval(
			browser,
			"new Promise(done => { onpopstate = () => done(); location.hash ="
			"'from=9e9&to=x&tab=constructor&kind=7&order=__proto__&start=5&end=2&sort=:'; })");
		page__settle(browser);
		page__expect_totals(browser, CAPTURE);
	}
	browser__close(browser);
}

TEST_HOST(page_says_what_it_lacks)
{
	static const char trace[] =
		"7/8 1.000001: call 1010 main+0x10 (/a) => 2000 <i>+0x0 (/a)\n"
		"7/8 1.000004: return 2020 <i>+0x20 (/a) => 1015 main+0x15 (/a)\n";
	struct browser *browser = NULL;

	script__write(SCRIPT_LOSS);
	test__write_file("trace", trace, strlen(trace));
	WEFT_OK("import", "perf-script", "trace", "-o", "imported.data");
	story__write(story__new(1), "empty.data");
	for_each_front(front) {
		browser = page__open(browser, page__address(front, CAPTURE));
		EXPECT_STREQ("[[610000,660000]]",
			     json__text(browser__eval(browser, "roll.losses")));
		EXPECT_CONTAINS("Events were lost", page__text(browser, "#loss"));
		EXPECT_CONTAINS("record with -g", page__text(browser, "#body"));
		page__click(browser, page__point(browser, SH, US(630)));
		EXPECT_CONTAINS("unknown", page__text(browser, ".span"));

		page__open(browser,
			   test__format("%s#kind=calls", page__address(front, "imported.data")));
		EXPECT_CONTAINS("<i>", page__text(browser, ".frames div"));
		page__open(browser, page__address(front, "empty.data"));
		EXPECT_STREQ("No thread was recorded in this range.",
			     page__text(browser, "#absence"));
	}

	WEFT_OK("export", "-o", "part.html", "--from", "200us", "--tid", "101");
	page__open(browser, test__path("part.html"));
	EXPECT_STREQ("only --tid 101 --from 0.000200000", page__text(browser, "#part"));
	EXPECT_EQ(US(200), browser__number(browser, "address.place.from"));
	EXPECT_EQ(1, browser__number(browser, "roll.threads.size"));
	page__expect_why(browser);
	WEFT_OK("export", "-o", "none.html", "--tid", "9");
	page__open(browser, test__path("none.html"));
	EXPECT_STREQ("No thread in this range matches --tid 9.", page__text(browser, "#absence"));

	/* Ties are where two ways of rounding would part. */
	for (uint64_t ns = 125; ns < 5000 * NSEC_PER_SEC; ns = ns * 9 / 2 / 125 * 125 + 625)
		EXPECT_STREQ(format_duration(ns).text,
			     browser__string(browser, test__format("formatDuration(%llu)",
								   (unsigned long long)ns)));
	browser__close(browser);
}
