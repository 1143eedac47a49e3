/* In which stacks did the time go? And which files were their frames in? */
#include <errno.h>

#include "analysis/reports/reports.h"
#include "base/log.h"
#include "query/frames.h"

/* Lists that say more of the frames. */
enum detail {
	/* The places of the frames that have a flag. */
	DETAIL_KERNEL,
	DETAIL_INLINED,
	DETAIL_GUESSED,
	/* An item for each frame. */
	DETAIL_BINARIES,
	DETAIL_SOURCES,
	DETAIL_LINES,
	/* Places again. */
	DETAIL_MANAGED,
	DETAIL_FOLDED,
	DETAILS,
};

static const struct column number_item = { .type = VALUE_NUMBER };
static const struct column stack_columns[] = {
	{ "comm", "COMM", VALUE_TEXT },
	{ "count", "COUNT", VALUE_COUNT },
	{ "total_ns", "TOTAL", VALUE_DURATION },
	{ "ended", "ENDED", VALUE_TEXT },
	{ "frames", "FRAMES", VALUE_LIST, .item = &text_item },
	{ "kernel", NULL, VALUE_LIST, .item = &number_item },
	{ "inlined", NULL, VALUE_LIST, .item = &number_item },
	{ "guessed", NULL, VALUE_LIST, .item = &number_item },
	{ "binaries", NULL, VALUE_LIST, .item = &text_item },
	{ "sources", NULL, VALUE_LIST, .item = &text_item },
	{ "lines", NULL, VALUE_LIST, .item = &number_item },
	{ "managed", NULL, VALUE_LIST, .item = &number_item },
	{ "folded", NULL, VALUE_LIST, .item = &number_item },
};
const struct table profile_table = { TABLE("stacks", stack_columns) };

struct row_maker {
	const struct replay *replay;
	struct frame_cells frames;
	VEC(struct cell) details[DETAILS];
	bool has_sources;
};

static int add_details(struct row_maker *maker, size_t place, const struct frame *frame)
{
	static const uint32_t flags[DETAILS] = {
		FRAME_KERNEL, FRAME_INLINED,
		FRAME_GUESSED, [DETAIL_MANAGED] = FRAME_MANAGED, [DETAIL_FOLDED] = FRAME_FOLDED
	};
	const struct cell items[DETAILS] = {
		[DETAIL_BINARIES] =
			cell__text(names__find(maker->replay->names, NAME_BINARY, frame->binary)),
		[DETAIL_SOURCES] = cell__text(frame->source),
		[DETAIL_LINES] = cell__unless(frame->line, 0),
	};
	int err = 0;

	maker->has_sources |= frame->source != NULL;
	for (enum detail detail = 0; !err && detail < DETAILS; detail++) {
		if (!flags[detail])
			err = vec__push(&maker->details[detail], items[detail]);
		else if (frame->flags & flags[detail])
			err = vec__push(&maker->details[detail], cell__number(place));
	}
	return err;
}

static int emit_stack(struct row_maker *maker, const struct profile_row *row, struct sink *sink)
{
	const struct stack_table *table = maker->replay->stacks;
	struct cell cells[ARRAY_SIZE(stack_columns)] = {
		cell__text(row->comm),
		cell__number(row->count),
		cell__number(row->total_ns),
		cell__text(row->has_stack ? stack_end__name(row->ended) : NULL),
	};
	struct cell *details = &cells[ARRAY_SIZE(cells) - DETAILS];
	const struct frame_list *frames = &maker->frames.frames;
	int err = frame_cells__of_path(&maker->frames, table, row->path, details - 1);

	maker->has_sources = false;
	for (size_t i = 0; !err && i < frames->numbers.count; i++)
		err = add_details(maker, i, stack_table__frame(table, frames->numbers.items[i]));
	for (enum detail detail = 0; detail < DETAILS; detail++) {
		details[detail] = cell__list(maker->details[detail].items,
					     maker->details[detail].count);
		maker->details[detail].count = 0;
	}
	details[DETAIL_SOURCES].known = details[DETAIL_LINES].known = maker->has_sources;
	if (err)
		return err;
	return sink__row(sink, cells);
}

int profile__tabulate(const struct profile *profile, const struct replay *replay, struct sink *sink)
{
	struct row_maker maker = { replay };
	int err = sink__begin(sink, &profile_table);

	vec__for_each(&profile->rows, row) {
		if (!err)
			err = emit_stack(&maker, row, sink);
	}
	for (enum detail detail = 0; detail < DETAILS; detail++)
		vec__free(&maker.details[detail]);
	frame_cells__clear(&maker.frames);
	if (err)
		return err;
	return sink__end(sink);
}

int analyze_maps(struct replay *replay, struct sink *sink)
{
	static const struct column columns[] = {
		{ "path", "FILE", VALUE_TEXT },
		{ "build_id", "BUILD ID", VALUE_TEXT },
		{ "symbols", "SYMBOLS", VALUE_TEXT },
		{ "runtime", NULL, VALUE_TEXT },
	};
	static const struct table table = { TABLE("maps", columns) };
	const struct names *names = replay->names;
	const struct hashmap *paths = &names->by_kind[NAME_BINARY];
	uint64_t *numbers = hashmap__sorted_keys(paths);
	int err = numbers ? sink__begin(sink, &table) : -ENOMEM;

	replay__drop_filter(replay);
	if (!paths->count)
		log_warning("this capture has no mapped files; record with -g");
	for (size_t i = 0; !err && i < paths->count; i++) {
		const char *otherwise = replay->totals->sealed ? "not needed" : NULL;
		const struct cell cells[] = {
			cell__text(names__find(names, NAME_BINARY, numbers[i])),
			cell__text(names__find(names, NAME_BUILD_ID, numbers[i])),
			cell__text(names__find(names, NAME_SYMBOLS, numbers[i]) ?: otherwise),
			cell__text(names__find(names, NAME_RUNTIME, numbers[i])),
		};

		err = sink__row(sink, cells);
	}
	free(numbers);
	if (err)
		return err;
	return sink__end(sink);
}
