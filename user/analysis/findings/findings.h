/* What went wrong in a capture, ranked by the time that it cost. */
#ifndef WEFT_ANALYSIS_FINDINGS_FINDINGS_H
#define WEFT_ANALYSIS_FINDINGS_FINDINGS_H

#include "analysis/reports/threads.h"
#include "analysis/why/turns.h"
#include "query/cause_kind.h"

#define SITE_SIZE 128

enum finding_kind {
	FINDING_CPU,
	FINDING_LOCK,
	FINDING_IO,
	FINDING_FAULTS,
	FINDING_SOFTIRQS,
	FINDING_IRQS,
	FINDING_STALL,	 /* a turn that took far longer than its thread's others */
	FINDING_PAUSE,	 /* such turns of several threads, which one other thread ended */
	FINDING_IMPOSED, /* goes by the name of its cause */
	FINDING_OOM_KILL,

	/* These are about an endpoint. The first two cost only their count, and so come last. */
	FINDING_ACCEPT_QUEUE,
	FINDING_RETRANSMITS,
	FINDING_SLOW_ENDPOINT,
	FINDING_KINDS,
};

#define FUNCTION_SIZE 128 /* a name with its file and line */

/* What the stacks say of a pause. */
enum pause_cause {
	PAUSE_UNTOLD,
	PAUSE_SAFEPOINT,
	PAUSE_COLLECTION, /* at a safepoint too */
};

/* One wait, or one burst of a storm. */
struct incident {
	uint64_t from_ns, to_ns;
	uint64_t lost_ns;
	bool began_earlier;	/* so it cost more than that */
	char ender[TITLE_SIZE]; /* the task that ended a wait; may be empty */
	task_id_t ender_id;	/* or TASK_NONE */
};

/* Holds no pointers. */
struct finding {
	enum finding_kind kind;
	uint64_t lost_ns; /* of all the threads that it delayed */
	uint64_t cost;	  /* that time, weighted by what the threads are for */
	uint64_t count;	  /* of waits, faults or interrupts */
	uint64_t threads;
	bool one_name; /* all of them have the victim's */
	bool inferred; /* no stack or syscall says that the wait is for a lock */

	struct task_label victim; /* of the worst incident */
	char title[TITLE_SIZE];	  /* its own; may be empty */
	struct incident worst;

	struct wait_place place;   /* of a lock or of I/O */
	struct short_text culprit; /* the holder of the CPU, or the interrupt; may be empty */
	uint64_t culprit_ns;
	struct restraint restraint; /* of its worst incident; for an OOM kill, only the cgroup */
	enum turn_part part;	    /* most of a stall */
	uint64_t usual_ns;	    /* the median turn of a stall's victim */
	enum pause_cause pause;	    /* of its worst incident */
	bool pending;		    /* it is of a request, in a poll that no task ended */
	bool shares_work;	    /* that one is among a runtime's threads, which take any job */
	/* In which a stall blocked its event loop, and where within that. Either may be empty. */
	char callback[FUNCTION_SIZE], function[FUNCTION_SIZE];

	char endpoint[ADDRESS_SIZE]; /* the server's address; may be empty */
	uint64_t request;	     /* the worst incident's id, if it is one; or 0 */
	uint32_t limit;		     /* of an accept queue */

	/* Of a mutex of Go's. The victim then stands for the process, and no thread is counted. */
	uint64_t goroutine;   /* of the worst incident; or 0 */
	char site[SITE_SIZE]; /* the function and the line that wait; may be empty */
};

static inline struct finding finding__of_endpoint(enum finding_kind kind)
{
	return (struct finding){ kind, .place.operation.syscall = SYSCALL_NONE };
}

static inline bool finding__is_of_endpoint(const struct finding *finding)
{
	return finding->kind >= FINDING_ACCEPT_QUEUE;
}

/* What a nanosecond of a thread is worth, by its duty. */
static inline uint64_t duty__weight(enum duty duty)
{
	return UINT64_C(1) << 2 * duty;
}

/* Makes the task the victim. */
void finding__set_victim(struct finding *finding, const struct task *task);

struct finding_list {
	VEC(struct finding) findings; /* the most costly first; the caller frees them */
	uint64_t sleepers;	      /* threads that were in one wait throughout */
	bool has_requests;
};

/* Looks for findings during a run that may serve others too. */
struct finder;

int finder__new(struct replay *replay, struct finder **result);
void finder__delete(struct finder *finder);
struct watcher finder__watcher(struct finder *finder);

/* After the run. It takes another if a thread may have stalled, or an endpoint be at fault. */
int finder__conclude(struct finder *finder, struct finding_list *list);

/* All of that, in a run of its own. */
int finding_list__collect(struct finding_list *list, struct replay *replay);

/* As its row has it. */
const char *finding__kind_name(const struct finding *finding);

/* Appends a sentence, unescaped. Long paths are cut as by operation__describe(). */
void finding__describe(const struct finding *finding, const struct names *names, size_t path_max,
		       struct strbuf *out);

/* What else the evidence fits, as a sentence; or NULL. */
const char *finding__other_story(const struct finding *finding);

/* Appends the command that explains the worst incident, quoted for a shell. */
void finding__command(const struct finding *finding, const struct replay *replay,
		      struct strbuf *out);

#endif
