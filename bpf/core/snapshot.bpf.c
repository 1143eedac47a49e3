// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* State dumps of the tasks that are there already: at the start, and again after a loss. */
#include "core/snapshot.h"
#include "core/lifecycle.h"
#include "core/ring.h"
#include "core/title.h"
#include "families/restraint/restraint.h"
#include "families/subject.h"
#include "stacks/mapping.h"

/* The recorder runs one snapshot at a time. */
typedef LIFECYCLE_RECORD(ev_command, COMMAND_TEXT_MAX) command_record_t;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, command_record_t);
} command_scratch SEC(".maps");

/* The recorder runs this on each CPU, since no list of tasks has the idle ones. */
SEC("raw_tp")
int snapshot_cpu(void *ctx)
{
	const struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);

	if (cpu && control.snapshot_done && whole_machine() && TASK_IS_IDLE(cpu->task))
		task__dump_idle(bpf_get_smp_processor_id(), snapshot__time());
	return 0;
}

/* A task that has run since the start says for itself what it waits for. */
static void dump_subject(struct task_struct *task, struct task_info *info)
{
	LIFECYCLE_RECORD(ev_subject, 0) record;

	if (BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu) || !snapshot__covers(info))
		return;
	record__init(&record, EV_SUBJECT, info->id, snapshot__time());
	if (subject__find(task, info->syscall, &record.payload))
		ring__send_lifecycle(&record.origin, sizeof(record));
}

SEC("iter.s/task")
int snapshot_task(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	struct task_info *info;
	enum scope scope;

	if (!task)
		return 0;
	info = task__lookup(task);
	scope = target__classify(task);
	if (!info && scope == SCOPE_TARGET && control.snapshot_done)
		info = task__add(task, SCOPE_NON_TARGET, SYSCALL_NONE);

	if (!info)
		info = task__find(task, SYSCALL_UNSURE);
	else if (scope == SCOPE_TARGET && info->scope != SCOPE_TARGET)
		task__promote(task, info);
	else if (control.snapshot_done)
		task__dump_again(task, info, snapshot__time());

	if (!info || info->scope != SCOPE_TARGET)
		return 0;
	/*
	 * Another CPU may have given the task its serial and not yet sent its dump. All that the first
	 * snapshot tells has one time, and counts only if it follows a dump in the ring.
	 */
	if (!control.snapshot_done && !info->dumped && !info->fresh)
		task__dump_again(task, info, snapshot__time());
	dump_subject(task, info);
	if (records(FAMILY_SCHED) && !BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu) &&
	    snapshot__covers(info))
		restraint__dump(address_of(task), snapshot__time());
	if (records_mappings())
		mapping__offer_dump(ctx->meta->seq, task, info);
	return 0;
}

/* A title may go on past the end of the arguments. */
static __noinline void dump_title(struct task_struct *task)
{
	union short_string bytes, title = { 0 };

	bpf_copy_from_user_task(bytes.text, TITLE_SIZE,
				(const void *)BPF_CORE_READ(task, mm, arg_start), task, 0);
	bpf_probe_read_kernel_str(title.text, TITLE_SIZE, bytes.text);
	title__offer(address_of(task), &title, snapshot__time());
}

/* A pass of its own, because it may wait for a page, and the states should be taken quickly. */
SEC("iter.s/task")
int snapshot_command(struct bpf_iter__task *ctx)
{
	command_record_t *command = bpf_map_lookup_elem(&command_scratch, &(__u32){ 0 });
	struct task_struct *task = ctx->task;
	const struct task_info *info;
	const struct file *program;
	__u32 size;

	if (!command || !task || task->pid != task->tgid)
		return 0;
	info = task__lookup(task);
	program = BPF_CORE_READ(task, mm, exe_file);
	if (!task__is_recorded(info) || !program ||
	    BPF_CORE_READ_BITFIELD_PROBED(task, in_execve) ||
	    (info->fresh && !control.snapshot_done))
		return 0;

	command->payload.args_cut = 0;
	size = read_string(command->text, COMM_SIZE, task->comm);
	size += read_string(command->text + size, PATH_MAX, path__of(program, PATH_FOR_SNAPSHOT));
	if (info->scope == SCOPE_TARGET && config.keep_args) {
		size += read_args(command->text + size, task, ARGS_OF_OTHER,
				  &command->payload.args_cut);
		dump_title(task);
	}

	size += sizeof(command->header) + sizeof(command->payload);
	command->header = (struct wire_header){ snapshot__time(), info->id, size, EV_COMMAND };
	ring__send_lifecycle(&command->origin, sizeof(command->origin) + size);
	return 0;
}
