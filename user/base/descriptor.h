/* Questions about open files. */
#ifndef WEFT_BASE_DESCRIPTOR_H
#define WEFT_BASE_DESCRIPTOR_H

#include <stdbool.h>
#include <stddef.h>

#include "base/units.h"

/* Tells whether two descriptors are of one inode. */
bool same_file(int fd, int other);

/* Tells whether a name in a directory, or in AT_FDCWD, is that of the file. A link to it is not. */
bool names_file(int directory, const char *name, int fd);

/* Whether a path on the command line is "-", the standard input or output. */
bool is_standard_stream(const char *path);

/* The link in /proc that leads to the file. */
struct short_text path_of_descriptor(int fd);

/* Goes on after a short write. Returns 0 or a negative errno, and reports nothing. */
int write_whole(int fd, const void *data, size_t size);

#endif
