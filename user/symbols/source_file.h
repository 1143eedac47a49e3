/* The text of a source file that a frame names, if it is at hand. */
#ifndef WEFT_SYMBOLS_SOURCE_FILE_H
#define WEFT_SYMBOLS_SOURCE_FILE_H

#include <limits.h>

#include "base/vec.h"
#include "symbols/files.h"

struct source_map {
	const char *old_prefix, *new_prefix;
};

/* Where to look, in this order, before the path itself. The strings are borrowed. */
struct source_search {
	VEC(struct source_map) maps;
	VEC(const char *) dirs; /* each with the whole path, and then with ever less of its end */
};

/* All zeros is one that was not found. */
struct source_file {
	char *text;
	VEC(const char *) lines; /* in the text, without their ends */
	struct stamp stamp;
	char path[PATH_MAX]; /* where it was found */
};

/* Fills in one of all zeros. One that is not found is no error. Only regular files are opened. */
int source_file__open(struct source_file *file, const struct source_search *search,
		      const char *path);
void source_file__close(struct source_file *file);

/* Lines count from 1. Returns NULL for one that it lacks. */
static inline const char *source_file__line(const struct source_file *file, uint64_t line)
{
	return line && line <= file->lines.count ? file->lines.items[line - 1] : NULL;
}

#endif
