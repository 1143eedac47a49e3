/* The sentences of an explanation that has a cause. Each function appends them unescaped. */
#ifndef WEFT_TEXT_EXPLANATION_WORDS_H
#define WEFT_TEXT_EXPLANATION_WORDS_H

#include "analysis/why/causes.h"

void explanation__name_cause(const struct explanation *explanation, struct strbuf *text);

/* How much of the time that cause is, and what else fits. */
void explanation__weigh_cause(const struct explanation *explanation, struct strbuf *text);

/* What another recording would add; perhaps nothing. */
void explanation__advise(const struct explanation *explanation, struct strbuf *text);

#endif
