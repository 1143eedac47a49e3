#include "record/flight/saver.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>

#include "base/log.h"
#include "base/units.h"

#define BEHIND_MAX_NS (2 * NSEC_PER_SEC)

int saver__open(struct saver *saver)
{
	const struct record_opts *opts = saver->opts;
	int err;

	if (!opts->flight.on_save && !flight_opts__is_unattended(&opts->flight))
		return 0;
	err = shelf__open(&saver->shelf, opts);
	if (!err && opts->flight.on_save)
		err = courier__start(&saver->courier, &saver->shelf, opts->user);
	/* For what an earlier recording has left. */
	courier__nudge(&saver->courier);
	return err;
}

void saver__close(struct saver *saver)
{
	courier__stop(&saver->courier);
	shelf__close(&saver->shelf);
}

void saver__request(struct saver *saver)
{
	saver->due_ns = saver->due_ns ?: clock_ns(CLOCK_MONOTONIC);
}

static void note_trigger(struct saver *saver)
{
	const struct flight_opts *opts = &saver->opts->flight;
	unsigned int index;
	const uint64_t time_ns = session__triggered(saver->session, &index);

	if (!time_ns || saver->triggered)
		return;
	log_info("the trigger '%s' has fired", opts->triggers.items[index].text);
	saver->triggered = true;
	saver->due_ns = MAX(saver->due_ns, time_ns + 1 + opts->after_ns);
}

static char *path_of_next(const struct saver *saver, uint64_t end_ns)
{
	const struct record_opts *opts = saver->opts;
	struct file_name suffix = { "" };
	char *path;

	if (flight_opts__is_unattended(&opts->flight))
		suffix = shelf__suffix_at(clock_ns(CLOCK_REALTIME) -
					  (clock_ns(CLOCK_MONOTONIC) - end_ns));
	else if (opts->flight.snapshots)
		snprintf(suffix.text, sizeof(suffix.text), ".%u", saver->saved + 1);
	return asprintf(&path, "%s%s", opts->path, suffix.text) < 0 ? NULL : path;
}

/* What fails here is reported, and is no reason to end the recording. */
static void put_on_shelf(struct saver *saver, const char *name)
{
	if (saver->courier.pid)
		shelf__mark(&saver->shelf, name);
	if (saver->shelf.opts)
		shelf__make_room(&saver->shelf, name);
	courier__nudge(&saver->courier);
}

bool saver__has_saved_all(const struct saver *saver)
{
	const struct flight_opts *opts = &saver->opts->flight;

	if (opts->snapshots)
		return saver->saved == opts->snapshots;
	return saver->triggered && !flight_opts__is_unattended(opts);
}

static int save(struct saver *saver, uint64_t end_ns)
{
	const struct record_opts *opts = saver->opts;
	const bool is_unattended = flight_opts__is_unattended(&opts->flight);
	const bool was_due = saver->due_ns && saver->due_ns <= end_ns;
	char *path = path_of_next(saver, end_ns);
	const struct window_file file = {
		.path = path,
		.owner = saver->courier.pid ? saver->courier.uid : OWNER_UNCHANGED,
		.is_routine = is_unattended && saver->saved,
	};
	struct saved_window saved;
	int err;

	if (!path)
		return -ENOMEM;
	err = session__save(saver->session, end_ns, &file, &saved);
	saver->saved++;
	/* Before the news, so that a script may count on the triggers and the files once it has read that. */
	if (!err && was_due && saver->triggered && !saver__has_saved_all(saver)) {
		session__rearm(saver->session);
		saver->triggered = false;
	}
	if (!err)
		put_on_shelf(saver, basename(path));
	/* Such captures get added up, so no two may hold the same time. */
	if (!err && is_unattended)
		err = flight__let_go(session__flight(saver->session), end_ns);
	if (!err)
		log_info("saved the last %s to %s (%s, %s)",
			 format_duration(saved.duration_ns).text, path,
			 format_counted(saved.totals.events, "event").text,
			 format_size(saved.totals.bytes).text);
	if (!err && saved.shortened)
		log_warning(
			"that is less than the %s of --flight, because its memory was full. Try a larger --flight-memory",
			format_duration(opts->flight.window_ns).text);
	free(path);
	/* Sealing takes far more memory than recording does, and malloc would keep it. */
	malloc_trim(0);
	if (was_due)
		saver->due_ns = 0;
	return err;
}

/* If saving takes longer than the interval, the windows that it has fallen behind by are left out. */
static void plan_periodic(struct saver *saver, uint64_t watermark)
{
	const uint64_t every_ns = saver->opts->flight.every_ns;

	saver->periodic_ns += every_ns;
	if (saver->periodic_ns + MAX(every_ns, BEHIND_MAX_NS) < watermark)
		saver->periodic_ns += (watermark - saver->periodic_ns) / every_ns * every_ns;
}

int saver__tick(struct saver *saver)
{
	const uint64_t every_ns = saver->opts->flight.every_ns;
	struct flight *flight = session__flight(saver->session);
	const uint64_t watermark = window__watermark(flight__window(flight));

	note_trigger(saver);
	if (every_ns && !saver->periodic_ns)
		saver->periodic_ns = session__info(saver->session)->start_ns + every_ns;
	for (;;) {
		const uint64_t end_ns = MIN(saver->due_ns ?: UINT64_MAX,
					    saver->periodic_ns ?: UINT64_MAX);
		int err;

		if (watermark < end_ns || end_ns == UINT64_MAX)
			return flight__trim(flight, end_ns);
		err = save(saver, end_ns);
		if (err || saver__has_saved_all(saver))
			return err ?: 1;
		if (end_ns == saver->periodic_ns)
			plan_periodic(saver, watermark);
	}
}

int saver__finish(struct saver *saver)
{
	const uint64_t end_ns = session__info(saver->session)->end_ns;
	const unsigned int wanted = saver->opts->flight.snapshots;

	if (wanted && saver->saved == wanted)
		return 0;
	note_trigger(saver);
	if (saver->due_ns)
		return save(saver, MIN(saver->due_ns, end_ns));
	if (saver->periodic_ns && saver->periodic_ns <= end_ns)
		return save(saver, saver->periodic_ns);
	/* A recording never ends with nothing to show. */
	return saver->saved ? 0 : save(saver, end_ns);
}
