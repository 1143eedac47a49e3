/* Finds where to probe a function of a file. */
#ifndef WEFT_RECORD_CALLS_SITES_H
#define WEFT_RECORD_CALLS_SITES_H

#include "arch/arch.h"
#include "arch/probes.h"
#include "symbols/binary.h"
#include "symbols/symtab.h"

struct code_file {
	int fd;
	struct binary *binary;
	const struct symtab *symtab;
};

/* Whether the file holds code for this processor. */
bool is_native_code(Elf *elf);
/* NULL unless it is a 64-bit file of an architecture that weft knows. */
const struct arch *arch_of_code(Elf *elf);

/* Replaces what the result held. Its list is the caller's to free. */
int code_file__find_sites(const struct code_file *file, const struct symbol *function,
			  struct function_sites *result);

#endif
