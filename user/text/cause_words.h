/* One cause in words. */
#ifndef WEFT_TEXT_CAUSE_WORDS_H
#define WEFT_TEXT_CAUSE_WORDS_H

#include "analysis/why/causes.h"

/* Appends "flusher (tid 7)". The task may be NULL. */
void path_task__describe(struct strbuf *out, const struct path_task *who);

/* Appends a clause such as "flusher (tid 7) waited for the disk vda in fsync(/x)", unescaped. */
void cause__describe(const struct cause *cause, const struct explanation *explanation,
		     struct strbuf *out);

/* Appends ", while worker waited for it in read(pipe)" if the path mostly came that way. */
void cause__describe_waiter(const struct cause *cause, const struct explanation *explanation,
			    struct strbuf *out);

/* Appends "the softirq NET_RX" or the like. CONTEXT_TASK stands for one that is not known. */
void interrupt__describe(enum context context, uint32_t number, const struct names *names,
			 struct strbuf *out);

/* Adds a sentence if waits for a CPU are most of the time, though none of their rows leads. */
void explanation__mention_cpu_waits(const struct explanation *explanation, struct strbuf *out);

#endif
