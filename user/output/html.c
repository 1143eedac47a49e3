/* One page that needs nothing else. page/data.js describes the JSON that this puts in it. */
#include <errno.h>
#include <inttypes.h>

#include "analysis/call_tree.h"
#include "analysis/sketch.h"
#include "base/embed.h"
#include "output/explanation.h"
#include "output/export.h"
#include "output/overview.h"
#include "output/page_tables.h"

#define CAUSES_MAX	8
#define FLAME_NODES_MAX 20000
#define PATH_WIDTH	120

EMBED_TEXT(page_markup, "user/output/page/page.html");
EMBED_TEXT(page_style, "user/output/page/page.css");
EMBED_TEXT(page_data_script, "user/output/page/data.js");
EMBED_TEXT(page_painter_script, "user/output/page/painter.js");
EMBED_TEXT(page_timeline_script, "user/output/page/timeline.js");
EMBED_TEXT(page_details_script, "user/output/page/details.js");
EMBED_TEXT(page_flame_script, "user/output/page/flame.js");
EMBED_TEXT(page_main_script, "user/output/page/main.js");

struct page {
	struct replay *replay;
	struct sketch sketch;
	struct page_tables tables;
	struct strbuf out;
	struct strbuf scratch;
};

typedef void piece_writer(struct page *page, const struct piece *piece);

/* Monotonic times outgrow the 53 bits of a JavaScript number. */
static uint64_t since_start(const struct page *page, uint64_t time_ns)
{
	return time_ns - MIN(time_ns, page->replay->info->start_ns);
}

/* Ends an array or an object, each item of which was written with a comma after it. */
static void end_list(struct strbuf *out, char bracket)
{
	if (out->size && out->data[out->size - 1] == ',')
		out->size--;
	strbuf__putc(out, bracket);
	strbuf__putc(out, ',');
}

static void add_number(struct strbuf *out, uint64_t number)
{
	strbuf__unsigned(out, number);
	strbuf__putc(out, ',');
}

static void add_name(struct strbuf *out, const char *key, const char *name)
{
	strbuf__printf(out, "\"%s\":", key);
	page__add_name(out, name);
	strbuf__putc(out, ',');
}

/* Empties the scratch text into the table of names. */
static void add_scratch(struct page *page)
{
	add_number(&page->out, page_tables__name(&page->tables, strbuf__text(&page->scratch)));
	page->scratch.size = 0;
}

static void add_times(struct strbuf *out, const char *key, const struct state_times *times)
{
	strbuf__printf(out, "\"%s\":[", key);
	for (enum state state = 0; state < STATES; state++)
		add_number(out, times->ns[state]);
	end_list(out, ']');
}

static void add_findings(struct page *page, const struct summary *summary)
{
	struct strbuf *out = &page->out;

	strbuf__puts(out, "\"findings\":[");
	for (size_t i = 0; i < MIN(summary->finding_count, SUMMARY_FINDINGS); i++) {
		const struct finding *finding = &summary->findings[i];

		strbuf__putc(out, '[');
		finding__describe(finding, page->replay->names, PATH_WIDTH, &page->scratch);
		add_scratch(page);
		add_number(out, finding->victim.id);
		add_number(out, since_start(page, finding->worst.from_ns));
		add_number(out, since_start(page, finding->worst.to_ns));
		end_list(out, ']');
	}
	end_list(out, ']');
}

static int add_summary(struct page *page)
{
	struct summary summary;
	char *text = NULL;
	size_t size;
	FILE *file;
	int err = summary__collect(&summary, page->replay);

	if (err)
		return err;
	file = open_memstream(&text, &size);
	if (!file)
		return -ENOMEM;
	err = print_overview(file, page->replay, &summary);
	if (fclose(file))
		err = -ENOMEM;
	if (!err) {
		strbuf__puts(&page->out, "\"summary\":");
		page__add_text(&page->out, text);
		strbuf__putc(&page->out, ',');
		add_times(&page->out, "totals", &summary.all.times);
		add_findings(page, &summary);
	}
	free(text);
	return err;
}

static void add_capture(struct page *page)
{
	const struct replay *replay = page->replay;
	struct strbuf *out = &page->out;

	add_name(out, "title", replay->info->target ?: replay->opts->path);
	strbuf__printf(out, "\"from\":%" PRIu64 ",\"to\":%" PRIu64 ",\"hasStacks\":%s,\"states\":[",
		       since_start(page, replay->from_ns), since_start(page, replay->to_ns),
		       replay->info->stacks ? "true" : "false");
	for (enum state state = 0; state < STATES; state++)
		strbuf__printf(out, "\"%s\",", state__name(state));
	end_list(out, ']');
	strbuf__printf(out, "\"hasLoss\":%s,\"losses\":[", replay->has_loss ? "true" : "false");
	vec__for_each(&page->sketch.losses, loss)
		strbuf__printf(out, "[%" PRIu64 ",%" PRIu64 "],", since_start(page, loss->start_ns),
			       since_start(page, loss->end_ns));
	end_list(out, ']');
}

static void describe_task(struct page *page, task_id_t task)
{
	const struct task_label *label = sketch__label(&page->sketch, task);

	strbuf__puts(&page->scratch, label && label->named ? label->comm : "an unnamed task");
	if (label && label->tid)
		strbuf__printf(&page->scratch, " (tid %u)", label->tid);
}

static void describe_waker(struct page *page, const struct waker *waker)
{
	if (waker->context == CONTEXT_TASK && waker->task != TASK_NONE &&
	    !TASK_IS_IDLE(waker->task))
		describe_task(page, waker->task);
	else
		interrupt__describe(waker->context, waker->number, page->replay->names,
				    &page->scratch);
}

static void describe_place(struct page *page, const struct piece *piece)
{
	const struct names *names = page->replay->names;
	struct strbuf *text = &page->scratch;
	struct short_text spare;

	if (piece->in_fault)
		strbuf__puts(text, "a page fault");
	else if (piece->call.syscall != SYSCALL_NONE)
		call__describe(&piece->call, names, PATH_WIDTH, text);
	if (piece->device)
		strbuf__printf(text, "%s %s", text->size ? " on" : "I/O on",
			       number_label(names, NAME_DEVICE, piece->device, &spare));
}

static void add_thread_details(struct page *page, const struct piece *piece)
{
	struct strbuf *out = &page->out;

	if (piece->spans > 1 || piece->state == STATE_UNKNOWN)
		return;
	strbuf__printf(out, "%d,", piece->cpu == CPU_NONE ? -1 : piece->cpu);
	if (piece->state != STATE_RUNNABLE && !state__is_wait(piece->state))
		return;
	add_number(out, page_tables__stack(&page->tables, piece->stack));
	describe_place(page, piece);
	add_scratch(page);
	if (!piece->woken)
		return;
	describe_waker(page, &piece->waker);
	add_scratch(page);
	add_number(out, piece->waker.task);
	add_number(out, page_tables__stack(&page->tables, piece->waker.stack));
}

static void add_path_details(struct page *page, const struct piece *piece)
{
	add_number(&page->out, piece->task);
}

static void add_mixture(struct strbuf *out, const struct piece *piece)
{
	strbuf__putc(out, '[');
	add_number(out, piece->spans);
	for (enum state state = 0; state < STATES; state++) {
		if (piece->times.ns[state]) {
			add_number(out, state);
			add_number(out, piece->times.ns[state]);
		}
	}
	end_list(out, ']');
}

static void add_strip(struct page *page, const struct strip *strip, piece_writer *add_details)
{
	struct strbuf *out = &page->out;

	strbuf__printf(out, "\"start\":%" PRIu64 ",\"pieces\":[",
		       since_start(page, strip->start_ns));
	vec__for_each(&strip->pieces, piece) {
		strbuf__putc(out, '[');
		add_number(out, piece->ns);
		if (piece->spans == 1)
			add_number(out, piece->state);
		else
			add_mixture(out, piece);
		if (add_details)
			add_details(page, piece);
		end_list(out, ']');
	}
	end_list(out, ']');
}

static void begin_rows(struct strbuf *out, const char *key, const struct strips *strips)
{
	strbuf__printf(out, "\n\"%sGrain\":%" PRIu64 ",\"%ss\":[", key, strips->grain_ns, key);
}

static void add_plain_rows(struct page *page, const char *key, const struct strips *strips,
			   piece_writer *add_details)
{
	begin_rows(&page->out, key, strips);
	vec__for_each(&strips->rows, strip) {
		strbuf__putc(&page->out, '{');
		add_strip(page, strip, add_details);
		end_list(&page->out, '}');
	}
	end_list(&page->out, ']');
}

static void add_threads(struct page *page)
{
	const struct sketch *sketch = &page->sketch;
	struct strbuf *out = &page->out;

	begin_rows(out, "thread", &sketch->threads);
	for (size_t i = 0; i < sketch->threads.rows.count; i++) {
		const struct task_label *label = &sketch->list.rows.items[i].label;

		strbuf__printf(out, "\n{\"task\":%u,\"pid\":%u,\"tid\":%u,", label->id, label->pid,
			       label->tid);
		add_name(out, "comm", task_label__shown(label));
		add_strip(page, &sketch->threads.rows.items[i], add_thread_details);
		end_list(out, '}');
	}
	end_list(out, ']');
	strbuf__printf(out, "\"threadCount\":%zu,", sketch->list.rows.count);
}

static void add_causes(struct page *page)
{
	const struct explanation *explanation = &page->sketch.explanation;
	struct strbuf *out = &page->out;

	strbuf__puts(out, "\n\"causes\":[");
	for (size_t i = 0; i < MIN(explanation->causes.count, CAUSES_MAX); i++) {
		const struct cause *cause = explanation->causes.items[i];

		strbuf__putc(out, '[');
		add_number(out, cause->total_ns);
		cause__describe(cause, explanation, &page->scratch);
		add_scratch(page);
		add_number(out, page_tables__path(&page->tables, cause->path));
		end_list(out, ']');
	}
	end_list(out, ']');
}

/* The least time that a node must have for the graph to stay within its limit. */
static uint64_t flame_threshold(const struct call_tree *tree)
{
	for (uint64_t least_ns = 0;; least_ns = least_ns * 2 ?: 1) {
		size_t count = 0;

		vec__for_each(&tree->nodes, node)
			count += node->total_ns >= least_ns;
		if (count <= FLAME_NODES_MAX || least_ns > UINT64_MAX / 2)
			return least_ns;
	}
}

/* Depth first. Siblings come heaviest first, so the first that is too light ends them. */
static void add_nodes(struct page *page, const struct call_node *nodes, uint64_t least_ns)
{
	uint32_t parent = 0, at = nodes[0].first_child, depth = 1;

	while (depth) {
		const struct call_node *node = &nodes[at];

		if (!at || node->total_ns < least_ns) {
			at = nodes[parent].next_sibling;
			parent = nodes[parent].parent;
			depth--;
			continue;
		}
		strbuf__printf(&page->out, "[%u,%u,%u,%" PRIu64 "],", depth++,
			       page_tables__name(&page->tables, node->frame.function),
			       node->frame.flags, node->total_ns);
		parent = at;
		at = node->first_child;
	}
}

static int add_flame(struct page *page, enum profile_kind kind, const char *title)
{
	struct call_tree tree = { 0 };
	struct profile profile;
	int err = profile__collect(&profile, page->replay, kind);

	err = err ?: call_tree__build(&tree, &profile);
	if (!err) {
		const uint64_t least_ns = flame_threshold(&tree);

		strbuf__printf(&page->out,
			       "\n{\"title\":\"%s\",\"total\":%" PRIu64 ",\"least\":%" PRIu64
			       ",\"nodes\":[",
			       title, profile.total_ns, least_ns);
		add_nodes(page, tree.nodes.items, least_ns);
		end_list(&page->out, ']');
		end_list(&page->out, '}');
	}
	call_tree__clear(&tree);
	profile__clear(&profile);
	return err;
}

static int add_flames(struct page *page)
{
	const struct replay *replay = page->replay;
	const bool has_frames = replay->info->stacks && replay->totals->sealed;
	int err;

	strbuf__puts(&page->out, "\"flames\":[");
	err = add_flame(page, PROFILE_WALL, "Wall time");
	if (!err && has_frames && replay->info->sample_ns)
		err = add_flame(page, PROFILE_ON_CPU, "On CPU");
	if (!err && has_frames)
		err = add_flame(page, PROFILE_OFF_CPU, "Off CPU");
	end_list(&page->out, ']');
	return err;
}

/* What matters most comes first, while the tables have room. */
static int add_data(struct page *page)
{
	int err = sketch__make(&page->sketch, page->replay);

	if (err)
		return err;
	page->tables.stacks = page->replay->stacks;
	strbuf__putc(&page->out, '{');
	add_capture(page);
	add_causes(page);
	err = add_summary(page) ?: add_flames(page);
	if (err)
		return err;
	add_plain_rows(page, "path", &page->sketch.path, add_path_details);
	add_plain_rows(page, "cpu", &page->sketch.cpus, NULL);
	add_threads(page);
	strbuf__printf(&page->out, "\"overflowed\":%s,\n",
		       page->tables.overflowed ? "true" : "false");
	err = page_tables__write(&page->tables, &page->out);
	strbuf__putc(&page->out, '}');
	return err ?: page->scratch.err ?: page->out.err;
}

/* Each part takes the place of the next "@@" in the markup. */
static int write_parts(const struct export_job *job, const char *data)
{
	const char *const parts[] = {
		page_style,	      data,
		page_data_script,     page_painter_script,
		page_timeline_script, page_details_script,
		page_flame_script,    page_main_script,
	};
	const char *markup = page_markup;
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(parts); i++) {
		const char *slot = strstr(markup, "@@");

		err = export_job__write(job, markup, slot - markup) ?:
			      export_job__write(job, parts[i], strlen(parts[i]));
		markup = slot + strlen("@@");
	}
	return err ?: export_job__write(job, markup, strlen(markup));
}

int export_html(const struct export_job *job)
{
	struct page page = { job->replay };
	const struct sketch *sketch = &page.sketch;
	const int err = add_data(&page) ?: write_parts(job, strbuf__text(&page.out));

	if (!err && (sketch->threads.grain_ns || sketch->cpus.grain_ns || sketch->path.grain_ns ||
		     sketch->threads.rows.count < sketch->list.rows.count))
		log_info("to keep the page small, what is too small to see was merged; "
			 "narrow it with --from, --to or a filter for every span");
	sketch__clear(&page.sketch);
	page_tables__clear(&page.tables);
	strbuf__free(&page.out);
	strbuf__free(&page.scratch);
	return err;
}
