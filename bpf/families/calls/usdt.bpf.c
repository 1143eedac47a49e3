// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Static probes, and their arguments as text. The program stays on one CPU, but can sleep. */
#include "arch.h"
#include "arch_probe.h"
#include "core/preempt.h"
#include "core/task.h"
#include "core/trigger.h"
#include "families/calls/stage.h"
#include "usdt_site.h"

/* The recorder sets the sizes of these two. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct usdt_site);
} usdt_sites SEC(".maps");

struct span_key {
	__u64 sp; /* 0 stands for the thread's latest span of the name */
	task_id_t task;
	__u32 span;
};

/* When the spans that triggers look at began. One that never ends drops out. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__type(key, struct span_key);
	__type(value, __u64);
} timed_spans SEC(".maps");

struct probe_record {
	struct wire_header header;
	struct ev_probe payload;
	char text[2 * USDT_TEXT_MAX]; /* the verifier bounds a place and a length each by itself */
};

#define BARE_SIZE (sizeof(struct wire_header) + sizeof(struct ev_probe))

/*
 * The stack is too small for a record with text, and a CPU's scratch would be another thread's
 * while this one sleeps. So each thread has its own. One that cannot be allocated counts as loss.
 */
struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct probe_record);
} probe_records SEC(".maps");

#define PUT(text, word) (__builtin_memcpy(text, word, sizeof(word)), (long)sizeof(word))

static __always_inline bool read_value(const struct pt_regs *regs,
				       const struct usdt_argument *argument, __u64 bias,
				       __u64 *value)
{
	const struct usdt_operand *operand = &argument->operand;
	const __u64 size = opaque(argument->size), unused_bits = 64 - 8 * size;

	if (argument->format == USDT_UNREADABLE || size > sizeof(*value))
		return false;
	*value = operand_value(regs, operand->base, bias) +
		 operand_value(regs, operand->index, bias) * operand->scale + operand->displacement;
	if (operand->in_memory && bpf_copy_from_user(value, size, (const void *)*value))
		return false;
	*value <<= unused_bits;
	*value = argument->is_signed ? (__u64)((__s64)*value >> unused_bits) :
				       *value >> unused_bits;
	return true;
}

/* Each of these returns the bytes that it has written, with the NUL, or an error. */
static __always_inline long put_string(char *text, __u64 address, __u64 limit, __u8 *cut)
{
	/* One byte more than is kept tells whether there is more. */
	const __u64 room = limit + 2;
	long size;

	if (!address)
		return PUT(text, "[null]");
	if (limit > USDT_TEXT_MAX - sizeof(USDT_CUT_MARK))
		return -1;
	size = bpf_probe_read_user_str(text, room, (const void *)address);
	if (size < 0) {
		/* The program may not have touched it yet, and only these calls bring pages in. */
		bpf_copy_from_user(text, 1, (const void *)address);
		bpf_copy_from_user(text, 1, (const void *)(address + limit));
		size = bpf_probe_read_user_str(text, room, (const void *)address);
	}
	if (size != (long)room)
		return size;
	*cut = 1;
	return (long)limit + PUT(text + limit, USDT_CUT_MARK);
}

static __always_inline long put_number(char *text, const struct usdt_argument *argument,
				       __u64 *value)
{
	static const char as_hex[] = "0x%llx", as_signed[] = "%lld", as_unsigned[] = "%llu";

	if (argument->format == USDT_HEX) {
		*value &= ~0ULL >> (64 - 8 * argument->size);
		return bpf_snprintf(text, USDT_NUMBER_ROOM, as_hex, value, sizeof(*value));
	}
	if (argument->is_signed)
		return bpf_snprintf(text, USDT_NUMBER_ROOM, as_signed, value, sizeof(*value));
	return bpf_snprintf(text, USDT_NUMBER_ROOM, as_unsigned, value, sizeof(*value));
}

/* Global, so that it is verified once and not for each argument. */
__noinline int usdt__add_argument(struct probe_record *record, const struct usdt_argument *argument,
				  __u64 regs, __u64 bias)
{
	__u64 used, value = 0;
	char *text;
	long size;

	if (!record || !argument)
		return 0;
	used = opaque(record->header.size - BARE_SIZE);
	if (used >= USDT_TEXT_MAX)
		return 0;
	text = record->text + used;
	if (!read_value((const struct pt_regs *)regs, argument, bias, &value))
		size = -1;
	else if (argument->format == USDT_STRING)
		size = put_string(text, value, opaque(argument->limit), &record->payload.args_cut);
	else
		size = put_number(text, argument, &value);
	record->header.size += size > 0 ? size : PUT(text, "[unreadable]");
	return 0;
}

/* Pairs as the model does: an end belongs to the span of its own frame, or else to the latest. */
static __always_inline void time_span(const struct usdt_site *site, task_id_t task, __u64 sp,
				      __u64 now)
{
	const struct span_key own = { sp, task, site->span }, latest = { 0, task, site->span };
	const __u64 *since_ns;

	if (site->kind != PROBE_END) {
		bpf_map_update_elem(&timed_spans, &own, &now, BPF_ANY);
		bpf_map_update_elem(&timed_spans, &latest, &now, BPF_ANY);
		return;
	}
	since_ns = bpf_map_lookup_elem(&timed_spans, &own);
	if (!since_ns)
		since_ns = bpf_map_lookup_elem(&timed_spans, &latest);
	if (since_ns)
		trigger__check(site->triggers, task, *since_ns, now);
	bpf_map_delete_elem(&timed_spans, &own);
	bpf_map_delete_elem(&timed_spans, &latest);
}

static __always_inline void send_with_arguments(struct cpu_state *cpu, const struct pt_regs *regs,
						const struct usdt_site *site,
						const struct wire_header *bare)
{
	struct probe_record *record = bpf_task_storage_get(&probe_records,
							   bpf_get_current_task_btf(), NULL,
							   BPF_LOCAL_STORAGE_GET_F_CREATE);
	const __u64 bias = REG_IP(regs) - site->address, regs_at = address_of(regs);
	__u64 size;

	if (!record) {
		ring__drop(cpu, LOSS_MODE);
		return;
	}
	__builtin_memcpy(record, bare, BARE_SIZE);
	for (__u32 i = 0; i < USDT_ARGS_MAX && i < site->argument_count; i++)
		usdt__add_argument(record, &site->arguments[i], regs_at, bias);
	/* A page may have come from a disk meanwhile, and a record must not be that late. */
	record->header.time = bpf_ktime_get_ns();
	size = opaque(record->header.size);
	if (size <= sizeof(*record))
		ring__send(cpu, &record->header, size, LOSS_MODE);
}

static __noinline void hit(struct cpu_state *cpu, const struct pt_regs *regs,
			   const struct usdt_site *site)
{
	RECORD(ev_probe) record;

	record__init(&record, EV_PROBE, cpu->task, bpf_ktime_get_ns());
	record.payload.sp = REG_SP(regs);
	record.payload.probe = site->probe;
	record.payload.span = site->span;
	record.payload.kind = site->kind;
	if (site->argument_count)
		send_with_arguments(cpu, regs, site, &record.header);
	else
		emit_from_uprobe(cpu, &record);
	if (config.triggers.call && site->triggers)
		time_span(site, record.header.task, record.payload.sp, bpf_ktime_get_ns());
}

SEC("uprobe.s")
int on_usdt_site(struct pt_regs *regs)
{
	const __u32 index = bpf_get_attach_cookie(regs);
	const struct usdt_site *site = bpf_map_lookup_elem(&usdt_sites, &index);
	struct cpu_state *cpu = target_cpu(SYSCALL_NONE);

	preempt__keep_own_stack(regs);
	if (cpu && site)
		hit(cpu, regs, site);
	return 0;
}
