#include "helpers/import/trace_dat.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <trace-cmd/trace-cmd.h>

#include "base/log.h"
#include "base/util.h"
#include "helpers/import/raw_events.h"

/* The library exports these, but leaves them out of its header. */
const char *tracecmd_get_trace_clock(struct tracecmd_input *handle);
const char *tracecmd_get_uname(struct tracecmd_input *handle);

struct reading {
	struct import_job *job;
	struct raw_events events;
	int err;
};

static int refuse_as_damaged(const struct reading *reading, const char *what)
{
	return log_error(-EBADMSG, "%s is damaged: %s", reading->job->path, what);
}

static int add_event(struct reading *reading, const struct tracepoint *tracepoint, int type,
		     struct tep_record *record)
{
	struct tracepoint_event event = {
		{ record->ts, { .pid = TRACE_ID_UNKNOWN, .cpu = (uint16_t)record->cpu } }
	};
	const char *name;
	int err = raw_events__decode(&reading->events, type, record, &event);

	if (err)
		return err;
	name = tep_data_comm_from_pid(reading->events.tep, (int)event.at.thread.tid);
	event.at.thread.name = slice__of(strcmp(name, "<...>") ? name : "");
	err = tracepoint__add(tracepoint, reading->job->trace, &event);
	return err == -ERANGE ? refuse_as_damaged(reading, "the id of a thread is out of range") :
				err;
}

static int add_record(struct reading *reading, struct tep_record *record)
{
	const int type = tep_data_type(reading->events.tep, record);
	const struct tracepoint *tracepoint;
	int err = 0;

	if (record->cpu < 0 || record->cpu >= CPUS_MAX || record->ts > INT64_MAX)
		return refuse_as_damaged(reading, "an event's CPU or time is out of range");
	/* The count is negative if it is not known. */
	if (record->missed_events)
		err = trace__loss(reading->job->trace, (uint16_t)record->cpu, 0, record->ts,
				  (uint64_t)MAX(record->missed_events, 0));
	err = err ?: raw_events__find(&reading->events, type, &tracepoint);
	if (err)
		return err;
	if (tracepoint)
		return add_event(reading, tracepoint, type, record);
	reading->job->totals.other_events++;
	return 0;
}

static int take_record(struct tracecmd_input *input UNUSED, struct tep_record *record,
		       int cpu UNUSED, void *ctx)
{
	struct reading *reading = ctx;

	reading->err = add_record(reading, record);
	return reading->err;
}

static int check_clock(const struct reading *reading, struct tracecmd_input *input)
{
	static const char *const in_ns[] = { "local",	 "global", "perf", "mono",
					     "mono_raw", "boot",   "tai",  "tsc2nsec" };
	const char *clock = tracecmd_get_trace_clock(input);

	for (size_t i = 0; clock && i < ARRAY_SIZE(in_ns); i++) {
		if (!strcmp(clock, in_ns[i]))
			return 0;
	}
	return clock ? log_error(-EBADMSG,
				 "%s: its clock, %s, does not count time. Record with -C local",
				 reading->job->path, clock) :
		       0;
}

static int read_buffer(struct reading *reading, struct tracecmd_input *input)
{
	const int err = check_clock(reading, input);

	if (err)
		return err;
	tracecmd_iterate_events(input, NULL, 0, take_record, reading);
	return reading->err;
}

/* Two buffers may hold the same events, so the first that has any of use is taken alone. */
static int read_buffers(struct reading *reading, struct tracecmd_input *top)
{
	const struct trace_totals *totals = trace__totals(reading->job->trace);
	int err = read_buffer(reading, top);

	for (int i = 0; !err && i < tracecmd_buffer_instances(top); i++) {
		struct tracecmd_input *input;

		if (totals->events) {
			log_warning("%s: only one buffer is read, and %s is left out",
				    reading->job->path, tracecmd_buffer_instance_name(top, i));
			continue;
		}
		input = tracecmd_buffer_instance_handle(top, i);
		if (!input)
			return refuse_as_damaged(reading, "one of its buffers cannot be read");
		err = read_buffer(reading, input);
		tracecmd_close(input);
	}
	return err;
}

/* "Linux HOST RELEASE MACHINE" */
static void describe_machine(struct trace *trace, const char *uname)
{
	struct capture_info *info = trace__info(trace);
	struct slice words = slice__of(uname);
	const char *machine;

	slice__take_word(&words);
	info->host = trace__keep(trace, slice__take_word(&words));
	info->kernel = trace__keep(trace, slice__take_word(&words));
	machine = trace__keep(trace, slice__take_word(&words));
	if (machine)
		trace__suggest_arch(trace, machine);
}

int trace_dat__read(struct import_job *job)
{
	struct reading reading = { job, { job->path } };
	struct tracecmd_input *input;
	int err;

	tracecmd_set_loglevel(TEP_LOG_NONE);
	tep_set_loglevel(TEP_LOG_NONE);
	input = tracecmd_open_head(job->path, TRACECMD_FL_LOAD_NO_PLUGINS);
	/* libtracecmd 1.3 crashes if it is to close a file whose data it has refused. */
	if (!input || tracecmd_init_data(input) < 0)
		return log_error(
			-EBADMSG,
			"%s is damaged, cut short, or of a version that libtracecmd does not read. 'trace-cmd dump --validate' may tell which",
			job->path);
	reading.events.tep = tracecmd_get_tep(input);
	if (tracecmd_get_uname(input))
		describe_machine(job->trace, tracecmd_get_uname(input));
	err = read_buffers(&reading, input);
	raw_events__clear(&reading.events);
	tracecmd_close(input);
	return err;
}
