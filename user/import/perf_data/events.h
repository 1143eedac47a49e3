/* The events that a perf.data was recorded with, which decide how its records are laid out. */
#ifndef WEFT_IMPORT_PERF_DATA_EVENTS_H
#define WEFT_IMPORT_PERF_DATA_EVENTS_H

#include "base/hashmap.h"
#include "base/vec.h"
#include "import/perf_data/bytes.h"
#include "import/perf_session.h"

#define PERF_EVENTS_MAX 8192

/* What counts of a perf_event_attr. */
struct perf_event {
	uint32_t type;
	uint64_t config;
	uint64_t sample_type, read_format, branch_sample_type, regs_mask;
	uint64_t period; /* or the frequency */
	bool is_by_frequency;
	bool starts_at_exec;
	bool stamps_all; /* records that are no samples end in ids and a time */
	enum perf_clock clock;
	unsigned int modes; /* enum perf_mode */
};

/* All zeros is none. */
struct perf_events {
	VEC(struct perf_event) all;
	struct hashmap by_id; /* its place, plus 1 */
};

/* Returns -E2BIG, unreported, beyond PERF_EVENTS_MAX. */
int perf_events__add(struct perf_events *events, struct bytes attr);
/* Of the last that was added. */
int perf_events__add_ids(struct perf_events *events, struct bytes ids);
void perf_events__clear(struct perf_events *events);

/* The CPU time that one of its samples stands for; or 0 if that depends on the processor. */
uint64_t perf_event__sample_ns(const struct perf_event *event);

/* A record, after its header. */
struct perf_record {
	uint32_t type;
	uint16_t misc;
	struct bytes body;
};

/* What a record has of these. The rest is 0, or unknown. */
struct perf_sample {
	const struct perf_event *event; /* NULL if it is of none that is known */
	struct trace_stamp at;
	uint64_t ip;
	struct bytes chain, raw, branches, regs;
	bool has_chain, is_32_bit;
	struct slice stack;
	bool is_stack_cut;
};

/*
 * Of any of the kernel's records. It takes the stamp off the body of one that is no sample. Returns
 * false if the record is too short. The result points into it.
 */
bool perf_events__decode(const struct perf_events *events, struct perf_record *record,
			 struct perf_sample *sample);

#endif
