#include "analysis/relations/stack_rows.h"

#include "query/frames.h"

struct rows {
	const struct replay *replay;
	struct sink *stacks, *frames;
};

static const struct column stack_columns[] = {
	KEY("stack", NUMBER),
	KEY("ended", TEXT),
	{ "frames", NULL, VALUE_LIST, .item = &text_item },
};
const struct table stacks_table = { TABLE("stacks", stack_columns) };

static const struct column frame_columns[] = {
	KEY("stack", NUMBER), KEY("depth", NUMBER), KEY("function", TEXT), KEY("binary", TEXT),
	KEY("source", TEXT),  KEY("line", NUMBER),  KEY("kernel", BOOL),   KEY("inlined", BOOL),
	KEY("guessed", BOOL), KEY("managed", BOOL), KEY("folded", BOOL),
};
const struct table frames_table = { TABLE("frames", frame_columns) };

static int emit_frame(const struct rows *rows, uint32_t stack, size_t depth, uint32_t number)
{
	const struct frame *frame = stack_table__frame(rows->replay->stacks, number);
	const struct cell cells[] = {
		cell__number(stack),
		cell__number(depth),
		cell__text(frame->function),
		cell__text(names__find(rows->replay->names, NAME_BINARY, frame->binary)),
		cell__text(frame->source),
		cell__unless(frame->line, 0),
		cell__number(!!(frame->flags & FRAME_KERNEL)),
		cell__number(!!(frame->flags & FRAME_INLINED)),
		cell__number(!!(frame->flags & FRAME_GUESSED)),
		cell__number(!!(frame->flags & FRAME_MANAGED)),
		cell__number(!!(frame->flags & FRAME_FOLDED)),
	};

	return sink__row(rows->frames, cells);
}

static int emit_stack(const struct rows *rows, uint32_t stack, struct frame_cells *list)
{
	const struct stack_table *table = rows->replay->stacks;
	struct cell cells[ARRAY_SIZE(stack_columns)] = { cell__number(stack),
							 ended_cell(table, stack) };
	const struct stack *stored = stack_table__stack(table, stack);
	int err = frame_cells__of_path(list, table, stored->native_path, &cells[2]);
	const size_t count = rows->frames ? list->frames.numbers.count : 0;

	cells[2].known = stored->ended != END_UNSEALED;
	if (!err && rows->stacks)
		err = sink__row(rows->stacks, cells);
	for (size_t depth = 0; !err && depth < count; depth++)
		err = emit_frame(rows, stack, depth, list->frames.numbers.items[count - 1 - depth]);
	return err;
}

int tabulate_stacks(struct replay *replay, struct sink *stacks, struct sink *frames)
{
	const struct rows rows = { replay, stacks, frames };
	struct frame_cells list = { 0 };
	int err = replay__load_stacks(replay);

	for (uint32_t stack = 1; !err && stack_table__stack(replay->stacks, stack); stack++)
		err = emit_stack(&rows, stack, &list);
	if (!err && replay->info->stacks && !replay->totals->sealed)
		err = emit_stack(&rows, STACK_UNSEALED, &list);
	frame_cells__clear(&list);
	return err;
}
