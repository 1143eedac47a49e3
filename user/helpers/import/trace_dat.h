/* Reads a file of trace-cmd's. */
#ifndef WEFT_HELPERS_IMPORT_TRACE_DAT_H
#define WEFT_HELPERS_IMPORT_TRACE_DAT_H

#include "import/import.h"

int trace_dat__read(struct import_job *job);

#endif
