#include "capture/format/chunk_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/log.h"
#include "base/units.h"
#include "capture/files/foreign.h"
#include "capture/files/spool.h"

#define SEARCH_STEP 4096

static int read_at(const struct chunk_file *file, uint64_t offset, void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t got = pread(file->fd, (char *)data + done, size - done,
					  (off_t)(offset + done));

		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0)
			return log_error(-errno, "cannot read %s: %m", file->path);
		if (!got)
			return log_error(-EIO, "%s shrank while it was read. Try again.",
					 file->path);
		done += (size_t)got;
	}
	return 0;
}

static int refuse_foreign(const struct chunk_file *file)
{
	const size_t size = MIN(file->size, FOREIGN_HEAD_SIZE);
	const struct foreign_kind *kind;
	char head[FOREIGN_HEAD_SIZE];
	const int err = read_at(file, 0, head, size);

	if (err)
		return err;
	kind = foreign_kind__of(head, size);
	if (kind)
		return log_error(-EINVAL, "%s is %s, not a weft capture. %s", file->path,
				 kind->what, kind->remedy);
	return log_error(-EINVAL, "%s is not a weft capture. Make one with: weft record",
			 file->path);
}

static int check_header(const struct chunk_file *file)
{
	const struct file_header *header = &file->header;
	const char *path = file->path;

	if (!file->size)
		return log_error(-EINVAL, "%s is empty, not a weft capture. Record it again.",
				 path);
	if (memcmp(header->magic, FILE_MAGIC, MIN(file->size, sizeof(header->magic))) != 0)
		return refuse_foreign(file);
	if (file->size < sizeof(*header))
		return log_error(-EINVAL, "%s is cut short within its header. Record it again.",
				 path);
	if (header->crc == file_header__checksum(header) && header->version > FORMAT_VERSION)
		return log_error(
			-ENOTSUP,
			"%s has format version %u, and this weft reads up to %d. Use a newer weft.",
			path, header->version, FORMAT_VERSION);
	if (header->crc != file_header__checksum(header) || !header->version || !header->streams ||
	    header->streams > STREAMS_MAX)
		return log_error(-EINVAL, "%s has a damaged header. Copy or record it again.",
				 path);
	return 0;
}

static const char *open_remedy(int errnum)
{
	if (errnum == ENOENT)
		return ". Name a capture, or make one with: weft record";
	if (errnum == EACCES)
		return ". A capture is private to whoever recorded it.";
	return "";
}

static int read_header(struct chunk_file *file)
{
	struct stat status;
	int err;

	if (fstat(file->fd, &status))
		return log_error(-errno, "cannot examine %s: %m", file->path);
	file->size = (uint64_t)status.st_size;
	err = read_at(file, 0, &file->header, MIN(file->size, sizeof(file->header)));
	if (err)
		return err;
	return check_header(file);
}

/* The header is checked first, so that what is no capture does not fill the disk. */
static int read_through_spool(struct chunk_file *file)
{
	const int input = file->fd;
	int err;

	file->fd = spool__open_unnamed();
	err = MIN(file->fd, 0);
	if (!err)
		err = spool__fill(file->fd, input, file->path, FOREIGN_HEAD_SIZE);
	if (!err)
		err = read_header(file);
	if (!err)
		err = spool__fill(file->fd, input, file->path, UINT64_MAX);
	close(input);
	if (err)
		return err;
	return read_header(file);
}

/* As a shell's <(...) gives. A FIFO with a name may never get a writer. */
static bool is_unnamed_pipe(int fd)
{
	struct statfs status;

	return !fstatfs(fd, &status) && status.f_type == PIPEFS_MAGIC;
}

int chunk_file__open(struct chunk_file *file, const char *path)
{
	const bool is_stdin = is_standard_stream(path);
	struct stat status;

	*file = (struct chunk_file){ .fd = -1,
				     .path = strdup(is_stdin ? "the standard input" : path),
				     .context = ZSTD_createDCtx() };
	if (!file->path || !file->context)
		return -ENOMEM;
	/* O_NONBLOCK, or a FIFO would wait for a writer before it could be refused. */
	file->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
			      open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (file->fd < 0 || fstat(file->fd, &status))
		return log_error(-errno, "cannot open %s: %m%s", file->path, open_remedy(errno));
	if (S_ISREG(status.st_mode))
		return read_header(file);
	if (is_stdin ? !isatty(file->fd) : is_unnamed_pipe(file->fd))
		return read_through_spool(file);
	return log_error(-EINVAL, "%s is %s, not a weft capture. Name a capture's file.",
			 file->path,
			 S_ISDIR(status.st_mode) ? "a directory" :
			 is_stdin		 ? "a terminal" :
						   "a pipe or a device");
}

void chunk_file__close(struct chunk_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	ZSTD_freeDCtx(file->context);
	vec__free(&file->packed);
	free(file->path);
}

int chunk_file__find(struct chunk_file *file, uint64_t *offset, struct chunk_header *header)
{
	char window[sizeof(*header) + SEARCH_STEP];
	/* Unless the file is damaged, the first try is the only one. */
	size_t wanted = sizeof(*header);

	while (*offset + sizeof(*header) <= file->size) {
		const size_t size = MIN(wanted, file->size - *offset);
		const int err = read_at(file, *offset, window, size);

		if (err)
			return err;
		for (size_t at = 0; at + sizeof(*header) <= size; at++, ++*offset) {
			if (window[at] != CHUNK_MAGIC[0])
				continue;
			memcpy(header, window + at, sizeof(*header));
			if (chunk_header__is_valid(header) && header->stream < file->header.streams)
				return 1;
		}
		wanted = sizeof(window);
	}
	return 0;
}

int chunk_file__find_capture(struct chunk_file *file, uint64_t *offset)
{
	struct file_header header;
	/*
	 * A header alone could lie in a copy of some program's stack, but not with a chunk after
	 * it.
	 */
	const size_t needed = sizeof(header) + strlen(CHUNK_MAGIC);
	char window[sizeof(header) + SEARCH_STEP];

	while (*offset + needed <= file->size) {
		const size_t size = MIN(sizeof(window), file->size - *offset);
		const int err = read_at(file, *offset, window, size);

		if (err)
			return err;
		for (size_t at = 0; at + needed <= size; at++, ++*offset) {
			if (memcmp(window + at, FILE_MAGIC, sizeof(header.magic)) != 0)
				continue;
			memcpy(&header, window + at, sizeof(header));
			if (header.crc == file_header__checksum(&header) &&
			    !memcmp(window + at + sizeof(header), CHUNK_MAGIC, strlen(CHUNK_MAGIC)))
				return 1;
		}
	}
	return 0;
}

int chunk_file__ends_in_remnant(struct chunk_file *file, uint64_t offset)
{
	static const char zeros[sizeof(CHUNK_MAGIC) - 1];
	char start[sizeof(zeros)];
	int err;

	if (file->size - offset <= sizeof(struct chunk_header))
		return 1;
	err = read_at(file, offset, start, sizeof(start));
	if (err)
		return err;
	return !memcmp(start, CHUNK_MAGIC, sizeof(start)) || !memcmp(start, zeros, sizeof(start));
}

int chunk_file__read(struct chunk_file *file, uint64_t offset, const struct chunk_header *header)
{
	int err = vec__reserve(&file->packed, header->packed_size);

	if (!err)
		err = read_at(file, offset + sizeof(*header), file->packed.items,
			      header->packed_size);
	if (err)
		return err;
	return checksum(file->packed.items, header->packed_size) == header->payload_crc;
}

int chunk_file__expand(struct chunk_file *file, const struct chunk_header *header, char **payload)
{
	size_t size;

	*payload = malloc(MAX(header->size, 1));
	if (!*payload)
		return -ENOMEM;
	size = ZSTD_decompressDCtx(file->context, *payload, header->size, file->packed.items,
				   header->packed_size);
	return size == header->size ? 0 : -EBADMSG;
}

int chunk_file__load(struct chunk_file *file, uint64_t offset, enum chunk_kind kind,
		     struct chunk_header *header, char **payload)
{
	int status;

	*payload = NULL;
	if (offset > file->size || file->size - offset < sizeof(*header))
		return 0;
	status = read_at(file, offset, header, sizeof(*header));
	if (status || !chunk_header__is_valid(header) || header->kind != kind ||
	    header->packed_size > file->size - offset - sizeof(*header))
		return status;
	status = chunk_file__read(file, offset, header);
	if (status <= 0 || (!header->packed_size && !header->size))
		return status;
	status = chunk_file__expand(file, header, payload);
	if (status == -EBADMSG)
		return 0;
	return status ?: 1;
}

int chunk_file__afford(const struct chunk_file *file, uint64_t bytes)
{
	const uint64_t limit = HELD_BASE + HELD_PER_BYTE * file->size;

	if (bytes <= limit)
		return 0;
	return log_error(-EFBIG,
			 "%s unpacks to more than %s at once, which is the limit for a file of %s",
			 file->path, format_size(limit).text, format_size(file->size).text);
}

int chunk_file__blame(const struct chunk_file *file, uint64_t offset, int err)
{
	if (err != -EBADMSG)
		return err;
	return log_error(err,
			 "%s has a malformed chunk at byte %" PRIu64
			 ": it was written wrongly, or has changed since it was opened",
			 file->path, offset);
}
