/* Reads the text of tracefs's trace and trace_pipe, of trace-cmd report, and of Android's systrace. */
#ifndef WEFT_IMPORT_FTRACE_FTRACE_H
#define WEFT_IMPORT_FTRACE_FTRACE_H

#include "import/import.h"

/* Whether a line among the first of a file shows it to be such a text. */
bool ftrace__is_signature(struct slice line);

int ftrace__read(struct import_job *job);

#endif
