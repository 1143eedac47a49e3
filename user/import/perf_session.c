#include "import/perf_session.h"

#include "base/log.h"
#include "base/util.h"

static struct slice take_term(struct slice *name)
{
	struct slice term = { name->start, name->start };

	while (term.end != name->end && !strchr("/:,", *term.end))
		term.end++;
	name->start = term.end + (term.end != name->end);
	return term;
}

static enum perf_clock clock_of_term(struct slice term)
{
	static const struct {
		const char *name;
		enum perf_clock clock;
	} clocks[] = {
		{ "cpu-clock", PERF_CLOCK_CPU },     { "task-clock", PERF_CLOCK_TASK },
		{ "cycles", PERF_CLOCK_CYCLES },     { "cpu-cycles", PERF_CLOCK_CYCLES },
		{ "cpu_cycles", PERF_CLOCK_CYCLES }, { "ref-cycles", PERF_CLOCK_REF_CYCLES },
	};

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		if (slice__equals(term, clocks[i].name))
			return clocks[i].clock;
	}
	return PERF_CLOCK_NONE;
}

enum perf_clock perf_clock__named(struct slice name)
{
	const struct slice first = take_term(&name);
	const bool has_unit = first.end != name.end && *first.end == '/';

	return clock_of_term(first) ?: has_unit ? clock_of_term(take_term(&name)) : PERF_CLOCK_NONE;
}

static struct slice modifiers_of(struct slice name)
{
	const bool ends_in_slash = slice__ends_with(name, "/");
	const char *end = name.end - ends_in_slash, *start = end;

	while (start != name.start && start[-1] != ':' && start[-1] != '/')
		start--;
	if (start == name.start || (ends_in_slash && start[-1] == '/'))
		start = end;
	return (struct slice){ start, end };
}

/* To name a mode, if only the hypervisor's, excludes the others. */
unsigned int perf_modes__named(struct slice name)
{
	const struct slice modifiers = modifiers_of(name);
	const unsigned int modes = (slice__find(modifiers, "u") ? PERF_MODE_USER : 0) |
				   (slice__find(modifiers, "k") ? PERF_MODE_KERNEL : 0);

	return modes || slice__find(modifiers, "h") ? modes : PERF_MODE_USER | PERF_MODE_KERNEL;
}

void perf_session__follow_tasks(struct perf_session *session)
{
	session->follows_tasks = true;
	trace__limit_to_targets(session->job->trace);
}

void perf_session__check_tid(struct perf_session *session, uint32_t perf_tid, uint32_t kernel_tid)
{
	if (session->is_in_namespace || perf_tid == kernel_tid || perf_tid == TRACE_ID_UNKNOWN)
		return;
	session->is_in_namespace = true;
	log_warning(
		"perf ran in a pid namespace, where its tracepoints have other ids for threads than its samples. Only the %s",
		session->follows_tasks ?
			"samples are imported" :
			"tracepoints are imported, with the host's ids and no stacks");
}

/* "cpu-clock:k" completes "cpu-clock:u", if their samples weigh the same. */
static bool fits(const struct perf_sampler *first, const struct perf_sampler *other)
{
	if (!other->clock || !other->modes || other->clock != first->clock)
		return false;
	return other->modes == first->modes ||
	       (!(other->modes & first->modes) && perf_clock__is_time(other->clock) &&
		other->period == first->period);
}

bool perf_session__takes_sample(struct perf_session *session, struct perf_sampler sampler)
{
	if (!session->first.clock && sampler.modes)
		session->first = sampler;
	if (!fits(&session->first, &sampler) || !perf_session__has_perfs_ids(session)) {
		session->job->totals.other_events++;
		return false;
	}
	session->modes |= sampler.modes;
	return true;
}

void perf_session__finish(const struct perf_session *session)
{
	if (session->modes == PERF_MODE_USER)
		trace__note_missing(session->job->trace, MISSING_KERNEL);
	else if (session->modes == PERF_MODE_KERNEL)
		trace__note_missing(session->job->trace, MISSING_USER);
}

static bool knows_thread(const struct perf_session *session, const struct trace_stamp *at)
{
	return perf_session__has_perfs_ids(session) && at->thread.tid && is_tid(at->thread.tid);
}

int perf_session__name(struct perf_session *session, const struct trace_stamp *at, bool is_exec)
{
	struct trace *trace = session->job->trace;

	if (!knows_thread(session, at))
		return 0;
	if (is_exec)
		return trace__exec(trace, at, TRACE_ID_UNKNOWN, at->thread.name,
				   (struct slice){ 0 });
	return trace__rename(trace, at, (struct trace_task){ at->thread.tid, at->thread.name });
}

int perf_session__fork(struct perf_session *session, const struct trace_stamp *maker, uint32_t pid,
		       uint32_t tid)
{
	if (!knows_thread(session, maker) || !is_tid(tid))
		return 0;
	return trace__fork(session->job->trace, maker, (struct trace_task){ tid },
			   pid == tid ? FORK_PROCESS : FORK_THREAD);
}

/* perf lets go of a task as that exits, and so misses its last switch. */
int perf_session__exit(struct perf_session *session, const struct trace_stamp *at)
{
	struct trace *trace = session->job->trace;

	if (!knows_thread(session, at))
		return 0;
	if (session->has_sched_switch && !session->follows_tasks)
		return trace__exit(trace, at, at->thread.tid);
	return trace__end(trace, at, at->thread.tid);
}

/* The kernel tells of it along with the first record that fits again, whose time it took first. */
int perf_session__loss(struct perf_session *session, const struct trace_stamp *at, uint64_t count)
{
	return trace__late_loss(session->job->trace, at->thread.cpu, at->time_ns, count);
}

/* Such a record does not tell a sleep from a wait for a disk, or from a stop. */
int perf_session__switch(struct perf_session *session, const struct trace_stamp *at,
			 const struct perf_switch *change)
{
	const struct trace_switch out = {
		.prev = { at->thread.tid },
		.next = { change->is_cpu_wide ? change->other_tid : TRACE_ID_UNKNOWN },
		.state = change->is_preempted ? SCHED_RUNNABLE : SCHED_UNKNOWN,
	};

	if (at->thread.cpu == CPU_NONE && !session->has_told_of_cpus) {
		session->has_told_of_cpus = true;
		log_warning(
			"the records of --switch-events do not say on which CPU they are, and are skipped. Record with --sample-cpu too");
	}
	if (at->thread.cpu == CPU_NONE || !perf_session__has_perfs_ids(session) ||
	    !is_tid(at->thread.tid)) {
		session->job->totals.other_events++;
		return 0;
	}
	if (!change->is_out)
		return trace__arrive(session->job->trace, at);
	/* The tracepoint comes first and tells more, unless it is off, as during a --delay. */
	if (session->has_sched_switch && !session->is_in_namespace &&
	    !trace__is_on_cpu(session->job->trace, &at->thread))
		return 0;
	return trace__switch(session->job->trace, at, &out);
}
