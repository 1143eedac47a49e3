/* Reads the text that `perf script` prints: samples and tracepoints, or the branches of an Intel PT or BTS trace. */
#ifndef WEFT_IMPORT_PERF_SCRIPT_PERF_SCRIPT_H
#define WEFT_IMPORT_PERF_SCRIPT_PERF_SCRIPT_H

#include "import/import.h"

#define PERF_SCRIPT_COMMAND "perf script --ns --itrace=be -F +pid,+tid,+flags,+addr,+symoff"

/* Whether a line among the first of a file shows it to be such a text. */
bool perf_script__is_signature(struct slice line);

/* Among branches, it only warns of lines that it cannot read. */
int perf_script__read(struct import_job *job);

#endif
