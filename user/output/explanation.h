/* An explanation in words. */
#ifndef WEFT_OUTPUT_EXPLANATION_H
#define WEFT_OUTPUT_EXPLANATION_H

#include <stdio.h>

#include "analysis/causes.h"

/* Appends a clause such as "flusher (tid 7) waited for the disk vda in fsync(/x)", unescaped. */
void cause__describe(const struct cause *cause, const struct explanation *explanation,
		     struct strbuf *out);

/* Appends ", while worker waited for it in read(pipe)" if the path mostly came that way. */
void cause__describe_waiter(const struct cause *cause, const struct explanation *explanation,
			    struct strbuf *out);

/* Appends "the softirq NET_RX" or the like. CONTEXT_TASK stands for one that is not known. */
void interrupt__describe(enum context context, uint32_t number, const struct names *names,
			 struct strbuf *out);

int print_explanation(FILE *file, const struct explanation *explanation);

#endif
