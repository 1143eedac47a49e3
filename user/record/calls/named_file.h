/* Finds the file that a user means by a path, a command or the name of a library. */
#ifndef WEFT_RECORD_CALLS_NAMED_FILE_H
#define WEFT_RECORD_CALLS_NAMED_FILE_H

#include <limits.h>

#include "record/options.h"

struct named_file {
	int fd;	   /* the caller closes it */
	pid_t pid; /* the target that has it mapped, or 0 */
	char path[PATH_MAX];
};

/* What the targets have mapped comes first. Neither reports an error. */
int named_file__find(struct named_file *file, const char *name, const struct record_opts *opts);

/* The program that execvp() would run. */
int named_file__find_command(struct named_file *file, const char *name);

#endif
