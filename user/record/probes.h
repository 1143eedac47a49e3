/* Which of the BPF programs a recording needs, and what holds them attached. */
#ifndef WEFT_RECORD_PROBES_H
#define WEFT_RECORD_PROBES_H

#include "base/vec.h"
#include "record/features.h"
#include "wire.h"

struct bpf_link;
struct cpu_probes;
struct weft_bpf;

typedef VEC(struct bpf_link *) link_list_t;

/* The caller fills in all but the links. */
struct probes {
	struct weft_bpf *bpf;
	const struct features *features;
	uint32_t families;
	unsigned int cpus;
	uint64_t sample_ns; /* 0 for no samples */
	bool branches;
	link_list_t links;
	struct cpu_probes *per_cpu; /* NULL unless perf events are attached */
};

/* Once the programs are configured, and before they load. */
void probes__select(const struct probes *probes);

int probes__attach(struct probes *probes);
void probes__detach(struct probes *probes);

/* Gives a CPU that has come online its perf events. Returns 1 if it has gone without, else 0. */
int probes__follow_cpu(struct probes *probes, unsigned int cpu);

void probes__count_misses(const struct probes *probes, uint64_t misses[LOSS_CLASSES]);

#endif
