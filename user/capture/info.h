/* What a capture says of itself. */
#ifndef WEFT_CAPTURE_INFO_H
#define WEFT_CAPTURE_INFO_H

#include <stdbool.h>
#include <stdint.h>

#define INFO_UNKNOWN UINT64_MAX

/* What the recorder writes. A string that is not known is NULL. */
struct capture_info {
	uint64_t start_ns;
	uint64_t wall_ns;	/* CLOCK_REALTIME at start_ns */
	uint64_t cpus;		/* the highest possible CPU number, plus one */
	uint64_t families;	/* enum family: asked for, and offered by the kernel */
	uint64_t whole_machine; /* every CPU's switches were recorded */
	uint64_t stacks;	/* were taken at blocks and wakeups */
	uint64_t sample_ns;	/* CPU time between samples; 0 for none */
	uint64_t min_wait_ns;	/* seal drops the stacks of shorter waits */
	uint64_t probe_ns;	/* about what the probes add to a traced call; 0 for none */
	uint64_t flight_ns; /* the window that was asked for; 0 unless a flight recorder saved it */
	uint64_t flight_shortened; /* its memory held less than that */
	const char *host;
	const char *kernel;
	const char *version; /* of weft */
	const char *target;  /* the command line, or other words for what was recorded */
	const char *missing; /* features that the kernel lacked, with commas between */

	/* Known at the end: INFO_UNKNOWN until then. A reader estimates end_ns for a cut file. */
	uint64_t end_ns;
	uint64_t attempted;	  /* events that the kernel side tried to deliver */
	uint64_t unseen_switches; /* of recorded tasks, that the kernel ran no program for */
	uint64_t recorder_cpu_ns; /* between start and end */
};

/* What the file holds. */
struct capture_totals {
	uint64_t events; /* without loss events */
	uint64_t lost;
	uint64_t late; /* arrived behind their stream's watermark */
	uint64_t bytes;
	uint64_t checkpoints;
	uint64_t checkpoint_bytes; /* with the index */
	uint32_t version;	   /* of the format */
	bool sealed;
	bool truncated; /* has no end marker */
};

#endif
