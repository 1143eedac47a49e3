/* The index of a sealed file: a copy of the header of every chunk before it. */
#ifndef WEFT_CAPTURE_FORMAT_CHUNK_INDEX_H
#define WEFT_CAPTURE_FORMAT_CHUNK_INDEX_H

#include "capture/format/chunk_file.h"

struct chunk_index {
	struct chunk_header
		*headers; /* of chunks that follow each other from the file's header on */
	size_t count;
	struct chunk_header end;
};

/* Returns 1, 0 if the file has no index that fits it, or an error. The caller frees the headers. */
int chunk_index__load(struct chunk_index *index, struct chunk_file *file);

#endif
