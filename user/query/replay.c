#include "query/replay.h"

#include <errno.h>
#include <inttypes.h>

#include "base/log.h"
#include "base/wall_clock.h"
#include "model/persistence/checkpoint.h"
#include "query/command_names.h"
#include "query/labels.h"
#include "query/readable.h"
#include "query/waypoints.h"

static int require_wall_clock(const struct replay *replay, const char *option)
{
	if (replay->info->wall_ns && replay->info->wall_ns != INFO_UNKNOWN)
		return 0;
	return log_error(-ERANGE, "%s: %s does not say at what time of day it was recorded", option,
			 replay->capture->path);
}

static int resolve_wall_clock(const struct replay *replay, const char *option, const char *text,
			      uint64_t *ns)
{
	const struct capture_info *info = replay->info;
	const uint64_t first = info->wall_ns, last = first + (info->end_ns - info->start_ns);
	const int err = require_wall_clock(replay, option);
	uint64_t wall_ns;

	if (err)
		return err;
	if (parse_wall_clock(text, first + (last - first) / 2, &wall_ns) || wall_ns < first ||
	    wall_ns > last)
		return log_error(-ERANGE, "%s %s is outside the capture, which lasts from %s to %s",
				 option, text, format_date_time(first).text,
				 format_date_time(last).text);
	*ns = info->start_ns + (wall_ns - first);
	return 0;
}

void replay__add_time(const struct replay *replay, uint64_t time_ns, struct strbuf *out)
{
	if (replay->opts->wall_clock)
		strbuf__puts(out, format_time_of_day(time_ns + replay__wall_offset(replay)).text);
	else
		strbuf__seconds(out, time_ns - replay->info->start_ns);
}

int replay__resolve(const struct replay *replay, const char *option, const struct time_arg *time,
		    uint64_t *ns)
{
	const uint64_t start = replay->info->start_ns, end = replay->info->end_ns;
	const uint64_t offset = time->absolute ? time->ns - start : time->ns;

	if (!time->text)
		return 0;
	if (time->wall_clock)
		return resolve_wall_clock(replay, option, time->text, ns);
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
	err = replay__resolve(replay, "--from", from, &replay->from_ns);
	if (!err)
		err = replay__resolve(replay, "--to", to, &replay->to_ns);
	replay->read = (struct presence){ replay->from_ns, replay->to_ns };
	if (!err && (from->text || to->text) && replay->from_ns >= replay->to_ns)
		return log_error(-EDOM, "the range is empty: --from (%s) must be before --to (%s)",
				 from->text ?: "the capture's start",
				 to->text ?: "the capture's end");
	return err;
}

int replay__begin(struct replay *replay, const struct open_capture *capture,
		  const struct replay_opts *opts)
{
	*replay = (struct replay){
		.opts = opts,
		.capture = capture,
		.info = capture->info,
		.arch = capture->arch,
		.totals = capture->totals,
		.names = capture->names,
		.filtered = !task_filter__is_empty(&opts->filter),
	};
	if (opts->wall_clock && require_wall_clock(replay, "--wall-clock"))
		return -ERANGE;
	return resolve_range(replay);
}

int replay__keep_to_tasks(struct replay *replay)
{
	struct presence tasks;
	const int err = presence__find(&tasks, replay->capture, &replay->opts->filter);

	tasks.from_ns = MAX(tasks.from_ns, replay->from_ns);
	tasks.to_ns = MIN(tasks.to_ns, replay->to_ns);
	if (!err && tasks.from_ns < tasks.to_ns)
		replay->read = tasks;
	return err;
}

void replay__end(struct replay *replay)
{
	hashmap__clear(&replay->selected, NULL);
	stack_table__delete(replay->stacks);
	replay->stacks = NULL;
	command_names__delete(replay->commands);
	replay->commands = NULL;
}

int replay__load_stacks(struct replay *replay)
{
	int err;

	if (replay->stacks)
		return 0;
	err = capture_reader__load_stacks(replay->capture->reader, &replay->stacks);
	if (err || !replay->opts->readable)
		return err;
	return make_stacks_readable(replay->stacks);
}

void replay__translate_stacks(struct replay *replay, struct stack_translator translator)
{
	replay->translator = translator;
}

/* Returns as model__apply() does. */
static int apply_translated(const struct stack_translator *translator, struct model *model,
			    const struct event *events, size_t count)
{
	int status = 0;

	for (size_t i = 0; !status && i < count; i++) {
		struct event event = events[i];

		if (event.type == EV_STACK)
			status = translator->translate(translator->ctx, &event.stack);
		if (!status)
			status = model__apply(model, &event, 1);
	}
	return status;
}

static int feed(const struct replay *replay, struct model *model)
{
	struct capture_reader *reader = replay->capture->reader;
	const struct event *events;
	ssize_t count = 0;
	int status = 0;

	while (!status) {
		count = capture_reader__read(reader, &events);
		if (count <= 0)
			return (int)count;
		if (replay->translator.translate)
			status = apply_translated(&replay->translator, model, events,
						  (size_t)count);
		else
			status = model__apply(model, events, (size_t)count);
		if (!status && replay->maker)
			status = waypoint_maker__pass(replay->maker, reader, model, events,
						      (size_t)count);
	}
	if (status < 0)
		return status;
	while (count > 0 && model__look_ahead(model, events, (size_t)count))
		count = capture_reader__read(reader, &events);
	return (int)MIN(count, 0);
}

static int restore(struct replay *replay, size_t index, const struct model_opts *opts,
		   struct model **model)
{
	char *checkpoint;
	size_t size;
	int err = capture_reader__seek(replay->capture->reader, index, &checkpoint, &size);

	if (!err)
		err = model__restore(opts, checkpoint, size, model);
	free(checkpoint);
	return err;
}

/* The latest at or before a time, unless one of that many checkpoints is as late. */
static const struct waypoint *find_waypoint(const struct open_capture *capture, size_t checkpoints,
					    uint64_t time_ns)
{
	const size_t count = waypoints__until(capture->waypoints, time_ns);
	const struct waypoint *last = count ? capture->waypoints->list.items[count - 1] : NULL;

	if (last && checkpoints &&
	    open_capture__checkpoint_time(capture, checkpoints - 1) >= last->time_ns)
		return NULL;
	return last;
}

/* Makes a model, and takes the reader to the events that it needs next. */
static int start_model(struct replay *replay, const struct model_opts *opts, struct model **model)
{
	/* A checkpoint has the stacks of its sleepers as they are stored. */
	const size_t usable = replay->translator.translate ?
				      0 :
				      open_capture__checkpoints_until(replay->capture,
								      opts->from_ns);
	const struct waypoint *waypoint = find_waypoint(replay->capture, usable, opts->from_ns);
	int err = 0;

	if (waypoint && !replay->translator.translate)
		return waypoint__restore(waypoint, replay->capture->reader, opts, model);
	for (size_t left = usable; left && err != -ENOTSUP; left--) {
		err = restore(replay, left - 1, opts, model);
		if (err != -EBADMSG && err != -ENOTSUP)
			return err;
		if (!replay->passed_checkpoint)
			log_info("%s has a checkpoint that is %s; replaying from further back",
				 replay->capture->path,
				 err == -ENOTSUP ? "of another version of weft" : "damaged");
		replay->passed_checkpoint = true;
	}
	err = capture_reader__rewind(replay->capture->reader);
	if (err)
		return err;
	return model__new(opts, model);
}

/* A replay of part of the capture. It ends in look, if there is one, with all its spans open. */
struct pass {
	uint64_t from_ns, to_ns;
	const struct model_observer *observer;
	int (*look)(void *ctx, const struct model *model);
	void *ctx;
	const struct watcher *second;	/* or NULL */
	struct command_names *commands; /* to add to; or NULL */
};

static int run_pass(struct replay *replay, const struct pass *pass)
{
	const struct model_opts opts = { replay->info, pass->from_ns, pass->to_ns };
	struct model *model = NULL;
	int err = start_model(replay, &opts, &model);

	if (err)
		return err;
	replay->model = model;
	err = pass->observer ? model__observe(model, pass->observer, pass->ctx) : 0;
	if (!err && pass->second)
		err = model__observe(model, pass->second->observer, pass->second->ctx);
	if (!err && pass->commands) {
		const struct watcher namer = command_names__watcher(pass->commands, replay);

		err = model__observe(model, namer.observer, namer.ctx);
	}
	if (!err)
		err = feed(replay, model);
	if (!err)
		err = pass->look ? pass->look(pass->ctx, model) : model__finish(model);
	replay->has_loss = model__has_loss(model);
	replay->lost_only_stacks = model__lost_only_stacks(model);
	replay->lost = model__lost(model);
	replay->lost_ends = model__lost_ends(model);
	replay->model = NULL;
	model__delete(model);
	return err;
}

int replay__run_part(struct replay *replay, uint64_t from_ns, uint64_t to_ns,
		     const struct model_observer *observer, void *ctx)
{
	return run_pass(replay, &(struct pass){ from_ns, to_ns, observer, .ctx = ctx });
}

int replay__run_aside(struct replay *replay, uint64_t from_ns, uint64_t to_ns, struct watcher first,
		      const struct watcher *second)
{
	const struct replay before = *replay;
	const int err = run_pass(replay, &(struct pass){ from_ns, to_ns, first.observer,
							 .ctx = first.ctx, .second = second });

	replay->has_loss = before.has_loss;
	replay->lost_only_stacks = before.lost_only_stacks;
	replay->lost = before.lost;
	replay->lost_ends = before.lost_ends;
	return err;
}

static int run_range(struct replay *replay, struct watcher first, const struct watcher *second)
{
	const bool ends_early = replay->opts->to.text || replay->read.to_ns < replay->to_ns;
	struct pass pass = { replay->read.from_ns, ends_early ? replay->read.to_ns : 0,
			     first.observer, .ctx = first.ctx, .second = second };
	int err;

	if (!replay->wants_commands || replay->commands)
		return run_pass(replay, &pass);
	pass.commands = command_names__new();
	err = pass.commands ? run_pass(replay, &pass) : -ENOMEM;
	if (!err)
		err = command_names__finish(pass.commands);
	if (err)
		command_names__delete(pass.commands);
	else
		replay->commands = pass.commands;
	return err;
}

static void warn_of_pass(const struct replay *replay)
{
	if (replay->lost_only_stacks)
		log_warning(
			"lost %s stack%s or mapping%s in this range: some stacks are missing, but all times are exact",
			replay->lost ? format_count(replay->lost).text : "some",
			plural(replay->lost), plural(replay->lost));
	else if (replay->has_loss && replay__may_have_paused(replay))
		log_warning(MAY_HAVE_PAUSED ": that time is unknown");
	else if (replay->has_loss)
		log_warning("lost %s event%s in this range: counts may be low, and the time that "
			    "is in doubt is unknown",
			    replay->lost ? format_count(replay->lost).text : "some",
			    plural(replay->lost));
	if (capture_info__is_light(replay->info))
		log_info("recorded with --light; a full recording would add %s",
			 capture_info__light_lacks(replay->info));
	if (replay->lost_ends)
		log_warning(
			"the end of %s in this range was not seen: the length of each is unknown",
			format_counted(replay->lost_ends, "disk request").text);
	if (replay->filtered && !replay->matched && replay->former_tid)
		log_warning(
			"the filter matches only until an exec, and here a thread goes by its last name. Try --tid %u",
			replay->former_tid);
	else if (replay->filtered && !replay->matched)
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
	const bool matches = task_filter__matches(&replay->opts->filter, replay->names, task);

	replay->matched |= matches;
	return matches;
}

bool replay__gives_row(struct replay *replay, const struct task *task)
{
	return task->scope != SCOPE_NON_TARGET && passes(replay, task);
}

static int select_task(void *ctx, const struct task *task)
{
	struct replay *replay = ctx;

	/* A set: any value but NULL will do. */
	return passes(replay, task) ? hashmap__set(&replay->selected, task->id, replay) : 0;
}

static int note_former(void *ctx, const struct task *task)
{
	struct replay *replay = ctx;

	if (!replay->former_tid && task_filter__matches(&replay->opts->filter, replay->names, task))
		replay->former_tid = task->tid;
	return 0;
}

int replay__select(struct replay *replay)
{
	static const struct model_observer selector = { .program_done = note_former,
							.task_done = select_task };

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
	if (replay->info->families & family)
		return;
	if (replay->info->imported)
		log_warning("this capture was imported, and has no %s events",
			    family__name(family));
	else if (capture_info__is_light(replay->info) && !(family & (FAMILY_BLOCK | FAMILY_IRQ)))
		log_warning("this capture has no %s events; record without --light",
			    family__name(family));
	else
		log_warning("this capture has no %s events; record with '-e %s' among the families",
			    family__name(family), family__name(family));
}
