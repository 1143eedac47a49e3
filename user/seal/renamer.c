#include "seal/renamer.h"

#include <errno.h>

#include "seal/file_frames.h"
#include "seal/folding.h"

/* What takes the place of a stored frame at one address, and of those that are inlined in it. */
struct replacement {
	file_address_t address;
	size_t first; /* in the renamer's runs */
	size_t count;
};

struct renamer {
	struct renamer_opts opts;
	const struct names *names;
	struct stack_table *stored;
	struct address_table stored_addresses;
	struct gains gains;

	struct interner places; /* from a stored frame and an address to its replacement, plus 1 */
	VEC(struct replacement) replacements;
	VEC(uint32_t) runs;  /* of frames in the new table */
	struct hashmap done; /* from a stored stack and its variant to a struct ev_stack */

	/* Of the stack at hand. */
	struct frame_list old_frames, new_frames;
	file_addresses_t addresses;
};

static struct interned *place_of(struct renamer *renamer, uint32_t frame, file_address_t address)
{
	const uint64_t key[] = { frame, address };

	return interner__obtain(&renamer->places, key, sizeof(key));
}

static bool is_named(const struct frame *frame)
{
	return !(frame->flags & FRAME_UNNAMED);
}

static bool gains_name(const struct frame *old, const struct file_frames *found)
{
	return !is_named(old) && is_named(&found->frames[0]);
}

static int add_replacement(struct renamer *renamer, struct interned *place,
			   const struct file_frames *found)
{
	const struct replacement replacement = { found->address, renamer->runs.count,
						 found->count };
	int err = place ? vec__push(&renamer->replacements, replacement) : -ENOMEM;

	for (unsigned int i = 0; !err && i < found->count; i++) {
		uint32_t number;

		err = stack_table__add_frame(renamer->opts.table, &found->frames[i], &number);
		if (!err)
			err = vec__push(&renamer->runs, number);
	}
	if (!err)
		place->number = (uint32_t)renamer->replacements.count;
	return err;
}

static int note_source(struct renamer *renamer, uint32_t number)
{
	struct binary *binary = binaries__get(renamer->opts.binaries, number);

	if (!renamer->opts.sources || !binary)
		return 0;
	return names__set(renamer->opts.sources, NAME_SYMBOLS, number,
			  binary__symbol_source(binary));
}

static int look_up(struct renamer *renamer, uint32_t number, file_address_t address)
{
	const struct frame *old = stack_table__frame(renamer->stored, number);
	struct file_frames found = {
		.binaries = renamer->opts.binaries,
		.names = renamer->names,
		.binary = old->binary,
		.guessed = old->flags & FRAME_GUESSED,
		.lines = renamer->opts.lines || old->line,
		.address = address,
	};
	const struct frame *now = &found.frames[0];
	int err = file_frames__find(&found);
	bool gains_line, gains_file;

	if (err || (old->line && !now->line))
		return err;
	gains_line = !old->line && now->line;
	gains_file = found.address != address;
	if (!gains_name(old, &found) && !gains_line && !gains_file)
		return 0;
	renamer->gains.names += gains_name(old, &found);
	renamer->gains.lines += gains_line;
	renamer->gains.files += gains_file;
	if (gains_name(old, &found) || gains_file)
		err = note_source(renamer, old->binary);
	if (err)
		return err;
	if (is_named(old)) {
		found.frames[0].function = old->function;
		found.frames[0].flags &= ~FRAME_UNNAMED;
	}
	return add_replacement(renamer, place_of(renamer, number, address), &found);
}

/* A file is not even opened, let alone fetched, unless one of its frames lacks something. */
static bool can_gain(const struct renamer *renamer, const struct frame *frame)
{
	if (!frame__has_address(frame) || frame->flags & FRAME_MANAGED)
		return false;
	return !is_named(frame) || (renamer->opts.lines && !frame->line);
}

static int look_up_all(struct renamer *renamer)
{
	const struct frame *frame;
	int err = 0;

	for (uint32_t i = 1; !err && (frame = stack_table__frame(renamer->stored, i)); i++) {
		const file_addresses_t *list = hashmap__find(&renamer->stored_addresses.by_frame,
							     i);

		if (!list || !can_gain(renamer, frame))
			continue;
		for (size_t at = 0; !err && at < list->count; at++)
			err = look_up(renamer, i, list->items[at]);
	}
	return err;
}

int renamer__new(const struct renamer_opts *opts, struct renamer **renamer)
{
	struct renamer *made = calloc(1, sizeof(*made));
	int err;

	if (!made)
		return -ENOMEM;
	made->opts = *opts;
	made->names = capture_reader__names(opts->reader);
	binaries__use_names(opts->binaries, made->names);
	err = capture_reader__load_stacks(opts->reader, &made->stored);
	if (!err)
		err = capture_reader__load_addresses(opts->reader, &made->stored_addresses);
	if (!err)
		err = look_up_all(made);
	if (err)
		renamer__delete(made);
	else
		*renamer = made;
	return err;
}

void renamer__delete(struct renamer *renamer)
{
	if (!renamer)
		return;
	stack_table__delete(renamer->stored);
	address_table__clear(&renamer->stored_addresses);
	interner__clear(&renamer->places);
	hashmap__clear(&renamer->done, free);
	vec__free(&renamer->replacements);
	vec__free(&renamer->runs);
	vec__free(&renamer->old_frames.numbers);
	vec__free(&renamer->new_frames.numbers);
	vec__free(&renamer->addresses);
	free(renamer);
}

const struct gains *renamer__gains(const struct renamer *renamer)
{
	return &renamer->gains;
}

const struct stack_table *renamer__stored(const struct renamer *renamer)
{
	return renamer->stored;
}

/*
 * Returns 1 if the stored frame at a depth has been replaced, 0 if it stays, or an error. Inlined
 * frames are left out where the path would have no room for the rest.
 */
static int replace_frame(struct renamer *renamer, size_t depth, file_address_t *address)
{
	const struct frame_list *old = &renamer->old_frames;
	const struct interned *place = place_of(renamer, old->numbers.items[depth], *address);
	const size_t room = PATH_DEPTH_MAX - (old->numbers.count - depth - 1);
	const struct replacement *replacement;

	if (!place || !place->number)
		return place ? 0 : -ENOMEM;
	replacement = &renamer->replacements.items[place->number - 1];
	*address = replacement->address;
	for (size_t i = 0; i < replacement->count && renamer->new_frames.numbers.count < room;
	     i++) {
		if (vec__push(&renamer->new_frames.numbers,
			      renamer->runs.items[replacement->first + i]))
			return -ENOMEM;
	}
	return 1;
}

static int keep_frame(struct renamer *renamer, const struct frame *frame)
{
	uint32_t number;
	const int err = stack_table__add_frame(renamer->opts.table, frame, &number);

	if (err)
		return err;
	return vec__push(&renamer->new_frames.numbers, number);
}

static int rename_frames(struct renamer *renamer)
{
	const struct frame_list *old = &renamer->old_frames;
	size_t next = 0;
	int replaced = 0, err = 0;

	renamer->new_frames.numbers.count = 0;
	for (size_t i = 0; !err && i < old->numbers.count; i++) {
		const struct frame *frame = stack_table__frame(renamer->stored,
							       old->numbers.items[i]);

		if (frame__has_address(frame) && next < renamer->addresses.count)
			replaced = replace_frame(renamer, i, &renamer->addresses.items[next++]);
		else if (frame->binary == BINARY_NONE)
			replaced = 0;
		/* Any other is inlined, and fares as the frame that holds it. */
		if (replaced < 0)
			return replaced;
		if (!replaced)
			err = keep_frame(renamer, frame);
	}
	if (err)
		return err;
	return fold_renamed_frames(renamer->opts.table, renamer->names, &renamer->new_frames);
}

static int add_stack(struct renamer *renamer, const struct stack *old, struct ev_stack *stack)
{
	struct stack_table *table = renamer->opts.table;
	struct stack made = { .ended = old->ended };
	int err = stack_table__unfold(renamer->stored, old->path, &renamer->old_frames);

	if (!err)
		err = address_table__find(&renamer->stored_addresses, renamer->stored, *stack,
					  &renamer->addresses);
	if (!err)
		err = rename_frames(renamer);
	vec__for_each(&renamer->new_frames.numbers, frame) {
		if (!err)
			err = stack_table__add_path(table, made.path, *frame, &made.path);
	}
	if (!err)
		err = stack_table__add_stack(table, &made, &stack->stack);
	stack->variant = 0;
	if (err || !renamer->opts.addresses)
		return err;
	return address_table__add(renamer->opts.addresses, table, &renamer->addresses, stack);
}

int renamer__rename(struct renamer *renamer, struct ev_stack *stack)
{
	const struct stack *old = stack_table__stack(renamer->stored, stack->stack);
	struct ev_stack *done;
	int err = 0;

	if (!old) {
		stack->stack = stack->variant = 0;
		return 0;
	}
	done = hashmap__obtain(&renamer->done, (uint64_t)stack->stack << 32 | stack->variant,
			       sizeof(*done));
	if (!done)
		return -ENOMEM;
	if (!done->stack) {
		*done = *stack;
		err = add_stack(renamer, old, done);
	}
	stack->stack = done->stack;
	stack->variant = done->variant;
	return err;
}
