#include "record/flight/courier.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/log.h"
#include "record/target/account.h"
#include "record/target/command.h"

#define RETRY_MS	(60 * 1000)
#define COMMAND_MINUTES 10
#define PARTING_MS	5000

/* So many failures in a row are no fault of the files, and the rest wait for the next round. */
#define FAILURES_MAX 3

struct round {
	const struct shelf *shelf;
	const struct account *account; /* NULL to stay who we are */
	file_name_list_t pending;
	struct file_name
		last_failed; /* a round begins after it, so that no file holds up the rest */
};

static int become_user(const struct account *account)
{
	return account ? account__assume(account) : drop_capabilities();
}

static _Noreturn void become_command(const struct round *round, const char *path)
{
	const int nothing = open("/dev/null", O_RDONLY);
	sigset_t none;
	char *script;

	/* What it sends to its process group, or its terminal to the recorder's, stays there. */
	setsid();
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPIPE, SIG_DFL);
	dup2(nothing, STDIN_FILENO);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	closefrom(STDERR_FILENO + 1);
	if (asprintf(&script, "%s \"$1\"", round->shelf->opts->on_save) >= 0 &&
	    !become_user(round->account))
		execl("/bin/sh", "sh", "-c", script, "on-save", path, NULL);
	log_error(-errno, "cannot run --on-save: %m");
	_exit(EXIT_CANNOT_RUN);
}

/* Returns false if it has not ended in time. */
static bool await_end(pid_t pid, int timeout_ms)
{
	struct pollfd end = { (int)syscall(SYS_pidfd_open, pid, 0), POLLIN };
	const bool has_ended = end.fd < 0 || poll(&end, 1, timeout_ms);

	if (end.fd >= 0)
		close(end.fd);
	return has_ended;
}

static bool run_command(const struct round *round, const char *name)
{
	char path[PATH_MAX + NAME_MAX + 2];
	int status = -1;
	pid_t pid;

	snprintf(path, sizeof(path), "%s/%s", round->shelf->directory_path, name);
	pid = fork();
	if (!pid)
		become_command(round, path);
	if (pid < 0) {
		log_warning("cannot run --on-save: %m");
		return false;
	}
	if (!await_end(pid, COMMAND_MINUTES * 60 * 1000)) {
		log_warning("--on-save has taken %d minutes, and is killed", COMMAND_MINUTES);
		kill(-pid, SIGKILL);
	}
	waitpid(pid, &status, 0);
	if (status)
		log_warning("--on-save has ended with %s %d for %s, which stays pending",
			    WIFEXITED(status) ? "status" : "signal",
			    WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), path);
	return !status;
}

static bool hand_over(const struct round *round, const char *name)
{
	const int directory = round->shelf->directory;
	const struct file_name mark = mark_of(name);
	const int held = openat(directory, mark.text, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	bool is_done;

	if (held < 0)
		return true;
	is_done = faccessat(directory, name, F_OK, 0) || run_command(round, name);
	if (is_done && names_file(directory, mark.text, held))
		unlinkat(directory, mark.text, 0);
	close(held);
	return is_done;
}

static void make_round(struct round *round)
{
	const file_name_list_t *pending = &round->pending;
	unsigned int failures = 0;
	size_t first = 0;

	if (shelf__list_pending(round->shelf, &round->pending))
		return;
	while (first < pending->count &&
	       strverscmp(pending->items[first].text, round->last_failed.text) <= 0)
		first++;
	for (size_t i = 0; i < pending->count && failures < FAILURES_MAX; i++) {
		const struct file_name *name = &pending->items[(first + i) % pending->count];

		failures = hand_over(round, name->text) ? 0 : failures + 1;
		if (failures)
			round->last_failed = *name;
	}
}

/* Until the recorder has closed the socket, however it has ended. */
static _Noreturn void serve(int socket, struct round round)
{
	struct pollfd nudge = { socket, POLLIN };
	char nudges[256];
	bool is_last = false;

	setsid();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	close(STDIN_FILENO);
	while (!is_last) {
		if (poll(&nudge, 1, RETRY_MS) > 0)
			is_last = read(socket, nudges, sizeof(nudges)) <= 0 ||
				  nudge.revents & POLLHUP;
		make_round(&round);
	}
	_exit(EXIT_SUCCESS);
}

/* Root's commands run as whoever ran sudo, or else as nobody. */
static int find_account(const char *user, struct account **account)
{
	const char *sudo = getenv("SUDO_UID");
	int err;

	if (!user && getuid() && geteuid())
		return 0;
	err = account__find(user ?: sudo && strcmp(sudo, "0") != 0 ? "" : "nobody", account);
	if (!err && !account__uid(*account))
		return log_error(-EINVAL, "--on-save never runs as root. Give --user another");
	return err;
}

/* Only a warning, since a command need not open the file. */
static void warn_if_shut_out(const struct shelf *shelf, const struct account *account)
{
	const pid_t pid = fork();

	if (!pid) {
		if (!become_user(account) && access(shelf->directory_path, X_OK))
			log_warning(
				"--on-save runs as %s, who cannot reach the captures in %s: %m. Give -o another directory",
				getenv("USER") ?: "this user", shelf->directory_path);
		_exit(EXIT_SUCCESS);
	}
	if (pid > 0)
		waitpid(pid, NULL, 0);
}

static int fork_server(struct courier *courier, struct round round)
{
	int sockets[2];
	int err = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) ? -errno : 0;
	const pid_t pid = err ? -1 : fork();

	if (!pid) {
		close(sockets[0]);
		serve(sockets[1], round);
	}
	if (!err && pid < 0) {
		err = -errno;
		close(sockets[0]);
		close(sockets[1]);
	}
	if (err)
		return log_error(err, "cannot prepare for --on-save: %m");
	close(sockets[1]);
	*courier = (struct courier){ pid, sockets[0],
				     round.account ? account__uid(round.account) : geteuid() };
	return 0;
}

int courier__start(struct courier *courier, const struct shelf *shelf, const char *user)
{
	struct account *account = NULL;
	int err = find_account(user, &account);

	if (err)
		return err;
	warn_if_shut_out(shelf, account);
	err = fork_server(courier, (struct round){ shelf, account });
	account__delete(account);
	return err;
}

void courier__nudge(const struct courier *courier)
{
	if (courier->pid && send(courier->socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 &&
	    errno != EAGAIN)
		log_warning(
			"the process that runs --on-save is gone. Captures stay pending until the next recording");
}

void courier__stop(struct courier *courier)
{
	if (!courier->pid)
		return;
	shutdown(courier->socket, SHUT_RDWR);
	close(courier->socket);
	if (await_end(courier->pid, PARTING_MS))
		waitpid(courier->pid, NULL, 0);
	else
		log_info("--on-save goes on in the background, under process %d", courier->pid);
	courier->pid = 0;
}
