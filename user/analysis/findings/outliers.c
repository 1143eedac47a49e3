#include "analysis/findings/outliers.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "analysis/findings/lead_in.h"
#include "analysis/findings/lock_waits.h"
#include "analysis/findings/short_lives.h"
#include "analysis/why/turns.h"
#include "base/escape.h"
#include "base/log.h"
#include "base/units.h"
#include "query/kindred_syscalls.h"

/* One pause makes a long span of many threads, so more are kept than will be shown. */
#define SPARE_CANDIDATES(count) (7 * (count) + 32)

struct candidate {
	struct path_query query;
	struct operation idle;
	bool by_design; /* the own doing of a thread that only time wakes */
	char *arguments;
	const struct short_life *life; /* that it is; or NULL */
};

struct finder {
	struct outliers *outliers;
	struct replay *replay;
	uint64_t off_thread; /* calls of goroutines, which no one thread's time explains */
	struct habit_book book;
	struct lock_waits locks;
	struct short_lives lives;
	bool has_workers;		  /* threads that others wake */
	VEC(struct candidate) candidates; /* the slowest first */
	size_t room;
	struct histogram all;
	uint64_t partial_ns; /* the most that was seen of a call whose start was not */
	const char *kin; /* the syscall that is most like the one asked for, until that is seen */
	size_t kinship;
};

static bool looks_at(const struct finder *finder, const struct task *task)
{
	return replay__selects(finder->replay, task->id) &&
	       (finder->replay->filtered || (task->scope == SCOPE_TARGET && !task->kthread));
}

static int learn_event(void *ctx, const struct event *event, const struct task *task)
{
	return lock_waits__add_event(&((struct finder *)ctx)->locks, task, event);
}

static int learn_span(void *ctx, const struct task *task, const struct span *span)
{
	struct finder *finder = ctx;

	if (span->waker && short_lives__add_span(&finder->lives, task, span))
		return -ENOMEM;
	return lock_waits__add_span(&finder->locks, task, span);
}

static int learn_call(void *ctx, const struct task *task, const struct mode_span *span)
{
	struct finder *finder = ctx;

	return span->kind == MODE_SYSCALL ? lock_waits__add_call(&finder->locks, task, span) : 0;
}

/* The other threads were only followed for the locks that they hand over. */
static int judge(void *ctx, const struct task *task)
{
	struct finder *finder = ctx;
	const struct habits *habits;

	lock_waits__forget(&finder->locks, task->id);
	if (!looks_at(finder, task))
		habit_book__forget(&finder->book, task->id);
	habits = habit_book__judge(&finder->book, task);
	finder->has_workers |= habits && habits->duty == DUTY_ANSWERS;
	if (habits && habits->duty == DUTY_WORK && habits->home)
		finder->has_workers |= habits->home->by_task > 2;
	return short_lives__add_task(&finder->lives, task, habits, looks_at(finder, task));
}

static bool ranks_below(const struct candidate *a, const struct candidate *b)
{
	if (a->by_design != b->by_design)
		return a->by_design;
	return a->query.to_ns - a->query.from_ns < b->query.to_ns - b->query.from_ns;
}

/* Takes its arguments. */
static int offer(struct finder *finder, const struct candidate *candidate)
{
	size_t at = finder->candidates.count;

	finder->outliers->spans++;
	if (vec__reserve(&finder->candidates, 1)) {
		free(candidate->arguments);
		return -ENOMEM;
	}
	for (; at && ranks_below(&finder->candidates.items[at - 1], candidate); at--)
		finder->candidates.items[at] = finder->candidates.items[at - 1];
	finder->candidates.items[at] = *candidate;
	if (finder->candidates.count < finder->room)
		finder->candidates.count++;
	else
		free(finder->candidates.items[finder->room].arguments);
	return 0;
}

/* Time alone wakes the thread; or it answers nobody, and goes round in short sleeps. */
static bool is_by_design(const struct habits *habits, const struct turn *turn)
{
	const enum turn_part part = turn__main_part(turn);

	if (habits->duty == DUTY_HOUSEKEEPING)
		return part != PART_HELD;
	return !habits->outputs && part == PART_SLEEP && !turn->waker &&
	       turn->wait_ns * 4 < turn__ns(turn);
}

/* A thread's start and its end are no turns, unless it is seen to be held up in them. */
static int offer_turn(void *ctx, const struct task *task, const struct habits *habits,
		      const struct turn *turn)
{
	struct finder *finder = ctx;

	if (!turn->whole && !turn__is_stuck(turn))
		return 0;
	return offer(finder,
		     &(struct candidate){ { task->id, turn->from_ns, turn->to_ns },
					  turn->idle,
					  finder->has_workers && is_by_design(habits, turn) });
}

/* Beside a server, such processes are its clients and its scripts, and come after its turns. */
static int offer_lives(struct finder *finder)
{
	int err = short_lives__finish(&finder->lives);

	finder->outliers->lives = finder->lives.all.count;
	vec__for_each(&finder->lives.all, life) {
		const struct candidate candidate = { { life->task, life->from_ns, life->to_ns },
						     { SYSCALL_NONE },
						     finder->lives.servers.count != 0,
						     .life = life };

		err = err ?: offer(finder, &candidate);
	}
	return err;
}

static int offer_call(struct finder *finder, const struct task *task, bool began, uint64_t from_ns,
		      uint64_t to_ns, const char *arguments)
{
	struct candidate candidate = { { task->id, from_ns, to_ns }, { SYSCALL_NONE } };

	if (!began) {
		finder->partial_ns = MAX(finder->partial_ns, to_ns - from_ns);
		return 0;
	}
	if (from_ns == to_ns)
		return 0;
	if (histogram__add(&finder->all, to_ns - from_ns))
		return -ENOMEM;
	if (arguments && !(candidate.arguments = strdup(arguments)))
		return -ENOMEM;
	return offer(finder, &candidate);
}

static void look_for_kin(struct finder *finder, uint32_t syscall)
{
	const char *name = names__find(finder->replay->names, NAME_SYSCALL, syscall);
	const size_t kinship = name && name != finder->kin && !finder->outliers->spans ?
				       syscall_kinship(finder->outliers->opts->syscall, name) :
				       0;

	if (kinship && (!finder->kin || kinship < finder->kinship)) {
		finder->kin = name;
		finder->kinship = kinship;
	}
}

static int on_syscall(void *ctx, const struct task *task, const struct mode_span *span)
{
	struct finder *finder = ctx;
	struct short_text spare;

	if (span->kind != MODE_SYSCALL || span->cut_by_loss || !looks_at(finder, task))
		return 0;
	if (fnmatch(finder->outliers->opts->syscall,
		    number_label(finder->replay->names, NAME_SYSCALL, span->number, &spare), 0)) {
		look_for_kin(finder, span->number);
		return 0;
	}
	return offer_call(finder, task, span->began, span->start_ns, span->end_ns, NULL);
}

static int on_call(void *ctx, const struct task *task, const struct call_span *span)
{
	struct finder *finder = ctx;
	const char *name = names__find(finder->replay->names, NAME_FUNCTION, span->function);

	if (!name || !looks_at(finder, task) || fnmatch(finder->outliers->opts->function, name, 0))
		return 0;
	finder->outliers->unfinished += span->unfinished;
	finder->off_thread += span->goroutine != 0;
	if (span->cut || span->end_unseen || span->goroutine)
		return 0;
	return offer_call(finder, task, span->began, span->start_ns, span->end_ns, span->arguments);
}

static int collect(struct finder *finder)
{
	static const struct model_observer learner = { .event = learn_event,
						       .task_span = learn_span,
						       .mode_span = learn_call,
						       .glimpse = learn_call,
						       .task_done = judge };
	static const struct model_observer syscalls = { .mode_span = on_syscall };
	static const struct model_observer calls = { .call_span = on_call };
	const struct outlier_opts *opts = finder->outliers->opts;
	struct replay *replay = finder->replay;
	int err;

	if (outliers__are_calls(finder->outliers))
		return replay__run(replay, opts->syscall ? &syscalls : &calls, finder);
	finder->room += SPARE_CANDIDATES(opts->count);
	err = replay__load_stacks(replay) ?: lead_in__learn(replay, &finder->book);
	if (!err)
		err = replay__run_part(replay, replay->from_ns,
				       replay->opts->to.text ? replay->to_ns : 0, &learner, finder);
	if (!err)
		err = offer_lives(finder);
	if (err)
		return err;
	return turns__cut(replay, replay->from_ns, &finder->book, offer_turn, finder);
}

static void mention_partial_call(const struct finder *finder)
{
	const struct candidate *slowest = finder->candidates.items;

	if (finder->partial_ns > (slowest ? slowest->query.to_ns - slowest->query.from_ns : 0))
		log_warning("a call that lasted %s or more is left out: its start was not seen",
			    format_duration(finder->partial_ns).text);
}

static int report_none(const struct finder *finder)
{
	const struct outlier_opts *opts = finder->outliers->opts;

	if (finder->partial_ns)
		return log_error(
			-ENODATA,
			"no other call matches. Without --slowest, --syscall and --function, 'weft why' explains what was seen of it");
	if (finder->outliers->unfinished)
		return log_error(
			-ENODATA,
			"no span that matches '%s' is seen to end in this range; 'weft calls --trace' shows where they begin",
			opts->function);
	if (opts->function)
		return log_error(
			-ENODATA,
			"no traced call in this range matches '%s'; 'weft calls' lists them",
			opts->function);
	if (opts->syscall && capture_info__is_light(finder->replay->info))
		return log_error(
			-ENODATA,
			"this capture has no whole syscalls. Leave out --syscall, or record without --light");
	if (finder->kin)
		return log_error(
			-ENODATA,
			"no syscall in this range matches '%s'. Did you mean --syscall %s?",
			opts->syscall, finder->kin);
	if (opts->syscall)
		return log_error(
			-ENODATA,
			"no syscall in this range matches '%s'; 'weft report --by syscall' lists them",
			opts->syscall);
	return log_error(
		-ENODATA,
		"no thread in this range is busy between two idle waits. Try --syscall or --function, or leave out --slowest");
}

static bool is_same_cause(const struct cause_key *a, const struct cause_key *b)
{
	return a->kind == b->kind && operation__equals(&a->operation, &b->operation) &&
	       restraint__equals(a->restraint, b->restraint) && a->runs == b->runs &&
	       a->user_path == b->user_path && a->device == b->device && a->context == b->context &&
	       a->number == b->number && !strcmp(a->name, b->name) &&
	       !strcmp(a->other_name, b->other_name);
}

/* Whether most of the shorter lies within the longer, which is another thread's. */
static bool lies_within(const struct path_query *shorter, const struct path_query *longer)
{
	const uint64_t from_ns = MAX(shorter->from_ns, longer->from_ns);
	const uint64_t to_ns = MIN(shorter->to_ns, longer->to_ns);

	return shorter->subject != longer->subject && to_ns > from_ns &&
	       (to_ns - from_ns) * 2 > shorter->to_ns - shorter->from_ns;
}

/* Two threads that are slow by their own work are two events, even at the same time. */
static bool is_same_event(const struct outlier *slower, const struct outlier *outlier)
{
	const struct cause *first = outlier__cause(slower), *second = outlier__cause(outlier);

	return lies_within(&outlier->query, &slower->query) &&
	       (first->waiters.top || first->key.restraint.kind) &&
	       first->key.kind == second->key.kind &&
	       names_are_alike(first->key.name, second->key.name);
}

static bool may_join_any(const struct outliers *outliers, const struct candidate *candidate)
{
	vec__for_each(&outliers->slowest, slower) {
		if (lies_within(&candidate->query, &slower->query))
			return true;
	}
	return false;
}

/* Returns whether it is no more than part of an event that a slower one stands for. */
static bool find_company(struct outliers *outliers, struct outlier *outlier)
{
	vec__for_each(&outliers->slowest, slower) {
		if (!outliers__are_calls(outliers) && is_same_event(slower, outlier)) {
			slower->spans++;
			return true;
		}
		if (is_same_cause(&outlier__cause(slower)->key, &outlier__cause(outlier)->key))
			outlier->group = slower->group;
	}
	return false;
}

static int explain(struct finder *finder, struct candidate *candidate)
{
	struct outliers *outliers = finder->outliers;
	struct habits *habits = hashmap__find(&finder->book.threads, candidate->query.subject);
	struct outlier outlier = { candidate->query, .idle = candidate->idle, .spans = 1 };
	const bool full = outliers->slowest.count == outliers->opts->count;
	int err;

	if (full && !may_join_any(outliers, candidate))
		return 0;
	err = explanation__make(&outlier.explanation, finder->replay, &candidate->query);
	if (!err)
		err = vec__reserve(&outliers->slowest, 1);
	if (err || find_company(outliers, &outlier) || full) {
		explanation__clear(&outlier.explanation);
		return err;
	}
	outlier.is_life = candidate->life;
	outlier.median_ns =
		candidate->life ? short_lives__median(&finder->lives, candidate->life) :
				  histogram__percentile(habits ? &habits->turns : &finder->all, 50);
	outlier.arguments = candidate->arguments;
	candidate->arguments = NULL;
	outlier.group = outlier.group ?: ++outliers->groups;
	outliers->slowest.items[outliers->slowest.count++] = outlier;
	return 0;
}

int outliers__find(struct outliers *outliers, struct replay *replay,
		   const struct outlier_opts *opts)
{
	struct finder finder = { outliers, replay, .lives = { replay }, .room = opts->count };
	int err;

	*outliers = (struct outliers){ opts, replay };
	habit_book__init(&finder.book, replay);
	finder.locks = (struct lock_waits){ replay, &finder.book };
	err = path__require_sched(replay);
	if (!err)
		err = replay__select(replay);
	if (!err)
		err = collect(&finder);
	if (!err)
		mention_partial_call(&finder);
	if (!err && finder.off_thread)
		log_warning(
			"left out: %s whose goroutine left its thread. 'weft calls --slowest' has the command for each",
			format_counted(finder.off_thread, "call").text);
	if (!err && !outliers->spans)
		err = report_none(&finder);
	vec__for_each(&finder.candidates, candidate) {
		if (!err)
			err = explain(&finder, candidate);
		free(candidate->arguments);
	}
	vec__free(&finder.candidates);
	lock_waits__clear(&finder.locks);
	short_lives__clear(&finder.lives);
	habit_book__clear(&finder.book);
	histogram__clear(&finder.all);
	return err;
}

void outliers__clear(struct outliers *outliers)
{
	vec__for_each(&outliers->slowest, outlier) {
		explanation__clear(&outlier->explanation);
		free(outlier->arguments);
	}
	vec__free(&outliers->slowest);
}

static void add_time(const struct replay *replay, uint64_t time_ns, struct strbuf *out)
{
	if (replay->opts->wall_clock)
		replay__add_time(replay, time_ns, out);
	else
		strbuf__printf(out, "@%" PRIu64, time_ns);
}

void outlier__command(const struct outlier *outlier, struct strbuf *out)
{
	const struct replay *replay = outlier->explanation.path.replay;
	const struct path_query *query = &outlier->query;

	strbuf__printf(out, "weft why --task %u --from ", query->subject);
	add_time(replay, query->from_ns, out);
	strbuf__puts(out, " --to ");
	add_time(replay, query->to_ns, out);
	strbuf__putc(out, ' ');
	escape__shell_path(out, replay->capture->path);
}

static const struct column columns[] = {
	{ "start_ns", "START", VALUE_TIME },
	{ "end_ns", NULL, VALUE_TIME },
	{ "total_ns", "TIME", VALUE_DURATION },
	{ "median_ns", "MEDIAN", VALUE_DURATION },
	TASK_LABEL_COLUMNS,
	{ "idle_syscall", NULL, VALUE_TEXT },
	{ "idle_subject", NULL, VALUE_TEXT },
	{ "group", "GROUP", VALUE_NUMBER },
	{ "cause", "CAUSE", VALUE_TEXT },
	{ "cause_ns", NULL, VALUE_DURATION },
	{ "cause_comm", NULL, VALUE_TEXT },
	{ "other_comm", NULL, VALUE_TEXT },
	{ "syscall", NULL, VALUE_TEXT },
	{ "subject", NULL, VALUE_TEXT },
	{ "command", NULL, VALUE_TEXT },
	{ "spans", NULL, VALUE_COUNT },
	{ "title", NULL, VALUE_TEXT },
	{ "cause_title", NULL, VALUE_TEXT },
	{ "restraint", NULL, VALUE_TEXT },
	{ "imposed_by", NULL, VALUE_TEXT },
	{ "arguments", NULL, VALUE_TEXT },
	{ "name", NULL, VALUE_TEXT },
	{ "whole_life", NULL, VALUE_BOOL },
};
static const struct table table = { TABLE("slowest", columns) };

static int emit(const struct outlier *outlier, const char *command, struct sink *sink)
{
	const struct names *names = outlier->explanation.path.replay->names;
	const struct cause *cause = outlier__cause(outlier);
	const struct path_task *who = explanation__task(&outlier->explanation, cause->tasks.top);
	struct short_text spare[4];
	const struct cell cells[] = {
		cell__number(outlier->query.from_ns),
		cell__number(outlier->query.to_ns),
		cell__number(outlier__ns(outlier)),
		cell__unless(outlier->median_ns, 0),
		TASK_LABEL_CELLS(&outlier->explanation.subject->label),
		cell__text(syscall_label(names, outlier->idle.syscall, &spare[0])),
		cell__text(subject_label(names, &outlier->idle.subject, &spare[1])),
		cell__number(outlier->group),
		cell__text(cause_kind__name(cause->key.kind)),
		cell__number(cause->total_ns),
		path_task__comm_cell(who),
		path_task__comm_cell(explanation__task(&outlier->explanation, cause->others.top)),
		cell__text(syscall_label(names, cause->key.operation.syscall, &spare[2])),
		cell__text(subject_label(names, &cause->key.operation.subject, &spare[3])),
		cell__text(command),
		cell__number(outlier->spans),
		path_task__title_cell(outlier->explanation.subject),
		path_task__title_cell(who),
		RESTRAINT_CELLS(names, &cause->key.restraint),
		cell__text(outlier->arguments),
		cell__text(outlier->explanation.subject->name),
		cell__number(outlier->is_life),
	};

	return sink__row(sink, cells);
}

int outliers__tabulate(const struct outliers *outliers, struct sink *sink)
{
	struct strbuf command = { 0 };
	int err = sink__begin(sink, &table);

	vec__for_each(&outliers->slowest, outlier) {
		command.size = 0;
		outlier__command(outlier, &command);
		if (!err)
			err = command.err;
		if (!err)
			err = emit(outlier, strbuf__text(&command), sink);
	}
	strbuf__free(&command);
	if (err)
		return err;
	return sink__end(sink);
}
