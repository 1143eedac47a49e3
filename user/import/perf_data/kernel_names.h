/* Names the kernel's frames. A perf.data has only their addresses, which change with each boot. */
#ifndef WEFT_IMPORT_PERF_DATA_KERNEL_NAMES_H
#define WEFT_IMPORT_PERF_DATA_KERNEL_NAMES_H

#include "import/perf_data/mapped.h"
#include "symbols/kallsyms.h"
#include "symbols/mappings.h"

#define KERNEL_PATH "[kernel.kallsyms]"

/* All zeros, but for the first two, before any record. */
struct kernel_names {
	struct import_job *job;
	struct mapped_files *files;

	/* As they were recorded. */
	struct build_id build_id;
	char anchor[sizeof("_stext")]; /* the symbol that was at the next address */
	uint64_t anchor_address;
	struct mappings code;	    /* whose binaries are places among these, plus 1 */
	VEC(const char *) programs; /* the trace keeps them */

	bool has_looked;
	struct kallsyms *kallsyms; /* or NULL */
	uint64_t shift;		   /* from a recorded address to one of those */
	struct hashmap modules;	   /* the sizes of those that it has where they were, by address */
	bool has_all_modules;
	struct hashmap seen;
};

/* The kernel's own mapping, or a module's. */
int kernel_names__map(struct kernel_names *names, const struct perf_mapping *mapping);
/* Takes a PERF_RECORD_KSYMBOL, as of a BPF program. */
int kernel_names__add_symbol(struct kernel_names *names, struct perf_record record);

/* Gives the trace the name of the function around the byte before a frame, if that can be told. */
int kernel_names__name(struct kernel_names *names, uint64_t frame);

void kernel_names__clear(struct kernel_names *names);

#endif
