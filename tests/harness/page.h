/* The page of weft export --format html, in a browser. */
#ifndef WEFT_TESTS_PAGE_H
#define WEFT_TESTS_PAGE_H

#include "harness/browser.h"

#define PAGE "page.html"

/* Exports weft.data, and opens that. */
struct browser *page__open(void);
const char *page__text(struct browser *browser, const char *id);
/* Where the middle of a piece is drawn. The expression yields its Spot. */
struct point page__point(struct browser *browser, const char *spot);
/* Each row's pieces, the totals, the summary and the flame graph, against weft report. */
void page__expect_totals(struct browser *browser);

#endif
