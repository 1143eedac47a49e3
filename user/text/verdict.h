/* What the summary leads with: its findings, or that there are none. */
#ifndef WEFT_TEXT_VERDICT_H
#define WEFT_TEXT_VERDICT_H

#include "analysis/findings/summary.h"

void add_verdict(struct strbuf *out, const struct replay *replay, const struct summary *summary);

#endif
