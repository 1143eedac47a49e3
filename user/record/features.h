/* What the running kernel offers, and what weft does without each piece. */
#ifndef WEFT_RECORD_FEATURES_H
#define WEFT_RECORD_FEATURES_H

#include <linux/capability.h>
#include <stdbool.h>
#include <stdint.h>

enum feature {
	FEATURE_TASKS,
	FEATURE_RENAMES,
	FEATURE_SIGNALS,
	FEATURE_CGROUP_MOVES,
	FEATURE_WAKEUPS,
	FEATURE_MIGRATIONS,
	FEATURE_IRQS,
	FEATURE_VECTORS,
	FEATURE_SOFTIRQS,
	FEATURE_SOFTIRQ_RAISES,
	FEATURE_FAULTS,
	FEATURE_TRAPS,
	FEATURE_SYSCALLS,
	FEATURE_BLOCK,
	FEATURE_UPROBES,
	FEATURE_UPROBE_MULTI,
	FEATURE_BRANCH_RECORDS,
	FEATURES,
};

struct feature_desc {
	const char *name;
	const char *tracepoints[6]; /* it needs them all */
	uint32_t families;	    /* that use it; 0 if every capture does */
	uint32_t carries;	    /* families that are not worth having without it */
	bool on_request;	    /* only an option of its own uses it */
	const char *without;
};

extern const struct feature_desc feature_descs[FEATURES];

struct features;

bool has_capability(unsigned int capability);

/*
 * Says why this process cannot trace at all: for want of privilege, of descriptors, or of BTF. It
 * raises the limit on descriptors, so a command is forked first.
 */
int features__probe(struct features **features);
void features__delete(struct features *features);

bool features__has_tracepoint(const struct features *features, const char *name);

/* The first piece of a feature that the kernel lacks, or NULL if it has all. */
const char *features__lack(const struct features *features, enum feature feature);

/* Whether a capture of these families uses the feature, and the kernel has it. */
bool features__in_use(const struct features *features, enum feature feature, uint32_t families);

/* The feature that a tracepoint belongs to, or FEATURES. */
enum feature feature__of_tracepoint(const char *name);

#endif
