#include "symbols/source_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"

/* SQLite's amalgamation has 9 MiB. */
#define SOURCE_SIZE_MAX (64 * MIB)

/* Returns a descriptor, or a negative errno. */
static int try_path(struct source_file *file, const char *start, const char *rest)
{
	const bool needs_slash = *start && start[strlen(start) - 1] != '/' && *rest && *rest != '/';
	int fd;

	if (snprintf(file->path, sizeof(file->path), "%s%s%s", start, needs_slash ? "/" : "",
		     rest) >= (int)sizeof(file->path))
		return -ENAMETOOLONG;
	fd = open_located(locate_file(AT_FDCWD, 0, "%s", file->path), NULL);
	if (fd < 0 || (stamp__read(&file->stamp, fd) && file->stamp.size <= SOURCE_SIZE_MAX))
		return fd;
	close(fd);
	return -EFBIG;
}

/* A prefix is whole directories: /src is none of /srcs/a.c. */
static int try_map(struct source_file *file, const struct source_map *map, const char *path)
{
	const size_t length = strlen(map->old_prefix);

	if (strncmp(path, map->old_prefix, length) != 0 ||
	    (length && path[length - 1] != '/' && path[length] && path[length] != '/'))
		return -ENOENT;
	return try_path(file, map->new_prefix, path + length);
}

static int try_dir(struct source_file *file, const char *dir, const char *path)
{
	int fd = -ENOENT;

	for (const char *rest = path; fd < 0 && rest; rest = strchr(rest, '/')) {
		rest += strspn(rest, "/");
		fd = try_path(file, dir, rest);
	}
	return fd;
}

static int find(struct source_file *file, const struct source_search *search, const char *path)
{
	int fd = -ENOENT;

	if (strlen(path) >= PATH_MAX)
		return -ENAMETOOLONG;
	vec__for_each(&search->maps, map) {
		if (fd < 0)
			fd = try_map(file, map, path);
	}
	vec__for_each(&search->dirs, dir) {
		if (fd < 0)
			fd = try_dir(file, *dir, path);
	}
	return fd < 0 ? try_path(file, "", path) : fd;
}

static int split_lines(struct source_file *file, size_t size)
{
	char *const end = file->text + size;

	for (char *line = file->text; line < end;) {
		char *stop = memchr(line, '\n', (size_t)(end - line)) ?: end;

		if (vec__push(&file->lines, line))
			return -ENOMEM;
		if (stop > line && stop[-1] == '\r')
			stop[-1] = '\0';
		*stop = '\0';
		line = stop + 1;
	}
	return 0;
}

int source_file__open(struct source_file *file, const struct source_search *search,
		      const char *path)
{
	const int fd = find(file, search, path);
	ssize_t size;

	if (fd < 0)
		return 0;
	file->text = malloc(file->stamp.size + 1);
	size = file->text ? read(fd, file->text, file->stamp.size) : 0;
	close(fd);
	if (!file->text)
		return -ENOMEM;
	if (size >= 0)
		return split_lines(file, (size_t)size);
	source_file__close(file);
	return 0;
}

void source_file__close(struct source_file *file)
{
	free(file->text);
	file->text = NULL;
	vec__free(&file->lines);
}
