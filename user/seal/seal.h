/* Turns a raw or interrupted capture into a sealed one, and adds to one that is sealed. */
#ifndef WEFT_SEAL_SEAL_H
#define WEFT_SEAL_SEAL_H

#include "capture/files/file.h"
#include "capture/info.h"
#include "symbols/binaries.h"

struct seal_opts {
	const char *path;
	struct binaries
		*binaries;   /* the recorder's, which stay its own; or NULL to look for them */
	const char *sysroot; /* as in struct binaries_opts */
	const char *const *debug_dirs;	/* likewise */
	bool lines;			/* add source lines and inlined frames */
	bool libunwind;			/* has it take every step, as a second opinion */
	const struct new_file *written; /* what the path must still lead to; or NULL */
	uint64_t max_bytes;		/* as in struct capture_writer_opts */
	int (*check)(void *ctx); /* called often; an error that it returns ends the seal. Or NULL */
	void *check_ctx;
	struct fetcher *fetcher; /* for files that are not at hand; or NULL */
	bool is_temporary;	 /* the user will not find the capture at that path */
	bool is_routine;	 /* and has had the advice on stacks and names before */
};

/*
 * Replaces the file only once the new one is whole, and one that is sealed already only if its
 * frames gain names or lines. Fills in the totals of the result.
 */
int seal_capture(const struct seal_opts *opts, struct capture_totals *totals);

#endif
