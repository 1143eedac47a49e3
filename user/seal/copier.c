#include "seal/copier.h"

#include <errno.h>

#include "base/log.h"
#include "base/units.h"
#include "model/checkpoint.h"
#include "seal/branch_namer.h"
#include "seal/lock_namer.h"
#include "seal/long_waits.h"
#include "seal/namer.h"
#include "seal/progress.h"

struct copier {
	struct capture_reader *reader;
	struct capture_writer *writer;
	struct copy_result *result;
	struct model *model;
	struct strbuf checkpoint;
	uint64_t copied; /* events of the input, without loss events */

	struct binaries *own_binaries;
	struct stack_table *stacks;
	struct namer *namer;
	struct branch_namer branch_namer;
	struct lock_namer lock_namer;
	struct long_waits long_waits;
};

static int add_checkpoint(struct copier *copier)
{
	struct strbuf *checkpoint = &copier->checkpoint;

	checkpoint->size = 0;
	return model__save(copier->model, checkpoint) ?:
		       capture_writer__add_checkpoint(copier->writer, checkpoint->data,
						      checkpoint->size);
}

/* The model catches up with the writer at each checkpoint, and at the end. */
static int copy_run(struct copier *copier, const struct event *events, size_t count)
{
	struct capture_stream *stream = capture_writer__stream(copier->writer, 0);
	size_t applied = 0;
	int err = 0;

	for (size_t i = 0; !err && i < count; i++) {
		err = capture_stream__add(stream, &events[i]);
		if (err || !capture_writer__wants_checkpoint(copier->writer))
			continue;
		err = model__apply(copier->model, events + applied, i + 1 - applied) ?:
			      add_checkpoint(copier);
		applied = i + 1;
	}
	return err ?: model__apply(copier->model, events + applied, count - applied);
}

static int copy_raw_stack(struct copier *copier, const struct event *raw)
{
	struct event named;
	uint32_t number;
	int err;

	if (!long_waits__keeps(&copier->long_waits, raw)) {
		copier->result->dropped++;
		return 0;
	}
	err = namer__name(copier->namer, raw, model__task(copier->model, raw->task), &number);
	if (err)
		return err;
	copier->result->stacks[stack_table__stack(copier->stacks, number)->ended]++;
	named = event__with_stack(raw, number);
	return copy_run(copier, &named, 1);
}

static int copy_branch(struct copier *copier, struct event event)
{
	return branch_namer__name(&copier->branch_namer, model__task(copier->model, event.task), &event.branch) ?:
		       copy_run(copier, &event, 1);
}

static int copy_subject(struct copier *copier, struct event event)
{
	return lock_namer__name(&copier->lock_namer, model__task(copier->model, event.task), &event.subject) ?:
		       copy_run(copier, &event, 1);
}

static int copy_with_names(struct copier *copier, const struct event *event)
{
	if (event->type == EV_SUBJECT)
		return copy_subject(copier, *event);
	return event->type == EV_BRANCH ? copy_branch(copier, *event) :
					  copy_raw_stack(copier, event);
}

static int copy_batch(struct copier *copier, const struct event *events, size_t count)
{
	size_t start = 0;
	int err = 0;

	for (size_t i = 0; !err && i < count; i++) {
		copier->copied += events[i].type != EV_LOSS;
		if (events[i].type != EV_RAW_STACK && !branch__needs_names(&events[i]) &&
		    !subject__needs_name(&events[i]))
			continue;
		err = copy_run(copier, events + start, i - start);
		err = err ?: copy_with_names(copier, &events[i]);
		start = i + 1;
	}
	return err ?: copy_run(copier, events + start, count - start);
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
	progress__clear(&progress);
	if (!err && copier->copied != total)
		return log_error(
			-ENOTSUP,
			"%s holds %s events of types that this weft does not know. Seal it with a newer weft.",
			path, format_count(total - copier->copied).text);
	return err;
}

/* The kernel's addresses are a secret of the recorded machine, and the vDSO has served. */
static int copy_names(const struct copier *copier)
{
	struct names borrowed = *capture_reader__names(copier->reader);

	borrowed.by_kind[NAME_KERNEL] = (struct hashmap){ 0 };
	borrowed.by_kind[NAME_IMAGE] = (struct hashmap){ 0 };
	return capture_writer__add_names(copier->writer, &borrowed);
}

static int start_namer(struct copier *copier, const struct seal_opts *opts)
{
	const struct binaries_opts search = { opts->sysroot, opts->debug_dirs };
	const int err = opts->binaries ? 0 : binaries__new(&search, &copier->own_binaries);
	const struct namer_opts namer = {
		.info = capture_reader__info(copier->reader),
		.names = capture_reader__names(copier->reader),
		.binaries = opts->binaries ?: copier->own_binaries,
		.table = copier->stacks,
		.sysroot = opts->sysroot,
		.lines = opts->lines,
	};

	if (err)
		return err;
	binaries__use_names(namer.binaries, namer.names);
	copier->branch_namer.binaries = namer.binaries;
	copier->lock_namer.binaries = namer.binaries;
	return namer__new(&namer, &copier->namer);
}

static int add_stacks(const struct copier *copier)
{
	const struct names *sources = namer__sources(copier->namer);
	const int err = capture_writer__add_stacks(copier->writer, copier->stacks);

	if (err || !sources->by_kind[NAME_SYMBOLS].count)
		return err;
	return capture_writer__add_names(copier->writer, sources);
}

int copy_capture(struct capture_reader *reader, struct capture_writer *writer,
		 const struct seal_opts *opts, struct copy_result *result)
{
	const struct model_opts model = { .info = capture_reader__info(reader) };
	struct copier copier = { reader, writer, result };
	/* A sealed file that was cut short may have its table already. */
	int err = capture_reader__load_stacks(reader, &copier.stacks);

	err = err ?: long_waits__find(&copier.long_waits, reader);
	err = err ?: start_namer(&copier, opts);
	err = err ?: model__new(&model, &copier.model);
	err = err ?: copy_names(&copier);
	err = err ?: copy_events(&copier, opts->path);
	err = err ?: add_stacks(&copier);
	if (!err && copier.branch_namer.names.by_kind[NAME_FUNCTION].count)
		err = capture_writer__add_names(writer, &copier.branch_namer.names);
	if (!err && copier.lock_namer.count)
		err = capture_writer__add_names(writer, &copier.lock_namer.names);

	model__delete(copier.model);
	lock_namer__clear(&copier.lock_namer);
	namer__delete(copier.namer);
	branch_namer__clear(&copier.branch_namer);
	binaries__delete(copier.own_binaries);
	long_waits__clear(&copier.long_waits);
	stack_table__delete(copier.stacks);
	strbuf__free(&copier.checkpoint);
	return err;
}
