/* What a binary exports, by name. Runtimes tell debuggers of themselves this way. */
#ifndef WEFT_SYMBOLS_EXPORTS_H
#define WEFT_SYMBOLS_EXPORTS_H

#include "symbols/binary.h"

struct export
{
	uint64_t address; /* as the file's own tables have it */
	uint64_t size;
};

bool binary__find_export(struct binary *binary, const char *name, struct export *export);

/* What the file has at an address, before any relocation. Returns false unless it has all of it. */
bool binary__read(struct binary *binary, uint64_t address, void *to, size_t size);

#endif
