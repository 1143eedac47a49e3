#include "cmd/helpers/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/util.h"

/* Where it is built, and where it is installed. Root runs weft, so PATH has no say. */
static const char *const places[] = { ".", "../libexec/weft" };

#define HELPER_PATH_MAX (PATH_MAX + NAME_MAX)

/* Returns false if no place has anything of that name. */
static bool find_helper(const char *command, char path[static HELPER_PATH_MAX])
{
	char self[PATH_MAX] = "";
	const char *directory;

	if (strchr(command, '/') || strlen(command) > NAME_MAX / 2 ||
	    readlink("/proc/self/exe", self, sizeof(self) - 1) < 0)
		return false;
	directory = dirname(self);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		snprintf(path, HELPER_PATH_MAX, "%s/%s/weft-%s", directory, places[i], command);
		if (!access(path, F_OK) || (errno != ENOENT && errno != ENOTDIR))
			return true;
	}
	return false;
}

int helper__exec(char **argv)
{
	char path[HELPER_PATH_MAX];

	if (!find_helper(argv[0], path))
		return 0;
	execv(path, argv);
	return log_error(-errno, "cannot run %s: %m", path);
}

int helper__require(char **argv)
{
	return helper__exec(argv) ?:
				    log_error(
					    -ENOENT,
					    "this command needs the program weft-%s, beside weft or in ../libexec/weft. 'make install' puts it there",
					    argv[0]);
}

int helper__open(const char *command)
{
	char path[HELPER_PATH_MAX];
	int fd;

	if (!find_helper(command, path))
		return -ENOENT;
	fd = open(path, O_PATH | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}
