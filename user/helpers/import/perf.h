/* Reads a perf.data, with libtraceevent for its tracepoints. */
#ifndef WEFT_HELPERS_IMPORT_PERF_H
#define WEFT_HELPERS_IMPORT_PERF_H

#include "import/import.h"

int perf__read(struct import_job *job);

#endif
