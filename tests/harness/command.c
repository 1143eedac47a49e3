#include "harness/command.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_US 5000

/* A file and not a pipe, so that a command never waits for the test to read. */
static int open_output(void)
{
	int fd = memfd_create("output", MFD_CLOEXEC);

	ASSERT_GE(fd, 0);
	ASSERT_EQ(0, fcntl(fd, F_SETFL, O_APPEND));
	return fd;
}

static char *read_output(int fd, size_t *size)
{
	return test__read_file(test__format("/proc/self/fd/%d", fd), size);
}

struct command *command__start(const char *const argv[])
{
	struct command *command = test__keep(calloc(1, sizeof(*command)));
	posix_spawn_file_actions_t actions;
	int err;

	ASSERT_TRUE(argv[0]);
	fputc('$', stderr);
	for (const char *const *word = argv; *word; word++)
		fprintf(stderr, " %s", *word);
	fputc('\n', stderr);

	command->out_fd = open_output();
	command->err_fd = open_output();
	ASSERT_EQ(0, posix_spawn_file_actions_init(&actions));
	ASSERT_EQ(0, posix_spawn_file_actions_adddup2(&actions, command->out_fd, STDOUT_FILENO));
	ASSERT_EQ(0, posix_spawn_file_actions_adddup2(&actions, command->err_fd, STDERR_FILENO));
	err = posix_spawnp(&command->pid, argv[0], &actions, NULL, (char *const *)argv, environ);
	if (err)
		FAIL("cannot run %s: %s", argv[0], strerror(err));
	posix_spawn_file_actions_destroy(&actions);
	return command;
}

struct command *command__wait(struct command *command)
{
	int status;

	ASSERT_EQ(command->pid, waitpid(command->pid, &status, 0));
	command->status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
	command->out = read_output(command->out_fd, &command->out_size);
	command->err = read_output(command->err_fd, NULL);
	close(command->out_fd);
	close(command->err_fd);
	fputs(command->err, stderr);
	return command;
}

struct command *command__require_success(struct command *command)
{
	if (command->status)
		FAIL("the command ended with status %d", command->status);
	return command;
}

static bool has_ended(const struct command *command)
{
	siginfo_t info = { 0 };

	ASSERT_EQ(0, waitid(P_PID, command->pid, &info, WEXITED | WNOHANG | WNOWAIT));
	return info.si_pid;
}

static char *await_text(const struct command *command, int fd, const char *text)
{
	for (;;) {
		bool ended = has_ended(command);
		char *output = read_output(fd, NULL);

		if (strstr(output, text))
			return output;
		if (ended)
			FAIL("the command ended without printing \"%s\":\n%s", text,
			     read_output(command->err_fd, NULL));
		usleep(POLL_US);
	}
}

char *command__await_output(const struct command *command, const char *text)
{
	return await_text(command, command->out_fd, text);
}

void command__await_message(const struct command *command, const char *text)
{
	await_text(command, command->err_fd, text);
}

const char *fixture__unpack(const char *directory, const char *name)
{
	RUN_OK("sh", "-c", "xz -dc \"$0\" >\"$1\"",
	       test__format(TEST_SOURCE_DIR "/fixtures/%s/%s.xz", directory, name), name);
	return name;
}
