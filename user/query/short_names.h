/* The names of C++ and Rust functions, without what only tells their instances apart. */
#ifndef WEFT_QUERY_SHORT_NAMES_H
#define WEFT_QUERY_SHORT_NAMES_H

#include "base/strbuf.h"

/* Appends the short name. It is the name itself if that has nothing to spare, or does not parse. */
void shorten_name(const char *name, struct strbuf *out);

#endif
