/* CSV: the keys, then a line for each row. Null is an empty field; a nested value is its JSON. */
#include "base/escape.h"
#include "text/tables/format.h"

static void end_field(struct printer *printer, size_t index)
{
	strbuf__putc(&printer->out, index + 1 < printer->table->column_count ? ',' : '\n');
}

static void csv_begin(struct printer *printer)
{
	for (size_t i = 0; i < printer->table->column_count; i++) {
		escape__csv(&printer->out, printer->table->columns[i].key);
		end_field(printer, i);
	}
}

static void add_field(struct printer *printer, const struct column *column, const struct cell *cell)
{
	switch (cell__type(cell, column)) {
	case VALUE_TEXT:
		escape__csv(&printer->out, cell->text);
		break;
	case VALUE_LIST:
	case VALUE_RECORD:
		printer->held.size = 0;
		cell__add_json(&printer->held, &printer->opts.clock, column, cell);
		escape__csv(&printer->out, strbuf__text(&printer->held));
		break;
	default:
		cell__add_json(&printer->out, &printer->opts.clock, column, cell);
	}
}

static void csv_row(struct printer *printer, const struct cell *cells)
{
	for (size_t i = 0; i < printer->table->column_count; i++) {
		if (cells[i].known)
			add_field(printer, &printer->table->columns[i], &cells[i]);
		end_field(printer, i);
	}
}

const struct format csv_format = { .begin = csv_begin, .row = csv_row };
