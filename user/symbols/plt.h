/* The stubs through which code calls other libraries. No symbol table lists them. */
#ifndef WEFT_SYMBOLS_PLT_H
#define WEFT_SYMBOLS_PLT_H

#include "symbols/symtab.h"

/* Adds each as NAME@plt. */
int symtab__add_plt(struct symtab *symtab, const struct elf_file *file);

#endif
