/* The fields of an event, in the forms that kernels and trace-cmd print them in. */
#ifndef WEFT_IMPORT_FTRACE_FIELDS_H
#define WEFT_IMPORT_FTRACE_FIELDS_H

#include "import/tracepoints.h"

enum fields_match {
	FIELDS_UNREADABLE,
	FIELDS_READ,
	FIELDS_READ_TO_THE_END, /* so the last is wrong if the line was cut */
};

/* Takes any bytes. The values point into the text. */
enum fields_match ftrace_fields__parse(const struct tracepoint *tracepoint, struct slice text,
				       struct field_value fields[static ROLES]);

#endif
