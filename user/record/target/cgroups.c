#include "record/target/cgroups.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/log.h"

static bool find_mount(char root[static PATH_MAX])
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount = NULL;

	while (mounts && (mount = getmntent(mounts)) && strcmp(mount->mnt_type, "cgroup2") != 0)
		;
	if (mount)
		snprintf(root, PATH_MAX, "%s", mount->mnt_dir);
	if (mounts)
		endmntent(mounts);
	return mount;
}

/* A cgroup's id is the inode number of its directory. */
static bool is_cgroup(const char *path, uint64_t *id)
{
	struct statfs system;
	struct stat status;

	if (statfs(path, &system) || system.f_type != CGROUP2_SUPER_MAGIC || stat(path, &status))
		return false;
	*id = status.st_ino;
	return S_ISDIR(status.st_mode);
}

int cgroup__find(const char *path, uint64_t *id)
{
	char root[PATH_MAX], full[2 * PATH_MAX];

	if (is_cgroup(path, id))
		return 0;
	if (!find_mount(root))
		return log_error(-ENOENT, "cannot find the cgroup %s: cgroup v2 is not mounted",
				 path);
	snprintf(full, sizeof(full), "%s/%s", root, path);
	if (*path && is_cgroup(full, id))
		return 0;
	return log_error(
		-ENOENT,
		"there is no cgroup '%s' under %s. The line 0:: of /proc/PID/cgroup has a process's",
		path, root);
}

int cgroups__add_names(struct names *names)
{
	char root[PATH_MAX];
	const FTSENT *entry;
	int err = 0;
	FTS *tree;

	if (!find_mount(root))
		return 0;
	tree = fts_open((char *[]){ root, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
	if (!tree)
		return 0;
	while (!err && (entry = fts_read(tree))) {
		if (entry->fts_info == FTS_D)
			err = names__set(names, NAME_CGROUP, entry->fts_statp->st_ino,
					 entry->fts_level ? entry->fts_path + strlen(root) : "/");
	}
	fts_close(tree);
	return err;
}
