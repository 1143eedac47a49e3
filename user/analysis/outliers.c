#include "analysis/outliers.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "base/escape.h"
#include "base/histogram.h"
#include "base/log.h"

struct thread {
	struct tally sleeps; /* by the number of the call */
	bool polls;
	uint64_t busy_since_ns; /* or 0 */
	struct call idle;	/* that it came out of then */
	struct histogram spans;
};

struct finder {
	struct outliers *outliers;
	struct replay *replay;
	struct hashmap threads; /* by serial */
	struct interner calls;
	uint32_t call_count;
	struct histogram all;
};

/* A thread that sleeps in one of these is waiting for work, however briefly. */
static bool is_poll(const struct finder *finder, uint32_t syscall)
{
	static const char *const prefixes[] = { "epoll_wait", "epoll_pwait", "poll",	"ppoll",
						"select",     "_newselect",  "pselect", "accept" };
	const char *name = names__find(finder->replay->names, NAME_SYSCALL, syscall);

	for (size_t i = 0; name && i < ARRAY_SIZE(prefixes); i++) {
		if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
			return true;
	}
	return false;
}

static struct call call_of(const struct task *task, const struct span *span)
{
	return (struct call){ task__syscall(task), span->subject };
}

/* The subject tells a wait for work from a wait for a lock. Returns 0 if memory runs out. */
static uint32_t number_call(struct finder *finder, const struct call *call)
{
	const uint64_t key[] = { call->syscall, call->subject.futex, call->subject.file };
	struct interned *entry = interner__obtain(&finder->calls, key, sizeof(key));

	if (entry && !entry->number)
		entry->number = ++finder->call_count;
	return entry ? entry->number : 0;
}

static bool looks_at(const struct finder *finder, const struct task *task)
{
	return replay__selects(finder->replay, task->id) &&
	       (finder->replay->filtered || (task->scope == SCOPE_TARGET && !task->kthread));
}

static int note_sleep(void *ctx, const struct task *task, const struct span *span)
{
	const struct call call = call_of(task, span);
	struct finder *finder = ctx;
	struct thread *thread;
	uint32_t number;

	if (span->state != STATE_SLEEP || !looks_at(finder, task))
		return 0;
	thread = hashmap__obtain(&finder->threads, task->id, sizeof(*thread));
	number = number_call(finder, &call);
	if (!thread || !number)
		return -ENOMEM;
	thread->polls = thread->polls || is_poll(finder, call.syscall);
	return tally__add(&thread->sleeps, number, span->end_ns - span->start_ns);
}

static int offer(struct finder *finder, struct histogram *peers, const struct outlier *outlier)
{
	struct outliers *outliers = finder->outliers;
	const uint64_t ns = outlier__ns(outlier);
	size_t at = outliers->slowest.count;

	if (!ns)
		return 0;
	outliers->spans++;
	if (histogram__add(peers, ns) || vec__reserve(&outliers->slowest, 1))
		return -ENOMEM;
	for (; at && outlier__ns(&outliers->slowest.items[at - 1]) < ns; at--)
		outliers->slowest.items[at] = outliers->slowest.items[at - 1];
	if (at < outliers->opts->count)
		outliers->slowest.items[at] = *outlier;
	outliers->slowest.count = MIN(outliers->slowest.count + 1, outliers->opts->count);
	return 0;
}

static int go_idle(struct finder *finder, task_id_t id, const struct call *call, uint64_t from_ns,
		   uint64_t to_ns)
{
	struct thread *thread = hashmap__find(&finder->threads, id);
	int err = 0;

	if (thread->busy_since_ns)
		err = offer(finder, &thread->spans,
			    &(struct outlier){ { id, thread->busy_since_ns, from_ns },
					       .idle = thread->idle });
	thread->busy_since_ns = to_ns;
	thread->idle = *call;
	return err;
}

static int cut_at_sleep(void *ctx, const struct task *task, const struct span *span)
{
	struct finder *finder = ctx;
	struct thread *thread = hashmap__find(&finder->threads, task->id);
	const struct call call = call_of(task, span);

	/* It may have been idle meanwhile. */
	if (thread && span->state == STATE_UNKNOWN && model__has_loss(finder->replay->model))
		thread->busy_since_ns = 0;
	if (!thread || span->state != STATE_SLEEP)
		return 0;
	if (thread->polls ? !is_poll(finder, call.syscall) :
			    number_call(finder, &call) != thread->sleeps.top)
		return 0;
	return go_idle(finder, task->id, &call, span->start_ns, span->end_ns);
}

/* A loop that always finds work never sleeps in its poll, but each turn is a span all the same. */
static int cut_at_poll(void *ctx, const struct task *task, const struct mode_span *span)
{
	struct finder *finder = ctx;
	const struct thread *thread = hashmap__find(&finder->threads, task->id);

	if (!thread || !thread->polls || span->kind != MODE_SYSCALL ||
	    thread->busy_since_ns >= span->start_ns || !is_poll(finder, span->number))
		return 0;
	return go_idle(finder, task->id, &(struct call){ span->number, span->subject },
		       span->start_ns, span->end_ns);
}

static int offer_call(struct finder *finder, const struct task *task, uint64_t from_ns,
		      uint64_t to_ns)
{
	return offer(finder, &finder->all,
		     &(struct outlier){ { task->id, from_ns, to_ns },
					.idle.syscall = SYSCALL_NONE });
}

static int on_syscall(void *ctx, const struct task *task, const struct mode_span *span)
{
	struct finder *finder = ctx;
	struct short_text spare;

	if (span->kind != MODE_SYSCALL || !span->began || span->cut_by_loss ||
	    !looks_at(finder, task) ||
	    fnmatch(finder->outliers->opts->syscall,
		    number_label(finder->replay->names, NAME_SYSCALL, span->number, &spare), 0))
		return 0;
	return offer_call(finder, task, span->start_ns, span->end_ns);
}

static int on_call(void *ctx, const struct task *task, const struct call_span *span)
{
	struct finder *finder = ctx;
	const char *name = names__find(finder->replay->names, NAME_FUNCTION, span->function);

	if (!name || !span->began || span->cut || !looks_at(finder, task) ||
	    fnmatch(finder->outliers->opts->function, name, 0))
		return 0;
	return offer_call(finder, task, span->start_ns, span->end_ns);
}

static int collect(struct finder *finder)
{
	static const struct model_observer sleeps = { .task_span = note_sleep };
	static const struct model_observer busy = { .task_span = cut_at_sleep,
						    .mode_span = cut_at_poll };
	static const struct model_observer syscalls = { .mode_span = on_syscall };
	static const struct model_observer calls = { .call_span = on_call };
	const struct outlier_opts *opts = finder->outliers->opts;
	struct replay *replay = finder->replay;
	int err;

	if (outliers__are_calls(finder->outliers))
		return replay__run(replay, opts->syscall ? &syscalls : &calls, finder);
	err = replay__run_part(replay, replay->from_ns, replay->opts->to.text ? replay->to_ns : 0,
			       &sleeps, finder);
	return err ?: replay__run(replay, &busy, finder);
}

static int report_none(const struct outlier_opts *opts)
{
	if (opts->function)
		return log_error(
			-ENODATA,
			"no traced call in this range matches '%s'; 'weft calls' lists them",
			opts->function);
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
	return a->kind == b->kind && a->call.syscall == b->call.syscall &&
	       a->call.subject.futex == b->call.subject.futex &&
	       a->call.subject.file == b->call.subject.file && a->user_path == b->user_path &&
	       a->device == b->device && a->context == b->context && a->number == b->number &&
	       !strcmp(a->comm, b->comm) && !strcmp(a->other_comm, b->other_comm);
}

static int explain(struct finder *finder, struct outlier *outlier)
{
	struct outliers *outliers = finder->outliers;
	struct thread *thread = hashmap__find(&finder->threads, outlier->query.subject);
	const int err = explanation__make(&outlier->explanation, finder->replay, &outlier->query);

	if (err)
		return err;
	outlier->median_ns = histogram__percentile(thread ? &thread->spans : &finder->all, 50);
	for (const struct outlier *slower = outliers->slowest.items; slower < outlier; slower++) {
		if (is_same_cause(&outlier__cause(slower)->key, &outlier__cause(outlier)->key))
			outlier->group = slower->group;
	}
	outlier->group = outlier->group ?: ++outliers->groups;
	return 0;
}

static void thread__delete(void *value)
{
	struct thread *thread = value;

	hashmap__clear(&thread->sleeps.by_key, free);
	histogram__clear(&thread->spans);
	free(thread);
}

int outliers__find(struct outliers *outliers, struct replay *replay,
		   const struct outlier_opts *opts)
{
	struct finder finder = { outliers, replay };
	int err;

	*outliers = (struct outliers){ opts, replay };
	err = path__require_sched(replay) ?: replay__select(replay) ?: collect(&finder);
	if (!err && !outliers->spans)
		err = report_none(opts);
	vec__for_each(&outliers->slowest, outlier)
		err = err ?: explain(&finder, outlier);
	hashmap__clear(&finder.threads, thread__delete);
	interner__clear(&finder.calls);
	histogram__clear(&finder.all);
	return err;
}

void outliers__clear(struct outliers *outliers)
{
	vec__for_each(&outliers->slowest, outlier)
		explanation__clear(&outlier->explanation);
	vec__free(&outliers->slowest);
}

void outlier__command(const struct outlier *outlier, struct strbuf *out)
{
	const struct path_query *query = &outlier->query;

	strbuf__printf(out, "weft why --task %u --from @%" PRIu64 " --to @%" PRIu64 " ",
		       query->subject, query->from_ns, query->to_ns);
	escape__shell_path(out, outlier->explanation.path.replay->opts->path);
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
};
static const struct table table = { TABLE("slowest", columns) };

static int emit(const struct outlier *outlier, const char *command, struct sink *sink)
{
	const struct names *names = outlier->explanation.path.replay->names;
	const struct cause *cause = outlier__cause(outlier);
	struct short_text spare[4];
	const struct cell cells[] = {
		cell__number(outlier->query.from_ns),
		cell__number(outlier->query.to_ns),
		cell__number(outlier__ns(outlier)),
		cell__number(outlier->median_ns),
		TASK_LABEL_CELLS(&outlier->explanation.subject->label),
		cell__text(syscall_label(names, outlier->idle.syscall, &spare[0])),
		cell__text(subject_label(names, &outlier->idle.subject, &spare[1])),
		cell__number(outlier->group),
		cell__text(cause_kind__name(cause->key.kind)),
		cell__number(cause->total_ns),
		cell__text(*cause->key.comm ? cause->key.comm : NULL),
		cell__text(*cause->key.other_comm ? cause->key.other_comm : NULL),
		cell__text(syscall_label(names, cause->key.call.syscall, &spare[2])),
		cell__text(subject_label(names, &cause->key.call.subject, &spare[3])),
		cell__text(command),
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
		err = err ?: command.err ?: emit(outlier, strbuf__text(&command), sink);
	}
	strbuf__free(&command);
	return err ?: sink__end(sink);
}
