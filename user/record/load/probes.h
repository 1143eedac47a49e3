/* Which of the BPF programs a recording needs, and what holds them attached. */
#ifndef WEFT_RECORD_LOAD_PROBES_H
#define WEFT_RECORD_LOAD_PROBES_H

#include "base/vec.h"
#include "record/load/features.h"
#include "wire.h"

struct bpf_link;
struct bpf_program;
struct cpu_probes;
struct spares;
struct weft_bpf;

typedef VEC(struct bpf_link *) link_list_t;

/* The caller fills in all before the links, and zeroes the rest. */
struct probes {
	struct weft_bpf *bpf;
	const struct features *features;
	uint32_t families;
	unsigned int cpus;
	uint64_t sample_ns; /* 0 for no samples */
	bool branches;
	struct spares *spares; /* once the programs have loaded */
	link_list_t links;
	struct cpu_probes *per_cpu; /* NULL unless they are attached */
	uint64_t ticks;
};

/* Once the programs are configured, and before they load. */
void probes__select(const struct probes *probes);

int probes__attach(struct probes *probes);
void probes__tick(struct probes *probes);
void probes__detach(struct probes *probes);

/* Gives a CPU that has come online its perf events. Returns 1 if it has gone without, else 0. */
int probes__follow_cpu(struct probes *probes, unsigned int cpu);

/* NULL for a program that only the recorder runs. */
const struct feature *probes__feature_of(const struct bpf_program *program);

/* The rest is for the families. */

/* Whether this recording uses the feature, and the kernel has it. */
bool probes__use(const struct probes *probes, const struct feature *feature);

/* Takes what attaching to a place returned, and reports a NULL. */
int links__keep(link_list_t *links, struct bpf_link *link, const char *place);

/* Takes what opening the event returned. -ENODEV, for a CPU that is offline, is not reported. */
int links__attach_event(link_list_t *links, const struct bpf_program *program, int fd);

#endif
