/*
 * Each level of a recursion has time of its own, and so a row. Formats that spell out the frames of
 * every row would grow with the square of the depth, so deep paths are shortened: past
 * WHOLE_CALL_DEPTH they have a note, the functions that they do not have yet, and their innermost.
 * That leaves every function its self time and its total. Only a path with more than
 * WHOLE_CALL_DEPTH such new functions loses some of them as callers.
 */
#include "analysis/profiles/call_stacks.h"

#include <errno.h>

#include "analysis/calls/call_profile.h"
#include "analysis/calls/calls.h"

#define SHORTENED_DEPTH_MAX (2 * WHOLE_CALL_DEPTH)

struct builder {
	struct profile *profile;
	struct stack_table *table;
	VEC(uint32_t)
	stems; /* by depth: the path that the callees of the last call there go on from */
	struct hashmap rows; /* by path: the row's place plus 1 */
};

static int add_note(struct stack_table *table, uint32_t *path)
{
	static const struct frame note = { "[deeper calls]", .flags = FRAME_NOTE };
	uint32_t frame;
	int err;

	err = stack_table__add_frame(table, &note, &frame);
	if (err)
		return err;
	return stack_table__add_path(table, *path, frame, path);
}

/* Takes the stem of the call's caller, and leaves the call's own. */
static int shorten(struct stack_table *table, const struct path_calls *call, uint32_t *stem,
		   uint32_t *path)
{
	const uint32_t frame = stack_table__path(table, call->path)->frame;
	struct call_path last;
	int err = call->depth == WHOLE_CALL_DEPTH ? add_note(table, stem) : 0;

	if (err)
		return err;
	last = *stack_table__path(table, *stem);
	*path = *stem;
	if (last.frame != frame)
		err = stack_table__add_path(table, *stem, frame, path);
	if (!call->recursive && last.depth < SHORTENED_DEPTH_MAX)
		*stem = *path;
	return err;
}

static int add_to_row(struct builder *builder, uint32_t path, const struct call_sums *sums)
{
	struct profile *profile = builder->profile;
	uint32_t number = hashmap__find_number(&builder->rows, path);
	struct profile_row *row;

	if (!number) {
		const struct profile_row empty = { .path = path,
						   .has_stack = true,
						   .ended = END_ROOT };

		number = (uint32_t)profile->rows.count + 1;
		if (vec__push(&profile->rows, empty) ||
		    hashmap__set_number(&builder->rows, path, number))
			return -ENOMEM;
	}
	row = &profile->rows.items[number - 1];
	row->count += sums->calls;
	row->total_ns += sums->self_ns;
	profile->total_ns += sums->self_ns;
	return 0;
}

static int add_call(struct builder *builder, const struct path_calls *call)
{
	uint32_t path = call->path, stem = call->path;
	int err = 0;

	builder->stems.count = MIN(call->depth, builder->stems.count);
	if (builder->stems.count >= WHOLE_CALL_DEPTH) {
		stem = builder->stems.items[builder->stems.count - 1];
		err = shorten(builder->table, call, &stem, &path);
	}
	if (!err)
		err = vec__push(&builder->stems, stem);
	if (err)
		return err;
	return add_to_row(builder, path, &call->sums);
}

int call_stacks__collect(struct profile *profile, struct replay *replay)
{
	struct call_profile calls;
	int err = call_profile__collect(&calls, replay);
	struct builder builder = { profile, replay->stacks };

	*profile = (struct profile){ .kind = PROFILE_CALLS, .table = replay->stacks };
	vec__for_each(&calls.paths, call) {
		if (!err)
			err = add_call(&builder, call);
	}
	if (!err && !calls.paths.count)
		explain_no_calls(replay, &(struct calls_opts){ 0 });
	vec__free(&builder.stems);
	hashmap__clear(&builder.rows, NULL);
	call_profile__clear(&calls);
	return err;
}
