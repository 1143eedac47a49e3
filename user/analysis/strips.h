/*
 * The rows of a drawn timeline, in bounded space. When they outgrow it, neighbouring spans that are
 * shorter than a grain become one piece, which keeps its exact time in each state. Longer spans stay
 * as they are.
 */
#ifndef WEFT_ANALYSIS_STRIPS_H
#define WEFT_ANALYSIS_STRIPS_H

#include "analysis/labels.h"
#include "analysis/times.h"

struct piece {
	struct state_times times;
	uint64_t ns;
	uint64_t spans;
	task_id_t task; /* on a path: whose time it is, or that of the longer part at each merge */

	/* The rest is for a piece of one span. */
	enum state state;
	uint32_t stack;
	uint16_t cpu;
	bool woken;
	bool in_fault;
	struct waker waker;
	struct call call;
	uint32_t device;
};

struct strip {
	uint64_t start_ns;
	VEC(struct piece) pieces; /* each starts where the one before it ends */
};

/* The caller sets the budget, and zeroes the rest. */
struct strips {
	size_t budget; /* how many numbers it may take to write all pieces down */
	size_t weight; /* how many it takes */
	VEC(struct strip) rows;
	uint64_t grain_ns; /* 0 while nothing is merged */
};

int strips__add_rows(struct strips *strips, size_t count);

/* Appends one span, whose state and details are in the piece. */
int strips__add(struct strips *strips, size_t row, uint64_t start_ns, uint64_t end_ns,
		const struct piece *details);

void strips__clear(struct strips *strips);

#endif
