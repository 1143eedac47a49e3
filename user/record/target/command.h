/* The command that is recorded, as a child of the recorder. */
#ifndef WEFT_RECORD_TARGET_COMMAND_H
#define WEFT_RECORD_TARGET_COMMAND_H

#include <stdbool.h>
#include <sys/types.h>

/* As env(1) has them. */
#define EXIT_RECORDER_FAILED 125
#define EXIT_CANNOT_RUN	     126
#define EXIT_NOT_FOUND	     127

/* All zeros is no command. */
struct command {
	const char *name;
	pid_t pid;  /* 0 once it has been waited for */
	int socket; /* to the child, until it is released */
	bool held;
	bool exec_failed;
	int status; /* as a shell reports it */
};

/*
 * Forks the child and holds it before its exec. Do this before changing anything that a child
 * inherits: signals, limits and descriptors reach the command as they reached weft. The user is
 * NULL for weft's own, or else as account__find() takes it.
 */
int command__fork(struct command *command, char *const *argv, const char *user);

/* The same, with these descriptors as its stdin, stdout and stderr. */
int command__fork_with(struct command *command, char *const *argv, const int streams[3]);

/* Lets it run. If its exec fails, says why, and leaves the status at 126 or 127. */
int command__release(struct command *command);

/* Ends a child that was never released. */
void command__cancel(struct command *command);

/* Takes its status if it has ended. Does not wait. */
bool command__is_running(struct command *command);

#endif
