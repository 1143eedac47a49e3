#include "capture/stacks.h"

#include <errno.h>

#include "base/interner.h"

struct stack_table {
	VEC(struct frame) frames;
	VEC(struct call_path) paths;
	VEC(struct stack) stacks;

	/* From what each is to its number. */
	struct interner strings, frame_numbers;
	struct hashmap path_numbers, stack_numbers;
};

int stack_table__new(struct stack_table **table)
{
	*table = calloc(1, sizeof(**table));
	return *table ? 0 : -ENOMEM;
}

void stack_table__delete(struct stack_table *table)
{
	if (!table)
		return;
	vec__free(&table->frames);
	vec__free(&table->paths);
	vec__free(&table->stacks);
	interner__clear(&table->strings);
	interner__clear(&table->frame_numbers);
	hashmap__clear(&table->path_numbers, NULL);
	hashmap__clear(&table->stack_numbers, NULL);
	free(table);
}

/* The strings are the table's, so their addresses tell them apart. */
static int add_own_frame(struct stack_table *table, const struct frame *frame, uint32_t *number)
{
	const uint64_t key[] = { (uintptr_t)frame->function,
				 (uintptr_t)frame->source,
				 frame->line,
				 frame->binary,
				 frame->flags,
				 frame->address };
	struct interned *entry = interner__obtain(&table->frame_numbers, key, sizeof(key));

	if (!entry)
		return -ENOMEM;
	if (!entry->number) {
		if (vec__push(&table->frames, *frame))
			return -ENOMEM;
		entry->number = (uint32_t)table->frames.count;
	}
	*number = entry->number;
	return 0;
}

int stack_table__add_frame(struct stack_table *table, const struct frame *frame, uint32_t *number)
{
	struct frame own = *frame;

	own.function = interner__string(&table->strings, frame->function);
	if (frame->source)
		own.source = interner__string(&table->strings, frame->source);
	if (!own.function || (frame->source && !own.source))
		return -ENOMEM;
	return add_own_frame(table, &own, number);
}

static uint64_t pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

int stack_table__add_path(struct stack_table *table, uint32_t caller, uint32_t frame,
			  uint32_t *number)
{
	struct call_path path = { caller, frame, 1 };

	*number = hashmap__find_number(&table->path_numbers, pair(caller, frame));
	if (*number)
		return 0;
	if (caller)
		path.depth += table->paths.items[caller - 1].depth;
	if (vec__push(&table->paths, path))
		return -ENOMEM;
	*number = (uint32_t)table->paths.count;
	return hashmap__set_number(&table->path_numbers, pair(caller, frame), *number);
}

int stack_table__add_stack(struct stack_table *table, const struct stack *stack, uint32_t *number)
{
	const uint64_t key = pair(stack->ended, stack->path);

	*number = hashmap__find_number(&table->stack_numbers, key);
	if (*number)
		return 0;
	if (vec__push(&table->stacks, (struct stack){ stack->path, stack->ended, stack->path }))
		return -ENOMEM;
	*number = (uint32_t)table->stacks.count;
	return hashmap__set_number(&table->stack_numbers, key, *number);
}

void stack_table__show_as(struct stack_table *table, uint32_t stack, uint32_t path)
{
	table->stacks.items[stack - 1].path = path;
}

#define NUMBERED(vec, number) \
	((number) && (number) <= (vec)->count ? &(vec)->items[(number)-1] : NULL)

const struct frame *stack_table__frame(const struct stack_table *table, uint32_t number)
{
	return NUMBERED(&table->frames, number);
}

const struct call_path *stack_table__path(const struct stack_table *table, uint32_t number)
{
	return NUMBERED(&table->paths, number);
}

const struct stack *stack_table__stack(const struct stack_table *table, uint32_t number)
{
	static const struct stack unsealed = { .ended = END_UNSEALED };

	return number == STACK_UNSEALED ? &unsealed : NUMBERED(&table->stacks, number);
}

int stack_table__unfold(const struct stack_table *table, uint32_t path, struct frame_list *list)
{
	const struct call_path *step = stack_table__path(table, path);

	list->numbers.count = 0;
	if (!step)
		return 0;
	if (vec__reserve(&list->numbers, step->depth))
		return -ENOMEM;
	list->numbers.count = step->depth;
	for (; step; step = stack_table__path(table, step->caller))
		list->numbers.items[step->depth - 1] = step->frame;
	return 0;
}

const char *stack_end__name(enum stack_end end)
{
	return stack_end_names[end];
}
