#include "analysis/profiles/shaping.h"

#include <errno.h>
#include <fnmatch.h>

#include "base/strbuf.h"
#include "base/util.h"

/* Of the functions that call each other in a circle. */
#define CYCLE_MAX 16

enum match {
	MATCH_TRIED = 1 << 0,
	MATCH_FOCUS = 1 << 1,
	MATCH_IGNORE = 1 << 2,
	MATCH_CALLEES = 1 << 3,
	MATCH_CALLERS = 1 << 4,
};

struct shaper {
	const struct shape *shape;
	struct stack_table *table;
	const struct names *names;
	struct hashmap matches;	  /* by frame */
	struct hashmap groups;	  /* by frame: the one that stands for its file */
	struct frame_list frames; /* of the row at hand */
	unsigned int matched;	  /* by any frame so far */
	bool saw_source;
};

static const struct frame *frame_at(const struct shaper *shaper, size_t place)
{
	return stack_table__frame(shaper->table, shaper->frames.numbers.items[place]);
}

size_t frame_list__owner(const struct frame_list *list, const struct stack_table *table,
			 bool is_wait)
{
	size_t function = list->numbers.count;

	for (size_t place = list->numbers.count; place--;) {
		const uint32_t flags = stack_table__frame(table, list->numbers.items[place])->flags;

		if (flags & FRAME_NOTE)
			continue;
		if (!is_wait || !(flags & FRAME_KERNEL))
			return place;
		if (function == list->numbers.count)
			function = place;
	}
	return MIN(function, list->numbers.count - 1);
}

/* A name such as operator[] or (*Conn).Read matches as it stands too. */
static bool matches(const char *glob, const char *function)
{
	return glob && (!strcmp(glob, function) || !fnmatch(glob, function, 0));
}

static bool matches_any(const glob_list_t *globs, const char *function)
{
	vec__for_each(globs, glob) {
		if (matches(*glob, function))
			return true;
	}
	return false;
}

static unsigned int match_at(struct shaper *shaper, size_t place)
{
	const struct shape *shape = shaper->shape;
	const uint32_t number = shaper->frames.numbers.items[place];
	const char *function = frame_at(shaper, place)->function;
	unsigned int match = hashmap__find_number(&shaper->matches, number);

	if (match)
		return match;
	match = MATCH_TRIED | (matches_any(&shape->focus, function) ? MATCH_FOCUS : 0) |
		(matches_any(&shape->ignore, function) ? MATCH_IGNORE : 0) |
		(matches(shape->callees, function) ? MATCH_CALLEES : 0) |
		(matches(shape->callers, function) ? MATCH_CALLERS : 0);
	shaper->matched |= match;
	/* If there is no room to remember it, it is worked out again. */
	(void)hashmap__set_number(&shaper->matches, number, match);
	return match;
}

static unsigned int required_matches(const struct shape *shape)
{
	return (shape->focus.count ? MATCH_FOCUS : 0) | (shape->callees ? MATCH_CALLEES : 0) |
	       (shape->callers ? MATCH_CALLERS : 0);
}

static bool is_chosen(struct shaper *shaper)
{
	unsigned int found = 0;

	for (size_t i = 0; i < shaper->frames.numbers.count; i++)
		found |= match_at(shaper, i);
	return (found & ~MATCH_TRIED) == required_matches(shaper->shape);
}

static void cut_at_function(struct shaper *shaper, struct profile_row *row)
{
	uint32_t *numbers = shaper->frames.numbers.items;
	size_t start = 0, end = shaper->frames.numbers.count;

	while (shaper->shape->callees && !(match_at(shaper, start) & MATCH_CALLEES))
		start++;
	while (shaper->shape->callers && !(match_at(shaper, end - 1) & MATCH_CALLERS))
		end--;
	memmove(numbers, numbers + start, (end - start) * sizeof(*numbers));
	shaper->frames.numbers.count = end - start;
	row->callers_cut |= shaper->shape->callees != NULL;
}

/* Without a source, a function goes by its binary, in brackets. */
static int add_group(struct shaper *shaper, const struct frame *frame, uint32_t *number)
{
	const char *binary = names__find(shaper->names, NAME_BINARY, frame->binary);
	const bool by_source = shaper->shape->grouping == GROUP_BY_SOURCE;
	struct frame group = { .binary = frame->binary, .flags = frame->flags & FRAME_KERNEL };
	struct strbuf name = { 0 };
	int err;

	if (by_source && frame->source) {
		strbuf__puts(&name, frame->source);
		group.binary = BINARY_NONE;
		shaper->saw_source = true;
	} else if (frame->flags & FRAME_KERNEL) {
		strbuf__puts(&name, "[kernel]");
	} else if (binary) {
		strbuf__printf(&name, by_source ? "[%s]" : "%s", basename(binary));
	} else {
		strbuf__puts(&name, frame->flags & FRAME_MANAGED ? "[managed code]" : "[no file]");
	}
	group.function = strbuf__text(&name);
	err = name.err ?: stack_table__add_frame(shaper->table, &group, number);
	strbuf__free(&name);
	return err;
}

static int group_frames(struct shaper *shaper)
{
	uint32_t *numbers = shaper->frames.numbers.items;
	size_t kept = 0;

	for (size_t i = 0; i < shaper->frames.numbers.count; i++) {
		const struct frame frame = *frame_at(shaper, i);
		uint32_t group = frame.flags & FRAME_NOTE ?
					 numbers[i] :
					 hashmap__find_number(&shaper->groups, numbers[i]);

		if (!group && (add_group(shaper, &frame, &group) ||
			       hashmap__set_number(&shaper->groups, numbers[i], group)))
			return -ENOMEM;
		if (!kept || numbers[kept - 1] != group)
			numbers[kept++] = group;
	}
	shaper->frames.numbers.count = kept;
	return 0;
}

/* Whether the frames before a place end in the same functions twice. */
static bool repeats(const struct shaper *shaper, size_t end, size_t length)
{
	for (size_t i = end - length; i < end; i++) {
		const struct frame *a = frame_at(shaper, i - length), *b = frame_at(shaper, i);

		if (a->function != b->function || a->binary != b->binary ||
		    frame__home(a) != frame__home(b))
			return false;
	}
	return true;
}

/* The later round takes the place of the earlier, since its lines lead on to what is called next. */
static int fold_round(struct shaper *shaper, size_t end, size_t length)
{
	int err = 0;

	for (size_t i = end - length; !err && i < end; i++) {
		struct frame frame = *frame_at(shaper, i);

		frame.flags |= FRAME_RECURSIVE;
		err = stack_table__add_frame(shaper->table, &frame,
					     &shaper->frames.numbers.items[i - length]);
	}
	return err;
}

/* Only whole rounds go, so that each caller that is shown has called its callee. */
static int fold_recursion(struct shaper *shaper)
{
	uint32_t *numbers = shaper->frames.numbers.items;
	size_t kept = 0;
	int err = 0;

	for (size_t i = 0; !err && i < shaper->frames.numbers.count; i++) {
		numbers[kept++] = numbers[i];
		for (size_t length = 1; length <= MIN(kept / 2, (size_t)CYCLE_MAX); length++) {
			if (repeats(shaper, kept, length)) {
				err = fold_round(shaper, kept, length);
				kept -= length;
				break;
			}
		}
	}
	shaper->frames.numbers.count = kept;
	return err;
}

static int make_path(struct shaper *shaper, struct profile_row *row)
{
	const struct shape *shape = shaper->shape;
	const struct frame_list *frames = &shaper->frames;
	size_t count = frames->numbers.count, shown;
	int err = 0;

	if (shape->inverts && !shape->callers)
		count = frame_list__owner(frames, shaper->table, profile_row__is_wait(row)) + 1;
	shown = MIN(count, shape->depth ?: count);
	row->callers_cut |= shape->inverts && shown < count;
	row->path = 0;
	for (size_t i = 0; !err && i < shown; i++)
		err = stack_table__add_path(
			shaper->table, row->path,
			frames->numbers.items[shape->inverts ? count - 1 - i : i], &row->path);
	return err;
}

/* Leaves a row that is not chosen without a path. */
static int shape_row(struct shaper *shaper, struct profile_row *row)
{
	int err = stack_table__unfold(shaper->table, row->path, &shaper->frames);

	row->path = 0;
	if (err || !is_chosen(shaper))
		return err;
	cut_at_function(shaper, row);
	if (shaper->shape->grouping != GROUP_BY_FUNCTION)
		err = group_frames(shaper);
	if (!err && shaper->shape->folds_recursion)
		err = fold_recursion(shaper);
	if (err)
		return err;
	return make_path(shaper, row);
}

static int by_identity(const void *left, const void *right)
{
	const struct profile_row *a = left, *b = right;
	int order = COMPARE(a->path, b->path);

	order = order ?: COMPARE((uintptr_t)a->comm, (uintptr_t)b->comm);
	order = order ?: COMPARE(a->has_stack, b->has_stack);
	order = order ?: COMPARE(a->callers_cut, b->callers_cut);
	return order ?: COMPARE(a->ended, b->ended);
}

static void merge_rows(struct profile *profile)
{
	struct profile_row *last = NULL;
	size_t kept = 0;

	vec__sort(&profile->rows, by_identity);
	profile->total_ns = 0;
	vec__for_each(&profile->rows, row) {
		if (!row->path)
			continue;
		profile->total_ns += row->total_ns;
		if (last && !by_identity(last, row)) {
			last->count += row->count;
			last->total_ns += row->total_ns;
			last->off_cpu_ns += row->off_cpu_ns;
		} else {
			last = &profile->rows.items[kept++];
			*last = *row;
		}
	}
	profile->rows.count = kept;
	profile__sort(profile);
}

static int check_result(const struct shaper *shaper, const struct profile *profile)
{
	const struct shape *shape = shaper->shape;
	const unsigned int missed = required_matches(shape) & ~shaper->matched;

	if (missed)
		return log_error(
			-ENODATA,
			"no function in these stacks matches '%s'. 'weft stacks --flat' lists them, and * stands for any text",
			missed & MATCH_FOCUS ? shape->focus.items[0] :
			shape->callers	     ?:
					       shape->callees);
	if (shape->ignore.count && !(shaper->matched & MATCH_IGNORE))
		log_warning("--ignore matches no function in these stacks");
	if (!profile->rows.count)
		log_warning("these options leave no stack");
	else if (shape->grouping == GROUP_BY_SOURCE && !shaper->saw_source)
		log_warning("no frame has a source file. Add them with: weft seal --lines");
	return 0;
}

int profile__shape(struct profile *profile, struct replay *replay, const struct shape *shape)
{
	struct shaper shaper = { shape, replay->stacks, replay->names };
	const bool has_rows = profile->rows.count;
	int err = 0;

	vec__for_each(&profile->rows, row) {
		if (!err)
			err = shape_row(&shaper, row);
	}
	profile->unshaped_ns = profile->total_ns;
	profile->inverted = shape->inverts;
	profile->joins_lines = shape->inverts || shape->callees;
	merge_rows(profile);
	hashmap__clear(&shaper.matches, NULL);
	hashmap__clear(&shaper.groups, NULL);
	vec__free(&shaper.frames.numbers);
	if (err || !has_rows)
		return err;
	return check_result(&shaper, profile);
}
