#include "text/tables/ordering.h"

#include <errno.h>
#include <strings.h>

#include "base/strbuf.h"
#include "base/units.h"
#include "base/vec.h"

#define DURATION_SUFFIX "_ns"

/* One allocation: the cells, then the items of their lists and records, then the texts. */
struct held_row {
	uint64_t arrival;
	struct cell cells[];
};

struct ordering {
	struct sink sink;
	struct sink *next;
	const struct row_order *order;

	/* Of the table that has begun. */
	const struct column *column; /* or NULL, if its own order stays */
	bool descending;
	uint64_t arrived;
	VEC(struct held_row *) rows;
};

static size_t item_count(const struct cell *cell)
{
	if (!cell->known || cell->shape < SHAPE_LIST)
		return 0;
	return cell->shape == SHAPE_LIST ? cell->count : cell->table->column_count;
}

static bool has_text(const struct cell *cell)
{
	return cell->known && cell->shape == SHAPE_TEXT;
}

static void measure(const struct cell *cells, size_t count, size_t *all_cells, size_t *bytes)
{
	*all_cells += count;
	for (size_t i = 0; i < count; i++) {
		if (has_text(&cells[i]))
			*bytes += strlen(cells[i].text) + 1;
		else if (item_count(&cells[i]))
			measure(cells[i].items, item_count(&cells[i]), all_cells, bytes);
	}
}

/* Takes the room for the copy from the two places, and moves them on. */
static const struct cell *copy_cells(const struct cell *cells, size_t count, struct cell **room,
				     char **text_room)
{
	struct cell *copy = *room;

	*room += count;
	for (size_t i = 0; i < count; i++) {
		copy[i] = cells[i];
		if (has_text(&cells[i])) {
			copy[i].text = *text_room;
			*text_room = mempcpy(*text_room, cells[i].text, strlen(cells[i].text) + 1);
		} else if (item_count(&cells[i])) {
			copy[i].items = copy_cells(cells[i].items, item_count(&cells[i]), room,
						   text_room);
		}
	}
	return copy;
}

static size_t row_width(const struct table *table)
{
	return table->column_count + table->dropped_columns;
}

static int hold(struct ordering *ordering, const struct cell *cells)
{
	const size_t width = row_width(ordering->sink.table);
	size_t all_cells = 0, bytes = 0;
	struct held_row *row;
	struct cell *room;
	char *text_room;

	measure(cells, width, &all_cells, &bytes);
	row = malloc(sizeof(*row) + all_cells * sizeof(*cells) + bytes);
	if (!row || vec__push(&ordering->rows, row)) {
		free(row);
		return -ENOMEM;
	}
	row->arrival = ordering->arrived;
	room = row->cells;
	text_room = (char *)(row->cells + all_cells);
	copy_cells(cells, width, &room, &text_room);
	return 0;
}

static int compare_values(const struct column *column, const struct cell *a, const struct cell *b)
{
	if (column->type == VALUE_TEXT)
		return strverscmp(a->text, b->text);
	if (column->type == VALUE_REAL)
		return COMPARE(a->real, b->real);
	if (column->type == VALUE_SIGNED)
		return COMPARE((int64_t)a->number, (int64_t)b->number);
	return COMPARE(a->number, b->number);
}

/* What is unknown comes last in either direction, and equal rows keep their order. */
static int compare_rows(const void *left, const void *right, void *ctx)
{
	const struct ordering *ordering = ctx;
	const struct held_row *first = *(struct held_row *const *)left;
	const struct held_row *second = *(struct held_row *const *)right;
	const ptrdiff_t place = ordering->column - ordering->sink.table->columns;
	const struct cell *a = &first->cells[place], *b = &second->cells[place];
	int order = COMPARE(b->known, a->known);

	if (a->known && b->known)
		order = ordering->descending ? compare_values(ordering->column, b, a) :
					       compare_values(ordering->column, a, b);
	return order ?: COMPARE(first->arrival, second->arrival);
}

static void drop_rows_from(struct ordering *ordering, uint64_t count)
{
	while (ordering->rows.count > count)
		free(ordering->rows.items[--ordering->rows.count]);
}

static void keep_first_rows(struct ordering *ordering)
{
	if (ordering->rows.count)
		qsort_r(ordering->rows.items, ordering->rows.count, sizeof(struct held_row *),
			compare_rows, ordering);
	drop_rows_from(ordering, ordering->order->limit ?: UINT64_MAX);
}

static bool can_order(const struct column *column)
{
	return column->type != VALUE_LIST && column->type != VALUE_RECORD &&
	       !(column->flags & COLUMN_VARIES);
}

/* A title is what people see, so it counts before another column's key. */
static int match_of(const struct column *column, const char *name, size_t length)
{
	const bool begins_key = !strncasecmp(column->key, name, length);

	if (column->title && !strncasecmp(column->title, name, length) && !column->title[length])
		return 3;
	if (begins_key && !column->key[length])
		return 2;
	return begins_key && !strcmp(column->key + length, DURATION_SUFFIX);
}

static int refuse_column(const struct table *table, const char *name)
{
	struct strbuf keys = { 0 };

	for (size_t i = 0; i < table->column_count; i++) {
		if (can_order(&table->columns[i]))
			strbuf__printf(&keys, "%s%s", keys.size ? ", " : "", table->columns[i].key);
	}
	log_error(-ENOKEY,
		  "--sort: this table has no column '%s'. Give a title or one of these, with "
		  ":asc or :desc to turn the order: %s",
		  name, strbuf__text(&keys));
	strbuf__free(&keys);
	return -ENOKEY;
}

static bool is_amount(enum value_type type)
{
	return type == VALUE_SIGNED || type == VALUE_REAL || type == VALUE_COUNT ||
	       type == VALUE_SIZE || type == VALUE_DURATION;
}

static int choose_column(struct ordering *ordering, const struct table *table, const char *name)
{
	const char *direction = strchrnul(name, ':');
	int best = 0;

	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];
		const int match = match_of(column, name, (size_t)(direction - name));

		if (can_order(column) && match > best) {
			ordering->column = column;
			best = match;
		}
	}
	ordering->descending = !strcmp(direction, ":desc");
	if (!best || (*direction && !ordering->descending && strcmp(direction, ":asc") != 0))
		return refuse_column(table, name);
	if (!*direction)
		ordering->descending = is_amount(ordering->column->type);
	return 0;
}

static int ordering_begin(struct sink *sink, const struct table *table)
{
	struct ordering *ordering = (struct ordering *)sink;
	const char *name = ordering->order->sort;
	const int err = name ? choose_column(ordering, table, name) : 0;

	if (err)
		return err;
	ordering->arrived = 0;
	return sink__begin(ordering->next, table);
}

/* With a limit, no more than twice as many rows are held. */
static int ordering_row(struct sink *sink, const struct cell *cells)
{
	struct ordering *ordering = (struct ordering *)sink;
	const uint64_t limit = ordering->order->limit ?: UINT64_MAX;

	ordering->arrived++;
	if (!ordering->column)
		return ordering->arrived > limit ? 0 : ordering->next->row(ordering->next, cells);
	if (ordering->rows.count / 2 >= limit)
		keep_first_rows(ordering);
	return hold(ordering, cells);
}

static int ordering_end(struct sink *sink)
{
	struct ordering *ordering = (struct ordering *)sink;
	const uint64_t limit = ordering->order->limit;
	int err = 0;

	keep_first_rows(ordering);
	vec__for_each(&ordering->rows, row) {
		if (!err)
			err = ordering->next->row(ordering->next, (*row)->cells);
	}
	drop_rows_from(ordering, 0);
	if (!err)
		err = sink__end(ordering->next);
	if (!err && limit && ordering->arrived > limit && !ordering->order->quiet)
		log_info("%s of %s rows; --limit 0 shows all", format_count(limit).text,
			 format_count(ordering->arrived).text);
	return err;
}

static void ordering_destroy(struct sink *sink)
{
	struct ordering *ordering = (struct ordering *)sink;

	drop_rows_from(ordering, 0);
	vec__free(&ordering->rows);
	sink__delete(ordering->next);
	free(ordering);
}

int ordering__insert(const struct row_order *order, struct sink **sink)
{
	struct ordering *ordering = malloc(sizeof(*ordering));

	if (!ordering)
		return -ENOMEM;
	*ordering = (struct ordering){
		{ ordering_begin, ordering_row, ordering_end, ordering_destroy }, *sink, order
	};
	*sink = &ordering->sink;
	return 0;
}
