/* Finds the instructions at which a function of x86-64 is entered and left. */
#ifndef WEFT_RECORD_X86_SITES_H
#define WEFT_RECORD_X86_SITES_H

#include "call_site.h"
#include "symbols/binary.h"
#include "symbols/symtab.h"

typedef VEC(struct call_site) site_list_t;

struct code_file {
	int fd;
	struct binary *binary;
	const struct symtab *symtab;
};

struct function_sites {
	site_list_t sites;   /* the entry comes first; none has its function or file set */
	const char *why_not; /* if set, the function cannot be probed safely */
	bool recurses;
	bool entry_is_stepped; /* the kernel cannot emulate that instruction, so it is slow */
};

/* Whether the file holds code for this processor. */
bool x86__can_probe(Elf *elf);

/* Replaces what the result held. Its list is the caller's to free. */
int x86__find_sites(const struct code_file *file, const struct symbol *function,
		    struct function_sites *result);

/* A function for measuring probes on. The other two are the second and last of its instructions. */
void x86_stub(void);
extern const char x86_stub_emulated[], x86_stub_return[];

#endif
