/* The pages of weft top, and the keys that move among them. */
#ifndef WEFT_UI_TOP_SCREEN_H
#define WEFT_UI_TOP_SCREEN_H

#include "analysis/live/activity_rows.h"
#include "ui/top/terminal.h"

/* What a key asks of the caller. */
enum top_request {
	TOP_GO_ON,
	TOP_SAVE,
	TOP_QUIT,
};

struct top_screen;

/* The terminal, and what the view points at, outlive the screen. The interval may change. */
int top_screen__new(struct terminal *terminal, const struct activity_view *view,
		    struct top_screen **screen);
void top_screen__delete(struct top_screen *screen);

int top_screen__draw(struct top_screen *screen);

/* Draw the screen before each key, since a key acts on what is shown. */
enum top_request top_screen__press(struct top_screen *screen, int key);

#endif
