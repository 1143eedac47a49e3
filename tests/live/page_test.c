/* The exported page and weft view, on what is recorded here and on captures too large for a page. */
#include <sched.h>
#include <string.h>

#include "harness/page.h"
#include "live/live.h"

#define MARKUP "<!--<script>\033\377"

/* The shell's longest wait is for its child, however busy the machine. */
#define WAIT_FOR_CHILD                                                                      \
	"(strip => Array.from({ length: strip.length }, (_, i) => new Piece(strip, i))"     \
	".filter(piece => piece.call == 'wait4').sort((a, b) => b.ns - a.ns)[0])(" LANE_OF( \
		1) ".strip)"

TEST_HOST(page_follows_a_recorded_command)
{
	struct browser *browser = NULL;

	RUN_OK("cp", "/bin/sleep", MARKUP);
	RECORD("-g", "--", "sh", "-c", "\"$0\" 0.3; : '</script><img src=x>'", test__path(MARKUP));
	for (enum front front = 0; front < FRONTS; front++) {
		browser = page__open(browser, page__address(front, CAPTURE));
		page__expect_totals(browser, CAPTURE);
		page__expect_why(browser);
		EXPECT_CONTAINS("</script><img src=x>", page__text(browser, "#title"));

		page__click(
			browser,
			page__point(browser, LANE_OF(1),
				    browser__number(
					    browser,
					    "(({start, end}) => (start + end) / 2)(" WAIT_FOR_CHILD
					    ")")));
		EXPECT_CONTAINS("Woken by <!--<script>\\x1b\\xff", page__text(browser, ".waker"));
		EXPECT_CONTAINS("do_wait", page__text(browser, "#details > .stack"));
		EXPECT_CONTAINS("do_exit", page__text(browser, "#details > .stack"));
		page__press(browser, "g");
		EXPECT_CONTAINS("do_exit", page__text(browser, "#details > .stack"));
		EXPECT_CONTAINS("<!--<script>", page__text(browser, ".frames div"));
		page__choose(browser, "#tabs button", "Processes");
		page__expect_table(browser);
		EXPECT_EQ(0, browser__number(browser, "document.images.length"));
	}
	browser__close(browser);
}

TEST_HOST(page_has_every_span_that_fits_and_says_what_does_not)
{
	struct browser *browser;
	const char *page;
	size_t size;

	RUN_OK(test__built("tests/bench/generate"), CAPTURE, "700000", "20", "2");
	browser = page__open(NULL, page__address(FRONT_PAGE, CAPTURE));
	EXPECT_EQ(0, browser__number(browser, "documentData.page.threadGrain"));

	RUN_OK(test__built("tests/bench/generate"), CAPTURE, "2500000", "3000");
	page = page__address(FRONT_PAGE, CAPTURE);
	test__read_file(page, &size);
	EXPECT_LT(size, 20000000);
	page__open(browser, page);
	EXPECT_CONTAINS("were merged", page__text(browser, "#cuts"));
	EXPECT_CONTAINS("only 2,000 of 3,000 threads", page__text(browser, "#cuts"));
	rows__for_each(row, WEFT_ROWS("report", "--by", "thread", "--limit", "3"))
		EXPECT_EQ(
			row__int(row, "sleep_ns"),
			browser__number(
				browser,
				test__format(
					"timesOfPart(source.lanes({ task: %d }), capture.from, capture.to).times[RUNNABLE + 1]",
					(int)row__int(row, "task"))));
	page__expect_totals(browser, CAPTURE);
	browser__close(browser);
}

#define FIRST_THREAD "rows.lanes.find(lane => lane.thread)"

TEST_HOST(viewer_shows_a_large_capture_from_its_index_down_to_one_syscall)
{
	struct browser *browser;
	const json_t *thread, *drawn;
	int task;

	RUN_OK(test__built("tests/bench/generate"), CAPTURE, "4000000", "200", "2");
	WEFT_OK("seal");
	browser = page__open(NULL, page__address(FRONT_VIEW, CAPTURE));
	task = (int)browser__number(browser, FIRST_THREAD ".thread.task");
	thread = rows__only(
		WEFT_ROWS("report", "--by", "thread", "--task", test__format("%d", task)));
	drawn = browser__eval(browser,
			      "timesOfPart([" FIRST_THREAD "], capture.from, capture.to).times");
	EXPECT_TRUE(json_is_false(browser__eval(browser, FIRST_THREAD ".loaded.replayed")));
	EXPECT_EQ(row__int(thread, "user_ns"), json_number_value(json_array_get(drawn, 0)));
	EXPECT_EQ(row__int(thread, "kernel_ns"), json_number_value(json_array_get(drawn, 1)));

	page__choose(browser, "#tabs button", "Syscalls");
	page__choose(browser, "#body tbody tr", "");
	page__expect_why(browser);
	page__press(browser, "n");
	EXPECT_CONTAINS(" running in syscall_0", page__text(browser, ".span"));
	EXPECT_CONTAINS(test__format("= 1, in %s", page__text(browser, "#body td:nth-child(7)")),
			page__text(browser, ".call"));
	page__press(browser, "f");
	EXPECT_EQ(0, browser__number(browser, "roll.threads.get(address.place.task).loaded.grain"));
	browser__close(browser);
}

TEST_HOST(page_and_viewer_work_in_firefox)
{
	const char *script = TEST_SOURCE_DIR "/viewers/in_firefox.py";
	const char *capture = TEST_SOURCE_DIR "/../docs/examples/shop.data";
	const json_t *finding = rows__at(WEFT_ROWS("report", "--by", "finding", capture), 0);
	json_t *shown;

	/* It calls its makers, whatever it is told. */
	live__require_root();
	ASSERT_EQ(0, unshare(CLONE_NEWNET));
	RUN_OK("ip", "link", "set", "lo", "up");
	test__set_timeout(180);
	shown = rows__parse(RUN_OK("/usr/bin/python3", script,
				   test__format("file://%s", page__address(FRONT_PAGE, capture)),
				   page__address(FRONT_VIEW, capture))
				    ->out);
	EXPECT_EQ(FRONTS, rows__count(shown));
	rows__for_each(row, shown) {
		EXPECT_CONTAINS(row__str(finding, "summary"), row__str(row, "finding"));
		EXPECT_CONTAINS(row__str(row, "sentence"),
				SHELL_LINE(test__format("%s | tr '\\n' ' '",
							row__str(finding, "command")))
					->out);
		EXPECT_GT(strlen(row__str(row, "sentence")), 0);
		EXPECT_GT(row__int(row, "frames"), 3);
		EXPECT_GT(row__int(row, "colors"), 10);
	}
}
