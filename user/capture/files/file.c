#include "capture/files/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/log.h"
#include "base/units.h"
#include "capture/files/occupant.h"

static int cannot_create(const struct new_file *file, int err)
{
	return log_error(err, "cannot create %s: %m. Choose another path.", file->path);
}

static int check_replaceable(const struct new_file *file)
{
	struct stat status;

	if (!*file->path)
		return cannot_create(file, -ENOENT);
	if (fstatat(file->directory, basename(file->path), &status,
		    AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
		return errno == ENOENT ? 0 : cannot_create(file, -errno);
	if (!S_ISREG(status.st_mode))
		return log_error(
			-EEXIST,
			"cannot write %s: it exists and is not a regular file. Choose another path.",
			file->path);
	return 0;
}

static int id_from_environment(const char *name, uint64_t *id)
{
	const char *text = getenv(name);

	return text ? parse_number(text, UINT32_MAX - 1, id) : -ENOENT;
}

static void give_to_sudo_user(const struct new_file *file)
{
	uint64_t uid, gid;

	if (geteuid() || id_from_environment("SUDO_UID", &uid) ||
	    id_from_environment("SUDO_GID", &gid))
		return;
	/* Some file systems have no owners, and the file is of use all the same. */
	if (fchown(file->fd, (uid_t)uid, (gid_t)gid))
		log_warning("cannot give %s to the user who ran sudo: %s", file->path,
			    strerror(errno));
}

static int open_directory(struct new_file *file)
{
	char *path = strndup(file->path, (size_t)(basename(file->path) - file->path));
	int err;

	if (!path)
		return -ENOMEM;
	file->directory = open(*path ? path : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
	err = file->directory < 0 ? cannot_create(file, -errno) : 0;
	free(path);
	return err;
}

/* Makes the file under a name that nobody can guess, or gives it one. Neither follows a link. */
static int take_temp_name(struct new_file *file)
{
	uint64_t random;
	bool failed;

	if (getrandom(&random, sizeof(random), GRND_INSECURE) < 0)
		return cannot_create(file, -errno);
	snprintf(file->temp_name, sizeof(file->temp_name), ".weft-%016" PRIx64, random);
	if (file->fd < 0) {
		file->fd = openat(file->directory, file->temp_name,
				  O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		failed = file->fd < 0;
	} else {
		failed = linkat(AT_FDCWD, path_of_descriptor(file->fd).text, file->directory,
				file->temp_name, AT_SYMLINK_FOLLOW);
	}
	if (!failed)
		return 0;
	*file->temp_name = '\0';
	return cannot_create(file, -errno);
}

/* Not every file system has files without a name, and to give one a name takes /proc. */
static int open_file(struct new_file *file)
{
	if (!access(path_of_descriptor(file->directory).text, F_OK))
		file->fd = openat(file->directory, ".", O_RDWR | O_TMPFILE | O_CLOEXEC, 0600);
	return file->fd < 0 ? take_temp_name(file) : 0;
}

int new_file__create(struct new_file *file, const char *path)
{
	int err;

	*file = (struct new_file){ .fd = -1, .directory = -1, .entry = -1, .path = strdup(path) };
	err = file->path ? open_directory(file) : -ENOMEM;
	if (!err)
		err = check_replaceable(file);
	if (!err)
		err = open_file(file);
	if (err)
		new_file__close(file);
	else
		give_to_sudo_user(file);
	return err;
}

static int move_into_place(const struct new_file *file, const char *old_path)
{
	const char *name = basename(file->path);
	const int directory = file->directory;
	const bool moved = old_path && !renameat(directory, name, directory, basename(old_path));
	int err;

	if (old_path && !moved && errno != ENOENT)
		return log_error(
			-errno,
			"cannot keep the earlier %s as %s: %m. Move it away, or choose another path.",
			file->path, old_path);
	if (!renameat(directory, file->temp_name, directory, name))
		return 0;
	err = cannot_create(file, -errno);
	if (moved && renameat(directory, basename(old_path), directory, name))
		log_info("the earlier file is now %s", old_path);
	return err;
}

static int refuse_capture(const char *path)
{
	return log_error(
		-EEXIST,
		"the output %s is a capture, which weft does not write over. Name another file.",
		path);
}

int spare_capture(const char *path)
{
	return occupant__of(AT_FDCWD, path) >= OCCUPANT_CAPTURE ? refuse_capture(path) : 0;
}

static bool gives_way(enum occupant old, enum occupant later)
{
	return old <= OCCUPANT_OTHER || (old != OCCUPANT_RECORDING && later >= OCCUPANT_CAPTURE);
}

static int name_old_file(const struct new_file *file, enum occupant earlier, char **old_path)
{
	if (asprintf(old_path, "%s.old", file->path) < 0)
		return -ENOMEM;
	if (gives_way(occupant__of(file->directory, basename(*old_path)), earlier))
		return 0;
	for (unsigned int number = 2;; number++) {
		free(*old_path);
		if (asprintf(old_path, "%s.old.%u", file->path, number) < 0)
			return -ENOMEM;
		if (faccessat(file->directory, basename(*old_path), F_OK, AT_SYMLINK_NOFOLLOW))
			return 0;
	}
}

/* Sets the path under which the earlier file is kept, unless it is not. */
static int plan_for_earlier(const struct new_file *file, enum earlier_file earlier, char **old_path)
{
	enum occupant occupant;
	int err;

	if (earlier == EARLIER_REPLACE)
		return 0;
	occupant = occupant__of(file->directory, basename(file->path));
	if (earlier == EARLIER_SPARE && occupant >= OCCUPANT_CAPTURE)
		return refuse_capture(file->path);
	if (occupant == OCCUPANT_NONE || (earlier == EARLIER_SPARE && occupant == OCCUPANT_OTHER))
		return 0;
	err = name_old_file(file, occupant, old_path);
	/* Only a recording's PATH.old is no news. */
	if (!err &&
	    (earlier == EARLIER_SPARE || strcmp(*old_path + strlen(file->path), ".old") != 0))
		log_info("the earlier %s is kept as %s", file->path, *old_path);
	return err;
}

int new_file__publish(struct new_file *file, enum earlier_file earlier)
{
	char *old_path = NULL;
	int err = check_replaceable(file);

	/* A link cannot replace a file, so the way to the path leads over another name. */
	if (!err && !*file->temp_name)
		err = take_temp_name(file);
	if (!err)
		err = plan_for_earlier(file, earlier, &old_path);
	if (err)
		return err;
	file->entry = openat(file->directory, file->temp_name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	err = move_into_place(file, old_path);
	if (!err)
		*file->temp_name = '\0';
	free(old_path);
	return err;
}

void new_file__close(struct new_file *file)
{
	if (!file->path)
		return;
	if (*file->temp_name)
		unlinkat(file->directory, file->temp_name, 0);
	close(file->entry);
	close(file->fd);
	close(file->directory);
	free(file->path);
	*file = (struct new_file){ 0 };
}
