/*
 * One ELF file that a traced program had mapped, with its separate debug information. The file is
 * not trusted: whatever is wrong with it only leaves things unknown. One thread at a time uses it.
 */
#ifndef WEFT_SYMBOLS_BINARY_H
#define WEFT_SYMBOLS_BINARY_H

#include <elfutils/libdw.h>
#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

struct binary;
struct pclntab;
struct symtab;

const char *binary__path(const struct binary *binary);

/* In hex, or NULL. */
const char *binary__build_id(const struct binary *binary);

/* Turns an offset in the file into the address that the file's own tables use. */
bool binary__address(const struct binary *binary, uint64_t offset, uint64_t *address);

/* The reverse, for code. Returns false unless the file holds all of it. */
bool binary__code_offset(const struct binary *binary, uint64_t address, uint64_t size,
			 uint64_t *offset);

/* The address at which a mapping of code begins, which may be before the code itself does. */
bool binary__mapped_address(const struct binary *binary, uint64_t offset, uint64_t size,
			    uint64_t *address);

Elf *binary__elf(struct binary *binary);

/* Returns false if the file has been written to since it was opened. */
bool binary__is_intact(const struct binary *binary);

/* The separate debug file, found on the first call; or NULL. */
Elf *binary__debug_elf(struct binary *binary);

/* That of either, or NULL. The caller ends it. */
Dwarf *binary__open_dwarf(struct binary *binary, const Elf *elf);

/* The strings stay the binary's. */
struct location {
	const char *function; /* demangled; NULL if no symbol covers the address */
	uint64_t start;	      /* of that function */
	const char *source;   /* NULL unless lines were asked for, and are known */
	uint32_t line;
	bool managed; /* it is from Go's own table */
	bool wrapper; /* that Go's compiler has made, and Go does not show */
};

/* The symbol that covers an address. */
int binary__find_function(struct binary *binary, uint64_t address, struct location *location);

/*
 * The same with source lines: first the functions that are inlined there, innermost first, and last
 * the one that holds them. Returns how many, at least one, or an error.
 */
int binary__find_lines(struct binary *binary, uint64_t address, struct location *locations,
		       unsigned int room);

/* Go's table of functions, which stays the binary's; or NULL. Warns once of one that is of no use. */
struct pclntab *binary__go_table(struct binary *binary);

struct frame_query {
	uint64_t address;
	bool is_call; /* the frame is a caller of others */
	bool lines;   /* are wanted even if that takes DWARF */
};

/* Whichever of those a frame is to be named by. Go's always have lines. */
int binary__find_frames(struct binary *binary, struct frame_query query, struct location *locations,
			unsigned int room);

struct variable {
	const char *name; /* demangled, and the binary's; NULL if no symbol covers the address */
	uint64_t start;
};

/* The writable global that covers an address. */
int binary__find_variable(struct binary *binary, uint64_t address, struct variable *variable);

/* All its functions. They stay the binary's. */
int binary__symtab(struct binary *binary, const struct symtab **symtab);

/* Where the symbols came from, for people: "symtab", "dynsym", a debug file's path, "none". */
const char *binary__symbol_source(struct binary *binary);

#endif
