/* Reads an input by lines or by blocks, in bounded memory. It may be compressed with gzip. */
#ifndef WEFT_IMPORT_LINES_H
#define WEFT_IMPORT_LINES_H

#include "base/slice.h"

struct lines;

struct input_line {
	struct slice text; /* without its newline; valid until the next is read */
	uint64_t number;
	bool too_long; /* the text is only its start */
	bool has_end;  /* only the last may lack its newline */
};

/* The path "-" is standard input. It must outlive the object. */
int lines__open(const char *path, struct lines **lines);
void lines__close(struct lines *lines);

/* What to call the input in a message. */
const char *lines__name(const struct lines *lines);

/* Before the first line is read: the input's first bytes, which stay to be read. */
int lines__peek(struct lines *lines, struct slice *start);
/* Whether the input can be opened again; and whether its path then gives those same bytes. */
bool lines__is_file(const struct lines *lines);
bool lines__is_plain_file(const struct lines *lines);

/* Returns 1, 0 at the end, or an error. */
int lines__next(struct lines *lines, struct input_line *line);

#define LINES_BLOCK_MAX (1024 * 1024UL)

/* Takes up to LINES_BLOCK_MAX bytes, which are valid until the next read. They are fewer at the end. */
int lines__take(struct lines *lines, size_t size, struct slice *block);
/* Returns false for an input that cannot go there. */
bool lines__seek(struct lines *lines, uint64_t offset);

#endif
