#include "analysis/profiles/flat.h"

#include <errno.h>

#include "analysis/profiles/notes.h"
#include "base/units.h"

/* With less of the time in stacks that lack their outer callers, totals are near enough. */
#define BROKEN_ONE_IN 20

struct function {
	struct frame frame; /* the first that was seen of it */
	uint64_t self_ns, total_ns, guessed_ns;
	uint64_t count;			    /* of the samples or waits that are its own */
	const struct profile_row *last_row; /* so that recursion counts once */
};

struct lister {
	const struct stack_table *table;
	VEC(struct function) functions;
	struct interner places;	 /* from what a function is to its place, plus 1 */
	struct hashmap by_frame; /* the same */
	struct frame_list frames;
	uint64_t broken_ns;
};

static const struct column columns[] = {
	{ "self_percent", "SELF%", VALUE_REAL, COLUMN_PERCENT },
	{ "self_ns", "SELF", VALUE_DURATION },
	{ "total_percent", "TOTAL%", VALUE_REAL, COLUMN_PERCENT },
	{ "total_ns", "TOTAL", VALUE_DURATION },
	{ "guessed_ns", "GUESSED", VALUE_DURATION, COLUMN_SPARSE },
	{ "count", "COUNT", VALUE_COUNT },
	{ "file", "FILE", VALUE_TEXT, COLUMN_SPARSE },
	{ "function", "FUNCTION", VALUE_TEXT },
	KEY("binary", TEXT),
	KEY("source", TEXT),
	KEY("kernel", BOOL),
};
#define FUNCTION_COLUMN 7

/* NULL is out of memory. Valid until the next call. */
static struct function *function_at(struct lister *lister, size_t place)
{
	const uint32_t number = lister->frames.numbers.items[place];
	const struct frame *frame = stack_table__frame(lister->table, number);
	const uint64_t key[] = { (uintptr_t)frame->function, (uintptr_t)frame__home(frame),
				 frame->binary, frame->flags & FRAME_KERNEL };
	const uint32_t known = hashmap__find_number(&lister->by_frame, number);
	struct interned *entry;

	if (known)
		return &lister->functions.items[known - 1];
	entry = interner__obtain(&lister->places, key, sizeof(key));
	if (!entry ||
	    (!entry->number && vec__push(&lister->functions, (struct function){ *frame })))
		return NULL;
	entry->number = entry->number ?: (uint32_t)lister->functions.count;
	if (hashmap__set_number(&lister->by_frame, number, entry->number))
		return NULL;
	return &lister->functions.items[entry->number - 1];
}

static int add_own_time(struct lister *lister, bool is_wait, uint64_t ns, uint64_t count)
{
	struct function *function =
		function_at(lister, frame_list__owner(&lister->frames, lister->table, is_wait));

	if (!function)
		return -ENOMEM;
	function->self_ns += ns;
	function->count += count;
	return 0;
}

static int add_row(struct lister *lister, const struct profile_row *row)
{
	const bool is_wait = profile_row__is_wait(row);

	if (stack_table__unfold(lister->table, row->path, &lister->frames))
		return -ENOMEM;
	if (row->has_stack && note_of_gap(row->ended) && !row->callers_cut)
		lister->broken_ns += row->total_ns;
	/* From the inside out: an outer call is the likelier to be a guess. */
	for (size_t i = lister->frames.numbers.count; i--;) {
		struct function *function = function_at(lister, i);

		if (!function)
			return -ENOMEM;
		if (function->last_row == row)
			continue;
		function->last_row = row;
		function->total_ns += row->total_ns;
		if (stack_table__frame(lister->table, lister->frames.numbers.items[i])->flags &
		    FRAME_GUESSED)
			function->guessed_ns += row->total_ns;
	}
	return add_own_time(lister, true, row->off_cpu_ns, is_wait ? row->count : 0) ?:
		       add_own_time(lister, false, row->total_ns - row->off_cpu_ns,
				    is_wait ? 0 : row->count);
}

static int by_own_time(const void *left, const void *right)
{
	const struct function *a = left, *b = right;
	int order = COMPARE(b->self_ns, a->self_ns);

	order = order ?: COMPARE(b->total_ns, a->total_ns);
	order = order ?: strcmp(a->frame.function, b->frame.function);
	order = order ?: strcmp(a->frame.source ?: "", b->frame.source ?: "");
	return order ?: COMPARE(a->frame.binary, b->frame.binary);
}

const char *frame__file(const struct frame *frame, const struct names *names)
{
	const char *path = frame__home(frame) ?: names__find(names, NAME_BINARY, frame->binary);

	if (frame->flags & FRAME_KERNEL)
		return "[kernel]";
	return path ? basename(path) : NULL;
}

static int emit(const struct function *function, const struct profile *profile,
		const struct names *names, bool is_group, struct sink *sink)
{
	const struct frame *frame = &function->frame;
	const char *binary = names__find(names, NAME_BINARY, frame->binary);
	const struct cell cells[] = {
		cell__real(percent_of(function->self_ns, profile->total_ns)),
		cell__number(function->self_ns),
		cell__real(percent_of(function->total_ns, profile->total_ns)),
		cell__number(function->total_ns),
		cell__number(function->guessed_ns),
		cell__number(function->count),
		cell__text(is_group ? NULL : frame__file(frame, names)),
		cell__text(frame->function),
		cell__text(binary),
		cell__text(frame->source),
		cell__number(!!(frame->flags & FRAME_KERNEL)),
	};

	return sink__row(sink, cells);
}

int profile__tabulate_functions(const struct profile *profile, const struct replay *replay,
				enum grouping grouping, struct sink *sink)
{
	struct column shown[ARRAY_SIZE(columns)];
	const struct table table = { TABLE("functions", shown) };
	struct lister lister = { profile->table };
	int err = 0;

	memcpy(shown, columns, sizeof(shown));
	if (grouping != GROUP_BY_FUNCTION)
		shown[FUNCTION_COLUMN].title = grouping == GROUP_BY_BINARY ? "BINARY" : "SOURCE";
	vec__for_each(&profile->rows, row) {
		if (!err)
			err = add_row(&lister, row);
	}
	if (lister.broken_ns > profile->total_ns / BROKEN_ONE_IN)
		log_warning(
			"%s of the time is in stacks that lack callers, whose totals are too low",
			format_share(lister.broken_ns, profile->total_ns).text);
	vec__sort(&lister.functions, by_own_time);
	if (!err)
		err = sink__begin(sink, &table);
	vec__for_each(&lister.functions, function) {
		if (!err)
			err = emit(function, profile, replay->names, grouping != GROUP_BY_FUNCTION,
				   sink);
	}
	vec__free(&lister.functions);
	vec__free(&lister.frames.numbers);
	interner__clear(&lister.places);
	hashmap__clear(&lister.by_frame, NULL);
	if (err)
		return err;
	return sink__end(sink);
}
