/* The probes of --calls and --usdt, from the user's patterns to their removal. */
#ifndef WEFT_RECORD_CALLS_CALL_PROBES_H
#define WEFT_RECORD_CALLS_CALL_PROBES_H

#include "record/load/features.h"
#include "record/options.h"
#include "symbols/binaries.h"

struct call_probes;
struct weft_bpf;

/* The options and the binaries outlive the probes. */
struct call_probes_opts {
	const struct record_opts *record;
	const struct features *features;
	struct binaries *binaries;
	struct names *names; /* gets those of the functions */
	pid_t command_pid;
};

/* Finds the functions, and reports whatever is wrong with the patterns. */
int call_probes__new(const struct call_probes_opts *opts, struct call_probes **probes);
void call_probes__delete(struct call_probes *probes);

/* Once the programs are configured, and before they load. */
void call_probes__select(const struct call_probes *probes, struct weft_bpf *bpf);

int call_probes__attach(struct call_probes *probes, const struct weft_bpf *bpf);
void call_probes__detach(struct call_probes *probes);

/* When the probes of a file had to go, if that was since the last call; else 0. */
uint64_t call_probes__take_removal(struct call_probes *probes);

/* What tracing adds to one call, as measured while attaching; 0 if that failed. */
uint64_t call_probes__cost_ns(const struct call_probes *probes);

#endif
