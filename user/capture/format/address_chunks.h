/* A table of addresses as the payloads of chunks. Both functions are as in stack_chunks.h. */
#ifndef WEFT_CAPTURE_FORMAT_ADDRESS_CHUNKS_H
#define WEFT_CAPTURE_FORMAT_ADDRESS_CHUNKS_H

#include "capture/addresses.h"

int address_table__encode(const struct address_table *table,
			  int (*write)(void *ctx, const void *payload, size_t size), void *ctx);
int address_table__decode(struct address_table *table, uint32_t sequence, const char *payload,
			  size_t size);

#endif
