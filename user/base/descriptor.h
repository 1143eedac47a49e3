/* Questions about open files. */
#ifndef WEFT_BASE_DESCRIPTOR_H
#define WEFT_BASE_DESCRIPTOR_H

#include <stdbool.h>

#include "base/units.h"

/* Tells whether two descriptors are of one inode. */
bool same_file(int fd, int other);

/* Tells whether a name in a directory, or in AT_FDCWD, is that of the file. A link to it is not. */
bool names_file(int directory, const char *name, int fd);

/* The link in /proc that leads to the file. */
struct short_text path_of_descriptor(int fd);

#endif
