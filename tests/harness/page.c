#include "harness/page.h"

#include <signal.h>
#include <string.h>

#include "model/task.h"

#define ALL(selector) "[...document.querySelectorAll(`" selector "`)]"

/* Of the causes, weft why prints so many. */
#define CAUSES_PRINTED "8"

struct viewer viewer__start(const char *const argv[])
{
	struct command *command = command__start(argv);
	char *output = command__await_output(command, "\n");

	return (struct viewer){ command, strsep(&output, "\n") };
}

void viewer__stop(struct viewer viewer)
{
	ASSERT_EQ(0, kill(viewer.command->pid, SIGINT));
	command__require_success(command__wait(viewer.command));
}

const char *page__address(enum front front, const char *capture)
{
	static int pages;
	const char *path = test__path(test__format("%d-" PAGE, ++pages));

	if (front == FRONT_VIEW)
		return START_VIEWER(capture).address;
	WEFT_OK("export", "-o", path, capture);
	return path;
}

void page__settle(struct browser *browser)
{
	browser__eval(
		browser,
		"new Promise(done => (function look() {"
		"  requestAnimationFrame(() => document.body.getAttribute('aria-busy') == 'true' ? look() : done());"
		"})())");
}

struct browser *page__open(struct browser *browser, const char *address)
{
	if (browser)
		browser__load(browser, address);
	else
		browser = browser__open(address);
	page__settle(browser);
	return browser;
}

void page__click(struct browser *browser, struct point at)
{
	browser__click(browser, at);
	page__settle(browser);
}

void page__press(struct browser *browser, const char *key)
{
	browser__press(browser, key);
	page__settle(browser);
}

void page__choose(struct browser *browser, const char *selector, const char *text)
{
	page__click(browser,
		    browser__locate(
			    browser,
			    test__format(ALL("%s") ".find(each => each.textContent.includes(`%s`))",
					 selector, text)));
}

void page__fill(struct browser *browser, const char *selector, const char *text)
{
	browser__eval(
		browser,
		test__format(
			"(input => { input.focus(); input.select(); })(document.querySelector(`%s`))",
			selector));
	browser__type(browser, text);
	page__settle(browser);
}

const char *page__text(struct browser *browser, const char *selector)
{
	return browser__string(
		browser,
		test__format(
			ALL("%s") ".filter(each => !each.hidden).map(each => each.textContent).join('\\n')",
			selector));
}

struct point page__point(struct browser *browser, const char *lane, double ns)
{
	const json_t *point = browser__eval(
		browser,
		test__format(
			"(({x, y, width}, {from, to}) => [x + (%f - from) / (to - from) * width, y + rows.yOf(%s) + ROW / 2])"
			"(byId('canvas').getBoundingClientRect(), address.place)",
			ns, lane));

	ASSERT_TRUE(json_is_number(json_array_get(point, 1)));
	return (struct point){ json_number_value(json_array_get(point, 0)),
			       json_number_value(json_array_get(point, 1)) };
}

/* With one blank between words, since a terminal's text is wrapped and aligned. */
static const char *run_shown(struct browser *browser, const char *where, const char *more)
{
	const char *command = page__text(browser, test__format("%s .command code", where));

	return command__require_success(
		       SHELL_LINE(test__format("set -o pipefail; %s %s | tr -s ' \\n' ' '", command,
					       more)))
		->out;
}

static void expect_each_in(const char *output, json_t *texts)
{
	EXPECT_GT(json_array_size(texts), 0);
	rows__for_each(text, texts)
		EXPECT_CONTAINS(json_string_value(text), output);
}

void page__expect_why(struct browser *browser)
{
	expect_each_in(
		run_shown(browser, ".why", ""),
		browser__eval(
			browser,
			"[..." ALL(".why .sentence, .why .weight, .why pre") ", ..." ALL(
				".why .share") ".slice(0, " CAUSES_PRINTED ")]"
					       ".map(each => each.textContent.replace(/\\s+/g, ' ').trim())"));
}

void page__expect_table(struct browser *browser)
{
	const json_t *shown = browser__eval(
		browser,
		ALL("#body tbody tr") ".map(row => [...row.children].map(cell => cell.textContent).join(' ')).join(' ').replace(/ +/g, ' ')");

	EXPECT_GT(json_string_length(shown), 0);
	EXPECT_CONTAINS(json_string_value(shown), run_shown(browser, "#pane", "--limit 0"));
}

/* A page shares out the time of samples in reals, so each stack may be off by a nanosecond. */
void page__expect_functions(struct browser *browser)
{
	const json_t *shown = browser__eval(browser, "recordsOf(pane.question.answer.table)");
	const char *command = page__text(browser, "#pane .command code");
	json_t *printed = rows__parse(
		command__require_success(SHELL_LINE(test__format("%s --json", command)))->out);
	const double slack_ns = 1000;

	EXPECT_GT(rows__count(printed), 0);
	rows__for_each(row, printed) {
		const json_t *named = rows__with_str(shown, "function", row__str(row, "function"));
		const json_t *same = rows__count(named) > 1 ?
					     rows__find_str(named, "file", row__str(row, "file")) :
					     rows__only(named);

		EXPECT_NEAR(row__int(row, "self_ns"), json_number_value(row__get(same, "self_ns")),
			    slack_ns);
		EXPECT_NEAR(row__int(row, "total_ns"),
			    json_number_value(row__get(same, "total_ns")), slack_ns);
	}
}

void page__expect_totals(struct browser *browser, const char *capture)
{
	const json_t *threads = WEFT_ROWS("report", "--by", "thread", capture);
	const json_t *totals = browser__eval(browser, "overview.times.answer.times");

	for (enum state state = 0; state < STATE_IDLE; state++)
		EXPECT_EQ(rows__sum(threads, test__format("%s_ns", state__name(state))),
			  json_number_value(json_array_get(totals, state)));
	EXPECT_EQ(rows__sum(threads, "total_ns"),
		  browser__number(browser, "pane.flame.root.after"));
	page__choose(browser, "#tabs button", "Summary");
	EXPECT_STREQ(WEFT_OK("report", capture)->out, page__text(browser, "#body pre"));
	page__choose(browser, "#tabs button", "Flame graph");
}
