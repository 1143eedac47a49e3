/* Captures of a make with two job slots, each of which has a CPU of its own. */
#ifndef WEFT_TESTS_BUILDS_H
#define WEFT_TESTS_BUILDS_H

#include "unit/scene.h"

struct build_step {
	const char *file; /* that cc compiles; NULL ends a list */
	double work_ms;
	double sleep_ms;   /* before the work */
	double unknown_ms; /* likewise: a switch that the kernel hid */
	double starved_ms; /* it waits that long for a CPU before its exec, and again after it */
};

struct build {
	const struct build_step *steps; /* make starts each as a slot comes free */
	bool serial;			/* it uses one slot */
	uint8_t exit_code;
	bool unfinished; /* the capture ends before make does */
	bool loses_events;
};

#define BUILD_STEPS(...) ((const struct build_step[]){ __VA_ARGS__, { NULL } })

void build__write(const char *path, struct build build);

#endif
