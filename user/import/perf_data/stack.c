#include "import/perf_data/stack.h"

#include <errno.h>
#include <linux/perf_event.h>

#include "arch/arch.h"
#include "arch/frames.h"
#include "base/util.h"
#include "capture/perf_branch.h"

/* Among the bit fields of a branch's entry. */
#define TYPE_FIRST_BIT 20
#define TYPE_BITS      4

#define BRANCH_CLASSES                                                                          \
	(PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN | \
	 PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_IND_JUMP |  \
	 PERF_SAMPLE_BRANCH_CALL)

/* All but the first are return addresses, which are named by the byte before them. */
static int push_kernel(struct perf_stack *stack, uint64_t address)
{
	struct trace_stack *made = &stack->made;
	const uint64_t frame = address + !made->kernel_count;

	if (made->kernel_count == KERNEL_FRAMES_MAX)
		return 0;
	made->kernel[made->kernel_count++] = frame;
	return kernel_names__name(stack->kernel_names, frame);
}

/* Returns false if it can be no frame: the kernel follows frame pointers wherever they lead. */
static bool push_user(struct perf_stack *stack, uint64_t address, uint64_t flags)
{
	struct trace_stack *made = &stack->made;

	if (!address || address >= (stack->highest_code ?: UINT64_C(1) << 56) ||
	    made->user_count == USER_FRAMES_MAX)
		return false;
	made->user[made->user_count++] = address | flags;
	return true;
}

static int take_chain(struct perf_stack *stack, struct bytes chain)
{
	uint64_t context = 0;
	int err = 0;

	while (!err && !slice__is_empty(chain.left)) {
		const uint64_t word = bytes__u64(&chain);

		if (word >= (uint64_t)PERF_CONTEXT_MAX)
			context = word;
		else if (context == (uint64_t)PERF_CONTEXT_KERNEL)
			err = push_kernel(stack, word);
		else if (context == (uint64_t)PERF_CONTEXT_USER &&
			 !push_user(stack, word,
				    stack->made.user_count ? FRAME_BY_POINTER : FRAME_EXACT))
			break;
	}
	return err;
}

/* Of --call-graph lbr: the calls that are open, each by its own instruction. */
static void take_open_calls(struct perf_stack *stack, struct bytes entries)
{
	stack->made.user_count = MIN(stack->made.user_count, 1);
	while (!slice__is_empty(entries.left)) {
		const uint64_t from = bytes__u64(&entries), to = bytes__u64(&entries);

		bytes__u64(&entries);
		if (!stack->made.user_count)
			push_user(stack, to, FRAME_EXACT);
		push_user(stack, from, FRAME_EXACT);
	}
}

static void take_copy(struct perf_stack *stack, const struct perf_sample *sample, unsigned int mode)
{
	const char *name = trace__info(stack->trace)->arch;
	const struct arch_frames *arch = name ? arch__named(name)->frames : NULL;
	struct perf_registers registers = { .highest_code = stack->highest_code,
					    .is_32_bit = sample->is_32_bit,
					    .in_kernel = mode == PERF_RECORD_MISC_KERNEL };
	struct bytes values = sample->regs;
	struct user_state state;

	if (!arch || values.is_big_endian) {
		stack->unusable_copies++;
		return;
	}
	for (unsigned int i = 0; i < ARRAY_SIZE(registers.values); i++) {
		if (sample->event->regs_mask >> i & 1)
			registers.values[i] = bytes__u64(&values);
	}
	arch->write_regs(&registers, stack->regs);
	arch->read_state(stack->regs, &state);
	/* A worker of io_uring has a process, and registers that say nothing. */
	if (!state.registers.values[arch->ip])
		return;
	stack->made.regs = (struct slice){ stack->regs, stack->regs + arch->regs_size };
	stack->made.copy = sample->stack;
	stack->made.copy_start = state.registers.values[arch->sp];
	stack->made.is_cut = sample->is_stack_cut;
}

int perf_stack__make(struct perf_stack *stack, const struct perf_sample *sample, unsigned int mode)
{
	const struct perf_event *event = sample->event;
	struct trace_stack *made = &stack->made;
	int err;

	made->kernel_count = made->user_count = 0;
	made->regs = (struct slice){ 0 };
	made->ended = END_UNTOLD;
	err = take_chain(stack, sample->chain);
	if (!err && mode == PERF_RECORD_MISC_KERNEL && !made->kernel_count)
		err = push_kernel(stack, sample->ip);
	if (mode == PERF_RECORD_MISC_USER && !made->user_count)
		push_user(stack, sample->ip, FRAME_EXACT);
	if (event->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		take_open_calls(stack, sample->branches);
	if (event->sample_type & PERF_SAMPLE_STACK_USER && !slice__is_empty(sample->regs.left) &&
	    sample->stack.start)
		take_copy(stack, sample, mode);
	return err;
}

/* Unless it was recorded with save_type, only the filter can tell what kind a branch is of. */
static unsigned int type_by_filter(uint64_t filter)
{
	const uint64_t classes = filter & BRANCH_CLASSES;

	if (classes && !(classes & ~(PERF_SAMPLE_BRANCH_CALL | PERF_SAMPLE_BRANCH_IND_CALL)))
		return PERF_BR_CALL;
	return classes && !(classes & ~(PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_IND_JUMP)) ?
		       PERF_BR_COND :
		       PERF_BR_UNKNOWN;
}

int perf_stack__add_branches(struct perf_stack *stack, const struct perf_sample *sample)
{
	const uint64_t filter = sample->event->branch_sample_type;
	const size_t count = slice__size(sample->branches.left) / sizeof(struct perf_branch_entry);
	struct bytes entries = sample->branches;
	size_t first = count;

	if (!count || filter & PERF_SAMPLE_BRANCH_CALL_STACK)
		return 0;
	if (vec__reserve(&stack->branches, count))
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		const uint64_t from = bytes__u64(&entries), to = bytes__u64(&entries);
		const unsigned int type = bytes__field(&entries, bytes__u64(&entries),
						       TYPE_FIRST_BIT, TYPE_BITS);

		if (from || to)
			stack->branches.items[--first] =
				branch__from_perf(from, to, type ?: type_by_filter(filter));
	}
	return trace__last_branches(stack->trace, &sample->at, stack->branches.items + first,
				    count - first);
}

void perf_stack__clear(struct perf_stack *stack)
{
	vec__free(&stack->branches);
}
