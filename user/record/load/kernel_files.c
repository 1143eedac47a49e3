#include "record/load/kernel_files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <time.h>
#include <unistd.h>

#include "base/util.h"

#define TEXT_MAX 4096

static int read_at(int directory, const char *path, char text[TEXT_MAX])
{
	const int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);
	ssize_t size;

	if (fd < 0)
		return -errno;
	size = read(fd, text, TEXT_MAX - 1);
	close(fd);
	if (size <= 0)
		return -EIO;
	text[size] = '\0';
	return 0;
}

/* A mount that is attached nowhere, and ends with its descriptor. */
static int mount_privately(const char *type)
{
	const int context = fsopen(type, FSOPEN_CLOEXEC);
	int root = -1;

	if (context < 0)
		return -1;
	if (!fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		root = fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
	close(context);
	return root;
}

static int read_from(const char *type, const char *mount_point, const char *path,
		     char text[TEXT_MAX])
{
	char whole[PATH_MAX];
	int root, err;

	snprintf(whole, sizeof(whole), "%s/%s", mount_point, path);
	err = read_at(AT_FDCWD, whole, text);
	root = err == -ENOENT ? mount_privately(type) : -1;
	if (root < 0)
		return err;
	err = read_at(root, path, text);
	close(root);
	return err;
}

int kernel_files__event_id(const char *event)
{
	char path[NAME_MAX], text[TEXT_MAX];
	int err;

	snprintf(path, sizeof(path), "events/%s/id", event);
	err = read_from("tracefs", "/sys/kernel/tracing", path, text);
	if (err)
		return err;
	return (int)strtol(text, NULL, 10);
}

/* The command line comes second, since a kernel may not offer the mode that it asks for. */
bool kernel_files__preempts(void)
{
	char text[TEXT_MAX];

	if (!read_from("debugfs", "/sys/kernel/debug", "sched/preempt", text))
		return !strstr(text, "(none)") && !strstr(text, "(voluntary)");
	return read_at(AT_FDCWD, "/proc/cmdline", text) ||
	       (!strstr(text, "preempt=none") && !strstr(text, "preempt=voluntary"));
}

uint64_t kernel_files__steal_ns(void)
{
	const int steal_column = 8;
	FILE *file = fopen("/proc/stat", "re");
	char line[256], *at = line + strlen("cpu");
	uint64_t ticks = 0;

	if (!file)
		return 0;
	if (fgets(line, sizeof(line), file)) {
		for (int column = 1; column <= steal_column; column++)
			ticks = strtoull(at, &at, 10);
	}
	fclose(file);
	return ticks * (NSEC_PER_SEC / (uint64_t)sysconf(_SC_CLK_TCK));
}

uint64_t kernel_files__tick_ns(void)
{
	struct timespec tick;

	return clock_getres(CLOCK_MONOTONIC_COARSE, &tick) ? 0 : (uint64_t)tick.tv_nsec;
}
