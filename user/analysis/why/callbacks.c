#include "analysis/why/callbacks.h"

#include <fnmatch.h>
#include <string.h>

#include "base/util.h"

static bool is_of_library(const struct frame *frame)
{
	static const char *const patterns[] = { "*/lib*/python3*/*", "<frozen *", "node:*",
						"*/node_modules/*" };

	for (size_t i = 0; frame->source && i < ARRAY_SIZE(patterns); i++) {
		if (!fnmatch(patterns[i], frame->source, 0))
			return true;
	}
	return !frame->source;
}

static bool is_asyncio(const struct frame *frame, const char *function)
{
	return frame->source && !strcmp(frame->function, function) &&
	       strstr(frame->source, "/asyncio/");
}

static bool runs_callbacks(const struct frame *frame)
{
	if (frame->flags & FRAME_MANAGED)
		return is_asyncio(frame, "_run");
	return !strcmp(frame->function, "uv_run");
}

static struct callback callback_of_stack(const struct stack_table *table, uint32_t stack)
{
	const struct stack *found = stack_table__stack(table, stack);
	struct callback own = { 0 }, any = { 0 };

	for (const struct call_path *path = found ? stack_table__path(table, found->native_path) :
						    NULL;
	     path; path = stack_table__path(table, path->caller)) {
		const struct frame *frame = stack_table__frame(table, path->frame);

		/* A loop without a callback may be one that a synchronous call has started. */
		if (any.innermost && runs_callbacks(frame))
			return own.innermost ? own : any;
		if (!(frame->flags & FRAME_MANAGED))
			continue;
		if (is_asyncio(frame, "_run_once"))
			break;
		any = (struct callback){ path->frame, any.innermost ?: path->frame };
		if (!is_of_library(frame))
			own = (struct callback){ path->frame, own.innermost ?: path->frame };
	}
	return (struct callback){ 0 };
}

const struct callback *callbacks__find(struct callbacks *callbacks, uint32_t stack)
{
	struct callback *callback;

	if (!stack || !replay__has_runtimes(callbacks->replay))
		return NULL;
	callback = hashmap__find(&callbacks->by_stack, stack);
	if (!callback) {
		callback = hashmap__add_zeroed(&callbacks->by_stack, stack, sizeof(*callback));
		if (callback)
			*callback = callback_of_stack(callbacks->replay->stacks, stack);
	}
	return callback && callback->outermost ? callback : NULL;
}

void callbacks__clear(struct callbacks *callbacks)
{
	hashmap__clear(&callbacks->by_stack, free);
}

/* A table has each string once. */
static bool same_function(const struct stack_table *table, uint32_t a, uint32_t b)
{
	const struct frame *left = stack_table__frame(table, a);
	const struct frame *right = stack_table__frame(table, b);

	return left && left->function == right->function && left->source == right->source;
}

void frame_vote__cast(struct frame_vote *vote, const struct stack_table *table, uint32_t frame,
		      uint64_t ns)
{
	if (same_function(table, vote->frame, frame)) {
		vote->lead_ns += ns;
		vote->ns += ns;
	} else if (ns > vote->lead_ns) {
		*vote = (struct frame_vote){ frame, ns - vote->lead_ns, ns };
	} else {
		vote->lead_ns -= ns;
	}
}
