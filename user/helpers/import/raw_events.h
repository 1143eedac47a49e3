/* Tracepoints as the kernel has stored them. trace.dat and perf.data both have those, and their formats. */
#ifndef WEFT_HELPERS_IMPORT_RAW_EVENTS_H
#define WEFT_HELPERS_IMPORT_RAW_EVENTS_H

#include <traceevent/event-parse.h>

#include "base/hashmap.h"
#include "import/tracepoints.h"

/* All zeros, but for the first two, before any event. */
struct raw_events {
	const char *path;	 /* for messages */
	struct tep_handle *tep;	 /* has the formats, and stays the caller's */
	struct hashmap bindings; /* by type */
	struct hashmap states;	 /* their letters, by number */
};

/* Gives NULL for a type that is of no interest. */
int raw_events__find(struct raw_events *events, int type, const struct tracepoint **tracepoint);

/* Of a type that was found. Fills in the fields, the name, and the stamp's tid and level. */
int raw_events__decode(struct raw_events *events, int type, struct tep_record *record,
		       struct tracepoint_event *event);

void raw_events__clear(struct raw_events *events);

#endif
