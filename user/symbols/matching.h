/* Choosing a binary's functions by a shell pattern, over their mangled and demangled names. */
#ifndef WEFT_SYMBOLS_MATCHING_H
#define WEFT_SYMBOLS_MATCHING_H

#include "base/hashmap.h"
#include "base/strbuf.h"
#include "symbols/symtab.h"

/* The part of a function that the compiler has moved away, as unlikely to run. */
bool symbol__is_cold_part(const struct symbol *symbol);

/*
 * Adds each function of which any name matches to a map from its start to its symbol. Cold parts
 * and PLT stubs are no functions. Returns 1 if any matched, 0 if not, or -ENOMEM.
 */
int symtab__match(const struct symtab *symtab, const char *glob, struct hashmap *matches);

/* Appends the few names that come nearest to the pattern, with commas between; perhaps none. */
int symtab__suggest(const struct symtab *symtab, const char *glob, struct strbuf *text);

#endif
