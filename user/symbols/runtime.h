/* What a binary's language does with its stacks, and whether other programs may load it. */
#ifndef WEFT_SYMBOLS_RUNTIME_H
#define WEFT_SYMBOLS_RUNTIME_H

#include "symbols/binary.h"

enum runtime {
	RUNTIME_PLAIN,
	RUNTIME_GO,
	RUNTIME_THROWS,
	RUNTIME_FIBERS,
};

bool binary__is_go(const struct binary *binary);
enum runtime binary__runtime(const struct binary *binary);
bool binary__is_library(const struct binary *binary);

#endif
