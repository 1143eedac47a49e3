/* Which static probes begin and end a span, by their names. */
#ifndef WEFT_RECORD_USDT_PAIRS_H
#define WEFT_RECORD_USDT_PAIRS_H

#include <stdbool.h>
#include <stddef.h>

#include "wire.h"

struct probe_role {
	enum probe_kind kind; /* that it has if its partner is recorded too */
	size_t stem;	      /* how much of its name is the span's */
};

struct probe_role probe_role__of(const char *name);

/* Whether one of the two begins a span that the other ends. */
bool probes_pair(const char *name, const char *other);

#endif
