/* The file that a recording goes to, which others may move or remove meanwhile. */
#ifndef WEFT_RECORD_OUTPUT_H
#define WEFT_RECORD_OUTPUT_H

#include "capture/files/file.h"

/* Creates it, and makes sure that an earlier file can be kept. */
int output__create(struct new_file *file, const char *path);

/*
 * Sets the file's path to where it is now, and says so if that is news. One that has been removed
 * is written anew.
 */
int output__locate(struct new_file *file);

#endif
