/* The front end on real captures, those of the manual, against the commands that it gives. */
#include <string.h>

#include "base/util.h"
#include "harness/page.h"

#define EXAMPLES TEST_SOURCE_DIR "/../docs/examples/"

static void expect_a_build_to_be_followed(struct browser *browser)
{
	const json_t *compiler = rows__at(WEFT_ROWS("ps", "--flat", (EXAMPLES "build.data")), 0);
	const int64_t task = row__int(compiler, "task");
	const double middle_ns = browser__number(
		browser,
		test__format("(({start, end}) => (start + end) / 2)(threadOf(%d))", (int)task));
	const struct point on_path = page__point(browser, "overview.criticalPath.lane", middle_ns);
	const char *name;

	page__expect_why(browser);
	EXPECT_EQ(
		rows__sum(WEFT_ROWS("why", "--causes", (EXAMPLES "build.data")), "total_ns"),
		browser__number(
			browser,
			"[...overview.criticalPath.stretches.values()].flat().reduce((ns, [from, to]) => ns + to - from, 0)"));

	page__fill(browser, "#filter", row__str(compiler, "name"));
	browser__hover(browser,
		       page__point(browser, test__format("roll.threads.get(%d)", (int)task),
				   middle_ns));
	EXPECT_CONTAINS("-quiet", page__text(browser, "#tip"));
	EXPECT_CONTAINS("started by gcc", page__text(browser, "#tip"));
	page__choose(browser, "#names .thread", row__str(compiler, "name"));
	EXPECT_CONTAINS(test__format("It lived %s",
				     browser__string(browser,
						     test__format("formatDuration(%lld)",
								  (long long)row__int(compiler,
										      "life_ns")))),
			page__text(browser, ".about"));
	page__press(browser, "/");
	page__press(browser, "Escape");

	/* What is outlined is what is described. */
	page__click(browser, on_path);
	EXPECT_EQ(task, browser__number(browser, "address.place.task"));
	EXPECT_TRUE(json_is_true(browser__eval(
		browser,
		"selection.piece.start == timeline.marked.start && selection.piece.end == timeline.marked.end")));
	page__choose(browser, "#details button", "Next process");
	name = page__text(browser, "#details h2");
	EXPECT_EQ(0, strncmp(name, "gcc ", strlen("gcc ")));
	page__press(browser, "f");
	EXPECT_FALSE(strstr(page__text(browser, "#names .name"), "ld "));
}

TEST_HOST(page_follows_a_build)
{
	struct browser *browser = NULL;

	for (enum front front = 0; front < FRONTS; front++) {
		browser = page__open(browser, page__address(front, EXAMPLES "build.data"));
		expect_a_build_to_be_followed(browser);
	}
	browser__close(browser);
}

static void choose_kind(struct browser *browser, const char *kind)
{
	browser__eval(browser,
		      test__format("field('kind').value = '%s'; byId('kind').onchange()", kind));
	page__settle(browser);
}

static void expect_the_tables(struct browser *browser)
{
	static const char *const tabs[] = { "Threads", "Processes", "Requests", "Endpoints",
					    "Syscalls" };

	for (size_t i = 0; i < ARRAY_SIZE(tabs); i++) {
		page__choose(browser, "#tabs button", tabs[i]);
		page__expect_table(browser);
	}
	page__choose(browser, "th button", "P99");
	page__expect_table(browser);
	page__choose(browser, "#body tbody tr", "");
	EXPECT_CONTAINS("accept(127.0.0.1:8000), whose result was not seen",
			page__text(browser, ".call"));
	page__choose(browser, "#tabs button", "Endpoints");
	page__choose(browser, "#body tbody tr", "");
	EXPECT_EQ(row__int(rows__at(WEFT_ROWS("requests", "--endpoints", (EXAMPLES "shop.data")),
				    0),
			   "max_ns"),
		  browser__number(browser, "selection.times.answer.times.reduce((a, b) => a + b)"));
	page__press(browser, "Escape");
}

TEST_HOST(page_has_the_figures_of_the_command_line)
{
	static const char *const kinds[] = { "on-cpu", "off-cpu", "wall" };
	struct browser *browser = NULL;

	for (enum front front = 0; front < FRONTS; front++) {
		browser = page__open(browser, page__address(front, EXAMPLES "shop.data"));
		expect_the_tables(browser);
		page__choose(browser, "#tabs button", "Functions");
		page__choose(browser, ".finding button", "Show the worst");
		page__expect_why(browser);
		page__press(browser, "Escape");
		page__press(browser, "s");
		for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
			choose_kind(browser, kinds[i]);
			page__expect_functions(browser);
		}
	}
	page__expect_table(browser);
	page__choose(browser, "#tabs button", "Requests");
	page__choose(browser, "#body tbody tr", "");
	EXPECT_CONTAINS("--request", page__text(browser, ".why .command"));
	page__expect_why(browser);

	/* A range of all threads gets the why of the busiest. */
	page__press(browser, "Escape");
	page__press(browser, "r");
	EXPECT_CONTAINS("The thread that slept least in this range is redis-server",
			page__text(browser, "#details"));
	page__expect_why(browser);

	page__open(browser, page__address(FRONT_VIEW, EXAMPLES "go.data"));
	page__choose(browser, ".finding button", "Show the worst");
	EXPECT_CONTAINS("--goroutine", page__text(browser, ".why .command"));
	page__expect_why(browser);
	browser__close(browser);
}

TEST_HOST(viewer_compares_two_captures)
{
	const char *before = EXAMPLES "redis.data", *after = EXAMPLES "shop.data";
	struct browser *browser = page__open(NULL, START_VIEWER(before, after).address);
	const json_t *range = rows__find_str(WEFT_ROWS("diff", before, after), "name", "wall");

	page__choose(browser, "#tabs button", "Comparison");
	EXPECT_STREQ(WEFT_OK("diff", before, after)->out, page__text(browser, "#body pre"));
	page__choose(browser, "#tabs button", "Changes");
	EXPECT_EQ(
		row__int(range, "change_ns"),
		browser__number(
			browser,
			"recordsOf(pane.question.answer.table).find(row => row.name == 'wall').change_ns"));
	page__choose(browser, "#tabs button", "Flame diff");
	EXPECT_EQ(rows__sum(WEFT_ROWS("report", before), "total_ns"),
		  browser__number(browser, "pane.flame.root.before"));
	EXPECT_GT(strlen(page__text(browser, ".frames .more")), 0);
	browser__close(browser);
}
