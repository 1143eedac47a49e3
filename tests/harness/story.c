#include "harness/story.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/hashmap.h"
#include "capture/writer.h"

/* What the story knows of a task, and what the model has said of it. */
struct character {
	uint16_t switches;
	uint16_t syscall;
	bool in_fault;
	const char *states;
	const char *modes;
	const char *cpu_states; /* of the CPU whose idle task this is */
};

struct story {
	struct capture_info info;
	struct model *model; /* NULL for a file, which has the next two */
	VEC(struct event) events;
	struct names names;
	struct hashmap characters;
	const char *done;
	bool muted;
};

static struct character *character(struct story *story, task_id_t task)
{
	struct character *found = hashmap__find(&story->characters, task);

	if (found)
		return found;
	found = test__keep(malloc(sizeof(*found)));
	*found = (struct character){
		.syscall = SYSCALL_NONE, .states = "", .modes = "", .cpu_states = ""
	};
	ASSERT_EQ(0, hashmap__set(&story->characters, task, found));
	return found;
}

static int append(const char **list, const char *item)
{
	*list = test__format("%s%s%s", *list, **list ? ", " : "", item);
	return 0;
}

static const char *waker_text(const struct waker *waker)
{
	static const char *const contexts[] = { "task", "irq", "vector", "softirq" };

	if (!waker)
		return "";
	return test__format(" by %s %u", contexts[waker->context], waker->task ?: waker->number);
}

static const char *span_text(const struct span *span)
{
	return test__format("%s %" PRIu64 "-%" PRIu64 "%s%s", state__name(span->state),
			    span->start_ns - STORY_START, span->end_ns - STORY_START,
			    waker_text(span->waker), span->cut_by_loss ? " cut" : "");
}

static int on_task_span(void *ctx, const struct task *task, const struct span *span)
{
	return append(&character(ctx, task->id)->states, span_text(span));
}

static int on_cpu_span(void *ctx, unsigned int cpu, const struct span *span)
{
	return append(&character(ctx, TASK_IDLE(cpu))->cpu_states, span_text(span));
}

static int on_mode_span(void *ctx, const struct task *task, const struct mode_span *span)
{
	return append(&character(ctx, task->id)->modes,
		      test__format("%s %u %s%" PRIu64 "-%" PRIu64 "%s%s",
				   mode_kind__name(span->kind), span->number,
				   span->began ? "" : "..", span->start_ns - STORY_START,
				   span->end_ns - STORY_START, span->exit ? "" : "..",
				   span->cut_by_loss ? " cut" : ""));
}

static int on_task_done(void *ctx, const struct task *task)
{
	struct story *story = ctx;

	return TASK_IS_IDLE(task->id) ? 0 : append(&story->done, test__format("%u", task->id));
}

struct story *story__open(const struct story_opts *opts)
{
	static const struct model_observer observer = {
		.task_span = on_task_span,
		.cpu_span = on_cpu_span,
		.mode_span = on_mode_span,
		.task_done = on_task_done,
	};
	struct story *story = test__keep(calloc(1, sizeof(*story)));
	const struct model_opts model_opts = { &story->info, opts->from_ns, opts->to_ns };

	story->info = (struct capture_info){
		.start_ns = STORY_START,
		.end_ns = INFO_UNKNOWN,
		.cpus = opts->cpus,
		.families = FAMILIES_ALL & ~opts->families_off,
		.whole_machine = !opts->target_only,
	};
	story->done = "";
	ASSERT_EQ(0, model__new(&model_opts, &story->model));
	ASSERT_EQ(0, model__observe(story->model, &observer, story));
	return story;
}

struct story *story__new(unsigned int cpus)
{
	return story__open(&(struct story_opts){ .cpus = cpus });
}

void story__delete(struct story *story)
{
	model__delete(story->model);
	story->model = NULL;
	vec__free(&story->events);
	names__clear(&story->names);
	hashmap__clear(&story->characters, NULL);
}

struct model *story__model(const struct story *story)
{
	return story->model;
}

struct story *story__for_file(const struct capture_info *info)
{
	struct story *story = test__keep(calloc(1, sizeof(*story)));

	story->info = *info;
	return story;
}

struct capture_info *story__info(struct story *story)
{
	return &story->info;
}

void story__name(struct story *story, enum name_kind kind, uint64_t number, const char *name)
{
	ASSERT_EQ(0, names__set(&story->names, kind, number, name));
}

void story__write_list(const char *path, const struct capture_info *info, struct names *names,
		       const struct event *events, size_t count)
{
	const struct capture_writer_opts opts = { creat(path, 0600), path, 1 };
	struct capture_writer *writer;

	ASSERT_EQ(0, capture_writer__new(&opts, &writer));
	ASSERT_EQ(0, capture_writer__add_info(writer, info));
	ASSERT_EQ(0, capture_writer__add_names(writer, names));
	ASSERT_EQ(0, capture_stream__add_many(capture_writer__stream(writer, 0), events, count));
	ASSERT_EQ(0, capture_writer__finish(writer, info));
	capture_writer__delete(writer);
	close(opts.fd);
	names__clear(names);
}

void story__write(struct story *story, const char *path)
{
	story__write_list(path, &story->info, &story->names, story->events.items,
			  story->events.count);
	story__delete(story);
}

static void keep_in_order(struct story *story, const struct event *event)
{
	size_t at = story->events.count;

	if (event->type != EV_LOSS && event->type != EV_BRANCH &&
	    event_desc__find(event->type)->class == LOSS_MODE &&
	    !(story->info.families & FAMILY_SYSCALL) &&
	    !(capture_info__is_light(&story->info) &&
	      (event->type == EV_SUBJECT || event->type == EV_GLIMPSE)))
		return;
	ASSERT_EQ(0, vec__push(&story->events, *event));
	for (; at && story->events.items[at - 1].time > event->time; at--)
		story->events.items[at] = story->events.items[at - 1];
	story->events.items[at] = *event;
}

void story__tell(struct story *story, const struct event *event)
{
	if (story->muted)
		return;
	if (story->model)
		ASSERT_GE(model__apply(story->model, event, 1), 0);
	else
		keep_in_order(story, event);
}

void story__mute(struct story *story)
{
	story->muted = true;
}

void story__unmute(struct story *story)
{
	story->muted = false;
}

void story__end(struct story *story, uint64_t time)
{
	story->info.end_ns = time;
	ASSERT_EQ(0, model__finish(story->model));
}

static task_id_t on_cpu(task_id_t task, unsigned int cpu)
{
	return task == IDLE ? TASK_IDLE(cpu) : task;
}

static struct event header(enum event_type type, uint64_t time, unsigned int cpu, task_id_t task)
{
	return (struct event){ .time = time, .task = on_cpu(task, cpu), .cpu = cpu, .type = type };
}

static void tell_named(struct story *story, struct event *event, const char *name)
{
	event->text = name;
	event->text_size = strlen(name) + 1;
	story__tell(story, event);
}

struct ev_task story__describe(task_id_t task, enum sched_state state, unsigned int cpu)
{
	return (struct ev_task){
		.child = task,
		.group = TID_OF(task),
		.pid = TID_OF(task),
		.tid = TID_OF(task),
		.ns_pid = TID_OF(task),
		.ns_tid = TID_OF(task),
		.syscall = SYSCALL_NONE,
		.task_cpu = cpu,
		.state = state,
		.scope = SCOPE_TARGET,
	};
}

void story__dump(struct story *story, uint64_t time, task_id_t task, struct ev_task info)
{
	struct event event = header(EV_TASK, time, info.task_cpu, task);
	struct character *who = character(story, event.task);

	who->syscall = info.syscall;
	event.info = info;
	event.info.switches = who->switches;
	tell_named(story, &event, test__format("task-%u", task));
}

void story__running(struct story *story, unsigned int cpu, task_id_t task)
{
	story__dump(story, STORY_START, task, story__describe(task, SCHED_ON_CPU, cpu));
}

void story__waiting(struct story *story, task_id_t task, enum sched_state state)
{
	struct ev_task info = story__describe(task, state, 0);

	if (state != SCHED_RUNNABLE)
		info.syscall = 0;
	story__dump(story, STORY_START, task, info);
}

void story__fork_as(struct story *story, uint64_t time, unsigned int cpu, task_id_t maker,
		    struct ev_task info)
{
	struct event event = header(EV_FORK, time, cpu, maker);

	event.info = info;
	character(story, info.child)->syscall = SYSCALL_NONE;
	tell_named(story, &event, test__format("task-%u", info.child));
}

void story__fork(struct story *story, uint64_t time, unsigned int cpu, task_id_t maker,
		 task_id_t child)
{
	story__fork_as(story, time, cpu, maker, story__describe(child, SCHED_RUNNABLE, cpu));
}

void story__clone(struct story *story, uint64_t time, unsigned int cpu, task_id_t leader,
		  task_id_t thread)
{
	struct ev_task info = story__describe(thread, SCHED_RUNNABLE, cpu);

	info.group = info.pid = info.ns_pid = TID_OF(leader);
	info.flags = TASK_THREAD | TASK_SHARES_VM;
	story__fork_as(story, time, cpu, leader, info);
}

void story__exec(struct story *story, uint64_t time, unsigned int cpu, task_id_t task,
		 task_id_t leader, const char *name)
{
	struct event event = header(EV_EXEC, time, cpu, task);
	char *text = test__format("%s /bin/%s", name, name);

	event.exec = (struct ev_exec){ TID_OF(leader), TID_OF(leader) };
	event.text = text;
	event.text_size = strlen(text) + 1;
	text[strlen(name)] = '\0';
	story__tell(story, &event);
}

void story__rename(struct story *story, uint64_t time, unsigned int cpu, task_id_t task,
		   const char *name)
{
	struct event event = header(EV_RENAME, time, cpu, task);

	event.rename.target = task;
	tell_named(story, &event, name);
}

static void tell(struct story *story, struct event event)
{
	story__tell(story, &event);
}

void story__exit(struct story *story, uint64_t time, unsigned int cpu, task_id_t task)
{
	character(story, task)->syscall = SYSCALL_NONE;
	tell(story, header(EV_EXIT, time, cpu, task));
}

void story__dead(struct story *story, uint64_t time, unsigned int cpu, task_id_t task)
{
	tell(story, header(EV_DEAD, time, cpu, task));
}

void story__free_task(struct story *story, uint64_t time, unsigned int cpu, task_id_t task)
{
	tell(story, header(EV_FREE, time, cpu, task));
}

static struct event make_switch(struct story *story, uint64_t time, unsigned int cpu,
				task_id_t prev, task_id_t next, enum sched_state state)
{
	struct event event = header(EV_SWITCH, time, cpu, prev);
	struct character *out = character(story, event.task);
	const struct character *in = character(story, on_cpu(next, cpu));

	event.sched_switch = (struct ev_switch){
		.next = on_cpu(next, cpu),
		.prev_switches = ++out->switches,
		.next_switches = in->switches,
		.prev_syscall = out->syscall,
		.next_syscall = in->syscall,
		.state = state,
		.flags = (state != SCHED_RUNNABLE ? SWITCH_VOLUNTARY : 0) |
			 (out->in_fault ? SWITCH_PREV_FAULT : 0) |
			 (in->in_fault ? SWITCH_NEXT_FAULT : 0),
	};
	return event;
}

void story__switch(struct story *story, uint64_t time, unsigned int cpu, task_id_t prev,
		   task_id_t next, enum sched_state state)
{
	tell(story, make_switch(story, time, cpu, prev, next, state));
}

void story__await_io(struct story *story, uint64_t time, unsigned int cpu, task_id_t prev,
		     task_id_t next)
{
	struct event event = make_switch(story, time, cpu, prev, next, SCHED_BLOCKED);

	event.sched_switch.flags |= SWITCH_IOWAIT;
	story__tell(story, &event);
}

void story__resume_for_signal(struct story *story, uint64_t time, unsigned int cpu, task_id_t task)
{
	struct event event = make_switch(story, time, cpu, IDLE, task, SCHED_RUNNABLE);

	event.sched_switch.flags |= SWITCH_NEXT_SIGNAL;
	story__tell(story, &event);
}

void story__waking(struct story *story, uint64_t time, unsigned int cpu, task_id_t waker,
		   task_id_t target)
{
	struct event event = header(EV_WAKING, time, cpu, waker);

	event.waking = (struct ev_waking){ .target = target, .target_cpu = cpu };
	story__tell(story, &event);
}

void story__wakeup(struct story *story, uint64_t time, unsigned int cpu, task_id_t waker,
		   task_id_t target)
{
	struct event event = header(EV_WAKEUP, time, cpu, waker);

	event.wakeup = (struct ev_wakeup){ .target = target, .target_cpu = cpu };
	story__tell(story, &event);
}

struct event story__mode_entry(enum mode_kind kind, uint32_t number)
{
	static const enum event_type entries[MODE_KINDS] = {
		[MODE_SYSCALL] = EV_SYSCALL_ENTER, [MODE_TRAP] = EV_FAULT_ENTER,
		[MODE_SOFTIRQ] = EV_SOFTIRQ_ENTER, [MODE_IRQ] = EV_IRQ_ENTER,
		[MODE_VECTOR] = EV_VECTOR_ENTER,
	};
	struct event event = { .type = entries[kind] };

	if (kind == MODE_SYSCALL)
		event.syscall_enter.syscall = number;
	else if (kind != MODE_TRAP)
		event.irq.number = number;
	return event;
}

struct event story__mode_exit(enum mode_kind kind, uint32_t number)
{
	static const enum event_type exits[MODE_KINDS] = {
		[MODE_SYSCALL] = EV_SYSCALL_EXIT, [MODE_TRAP] = EV_FAULT_EXIT,
		[MODE_SOFTIRQ] = EV_SOFTIRQ_EXIT, [MODE_IRQ] = EV_IRQ_EXIT,
		[MODE_VECTOR] = EV_VECTOR_EXIT,
	};
	struct event event = { .type = exits[kind] };

	if (kind == MODE_SYSCALL)
		event.syscall_exit.syscall = number;
	else if (kind != MODE_TRAP)
		event.irq.number = number;
	return event;
}

static void tell_at(struct story *story, struct event event, uint64_t time, unsigned int cpu,
		    task_id_t task)
{
	event.time = time;
	event.cpu = cpu;
	event.task = on_cpu(task, cpu);
	story__tell(story, &event);
}

void story__enter(struct story *story, uint64_t time, unsigned int cpu, task_id_t task,
		  enum mode_kind kind, uint32_t number)
{
	struct character *who = character(story, on_cpu(task, cpu));
	struct event event = story__mode_entry(kind, number);

	if (kind == MODE_SYSCALL) {
		who->syscall = number;
		who->in_fault = false;
	} else if (kind == MODE_TRAP) {
		event.fault_enter.kernel = who->syscall != SYSCALL_NONE;
		who->in_fault = true;
	}
	tell_at(story, event, time, cpu, task);
}

void story__leave(struct story *story, uint64_t time, unsigned int cpu, task_id_t task,
		  enum mode_kind kind, uint32_t number)
{
	struct character *who = character(story, on_cpu(task, cpu));

	if (kind == MODE_SYSCALL)
		who->syscall = SYSCALL_NONE;
	if (kind == MODE_SYSCALL || kind == MODE_TRAP)
		who->in_fault = false;
	tell_at(story, story__mode_exit(kind, number), time, cpu, task);
}

void story__loss(struct story *story, uint64_t time, unsigned int cpu, enum loss_class class,
		 uint64_t until)
{
	struct event event = header(EV_LOSS, time, cpu, TASK_NONE);

	event.loss = (struct ev_loss){ .span_ns = until - time, .count = 1, .class = class };
	story__tell(story, &event);
}

size_t story__live_tasks(const struct story *story)
{
	return model__task_count(story->model);
}

const struct task *story__task(const struct story *story, task_id_t task)
{
	const struct task *found = model__task(story->model, task);

	if (!found)
		FAIL("the model has no task %u", task);
	return found;
}

const char *story__states(struct story *story, task_id_t task)
{
	return character(story, task)->states;
}

const char *story__cpu_states(struct story *story, unsigned int cpu)
{
	return character(story, TASK_IDLE(cpu))->cpu_states;
}

const char *story__modes(struct story *story, task_id_t task)
{
	return character(story, task)->modes;
}

const char *story__done(const struct story *story)
{
	return story->done;
}
