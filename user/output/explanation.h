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

int print_explanation(FILE *file, const struct explanation *explanation);

#endif
