#include "capture/builder/stacks.h"

#include <errno.h>

#include "base/util.h"
#include "capture/builder/internal.h"

/* Two gaps between samples are alike if so many of their highest bits are. */
#define GAP_BITS 4

struct gaps {
	uint64_t count, total_ns;
};

static int number_binary(struct trace *trace, struct slice path, uint32_t *number)
{
	struct interned *entry = interner__obtain(&trace->binaries, path.start, slice__size(path));
	const char *kept;

	if (!entry)
		return -ENOMEM;
	if (!entry->number) {
		entry->number = BINARY_VDSO + 1 + (uint32_t)trace->names.by_kind[NAME_BINARY].count;
		kept = trace__keep(trace, path);
		if (!kept || names__set(&trace->names, NAME_BINARY, entry->number, kept))
			return -ENOMEM;
	}
	*number = entry->number;
	return 0;
}

int trace__name_frame(struct trace *trace, const struct trace_frame *frame, uint32_t *number)
{
	struct frame named = { trace__keep(trace, frame->function), .flags = frame->flags };
	int err = named.function ? 0 : -ENOMEM;

	if (!err && !trace->stacks)
		err = stack_table__new(&trace->stacks);
	if (!err && !slice__is_empty(frame->binary))
		err = number_binary(trace, frame->binary, &named.binary);
	return err ?: stack_table__add_frame(trace->stacks, &named, number);
}

int trace__name_stack(struct trace *trace, const struct frame_list *frames,
		      struct trace_stack *stack)
{
	struct stack named = { .ended = stack->ended };
	int err = trace->stacks ? 0 : stack_table__new(&trace->stacks);

	for (size_t i = frames->numbers.count; !err && i--;)
		err = stack_table__add_path(trace->stacks, named.path, frames->numbers.items[i],
					    &named.path);
	return err ?: stack_table__add_stack(trace->stacks, &named, &stack->named);
}

static int fill_raw_stack(struct strbuf *text, const struct trace_stack *stack, struct event *event)
{
	const struct stack_extent extent = { stack->copy_start };
	struct ev_raw_stack *raw = &event->raw_stack;
	const size_t kernel_size = stack->kernel_count * sizeof(uint64_t);

	text->size = 0;
	strbuf__add(text, (const char *)stack->kernel, kernel_size);
	raw->kernel_frames = (uint8_t)stack->kernel_count;
	if (slice__is_empty(stack->regs)) {
		strbuf__add(text, (const char *)stack->user, stack->user_count * sizeof(uint64_t));
		raw->user_frames = (uint16_t)stack->user_count;
		raw->ended = stack->ended;
	} else {
		strbuf__add(text, stack->regs.start, slice__size(stack->regs));
		strbuf__add(text, (const char *)&extent, sizeof(extent));
		strbuf__add(text, stack->copy.start, slice__size(stack->copy));
		raw->copy_size = (uint32_t)(text->size - kernel_size);
		raw->cut = stack->is_cut;
	}
	event->text = text->data;
	event->text_size = (uint32_t)text->size;
	return text->err;
}

int stacks__add(struct trace *trace, const struct event *at, const struct trace_stack *stack,
		enum stack_reason reason)
{
	struct event event = { at->time, .task = at->task, .cpu = at->cpu };

	if (!stack || at->task == TASK_NONE || TASK_IS_IDLE(at->task))
		return 0;
	trace->info.stacks = true;
	trace->totals.of_kind[reason == STACK_SAMPLE ? TRACE_SAMPLES : TRACE_WAIT_STACKS]++;
	if (stack->named) {
		event.type = EV_STACK;
		event.stack = (struct ev_stack){ stack->named, reason };
		return trace__add_event(trace, &event);
	}
	event.type = EV_RAW_STACK;
	event.raw_stack.reason = reason;
	return fill_raw_stack(&trace->text, stack, &event) ?: trace__add_event(trace, &event);
}

static int note_gap(struct trace *trace, struct thread *thread, uint64_t time_ns)
{
	const uint64_t gap_ns = thread->sampled_ns && time_ns > thread->sampled_ns ?
					time_ns - thread->sampled_ns :
					0;
	const int spare = MAX(highest_bit(gap_ns) + 1 - GAP_BITS, 0);
	struct gaps *gaps;

	thread->sampled_ns = time_ns;
	if (!gap_ns)
		return 0;
	gaps = hashmap__obtain(&trace->sample_gaps, gap_ns >> spare << spare, sizeof(*gaps));
	if (!gaps)
		return -ENOMEM;
	gaps->count++;
	gaps->total_ns += gap_ns;
	return 0;
}

/* Leaves the thread NULL for an idle task, too. */
static int begin_in_thread(struct trace *trace, const struct trace_stamp *at, enum event_type type,
			   struct happening *now)
{
	const int err = trace__begin(trace, at, type, now);

	if (err || !now->thread)
		return err;
	if (!now->thread->tid) {
		now->thread = NULL;
		return 0;
	}
	return threads__claim(trace, &now->event, now->thread);
}

int trace__sample(struct trace *trace, const struct trace_stamp *at)
{
	struct happening now;
	int err = begin_in_thread(trace, at, EV_STACK, &now);

	if (err || !now.thread)
		return err;
	now.thread->is_newborn = false;
	err = threads__meet_task(trace, &now.event,
				 (struct trace_task){ now.thread->tid, at->thread.name },
				 &now.thread);
	if (err)
		return err;
	scheduler__see(trace, now.thread, now.event.time);
	now.thread->unsampled_ns = 0;
	trace->untold_samples += at->stack && at->stack->ended == END_UNTOLD &&
				 slice__is_empty(at->stack->regs);
	err = threads__place(trace, &now.event, now.thread);
	err = err ?: note_gap(trace, now.thread, now.event.time);
	return err ?: stacks__add(trace, &now.event, at->stack, STACK_SAMPLE);
}

int trace__last_branches(struct trace *trace, const struct trace_stamp *at,
			 const struct ev_branch *branches, size_t count)
{
	struct happening now;
	int err = begin_in_thread(trace, at, EV_BRANCH, &now);

	if (err || !now.thread)
		return err;
	now.event.branch.kind = BRANCH_GAP;
	err = trace__add_event(trace, &now.event);
	for (size_t i = 0; !err && i < count; i++) {
		now.event.branch = branches[i];
		err = trace__add_event(trace, &now.event);
	}
	return err;
}

int trace__map(struct trace *trace, const struct trace_stamp *at, const struct ev_map *map)
{
	struct happening now;
	const int err = begin_in_thread(trace, at, EV_MAP, &now);

	if (err || !now.thread)
		return err;
	now.event.map = *map;
	return trace__add_event(trace, &now.event);
}

static uint64_t commonest_gap(const struct hashmap *all)
{
	struct gaps most = { 0 };

	hashmap__for_each(all, entry) {
		const struct gaps *gaps = entry->value;

		if (gaps->count > most.count ||
		    (gaps->count == most.count && gaps->total_ns < most.total_ns))
			most = *gaps;
	}
	return most.count ? most.total_ns / most.count : 0;
}

int stacks__finish(struct trace *trace)
{
	struct capture_info *info = &trace->info;

	if (!trace->totals.of_kind[TRACE_SAMPLES])
		info->sample_ns = 0;
	else if (!info->sample_ns)
		info->sample_ns = commonest_gap(&trace->sample_gaps);
	info->timed_by_samples = info->sample_ns && (!trace->totals.of_kind[TRACE_SWITCHES] ||
						     trace->totals.misses_arrivals);
	return trace->stacks ? capture_writer__add_stacks(trace->writer, trace->stacks) : 0;
}
