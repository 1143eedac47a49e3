/* A flame graph that is a whole picture without its script, which adds zooming and searching. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "analysis/profiles/flame.h"
#include "base/embed.h"
#include "base/escape.h"
#include "base/units.h"
#include "base/util.h"
#include "export/export.h"

#define ROW_HEIGHT    18
#define HEADER_HEIGHT 84
#define FOOTER_HEIGHT 8
#define LEGEND_STEP   136
#define TITLE_COLUMNS 80
#define SHADES	      4
#define DRAWN_ONE_IN  20000 /* a narrower frame is left out */
#define NAMED_ONE_IN  50    /* a narrower one shows no name until it is zoomed */

EMBED_TEXT(flame_format_script, "web/shared/format.js");
EMBED_TEXT(flame_search_script, "web/shared/search.js");
EMBED_TEXT(flame_script, "web/flame/flame.js");
EMBED_TEXT(flame_style, "web/flame/flame.css");

/* Where a node stands, in nanoseconds from the left. */
struct box {
	const struct flame_node *node;
	uint64_t left, width;
	uint64_t taken; /* by the children that have been placed */
	uint32_t depth;
};

struct drawing {
	const struct export_job *job;
	const char *title;
	struct flame flame;
	struct box *boxes; /* one for each node */
	uint32_t rows;
	size_t left_out;
	struct strbuf out, text;
};

struct legend_entry {
	const char *class, *meaning;
};

static void add_text(struct drawing *drawing, const char *text, size_t columns)
{
	drawing->text.size = 0;
	escape__terminal_within(&drawing->text, text, columns);
	for (const char *c = strbuf__text(&drawing->text); *c; c++) {
		if (strchr("&<>\"", *c)) {
			strbuf__printf(&drawing->out, "&#%d;", *c);
		} else if (!strncmp(c, "\xef\xbf\xbe", 3) || !strncmp(c, "\xef\xbf\xbf", 3)) {
			/* U+FFFE and U+FFFF are good UTF-8, but XML has no way to hold them. */
			strbuf__printf(&drawing->out, "\\xef\\xbf\\x%02x", (unsigned char)c[2]);
			c += 2;
		} else {
			strbuf__putc(&drawing->out, *c);
		}
	}
}

static bool is_drawn(const struct drawing *drawing, const struct box *box)
{
	return box->width && box->width >= drawing->boxes->width / DRAWN_ONE_IN;
}

/* Parents before their children, and the widest of those first. */
static int in_drawing_order(const void *left, const void *right)
{
	const struct box *a = *(struct box *const *)left, *b = *(struct box *const *)right;

	if (a->depth != b->depth)
		return COMPARE(a->depth, b->depth);
	return COMPARE(b->width, a->width) ?: COMPARE(a, b);
}

/* Each stack is as wide as on its larger side, so that one which has vanished still shows. */
static int lay_out(struct drawing *drawing)
{
	const size_t count = drawing->flame.nodes.count;
	const struct flame_node *nodes = drawing->flame.nodes.items;
	struct box *boxes = drawing->boxes = calloc(count, sizeof(*boxes));
	VEC(struct box *) order = { 0 };

	if (!boxes || vec__reserve(&order, count))
		return -ENOMEM;
	for (size_t i = count; i--;) {
		boxes[i].node = &nodes[i];
		boxes[i].width += MAX(nodes[i].self_ns[BEFORE], nodes[i].self_ns[AFTER]);
		if (i)
			boxes[nodes[i].parent].width += boxes[i].width;
	}
	for (size_t i = 1; i < count; i++) {
		boxes[i].depth = boxes[nodes[i].parent].depth + 1;
		order.items[order.count++] = &boxes[i];
	}
	vec__sort(&order, in_drawing_order);
	drawing->rows = 1;
	vec__for_each(&order, box) {
		struct box *parent = &boxes[(*box)->node->parent];

		(*box)->left = parent->left + parent->taken;
		parent->taken += (*box)->width;
		if (is_drawn(drawing, *box))
			drawing->rows = (*box)->depth + 1;
		else
			drawing->left_out += !!(*box)->width;
	}
	vec__free(&order);
	return 0;
}

static void add_class(struct drawing *drawing, const struct flame_node *node)
{
	const double before = (double)node->total_ns[BEFORE], after = (double)node->total_ns[AFTER];
	const char *place = node->off_cpu_ns > node->total_ns[AFTER] / 2 ? "off" : "on";
	long shade = 0;

	if (drawing->job->before) {
		shade = lround(SHADES * fabs(after - before) / MAX(MAX(before, after), 1));
		strbuf__printf(&drawing->out, "%s shade%ld",
			       !shade	      ? "same" :
			       after > before ? "more" :
						"less",
			       shade);
		return;
	}
	/* Neighbours differ a little, and a function looks the same wherever it stands. */
	for (const char *c = node->name; *c; c++)
		shade += (unsigned char)*c;
	if (node->flags & FRAME_NOTE)
		strbuf__puts(&drawing->out, "note");
	else
		strbuf__printf(&drawing->out, "%s-%s tint%ld",
			       node->flags & FRAME_KERNEL ? "kernel" : "user", place, shade % 3);
}

static void add_figures(struct drawing *drawing, const struct flame_node *node)
{
	const uint64_t before = node->total_ns[BEFORE], after = node->total_ns[AFTER];
	struct strbuf *out = &drawing->out;

	if (drawing->job->before) {
		strbuf__printf(out, "%s before, %s after: %s", format_duration(before).text,
			       format_duration(after).text, format_change(before, after).text);
		return;
	}
	strbuf__printf(out, "%s (%s)", format_duration(after).text,
		       format_share(after, drawing->boxes->width).text);
	if (node->off_cpu_ns && node->off_cpu_ns < after)
		strbuf__printf(out, ", %s of it off CPU", format_duration(node->off_cpu_ns).text);
}

/* A frame is an svg of its own, since that clips its name. */
static void add_frame(struct drawing *drawing, const struct box *box)
{
	const double percent = 100 / (double)drawing->boxes->width;
	struct strbuf *out = &drawing->out;

	strbuf__puts(out, "<svg class=\"frame ");
	add_class(drawing, box->node);
	strbuf__printf(out, "%s\" x=\"%.6f%%\" y=\"%u\" width=\"%.6f%%\" height=\"%d\"><title>",
		       box->width < drawing->boxes->width / NAMED_ONE_IN ? " narrow" : "",
		       (double)box->left * percent, box->depth * ROW_HEIGHT,
		       (double)box->width * percent, ROW_HEIGHT);
	add_text(drawing, box->node->name, SIZE_MAX);
	strbuf__puts(out, ": ");
	add_figures(drawing, box->node);
	strbuf__puts(out, "</title><rect width=\"100%\" height=\"100%\"/><text x=\"4\" y=\"13\">");
	add_text(drawing, box->node->name, SIZE_MAX);
	strbuf__puts(out, "</text></svg>\n");
}

static void add_legend(struct drawing *drawing)
{
	static const struct legend_entry places[] = {
		{ "user-on", "user, on CPU" },	 { "kernel-on", "kernel, on CPU" },
		{ "user-off", "user, off CPU" }, { "kernel-off", "kernel, off CPU" },
		{ "note", "thread or note" },	 { NULL },
	};
	static const struct legend_entry changes[] = {
		{ "more shade4", "new" },     { "more shade2", "twice the time" },
		{ "same", "about the same" }, { "less shade2", "half the time" },
		{ "less shade4", "gone" },    { NULL },
	};
	int x = 0;

	for (const struct legend_entry *entry = drawing->job->before ? changes : places;
	     entry->class; entry++, x += LEGEND_STEP)
		strbuf__printf(&drawing->out,
			       "<g class=\"legend %s\"><rect x=\"%d\" y=\"39\" width=\"12\" "
			       "height=\"12\" rx=\"2\"/><text x=\"%d\" y=\"49\">%s</text></g>\n",
			       entry->class, x, x + 17, entry->meaning);
}

/* The options that have chosen a part of the capture, if any have. */
static void add_part(struct drawing *drawing)
{
	const struct replay_opts *opts = drawing->job->replay->opts;
	struct strbuf part = { 0 };

	task_filter__describe(&opts->filter, &part);
	if (opts->from.text)
		strbuf__printf(&part, " --from %s", opts->from.text);
	if (opts->to.text)
		strbuf__printf(&part, " --to %s", opts->to.text);
	if (part.size) {
		strbuf__puts(&drawing->out, "<tspan id=\"part\">, only");
		add_text(drawing, strbuf__text(&part), TITLE_COLUMNS);
		strbuf__puts(&drawing->out, "</tspan>");
	}
	strbuf__free(&part);
}

static void add_header(struct drawing *drawing)
{
	static const char *const titles[VIEWS] = {
		[VIEW_WALL] = "Wall time",
		[VIEW_ON_CPU] = "Time on a CPU",
		[VIEW_OFF_CPU] = "Time off CPU",
		[VIEW_CALLS] = "Time in traced calls",
	};
	const struct export_job *job = drawing->job;
	const struct replay *replay = job->replay;
	struct strbuf *out = &drawing->out;

	strbuf__printf(out,
		       "<svg id=\"header\"><rect id=\"backing\" width=\"100%%\" height=\"%d\"/>\n"
		       "<text id=\"title\" y=\"25\">%s: ",
		       HEADER_HEIGHT, titles[job->view]);
	if (job->before) {
		add_text(drawing, job->before->capture->path, TITLE_COLUMNS / 2);
		strbuf__puts(out, " to ");
		add_text(drawing, replay->capture->path, TITLE_COLUMNS / 2);
	} else {
		add_text(drawing, drawing->title, TITLE_COLUMNS);
	}
	if (replay)
		add_part(drawing);
	strbuf__puts(out, "</text>\n");
	add_legend(drawing);
	strbuf__printf(out, "<text id=\"details\" y=\"74\">%s",
		       drawing->boxes->width ? "Click a frame to zoom, and press Esc to return." :
		       replay && replay->filtered && !replay->matched ?
					       "No thread in this range matches the filter." :
					       "There is no such time in this range.");
	if (drawing->left_out)
		strbuf__printf(out, " Frames too narrow to draw: %s.",
			       format_count(drawing->left_out).text);
	if ((replay && replay->has_loss) || (job->before && job->before->has_loss))
		strbuf__puts(out, " Events were lost in this range.");
	strbuf__puts(out, "</text>\n<text id=\"matched\" x=\"100%\" y=\"49\"></text>\n"
			  "<foreignObject x=\"80%\" y=\"8\" width=\"20%\" height=\"26\"><input "
			  "xmlns=\"http://www.w3.org/1999/xhtml\" id=\"search\" type=\"search\" "
			  "placeholder=\"Search (/)\"/></foreignObject>\n</svg>\n");
}

/* For the search, which also finds the frames that are too narrow to draw. flame.js reads it. */
static int add_nodes(struct drawing *drawing)
{
	struct hashmap lines = { 0 }; /* by the address of a name, from 1 */
	struct strbuf *out = &drawing->out;
	int err = 0;

	strbuf__puts(out, "<metadata id=\"names\">");
	vec__for_each(&drawing->flame.nodes, node) {
		if (err || hashmap__find(&lines, (uintptr_t)node->name))
			continue;
		err = hashmap__set_number(&lines, (uintptr_t)node->name, (uint32_t)lines.count + 1);
		strbuf__putc(out, '\n');
		add_text(drawing, node->name, SIZE_MAX);
	}
	strbuf__printf(out, "</metadata>\n<metadata id=\"nodes\"%s>\n",
		       drawing->job->before ? " data-compares=\"\"" : "");
	for (size_t i = 0; i < drawing->flame.nodes.count; i++) {
		const struct flame_node *node = &drawing->flame.nodes.items[i];

		strbuf__printf(out, "%" PRIu32 " %" PRIu32 " %" PRIu64 " %" PRIu64 " %d\n",
			       node->parent, hashmap__find_number(&lines, (uintptr_t)node->name),
			       node->total_ns[AFTER], node->total_ns[BEFORE],
			       is_drawn(drawing, &drawing->boxes[i]));
	}
	strbuf__puts(out, "</metadata>\n");
	hashmap__clear(&lines, NULL);
	return err;
}

/* The header comes last, so that the frames pass beneath it as they scroll. */
static int draw(struct drawing *drawing)
{
	struct strbuf *out = &drawing->out;
	int err;

	strbuf__printf(out,
		       "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		       "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%u\">\n"
		       "<style><![CDATA[\n%s]]></style>\n"
		       "<rect id=\"paper\" width=\"100%%\" height=\"100%%\"/>\n"
		       "<svg x=\"1%%\" width=\"98%%\">\n<svg id=\"frames\" y=\"%d\">\n",
		       HEADER_HEIGHT + drawing->rows * ROW_HEIGHT + FOOTER_HEIGHT, flame_style,
		       HEADER_HEIGHT);
	for (size_t i = 0; i < drawing->flame.nodes.count; i++) {
		if (is_drawn(drawing, &drawing->boxes[i]))
			add_frame(drawing, &drawing->boxes[i]);
	}
	strbuf__puts(out, "</svg>\n");
	add_header(drawing);
	strbuf__puts(out, "</svg>\n");
	err = add_nodes(drawing);
	strbuf__printf(out, "<script><![CDATA[\n%s%s%s]]></script>\n</svg>\n", flame_format_script,
		       flame_search_script, flame_script);
	if (!err && (drawing->text.err || out->err))
		err = -ENOMEM;
	if (err)
		return err;
	return export_job__write(drawing->job, out->data, out->size);
}

/* Takes the flame. */
static int export_flame(const struct export_job *job, struct flame *flame, const char *title)
{
	struct drawing drawing = { job, title, *flame };
	int err = lay_out(&drawing);

	*flame = (struct flame){ 0 };
	if (!err)
		err = draw(&drawing);
	flame__clear(&drawing.flame);
	free(drawing.boxes);
	strbuf__free(&drawing.out);
	strbuf__free(&drawing.text);
	return err;
}

int export_svg(const struct export_job *job)
{
	const enum profile_kind kind = export_view__profile(job->view);
	struct replay *replay = job->replay;
	struct flame flame = { 0 };
	int err;

	if (job->flame)
		return export_flame(job, job->flame, job->title);
	err = job->before ?
		      flame__compare(&flame, (struct replay *[]){ job->before, replay }, kind) :
		      flame__add(&flame, AFTER, replay, kind, ROOTS_THREADS);

	err = err ?: export_flame(job, &flame, replay->info->target ?: replay->capture->path);
	flame__clear(&flame);
	return err;
}
