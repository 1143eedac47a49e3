/* The waits of goroutines, added up by the line of the program that they are in. */
#ifndef WEFT_ANALYSIS_GOROUTINES_SITES_H
#define WEFT_ANALYSIS_GOROUTINES_SITES_H

#include "analysis/goroutines/parking.h"
#include "base/interner.h"
#include "base/table.h"
#include "query/replay.h"

/* A stretch of one goroutine's time. */
struct goroutine_range {
	uint64_t goroutine;
	task_id_t task; /* any of its process */
	uint64_t from_ns, to_ns;
};

struct wait_site {
	struct parking parking;
	struct task_label process;
	uint64_t count, total_ns;
	struct goroutine_range worst;
	bool worst_began_earlier;
};

/* The caller sets the replay, whose stacks are loaded if it has any, and zeroes the rest. */
struct wait_sites {
	const struct replay *replay;
	VEC(struct wait_site) all;
	struct interner places; /* from a process, a frame and a reason to a place in all, from 1 */
	struct hashmap by_stack; /* the same from a process and a stack */
};

/* Takes any span, and counts the waits that have a stack. */
int wait_sites__add(struct wait_sites *sites, const struct goroutine *goroutine,
		    const struct goroutine_span *span);
void wait_sites__clear(struct wait_sites *sites);

/* Appends the command that explains the range, quoted for a shell. */
void goroutine_range__command(const struct goroutine_range *range, const struct replay *replay,
			      struct strbuf *out);

/* A row for each site. */
int analyze_goroutine_waits(struct replay *replay, struct sink *sink);

#endif
