/* The front end of web/page/ in a browser: an exported page, or weft view. */
#ifndef WEFT_TESTS_PAGE_H
#define WEFT_TESTS_PAGE_H

#include "harness/browser.h"

#define PAGE "page.html"

enum front {
	FRONT_PAGE,
	FRONT_VIEW,
	FRONTS,
};

struct viewer {
	struct command *command;
	const char *address;
};

/* "weft view --no-open ARGUMENTS...", once it has printed its address. */
#define START_VIEWER(...) viewer__start(ARGV(test__built("weft"), "view", "--no-open", __VA_ARGS__))
struct viewer viewer__start(const char *const argv[]);
/* Requires that it ends well. */
void viewer__stop(struct viewer viewer);

/* The address at which a capture shows. A viewer runs until the test ends. */
const char *page__address(enum front front, const char *capture);

/*
 * These, and all that give input, return once the page has every answer that it asked for. The first
 * opens a browser if it is given NULL.
 */
struct browser *page__open(struct browser *browser, const char *address);
void page__settle(struct browser *browser);
void page__click(struct browser *browser, struct point at);
void page__press(struct browser *browser, const char *key);
/* Clicks the first element that matches a selector and has that text in it. */
void page__choose(struct browser *browser, const char *selector, const char *text);
/* Types into an input in place of what it has. */
void page__fill(struct browser *browser, const char *selector, const char *text);

/* Of all elements that match, a line each. */
const char *page__text(struct browser *browser, const char *selector);
/* Where a time since the start is drawn. The expression yields the row's Lane. */
struct point page__point(struct browser *browser, const char *lane, double ns);
#define LANE_OF(task) "roll.threads.get(" #task ")"

/* Each runs the command that the page gives beside what it shows, and holds the two together. */
void page__expect_why(struct browser *browser);
void page__expect_table(struct browser *browser);
void page__expect_functions(struct browser *browser);

/* The totals of all threads, the summary and the flame graph, against weft report. */
void page__expect_totals(struct browser *browser, const char *capture);

#endif
