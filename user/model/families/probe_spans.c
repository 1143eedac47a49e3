/* What a pair of static probes does to its task's stack of calls: its span is one of them. */
#include <errno.h>

#include "base/strbuf.h"
#include "model/internal.h"

/* Returns NULL if the probe has none. */
static char *join_arguments(struct model *model, const struct event *event)
{
	struct strbuf joined = { 0 };
	const char *argument;
	char *text;

	if (!event->text_size)
		return NULL;
	for (unsigned int i = 0; i < SPAN_ARGUMENTS_MAX && (argument = event__string(event, i));
	     i++) {
		strbuf__puts(&joined, i ? ", " : "");
		strbuf__puts(&joined, argument);
	}
	text = strndup(strbuf__text(&joined), SPAN_TEXT_MAX);
	if (!text || joined.err)
		model__check(model, -ENOMEM);
	strbuf__free(&joined);
	return text;
}

static bool open_span(struct model *model, struct task *task, const struct event *event,
		      uint32_t flags)
{
	return calls__push(model, task,
			   (struct open_call){ .function = event->probe.span,
					       .flags = CALL_SPAN | flags,
					       .span_sp = event->probe.sp,
					       .arguments = join_arguments(model, event) });
}

static bool is_span_of(const struct open_call *call, const struct ev_probe *probe)
{
	return call->flags & CALL_SPAN && call->function == probe->span;
}

/*
 * A span that begins while one of its name is open lies within that, or that one's end was skipped,
 * as by longjmp. It can lie within it only if it is deeper on the stack. The exception is an
 * interpreter, which enters one function after another in a single frame of its own.
 *
 * Spans of other names say nothing: one may well outlast the function that began it.
 */
static void drop_abandoned(struct model *model, struct task *task, const struct ev_probe *probe)
{
	const struct thread_stack *stack = task->calls;
	size_t kept = stack->calls.count;

	for (size_t depth = kept; depth; depth--) {
		const struct open_call *call = &stack->calls.items[depth - 1];

		if (!is_span_of(call, probe))
			continue;
		if (call->span_sp > probe->sp ||
		    (call->span_sp == probe->sp && probe->kind == PROBE_ENTRY))
			break;
		kept = depth - 1;
	}
	calls__close(model, task, kept, CALL_MISSED);
}

/* The depth of the span that began in the same frame, or else of the latest; or 0. */
static size_t find_span(const struct thread_stack *stack, const struct ev_probe *probe)
{
	size_t latest = 0;

	for (size_t depth = stack->calls.count; depth; depth--) {
		const struct open_call *call = &stack->calls.items[depth - 1];

		if (!is_span_of(call, probe))
			continue;
		if (call->span_sp == probe->sp)
			return depth;
		latest = latest ?: depth;
		if (call->span_sp > probe->sp)
			break;
	}
	return latest;
}

/* An end with no beginning counts, but gets no time: nothing says since when it was open. */
static void end_span(struct model *model, struct task *task, const struct event *event)
{
	size_t depth = find_span(task->calls, &event->probe);
	struct open_call *call;

	if (!depth) {
		if (!open_span(model, task, event, 0))
			return;
		depth = task->calls->calls.count;
	}
	calls__close(model, task, depth, CALL_MISSED);
	call = calls__top(task->calls);
	if (!call->arguments)
		call->arguments = join_arguments(model, event);
	calls__close(model, task, depth - 1, CALL_RETURNED);
}

struct task *probe_spans__apply(struct model *model, const struct event *event)
{
	const struct ev_probe *probe = &event->probe;
	struct task *task = tasks__meet(model, event->task);

	if (!task || !probe->span || task__is_dead(task) || !calls__prepare(model, task))
		return task;
	if (probe->kind == PROBE_BEGIN || probe->kind == PROBE_ENTRY) {
		drop_abandoned(model, task, probe);
		open_span(model, task, event, CALL_ENTERED);
	} else if (probe->kind == PROBE_END) {
		end_span(model, task, event);
	} else if (probe->kind == PROBE_OPEN) {
		open_span(model, task, event, 0);
	}
	/* It counts, but the next end that we see may be that of another. */
	if (loss__hides_modes(model, task))
		calls__flush(model, task, CALL_CUT);
	return task;
}
