/*
 * The container: a perf.data's tables and records, whether it was written to a file or to a pipe,
 * and whether compressed or not. A reader gets the same from all of these.
 */
#ifndef WEFT_IMPORT_PERF_DATA_FILE_H
#define WEFT_IMPORT_PERF_DATA_FILE_H

#include "import/perf_data/events.h"

/* The records that are perf's own, and not the kernel's. */
enum perf_own_record {
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_THREAD_MAP = 73,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED_ALIGNED = 83,
};

/* The sections in which perf describes a recording, as far as they are of use. */
enum perf_feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOST = 3,
	FEATURE_RELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_CPUS = 7,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_DIRECTORY = 24,
	FEATURE_CLOCK = 29,
};

/* Each returns 0 or an error that it has reported. What they get lasts for the call. */
struct perf_visitor {
	int (*feature)(void *ctx, uint64_t feature, struct bytes section);
	int (*record)(void *ctx, struct perf_record record);
};

/* Adds to the events before it tells of their records. It warns of a file that is cut short. */
int perf_file__read(struct lines *input, struct perf_events *events,
		    const struct perf_visitor *visitor, void *ctx);

/* Takes the first off records that follow each other. Returns false if that is not whole. */
bool perf_record__take(struct bytes *records, struct perf_record *record);

/* Reports it, and returns the error. */
int perf_file__refuse(const struct lines *input, const char *damage);

#endif
