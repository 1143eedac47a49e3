/* LTTng's events: its own, and its names for the kernel's tracepoints and their fields. */
#ifndef WEFT_HELPERS_IMPORT_LTTNG_EVENTS_H
#define WEFT_HELPERS_IMPORT_LTTNG_EVENTS_H

#include "import/tracepoints.h"

#define LTTNG_FIELD_SIZE 32

/* Takes off the name what LTTng puts before the kernel's. NULL for an event of no interest. */
const struct tracepoint *lttng_event__find(struct slice *name);

bool lttng_event__is_syscall(const struct tracepoint *tracepoint);

/* What LTTng calls the field that plays a role in that. */
const char *lttng_event__field(const struct tracepoint *tracepoint, enum field_role role,
			       char buffer[static LTTNG_FIELD_SIZE]);

/* In the letters of blktrace. LTTng has bits for them. */
struct slice lttng_event__operation(int64_t bits);

#endif
