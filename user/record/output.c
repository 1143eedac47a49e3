#include "record/output.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"

int output__create(struct new_file *file, const char *path)
{
	char old_path[PATH_MAX + sizeof(".old")];
	struct stat status;

	snprintf(old_path, sizeof(old_path), "%s.old", path);
	if (!lstat(path, &status) && !lstat(old_path, &status) && S_ISDIR(status.st_mode))
		return log_error(
			-EISDIR,
			"cannot keep the earlier %s as %s: %m. Move it away, or choose another path.",
			path, old_path);
	return new_file__create(file, path);
}

static int follow_rename(struct new_file *file)
{
	char link[32];
	char *path;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", file->fd);
	path = realpath(link, NULL);
	if (!path)
		return log_error(
			-errno,
			"%s was moved while it was recorded. Find it, and run: weft seal FILE",
			file->path);
	log_warning("%s was moved while it was recorded, and is now %s", file->path, path);
	free(file->path);
	file->path = path;
	return 0;
}

static bool has_directory(const char *path)
{
	char copy[PATH_MAX];

	snprintf(copy, sizeof(copy), "%s", path);
	return !access(dirname(copy), W_OK);
}

/* A recorded "make clean" may well take the file, and its directory too. */
static int rescue(struct new_file *file, off_t size)
{
	struct new_file copy;
	char spare[64];
	off_t offset = 0;
	int err;

	snprintf(spare, sizeof(spare), P_tmpdir "/weft-%d.data", getpid());
	err = new_file__create(&copy, has_directory(file->path) ? file->path : spare);
	while (!err && offset < size) {
		if (sendfile(copy.fd, file->fd, &offset, (size_t)(size - offset)) <= 0)
			err = log_error(-errno, "cannot write %s: %m", copy.path);
	}
	err = err ?: new_file__publish(&copy, EARLIER_KEEP);
	if (err) {
		new_file__close(&copy);
		return err;
	}
	log_warning("%s was removed while it was recorded, and is saved as %s", file->path,
		    copy.path);
	new_file__close(file);
	*file = copy;
	return 0;
}

int output__locate(struct new_file *file)
{
	struct stat opened, named;

	if (fstat(file->fd, &opened))
		return log_error(-errno, "cannot examine %s: %m", file->path);
	if (!stat(file->path, &named) && named.st_dev == opened.st_dev &&
	    named.st_ino == opened.st_ino)
		return 0;
	return opened.st_nlink ? follow_rename(file) : rescue(file, opened.st_size);
}
