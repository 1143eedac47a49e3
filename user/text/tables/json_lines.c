/* JSON Lines: an object for each row. */
#include <math.h>

#include "base/json.h"
#include "text/tables/format.h"

struct writer {
	struct json json;
	uint64_t time_offset_ns;
};

static void add_value(struct writer *writer, const struct column *column, const struct cell *cell);

static void add_members(struct writer *writer, const struct table *table, const struct cell *cells)
{
	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];

		if (!(column->flags & COLUMN_SPREAD)) {
			json__key(&writer->json, column->key);
			add_value(writer, column, &cells[i]);
		} else if (cells[i].known) {
			add_members(writer, cells[i].table, cells[i].items);
		}
	}
}

static void add_object(struct writer *writer, const struct table *table, const struct cell *cells)
{
	json__begin_object(&writer->json);
	add_members(writer, table, cells);
	json__end_object(&writer->json);
}

static void add_array(struct writer *writer, const struct column *item, const struct cell *list)
{
	json__begin_array(&writer->json);
	for (size_t i = 0; i < list->count; i++)
		add_value(writer, item, &list->items[i]);
	json__end_array(&writer->json);
}

/* As a string, because most readers round or refuse a number as large as the kernel's. */
static void add_address(struct json *json, uint64_t address)
{
	struct strbuf *out = json__raw(json);

	strbuf__putc(out, '"');
	strbuf__hex(out, address);
	strbuf__putc(out, '"');
}

static void add_value(struct writer *writer, const struct column *column, const struct cell *cell)
{
	struct json *json = &writer->json;

	if (!cell->known) {
		json__null(json);
		return;
	}
	switch (cell__type(cell, column)) {
	case VALUE_TEXT:
		json__string(json, cell->text);
		break;
	case VALUE_BOOL:
		json__bool(json, cell->number);
		break;
	case VALUE_SIGNED:
		json__signed(json, (int64_t)cell->number);
		break;
	case VALUE_REAL:
		if (isfinite(cell->real))
			strbuf__printf(json__raw(json), "%.15g", cell->real);
		else
			json__null(json);
		break;
	case VALUE_NUMBER:
	case VALUE_COUNT:
	case VALUE_SIZE:
	case VALUE_DURATION:
		json__unsigned(json, cell->number);
		break;
	case VALUE_TIME:
		json__unsigned(json, cell->number + writer->time_offset_ns);
		break;
	case VALUE_ADDRESS:
		add_address(json, cell->number);
		break;
	case VALUE_LIST:
		add_array(writer, column->item, cell);
		break;
	case VALUE_RECORD:
		add_object(writer, cell->table, cell->items);
		break;
	}
}

void cell__add_json(struct strbuf *out, const struct print_clock *clock,
		    const struct column *column, const struct cell *cell)
{
	add_value(&(struct writer){ { out }, clock->wall_offset_ns }, column, cell);
}

static void json_row(struct printer *printer, const struct cell *cells)
{
	add_object(&(struct writer){ { &printer->out }, printer->opts.clock.wall_offset_ns },
		   printer->table, cells);
	strbuf__putc(&printer->out, '\n');
}

const struct format json_format = { .row = json_row };
