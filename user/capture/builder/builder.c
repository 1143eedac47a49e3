#include "capture/builder/builder.h"

#include <errno.h>
#include <inttypes.h>

#include "base/interner.h"
#include "base/strbuf.h"
#include "base/util.h"
#include "capture/builder/sorter.h"
#include "capture/format/metadata.h"

struct thread {
	task_id_t task;
	uint32_t pid;
	uint64_t last_ns;
	uint16_t cpu;
	bool listed; /* among the unbroken */
	char name[COMM_SIZE];
};

struct trace {
	struct capture_writer *writer;
	struct sorter *sorter;
	struct capture_info info;
	struct trace_totals totals;

	struct hashmap threads;	       /* by thread_key() */
	VEC(struct thread *) unbroken; /* have branched since the last gap of unknown thread */
	struct interner thread_names;  /* for the events that wait in the sorter */

	struct interner functions; /* a name, a NUL and a binary */
	struct names names;
	struct strbuf key;
};

int trace__new(const struct new_file *file, const char *source, struct trace **trace)
{
	const struct capture_writer_opts opts = { file->fd, file->path, SORTER_STREAMS };
	struct trace *made = calloc(1, sizeof(*made));
	int err;

	if (!made)
		return -ENOMEM;
	capture_info__init(&made->info);
	made->info.target = source;
	made->info.cpus = 1;
	err = capture_writer__new(&opts, &made->writer);
	if (!err)
		err = capture_writer__add_info(made->writer, &made->info);
	if (!err)
		err = sorter__new(made->writer, &made->sorter);
	if (err) {
		trace__delete(made);
		return err;
	}
	made->info.start_ns = UINT64_MAX;
	made->info.end_ns = 0;
	*trace = made;
	return 0;
}

void trace__delete(struct trace *trace)
{
	if (!trace)
		return;
	sorter__delete(trace->sorter);
	capture_writer__delete(trace->writer);
	hashmap__clear(&trace->threads, free);
	vec__free(&trace->unbroken);
	interner__clear(&trace->thread_names);
	interner__clear(&trace->functions);
	names__clear(&trace->names);
	strbuf__free(&trace->key);
	free(trace);
}

static void add_slice(struct strbuf *buf, struct slice text)
{
	strbuf__add(buf, text.start, slice__size(text));
}

static void name_by_address(struct strbuf *name, const struct trace_place *place)
{
	struct slice file = place->binary;
	const char *slash = memrchr(file.start, '/', slice__size(file));

	if (slash)
		file.start = slash + 1;
	add_slice(name, file);
	strbuf__printf(name, "%s0x%" PRIx64, slice__is_empty(file) ? "" : "@", place->address);
}

static int number_function(struct trace *trace, const struct trace_place *place, uint32_t *number)
{
	struct strbuf *key = &trace->key;
	struct interned *function;

	key->size = 0;
	if (slice__is_empty(place->symbol))
		name_by_address(key, place);
	else
		add_slice(key, place->symbol);
	strbuf__putc(key, '\0');
	add_slice(key, place->binary);
	function = key->err ? NULL : interner__obtain(&trace->functions, key->data, key->size);
	if (!function)
		return -ENOMEM;
	if (!function->number) {
		function->number = (uint32_t)trace->names.by_kind[NAME_FUNCTION].count + 1;
		if (names__set(&trace->names, NAME_FUNCTION, function->number, function->bytes))
			return -ENOMEM;
	}
	*number = function->number;
	return 0;
}

/* Without a symbol, only an address that is called is known to stand for a function. */
static int fill_branch(struct trace *trace, const struct trace_branch *branch,
		       struct ev_branch *out)
{
	const struct trace_place *from = &branch->from, *to = &branch->to;
	const bool enters = branch->kind == BRANCH_CALL || branch->kind == BRANCH_INTERRUPT;
	int err = 0;

	out->kind = branch->kind;
	out->from = from->address;
	out->to = to->address;
	if (to->has_offset && !to->offset)
		out->flags |= BRANCH_TO_START;
	if (branch->ends_trace)
		out->flags |= BRANCH_ENDS_TRACE;
	if (!slice__is_empty(from->symbol))
		err = number_function(trace, from, &out->from_function);
	if (!err && (!slice__is_empty(to->symbol) || (enters && to->address)))
		err = number_function(trace, to, &out->to_function);
	return err;
}

/* Each CPU has an idle task, and its own stand-in for the threads that perf could not tell. */
static uint64_t thread_key(const struct trace_thread *id)
{
	const uint64_t cpu = id->cpu == CPU_NONE ? 0 : id->cpu;

	return id->tid && id->tid != TRACE_ID_UNKNOWN ? id->tid : cpu << 32 | id->tid;
}

static struct event event_of(const struct thread *thread, enum event_type type)
{
	return (struct event){ thread->last_ns, .task = thread->task, .cpu = thread->cpu,
			       .type = type };
}

static int add_named(struct trace *trace, struct event *event, const char *name)
{
	if (*name) {
		event->text = interner__string(&trace->thread_names, name);
		event->text_size = (uint32_t)strlen(name) + 1;
		if (!event->text)
			return -ENOMEM;
	}
	return sorter__add(trace->sorter, event);
}

static uint32_t known_id(uint32_t id)
{
	return id == TRACE_ID_UNKNOWN ? 0 : id;
}

static int introduce(struct trace *trace, struct thread *thread, const struct trace_thread *id)
{
	struct event event;

	trace->totals.threads++;
	thread->pid = id->pid;
	if (!id->tid) {
		thread->task = TASK_IDLE((uint32_t)(thread_key(id) >> 32));
		return 0;
	}
	thread->task = (task_id_t)trace->totals.threads;
	event = event_of(thread, EV_TASK);
	event.info.group = event.info.pid = event.info.ns_pid = known_id(id->pid);
	event.info.tid = event.info.ns_tid = known_id(id->tid);
	event.info.syscall = SYSCALL_NONE;
	event.info.task_cpu = id->cpu;
	event.info.state = SCHED_UNKNOWN;
	event.info.scope = SCOPE_TARGET;
	event.info.flags = id->pid == id->tid ? 0 : TASK_THREAD;
	return add_named(trace, &event, thread->name);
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

static int identify(struct trace *trace, struct thread *thread, const struct trace_thread *id)
{
	/* A tid that turns up in another process has been reused. */
	const bool reused = id->pid != thread->pid && known_id(id->pid) && known_id(thread->pid) &&
			    known_id(id->tid);
	const bool renamed = take_name(thread, id->name);
	struct event event;

	if (!thread->task || reused)
		return introduce(trace, thread, id);
	if (!renamed || TASK_IS_IDLE(thread->task))
		return 0;
	event = event_of(thread, EV_RENAME);
	event.rename.target = thread->task;
	return add_named(trace, &event, thread->name);
}

/* The order of a thread's branches is certain; their times are a decoder's estimates. */
static void advance(struct trace *trace, struct thread *thread, const struct trace_branch *branch)
{
	struct capture_info *info = &trace->info;
	const uint64_t time = branch->has_time ? branch->time_ns : info->end_ns + 1;

	trace->totals.branches++;
	trace->totals.timeless += !branch->has_time;
	trace->totals.raised += time < thread->last_ns;
	thread->last_ns = MAX(thread->last_ns, time);
	thread->cpu = branch->thread.cpu;
	info->start_ns = MIN(info->start_ns, thread->last_ns);
	info->end_ns = MAX(info->end_ns, thread->last_ns);
	if (thread->cpu != CPU_NONE)
		info->cpus = MAX(info->cpus, thread->cpu + 1U);
}

int trace__add_branch(struct trace *trace, const struct trace_branch *branch)
{
	struct thread *thread = hashmap__obtain(&trace->threads, thread_key(&branch->thread),
						sizeof(*thread));
	struct event event;
	int err;

	if (!thread || (!thread->listed && vec__push(&trace->unbroken, thread)))
		return -ENOMEM;
	thread->listed = true;
	advance(trace, thread, branch);
	err = identify(trace, thread, &branch->thread);
	event = event_of(thread, EV_BRANCH);
	if (!err)
		err = fill_branch(trace, branch, &event.branch);
	if (err)
		return err;
	return sorter__add(trace->sorter, &event);
}

static int add_gap(struct trace *trace, const struct thread *thread)
{
	struct event event = event_of(thread, EV_BRANCH);

	event.branch.kind = BRANCH_GAP;
	return sorter__add(trace->sorter, &event);
}

int trace__add_gap(struct trace *trace, const struct trace_thread *id)
{
	int err = 0;

	if (id && id->tid != TRACE_ID_UNKNOWN) {
		const struct thread *thread = hashmap__find(&trace->threads, thread_key(id));

		/* One that has not branched yet has no calls to lose. */
		return thread ? add_gap(trace, thread) : 0;
	}
	vec__for_each(&trace->unbroken, thread) {
		(*thread)->listed = false;
		if (!err)
			err = add_gap(trace, *thread);
	}
	trace->unbroken.count = 0;
	return err;
}

int trace__finish(struct trace *trace)
{
	int err = sorter__flush(trace->sorter);

	if (!err)
		err = capture_writer__add_names(trace->writer, &trace->names);
	if (err)
		return err;
	return capture_writer__finish(trace->writer, &trace->info);
}

const struct trace_totals *trace__totals(const struct trace *trace)
{
	return &trace->totals;
}
