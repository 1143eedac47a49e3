#include "analysis/profiles/hot_lines.h"

#include <errno.h>

#include "base/edit_distance.h"
#include "base/escape.h"
#include "base/util.h"
#include "query/short_names.h"

#define TYPOS_MAX 2

enum match {
	MATCH_UNKNOWN,
	MATCH_NO,
	MATCH_YES,
};

struct collector {
	struct hot_lines *hot;
	const struct profile *profile;
	const char *wanted;
	struct hashmap matches; /* by the address of a name */
	struct interner places; /* from a part, or a part and a line, to its place plus 1 */
	struct strbuf short_name;
	const char *similar; /* the first name that comes close, and so in the heaviest stack */
};

/* gcc and clang name what they split off a function, or specialize, by adding these to its name. */
static bool is_clone_suffix(const char *suffix)
{
	static const char *const kinds[] = { ".cold",	    ".part.",	  ".isra.",
					     ".constprop.", ".lto_priv.", ".llvm." };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const size_t length = strlen(kinds[i]);

		if (!strncmp(suffix, kinds[i], length) && strchr(".0123456789", suffix[length]))
			return true;
	}
	return false;
}

static bool is_called(const char *name, const char *wanted)
{
	const size_t length = strlen(wanted);

	return !strncmp(name, wanted, length) && (!name[length] || is_clone_suffix(name + length));
}

static enum match compare_name(struct collector *collector, const char *name)
{
	const char *wanted = collector->wanted;

	collector->short_name.size = 0;
	shorten_name(name, &collector->short_name);
	if (is_called(name, wanted) || is_called(strbuf__text(&collector->short_name), wanted))
		return MATCH_YES;
	if (!collector->similar &&
	    (strcasestr(name, wanted) ||
	     edit_distance(wanted, name) <= MIN(TYPOS_MAX, strlen(wanted) / 2)))
		collector->similar = name;
	return MATCH_NO;
}

/* Returns 1, 0 or an error. */
static int is_wanted(struct collector *collector, const struct frame *frame)
{
	const uint64_t key = (uintptr_t)frame->function;
	enum match match = hashmap__find_number(&collector->matches, key);

	if (frame->flags & FRAME_NOTE)
		return 0;
	if (match == MATCH_UNKNOWN) {
		match = compare_name(collector, frame->function);
		if (collector->short_name.err ||
		    hashmap__set_number(&collector->matches, key, match))
			return -ENOMEM;
	}
	return match == MATCH_YES;
}

static struct hot_part *part_of(struct collector *collector, const struct frame *frame)
{
	const uint64_t key[] = { frame->binary, (uintptr_t)frame->source };
	struct interned *entry = interner__obtain(&collector->places, key, sizeof(key));
	struct hot_lines *hot = collector->hot;

	if (entry && !entry->number &&
	    !vec__push(&hot->parts, (struct hot_part){ frame->function, frame->source,
						       frame->binary, frame->flags }))
		entry->number = (uint32_t)hot->parts.count;
	return entry && entry->number ? &hot->parts.items[entry->number - 1] : NULL;
}

static struct hot_line *line_of(struct collector *collector, struct hot_part *part, uint32_t line)
{
	const uint64_t key[] = { part->binary, (uintptr_t)part->source, line };
	struct interned *entry = interner__obtain(&collector->places, key, sizeof(key));

	if (entry && !entry->number && !vec__push(&part->lines, (struct hot_line){ line }))
		entry->number = (uint32_t)part->lines.count;
	return entry && entry->number ? &part->lines.items[entry->number - 1] : NULL;
}

/* What a frame calls, in one stack. */
struct callees {
	bool any;
	bool any_shown;	  /* that is not a runtime's own */
	bool any_outside; /* that is shown, and not inlined */
};

/* A runtime's own frames do the work of the managed function that they stand beneath. */
static bool calls_nothing(const struct frame *frame, struct callees callees)
{
	return frame->flags & FRAME_FOLDED ? !callees.any : !callees.any_shown;
}

static void add_weight(struct line_weight *weight, const struct collector *collector,
		       const struct profile_row *row, const struct frame *frame,
		       struct callees callees)
{
	const size_t place = (size_t)(row - collector->profile->rows.items) + 1;

	if (weight->last_row == place)
		return;
	weight->last_row = place;
	weight->total_ns += row->total_ns;
	weight->count += row->count;
	if (calls_nothing(frame, callees)) {
		weight->self_ns += row->total_ns;
		weight->self_count += row->count;
	} else if (callees.any_shown && !callees.any_outside) {
		weight->inlined_ns += row->total_ns;
	}
}

static int add_frame(struct collector *collector, const struct profile_row *row,
		     const struct frame *frame, struct callees callees)
{
	struct hot_part *part = part_of(collector, frame);
	struct hot_line *line = part ? line_of(collector, part, frame->line) : NULL;

	if (!line)
		return -ENOMEM;
	add_weight(&part->weight, collector, row, frame, callees);
	add_weight(&line->weight, collector, row, frame, callees);
	return 0;
}

/* From the innermost frame outwards, so that the one which counts is the one that may be running. */
static int add_row(struct collector *collector, const struct profile_row *row)
{
	const struct stack_table *table = collector->profile->table;
	struct callees callees = { 0 };

	for (const struct call_path *path = stack_table__path(table, row->path); path;
	     path = stack_table__path(table, path->caller)) {
		const struct frame *frame = stack_table__frame(table, path->frame);
		int ret = is_wanted(collector, frame);

		if (ret > 0)
			ret = add_frame(collector, row, frame, callees);
		if (ret)
			return ret;
		callees.any |= !(frame->flags & FRAME_NOTE);
		callees.any_shown |= !(frame->flags & (FRAME_NOTE | FRAME_FOLDED));
		callees.any_outside |= !(frame->flags &
					 (FRAME_NOTE | FRAME_FOLDED | FRAME_INLINED));
	}
	return 0;
}

static int refuse_unknown(const struct collector *collector)
{
	struct strbuf text = { 0 };

	strbuf__puts(&text, "no stack in this time has a function '");
	escape__terminal(&text, collector->wanted);
	if (collector->similar) {
		strbuf__puts(&text, "'. Did you mean '");
		escape__terminal(&text, collector->similar);
		strbuf__puts(&text, "'?");
	} else {
		strbuf__puts(&text, "'. 'weft stacks' shows those that there are");
	}
	if (collector->profile->kind == PROFILE_ON_CPU)
		strbuf__puts(&text,
			     collector->similar ? "" : "; for one that waits, add --off-cpu");
	log_error(-ENOENT, "%s", strbuf__text(&text));
	strbuf__free(&text);
	return -ENOENT;
}

static int compare_parts(const void *first, const void *second)
{
	const struct hot_part *a = first, *b = second;
	const int order = COMPARE(b->weight.total_ns, a->weight.total_ns);

	return order ?: COMPARE(a->binary, b->binary) ?: strcmp(a->source ?: "", b->source ?: "");
}

static int compare_lines(const void *first, const void *second)
{
	const struct hot_line *a = first, *b = second;

	return COMPARE(a->line, b->line);
}

int hot_lines__collect(struct hot_lines *hot, const struct profile *profile, const char *function)
{
	struct collector collector = { hot, profile, function };
	int err = 0;

	*hot = (struct hot_lines){ 0 };
	vec__for_each(&profile->rows, row) {
		if (!err)
			err = add_row(&collector, row);
	}
	if (!err && !hot->parts.count)
		err = refuse_unknown(&collector);
	vec__sort(&hot->parts, compare_parts);
	vec__for_each(&hot->parts, part)
		vec__sort(&part->lines, compare_lines);
	hashmap__clear(&collector.matches, NULL);
	interner__clear(&collector.places);
	strbuf__free(&collector.short_name);
	return err;
}

void hot_lines__clear(struct hot_lines *hot)
{
	vec__for_each(&hot->parts, part)
		vec__free(&part->lines);
	vec__free(&hot->parts);
}
