/* What a goroutine's stack says of its wait. Reasons are numbered anew by each release of Go. */
#ifndef WEFT_ANALYSIS_GOROUTINES_PARKING_H
#define WEFT_ANALYSIS_GOROUTINES_PARKING_H

#include "base/strbuf.h"
#include "capture/stacks.h"

enum park_reason {
	PARK_UNKNOWN, /* it has no stack */
	PARK_MUTEX,
	PARK_CHANNEL,
	PARK_WAIT_GROUP,
	PARK_CONDITION,
	PARK_SLEEP,
	PARK_NETWORK,
	PARK_RUNTIME, /* the collector's, and all others */
	PARK_REASONS,
};

struct parking {
	enum park_reason reason;
	uint32_t site; /* the path of the innermost frame that is not Go's own plumbing; or 0 */
};

/* Of any stack of a goroutine, though only that of a wait has a reason. The stack may be 0. */
struct parking parking__of(const struct stack_table *table, uint32_t stack);

/* For rows, as "mutex", and for sentences, as "a mutex". */
const char *park_reason__name(enum park_reason reason);
const char *park_reason__object(enum park_reason reason);

/* Appends a path's innermost frame, as main.handle (server.go:12). */
void site__describe(const struct stack_table *table, uint32_t path, struct strbuf *out);

#endif
