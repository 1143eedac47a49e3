/* Finds a Go program's table of functions in its file, however that was linked or stripped. */
#ifndef WEFT_SYMBOLS_GO_MODULE_H
#define WEFT_SYMBOLS_GO_MODULE_H

#include "symbols/go/pclntab.h"
#include "symbols/symtab.h"

/* The table borrows from the binary's file. Returns as pclntab__new() does. */
int go_module__open(const struct binary *binary, struct pclntab **table);

/* Borrows the names. */
int symtab__add_go(struct symtab *symtab, struct pclntab *table);

#endif
