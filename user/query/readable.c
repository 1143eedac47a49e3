#include "query/readable.h"

#include <errno.h>

#include "query/short_names.h"

/* By the number of each as it is stored, less 1: the number of what is shown for it, or 0. */
typedef VEC(uint32_t) number_list_t;

int make_frame_readable(struct stack_table *table, struct frame frame, struct strbuf *name,
			uint32_t *number)
{
	/* The name of a JIT's code has its source in brackets, and a note is no name. */
	const bool is_symbol = frame.binary != BINARY_NONE && !(frame.flags & FRAME_UNNAMED);

	if (frame.flags & FRAME_FOLDED)
		*number = 0;
	if (frame.flags & FRAME_FOLDED || !is_symbol)
		return 0;
	name->size = 0;
	shorten_name(frame.function, name);
	if (name->err || !strcmp(frame.function, strbuf__text(name)))
		return name->err;
	frame.function = strbuf__text(name);
	return stack_table__add_frame(table, &frame, number);
}

/* Returns 1 if any is shown otherwise, else 0. */
static int show_frames(struct stack_table *table, number_list_t *frames)
{
	struct strbuf name = { 0 };
	bool changed = false;
	int err = 0;

	for (uint32_t number = 1; !err && stack_table__frame(table, number); number++)
		err = vec__push(frames, number);
	vec__for_each(frames, shown) {
		const uint32_t number = *shown;

		if (!err)
			err = make_frame_readable(table, *stack_table__frame(table, number), &name,
						  shown);
		changed |= *shown != number;
	}
	strbuf__free(&name);
	return err ?: changed;
}

/* A path comes after its caller. */
static int show_paths(struct stack_table *table, const number_list_t *frames, number_list_t *paths)
{
	int err = 0;

	for (uint32_t number = 1; !err && stack_table__path(table, number); number++)
		err = vec__push(paths, number);
	vec__for_each(paths, shown) {
		const struct call_path path = *stack_table__path(table, *shown);
		const uint32_t frame = frames->items[path.frame - 1];

		*shown = path.caller ? paths->items[path.caller - 1] : 0;
		if (!err && frame)
			err = stack_table__add_path(table, *shown, frame, shown);
	}
	return err;
}

int make_stacks_readable(struct stack_table *table)
{
	number_list_t frames = { 0 }, paths = { 0 };
	const struct stack *stack;
	int ret = show_frames(table, &frames);

	if (ret > 0)
		ret = show_paths(table, &frames, &paths);
	for (uint32_t i = 1; !ret && paths.count && (stack = stack_table__stack(table, i)); i++) {
		if (stack->path)
			stack_table__show_as(table, i, paths.items[stack->path - 1]);
	}
	vec__free(&frames);
	vec__free(&paths);
	return ret;
}
