/*
 * The rows of a drawn timeline, in bounded space. When they outgrow it, neighbouring spans that are
 * shorter than a grain become one piece, which keeps its exact time in each state. Longer spans
 * stay as they are.
 */
#ifndef WEFT_EXPORT_HTML_STRIPS_H
#define WEFT_EXPORT_HTML_STRIPS_H

#include "base/vec.h"
#include "export/html/piece.h"

struct strip {
	uint32_t id; /* of its task or its CPU */
	uint64_t start_ns, end_ns;
	struct strbuf text; /* its pieces; each starts where the one before it ends */
	struct piece_context context;
	struct piece
		last; /* is not in the text yet, as it may grow; of no length if there is none */
};

/* The caller sets the first three, and zeroes the rest. */
struct strips {
	size_t budget;		 /* for all the texts, in bytes */
	uint64_t grain_ns;	 /* 0 while nothing is merged */
	uint64_t first_grain_ns; /* to try then; it is doubled until they fit */
	size_t size;
	VEC(struct strip) rows;
};

int strips__add_row(struct strips *strips, uint32_t id);

/* Appends a piece, after a gap if it starts later than the row ends. */
int strips__add(struct strips *strips, struct strip *strip, uint64_t start_ns,
		const struct piece *piece);

/* Completes the texts. Nothing is added after this. */
int strips__finish(struct strips *strips);

/* Turns the order of a complete strip's pieces round. */
int strip__reverse(struct strip *strip);

static inline struct piece_reader strip__reader(const struct strip *strip)
{
	const char *text = strip->text.data ?: "";

	return (struct piece_reader){ text, text + strip->text.size };
}

void strips__clear(struct strips *strips);

#endif
