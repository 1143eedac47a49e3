#include <stdio.h>

#include "analysis/strips.h"
#include "harness/page.h"
#include "output/page_tables.h"
#include "unit/script.h"

#define SHOWN_NS  "timeline.to - timeline.from"
#define SH_AT(us) "threadLanes.find(lane => lane.thread.tid == 101).at(" #us "e3)"

static void expect_zoom_and_pan(struct browser *browser)
{
	const struct point at = page__point(browser, SH_AT(700));
	double from;

	EXPECT_EQ(US(1000), browser__number(browser, SHOWN_NS));
	browser__wheel(browser, at, -300);
	EXPECT_LT(browser__number(browser, SHOWN_NS), US(500));
	EXPECT_NEAR(at.x, page__point(browser, SH_AT(700)).x, 3);
	browser__drag(browser, at, (struct point){ at.x + 100, at.y });
	EXPECT_NEAR(at.x + 100, page__point(browser, SH_AT(700)).x, 3);

	from = browser__number(browser, "timeline.from");
	browser__press(browser, "d");
	EXPECT_GT(browser__number(browser, "timeline.from"), from);
	browser__press(browser, "0");
	EXPECT_EQ(US(1000), browser__number(browser, SHOWN_NS));
	browser__press(browser, "w");
	EXPECT_CONTAINS("667", page__text(browser, "range"));
}

/* The color in the middle of a piece. */
static const char *pixel(struct browser *browser, const char *spot)
{
	const struct point at = page__point(browser, spot);

	return browser__string(
		browser, test__format("(({x, y}) => byId('canvas').getContext('2d').getImageData("
				      "%f - x, %f - y, 1, 1).data.join())"
				      "(byId('canvas').getBoundingClientRect())",
				      at.x + 8, at.y + 5));
}

TEST(page_zooms_and_explains_a_wait)
{
	struct browser *browser;

	script__write(SCRIPT_IO);
	browser = page__open();
	page__expect_totals(browser);
	EXPECT_STREQ("", page__text(browser, "cuts"));
	EXPECT_EQ(0, browser__number(browser, "byId('loss').offsetHeight"));
	EXPECT_CONTAINS("blocked", page__text(browser, "legend"));
	EXPECT_STREQ("232,102,61,255", pixel(browser, SH_AT(700)));
	EXPECT_STREQ("=\"\\x1b,\\x0a\\xff\\xe2\\x82",
		     browser__string(browser, SH_AT(0) ".lane.label"));

	browser__click(browser, page__point(browser, SH_AT(700)));
	EXPECT_CONTAINS("200µs blocked in fsync(/data/journal) on nvme0n1",
			page__text(browser, "details"));
	EXPECT_CONTAINS("Woken bythe interrupt", page__text(browser, "details"));
	expect_zoom_and_pan(browser);

	script__write(SCRIPT_LOSS);
	WEFT_OK("export", "-o", "loss.html", "--from", "200us", "--tid", "101");
	browser__load(browser, test__path("loss.html"));
	EXPECT_STREQ("[[610000,660000]]", json__text(browser__eval(browser, "capture.losses")));
	EXPECT_GT(browser__number(browser, "byId('loss').offsetHeight"), 0);
	EXPECT_EQ(US(200), browser__number(browser, "timeline.from"));
	EXPECT_EQ(1, browser__number(browser, "threadLanes.length"));
	browser__close(browser);
}

TEST(page_names_cannot_end_their_script)
{
	struct strbuf out = { 0 };

	page__add_name(&out, "</script><!--\033\377");
	EXPECT_STREQ("\"\\u003c/script>\\u003c!--\\\\x1b\\\\xff\"", strbuf__text(&out));
	strbuf__free(&out);
}

TEST(page_names_have_a_limit)
{
	struct page_tables tables = { 0 };
	struct strbuf out = { 0 };
	char name[256];

	for (int i = 0; i < 20000; i++) {
		snprintf(name, sizeof(name), "%0250d", i);
		page_tables__name(&tables, name);
	}
	EXPECT_TRUE(tables.overflowed);
	EXPECT_EQ(0, page_tables__write(&tables, &out));
	EXPECT_LT(out.size, 4 << 20);
	page_tables__clear(&tables);
	strbuf__free(&out);
}

TEST(page_strips_merge_only_short_spans)
{
	struct strips strips = { .budget = 200 };
	uint64_t now_ns = 0, user_ns = 0, spans = 0, sleeps = 0;

	ASSERT_EQ(0, strips__add_rows(&strips, 1));
	for (int i = 1; i <= 10000; i++) {
		const struct piece piece = { .state = i % 2000 ? i % 2 : STATE_SLEEP, .stack = i };
		const uint64_t ns = piece.state == STATE_SLEEP ? NSEC_PER_SEC : 100;

		ASSERT_EQ(0, strips__add(&strips, 0, now_ns, now_ns + ns, &piece));
		ASSERT_LE(strips.weight, strips.budget);
		now_ns += ns;
	}
	vec__for_each(&strips.rows.items[0].pieces, piece) {
		user_ns += piece->times.ns[STATE_USER];
		spans += piece->spans;
		sleeps += piece->spans == 1 && piece->state == STATE_SLEEP;
	}
	EXPECT_GT(strips.grain_ns, 0);
	EXPECT_EQ(4995 * 100, user_ns);
	EXPECT_EQ(10000, spans);
	EXPECT_EQ(5, sleeps);
	strips__clear(&strips);
}
