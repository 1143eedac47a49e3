/*
 * A file or an address open in headless Chromium, which is found on PATH. An error or a warning on the
 * console, an uncaught exception, or a request for anything but what is at or under that address
 * fails the test.
 */
#ifndef WEFT_TESTS_BROWSER_H
#define WEFT_TESTS_BROWSER_H

#include "harness/rows.h"

#define BROWSER_WIDTH  1280
#define BROWSER_HEIGHT 720

struct browser;

/* In pixels of the window. */
struct point {
	double x, y;
};

/* Returns once the file has loaded. The path is absolute, or is an http address. */
struct browser *browser__open(const char *path);
/* Loads another file in place of the first, which is cheaper than another browser. */
void browser__load(struct browser *browser, const char *path);
void browser__reload(struct browser *browser);
void browser__close(struct browser *browser);

void browser__prefer_dark(struct browser *browser, bool dark);

/* The value of a JavaScript expression, or of the promise that it yields. Undefined is null. */
json_t *browser__eval(struct browser *browser, const char *expression);
const char *browser__string(struct browser *browser, const char *expression);
double browser__number(struct browser *browser, const char *expression);

/* Scrolls the element that an expression yields into view, and returns its middle. */
struct point browser__locate(struct browser *browser, const char *expression);

/* Real input. Each returns once the page has handled it and has drawn a frame. */
void browser__hover(struct browser *browser, struct point at);
void browser__click(struct browser *browser, struct point at);
void browser__drag(struct browser *browser, struct point from, struct point to);
void browser__shift_drag(struct browser *browser, struct point from, struct point to);
/* A negative delta is away from the user. */
void browser__wheel(struct browser *browser, struct point at, double delta);
/* A key as KeyboardEvent.key names it. One of a single character also types it. */
void browser__press(struct browser *browser, const char *key);
void browser__type(struct browser *browser, const char *text);

#endif
