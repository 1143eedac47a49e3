#include "output/explanation.h"

#include <inttypes.h>
#include <string.h>

#include "base/escape.h"
#include "output/paragraph.h"
#include "output/printer.h"

#define CAUSES_MAX   8
#define STAGES_MAX   16
#define FRAMES_MAX   6
#define PATH_WIDTH   48
#define CAUSE_MARGIN 17

struct page {
	const struct explanation *explanation;
	const struct replay *replay;
	struct strbuf out;
	struct strbuf text; /* any bytes: the paragraph that is being written */
	struct frame_list frames;
};

static void wrap(struct page *page, size_t margin)
{
	wrap_paragraph(&page->out, &page->text, margin);
}

static void add_actor(struct strbuf *out, const struct actor *actor)
{
	strbuf__puts(out, actor && actor->label.named ? actor->label.comm : "an unnamed task");
	if (actor && actor->label.tid)
		strbuf__printf(out, " (tid %u)", actor->label.tid);
}

/* One task by its id if it is nearly all of the cause, and otherwise how many of the name. */
static void add_tasks(struct strbuf *out, const struct explanation *explanation,
		      const struct tally *tasks, const char *comm, uint64_t total_ns)
{
	const uint64_t one = tally__dominant(tasks, total_ns);

	if (one)
		add_actor(out, explanation__actor(explanation, one));
	else
		strbuf__printf(out, "%s (%zu tasks)", *comm ? comm : "?", tasks->by_key.count);
}

static void add_call(struct strbuf *out, const struct explanation *explanation,
		     const struct call *call)
{
	struct short_text spare;

	if (call->syscall == SYSCALL_NONE)
		return;
	if (call->subject.futex) {
		const char *lock = subject_label(explanation->path.replay->names, &call->subject,
						 &spare);

		strbuf__printf(out, " on the lock or condition %s%s",
			       call->subject.file ? "" : "at ", lock ?: "?");
		return;
	}
	strbuf__puts(out, " in ");
	call__describe(call, explanation->path.replay->names, PATH_WIDTH, out);
}

static void describe_work(const struct cause *cause, const struct explanation *explanation,
			  struct strbuf *out)
{
	strbuf__puts(out, " ran on a CPU");
	if (cause->kernel_ns * 5 < cause->total_ns)
		return;
	strbuf__printf(out, ", %s of that in the kernel",
		       format_share(cause->kernel_ns, cause->total_ns).text);
	if (cause->syscalls.top != SYSCALL_NONE && cause->syscalls.top_ns * 2 > cause->kernel_ns) {
		strbuf__puts(out, ", mostly");
		add_call(out, explanation, &(struct call){ (uint32_t)cause->syscalls.top });
	}
}

static void describe_cpu_wait(const struct cause *cause, const struct explanation *explanation,
			      struct strbuf *out)
{
	if (TASK_IS_IDLE(cause->others.top)) {
		strbuf__puts(out, " waited for an idle CPU to wake up");
	} else if (cause->others.top) {
		strbuf__puts(out, " waited for a CPU, behind ");
		add_tasks(out, explanation, &cause->others, cause->key.other_comm, cause->total_ns);
	} else {
		strbuf__puts(out, " waited for a CPU");
	}
}

void interrupt__describe(enum context context, uint32_t number, const struct names *names,
			 struct strbuf *out)
{
	struct short_text spare;

	if (context == CONTEXT_TASK)
		strbuf__puts(out, "an interrupt");
	else
		strbuf__printf(out, "the %s %s",
			       context == CONTEXT_SOFTIRQ ? "softirq" : "interrupt",
			       number_label(names, mode_kind__names(context__mode_kind(context)),
					    number, &spare));
}

static void describe_interrupt(const struct cause_key *key, const struct names *names,
			       struct strbuf *out)
{
	strbuf__puts(out, " waited for ");
	interrupt__describe(key->context, key->number, names, out);
}

void cause__describe(const struct cause *cause, const struct explanation *explanation,
		     struct strbuf *out)
{
	static const char *const plain[CAUSE_KINDS] = {
		[CAUSE_FAULTS] = " took page faults",
		[CAUSE_INTERRUPTED] = " had its CPU taken by interrupts and softirqs",
		[CAUSE_DEVICE] = " waited for the disk",
		[CAUSE_IO_QUEUE] = " waited for the kernel to issue its request to the disk",
		[CAUSE_TIMER] = " waited for a timer",
		[CAUSE_NETWORK] = " waited for the network",
		[CAUSE_OUTSIDE] = " waited",
		[CAUSE_UNFINISHED] = " was still waiting at the end of the capture",
		[CAUSE_UNKNOWN] = " did something that was not seen",
	};
	const struct names *names = explanation->path.replay->names;
	const struct cause_key *key = &cause->key;
	struct short_text spare;

	add_tasks(out, explanation, &cause->tasks, key->comm, cause->total_ns);
	if (key->kind == CAUSE_WORK)
		describe_work(cause, explanation, out);
	else if (key->kind == CAUSE_CPU_WAIT)
		describe_cpu_wait(cause, explanation, out);
	else if (key->kind == CAUSE_INTERRUPT)
		describe_interrupt(key, names, out);
	else
		strbuf__puts(out, plain[key->kind]);

	if ((key->kind == CAUSE_DEVICE || key->kind == CAUSE_IO_QUEUE) && key->device)
		strbuf__printf(out, " %s", number_label(names, NAME_DEVICE, key->device, &spare));
	add_call(out, explanation, &key->call);
	if (key->kind == CAUSE_OUTSIDE) {
		strbuf__puts(out, " for ");
		add_tasks(out, explanation, &cause->others, key->other_comm, cause->total_ns);
		strbuf__puts(out, ", which is outside the capture");
	}
}

static const struct link_key *main_link(const struct explanation *explanation,
					const struct cause *cause)
{
	return cause->links.top_ns * 2 > cause->total_ns ?
		       &explanation->links.items[cause->links.top - 1] :
		       NULL;
}

void cause__describe_waiter(const struct cause *cause, const struct explanation *explanation,
			    struct strbuf *out)
{
	const struct link_key *link = main_link(explanation, cause);

	if (!link)
		return;
	strbuf__printf(out, ", while %s waited for it", *link->comm ? link->comm : "another task");
	add_call(out, explanation, &link->call);
	if (cause->inferred_ns * 2 > cause->total_ns)
		strbuf__puts(out, " (inferred from a send on loopback)");
}

static void state_the_cause(struct page *page)
{
	const struct explanation *explanation = page->explanation;
	const struct cause *top = explanation->causes.items[0];
	const uint64_t total_ns = explanation->total_ns;
	const struct tally *others = &explanation->tasks;
	struct strbuf *text = &page->text;

	cause__describe(top, explanation, text);
	cause__describe_waiter(top, explanation, text);
	strbuf__putc(text, '.');
	wrap(page, 0);

	strbuf__printf(text, "That is %s%s of the %s ",
		       top->total_ns * 2 < total_ns ? "the largest cause, but only " : "",
		       format_share(top->total_ns, total_ns).text, format_duration(total_ns).text);
	if (explanation->path.query.rule == PATH_CRITICAL) {
		strbuf__printf(text, "that the command took, with %.1f CPUs in use on average",
			       explanation->cpu_ns / (double)total_ns);
	} else {
		strbuf__puts(text, "of ");
		add_actor(text, explanation->subject);
	}
	strbuf__putc(text, '.');

	/* One call can be several causes: work, the disk, the journal, a wait for the CPU. */
	if (others->top_ns * 2 > total_ns && others->top_ns > top->total_ns + total_ns / 10) {
		strbuf__printf(text, " In all, %s of the time goes back to ",
			       format_share(others->top_ns, total_ns).text);
		add_actor(text, explanation__actor(explanation, others->top));
		strbuf__putc(text, '.');
	}
	wrap(page, 0);
}

static void add_frames(struct page *page, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++) {
		const struct frame *frame = stack_table__frame(page->replay->stacks,
							       page->frames.numbers.items[i]);

		strbuf__printf(&page->text, "%s%s%s", i > from ? " > " : "", frame->function,
			       frame->flags & FRAME_GUESSED ? "?" : "");
	}
}

/* The program's own frames say most. The kernel's are shown where there are no others. */
static int show_stack(struct page *page, const struct cause *cause)
{
	const struct stack_table *table = page->replay->stacks;
	const int err = stack_table__unfold(table, cause->path, &page->frames);
	size_t end = 0, start;

	if (err)
		return err;
	while (end < page->frames.numbers.count &&
	       !(stack_table__frame(table, page->frames.numbers.items[end])->flags & FRAME_KERNEL))
		end++;
	end = end ?: page->frames.numbers.count;
	start = end > FRAMES_MAX ? end - FRAMES_MAX : 0;

	strbuf__printf(&page->out, "%*s", CAUSE_MARGIN + 2, "");
	strbuf__puts(&page->text, start ? "at ... > " : "at ");
	add_frames(page, start, end);
	if (cause->key.kind <= CAUSE_INTERRUPTED)
		strbuf__printf(&page->text, " (%.0f%% of its samples)", 100 * cause->path_share);
	wrap(page, CAUSE_MARGIN + 2);
	return 0;
}

static void add_figures(struct page *page, uint64_t ns)
{
	const uint64_t total_ns = page->explanation->total_ns;

	strbuf__printf(&page->out, "%6s %8s  ",
		       ns * 1000 < total_ns ? "<0.1%" : format_share(ns, total_ns).text,
		       format_duration(ns).text);
}

static int list_causes(struct page *page)
{
	const struct explanation *explanation = page->explanation;
	uint64_t left_ns = explanation->total_ns;
	size_t shown = 0;
	int err = 0;

	strbuf__puts(&page->out, "\n SHARE     TIME  CAUSE\n");
	for (; !err && shown < MIN(explanation->causes.count, CAUSES_MAX); shown++) {
		const struct cause *cause = explanation->causes.items[shown];

		if (shown && cause->total_ns < explanation->total_ns / 200)
			break;
		left_ns -= cause->total_ns;
		add_figures(page, cause->total_ns);
		cause__describe(cause, explanation, &page->text);
		cause__describe_waiter(cause, explanation, &page->text);
		wrap(page, CAUSE_MARGIN);
		err = cause->path ? show_stack(page, cause) : 0;
	}
	if (left_ns) {
		add_figures(page, left_ns);
		strbuf__printf(&page->out, "%zu smaller cause%s; --causes lists all\n",
			       explanation->causes.count - shown,
			       plural(explanation->causes.count - shown));
	}
	return err;
}

static void add_command(struct strbuf *out, const struct actor *actor)
{
	const char *end = actor->command + actor->command_size;
	const char *arg = actor->command ? actor->command + strlen(actor->command) + 1 : end;

	if (!actor->command || arg >= end) {
		strbuf__puts(out, task_label__shown(&actor->label));
		return;
	}
	/* The arguments tell one compiler from the next, and the directory would crowd them out. */
	arg = strrchr(arg, '/') ? strrchr(arg, '/') + 1 : arg;
	for (; arg < end; arg += strlen(arg) + 1) {
		escape__shell(out, arg);
		strbuf__putc(out, ' ');
	}
	out->size--;
}

static int by_start(const void *left, const void *right)
{
	const struct stage *a = *(const struct stage *const *)left,
			   *b = *(const struct stage *const *)right;

	return COMPARE(a->first_ns, b->first_ns);
}

static void list_stages(struct page *page)
{
	const struct explanation *explanation = page->explanation;
	const struct stage *shown[STAGES_MAX];
	uint64_t left_ns = explanation->total_ns;
	size_t count = 0;

	for (; count < MIN(explanation->stages.count, STAGES_MAX); count++) {
		shown[count] = explanation->stages.items[count];
		if (shown[count]->total_ns < explanation->total_ns / 200)
			break;
	}
	qsort((void *)shown, count, sizeof(const struct stage *), by_start);

	strbuf__printf(
		&page->out,
		"\nThe processes that set the wall time, in order\n SHARE     TIME  %8s  CPUS  %7s  COMMAND\n",
		"FROM", "PID");
	for (size_t i = 0; i < count; i++) {
		const size_t start = page->out.size;

		left_ns -= shown[i]->total_ns;
		add_figures(page, shown[i]->total_ns);
		strbuf__printf(
			&page->out, "%8s  %4.1f  %7u  ",
			format_duration(shown[i]->first_ns - page->replay->info->start_ns).text,
			shown[i]->cpu_ns / (double)shown[i]->total_ns, shown[i]->actor->label.pid);
		add_command(&page->text, shown[i]->actor);
		escape__terminal_ends(&page->out, strbuf__text(&page->text),
				      SCREEN_COLUMNS - MIN(page->out.size - start, 60));
		strbuf__putc(&page->out, '\n');
		page->text.size = 0;
	}
	if (left_ns) {
		add_figures(page, left_ns);
		strbuf__printf(&page->out, "%zu shorter process%s\n",
			       explanation->stages.count - count,
			       explanation->stages.count - count == 1 ? "" : "es");
	}
}

static void advise(struct page *page)
{
	const struct explanation *explanation = page->explanation;
	const struct capture_info *info = page->replay->info;
	const uint64_t outside_ns = explanation->by_kind[CAUSE_OUTSIDE] +
				    explanation->by_kind[CAUSE_IO_QUEUE];
	const uint64_t unknown_ns = explanation->by_kind[CAUSE_UNKNOWN];
	struct strbuf *text = &page->text;

	if (unknown_ns && (explanation->path.met_loss || unknown_ns >= explanation->total_ns / 100))
		strbuf__printf(text, "%s of the path is unknown%s. ",
			       format_share(unknown_ns, explanation->total_ns).text,
			       explanation->path.met_loss ?
				       ": it meets lost events. Record with a larger --buffer" :
				       "");
	if (!info->whole_machine && outside_ns >= explanation->total_ns / 20 + 1)
		strbuf__printf(
			text,
			"For %s of the time the path leaves the target: record with -a to follow it. ",
			format_share(outside_ns, explanation->total_ns).text);
	if (!info->stacks)
		strbuf__puts(
			text,
			"Record with -g to get the whole stack of each cause, and the names of global locks.");
	else if (!page->replay->totals->sealed)
		strbuf__puts(text, "Run 'weft seal' to get the stacks.");
	if (text->size) {
		strbuf__putc(&page->out, '\n');
		wrap(page, 0);
	}
}

int print_explanation(FILE *file, const struct explanation *explanation)
{
	struct page page = { explanation, explanation->path.replay };
	int err;

	if (!explanation->causes.count)
		return 0;
	state_the_cause(&page);
	err = list_causes(&page);
	if (explanation->stages.count > 1)
		list_stages(&page);
	advise(&page);
	err = err ?: print_text(file, &page.out);
	vec__free(&page.frames.numbers);
	strbuf__free(&page.text);
	strbuf__free(&page.out);
	return err;
}
