#include "query/frames.h"

int frame_cells__of_path(struct frame_cells *cells, const struct stack_table *table, uint32_t path,
			 struct cell *list)
{
	int err = stack_table__unfold(table, path, &cells->frames);

	cells->functions.count = 0;
	vec__for_each(&cells->frames.numbers, number) {
		const struct frame *frame = stack_table__frame(table, *number);

		if (!err)
			err = vec__push(&cells->functions, cell__text(frame->function));
	}
	*list = cell__list(cells->functions.items, cells->functions.count);
	return err;
}

int frame_cells__of_stack(struct frame_cells *cells, const struct stack_table *table,
			  uint32_t stack, struct cell *list)
{
	const struct stack *found = stack_table__stack(table, stack);
	const int err = frame_cells__of_path(cells, table, found ? found->path : 0, list);

	list->known = found && found->ended != END_UNSEALED;
	return err;
}

void frame_cells__clear(struct frame_cells *cells)
{
	vec__free(&cells->frames.numbers);
	vec__free(&cells->functions);
}

void frame__add_place(const struct frame *frame, struct strbuf *out)
{
	if (frame->source && frame->line)
		strbuf__printf(out, " (%s:%u)", basename(frame->source), frame->line);
	else if (frame->source)
		strbuf__printf(out, " (%s)", basename(frame->source));
}

struct cell ended_cell(const struct stack_table *table, uint32_t stack)
{
	const struct stack *found = stack_table__stack(table, stack);

	return cell__text(found ? stack_end__name(found->ended) : NULL);
}
