#include "record/drain/branch_records.h"

#include <linux/perf_event.h>
#include <string.h>

#include "base/util.h"
#include "capture/perf_branch.h"

_Static_assert(sizeof(struct wire_branch) == sizeof(struct perf_branch_entry), "perf's layout");

size_t decode_branch_records(const struct wire_header *record, uint16_t cpu,
			     struct event events[BRANCH_EVENTS_MAX])
{
	const struct wire_branch *branches = (const struct wire_branch *)(record + 1);
	const size_t held = (record->size - sizeof(*record)) / sizeof(*branches);
	size_t count = 1;

	events[0] = (struct event){
		.time = record->time,
		.task = record->task,
		.cpu = cpu,
		.type = EV_BRANCH,
		.branch.kind = BRANCH_GAP,
	};
	for (size_t i = MIN(held, WIRE_BRANCHES_MAX); i--;) {
		struct perf_branch_entry entry;

		memcpy(&entry, &branches[i], sizeof(entry));
		/* The hardware has not filled every slot since it was last cleared. */
		if (!entry.from && !entry.to)
			continue;
		events[count] = events[0];
		events[count++].branch = branch__from_perf(entry.from, entry.to, entry.type);
	}
	return count;
}
