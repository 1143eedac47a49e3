/* Which of the BPF programs a recording needs, and what holds them attached. */
#ifndef WEFT_RECORD_PROBES_H
#define WEFT_RECORD_PROBES_H

#include "base/vec.h"
#include "record/features.h"
#include "wire.h"

struct bpf_link;
struct weft_bpf;

/* The caller fills in all but the links. */
struct probes {
	struct weft_bpf *bpf;
	const struct features *features;
	uint32_t families;
	unsigned int cpus;
	uint64_t sample_ns; /* 0 for no samples */
	bool branches;
	VEC(struct bpf_link *) links;
};

/* Once the programs are configured, and before they load. */
void probes__select(const struct probes *probes);

int probes__attach(struct probes *probes);
void probes__detach(struct probes *probes);

void probes__count_misses(const struct probes *probes, uint64_t misses[LOSS_CLASSES]);

#endif
