// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "core/trigger.h"
#include "core/lifecycle.h"
#include "core/preempt.h"
#include "core/ring.h"

/* Only the first fires. The recorder arms them again once it has saved that one's window. */
__noinline int trigger__fire(__u32 triggers, task_id_t task, __u64 since_ns, __u64 now)
{
	LIFECYCLE_RECORD(ev_trigger, 0) record;
	__u32 index = 0;

	if (control.triggered_ns || now >= control.stop_ns)
		return 0;
	while (index < TRIGGERS_MAX &&
	       !(triggers >> index & 1 && now - since_ns >= config.triggers.limit_ns[index]))
		index++;
	if (index == TRIGGERS_MAX || __sync_val_compare_and_swap(&control.triggered_ns, 0, now))
		return 0;

	control.trigger = index + 1;
	record__init(&record, EV_TRIGGER, task, now);
	record.payload.span_ns = now - since_ns;
	record.payload.trigger = index + 1;
	ring__send_lifecycle(&record.origin, sizeof(record));
	return 0;
}

/* When it is sent, since one that kills is delivered as SIGKILL. */
PREEMPTIBLE_PROG(signal_generate, on_signal_sent, int signal, struct kernel_siginfo *siginfo,
		 struct task_struct *task)
{
	const __u64 number = opaque((__u32)signal), now = bpf_ktime_get_ns();
	const struct task_info *info;

	if (number >= SIGNALS || !config.triggers.signal[number])
		return 0;
	info = task__lookup(task);
	if (info && info->scope == SCOPE_TARGET)
		trigger__fire(config.triggers.signal[number], info->id, now, now);
	return 0;
}
