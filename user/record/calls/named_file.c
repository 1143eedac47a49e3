#include "record/calls/named_file.h"

#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/descriptor.h"
#include "record/calls/sites.h"
#include "record/target/cgroups.h"
#include "record/target/proc.h"
#include "symbols/files.h"

#define DEFAULT_PATH "/bin:/usr/bin"

/* libc stands for libc.so.6 and for libc-2.31.so, but not for libcrypt.so.1. */
static bool goes_by(const char *path, const char *name)
{
	const char *rest = basename(path);

	if (strchr(name, '/'))
		return !strcmp(path, name);
	if (strncmp(rest, name, strlen(name)) != 0)
		return false;
	rest += strlen(name);
	if (!*rest || !strncmp(rest, ".so", strlen(".so")))
		return true;
	return strchr(".-", rest[0]) && isdigit((unsigned char)rest[1]) && strstr(path, ".so");
}

static int open_path(struct named_file *file, const char *path)
{
	ssize_t size;

	file->pid = 0;
	file->fd = open_located(locate_file(AT_FDCWD, 0, "%s", path), NULL);
	if (file->fd < 0)
		return file->fd;
	/* Only to show: through /proc, the path may have led into another mount namespace. */
	size = readlink(path_of_descriptor(file->fd).text, file->path, sizeof(file->path) - 1);
	file->path[MAX(size, 0)] = '\0';
	return 0;
}

/* The mapping itself leads to a file that was replaced since, but takes more privilege. */
static int open_mapping(struct named_file *file, pid_t pid, const char *range, const char *path)
{
	char *dash;
	const unsigned long start = strtoul(range, &dash, 16), end = strtoul(dash + 1, NULL, 16);
	int located = locate_file(AT_FDCWD, 0, "/proc/%d/map_files/%lx-%lx", pid, start, end);

	if (located < 0)
		located = locate_file(AT_FDCWD, 0, "/proc/%d/root%s", pid, path);
	snprintf(file->path, sizeof(file->path), "%s", path);
	file->pid = pid;
	file->fd = open_located(located, NULL);
	return MIN(file->fd, 0);
}

static int find_in_process(struct named_file *file, const char *name, pid_t pid)
{
	FILE *maps = proc__open(pid, "maps");
	char *line = NULL;
	int err = -ENOENT;
	size_t room;

	if (!maps)
		return -errno;
	while (err && getline(&line, &room, maps) > 0) {
		char *path = strchr(line, '/');

		if (!path)
			continue;
		*(strstr(path, " (deleted)\n") ?: strchrnul(path, '\n')) = '\0';
		if (goes_by(path, name))
			err = open_mapping(file, pid, line, path);
	}
	free(line);
	fclose(maps);
	return err;
}

static bool find_mapped(struct named_file *file, const char *name, const id_list_t *ids)
{
	vec__for_each(ids, id) {
		if (!find_in_process(file, name, *id))
			return true;
	}
	return false;
}

static bool try_command(struct named_file *file, const char *path, const char *name UNUSED)
{
	return !access(path, X_OK) && !open_path(file, path);
}

/* libc.so is a script for the linker, and /usr/lib may hold libraries of 32 bits. */
static bool open_library(struct named_file *file, const char *path)
{
	struct elf_file elf;
	bool fits;

	if (elf_file__open(&elf, open_located(locate_file(AT_FDCWD, 0, "%s", path), NULL)))
		return false;
	fits = is_native_code(elf.elf);
	elf_file__close(&elf);
	return fits && !open_path(file, path);
}

static bool try_library(struct named_file *file, const char *stem, const char *name)
{
	char pattern[PATH_MAX + 1];
	bool found = false;
	glob_t paths;

	snprintf(pattern, sizeof(pattern), "%s*", stem);
	if (glob(pattern, 0, NULL, &paths))
		return false;
	for (size_t i = 0; !found && i < paths.gl_pathc; i++)
		found = goes_by(paths.gl_pathv[i], name) && open_library(file, paths.gl_pathv[i]);
	globfree(&paths);
	return found;
}

static bool search(struct named_file *file, const char *name, const char *directories,
		   bool (*try)(struct named_file *file, const char *path, const char *name))
{
	for (const char *at = directories; at && *at; at += *at == ':') {
		const int length = (int)strcspn(at, ":");
		char path[PATH_MAX];

		if (length)
			snprintf(path, sizeof(path), "%.*s/%s", length, at, name);
		else
			snprintf(path, sizeof(path), "./%s", name);
		if (try(file, path, name))
			return true;
		at += length;
	}
	return false;
}

int named_file__find_command(struct named_file *file, const char *name)
{
	if (strchr(name, '/'))
		return open_path(file, name);
	return search(file, name, getenv("PATH") ?: DEFAULT_PATH, try_command) ? 0 : -ENOENT;
}

static bool find_in_roots(struct named_file *file, const char *path, const id_list_t *pids)
{
	vec__for_each(pids, pid) {
		const int root = locate_file(AT_FDCWD, 0, "/proc/%d/root", *pid);

		if (root < 0)
			continue;
		file->fd = open_located(locate_file(root, 0, "%s", path), NULL);
		close(root);
		if (file->fd < 0)
			continue;
		snprintf(file->path, sizeof(file->path), "%s", path);
		file->pid = *pid;
		return true;
	}
	return false;
}

static bool find_in_target(struct named_file *file, const char *name,
			   const struct record_opts *opts, bool is_container)
{
	const id_list_t *pids = &opts->pids;
	struct hierarchy cgroup = { 0 };
	id_list_t members = { 0 };
	bool found;

	if (opts->cgroup) {
		snprintf(cgroup.mount, sizeof(cgroup.mount), "%s", opts->cgroup);
		hierarchy__list_processes(&cgroup, "/", &members);
		pids = &members;
	}
	found = find_mapped(file, name, pids) || find_mapped(file, name, &opts->tids) ||
		(is_container && *name == '/' && find_in_roots(file, name, pids));
	vec__free(&members);
	return found;
}

int named_file__find(struct named_file *file, const char *name, const struct record_opts *opts)
{
	const bool is_container = opts->named.name && !opts->named.is_unit;

	if (find_in_target(file, name, opts, is_container))
		return 0;
	if (strchr(name, '/'))
		return open_path(file, name);
	/* The host's file of that name is another one. */
	if (is_container)
		return -ENXIO;
	if (opts->command && !strcmp(basename(opts->command[0]), name))
		return named_file__find_command(file, opts->command[0]);
	if (!named_file__find_command(file, name) ||
	    search(file, name, getenv("LD_LIBRARY_PATH"), try_library) ||
	    search(file, name, arch__native()->library_path, try_library))
		return 0;
	return open_path(file, name);
}
