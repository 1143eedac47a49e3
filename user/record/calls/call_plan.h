/* From --calls and --usdt to the instructions that get probes. It needs no privilege. */
#ifndef WEFT_RECORD_CALLS_CALL_PLAN_H
#define WEFT_RECORD_CALLS_CALL_PLAN_H

#include "record/calls/sites.h"
#include "record/calls/uprobes.h"
#include "record/options.h"
#include "record/usdt/usdt_plan.h"
#include "symbols/binaries.h"

struct probed_file {
	struct code_file code;
	struct hashmap functions;	   /* that match: from start to symbol */
	struct uprobe_places instructions; /* each cookie is an index into the plan's sites */
	struct uprobe_places fast_returns;
	struct uprobe_places scheduler; /* Go's */
	struct usdt_file usdt;
};

/* All zeros is an empty one. */
struct call_plan {
	VEC(struct probed_file) files;
	site_list_t sites;
	usdt_site_list_t usdt_sites;
	uint32_t functions; /* they are numbered from 1 */
	uint32_t stepped_entries;
	bool has_scheduler; /* one of the files has */
};

/*
 * Adds the names of the functions, and warns of those that are left out. The binaries outlive the
 * plan. Clear it after an error too.
 */
int call_plan__make(struct call_plan *plan, const struct record_opts *opts,
		    struct binaries *binaries, struct names *names);
void call_plan__clear(struct call_plan *plan);

#endif
