#include "analysis/goroutines/parking.h"

#include <fnmatch.h>

#include "base/util.h"
#include "query/frames.h"

static const struct {
	const char *name, *object;
} words[PARK_REASONS] = {
	[PARK_UNKNOWN] = { "wait", "something" },
	[PARK_MUTEX] = { "mutex", "a mutex" },
	[PARK_CHANNEL] = { "channel", "a channel" },
	[PARK_WAIT_GROUP] = { "wait-group", "a WaitGroup" },
	[PARK_CONDITION] = { "condition", "a condition" },
	[PARK_SLEEP] = { "sleep", "a timer" },
	[PARK_NETWORK] = { "network", "the network or a pipe" },
	[PARK_RUNTIME] = { "runtime", "Go's runtime" },
};

/* The innermost of these decides. */
static const struct {
	const char *glob;
	enum park_reason reason;
} telling[] = {
	{ "*sync.(\\**Mutex).*", PARK_MUTEX },
	{ "runtime.chansend*", PARK_CHANNEL },
	{ "runtime.chanrecv*", PARK_CHANNEL },
	{ "runtime.selectgo", PARK_CHANNEL },
	{ "runtime.block", PARK_CHANNEL },
	{ "sync.(\\*WaitGroup).Wait", PARK_WAIT_GROUP },
	{ "sync.runtime_notifyListWait", PARK_CONDITION },
	{ "time.Sleep", PARK_SLEEP },
	{ "internal/poll.*", PARK_NETWORK },
	{ "runtime.gc*", PARK_RUNTIME },
	{ "runtime.mallocgc*", PARK_RUNTIME },
};

static bool is_plumbing(const struct frame *frame)
{
	static const char *const prefixes[] = { "runtime.", "runtime/", "internal/", "sync.",
						"time.",    "context.", "net.",	     "os.",
						"io.",	    "bufio." };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (!strncmp(frame->function, prefixes[i], strlen(prefixes[i])))
			return true;
	}
	return frame->flags & (FRAME_KERNEL | FRAME_FOLDED);
}

static enum park_reason reason_told_by(const struct frame *frame)
{
	for (size_t i = 0; i < ARRAY_SIZE(telling); i++) {
		if (!fnmatch(telling[i].glob, frame->function, 0))
			return telling[i].reason;
	}
	return PARK_UNKNOWN;
}

struct parking parking__of(const struct stack_table *table, uint32_t stack)
{
	const struct stack *found = table ? stack_table__stack(table, stack) : NULL;
	struct parking parking = { PARK_UNKNOWN, found ? found->path : 0 };

	if (!parking.site)
		return parking;
	while (parking.site) {
		const struct call_path *path = stack_table__path(table, parking.site);
		const struct frame *frame = stack_table__frame(table, path->frame);

		if (!is_plumbing(frame))
			break;
		parking.reason = parking.reason ?: reason_told_by(frame);
		parking.site = path->caller;
	}
	parking.reason = parking.reason ?: PARK_RUNTIME;
	return parking;
}

const char *park_reason__name(enum park_reason reason)
{
	return words[reason].name;
}

const char *park_reason__object(enum park_reason reason)
{
	return words[reason].object;
}

void site__describe(const struct stack_table *table, uint32_t path, struct strbuf *out)
{
	const struct frame *frame = stack_table__frame(table,
						       stack_table__path(table, path)->frame);

	strbuf__puts(out, frame->function);
	frame__add_place(frame, out);
}
