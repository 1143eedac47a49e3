/*
 * Writes events that come in any order to a raw capture, in bounded memory. Each stream gets a run
 * that is in order, and a reader merges the runs. Events of the same time keep their order.
 */
#ifndef WEFT_CAPTURE_BUILDER_SORTER_H
#define WEFT_CAPTURE_BUILDER_SORTER_H

#include "capture/writer.h"

#define SORTER_STREAMS 16384 /* that the writer must have */
#define SORTER_BATCH   (256 * 1024UL)

struct sorter;

int sorter__new(struct capture_writer *writer, struct sorter **sorter);
void sorter__delete(struct sorter *sorter);

/* Copies the event and its text. */
int sorter__add(struct sorter *sorter, const struct event *event);
int sorter__flush(struct sorter *sorter);

#endif
