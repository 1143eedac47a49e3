/* A table of stacks as the payloads of chunks. */
#ifndef WEFT_CAPTURE_FORMAT_STACK_CHUNKS_H
#define WEFT_CAPTURE_FORMAT_STACK_CHUNKS_H

#include "capture/stacks.h"

/* Passes each payload to write in turn, and stops at its first error. */
int stack_table__encode(const struct stack_table *table,
			int (*write)(void *ctx, const void *payload, size_t size), void *ctx);

/*
 * Adds what a payload holds, after that many others. Any bytes are safe to give. Returns 0, -ENOENT
 * if an earlier payload is missing, -EBADMSG or -ENOMEM.
 */
int stack_table__decode(struct stack_table *table, uint32_t sequence, const char *payload,
			size_t size);

#endif
