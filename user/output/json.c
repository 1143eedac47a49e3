/* JSON Lines: an object for each row. */
#include <math.h>

#include "base/escape.h"
#include "output/format.h"

/* Each member and item is followed by a comma, and the closing bracket replaces the last one. */
static void close_with(struct strbuf *out, char bracket)
{
	if (out->size && out->data[out->size - 1] == ',')
		out->size--;
	strbuf__putc(out, bracket);
}

static void add_members(struct strbuf *out, const struct table *table, const struct cell *cells)
{
	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];

		if (column->flags & COLUMN_SPREAD) {
			if (cells[i].known)
				add_members(out, cells[i].table, cells[i].items);
			continue;
		}
		escape__json(out, column->key);
		strbuf__putc(out, ':');
		json__value(out, column, &cells[i]);
		strbuf__putc(out, ',');
	}
}

static void add_object(struct strbuf *out, const struct table *table, const struct cell *cells)
{
	strbuf__putc(out, '{');
	add_members(out, table, cells);
	close_with(out, '}');
}

static void add_array(struct strbuf *out, const struct column *item, const struct cell *list)
{
	strbuf__putc(out, '[');
	for (size_t i = 0; i < list->count; i++) {
		json__value(out, item, &list->items[i]);
		strbuf__putc(out, ',');
	}
	close_with(out, ']');
}

void json__value(struct strbuf *out, const struct column *column, const struct cell *cell)
{
	if (!cell->known) {
		strbuf__puts(out, "null");
		return;
	}
	switch (cell__type(cell, column)) {
	case VALUE_TEXT:
		escape__json(out, cell->text);
		break;
	case VALUE_BOOL:
		strbuf__puts(out, cell->number ? "true" : "false");
		break;
	case VALUE_SIGNED:
		strbuf__signed(out, (int64_t)cell->number);
		break;
	case VALUE_REAL:
		if (isfinite(cell->real))
			strbuf__printf(out, "%.15g", cell->real);
		else
			strbuf__puts(out, "null");
		break;
	case VALUE_NUMBER:
	case VALUE_COUNT:
	case VALUE_SIZE:
	case VALUE_DURATION:
	case VALUE_TIME:
		strbuf__unsigned(out, cell->number);
		break;
	case VALUE_ADDRESS:
		/* A string, because most readers round or refuse a number as large as the kernel's. */
		strbuf__putc(out, '"');
		strbuf__hex(out, cell->number);
		strbuf__putc(out, '"');
		break;
	case VALUE_LIST:
		add_array(out, column->item, cell);
		break;
	case VALUE_RECORD:
		add_object(out, cell->table, cell->items);
		break;
	}
}

static void json_row(struct printer *printer, const struct cell *cells)
{
	add_object(&printer->out, printer->table, cells);
	strbuf__putc(&printer->out, '\n');
}

const struct format json_format = { .row = json_row };
