#include "record/target/command.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "record/target/account.h"

/* What a child tells that could not become the command. */
struct failure {
	int errnum;
	bool at_exec; /* else at the change of user */
};

/* If the recorder goes away first, the socket closes and the command never runs. */
static _Noreturn void run_when_released(int socket, char *const *argv,
					const struct account *account)
{
	struct failure failure = { 0 };
	char go;

	if (read(socket, &go, 1) != 1)
		_exit(EXIT_RECORDER_FAILED);
	failure.at_exec = !account || !account__assume(account);
	if (failure.at_exec)
		execvp(argv[0], argv);
	failure.errnum = errno;
	send(socket, &failure, sizeof(failure), MSG_NOSIGNAL);
	if (!failure.at_exec)
		_exit(EXIT_RECORDER_FAILED);
	_exit(failure.errnum == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static int fork_held(struct command *command, char *const *argv, const int streams[3],
		     const struct account *account)
{
	int sockets[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return log_error(-errno, "cannot start %s: %m", argv[0]);
	pid = fork();
	if (!pid) {
		close(sockets[0]);
		for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
			dup2(streams[fd], fd);
		run_when_released(sockets[1], argv, account);
	}
	if (pid < 0) {
		const int err = log_error(-errno, "cannot start %s: %m", argv[0]);

		close(sockets[0]);
		close(sockets[1]);
		return err;
	}

	/* Were it inherited as ignored, the kernel would throw the child's status away. */
	signal(SIGCHLD, SIG_DFL);
	close(sockets[1]);
	*command =
		(struct command){ .name = argv[0], .pid = pid, .socket = sockets[0], .held = true };
	return 0;
}

int command__fork(struct command *command, char *const *argv, const char *user)
{
	static const int streams[] = { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO };
	struct account *account = NULL;
	int err = user ? account__find(user, &account) : 0;

	if (!err)
		err = fork_held(command, argv, streams, account);
	account__delete(account);
	return err;
}

int command__fork_with(struct command *command, char *const *argv, const int streams[3])
{
	return fork_held(command, argv, streams, NULL);
}

static void reap(struct command *command, int options)
{
	int status;

	if (!command->pid || waitpid(command->pid, &status, options) != command->pid)
		return;
	command->pid = 0;
	command->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int command__release(struct command *command)
{
	struct failure failure = { .at_exec = true };
	int err;

	/* A successful exec closes the child's end, and nothing is read. */
	if (send(command->socket, "", 1, MSG_NOSIGNAL) != 1 ||
	    read(command->socket, &failure, sizeof(failure)) < 0)
		failure.errnum = errno;
	err = failure.errnum;
	close(command->socket);
	command->held = false;
	if (!err)
		return 0;

	command->exec_failed = true;
	reap(command, 0);
	if (!failure.at_exec)
		return log_error(
			-err,
			"cannot run %s as another user: %m. --user needs root, or CAP_SETUID and CAP_SETGID",
			command->name);
	if (err == ENOENT)
		return log_error(
			-err,
			"cannot run %s: command not found. Check its name and PATH, which sudo resets",
			command->name);
	return log_error(-err, "cannot run %s: %m", command->name);
}

void command__cancel(struct command *command)
{
	if (!command->held)
		return;
	close(command->socket);
	command->held = false;
	reap(command, 0);
}

bool command__is_running(struct command *command)
{
	reap(command, WNOHANG);
	return command->pid;
}
