#include "record/target/cgroups.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/log.h"
#include "base/util.h"

#define MACHINE_ROOT "/proc/1/root"

static bool find_mount(struct hierarchy *hierarchy, const char *list)
{
	FILE *mounts = setmntent(list, "re");
	bool found = false;

	for (const struct mntent *mount; !found && mounts && (mount = getmntent(mounts));) {
		if (strcmp(mount->mnt_type, hierarchy->is_v1 ? "cgroup" : "cgroup2") != 0 ||
		    (hierarchy->is_v1 && !hasmntopt(mount, "name=systemd") &&
		     !hasmntopt(mount, "pids")))
			continue;
		snprintf(hierarchy->mount, PATH_MAX, "%s%s", hierarchy->root, mount->mnt_dir);
		found = !stat(hierarchy->mount, &(struct stat){ 0 });
	}
	if (mounts)
		endmntent(mounts);
	return found;
}

bool hierarchy__find(struct hierarchy *hierarchy, bool v1)
{
	*hierarchy = (struct hierarchy){ .root = MACHINE_ROOT, .is_v1 = v1 };
	if (find_mount(hierarchy, "/proc/1/mounts"))
		return true;
	hierarchy->root = "";
	return find_mount(hierarchy, "/proc/self/mounts");
}

int hierarchy__walk(const struct hierarchy *hierarchy, const char *top, cgroup_visitor *visit,
		    void *ctx)
{
	char start[2 * PATH_MAX];
	const FTSENT *entry;
	int err = 0;
	FTS *tree;

	snprintf(start, sizeof(start), "%s%s", hierarchy->mount, strcmp(top, "/") ? top : "");
	tree = fts_open((char *[]){ start, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
	if (!tree)
		return -errno;
	while (!err && (entry = fts_read(tree))) {
		const char *path = entry->fts_path + strlen(hierarchy->mount);

		if (entry->fts_info == FTS_D)
			err = visit(ctx, *path ? path : "/", entry->fts_statp->st_ino);
	}
	fts_close(tree);
	return err;
}

struct census {
	const struct hierarchy *hierarchy;
	id_list_t *pids;
};

/* One that weft's pid namespace lacks is listed as 0. */
static int add_processes(void *ctx, const char *path, uint64_t id UNUSED)
{
	const struct census *census = ctx;
	char text[2 * PATH_MAX];
	int err = 0;
	FILE *file;

	snprintf(text, sizeof(text), "%s%s/cgroup.procs", census->hierarchy->mount, path);
	file = fopen(text, "re");
	if (!file)
		return 0;
	while (!err && fgets(text, sizeof(text), file)) {
		const pid_t pid = (pid_t)strtol(text, NULL, 10);

		if (pid && pid != getpid())
			err = vec__push(census->pids, pid);
	}
	fclose(file);
	return err;
}

int hierarchy__list_processes(const struct hierarchy *hierarchy, const char *top, id_list_t *pids)
{
	return hierarchy__walk(hierarchy, top, add_processes, &(struct census){ hierarchy, pids });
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
	struct hierarchy hierarchy;
	char full[2 * PATH_MAX];

	if (is_cgroup(path, id))
		return 0;
	if (!hierarchy__find(&hierarchy, false))
		return log_error(
			-ENOENT,
			"cannot find the cgroup %s: cgroup v2 is not mounted. On v1, use --container, --unit or -p",
			path);
	snprintf(full, sizeof(full), "%s/%s", hierarchy.mount, path);
	if (*path && is_cgroup(full, id))
		return 0;
	return log_error(
		-ENOENT,
		"there is no cgroup '%s' under %s. The line 0:: of /proc/PID/cgroup has a process's",
		path, hierarchy.mount + strlen(hierarchy.root));
}

static int add_name(void *names, const char *path, uint64_t id)
{
	return names__set(names, NAME_CGROUP, id, path);
}

int cgroups__add_names(struct names *names)
{
	struct hierarchy hierarchy;

	return hierarchy__find(&hierarchy, false) ?
		       hierarchy__walk(&hierarchy, "/", add_name, names) :
		       0;
}
