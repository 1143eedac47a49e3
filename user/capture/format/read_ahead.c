#include "capture/format/read_ahead.h"

#include <stdlib.h>

#include "base/conveyor.h"

/* Enough that waking the other thread is a small part of a tray's cost. */
#define TRAY_BATCHES 16

/* Its last batch is followed by the unpacker's 0 or error, unless the tray is full. */
struct tray {
	ssize_t counts[TRAY_BATCHES];
	struct event batches[TRAY_BATCHES][UNPACKER_BATCH];
};

struct read_ahead {
	struct conveyor conveyor;
	struct unpacker *unpacker;
	struct tray *open; /* or NULL */
	size_t batch;	   /* the next of that */
	struct tray trays[CONVEYOR_TRAYS];
};

static void fill(void *ctx, unsigned int number)
{
	struct read_ahead *ahead = ctx;
	struct tray *tray = &ahead->trays[number];

	for (size_t i = 0; i < TRAY_BATCHES; i++) {
		tray->counts[i] = unpacker__read(ahead->unpacker, tray->batches[i], UNPACKER_BATCH);
		if (tray->counts[i] <= 0)
			break;
	}
}

struct read_ahead *read_ahead__new(void)
{
	struct read_ahead *ahead = calloc(1, sizeof(*ahead));

	if (ahead && conveyor__start(&ahead->conveyor, fill, ahead))
		return ahead;
	free(ahead);
	return NULL;
}

void read_ahead__delete(struct read_ahead *ahead)
{
	if (ahead)
		conveyor__stop(&ahead->conveyor);
	free(ahead);
}

void read_ahead__begin(struct read_ahead *ahead, struct unpacker *unpacker)
{
	ahead->unpacker = unpacker;
	ahead->open = NULL;
}

void read_ahead__end(struct read_ahead *ahead)
{
	while (conveyor__away(&ahead->conveyor))
		conveyor__take_back(&ahead->conveyor);
}

ssize_t read_ahead__read(struct read_ahead *ahead, struct event **events)
{
	ssize_t count;

	if (!ahead->open || ahead->batch == TRAY_BATCHES) {
		while (conveyor__away(&ahead->conveyor) < CONVEYOR_TRAYS)
			conveyor__send(&ahead->conveyor);
		ahead->open = &ahead->trays[conveyor__take_back(&ahead->conveyor)];
		ahead->batch = 0;
	}
	count = ahead->open->counts[ahead->batch];
	*events = ahead->open->batches[ahead->batch];
	ahead->batch += count > 0;
	return count;
}
