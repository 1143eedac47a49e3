#include "capture/files/occupant.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "capture/files/foreign.h"
#include "capture/format/chunk.h"

/* Closes the file. A pprof export is gzip data too, so what counts is what that holds. */
static enum occupant judge_content(int fd)
{
	gzFile file = gzdopen(fd, "r");
	const struct foreign_kind *kind;
	char head[FOREIGN_HEAD_SIZE];
	int size;

	if (!file) {
		close(fd);
		return OCCUPANT_DOUBTFUL;
	}
	size = gzread(file, head, sizeof(head));
	gzclose(file);
	if (size < 0)
		return OCCUPANT_DOUBTFUL;
	if ((size_t)size >= strlen(FILE_MAGIC) && !memcmp(head, FILE_MAGIC, strlen(FILE_MAGIC)))
		return OCCUPANT_CAPTURE;
	kind = foreign_kind__of(head, (size_t)size);
	return kind && kind->holds_trace ? OCCUPANT_DOUBTFUL : OCCUPANT_OTHER;
}

enum occupant occupant__of(int directory, const char *name)
{
	enum occupant occupant;
	struct stat status;
	bool locked;
	int fd;

	if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW))
		return errno == ENOENT ? OCCUPANT_NONE : OCCUPANT_OTHER;
	if (!S_ISREG(status.st_mode))
		return OCCUPANT_OTHER;
	if (!status.st_size)
		return OCCUPANT_NONE;
	fd = openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return OCCUPANT_DOUBTFUL;
	/* A capture's writer holds the lock until it has finished. */
	locked = flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
	occupant = judge_content(fd);
	return occupant == OCCUPANT_CAPTURE && locked ? OCCUPANT_RECORDING : occupant;
}
