#include "capture/files/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/util.h"

#define ENDING ".data"

static const char *directory(void)
{
	const char *path = getenv("TMPDIR");

	return path && *path ? path : "/var/tmp";
}

/* Returns the file or an error. The caller frees the path in both cases. */
static int create(char **path)
{
	int fd;

	if (asprintf(path, "%s/weft-XXXXXX" ENDING, directory()) < 0) {
		*path = NULL;
		return -ENOMEM;
	}
	fd = mkostemps(*path, strlen(ENDING), O_CLOEXEC);
	if (fd < 0)
		return log_error(-errno,
				 "cannot create a file in %s: %m. Set TMPDIR to another place.",
				 directory());
	return fd;
}

/* Whoever shares a pipe may have made it non-blocking. */
static bool should_try_again(int fd, short events)
{
	return errno == EINTR ||
	       (errno == EAGAIN && poll(&(struct pollfd){ fd, events }, 1, -1) >= 0);
}

static int write_all(int fd, const char *name, const char *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t written = write(fd, data + done, size - done);

		if (written >= 0)
			done += (size_t)written;
		else if (!should_try_again(fd, POLLOUT))
			return log_error(-errno, "cannot write to %s: %m", name);
	}
	return 0;
}

static int copy(int from, const char *from_name, int to, const char *to_name, uint64_t most)
{
	char buffer[64 * KIB];
	int err = 0;

	while (!err && most) {
		const ssize_t size = read(from, buffer, MIN(most, sizeof(buffer)));

		if (!size)
			break;
		if (size > 0) {
			err = write_all(to, to_name, buffer, (size_t)size);
			most -= (uint64_t)size;
		} else if (!should_try_again(from, POLLIN)) {
			err = log_error(-errno, "cannot read %s: %m", from_name);
		}
	}
	return err;
}

int spool__open_unnamed(void)
{
	char *path;
	const int fd = create(&path);

	if (fd >= 0)
		unlink(path);
	free(path);
	return fd;
}

int spool__fill(int fd, int input, const char *input_name, uint64_t most)
{
	signal(SIGXFSZ, SIG_IGN);
	return copy(input, input_name, fd, directory(), most);
}

int spool__check_output(void)
{
	if (isatty(STDOUT_FILENO))
		return log_error(-EINVAL, "a capture is not for a terminal. Give -o a file");
	return 0;
}

int spool__begin(struct spool *spool)
{
	int fd;

	/* Finds an output that is closed now, and not after the recording. */
	if (write(STDOUT_FILENO, "", 0) && errno == EBADF)
		return log_error(-errno, "cannot write to the standard output: %m");
	spool->output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (spool->output < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return log_error(-errno, "cannot take over the standard output: %m");
	fd = create(&spool->path);
	if (fd >= 0)
		return close(fd);
	free(spool->path);
	close(spool->output);
	*spool = (struct spool){ 0 };
	return fd;
}

int spool__send(struct spool *spool, const char *path)
{
	const int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	int err;

	if (fd < 0)
		return log_error(-errno, "cannot open %s: %m", path);
	signal(SIGPIPE, SIG_IGN);
	err = copy(fd, path, spool->output, "the standard output", UINT64_MAX);
	close(fd);
	if (err)
		log_info("the capture stays in %s", path);
	else
		unlink(path);
	return err;
}

void spool__close(struct spool *spool)
{
	struct stat status;

	if (!spool->path)
		return;
	if (!lstat(spool->path, &status) && !status.st_size)
		unlink(spool->path);
	close(spool->output);
	free(spool->path);
	*spool = (struct spool){ 0 };
}
