#include "capture/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/units.h"

static int check_replaceable(const char *path)
{
	struct stat status;

	if (lstat(path, &status)) {
		if (errno == ENOENT && *path)
			return 0;
		return log_error(-errno, "cannot create %s: %m. Choose another path.", path);
	}
	if (!S_ISREG(status.st_mode))
		return log_error(
			-EEXIST,
			"cannot write %s: it exists and is not a regular file. Choose another path.",
			path);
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

/* The name is of a fixed length, so that it fits wherever the path's own name does. */
static char *temp_template(const char *path)
{
	const char *slash = strrchr(path, '/');
	char *template;

	if (asprintf(&template, "%.*s.weft-XXXXXX", slash ? (int)(slash + 1 - path) : 0, path) < 0)
		return NULL;
	return template;
}

int new_file__create(struct new_file *file, const char *path)
{
	struct new_file made = { 0 };
	int err = check_replaceable(path);

	*file = made;
	if (err)
		return err;
	made.path = strdup(path);
	made.temp_path = temp_template(path);
	if (!made.path || !made.temp_path) {
		err = -ENOMEM;
		goto free_paths;
	}
	/* Opens with O_EXCL, which follows no link, and with mode 0600. */
	made.fd = mkostemp(made.temp_path, O_CLOEXEC);
	if (made.fd < 0) {
		err = log_error(-errno, "cannot create %s: %m. Choose another path.", path);
		goto free_paths;
	}
	give_to_sudo_user(&made);
	*file = made;
	return 0;

free_paths:
	free(made.temp_path);
	free(made.path);
	return err;
}

int new_file__publish(struct new_file *file, enum earlier_file earlier)
{
	char *old_path;
	int err = check_replaceable(file->path);
	int moved = 0;

	if (err)
		return err;
	if (asprintf(&old_path, "%s.old", file->path) < 0)
		return -ENOMEM;
	if (earlier == EARLIER_KEEP) {
		moved = !rename(file->path, old_path);
		if (!moved && errno != ENOENT) {
			err = log_error(
				-errno,
				"cannot keep the earlier %s as %s: %m. Move it away, or choose another path.",
				file->path, old_path);
			goto out;
		}
	}
	if (rename(file->temp_path, file->path)) {
		err = log_error(-errno, "cannot create %s: %m. Choose another path.", file->path);
		if (moved && rename(old_path, file->path))
			log_info("the earlier file is now %s", old_path);
		goto out;
	}
	free(file->temp_path);
	file->temp_path = NULL;
out:
	free(old_path);
	return err;
}

void new_file__close(struct new_file *file)
{
	if (!file->path)
		return;
	if (file->temp_path)
		unlink(file->temp_path);
	close(file->fd);
	free(file->temp_path);
	free(file->path);
	*file = (struct new_file){ 0 };
}
