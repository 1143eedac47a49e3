/* What gained or lost time between two captures. Things are matched by name. */
#ifndef WEFT_ANALYSIS_COMPARISON_H
#define WEFT_ANALYSIS_COMPARISON_H

#include "analysis/flame.h"
#include "base/table.h"

enum change_kind {
	CHANGE_RANGE,
	CHANGE_STATE,  /* of all threads */
	CHANGE_THREAD, /* a state of the threads of one name */
	CHANGE_SYSCALL,
	CHANGE_CALL,	 /* a traced function */
	CHANGE_FUNCTION, /* one in stacks */
	CHANGE_STACK,
	CHANGE_KINDS,
};

struct amount {
	bool known; /* the capture recorded such things, so that 0 means none */
	uint64_t ns;
	uint64_t total_ns; /* of a call or a function, with its callees; ns is without */
	uint64_t count;	   /* of a syscall or a call */
};

struct change {
	enum change_kind kind;
	const char *name; /* of a stack, that of its innermost frame */
	const char *comm; /* or NULL */
	uint32_t place;	  /* of a stack, in the flame */
	struct amount sides[SIDES];
};

struct comparison {
	struct replay *replays[SIDES];
	VEC(struct change) changes; /* by kind, then the largest first, then those not known */
	enum profile_kind profile;  /* that functions and stacks come from */
	struct flame flame;

	struct interner names;
	struct interner places;
};

/* Clear it whether or not this fails. */
int comparison__make(struct comparison *comparison, struct replay *before, struct replay *after,
		     enum profile_kind profile);
void comparison__clear(struct comparison *comparison);

/* A row for each change. */
int comparison__tabulate(const struct comparison *comparison, struct sink *sink);

/* Whether the capture recorded what the frames of such a profile come from. */
bool replay__has_profile(const struct replay *replay, enum profile_kind kind);

static inline bool change__is_known(const struct change *change)
{
	return change->sides[BEFORE].known && change->sides[AFTER].known;
}

/* 0 if it is not known. */
static inline uint64_t change__size(const struct change *change)
{
	const uint64_t before = change->sides[BEFORE].ns, after = change->sides[AFTER].ns;

	return change__is_known(change) ? MAX(before, after) - MIN(before, after) : 0;
}

#endif
