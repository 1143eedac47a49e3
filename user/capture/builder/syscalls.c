/* A trace's syscalls. The capture numbers them in the order in which they first come. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "arch/arch.h"
#include "arch/syscalls.h"
#include "capture/builder/internal.h"

void trace__suggest_arch(struct trace *trace, const char *machine)
{
	const struct arch *arch = arch__named(machine);

	if (trace->abi)
		return;
	trace->abi = syscall_abi__named(machine);
	if (arch)
		trace->info.arch = arch->name;
}

static int id_of_name(struct trace *trace, struct slice name, uint16_t *id)
{
	struct interned *entry = interner__obtain(&trace->syscalls, name.start, slice__size(name));
	const size_t count = trace->names.by_kind[NAME_SYSCALL].count;
	const char *kept;

	if (!entry)
		return -ENOMEM;
	if (!entry->number && count < SYSCALL_INVALID) {
		kept = trace__keep(trace, name);
		if (!kept || names__set(&trace->names, NAME_SYSCALL, count, kept))
			return -ENOMEM;
		entry->number = (uint32_t)count + 1;
	}
	*id = entry->number ? (uint16_t)(entry->number - 1) : SYSCALL_INVALID;
	return 0;
}

static int id_of_number(struct trace *trace, int64_t number, uint16_t *id)
{
	const uint64_t known = hashmap__find_number(&trace->syscall_ids, (uint64_t)number);
	char name[SYSCALL_NAME_SIZE];
	int err;

	trace->totals.unnamed_syscalls += !trace->abi;
	*id = (uint16_t)(known - 1);
	if (known)
		return 0;
	if (!syscall_abi__name(trace->abi, number, name))
		snprintf(name, sizeof(name), "syscall_%" PRId64, number);
	err = id_of_name(trace, slice__of(name), id);
	if (err || *id == SYSCALL_INVALID)
		return err;
	return hashmap__set_number(&trace->syscall_ids, (uint64_t)number, *id + 1U);
}

uint16_t syscalls__in_progress(const struct trace *trace, const struct thread *thread)
{
	if (TASK_IS_IDLE(thread->task) || thread->is_kthread || thread->is_exiting)
		return SYSCALL_NONE;
	return thread->syscall_losses == trace->losses + 1 ? thread->syscall : SYSCALL_UNSEEN;
}

static int add(struct trace *trace, struct happening *now, uint16_t in_progress)
{
	now->thread->syscall = in_progress;
	now->thread->syscall_losses = trace->losses + 1;
	return trace__add_event(trace, &now->event);
}

int trace__syscall_enter(struct trace *trace, const struct trace_stamp *at, int64_t number,
			 struct slice name)
{
	struct happening now;
	uint16_t id;
	int err = trace__begin(trace, at, EV_SYSCALL_ENTER, &now);

	if (err || !now.thread || TASK_IS_IDLE(now.event.task))
		return err;
	err = slice__is_empty(name) ? id_of_number(trace, number, &id) :
				      id_of_name(trace, name, &id);
	if (err)
		return err;
	trace->totals.of_kind[TRACE_SYSCALLS]++;
	now.event.syscall_enter.syscall = id;
	return add(trace, &now, id);
}

int trace__syscall_exit(struct trace *trace, const struct trace_stamp *at, int64_t result)
{
	struct happening now;
	const int err = trace__begin(trace, at, EV_SYSCALL_EXIT, &now);
	uint16_t syscall;

	if (err || !now.thread || TASK_IS_IDLE(now.event.task))
		return err;
	syscall = syscalls__in_progress(trace, now.thread);
	now.event.syscall_exit = (struct ev_syscall_exit){ result, syscall };
	return add(trace, &now, SYSCALL_NONE);
}
