#include "live/cgroups.h"

#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The controller may be NULL. */
static const char *find_mount(const char *type, const char *controller)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	const char *dir = NULL;

	ASSERT_TRUE(mounts);
	while (!dir && (mount = getmntent(mounts))) {
		if (!strcmp(mount->mnt_type, type) && (!controller || hasmntopt(mount, controller)))
			dir = test__format("%s", mount->mnt_dir);
	}
	endmntent(mounts);
	return dir;
}

/* The controller is empty for v2. */
static struct cgroup own_in(const char *mount, const char *controller)
{
	char *text = test__read_file("/proc/self/cgroup", NULL);

	for (char *line; mount && (line = strsep(&text, "\n")) && strsep(&line, ":") && line;) {
		const char *controllers = test__format(",%s,", strsep(&line, ":"));

		if (line && strstr(controllers, test__format(",%s,", controller))) {
			const char *name = strcmp(line, "/") ? line : "";

			return (struct cgroup){ name, test__format("%s%s", mount, name),
						*controller };
		}
	}
	SKIP("needs cgroup v2");
}

struct cgroup cgroup__own(void)
{
	return own_in(find_mount("cgroup2", NULL), "");
}

struct cgroup cgroup__with(const char *controller)
{
	const char *v1 = find_mount("cgroup", controller);
	const struct cgroup root = { "", find_mount("cgroup2", NULL) };

	live__require_root();
	if (v1)
		return own_in(v1, controller);
	if (!root.dir)
		SKIP("needs cgroups");
	if (test__in_vm())
		cgroup__set(root, "cgroup.subtree_control", test__format("+%s", controller));
	if (!strstr(test__read_file(test__format("%s/cgroup.subtree_control", root.dir), NULL),
		    controller))
		SKIP("needs the %s controller", controller);
	return root;
}

/* However the test ends, the harness kills its process group, and that empties the cgroup. */
static void remove_after_test(const char *dir)
{
	const pid_t test = getpid(), janitor = fork();

	ASSERT_GE(janitor, 0);
	if (janitor) {
		ASSERT_EQ(0, setpgid(janitor, janitor));
		return;
	}
	while (getppid() == test)
		usleep(50000);
	for (int tries = 0; tries < 500 && rmdir(dir); tries++)
		usleep(10000);
	_exit(EXIT_SUCCESS);
}

struct cgroup cgroup__make(struct cgroup parent, const char *name)
{
	const char *dir = test__format("%s/%s", parent.dir, name);

	live__require_root();
	ASSERT_EQ(0, mkdir(dir, 0755));
	remove_after_test(dir);
	return (struct cgroup){ test__format("%s/%s", parent.name, name), dir, parent.is_v1 };
}

void cgroup__set(struct cgroup cgroup, const char *file, const char *value)
{
	test__write_file(test__format("%s/%s", cgroup.dir, file), value, strlen(value));
}

void cgroup__limit_disk(struct cgroup cgroup, const char *limit)
{
	const char *numbers = test__read_file("/sys/block/nvme0n1/dev", NULL);

	cgroup__set(cgroup, "io.max",
		    test__format("%.*s %s", (int)strcspn(numbers, "\n"), numbers, limit));
}

int64_t cgroup__figure(struct cgroup cgroup, const char *file, const char *key)
{
	const char *at = strstr(test__read_file(test__format("%s/%s", cgroup.dir, file), NULL),
				key);

	ASSERT_TRUE(at);
	return strtoll(at + strlen(key), NULL, 10);
}
