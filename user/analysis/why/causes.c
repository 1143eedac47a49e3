#include "analysis/why/causes.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

/* What spares a step that is like the last one its look-ups. */
struct gatherer {
	struct explanation *explanation;
	path_visitor *visit; /* or NULL */
	void *ctx;
	const struct stack_table *stacks;
	struct link link;
	uint32_t link_number;
	const struct path_task *worker;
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

enum inference cause__inference(const struct cause *cause)
{
	enum inference most = INFERRED_NOT + 1;

	for (enum inference kind = most; kind < INFERENCES; kind++)
		most = cause->inferred_ns[kind] > cause->inferred_ns[most] ? kind : most;
	return cause->inferred_ns[INFERRED_NOT] * 2 < cause->total_ns ? most : INFERRED_NOT;
}

const struct path_task *explanation__task(const struct explanation *explanation, uint64_t key)
{
	return hashmap__find(&explanation->path.path_tasks, key);
}

/* The keys are compared as bytes, so even their padding is set. */
static void copy_operation(struct operation *key, uint32_t syscall, const struct resource *subject)
{
	key->syscall = syscall;
	key->subject = *subject;
}

static void copy_name(char key[static TITLE_SIZE], const struct path_task *who)
{
	for (const char *c = path_task__name(who); *c; c++) {
		if (!*who->title || !isdigit((unsigned char)*c))
			*key++ = *c;
	}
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
	key->own = at->who->label.id == gatherer->explanation->path.query.subject;
	key->runs = step__runs(step);
	key->restraint = step->restraint;
	key->operation.syscall = SYSCALL_NONE;
	copy_name(key->name, at->who);
	if (at->leg && at->leg->cause != CAUSE_TASK)
		memcpy(key->endpoint, at->leg->endpoint, strlen(at->leg->endpoint));
	if (at->other)
		copy_name(key->other_name, at->other);
	if (!step__waits(step) || RESTRAINT_IS_RECLAIM(step->restraint.kind))
		return;
	copy_operation(&key->operation, step->syscall, &step->subject);
	key->user_path = step->stack ? user_path_of(gatherer->stacks, step->stack) : 0;
	key->device = step->device;
	key->waits = step->cause == CAUSE_UNKNOWN;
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

	if (works && gatherer->worker == at->who)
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
		gatherer->worker = at->who;
		gatherer->work = cause;
	}
	return cause;
}

static bool is_same_link(const struct link *a, const struct link *b)
{
	return a->waiter == b->waiter && a->until_ns == b->until_ns &&
	       operation__equals(&a->operation, &b->operation);
}

static int number_link(struct gatherer *gatherer, const struct link *link,
		       const struct path_task *waiter)
{
	struct explanation *explanation = gatherer->explanation;
	struct interned *entry;
	struct link_key key;

	memset(&key, 0, sizeof(key));
	copy_operation(&key.operation, link->operation.syscall, &link->operation.subject);
	key.lock = link->lock;
	copy_name(key.name, waiter);
	entry = interner__obtain(&explanation->link_keys, &key, sizeof(key));
	if (!entry || (!entry->number && vec__push(&explanation->links, key)))
		return -ENOMEM;
	entry->number = entry->number ?: (uint32_t)explanation->links.count;
	gatherer->link = *link;
	gatherer->link_number = entry->number;
	return 0;
}

static uint64_t awaited_ns(const struct path_step *at)
{
	const uint64_t from_ns = MAX(at->step.start_ns, at->link.since.ns);

	return at->step.end_ns - MIN(from_ns, at->step.end_ns);
}

static int add_waiter(struct gatherer *gatherer, struct cause *cause, const struct path_step *at)
{
	const uint64_t ns = awaited_ns(at);
	int err = 0;

	if (!is_same_link(&at->link, &gatherer->link))
		err = number_link(gatherer, &at->link, at->waiter);
	if (!err)
		err = tally__add(&cause->links, gatherer->link_number, ns);
	if (!err)
		err = tally__add(&cause->waiters, at->waiter->key, ns);
	if (!err && at->link.stack)
		err = tally__add(&cause->waiter_stacks, at->link.stack, ns);
	if (!err && at->link.waker_stack && step__waits(&at->step) && !at->step.stack)
		err = tally__add(&cause->waking_stacks, at->link.waker_stack, ns);
	return err;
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
	cause->inferred_ns[step->inferred ?: at->link.inferred] += ns;
	cause->samples += step->sampled;
	err = tally__add(&cause->tasks, at->who->key, ns);
	if (!err && at->other)
		err = tally__add(&cause->others, at->other->key, ns);
	if (!err && at->leg && at->leg->request)
		err = tally__add(&cause->requests, at->leg->request, ns);
	if (!err && at->leg && at->leg->other_request)
		err = tally__add(&cause->other_requests, at->leg->other_request, ns);
	if (!err && at->via)
		err = tally__add(&cause->vias, at->via->key, ns);
	if (!err && at->link.waiter)
		err = add_waiter(gatherer, cause, at);
	if (!err && step->state == STATE_KERNEL) {
		cause->kernel_ns += ns;
		err = tally__add(&cause->syscalls, step->syscall, ns);
	}
	if (!err && step->stack && (step->sampled || !step__runs(step)))
		err = tally__add(&cause->stacks, step->stack, step->sampled ? 1 : ns);
	return err;
}

static int add_to_stage(struct explanation *explanation, const struct path_step *at)
{
	/* Each former program of a process is a stage of its own. */
	const uint64_t key = at->who->key - at->who->label.id + at->who->process;
	struct stage *stage = hashmap__obtain(&explanation->stage_of_process, key, sizeof(*stage));

	if (!stage || (!stage->who && vec__push(&explanation->stages, stage)))
		return -ENOMEM;
	stage->who = stage->who ?: at->who;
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

	if (at->step.start_ns == explanation->path.replay->info->start_ns)
		explanation->began_earlier = at->link.waiter || step__waits(&at->step) ||
					     at->step.state == STATE_RUNNABLE;
	explanation->total_ns += ns;
	explanation->by_kind[at->step.cause] += ns;
	if (at->who->label.id == query->subject)
		explanation->own_ns += ns;
	else
		err = err ?: tally__add(&explanation->tasks, at->who->key, ns);
	if (!err && query->rule == PATH_CRITICAL)
		err = add_to_stage(explanation, at);
	if (!err && gatherer->visit)
		err = gatherer->visit(gatherer->ctx, at);
	return err;
}

#define TALLIES(cause)                                                                 \
	{                                                                              \
		&(cause)->tasks, &(cause)->others, &(cause)->links, &(cause)->waiters, \
			&(cause)->syscalls, &(cause)->stacks, &(cause)->waiter_stacks, \
			&(cause)->waking_stacks, &(cause)->vias, &(cause)->requests,   \
			&(cause)->other_requests                                       \
	}

static void cause__delete(struct cause *cause)
{
	struct tally *const tallies[] = TALLIES(cause);

	for (size_t i = 0; i < ARRAY_SIZE(tallies); i++)
		hashmap__clear(&tallies[i]->by_key, free);
	free(cause);
}

static int adopt(struct cause *cause, struct cause *other)
{
	struct tally *const to[] = TALLIES(cause), *const from[] = TALLIES(other);
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(to); i++) {
		hashmap__for_each(&from[i]->by_key, entry) {
			if (!err)
				err = tally__add(to[i], entry->key,
						 *(const uint64_t *)entry->value);
		}
	}
	for (enum inference kind = 0; kind < INFERENCES; kind++)
		cause->inferred_ns[kind] += other->inferred_ns[kind];
	cause->total_ns += other->total_ns;
	cause->adopted_ns = other->total_ns;
	return err;
}

/* The cause that differs from this one only in having no stack; or NULL. */
static struct cause *find_stackless(struct explanation *explanation, const struct cause *cause)
{
	const struct interned *entry;
	struct cause_key key;

	if (!cause->key.user_path)
		return NULL;
	memcpy(&key, &cause->key, sizeof(key));
	key.user_path = 0;
	entry = interner__obtain(&explanation->cause_keys, &key, sizeof(key));
	return entry && entry->number ? explanation->causes.items[entry->number - 1] : NULL;
}

/*
 * Not every wait has a stack, least of all in a light recording. Where all the others of its kind are
 * at one place, it counts with those, or one cause would be ranked as two smaller ones.
 */
static int join_stackless(struct explanation *explanation)
{
	size_t kept = 0;
	int err = 0;

	vec__for_each(&explanation->causes, cause) {
		struct cause *stackless = find_stackless(explanation, *cause);

		if (stackless)
			stackless->places++;
	}
	vec__for_each(&explanation->causes, cause) {
		struct cause *stackless = find_stackless(explanation, *cause);

		if (!err && stackless && stackless->places == 1)
			err = adopt(*cause, stackless);
	}
	vec__for_each(&explanation->causes, cause) {
		if ((*cause)->places == 1)
			cause__delete(*cause);
		else
			explanation->causes.items[kept++] = *cause;
	}
	explanation->causes.count = kept;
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
	return explanation__make_beside(explanation, replay, query, NULL, NULL);
}

int explanation__make_beside(struct explanation *explanation, struct replay *replay,
			     const struct path_query *query, path_visitor *visit, void *ctx)
{
	struct gatherer gatherer = { explanation, visit, ctx };
	int err = replay__load_stacks(replay);

	*explanation = (struct explanation){ .path = { replay, *query } };
	gatherer.stacks = replay->stacks;
	if (!err)
		err = path__walk_back(&explanation->path, on_step, &gatherer);
	if (!err)
		err = join_stackless(explanation);
	vec__for_each(&explanation->causes, cause) {
		if (!err)
			err = cause__find_evidence(*cause, replay->stacks);
	}
	vec__sort(&explanation->causes, by_size);
	vec__sort(&explanation->stages, stages_by_size);
	explanation->subject = explanation__task(explanation, query->subject);
	return err;
}

void explanation__clear(struct explanation *explanation)
{
	vec__for_each(&explanation->causes, cause)
		cause__delete(*cause);
	vec__free(&explanation->causes);
	vec__free(&explanation->links);
	vec__free(&explanation->stages);
	hashmap__clear(&explanation->tasks.by_key, free);
	hashmap__clear(&explanation->stage_of_process, free);
	interner__clear(&explanation->cause_keys);
	interner__clear(&explanation->link_keys);
	path__clear(&explanation->path);
}
