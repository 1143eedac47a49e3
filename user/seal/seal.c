#include "seal/seal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/log.h"
#include "capture/files/file.h"
#include "capture/format/chunk.h"
#include "seal/copier.h"
#include "seal/progress.h"

/* To replace a file that is still being written would throw away the rest of the recording. */
static int check_finished(int fd, const char *path)
{
	if (flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK)
		return log_error(-EBUSY, "%s is still being recorded. Stop the recording first.",
				 path);
	return 0;
}

static int refuse_impostor(const char *path)
{
	return log_error(
		-ESTALE,
		"%s is no longer the file that was to be sealed. Find that one, and run: weft seal FILE",
		path);
}

/* Whoever can write to a directory on the way can make the path lead elsewhere at any time. */
static int check_in_place(const struct new_file *file, int raw_fd)
{
	return names_file(file->directory, basename(file->path), raw_fd) ?
		       0 :
		       refuse_impostor(file->path);
}

static int copy_owner_and_mode(const struct new_file *file, int raw_fd)
{
	struct stat original, made;

	if (fstat(raw_fd, &original) || fstat(file->fd, &made))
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
	const struct seal_opts *opts;
	struct capture_reader *reader;
	struct capture_totals *totals;
	struct sealed_stacks stacks;
	struct copy_result result;
};

static int write_sealed(struct sealer *sealer, const struct new_file *file)
{
	struct capture_info info = *capture_reader__info(sealer->reader);
	const struct capture_writer_opts opts = {
		.fd = file->fd,
		.path = file->path,
		.streams = 1,
		.sealed = true,
		.late = sealer->totals->late,
		.max_bytes = sealer->opts->max_bytes,
	};
	struct capture_writer *writer;
	int err = capture_writer__new(&opts, &writer);

	if (err)
		return err;
	err = capture_writer__add_info(writer, &info);
	if (!err)
		err = copy_capture(sealer->reader, writer, sealer->opts, &sealer->stacks,
				   &sealer->result);
	/* The stacks of short waits were never wanted, so they are neither events nor lost. */
	sealer->totals->events -= sealer->result.dropped;
	if (info.attempted != INFO_UNKNOWN)
		info.attempted -= MIN(info.attempted, sealer->result.dropped);
	sealer->totals->events += sealer->result.added;
	if (info.attempted != INFO_UNKNOWN)
		info.attempted += sealer->result.added;
	if (!err)
		err = capture_writer__finish(writer, &info);
	if (!err && fsync(file->fd))
		err = log_error(-errno, "cannot write %s: %m", file->path);
	sealer->totals->bytes = capture_writer__bytes(writer);
	capture_writer__delete(writer);
	return err;
}

static int replace_with_sealed(struct sealer *sealer)
{
	const char *path = sealer->opts->path;
	const int raw_fd = capture_reader__fd(sealer->reader);
	struct new_file file;
	int err = new_file__create(&file, path);

	if (!err)
		err = copy_owner_and_mode(&file, raw_fd);
	if (!err)
		err = write_sealed(sealer, &file);
	if (!err)
		err = check_in_place(&file, raw_fd);
	if (!err)
		err = new_file__publish(&file, EARLIER_REPLACE);
	new_file__close(&file);
	if (err && err != -ESTALE)
		log_info("%s stays as it was%s", path,
			 sealer->stacks.renamer ? "" : ", and every command reads it unsealed");
	if (!err && !sealer->opts->is_routine)
		sum_up_stacks(&sealer->result);
	return err;
}

/* The lock comes first, or a recording could end between the reading and the locking. */
static int open_raw(const struct seal_opts *opts, struct capture_reader **reader)
{
	const int fd = open(opts->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	int err = fd < 0 ? 0 : check_finished(fd, opts->path);

	/* If the file cannot be opened, the reader says why. */
	if (fd >= 0)
		close(fd);
	if (!err)
		err = capture_reader__open(opts->path, reader);
	if (err)
		return err;
	if (opts->written && !same_file(opts->written->fd, capture_reader__fd(*reader))) {
		capture_reader__close(*reader);
		return refuse_impostor(opts->path);
	}
	capture_reader__guard(*reader, opts->check, opts->check_ctx);
	return 0;
}

static int seal_if_needed(struct sealer *sealer)
{
	const struct renamer *renamer = sealer->stacks.renamer;
	struct capture_totals *totals = sealer->totals;
	const char *path = sealer->opts->path;
	int err;

	if (renamer && !gains__any(renamer__gains(renamer))) {
		log_info("%s is already sealed, and is left as it is", path);
		return 0;
	}
	if (totals->trailing_bytes)
		return log_error(
			-EEXIST,
			"%s is left as it is, since sealing would drop what follows the capture. "
			"Seal a copy of its first part: head -c %" PRIu64 " FILE >first.data",
			path, totals->bytes - totals->trailing_bytes);
	err = replace_with_sealed(sealer);
	totals->version = FORMAT_VERSION;
	totals->sealed = true;
	totals->truncated = false;
	return err;
}

int seal_capture(const struct seal_opts *opts, struct capture_totals *totals)
{
	struct sealer sealer = { opts, .totals = totals };
	int err = open_raw(opts, &sealer.reader);

	if (err)
		return err;
	*totals = *capture_reader__totals(sealer.reader);
	err = sealed_stacks__begin(&sealer.stacks, sealer.reader, opts);
	if (!err)
		err = seal_if_needed(&sealer);
	if (!err && !opts->is_routine)
		sealed_stacks__sum_up(&sealer.stacks, sealer.reader, opts);
	sealed_stacks__clear(&sealer.stacks);
	capture_reader__close(sealer.reader);
	return err;
}
