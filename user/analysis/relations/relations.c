#include "analysis/relations/relations.h"

#include <errno.h>

#include "analysis/calls/call_profile.h"
#include "analysis/calls/calls.h"
#include "analysis/relations/stack_rows.h"
#include "analysis/reports/range_requests.h"
#include "analysis/reports/reports.h"
#include "analysis/reports/tasks.h"

/* What is remembered of a task from one callback to the next. */
struct pending {
	struct span slice; /* its run on a CPU so far; ends at 0 if there is none */
	uint16_t cpu;
	struct noted_stack syscall, fault; /* taken as the latest of each began */
};

struct filler {
	struct replay *replay;
	struct sink *const *sinks;
	struct hashmap pending; /* by serial; owns them */
	struct task_list tasks;
	bool saw_transfer;
};

/* For any of the model's kinds of span. */
#define SPAN_COLUMNS                                                              \
	KEY("start_ns", TIME), KEY("end_ns", TIME), KEY("duration_ns", DURATION), \
		KEY("began", BOOL), KEY("cut_by_loss", BOOL)
#define SPAN_CELLS_IF(span, timed)                                                               \
	cell__number((span)->start_ns), cell__if(timed, (span)->end_ns),                         \
		cell__if(timed, (span)->end_ns - (span)->start_ns), cell__number((span)->began), \
		cell__number((span)->cut_by_loss)
#define SPAN_CELLS(span) SPAN_CELLS_IF(span, true)

/* Null for nobody, and for an idle task. */
static struct cell task_cell(task_id_t id)
{
	return cell__if(id != TASK_NONE && !TASK_IS_IDLE(id), id);
}

static struct cell device_cell(const struct filler *filler, uint32_t device,
			       struct short_text *spare)
{
	return cell__text(device ? number_label(filler->replay->names, NAME_DEVICE, device, spare) :
				   NULL);
}

static struct pending *pending_of(struct filler *filler, const struct task *task)
{
	return hashmap__obtain(&filler->pending, task->id, sizeof(struct pending));
}

static const struct column state_columns[] = {
	KEY("task", NUMBER),  SPAN_COLUMNS,	    KEY("state", TEXT),
	KEY("syscall", TEXT), KEY("subject", TEXT), KEY("iowait", BOOL),
	KEY("device", TEXT),  KEY("stack", NUMBER), KEY("endpoint", TEXT),
};
static const struct table state_table = { TABLE("thread_states", state_columns) };

static uint32_t syscall_of_wait(const struct task *task, const struct span *span)
{
	return state__is_wait(span->state) && task__in_syscall(task) ? task->modes[0].number :
								       SYSCALL_NONE;
}

static int emit_state(const struct filler *filler, const struct task *task, const struct span *span)
{
	const struct names *names = filler->replay->names;
	struct short_text syscall, subject, device;
	char endpoint[ADDRESS_SIZE];
	const struct cell cells[] = {
		cell__number(task->id),
		SPAN_CELLS(span),
		cell__text(state__name(span->state)),
		cell__text(syscall_label(names, syscall_of_wait(task, span), &syscall)),
		cell__text(subject_label(names, &span->subject, &subject)),
		cell__if(span->state != STATE_UNKNOWN, span->iowait),
		device_cell(filler, span->device, &device),
		cell__unless(span->stack, 0),
		cell__text(endpoint_label(names, &span->subject, endpoint)),
	};

	return sink__row(filler->sinks[REL_THREAD_STATES], cells);
}

static const struct column slice_columns[] = {
	KEY("task", NUMBER),
	KEY("cpu", NUMBER),
	SPAN_COLUMNS,
	KEY("next_state", TEXT),
};
static const struct table slice_table = { TABLE("cpu_slices", slice_columns) };

static int end_slice(const struct filler *filler, const struct task *task, struct pending *pending,
		     const char *next_state)
{
	const struct cell cells[] = {
		cell__number(task->id),
		cell__unless(pending->cpu, CPU_NONE),
		SPAN_CELLS(&pending->slice),
		cell__text(next_state),
	};

	if (!pending->slice.end_ns)
		return 0;
	pending->slice.end_ns = 0;
	return sink__row(filler->sinks[REL_CPU_SLICES], cells);
}

static int add_to_slice(struct filler *filler, const struct task *task, const struct span *span)
{
	struct pending *pending = pending_of(filler, task);
	int err = 0;

	if (!pending)
		return -ENOMEM;
	if (state__is_wait(span->state) || span->state == STATE_RUNNABLE ||
	    span->state == STATE_UNKNOWN)
		return end_slice(filler, task, pending, state__name(span->state));
	/* The wait between two CPUs was too short for the clock, and so has no span. */
	if (pending->cpu != task->cpu)
		err = end_slice(filler, task, pending, state__name(STATE_RUNNABLE));
	if (!pending->slice.end_ns)
		pending->slice = *span;
	pending->slice.end_ns = span->end_ns;
	pending->slice.cut_by_loss = span->cut_by_loss;
	pending->cpu = task->cpu;
	return err;
}

static const struct column wakeup_columns[] = {
	KEY("task", NUMBER),	    KEY("time_ns", TIME),    KEY("waited_ns", DURATION),
	KEY("stack", NUMBER),	    KEY("context", TEXT),    KEY("waker_task", NUMBER),
	KEY("waker_tid", NUMBER),   KEY("waker_comm", TEXT), KEY("waker_irq", TEXT),
	KEY("waker_stack", NUMBER), KEY("device", TEXT),
};
static const struct table wakeup_table = { TABLE("wakeups", wakeup_columns) };

static int emit_wakeup(const struct filler *filler, const struct task *task,
		       const struct span *span)
{
	const struct waker *waker = span->waker;
	const struct task *other = model__task(filler->replay->model, waker->task);
	const struct task_label label = other ? task_label__of(other) : (struct task_label){ 0 };
	const enum mode_kind kind = context__mode_kind(waker->context);
	const bool by_task = waker->context == CONTEXT_TASK;
	const bool is_unseen = by_task && !waker->task && filler->replay->info->imported;
	struct short_text irq, device;
	const struct cell cells[] = {
		cell__number(task->id),
		cell__number(span->end_ns),
		cell__number(span->end_ns - span->start_ns),
		cell__unless(span->stack, 0),
		cell__text(is_unseen ? NULL :
			   by_task   ? "task" :
				       mode_kind__name(kind)),
		task_cell(waker->task),
		cell__unless(label.tid, 0),
		cell__text(TASK_IS_IDLE(waker->task) ? IDLE_LABEL : task_label__comm(&label)),
		cell__text(by_task ? NULL :
				     number_label(filler->replay->names, mode_kind__names(kind),
						  waker->number, &irq)),
		cell__unless(waker->stack, 0),
		device_cell(filler, waker->device, &device),
	};

	return sink__row(filler->sinks[REL_WAKEUPS], cells);
}

static int on_task_span(void *ctx, const struct task *task, const struct span *span)
{
	struct filler *filler = ctx;
	int err = 0;

	if (filler->sinks[REL_TASKS] &&
	    process_list__add_span(&filler->tasks.processes, task, span))
		return -ENOMEM;
	if (!replay__selects(filler->replay, task->id))
		return 0;
	if (filler->sinks[REL_THREAD_STATES])
		err = emit_state(filler, task, span);
	if (!err && filler->sinks[REL_CPU_SLICES])
		err = add_to_slice(filler, task, span);
	if (!err && filler->sinks[REL_WAKEUPS] && span->waker)
		err = emit_wakeup(filler, task, span);
	return err;
}

static struct cell entry_stack_cell(const struct filler *filler, const struct task *task,
				    const struct mode_span *span)
{
	const struct pending *pending = hashmap__find(&filler->pending, task->id);
	const struct noted_stack *noted;

	if (!pending || mode_kind__is_interrupt(span->kind))
		return CELL_NULL;
	noted = span->kind == MODE_SYSCALL ? &pending->syscall : &pending->fault;
	return cell__if(noted->stack && noted->time_ns == span->start_ns, noted->stack);
}

static const struct column syscall_columns[] = {
	KEY("task", NUMBER), SPAN_COLUMNS,	   KEY("name", TEXT),	 KEY("result", SIGNED),
	KEY("failed", BOOL), KEY("subject", TEXT), KEY("stack", NUMBER), KEY("endpoint", TEXT),
};
static const struct table syscall_table = { TABLE("syscalls", syscall_columns) };

static int emit_syscall(const struct filler *filler, const struct task *task,
			const struct mode_span *span)
{
	const bool returned = span->exit && span->exit->type == EV_SYSCALL_EXIT;
	const struct names *names = filler->replay->names;
	struct short_text name, subject;
	char endpoint[ADDRESS_SIZE];
	const struct cell cells[] = {
		task_cell(task->id),
		SPAN_CELLS(span),
		cell__text(syscall_label(names, span->number, &name)),
		returned ? cell__number((uint64_t)span->exit->syscall_exit.result) : CELL_NULL,
		cell__if(returned, mode_span__has_failed(span)),
		cell__text(subject_label(names, &span->subject, &subject)),
		entry_stack_cell(filler, task, span),
		cell__text(endpoint_label(names, &span->subject, endpoint)),
	};

	return sink__row(filler->sinks[REL_SYSCALLS], cells);
}

static const struct column irq_columns[] = {
	KEY("task", NUMBER),   KEY("cpu", NUMBER), SPAN_COLUMNS,       KEY("kind", TEXT),
	KEY("number", NUMBER), KEY("name", TEXT),  KEY("major", BOOL), KEY("stack", NUMBER),
};
static const struct table irq_table = { TABLE("irqs", irq_columns) };

static int emit_irq(const struct filler *filler, const struct task *task,
		    const struct mode_span *span)
{
	const bool fault_ended = span->exit && span->exit->type == EV_FAULT_EXIT;
	struct short_text name;
	const struct cell cells[] = {
		task_cell(task->id),
		cell__unless(task->cpu, CPU_NONE),
		SPAN_CELLS_IF(span, mode__is_timed(filler->replay->arch, span->kind, span->number)),
		cell__text(mode_kind__name(span->kind)),
		cell__number(span->number),
		cell__text(number_label(filler->replay->names, mode_kind__names(span->kind),
					span->number, &name)),
		fault_ended ? cell__number(span->exit->fault_exit.kind == FAULT_MAJOR) : CELL_NULL,
		entry_stack_cell(filler, task, span),
	};

	return sink__row(filler->sinks[REL_IRQS], cells);
}

static int on_mode_span(void *ctx, const struct task *task, const struct mode_span *span)
{
	const struct filler *filler = ctx;

	if (!replay__selects(filler->replay, task->id))
		return 0;
	if (span->kind == MODE_SYSCALL)
		return filler->sinks[REL_SYSCALLS] ? emit_syscall(filler, task, span) : 0;
	return filler->sinks[REL_IRQS] ? emit_irq(filler, task, span) : 0;
}

static const struct column io_columns[] = {
	KEY("task", NUMBER), SPAN_COLUMNS,	  KEY("device", TEXT), KEY("op", TEXT),
	KEY("bytes", SIZE),  KEY("failed", BOOL), KEY("depth", COUNT),
};
static const struct table io_table = { TABLE("io", io_columns) };

static int on_disk_span(void *ctx, const struct disk_request *request, const struct disk_span *span)
{
	const struct filler *filler = ctx;
	struct short_text device;
	const struct cell cells[] = {
		task_cell(request->owner),
		SPAN_CELLS_IF(span, !span->end_unseen),
		device_cell(filler, request->device, &device),
		cell__text(block_op__name(request->op)),
		cell__number(request->bytes),
		cell__if(span->done, span->failed),
		cell__unless(request->depth, 0),
	};

	if (!filler->sinks[REL_IO] || !replay__selects(filler->replay, request->owner))
		return 0;
	return sink__row(filler->sinks[REL_IO], cells);
}

static const struct column call_columns[] = {
	KEY("task", NUMBER),	SPAN_COLUMNS,	      KEY("function", TEXT),
	KEY("caller", TEXT),	KEY("depth", NUMBER), KEY("self_ns", DURATION),
	CALL_TIME_COLUMNS,	KEY("no_call", BOOL), KEY("no_return", BOOL),
	KEY("arguments", TEXT),
};
static const struct table call_table = { TABLE("calls", call_columns) };

static int emit_call(const struct filler *filler, const struct task *task,
		     const struct call_span *call)
{
	const struct span span = { call->start_ns, call->end_ns, .began = call->began,
				   .cut_by_loss = call->cut };
	const struct open_call *caller = call->depth ? &task->calls->calls.items[call->depth - 1] :
						       NULL;
	const struct names *names = filler->replay->names;
	struct short_text function_name, caller_name;
	const struct cell cells[] = {
		task_cell(task->id),
		SPAN_CELLS(&span),
		cell__text(function_label(names, call->function, &function_name)),
		cell__text(caller ? function_label(names, caller->function, &caller_name) : NULL),
		cell__number(call->depth),
		cell__number(call->self_ns),
		CALL_TIME_CELLS(filler->replay->info, &call->times),
		cell__number(call->no_call),
		cell__number(call->no_return),
		cell__text(call->arguments),
	};

	return sink__row(filler->sinks[REL_CALLS], cells);
}

static int on_call(void *ctx, const struct task *task, const struct call_span *call)
{
	const struct filler *filler = ctx;

	if (!filler->sinks[REL_CALLS] || !replay__selects(filler->replay, task->id))
		return 0;
	return emit_call(filler, task, call);
}

static const struct column sample_columns[] = {
	KEY("task", NUMBER),
	KEY("cpu", NUMBER),
	KEY("time_ns", TIME),
	KEY("stack", NUMBER),
};
static const struct table sample_table = { TABLE("samples", sample_columns) };

static int on_stack(struct filler *filler, const struct event *event, const struct task *task)
{
	const struct ev_stack taken = event__stack(event);
	const struct noted_stack noted = { event->time, taken.stack, taken.reason };
	const struct cell cells[] = {
		task_cell(task->id),
		cell__unless(event->cpu, CPU_NONE),
		cell__number(event->time),
		cell__unless(taken.stack, 0),
	};
	struct pending *pending;

	if (taken.reason == STACK_SAMPLE && filler->sinks[REL_SAMPLES])
		return sink__row(filler->sinks[REL_SAMPLES], cells);
	if (taken.reason != STACK_SYSCALL && taken.reason != STACK_FAULT)
		return 0;
	pending = pending_of(filler, task);
	if (!pending)
		return -ENOMEM;
	if (taken.reason == STACK_SYSCALL)
		pending->syscall = noted;
	else
		pending->fault = noted;
	return 0;
}

static const struct column loss_columns[] = {
	KEY("cpu", NUMBER), KEY("start_ns", TIME), KEY("end_ns", TIME),
	KEY("class", TEXT), KEY("count", COUNT),
};
static const struct table loss_table = { TABLE("loss", loss_columns) };

static int emit_loss(const struct filler *filler, const struct event *event)
{
	const struct cell cells[] = {
		cell__unless(event->cpu, CPU_NONE),
		cell__number(event->time),
		cell__number(event__end(event)),
		cell__text(event->loss.class < LOSS_CLASSES ? loss_class_names[event->loss.class] :
							      NULL),
		cell__unless(event->loss.count, 0),
	};

	return sink__row(filler->sinks[REL_LOSS], cells);
}

static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	struct filler *filler = ctx;

	filler->saw_transfer |= event__is_transfer(event);
	if (event->type == EV_LOSS && filler->sinks[REL_LOSS])
		return emit_loss(filler, event);
	if ((event->type == EV_STACK || event->type == EV_RAW_STACK) && task &&
	    replay__selects(filler->replay, task->id))
		return on_stack(filler, event, task);
	return 0;
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct filler *filler = ctx;
	struct pending *pending = hashmap__remove(&filler->pending, task->id);
	int err = pending ? end_slice(filler, task, pending, NULL) : 0;

	free(pending);
	if (!err && filler->sinks[REL_TASKS])
		err = task_list__add(&filler->tasks, filler->replay, task);
	return err;
}

static int on_request(void *sink, const struct request *request)
{
	return request__emit(request, sink);
}

const struct relation relations[RELATIONS] = {
	[REL_INFO] = { &info_table, "the capture" },
	[REL_TASKS] = { &task_table, "a thread, as in weft ps", { "task", "tid" } },
	[REL_THREAD_STATES] = { &state_table,
				"a stretch of a task's life in one state",
				{ "task, start_ns" },
				FAMILY_SCHED },
	[REL_CPU_SLICES] = { &slice_table,
			     "a task's stay on a CPU",
			     { "task, start_ns", "cpu, start_ns" },
			     FAMILY_SCHED },
	[REL_WAKEUPS] = { &wakeup_table,
			  "the end of a wait, and who ended it",
			  { "task, time_ns", "waker_task, time_ns" },
			  FAMILY_SCHED },
	[REL_SYSCALLS] = { &syscall_table,
			   "a syscall, from entry to exit",
			   { "task, start_ns" },
			   FAMILY_SYSCALL },
	[REL_IRQS] = { &irq_table,
		       "an irq, vector, softirq or trap",
		       { "task, start_ns", "cpu, start_ns" },
		       FAMILY_IRQ },
	[REL_IO] = { &io_table,
		     "a block request",
		     { "task, start_ns", "device, start_ns" },
		     FAMILY_BLOCK },
	[REL_CALLS] = { &call_table,
			"a traced call, from entry to return",
			{ "task, start_ns", "function" } },
	[REL_SAMPLES] = { &sample_table,
			  "a stack that the timer took on a CPU",
			  { "task, time_ns", "stack" } },
	[REL_STACKS] = { &stacks_table, "a distinct stack", { "stack" } },
	[REL_FRAMES] = { &frames_table,
			 "a frame of a stack; depth 0 is the innermost",
			 { "stack, depth", "function" } },
	[REL_LOSS] = { &loss_table, "a span in which events were lost" },
	[REL_REQUESTS] = { &request_table,
			   "a request on a connection, as in weft requests",
			   { "task, start_ns", "id", "parent" },
			   FAMILY_NET },
};

/* These come whole from the file, and the others from a replay. */
static bool is_stored(enum relation_id id)
{
	return id == REL_INFO || id == REL_STACKS || id == REL_FRAMES;
}

/* Their analyses begin and end these themselves. */
static bool is_borrowed(enum relation_id id)
{
	return id == REL_INFO || id == REL_TASKS;
}

int relations__fill(struct replay *replay, struct sink *const sinks[RELATIONS])
{
	static const struct model_observer observer = {
		.event = on_event,
		.task_span = on_task_span,
		.mode_span = on_mode_span,
		.disk_span = on_disk_span,
		.call_span = on_call,
		.task_done = on_task_done,
	};
	struct filler filler = { replay, sinks };
	bool needs_replay = false;
	int err = 0;

	for (enum relation_id id = 0; !err && id < RELATIONS; id++) {
		needs_replay |= sinks[id] && !is_stored(id) && id != REL_REQUESTS;
		if (sinks[id] && !is_borrowed(id))
			err = sink__begin(sinks[id], relations[id].table);
	}
	if (sinks[REL_TASKS])
		replay__want_commands(replay);
	if (!err && needs_replay) {
		err = replay__select(replay);
		if (!err)
			err = replay__run(replay, &observer, &filler);
	}
	if (!err && (sinks[REL_STACKS] || sinks[REL_FRAMES]))
		err = tabulate_stacks(replay, sinks[REL_STACKS], sinks[REL_FRAMES]);
	if (!err && sinks[REL_TASKS]) {
		err = task_list__finish(&filler.tasks);
		if (!err)
			err = task_list__tabulate(&filler.tasks, replay, sinks[REL_TASKS]);
	}
	if (!err && sinks[REL_INFO])
		err = tabulate_info(replay, sinks[REL_INFO]);
	if (!err && sinks[REL_REQUESTS] && (filler.saw_transfer || !needs_replay))
		err = range_requests__visit(replay, on_request, sinks[REL_REQUESTS]);
	for (enum relation_id id = 0; !err && id < RELATIONS; id++) {
		if (sinks[id] && !is_borrowed(id))
			err = sink__end(sinks[id]);
	}
	hashmap__clear(&filler.pending, free);
	task_list__clear(&filler.tasks);
	return err;
}
