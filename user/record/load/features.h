/* What the running kernel offers, and what weft does without each piece. */
#ifndef WEFT_RECORD_LOAD_FEATURES_H
#define WEFT_RECORD_LOAD_FEATURES_H

#include <linux/capability.h>
#include <stdbool.h>
#include <stdint.h>

#include "control.h"

struct features;

/* A piece of the kernel that a family uses. record/family.h lists them. */
struct feature {
	const char *name;
	const char *tracepoints[9]; /* it needs them all */
	const char *programs[4]; /* those of its programs that are not attached by their section */
	uint32_t families;	 /* that use it; 0 if every capture does */
	uint32_t carries;	 /* families that are not worth having without it */
	bool on_request;	 /* few captures need it, so its lack is no warning */
	const char *without;
	/* What else the kernel lacks, or NULL. It may itself be NULL. */
	const char *(*find_lack)(const struct features *kernel);
};

/* WEFT_DISABLE lists what to do without, as a kernel that lacks it would have to. */
bool is_disabled(const char *name);

bool has_capability(unsigned int capability);

/*
 * Says why this process cannot trace at all: for want of privilege, of descriptors, or of BTF. It
 * raises the limit on descriptors, so a command is forked first.
 */
int features__probe(struct features **features);
void features__delete(struct features *features);

/* Frees the kernel's types, which are megabytes. Nothing may look for a function or a tracepoint after it. */
void features__drop_types(struct features *features);

const struct kernel_layout *features__layout(const struct features *features);

bool features__preempts_programs(const struct features *features);

/* Whether programs that can be preempted get spare copies. See bpf/core/preempt.h. */
bool features__has_spares(const struct features *features);

/* The numbers by which perf knows the two syscall tracepoints; 0 if they are not taken from it. */
struct perf_syscalls {
	int enter, leave;
};

struct perf_syscalls features__perf_syscalls(const struct features *features);

/* The id of a kernel function in the BTF, or a negative errno. */
int features__function_id(const struct features *features, const char *name);

bool features__has_tracepoint(const struct features *features, const char *name);
bool features__has_fentry(const struct features *features, const char *function);

/* The first piece of a feature that the kernel lacks, or NULL if it has all. */
const char *features__lack(const struct features *features, const struct feature *feature);

/* Whether a capture of these families uses the feature, and the kernel has it. */
bool features__in_use(const struct features *features, const struct feature *feature,
		      uint32_t families);

#endif
