#include "analysis/causes.h"

#include <errno.h>
#include <string.h>

#include "analysis/frames.h"

#define DOMINANT_PERCENT 80

/* What spares a step that is like the last one its look-ups. */
struct gatherer {
	struct explanation *explanation;
	const struct stack_table *stacks;
	struct link link;
	uint32_t link_number;
	const struct actor *worker;
	struct cause *work;
};

int tally__add(struct tally *tally, uint64_t key, uint64_t ns)
{
	uint64_t *sum = hashmap__obtain(&tally->by_key, key, sizeof(*sum));

	if (!sum)
		return -ENOMEM;
	*sum += ns;
	if (*sum > tally->top_ns) {
		tally->top = key;
		tally->top_ns = *sum;
	}
	return 0;
}

uint64_t tally__dominant(const struct tally *tally, uint64_t total_ns)
{
	return (double)tally->top_ns * 100 >= (double)total_ns * DOMINANT_PERCENT ? tally->top : 0;
}

const struct actor *explanation__actor(const struct explanation *explanation, uint64_t serial)
{
	return hashmap__find(&explanation->path.actors, serial);
}

/* The keys are compared as bytes, so even their padding is set. */
static void copy_call(struct call *key, uint32_t syscall, const struct ev_subject *subject)
{
	key->syscall = syscall;
	key->subject.futex = subject->futex;
	key->subject.file = subject->file;
}

static void copy_comm(char key[static COMM_SIZE], const struct actor *actor)
{
	const char *comm = TASK_IS_IDLE(actor->label.id) ? IDLE_LABEL : actor->label.comm;

	memcpy(key, comm, strnlen(comm, COMM_SIZE - 1));
}

/* One call waits at several places in the kernel, and is one cause all the same. */
static uint32_t user_path_of(const struct stack_table *table, uint32_t number)
{
	const struct stack *stack = stack_table__stack(table, number);
	uint32_t at = stack ? stack->path : 0;

	for (const struct call_path *path; (path = stack_table__path(table, at));
	     at = path->caller) {
		if (!(stack_table__frame(table, path->frame)->flags & FRAME_KERNEL))
			break;
	}
	return at;
}

static void make_key(const struct gatherer *gatherer, const struct path_step *at,
		     struct cause_key *key)
{
	const struct step *step = &at->step;

	memset(key, 0, sizeof(*key));
	key->kind = step->cause;
	key->call.syscall = SYSCALL_NONE;
	copy_comm(key->comm, at->actor);
	if (at->other)
		copy_comm(key->other_comm, at->other);
	if (!step__waits(step))
		return;
	copy_call(&key->call, step->syscall, &step->subject);
	key->user_path = step->stack ? user_path_of(gatherer->stacks, step->stack) : 0;
	key->device = step->device;
	if (step->cause == CAUSE_INTERRUPT) {
		key->context = step->context;
		key->number = step->number;
	}
}

static struct cause *find_cause(struct gatherer *gatherer, const struct path_step *at)
{
	struct explanation *explanation = gatherer->explanation;
	const bool works = at->step.cause == CAUSE_WORK;
	struct interned *entry;
	struct cause_key key;
	struct cause *cause;

	if (works && gatherer->worker == at->actor)
		return gatherer->work;
	make_key(gatherer, at, &key);
	entry = interner__obtain(&explanation->cause_keys, &key, sizeof(key));
	if (!entry || vec__reserve(&explanation->causes, 1))
		return NULL;
	if (!entry->number) {
		cause = calloc(1, sizeof(*cause));
		if (!cause)
			return NULL;
		cause->key = key;
		explanation->causes.items[explanation->causes.count++] = cause;
		entry->number = (uint32_t)explanation->causes.count;
	}
	cause = explanation->causes.items[entry->number - 1];
	if (works) {
		gatherer->worker = at->actor;
		gatherer->work = cause;
	}
	return cause;
}

static bool is_same_link(const struct link *a, const struct link *b)
{
	return a->waiter == b->waiter && a->call.syscall == b->call.syscall &&
	       a->call.subject.futex == b->call.subject.futex &&
	       a->call.subject.file == b->call.subject.file;
}

static int number_link(struct gatherer *gatherer, const struct link *link)
{
	struct explanation *explanation = gatherer->explanation;
	const struct actor *waiter = explanation__actor(explanation, link->waiter);
	struct interned *entry;
	struct link_key key;

	memset(&key, 0, sizeof(key));
	copy_call(&key.call, link->call.syscall, &link->call.subject);
	if (waiter)
		copy_comm(key.comm, waiter);
	entry = interner__obtain(&explanation->link_keys, &key, sizeof(key));
	if (!entry || (!entry->number && vec__push(&explanation->links, key)))
		return -ENOMEM;
	entry->number = entry->number ?: (uint32_t)explanation->links.count;
	gatherer->link = *link;
	gatherer->link_number = entry->number;
	return 0;
}

static int add_to_cause(struct gatherer *gatherer, const struct path_step *at)
{
	struct cause *cause = find_cause(gatherer, at);
	const struct step *step = &at->step;
	const uint64_t ns = step__ns(step);
	int err;

	if (!cause)
		return -ENOMEM;
	cause->total_ns += ns;
	cause->inferred_ns += at->link.inferred ? ns : 0;
	err = tally__add(&cause->tasks, at->actor->label.id, ns);
	if (!err && at->other)
		err = tally__add(&cause->others, at->other->label.id, ns);
	if (!err && at->link.waiter) {
		err = is_same_link(&at->link, &gatherer->link) ? 0 :
								 number_link(gatherer, &at->link);
		err = err ?: tally__add(&cause->links, gatherer->link_number, ns);
	}
	if (!err && step->state == STATE_KERNEL) {
		cause->kernel_ns += ns;
		err = tally__add(&cause->syscalls, step->syscall, ns);
	}
	if (!err && step->stack && (step->sampled || step->cause > CAUSE_INTERRUPTED))
		err = tally__add(&cause->stacks, step->stack, step->sampled ? 1 : ns);
	return err;
}

static int add_to_stage(struct explanation *explanation, const struct path_step *at)
{
	struct stage *stage = hashmap__obtain(&explanation->stage_of_process, at->actor->process,
					      sizeof(*stage));

	if (!stage || (!stage->actor && vec__push(&explanation->stages, stage)))
		return -ENOMEM;
	stage->actor = stage->actor ?: at->actor;
	stage->first_ns = at->step.start_ns;
	stage->total_ns += step__ns(&at->step);
	stage->cpu_ns += at->cpu_ns;
	explanation->cpu_ns += at->cpu_ns;
	return 0;
}

static int on_step(void *ctx, const struct path_step *at)
{
	struct gatherer *gatherer = ctx;
	struct explanation *explanation = gatherer->explanation;
	const struct path_query *query = &explanation->path.query;
	const uint64_t ns = step__ns(&at->step);
	int err = add_to_cause(gatherer, at);

	explanation->total_ns += ns;
	explanation->by_kind[at->step.cause] += ns;
	if (at->actor->label.id == query->subject)
		explanation->own_ns += ns;
	else
		err = err ?: tally__add(&explanation->tasks, at->actor->label.id, ns);
	return err ?: query->rule == PATH_CRITICAL ? add_to_stage(explanation, at) : 0;
}

/* Samples seldom agree on their last frames, so the one stack with most of them says little. */
static int choose_path(struct cause *cause, const struct stack_table *table)
{
	struct tally beneath = { 0 };
	uint64_t total = 0;
	uint32_t depth = 0;
	int err = 0;

	hashmap__for_each(&cause->stacks.by_key, entry) {
		const struct stack *stack = stack_table__stack(table, (uint32_t)entry->key);
		const uint64_t weight = *(const uint64_t *)entry->value;
		const struct call_path *path;

		total += weight;
		for (uint32_t at = stack ? stack->path : 0;
		     !err && (path = stack_table__path(table, at)); at = path->caller)
			err = tally__add(&beneath, at, weight);
	}
	hashmap__for_each(&beneath.by_key, entry) {
		const struct call_path *path = stack_table__path(table, (uint32_t)entry->key);
		const uint64_t weight = *(const uint64_t *)entry->value;

		if (weight > total / 2 && path->depth > depth) {
			depth = path->depth;
			cause->path = (uint32_t)entry->key;
			cause->path_share = (double)weight / (double)total;
		}
	}
	hashmap__clear(&beneath.by_key, free);
	return err;
}

static int by_size(const void *left, const void *right)
{
	const struct cause *a = *(struct cause *const *)left, *b = *(struct cause *const *)right;
	int order = COMPARE(b->total_ns, a->total_ns);

	order = order ?: COMPARE(a->tasks.top, b->tasks.top);
	return order ?: COMPARE(a->key.kind, b->key.kind);
}

static int stages_by_size(const void *left, const void *right)
{
	const struct stage *a = *(struct stage *const *)left, *b = *(struct stage *const *)right;

	return COMPARE(b->total_ns, a->total_ns) ?: COMPARE(a->first_ns, b->first_ns);
}

int explanation__make(struct explanation *explanation, struct replay *replay,
		      const struct path_query *query)
{
	struct gatherer gatherer = { explanation };
	int err = replay__load_stacks(replay);

	*explanation = (struct explanation){ .path = { replay, *query } };
	gatherer.stacks = replay->stacks;
	err = err ?: path__walk_back(&explanation->path, on_step, &gatherer);
	vec__for_each(&explanation->causes, cause)
		err = err ?: choose_path(*cause, replay->stacks);
	vec__sort(&explanation->causes, by_size);
	vec__sort(&explanation->stages, stages_by_size);
	explanation->subject = explanation__actor(explanation, query->subject);
	return err;
}

void explanation__clear(struct explanation *explanation)
{
	vec__for_each(&explanation->causes, entry) {
		struct cause *cause = *entry;
		struct tally *const tallies[] = { &cause->tasks, &cause->others, &cause->links,
						  &cause->syscalls, &cause->stacks };

		for (size_t i = 0; i < ARRAY_SIZE(tallies); i++)
			hashmap__clear(&tallies[i]->by_key, free);
		free(cause);
	}
	vec__free(&explanation->causes);
	vec__free(&explanation->links);
	vec__free(&explanation->stages);
	hashmap__clear(&explanation->tasks.by_key, free);
	hashmap__clear(&explanation->stage_of_process, free);
	interner__clear(&explanation->cause_keys);
	interner__clear(&explanation->link_keys);
	path__clear(&explanation->path);
}

static const struct column columns[] = {
	{ "total_ns", "TIME", VALUE_DURATION },
	{ "cause", "CAUSE", VALUE_TEXT },
	{ "comm", "COMM", VALUE_TEXT },
	{ "tasks", "TASKS", VALUE_COUNT },
	{ "task", NULL, VALUE_NUMBER },
	{ "tid", "MOST BY", VALUE_NUMBER },
	{ "task_ns", NULL, VALUE_DURATION },
	{ "other_comm", "OTHER", VALUE_TEXT, COLUMN_SPARSE },
	{ "other_tid", NULL, VALUE_NUMBER },
	{ "syscall", "SYSCALL", VALUE_TEXT, COLUMN_SPARSE },
	{ "subject", "SUBJECT", VALUE_TEXT, COLUMN_SPARSE },
	{ "device", "DEVICE", VALUE_TEXT, COLUMN_SPARSE },
	{ "waiter_comm", NULL, VALUE_TEXT },
	{ "waiter_syscall", NULL, VALUE_TEXT },
	{ "waiter_subject", NULL, VALUE_TEXT },
	{ "inferred_ns", NULL, VALUE_DURATION },
	{ "frames", NULL, VALUE_LIST, .item = &text_item },
};
static const struct table table = { TABLE("causes", columns) };

static int emit(const struct explanation *explanation, const struct cause *cause,
		struct cell frames, struct sink *sink)
{
	static const struct link_key no_link = { .call.syscall = SYSCALL_NONE };
	const struct link_key *link = cause->links.top ?
					      &explanation->links.items[cause->links.top - 1] :
					      &no_link;
	const struct actor *actor = explanation__actor(explanation, cause->tasks.top);
	const struct actor *other = explanation__actor(explanation, cause->others.top);
	const struct names *names = explanation->path.replay->names;
	const struct cause_key *key = &cause->key;
	struct short_text spare[5];
	const struct cell cells[] = {
		cell__number(cause->total_ns),
		cell__text(cause_kind__name(key->kind)),
		cell__text(actor->label.named ? key->comm : NULL),
		cell__number(cause->tasks.by_key.count),
		cell__number(actor->label.id),
		cell__unless(actor->label.tid, 0),
		cell__number(cause->tasks.top_ns),
		cell__text(*key->other_comm ? key->other_comm : NULL),
		cell__unless(other ? other->label.tid : 0, 0),
		cell__text(syscall_label(names, key->call.syscall, &spare[0])),
		cell__text(subject_label(names, &key->call.subject, &spare[1])),
		cell__text(key->device ? number_label(names, NAME_DEVICE, key->device, &spare[2]) :
					 NULL),
		cell__text(*link->comm ? link->comm : NULL),
		cell__text(syscall_label(names, link->call.syscall, &spare[3])),
		cell__text(subject_label(names, &link->call.subject, &spare[4])),
		cell__number(cause->inferred_ns),
		frames,
	};

	return sink__row(sink, cells);
}

int explanation__tabulate(const struct explanation *explanation, struct sink *sink)
{
	struct frame_cells cells = { 0 };
	int err = sink__begin(sink, &table);

	vec__for_each(&explanation->causes, cause) {
		struct cell frames = CELL_NULL;

		if (!err && (*cause)->path)
			err = frame_cells__of_path(&cells, explanation->path.replay->stacks,
						   (*cause)->path, &frames);
		err = err ?: emit(explanation, *cause, frames, sink);
	}
	frame_cells__clear(&cells);
	return err ?: sink__end(sink);
}
