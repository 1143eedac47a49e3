/* An open capture file, from which chunks are read by their offsets. */
#ifndef WEFT_CAPTURE_FORMAT_CHUNK_FILE_H
#define WEFT_CAPTURE_FORMAT_CHUNK_FILE_H

#include <zstd.h>

#include "base/vec.h"
#include "capture/format/chunk.h"

struct chunk_file {
	int fd;
	char *path;
	uint64_t size; /* when it was opened; the catalog takes off a capture that follows */
	struct file_header header;
	VEC(char) packed; /* the payload that was read last */
	ZSTD_DCtx *context;
};

/*
 * Says why a file is no capture that this version reads. The path "-" is the standard input. Close
 * the file whether or not this fails.
 */
int chunk_file__open(struct chunk_file *file, const char *path);
void chunk_file__close(struct chunk_file *file);

/* Finds the first valid header from *offset on. Returns 1, 0 if there is none, or an error. */
int chunk_file__find(struct chunk_file *file, uint64_t *offset, struct chunk_header *header);

/* The same for the start of another capture, which was joined to this one. */
int chunk_file__find_capture(struct chunk_file *file, uint64_t *offset);

/*
 * Whether the bytes from offset on are what an interruption leaves: a piece of a chunk, or the
 * zeros of a file system that crashed. Returns 1, 0 or an error.
 */
int chunk_file__ends_in_remnant(struct chunk_file *file, uint64_t offset);

/* Reads the payload of the chunk at offset. Returns 1 if it is intact, 0 if not, or an error. */
int chunk_file__read(struct chunk_file *file, uint64_t offset, const struct chunk_header *header);

/* Decompresses the payload that was read last. The caller frees it, also after a failure. */
int chunk_file__expand(struct chunk_file *file, const struct chunk_header *header, char **payload);

/*
 * Reads and decompresses the chunk of a kind at offset. Returns 1, 0 if no such chunk is there
 * intact, or an error. The caller frees the payload in each case.
 */
int chunk_file__load(struct chunk_file *file, uint64_t offset, enum chunk_kind kind,
		     struct chunk_header *header, char **payload);

/*
 * Refuses, with -EFBIG, a file that needs more bytes in memory than one of its size has reason to.
 */
int chunk_file__afford(const struct chunk_file *file, uint64_t bytes);

/* Passes err on, and reports -EBADMSG: a chunk that has the right checksums and makes no sense. */
int chunk_file__blame(const struct chunk_file *file, uint64_t offset, int err);

#endif
