/* What the messages of a kernel trace of LTTng's mean. */
#ifndef WEFT_HELPERS_IMPORT_LTTNG_H
#define WEFT_HELPERS_IMPORT_LTTNG_H

#include <babeltrace2/babeltrace.h>

#include "base/hashmap.h"
#include "import/import.h"

/* Begins with its job, and zeros. */
struct lttng {
	struct import_job *job;
	bool has_begun;
	bool has_all_syscalls;
	bool has_old_states, parks; /* of its kernel: what the bits of a state mean */
	int64_t origin_ns;	    /* the wall clock's time when the monotonic clock was at 0 */
	struct hashmap bindings;    /* by class of event */
	struct hashmap cpus;	    /* one more than each stream's */
	struct hashmap discarding;  /* the streams whose current packet has discarded events */
};

int lttng__add(struct lttng *lttng, const bt_message *message);
void lttng__end(struct lttng *lttng);

#endif
