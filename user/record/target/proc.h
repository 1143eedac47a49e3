/* The files of a process in /proc. */
#ifndef WEFT_RECORD_TARGET_PROC_H
#define WEFT_RECORD_TARGET_PROC_H

#include <stdio.h>
#include <sys/types.h>

/* Returns NULL, and sets errno, if it cannot. */
FILE *proc__open(pid_t pid, const char *name);

/* The last id after a key of its status, such as "Tgid:"; or 0. */
pid_t proc__status_id(pid_t pid, const char *key);

#endif
