/* What an import has found, and which questions its capture can answer. */
#ifndef WEFT_CMD_IMPORT_SUMMARY_H
#define WEFT_CMD_IMPORT_SUMMARY_H

#include "import/formats.h"

struct import_outcome {
	enum import_format format;
	struct trace_totals trace;
	struct import_totals input;
	struct capture_totals capture;
};

void import_outcome__tell(const struct import_outcome *outcome, const char *path);

#endif
