#include "harness/page.h"

#include "model/task.h"

struct browser *page__open(void)
{
	WEFT_OK("export", "-o", PAGE);
	return browser__open(test__path(PAGE));
}

const char *page__text(struct browser *browser, const char *id)
{
	return browser__string(browser, test__format("byId('%s').textContent", id));
}

struct point page__point(struct browser *browser, const char *spot)
{
	browser__eval(browser, test__format("void (window.spot = %s)", spot));
	browser__locate(browser, "byId('canvas')");
	return (struct point){
		browser__number(browser, "byId('canvas').getBoundingClientRect().x + GUTTER +"
					 "((spot.start + spot.end) / 2 - timeline.from) /"
					 "(timeline.to - timeline.from) * timeline.plotWidth"),
		browser__number(browser, "byId('canvas').getBoundingClientRect().y +"
					 "timeline.yOf(spot.lane) + ROW / 2"),
	};
}

void page__expect_totals(struct browser *browser)
{
	const json_t *threads = WEFT_ROWS("report", "--by", "thread");
	const json_t *totals = browser__eval(browser, "capture.totals");
	const json_t *lanes = browser__eval(
		browser, "Object.fromEntries(threadLanes.map(l => [l.thread.task, l.times]))");
	size_t found = 0;

	rows__for_each(row, (json_t *)threads) {
		const json_t *times =
			json_object_get(lanes, test__format("%d", (int)row__int(row, "task")));

		found += times != NULL;
		for (enum state state = 0; times && state < STATE_IDLE; state++)
			ASSERT_EQ(row__int(row, test__format("%s_ns", state__name(state))),
				  json_number_value(json_array_get(times, state)));
	}
	EXPECT_GT(found, 0);
	EXPECT_EQ(json_object_size(lanes), found);
	for (enum state state = 0; state < STATE_IDLE; state++)
		EXPECT_EQ(rows__sum(threads, test__format("%s_ns", state__name(state))),
			  json_number_value(json_array_get(totals, state)));
	EXPECT_EQ(rows__sum(threads, "total_ns"),
		  browser__number(browser, "capture.flames[0].total"));
	EXPECT_STREQ(WEFT_OK("report")->out, page__text(browser, "report"));
}
