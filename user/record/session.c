#include "record/session.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/log.h"
#include "base/units.h"
#include "record/calls/call_probes.h"
#include "record/drain/drain.h"
#include "record/drain/pacer.h"
#include "record/drain/sleeper_watch.h"
#include "record/drain/source.h"
#include "record/drain/write_queue.h"
#include "record/family.h"
#include "record/flight/pruner.h"
#include "record/flight/triggers.h"
#include "record/load/kernel_files.h"
#include "record/load/skips.h"
#include "record/target/cpu_budget.h"
#include "record/target/target.h"

/* A free waits for an RCU grace period, which mostly takes a few ticks. */
#define FREE_WAIT_NS (100 * NSEC_PER_MSEC)

/* Probes get a warning once they cost one part in this many of the recording's length. */
#define DISTORTING_PROBES_PART 10

/* What --max-size keeps free for the events that are on their way when the recording ends. */
#define SIZE_RESERVE (32 * MIB)

/*
 * Many seconds of a busy machine's events. Past that the drain waits, and the rings count the loss.
 */
#define WRITE_QUEUE_BYTES (64 * MIB)

struct session {
	const struct record_opts *opts;
	struct call_probes *calls;
	struct collector *collector;
	struct early_unwind *early;
	struct runtime_reader *runtimes;
	struct binaries *binaries;
	struct drain *drain;
	struct sleeper_watch *sleepers; /* while it runs */
	struct flight *flight;
	struct pruner pruner;	   /* of that */
	struct write_queue *queue; /* NULL for a flight recorder */
	struct capture_writer *writer;
	struct capture_info info;
	struct names names;
	struct late_names late_names;
	struct utsname host;
	struct cpu_budget budget;
	pid_t command_pid;
	char *target;
	char *missing;
	struct strbuf labels;

	uint64_t stop_ns;
	uint64_t cpu_at_start_ns;
	uint64_t steal_at_start_ns;
	uint64_t checked_ns; /* for skips, and for CPUs that have come online */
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
	for (size_t i = 0; feature__at(i); i++) {
		const struct feature *desc = feature__at(i);
		const char *lack = features__lack(features, desc);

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
	int err;

	uname(&session->host);
	session->info = (struct capture_info){
		.cpus = collector__cpus(session->collector),
		.families = session->opts->families,
		.whole_machine = session->opts->whole_machine,
		.requests_swept = true,
		.stacks = session->opts->stacks.wanted,
		.sample_ns = stack_opts__sample_ns(&session->opts->stacks),
		.min_wait_ns = session->opts->stacks.min_wait_ns,
		.probe_ns = session->calls ? call_probes__cost_ns(session->calls) : 0,
		.arch = arch__native()->name,
		.host = session->host.nodename,
		.kernel = session->host.release,
		.version = WEFT_VERSION,
		.end_ns = INFO_UNKNOWN,
		.attempted = INFO_UNKNOWN,
		.unseen_switches = INFO_UNKNOWN,
		.recorder_cpu_ns = INFO_UNKNOWN,
		.idle_ns = INFO_UNKNOWN,
	};
	session->info.target = session->target = target__describe(session->opts);
	session->info.missing = session->missing = note_missing(&session->info, features);
	label_list__join(&session->opts->labels, &session->labels);
	if (session->opts->labels.count)
		session->info.labels = strbuf__text(&session->labels);
	if (!session->target || !session->missing || session->labels.err)
		return -ENOMEM;
	err = triggers__add_names(&session->opts->flight, &session->names);
	if (err)
		return err;
	return add_names_of_families(&session->names);
}

static bool await_runtimes(void *reader)
{
	return runtime_reader__settle(reader);
}

static unsigned int count_streams(const struct session *session)
{
	return STREAM_FIRST_CPU + collector__cpus(session->collector);
}

/* With -a the drain's long waits would be in the capture, and a backlog overshoots a size. */
static bool may_give_way(const struct session *session)
{
	const struct record_opts *opts = session->opts;

	return !opts->whole_machine && !opts->max_bytes &&
	       collector__cpu_ring(session->collector, 0).bytes >=
		       (record_opts__is_light(opts) ? PACED_LIGHT_RING_BYTES_MIN :
						      PACED_RING_BYTES_MIN);
}

static int prepare_drain(struct session *session, struct binaries *binaries)
{
	struct early_unwind_opts early_opts = {
		.binaries = binaries,
		.names = &session->late_names,
		.keep_copies = session->opts->raw || session->opts->stacks.libunwind,
	};
	const uint64_t max_bytes = session->opts->max_bytes;
	struct drain_opts drain_opts = {
		.collector = session->collector,
		.names = &session->late_names,
		.stop_bytes = max_bytes - MIN(max_bytes / 2, SIZE_RESERVE),
		.paced = may_give_way(session),
	};
	int err = session->opts->cgroup ?
			  late_names__load_cgroup(&session->late_names, session->opts->cgroup) :
			  0;

	if (!err && session->opts->stacks.wanted) {
		err = late_names__load_kernel(&session->late_names);
		if (!err)
			err = binaries__hold_vdso(binaries, &session->names);
		if (session->opts->stacks.native)
			collector__judge_binary(session->collector, UINT32_MAX, false);
		else if (!err)
			err = runtime_reader__new(session->collector, &session->late_names,
						  &session->runtimes);
		early_opts.runtimes = session->runtimes;
		if (!err)
			err = early_unwind__new(&early_opts, &session->early);
	}
	if (err)
		return err;
	drain_opts.early = session->early;
	drain_opts.runtimes = session->runtimes;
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

	return call_opts__sets_probes(&session->opts->calls) ?
		       call_probes__new(&opts, &session->calls) :
		       0;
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
	if (!err)
		err = prepare_calls(made, features, binaries, command_pid);
	if (!err)
		err = collector__new(opts, features, made->calls, &made->collector);
	if (!err)
		err = prepare_drain(made, binaries);
	if (!err)
		err = describe(made, features);
	if (!err)
		note_file_access(opts);
	if (!err && opts->flight.window_ns)
		err = flight__new(&opts->flight, &made->info, count_streams(made), &made->flight);
	if (err) {
		session__delete(made);
		return err;
	}
	made->pruner = (struct pruner){ made->flight, made->collector,
					made->early ? early_unwind__loader(made->early) : NULL };
	*session = made;
	return 0;
}

void session__delete(struct session *session)
{
	if (!session)
		return;
	sleeper_watch__stop(session->sleepers);
	drain__delete(session->drain);
	early_unwind__delete(session->early);
	runtime_reader__delete(session->runtimes);
	call_probes__delete(session->calls);
	collector__delete(session->collector);
	capture_writer__delete(session->writer);
	write_queue__delete(session->queue);
	flight__delete(session->flight);
	names__clear(&session->names);
	late_names__clear(&session->late_names);
	cpu_budget__clear(&session->budget);
	strbuf__free(&session->labels);
	free(session->missing);
	free(session->target);
	free(session);
}

static uint64_t count_skipped(const struct session *session)
{
	return skips__total(collector__skips(session->collector));
}

/* Processes that were named come first: a command beside them only sets the time. */
static pid_t first_process(const struct session *session)
{
	const struct record_opts *opts = session->opts;

	if (opts->pids.count)
		return (pid_t)opts->pids.items[0];
	return opts->tids.count || opts->cgroup ? 0 : session->command_pid;
}

int session__start(struct session *session, int fd)
{
	struct capture_writer_opts writer_opts = {
		.fd = fd,
		.path = session->opts->path,
		.window = session->flight ? flight__window(session->flight) : NULL,
		.streams = count_streams(session),
		.max_bytes = session->opts->max_bytes,
	};
	const uint64_t duration_ns = session->opts->duration_ns;
	struct capture_info *info = &session->info;
	int err;

	if (!session->flight) {
		err = write_queue__new(fd, WRITE_QUEUE_BYTES, &session->queue);
		if (err)
			return err;
		writer_opts.output = write_queue__output(session->queue);
	}
	err = capture_writer__new(&writer_opts, &session->writer);
	if (!err)
		err = capture_writer__add_names(session->writer, &session->names);
	if (err)
		return err;

	session->cpu_at_start_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	session->steal_at_start_ns = kernel_files__steal_ns();
	if (!session->flight)
		cpu_budget__begin(&session->budget, first_process(session));
	info->tick_ns = kernel_files__tick_ns();
	info->wall_ns = clock_ns(CLOCK_REALTIME);
	info->start_ns = clock_ns(CLOCK_MONOTONIC);
	session->stop_ns = info->start_ns +
			   MIN(duration_ns ?: UINT64_MAX, UINT64_MAX - info->start_ns);
	collector__start(session->collector, info->start_ns, session->stop_ns,
			 session->command_pid);
	session->checked_ns = info->start_ns;

	err = capture_writer__add_info(session->writer, info);
	if (!err)
		err = drain__start(session->drain, session->writer);
	if (!err)
		err = collector__snapshot(session->collector,
					  session->runtimes ? await_runtimes : NULL,
					  session->runtimes);
	if (!err && record_opts__rations_stacks(session->opts))
		err = sleeper_watch__start(session->collector, &session->sleepers);
	/* The caller goes on to put this file in an earlier capture's place. */
	if (err)
		return err;
	return capture_writer__sync(session->writer);
}

static int note_skips(struct session *session)
{
	struct capture_stream *stream = capture_writer__stream(session->writer, STREAM_RECORDER);
	const uint64_t from_ns = session->checked_ns;
	int err;

	session->checked_ns = clock_ns(CLOCK_MONOTONIC);
	err = skips__report(collector__skips(session->collector), stream, from_ns);
	capture_stream__advance(stream, session->checked_ns);
	if (err)
		return err;
	return capture_stream__flush(stream);
}

/* Until a CPU that has come online has its perf events, nothing tells when a fault on it ends. */
static int follow_cpus(struct session *session)
{
	struct capture_stream *stream = capture_writer__stream(session->writer, STREAM_RECORDER);
	const uint64_t from_ns = session->checked_ns;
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

/* The calls that were open then have lost their returns, and later ones go uncounted. */
static int note_removed_probes(struct session *session)
{
	struct capture_stream *stream = capture_writer__stream(session->writer, STREAM_RECORDER);
	const uint64_t removal_ns = session->calls ? call_probes__take_removal(session->calls) : 0;

	if (!removal_ns)
		return 0;
	return stream__add_loss(stream, CPU_NONE, MAX(removal_ns, session->checked_ns),
				(struct ev_loss){ .class = LOSS_MODE });
}

static void explain_trap(const struct session *session)
{
	if (session->calls && collector__control(session->collector)->died_of_trap)
		log_warning(
			"a target has died of SIGTRAP, probably by a probe of --calls or --usdt: a program that copies its own code, as into huge pages, copies the breakpoints too. Attach with -p once it has done that");
}

static void warn_of_probes(const struct session *session)
{
	const struct capture_info *info = &session->info;
	const uint64_t span_ns = info->end_ns - info->start_ns;
	uint64_t calls = 0;

	for (unsigned int cpu = 0; cpu < collector__cpus(session->collector); cpu++)
		calls += collector__cpu_state(session->collector, cpu)->probed_calls;
	if (calls * info->probe_ns > span_ns / DISTORTING_PROBES_PART)
		log_warning(
			"the probes of %s took about %s of CPU time in %s, which distorts the times. 'weft calls' shows what to leave out of --calls",
			format_counted(calls, "call").text,
			format_duration(calls * info->probe_ns).text,
			format_duration(span_ns).text);
}

/* Tasks that sleep on have no event to settle their state. Dumping them during loss is no use. */
static int recover_from_loss(struct session *session)
{
	const struct session_progress progress = session__progress(session);
	const uint64_t lost = progress.lost -
			      MIN(progress.lost, progress.lost_stacks + progress.lost_ends);
	const bool losing = lost != session->lost_at_tick;
	const bool recover = session->needs_snapshot && !losing;

	session->lost_at_tick = lost;
	session->needs_snapshot = losing;
	return recover ? collector__snapshot(session->collector, NULL, NULL) : 0;
}

/* The kernel tells of a process that is moved into a cgroup, but not of its threads. */
static int adopt_arrivals(struct session *session)
{
	const uint32_t before = session->arrivals;

	session->arrivals = collector__control(session->collector)->arrivals;
	return session->arrivals != before ? collector__snapshot(session->collector, NULL, NULL) :
					     0;
}

int session__tick(struct session *session)
{
	int err = drain__totals(session->drain).err;

	session->stop_ns = collector__control(session->collector)->stop_ns;
	if (!err && session->early)
		err = loader__error(early_unwind__loader(session->early));
	if (!err && session->runtimes)
		err = runtime_reader__error(session->runtimes);
	if (!err)
		err = collector__add_rings(session->collector);
	if (!err)
		err = drain__tick(session->drain);
	collector__tick(session->collector);
	cpu_budget__tick(&session->budget);
	if (!err)
		err = follow_cpus(session);
	if (!err)
		err = note_removed_probes(session);
	if (!err)
		err = note_skips(session);
	if (!err)
		err = late_names__write(&session->late_names, session->writer);
	if (!err && session->flight)
		err = pruner__tick(&session->pruner);
	if (!err)
		err = adopt_arrivals(session);
	if (err)
		return err;
	return recover_from_loss(session);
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
		.lost = totals.lost + count_skipped(session),
		.lost_stacks = totals.lost_stacks,
		.lost_ends = totals.lost_ends,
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
	int watch_err, err = follow_cpus(session);

	if (!err)
		err = note_removed_probes(session);
	explain_trap(session);
	info->end_ns = session->stop_ns = collector__stop(session->collector);
	warn_of_probes(session);
	watch_err = sleeper_watch__stop(session->sleepers);
	session->sleepers = NULL;
	if (!err)
		err = watch_err;
	if (!session->flight)
		info->steal_ns = MAX(kernel_files__steal_ns(), session->steal_at_start_ns) -
				 session->steal_at_start_ns;
	cpu_budget__finish(&session->budget, info);
	if (!err)
		err = drain__finish(session->drain);
	info->recorder_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - session->cpu_at_start_ns;
	if (!err && session->early)
		err = loader__finish(early_unwind__loader(session->early));
	if (!err && session->runtimes)
		err = runtime_reader__finish(session->runtimes);
	if (!err)
		err = note_skips(session);
	info->attempted = collector__attempted(session->collector) + count_skipped(session);

	info->unseen_switches = collector__control(session->collector)->unseen_switches;
	info->cpus = session__used_cpus(session);
	if (!err)
		err = late_names__write(&session->late_names, session->writer);

	/* Devices may have come meanwhile. */
	if (!err)
		err = add_names_of_families(&session->names);
	if (!err)
		err = capture_writer__add_names(session->writer, &session->names);
	if (err)
		return err;
	return capture_writer__finish(session->writer, info);
}

bool session__is_full(const struct session *session)
{
	return drain__totals(session->drain).full;
}

const struct capture_info *session__info(const struct session *session)
{
	return &session->info;
}

unsigned int session__used_cpus(const struct session *session)
{
	return collector__used_cpus(session->collector);
}

struct flight *session__flight(const struct session *session)
{
	return session->flight;
}

uint64_t session__triggered(const struct session *session, unsigned int *index)
{
	const struct control *control = collector__control(session->collector);
	const uint32_t trigger = control->trigger;

	*index = trigger - 1;
	return trigger ? control->triggered_ns : 0;
}

void session__rearm(struct session *session)
{
	collector__rearm(session->collector);
}

int session__save(struct session *session, uint64_t end_ns, const struct window_file *file,
		  struct saved_window *saved)
{
	const struct window_source source = {
		.opts = session->opts,
		.flight = session->flight,
		.loader = session->pruner.loader,
		.binaries = session->binaries,
		.cpus = session__used_cpus(session),
	};

	return save_window(&source, end_ns, file, saved);
}
