#include "analysis/findings/quota_clocks.h"

#include <errno.h>
#include <stdlib.h>

#include "base/util.h"

struct quota_clock {
	uint64_t from_ns, to_ns; /* the latest stretch */
	uint64_t earlier_ns;
};

/* Spans come in the order of their ends. */
int quota_clocks__add(struct quota_clocks *clocks, const struct task *task,
		      const struct restraint_span *span)
{
	struct quota_clock *clock = hashmap__obtain(&clocks->by_cgroup_and_cpu,
						    (uint64_t)span->restraint.by << 32 | task->cpu,
						    sizeof(*clock));

	if (!clock)
		return -ENOMEM;
	if (span->start_ns >= clock->to_ns) {
		clock->earlier_ns += clock->to_ns - clock->from_ns;
		clock->from_ns = span->start_ns;
	}
	clock->from_ns = MIN(clock->from_ns, span->start_ns);
	clock->to_ns = MAX(clock->to_ns, span->end_ns);
	return 0;
}

uint64_t quota_clocks__total(const struct quota_clocks *clocks, uint32_t cgroup)
{
	uint64_t ns = 0;

	hashmap__for_each(&clocks->by_cgroup_and_cpu, entry) {
		const struct quota_clock *clock = entry->value;

		if (entry->key >> 32 == cgroup)
			ns += clock->earlier_ns + clock->to_ns - clock->from_ns;
	}
	return ns;
}

void quota_clocks__clear(struct quota_clocks *clocks)
{
	hashmap__clear(&clocks->by_cgroup_and_cpu, free);
}
