/*
 * A piece of a row of the timeline, and its form as text. That text is what is kept in memory and
 * what a browser gets, so a budget for one is a budget for the other. web/page/strip.js reads it.
 *
 * It is a run of numbers, each in five bits a character, the lowest first. A piece begins with its
 * state plus 16 times the mask of its details that are not 0. Then comes its length or, if it is
 * merged, the count of its spans, the mask of their states and the time in each. The details follow.
 */
#ifndef WEFT_EXPORT_HTML_PIECE_H
#define WEFT_EXPORT_HTML_PIECE_H

#include "base/strbuf.h"
#include "query/times.h"

/* The frequent ones come first, which keeps the masks short. A detail of 0 is none. */
enum piece_detail {
	DETAIL_CALL,   /* the syscall that it lies in, plus 1 */
	DETAIL_RESULT, /* on the last piece of a syscall: see piece__set_result() */
	DETAIL_TASK,   /* on a CPU or a path: whose time it is */
	DETAIL_CPU,    /* plus 1 */
	DETAIL_STACK,
	DETAIL_WAKER, /* PIECE_PAIR() of the context and the interrupt's number */
	DETAIL_WAKER_TASK,
	DETAIL_WAKER_STACK,
	DETAIL_HOLDER,	/* who had the CPU for most of a wait for it */
	DETAIL_HELD_NS, /* unless that is all of it */
	DETAIL_NEXT_HOLDER,
	DETAIL_NEXT_HELD_NS,
	DETAIL_INNER, /* PIECE_PAIR() of the kind and the number of a trap or an interrupt */
	DETAIL_CAUSE, /* on a path: an enum cause_kind, plus 1 */
	DETAIL_FLAGS,
	DETAIL_DEVICE,
	/* The rest is the subject of the syscall. */
	DETAIL_FILE,
	DETAIL_ENDPOINT,
	DETAIL_FUTEX,
	DETAILS,
};

#define PIECE_PAIR(kind, number) (((uint64_t)(number) << 3 | (kind)) + 1)
#define PAIR_KIND(pair)		 (((pair)-1) & 7)
#define PAIR_NUMBER(pair)	 ((uint32_t)(((pair)-1) >> 3))

enum piece_flag {
	PIECE_CONTINUED = 1 << 0, /* its span began before it */
	PIECE_MIXED = 1 << 1,	  /* it has the time of several tasks, and names but one */
};

struct piece {
	uint64_t ns;
	uint64_t spans;		  /* 0 for a gap, of which nothing is said */
	enum state state;	  /* of one span */
	struct state_times times; /* of several */
	uint64_t details[DETAILS];
};

/* A task and a CPU are written as their difference from those of the piece before. */
struct piece_context {
	uint64_t task, cpu;
};

/* Leaves out one that a browser could not hold exactly. */
void piece__set_result(struct piece *piece, int64_t result);

/* The two become one merged piece. Neither is a gap. */
void piece__absorb(struct piece *piece, const struct piece *next);

void piece__write(const struct piece *piece, struct piece_context *context, struct strbuf *out);
void piece__write_number(uint64_t number, struct strbuf *out);

/* Of text that piece__write() has made. The caller sets the first two, and zeroes the rest. */
struct piece_reader {
	const char *next, *end;
	struct piece_context context;
};

/* Returns false at the end. */
bool piece_reader__read(struct piece_reader *reader, struct piece *piece);
uint64_t piece_reader__number(struct piece_reader *reader);

#endif
