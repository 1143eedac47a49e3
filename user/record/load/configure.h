/* What the options mean for the BPF programs: their constants, and the sizes of their maps. */
#ifndef WEFT_RECORD_LOAD_CONFIGURE_H
#define WEFT_RECORD_LOAD_CONFIGURE_H

#include "record/load/probes.h"
#include "record/options.h"

/* For each CPU, when so many are online. */
uint32_t choose_ring_bytes(const struct record_opts *opts, unsigned int cpus);

/* The programs are open, and not loaded yet. */
int configure_programs(const struct probes *probes, const struct record_opts *opts,
		       unsigned int online);

#endif
