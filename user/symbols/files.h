/* Opens files whose paths other users control, without ever opening a FIFO or a device. */
#ifndef WEFT_SYMBOLS_FILES_H
#define WEFT_SYMBOLS_FILES_H

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/log.h"

/* Tells one version of a file from the next. */
struct stamp {
	uint64_t size;
	uint64_t mtime_ns;
};

/* Returns false unless the descriptor is that of a regular file. */
bool stamp__read(struct stamp *stamp, int fd);
bool stamp__matches(const struct stamp *stamp, int fd);

/* A directory to give as a root below, or a negative errno. */
int open_root(const char *path);
int open_process_root(uint32_t pid);
/* Takes what one of those returned, and gives the /tmp of that root in its place. */
int open_tmp(int root);

/*
 * Finds a file without opening it: returns an O_PATH descriptor or a negative errno. No link leads
 * out of the root, unless that is AT_FDCWD. The flags are 0 or O_NOFOLLOW.
 */
int locate_file(int root, int flags, const char *format, ...) PRINTF_LIKE(3, 4);

/* Passes on what locate_file() returned, if the file has that name or had it when deleted. */
int require_name(int located, const char *name);

/*
 * Takes what locate_file() returned, and gives a descriptor to read from in its place. Returns
 * -ESTALE unless it is a regular file that is not empty and has the stamp, which may be NULL.
 */
int open_located(int located, const struct stamp *stamp);

#endif
