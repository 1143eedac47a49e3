#include "query/located_stacks.h"

#include "query/readable.h"

/* An offset would pass for an address, so its frame gets none. */
static uint64_t instruction_at(file_address_t address)
{
	return address & ADDRESS_IS_OFFSET ? 0 : file_address__instruction(address);
}

static int add_located(struct located_stacks *located, uint32_t *number)
{
	struct stack_table *stacks = located->replay->stacks;
	const struct stack *stored = stack_table__stack(stacks, *number);
	struct stack made = { .ended = stored->ended };
	const file_address_t *address = located->addresses.items;
	uint64_t instruction = 0;
	int err = stack_table__unfold(stacks, stored->native_path, &located->frames);

	vec__for_each(&located->frames.numbers, item) {
		struct frame frame = *stack_table__frame(stacks, *item);

		if (frame__has_address(&frame))
			instruction = instruction_at(*address++);
		if (frame.binary != BINARY_NONE)
			frame.address = instruction;
		if (!err)
			err = stack_table__add_frame(stacks, &frame, item);
		if (!err && located->replay->opts->readable)
			err = make_frame_readable(stacks, frame, &located->name, item);
		if (!err && *item)
			err = stack_table__add_path(stacks, made.path, *item, &made.path);
	}
	if (err)
		return err;
	return stack_table__add_stack(stacks, &made, number);
}

static int translate(void *ctx, struct ev_stack *stack)
{
	struct located_stacks *located = ctx;
	const uint64_t key = (uint64_t)stack->stack << 32 | stack->variant;
	const uint32_t known = hashmap__find_number(&located->done, key);
	int err;

	if (known) {
		stack->stack = known;
		return 0;
	}
	/* Damage may have cost the table a stack, whose number a located one must not take over. */
	if (stack->stack > located->stored && stack->stack != STACK_UNSEALED)
		stack->stack = 0;
	err = address_table__find(&located->table, located->replay->stacks, *stack,
				  &located->addresses);
	if (err || !located->addresses.count)
		return err;
	err = add_located(located, &stack->stack);
	if (err)
		return err;
	return hashmap__set_number(&located->done, key, stack->stack);
}

int located_stacks__begin(struct located_stacks *located, struct replay *replay)
{
	int err = replay__load_stacks(replay);

	located->replay = replay;
	while (!err && stack_table__stack(replay->stacks, located->stored + 1))
		located->stored++;
	if (!err)
		err = capture_reader__load_addresses(replay->capture->reader, &located->table);
	if (!err && located->table.by_stack.count)
		replay__translate_stacks(replay, (struct stack_translator){ translate, located });
	return err;
}

void located_stacks__clear(struct located_stacks *located)
{
	if (located->replay)
		replay__translate_stacks(located->replay, (struct stack_translator){ 0 });
	address_table__clear(&located->table);
	hashmap__clear(&located->done, NULL);
	vec__free(&located->frames.numbers);
	vec__free(&located->addresses);
	strbuf__free(&located->name);
}
