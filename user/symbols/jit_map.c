#include "symbols/jit_map.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "symbols/files.h"
#include "symbols/ranges.h"

#define BLANKS	    " \t"
#define JIT_MAP_MAX GIB

/* A file's time is that of the last tick, so it lags the clock. */
#define MTIME_SLACK_NS (20 * NSEC_PER_MSEC)

struct jit_map {
	char *text;
	struct ranges functions; /* to the offsets of their names in the text */
};

static int open_map(int root, uint32_t pid, uint64_t since_ns)
{
	struct stamp stamp;
	int fd;

	if (root < 0 || !pid)
		return -ENOENT;
	fd = open_located(locate_file(root, O_NOFOLLOW, "/tmp/perf-%u.map", pid), NULL);
	if (fd >= 0 && (!stamp__read(&stamp, fd) || stamp.mtime_ns + MTIME_SLACK_NS < since_ns)) {
		close(fd);
		return -ESTALE;
	}
	return fd;
}

static int find_map(const struct jit_map_opts *opts)
{
	/* With a sysroot, the pid is that of another machine. */
	const int process_root = opts->sysroot ? -1 : open_process_root(opts->pid);
	const int root = open_root(opts->sysroot ?: "/");
	int fd = open_map(process_root, opts->ns_pid, opts->since_ns);

	if (fd < 0)
		fd = open_map(root, opts->pid, opts->since_ns);
	if (fd < 0)
		fd = open_map(root, opts->ns_pid, opts->since_ns);
	if (process_root >= 0)
		close(process_root);
	if (root >= 0)
		close(root);
	return fd;
}

static bool take_hex(char **text, uint64_t *value)
{
	*text += strspn(*text, BLANKS);
	if (!isxdigit((unsigned char)**text))
		return false;
	errno = 0;
	*value = strtoull(*text, text, 16);
	return !errno && isblank((unsigned char)**text);
}

/* START SIZE NAME */
static int add_line(struct jit_map *map, char *line)
{
	uint64_t start, size;

	if (!take_hex(&line, &start) || !take_hex(&line, &size))
		return 0;
	line += strspn(line, BLANKS);
	line[strcspn(line, "\r")] = '\0';
	if (!line[0])
		return 0;
	return ranges__add(&map->functions, start, start + size, (uint64_t)(line - map->text));
}

static int read_map(struct jit_map *map, int fd)
{
	struct stamp stamp;
	char *line, *end;
	ssize_t size;
	int err = 0;

	if (!stamp__read(&stamp, fd))
		return 0;
	stamp.size = MIN(stamp.size, JIT_MAP_MAX);
	map->text = malloc(stamp.size + 1);
	if (!map->text)
		return -ENOMEM;
	size = read(fd, map->text, stamp.size);
	size = MAX(size, 0);
	map->text[size] = '\n';
	for (line = map->text; !err && line < map->text + size; line = end + 1) {
		end = rawmemchr(line, '\n');
		*end = '\0';
		err = add_line(map, line);
	}
	ranges__sort(&map->functions);
	return err;
}

int jit_map__load(const struct jit_map_opts *opts, struct jit_map **map)
{
	struct jit_map *made = calloc(1, sizeof(*made));
	int fd, err = 0;

	if (!made)
		return -ENOMEM;
	fd = find_map(opts);
	if (fd >= 0) {
		err = read_map(made, fd);
		close(fd);
	}
	if (err)
		jit_map__delete(made);
	else
		*map = made;
	return err;
}

void jit_map__delete(struct jit_map *map)
{
	if (!map)
		return;
	ranges__clear(&map->functions);
	free(map->text);
	free(map);
}

const char *jit_map__find(const struct jit_map *map, uint64_t address)
{
	const struct range *range = ranges__find(&map->functions, address);
	uint64_t last = 0;

	if (!range)
		return NULL;
	for (; range; range = ranges__find_next(&map->functions, range, address))
		last = MAX(last, range->value);
	return map->text + last;
}
