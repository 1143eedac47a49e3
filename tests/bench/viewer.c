/*
 * How quickly weft view answers in Chromium, and in how much memory, beside one replay of the same
 * capture. A time runs from the input to the frame that shows its answer.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "harness/page.h"

#define CAPTURE "weft.data"
#define DIVES	5 /* from the whole capture down to single spans, each at another place */
#define ZOOMS	12
#define CLICKS	4

#define FIRST_PICTURE_MS_MAX 2000
#define ANSWER_MS_MAX	     200
#define MEMORY_MB_MAX	     512

/* Yields the milliseconds from the next such event until the condition holds in a frame. */
#define STOPWATCH                                                                                       \
	"window.until = holds => new Promise(done => (function look() {"                                \
	"  requestAnimationFrame(() => !isStale && holds() ? done(performance.now()) : look()); })());" \
	"window.timed = (type, ...conditions) => new Promise(done => addEventListener(type, () => {"    \
	"  const start = performance.now();"                                                            \
	"  Promise.all(conditions.map(holds => until(holds).then(end => end - start))).then(done);"     \
	"}, { once: true }));"                                                                          \
	"window.isDrawn = () => rows.inView(0).every(lane => loader.suffices(lane.loaded,"              \
	"  (address.place.to - address.place.from) / byId('canvas').clientWidth));"                     \
	"window.isSharp = () => isDrawn() && rows.inView(0).every(lane => !lane.loaded.coarse); 0"

/* Prints the most that a process and its children have had, with shared pages counted once. */
#define WATCH_MEMORY                                                                                \
	"while [ -e /proc/$0 ] && [ ! -e stop ]; do"                                                \
	"  for pid in $0 $(cat /proc/$0/task/$0/children); do echo /proc/$pid/smaps_rollup; done |" \
	"    xargs cat 2>/dev/null | awk '/^Pss:/ { kb += $2 } END { print kb }'; sleep 0.25;"      \
	"done | sort -n | tail -n 1; rm stop"

struct series {
	double ms[DIVES * ZOOMS];
	size_t count;
};

static int by_value(const void *left, const void *right)
{
	return COMPARE(*(const double *)left, *(const double *)right);
}

static double report(const char *what, struct series *series)
{
	qsort(series->ms, series->count, sizeof(double), by_value);
	printf("%-28s %6.0f ms at the median of %zu, at most %.0f\n", what,
	       series->ms[series->count / 2], series->count, series->ms[series->count - 1]);
	return series->ms[series->count / 2];
}

static void take_times(struct browser *browser, struct series series[static 2])
{
	const json_t *times = browser__eval(browser, "times");

	for (size_t i = 0; i < 2; i++)
		series[i].ms[series[i].count++] = json_number_value(json_array_get(times, i));
}

static double ms_since(uint64_t start_ns)
{
	return (double)(clock_ns(CLOCK_MONOTONIC) - start_ns) / 1e6;
}

static void dive(struct browser *browser, double x, struct series zooms[static 2],
		 struct series clicks[static 2])
{
	const struct point at = {
		x, page__point(browser, "rows.lanes.find(lane => lane.thread)", 0).y
	};

	for (int i = 0; i < ZOOMS; i++) {
		browser__eval(browser, "void (window.times = timed('wheel', isDrawn, isSharp))");
		browser__wheel(browser, at, -300);
		take_times(browser, zooms);
	}
	for (int i = 0; i < CLICKS; i++) {
		browser__eval(
			browser,
			"void (window.times = timed('pointerup', () => selection.span.answer || selection.times.answer, () => selection.why.answer))");
		browser__click(browser, (struct point){ x + 20 * i, at.y + 20 * i });
		take_times(browser, clicks);
		page__settle(browser);
	}
	page__press(browser, "Escape");
	browser__press(browser, "0");
	browser__eval(browser, "until(isSharp)");
}

static void measure(const char *events, const char *tasks)
{
	struct series zooms[2] = { 0 }, clicks[2] = { 0 };
	struct browser *browser;
	struct command *watcher;
	struct viewer viewer;
	double first_ms, memory_mb;
	uint64_t start_ns;

	test__write_file("blank.html", "", 0);
	browser = browser__open(test__path("blank.html"));
	test__set_timeout(900);
	RUN_OK(test__built("tests/bench/generate"), CAPTURE, events, tasks);
	WEFT_OK("seal");
	start_ns = clock_ns(CLOCK_MONOTONIC);
	WEFT_OK("report", "--by", "cpu");
	printf("%-28s %6.0f ms\n", "one replay, by weft report", ms_since(start_ns));

	start_ns = clock_ns(CLOCK_MONOTONIC);
	viewer = START_VIEWER(CAPTURE);
	watcher = command__start(
		ARGV("sh", "-c", (WATCH_MEMORY), test__format("%d", viewer.command->pid)));
	browser__load(browser, viewer.address);
	browser__eval(browser, STOPWATCH);
	browser__eval(
		browser,
		"until(() => rows.inView(0).some(lane => lane.thread && lane.strip?.length))");
	first_ms = ms_since(start_ns);
	printf("%-28s %6.0f ms\n", "the first picture", first_ms);
	browser__eval(browser, "until(() => roll.isComplete && isDrawn())");
	printf("%-28s %6.0f ms\n", "all of it", ms_since(start_ns));
	page__settle(browser);
	printf("%-28s %6.0f ms\n", "findings and flame graph", ms_since(start_ns));

	for (int i = 0; i < DIVES; i++)
		dive(browser, 250 + 125 * i, zooms, clicks);
	test__write_file("stop", "", 0);
	memory_mb = strtod(command__wait(watcher)->out, NULL) * 1024 / 1e6;
	browser__close(browser);
	viewer__stop(viewer);

	EXPECT_LT(first_ms, FIRST_PICTURE_MS_MAX);
	EXPECT_LT(report("a zoom, drawn", &zooms[0]), ANSWER_MS_MAX);
	report("and to the pixel", &zooms[1]);
	EXPECT_LT(report("a click, described", &clicks[0]), ANSWER_MS_MAX);
	report("and with its why", &clicks[1]);
	printf("%-28s %6.0f MB\n", "the server, with its jobs", memory_mb);
	EXPECT_LT(memory_mb, MEMORY_MB_MAX);
}

TEST(a_hundred_million_events_of_200_threads)
{
	measure("100000000", "200");
}

TEST(ten_million_events_of_10000_threads)
{
	measure("10000000", "10000");
}

TEST(a_hundred_million_events_of_10000_threads)
{
	measure("100000000", "10000");
}
