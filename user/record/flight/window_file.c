#include "record/flight/window_file.h"

#include <unistd.h>

#include "base/log.h"
#include "capture/reader.h"
#include "seal/seal.h"

struct sealing {
	struct seal_opts opts;
	struct capture_totals *totals;
};

static int seal_window(void *ctx)
{
	const struct sealing *sealing = ctx;
	const int err = seal_capture(&sealing->opts, sealing->totals);

	binaries__use_names(sealing->opts.binaries, NULL);
	return err;
}

/* Seal needs the files that the loader holds, and may not share them with it. */
static int seal_meanwhile(const struct window_source *source, const struct new_file *file,
			  bool is_routine, struct capture_totals *totals)
{
	struct sealing sealing = {
		.opts = { .path = file->path,
			  .written = file,
			  .binaries = source->binaries,
			  .lines = source->opts->stacks.lines,
			  .libunwind = source->opts->stacks.libunwind,
			  .is_routine = is_routine },
		.totals = totals,
	};

	if (!source->loader)
		return seal_window(&sealing);
	return loader__lend_binaries(source->loader, seal_window, &sealing);
}

static int count_totals(const char *path, struct capture_totals *totals)
{
	struct capture_reader *reader;
	const int err = capture_reader__open(path, &reader);

	if (err)
		return err;
	*totals = *capture_reader__totals(reader);
	capture_reader__close(reader);
	return 0;
}

int save_window(const struct window_source *source, uint64_t end_ns,
		const struct window_file *where, struct saved_window *saved)
{
	struct capture_info info;
	struct new_file file;
	int err = new_file__create(&file, where->path);

	if (!err && where->owner != OWNER_UNCHANGED && fchown(file.fd, where->owner, (gid_t)-1))
		log_warning("cannot give %s to the user of --on-save: %m", where->path);
	if (!err)
		err = flight__write(source->flight, end_ns, source->cpus, &file, &info);
	if (!err)
		err = new_file__publish(&file, EARLIER_KEEP);
	if (err)
		goto out;
	saved->duration_ns = info.end_ns - info.start_ns;
	saved->shortened = info.flight_shortened;
	err = source->opts->raw ? count_totals(where->path, &saved->totals) :
				  seal_meanwhile(source, &file, where->is_routine, &saved->totals);
out:
	new_file__close(&file);
	return err;
}
