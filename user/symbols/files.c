#include "symbols/files.h"

#include <errno.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/units.h"
#include "base/util.h"

#define LOCATE_TRIES 8

bool stamp__read(struct stamp *stamp, int fd)
{
	struct stat st;

	if (fstat(fd, &st) || !S_ISREG(st.st_mode))
		return false;
	stamp->size = (uint64_t)st.st_size;
	stamp->mtime_ns = (uint64_t)st.st_mtim.tv_sec * NSEC_PER_SEC + (uint64_t)st.st_mtim.tv_nsec;
	return true;
}

bool stamp__matches(const struct stamp *stamp, int fd)
{
	struct stamp now;

	return stamp__read(&now, fd) && now.size == stamp->size && now.mtime_ns == stamp->mtime_ns;
}

int open_root(const char *path)
{
	const int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int open_process_root(uint32_t pid)
{
	return locate_file(AT_FDCWD, 0, "/proc/%u/root", pid);
}

int open_tmp(int root)
{
	int tmp;

	if (root < 0)
		return root;
	tmp = locate_file(root, 0, "/tmp");
	close(root);
	return tmp;
}

static int locate_in_root(int root, int flags, const char *path)
{
	const struct open_how how = {
		.flags = (uint64_t)flags,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};
	int fd, tries = 0;

	/* A rename anywhere on the machine makes the kernel give up on a path with "..". */
	do
		fd = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
	while (fd < 0 && errno == EAGAIN && ++tries < LOCATE_TRIES);
	return fd;
}

int locate_file(int root, int flags, const char *format, ...)
{
	char path[PATH_MAX];
	va_list args;
	int length, fd;

	va_start(args, format);
	length = vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	if (length < 0 || length >= PATH_MAX)
		return -ENAMETOOLONG;
	flags |= O_PATH | O_CLOEXEC;
	fd = root == AT_FDCWD ? open(path, flags) : locate_in_root(root, flags, path);
	return fd < 0 ? -errno : fd;
}

int require_name(int located, const char *name)
{
	const size_t length = strlen(name);
	char path[PATH_MAX] = "";
	const char *found;

	if (located < 0)
		return located;
	if (readlink(path_of_descriptor(located).text, path, sizeof(path) - 1) > 0) {
		found = basename(path);
		if (!strncmp(found, name, length) &&
		    (!found[length] || !strcmp(found + length, " (deleted)")))
			return located;
	}
	close(located);
	return -ESTALE;
}

int open_located(int located, const struct stamp *stamp)
{
	struct stamp found;
	int fd = -ESTALE;

	if (located < 0)
		return located;
	/* The files of /proc, of which some block their reader, claim to be empty. */
	if (stamp__read(&found, located) && found.size &&
	    (!stamp || stamp__matches(stamp, located))) {
		/* Without O_NONBLOCK this would wait for whoever has a lease on the file. */
		fd = open(path_of_descriptor(located).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		if (fd < 0)
			fd = -errno;
	}
	close(located);
	return fd;
}
