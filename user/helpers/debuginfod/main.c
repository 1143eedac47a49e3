/* Writes a file from the servers in DEBUGINFOD_URLS to the standard output. Seal runs this. */
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/log.h"
#include "base/util.h"
#include "cmd/cmd.h"
#include "cmd/helpers/debuginfod.h"
#include "ui/messages.h"

#define OPEN_DIRECTORIES_MAX 8

static const char usage[] =
	"usage: weft debuginfod debuginfo|executable BUILD-ID >FILE\n\n"
	"Gets a debug file or a binary from the servers in DEBUGINFOD_URLS, for 'weft seal'.\n"
	"Exits with 3 if they lack it. Refuses to run as root.\n";

/* A file that has just been downloaded comes with its position at the end. */
static int copy_out(int fd)
{
	char block[64 * KIB];
	ssize_t size;
	int err = lseek(fd, 0, SEEK_SET) ? -errno : 0;

	while (!err && (size = read(fd, block, sizeof(block))))
		err = size < 0 ? -errno : write_whole(STDOUT_FILENO, block, (size_t)size);
	return err ? log_error(err, "cannot pass on the file from debuginfod: %m") : 0;
}

static int fetch(bool executable, const char *build_id)
{
	/* With a length of 0, the library takes the id as hex. */
	const unsigned char *id = (const unsigned char *)build_id;
	debuginfod_client *client = debuginfod_begin();
	int fd, err;

	if (!client)
		return cmd__status(log_error(-ENOSYS, "libdebuginfod cannot start"));
	fd = executable ? debuginfod_find_executable(client, id, 0, NULL) :
			  debuginfod_find_debuginfo(client, id, 0, NULL);
	debuginfod_end(client);
	if (fd == -ENOENT)
		return EXIT_NO_DEBUG_FILE;
	if (fd < 0)
		return cmd__status(log_error(fd, "cannot get a file from DEBUGINFOD_URLS: %m"));
	err = copy_out(fd);
	close(fd);
	return cmd__status(err);
}

/* The library cannot do without a cache, and the user nobody has no home to keep one in. */
static bool has_cache(void)
{
	const char *home = getenv("HOME");

	return getenv("DEBUGINFOD_CACHE_PATH") || getenv("XDG_CACHE_HOME") ||
	       (home && !access(home, W_OK));
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
			UNUSED struct FTW *place)
{
	return remove(path);
}

static int fetch_without_cache(bool executable, const char *build_id)
{
	char directory[] = "/var/tmp/weft-debuginfod-XXXXXX";
	int status;

	if (!mkdtemp(directory) || setenv("DEBUGINFOD_CACHE_PATH", directory, true))
		return cmd__status(log_error(
			-errno,
			"cannot make a directory in /var/tmp: %m. Set DEBUGINFOD_CACHE_PATH"));
	status = fetch(executable, build_id);
	nftw(directory, remove_entry, OPEN_DIRECTORIES_MAX, FTW_DEPTH | FTW_PHYS);
	return status;
}

static bool is_request(const char *kind, const char *build_id)
{
	return (!strcmp(kind, "debuginfo") || !strcmp(kind, "executable")) && *build_id &&
	       !build_id[strspn(build_id, "0123456789abcdef")];
}

int main(int argc, char **argv)
{
	bool executable;

	log__use(&messages_on_stderr);
	if (argc == 2 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")))
		return fputs(usage, stdout) < 0;
	if (argc != 3 || !is_request(argv[1], argv[2])) {
		fputs(usage, stderr);
		return EXIT_USAGE;
	}
	if (!getuid() || !geteuid())
		return cmd__status(log_error(-EPERM, "debuginfod is never asked as root"));
	if (!debuginfod__is_configured())
		return cmd__status(log_error(-EINVAL, "DEBUGINFOD_URLS names no server"));
	executable = !strcmp(argv[1], "executable");
	return has_cache() ? fetch(executable, argv[2]) : fetch_without_cache(executable, argv[2]);
}
