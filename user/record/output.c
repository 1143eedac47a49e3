#include "record/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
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
	char *path = realpath(path_of_descriptor(file->entry).text, NULL);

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

/* Another directory at that path may be a link that was planted to lead root astray. */
static bool has_its_directory(const struct new_file *file)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%.*s.", (int)(basename(file->path) - file->path), file->path);
	return names_file(AT_FDCWD, path, file->directory);
}

static int create_anew(const struct new_file *file, struct new_file *copy)
{
	char spare[64];

	if (has_its_directory(file) && !new_file__create(copy, file->path)) {
		if (same_file(copy->directory, file->directory))
			return 0;
		new_file__close(copy);
	}
	snprintf(spare, sizeof(spare), P_tmpdir "/weft-%d.data", getpid());
	return new_file__create(copy, spare);
}

/* A recorded "make clean" may well take the file, and its directory too. */
static int rescue(struct new_file *file, off_t size)
{
	struct new_file copy;
	off_t offset = 0;
	int err = create_anew(file, &copy);

	while (!err && offset < size) {
		if (sendfile(copy.fd, file->fd, &offset, (size_t)(size - offset)) <= 0)
			err = log_error(-errno, "cannot write %s: %m", copy.path);
	}
	if (!err)
		err = new_file__publish(&copy, EARLIER_KEEP);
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
	struct stat opened;

	if (fstat(file->fd, &opened))
		return log_error(-errno, "cannot examine %s: %m", file->path);
	if (names_file(AT_FDCWD, file->path, file->fd))
		return 0;
	return opened.st_nlink ? follow_rename(file) : rescue(file, opened.st_size);
}
