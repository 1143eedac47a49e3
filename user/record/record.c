#include "record/record.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/log.h"
#include "base/units.h"
#include "capture/files/spool.h"
#include "capture/writer.h"
#include "record/drain/drain.h"
#include "record/flight/saver.h"
#include "record/output.h"
#include "record/run.h"
#include "record/session.h"
#include "record/target/command.h"
#include "seal/seal.h"

/* After Ctrl-C, how long the command gets to end inside the capture. */
#define GRACE_NS (500 * NSEC_PER_MSEC)

struct recorder {
	const struct record_opts *opts;
	struct command command;
	struct new_file file;
	struct spool spool; /* for -o - */
	struct binaries *binaries;
	struct session *session;
	struct saver saver; /* of a flight recorder */
	sigset_t signals;
	uint64_t seal_start_ns;
};

static bool is_flight(const struct recorder *recorder)
{
	return recorder->opts->flight.window_ns;
}

/* Returns true if a signal has asked the recorder to end. */
static bool wait_for_signal(struct recorder *recorder, uint64_t timeout_ns)
{
	const struct timespec timeout = {
		.tv_sec = (time_t)(timeout_ns / NSEC_PER_SEC),
		.tv_nsec = (long)(timeout_ns % NSEC_PER_SEC),
	};
	siginfo_t info;
	const int number = sigtimedwait(&recorder->signals, &info, &timeout);

	if (number == SIGUSR1 && is_flight(recorder)) {
		saver__request(&recorder->saver);
		return false;
	}
	if (number == SIGUSR1 || number == SIGUSR2) {
		log_status_end();
		explain_ignored_signal(number);
	}
	if (!ends_run(number))
		return false;
	/* The terminal's keys reach the command too, but its hang-up only the session's leader. */
	if (recorder->command.pid && is_for_command(number) &&
	    (info.si_code != SI_KERNEL || (number == SIGHUP && getsid(0) == getpid())))
		kill(recorder->command.pid, number);
	return true;
}

static void show_status(const struct recorder *recorder, const struct session_progress *progress)
{
	log_status(recorder->opts->command ? STATUS_IN_TITLE : STATUS_IN_LINE,
		   "recording for %s: %s, %s, %s lost", format_duration(progress->elapsed_ns).text,
		   format_counted(progress->events, "event").text,
		   format_size(progress->bytes).text, format_count(progress->lost).text);
}

static int run(struct recorder *recorder)
{
	uint64_t deadline = UINT64_MAX;

	for (;;) {
		struct session_progress progress = session__progress(recorder->session);
		const uint64_t now = clock_ns(CLOCK_MONOTONIC);
		int err;

		if (!progress.remaining_ns || now >= deadline)
			return 0;
		if (target_has_ended(recorder->opts, &recorder->command, &progress)) {
			session__await_frees(recorder->session);
			return 0;
		}
		if (wait_for_signal(recorder, MIN(progress.remaining_ns, FLUSH_INTERVAL_NS))) {
			if (!recorder->opts->command || deadline != UINT64_MAX)
				return 0;
			deadline = clock_ns(CLOCK_MONOTONIC) + GRACE_NS;
		}

		err = session__tick(recorder->session);
		if (!err && is_flight(recorder))
			err = saver__tick(&recorder->saver);
		if (err)
			return MIN(err, 0);
		progress = session__progress(recorder->session);
		show_status(recorder, &progress);
	}
}

static bool take_pending_request(void)
{
	sigset_t request;

	sigemptyset(&request);
	sigaddset(&request, SIGUSR1);
	return sigtimedwait(&request, NULL, &(struct timespec){ 0 }) > 0;
}

/* It would give an empty capture, in place of the one that is saved at the end. */
static void drop_early_request(struct recorder *recorder)
{
	if (take_pending_request() || recorder->saver.due_ns)
		log_info("SIGUSR1 came before the recording began, and is ignored");
	recorder->saver.due_ns = 0;
}

/* An earlier capture makes way only once this one is under way. */
static int start(struct recorder *recorder)
{
	int err;

	if (wait_for_signal(recorder, 0))
		return log_error(-EINTR, "interrupted before the recording began");
	/* A flight recorder's file was only to see that one can be made. */
	if (is_flight(recorder))
		new_file__close(&recorder->file);
	recorder->saver.session = recorder->session;
	err = session__start(recorder->session, is_flight(recorder) ? -1 : recorder->file.fd);
	if (!err && is_flight(recorder))
		drop_early_request(recorder);
	if (!err && recorder->opts->command)
		err = command__release(&recorder->command);
	return err || is_flight(recorder) ? err : new_file__publish(&recorder->file, EARLIER_KEEP);
}

/* A file that ends in the middle reads like that of a recorder that was killed. */
static int explain_early_end(const struct recorder *recorder, int err)
{
	if (err == CAPTURE_FULL || (!err && session__is_full(recorder->session))) {
		log_warning("the recording has ended early, to stay within the %s of --max-size",
			    format_size(recorder->opts->max_bytes).text);
		return 0;
	}
	if (err && !is_flight(recorder))
		log_info("the recording has ended early. Every command reads what %s holds so far",
			 recorder->file.path);
	return err;
}

static int record_raw(struct recorder *recorder, struct session_progress *result)
{
	struct features *features = NULL;
	int err;

	err = features__probe(&features);
	if (!err)
		err = output__create(&recorder->file, recorder->spool.path ?: recorder->opts->path);
	if (!err)
		err = binaries__new(&(struct binaries_opts){ 0 }, &recorder->binaries);
	if (!err)
		err = session__new(recorder->opts, features, recorder->binaries,
				   recorder->command.pid, &recorder->session);
	if (err)
		goto out;
	features__drop_types(features);
	err = start(recorder);
	if (err)
		goto out;

	if (!recorder->opts->command && !recorder->opts->duration_ns)
		log_info("recording%s; Ctrl-C ends it",
			 is_flight(recorder) && !recorder->opts->flight.every_ns ?
				 " in memory, until SIGUSR1 or a trigger asks for a capture" :
				 "");
	err = run(recorder);
	log_status_end();
	/* A command may ask for a capture and end while the last one is still being saved. */
	if (is_flight(recorder) && !saver__has_saved_all(&recorder->saver) &&
	    take_pending_request())
		saver__request(&recorder->saver);
	if (!err)
		err = session__finish(recorder->session);
	if (!err && is_flight(recorder))
		err = saver__finish(&recorder->saver);
	err = explain_early_end(recorder, err);
	*result = session__progress(recorder->session);
out:
	session__delete(recorder->session);
	features__delete(features);
	return err;
}

/* The signal that ended the recording often comes twice, and then is not meant for the seal. */
static int check_interrupt(void *ctx)
{
	struct recorder *recorder = ctx;

	if (!wait_for_signal(recorder, 0) ||
	    clock_ns(CLOCK_MONOTONIC) < recorder->seal_start_ns + GRACE_NS)
		return 0;
	return log_error(-EINTR, "interrupted while sealing. Finish with: weft seal %s",
			 recorder->file.path);
}

static int seal(struct recorder *recorder, struct session_progress *result)
{
	const struct seal_opts opts = {
		.path = recorder->file.path,
		.binaries = recorder->binaries,
		.lines = recorder->opts->stacks.lines,
		.libunwind = recorder->opts->stacks.libunwind,
		.written = &recorder->file,
		.max_bytes = recorder->opts->max_bytes,
		.check = check_interrupt,
		.check_ctx = recorder,
		.fetcher = recorder->opts->stacks.fetcher,
		.is_temporary = recorder->spool.path,
	};
	struct capture_totals totals;
	int err;

	while (wait_for_signal(recorder, 0))
		;
	recorder->seal_start_ns = clock_ns(CLOCK_MONOTONIC);
	err = seal_capture(&opts, &totals);
	if (err == CAPTURE_FULL) {
		log_warning("the capture is still raw, since the sealed one would pass --max-size");
		return 0;
	}
	if (err)
		return err;
	result->bytes = totals.bytes;
	result->events = totals.events;
	return 0;
}

static int seal_and_sum_up(struct recorder *recorder, struct session_progress *result)
{
	const char *path = recorder->file.path;
	int err = recorder->opts->raw ? 0 : seal(recorder, result);

	if (!err && recorder->spool.path) {
		err = spool__send(&recorder->spool, path);
		path = "the standard output";
	}
	if (err)
		return err;
	log_info("recorded %s in %s to %s (%s)", format_counted(result->events, "event").text,
		 format_duration(result->elapsed_ns).text, path, format_size(result->bytes).text);
	if (result->lost_stacks)
		log_warning("lost %s. Try a larger --buffer, or a smaller --stack-size",
			    format_counted(result->lost_stacks, "stack").text);
	if (result->lost_ends)
		log_warning(
			"the kernel hid the end of %s from tracing; the length of each is unknown",
			format_counted(result->lost_ends, "disk request").text);
	if (result->lost > result->lost_stacks + result->lost_ends)
		log_warning(
			"lost %s, and the time that is in doubt is unknown. Try a larger --buffer, or fewer families with -e",
			format_counted(result->lost - result->lost_stacks - result->lost_ends,
				       "event")
				.text);
	if (result->lost > result->lost_ends && !has_capability(CAP_SYS_NICE))
		log_info("with CAP_SYS_NICE, weft would empty its buffers ahead of other work");
	return 0;
}

int record(const struct record_opts *opts, int *status)
{
	struct recorder recorder = { .opts = opts, .saver.opts = opts };
	struct session_progress result;
	int err;

	*status = EXIT_RECORDER_FAILED;
	err = is_standard_stream(opts->path) ? spool__begin(&recorder.spool) : 0;
	err = err ?: saver__open(&recorder.saver);
	if (!err && opts->command)
		err = command__fork(&recorder.command, opts->command, opts->user);
	if (err) {
		saver__close(&recorder.saver);
		spool__close(&recorder.spool);
		return err;
	}
	sigemptyset(&recorder.signals);
	take_over_process(&recorder.signals);

	err = record_raw(&recorder, &result);
	command__cancel(&recorder.command);
	if (!err && !is_flight(&recorder)) {
		err = output__locate(&recorder.file);
		if (!err)
			err = seal_and_sum_up(&recorder, &result);
	}
	new_file__close(&recorder.file);
	spool__close(&recorder.spool);
	binaries__delete(recorder.binaries);
	saver__close(&recorder.saver);

	if (command__is_running(&recorder.command))
		log_info("waiting for %s to exit", recorder.command.name);
	while (command__is_running(&recorder.command))
		wait_for_signal(&recorder, NSEC_PER_SEC);
	if (!err || recorder.command.exec_failed)
		*status = recorder.command.status;
	return err;
}
