/* Runs a program from a test and keeps what it printed. A command lives until the test ends. */
#ifndef WEFT_TESTS_COMMAND_H
#define WEFT_TESTS_COMMAND_H

#include <sys/types.h>

#include "harness/harness.h"

struct command {
	pid_t pid;
	int out_fd;
	int err_fd;
	/* The rest is set once the command has ended. */
	int status; /* the exit code, or minus the signal that killed it */
	char *out;
	char *err;
	size_t out_size;
};

#define ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* RUN("ls", "-l") and WEFT("info", path) wait for the program; any status will do. */
#define RUN(...)  command__wait(command__start(ARGV(__VA_ARGS__)))
#define WEFT(...) RUN(test__built("weft"), __VA_ARGS__)
/* The same, but any status other than 0 ends the test. */
#define RUN_OK(...)  command__require_success(RUN(__VA_ARGS__))
#define WEFT_OK(...) command__require_success(WEFT(__VA_ARGS__))

/* Runs a line of bash, in which "weft" is the built one. */
#define SHELL_LINE(line) \
	RUN("bash", "-c", test__format("weft() { '%s' \"$@\"; }; %s", test__built("weft"), line))

struct command *command__start(const char *const argv[]);
struct command *command__wait(struct command *command);
struct command *command__require_success(struct command *command);
/* Waits until the running command has printed @text on its stdout. Returns all of that so far. */
char *command__await_output(const struct command *command, const char *text);
/* The same for its stderr. */
void command__await_message(const struct command *command, const char *text);

/* Unpacks tests/fixtures/DIRECTORY/NAME.xz into the test's directory, and returns the name. */
const char *fixture__unpack(const char *directory, const char *name);

#endif
