/* The thread that writes the capture, so that a slow disk holds up no drain. */
#ifndef WEFT_RECORD_DRAIN_WRITE_QUEUE_H
#define WEFT_RECORD_DRAIN_WRITE_QUEUE_H

#include "capture/writer.h"

struct write_queue;

/* The file stays the caller's. Whoever adds to a queue that has this many bytes waits for room. */
int write_queue__new(int fd, size_t bytes_max, struct write_queue **queue);

/* Writes what is left, and ends the thread. */
void write_queue__delete(struct write_queue *queue);

/* Any thread may use it. A write that fails is the result of all later calls. */
struct capture_output write_queue__output(struct write_queue *queue);

#endif
