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

bool perf_session__takes_sample(struct perf_session *session, enum perf_clock clock)
{
	bool is_of_use;

	session->clock = session->clock ?: clock;
	is_of_use = clock && clock == session->clock && perf_session__has_perfs_ids(session);
	session->job->totals.other_events += !is_of_use;
	return is_of_use;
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
	return session->has_sched_switch && !session->is_in_namespace ?
		       0 :
		       trace__switch(session->job->trace, at, &out);
}
