#include "import/lines.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/log.h"
#include "base/util.h"

struct lines {
	gzFile file;
	const char *name;
	bool is_file;
	uint64_t number;
	struct slice unread; /* in the buffer */
	bool ended;
	bool skipping;	     /* the rest of a line that was too long */
	uint64_t end_offset; /* of what the buffer holds */
	char buffer[LINES_BLOCK_MAX];
};

int lines__open(const char *path, struct lines **lines)
{
	const bool is_stdin = !strcmp(path, "-");
	struct lines *made = calloc(1, sizeof(*made));
	struct stat status;
	int err;

	if (!made)
		return -ENOMEM;
	made->name = is_stdin ? "standard input" : path;
	made->is_file = !is_stdin && !stat(path, &status) && S_ISREG(status.st_mode);
	made->unread = (struct slice){ made->buffer, made->buffer };
	made->file = is_stdin ? gzdopen(STDIN_FILENO, "r") : gzopen(path, "re");
	if (!made->file) {
		err = log_error(-errno, "cannot open %s: %m", made->name);
		free(made);
		return err;
	}
	*lines = made;
	return 0;
}

void lines__close(struct lines *lines)
{
	if (!lines)
		return;
	gzclose(lines->file);
	free(lines);
}

const char *lines__name(const struct lines *lines)
{
	return lines->name;
}

static int refill(struct lines *lines)
{
	const size_t kept = slice__size(lines->unread);
	int size, status = Z_OK;

	memmove(lines->buffer, lines->unread.start, kept);
	size = gzread(lines->file, lines->buffer + kept,
		      (unsigned int)(sizeof(lines->buffer) - kept));
	if (size <= 0)
		gzerror(lines->file, &status);
	if (status == Z_ERRNO)
		return log_error(-errno, "cannot read %s: %m", lines->name);
	if (status == Z_MEM_ERROR)
		return -ENOMEM;
	if (status != Z_OK)
		return log_error(-EBADMSG, "cannot read %s: its gzip data is damaged or cut short",
				 lines->name);
	lines->unread = (struct slice){ lines->buffer, lines->buffer + kept + size };
	lines->end_offset += (uint64_t)size;
	lines->ended = !size;
	return 0;
}

int lines__peek(struct lines *lines, struct slice *start)
{
	const int err = lines->end_offset ? 0 : refill(lines);

	*start = lines->unread;
	slice__take(start, BYTE_ORDER_MARK);
	return err;
}

bool lines__is_file(const struct lines *lines)
{
	return lines->is_file;
}

bool lines__is_plain_file(const struct lines *lines)
{
	return lines->is_file && gzdirect(lines->file);
}

/* Takes a line, or a full buffer of one. */
static int take_piece(struct lines *lines, struct input_line *line)
{
	struct slice *unread = &lines->unread;
	const char *newline;

	while (!(newline = memchr(unread->start, '\n', slice__size(*unread))) && !lines->ended &&
	       slice__size(*unread) < sizeof(lines->buffer)) {
		const int err = refill(lines);

		if (err)
			return err;
	}
	if (slice__is_empty(*unread))
		return 0;
	line->text = (struct slice){ unread->start, newline ?: unread->end };
	line->too_long = !newline && !lines->ended;
	line->has_end = newline || line->too_long;
	unread->start = newline ? newline + 1 : unread->end;
	return 1;
}

int lines__next(struct lines *lines, struct input_line *line)
{
	bool skip;

	do {
		const int taken = take_piece(lines, line);

		if (taken <= 0)
			return taken;
		skip = lines->skipping;
		lines->skipping = line->too_long;
	} while (skip);
	/* On any line, because files get joined. */
	slice__take(&line->text, BYTE_ORDER_MARK);
	line->number = ++lines->number;
	return 1;
}

int lines__take(struct lines *lines, size_t size, struct slice *block)
{
	struct slice *unread = &lines->unread;
	int err = 0;

	while (!err && slice__size(*unread) < size && !lines->ended)
		err = refill(lines);
	*block = (struct slice){ unread->start, unread->start + MIN(size, slice__size(*unread)) };
	unread->start = block->end;
	return err;
}

bool lines__seek(struct lines *lines, uint64_t offset)
{
	if (lines->end_offset - offset <= (uint64_t)(lines->unread.end - lines->buffer) &&
	    offset <= lines->end_offset) {
		lines->unread.start = lines->unread.end - (lines->end_offset - offset);
		return true;
	}
	if (offset > INT64_MAX || gzseek(lines->file, (z_off_t)offset, SEEK_SET) < 0)
		return false;
	lines->unread = (struct slice){ lines->buffer, lines->buffer };
	lines->end_offset = offset;
	lines->ended = false;
	return true;
}
