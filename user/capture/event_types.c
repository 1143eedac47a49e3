/* Each event type and its fields. The packer and every printer work from this table alone. */
#include "base/util.h"
#include "capture/event.h"

#define PLACE(member) \
	.offset = offsetof(struct event, member), .size = sizeof(((struct event *)0)->member)

#define FIELD(key, what, member)                             \
	{                                                    \
		.name = (key), .kind = (what), PLACE(member) \
	}
#define LABELLED(key, what, member, list)                                      \
	{                                                                      \
		.name = (key), .kind = (what), PLACE(member), .labels = (list) \
	}
#define NAMED(key, member, names)                                                       \
	{                                                                               \
		.name = (key), .kind = FIELD_NAMED, PLACE(member), .name_kind = (names) \
	}
#define SWITCHES(key, member, from)                                                   \
	{                                                                             \
		.name = (key), .kind = FIELD_UNSIGNED, PLACE(member), .basis = (from) \
	}
#define SYSCALL(key, member, from)                                                            \
	{                                                                                     \
		.name = (key), .kind = FIELD_NAMED, PLACE(member), .name_kind = NAME_SYSCALL, \
		.basis = (from)                                                               \
	}
#define TEXT(key, what, at)                                  \
	{                                                    \
		.name = (key), .kind = (what), .index = (at) \
	}

static const char *const states[] = {
	"unknown", "on_cpu", "runnable", "sleep", "blocked", "stopped", "dead", NULL,
};
static const char *const switch_flags[] = {
	"voluntary",	"iowait",	"prev_fault",  "next_fault",
	"prev_softirq", "next_softirq", "next_signal", NULL,
};
static const char *const task_flags[] = {
	"kthread", "thread", "shares_vm", "exiting", "in_fault", "iowait", "unwatched", NULL,
};
static const char *const contexts[] = { "task", "irq", "vector", "softirq", NULL };
static const char *const scopes[] = { "stranger", "machine", "target", NULL };
static const char *const fault_kinds[] = { "minor", "major", "failed", NULL };
const char *const loss_class_names[] = { "sched",   "mode",  "lifecycle", "stack",
					 "mapping", "block", NULL };
_Static_assert(ARRAY_SIZE(loss_class_names) == LOSS_CLASSES + 1, "a class of loss has no name");
static const char *const stack_reasons[] = {
	"block", "wake", "sample", "syscall", "fault", "asleep", "preempt", "goroutine", NULL,
};
const char *const stack_end_names[] = {
	"unsealed",  "root",   "truncated",   "no-cfi", "no-file",
	"bad-frame", "traced", "bad-runtime", "untold", NULL,
};
static const char *const branch_kinds[] = {
	"call",	     "return", "jump",	  "interrupt", "resume", "trace_begin",
	"trace_end", "gap",    "unwound", "throw",     "land",	 NULL,
};
static const char *const branch_flags[] = {
	"to_start", "from_after", "probed", "ends_trace", "tail", NULL,
};
const char *const restraint_names[] = {
	"none",	       "direct-reclaim", "cgroup-reclaim", "compaction",  "quota",
	"swap-in",     "refault",	 "memory-penalty", "kernel-lock", "io-limit",
	"dirty-pages", "frozen",	 "steal",	   NULL,
};
_Static_assert(ARRAY_SIZE(restraint_names) == RESTRAINT_KINDS + 1, "a restraint has no name");
static const char *const block_ops[] = { "read", "write", "flush", "discard", "other", NULL };

static const struct event_field switch_fields[] = {
	FIELD("next", FIELD_TASK, sched_switch.next),
	LABELLED("state", FIELD_ENUM, sched_switch.state, states),
	LABELLED("flags", FIELD_FLAGS, sched_switch.flags, switch_flags),
	SWITCHES("prev_switches", sched_switch.prev_switches, BASIS_SWITCHES),
	SWITCHES("next_switches", sched_switch.next_switches, BASIS_NEXT_SWITCHES),
	SYSCALL("prev_syscall", sched_switch.prev_syscall, BASIS_SYSCALL),
	SYSCALL("next_syscall", sched_switch.next_syscall, BASIS_NEXT_SYSCALL),
};

static const struct event_field waking_fields[] = {
	FIELD("target", FIELD_TASK, waking.target),
	FIELD("target_cpu", FIELD_CPU, waking.target_cpu),
	LABELLED("context", FIELD_ENUM, waking.context, contexts),
	FIELD("number", FIELD_UNSIGNED, waking.number),
	NAMED("device", waking.device, NAME_DEVICE),
};

static const struct event_field wakeup_fields[] = {
	FIELD("target", FIELD_TASK, wakeup.target),
	FIELD("target_cpu", FIELD_CPU, wakeup.target_cpu),
};

static const struct event_field migrate_fields[] = {
	FIELD("target", FIELD_TASK, migrate.target),
	FIELD("from_cpu", FIELD_CPU, migrate.from_cpu),
	FIELD("to_cpu", FIELD_CPU, migrate.to_cpu),
	FIELD("holder", FIELD_TASK, migrate.holder),
};

/* A fork describes the child just as a state dump describes its task. */
#define TASK_FIELDS(whose)                                                                        \
	TEXT("name", FIELD_STRING, 0), FIELD(whose "_pid", FIELD_PID, info.pid),                  \
		FIELD(whose "_tid", FIELD_PID, info.tid), FIELD("ppid", FIELD_PID, info.ppid),    \
		FIELD("ns_pid", FIELD_PID, info.ns_pid), FIELD("ns_tid", FIELD_PID, info.ns_tid), \
		FIELD("parent", FIELD_TASK, info.parent),                                         \
		FIELD("group", FIELD_UNSIGNED, info.group),                                       \
		FIELD("cgroup", FIELD_UNSIGNED, info.cgroup),                                     \
		LABELLED("state", FIELD_ENUM, info.state, states),                                \
		LABELLED("scope", FIELD_ENUM, info.scope, scopes),                                \
		LABELLED("flags", FIELD_FLAGS, info.flags, task_flags),                           \
		FIELD(whose "_cpu", FIELD_CPU, info.task_cpu),                                    \
		FIELD("switches", FIELD_UNSIGNED, info.switches),                                 \
		NAMED("syscall", info.syscall, NAME_SYSCALL)

static const struct event_field fork_fields[] = {
	FIELD("child", FIELD_TASK, info.child),
	TASK_FIELDS("child"),
};

static const struct event_field task_fields[] = {
	TASK_FIELDS("task"),
};

static const struct event_field exec_fields[] = {
	TEXT("name", FIELD_STRING, 0),	       TEXT("path", FIELD_STRING, 1),
	TEXT("args", FIELD_STRINGS, 2),	       FIELD("args_cut", FIELD_BOOL, exec.args_cut),
	FIELD("new_tid", FIELD_PID, exec.tid), FIELD("ns_tid", FIELD_PID, exec.ns_tid),
};

static const struct event_field rename_fields[] = {
	FIELD("target", FIELD_TASK, rename.target),
	TEXT("name", FIELD_STRING, 0),
};

static const struct event_field exit_fields[] = {
	FIELD("code", FIELD_UNSIGNED, exit.code),
	FIELD("signal", FIELD_UNSIGNED, exit.signal),
};

static const struct event_field irq_fields[] = {
	NAMED("irq", irq.number, NAME_IRQ),
};

static const struct event_field vector_fields[] = {
	NAMED("vector", irq.number, NAME_VECTOR),
};

static const struct event_field softirq_fields[] = {
	NAMED("softirq", irq.number, NAME_SOFTIRQ),
};

static const struct event_field fault_enter_fields[] = {
	FIELD("address", FIELD_ADDRESS, fault_enter.address),
	FIELD("write", FIELD_BOOL, fault_enter.write),
	FIELD("kernel", FIELD_BOOL, fault_enter.kernel),
};

static const struct event_field fault_exit_fields[] = {
	LABELLED("kind", FIELD_ENUM, fault_exit.kind, fault_kinds),
};

static const struct event_field trap_fields[] = {
	NAMED("trap", trap.number, NAME_TRAP),
	FIELD("signal", FIELD_UNSIGNED, trap.signal),
};

static const struct event_field syscall_enter_fields[] = {
	SYSCALL("syscall", syscall_enter.syscall, BASIS_SYSCALL),
};

static const struct event_field syscall_exit_fields[] = {
	SYSCALL("syscall", syscall_exit.syscall, BASIS_SYSCALL),
	FIELD("result", FIELD_SIGNED, syscall_exit.result),
};

static const struct event_field loss_fields[] = {
	LABELLED("class", FIELD_ENUM, loss.class, loss_class_names),
	FIELD("count", FIELD_UNSIGNED, loss.count),
	FIELD("span_ns", FIELD_DURATION, loss.span_ns),
	FIELD("request", FIELD_UNSIGNED, loss.request),
};

static const struct event_field command_fields[] = {
	TEXT("name", FIELD_STRING, 0),
	TEXT("path", FIELD_STRING, 1),
	TEXT("args", FIELD_STRINGS, 2),
	FIELD("args_cut", FIELD_BOOL, command.args_cut),
};

static const struct event_field subject_fields[] = {
	NAMED("file", subject.file, NAME_FILE),
	FIELD("futex", FIELD_ADDRESS, subject.futex),
	FIELD("sp", FIELD_ADDRESS, subject.sp),
	NAMED("endpoint", subject.endpoint, NAME_FILE),
};

static const struct event_field block_issue_fields[] = {
	FIELD("request", FIELD_UNSIGNED, block_issue.request),
	NAMED("device", block_issue.device, NAME_DEVICE),
	LABELLED("op", FIELD_ENUM, block_issue.op, block_ops),
	FIELD("bytes", FIELD_UNSIGNED, block_issue.bytes),
	FIELD("owner", FIELD_TASK, block_issue.owner),
};

static const struct event_field block_done_fields[] = {
	FIELD("request", FIELD_UNSIGNED, block_done.request),
	NAMED("device", block_done.device, NAME_DEVICE),
	FIELD("failed", FIELD_BOOL, block_done.failed),
};

static const struct event_field killed_fields[] = {
	FIELD("signal", FIELD_UNSIGNED, killed.signal),
};

static const struct event_field map_fields[] = {
	FIELD("start", FIELD_ADDRESS, map.start),
	FIELD("size", FIELD_UNSIGNED, map.size),
	FIELD("offset", FIELD_ADDRESS, map.offset),
	NAMED("binary", map.binary, NAME_BINARY),
};

static const struct event_field raw_stack_fields[] = {
	LABELLED("reason", FIELD_ENUM, raw_stack.reason, stack_reasons),
	FIELD("kernel_frames", FIELD_UNSIGNED, raw_stack.kernel_frames),
	FIELD("user_frames", FIELD_UNSIGNED, raw_stack.user_frames),
	LABELLED("ended", FIELD_ENUM, raw_stack.ended, stack_end_names),
	FIELD("copy_size", FIELD_UNSIGNED, raw_stack.copy_size),
	FIELD("cut", FIELD_BOOL, raw_stack.cut),
	FIELD("second_size", FIELD_UNSIGNED, raw_stack.second_size),
	FIELD("managed_frames", FIELD_UNSIGNED, raw_stack.managed_frames),
	LABELLED("managed_ended", FIELD_ENUM, raw_stack.managed_ended, stack_end_names),
};

static const struct event_field stack_fields[] = {
	LABELLED("reason", FIELD_ENUM, stack.reason, stack_reasons),
	FIELD("stack", FIELD_STACK, stack.stack),
	FIELD("variant", FIELD_HIDDEN, stack.variant),
};

static const struct event_field branch_fields[] = {
	LABELLED("kind", FIELD_ENUM, branch.kind, branch_kinds),
	NAMED("from_function", branch.from_function, NAME_FUNCTION),
	NAMED("to_function", branch.to_function, NAME_FUNCTION),
	FIELD("from", FIELD_ADDRESS, branch.from),
	FIELD("to", FIELD_ADDRESS, branch.to),
	FIELD("sp", FIELD_ADDRESS, branch.sp),
	LABELLED("flags", FIELD_FLAGS, branch.flags, branch_flags),
};

static const struct event_field trigger_fields[] = {
	NAMED("trigger", trigger.trigger, NAME_TRIGGER),
	FIELD("span_ns", FIELD_DURATION, trigger.span_ns),
};

static const struct event_field restrain_fields[] = {
	LABELLED("kind", FIELD_ENUM, restraint.kind, restraint_names),
	NAMED("by", restraint.by, NAME_FILE),
};

static const struct event_field steal_fields[] = {
	FIELD("span_ns", FIELD_DURATION, steal.span_ns),
};

static const struct event_field oom_kill_fields[] = {
	NAMED("memory_cgroup", oom_kill.cgroup, NAME_FILE),
};

static const char *const socket_kinds[] = { "other", "tcp", "unix", NULL };
const char *const socket_role_names[] = { "server", "client", NULL };

static const struct event_field socket_fields[] = {
	FIELD("socket", FIELD_UNSIGNED, socket.socket),
	LABELLED("kind", FIELD_ENUM, socket.kind, socket_kinds),
	LABELLED("role", FIELD_ENUM, socket.role, socket_role_names),
	TEXT("local", FIELD_STRING, 0),
	TEXT("peer", FIELD_STRING, 1),
	FIELD("peer_socket", FIELD_UNSIGNED, socket.peer),
	FIELD("network", FIELD_UNSIGNED, socket.network),
};

static const struct event_field transfer_fields[] = {
	FIELD("socket", FIELD_UNSIGNED, transfer.socket),
	FIELD("bytes", FIELD_UNSIGNED, transfer.bytes),
	FIELD("offset", FIELD_UNSIGNED, transfer.offset),
	FIELD("behind", FIELD_UNSIGNED, transfer.behind),
	FIELD("serial", FIELD_UNSIGNED, transfer.serial),
};

static const struct event_field socket_use_fields[] = {
	FIELD("socket", FIELD_UNSIGNED, socket_use.socket),
};

static const struct event_field close_fields[] = {
	FIELD("socket", FIELD_UNSIGNED, close.socket),
	FIELD("serial", FIELD_UNSIGNED, close.serial),
};

static const struct event_field accept_fields[] = {
	FIELD("socket", FIELD_UNSIGNED, accept.socket),
	FIELD("listener", FIELD_UNSIGNED, accept.listener),
	FIELD("backlog", FIELD_UNSIGNED, accept.backlog),
	FIELD("limit", FIELD_UNSIGNED, accept.limit),
	FIELD("drops", FIELD_UNSIGNED, accept.drops),
	FIELD("behind", FIELD_UNSIGNED, accept.behind),
};

static const struct event_field title_fields[] = {
	TEXT("title", FIELD_STRING, 0),
};

static const char *const probe_kinds[] = { "instant", "begin", "end", "entry", "open", NULL };

static const struct event_field probe_fields[] = {
	NAMED("probe", probe.probe, NAME_PROBE),
	LABELLED("kind", FIELD_ENUM, probe.kind, probe_kinds),
	NAMED("span", probe.span, NAME_FUNCTION),
	FIELD("sp", FIELD_ADDRESS, probe.sp),
	TEXT("args", FIELD_STRINGS, 0),
	FIELD("args_cut", FIELD_BOOL, probe.args_cut),
};

static const char *const goroutine_steps[] = { "run", "park", "ready", "exit", "running", NULL };

static const struct event_field goroutine_fields[] = {
	LABELLED("step", FIELD_ENUM, goroutine.step, goroutine_steps),
	FIELD("goroutine", FIELD_UNSIGNED, goroutine.id),
	FIELD("waker", FIELD_UNSIGNED, goroutine.waker),
};

static const char *const glimpse_kinds[] = {
	"none",		"received",	"sent",		"read",	    "wrote",
	"sought_child", "lock_refused", "lock_changed", "loopback", NULL,
};

static const struct event_field glimpse_fields[] = {
	LABELLED("glimpse", FIELD_ENUM, glimpse.kind, glimpse_kinds),
	NAMED("syscall", glimpse.syscall, NAME_SYSCALL),
};

#define TYPE(name, class, payload, fields)                                      \
	{                                                                       \
		name, class, sizeof(struct payload), fields, ARRAY_SIZE(fields) \
	}

const struct event_desc event_descs[EV_TYPES] = {
	[EV_SWITCH] = TYPE("switch", LOSS_SCHED, ev_switch, switch_fields),
	[EV_WAKING] = TYPE("waking", LOSS_SCHED, ev_waking, waking_fields),
	[EV_WAKEUP] = TYPE("wakeup", LOSS_SCHED, ev_wakeup, wakeup_fields),
	[EV_MIGRATE] = TYPE("migrate", LOSS_SCHED, ev_migrate, migrate_fields),
	[EV_FORK] = TYPE("fork", LOSS_LIFECYCLE, ev_task, fork_fields),
	[EV_EXEC] = TYPE("exec", LOSS_LIFECYCLE, ev_exec, exec_fields),
	[EV_RENAME] = TYPE("rename", LOSS_LIFECYCLE, ev_rename, rename_fields),
	[EV_EXIT] = TYPE("exit", LOSS_LIFECYCLE, ev_exit, exit_fields),
	[EV_DEAD] = { "dead", LOSS_LIFECYCLE },
	[EV_FREE] = { "free", LOSS_LIFECYCLE },
	[EV_TASK] = TYPE("task", LOSS_LIFECYCLE, ev_task, task_fields),
	[EV_IRQ_ENTER] = TYPE("irq_enter", LOSS_MODE, ev_irq, irq_fields),
	[EV_IRQ_EXIT] = TYPE("irq_exit", LOSS_MODE, ev_irq, irq_fields),
	[EV_VECTOR_ENTER] = TYPE("vector_enter", LOSS_MODE, ev_irq, vector_fields),
	[EV_VECTOR_EXIT] = TYPE("vector_exit", LOSS_MODE, ev_irq, vector_fields),
	[EV_SOFTIRQ_ENTER] = TYPE("softirq_enter", LOSS_MODE, ev_irq, softirq_fields),
	[EV_SOFTIRQ_EXIT] = TYPE("softirq_exit", LOSS_MODE, ev_irq, softirq_fields),
	[EV_SOFTIRQ_RAISE] = TYPE("softirq_raise", LOSS_MODE, ev_irq, softirq_fields),
	[EV_FAULT_ENTER] = TYPE("fault_enter", LOSS_MODE, ev_fault_enter, fault_enter_fields),
	[EV_FAULT_EXIT] = TYPE("fault_exit", LOSS_MODE, ev_fault_exit, fault_exit_fields),
	[EV_TRAP] = TYPE("trap", LOSS_MODE, ev_trap, trap_fields),
	[EV_SYSCALL_ENTER] = TYPE("syscall_enter", LOSS_MODE, ev_syscall_enter,
				  syscall_enter_fields),
	[EV_SYSCALL_EXIT] = TYPE("syscall_exit", LOSS_MODE, ev_syscall_exit, syscall_exit_fields),
	[EV_LOSS] = TYPE("loss", LOSS_MODE, ev_loss, loss_fields),
	[EV_COMMAND] = TYPE("command", LOSS_LIFECYCLE, ev_command, command_fields),
	[EV_SUBJECT] = TYPE("subject", LOSS_MODE, ev_subject, subject_fields),
	[EV_BLOCK_ISSUE] = TYPE("block_issue", LOSS_BLOCK, ev_block_issue, block_issue_fields),
	[EV_BLOCK_DONE] = TYPE("block_done", LOSS_BLOCK, ev_block_done, block_done_fields),
	[EV_BLOCK_OPEN] = TYPE("block_open", LOSS_BLOCK, ev_block_issue, block_issue_fields),
	[EV_KILLED] = TYPE("killed", LOSS_LIFECYCLE, ev_killed, killed_fields),
	[EV_MAP] = TYPE("map", LOSS_MAPPING, ev_map, map_fields),
	[EV_RAW_STACK] = TYPE("raw_stack", LOSS_STACK, ev_raw_stack, raw_stack_fields),
	[EV_STACK] = TYPE("stack", LOSS_STACK, ev_stack, stack_fields),
	[EV_BRANCH] = TYPE("branch", LOSS_MODE, ev_branch, branch_fields),
	[EV_TRIGGER] = TYPE("trigger", LOSS_LIFECYCLE, ev_trigger, trigger_fields),
	[EV_RESTRAIN] = TYPE("restrain", LOSS_SCHED, ev_restraint, restrain_fields),
	[EV_RELEASE] = TYPE("release", LOSS_SCHED, ev_restraint, restrain_fields),
	[EV_STEAL] = TYPE("steal", LOSS_SCHED, ev_steal, steal_fields),
	[EV_OOM_KILL] = TYPE("oom_kill", LOSS_LIFECYCLE, ev_oom_kill, oom_kill_fields),
	[EV_SOCKET] = TYPE("socket", LOSS_MODE, ev_socket, socket_fields),
	[EV_SEND] = TYPE("send", LOSS_MODE, ev_transfer, transfer_fields),
	[EV_RECEIVE] = TYPE("receive", LOSS_MODE, ev_transfer, transfer_fields),
	[EV_CONNECT] = TYPE("connect", LOSS_MODE, ev_socket_use, socket_use_fields),
	[EV_ACCEPT] = TYPE("accept", LOSS_MODE, ev_accept, accept_fields),
	[EV_CLOSE] = TYPE("close", LOSS_MODE, ev_close, close_fields),
	[EV_RETRANSMIT] = TYPE("retransmit", LOSS_MODE, ev_socket_use, socket_use_fields),
	[EV_PROBE] = TYPE("probe", LOSS_MODE, ev_probe, probe_fields),
	[EV_GOROUTINE] = TYPE("goroutine", LOSS_MODE, ev_goroutine, goroutine_fields),
	[EV_GLIMPSE] = TYPE("glimpse", LOSS_MODE, ev_glimpse, glimpse_fields),
	[EV_SOFTIRQ_OPEN] = TYPE("softirq_open", LOSS_MODE, ev_irq, softirq_fields),
	[EV_TITLE] = { "title", LOSS_LIFECYCLE, 0, title_fields, ARRAY_SIZE(title_fields) },
};

const char *family__name(enum family family)
{
	/* By the number of its bit. */
	static const char *const names[] = { "sched", "irq", "trap", "syscall", "block", "net" };

	_Static_assert(FAMILIES_ALL + 1 == 1 << ARRAY_SIZE(names), "a family has no name");
	return family & FAMILIES_ALL ? names[__builtin_ctz(family)] : NULL;
}
