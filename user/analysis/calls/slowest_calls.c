/* The longest single calls, each with the command that shows what went on in it. */
#include <errno.h>

#include "analysis/calls/call_profile.h"
#include "analysis/calls/calls.h"
#include "analysis/goroutines/sites.h"
#include "base/escape.h"
#include "query/labels.h"

struct slow_call {
	struct task_label label;
	struct call_span span;
	char *arguments; /* a copy of the span's */
};

struct ranking {
	struct replay *replay;
	const struct calls_opts *opts;
	VEC(struct slow_call) calls;
	uint64_t least_ns; /* a shorter call is out of the running */
};

static uint64_t length_of(const struct call_span *span)
{
	return span->end_ns - span->start_ns;
}

static int longest_first(const void *left, const void *right)
{
	const struct slow_call *a = left, *b = right;
	int order = COMPARE(length_of(&b->span), length_of(&a->span));

	order = order ?: COMPARE(a->span.start_ns, b->span.start_ns);
	order = order ?: COMPARE(a->label.id, b->label.id);
	return order ?: COMPARE(a->span.depth, b->span.depth);
}

static void keep_first(struct ranking *ranking, size_t count)
{
	while (ranking->calls.count > count)
		free(ranking->calls.items[--ranking->calls.count].arguments);
}

static void keep_longest(struct ranking *ranking)
{
	vec__sort(&ranking->calls, longest_first);
	if (ranking->calls.count <= ranking->opts->slowest)
		return;
	keep_first(ranking, ranking->opts->slowest);
	ranking->least_ns = length_of(&ranking->calls.items[ranking->calls.count - 1].span);
}

static int on_call(void *ctx, const struct task *task, const struct call_span *span)
{
	struct ranking *ranking = ctx;
	struct slow_call call;

	if (!span->began || span->end_unseen || length_of(span) < ranking->least_ns ||
	    !replay__selects(ranking->replay, task->id) ||
	    !calls_opts__match(ranking->opts, ranking->replay->names, span->function))
		return 0;
	if (ranking->calls.count == 2 * ranking->opts->slowest)
		keep_longest(ranking);
	if (vec__reserve(&ranking->calls, 1))
		return -ENOMEM;
	call = (struct slow_call){ task_label__of(task), *span };
	if (span->arguments && !(call.arguments = strdup(span->arguments)))
		return -ENOMEM;
	call.span.arguments = call.arguments;
	ranking->calls.items[ranking->calls.count++] = call;
	return 0;
}

static void add_command(struct strbuf *out, const struct replay *replay,
			const struct slow_call *call)
{
	const struct capture_info *info = replay->info;

	/* No one thread has all of it. */
	if (call->span.goroutine) {
		goroutine_range__command(
			&(struct goroutine_range){ call->span.goroutine, call->label.id,
						   call->span.start_ns, call->span.end_ns },
			replay, out);
		return;
	}
	strbuf__puts(out, "weft calls --trace");
	if (!TASK_IS_IDLE(call->label.id))
		strbuf__printf(out, " --task %u", call->label.id);
	strbuf__puts(out, " --from ");
	strbuf__seconds(out, call->span.start_ns - info->start_ns);
	/* A range lacks its end, and this one is to have the return. */
	if (call->span.end_ns + 1 < info->end_ns) {
		strbuf__puts(out, " --to ");
		strbuf__seconds(out, call->span.end_ns + 1 - info->start_ns);
	}
	strbuf__putc(out, ' ');
	escape__shell_path(out, replay->capture->path);
}

static int call_row(const struct replay *replay, const struct slow_call *call, const char *command,
		    struct sink *sink)
{
	const struct call_span *span = &call->span;
	struct short_text spare;
	const struct cell cells[] = {
		TASK_LABEL_CELLS(&call->label),
		cell__number(span->start_ns),
		cell__number(length_of(span)),
		cell__number(span->self_ns),
		CALL_TIME_CELLS(replay->info, &span->times),
		cell__number(span->no_return),
		cell__text(function_label(replay->names, span->function, &spare)),
		cell__text(command),
		cell__text(call->arguments),
	};

	return sink__row(sink, cells);
}

int analyze_slowest_calls(struct replay *replay, const struct calls_opts *opts, struct sink *sink)
{
	static const struct column columns[] = {
		TASK_LABEL_COLUMNS,
		{ "start_ns", "AT", VALUE_TIME },
		{ "total_ns", "TOTAL", VALUE_DURATION },
		{ "self_ns", "SELF", VALUE_DURATION },
		CALL_TIME_COLUMNS,
		{ "no_return", "NO RETURN", VALUE_COUNT, COLUMN_SPARSE },
		{ "function", "FUNCTION", VALUE_TEXT },
		{ "command", "TO OPEN IT", VALUE_TEXT },
		{ "arguments", "ARGUMENTS", VALUE_TEXT, COLUMN_SPARSE },
	};
	static const struct table table = { TABLE("slowest_calls", columns) };
	static const struct model_observer observer = { .call_span = on_call };
	struct ranking ranking = { replay, opts };
	struct strbuf command = { 0 };
	int err = replay__select(replay);

	if (!err)
		err = replay__run(replay, &observer, &ranking);
	keep_longest(&ranking);
	if (!err && !ranking.calls.count)
		explain_no_calls(replay, opts);
	if (!err)
		err = sink__begin(sink, &table);
	for (size_t i = 0; !err && i < ranking.calls.count; i++) {
		command.size = 0;
		add_command(&command, replay, &ranking.calls.items[i]);
		err = command.err;
		if (!err)
			err = call_row(replay, &ranking.calls.items[i], strbuf__text(&command),
				       sink);
	}
	strbuf__free(&command);
	keep_first(&ranking, 0);
	vec__free(&ranking.calls);
	if (err)
		return err;
	return sink__end(sink);
}
