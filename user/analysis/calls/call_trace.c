/* The calls as they open and close, with the syscalls and the waits in them. It streams. */
#include <errno.h>

#include "analysis/calls/call_profile.h"
#include "analysis/calls/calls.h"
#include "query/labels.h"

#define SUBJECT_MAX 60

enum line_kind {
	LINE_NONE,
	LINE_CALL,
	LINE_RETURN,
	LINE_SYSCALL,
	LINE_SYSCALL_EXIT,
	LINE_OFF_CPU,
};

struct line {
	enum line_kind kind;
	uint64_t time_ns;
	struct task_label label;
	uint32_t depth;
	uint32_t number; /* of the function or the syscall, or the state */
	struct resource subject;
	const char *arguments; /* of a span */
	struct cell duration, result;
	bool no_call, no_return;
	bool whole; /* stands for the entry too */
};

struct tracer {
	struct replay *replay;
	const struct calls_opts *opts;
	struct sink *sink;
	struct line held; /* an entry: people get one line if its exit comes next */
	struct strbuf held_arguments;
	struct strbuf name, text;
	struct hashmap matches; /* by function: 1 for no, 2 for yes */
	bool any;
};

static const struct column columns[] = {
	{ "time_ns", "TIME", VALUE_TIME, .width = 13 },
	{ "task", NULL, VALUE_NUMBER },
	{ "pid", NULL, VALUE_NUMBER },
	{ "tid", "TID", VALUE_NUMBER, .width = 7 },
	{ "comm", NULL, VALUE_TEXT },
	{ "event", NULL, VALUE_TEXT },
	{ "depth", NULL, VALUE_NUMBER },
	{ "duration_ns", "DURATION", VALUE_DURATION, .width = 9 },
	{ "result", NULL, VALUE_SIGNED },
	{ "no_call", NULL, VALUE_BOOL },
	{ "no_return", NULL, VALUE_BOOL },
	{ "name", " CALL", VALUE_TEXT },
	{ "arguments", NULL, VALUE_TEXT },
};

static void add_name(struct strbuf *out, const struct names *names, const struct line *line)
{
	struct short_text spare;

	if (line->kind == LINE_OFF_CPU)
		strbuf__puts(out, state__name(line->number));
	else if (line->kind == LINE_CALL || line->kind == LINE_RETURN)
		strbuf__puts(out, function_label(names, line->number, &spare));
	else
		operation__describe(&(struct operation){ line->number, line->subject }, names,
				    SUBJECT_MAX, out);
}

static void add_text(struct strbuf *out, const struct line *line, const char *name)
{
	const bool opens = line->kind == LINE_CALL || line->kind == LINE_SYSCALL;

	strbuf__putc(out, ' ');
	indent_call(out, line->depth);
	if (!opens && !line->whole && line->kind != LINE_OFF_CPU)
		strbuf__puts(out, "} ");
	if (line->kind == LINE_CALL || line->kind == LINE_RETURN)
		strbuf__puts(out, name);
	else
		strbuf__printf(out, "[%s]", name);
	if (line->arguments && (opens || line->whole))
		strbuf__printf(out, "(%s)", line->arguments);
	if (line->result.known) {
		strbuf__puts(out, " = ");
		strbuf__signed(out, (int64_t)line->result.number);
	}
	strbuf__puts(out, line->no_call ? " (no call)" : "");
	strbuf__puts(out, line->no_return ? " (no return)" : "");
	strbuf__puts(out, opens ? " {" : "");
}

static int line_row(struct sink *sink, const struct line *line, const char *name)
{
	static const char *const kinds[] = {
		[LINE_CALL] = "call",	    [LINE_RETURN] = "return",
		[LINE_SYSCALL] = "syscall", [LINE_SYSCALL_EXIT] = "syscall_exit",
		[LINE_OFF_CPU] = "off_cpu",
	};
	const struct cell cells[] = {
		cell__number(line->time_ns),
		TASK_LABEL_CELLS(&line->label),
		cell__text(kinds[line->kind]),
		cell__number(line->depth),
		line->duration,
		line->result,
		cell__number(line->no_call),
		cell__number(line->no_return),
		cell__text(name),
		cell__text(line->arguments),
	};

	return sink__row(sink, cells);
}

static int print(struct tracer *tracer, const struct line *line)
{
	struct strbuf *shown = &tracer->name;

	if (line->kind == LINE_NONE)
		return 0;
	tracer->any = true;
	tracer->name.size = tracer->text.size = 0;
	add_name(shown, tracer->replay->names, line);
	if (tracer->opts->for_people) {
		add_text(&tracer->text, line, strbuf__text(shown));
		shown = &tracer->text;
	}
	if (tracer->name.err || shown->err)
		return -ENOMEM;
	return line_row(tracer->sink, line, strbuf__text(shown));
}

/* Returns 1 if one of the task's open calls is asked about, 0 if none is, or an error. */
static int is_in_match(struct tracer *tracer, const struct thread_stack *stack)
{
	for (size_t i = stack->calls.count; i-- > 0;) {
		const uint32_t function = stack->calls.items[i].function;
		uint32_t verdict = hashmap__find_number(&tracer->matches, function);

		if (!verdict) {
			verdict = 1 +
				  calls_opts__match(tracer->opts, tracer->replay->names, function);
			if (hashmap__set_number(&tracer->matches, function, verdict))
				return -ENOMEM;
		}
		if (verdict == 2)
			return 1;
	}
	return 0;
}

static bool closes(const struct line *line, const struct line *held)
{
	return line->label.id == held->label.id && line->depth == held->depth &&
	       ((held->kind == LINE_CALL && line->kind == LINE_RETURN) ||
		(held->kind == LINE_SYSCALL && line->kind == LINE_SYSCALL_EXIT));
}

static int add_line(struct tracer *tracer, const struct task *task, struct line line)
{
	struct line *held = &tracer->held;
	int err;

	if (!task->calls || !replay__selects(tracer->replay, task->id))
		return 0;
	err = is_in_match(tracer, task->calls);
	if (err <= 0)
		return err;
	line.label = task_label__of(task);
	line.whole = closes(&line, held);
	if (line.whole)
		line.time_ns = held->time_ns;
	err = line.whole ? 0 : print(tracer, held);
	held->kind = LINE_NONE;
	if (!tracer->opts->for_people || (line.kind != LINE_CALL && line.kind != LINE_SYSCALL)) {
		if (err)
			return err;
		return print(tracer, &line);
	}
	*held = line;
	if (line.arguments) {
		tracer->held_arguments.size = 0;
		strbuf__puts(&tracer->held_arguments, line.arguments);
		held->arguments = strbuf__text(&tracer->held_arguments);
	}
	return err ?: tracer->held_arguments.err;
}

static uint32_t depth_of(const struct task *task)
{
	return task->calls ? (uint32_t)task->calls->calls.count : 0;
}

static int on_call_opened(void *ctx, const struct task *task, const struct open_call *call)
{
	return add_line(ctx, task,
			(struct line){ LINE_CALL, task->calls->now_ns, .depth = depth_of(task) - 1,
				       .number = call->function, .arguments = call->arguments,
				       .no_call = !(call->flags & CALL_ENTERED) });
}

static int on_call(void *ctx, const struct task *task, const struct call_span *span)
{
	const struct replay *replay = ((struct tracer *)ctx)->replay;
	const uint64_t now_ns = task->calls->now_ns;

	/* It is only the range that ends. */
	if (!span->no_return && replay->opts->to.text && now_ns >= replay->to_ns &&
	    replay->to_ns < replay->info->end_ns)
		return 0;
	return add_line(ctx, task,
			(struct line){ LINE_RETURN, now_ns, .depth = span->depth,
				       .number = span->function, .arguments = span->arguments,
				       .duration = cell__if(!span->unfinished,
							    span->end_ns - span->start_ns),
				       .no_call = span->no_call, .no_return = span->no_return });
}

static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	if (event->type != EV_SYSCALL_ENTER || !task)
		return 0;
	return add_line(ctx, task,
			(struct line){ LINE_SYSCALL, event->time, .depth = depth_of(task),
				       .number = event->syscall_enter.syscall });
}

static int on_mode(void *ctx, const struct task *task, const struct mode_span *span)
{
	struct line line = {
		LINE_SYSCALL_EXIT,	  span->end_ns,
		.depth = depth_of(task),  .number = span->number,
		.subject = span->subject, .duration = cell__number(span->end_ns - span->start_ns)
	};

	if (span->kind != MODE_SYSCALL)
		return 0;
	if (span->exit)
		line.result = cell__number((uint64_t)span->exit->syscall_exit.result);
	return add_line(ctx, task, line);
}

static int on_span(void *ctx, const struct task *task, const struct span *span)
{
	const bool in_syscall = task__in_syscall(task);

	if (!state__is_wait(span->state) && span->state != STATE_RUNNABLE)
		return 0;
	return add_line(ctx, task,
			(struct line){ LINE_OFF_CPU, span->end_ns,
				       .depth = depth_of(task) + in_syscall, .number = span->state,
				       .duration = cell__number(span->end_ns - span->start_ns) });
}

int analyze_call_trace(struct replay *replay, const struct calls_opts *opts, struct sink *sink)
{
	static const struct table table = { TABLE("call_trace", columns), LAYOUT_STREAM };
	static const struct model_observer observer = {
		.event = on_event,
		.task_span = on_span,
		.mode_span = on_mode,
		.call_opened = on_call_opened,
		.call_span = on_call,
	};
	struct tracer tracer = { replay, opts, sink };
	int err = replay__select(replay);

	if (!err)
		err = sink__begin(sink, &table);
	if (!err)
		err = replay__run(replay, &observer, &tracer);
	if (!err)
		err = print(&tracer, &tracer.held);
	if (!err && !tracer.any)
		explain_no_calls(replay, opts);
	strbuf__free(&tracer.held_arguments);
	strbuf__free(&tracer.name);
	strbuf__free(&tracer.text);
	hashmap__clear(&tracer.matches, NULL);
	if (err)
		return err;
	return sink__end(sink);
}
