/*
 * One or two profiles as a tree in which frames are matched by name alone, so that neither source
 * lines nor the numbers of a capture part them.
 */
#ifndef WEFT_ANALYSIS_PROFILES_FLAME_H
#define WEFT_ANALYSIS_PROFILES_FLAME_H

#include "analysis/profiles/profile.h"

/* Of a comparison. A single profile is AFTER. */
enum side {
	BEFORE,
	AFTER,
	SIDES,
};

enum flame_roots {
	ROOTS_THREADS, /* their names; a profile of calls has none */
	ROOTS_FRAMES,
};

/*
 * Nodes refer to each other by their places. The root is at 0, and a parent precedes its children.
 */
struct flame_node {
	const char *name; /* equal names have one address */
	uint32_t flags;	  /* FRAME_KERNEL, FRAME_NOTE or none */
	uint32_t parent;
	uint64_t total_ns[SIDES];
	uint64_t self_ns[SIDES];
	uint64_t off_cpu_ns; /* of the total, on both sides */
};

/* All zeros is an empty one, which has no root yet. */
struct flame {
	VEC(struct flame_node) nodes;
	bool omits_inlined; /* native functions, whose time is then their callers' own */
	struct interner names;
	struct interner places;
};

/* Before captures are added for a comparison: only those with lines have inlined functions. */
int flame__allow_for_lines(struct flame *flame, struct replay *const *replays, size_t count);

int flame__add(struct flame *flame, enum side side, struct replay *replay, enum profile_kind kind,
	       enum flame_roots roots);

/* The same, for a profile that has been collected. */
int flame__add_profile(struct flame *flame, enum side side, const struct profile *profile,
		       enum flame_roots roots);

/* Two captures, with their frames matched. */
int flame__compare(struct flame *flame, struct replay *const replays[SIDES],
		   enum profile_kind kind);
void flame__clear(struct flame *flame);

/* Goes from a place to its child for that frame, which is added if there is none. */
int flame__descend(struct flame *flame, const struct frame *frame, uint32_t *place);

/* Replaces the list with the places from under the root down to this one. */
int flame__unfold(const struct flame *flame, uint32_t place, struct frame_list *list);

#endif
