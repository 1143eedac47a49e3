/*
 * The table of functions that Go's runtime keeps for its own tracebacks, and which stripping leaves
 * in place. It is not trusted: what does not add up is unknown.
 */
#ifndef WEFT_SYMBOLS_GO_PCLNTAB_H
#define WEFT_SYMBOLS_GO_PCLNTAB_H

#include <stddef.h>

#include "symbols/binary.h"

/* The releases whose layouts are known: 18 is Go 1.18. */
#define GO_RELEASE_MIN 18
#define GO_RELEASE_MAX 26

struct pclntab;

struct go_bytes {
	const uint8_t *at;
	size_t size;
};

/* The bytes outlive the table. */
struct pclntab_source {
	struct go_bytes table;	  /* from its header on */
	struct go_bytes funcdata; /* from the symbol go:func.* on */
	uint64_t text, text_end;  /* the addresses of Go's own code */
	unsigned int release;
};

/* Returns -ENOTSUP for a version that is not known, -EBADMSG for damage, or -ENOMEM. */
int pclntab__new(const struct pclntab_source *source, struct pclntab **table);
void pclntab__delete(struct pclntab *table);

unsigned int pclntab__release(const struct pclntab *table);

struct go_function {
	const char *name; /* the table's, as a traceback prints it */
	uint64_t start, end;
	uint32_t index;
	bool writes_sp; /* in ways that its heights do not follow */
};

/* In the order of their addresses. Both return false if there is no sound function there. */
uint32_t pclntab__count(const struct pclntab *table);
bool pclntab__function_at(struct pclntab *table, uint32_t index, struct go_function *function);
bool pclntab__find(struct pclntab *table, uint64_t address, struct go_function *function);

/* How far the return address lies above the stack pointer, as an instruction begins; or -1. */
int32_t pclntab__height(const struct pclntab *table, const struct go_function *function,
			uint64_t address);

struct go_place {
	uint64_t address;
	bool is_call; /* so the frame is a caller of others */
};

/*
 * As binary__find_lines(), for a place in the function. It marks the compiler's wrappers that a
 * traceback leaves out: all but one that is what runs.
 */
unsigned int pclntab__frames(struct pclntab *table, const struct go_function *function,
			     struct go_place place, struct location *locations, unsigned int room);

#endif
