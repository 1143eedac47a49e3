#include "analysis/comparison.h"

#include <errno.h>

#include "analysis/call_profile.h"
#include "analysis/threads.h"

#define ON_CPU_NAME   "on_cpu"
#define MODE_FAMILIES (FAMILY_SYSCALL | FAMILY_TRAP | FAMILY_IRQ)

/* One capture, as it is being added. */
struct adder {
	struct comparison *comparison;
	enum side side;
	struct hashmap syscalls; /* amounts by number */
};

/* Valid until the next call. NULL is out of memory. */
static struct change *change_for(struct comparison *comparison, struct change about)
{
	const char *name = interner__string(&comparison->names, about.name);
	const char *comm = about.comm ? interner__string(&comparison->names, about.comm) : NULL;
	const uint64_t key[] = { about.kind, (uintptr_t)name, (uintptr_t)comm, about.place };
	struct interned *entry = interner__obtain(&comparison->places, key, sizeof(key));

	if (!name || (about.comm && !comm) || !entry)
		return NULL;
	if (!entry->number) {
		about.name = name;
		about.comm = comm;
		if (vec__push(&comparison->changes, about))
			return NULL;
		entry->number = (uint32_t)comparison->changes.count;
	}
	return &comparison->changes.items[entry->number - 1];
}

/* What the sides of about know holds for a change that is new. */
static int add(const struct adder *adder, struct change about, struct amount more)
{
	struct change *change;
	struct amount *amount;

	if (!more.ns && !more.total_ns && !more.count)
		return 0;
	change = change_for(adder->comparison, about);
	if (!change)
		return -ENOMEM;
	amount = &change->sides[adder->side];
	amount->ns += more.ns;
	amount->total_ns += more.total_ns;
	amount->count += more.count;
	return 0;
}

static struct change needing(const struct comparison *comparison, enum change_kind kind,
			     const char *name, uint64_t families)
{
	struct change change = { kind, name };

	for (enum side side = 0; side < SIDES; side++)
		change.sides[side].known = !(families & ~comparison->replays[side]->info->families);
	return change;
}

/* Faults and interrupts that were not recorded hide in user and kernel time. */
static uint64_t families_of_state(const struct comparison *comparison, enum state state)
{
	const uint64_t recorded = comparison->replays[BEFORE]->info->families |
				  comparison->replays[AFTER]->info->families;

	if (state == STATE_USER || state == STATE_KERNEL)
		return FAMILY_SCHED | FAMILY_SYSCALL | (recorded & MODE_FAMILIES);
	if (state == STATE_IRQ || state == STATE_SOFTIRQ)
		return FAMILY_SCHED | FAMILY_IRQ;
	return state == STATE_TRAP ? FAMILY_SCHED | FAMILY_TRAP : FAMILY_SCHED;
}

static int add_thread(const struct adder *adder, const struct thread_row *row)
{
	const struct amount on_cpu = { .ns = state_times__on_cpu(&row->times) };
	int err = 0;

	/* "running" is only what a capture without syscalls calls its time on a CPU. */
	for (enum state state = 0; !err && state < STATES; state++) {
		const bool sum = state == STATE_RUNNING;
		const struct amount amount = sum ? on_cpu :
						   (struct amount){ .ns = row->times.ns[state] };
		struct change about = needing(adder->comparison, CHANGE_STATE,
					      sum ? ON_CPU_NAME : state__name(state),
					      families_of_state(adder->comparison, state));

		err = add(adder, about, amount);
		if (!err && state >= STATE_RUNNING) {
			about.kind = CHANGE_THREAD;
			about.comm = task_label__shown(&row->label);
			err = add(adder, about, amount);
		}
	}
	return err;
}

static int on_mode(void *ctx, const struct task *task, const struct mode_span *span)
{
	struct adder *adder = ctx;
	struct amount *amount;

	if (span->kind != MODE_SYSCALL ||
	    !replay__selects(adder->comparison->replays[adder->side], task->id))
		return 0;
	amount = hashmap__obtain(&adder->syscalls, span->number, sizeof(*amount));
	if (!amount)
		return -ENOMEM;
	amount->ns += span->end_ns - span->start_ns;
	amount->count += span->began;
	return 0;
}

static int add_states_and_syscalls(struct adder *adder, struct replay *replay)
{
	static const struct model_observer observer = { .mode_span = on_mode };
	const struct watcher watcher = { &observer, adder };
	struct thread_list threads = { 0 };
	int err = replay__select(replay) ?: thread_list__collect_beside(&threads, replay, &watcher);
	struct short_text spare;

	vec__for_each(&threads.rows, row)
		err = err ?: add_thread(adder, row);
	hashmap__for_each(&adder->syscalls, entry) {
		const char *name = number_label(replay->names, NAME_SYSCALL, entry->key, &spare);

		if (!err)
			err = add(adder,
				  needing(adder->comparison, CHANGE_SYSCALL, name, FAMILY_SYSCALL),
				  *(struct amount *)entry->value);
	}
	hashmap__clear(&adder->syscalls, free);
	vec__free(&threads.rows);
	return err;
}

static int add_calls(const struct adder *adder, struct replay *replay)
{
	struct call_profile profile;
	int err = call_profile__collect(&profile, replay);
	struct short_text spare;

	hashmap__for_each(&profile.functions, entry) {
		const struct function_calls *calls = entry->value;
		const struct call_sums *sums = &calls->sums;
		const struct change about = {
			CHANGE_CALL, function_label(replay->names, calls->function, &spare)
		};

		if (!err)
			err = add(adder, about,
				  (struct amount){ true, sums->self_ns, sums->total_ns,
						   sums->calls });
	}
	call_profile__clear(&profile);
	return err;
}

/* A function that was traced and never called took no time. Of any other, nothing is known. */
static int mark_traced(struct comparison *comparison, enum side side)
{
	struct interner traced = { 0 };
	const struct names *names = comparison->replays[side]->names;
	struct interned *name = NULL;
	int err = 0;

	hashmap__for_each(&names->by_kind[NAME_FUNCTION], entry) {
		const char *text = names__find(names, NAME_FUNCTION, entry->key);

		name = interner__obtain(&traced, text, strlen(text));
		if (name)
			name->number = true;
		else
			err = -ENOMEM;
	}
	vec__for_each(&comparison->changes, change) {
		if (change->kind != CHANGE_CALL)
			continue;
		name = interner__obtain(&traced, change->name, strlen(change->name));
		if (name)
			change->sides[side].known = name->number || change->sides[side].total_ns;
		else
			err = -ENOMEM;
	}
	interner__clear(&traced);
	return err;
}

/* The program's own frame answers for what the kernel did, or made it wait for, on its behalf. */
static const struct flame_node *owner_of(const struct flame *flame, const struct flame_node *node)
{
	const struct flame_node *nodes = flame->nodes.items;

	for (const struct flame_node *at = node; at != nodes; at = &nodes[at->parent]) {
		if (!at->flags)
			return at;
	}
	return node;
}

static bool is_recursion(const struct flame *flame, const struct flame_node *node)
{
	for (uint32_t at = node->parent; at; at = flame->nodes.items[at].parent) {
		if (flame->nodes.items[at].name == node->name)
			return true;
	}
	return false;
}

static int add_frame(const struct adder *adder, uint32_t place)
{
	const struct comparison *comparison = adder->comparison;
	const struct flame *flame = &comparison->flame;
	const struct flame_node *node = &flame->nodes.items[place], *owner = owner_of(flame, node);
	const struct amount self = { .ns = node->self_ns[adder->side] };
	struct change about = { CHANGE_FUNCTION, owner->name };
	const bool is_function = !(owner->flags & FRAME_NOTE);
	int err;

	for (enum side side = 0; side < SIDES; side++)
		about.sides[side].known = replay__has_profile(comparison->replays[side],
							      comparison->profile);
	err = is_function ? add(adder, about, self) : 0;
	if (!err && is_function && owner == node && !is_recursion(flame, node))
		err = add(adder, about, (struct amount){ .total_ns = node->total_ns[adder->side] });
	about.kind = CHANGE_STACK;
	about.name = node->name;
	about.place = place;
	return err ?: add(adder, about, self);
}

static int add_side(struct comparison *comparison, enum side side)
{
	struct replay *replay = comparison->replays[side];
	struct adder adder = { comparison, side };
	int err = add(&adder, needing(comparison, CHANGE_RANGE, "duration", 0),
		      (struct amount){ .ns = replay->to_ns - replay->from_ns });

	err = err ?: add_states_and_syscalls(&adder, replay);
	if (!err && replay__has_profile(replay, PROFILE_CALLS))
		err = add_calls(&adder, replay);
	if (err || !replay__has_profile(replay, comparison->profile))
		return err;
	err = flame__add(&comparison->flame, side, replay, comparison->profile, ROOTS_FRAMES);
	for (uint32_t place = 1; !err && place < comparison->flame.nodes.count; place++)
		err = add_frame(&adder, place);
	return err;
}

static int by_size(const void *left, const void *right)
{
	const struct change *a = left, *b = right;
	int order = COMPARE(a->kind, b->kind);

	order = order ?: COMPARE(change__is_known(b), change__is_known(a));
	order = order ?: COMPARE(change__size(b), change__size(a));
	order = order ?: strcmp(a->name, b->name);
	order = order ?: strcmp(a->comm ?: "", b->comm ?: "");
	return order ?: COMPARE(a->place, b->place);
}

bool replay__has_profile(const struct replay *replay, enum profile_kind kind)
{
	if (kind == PROFILE_CALLS)
		return replay->names->by_kind[NAME_FUNCTION].count;
	return replay->info->stacks && replay->totals->sealed &&
	       (kind == PROFILE_OFF_CPU || replay->info->sample_ns);
}

int comparison__make(struct comparison *comparison, struct replay *before, struct replay *after,
		     enum profile_kind profile)
{
	int err;

	*comparison = (struct comparison){ { before, after }, .profile = profile };
	err = add_side(comparison, BEFORE) ?: add_side(comparison, AFTER);
	err = err ?: mark_traced(comparison, BEFORE) ?: mark_traced(comparison, AFTER);
	vec__sort(&comparison->changes, by_size);
	return err;
}

void comparison__clear(struct comparison *comparison)
{
	vec__free(&comparison->changes);
	flame__clear(&comparison->flame);
	interner__clear(&comparison->names);
	interner__clear(&comparison->places);
}

static int emit(const struct change *change, struct cell frames, struct sink *sink)
{
	static const char *const kinds[CHANGE_KINDS] = {
		[CHANGE_RANGE] = "range",   [CHANGE_STATE] = "state",
		[CHANGE_THREAD] = "thread", [CHANGE_SYSCALL] = "syscall",
		[CHANGE_CALL] = "call",	    [CHANGE_FUNCTION] = "function",
		[CHANGE_STACK] = "stack",
	};
	const struct amount *before = &change->sides[BEFORE], *after = &change->sides[AFTER];
	const bool counted = change->kind == CHANGE_SYSCALL || change->kind == CHANGE_CALL;
	const bool nests = change->kind == CHANGE_CALL || change->kind == CHANGE_FUNCTION;
	const struct cell cells[] = {
		cell__text(kinds[change->kind]),
		cell__text(change->name),
		cell__text(change->comm),
		cell__if(before->known, before->ns),
		cell__if(after->known, after->ns),
		cell__if(change__is_known(change), after->ns - before->ns),
		cell__if(nests && before->known, before->total_ns),
		cell__if(nests && after->known, after->total_ns),
		cell__if(counted && before->known, before->count),
		cell__if(counted && after->known, after->count),
		frames,
	};

	return sink__row(sink, cells);
}

int comparison__tabulate(const struct comparison *comparison, struct sink *sink)
{
	static const struct column columns[] = {
		{ "kind", NULL, VALUE_TEXT },
		{ "name", NULL, VALUE_TEXT },
		{ "comm", NULL, VALUE_TEXT },
		{ "before_ns", NULL, VALUE_DURATION },
		{ "after_ns", NULL, VALUE_DURATION },
		{ "change_ns", NULL, VALUE_SIGNED },
		{ "before_total_ns", NULL, VALUE_DURATION },
		{ "after_total_ns", NULL, VALUE_DURATION },
		{ "before_count", NULL, VALUE_COUNT },
		{ "after_count", NULL, VALUE_COUNT },
		{ "frames", NULL, VALUE_LIST, .item = &text_item },
	};
	static const struct table table = { TABLE("changes", columns) };
	const struct flame *flame = &comparison->flame;
	struct frame_list places = { 0 };
	VEC(struct cell) names = { 0 };
	int err = sink__begin(sink, &table);

	vec__for_each(&comparison->changes, change) {
		names.count = 0;
		err = err ?: flame__unfold(flame, change->place, &places);
		vec__for_each(&places.numbers, place)
			err = err ?: vec__push(&names, cell__text(flame->nodes.items[*place].name));
		if (!err)
			err = emit(change,
				   change->place ? cell__list(names.items, names.count) : CELL_NULL,
				   sink);
	}
	vec__free(&places.numbers);
	vec__free(&names);
	return err ?: sink__end(sink);
}
