/* Who a tid is at each moment: the threads that a trace mentions, and their lifecycle. */
#include <errno.h>
#include <limits.h>

#include "base/util.h"
#include "capture/builder/internal.h"

uint64_t thread_key(const struct trace_thread *id)
{
	const uint64_t cpu = id->cpu == CPU_NONE ? 0 : id->cpu;

	return id->tid && id->tid != TRACE_ID_UNKNOWN ? id->tid : cpu << 32 | id->tid;
}

static uint32_t known_id(uint32_t id)
{
	return id == TRACE_ID_UNKNOWN ? 0 : id;
}

/* Returns whether the name is new. */
static bool take_name(struct thread *thread, struct slice name)
{
	const size_t size = MIN(slice__size(name), COMM_SIZE - 1);

	if (!size || (!memcmp(thread->name, name.start, size) && !thread->name[size]))
		return false;
	memcpy(thread->name, name.start, size);
	thread->name[size] = '\0';
	return true;
}

static int add_named(struct trace *trace, struct event *event, const char *name)
{
	event->text = *name ? name : NULL;
	event->text_size = *name ? (uint32_t)strlen(name) + 1 : 0;
	return trace__add_event(trace, event);
}

static struct ev_task info_of(const struct trace *trace, const struct thread *thread, uint16_t cpu)
{
	return (struct ev_task){
		.group = known_id(thread->pid),
		.pid = known_id(thread->pid),
		.tid = known_id(thread->tid),
		.ppid = known_id(thread->ppid),
		.ns_pid = known_id(thread->pid),
		.ns_tid = known_id(thread->tid),
		.switches = thread->switches,
		.syscall = SYSCALL_UNSEEN,
		.task_cpu = cpu,
		.scope = trace->has_targets && !thread->is_target ? SCOPE_NON_TARGET : SCOPE_TARGET,
		.flags = (thread->is_thread ? TASK_THREAD : 0) |
			 (thread->is_kthread ? TASK_KTHREAD : 0),
	};
}

static int dump(struct trace *trace, const struct event *at, const struct thread *thread,
		enum sched_state state)
{
	struct event event = { at->time, .task = thread->task, .cpu = at->cpu, .type = EV_TASK };

	event.info = info_of(trace, thread, at->cpu);
	event.info.state = state;
	return add_named(trace, &event, thread->name);
}

static void set_pid(struct thread *thread, uint32_t pid)
{
	thread->pid = pid;
	if (known_id(pid))
		thread->is_thread = pid != thread->tid;
}

/* In the place of any that has had the tid. That one may be listed, and so keeps its memory. */
static struct thread *add_thread(struct trace *trace, const struct trace_thread *id)
{
	struct thread *thread = hashmap__obtain(&trace->threads, thread_key(id), sizeof(*thread));

	if (!thread)
		return NULL;
	*thread = (struct thread){ .tid = id->tid, .listed = thread->listed };
	trace->totals.threads++;
	thread->task = id->tid ? ++trace->last_task : TASK_IDLE((uint32_t)(thread_key(id) >> 32));
	set_pid(thread, id->pid);
	take_name(thread, id->name);
	return thread;
}

static int rename_thread(struct trace *trace, const struct event *at, const struct thread *thread)
{
	struct event event = { at->time, .task = thread->task, .cpu = at->cpu, .type = EV_RENAME };

	event.rename.target = thread->task;
	return add_named(trace, &event, thread->name);
}

int threads__meet(struct trace *trace, const struct event *at, const struct trace_thread *id,
		  bool name_is_sure, struct thread **found)
{
	struct thread *thread = hashmap__find(&trace->threads, thread_key(id));
	const bool has_ids = known_id(id->pid) && known_id(id->tid);

	if (!thread ||
	    (name_is_sure && has_ids && known_id(thread->pid) && id->pid != thread->pid)) {
		*found = thread = add_thread(trace, id);
		if (!thread)
			return -ENOMEM;
		return id->tid ? dump(trace, at, thread, SCHED_UNKNOWN) : 0;
	}
	*found = thread;
	if (!id->tid)
		return 0;
	if (has_ids && !known_id(thread->pid)) {
		set_pid(thread, id->pid);
		if (name_is_sure || !*thread->name)
			take_name(thread, id->name);
		return dump(trace, at, thread, SCHED_UNKNOWN);
	}
	if ((name_is_sure || !*thread->name) && take_name(thread, id->name))
		return rename_thread(trace, at, thread);
	return 0;
}

int threads__meet_task(struct trace *trace, const struct event *at, struct trace_task task,
		       struct thread **thread)
{
	const struct trace_thread id = { task.name, TRACE_ID_UNKNOWN, task.tid, at->cpu };

	return threads__meet(trace, at, &id, true, thread);
}

int threads__claim(struct trace *trace, const struct event *at, struct thread *thread)
{
	const bool is_news = trace->has_targets && !thread->is_target && thread->tid;

	thread->is_target = true;
	return is_news ? dump(trace, at, thread, SCHED_UNKNOWN) : 0;
}

int threads__place(struct trace *trace, const struct event *at, struct thread *thread)
{
	if (is_placed(trace, thread) || thread->is_exiting || at->cpu == CPU_NONE)
		return 0;
	thread->placed_losses = trace->losses + 1;
	return dump(trace, at, thread, SCHED_ON_CPU);
}

void threads__forget(struct trace *trace, uint32_t tid)
{
	struct thread *thread = hashmap__remove(&trace->threads, tid);

	for (size_t i = 0; thread && thread->listed && i < trace->unbroken.count; i++) {
		if (trace->unbroken.items[i] == thread)
			trace->unbroken.items[i] = trace->unbroken.items[--trace->unbroken.count];
	}
	free(thread);
}

int trace__describe(struct trace *trace, const struct trace_stamp *at,
		    const struct trace_identity *who)
{
	const struct trace_thread id = { who->task.name, who->pid, who->task.tid, at->thread.cpu };
	const struct event event = { at->time_ns, .cpu = at->thread.cpu };
	struct thread *thread = hashmap__find(&trace->threads, who->task.tid);

	if (!known_id(who->task.tid))
		return 0;
	trace->totals.events++;
	if (!thread && (thread = add_thread(trace, &id)))
		thread->is_only_described = true;
	if (!thread)
		return -ENOMEM;
	if (known_id(who->pid))
		set_pid(thread, who->pid);
	thread->ppid = known_id(who->ppid) ?: thread->ppid;
	thread->is_kthread |= who->is_kthread;
	thread->is_target = true;
	take_name(thread, who->task.name);
	return dump(trace, &event, thread, who->is_waiting ? SCHED_SLEEP : SCHED_UNKNOWN);
}

static void inherit(struct thread *child, const struct thread *maker, enum fork_kind kind)
{
	child->is_newborn = child->is_target = true;
	child->is_thread = kind == FORK_THREAD;
	if (kind == FORK_PROCESS)
		child->pid = child->tid;
	if (!maker)
		return;
	if (kind != FORK_UNKNOWN) {
		child->pid = kind == FORK_THREAD ? maker->pid : child->tid;
		child->ppid = kind == FORK_THREAD ? maker->ppid : maker->pid;
	}
	if (!*child->name)
		memcpy(child->name, maker->name, COMM_SIZE);
}

int trace__fork(struct trace *trace, const struct trace_stamp *at, struct trace_task task,
		enum fork_kind kind)
{
	const struct trace_thread id = { task.name, TRACE_ID_UNKNOWN, task.tid, at->thread.cpu };
	const bool is_early = trace->has_early_forks && !trace->totals.of_kind[TRACE_SWITCHES];
	struct happening now;
	struct thread *child;
	task_id_t described;
	const int err = trace__begin(trace, at, EV_FORK, &now);

	child = hashmap__find(&trace->threads, task.tid);
	if (err || !known_id(task.tid) || (child && (child->is_newborn || child == now.thread)))
		return err;
	trace->totals.of_kind[TRACE_FORKS]++;
	/* The tracer may have looked around after this fork, and told what it saw first. */
	described = is_early && child && child->is_only_described ? child->task : TASK_NONE;
	child = add_thread(trace, &id);
	if (!child)
		return -ENOMEM;
	child->task = described ?: child->task;
	trace->totals.threads -= described != TASK_NONE;
	inherit(child, now.thread, kind);
	now.event.info = info_of(trace, child, at->thread.cpu);
	now.event.info.child = child->task;
	now.event.info.flags |= is_early ? TASK_UNWATCHED : 0;
	return add_named(trace, &now.event, child->name);
}

/* A worker takes its leader's tid, and the leader ends under the worker's. */
static int exchange_tids(struct trace *trace, uint32_t old_tid, uint32_t tid)
{
	struct thread *worker = hashmap__remove(&trace->threads, old_tid);
	struct thread *leader = worker ? hashmap__remove(&trace->threads, tid) : NULL;

	if (leader)
		leader->tid = old_tid;
	if (worker)
		worker->tid = tid;
	if (leader && hashmap__set(&trace->threads, old_tid, leader))
		return -ENOMEM;
	return worker ? hashmap__set(&trace->threads, tid, worker) : 0;
}

static struct slice last_part(struct slice path)
{
	const char *slash = slice__is_empty(path) ? NULL :
						    memrchr(path.start, '/', slice__size(path));

	return slash ? (struct slice){ slash + 1, path.end } : path;
}

/* Where the trace does not tell whose exec it is, the CPU may: its thread has another tid by now. */
static int find_executor(struct trace *trace, const struct trace_stamp *at, uint32_t old_tid)
{
	const uint32_t tid = at->thread.tid;
	const size_t cpu = (size_t)at->thread.cpu + 1;
	const struct thread *thread = hashmap__find(&trace->threads, tid);

	if (!known_id(tid) || (thread && thread->lacks_path && known_id(old_tid)))
		return 0;
	if (!known_id(old_tid) && cpu < trace->cpus.count && trace->cpus.items[cpu].knows_current) {
		const struct thread *current = hashmap__find(&trace->threads,
							     trace->cpus.items[cpu].current);

		if (current && current->pid == tid)
			old_tid = current->tid;
	}
	if (known_id(old_tid) && old_tid != tid)
		return exchange_tids(trace, old_tid, tid);
	if (thread && thread->is_exiting)
		threads__forget(trace, tid);
	return 0;
}

static int add_exec(struct trace *trace, struct happening *now, struct slice path)
{
	struct strbuf *text = &trace->text;

	text->size = 0;
	strbuf__add(text, now->thread->name, strlen(now->thread->name) + 1);
	if (!slice__is_empty(path)) {
		strbuf__add(text, path.start,
			    strnlen(path.start, MIN(slice__size(path), PATH_MAX)));
		strbuf__putc(text, '\0');
	}
	if (now->thread->lacks_path && !slice__is_empty(path))
		now->event.type = EV_COMMAND;
	else
		now->event.exec = (struct ev_exec){ now->thread->tid, now->thread->tid };
	now->thread->lacks_path = slice__is_empty(path);
	now->event.text = text->data;
	now->event.text_size = (uint32_t)text->size;
	return text->err ?: trace__add_event(trace, &now->event);
}

int trace__exec(struct trace *trace, const struct trace_stamp *at, uint32_t old_tid,
		struct slice name, struct slice path)
{
	struct happening now;
	int err = find_executor(trace, at, old_tid);

	err = err ?: trace__begin(trace, at, EV_EXEC, &now);
	if (err || !now.thread || !known_id(now.thread->tid))
		return err;
	err = threads__claim(trace, &now.event, now.thread);
	now.cpu->current = now.thread->tid;
	set_pid(now.thread, now.thread->tid);
	now.thread->is_kthread = false;
	if (!now.thread->lacks_path || slice__is_empty(path))
		take_name(now.thread, slice__is_empty(name) ? last_part(path) : name);
	return err ?: add_exec(trace, &now, path);
}

int trace__rename(struct trace *trace, const struct trace_stamp *at, struct trace_task task)
{
	struct happening now;
	struct thread *thread;

	return trace__begin(trace, at, EV_RENAME, &now) ?:
		       threads__meet_task(trace, &now.event, task, &thread);
}

int trace__exit(struct trace *trace, const struct trace_stamp *at, uint32_t tid)
{
	struct happening now;
	struct thread *thread;
	int err = trace__begin(trace, at, EV_EXIT, &now);

	if (err || !known_id(tid))
		return err;
	err = threads__meet_task(trace, &now.event, (struct trace_task){ tid }, &thread);
	if (err || thread->is_exiting)
		return err;
	scheduler__see(trace, thread, now.event.time);
	thread->is_exiting = true;
	thread->is_only_described = false;
	trace->totals.exits++;
	now.event.task = thread->task;
	now.event.exit.signal = EXIT_UNKNOWN;
	return trace__add_event(trace, &now.event);
}

/* It may yet be sampled in the rest of its exit, so it is forgotten only after many others. */
static void keep_a_while(struct trace *trace, uint32_t tid)
{
	uint32_t *slot = &trace->ended[trace->ended_count++ % ENDED_KEPT];
	const struct thread *oldest = *slot ? hashmap__find(&trace->threads, *slot) : NULL;

	if (oldest && oldest->is_exiting && *slot != tid)
		threads__forget(trace, *slot);
	*slot = tid;
}

int trace__end(struct trace *trace, const struct trace_stamp *at, uint32_t tid)
{
	struct happening now;
	struct thread *thread;
	int err = trace__exit(trace, at, tid);

	err = err ?: trace__begin(trace, at, EV_DEAD, &now);
	thread = hashmap__find(&trace->threads, tid);
	if (err || !thread || !known_id(tid))
		return err;
	thread->is_newborn = false;
	now.cpu->knows_current &= now.cpu->current != tid;
	now.event.task = thread->task;
	keep_a_while(trace, tid);
	return trace__add_event(trace, &now.event);
}
