#include "seal/seal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/units.h"
#include "capture/chunk.h"
#include "capture/file.h"
#include "capture/reader.h"
#include "capture/writer.h"
#include "model/checkpoint.h"

/* To replace a file that is still being written would throw away the rest of the recording. */
static int check_finished(const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	bool busy;

	/* The reader says why. */
	if (fd < 0)
		return 0;
	busy = flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
	close(fd);
	return busy ? log_error(-EBUSY, "%s is still being recorded. Stop the recording first.",
				path) :
		      0;
}

static int copy_owner_and_mode(const struct new_file *file)
{
	struct stat original, made;

	if (stat(file->path, &original) || fstat(file->fd, &made))
		return log_error(-errno, "cannot examine %s: %m", file->path);
	if ((original.st_uid != made.st_uid || original.st_gid != made.st_gid) &&
	    fchown(file->fd, original.st_uid, original.st_gid))
		return log_error(-errno,
				 "cannot keep the owner of %s: %m. Seal a copy, or use sudo.",
				 file->path);
	if (original.st_mode != made.st_mode && fchmod(file->fd, original.st_mode & ACCESSPERMS))
		return log_error(-errno, "cannot keep the mode of %s: %m", file->path);
	return 0;
}

struct sealer {
	struct capture_writer *writer;
	struct model *model;
	struct strbuf checkpoint;
	uint64_t left; /* events of the input that have not been copied */
};

static int add_checkpoint(struct sealer *sealer)
{
	struct strbuf *checkpoint = &sealer->checkpoint;

	checkpoint->size = 0;
	return model__save(sealer->model, checkpoint) ?:
		       capture_writer__add_checkpoint(sealer->writer, checkpoint->data,
						      checkpoint->size);
}

/* The model catches up with the writer at each checkpoint, and at the end of the batch. */
static int copy_batch(struct sealer *sealer, const struct event *events, size_t count)
{
	struct capture_stream *stream = capture_writer__stream(sealer->writer, 0);
	size_t applied = 0;
	int err = 0;

	for (size_t i = 0; !err && i < count; i++) {
		sealer->left -= events[i].type != EV_LOSS;
		err = capture_stream__add(stream, &events[i]);
		if (err || !capture_writer__wants_checkpoint(sealer->writer))
			continue;
		err = model__apply(sealer->model, events + applied, i + 1 - applied) ?:
			      add_checkpoint(sealer);
		applied = i + 1;
	}
	return err ?: model__apply(sealer->model, events + applied, count - applied);
}

static int copy_events(struct capture_reader *reader, struct capture_writer *writer,
		       const char *path)
{
	const struct model_opts opts = { .info = capture_reader__info(reader) };
	struct sealer sealer = { .writer = writer, .left = capture_reader__totals(reader)->events };
	int err = model__new(&opts, &sealer.model);

	while (!err) {
		const struct event *events;
		const ssize_t count = capture_reader__read(reader, &events);

		err = count > 0 ? copy_batch(&sealer, events, (size_t)count) : (int)count;
		if (!count)
			break;
	}
	model__delete(sealer.model);
	strbuf__free(&sealer.checkpoint);
	if (!err && sealer.left)
		return log_error(
			-ENOTSUP,
			"%s holds %s events of types that this weft does not know. Seal it with a newer weft.",
			path, format_count(sealer.left).text);
	return err;
}

static int write_sealed(struct capture_reader *reader, const struct new_file *file, uint64_t *bytes)
{
	const struct capture_info *info = capture_reader__info(reader);
	const struct capture_writer_opts opts = {
		.fd = file->fd,
		.path = file->path,
		.streams = 1,
		.sealed = true,
		.late = capture_reader__totals(reader)->late,
	};
	struct capture_writer *writer;
	int err = capture_writer__new(&opts, &writer);

	if (err)
		return err;
	err = capture_writer__add_info(writer, info);
	if (!err)
		err = capture_writer__add_names(writer, capture_reader__names(reader));
	if (!err)
		err = copy_events(reader, writer, file->path);
	if (!err)
		err = capture_writer__finish(writer, info);
	if (!err && fsync(file->fd))
		err = log_error(-errno, "cannot write %s: %m", file->path);
	*bytes = capture_writer__bytes(writer);
	capture_writer__delete(writer);
	return err;
}

static int replace_with_sealed(struct capture_reader *reader, const char *path, uint64_t *bytes)
{
	struct new_file file;
	int err = new_file__create(&file, path);

	if (!err)
		err = copy_owner_and_mode(&file);
	if (!err)
		err = write_sealed(reader, &file, bytes);
	if (!err)
		err = new_file__publish(&file, EARLIER_REPLACE);
	new_file__close(&file);
	if (err)
		log_info("%s stays as it was, and every command reads it unsealed", path);
	return err;
}

int seal_capture(const struct seal_opts *opts, struct capture_totals *totals)
{
	struct capture_reader *reader;
	int err = check_finished(opts->path) ?: capture_reader__open(opts->path, &reader);

	if (err)
		return err;
	*totals = *capture_reader__totals(reader);
	if (totals->sealed && !totals->truncated) {
		log_info("%s is already sealed, and is left as it is", opts->path);
	} else {
		err = replace_with_sealed(reader, opts->path, &totals->bytes);
		totals->version = FORMAT_VERSION;
		totals->sealed = true;
		totals->truncated = false;
	}
	capture_reader__close(reader);
	return err;
}
