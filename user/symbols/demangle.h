/* Symbols as their authors wrote them. */
#ifndef WEFT_SYMBOLS_DEMANGLE_H
#define WEFT_SYMBOLS_DEMANGLE_H

#define DEMANGLED_MAX 4096

/*
 * Leaves out a symbol's version, C++'s parameters and Rust's hash, and cuts with "..." what would
 * be longer than DEMANGLED_MAX. Returns a string for free(), or NULL if memory ran out.
 */
char *demangle(const char *symbol);

#endif
