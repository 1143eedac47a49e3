/* Finds the processes that a debugger has attached to. */
#ifndef WEFT_RECORD_CALLS_DEBUGGERS_H
#define WEFT_RECORD_CALLS_DEBUGGERS_H

#include <stdbool.h>
#include <sys/types.h>

struct debugging {
	pid_t debuggee, debugger;
};

/* Whether the process is being debugged, and runs code of this file. strace is no debugger. */
bool debuggers__check(pid_t pid, int file_fd, struct debugging *found);

/* The same for any process. */
bool debuggers__search(int file_fd, struct debugging *found);

#endif
