#include "ui/top/screen.h"

#include <errno.h>
#include <stdio.h>

#include "text/tables/printer.h"

#define FILTER_SIZE 64
#define FOOTER_ROWS 2

enum page {
	PAGE_THREADS,
	PAGE_CPUS,
	PAGE_THREAD,
};

struct top_screen {
	struct terminal *terminal;
	struct activity_view view;
	enum page page;
	char filter[FILTER_SIZE];
	bool typing; /* into the filter */

	thread_choice_t choice;
	size_t cursor;		    /* in the choice */
	struct task_label selected; /* the thread under it */
	bool follows;  /* the cursor stays on that thread, wherever the order puts it */
	size_t first;  /* of the choice, on the screen */
	size_t scroll; /* of the other pages */

	/* A frame. Tables are printed as text into memory, and painted from there. */
	size_t row, end_row;
	size_t skip; /* rows that are scrolled away, and have yet to come */
	struct sink *sink;
	FILE *file;
	char *printed;
	size_t printed_size;
	struct strbuf text;
};

int top_screen__new(struct terminal *terminal, const struct activity_view *view,
		    struct top_screen **screen)
{
	struct top_screen *made = calloc(1, sizeof(*made));

	if (!made)
		return -ENOMEM;
	made->terminal = terminal;
	made->view = *view;
	snprintf(made->filter, sizeof(made->filter), "%s", view->filter);
	made->view.filter = made->filter;
	made->file = open_memstream(&made->printed, &made->printed_size);
	if (!made->file ||
	    printer__new(&(struct printer_opts){ PRINT_TEXT, made->file }, &made->sink)) {
		top_screen__delete(made);
		return -ENOMEM;
	}
	*screen = made;
	return 0;
}

void top_screen__delete(struct top_screen *screen)
{
	if (!screen)
		return;
	sink__delete(screen->sink);
	if (screen->file)
		fclose(screen->file);
	free(screen->printed);
	vec__free(&screen->choice);
	strbuf__free(&screen->text);
	free(screen);
}

static size_t rows_left(const struct top_screen *screen)
{
	return screen->end_row - MIN(screen->row, screen->end_row);
}

static void put(struct top_screen *screen, enum line_style style, const char *line)
{
	if (screen->skip) {
		screen->skip--;
		return;
	}
	if (rows_left(screen))
		terminal__paint(screen->terminal, screen->row, style, line);
	screen->row++;
}

static void put_text(struct top_screen *screen, enum line_style style)
{
	put(screen, style, strbuf__text(&screen->text));
	screen->text.size = 0;
}

/* Ends the table that the sink has, and paints it. Its titles are line 0. */
static int put_table(struct top_screen *screen, size_t marked_line)
{
	const int err = sink__end(screen->sink);
	char *line = screen->printed, *end;

	if (err)
		return err;
	for (size_t i = 0;
	     (end = memchr(line, '\n', (size_t)(screen->printed + screen->printed_size - line)));
	     i++) {
		*end = '\0';
		put(screen, !i ? LINE_BOLD : i == marked_line ? LINE_REVERSE : LINE_PLAIN, line);
		line = end + 1;
	}
	rewind(screen->file);
	return 0;
}

static int put_cpus(struct top_screen *screen, size_t most)
{
	const size_t count = screen->view.interval->cpus.count;
	int err = sink__begin(screen->sink, &activity_cpus);

	for (size_t cpu = 0; !err && cpu < MIN(count, most); cpu++)
		err = activity_view__cpu_row(&screen->view, cpu, screen->sink);
	if (!err)
		err = put_table(screen, 0);
	if (count > most)
		strbuf__printf(&screen->text, "        and %zu more: press c", count - most);
	put_text(screen, LINE_PLAIN);
	return err;
}

static void place_cursor(struct top_screen *screen, size_t rows)
{
	const thread_choice_t *choice = &screen->choice;

	for (size_t i = 0; screen->follows && i < choice->count; i++) {
		if (choice->items[i]->label.id == screen->selected.id)
			screen->cursor = i;
	}
	screen->cursor = MIN(screen->cursor, MAX(choice->count, 1) - 1);
	screen->selected = choice->count ? choice->items[screen->cursor]->label :
					   (struct task_label){ 0 };
	/* At the top, it shows whichever thread leads. */
	screen->follows = screen->cursor;

	screen->first = MIN(screen->first,
			    MIN(screen->cursor, choice->count - MIN(choice->count, rows)));
	if (screen->cursor >= screen->first + rows)
		screen->first = screen->cursor + 1 - rows;
}

static int put_threads(struct top_screen *screen)
{
	int err = activity_view__choose(&screen->view, &screen->choice);
	size_t rows;

	/* The CPUs get a quarter of the screen, and on a small one nothing. */
	if (!err && rows_left(screen) >= 10)
		err = put_cpus(screen, rows_left(screen) / 4);
	rows = MAX(rows_left(screen), 2) - 1;
	place_cursor(screen, rows);

	if (!err)
		err = sink__begin(screen->sink, &activity_threads);
	for (size_t i = screen->first; !err && i < MIN(screen->choice.count, screen->first + rows);
	     i++)
		err = activity_view__thread_row(&screen->view, screen->choice.items[i],
						screen->sink);
	if (!err)
		err = put_table(screen, screen->cursor - screen->first + 1);
	if (!screen->choice.count && *screen->filter)
		put(screen, LINE_PLAIN, "No thread matches the filter. Esc clears it.");
	return err;
}

static int put_ties(struct top_screen *screen, const struct thread_activity *thread,
		    enum tie_kind kind)
{
	static const char *const headings[TIE_KINDS] = {
		[TIE_WAITS_IN] = "WAITS ON",
		[TIE_WOKEN_BY] = "WOKEN BY",
		[TIE_CPU_HELD_BY] = "ITS CPU WAS HELD BY",
	};
	struct column columns[TIE_COLUMNS];
	struct table table = activity_ties;
	int err;

	memcpy(columns, table.columns, sizeof(columns));
	columns[TIE_COLUMNS - 1].title = headings[kind];
	table.columns = columns;

	put(screen, LINE_PLAIN, "");
	err = sink__begin(screen->sink, &table);
	for (size_t i = 0; !err && i < thread->tie_count; i++) {
		if (thread->ties[i].key.kind == kind)
			err = activity_view__tie_row(&screen->view, &thread->ties[i], screen->sink);
	}
	if (err)
		return err;
	return put_table(screen, 0);
}

static int put_thread(struct top_screen *screen)
{
	const struct thread_activity *thread = NULL;
	int err;

	vec__for_each(&screen->view.interval->threads, candidate) {
		if (candidate->label.id == screen->selected.id)
			thread = candidate;
	}
	if (thread)
		screen->selected = thread->label;
	strbuf__printf(&screen->text, "%s (tid %u, pid %u): %s", screen->selected.comm,
		       screen->selected.tid, screen->selected.pid,
		       thread && !thread->ended ? state__name(thread->state) : "ended");
	if (thread && thread->times.ns[STATE_UNKNOWN])
		strbuf__printf(&screen->text, "; %s of its time is unknown",
			       format_duration(thread->times.ns[STATE_UNKNOWN]).text);
	put_text(screen, LINE_REVERSE);
	if (!thread)
		return 0;

	err = sink__begin(screen->sink, &activity_threads);
	if (!err)
		err = activity_view__thread_row(&screen->view, thread, screen->sink);
	if (!err)
		err = put_table(screen, 0);
	for (enum tie_kind kind = 0; !err && kind < TIE_KINDS; kind++)
		err = put_ties(screen, thread, kind);
	return err;
}

static void put_header(struct top_screen *screen)
{
	strbuf__printf(&screen->text, "weft top: %s", screen->view.info->target);
	put_text(screen, LINE_BOLD);
	if (screen->view.interval->to_ns)
		activity_view__sum_up(&screen->view, &screen->text);
	else
		strbuf__puts(&screen->text, "waiting for the first interval");
	strbuf__printf(&screen->text, "; sorted by %s", activity_order__name(screen->view.order));
	if (*screen->filter)
		strbuf__printf(&screen->text, "; filter '%s'", screen->filter);
	put_text(screen, screen->view.interval->lost ? LINE_REVERSE : LINE_PLAIN);
	put(screen, LINE_PLAIN, "");
}

static void put_footer(struct top_screen *screen)
{
	screen->skip = 0;
	screen->row = screen->end_row;
	screen->end_row += FOOTER_ROWS;
	if (screen->typing)
		strbuf__printf(&screen->text, "Name, pid or tid: %s_", screen->filter);
	else
		terminal__last_message(screen->terminal, &screen->text);
	put_text(screen, LINE_PLAIN);

	if (screen->typing)
		put(screen, LINE_REVERSE, "Enter keep  Esc clear");
	else if (screen->page == PAGE_THREADS)
		put(screen, LINE_REVERSE,
		    "q quit  Up/Down select  Enter open  </> sort  / filter  c CPUs  s save capture");
	else
		put(screen, LINE_REVERSE, "q quit  Up/Down scroll  Esc back  s save capture");
}

static int put_page(struct top_screen *screen)
{
	if (!screen->view.interval->to_ns)
		return 0;
	if (screen->page == PAGE_THREADS)
		return put_threads(screen);
	screen->skip = screen->scroll;
	return screen->page == PAGE_CPUS ? put_cpus(screen, SIZE_MAX) : put_thread(screen);
}

int top_screen__draw(struct top_screen *screen)
{
	size_t surplus;
	int err;

	terminal__blank(screen->terminal);
	screen->row = 0;
	screen->end_row = MAX(terminal__rows(screen->terminal), FOOTER_ROWS) - FOOTER_ROWS;
	put_header(screen);
	err = put_page(screen);

	/* Only now is the page's length known, and so whether it was scrolled too far. */
	surplus = MIN(screen->scroll, screen->skip + rows_left(screen));
	screen->scroll -= surplus;
	put_footer(screen);
	if (!err && surplus)
		return top_screen__draw(screen);
	if (!err)
		err = screen->text.err;
	if (err)
		return err;
	return terminal__show(screen->terminal);
}

static void type(struct top_screen *screen, int key)
{
	size_t length = strlen(screen->filter);

	if (key == PRESSED_ESCAPE) {
		length = 0;
	} else if (key == PRESSED_ERASE) {
		/* A whole UTF-8 character. */
		while (length && (screen->filter[--length] & 0xc0) == 0x80)
			;
	} else if (key >= ' ' && key <= UINT8_MAX && length + 1 < FILTER_SIZE) {
		screen->filter[length++] = (char)key;
	}
	screen->filter[length] = '\0';
	screen->typing = key != PRESSED_ENTER && key != PRESSED_ESCAPE;
}

/* The next frame brings a position that is too large back. */
static size_t moved(size_t position, int key, size_t page)
{
	switch (key) {
	case PRESSED_UP:
	case 'k':
		return position - MIN(position, 1);
	case PRESSED_DOWN:
	case 'j':
		return position + 1;
	case PRESSED_PAGE_UP:
		return position - MIN(position, page);
	case PRESSED_PAGE_DOWN:
		return position + page;
	case PRESSED_HOME:
		return 0;
	case PRESSED_END:
		return INT32_MAX;
	default:
		return position;
	}
}

static void press_on_threads(struct top_screen *screen, int key, size_t page)
{
	screen->follows = false;
	switch (key) {
	case PRESSED_ENTER:
		screen->page = screen->choice.count ? PAGE_THREAD : PAGE_THREADS;
		screen->follows = true;
		break;
	case 'c':
		screen->page = PAGE_CPUS;
		break;
	case '>':
	case PRESSED_RIGHT:
		screen->view.order = (screen->view.order + 1) % ORDERS;
		screen->cursor = 0;
		break;
	case '<':
	case PRESSED_LEFT:
		screen->view.order = (screen->view.order + ORDERS - 1) % ORDERS;
		screen->cursor = 0;
		break;
	case '/':
	case PRESSED_ESCAPE:
		screen->typing = key == '/';
		screen->filter[0] = '\0';
		screen->cursor = 0;
		break;
	default:
		screen->cursor = moved(screen->cursor, key, page);
	}
}

enum top_request top_screen__press(struct top_screen *screen, int key)
{
	const size_t page = terminal__rows(screen->terminal) / 2;

	if (key == PRESSED_REDRAW) {
		terminal__refit(screen->terminal);
	} else if (screen->typing) {
		type(screen, key);
	} else if (key == 'q' || key == 's') {
		return key == 'q' ? TOP_QUIT : TOP_SAVE;
	} else if (screen->page == PAGE_THREADS) {
		press_on_threads(screen, key, page);
	} else if (key == PRESSED_ESCAPE || key == PRESSED_ENTER || key == PRESSED_ERASE ||
		   key == 'c') {
		screen->page = PAGE_THREADS;
		screen->scroll = 0;
	} else {
		screen->scroll = moved(screen->scroll, key, page);
	}
	return TOP_GO_ON;
}
