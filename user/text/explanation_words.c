#include "text/explanation_words.h"

#include <inttypes.h>

#include "text/cause_words.h"

/* The second cause is of another kind, and is nearly as large as the first. */
static bool has_rival(const struct explanation *explanation)
{
	struct cause *const *causes = explanation->causes.items;

	return explanation->causes.count > 1 && causes[1]->key.kind != causes[0]->key.kind &&
	       causes[1]->total_ns * 5 >= causes[0]->total_ns * 4 &&
	       causes[1]->total_ns * 4 >= explanation->total_ns;
}

/* The subject's own waker, if the cause lies so far beyond it that its words leave it out. */
static const struct path_task *unnamed_via(const struct explanation *explanation,
					   const struct cause *cause)
{
	const uint64_t via = cause->vias.top;

	if (cause->vias.top_ns * 2 <= cause->total_ns || via == cause->tasks.top ||
	    via == cause->waiters.top)
		return NULL;
	return explanation__task(explanation, via);
}

static void add_oom_kill(const struct explanation *explanation, struct strbuf *text)
{
	const struct path_task *subject = explanation->subject;
	const char *cgroup = restraint__by(&(struct restraint){ .by = subject->oom_cgroup },
					   explanation->path.replay->names);

	path_task__describe(text, subject);
	strbuf__printf(text, " was killed for want of memory%s%s. Before that, ",
		       cgroup ? " in the cgroup " : "", cgroup ?: "");
}

/* The servers through which the request came to its main cause. */
static void add_route(const struct explanation *explanation, const struct cause *top,
		      struct strbuf *text)
{
	const leg_list_t *legs = explanation->path.query.legs;
	const struct leg *leg = legs && top->requests.top_ns * 2 > top->total_ns ? legs->items :
										   NULL;

	while (leg && leg->request != top->requests.top)
		leg++;
	if (leg && leg->request != explanation->path.query.request)
		strbuf__printf(text, " It lies in request %" PRIu64 " to %s.", leg->request,
			       leg->endpoint);
}

void explanation__name_cause(const struct explanation *explanation, struct strbuf *text)
{
	const struct cause *top = explanation->causes.items[0];

	if (explanation->subject->oom_killed)
		add_oom_kill(explanation, text);
	cause__describe(top, explanation, text);
	cause__describe_waiter(top, explanation, text);
	strbuf__putc(text, '.');
}

void explanation__weigh_cause(const struct explanation *explanation, struct strbuf *text)
{
	const struct replay *replay = explanation->path.replay;
	const struct cause *top = explanation->causes.items[0];
	const uint64_t total_ns = explanation->total_ns;
	const struct tally *others = &explanation->tasks;

	strbuf__printf(text, "That is %s%s of the %s ",
		       top->total_ns * 2 < total_ns ? "the largest cause, but only " : "",
		       format_share(top->total_ns, total_ns).text, format_duration(total_ns).text);
	if (explanation->path.query.rule == PATH_CRITICAL) {
		strbuf__printf(text, "%s, with %.1f CPUs in use on average",
			       explanation->path.query.is_part ?
				       "of the command's run that this range has" :
				       "that the command took",
			       explanation->cpu_ns / (double)total_ns);
	} else {
		strbuf__puts(text, "of ");
		if (explanation->path.query.request)
			strbuf__printf(text, "request %" PRIu64 " of ",
				       explanation->path.query.request);
		path_task__describe(text, explanation->subject);
	}
	if (!explanation->path.query.legs && unnamed_via(explanation, top)) {
		strbuf__puts(text, ", which waited for ");
		path_task__describe(text, unnamed_via(explanation, top));
	}
	if (replay->opts->wall_clock) {
		strbuf__puts(text, ", from ");
		replay__add_time(replay, explanation->path.query.from_ns, text);
		strbuf__puts(text, " to ");
		replay__add_time(replay, explanation->path.query.to_ns, text);
	}
	strbuf__putc(text, '.');

	if (explanation->path.query.whole_ns)
		strbuf__printf(text, " The whole span lasted %s: it began before %s.",
			       format_duration(explanation->path.query.whole_ns).text,
			       replay->opts->from.text ? "this range" : "the capture's window");
	else if (explanation->began_earlier && replay->info->flight_ns)
		strbuf__puts(text,
			     " The wait began before the capture's window, so it lasted longer.");

	explanation__mention_cpu_waits(explanation, text);
	add_route(explanation, top, text);
	if (explanation->path.query.may_begin_earlier)
		strbuf__puts(
			text,
			" The request may have lain unread for longer: its sending was not seen.");
	if (has_rival(explanation)) {
		strbuf__printf(text, " Another story fits about as well, at %s: ",
			       format_share(explanation->causes.items[1]->total_ns, total_ns).text);
		cause__describe(explanation->causes.items[1], explanation, text);
		strbuf__putc(text, '.');
	}

	/* One call can be several causes: work, the disk, the journal, a wait for the CPU. */
	if (others->top_ns * 2 > total_ns && others->top_ns > top->total_ns + total_ns / 10) {
		strbuf__printf(text, " In all, %s of the time goes back to ",
			       format_share(others->top_ns, total_ns).text);
		path_task__describe(text, explanation__task(explanation, others->top));
		strbuf__putc(text, '.');
	}
}

/* Without the waits for a task that was not seen, which a wider capture would not see either. */
static uint64_t time_outside(const struct explanation *explanation)
{
	uint64_t ns = explanation->by_kind[CAUSE_IO_QUEUE];

	vec__for_each(&explanation->causes, cause) {
		if ((*cause)->key.kind == CAUSE_OUTSIDE && (*cause)->others.top)
			ns += (*cause)->total_ns;
	}
	return ns;
}

void explanation__advise(const struct explanation *explanation, struct strbuf *text)
{
	const struct replay *replay = explanation->path.replay;
	const struct capture_info *info = replay->info;
	const uint64_t outside_ns = time_outside(explanation);
	const uint64_t unknown_ns = explanation->by_kind[CAUSE_UNKNOWN];

	if (unknown_ns && explanation->path.met_loss)
		strbuf__printf(
			text,
			"%s of the path is unknown: it meets lost events. Record with a larger %s. ",
			format_share(unknown_ns, explanation->total_ns).text,
			info->imported ? "buffer" : "--buffer");
	else if (unknown_ns && unknown_ns >= explanation->total_ns / 100)
		strbuf__printf(text, "%s of the path is unknown. ",
			       format_share(unknown_ns, explanation->total_ns).text);
	if (!info->whole_machine && outside_ns >= explanation->total_ns / 20 + 1)
		strbuf__printf(
			text,
			"For %s of the time the path leaves the target: record with -a to follow it. ",
			format_share(outside_ns, explanation->total_ns).text);
	if (capture_info__unsampled(info))
		strbuf__printf(
			text,
			"The samples leave out %s, which may have taken more of the time on a CPU. ",
			capture_info__unsampled(info));
	if (!info->stacks && !info->imported)
		strbuf__puts(
			text,
			"Record with -g to get the whole stack of each cause, and the names of global locks.");
	else if (!replay->totals->sealed)
		strbuf__puts(text, "Run 'weft seal' to get the stacks.");
}
