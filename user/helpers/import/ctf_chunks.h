/* Finds the directories of a kernel trace. A session that was rotated has one for each chunk. */
#ifndef WEFT_HELPERS_IMPORT_CTF_CHUNKS_H
#define WEFT_HELPERS_IMPORT_CTF_CHUNKS_H

#include <babeltrace2/babeltrace.h>

/* Adds those at or below the path to an array. None, or those of two traces, are an error. */
int ctf_chunks__find(const char *path, const bt_component_class_source *source, bt_value *chunks);

/* Reports the deepest cause of what has just failed in the library. */
int ctf__report(const char *path);

#endif
