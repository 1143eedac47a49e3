/* Turns a raw or interrupted capture into a sealed one. */
#ifndef WEFT_SEAL_SEAL_H
#define WEFT_SEAL_SEAL_H

#include "capture/info.h"

struct seal_opts {
	const char *path;
};

/* Replaces the file only once the new one is whole. Fills in the totals of the result. */
int seal_capture(const struct seal_opts *opts, struct capture_totals *totals);

#endif
