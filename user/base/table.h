/*
 * Typed tables: what an analysis gives, and a printer or a database takes. A table names its
 * columns and their types, and a row is an array of cells, one for each column.
 */
#ifndef WEFT_BASE_TABLE_H
#define WEFT_BASE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/util.h"

enum value_type {
	VALUE_TEXT, /* any bytes */
	VALUE_BOOL,
	VALUE_NUMBER, /* an id, a code: unsigned, and not an amount */
	VALUE_SIGNED,
	VALUE_REAL,
	VALUE_COUNT,
	VALUE_SIZE,	/* bytes */
	VALUE_DURATION, /* nanoseconds */
	VALUE_TIME,	/* CLOCK_MONOTONIC */
	VALUE_ADDRESS,
	VALUE_LIST,   /* of values that the column's item describes */
	VALUE_RECORD, /* a row of another table, which may differ from cell to cell */
};

enum column_flag {
	COLUMN_SPARSE = 1 << 0, /* people need not see it if it holds only zeros and nulls */
	COLUMN_SPREAD = 1 << 1, /* a record whose keys stand beside the row's own, where they can */
	COLUMN_CHART =
		1 << 2, /* a list of bars, which people see drawn beneath its row of a grid */
	COLUMN_VARIES =
		1 << 3, /* each cell has a type of its own, and the column's only aligns it */
	COLUMN_PERCENT = 1 << 4, /* a real, which people see with one decimal and its sign */
};

/* The fields of a bar's record. */
enum bar_field {
	BAR_FROM,
	BAR_TO,
	BAR_COUNT,
	BAR_FIELDS,
};

struct column {
	const char *key;   /* for programs */
	const char *title; /* for people; NULL if only programs want the column */
	enum value_type type;
	unsigned int flags;
	unsigned int width;	   /* LAYOUT_STREAM only */
	const struct column *item; /* VALUE_LIST only */
};

/* A column that only programs want. */
#define KEY(name, kind)                             \
	{                                           \
		.key = (name), .type = VALUE_##kind \
	}

/* How people read a table. */
enum table_layout {
	LAYOUT_GRID,
	LAYOUT_STREAM, /* too many rows to hold, so the columns give their widths */
	LAYOUT_CARD,   /* a line for each column */
};

struct table {
	const char *name;
	const struct column *columns;
	size_t column_count;
	enum table_layout layout;
	size_t dropped_columns; /* that follow these, and whose cells a row still has */
};

/* Initializes a table from an array of columns. */
#define TABLE(table_name, array) \
	.name = (table_name), .columns = (array), .column_count = ARRAY_SIZE(array)

enum cell_shape {
	SHAPE_NUMBER,
	SHAPE_REAL,
	SHAPE_TEXT,
	SHAPE_LIST,
	SHAPE_RECORD,
};

/* A cell borrows what it points at. All zeros is null: what was not seen. */
struct cell {
	bool known;
	uint8_t shape; /* enum cell_shape: which of the members below it has */
	union {
		uint64_t number; /* for every type of integer, and for a bool */
		double real;
		const char *text;
		const struct cell *items; /* of a list or a record */
	};
	union {
		size_t count;		   /* of a list */
		const struct table *table; /* of a record */
		enum value_type type;	   /* in a column that varies, which has neither */
	};
};

static inline enum value_type cell__type(const struct cell *cell, const struct column *column)
{
	return column->flags & COLUMN_VARIES ? cell->type : column->type;
}

#define CELL_NULL ((struct cell){ .known = false })

static inline struct cell cell__number(uint64_t number)
{
	return (struct cell){ .known = true, .number = number };
}

static inline struct cell cell__if(bool known, uint64_t number)
{
	return (struct cell){ .known = known, .number = number };
}

/* Null if the number is the one that stands for unknown. */
static inline struct cell cell__unless(uint64_t number, uint64_t unknown)
{
	return cell__if(number != unknown, number);
}

static inline struct cell cell__real(double real)
{
	return (struct cell){ .known = true, .shape = SHAPE_REAL, .real = real };
}

/* Null for NULL. */
static inline struct cell cell__text(const char *text)
{
	return (struct cell){ .known = text != NULL, .shape = SHAPE_TEXT, .text = text };
}

static inline struct cell cell__list(const struct cell *items, size_t count)
{
	return (struct cell){ .known = true, .shape = SHAPE_LIST, .items = items, .count = count };
}

static inline struct cell cell__record(const struct table *table, const struct cell *items)
{
	return (struct cell){
		.known = true, .shape = SHAPE_RECORD, .items = items, .table = table
	};
}

/* The item of a list of strings, and of one of records. */
extern const struct column text_item, record_item;

/*
 * Takes tables, one after the other: begin, the rows, end. The table lasts until its end, as do those
 * of its records, and the cells only during their call. A sink reports its own failures.
 */
struct sink {
	int (*begin)(struct sink *sink, const struct table *table);
	int (*row)(struct sink *sink, const struct cell *cells);
	int (*end)(struct sink *sink);
	void (*destroy)(struct sink *sink);
	const struct table *table; /* the one that has begun */
};

int sink__begin(struct sink *sink, const struct table *table);

/* Refuses a row unless it has a cell for each column, of that column's type. */
int sink__cells(struct sink *sink, const struct cell *cells, size_t count);
#define sink__row(sink, array) sink__cells(sink, array, ARRAY_SIZE(array))

int sink__end(struct sink *sink);
void sink__delete(struct sink *sink);

/* A whole table, from the cells of all its rows. */
int sink__table(struct sink *sink, const struct table *table, const struct cell *cells,
		size_t rows);

#endif
