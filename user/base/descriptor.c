#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool names_file(int directory, const char *name, int fd)
{
	struct stat a, b;

	return !fstatat(directory, name, &a, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) &&
	       !fstat(fd, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool same_file(int fd, int other)
{
	return fd >= 0 && names_file(fd, "", other);
}

bool is_standard_stream(const char *path)
{
	return !strcmp(path, "-");
}

struct short_text path_of_descriptor(int fd)
{
	struct short_text path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}

int write_whole(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t written = write(fd, (const char *)data + done, size - done);

		if (written < 0 && errno == EINTR)
			continue;
		if (written <= 0)
			return written ? -errno : -EIO;
		done += (size_t)written;
	}
	return 0;
}
