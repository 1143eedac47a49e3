#include "export/tracks/tracks.h"

#include <errno.h>

#include "analysis/calls/call_profile.h"
#include "export/tracks/request_slices.h"
#include "export/tracks/track_set.h"
#include "query/labels.h"

#define WRITE_SIZE (64 * KIB)

/* The run that is growing on a CPU. */
struct open_run {
	task_id_t task; /* TASK_NONE if there is none */
	struct track_run run;
};

struct stream {
	const struct export_job *job;
	struct replay *replay;
	struct track_set set;
	struct strbuf *out;
	uint64_t written;
	struct open_run *runs; /* by CPU */
	struct request_slices requests;
};

static int flush(struct stream *stream)
{
	struct strbuf *out = stream->out;
	const int err = out->err ?: export_job__write(stream->job, out->data, out->size);

	stream->written += out->size;
	out->size = 0;
	return err;
}

/* Passes on what a call to the writer returned. */
static int drain(struct stream *stream, int err)
{
	return err || stream->out->size < WRITE_SIZE ? err : flush(stream);
}

#define stream__tell(stream, what, ...)                                                      \
	((stream)->set.writer->what ?                                                        \
		 drain(stream, (stream)->set.writer->what((stream)->set.ctx, __VA_ARGS__)) : \
		 0)

static void add_cut(struct track_slice *slice, bool cut_by_loss)
{
	track_slice__add_text(slice, "cut", cut_by_loss ? "by loss" : NULL);
}

/* Gives the slice the event's fields that are words, such as the kind of a fault. */
static void add_labels(struct track_slice *slice, const struct event *event)
{
	const struct event_desc *desc = event_desc__find(event->type);

	for (size_t i = 0; i < desc->field_count; i++) {
		const struct event_field *field = &desc->fields[i];
		const char *const *label = field->labels;

		if (field->kind != FIELD_ENUM)
			continue;
		for (uint64_t left = event__field(event, field); left && *label; left--)
			label++;
		track_slice__add_text(slice, field->name, *label);
	}
}

static uint32_t path_of(const struct stream *stream, uint32_t stack)
{
	const struct stack *found = stack_table__stack(stream->replay->stacks, stack);

	return found ? found->path : 0;
}

static struct open_run *run_on(const struct stream *stream, unsigned int cpu)
{
	return cpu < stream->replay->info->cpus ? &stream->runs[cpu] : NULL;
}

static int end_run(struct stream *stream, struct open_run *open, enum sched_state next)
{
	if (!open->task)
		return 0;
	open->task = TASK_NONE;
	open->run.next = next;
	return stream__tell(stream, run, &open->run);
}

static int extend_run(struct stream *stream, const struct task *task,
		      const struct track_thread *thread, const struct span *span)
{
	struct open_run *open = run_on(stream, task->cpu);
	int err = 0;

	if (!open)
		return 0;
	if (open->task != task->id || open->run.end_ns != span->start_ns) {
		err = end_run(stream, open, SCHED_UNKNOWN);
		*open = (struct open_run){ task->id,
					   { .cpu = task->cpu, .start_ns = span->start_ns } };
		if (!err && !stream->set.writer->knows_scheduling)
			err = track_set__cpu(&stream->set, task->cpu, TRACK_CPU, &open->run.track);
	}
	open->run.thread = *thread;
	open->run.end_ns = span->end_ns;
	return err;
}

static int tell_wakeup(struct stream *stream, const struct task *task,
		       const struct track_thread *target, const struct waker *by, uint64_t time_ns)
{
	const struct task *waker = model__task(stream->replay->model, by->task);
	const unsigned int cpu = run_on(stream, task->cpu) ? task->cpu : 0;
	struct track_wakeup wakeup = { time_ns, target, NULL, cpu, cpu };
	struct thread_tracks *tracks;

	if (waker && !TASK_IS_IDLE(waker->id)) {
		const int err = track_set__thread(&stream->set, waker, TRACK_THREAD, &tracks);

		if (err)
			return err;
		wakeup.waker = &tracks->thread;
		wakeup.cpu = run_on(stream, waker->cpu) ? waker->cpu : cpu;
	}
	return stream__tell(stream, wakeup, &wakeup);
}

static void add_waker(const struct stream *stream, struct track_slice *slice,
		      const struct waker *by, struct short_text *spare)
{
	static const enum name_kind kinds[] = {
		[CONTEXT_IRQ] = NAME_IRQ,
		[CONTEXT_VECTOR] = NAME_VECTOR,
		[CONTEXT_SOFTIRQ] = NAME_SOFTIRQ,
	};
	const struct task *waker = model__task(stream->replay->model, by->task);

	if (by->context != CONTEXT_TASK && by->context < ARRAY_SIZE(kinds)) {
		track_slice__add_text(slice, "waker",
				      number_label(stream->replay->names, kinds[by->context],
						   by->number, spare));
	} else if (waker && waker->tid) {
		track_slice__add_text(slice, "waker", waker->comm);
		track_slice__add_number(slice, "waker_tid", waker->tid);
	}
}

static int tell_state(struct stream *stream, const struct task *task, struct track track,
		      const struct span *span)
{
	const struct names *names = stream->replay->names;
	struct track_slice slice = {
		.track = track,
		.start_ns = span->start_ns,
		.end_ns = span->end_ns,
		.category = "state",
		.name = state__name(span->state),
		.task = task->id,
	};
	struct short_text syscall, subject, disk, waker;
	char endpoint[ADDRESS_SIZE];

	if (state__is_wait(span->state)) {
		slice.path = path_of(stream, span->stack);
		if (task__in_syscall(task))
			track_slice__add_text(&slice, "syscall",
					      syscall_label(names, task->modes[0].number,
							    &syscall));
	}
	track_slice__add_text(&slice, "subject", subject_label(names, &span->subject, &subject));
	track_slice__add_text(&slice, "endpoint", endpoint_label(names, &span->subject, endpoint));
	if (span->iowait)
		track_slice__add_number(&slice, "iowait", 1);
	if (span->device)
		track_slice__add_text(&slice, "disk",
				      number_label(names, NAME_DEVICE, span->device, &disk));
	if (span->waker)
		add_waker(stream, &slice, span->waker, &waker);
	add_cut(&slice, span->cut_by_loss);
	return stream__tell(stream, slice, &slice);
}

/* A slice has one stack, so the waker's gets an instant of its own at the end of the wait. */
static int tell_waker_stack(struct stream *stream, const struct task *task, struct track track,
			    const struct span *span)
{
	const struct track_slice slice = {
		.track = track,
		.start_ns = span->end_ns,
		.end_ns = span->end_ns,
		.category = "wakeup",
		.name = "woken by",
		.path = path_of(stream, span->waker->stack),
		.task = task->id,
	};

	return slice.path ? stream__tell(stream, slice, &slice) : 0;
}

static int on_task_span(void *ctx, const struct task *task, const struct span *span)
{
	struct stream *stream = ctx;
	struct thread_tracks *tracks;
	struct track track;
	int err;

	if (!track_set__shows(&stream->set, task))
		return 0;
	err = track_set__thread(&stream->set, task, TRACK_STATES, &tracks);
	if (err)
		return err;
	if (span->state <= STATE_RUNNING)
		return extend_run(stream, task, &tracks->thread, span);
	track = track_thread__track(&tracks->thread, TRACK_STATES);
	err = tell_state(stream, task, track, span);
	if (err || !span->waker)
		return err;
	err = tell_waker_stack(stream, task, track, span);
	if (err)
		return err;
	return tell_wakeup(stream, task, &tracks->thread, span->waker, span->end_ns);
}

/* The task still has the modes around the one that has ended. */
static bool shares_start(const struct stream *stream, const struct task *task,
			 const struct mode_span *span)
{
	for (unsigned int i = 0; i < task->depth; i++) {
		if (mode_kind__is_interrupt(task->modes[i].kind) ==
			    mode_kind__is_interrupt(span->kind) &&
		    MAX(task->modes[i].start_ns, stream->replay->from_ns) == span->start_ns)
			return true;
	}
	return false;
}

static int place_mode(struct stream *stream, const struct task *task, enum mode_kind kind,
		      struct track_slice *slice)
{
	const struct entry_stack *entry;
	struct thread_tracks *tracks;
	int err;

	if (mode_kind__is_interrupt(kind))
		return track_set__cpu(&stream->set, task->cpu, TRACK_IRQS, &slice->track);
	err = track_set__thread(&stream->set, task, TRACK_THREAD, &tracks);
	if (err)
		return err;
	entry = kind == MODE_SYSCALL ? &tracks->syscall : &tracks->fault;
	slice->track = track_thread__track(&tracks->thread, TRACK_THREAD);
	slice->task = task->id;
	slice->path = entry->time_ns == slice->start_ns ? entry->path : 0;
	return 0;
}

static int on_mode_span(void *ctx, const struct task *task, const struct mode_span *span)
{
	struct stream *stream = ctx;
	const struct names *names = stream->replay->names;
	struct short_text name, subject;
	char endpoint[ADDRESS_SIZE];
	struct track_slice slice = {
		.start_ns = span->start_ns,
		.end_ns = span->end_ns,
		.category = mode_kind__name(span->kind),
		.name = number_label(names, mode_kind__names(span->kind), span->number, &name),
		.shares_start = shares_start(stream, task, span),
	};
	int err;

	if (!replay__selects(stream->replay, task->id))
		return 0;
	track_slice__add_text(&slice, "subject", subject_label(names, &span->subject, &subject));
	track_slice__add_text(&slice, "endpoint", endpoint_label(names, &span->subject, endpoint));
	if (span->exit && span->exit->type == EV_SYSCALL_EXIT)
		track_slice__add_number(&slice, "result", span->exit->syscall_exit.result);
	else if (span->exit)
		add_labels(&slice, span->exit);
	add_cut(&slice, span->cut_by_loss);
	err = place_mode(stream, task, span->kind, &slice);
	if (err)
		return err;
	return stream__tell(stream, slice, &slice);
}

/*
 * A caller that comes to light only at its return is taken to begin with its run. A goroutine's
 * call has a slice for each stay on a thread.
 */
static int on_call_span(void *ctx, const struct task *task, const struct call_span *span)
{
	struct stream *stream = ctx;
	const struct thread_stack *stack = task->calls;
	const struct open_call *caller = span->depth ? &stack->calls.items[span->depth - 1] :
						       &stack->root;
	const uint64_t earliest_ns = MAX(stack->resumed_ns, stream->replay->from_ns);
	const uint64_t start_ns = MIN(MAX(span->start_ns, stack->resumed_ns), span->end_ns);
	struct short_text name;
	struct track_slice slice = {
		.start_ns = start_ns,
		.end_ns = span->end_ns,
		.category = "call",
		.name = function_label(stream->replay->names, span->function, &name),
		.shares_start = MAX(caller->start_ns, earliest_ns) == start_ns,
		.task = task->id,
	};
	struct thread_tracks *tracks;
	int err;

	if (!replay__selects(stream->replay, task->id) ||
	    (span->goroutine && start_ns == span->end_ns))
		return 0;
	err = track_set__thread(&stream->set, task, TRACK_CALLS, &tracks);
	if (err)
		return err;
	slice.track = track_thread__track(&tracks->thread, TRACK_CALLS);
	track_slice__add_text(&slice, "entry", span->no_call ? "not seen" : NULL);
	track_slice__add_text(&slice, "return", span->no_return ? "not seen" : NULL);
	track_slice__add_text(&slice, "cut", span->cut ? "by a gap" : NULL);
	track_slice__add_text(&slice, "ended",
			      span->end_unseen && !span->unfinished ? "unseen, here or earlier" :
								      NULL);
	track_slice__add_text(&slice, "arguments", span->arguments);
	return stream__tell(stream, slice, &slice);
}

static int on_calls_suspended(void *ctx, const struct task *task)
{
	const struct stream *stream = ctx;
	const struct thread_stack *stack = task->calls;
	int err = 0;

	for (size_t depth = stack->calls.count; !err && depth-- > 0;) {
		const struct open_call *call = &stack->calls.items[depth];
		const struct call_span stay = {
			.start_ns = MAX(call->start_ns, stream->replay->from_ns),
			.end_ns = stack->now_ns,
			.arguments = call->arguments,
			.function = call->function,
			.depth = (uint32_t)depth,
			.no_call = !(call->flags & CALL_ENTERED),
		};

		err = on_call_span(ctx, task, &stay);
	}
	return err;
}

static int on_disk_span(void *ctx, const struct disk_request *request, const struct disk_span *span)
{
	struct stream *stream = ctx;
	const struct task *owner = model__task(stream->replay->model, request->owner);
	struct track_slice slice = { .start_ns = span->start_ns,
				     .end_ns = span->end_ns,
				     .category = "io",
				     .name = block_op__name(request->op) };
	int err;

	if (!replay__selects(stream->replay, request->owner))
		return 0;
	track_slice__add_number(&slice, "bytes", request->bytes);
	if (owner && owner->tid) {
		track_slice__add_text(&slice, "owner", owner->comm);
		track_slice__add_number(&slice, "owner_tid", owner->tid);
	}
	if (span->failed)
		track_slice__add_number(&slice, "failed", 1);
	track_slice__add_text(&slice, "issue", request->issued_earlier ? "not seen" : NULL);
	track_slice__add_text(&slice, "end", span->end_unseen ? "not seen" : NULL);
	add_cut(&slice, span->cut_by_loss);
	err = track_set__place_request(&stream->set, request->device, &slice);
	if (err)
		return err;
	return stream__tell(stream, slice, &slice);
}

static int on_loss(void *ctx, const struct event *event, const struct task *task UNUSED)
{
	struct stream *stream = ctx;
	const struct replay *replay = stream->replay;
	struct track_slice slice = { .category = "loss", .name = "lost events" };
	int err;

	if (event->type != EV_LOSS ||
	    (event->time < replay->from_ns && event__end(event) <= replay->from_ns))
		return 0;
	slice.start_ns = MAX(event->time, replay->from_ns);
	slice.end_ns = MIN(event__end(event), replay->to_ns);
	add_labels(&slice, event);
	if (event->loss.count)
		track_slice__add_number(&slice, "count",
					(int64_t)MIN(event->loss.count, INT64_MAX));
	if (event->cpu != CPU_NONE)
		track_slice__add_number(&slice, "cpu", event->cpu);
	err = track_set__place_loss(&stream->set, &slice);
	if (err)
		return err;
	return stream__tell(stream, slice, &slice);
}

static int on_stack(struct stream *stream, const struct event *event, const struct task *task)
{
	const struct entry_stack entry = { event->time, path_of(stream, event->stack.stack) };
	struct thread_tracks *tracks;
	int err;

	if (!entry.path || !track_set__shows(&stream->set, task))
		return 0;
	err = track_set__thread(&stream->set, task, TRACK_THREAD, &tracks);
	if (err)
		return err;
	if (event->stack.reason == STACK_SAMPLE)
		return stream__tell(stream, sample, &tracks->thread, event, entry.path);
	if (event->stack.reason == STACK_SYSCALL)
		tracks->syscall = entry;
	else if (event->stack.reason == STACK_FAULT)
		tracks->fault = entry;
	return 0;
}

/* No waking is recorded for a new task, but a viewer needs one to show it as runnable. */
static int on_fork(struct stream *stream, const struct event *event)
{
	const struct task *child = model__task(stream->replay->model, event->info.child);
	struct thread_tracks *tracks;
	int err;

	if (!child || !track_set__shows(&stream->set, child))
		return 0;
	err = track_set__thread(&stream->set, child, TRACK_STATES, &tracks);
	if (err)
		return err;
	return tell_wakeup(stream, child, &tracks->thread, &(struct waker){ .task = event->task },
			   event->time);
}

static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	struct stream *stream = ctx;
	struct open_run *open = run_on(stream, event->cpu);

	if (!task)
		return on_loss(ctx, event, task);
	if (event->type == EV_STACK)
		return on_stack(stream, event, task);
	if (event->type == EV_FORK)
		return on_fork(stream, event);
	if (open && open->task == task->id && open->run.end_ns == event->time &&
	    task->sched != SCHED_ON_CPU)
		return end_run(stream, open, task->sched);
	return request_slices__note(&stream->requests, &stream->set, event, task);
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct stream *stream = ctx;

	return drain(stream, track_set__retire(&stream->set, task));
}

/*
 * A loss may begin before the range and reach into it. It then lies after the range's checkpoint in
 * the file, though perhaps a little before it in time, so we look from the one before that.
 */
static int tell_earlier_loss(struct stream *stream)
{
	static const struct model_observer observer = { .event = on_loss };
	struct replay *replay = stream->replay;
	const size_t passed = open_capture__checkpoints_until(replay->capture, replay->from_ns);
	const uint64_t from_ns = passed > 1 ? open_capture__checkpoint_time(replay->capture,
									    passed - 2) :
					      replay->info->start_ns;

	if (from_ns >= replay->from_ns)
		return 0;
	return replay__run_part(replay, from_ns, replay->from_ns, &observer, stream);
}

static int tell_request(void *ctx, const struct track_slice *slice)
{
	struct stream *stream = ctx;

	return stream__tell(stream, slice, slice);
}

static int finish(struct stream *stream)
{
	int err = 0;

	for (unsigned int cpu = 0; !err && cpu < stream->replay->info->cpus; cpu++)
		err = end_run(stream, &stream->runs[cpu], SCHED_UNKNOWN);
	if (!err && stream->set.writer->finish)
		err = stream->set.writer->finish(stream->set.ctx);
	if (!err)
		err = flush(stream);
	if (!err)
		warn_if_too_large_to_view(stream->written);
	return err;
}

int tracks__stream(const struct export_job *job, const struct track_writer *writer, void *ctx,
		   struct strbuf *out)
{
	static const struct model_observer observer = {
		.event = on_event,
		.task_span = on_task_span,
		.mode_span = on_mode_span,
		.disk_span = on_disk_span,
		.call_span = on_call_span,
		.calls_suspended = on_calls_suspended,
		.task_done = on_task_done,
	};
	struct replay *replay = job->replay;
	struct stream stream = { job, replay, { replay, writer, ctx }, out };
	int err;

	stream.runs = calloc(replay->info->cpus + 1, sizeof(*stream.runs));
	if (!stream.runs)
		return -ENOMEM;
	err = replay__load_stacks(replay);
	if (!err)
		err = replay__select(replay);
	if (!err)
		err = tell_earlier_loss(&stream);
	if (!err)
		err = replay__run(replay, &observer, &stream);
	if (!err && !writer->only_threads)
		err = request_slices__tell(&stream.requests, &stream.set, replay, tell_request,
					   &stream);
	if (!err)
		err = finish(&stream);
	request_slices__clear(&stream.requests);
	track_set__clear(&stream.set);
	free(stream.runs);
	return err;
}
