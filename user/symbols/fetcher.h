/* The last place to look for a file: something that gets it by its build id, from a server. */
#ifndef WEFT_SYMBOLS_FETCHER_H
#define WEFT_SYMBOLS_FETCHER_H

#include <stdbool.h>

/* Stands where the path of a debug file would. */
#define FETCHED_PREFIX "debuginfod:/buildid/"

enum fetched_kind {
	FETCH_DEBUG_FILE,
	FETCH_BINARY,
};

struct fetcher {
	/* Returns a descriptor, or a negative errno. The path is the binary's, for messages. */
	int (*fetch)(struct fetcher *fetcher, enum fetched_kind kind, const char *build_id,
		     const char *path);
	bool for_lines; /* or else a binary that has its symbols needs no debug file */
};

#endif
