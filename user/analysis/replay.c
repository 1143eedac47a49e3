#include "analysis/replay.h"

#include <errno.h>
#include <inttypes.h>

#include "analysis/labels.h"
#include "base/log.h"
#include "base/units.h"

static int resolve(const struct replay *replay, const char *option, const struct time_arg *time,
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
	err = resolve(replay, "--from", from, &replay->from_ns) ?:
		      resolve(replay, "--to", to, &replay->to_ns);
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
	err = capture_reader__open(opts->path, &replay->reader);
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

static int run_pass(struct replay *replay, const struct model_observer *observer, void *ctx)
{
	const struct model_opts opts = {
		.info = replay->info,
		.from_ns = replay->opts->from.text ? replay->from_ns : 0,
		.to_ns = replay->opts->to.text ? replay->to_ns : 0,
	};
	struct model *model;
	int err = replay->rewind ? capture_reader__rewind(replay->reader) : 0;

	err = err ?: model__new(&opts, &model);
	if (err)
		return err;
	replay->rewind = true;
	replay->model = model;
	err = model__observe(model, observer, ctx);
	err = err ?: feed(replay->reader, model);
	err = err ?: model__finish(model);
	replay->has_loss = model__has_loss(model);
	replay->lost = model__lost(model);
	replay->model = NULL;
	model__delete(model);
	return err;
}

int replay__run(struct replay *replay, const struct model_observer *observer, void *ctx)
{
	const int err = run_pass(replay, observer, ctx);

	if (err)
		return err;
	if (replay->has_loss)
		log_warning("lost %s event%s in this range: counts may be low, and the time that "
			    "is in doubt is unknown",
			    replay->lost ? format_count(replay->lost).text : "some",
			    plural(replay->lost));
	if (replay->filtered && !replay->matched)
		log_warning("no task in this range matches the filter; 'weft ps' lists the tasks");
	return 0;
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

	return replay->filtered ? run_pass(replay, &selector, replay) : 0;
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
