/* Where Go's scheduler gets probes, so that goroutines can be followed from thread to thread. */
#ifndef WEFT_RECORD_CALLS_GO_SITES_H
#define WEFT_RECORD_CALLS_GO_SITES_H

#include "record/calls/sites.h"
#include "record/calls/uprobes.h"

/* Adds all of them, or none. Returns -ENOTSUP, unreported, if the runtime is not as weft knows it. */
int go_sites__find(const struct code_file *file, struct uprobe_places *places);

#endif
