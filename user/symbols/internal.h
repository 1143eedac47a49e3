/* What the set of binaries needs of a binary, and nobody else does. */
#ifndef WEFT_SYMBOLS_INTERNAL_H
#define WEFT_SYMBOLS_INTERNAL_H

#include "symbols/binary.h"
#include "symbols/debug_file.h"

/* Takes the file, even if it fails, and copies the path. */
int binary__new(struct elf_file *file, const char *path, const struct search_path *search,
		struct binary **binary);
void binary__delete(struct binary *binary);

const struct elf_file *binary__file(const struct binary *binary);

/* The descriptor of the root that it was made with. */
int binary__process_root(const struct binary *binary);

void binary__use_fetcher(struct binary *binary, struct fetcher *fetcher);

#endif
