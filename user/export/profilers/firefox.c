/*
 * The Firefox Profiler's "processed" format. Unlike its other one, it gives each sample a weight, so
 * a wait can be a sample as heavy as it is long. The viewer upgrades a profile of an older version.
 */
#include <errno.h>

#include "analysis/profiles/thread_profiles.h"
#include "base/units.h"
#include "base/util.h"
#include "export/profilers/firefox_markers.h"

#define PROCESSED_VERSION 70
#define GECKO_VERSION	  36

/*
 * A selection takes in a sample's whole weight or none of it, so a long stretch is cut at the lines
 * of a grid. It has this many cells, or fewer if the threads are so many that they would get more
 * samples from it than the second figure.
 */
#define GRID_CELLS   1000
#define GRID_SAMPLES 200000

enum sample_column {
	COLUMN_STACK,
	COLUMN_TIME,
	COLUMN_WEIGHT,
	COLUMN_CPU,
};

struct process_ids {
	struct short_text pid;
	const char *name; /* that of its first thread */
	bool has_main_thread;
};

struct firefox {
	const struct replay *replay;
	struct json_output output;
	struct firefox_tables tables;
	struct firefox_markers markers;
	uint64_t cell_ns;
	struct hashmap processes;  /* their ids, by serial; owns them */
	struct hashmap pids, tids; /* how often each has been given out */

	/* Of the thread at hand. */
	struct profile_step last; /* the last sample that was written */
	enum state state;	  /* since that; STATE_IDLE before the first stretch */
	struct profile_step rest; /* what is yet to be written of the latest stretch */
};

static void put_time(const struct firefox *firefox, struct json *json, uint64_t time_ns)
{
	json__milliseconds(json, time_ns - firefox->replay->info->start_ns);
}

/* The viewer tells threads and processes apart by their ids, so one that comes again reads 412.1. */
static int spell_id(struct hashmap *uses, uint32_t id, struct short_text *spelt)
{
	const uint32_t earlier = hashmap__find_number(uses, id);

	if (!id)
		snprintf(spelt->text, sizeof(spelt->text), "unknown.%u", earlier + 1);
	else if (earlier)
		snprintf(spelt->text, sizeof(spelt->text), "%u.%u", id, earlier);
	else
		snprintf(spelt->text, sizeof(spelt->text), "%u", id);
	return hashmap__set_number(uses, id, earlier + 1);
}

static int write_identity(struct firefox *firefox, const struct profiled_thread *thread)
{
	struct json *json = &firefox->output.json;
	struct process_ids *process = hashmap__obtain(&firefox->processes, thread->process,
						      sizeof(*process));
	struct short_text tid;
	bool is_main;

	if (!process || spell_id(&firefox->tids, thread->tid, &tid))
		return -ENOMEM;
	if (!process->pid.text[0] && spell_id(&firefox->pids, thread->pid, &process->pid))
		return -ENOMEM;
	/* A thread that execs takes its leader's place, and the viewer would hide one of the two. */
	is_main = thread->is_leader && !process->has_main_thread;
	process->has_main_thread |= is_main;
	process->name = process->name ?: thread->name;

	json__string(json__key(json, "name"), thread->name);
	json__string(json__key(json, "processName"), process->name);
	json__bool(json__key(json, "isMainThread"), is_main);
	json__string(json__key(json, "pid"), process->pid.text);
	json__string(json__key(json, "tid"), tid.text);
	return 0;
}

static int begin_thread(void *ctx, const struct profiled_thread *thread)
{
	struct firefox *firefox = ctx;
	struct json *json = &firefox->output.json;

	firefox->last = (struct profile_step){ thread->start_ns };
	firefox->state = STATE_IDLE;
	json__new_line(json);
	json__begin_object(json);
	json__string(json__key(json, "processType"), "default");
	json__unsigned(json__key(json, "processStartupTime"), 0);
	json__null(json__key(json, "processShutdownTime"));
	put_time(firefox, json__key(json, "registerTime"), thread->start_ns);
	if (thread->end_ns < firefox->replay->to_ns)
		put_time(firefox, json__key(json, "unregisterTime"), thread->end_ns);
	else
		json__null(json__key(json, "unregisterTime"));
	json__begin_array(json__key(json, "pausedRanges"));
	json__end_array(json);
	return write_identity(firefox, thread);
}

/* Each sample has the CPU time since the one before it, which is the height of the thread's graph. */
static int add_sample(struct firefox *firefox, const struct profile_step *sample)
{
	struct json_output *output = &firefox->output;
	const uint64_t since_ns = sample->time_ns - firefox->last.time_ns;

	firefox_tables__put_stack(&firefox->tables, json_output__item(output, COLUMN_STACK),
				  sample->path, sample->state);
	put_time(firefox, json_output__item(output, COLUMN_TIME), sample->time_ns);
	json__milliseconds(json_output__item(output, COLUMN_WEIGHT), sample->weight_ns);
	if (firefox->state == STATE_UNKNOWN && since_ns)
		json__null(json_output__item(output, COLUMN_CPU));
	else
		json__unsigned(json_output__item(output, COLUMN_CPU),
			       firefox->state == STATE_RUNNING ? since_ns : 0);
	firefox->last = *sample;
	return json_output__drain(output);
}

/* Writes the pieces of the latest stretch that begin before a time. */
static int add_pieces(struct firefox *firefox, uint64_t before_ns)
{
	struct profile_step *rest = &firefox->rest;
	int err = 0;

	while (!err && rest->length_ns && rest->time_ns < before_ns) {
		const uint64_t from_ns = rest->time_ns - firefox->replay->from_ns;
		const uint64_t in_cell_ns = firefox->cell_ns - from_ns % firefox->cell_ns;
		struct profile_step piece = *rest;

		if (rest->weight_ns)
			piece.weight_ns = piece.length_ns = MIN(in_cell_ns, rest->length_ns);
		err = add_sample(firefox, &piece);
		firefox->state = piece.state;
		rest->time_ns += piece.length_ns;
		rest->length_ns -= piece.length_ns;
	}
	return err;
}

/*
 * The graph gives each sample's colour to half of the way from the one before it. So a stretch that
 * has a height there ends with its last sample once more, without weight.
 */
static int end_stretch(struct firefox *firefox, uint64_t time_ns)
{
	const int err = add_pieces(firefox, UINT64_MAX);
	const struct profile_step again = { time_ns, .path = firefox->last.path,
					    .state = firefox->last.state };

	if (err || (firefox->state != STATE_RUNNING && firefox->state != STATE_UNKNOWN))
		return err;
	return add_sample(firefox, &again);
}

/* A stretch is held back, since samples may fall within it and times must not go back. */
static int add_step(void *ctx, const struct profile_step *step)
{
	struct firefox *firefox = ctx;
	int err;

	if (step->length_ns) {
		err = end_stretch(firefox, step->time_ns);
		firefox->rest = *step;
		return err;
	}
	err = add_pieces(firefox, step->time_ns);
	if (err)
		return err;
	return add_sample(firefox, step);
}

static void write_samples(struct json_output *output)
{
	struct json *json = &output->json;

	json__begin_object(json__key(json, "samples"));
	json__unsigned(json__key(json, "length"), json_output__count(output, COLUMN_STACK));
	json__string(json__key(json, "weightType"), "tracing-ms");
	json_output__put_column(output, "stack", COLUMN_STACK);
	json_output__put_column(output, "time", COLUMN_TIME);
	json_output__put_column(output, "weight", COLUMN_WEIGHT);
	json_output__put_column(output, "threadCPUDelta", COLUMN_CPU);
	json__end_object(json);
}

/* The stack chart draws a sample until the next, so one without a stack ends the thread. */
static int end_thread(void *ctx, const struct profiled_thread *thread)
{
	struct firefox *firefox = ctx;
	int err = end_stretch(firefox, thread->end_ns);

	if (!err)
		err = add_sample(firefox, &(struct profile_step){ thread->end_ns });
	if (err)
		return err;
	write_samples(&firefox->output);
	firefox_markers__write(&firefox->markers, thread->task);
	json__end_object(&firefox->output.json);
	return json_output__drain(&firefox->output);
}

static void write_meta(struct firefox *firefox)
{
	const struct replay *replay = firefox->replay;
	struct json *json = &firefox->output.json;

	json__begin_object(json__key(json, "meta"));
	json__unsigned(json__key(json, "version"), GECKO_VERSION);
	json__unsigned(json__key(json, "preprocessedProfileVersion"), PROCESSED_VERSION);
	json__string(json__key(json, "product"), "weft");
	json__string(json__key(json, "importedFrom"), "weft");
	json__unsigned(json__key(json, "processType"), 0);
	json__unsigned(json__key(json, "logicalCPUs"), replay->info->cpus);
	json__milliseconds(json__key(json, "interval"), replay->info->sample_ns ?: NSEC_PER_MSEC);
	json__milliseconds(json__key(json, "startTime"),
			   replay->info->wall_ns == INFO_UNKNOWN ? 0 : replay->info->wall_ns);
	put_time(firefox, json__key(json, "profilingStartTime"), replay->from_ns);
	put_time(firefox, json__key(json, "profilingEndTime"), replay->to_ns);
	json__unsigned(json__key(json, "stackwalk"), replay->info->stacks);
	json__bool(json__key(json, "symbolicated"), true);
	json__bool(json__key(json, "symbolicationNotSupported"), true);
	json__bool(json__key(json, "usesOnlyOneStackType"), true);
	json__bool(json__key(json, "sourceCodeIsNotOnSearchfox"), true);
	json__begin_object(json__key(json, "sampleUnits"));
	json__string(json__key(json, "time"), "ms");
	json__string(json__key(json, "eventDelay"), "ms");
	json__string(json__key(json, "threadCPUDelta"), "ns");
	json__end_object(json);
	firefox_categories__write(json);
	firefox_markers__write_schema(&firefox->markers);
	json__end_object(json);
}

static int write_file(struct firefox *firefox, struct thread_profiles *profiles)
{
	static const struct thread_visitor visitor = { begin_thread, add_step, end_thread };
	const size_t threads = thread_profiles__count(profiles);
	struct json *json = &firefox->output.json;
	size_t cells;
	int err;

	if (!threads)
		return log_error(-ENODATA,
				 "there is no thread here, and the Firefox Profiler cannot "
				 "open a file without one. Widen the range or the filter");
	cells = MIN(GRID_SAMPLES / threads + 1, GRID_CELLS);
	firefox->cell_ns = (firefox->replay->to_ns - firefox->replay->from_ns) / cells + 1;
	err = firefox_markers__collect(&firefox->markers);
	if (err)
		return err;
	json__begin_object(json);
	write_meta(firefox);
	json__begin_array(json__key(json, "threads"));
	err = thread_profiles__visit(profiles, &visitor, firefox);
	json__end_array(json);
	if (!err)
		err = firefox_tables__write(&firefox->tables, json);
	if (err)
		return err;
	json__end_object(json);
	return json_output__finish(&firefox->output);
}

int export_firefox(const struct export_job *job)
{
	struct firefox firefox = {
		.replay = job->replay,
		.tables.functions.replay = job->replay,
		.markers = { &firefox.output, &firefox.tables },
	};
	struct thread_profiles *profiles;
	int err = thread_profiles__collect(&profiles, job->replay, export_view__profile(job->view));

	json_output__init(&firefox.output, job);
	if (!err)
		err = write_file(&firefox, profiles);
	thread_profiles__delete(profiles);
	json_output__clear(&firefox.output);
	firefox_tables__clear(&firefox.tables);
	firefox_markers__clear(&firefox.markers);
	hashmap__clear(&firefox.processes, free);
	hashmap__clear(&firefox.pids, NULL);
	hashmap__clear(&firefox.tids, NULL);
	return err;
}
