#include "text/tables/typesetter.h"

#include <stdlib.h>

#include "base/cell_copy.h"
#include "base/conveyor.h"

/* Enough that waking the other thread is a small part of a tray's cost. */
#define TRAY_ROWS  1024
#define TRAY_CELLS (16 * TRAY_ROWS)

struct tray {
	struct printer printer; /* a copy, with buffers of its own */
	size_t count;
	const struct cell *rows[TRAY_ROWS];
	struct cell cells[TRAY_CELLS];
};

struct typesetter {
	struct conveyor conveyor;
	struct printer *printer;
	struct tray *open;
	struct cell_room room; /* of that */
	struct tray trays[CONVEYOR_TRAYS];
};

static void set_rows(void *ctx, unsigned int number)
{
	struct tray *tray = &((struct typesetter *)ctx)->trays[number];

	for (size_t i = 0; i < tray->count; i++)
		tray->printer.format->row(&tray->printer, tray->rows[i]);
}

static void open_tray(struct typesetter *typesetter)
{
	struct tray *tray = &typesetter->trays[conveyor__next(&typesetter->conveyor)];

	tray->count = 0;
	typesetter->open = tray;
	typesetter->room = (struct cell_room){ tray->cells, (char *)(tray->cells + TRAY_CELLS) };
}

struct typesetter *typesetter__new(struct printer *printer)
{
	struct typesetter *typesetter = calloc(1, sizeof(*typesetter));

	if (!typesetter || !conveyor__start(&typesetter->conveyor, set_rows, typesetter)) {
		free(typesetter);
		return NULL;
	}
	typesetter->printer = printer;
	for (size_t i = 0; i < CONVEYOR_TRAYS; i++) {
		struct printer *copy = &typesetter->trays[i].printer;

		*copy = *printer;
		copy->out = copy->held = (struct strbuf){ 0 };
	}
	open_tray(typesetter);
	return typesetter;
}

void typesetter__delete(struct typesetter *typesetter)
{
	if (!typesetter)
		return;
	conveyor__stop(&typesetter->conveyor);
	for (size_t i = 0; i < CONVEYOR_TRAYS; i++) {
		strbuf__free(&typesetter->trays[i].printer.out);
		strbuf__free(&typesetter->trays[i].printer.held);
	}
	free(typesetter);
}

/* Sends the open tray, and writes out the oldest ones until only so many are away. */
static int turn(struct typesetter *typesetter, unsigned int away)
{
	FILE *file = typesetter->printer->opts.file;
	int err = print_text(file, &typesetter->printer->out);

	conveyor__send(&typesetter->conveyor);
	while (conveyor__away(&typesetter->conveyor) > away) {
		struct tray *tray = &typesetter->trays[conveyor__take_back(&typesetter->conveyor)];

		if (!err)
			err = tray->printer.held.err ?: print_text(file, &tray->printer.out);
	}
	open_tray(typesetter);
	return err;
}

int typesetter__flush(struct typesetter *typesetter)
{
	return turn(typesetter, 0);
}

static bool take(struct typesetter *typesetter, const struct cell *cells)
{
	struct tray *tray = typesetter->open;

	if (tray->count == TRAY_ROWS)
		return false;
	tray->rows[tray->count] = cells__copy(cells, typesetter->printer->table->column_count,
					      &typesetter->room);
	if (!tray->rows[tray->count])
		return false;
	tray->count++;
	return true;
}

int typesetter__add(struct typesetter *typesetter, const struct cell *cells)
{
	int err;

	if (take(typesetter, cells))
		return 0;
	err = turn(typesetter, CONVEYOR_TRAYS - 1);
	if (err || take(typesetter, cells))
		return err;
	/* It is larger than a tray. */
	err = typesetter__flush(typesetter);
	typesetter->printer->format->row(typesetter->printer, cells);
	return err;
}
