#include "base/table.h"

#include <errno.h>

#include "base/log.h"

const struct column text_item = { .type = VALUE_TEXT };
const struct column record_item = { .type = VALUE_RECORD };

int sink__begin(struct sink *sink, const struct table *table)
{
	sink->table = table;
	return sink->begin(sink, table);
}

static enum cell_shape shape_of(enum value_type type)
{
	static const uint8_t shapes[VALUE_RECORD + 1] = {
		[VALUE_TEXT] = SHAPE_TEXT,
		[VALUE_REAL] = SHAPE_REAL,
		[VALUE_LIST] = SHAPE_LIST,
		[VALUE_RECORD] = SHAPE_RECORD,
	};

	return shapes[type];
}

int sink__cells(struct sink *sink, const struct cell *cells, size_t count)
{
	const struct table *table = sink->table;

	if (count != table->column_count + table->dropped_columns)
		return log_error(-EDOM, "internal error: a row of %s has %zu cells for %zu columns",
				 table->name, count, table->column_count + table->dropped_columns);
	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];

		if (cells[i].known && cells[i].shape != shape_of(cell__type(&cells[i], column)))
			return log_error(-EDOM, "internal error: %s.%s has a cell of another type",
					 table->name, column->key);
	}
	return sink->row(sink, cells);
}

int sink__end(struct sink *sink)
{
	return sink->end(sink);
}

void sink__delete(struct sink *sink)
{
	if (sink)
		sink->destroy(sink);
}

int sink__table(struct sink *sink, const struct table *table, const struct cell *cells, size_t rows)
{
	int err = sink__begin(sink, table);

	for (size_t i = 0; !err && i < rows; i++)
		err = sink__cells(sink, cells + i * table->column_count, table->column_count);
	if (err)
		return err;
	return sink__end(sink);
}
