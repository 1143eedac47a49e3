// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "families/light/ration.h"

struct sleeper sleepers[SLEEPERS];

__noinline int ration__list_sleeper(task_id_t id, __u64 now)
{
	struct sleeper *sleeper = ration__sleeper(id);

	if (sleeper->task != id) {
		sleeper->task = id;
		sleeper->tid = task__tid((const struct task_struct *)bpf_get_current_task());
	}
	sleeper->since_ns = now;
	return 0;
}
