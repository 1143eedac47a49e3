#include "seal/copier.h"

#include <errno.h>

#include "base/log.h"
#include "base/units.h"
#include "model/persistence/checkpoint.h"
#include "seal/branch_namer.h"
#include "seal/life_lister.h"
#include "seal/lock_namer.h"
#include "seal/long_waits.h"
#include "seal/namer.h"
#include "seal/progress.h"
#include "seal/traced_stacks.h"

struct copier {
	struct capture_reader *reader;
	struct capture_writer *writer;
	struct copy_result *result;
	struct model *model;
	struct strbuf checkpoint;
	uint64_t copied; /* events of the input, without loss events */

	struct sealed_stacks *stacks;
	file_addresses_t addresses; /* of one stack */
	struct namer *namer;
	struct branch_namer branch_namer;
	struct lock_namer lock_namer;
	struct life_lister life_lister;
	struct long_waits long_waits;
	struct event dropped; /* the last stack of a short wait */
	bool has_probes;
	struct traced_stacks traced;
};

static int add_checkpoint(struct copier *copier)
{
	struct strbuf *checkpoint = &copier->checkpoint;
	int err;

	checkpoint->size = 0;
	err = model__save(copier->model, checkpoint);
	if (err)
		return err;
	return capture_writer__add_checkpoint(copier->writer, checkpoint->data, checkpoint->size);
}

static int copy_run(struct copier *copier, const struct event *events, size_t count)
{
	struct capture_stream *stream = capture_writer__stream(copier->writer, 0);
	int err = 0;

	while (!err && count) {
		const ssize_t run = capture_stream__add_some(stream, events, count);

		if (run < 0)
			return (int)run;
		err = model__apply(copier->model, events, (size_t)run);
		if (!err && capture_writer__wants_checkpoint(copier->writer))
			err = add_checkpoint(copier);
		events += run;
		count -= (size_t)run;
	}
	return err;
}

static int add_event(struct copier *copier, const struct event *event)
{
	copier->result->added++;
	return copy_run(copier, event, 1);
}

static int reopen_callers(struct copier *copier, const struct event *after)
{
	const struct task *task = model__task(copier->model, after->task);
	function_list_t callers = traced_stacks__take_callers(&copier->traced, task, after);
	struct event event = { after->time, .task = after->task, .cpu = after->cpu,
			       .type = EV_BRANCH };
	int err = 0;

	event.branch.kind = BRANCH_UNWOUND;
	event.branch.flags = BRANCH_PROBED;
	while (!err && callers.count) {
		event.branch.to_function = callers.items[--callers.count];
		err = add_event(copier, &event);
	}
	vec__free(&callers);
	return err;
}

/* The open calls that a stack gains have no addresses, so its own stay as they are. */
static int complete_stack(struct copier *copier, const struct task *task, struct ev_stack *stack)
{
	struct sealed_stacks *stacks = copier->stacks;
	const struct ev_stack before = *stack;
	int err = traced_stacks__complete(&copier->traced, task, &stack->stack);

	if (err || stack->stack == before.stack)
		return err;
	err = address_table__find(&stacks->addresses, stacks->table, before, &copier->addresses);
	if (err)
		return err;
	return address_table__add(&stacks->addresses, stacks->table, &copier->addresses, stack);
}

static void count_stack(struct copy_result *result, const struct stack_table *table,
			uint32_t number)
{
	const uint32_t unnamed = FRAME_MANAGED | FRAME_UNNAMED;
	const struct stack *stack = stack_table__stack(table, number);
	const struct call_path *path = stack_table__path(table, stack->path);

	while (path && (stack_table__frame(table, path->frame)->flags & unnamed) != unnamed)
		path = stack_table__path(table, path->caller);
	result->stacks[stack->ended]++;
	result->unnamed += path != NULL;
}

static int copy_raw_stack(struct copier *copier, const struct event *raw)
{
	const struct task *task = model__task(copier->model, raw->task);
	struct event named = event__with_stack(raw, 0);
	int err;

	if (!long_waits__keeps(&copier->long_waits, raw)) {
		copier->result->dropped++;
		copier->dropped = named;
		return 0;
	}
	err = namer__name(copier->namer, raw, task, &named.stack);
	if (err)
		return err;
	count_stack(copier->result, copier->stacks->table, named.stack.stack);
	if (!copier->has_probes)
		return copy_run(copier, &named, 1);
	err = traced_stacks__learn(&copier->traced, task, named.stack);
	if (!err)
		err = complete_stack(copier, task, &named.stack);
	if (!err)
		err = copy_run(copier, &named, 1);
	if (err)
		return err;
	return reopen_callers(copier, &named);
}

static int copy_branch(struct copier *copier, struct event event)
{
	const struct task *task = model__task(copier->model, event.task);
	int err = 0;

	if (branch__needs_names(&event))
		err = branch_namer__name(&copier->branch_namer, task, &event.branch);
	if (!err)
		err = copy_run(copier, &event, 1);
	if (err)
		return err;
	return reopen_callers(copier, &event);
}

static int copy_subject(struct copier *copier, struct event event)
{
	const struct task *task = model__task(copier->model, event.task);
	const int err = lock_namer__name(&copier->lock_namer, task, &event.subject);

	if (err)
		return err;
	return copy_run(copier, &event, 1);
}

static bool begins_or_ends_wait(const struct event *event)
{
	if (event->type == EV_WAKING)
		return event->waking.context == CONTEXT_TASK;
	return event->type == EV_SWITCH && event->sched_switch.state >= SCHED_SLEEP &&
	       event->sched_switch.state <= SCHED_STOPPED;
}

static bool has_had_stack(const struct copier *copier, const struct task *task, uint64_t time)
{
	return task->noted.time_ns == time ||
	       (copier->dropped.task == task->id && copier->dropped.time == time);
}

/* A switch or a waking that has no stack of its own gets the task's open calls. */
static int copy_with_stack(struct copier *copier, const struct event *event)
{
	const struct task *task = model__task(copier->model, event->task);
	struct event stand_in = { event->time, .task = event->task, .cpu = event->cpu,
				  .type = EV_STACK };
	int err = 0;

	stand_in.stack.reason = event->type == EV_SWITCH ? STACK_BLOCK : STACK_WAKE;
	if (task && !has_had_stack(copier, task, event->time))
		err = traced_stacks__complete(&copier->traced, task, &stand_in.stack.stack);
	if (!err && stand_in.stack.stack)
		err = add_event(copier, &stand_in);
	if (err)
		return err;
	return copy_run(copier, event, 1);
}

static int copy_renamed(struct copier *copier, struct event event)
{
	const int err = renamer__rename(copier->stacks->renamer, &event.stack);

	if (err)
		return err;
	return copy_run(copier, &event, 1);
}

/* Whether the event may change, so that the model must have caught up before it is copied. */
static bool needs_model(const struct copier *copier, const struct event *event)
{
	if (copier->stacks->renamer)
		return event->type == EV_STACK;
	if (event->type == EV_BRANCH)
		return copier->traced.repairs.count || branch__needs_names(event);
	return event->type == EV_RAW_STACK || subject__needs_name(event) ||
	       (copier->has_probes && begins_or_ends_wait(event));
}

static int copy_with_model(struct copier *copier, const struct event *event)
{
	if (event->type == EV_STACK)
		return copy_renamed(copier, *event);
	if (event->type == EV_BRANCH)
		return copy_branch(copier, *event);
	if (event->type == EV_RAW_STACK)
		return copy_raw_stack(copier, event);
	if (event->type == EV_SUBJECT)
		return copy_subject(copier, *event);
	return copy_with_stack(copier, event);
}

static int copy_batch(struct copier *copier, const struct event *events, size_t count)
{
	size_t start = 0;
	int err = 0;

	for (size_t i = 0; !err && i < count; i++) {
		copier->copied += events[i].type != EV_LOSS;
		if (!needs_model(copier, &events[i]))
			continue;
		err = copy_run(copier, events + start, i - start);
		if (!err)
			err = copy_with_model(copier, &events[i]);
		start = i + 1;
	}
	if (err)
		return err;
	return copy_run(copier, events + start, count - start);
}

static int copy_events(struct copier *copier, const char *path)
{
	const uint64_t total = capture_reader__totals(copier->reader)->events;
	struct progress progress = { 0 };
	ssize_t count;
	int err;

	do {
		const struct event *events;

		progress__show(&progress, copier->copied, total);
		count = capture_reader__read(copier->reader, &events);
		err = count > 0 ? copy_batch(copier, events, (size_t)count) : (int)count;
	} while (!err && count);
	log_status_end();
	if (!err && copier->copied != total)
		return log_error(
			-ENOTSUP,
			"%s holds %s of types that this weft does not know. Seal it with a newer weft.",
			path, format_counted(total - copier->copied, "event").text);
	return err;
}

/* The kernel's addresses are a secret of the recorded machine, and the others have served. */
static int copy_names(const struct copier *copier)
{
	struct names borrowed = *capture_reader__names(copier->reader);

	borrowed.by_kind[NAME_KERNEL] = (struct hashmap){ 0 };
	borrowed.by_kind[NAME_CODE] = (struct hashmap){ 0 };
	borrowed.by_kind[NAME_IMAGE] = (struct hashmap){ 0 };
	return capture_writer__add_names(copier->writer, &borrowed);
}

static int start_namer(struct copier *copier, const struct seal_opts *opts)
{
	const struct namer_opts namer = {
		.info = capture_reader__info(copier->reader),
		.names = capture_reader__names(copier->reader),
		.model = copier->model,
		.binaries = copier->stacks->binaries,
		.table = copier->stacks->table,
		.addresses = &copier->stacks->addresses,
		.sources = &copier->stacks->sources,
		.sysroot = opts->sysroot,
		.lines = opts->lines,
		.libunwind = opts->libunwind,
	};

	copier->branch_namer.binaries = namer.binaries;
	copier->lock_namer.binaries = namer.binaries;
	return namer__new(&namer, &copier->namer);
}

/* A sealed file that was cut short has had its share, and may lack the table that they are in. */
static int start_traced_stacks(struct copier *copier)
{
	const struct names *names = capture_reader__names(copier->reader);

	copier->has_probes = names->by_kind[NAME_FUNCTION].count &&
			     !capture_reader__totals(copier->reader)->sealed;
	return copier->has_probes ?
		       traced_stacks__init(&copier->traced, names, copier->stacks->table) :
		       0;
}

static int add_stacks(const struct copier *copier)
{
	const struct names *sources = &copier->stacks->sources;
	int err = capture_writer__add_stacks(copier->writer, copier->stacks->table);

	if (!err)
		err = capture_writer__add_addresses(copier->writer, &copier->stacks->addresses);
	if (err || !sources->by_kind[NAME_SYMBOLS].count)
		return err;
	return capture_writer__add_names(copier->writer, sources);
}

int copy_capture(struct capture_reader *reader, struct capture_writer *writer,
		 const struct seal_opts *opts, struct sealed_stacks *stacks,
		 struct copy_result *result)
{
	const struct model_opts model = { .info = capture_reader__info(reader) };
	struct copier copier = { reader, writer, result, .stacks = stacks };
	int err = stacks->renamer ? 0 : long_waits__find(&copier.long_waits, reader);

	if (!err)
		err = model__new(&model, &copier.model);
	copier.life_lister = (struct life_lister){ model.info, copier.model };
	if (!err)
		err = life_lister__begin(&copier.life_lister);
	if (!err)
		err = start_namer(&copier, opts);
	if (!err)
		err = start_traced_stacks(&copier);
	if (!err)
		err = copy_names(&copier);
	if (!err)
		err = copy_events(&copier, opts->path);
	if (!err)
		err = add_stacks(&copier);
	if (!err)
		err = life_lister__write(&copier.life_lister, writer);
	if (!err && copier.branch_namer.names.by_kind[NAME_FUNCTION].count)
		err = capture_writer__add_names(writer, &copier.branch_namer.names);
	if (!err && copier.lock_namer.count)
		err = capture_writer__add_names(writer, &copier.lock_namer.names);
	if (!err)
		result->files_over_limit = binaries__count_over_limit(copier.branch_namer.binaries);

	model__delete(copier.model);
	lock_namer__clear(&copier.lock_namer);
	namer__delete(copier.namer);
	branch_namer__clear(&copier.branch_namer);
	traced_stacks__clear(&copier.traced);
	long_waits__clear(&copier.long_waits);
	vec__free(&copier.life_lister.lives);
	vec__free(&copier.addresses);
	strbuf__free(&copier.checkpoint);
	return err;
}
