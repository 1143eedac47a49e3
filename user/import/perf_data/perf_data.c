#include "import/perf_data/perf_data.h"

#include <errno.h>
#include <linux/perf_event.h>

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "import/perf_data/features.h"
#include "import/perf_data/file.h"
#include "import/perf_data/queue.h"
#include "import/perf_data/stack.h"
#include "import/perf_script/perf_script.h"

#define KTHREADD_PID 2

/* A silence that is longer than both may be a pause. */
#define PAUSE_MIN_NS	  (10 * NSEC_PER_MSEC)
#define PAUSE_MIN_PERIODS 3

struct reading {
	struct import_job *job;
	const struct perf_formats *formats;
	struct perf_session session;
	struct perf_events events;
	struct perf_features features;
	struct perf_queue queue;
	struct mapped_files files;
	struct kernel_names kernel_names;
	struct perf_stack stack;

	bool has_begun;
	bool has_checked_ids;
	bool has_kthreadd;
	uint64_t last_ns; /* of the last record that the kernel wrote; or 0 */
	uint64_t throttles;
	uint64_t lost,
		lost_in_sum; /* as the kernel told it on the way, and as perf did at the end */
};

bool perf_data__is_signature(struct slice start)
{
	return slice__starts_with(start, "PERFILE2") || slice__starts_with(start, "2ELIFREP");
}

static unsigned int mode_of(const struct perf_record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static int refuse_short(const struct reading *reading)
{
	return perf_file__refuse(reading->job->lines, "a record does not fit its event");
}

static int find_tracepoint(const struct reading *reading, const struct perf_event *event,
			   const struct tracepoint **tracepoint)
{
	const uint64_t needs = PERF_SAMPLE_RAW | PERF_SAMPLE_CPU;

	*tracepoint = NULL;
	if (event->type != PERF_TYPE_TRACEPOINT || (event->sample_type & needs) != needs)
		return 0;
	if (!reading->features.has_formats)
		return log_error(
			-EBADMSG,
			"%s lacks the formats of its tracepoints, which perf writes when it ends. It is cut short, or perf was killed",
			lines__name(reading->job->lines));
	return reading->formats->find(reading->formats->ctx, event->config, tracepoint);
}

static int decode_tracepoint(struct reading *reading, const struct perf_sample *sample,
			     struct tracepoint_event *event)
{
	int err;

	*event = (struct tracepoint_event){ sample->at };
	err = reading->formats->decode(reading->formats->ctx, sample->event->config,
				       sample->raw.left, event);
	if (!err && sample->event->sample_type & PERF_SAMPLE_TID)
		perf_session__check_tid(&reading->session, sample->at.thread.tid,
					event->at.thread.tid);
	if (reading->session.is_in_namespace)
		event->at.thread.pid = TRACE_ID_UNKNOWN;
	return err;
}

static int add_tracepoint(struct reading *reading, const struct tracepoint *tracepoint,
			  const struct perf_sample *sample)
{
	struct tracepoint_event event;
	int err = sample->at.thread.cpu == CPU_NONE ? refuse_short(reading) :
						      decode_tracepoint(reading, sample, &event);

	if (!err && reading->session.is_in_namespace && reading->session.follows_tasks) {
		reading->job->totals.other_events++;
		return 0;
	}
	/* What another task does to a followed one has an empty chain. */
	if (!err && !slice__is_empty(sample->chain.left) && !reading->session.is_in_namespace) {
		err = perf_stack__make(&reading->stack, sample, PERF_RECORD_MISC_KERNEL);
		event.at.stack = &reading->stack.made;
	}
	err = err ?: tracepoint__add(tracepoint, reading->job->trace, &event);
	return err == -ERANGE ? perf_file__refuse(reading->job->lines,
						  "the id of a thread is out of range") :
				err;
}

static int add_sample(struct reading *reading, struct perf_sample *sample, unsigned int mode)
{
	const bool is_of_host = mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_USER;
	const struct perf_sampler sampler = { is_of_host ? sample->event->clock : PERF_CLOCK_NONE,
					      sample->event->modes,
					      perf_event__sample_ns(sample->event) };
	const struct tracepoint *tracepoint;
	struct capture_info *info = trace__info(reading->job->trace);
	const int err = find_tracepoint(reading, sample->event, &tracepoint);

	if (err || tracepoint)
		return err ?: add_tracepoint(reading, tracepoint, sample);
	if (!perf_session__takes_sample(&reading->session, sampler))
		return 0;
	info->sample_ns = info->sample_ns ?: sampler.period;
	sample->at.stack = &reading->stack.made;
	return perf_stack__make(&reading->stack, sample, mode)		 ?:
		       perf_stack__add_branches(&reading->stack, sample) ?:
		       trace__sample(reading->job->trace, &sample->at);
}

static int add_mapping(struct reading *reading, struct perf_record record, struct trace_stamp at)
{
	struct perf_mapping mapping;
	struct ev_map map;

	if (!perf_mapping__decode(&mapping, record))
		return refuse_short(reading);
	if (mode_of(&record) == PERF_RECORD_MISC_KERNEL)
		return kernel_names__map(&reading->kernel_names, &mapping);
	if (mode_of(&record) != PERF_RECORD_MISC_USER || !mapping.is_code || !is_tid(mapping.tid) ||
	    !is_tid(mapping.pid) || mapping.start >> 56 || mapping.size >> 56 ||
	    !perf_session__has_perfs_ids(&reading->session))
		return 0;
	at.thread.pid = mapping.pid;
	at.thread.tid = mapping.tid;
	map = (struct ev_map){ mapping.start, mapping.size, mapping.offset };
	reading->stack.highest_code = MAX(reading->stack.highest_code, map.start + map.size);
	return mapped_files__number(&reading->files, &mapping, &map.binary) ?:
		       trace__map(reading->job->trace, &at, &map);
}

/* perf makes up records for the threads that were there before it. */
static int describe(struct reading *reading, const struct trace_stamp *at, uint32_t ppid)
{
	const struct trace_thread *thread = &at->thread;
	struct trace_identity who = { { thread->tid, thread->name },
				      thread->pid,
				      TRACE_ID_UNKNOWN };

	if (!perf_session__has_perfs_ids(&reading->session) || !is_tid(thread->tid) ||
	    !is_tid(thread->pid))
		return 0;
	if (thread->tid == thread->pid && is_tid(ppid))
		who.ppid = ppid;
	reading->has_kthreadd |= thread->pid == KTHREADD_PID &&
				 slice__equals(thread->name, "kthreadd");
	who.is_kthread = reading->has_kthreadd &&
			 (thread->pid == KTHREADD_PID || who.ppid == KTHREADD_PID);
	return trace__describe(reading->job->trace, at, &who);
}

static int add_name(struct reading *reading, struct perf_record record, struct trace_stamp at,
		    bool is_made_up)
{
	at.thread.pid = bytes__u32(&record.body);
	at.thread.tid = bytes__u32(&record.body);
	at.thread.name = bytes__text(record.body);
	if (record.body.is_short)
		return refuse_short(reading);
	if (is_made_up)
		return describe(reading, &at, TRACE_ID_UNKNOWN);
	return perf_session__name(&reading->session, &at, record.misc & PERF_RECORD_MISC_COMM_EXEC);
}

static int add_fork_or_exit(struct reading *reading, struct perf_record record,
			    struct trace_stamp at, bool is_made_up)
{
	struct trace_stamp parent = at;

	at.thread.pid = bytes__u32(&record.body);
	parent.thread.pid = bytes__u32(&record.body);
	at.thread.tid = bytes__u32(&record.body);
	parent.thread.tid = bytes__u32(&record.body);
	if (record.body.is_short)
		return refuse_short(reading);
	if (record.type == PERF_RECORD_EXIT)
		return perf_session__exit(&reading->session, &at);
	if (is_made_up)
		return describe(reading, &at, parent.thread.pid);
	return perf_session__fork(&reading->session, &parent, at.thread.pid, at.thread.tid);
}

static int add_switch(struct reading *reading, struct perf_record record,
		      const struct trace_stamp *at)
{
	struct perf_switch change = {
		.is_out = record.misc & PERF_RECORD_MISC_SWITCH_OUT,
		.is_preempted = record.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
		.is_cpu_wide = record.type == PERF_RECORD_SWITCH_CPU_WIDE,
	};

	bytes__u32(&record.body);
	change.other_tid = bytes__u32(&record.body);
	return perf_session__switch(&reading->session, at, &change);
}

static int add_loss(struct reading *reading, struct perf_record record,
		    const struct trace_stamp *at, bool is_made_up)
{
	uint64_t count;

	if (record.type == PERF_RECORD_LOST)
		bytes__u64(&record.body);
	count = bytes__u64(&record.body) & UINT32_MAX;
	if (is_made_up && record.type == PERF_RECORD_LOST_SAMPLES) {
		reading->lost_in_sum += count;
		return 0;
	}
	reading->lost += count;
	return perf_session__loss(&reading->session, at, count);
}

static int begin(struct reading *reading)
{
	int err = 0;

	reading->has_begun = true;
	vec__for_each(&reading->events.all, event) {
		const struct tracepoint *tracepoint = NULL;

		/* With --all-user a tracepoint is opened, and never fires. */
		if (event->modes & PERF_MODE_KERNEL)
			err = err ?: find_tracepoint(reading, event, &tracepoint);
		reading->session.has_sched_switch |= tracepoint &&
						     !strcmp(tracepoint->name, "sched_switch");
	}
	if (!reading->session.follows_tasks)
		trace__expect_early_forks(reading->job->trace);
	return err;
}

/* perf writes nothing when --control turns its events off, or on again. */
static int allow_for_pause(struct reading *reading, uint64_t time_ns)
{
	struct trace *trace = reading->job->trace;
	const uint64_t last_ns = reading->last_ns;

	reading->last_ns = MAX(last_ns, time_ns);
	if (!reading->features.is_controlled || !last_ns ||
	    reading->last_ns - last_ns <=
		    MAX(PAUSE_MIN_NS, PAUSE_MIN_PERIODS * trace__info(trace)->sample_ns))
		return 0;
	return trace__pause(trace, last_ns, time_ns);
}

static int deliver(void *ctx, struct perf_record record, uint64_t time_ns)
{
	struct reading *reading = ctx;
	int err = reading->has_begun ? 0 : begin(reading);
	struct perf_sample sample;
	bool is_made_up;

	if (err || !perf_events__decode(&reading->events, &record, &sample) || !sample.event)
		return err ?: refuse_short(reading);
	is_made_up = !sample.at.time_ns;
	sample.at.time_ns = time_ns;
	if (!is_made_up && (err = allow_for_pause(reading, time_ns)))
		return err;
	switch (record.type) {
	case PERF_RECORD_SAMPLE:
		return add_sample(reading, &sample, mode_of(&record));
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return add_mapping(reading, record, sample.at);
	case PERF_RECORD_COMM:
		return add_name(reading, record, sample.at, is_made_up);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return add_fork_or_exit(reading, record, sample.at, is_made_up);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return add_switch(reading, record, &sample.at);
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		return add_loss(reading, record, &sample.at, is_made_up);
	case PERF_RECORD_THROTTLE:
		reading->throttles++;
		return 0;
	case PERF_RECORD_KSYMBOL:
		return kernel_names__add_symbol(&reading->kernel_names, record);
	default:
		return 0;
	}
}

/* The first tracepoint tells whether the records before it have ids that are of use. */
static int check_ids(struct reading *reading, const struct perf_sample *sample)
{
	const struct tracepoint *tracepoint;
	struct tracepoint_event event;
	const int err = find_tracepoint(reading, sample->event, &tracepoint);

	reading->has_checked_ids = tracepoint;
	return err || !tracepoint ? err : decode_tracepoint(reading, sample, &event);
}

static int queue_record(struct reading *reading, struct perf_record record)
{
	const bool is_sample = record.type == PERF_RECORD_SAMPLE;
	struct perf_record decoded = record;
	struct perf_sample sample;
	int err = 0;

	if (!perf_events__decode(&reading->events, &decoded, &sample))
		return refuse_short(reading);
	if (!sample.event) {
		reading->job->totals.other_events++;
		return 0;
	}
	if (is_sample && !(sample.event->sample_type & PERF_SAMPLE_TIME))
		return log_error(-EBADMSG, "%s has samples without times. Record with -T",
				 lines__name(reading->job->lines));
	if (sample.event->starts_at_exec && !reading->has_begun)
		perf_session__follow_tasks(&reading->session);
	if (is_sample && !reading->has_checked_ids)
		err = check_ids(reading, &sample);
	return err ?: perf_queue__add(&reading->queue, record, sample.at.time_ns);
}

/* A recording of whole CPUs has one thread, -1. */
static void take_threads(struct reading *reading, struct bytes map)
{
	if (bytes__u64(&map) && (uint32_t)bytes__u64(&map) != UINT32_MAX && !reading->has_begun)
		perf_session__follow_tasks(&reading->session);
}

static int take_record(void *ctx, struct perf_record record)
{
	struct reading *reading = ctx;

	switch (record.type) {
	case RECORD_BUILD_ID:
		return mapped_files__add_build_id(&reading->files, record);
	case RECORD_FINISHED_ROUND:
		return perf_queue__end_round(&reading->queue);
	case RECORD_THREAD_MAP:
		take_threads(reading, record.body);
		return 0;
	case RECORD_AUXTRACE_INFO:
	case RECORD_AUXTRACE:
		return log_error(
			-EBADMSG,
			"%s holds a processor's trace, which only perf can decode. Import the text of: " PERF_SCRIPT_COMMAND,
			lines__name(reading->job->lines));
	default:
		return record.type < RECORD_ATTR ? queue_record(reading, record) : 0;
	}
}

static int take_feature(void *ctx, uint64_t feature, struct bytes section)
{
	return perf_features__add(&((struct reading *)ctx)->features, feature, section);
}

static int finish(struct reading *reading)
{
	const struct perf_features *features = &reading->features;
	struct capture_info *info = trace__info(reading->job->trace);

	if (features->wall_ns)
		info->wall_ns = features->wall_ns + (info->start_ns - features->clock_ns);
	if (reading->stack.unusable_copies)
		log_warning(
			"%s",
			info->host ?
				"weft cannot unwind stacks of that processor. Import the text of perf script for them" :
				"the file does not tell its processor, so its stacks are not unwound. Give the recorded machine's --arch");
	if (reading->files.unproven && !reading->files.build_ids.count && info->stacks)
		log_info(
			"perf has kept no build ids, and %s here may not be what it saw. --sysroot / takes them on trust; perf record --buildid-mmap keeps the ids",
			format_counted(reading->files.unproven, "file").text);
	perf_session__finish(&reading->session);
	if (reading->throttles) {
		trace__note_missing(reading->job->trace, MISSING_SAMPLES);
		log_warning(
			"the kernel has throttled perf's sampling %s, so samples are missing and times from them are low. Sample less often",
			format_counted(reading->throttles, "time").text);
	}
	/* The kernel tells of a loss only when the buffer has room again. */
	if (reading->lost_in_sum <= reading->lost)
		return 0;
	return trace__last_loss(reading->job->trace, reading->lost_in_sum - reading->lost);
}

int perf_data__read(struct import_job *job, const struct perf_formats *formats)
{
	static const struct perf_visitor visitor = { take_feature, take_record };
	struct reading reading = {
		.job = job,
		.formats = formats,
		.session = { job },
		.features = { job, &reading.events, &reading.files, formats },
		.queue = { deliver, &reading },
		.files = { job },
		.kernel_names = { job, &reading.files },
		.stack = { job->trace, &reading.kernel_names },
	};
	int err = perf_file__read(job->lines, &reading.events, &visitor, &reading);

	err = err ?: perf_queue__finish(&reading.queue);
	log_status_end();
	err = err ?: finish(&reading);
	perf_stack__clear(&reading.stack);
	kernel_names__clear(&reading.kernel_names);
	mapped_files__clear(&reading.files);
	perf_queue__clear(&reading.queue);
	perf_events__clear(&reading.events);
	return err;
}
