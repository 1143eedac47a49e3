#include "record/load/kernel_layout.h"

#include <bpf/btf.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define HARDIRQ_MASK 0x000f0000
/* Since the count of local_interrupt_disable() has taken that place. */
#define HARDIRQ_MASK_MOVED 0x0f000000

static const char *name_of(const struct btf *btf, uint32_t id)
{
	return btf__name_by_offset(btf, btf__type_by_id(btf, id)->name_off);
}

static const struct btf_var_secinfo *find_per_cpu(const struct btf *btf, const char *name)
{
	const int id = btf__find_by_name_kind(btf, ".data..percpu", BTF_KIND_DATASEC);
	const struct btf_type *section = id > 0 ? btf__type_by_id(btf, (uint32_t)id) : NULL;

	for (uint16_t i = 0; section && i < btf_vlen(section); i++) {
		if (!strcmp(name_of(btf, btf_var_secinfos(section)[i].type), name))
			return &btf_var_secinfos(section)[i];
	}
	return NULL;
}

/* In bytes, through anonymous members too. Negative if there is no such member. */
static int64_t member_offset(const struct btf *btf, int id, const char *name)
{
	const struct btf_type *type = id > 0 ? btf__type_by_id(btf, (uint32_t)id) : NULL;

	for (uint16_t i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		const char *own = btf__name_by_offset(btf, member->name_off);
		int64_t inner = strcmp(own, name) ? -1 : 0;

		if (!own[0])
			inner = member_offset(btf, (int)member->type, name);
		if (inner >= 0)
			return btf_member_bit_offset(type, i) / 8 + inner;
	}
	return -1;
}

static int64_t field_offset(const struct btf *btf, const char *structure, const char *field)
{
	return member_offset(btf, btf__find_by_name_kind(btf, structure, BTF_KIND_STRUCT), field);
}

/* Of one that has been a field of pcpu_hot, from Linux 6.2 to 6.14. Negative if there is neither. */
static int64_t hot_variable_offset(const struct btf *btf, const char *name, const char *as_field)
{
	const struct btf_var_secinfo *own = find_per_cpu(btf, name);
	const struct btf_var_secinfo *hot = find_per_cpu(btf, "pcpu_hot");
	const int64_t field = hot ? field_offset(btf, "pcpu_hot", as_field) : -1;

	if (own)
		return own->offset;
	return field >= 0 ? hot->offset + field : -1;
}

/* They are since SRCU guards them, in the form that came with srcu_ctr. */
static bool has_preemptible_tracepoints(const struct btf *btf)
{
	return btf__find_by_name_kind(btf, "srcu_ctr", BTF_KIND_STRUCT) > 0 &&
	       find_per_cpu(btf, "tracepoint_srcu_srcu_data") &&
	       btf__find_by_name_kind(btf, "bpf_preempt_disable", BTF_KIND_FUNC) > 0;
}

/* It is the last but one, and the prototype has one more at its start than a program gets. */
static uint8_t dirty_pause_argument(const struct btf *btf)
{
	const int id = btf__find_by_name_kind(btf, "btf_trace_balance_dirty_pages",
					      BTF_KIND_TYPEDEF);
	const struct btf_type *type = id > 0 ? btf__type_by_id(btf, (uint32_t)id) : NULL;

	while (type && (btf_is_typedef(type) || btf_is_ptr(type)))
		type = btf__type_by_id(btf, type->type);
	return type ? (uint8_t)(btf_vlen(type) - 3) : 0;
}

struct kernel_layout kernel_layout__read(const struct btf *btf)
{
	const struct btf_var_secinfo *queues = find_per_cpu(btf, "runqueues");
	const int64_t count = hot_variable_offset(btf, "__preempt_count", "preempt_count");
	const int64_t current = hot_variable_offset(btf, "current_task", "current_task");
	struct kernel_layout layout = { 0 };

	if (queues && count >= 0 && field_offset(btf, "sched_entity", "cfs_rq") >= 0) {
		layout.preempt_count_from_rq = count - queues->offset;
		layout.current_from_count = current >= 0 ? current - count : 0;
	}
	if (layout.preempt_count_from_rq || field_offset(btf, "thread_info", "preempt_count") >= 0)
		layout.hardirq_mask = find_per_cpu(btf, "local_interrupt_disable_state") ?
					      HARDIRQ_MASK_MOVED :
					      HARDIRQ_MASK;
	layout.programs_preemptible = has_preemptible_tracepoints(btf);
	layout.realtime = field_offset(btf, "task_struct", "softirq_disable_cnt") >= 0;
	layout.has_cast = btf__find_by_name_kind(btf, "bpf_rdonly_cast", BTF_KIND_FUNC) > 0;
	layout.dirty_pause_argument = dirty_pause_argument(btf);
	return layout;
}
