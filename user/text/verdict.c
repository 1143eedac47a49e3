#include "text/verdict.h"

#include "base/escape.h"
#include "text/paragraph.h"

#define PATH_WIDTH     16
#define MARGIN	       5
#define QUEUED_MIN_NS  (100 * NSEC_PER_MSEC)
#define STOPPED_MIN_NS (100 * NSEC_PER_MSEC)
#define LABEL	       "Verdict   "

static void add_finding(struct strbuf *out, const struct replay *replay,
			const struct finding *finding, struct strbuf *text)
{
	const struct incident *worst = &finding->worst;
	const char *other_story = finding__other_story(finding);

	finding__describe(finding, replay->names, PATH_WIDTH, text);
	if (*worst->ender)
		strbuf__printf(text, " The worst was ended by %s.", worst->ender);
	if (other_story)
		strbuf__printf(text, " %s", other_story);
	wrap_paragraph(out, text, MARGIN);
	strbuf__spaces(out, MARGIN);
	finding__command(finding, replay, out);
	if (finding->kind == FINDING_OOM_KILL)
		strbuf__puts(out, "  # its end\n");
	else if (finding->kind == FINDING_ACCEPT_QUEUE)
		strbuf__puts(out, "  # before it accepted\n");
	else if (finding->kind == FINDING_RETRANSMITS && !finding->request)
		strbuf__puts(out, "  # a sender meanwhile\n");
	else
		strbuf__printf(out, "  # the worst: %s%s\n", worst->began_earlier ? "over " : "",
			       format_duration(worst->lost_ns).text);
}

static void add_findings(struct strbuf *out, const struct replay *replay,
			 const struct summary *summary, struct strbuf *text)
{
	strbuf__puts(out, "\nFindings, by what they cost the threads that do the work\n");
	for (size_t i = 0; i < MIN(summary->finding_count, SUMMARY_FINDINGS); i++) {
		strbuf__printf(out, "  %zu. ", i + 1);
		add_finding(out, replay, &summary->findings[i], text);
	}
	if (summary->finding_count > SUMMARY_FINDINGS)
		strbuf__printf(out, "  + %zu more: see --by finding\n",
			       summary->finding_count - SUMMARY_FINDINGS);
	strbuf__putc(out, '\n');
}

/* Nothing is vouched for that was not seen. */
static void add_all_clear(struct strbuf *out, const struct replay *replay,
			  const struct summary *summary, struct strbuf *text)
{
	const struct state_times *times = &summary->all.times;
	const uint64_t queued_ns = times->ns[STATE_RUNNABLE];

	strbuf__puts(out, LABEL);
	if (times->ns[STATE_STOPPED] >= STOPPED_MIN_NS)
		strbuf__printf(
			text,
			"Threads were stopped by a signal, a debugger or a freezer, for %s in all.",
			format_duration(times->ns[STATE_STOPPED]).text);
	else if (summary->sleepers == summary->all.count)
		strbuf__puts(text, "Nothing was seen to happen.");
	else if (times->ns[STATE_UNKNOWN] > state_times__total(times) / 10)
		strbuf__puts(text,
			     "Nothing is wrong in what was seen, but much of the time is unknown.");
	else if (queued_ns > MAX((replay->to_ns - replay->from_ns) / 4, QUEUED_MIN_NS))
		strbuf__printf(text, "No wait stands out, but brief ones for a CPU add up to %s.",
			       format_duration(queued_ns).text);
	else
		strbuf__printf(text, "%s thread lost much to a CPU, a lock, a disk or a limit.",
			       summary->crashes.count ? "No" : "Nothing looks wrong: no");
	if (summary->sleepers)
		strbuf__printf(text,
			       " %s never woke: the capture cannot tell idle from stuck for good.",
			       format_counted(summary->sleepers, "thread").text);
	wrap_paragraph(out, text, strlen(LABEL));
}

void add_verdict(struct strbuf *out, const struct replay *replay, const struct summary *summary)
{
	struct strbuf text = { 0 };

	if (summary->finding_count)
		add_findings(out, replay, summary, &text);
	else if (summary->all.count && replay->info->families & FAMILY_SCHED)
		add_all_clear(out, replay, summary, &text);
	out->err = out->err ?: text.err;
	strbuf__free(&text);
}
