/* What a perf.data says of the machine and of the recording. */
#ifndef WEFT_IMPORT_PERF_DATA_FEATURES_H
#define WEFT_IMPORT_PERF_DATA_FEATURES_H

#include "import/perf_data/mapped.h"
#include "import/perf_data/perf_data.h"

struct perf_features {
	struct import_job *job;
	struct perf_events *events;
	struct mapped_files *files;
	const struct perf_formats *formats;

	bool has_formats;
	bool is_controlled;	    /* perf ran with --control */
	uint64_t wall_ns, clock_ns; /* of one moment; or 0 */
};

/* Takes any of enum perf_feature, and leaves others alone. */
int perf_features__add(struct perf_features *features, uint64_t feature, struct bytes section);

#endif
