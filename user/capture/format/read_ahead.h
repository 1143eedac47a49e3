/* Unpacks a chunk on a second thread, while the caller is busy with the events so far. */
#ifndef WEFT_CAPTURE_FORMAT_READ_AHEAD_H
#define WEFT_CAPTURE_FORMAT_READ_AHEAD_H

#include "capture/format/unpacker.h"

struct read_ahead;

/* Returns NULL if that cannot be done. */
struct read_ahead *read_ahead__new(void);
void read_ahead__delete(struct read_ahead *ahead);

/* Nothing else may use the unpacker until the end. */
void read_ahead__begin(struct read_ahead *ahead, struct unpacker *unpacker);
void read_ahead__end(struct read_ahead *ahead);

/* As unpacker__read() of UNPACKER_BATCH events. They are the caller's until the next call. */
ssize_t read_ahead__read(struct read_ahead *ahead, struct event **events);

#endif
