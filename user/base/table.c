#include "base/table.h"

const struct column text_item = { .type = VALUE_TEXT };
const struct column record_item = { .type = VALUE_RECORD };

int sink__begin(struct sink *sink, const struct table *table)
{
	return sink->begin(sink, table);
}

int sink__row(struct sink *sink, const struct cell *cells)
{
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
		err = sink__row(sink, cells + i * table->column_count);
	return err ?: sink__end(sink);
}
