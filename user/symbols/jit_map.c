#include "symbols/jit_map.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/slice.h"
#include "base/util.h"
#include "symbols/files.h"
#include "symbols/jits.h"
#include "symbols/ranges.h"

#define BLANKS	    " \t"
#define JIT_MAP_MAX GIB

/* A file's time is that of the last tick, so it lags the clock. */
#define MTIME_SLACK_NS (20 * NSEC_PER_MSEC)

struct jit_map {
	char *text;
	struct ranges functions; /* to the offsets of their names in the text */
};

static int open_map(int tmp, uint32_t pid, uint64_t since_ns)
{
	struct stamp stamp;
	int fd;

	if (tmp < 0 || !pid)
		return tmp == -EMFILE ? tmp : -ENOENT;
	fd = open_located(locate_file(tmp, O_NOFOLLOW, "perf-%u.map", pid), NULL);
	if (fd >= 0 && (!stamp__read(&stamp, fd) || stamp.mtime_ns + MTIME_SLACK_NS < since_ns)) {
		close(fd);
		return -ESTALE;
	}
	return fd;
}

static bool is_absent(int fd)
{
	return fd == -ENOENT || fd == -ESTALE;
}

/* With a sysroot, the pid is that of another machine. */
static int open_own_tmp(const struct jit_map_opts *opts)
{
	if (opts->known && opts->known->tmp >= 0)
		return fcntl(opts->known->tmp, F_DUPFD_CLOEXEC, 0);
	return opts->sysroot ? -1 : open_tmp(open_process_root(opts->pid));
}

/* In our /tmp, its inner pid may be another process's. That is the last resort. */
static int find_map(const struct jit_map_opts *opts)
{
	const uint64_t since_ns = MAX(opts->since_ns, opts->known ? opts->known->born_ns : 0);
	const int own = open_own_tmp(opts), ours = open_tmp(open_root(opts->sysroot ?: "/"));
	int fd = open_map(own, opts->ns_pid, since_ns);

	if (is_absent(fd))
		fd = open_map(ours, opts->pid, since_ns);
	if (is_absent(fd) && own < 0)
		fd = open_map(ours, opts->ns_pid, since_ns);
	if (own >= 0)
		close(own);
	if (ours >= 0)
		close(ours);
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

/* Takes the descriptor. Returns the size of the text, which a newline follows, or an error. */
static ssize_t read_text(struct jit_map *map, int fd)
{
	FILE *file = fdopen(fd, "r");
	struct stamp stamp;
	ssize_t size = -ENOMEM;

	if (!file) {
		close(fd);
		return -ENOMEM;
	}
	if (!stamp__read(&stamp, fd) || stamp.size > JIT_MAP_MAX) {
		size = -EFBIG;
	} else if ((map->text = malloc(stamp.size + 1))) {
		size = (ssize_t)fread(map->text, 1, stamp.size, file);
		map->text[size] = '\n';
	}
	if (ferror(file))
		size = errno ? -errno : -EIO;
	fclose(file);
	return size;
}

static int add_lines(struct jit_map *map, size_t size)
{
	char *line = map->text, *end;
	int err = 0;

	if (slice__starts_with((struct slice){ line, line + size }, BYTE_ORDER_MARK))
		line += strlen(BYTE_ORDER_MARK);
	for (; !err && line < map->text + size; line = end + 1) {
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
	ssize_t size;
	int fd, err = 0;

	if (!made)
		return -ENOMEM;
	fd = find_map(opts);
	size = fd < 0 ? fd : read_text(made, fd);
	if (size == -ENOMEM)
		err = -ENOMEM;
	else if (size >= 0 && made->text)
		err = add_lines(made, (size_t)size);
	else if (!is_absent((int)size))
		log_warning(
			"cannot read the perf map of process %u: %s. Its generated code has no names",
			opts->pid, strerror((int)-size));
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
