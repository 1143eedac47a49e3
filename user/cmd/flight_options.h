/* The options of record that make it a flight recorder. */
#ifndef WEFT_CMD_FLIGHT_OPTIONS_H
#define WEFT_CMD_FLIGHT_OPTIONS_H

#include "record/options.h"

enum {
	OPT_FLIGHT = 1024,
	OPT_FLIGHT_MEMORY,
	OPT_TRIGGER,
	OPT_AFTER,
	OPT_SNAPSHOTS,
	OPT_EVERY,
	OPT_KEEP,
	OPT_ON_SAVE,
};

/* Each of them asks for a flight recorder. Reports a bad value. */
int flight_options__parse(int option, const char *value, struct flight_opts *opts);

/* Once all options are in. Reports those that do not go together. */
int flight_options__check(struct record_opts *opts);

#endif
