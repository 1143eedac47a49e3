/* Source lines and inlined functions, from DWARF. */
#ifndef WEFT_SYMBOLS_LINES_H
#define WEFT_SYMBOLS_LINES_H

#include "symbols/binary.h"
#include "symbols/debug_file.h"

struct lines;

/* Borrows the file, whose path is given. Gives NULL if it has no DWARF that can be read. */
int lines__new(struct elf_file *file, const char *path, const struct search_path *search,
	       struct lines **lines);
void lines__delete(struct lines *lines);

/* As binary__find_lines(), but the names are as DWARF has them, and no start is set. */
int lines__find(struct lines *lines, uint64_t address, struct location *locations,
		unsigned int room);

#endif
