#include "analysis/profiles/line_sources.h"

#include <errno.h>

#define FILE_URL "file://"

static const char *const state_names[] = {
	[SOURCE_UNKNOWN] = NULL,
	[SOURCE_MISSING] = "missing",
	[SOURCE_TOO_SHORT] = "too-short",
	[SOURCE_NEWER_THAN_CAPTURE] = "newer-than-capture",
	[SOURCE_NEWER_THAN_BINARY] = "newer-than-binary",
	[SOURCE_FOUND] = "found",
};

static const struct column columns[] = {
	KEY("function", TEXT),
	KEY("binary", TEXT),
	{ "source", "FILE", VALUE_TEXT },
	{ "line", "LINE", VALUE_NUMBER },
	{ "self_ns", "SELF", VALUE_DURATION },
	{ "inlined_ns", "INLINED", VALUE_DURATION, COLUMN_SPARSE },
	{ "total_ns", "TOTAL", VALUE_DURATION },
	KEY("self_count", COUNT),
	{ "count", "COUNT", VALUE_COUNT },
	{ "source_state", "STATE", VALUE_TEXT },
	{ "text", "SOURCE", VALUE_TEXT },
};
static const struct table lines_table = { TABLE("lines", columns) };

/* A class file has only the name of its source, which lies in the directories of its package. */
static void add_package(struct strbuf *path, const char *method)
{
	const char *class_end = strrchr(method, '.');
	const char *end = class_end ? memrchr(method, '.', (size_t)(class_end - method)) : NULL;

	for (const char *at = method; end && at <= end; at++)
		strbuf__putc(path, *at == '.' ? '/' : *at);
}

static void add_path(struct strbuf *path, const struct hot_part *part)
{
	const char *source = part->source, *extension = strrchr(source, '.');

	/* Node names a module by its URL. */
	if (!strncmp(source, FILE_URL, strlen(FILE_URL)))
		source += strlen(FILE_URL);
	else if (extension && !strcmp(extension, ".java") && !strchr(source, '/'))
		add_package(path, part->function);
	strbuf__puts(path, source);
}

static bool is_newer_than_binary(const struct names *names, uint32_t binary, uint64_t mtime_ns)
{
	const char *stamp = names__find(names, NAME_STAMP, binary);
	const char *built = stamp ? strchr(stamp, ':') : NULL;

	return built && mtime_ns > strtoull(built + 1, NULL, 10);
}

static enum source_state judge(const struct source_file *file, const struct replay *replay,
			       const struct hot_part *part)
{
	const uint64_t began_ns = replay->info->wall_ns;

	if (!file->text)
		return SOURCE_MISSING;
	if (part->lines.items[part->lines.count - 1].line > file->lines.count)
		return SOURCE_TOO_SHORT;
	if (began_ns && began_ns != INFO_UNKNOWN && file->stamp.mtime_ns > began_ns)
		return SOURCE_NEWER_THAN_CAPTURE;
	if (is_newer_than_binary(replay->names, part->binary, file->stamp.mtime_ns))
		return SOURCE_NEWER_THAN_BINARY;
	return SOURCE_FOUND;
}

int line_source__open(struct line_source *source, const struct lines_answer *answer,
		      const struct hot_part *part)
{
	struct strbuf path = { 0 };
	int err;

	*source = (struct line_source){ SOURCE_UNKNOWN };
	if (!part->source)
		return 0;
	add_path(&path, part);
	err = source_file__open(&source->file, answer->search, strbuf__text(&path));
	if (!err)
		err = path.err;
	strbuf__free(&path);
	source->state = judge(&source->file, answer->replay, part);
	if (source->state == SOURCE_TOO_SHORT)
		source_file__close(&source->file);
	return err;
}

static int emit_part(const struct lines_answer *answer, const struct hot_part *part,
		     struct sink *sink)
{
	struct line_source source;
	int err = line_source__open(&source, answer, part);

	vec__for_each(&part->lines, line) {
		const struct cell cells[] = {
			cell__text(part->function),
			cell__text(names__find(answer->replay->names, NAME_BINARY, part->binary)),
			cell__text(part->source),
			cell__unless(line->line, 0),
			cell__number(line->weight.self_ns),
			cell__number(line->weight.inlined_ns),
			cell__number(line->weight.total_ns),
			cell__number(line->weight.self_count),
			cell__number(line->weight.count),
			cell__text(state_names[source.state]),
			cell__text(source_file__line(&source.file, line->line)),
		};

		if (!err)
			err = sink__row(sink, cells);
	}
	source_file__close(&source.file);
	return err;
}

int tabulate_hot_lines(const struct lines_answer *answer, struct sink *sink)
{
	int err = sink__begin(sink, &lines_table);

	vec__for_each(&answer->hot->parts, part) {
		if (!err)
			err = emit_part(answer, part, sink);
	}
	if (err)
		return err;
	return sink__end(sink);
}
