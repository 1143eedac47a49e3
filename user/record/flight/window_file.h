/* Makes a capture of a flight recorder's window, while the recording goes on. */
#ifndef WEFT_RECORD_FLIGHT_WINDOW_FILE_H
#define WEFT_RECORD_FLIGHT_WINDOW_FILE_H

#include "record/drain/loader.h"
#include "record/flight/flight.h"

struct window_source {
	const struct record_opts *opts;
	struct flight *flight;
	struct loader *loader; /* that holds the binaries; NULL without stacks */
	struct binaries *binaries;
	unsigned int cpus;
};

#define OWNER_UNCHANGED ((uid_t)-1)

struct window_file {
	const char *path;
	uid_t owner;
	bool is_routine; /* as in struct seal_opts */
};

struct saved_window {
	struct capture_totals totals;
	uint64_t duration_ns;
	bool shortened;
};

/* Up to end_ns, which is not past the watermark. It is sealed unless the options say raw. */
int save_window(const struct window_source *source, uint64_t end_ns,
		const struct window_file *where, struct saved_window *saved);

#endif
