/*
 * What the recorder does for one family of events. Each is a file in families/, beside its programs
 * in bpf/. A program on a tracepoint that one of its features names needs no hook: it is loaded if
 * that feature is in use, attached, and watched for skips. Any hook may be NULL.
 */
#ifndef WEFT_RECORD_FAMILY_H
#define WEFT_RECORD_FAMILY_H

#include "capture/names.h"
#include "control.h"
#include "record/load/probes.h"

/* In the order in which 'weft check' lists their features. */
#define RECORD_FAMILIES(FAMILY) \
	FAMILY(lifecycle)       \
	FAMILY(sched)           \
	FAMILY(irq)             \
	FAMILY(trap)            \
	FAMILY(syscall)         \
	FAMILY(block)           \
	FAMILY(net)             \
	FAMILY(restraint)       \
	FAMILY(calls)           \
	FAMILY(stacks)          \
	FAMILY(light)

struct record_family {
	const struct feature *const *features; /* ends in NULL */

	/* What it costs when the kernel skips one of its programs. */
	struct watched skip_costs;
	/* Corrects that for one program. Returns false if its skips cost nothing. */
	bool (*watch)(const struct weft_bpf *bpf, const struct bpf_program *program,
		      struct watched *costs);

	/* Sizes its maps, and corrects the choice of its programs, before they load. */
	void (*select)(const struct probes *probes);
	int (*attach)(struct probes *probes);
	/*
	 * For a CPU that is or has come online. Returns -ENODEV, unreported, if it is not after
	 * all.
	 */
	int (*attach_cpu)(const struct probes *probes, unsigned int cpu, link_list_t *links);
	/* Four times a second, and once more at the end. The turn counts from 1. */
	void (*tick)(const struct probes *probes, uint64_t turn);

	/* This machine's names for the numbers in its events, as of now. */
	int (*add_names)(struct names *names);
};

#define DECLARE_RECORD_FAMILY(name) extern const struct record_family name##_recorder;
RECORD_FAMILIES(DECLARE_RECORD_FAMILY)

/* Ends in NULL. */
extern const struct record_family *const record_families[];

#define for_each_record_family(family)                                                  \
	for (const struct record_family *const *at_##family = record_families, *family; \
	     (family = *at_##family); at_##family++)

/* Those of all families, in order. Returns NULL after the last. */
const struct feature *feature__at(size_t index);
const struct record_family *feature__family(const struct feature *feature);

/* The features that more than their family asks about. */
extern const struct feature feature_tasks, feature_faults, feature_traps, feature_uprobes,
	feature_uprobe_multi, feature_branch_records;

/* What cannot be read stays without a name. */
int add_names_of_families(struct names *names);

#endif
