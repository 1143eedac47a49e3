/* The lines of perf script --show-lost-events, --show-task-events and --show-switch-events. */
#ifndef WEFT_IMPORT_PERF_SCRIPT_OWN_RECORDS_H
#define WEFT_IMPORT_PERF_SCRIPT_OWN_RECORDS_H

#include "import/perf_session.h"

#define OWN_RECORD_PREFIX "PERF_RECORD_"

/* Of the text after the prefix. Returns -EILSEQ, unreported, for one that cannot be read. */
int own_record__add(struct perf_session *session, struct trace_stamp at, struct slice text);

#endif
