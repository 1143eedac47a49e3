/* What went wrong in a capture, ranked by the time that it cost. */
#ifndef WEFT_ANALYSIS_FINDINGS_H
#define WEFT_ANALYSIS_FINDINGS_H

#include "analysis/threads.h"

enum finding_kind {
	FINDING_CPU,
	FINDING_LOCK,
	FINDING_IO,
	FINDING_FAULTS,
	FINDING_SOFTIRQS,
	FINDING_IRQS,
	FINDING_KINDS,
};

/* One wait, or one burst of a storm. */
struct incident {
	uint64_t from_ns, to_ns;
	uint64_t lost_ns;
};

/* Holds no pointers. */
struct finding {
	enum finding_kind kind;
	uint64_t lost_ns; /* of all the threads that it harmed */
	uint64_t count;	  /* of waits, faults or interrupts */
	uint64_t threads;
	bool one_name; /* all of them have the victim's */
	bool inferred; /* no stack says that the futex is a lock */

	struct task_label victim; /* of the worst incident */
	struct incident worst;

	struct wait_place place;   /* of a lock or of I/O */
	struct short_text culprit; /* the holder of the CPU, or the interrupt; may be empty */
	uint64_t culprit_ns;
};

struct finding_list {
	VEC(struct finding) findings; /* the most harmful first; the caller frees them */
};

/* Looks for findings during a run that may serve others too. */
struct finder;

int finder__new(struct replay *replay, struct finder **result);
void finder__delete(struct finder *finder);
struct watcher finder__watcher(struct finder *finder);

/* After the run. */
int finder__conclude(const struct finder *finder, struct finding_list *list);

/* Appends a sentence, unescaped. Long paths are cut as by call__describe(). */
void finding__describe(const struct finding *finding, const struct names *names, size_t path_max,
		       struct strbuf *out);

/* Appends the command that explains the worst incident, quoted for a shell. */
void finding__command(const struct finding *finding, const struct replay *replay,
		      struct strbuf *out);

#endif
