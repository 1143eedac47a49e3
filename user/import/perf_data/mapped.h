/*
 * Numbers the files that a perf.data's processes have mapped, and tells seal how to know each again.
 * A file on this machine is taken only if it is surely the one that was mapped.
 */
#ifndef WEFT_IMPORT_PERF_DATA_MAPPED_H
#define WEFT_IMPORT_PERF_DATA_MAPPED_H

#include "base/interner.h"
#include "base/strbuf.h"
#include "import/perf_data/events.h"
#include "symbols/elf_file.h"

/* What a record of either kind says of a mapping. */
struct perf_mapping {
	uint32_t pid, tid;
	uint64_t start, size, offset;
	struct slice path;
	bool is_code;
	uint64_t inode, generation; /* or 0 */
	struct build_id build_id;
};

bool perf_mapping__decode(struct perf_mapping *mapping, struct perf_record record);

/* All zeros, but for the job, is none. */
struct mapped_files {
	struct import_job *job;
	struct interner paths; /* to a place among the build ids, plus 1 */
	VEC(struct build_id) build_ids;
	struct interner numbers;
	struct strbuf key;
	uint32_t last_number;
	uint64_t unproven; /* files that may or may not be the ones at their paths */
	bool has_vdso;
};

/* Takes one of perf's records of a path's build id. */
int mapped_files__add_build_id(struct mapped_files *files, struct perf_record record);
/* It is empty if perf has given none, or several. NULL is out of memory. */
const struct build_id *mapped_files__build_id(struct mapped_files *files, struct slice path);

int mapped_files__number(struct mapped_files *files, const struct perf_mapping *mapping,
			 uint32_t *number);

/* Whether the trace has this machine's name and the release of the kernel that it runs. */
bool is_from_this_kernel(struct trace *trace);

void mapped_files__clear(struct mapped_files *files);

#endif
