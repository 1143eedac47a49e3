#include "base/cell_copy.h"

#include <string.h>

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

size_t cells__size(const struct cell *cells, size_t count)
{
	size_t size = count * sizeof(*cells);

	for (size_t i = 0; i < count; i++) {
		if (has_text(&cells[i]))
			size += strlen(cells[i].text) + 1;
		else
			size += cells__size(cells[i].items, item_count(&cells[i]));
	}
	return size;
}

static bool fits(const struct cell_room *room, size_t size)
{
	return size <= (size_t)(room->end - (char *)room->start);
}

static const char *copy_text(const char *text, struct cell_room *room)
{
	const size_t size = strlen(text) + 1;

	if (!fits(room, size))
		return NULL;
	room->end -= size;
	return memcpy(room->end, text, size);
}

const struct cell *cells__copy(const struct cell *cells, size_t count, struct cell_room *room)
{
	struct cell *copy = room->start;

	if (!fits(room, count * sizeof(*cells)))
		return NULL;
	room->start += count;
	for (size_t i = 0; i < count; i++) {
		copy[i] = cells[i];
		if (has_text(&cells[i])) {
			copy[i].text = copy_text(cells[i].text, room);
			if (!copy[i].text)
				return NULL;
		} else if (item_count(&cells[i])) {
			copy[i].items = cells__copy(cells[i].items, item_count(&cells[i]), room);
			if (!copy[i].items)
				return NULL;
		}
	}
	return copy;
}
