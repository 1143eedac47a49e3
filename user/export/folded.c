/* Folded stacks: a line for each, with semicolons between its frames, and then its nanoseconds. */
#include "analysis/profiles/flame.h"
#include "base/escape.h"
#include "export/export.h"

struct folder {
	struct flame flame;
	struct frame_list places;
	struct strbuf line, name;
};

static void add_frame(struct folder *folder, const struct flame_node *node)
{
	folder->name.size = 0;
	escape__terminal(&folder->name, node->name);
	/* The format has no quoting. */
	for (const char *c = strbuf__text(&folder->name); *c; c++) {
		if (*c == ';')
			strbuf__puts(&folder->line, "\\x3b");
		else
			strbuf__putc(&folder->line, *c);
	}
	if (node->flags & FRAME_KERNEL)
		strbuf__puts(&folder->line, "_[k]");
}

static int write_stack(struct folder *folder, uint32_t place, const struct export_job *job)
{
	const struct flame_node *nodes = folder->flame.nodes.items;
	int err = flame__unfold(&folder->flame, place, &folder->places);
	struct strbuf *line = &folder->line;

	line->size = 0;
	vec__for_each(&folder->places.numbers, at) {
		add_frame(folder, &nodes[*at]);
		strbuf__putc(line, *at == place ? ' ' : ';');
	}
	strbuf__unsigned(line, nodes[place].self_ns[AFTER]);
	strbuf__putc(line, '\n');
	if (!err)
		err = folder->name.err;
	if (!err)
		err = line->err;
	if (err)
		return err;
	return export_job__write(job, line->data, line->size);
}

int export_folded(const struct export_job *job)
{
	struct folder folder = { 0 };
	int err = flame__add(&folder.flame, AFTER, job->replay, export_view__profile(job->view),
			     ROOTS_THREADS);

	for (uint32_t place = 1; !err && place < folder.flame.nodes.count; place++) {
		if (folder.flame.nodes.items[place].self_ns[AFTER])
			err = write_stack(&folder, place, job);
	}
	flame__clear(&folder.flame);
	vec__free(&folder.places.numbers);
	strbuf__free(&folder.line);
	strbuf__free(&folder.name);
	return err;
}
