#include "analysis/replay.h"

#include <errno.h>
#include <inttypes.h>

#include "analysis/labels.h"
#include "base/log.h"
#include "base/units.h"
#include "model/checkpoint.h"

int replay__resolve(const struct replay *replay, const char *option, const struct time_arg *time,
		    uint64_t *ns)
{
	const uint64_t start = replay->info->start_ns, end = replay->info->end_ns;
	const uint64_t offset = time->absolute ? time->ns - start : time->ns;

	if (!time->text)
		return 0;
	if ((time->absolute && time->ns < start) || offset > end - start)
		return log_error(-ERANGE,
				 "%s %s is outside the capture, which lasts %" PRIu64 ".%09" PRIu64
				 "s, from @%" PRIu64 " to @%" PRIu64,
				 option, time->text, (end - start) / NSEC_PER_SEC,
				 (end - start) % NSEC_PER_SEC, start, end);
	*ns = start + offset;
	return 0;
}

static int resolve_range(struct replay *replay)
{
	const struct time_arg *from = &replay->opts->from, *to = &replay->opts->to;
	int err;

	replay->from_ns = replay->info->start_ns;
	replay->to_ns = replay->info->end_ns;
	err = replay__resolve(replay, "--from", from, &replay->from_ns) ?:
		      replay__resolve(replay, "--to", to, &replay->to_ns);
	if (!err && (from->text || to->text) && replay->from_ns >= replay->to_ns)
		return log_error(-EDOM, "the range is empty: --from (%s) must be before --to (%s)",
				 from->text ?: "the capture's start",
				 to->text ?: "the capture's end");
	return err;
}

int replay__open(struct replay *replay, const struct replay_opts *opts)
{
	int err;

	*replay = (struct replay){ .opts = opts,
				   .filtered = !task_filter__is_empty(&opts->filter) };
	err = opts->verify ? capture_reader__open(opts->path, &replay->reader) :
			     capture_reader__open_lazily(opts->path, &replay->reader);
	if (err)
		return err;
	replay->info = capture_reader__info(replay->reader);
	replay->totals = capture_reader__totals(replay->reader);
	replay->names = capture_reader__names(replay->reader);
	err = resolve_range(replay);
	if (err)
		replay__close(replay);
	return err;
}

void replay__close(struct replay *replay)
{
	hashmap__clear(&replay->selected, NULL);
	capture_reader__close(replay->reader);
	replay->reader = NULL;
	stack_table__delete(replay->stacks);
	replay->stacks = NULL;
}

int replay__load_stacks(struct replay *replay)
{
	return replay->stacks ? 0 : capture_reader__load_stacks(replay->reader, &replay->stacks);
}

static int feed(struct capture_reader *reader, struct model *model)
{
	const struct event *events;
	int status = 0;

	while (!status) {
		const ssize_t count = capture_reader__read(reader, &events);

		if (count <= 0)
			return (int)count;
		status = model__apply(model, events, (size_t)count);
	}
	return MIN(status, 0);
}

size_t replay__checkpoints(const struct replay *replay)
{
	return capture_reader__checkpoints(replay->reader);
}

uint64_t replay__checkpoint_time(const struct replay *replay, size_t index)
{
	return capture_reader__checkpoint_time(replay->reader, index);
}

size_t replay__checkpoints_until(const struct replay *replay, uint64_t time_ns)
{
	size_t low = 0, high = replay__checkpoints(replay);

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (replay__checkpoint_time(replay, middle) <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int restore(struct replay *replay, size_t index, const struct model_opts *opts,
		   struct model **model)
{
	char *checkpoint;
	size_t size;
	int err = capture_reader__seek(replay->reader, index, &checkpoint, &size);

	if (!err)
		err = model__restore(opts, checkpoint, size, model);
	free(checkpoint);
	return err;
}

/* Makes a model, and takes the reader to the events that it needs next. */
static int start_model(struct replay *replay, const struct model_opts *opts, struct model **model)
{
	const size_t usable = replay__checkpoints_until(replay, opts->from_ns);
	int err = 0;

	for (size_t left = usable; left && err != -ENOTSUP; left--) {
		err = restore(replay, left - 1, opts, model);
		if (err != -EBADMSG && err != -ENOTSUP)
			return err;
		if (!replay->passed_checkpoint)
			log_info("%s has a checkpoint that is %s; replaying from further back",
				 replay->opts->path,
				 err == -ENOTSUP ? "of another version of weft" : "damaged");
		replay->passed_checkpoint = true;
	}
	err = usable || replay->rewind ? capture_reader__rewind(replay->reader) : 0;
	return err ?: model__new(opts, model);
}

/* A replay of part of the capture. It ends in look, if there is one, with all its spans open. */
struct pass {
	uint64_t from_ns, to_ns;
	const struct model_observer *observer;
	int (*look)(void *ctx, const struct model *model);
	void *ctx;
	const struct watcher *second; /* or NULL */
};

static int run_pass(struct replay *replay, const struct pass *pass)
{
	const struct model_opts opts = { replay->info, pass->from_ns, pass->to_ns };
	struct model *model = NULL;
	int err = start_model(replay, &opts, &model);

	if (err)
		return err;
	replay->rewind = true;
	replay->model = model;
	err = pass->observer ? model__observe(model, pass->observer, pass->ctx) : 0;
	if (!err && pass->second)
		err = model__observe(model, pass->second->observer, pass->second->ctx);
	err = err ?: feed(replay->reader, model);
	if (!err)
		err = pass->look ? pass->look(pass->ctx, model) : model__finish(model);
	replay->has_loss = model__has_loss(model);
	replay->lost_only_stacks = model__lost_only_stacks(model);
	replay->lost = model__lost(model);
	replay->model = NULL;
	model__delete(model);
	return err;
}

int replay__run_part(struct replay *replay, uint64_t from_ns, uint64_t to_ns,
		     const struct model_observer *observer, void *ctx)
{
	return run_pass(replay, &(struct pass){ from_ns, to_ns, observer, .ctx = ctx });
}

static int run_range(struct replay *replay, struct watcher first, const struct watcher *second)
{
	return run_pass(replay,
			&(struct pass){ replay->from_ns, replay->opts->to.text ? replay->to_ns : 0,
					first.observer, .ctx = first.ctx, .second = second });
}

static void warn_of_pass(const struct replay *replay)
{
	if (replay->lost_only_stacks)
		log_warning(
			"lost %s stack%s or mapping%s in this range: some stacks are missing, but all times are exact",
			replay->lost ? format_count(replay->lost).text : "some",
			plural(replay->lost), plural(replay->lost));
	else if (replay->has_loss)
		log_warning("lost %s event%s in this range: counts may be low, and the time that "
			    "is in doubt is unknown",
			    replay->lost ? format_count(replay->lost).text : "some",
			    plural(replay->lost));
	if (replay->filtered && !replay->matched)
		log_warning("no task in this range matches the filter; 'weft ps' lists the tasks");
}

int replay__run_both(struct replay *replay, struct watcher first, const struct watcher *second)
{
	const int err = run_range(replay, first, second);

	if (!err && !replay->warned) {
		warn_of_pass(replay);
		replay->warned = true;
	}
	return err;
}

int replay__run(struct replay *replay, const struct model_observer *observer, void *ctx)
{
	return replay__run_both(replay, (struct watcher){ observer, ctx }, NULL);
}

int replay__inspect(struct replay *replay, uint64_t time_ns,
		    int (*look)(void *ctx, const struct model *model), void *ctx)
{
	const int err = run_pass(replay, &(struct pass){ time_ns, time_ns + 1, NULL, look, ctx });

	if (!err)
		warn_of_pass(replay);
	return err;
}

static bool passes(struct replay *replay, const struct task *task)
{
	const bool matches = task_filter__matches(&replay->opts->filter, task);

	replay->matched |= matches;
	return matches;
}

bool replay__gives_row(struct replay *replay, const struct task *task)
{
	return task->scope != SCOPE_STRANGER && passes(replay, task);
}

static int select_task(void *ctx, const struct task *task)
{
	struct replay *replay = ctx;

	/* A set: any value but NULL will do. */
	return passes(replay, task) ? hashmap__set(&replay->selected, task->id, replay) : 0;
}

int replay__select(struct replay *replay)
{
	static const struct model_observer selector = { .task_done = select_task };

	return replay->filtered ? run_range(replay, (struct watcher){ &selector, replay }, NULL) :
				  0;
}

void replay__drop_filter(struct replay *replay)
{
	if (replay->filtered)
		log_warning(
			"--pid, --tid, --task and --comm choose tasks, and do not change this table");
	replay->filtered = false;
}

void replay__expect(const struct replay *replay, enum family family)
{
	if (!(replay->info->families & family))
		log_warning("this capture has no %s events; record with '-e %s' among the families",
			    family__name(family), family__name(family));
}
