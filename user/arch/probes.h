/* What --calls needs of a processor: the instructions at which a function is entered and left. */
#ifndef WEFT_ARCH_PROBES_H
#define WEFT_ARCH_PROBES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"
#include "call_site.h"

typedef VEC(struct call_site) site_list_t;

/* A function, and the way to its code. */
struct function_code {
	struct code_range body;
	/* Returns NULL, having given the bytes of the range, or else why it cannot. */
	const char *(*read)(const void *file, const struct code_range *range, uint8_t *bytes);
	/* The cold part of a function that holds the address; or an empty range. */
	struct code_range (*cold_part)(const void *file, uint64_t address);
	const void *file;
};

struct function_sites {
	site_list_t sites;   /* the entry comes first; none has its function or file set */
	const char *why_not; /* if set, the function cannot be probed safely */
	bool recurses;
	bool entry_is_stepped; /* the kernel cannot emulate that instruction, so it is slow */
};

struct arch_probes {
	/* Adds to an empty result. */
	int (*find_sites)(const struct function_code *function, struct function_sites *result);
	/* Where a jmp_buf, of glibc or of musl, and a ucontext_t keep the stack pointer. */
	uint16_t jmp_buf_sp, ucontext_sp;
};

#endif
