/* The answers that were given lately, so that a reload or a step back costs no replay. */
#ifndef WEFT_HELPERS_VIEW_MEMO_H
#define WEFT_HELPERS_VIEW_MEMO_H

#include "base/interner.h"
#include "base/strbuf.h"
#include "base/vec.h"

/* All zeros is an empty one. It starts afresh when it is full. */
struct memo {
	struct interner places; /* by key: that of the answer, plus 1 */
	VEC(struct strbuf) answers;
	size_t size;
};

/* Valid until the next call of either. */
const struct strbuf *memo__find(struct memo *memo, const struct strbuf *key);

/* Keeps a copy, if there is memory for one. */
void memo__keep(struct memo *memo, const struct strbuf *key, const struct strbuf *answer);

void memo__clear(struct memo *memo);

#endif
