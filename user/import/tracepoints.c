#include "import/tracepoints.h"

#include <errno.h>
#include <linux/sched.h>

#include "base/log.h"
#include "base/util.h"

#define SECTOR_SIZE 512

#define FLAG_HARDIRQ 0x08
#define FLAG_SOFTIRQ 0x10
#define FLAG_NMI     0x40

enum trace_level trace_level__from_flags(uint64_t flags)
{
	if (flags & (FLAG_HARDIRQ | FLAG_NMI))
		return LEVEL_HARD;
	return flags & FLAG_SOFTIRQ ? LEVEL_SOFTIRQ : LEVEL_TASK;
}

static int64_t number_of(const struct tracepoint_event *event, enum field_role role)
{
	return event->fields[role].number;
}

static struct trace_task task_of(const struct tracepoint_event *event)
{
	return (struct trace_task){ (uint32_t)number_of(event, ROLE_TID),
				    event->fields[ROLE_NAME].text };
}

static uint16_t cpu_of(const struct tracepoint_event *event, enum field_role role)
{
	const int64_t cpu = number_of(event, role);

	return cpu >= 0 && cpu < CPUS_MAX ? (uint16_t)cpu : CPU_NONE;
}

static bool has_any(struct slice text, const char *letters)
{
	for (const char *at = text.start; at != text.end; at++) {
		if (*at && strchr(letters, *at))
			return true;
	}
	return false;
}

/* Before Linux 4.14 there may be several letters: "D|K", or "D|N" for an idle worker. */
static enum sched_state state_of(const struct field_value *state)
{
	if (slice__is_empty(state->text))
		return sched_state__from_number((uint64_t)state->number);
	if (has_any(state->text, "D"))
		return has_any(state->text, "N") ? SCHED_SLEEP : SCHED_BLOCKED;
	if (has_any(state->text, "Tt"))
		return SCHED_STOPPED;
	if (has_any(state->text, "XZx"))
		return SCHED_DEAD;
	if (has_any(state->text, "SIPW"))
		return SCHED_SLEEP;
	return has_any(state->text, "R") ? SCHED_RUNNABLE : SCHED_UNKNOWN;
}

static int add_switch(struct trace *trace, const struct tracepoint_event *event, int variant UNUSED)
{
	const struct trace_switch change = {
		.prev = task_of(event),
		.next = { (uint32_t)number_of(event, ROLE_NEXT_TID),
			  event->fields[ROLE_NEXT_NAME].text },
		.state = state_of(&event->fields[ROLE_STATE]),
	};

	return trace__switch(trace, &event->at, &change);
}

static int add_wake(struct trace *trace, const struct tracepoint_event *event, int kind)
{
	if (event->fields[ROLE_SUCCESS].is_known && !number_of(event, ROLE_SUCCESS))
		return 0;
	return trace__wake(trace, &event->at, kind, task_of(event), cpu_of(event, ROLE_CPU));
}

static int add_migration(struct trace *trace, const struct tracepoint_event *event,
			 int variant UNUSED)
{
	return trace__migrate(trace, &event->at, task_of(event), cpu_of(event, ROLE_FROM_CPU),
			      cpu_of(event, ROLE_CPU));
}

static int add_fork(struct trace *trace, const struct tracepoint_event *event, int variant UNUSED)
{
	const struct field_value *flags = &event->fields[ROLE_NUMBER];
	const enum fork_kind kind = flags->number & CLONE_THREAD ? FORK_THREAD : FORK_PROCESS;

	return trace__fork(trace, &event->at, task_of(event),
			   flags->is_known ? kind : FORK_UNKNOWN);
}

static int add_exec(struct trace *trace, const struct tracepoint_event *event, int variant UNUSED)
{
	struct trace_stamp at = event->at;

	at.thread.tid = (uint32_t)number_of(event, ROLE_NEXT_TID);
	return trace__exec(trace, &at, task_of(event).tid, (struct slice){ 0 },
			   event->fields[ROLE_NAME].text);
}

static int add_rename(struct trace *trace, const struct tracepoint_event *event, int variant UNUSED)
{
	return trace__rename(trace, &event->at, task_of(event));
}

static int add_exit(struct trace *trace, const struct tracepoint_event *event, int variant UNUSED)
{
	return trace__exit(trace, &event->at, task_of(event).tid);
}

static int add_interrupt(struct trace *trace, const struct tracepoint_event *event, int type)
{
	return trace__interrupt(trace, &event->at, type, (uint32_t)number_of(event, ROLE_NUMBER),
				event->fields[ROLE_NAME].text);
}

/* Each vector has tracepoints of its own, as local_timer_entry and local_timer_exit. */
static int add_vector(struct trace *trace, const struct tracepoint_event *event, int type)
{
	const struct slice name = { event->name.start,
				    memrchr(event->name.start, '_', slice__size(event->name)) };

	return trace__interrupt(trace, &event->at, type, (uint32_t)number_of(event, ROLE_NUMBER),
				name);
}

/* Processors that have these have no vectors. */
static int add_ipi(struct trace *trace, const struct tracepoint_event *event, int type)
{
	return trace__interrupt(trace, &event->at, type, 0, slice__of("IPI"));
}

static int add_timer(struct trace *trace, const struct tracepoint_event *event, int begins)
{
	return trace__timer(trace, &event->at, begins);
}

static int add_syscall(struct trace *trace, const struct tracepoint_event *event, int enters)
{
	const int64_t number = number_of(event, ROLE_NUMBER);

	return enters ? trace__syscall_enter(trace, &event->at, number, (struct slice){ 0 }) :
			trace__syscall_exit(trace, &event->at, number);
}

/*
 * An F beside another operation only asks for a flush before or after it. But before Linux 4.8, a
 * flush is a write of nothing with that letter.
 */
static enum block_op operation_of(struct slice letters, int64_t sectors)
{
	if (!sectors && has_any(letters, "F"))
		return BLOCK_FLUSH;
	if (has_any(letters, "W"))
		return BLOCK_WRITE;
	if (has_any(letters, "D"))
		return BLOCK_DISCARD;
	if (has_any(letters, "R"))
		return BLOCK_READ;
	return has_any(letters, "F") ? BLOCK_FLUSH : BLOCK_OTHER;
}

static int add_disk(struct trace *trace, const struct tracepoint_event *event, int step)
{
	const struct trace_request request = {
		.device = (uint32_t)number_of(event, ROLE_DEVICE),
		.sector = (uint64_t)number_of(event, ROLE_SECTOR),
		.bytes = (uint32_t)number_of(event, ROLE_SECTORS) * SECTOR_SIZE,
		.op = operation_of(event->fields[ROLE_OPERATION].text,
				   number_of(event, ROLE_SECTORS)),
		.failed = number_of(event, ROLE_ERROR) || number_of(event, ROLE_OLD_ERROR),
	};

	return trace__disk(trace, &event->at, step, &request);
}

/* clang-format off */
#define TASK [ROLE_NAME] = "comm", [ROLE_TID] = "pid"
#define WAKE TASK, [ROLE_CPU] = "target_cpu", [ROLE_SUCCESS] = "success"
#define DISK [ROLE_DEVICE] = "dev", [ROLE_SECTOR] = "sector", [ROLE_SECTORS] = "nr_sector", \
	     [ROLE_OPERATION] = "rwbs"

static const struct tracepoint tracepoints[] = {
	{ "sched_switch", add_switch, 0,
	  { [ROLE_NAME] = "prev_comm", [ROLE_TID] = "prev_pid", [ROLE_STATE] = "prev_state",
	    [ROLE_NEXT_NAME] = "next_comm", [ROLE_NEXT_TID] = "next_pid" } },
	{ "sched_waking", add_wake, WAKE_WAKING, { WAKE } },
	{ "sched_wakeup", add_wake, WAKE_WAKEUP, { WAKE } },
	{ "sched_wakeup_new", add_wake, WAKE_NEW, { WAKE } },
	{ "sched_migrate_task", add_migration, 0,
	  { TASK, [ROLE_FROM_CPU] = "orig_cpu", [ROLE_CPU] = "dest_cpu" } },

	{ "task_newtask", add_fork, 0, { TASK, [ROLE_NUMBER] = "clone_flags" } },
	{ "sched_process_fork", add_fork, 0,
	  { [ROLE_NAME] = "child_comm", [ROLE_TID] = "child_pid" } },
	{ "sched_process_exec", add_exec, 0,
	  { [ROLE_NAME] = "filename", [ROLE_TID] = "old_pid", [ROLE_NEXT_TID] = "pid" } },
	/* Some kernels do not say whose name it is. The task's next switch tells the name too. */
	{ "task_rename", add_rename, 0, { [ROLE_NAME] = "newcomm", [ROLE_TID] = "pid" }, true },
	{ "sched_process_exit", add_exit, 0, { TASK } },

	{ "irq_handler_entry", add_interrupt, EV_IRQ_ENTER,
	  { [ROLE_NUMBER] = "irq", [ROLE_NAME] = "name" } },
	{ "irq_handler_exit", add_interrupt, EV_IRQ_EXIT, { [ROLE_NUMBER] = "irq" } },
	{ "softirq_raise", add_interrupt, EV_SOFTIRQ_RAISE, { [ROLE_NUMBER] = "vec" } },
	{ "softirq_entry", add_interrupt, EV_SOFTIRQ_ENTER, { [ROLE_NUMBER] = "vec" } },
	{ "softirq_exit", add_interrupt, EV_SOFTIRQ_EXIT, { [ROLE_NUMBER] = "vec" } },
	{ "ipi_entry", add_ipi, EV_VECTOR_ENTER },
	{ "ipi_exit", add_ipi, EV_VECTOR_EXIT },
	{ "hrtimer_expire_entry", add_timer, true },
	{ "hrtimer_expire_exit", add_timer, false },

	{ "sys_enter", add_syscall, true, { [ROLE_NUMBER] = "id" } },
	{ "sys_exit", add_syscall, false, { [ROLE_NUMBER] = "ret" } },

	{ "block_getrq", add_disk, DISK_QUEUED, { DISK } },
	{ "block_rq_insert", add_disk, DISK_QUEUED, { DISK } },
	{ "block_rq_issue", add_disk, DISK_ISSUED, { DISK } },
	{ "block_rq_complete", add_disk, DISK_DONE,
	  { DISK, [ROLE_ERROR] = "error", [ROLE_OLD_ERROR] = "errors" } },
};

static const struct tracepoint vector_entry =
	{ "vector_entry", add_vector, EV_VECTOR_ENTER, { [ROLE_NUMBER] = "vector" }, true };
static const struct tracepoint vector_exit =
	{ "vector_exit", add_vector, EV_VECTOR_EXIT, { [ROLE_NUMBER] = "vector" }, true };
/* clang-format on */

const struct tracepoint *tracepoint__find(struct slice name)
{
	for (size_t i = 0; i < ARRAY_SIZE(tracepoints); i++) {
		if (slice__equals(name, tracepoints[i].name))
			return &tracepoints[i];
	}
	if (slice__ends_with(name, "_entry"))
		return &vector_entry;
	return slice__ends_with(name, "_exit") ? &vector_exit : NULL;
}

int tracepoint__bind(const struct tracepoint *tracepoint, const char *const missing[static ROLES],
		     const char *path, const struct tracepoint **bound)
{
	*bound = NULL;
	for (size_t role = 0; role < ROLE_OPTIONAL; role++) {
		if (!missing[role])
			continue;
		if (tracepoint->is_doubtful)
			return 0;
		return log_error(-EBADMSG, "%s: its %s has no field %s", path, tracepoint->name,
				 missing[role]);
	}
	*bound = tracepoint;
	return 0;
}

int tracepoint__add(const struct tracepoint *tracepoint, struct trace *trace,
		    const struct tracepoint_event *event)
{
	if (!is_tid(number_of(event, ROLE_TID)) || !is_tid(number_of(event, ROLE_NEXT_TID)))
		return -ERANGE;
	return tracepoint->add(trace, event, tracepoint->variant);
}
