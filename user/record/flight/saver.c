#include "record/flight/saver.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>

#include "base/log.h"
#include "base/units.h"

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

static int save(struct saver *saver, uint64_t end_ns)
{
	const struct record_opts *opts = saver->opts;
	const unsigned int number = opts->flight.snapshots ? saver->saved + 1 : 0;
	struct saved_window saved;
	char *path;
	int err;

	/* With no digits to it, a zero prints as nothing. */
	if (asprintf(&path, "%s%s%.0u", opts->path, number ? "." : "", number) < 0)
		return -ENOMEM;
	err = session__save(saver->session, end_ns, path, &saved);
	/* Before the news, so that a script may count on the triggers once it has read that. */
	if (!err && saver->triggered && number < opts->flight.snapshots)
		session__rearm(saver->session);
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
	saver->saved++;
	saver->due_ns = 0;
	return err;
}

bool saver__has_saved_all(const struct saver *saver)
{
	const unsigned int wanted = saver->opts->flight.snapshots;

	return wanted ? saver->saved == wanted : saver->triggered;
}

int saver__tick(struct saver *saver)
{
	struct flight *flight = session__flight(saver->session);
	int err;

	note_trigger(saver);
	if (!saver->due_ns || window__watermark(flight__window(flight)) < saver->due_ns)
		return flight__trim(flight, saver->due_ns ?: UINT64_MAX);

	err = save(saver, saver->due_ns);
	if (err)
		return err;
	if (saver__has_saved_all(saver))
		return 1;
	saver->triggered = false;
	return 0;
}

int saver__finish(struct saver *saver)
{
	const uint64_t end_ns = session__info(saver->session)->end_ns;
	const unsigned int wanted = saver->opts->flight.snapshots;

	if (!wanted || saver->saved < wanted)
		note_trigger(saver);
	if (saver->due_ns)
		return save(saver, MIN(saver->due_ns, end_ns));
	/* A recording never ends with nothing to show. */
	return saver->saved ? 0 : save(saver, end_ns);
}
