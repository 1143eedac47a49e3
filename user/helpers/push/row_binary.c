#include "helpers/push/row_binary.h"

#include <endian.h>
#include <errno.h>

#define WRITE_AT (64 * KIB)

static void add_number(struct strbuf *out, uint64_t number, size_t size)
{
	const uint64_t little = htole64(number);

	strbuf__add(out, (const char *)&little, size);
}

static void add_length(struct strbuf *out, size_t length)
{
	for (; length >= 0x80; length >>= 7)
		strbuf__putc(out, (char)(length | 0x80));
	strbuf__putc(out, (char)length);
}

static void add_string(struct strbuf *out, const char *text)
{
	add_length(out, strlen(text));
	strbuf__puts(out, text);
}

/* A real shares its bits with the number. */
static void add_value(struct strbuf *out, enum value_type type, const struct cell *cell)
{
	if (type == VALUE_TEXT)
		add_string(out, cell->known ? cell->text : "");
	else if (type == VALUE_BOOL)
		add_number(out, cell->number != 0, 1);
	else
		add_number(out, cell->number, sizeof(uint64_t));
}

static void add_nullable(struct strbuf *out, enum value_type type, struct cell cell)
{
	strbuf__putc(out, (char)!cell.known);
	if (cell.known)
		add_value(out, type, &cell);
}

/* An array cannot be NULL, so one that is not known is empty. */
static void add_list(struct strbuf *out, enum value_type type, const struct cell *list)
{
	const size_t count = list->known ? list->count : 0;

	add_length(out, count);
	for (size_t i = 0; i < count; i++)
		add_value(out, type, &list->items[i]);
}

static void add_head(struct strbuf *out, const struct row_head *head)
{
	add_number(out, head->push, sizeof(head->push));
	add_string(out, head->id);
	add_string(out, head->host);
	add_number(out, head->time, sizeof(head->time));
	add_length(out, head->labels.count);
	vec__for_each(&head->labels, label)
		add_string(out, *label);
}

static int begin_insert(const struct row_writer *writer)
{
	struct strbuf statement = { 0 };
	int err;

	strbuf__printf(&statement, "INSERT INTO weft.%s (", writer->into);
	fleet_table__list(writer->table, LIST_NAMES, &statement);
	strbuf__puts(&statement, ") FORMAT RowBinary");
	err = statement.err ?: server__begin_insert(writer->server, strbuf__text(&statement));
	strbuf__free(&statement);
	return err;
}

static int flush(struct row_writer *writer)
{
	const int err = writer->bytes.err ?:
					    server__write(writer->server, writer->bytes.data,
							  writer->bytes.size);

	writer->bytes.size = 0;
	return err;
}

static int add_row(struct sink *sink, const struct cell *cells)
{
	struct row_writer *writer = (struct row_writer *)sink;
	const struct table *source = fleet_table__source(writer->table);
	struct strbuf *out = &writer->bytes;
	const int err = writer->rows++ ? 0 : begin_insert(writer);

	add_head(out, writer->head);
	for (size_t i = 0; i < OWN_COLUMNS_MAX && writer->table->own[i]; i++)
		add_nullable(out, VALUE_TEXT, cell__text(writer->sink.own[i]));
	for (size_t i = 0; i < source->column_count; i++) {
		const struct column *column = &source->columns[i];

		if (writer->has_column[i] && column->type == VALUE_LIST)
			add_list(out, column->item->type, &cells[i]);
		else if (writer->has_column[i])
			add_nullable(out, column->type, cells[i]);
	}
	return err || out->size < WRITE_AT ? err : flush(writer);
}

static int begin_source(struct sink *sink UNUSED, const struct table *table UNUSED)
{
	return 0;
}

static int end_source(struct sink *sink UNUSED)
{
	return 0;
}

int row_writer__init(struct row_writer *writer, struct server *server,
		     const struct fleet_table *table, const char *into)
{
	const struct table *source = fleet_table__source(table);

	*writer = (struct row_writer){
		{ { begin_source, add_row, end_source } }, server, table, into
	};
	writer->has_column = calloc(source->column_count, sizeof(*writer->has_column));
	for (size_t i = 0; writer->has_column && i < source->column_count; i++)
		writer->has_column[i] = fleet_table__has(table, &source->columns[i]);
	return writer->has_column ? 0 : -ENOMEM;
}

int row_writer__finish(struct row_writer *writer)
{
	return writer->rows ? flush(writer) ?: server__end_insert(writer->server) : 0;
}

void row_writer__clear(struct row_writer *writer)
{
	strbuf__free(&writer->bytes);
	free(writer->has_column);
}
