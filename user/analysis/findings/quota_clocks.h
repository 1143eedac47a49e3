/* How long each cgroup was throttled as cpu.stat counts it: once for each CPU, however many waited. */
#ifndef WEFT_ANALYSIS_FINDINGS_QUOTA_CLOCKS_H
#define WEFT_ANALYSIS_FINDINGS_QUOTA_CLOCKS_H

#include "base/hashmap.h"
#include "model/model.h"

/* All zeros is none. */
struct quota_clocks {
	struct hashmap by_cgroup_and_cpu;
};

/* For a span under a quota, as the model reports it. */
int quota_clocks__add(struct quota_clocks *clocks, const struct task *task,
		      const struct restraint_span *span);
uint64_t quota_clocks__total(const struct quota_clocks *clocks, uint32_t cgroup);
void quota_clocks__clear(struct quota_clocks *clocks);

#endif
