/* Tables for people: aligned, in the units that they read, and without what only programs want. */
#include <errno.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/wall_clock.h"
#include "text/tables/format.h"

#define NULL_TEXT "-"
#define BAR_WIDTH 40

static void add_value(struct strbuf *out, const struct column *column, const struct cell *cell,
		      const struct print_clock *clock);

static bool is_blank(const struct column *column, const struct cell *cell)
{
	if (!cell->known)
		return true;
	return column->type == VALUE_LIST ? !cell->count : !cell->number;
}

/* Spares the two types that make up most of a long stream the way through add_value(). */
static inline void add_cell(struct strbuf *out, const struct column *column,
			    const struct cell *cell, const struct print_clock *clock)
{
	if (cell->known && cell__type(cell, column) == VALUE_TEXT)
		escape__terminal(out, cell->text);
	else if (cell->known && cell__type(cell, column) == VALUE_NUMBER)
		strbuf__unsigned(out, cell->number);
	else
		add_value(out, column, cell, clock);
}

static void add_record(struct strbuf *out, const struct cell *record,
		       const struct print_clock *clock)
{
	const size_t start = out->size;

	for (size_t i = 0; i < record->table->column_count; i++) {
		const struct column *column = &record->table->columns[i];

		if (!column->title ||
		    (column->flags & COLUMN_SPARSE && is_blank(column, &record->items[i])))
			continue;
		if (out->size > start)
			strbuf__putc(out, ' ');
		escape__terminal(out, column->title);
		strbuf__putc(out, '=');
		add_cell(out, column, &record->items[i], clock);
	}
}

static void add_list(struct strbuf *out, const struct column *item, const struct cell *list,
		     const struct print_clock *clock)
{
	if (!list->count)
		strbuf__puts(out, "none");
	for (size_t i = 0; i < list->count; i++) {
		if (i)
			strbuf__putc(out, ',');
		add_value(out, item, &list->items[i], clock);
	}
}

static void add_time(struct strbuf *out, uint64_t time_ns, const struct print_clock *clock)
{
	if (clock->wall_offset_ns) {
		strbuf__puts(out, format_time_of_day(time_ns + clock->wall_offset_ns).text);
		return;
	}
	if (time_ns < clock->origin_ns)
		strbuf__putc(out, '-');
	strbuf__seconds(out, MAX(time_ns, clock->origin_ns) - MIN(time_ns, clock->origin_ns));
}

static void add_value(struct strbuf *out, const struct column *column, const struct cell *cell,
		      const struct print_clock *clock)
{
	if (!cell->known) {
		strbuf__puts(out, NULL_TEXT);
		return;
	}
	switch (cell__type(cell, column)) {
	case VALUE_TEXT:
		escape__terminal(out, cell->text);
		break;
	case VALUE_BOOL:
		strbuf__puts(out, cell->number ? "yes" : "no");
		break;
	case VALUE_NUMBER:
		strbuf__unsigned(out, cell->number);
		break;
	case VALUE_SIGNED:
		strbuf__signed(out, (int64_t)cell->number);
		break;
	case VALUE_REAL:
		strbuf__printf(out, column->flags & COLUMN_PERCENT ? "%.1f%%" : "%.15g",
			       cell->real);
		break;
	case VALUE_COUNT:
		strbuf__puts(out, format_count(cell->number).text);
		break;
	case VALUE_SIZE:
		strbuf__puts(out, format_size(cell->number).text);
		break;
	case VALUE_DURATION:
		strbuf__puts(out, format_duration(cell->number).text);
		break;
	case VALUE_TIME:
		add_time(out, cell->number, clock);
		break;
	case VALUE_ADDRESS:
		strbuf__hex(out, cell->number);
		break;
	case VALUE_LIST:
		add_list(out, column->item, cell, clock);
		break;
	case VALUE_RECORD:
		add_record(out, cell, clock);
		break;
	}
}

static bool is_numeric(enum value_type type)
{
	return type != VALUE_TEXT && type != VALUE_BOOL && type != VALUE_LIST &&
	       type != VALUE_RECORD;
}

/* Widens what was appended since start: numbers stand to the right, the rest to the left. */
static inline void align(struct strbuf *out, size_t start, const struct column *column,
			 size_t width)
{
	size_t used = out->size - start;

	if (is_numeric(column->type)) {
		if (used < width)
			strbuf__pad(out, start, ' ', width - used);
	} else if (width && !out->err) {
		used = text_width(out->data + start, used);
		strbuf__spaces(out, width - MIN(used, width));
	}
}

static void end_line(struct strbuf *out)
{
	while (out->size && out->data[out->size - 1] == ' ')
		out->size--;
	strbuf__putc(out, '\n');
}

/* The types that make up most of a long stream are padded as they are written. */
static inline void stream_cell(struct strbuf *out, const struct column *column,
			       const struct cell *cell, const struct print_clock *clock)
{
	const bool is_plain = cell->known && !(column->flags & COLUMN_VARIES);
	const size_t start = out->size;

	if (is_plain && column->type == VALUE_NUMBER) {
		strbuf__unsigned_in(out, cell->number, column->width);
	} else if (is_plain && column->type == VALUE_TEXT) {
		escape__terminal_in(out, cell->text, column->width);
	} else if (is_plain && column->type == VALUE_TIME && cell->number >= clock->origin_ns &&
		   !clock->wall_offset_ns) {
		strbuf__seconds_in(out, cell->number - clock->origin_ns, column->width);
	} else {
		add_value(out, column, cell, clock);
		align(out, start, column, column->width);
	}
}

static void stream_titles(struct strbuf *out, const struct table *table)
{
	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];
		const size_t start = out->size;

		if (!column->title)
			continue;
		strbuf__puts(out, column->title);
		align(out, start, column, column->width);
		strbuf__putc(out, ' ');
	}
	end_line(out);
}

static void stream_row(struct printer *printer, const struct cell *cell)
{
	const struct column *column = printer->table->columns;
	const struct column *const end = column + printer->table->column_count;
	const struct print_clock *clock = &printer->opts.clock;
	struct strbuf *out = &printer->out;

	for (; column < end; column++, cell++) {
		if (!column->title)
			continue;
		stream_cell(out, column, cell, clock);
		strbuf__putc(out, ' ');
	}
	end_line(out);
}

static void card_row(struct printer *printer, const struct cell *cells)
{
	const struct table *table = printer->table;
	int width = 0;

	for (size_t i = 0; i < table->column_count; i++)
		width = MAX(width, (int)strlen(table->columns[i].title ?: ""));
	if (printer->rows)
		strbuf__putc(&printer->out, '\n');
	for (size_t i = 0; i < table->column_count; i++) {
		if (!table->columns[i].title)
			continue;
		strbuf__printf(&printer->out, "%-*s  ", width, table->columns[i].title);
		add_value(&printer->out, &table->columns[i], &cells[i], &printer->opts.clock);
		end_line(&printer->out);
	}
}

static void add_bar(struct strbuf *out, const struct cell *bar, uint64_t most,
		    const struct print_clock *clock)
{
	static const size_t widths[BAR_FIELDS] = { 10, 6, 13 };
	const uint64_t count = bar->items[BAR_COUNT].number;
	/* The rare cases are the ones that people look for, so each gets a mark. */
	const size_t length = count ? MAX((size_t)((double)count / (double)most * BAR_WIDTH), 1U) :
				      0;

	for (enum bar_field field = 0; field < BAR_FIELDS; field++) {
		const size_t start = out->size;

		add_value(out, &bar->table->columns[field], &bar->items[field], clock);
		align(out, start, &bar->table->columns[field], widths[field]);
		strbuf__puts(out, field == BAR_FROM ? " .. " : " ");
	}
	for (size_t i = 0; i < length; i++)
		strbuf__puts(out, "█");
	end_line(out);
}

static void add_chart(struct strbuf *out, const struct cell *bars, const struct print_clock *clock)
{
	uint64_t most = 0;

	for (size_t i = 0; i < bars->count; i++)
		most = MAX(most, bars->items[i].items[BAR_COUNT].number);
	for (size_t i = 0; i < bars->count; i++)
		add_bar(out, &bars->items[i], most, clock);
}

/* A grid is held, each cell as a string, until its widths are known. */
static void grid_row(struct printer *printer, const struct cell *cells)
{
	for (size_t i = 0; i < printer->table->column_count; i++) {
		if (printer->table->columns[i].flags & COLUMN_CHART)
			add_chart(&printer->held, &cells[i], &printer->opts.clock);
		else if (printer->table->columns[i].title)
			add_value(&printer->held, &printer->table->columns[i], &cells[i],
				  &printer->opts.clock);
		strbuf__putc(&printer->held, '\0');
	}
}

struct grid_column {
	size_t width;
	bool shown;
};

/* Returns the gap between columns: two spaces, or one if the screen is too narrow for that. */
static size_t grid_measure(const struct printer *printer, struct grid_column *grid)
{
	const struct table *table = printer->table;
	const char *text = printer->held.data;
	size_t total = 0, last = 0;

	for (uint64_t row = 0; row < printer->rows; row++) {
		for (size_t i = 0; i < table->column_count; i++) {
			const size_t size = strlen(text), width = text_width(text, size);

			grid[i].width = MAX(grid[i].width, width);
			grid[i].shown |= strcmp(text, "0") != 0 && strcmp(text, NULL_TEXT) != 0;
			text += size + 1;
		}
	}
	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];

		grid[i].shown = column->title &&
				(grid[i].shown || !(column->flags & COLUMN_SPARSE));
		if (grid[i].shown) {
			grid[i].width = MAX(grid[i].width, strlen(column->title));
			total += grid[i].width + 2;
			last = i;
		}
	}
	/* A last column of text may be long, and wraps whatever is saved here. */
	if (!is_numeric(table->columns[last].type))
		return 2;
	return total - 2 <= SCREEN_COLUMNS ? 2 : 1;
}

static void grid_cell(struct printer *printer, const struct grid_column *grid, size_t index,
		      const char *text, size_t gap)
{
	struct strbuf *out = &printer->out;
	const size_t start = out->size;

	if (grid[index].shown) {
		strbuf__puts(out, text);
		align(out, start, &printer->table->columns[index], grid[index].width);
		strbuf__spaces(out, gap);
	}
	if (index + 1 == printer->table->column_count)
		end_line(out);
}

static void grid_titles(struct printer *printer, const struct grid_column *grid, size_t gap)
{
	for (size_t i = 0; i < printer->table->column_count; i++)
		grid_cell(printer, grid, i, printer->table->columns[i].title ?: "", gap);
}

/* Prints the held row that starts at text, and returns where the next one does. */
static const char *grid_line(struct printer *printer, const struct grid_column *grid,
			     const char *text, size_t gap)
{
	const char *chart = "";

	for (size_t i = 0; i < printer->table->column_count; i++, text += strlen(text) + 1) {
		grid_cell(printer, grid, i, text, gap);
		if (printer->table->columns[i].flags & COLUMN_CHART)
			chart = text;
	}
	strbuf__puts(&printer->out, chart);
	return text;
}

static int grid_print(struct printer *printer)
{
	const struct table *table = printer->table;
	struct grid_column *grid = calloc(table->column_count, sizeof(*grid));
	const char *text = printer->held.data;
	bool charts = false;
	size_t gap;
	int err = 0;

	if (!grid)
		return -ENOMEM;
	gap = grid_measure(printer, grid);
	for (size_t i = 0; i < table->column_count; i++)
		charts |= !!(table->columns[i].flags & COLUMN_CHART);
	for (uint64_t row = 0; !err && row < printer->rows; row++) {
		if (row && charts)
			strbuf__putc(&printer->out, '\n');
		if (!row || charts)
			grid_titles(printer, grid, gap);
		text = grid_line(printer, grid, text, gap);
		err = printer__drain(printer);
	}
	free(grid);
	return err;
}

static void text_row(struct printer *printer, const struct cell *cells)
{
	switch (printer->table->layout) {
	case LAYOUT_GRID:
		grid_row(printer, cells);
		break;
	case LAYOUT_STREAM:
		if (!printer->rows)
			stream_titles(&printer->out, printer->table);
		stream_row(printer, cells);
		break;
	case LAYOUT_CARD:
		card_row(printer, cells);
		break;
	}
}

static int text_end(struct printer *printer)
{
	if (printer->table->layout != LAYOUT_GRID || !printer->rows)
		return 0;
	if (printer->grids++)
		strbuf__putc(&printer->out, '\n');
	if (printer->held.err)
		return printer->held.err;
	return grid_print(printer);
}

const struct format text_format = { .row = text_row, .end = text_end };
