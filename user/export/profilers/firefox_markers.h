/* The slices of each thread's tracks, as the markers of a Firefox profile. */
#ifndef WEFT_EXPORT_PROFILERS_FIREFOX_MARKERS_H
#define WEFT_EXPORT_PROFILERS_FIREFOX_MARKERS_H

#include "export/profilers/firefox_tables.h"
#include "export/profilers/json_output.h"

/* The keys of the output's columns below this are left to the caller. */
#define FIRST_MARKER_KEY (UINT64_C(1) << 32)

/* The viewer shows only the fields that the profile declares. */
struct marker_field {
	const struct marker_type *type;
	const char *name;
	bool is_text;
};

/* The caller fills in the first two, and zeroes the rest. */
struct firefox_markers {
	struct json_output *output;
	struct firefox_tables *tables;
	VEC(struct marker_field) fields;
};

/* Takes a pass, and leaves the markers in columns of the output. */
int firefox_markers__collect(struct firefox_markers *markers);

/* Writes the member "markers" of a thread, and the member "markerSchema" of the profile's meta. */
void firefox_markers__write(const struct firefox_markers *markers, task_id_t task);
void firefox_markers__write_schema(const struct firefox_markers *markers);

void firefox_markers__clear(struct firefox_markers *markers);

#endif
