#include "text/overview.h"

#include <inttypes.h>
#include <string.h>

#include "base/escape.h"
#include "text/tables/printer.h"
#include "text/verdict.h"

#define LABEL_WIDTH    10
#define TEXT_WIDTH     (SCREEN_COLUMNS - LABEL_WIDTH)
#define PATH_WIDTH     16
#define TITLE_WIDTH    30
#define NUMBERS_WIDTH  27 /* of a thread's line: the three figures, and the gap after them */
#define UNTOLD_PERCENT 10 /* of a thread's time: this much is worth a second line */
#define STEAL_MIN_NS   (30 * NSEC_PER_MSEC) /* the kernel reports it in steps of 10 */

struct page {
	const struct replay *replay;
	const struct summary *summary;
	struct strbuf out;
	struct strbuf scratch;
	const char *label; /* for the margin of the next line */
};

static const char *const state_words[STATES] = {
	[STATE_USER] = "user code",
	[STATE_KERNEL] = "kernel",
	[STATE_TRAP] = "page faults",
	[STATE_IRQ] = "interrupts",
	[STATE_SOFTIRQ] = "softirqs",
	[STATE_RUNNING] = "running",
	[STATE_RUNNABLE] = "waiting for a CPU",
	[STATE_SLEEP] = "asleep",
	[STATE_BLOCKED] = "blocked",
	[STATE_STOPPED] = "stopped",
	[STATE_UNKNOWN] = "unknown",
	[STATE_IDLE] = "idle",
};

/* Ends the line with the scratch text, which may hold any bytes, cut to the room that is left. */
static void end_line(struct page *page, size_t room)
{
	escape__terminal_within(&page->out, strbuf__text(&page->scratch), room);
	strbuf__putc(&page->out, '\n');
	page->scratch.size = 0;
}

static void say_scratch(struct page *page)
{
	strbuf__printf(&page->out, "%-*s", LABEL_WIDTH, page->label);
	page->label = "";
	end_line(page, TEXT_WIDTH);
}

#define say(page, ...) (strbuf__printf(&(page)->scratch, __VA_ARGS__), say_scratch(page))

static void describe_capture(struct page *page)
{
	const struct replay *replay = page->replay;
	const struct capture_info *info = replay->info;
	const bool lacks_cpus = capture_info__import_lacks(info, MISSING_CPUS);

	page->label = "Capture";
	say(page, "%s", info->target ?: replay->capture->path);
	say(page, "%s, %s, on %s (%s CPU%s, Linux %s)",
	    format_duration(info->end_ns - info->start_ns).text,
	    format_counted(replay->totals->events, "event").text, info->host ?: "?",
	    lacks_cpus ? "?" : format_count(info->cpus).text, lacks_cpus ? "s" : plural(info->cpus),
	    info->kernel ?: "?");
	if (replay->opts->from.text || replay->opts->to.text)
		say(page, "This report covers %s of it, from %s to %s.",
		    format_duration(replay->to_ns - replay->from_ns).text,
		    replay->opts->from.text ?: "the start", replay->opts->to.text ?: "the end");
}

static void describe_containers(struct page *page)
{
	const struct summary *summary = page->summary;
	struct short_text spare;

	if (!summary->container_count)
		return;
	strbuf__printf(&page->scratch, "With the container%s", plural(summary->container_count));
	for (size_t i = 0; i < MIN(summary->container_count, SUMMARY_NAMES); i++)
		strbuf__printf(&page->scratch, "%s %s", i ? "," : "",
			       container_label(page->replay->names, summary->containers[i],
					       &spare));
	say(page, "%s.", summary->container_count > SUMMARY_NAMES ? " and others" : "");
}

static void describe_trigger(struct page *page)
{
	const struct fired *fired = &page->summary->fired;
	const uint64_t within_ns = fired->time_ns - page->replay->from_ns;
	struct short_text spare;

	if (!fired->time_ns)
		return;
	page->label = "Trigger";
	strbuf__printf(&page->scratch, "%s fired at %s",
		       number_label(page->replay->names, NAME_TRIGGER, fired->trigger.trigger,
				    &spare),
		       format_duration(fired->time_ns - page->replay->info->start_ns).text);
	if (fired->trigger.span_ns)
		strbuf__printf(&page->scratch, ", on a span of %s",
			       format_duration(fired->trigger.span_ns).text);
	say(page, ".");
	if (fired->trigger.span_ns > within_ns)
		say(page, "The figures here have only its last %s.",
		    format_duration(within_ns).text);
}

static void describe_crashes(struct page *page)
{
	const struct crashes *crashes = &page->summary->crashes;

	if (!crashes->count)
		return;
	page->label = "Crash";
	say(page, "%s (pid %u) died of SIG%s at %s.", task_label__shown(&crashes->first),
	    crashes->first.pid, sigabbrev_np(crashes->signal),
	    format_duration(crashes->first_ns - page->replay->info->start_ns).text);
	if (crashes->count > 1)
		say(page, "%s more crashed later: see weft ps.",
		    format_count(crashes->count - 1).text);
}

static void describe_gaps(struct page *page)
{
	static const struct {
		enum family family;
		const char *consequence;
	} gaps[] = {
		{ FAMILY_SCHED, "who ran and who waited is unknown" },
		{ FAMILY_SYSCALL, "user and kernel time are both \"running\"" },
		{ FAMILY_TRAP, "page faults count as the code that caused them" },
		{ FAMILY_IRQ, "interrupts count as the code that they landed on" },
	};
	const struct capture_info *info = page->replay->info;

	if (capture_info__is_light(info)) {
		say(page,
		    "With --light, time on a CPU is only \"running\", and short waits may lack stacks.");
		say(page, "A full recording would add %s.", capture_info__light_lacks(info));
	}
	for (size_t i = 0; !capture_info__is_light(info) && i < ARRAY_SIZE(gaps); i++) {
		if (!(info->families & gaps[i].family))
			say(page, "No %s events were recorded: %s.", family__name(gaps[i].family),
			    gaps[i].consequence);
		/* The others only divide the time that switches measure. */
		if (info->timed_by_samples)
			break;
	}
	if (capture_info__import_lacks(info, MISSING_ARRIVALS))
		say(page, "The trace tells when tasks left a CPU, and not when they came back.");
	if (capture_info__import_lacks(info, MISSING_WAKEUPS)) {
		say(page,
		    "The trace lacks wakeups: sleeps, and the waits for a CPU after them, are unknown.");
	} else if (!info->imported && info->missing && *info->missing) {
		say(page, "The kernel lacked: %s", info->missing);
		say(page, "'weft check' on that machine says what weft does without them.");
	}
}

static void describe_trust(struct page *page)
{
	const struct replay *replay = page->replay;
	const struct capture_info *info = replay->info;
	const struct state_times *times = &page->summary->all.times;
	const uint64_t unknown = times->ns[STATE_UNKNOWN];
	const bool is_throttled = capture_info__import_lacks(info, MISSING_SAMPLES);

	page->label = "Trust";
	if (info->flight_shortened)
		say(page,
		    "The flight recorder was to keep %s, but its memory held less. Raise --flight-memory.",
		    format_duration(info->flight_ns).text);
	if (replay->totals->truncated)
		say(page, "The file was cut short: the end of the recording is missing.");
	if (replay->lost_only_stacks)
		say(page,
		    "LOST some stacks or their mappings, but no event that a time depends on.");
	else if (replay->lost)
		say(page, "LOST %s, so counts may be low. Record with a larger %s.",
		    format_counted(replay->lost, "event").text,
		    info->imported ? "buffer" : "--buffer");
	else if (replay__may_have_paused(replay))
		say(page, MAY_HAVE_PAUSED ".");
	else if (replay->has_loss)
		say(page, "LOST events, how many is unknown, so counts may be low.");
	else if (capture_info__import_lacks(info, MISSING_LOSSES))
		say(page,
		    "The text shows no lost events, but has them only with --show-lost-events.");
	else if (!replay->lost_ends && !is_throttled)
		say(page, "No events were lost%s.", unknown ? "" : ", and no time is unknown");
	if (is_throttled)
		say(page, "The kernel throttled perf's sampling, so samples are missing.");
	if (capture_info__unsampled(info))
		say(page, "The samples leave out %s.", capture_info__unsampled(info));
	if (replay->lost_ends)
		say(page, "The end of %s was not seen; the length of each is unknown.",
		    format_counted(replay->lost_ends, "disk request").text);
	if (unknown)
		say(page, "%s of the threads' time is unknown (%s).", format_duration(unknown).text,
		    format_share(unknown, state_times__total(times)).text);
	if (unknown && info->unseen_switches && info->unseen_switches != INFO_UNKNOWN)
		say(page,
		    "The kernel hid %s switch%s from tracing; the span before each is unknown.",
		    format_count(info->unseen_switches).text,
		    info->unseen_switches == 1 ? "" : "es");
	if (replay->totals->late)
		say(page, "%s arrived late, with a time that is later than the true one.",
		    format_counted(replay->totals->late, "event").text);
	if (info->steal_ns >= MAX(STEAL_MIN_NS, (info->end_ns - info->start_ns) / 100 * info->cpus))
		say(page,
		    "The hypervisor kept %s from the machine's CPUs during the capture (steal time).",
		    format_duration(info->steal_ns).text);
	describe_gaps(page);
	if (info->recorder_cpu_ns != INFO_UNKNOWN)
		say(page, "The recorder itself used %s of CPU time (%s of one CPU).",
		    format_duration(info->recorder_cpu_ns).text,
		    format_share(info->recorder_cpu_ns, info->end_ns - info->start_ns).text);
}

static void add_place(struct page *page, const struct wait_votes *votes, uint64_t waited_ns)
{
	const struct wait_place place = wait_votes__majority(votes, waited_ns);

	wait_place__describe(&place, page->replay->names, PATH_WIDTH, &page->scratch);
}

/* Moves the largest states from left to the scratch text, as many as fit and reach 1%. */
static void add_shares(struct page *page, const struct thread_group *group,
		       struct state_times *left, size_t width)
{
	const uint64_t total = state_times__total(&group->times);
	struct strbuf *text = &page->scratch;

	for (const size_t start = text->size;;) {
		const size_t before = text->size;
		enum state largest = 0;

		for (enum state state = 0; state < STATES; state++)
			largest = left->ns[state] > left->ns[largest] ? state : largest;
		if (percent_of(left->ns[largest], total) < 1)
			return;
		strbuf__printf(text, "%s%.0f%% %s", before > start ? ", " : "",
			       percent_of(left->ns[largest], total), state_words[largest]);
		if (largest == STATE_SLEEP || largest == STATE_BLOCKED)
			add_place(page, largest == STATE_SLEEP ? &group->sleeps : &group->blocks,
				  left->ns[largest]);
		if (before > start && text->size - start > width) {
			text->size = before;
			return;
		}
		left->ns[largest] = 0;
	}
}

static bool may_lack_switches(const struct replay *replay)
{
	return capture_info__import_lacks(replay->info, MISSING_ARRIVALS) ||
	       replay__lost_times(replay);
}

static void describe_totals(struct page *page)
{
	const struct thread_group *all = &page->summary->all;
	const uint64_t on_cpu = state_times__on_cpu(&all->times);
	struct thread_group running = { .times = all->times };
	struct state_times left;

	page->label = "Time";
	if (page->replay->info->timed_by_samples) {
		say(page, "%s. Only samples tell how long they ran: see 'weft stacks'.",
		    format_counted(all->count, "thread").text);
		return;
	}
	if (!on_cpu) {
		say(page, "%s, never seen on a CPU.", format_counted(all->count, "thread").text);
		return;
	}
	say(page, "%s ran for %s (%.2f CPUs on average), and waited %s for a CPU.",
	    format_counted(all->count, "thread").text, format_duration(on_cpu).text,
	    percent_of(on_cpu, page->replay->to_ns - page->replay->from_ns) / 100,
	    format_duration(all->times.ns[STATE_RUNNABLE]).text);
	if (all->times.ns[STATE_UNKNOWN] && may_lack_switches(page->replay))
		say(page, "They may have run or waited for longer, in the time that is unknown.");
	if (on_cpu == all->times.ns[STATE_RUNNING])
		return;
	for (enum state state = STATE_RUNNABLE; state < STATES; state++)
		running.times.ns[state] = 0;
	strbuf__puts(&page->scratch, "On a CPU: ");
	left = running.times;
	add_shares(page, &running, &left, TEXT_WIDTH - page->scratch.size - 1);
	say(page, ".");
}

/* Returns the columns that it took. */
static size_t add_group_name(struct strbuf *out, const struct thread_group *group)
{
	const size_t start = out->size;

	if (*group->title)
		escape__terminal_ends(out, group->title, TITLE_WIDTH);
	else
		escape__terminal_within(out, task_label__shown(&group->label), COMM_SIZE + 4);
	if (group->count > 1)
		strbuf__printf(out, " x%s", format_count(group->count).text);
	return out->err ? 0 : text_width(out->data + start, out->size - start);
}

static void list_group(struct page *page, const struct thread_group *group, size_t name_width)
{
	const size_t room = SCREEN_COLUMNS - name_width - NUMBERS_WIDTH;
	struct strbuf *out = &page->out;
	const size_t used = add_group_name(out, group);
	const uint64_t total = state_times__total(&group->times);
	struct state_times left = group->times;

	strbuf__pad(out, out->size, ' ', name_width - used);
	if (group->count == 1 && group->label.tid)
		strbuf__printf(out, "%9" PRIu32, group->label.tid);
	else
		strbuf__printf(out, "%9s", "-");
	strbuf__printf(out, "%8s%8s  ", format_duration(total).text,
		       format_duration(state_times__on_cpu(&group->times)).text);
	add_shares(page, group, &left, room);
	end_line(page, room);
	if (percent_of(state_times__total(&left), total) < UNTOLD_PERCENT)
		return;
	strbuf__pad(out, out->size, ' ', SCREEN_COLUMNS - room);
	add_shares(page, group, &left, room);
	end_line(page, room);
}

static void list_folded(struct page *page, const struct folded_threads *folded, const char *kind)
{
	const struct thread_group *sum = &folded->sum;

	if (!sum->count)
		return;
	strbuf__printf(&page->scratch,
		       "+ %s %s thread%s, %s on a CPU: ", format_count(sum->count).text, kind,
		       plural(sum->count), format_duration(state_times__on_cpu(&sum->times)).text);
	for (size_t i = 0; i < folded->name_count; i++)
		strbuf__printf(&page->scratch, "%s%s", i ? ", " : "", folded->names[i]);
	strbuf__puts(&page->scratch, folded->more_names ? ", ..." : "");
	end_line(page, SCREEN_COLUMNS);
}

static void list_threads(struct page *page)
{
	const struct summary *summary = page->summary;
	const struct capture_info *info = page->replay->info;
	size_t name_width = strlen("THREAD");

	if (info->timed_by_samples && !(info->families & FAMILY_SCHED))
		return;
	for (size_t i = 0; i < summary->line_count; i++) {
		const size_t width = add_group_name(&page->scratch, &summary->lines[i]);

		name_width = MAX(name_width, width);
		page->scratch.size = 0;
	}
	strbuf__printf(&page->out, "\n%-*s%9s%8s%8s  WHERE ITS TIME WENT\n", (int)name_width,
		       "THREAD", "TID", "TIME", "ON CPU");
	for (size_t i = 0; i < summary->line_count; i++)
		list_group(page, &summary->lines[i], name_width);
	list_folded(page, &summary->lesser, "more");
	list_folded(page, &summary->idle, "idle");
}

static void add_option(struct strbuf *out, const char *option, const char *value)
{
	if (value) {
		strbuf__printf(out, " %s ", option);
		escape__shell(out, value);
	}
}

/* Chooses the group's threads. A name must pass both as an item of a list and as a glob. */
static void add_selector(struct strbuf *out, const struct thread_group *group)
{
	char glob[2 * COMM_SIZE], *end = glob;

	if (group->count == 1) {
		task_label__add_option(&group->label, out);
		return;
	}
	for (const char *c = group->label.comm; *c; c++) {
		if (strchr(",*?[\\", *c))
			*end++ = '\\';
		*end++ = *c;
	}
	*end = '\0';
	add_option(out, "--comm", glob);
}

struct suggestion {
	const char *command;
	const struct thread_group *subject; /* or NULL */
	const char *purpose;
	enum family needs;
	bool useless;
};

/* Returns the columns that it took. */
static size_t add_command(struct strbuf *out, const struct replay *replay,
			  const struct suggestion *suggestion)
{
	const size_t start = out->size;

	strbuf__printf(out, "weft %s", suggestion->command);
	if (suggestion->subject)
		add_selector(out, suggestion->subject);
	add_option(out, "--from", replay->opts->from.text);
	add_option(out, "--to", replay->opts->to.text);
	strbuf__putc(out, ' ');
	escape__shell_path(out, replay->capture->path);
	return out->err ? 0 : text_width(out->data + start, out->size - start);
}

/* 'weft why' explains one thread at a time. */
static const struct thread_group *busiest_thread(const struct summary *summary)
{
	for (size_t i = 0; i < summary->line_count; i++) {
		if (summary->lines[i].count == 1)
			return &summary->lines[i];
	}
	return NULL;
}

/* The purposes are comments, so that a whole line can be pasted, and go if they do not fit. */
static void suggest(struct page *page)
{
	const struct summary *summary = page->summary;
	const struct replay *replay = page->replay;
	const struct thread_group *single = busiest_thread(summary);
	const struct suggestion all[] = {
		{ "steps", NULL, "the slowest steps, unused CPUs", FAMILY_SCHED,
		  !summary->has_steps },
		{ "why", single, "what kept it waiting", FAMILY_SCHED, !single },
		{ "requests", NULL, "the slowest requests", FAMILY_NET, !summary->has_requests },
		{ "calls", NULL, "the traced functions",
		  .useless = !replay->names->by_kind[NAME_FUNCTION].count },
		{ "stacks", NULL, "in which functions", .useless = !replay->info->stacks },
		{ "report --by thread", NULL, "every thread" },
		{ "report --by cgroup", NULL, "each container",
		  .useless = !summary->container_count },
		{ "report --by syscall", summary->line_count ? summary->lines : NULL,
		  "the busiest, by syscall", FAMILY_SYSCALL },
		{ "report --by latency", NULL, "the waits for a CPU", FAMILY_SCHED },
		{ "report --by io", NULL, "the disks", FAMILY_BLOCK, !summary->waited_for_disk },
		{ "ps", NULL, "who started what" },
	};
	size_t width = 0, purpose_width = 0;

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		const size_t used = add_command(&page->scratch, replay, &all[i]);

		width = MAX(width, used);
		purpose_width = MAX(purpose_width, strlen("  # ") + strlen(all[i].purpose));
		page->scratch.size = 0;
	}
	strbuf__puts(&page->out, "\nNext\n");
	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		size_t used;

		if (all[i].useless || all[i].needs & ~replay->info->families)
			continue;
		strbuf__puts(&page->out, "  ");
		used = add_command(&page->out, replay, &all[i]);
		if (2 + width + purpose_width <= SCREEN_COLUMNS)
			strbuf__printf(&page->out, "%*s  # %s", (int)(width - used), "",
				       all[i].purpose);
		strbuf__putc(&page->out, '\n');
	}
}

int print_overview(FILE *file, const struct replay *replay, const struct summary *summary)
{
	struct page page = { .replay = replay, .summary = summary };
	int err;

	describe_capture(&page);
	describe_containers(&page);
	describe_trigger(&page);
	describe_crashes(&page);
	add_verdict(&page.out, replay, summary);
	describe_trust(&page);
	if (summary->all.count) {
		describe_totals(&page);
		list_threads(&page);
	}
	suggest(&page);
	err = page.scratch.err;
	if (!err)
		err = print_text(file, &page.out);
	strbuf__free(&page.scratch);
	strbuf__free(&page.out);
	return err;
}
