#include "base/descriptor.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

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

struct short_text path_of_descriptor(int fd)
{
	struct short_text path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}
