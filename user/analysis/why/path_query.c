/* Whose time the user wants explained. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "analysis/why/path.h"
#include "base/escape.h"
#include "base/log.h"
#include "query/command_names.h"

#define LISTED_MAX 6

/* A signal has no span of its own, so what is explained is what led up to it. */
#define BEFORE_SIGNAL_NS (100 * NSEC_PER_MSEC)

struct candidate {
	struct task_label label;
	uint64_t from_ns, to_ns;
	bool leads;
	bool has_ended;
};

struct search {
	struct replay *replay;
	task_id_t command; /* the first thread of the recorded command */
	struct candidate last_of_command;
	uint64_t command_start_ns;
	task_id_t ender; /* the thread of the command that called exit_group */

	struct path_query fired; /* the span that fired the last trigger */
	uint32_t trigger;

	size_t matches, leaders;
	struct candidate listed[LISTED_MAX];
	struct candidate leader;

	/* The longest-lived that has matched the filter until an exec. */
	struct candidate former;
};

/* It enters the capture by its exec, where any other task does by a fork or was there before. */
bool task__is_command(const struct task *task)
{
	if (!task || !task->start_ns || task->scope != SCOPE_TARGET)
		return false;
	vec__for_each(&task->names, name) {
		if (name->exec && name->time_ns == task->start_ns)
			return true;
	}
	return false;
}

static const struct task *first_thread(const struct search *search, const struct task *task)
{
	return task->process ? model__task(search->replay->model, task->process->id) : NULL;
}

static int on_mode_span(void *ctx, const struct task *task, const struct mode_span *span)
{
	struct search *search = ctx;
	const char *name;

	if (span->exit || span->kind != MODE_SYSCALL || search->ender)
		return 0;
	name = names__find(search->replay->names, NAME_SYSCALL, span->number);
	if (name && !strcmp(name, "exit_group") && task__is_command(first_thread(search, task)))
		search->ender = task->id;
	return 0;
}

/*
 * The thread that ended the process set its wall time, and not one that it killed in doing so. With
 * no such thread, a process is over when its last thread is, and that need not be its first.
 */
static void note_command(struct search *search, const struct task *task,
			 const struct candidate *candidate)
{
	const struct task *first = first_thread(search, task);

	if (!search->command && task__is_command(first)) {
		search->command = first->id;
		search->command_start_ns = first->start_ns;
	}
	if (task->id == search->ender)
		search->last_of_command = *candidate;
	if (!search->ender && task->process && task->process->id == search->command &&
	    (candidate->to_ns > search->last_of_command.to_ns ||
	     (candidate->to_ns == search->last_of_command.to_ns && candidate->leads)))
		search->last_of_command = *candidate;
}

static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	struct search *search = ctx;
	uint64_t from_ns;

	if (event->type != EV_TRIGGER || !task || task->scope == SCOPE_NON_TARGET)
		return 0;
	from_ns = event->time - MIN(event->time, event->trigger.span_ns ?: BEFORE_SIGNAL_NS);
	from_ns = MAX(from_ns, MAX(task->first_ns, search->replay->from_ns));
	if (from_ns < event->time) {
		search->fired = (struct path_query){ task->id, from_ns, event->time, PATH_WAITS };
		if (event->trigger.span_ns > event->time - from_ns)
			search->fired.whole_ns = event->trigger.span_ns;
		search->trigger = event->trigger.trigger;
	}
	return 0;
}

static int choose_fired(struct path_query *query, const struct search *search)
{
	struct strbuf name = { 0 };
	struct short_text spare;

	escape__terminal(&name, number_label(search->replay->names, NAME_TRIGGER, search->trigger,
					     &spare));
	log_info("explaining the span that fired '%s', from @%" PRIu64 " to @%" PRIu64,
		 strbuf__text(&name), search->fired.from_ns, search->fired.to_ns);
	strbuf__free(&name);
	*query = search->fired;
	return 0;
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct search *search = ctx;
	const struct replay *replay = search->replay;
	const struct candidate candidate = {
		.label = task_label__of(task),
		.from_ns = MAX(task->first_ns, replay->from_ns),
		.to_ns = task->sched == SCHED_DEAD ? MIN(task->last_ns, replay->to_ns) :
						     replay->to_ns,
		.leads = !task->thread,
		.has_ended = task->exiting || task->sched == SCHED_DEAD,
	};

	if (candidate.from_ns >= candidate.to_ns || !replay__gives_row(search->replay, task))
		return 0;
	note_command(search, task, &candidate);
	if (search->matches < LISTED_MAX)
		search->listed[search->matches] = candidate;
	search->matches++;
	if (candidate.leads && !search->leaders++)
		search->leader = candidate;
	return 0;
}

static uint64_t start_of_program(const struct task *task)
{
	uint64_t start_ns = task->first_ns;

	vec__for_each(&task->names, name) {
		if (name->exec)
			start_ns = MAX(start_ns, name->time_ns);
	}
	return start_ns;
}

static int on_program_done(void *ctx, const struct task *task)
{
	struct search *search = ctx;
	const struct candidate candidate = {
		.label = task_label__of(task),
		.from_ns = MAX(start_of_program(task), search->replay->from_ns),
		.to_ns = model__now(search->replay->model),
	};

	if (!search->replay->filtered || candidate.from_ns >= candidate.to_ns ||
	    !replay__gives_row(search->replay, task))
		return 0;
	/* Its children have that name too, for the moment until their own exec. */
	if (candidate.to_ns - candidate.from_ns > search->former.to_ns - search->former.from_ns)
		search->former = candidate;
	return 0;
}

static int ask_which(const struct search *search)
{
	struct strbuf list = { 0 };
	int err;

	for (size_t i = 0; i < MIN(search->matches, LISTED_MAX); i++) {
		const struct task_label *label = &search->listed[i].label;

		strbuf__printf(&list, "\n  --task %-6u tid %u, ", label->id, label->tid);
		escape__terminal(
			&list,
			command_names__of_thread(search->replay->commands, label, LAST_PROGRAM) ?:
				task_label__shown(label));
	}
	err = log_error(-EINVAL, "%s %zu threads. Name one with --tid or --task%s:%s",
			search->replay->filtered ?
				"the filter matches" :
				"this range has no command whose start was recorded, and",
			search->matches,
			search->matches > LISTED_MAX ?
				"; 'weft report --by thread' lists all. Some are" :
				"",
			strbuf__text(&list));
	strbuf__free(&list);
	return err;
}

static struct path_query query_of(const struct candidate *candidate, enum path_rule rule)
{
	return (struct path_query){ candidate->label.id, candidate->from_ns, candidate->to_ns,
				    rule };
}

static int search__run(struct search *search)
{
	static const struct model_observer observer = { .event = on_event,
							.mode_span = on_mode_span,
							.program_done = on_program_done,
							.task_done = on_task_done };

	return replay__run(search->replay, &observer, search);
}

static struct path_query query_of_command(const struct search *search)
{
	struct path_query query = query_of(&search->last_of_command, PATH_CRITICAL);

	query.from_ns = MAX(search->command_start_ns, search->replay->from_ns);
	query.is_part = query.from_ns > search->command_start_ns ||
			!search->last_of_command.has_ended;
	return query;
}

int path_query__of_command(struct path_query *query, struct replay *replay)
{
	struct search search = { .replay = replay };
	const bool possible = !replay->filtered && replay->info->families & FAMILY_SCHED;
	const int err = possible ? search__run(&search) : 0;

	*query = search.command ? query_of_command(&search) : (struct path_query){ TASK_NONE };
	return err;
}

int path_query__has_default(struct replay *replay, bool *has_default)
{
	struct search search = { .replay = replay };
	const int err = search__run(&search);

	*has_default = search.fired.subject || search.command;
	return err;
}

int path__require_sched(const struct replay *replay)
{
	if (!(replay->info->families & FAMILY_SCHED))
		return log_error(-ENODATA,
				 "%s has no scheduling events, so nobody's waits are known. %s",
				 replay->capture->path,
				 replay->info->imported ?
					 "They take a trace with sched_switch and sched_waking" :
					 "Record with sched among the families of -e");
	return 0;
}

int path_query__choose(struct path_query *query, struct replay *replay)
{
	struct search search = { .replay = replay };
	int err = path__require_sched(replay);

	if (!err)
		err = search__run(&search);
	if (err)
		return err;

	if (!replay->filtered && search.fired.subject)
		return choose_fired(query, &search);
	if (!replay->filtered && search.command) {
		*query = query_of_command(&search);
		return 0;
	}
	if (!search.matches && search.former.label.id) {
		*query = query_of(&search.former, PATH_WAITS);
		return 0;
	}
	if (!search.matches)
		return replay->filtered ?
			       -ESRCH :
			       log_error(-ESRCH, "no recorded thread lives in this range");
	if (search.matches > 1 && search.leaders != 1)
		return ask_which(&search);
	if (search.matches > 1)
		log_info("explaining the main thread, of %zu; --tid names another", search.matches);
	*query = query_of(search.matches > 1 ? &search.leader : search.listed, PATH_WAITS);
	return 0;
}
