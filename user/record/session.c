#include "record/session.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/log.h"
#include "capture/reader.h"
#include "record/call_probes.h"
#include "record/drain.h"
#include "record/host.h"
#include "record/source.h"
#include "record/target.h"
#include "record/triggers.h"
#include "seal/seal.h"

/* A free waits for an RCU grace period, which mostly takes a few ticks. */
#define FREE_WAIT_NS (100 * NSEC_PER_MSEC)

/* What --max-size keeps free for the events that are on their way when the recording ends. */
#define SIZE_RESERVE (32 * MIB)

struct session {
	const struct record_opts *opts;
	struct call_probes *calls;
	struct collector *collector;
	struct early_unwind *early;
	struct binaries *binaries;
	struct drain *drain;
	struct flight *flight;
	struct capture_writer *writer;
	struct capture_info info;
	struct names names;
	struct late_names late_names;
	struct utsname host;
	pid_t command_pid;
	char *target;
	char *missing;

	uint64_t stop_ns;
	uint64_t cpu_at_start_ns;
	uint64_t misses[LOSS_CLASSES];
	uint64_t misses_at_start;
	uint64_t misses_checked_ns;
	uint64_t lost_at_tick;
	uint32_t arrivals;
	bool needs_snapshot;
};

/* Warns of each feature that the capture would use and the kernel lacks, and lists them. */
static char *note_missing(struct capture_info *info, const struct features *features)
{
	const uint64_t wanted = info->families;
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	for (enum feature feature = 0; feature < FEATURES; feature++) {
		const struct feature_desc *desc = &feature_descs[feature];
		const char *lack = features__lack(features, feature);

		if (!lack || desc->on_request || (desc->families && !(desc->families & wanted)))
			continue;
		log_warning("this kernel has no %s, so %s", lack, desc->without);
		fprintf(out, "%s%s", ftell(out) ? "," : "", desc->name);
		info->families &= ~(uint64_t)desc->carries;
	}
	fclose(out);
	return text;
}

static int describe(struct session *session, const struct features *features)
{
	uname(&session->host);
	session->info = (struct capture_info){
		.cpus = collector__cpus(session->collector),
		.families = session->opts->families,
		.whole_machine = session->opts->whole_machine,
		.stacks = session->opts->stacks.wanted,
		.sample_ns = stack_opts__sample_ns(&session->opts->stacks),
		.min_wait_ns = session->opts->stacks.min_wait_ns,
		.probe_ns = session->calls ? call_probes__cost_ns(session->calls) : 0,
		.host = session->host.nodename,
		.kernel = session->host.release,
		.version = WEFT_VERSION,
		.end_ns = INFO_UNKNOWN,
		.attempted = INFO_UNKNOWN,
		.unseen_switches = INFO_UNKNOWN,
		.recorder_cpu_ns = INFO_UNKNOWN,
	};
	session->info.target = session->target = target__describe(session->opts);
	session->info.missing = session->missing = note_missing(&session->info, features);
	if (!session->target || !session->missing)
		return -ENOMEM;
	return triggers__add_names(&session->opts->flight, &session->names) ?:
		       host__add_names(&session->names);
}

static unsigned int count_streams(const struct session *session)
{
	return STREAM_FIRST_CPU + collector__cpus(session->collector);
}

static int prepare_drain(struct session *session, struct binaries *binaries)
{
	const struct early_unwind_opts early_opts = {
		.binaries = binaries,
		.names = &session->late_names,
		.keep_copies = session->opts->raw,
	};
	const uint64_t max_bytes = session->opts->max_bytes;
	struct drain_opts drain_opts = {
		.collector = session->collector,
		.names = &session->late_names,
		.stop_bytes = max_bytes - MIN(max_bytes / 2, SIZE_RESERVE),
		/* With -a its long waits would be in the capture, and a backlog overshoots a size. */
		.paced = !session->opts->whole_machine && !max_bytes,
	};
	int err = 0;

	if (session->opts->stacks.wanted)
		err = binaries__hold_vdso(binaries, &session->names) ?:
			      early_unwind__new(&early_opts, &session->early);
	if (err)
		return err;
	drain_opts.early = session->early;
	return drain__new(&drain_opts, &session->drain);
}

/* Without these, a file is found only if its path leads weft to it too. */
static void note_file_access(const struct record_opts *opts)
{
	if (!opts->stacks.wanted || has_capability(CAP_SYS_ADMIN))
		return;
	if (!has_capability(CAP_CHECKPOINT_RESTORE) || !has_capability(CAP_SYS_PTRACE))
		log_warning(
			"without CAP_CHECKPOINT_RESTORE and CAP_SYS_PTRACE, frames may get no names in files that are deleted, or in another user's container");
}

static int prepare_calls(struct session *session, const struct features *features,
			 struct binaries *binaries, pid_t command_pid)
{
	const struct call_probes_opts opts = {
		.record = session->opts,
		.features = features,
		.binaries = binaries,
		.names = &session->names,
		.command_pid = command_pid,
	};

	return session->opts->calls.patterns.count ? call_probes__new(&opts, &session->calls) : 0;
}

int session__new(const struct record_opts *opts, const struct features *features,
		 struct binaries *binaries, pid_t command_pid, struct session **session)
{
	struct session *made = calloc(1, sizeof(*made));
	int err;

	if (!made)
		return -ENOMEM;
	made->opts = opts;
	made->binaries = binaries;
	made->command_pid = command_pid;
	made->late_names = LATE_NAMES_INIT;
	err = target__check(opts);
	err = err ?: prepare_calls(made, features, binaries, command_pid);
	err = err ?: collector__new(opts, features, made->calls, &made->collector);
	err = err ?: prepare_drain(made, binaries);
	err = err ?: describe(made, features);
	if (!err)
		note_file_access(opts);
	if (!err && opts->flight.window_ns)
		err = flight__new(&opts->flight, &made->info, count_streams(made), &made->flight);
	if (err) {
		session__delete(made);
		return err;
	}
	*session = made;
	return 0;
}

void session__delete(struct session *session)
{
	if (!session)
		return;
	drain__delete(session->drain);
	early_unwind__delete(session->early);
	call_probes__delete(session->calls);
	collector__delete(session->collector);
	capture_writer__delete(session->writer);
	flight__delete(session->flight);
	names__clear(&session->names);
	late_names__clear(&session->late_names);
	free(session->missing);
	free(session->target);
	free(session);
}

static uint64_t sum_misses(const struct session *session)
{
	uint64_t sum = 0;

	for (enum loss_class kind = 0; kind < LOSS_CLASSES; kind++)
		sum += session->misses[kind];
	return sum - session->misses_at_start;
}

int session__start(struct session *session, int fd)
{
	const struct capture_writer_opts writer_opts = {
		.fd = fd,
		.path = session->opts->path,
		.window = session->flight ? flight__window(session->flight) : NULL,
		.streams = count_streams(session),
		.max_bytes = session->opts->max_bytes,
	};
	const uint64_t duration_ns = session->opts->duration_ns;
	struct capture_info *info = &session->info;
	int err;

	err = capture_writer__new(&writer_opts, &session->writer);
	err = err ?: capture_writer__add_names(session->writer, &session->names);
	if (err)
		return err;

	collector__count_misses(session->collector, session->misses);
	session->misses_at_start = sum_misses(session);
	session->cpu_at_start_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	info->wall_ns = clock_ns(CLOCK_REALTIME);
	info->start_ns = clock_ns(CLOCK_MONOTONIC);
	session->stop_ns = info->start_ns +
			   MIN(duration_ns ?: UINT64_MAX, UINT64_MAX - info->start_ns);
	collector__start(session->collector, info->start_ns, session->stop_ns,
			 session->command_pid);
	session->misses_checked_ns = info->start_ns;

	err = capture_writer__add_info(session->writer, info);
	err = err ?: drain__start(session->drain, session->writer);
	return err ?: collector__snapshot(session->collector);
}

/* The kernel says neither when nor where it skipped a program: only since the last look. */
static int note_misses(struct session *session)
{
	struct capture_stream *stream = capture_writer__stream(session->writer, STREAM_RECORDER);
	const uint64_t from_ns = session->misses_checked_ns;
	uint64_t misses[LOSS_CLASSES];
	uint64_t until_ns;
	int err = 0;

	session->misses_checked_ns = clock_ns(CLOCK_MONOTONIC);
	collector__count_misses(session->collector, misses);
	until_ns = clock_ns(CLOCK_MONOTONIC);
	for (enum loss_class kind = 0; !err && kind < LOSS_CLASSES; kind++) {
		const struct ev_loss loss = {
			.span_ns = until_ns - from_ns,
			.count = misses[kind] - MIN(misses[kind], session->misses[kind]),
			.class = kind,
		};

		session->misses[kind] += loss.count;
		if (loss.count)
			err = stream__add_loss(stream, CPU_NONE, from_ns, loss);
	}
	capture_stream__advance(stream, session->misses_checked_ns);
	return err ?: capture_stream__flush(stream);
}

/* Until a CPU that has come online has its perf events, nothing tells when a fault on it ends. */
static int follow_cpus(struct session *session)
{
	struct capture_stream *stream = capture_writer__stream(session->writer, STREAM_RECORDER);
	const uint64_t from_ns = session->misses_checked_ns;
	int err = 0;

	for (uint16_t cpu = 0; !err && cpu < session->info.cpus; cpu++) {
		const int lapsed = collector__follow_cpu(session->collector, cpu);

		err = MIN(lapsed, 0);
		if (lapsed > 0 && session->info.families & FAMILY_TRAP)
			err = stream__add_loss(
				stream, cpu, from_ns,
				(struct ev_loss){ .span_ns = clock_ns(CLOCK_MONOTONIC) - from_ns,
						  .class = LOSS_MODE });
	}
	return err;
}

/* Tasks that sleep on have no event to settle their state. Dumping them during loss is no use. */
static int recover_from_loss(struct session *session)
{
	const struct session_progress progress = session__progress(session);
	const uint64_t lost = progress.lost - MIN(progress.lost, progress.lost_stacks);
	const bool losing = lost != session->lost_at_tick;
	const bool recover = session->needs_snapshot && !losing;

	session->lost_at_tick = lost;
	session->needs_snapshot = losing;
	return recover ? collector__snapshot(session->collector) : 0;
}

/* The kernel tells of a process that is moved into a cgroup, but not of its threads. */
static int adopt_arrivals(struct session *session)
{
	const uint32_t before = session->arrivals;

	session->arrivals = collector__control(session->collector)->arrivals;
	return session->arrivals != before ? collector__snapshot(session->collector) : 0;
}

static int prune_files(struct session *session)
{
	struct hashmap current = { 0 };
	int err;

	if (!session->flight || !flight__has_many_files(session->flight))
		return 0;
	err = collector__list_files(session->collector, &current);
	err = err ?: flight__keep_files(session->flight, &current, clock_ns(CLOCK_MONOTONIC));
	hashmap__clear(&current, NULL);
	return err;
}

int session__tick(struct session *session)
{
	int err = drain__totals(session->drain).err;

	session->stop_ns = collector__control(session->collector)->stop_ns;
	err = err ?: follow_cpus(session);
	err = err ?: note_misses(session);
	err = err ?: late_names__write(&session->late_names, session->writer);
	err = err ?: prune_files(session);
	err = err ?: adopt_arrivals(session);
	return err ?: recover_from_loss(session);
}

struct session_progress session__progress(const struct session *session)
{
	const struct drain_totals totals = drain__totals(session->drain);
	const uint64_t now = clock_ns(CLOCK_MONOTONIC);

	return (struct session_progress){
		.elapsed_ns = MIN(now, session->stop_ns) - session->info.start_ns,
		.remaining_ns = MAX(now, session->stop_ns) - now,
		.living_targets = collector__control(session->collector)->living,
		.events = totals.events,
		.lost = totals.lost + sum_misses(session),
		.lost_stacks = totals.lost_stacks,
		.bytes = session->flight ? window__bytes(flight__window(session->flight)) :
					   capture_writer__bytes(session->writer),
	};
}

void session__await_frees(const struct session *session)
{
	const uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + FREE_WAIT_NS;

	while (collector__control(session->collector)->unfreed &&
	       clock_ns(CLOCK_MONOTONIC) < MIN(deadline, session->stop_ns))
		usleep(500);
}

int session__finish(struct session *session)
{
	struct capture_info *info = &session->info;
	int err = follow_cpus(session);

	info->end_ns = session->stop_ns = collector__stop(session->collector);
	err = err ?: drain__finish(session->drain);
	info->recorder_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - session->cpu_at_start_ns;
	if (!err && session->early)
		err = loader__finish(early_unwind__loader(session->early));
	err = err ?: note_misses(session);
	info->attempted = collector__attempted(session->collector) + sum_misses(session);

	info->unseen_switches = collector__control(session->collector)->unseen_switches;
	err = err ?: late_names__write(&session->late_names, session->writer);

	/* Devices may have come meanwhile. */
	err = err ?: host__add_names(&session->names);
	err = err ?: capture_writer__add_names(session->writer, &session->names);
	return err ?: capture_writer__finish(session->writer, info);
}

bool session__is_full(const struct session *session)
{
	return drain__totals(session->drain).full;
}

const struct capture_info *session__info(const struct session *session)
{
	return &session->info;
}

struct flight *session__flight(const struct session *session)
{
	return session->flight;
}

uint64_t session__triggered(const struct session *session, unsigned int *index)
{
	const volatile struct control *control = collector__control(session->collector);
	const uint32_t trigger = control->trigger;

	*index = trigger - 1;
	return trigger ? control->triggered_ns : 0;
}

void session__rearm(struct session *session)
{
	collector__rearm(session->collector);
}

/* Seal needs the files that the loader holds, and may not share them with it. */
static int seal_meanwhile(const struct session *session, const struct new_file *file,
			  struct capture_totals *totals)
{
	const struct seal_opts opts = { .path = file->path,
					.written = file,
					.binaries = session->binaries,
					.lines = session->opts->stacks.lines };
	struct loader *loader = session->early ? early_unwind__loader(session->early) : NULL;
	int err;

	if (loader)
		loader__pause(loader);
	err = seal_capture(&opts, totals);
	binaries__use_names(session->binaries, NULL);
	if (loader)
		loader__resume(loader);
	return err;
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

int session__save(struct session *session, uint64_t end_ns, const char *path,
		  struct saved_window *saved)
{
	struct capture_info info;
	struct new_file file;
	int err = new_file__create(&file, path);

	err = err ?: flight__write(session->flight, end_ns, &file, &info);
	err = err ?: new_file__publish(&file, EARLIER_KEEP);
	if (err)
		goto out;
	saved->duration_ns = info.end_ns - info.start_ns;
	saved->shortened = info.flight_shortened;
	err = session->opts->raw ? count_totals(path, &saved->totals) :
				   seal_meanwhile(session, &file, &saved->totals);
out:
	new_file__close(&file);
	return err;
}
