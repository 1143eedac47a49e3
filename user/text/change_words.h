/* The words for a change and for a gate's check. All is appended as it is, and needs escaping. */
#ifndef WEFT_TEXT_CHANGE_WORDS_H
#define WEFT_TEXT_CHANGE_WORDS_H

#include "analysis/diff/gate.h"
#include "base/strbuf.h"
#include "base/units.h"

struct short_text format_mean(double ns);		       /* 1.25s */
struct short_text change__format(const struct change *change); /* +250ms */

/* " per second", if things of that kind are divided by anything. */
struct short_text format_per(const struct comparison *comparison, enum change_kind kind);

/* "db: blocked", "p99 of :80, as server" */
void change__add_name(const struct change *change, const struct comparison *comparison,
		      struct strbuf *text);

/* "+250ms (+20%)" */
void change__add_growth(const struct change *change, struct strbuf *text);

/* ", within the noise of 300ms", if that is known. */
void change__add_noise(const struct change *change, struct strbuf *text);

/* "wall +250ms (+20%), from 1.25s to 1.50s: over the limit of 10%" */
void check__describe(const struct check *check, const struct gate *gate,
		     const struct comparison *comparison, struct strbuf *text);

#endif
