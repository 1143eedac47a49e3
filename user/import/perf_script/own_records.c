#include "import/perf_script/own_records.h"

#include <errno.h>

/* An unknown one is -1, which older versions of perf print without its sign. */
static bool take_id(struct slice *text, uint32_t *id)
{
	uint64_t number = TRACE_ID_UNKNOWN;

	*text = slice__trim(*text);
	if (!slice__take(text, "-1") && !slice__take_decimal(text, &number))
		return false;
	*id = number <= INT32_MAX ? (uint32_t)number : TRACE_ID_UNKNOWN;
	return true;
}

static bool take_ids(struct slice *text, const char *between, struct trace_thread *thread)
{
	return take_id(text, &thread->pid) && slice__take(text, between) &&
	       take_id(text, &thread->tid);
}

/* " exec: NAME:PID/TID" */
static int add_name(struct perf_session *session, struct trace_stamp at, struct slice text)
{
	const bool is_exec = slice__take(&text, " exec");
	const char *colon = slice__take(&text, ": ") ? memrchr(text.start, ':', slice__size(text)) :
						       NULL;

	if (!colon || !take_ids(&(struct slice){ colon + 1, text.end }, "/", &at.thread))
		return -EILSEQ;
	at.thread.name = (struct slice){ text.start, colon };
	return perf_session__name(session, &at, is_exec);
}

/* "PID:TID):(PARENT_PID:PARENT_TID)" */
static int add_fork_or_exit(struct perf_session *session, struct trace_stamp at, struct slice text,
			    bool is_fork)
{
	struct trace_stamp parent = at;

	parent.thread.name = (struct slice){ 0 };
	if (!take_ids(&text, ":", &at.thread) || !slice__take(&text, "):(") ||
	    !take_ids(&text, ":", &parent.thread) || !slice__equals(text, ")"))
		return -EILSEQ;
	return is_fork ? perf_session__fork(session, &parent, at.thread.pid, at.thread.tid) :
			 perf_session__exit(session, &at);
}

/* "_CPU_WIDE OUT preempt  next pid/tid:  PID/TID" */
static int add_switch(struct perf_session *session, const struct trace_stamp *at, struct slice text)
{
	static const char label[] = "pid/tid:";
	struct perf_switch change = { .is_cpu_wide = slice__take(&text, "_CPU_WIDE") };
	const struct slice direction = slice__take_word(&text);
	const char *ids = slice__find(text, label);
	struct trace_thread other = { 0 };

	change.is_out = slice__equals(direction, "OUT");
	change.is_preempted = slice__find(text, "preempt");
	if ((!change.is_out && !slice__equals(direction, "IN")) ||
	    (change.is_cpu_wide &&
	     !(ids && take_ids(&(struct slice){ ids + strlen(label), text.end }, "/", &other))))
		return -EILSEQ;
	change.other_tid = other.tid;
	if (!change.is_cpu_wide)
		perf_session__follow_tasks(session);
	return perf_session__switch(session, at, &change);
}

/* "lost COUNT" */
static int add_loss(struct perf_session *session, const struct trace_stamp *at, struct slice text)
{
	uint64_t count;

	if (!slice__take(&text, "lost ") || !slice__take_decimal(&text, &count))
		return -EILSEQ;
	return perf_session__loss(session, at, count & UINT32_MAX);
}

int own_record__add(struct perf_session *session, struct trace_stamp at, struct slice text)
{
	if (slice__take(&text, "COMM"))
		return add_name(session, at, text);
	if (slice__take(&text, "FORK("))
		return add_fork_or_exit(session, at, text, true);
	if (slice__take(&text, "EXIT("))
		return add_fork_or_exit(session, at, text, false);
	if (slice__take(&text, "SWITCH"))
		return add_switch(session, &at, text);
	if (slice__take(&text, "LOST "))
		return add_loss(session, &at, text);
	session->job->totals.other_events++;
	return 0;
}
