/* Reads what perf record has written. */
#ifndef WEFT_IMPORT_PERF_DATA_PERF_DATA_H
#define WEFT_IMPORT_PERF_DATA_PERF_DATA_H

#include "import/import.h"
#include "import/tracepoints.h"

#define PERF_DIRECTORY_REMEDY "Import the text of: perf script -i DIRECTORY"

/* A tracepoint's file "format", from the recorded machine. */
struct perf_format {
	const char *system;
	struct slice text;
	bool is_big_endian;
	uint8_t long_size;
};

/* Who understands those. Each function returns 0 or an error that it has reported. */
struct perf_formats {
	void *ctx;
	int (*add)(void *ctx, const struct perf_format *format);
	/* By its id; or NULL for one that is of no interest. */
	int (*find)(void *ctx, uint64_t id, const struct tracepoint **tracepoint);
	/* Of one that was found. Fills in the fields, the name, and the stamp's tid and level. */
	int (*decode)(void *ctx, uint64_t id, struct slice raw, struct tracepoint_event *event);
};

bool perf_data__is_signature(struct slice start);

int perf_data__read(struct import_job *job, const struct perf_formats *formats);

#endif
