// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "runtimes/walker.h"
#include "core/ring.h"
#include "core/task.h"
#include "stacks/scratch.h"

/* The recorder sets the sizes of all three. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__type(key, __u64); /* space_key() */
	__type(value, struct runtime_layout);
} runtime_layouts SEC(".maps");

/* The keys that the recorder has been told of. One that drops out is told again. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, __u8);
} sighted_code SEC(".maps");

/* Each goes with the stack's scratch of the same number, and is guarded by that. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct walk_scratch));
} walk_scratch SEC(".maps");

static __always_inline __u64 padded_size(const struct wire_excerpt *excerpt)
{
	return sizeof(*excerpt) + ((excerpt->size + 7) & ~7ULL);
}

/* These are global, so that the verifier goes through each once. */

__noinline int walker__add_mark(struct walk_scratch *scratch, __u64 mark, __u64 sp)
{
	__u64 count;

	if (!scratch)
		return false;
	count = opaque(scratch->count);
	if (count >= MANAGED_FRAMES_MAX) {
		scratch->ended = END_TRUNCATED;
		return false;
	}
	scratch->frames[count] = (struct managed_frame){ mark, sp };
	scratch->count = count + 1;
	return true;
}

__noinline int walker__add_frame(struct walk_scratch *scratch, __u64 sp)
{
	const struct code_place *code;
	__u64 hash;

	if (!scratch)
		return ADDED_NOT;
	code = &scratch->sighting.code;
	hash = mix(mix(scratch->space, code->address), code->place);
	for (__u32 i = 0; i < sizeof(code->checks) / sizeof(code->checks[0]); i++)
		hash = mix(hash, code->checks[i]);
	scratch->sighting.key = CODE_KEY(hash);
	if (!walker__add_mark(scratch, scratch->sighting.key, sp))
		return ADDED_NOT;
	if (bpf_map_lookup_elem(&sighted_code, &(__u64){ scratch->sighting.key }))
		return ADDED_KNOWN;
	scratch->excerpt_bytes = 0;
	scratch->lacks_excerpt = false;
	return ADDED_NEW;
}

__noinline __u64 walker__begin_excerpt(struct walk_scratch *scratch, __u64 address, __u64 size)
{
	struct wire_excerpt excerpt = { address,
					size < EXCERPT_BYTES_MAX ? size : EXCERPT_BYTES_MAX - 1 };

	if (!scratch)
		return 0;
	if (scratch->excerpt_bytes + padded_size(&excerpt) >= SIGHTING_BYTES_MAX)
		excerpt.size = 0;
	scratch->lacks_excerpt |= excerpt.size != size;
	*walker__next_excerpt(scratch) = excerpt;
	return excerpt.size;
}

__noinline int walker__end_excerpt(struct walk_scratch *scratch, int is_filled)
{
	if (!scratch)
		return 0;
	if (!is_filled)
		scratch->lacks_excerpt = true;
	else if (walker__next_excerpt(scratch)->size)
		scratch->excerpt_bytes += padded_size(walker__next_excerpt(scratch));
	return 0;
}

__noinline int walker__send_sighting(struct walk_scratch *scratch, int has_all)
{
	const struct task_struct *task;
	__u64 size, key;

	if (!scratch)
		return 0;
	size = opaque(scratch->excerpt_bytes);
	if (size > SIGHTING_BYTES_MAX)
		return 0;
	size += offsetof(struct walk_scratch, excerpts) - offsetof(struct walk_scratch, origin);
	task = (const struct task_struct *)scratch->task;
	scratch->header.type = WIRE_SIGHTING;
	scratch->sighting.tid = task__tid(task);
	scratch->sighting.pid = task__tid(BPF_CORE_READ(task, group_leader));
	/* First, since the recorder takes the key out again if it wants another look. */
	key = scratch->sighting.key;
	bpf_map_update_elem(&sighted_code, &key, &(__u8){ 1 }, BPF_ANY);
	if (!stack_ring__send(&scratch->origin, size,
			      (!has_all || scratch->lacks_excerpt) && !control.awaits_sightings))
		return 0;
	bpf_map_delete_elem(&sighted_code, &key);
	__sync_fetch_and_add(&control.forgotten_code, 1);
	return 0;
}

__noinline int walker__may_have_long_name(struct walk_scratch *scratch)
{
	const struct task_struct *task;

	if (!scratch)
		return false;
	task = (const struct task_struct *)scratch->task;
	bpf_core_read(scratch->name.comm.text, COMM_SIZE, &task->comm);
	__builtin_memset(&scratch->name.title, 0, sizeof(scratch->name.title));
	return scratch->name.comm.text[COMM_SIZE - 2] != 0;
}

__noinline int walker__offer_long_name(struct walk_scratch *scratch)
{
	const union short_string *comm, *title;
	struct task_info *info;

	if (!scratch)
		return 0;
	comm = &scratch->name.comm;
	title = &scratch->name.title;
	info = task__lookup((const struct task_struct *)scratch->task);
	if (!info || !title->text[COMM_SIZE - 1] || title->words[0] != comm->words[0] ||
	    (title->words[1] ^ comm->words[1]) << 8 ||
	    info->title_hash == (__u16)short_string__hash(title))
		return 0;
	info->title_hash = short_string__hash(title);
	scratch->name.header = (struct wire_header){ scratch->time, info->id,
						     sizeof(struct wire_header) + TITLE_SIZE,
						     EV_TITLE };
	ring__send_lifecycle(&scratch->name.origin,
			     sizeof(struct wire_origin) + sizeof(struct wire_header) + TITLE_SIZE);
	return 0;
}

static __always_inline void append_frames(struct stack_scratch *stack,
					  const struct walk_scratch *scratch)
{
	const __u64 at = opaque(stack_scratch__text_size(stack));
	const __u64 count = opaque(scratch->count);

	if (at > sizeof(stack->text) + config.stack_bytes || count > MANAGED_FRAMES_MAX)
		return;
	bpf_probe_read_kernel(stack->text + at, count * sizeof(struct managed_frame),
			      scratch->frames);
	stack->payload.managed_frames = count;
	stack->payload.managed_ended = scratch->ended;
}

static __always_inline void add_frames(struct task_struct *task, bool is_current, __u32 slot)
{
	const struct mm_struct *mm = untrusted_task(task)->mm;
	const __u64 space = space_key(mm->start_stack, mm->start_code,
				      (__u64)BPF_CORE_READ(mm, exe_file));
	struct walker walker = {
		.other = is_current ? NULL : task,
		.layout = bpf_map_lookup_elem(&runtime_layouts, &space),
	};
	struct stack_scratch *stack;
	struct walk_scratch *scratch;

	if (!walker.layout)
		return;
	stack = bpf_map_lookup_elem(&stack_scratch, &slot);
	scratch = bpf_map_lookup_elem(&walk_scratch, &slot);
	if (!stack || !scratch)
		return;
	walker.scratch = scratch;
	user_regs__read(&scratch->regs, task);
	scratch->task = address_of(task);
	scratch->thread_pointer = thread_pointer(task);
	scratch->pthread = pthread_of(task);
	scratch->space = space;
	scratch->time = bpf_ktime_get_ns();
	scratch->salt = mix(scratch->salt, scratch->time);
	if (!is_current)
		scratch->time = stack->header.time;
	scratch->ended = END_BAD_RUNTIME;
	scratch->count = 0;
	scratch->window_start = 0;
	scratch->sighting.bias = walker.layout->bias;
	scratch->sighting.binary = walker.layout->binary;

	if (walker.layout->kind == RUNTIME_CPYTHON)
		is_current ? python__walk_own(&walker) : python__walk_other(&walker);
	else if (walker.layout->kind == RUNTIME_HOTSPOT)
		is_current ? jvm__walk_own(&walker) : jvm__walk_other(&walker);
	else if (walker.layout->kind == RUNTIME_V8)
		is_current ? v8__walk_own(&walker) : v8__walk_other(&walker);
	append_frames(stack, scratch);
}

__noinline int runtimes__add_own(__u32 slot)
{
	if (takes_stacks())
		add_frames(bpf_get_current_task_btf(), true, slot);
	return 0;
}

__hidden void runtimes__add_other(struct task_struct *task, __u32 slot)
{
	add_frames(task, false, slot);
}
