#include "helpers/import/lttng_events.h"

#include <errno.h>
#include <stdio.h>

#include "base/util.h"

#define RWBS_WRITE   0x001
#define RWBS_DISCARD 0x002
#define RWBS_READ    0x004
#define RWBS_FLUSH   0x100

#define THREAD_OF_KERNEL 1
#define STATUS_WAITING	 5 /* asleep or blocked */

static uint32_t id_of(const struct tracepoint_event *event, enum field_role role)
{
	const int64_t number = event->fields[role].number;

	return is_tid(number) ? (uint32_t)number : TRACE_ID_UNKNOWN;
}

static struct trace_task task_of(const struct tracepoint_event *event)
{
	return (struct trace_task){ id_of(event, ROLE_TID), event->fields[ROLE_NAME].text };
}

static int add_dumped_task(struct trace *trace, const struct tracepoint_event *event,
			   int variant UNUSED)
{
	const struct trace_identity who = {
		task_of(event),
		id_of(event, ROLE_NUMBER),
		id_of(event, ROLE_NEXT_TID),
		event->fields[ROLE_STATE].number == THREAD_OF_KERNEL,
		event->fields[ROLE_STATUS].number == STATUS_WAITING,
	};

	return trace__describe(trace, &event->at, &who);
}

static int add_dumped_disk(struct trace *trace, const struct tracepoint_event *event,
			   int variant UNUSED)
{
	const char *name = trace__keep(trace, event->fields[ROLE_NAME].text);

	return name ? names__set(trace__names(trace), NAME_DEVICE,
				 (uint32_t)event->fields[ROLE_DEVICE].number, name) :
		      -ENOMEM;
}

static int add_fork(struct trace *trace, const struct tracepoint_event *event, int variant UNUSED)
{
	const bool leads = id_of(event, ROLE_NUMBER) == id_of(event, ROLE_TID);

	return trace__fork(trace, &event->at, task_of(event), leads ? FORK_PROCESS : FORK_THREAD);
}

static int add_syscall(struct trace *trace, const struct tracepoint_event *event, int enters)
{
	return enters ? trace__syscall_enter(trace, &event->at, 0, event->name) :
			trace__syscall_exit(trace, &event->at, event->fields[ROLE_NUMBER].number);
}

/* One that is newer than LTTng's tables, as clone3 and rseq are for 2.13. */
static int add_unnamed_syscall(struct trace *trace, const struct tracepoint_event *event,
			       int variant UNUSED)
{
	return trace__syscall_enter(trace, &event->at, event->fields[ROLE_NUMBER].number,
				    (struct slice){ 0 });
}

/* clang-format off */
static const struct tracepoint own_events[] = {
	{ "lttng_statedump_process_state", add_dumped_task, 0,
	  { [ROLE_NAME] = "name", [ROLE_TID] = "tid", [ROLE_NUMBER] = "pid",
	    [ROLE_NEXT_TID] = "ppid", [ROLE_STATE] = "type", [ROLE_STATUS] = "status" } },
	{ "lttng_statedump_block_device", add_dumped_disk, 0,
	  { [ROLE_NAME] = "diskname", [ROLE_DEVICE] = "dev" } },
	{ "sched_process_fork", add_fork, 0,
	  { [ROLE_NAME] = "child_comm", [ROLE_TID] = "child_tid", [ROLE_NUMBER] = "child_pid" },
	  true },
};

static const struct tracepoint syscall_entry = { "syscall_entry", add_syscall, true };
static const struct tracepoint unnamed_entry =
	{ "syscall_entry_unknown", add_unnamed_syscall, 0, { [ROLE_NUMBER] = "id" } };
static const struct tracepoint syscall_exit =
	{ "syscall_exit", add_syscall, false, { [ROLE_NUMBER] = "ret" } };
/* clang-format on */

/* The second of each is from before LTTng 2.6. */
static const struct tracepoint *find_syscall(struct slice *name)
{
	if (slice__equals(*name, unnamed_entry.name))
		return &unnamed_entry;
	slice__take(name, "compat_");
	if (slice__take(name, "syscall_entry_") || slice__take(name, "sys_"))
		return &syscall_entry;
	if (slice__starts_with(*name, "syscall_exit_") || slice__equals(*name, "exit_syscall"))
		return &syscall_exit;
	return NULL;
}

const struct tracepoint *lttng_event__find(struct slice *name)
{
	const char *vector = slice__find(*name, "irq_vectors_");

	for (size_t i = 0; i < ARRAY_SIZE(own_events); i++) {
		if (slice__equals(*name, own_events[i].name))
			return &own_events[i];
	}
	if (vector)
		name->start = vector + strlen("irq_vectors_");
	else if (slice__starts_with(*name, "irq_softirq_"))
		slice__take(name, "irq_");
	else
		slice__take(name, "timer_");
	return find_syscall(name) ?: tracepoint__find(*name);
}

bool lttng_event__is_syscall(const struct tracepoint *tracepoint)
{
	return tracepoint == &syscall_entry || tracepoint == &unnamed_entry ||
	       tracepoint == &syscall_exit;
}

static bool is_own(const struct tracepoint *tracepoint)
{
	for (size_t i = 0; i < ARRAY_SIZE(own_events); i++) {
		if (tracepoint == &own_events[i])
			return true;
	}
	return false;
}

/* What the kernel calls a pid is a thread's id. */
const char *lttng_event__field(const struct tracepoint *tracepoint, enum field_role role,
			       char buffer[static LTTNG_FIELD_SIZE])
{
	const char *name = tracepoint->fields[role];

	if (!name || is_own(tracepoint) || !slice__ends_with(slice__of(name), "pid"))
		return name;
	snprintf(buffer, LTTNG_FIELD_SIZE, "%.*stid", (int)(strlen(name) - strlen("pid")), name);
	return buffer;
}

struct slice lttng_event__operation(int64_t bits)
{
	if (bits & RWBS_WRITE)
		return slice__of(bits & RWBS_FLUSH ? "FW" : "W");
	if (bits & RWBS_DISCARD)
		return slice__of("D");
	if (bits & RWBS_READ)
		return slice__of("R");
	return slice__of(bits & RWBS_FLUSH ? "F" : "N");
}
