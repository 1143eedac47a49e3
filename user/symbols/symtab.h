/* The functions of one binary, gathered from any number of symbol tables. All zeros is empty. */
#ifndef WEFT_SYMBOLS_SYMTAB_H
#define WEFT_SYMBOLS_SYMTAB_H

#include "symbols/elf_file.h"
#include "symbols/ranges.h"

struct symbol {
	const char *name; /* as the file has it */
	uint64_t start, end;
	bool sized; /* if not, the end is only as far as it could reach */
	bool local;
	bool resolver; /* of an ifunc */
};

struct symtab {
	bool of_data; /* it takes variables, and not functions */
	VEC(struct symbol) symbols;
	VEC(struct symbol) aliases; /* other names for those, once finished */
	VEC(char *) made_names;	    /* those that are in no file */
	struct ranges ranges;	    /* of indexes into the symbols */
};

/*
 * Adds the file's SHT_SYMTAB or SHT_DYNSYM, and borrows its names. Returns 1 if it named any code,
 * 0 if not, or an error.
 */
int symtab__add_table(struct symtab *symtab, const struct elf_file *file, GElf_Word type);

/* Comes between adding and finding. */
int symtab__finish(struct symtab *symtab);

/* Returns NULL if no symbol covers the address. */
const struct symbol *symtab__find(const struct symtab *symtab, uint64_t address);

void symtab__clear(struct symtab *symtab);

#endif
