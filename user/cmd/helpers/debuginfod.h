/* Fetches files through the helper weft-debuginfod, which never runs as root. */
#ifndef WEFT_CMD_HELPERS_DEBUGINFOD_H
#define WEFT_CMD_HELPERS_DEBUGINFOD_H

#include "symbols/fetcher.h"

/* The helper's exit status if the servers have answered, and lack the file. */
#define EXIT_NO_DEBUG_FILE 3

struct debuginfod {
	struct fetcher fetcher;
	bool given_up;
};

/* Whether DEBUGINFOD_URLS names a server. There is no default one. */
bool debuginfod__is_configured(void);

/* Returns its fetcher, or NULL if no server is configured. */
struct fetcher *debuginfod__init(struct debuginfod *debuginfod, bool for_lines);

#endif
