#include "cmd/cmd.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/log.h"

int cmd__status(int err)
{
	if (err == -ENOMEM)
		log_error(err, "out of memory");
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

int parse_unwinder(const char *name, bool *libunwind)
{
	*libunwind = !strcmp(name, "libunwind");
	if (*libunwind || !strcmp(name, "weft"))
		return 0;
	return log_error(-EINVAL, "--unwinder: '%s' is neither weft nor libunwind", name);
}

int check_directory(const char *option, const char *path)
{
	struct stat status;

	if (stat(path, &status))
		log_error(-errno, "%s: cannot use %s: %m", option, path);
	else if (!S_ISDIR(status.st_mode))
		log_error(-ENOTDIR, "%s: cannot use %s: %m", option, path);
	else
		return 0;
	return -EINVAL;
}

int parse_min_percent(const char *text, double *percent)
{
	char *end;

	*percent = strtod(text, &end);
	if (end != text && !*end && *percent >= 0 && *percent <= 100)
		return 0;
	return log_error(-EINVAL, "--min-percent: '%s' is not a number from 0 to 100", text);
}

bool is_input(const char *input_path, const char *path)
{
	struct stat input, other;

	if (is_standard_stream(input_path) ? fstat(STDIN_FILENO, &input) : stat(input_path, &input))
		return false;
	return !stat(path, &other) && input.st_dev == other.st_dev && input.st_ino == other.st_ino;
}
