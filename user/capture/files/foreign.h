/* Tells by its first bytes what a file is that was taken for a capture, or may hold one. */
#ifndef WEFT_CAPTURE_FILES_FOREIGN_H
#define WEFT_CAPTURE_FILES_FOREIGN_H

#include <stdbool.h>
#include <stddef.h>

/* Enough of a file to tell every kind. */
#define FOREIGN_HEAD_SIZE 512

struct foreign_kind {
	const char *magic;
	size_t size;
	size_t offset;
	const char *what;   /* "a gzip file" */
	const char *remedy; /* a sentence for whoever wanted to read it as a capture */
	bool holds_trace;   /* or may: it could not be made again, as an export can */
};

/* NULL for a capture, and for anything unknown. */
const struct foreign_kind *foreign_kind__of(const void *head, size_t size);

#endif
