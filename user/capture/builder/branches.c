#include "capture/builder/branches.h"

#include <errno.h>
#include <inttypes.h>

#include "base/util.h"
#include "capture/builder/internal.h"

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
	struct strbuf *key = &trace->text;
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

static struct event event_of(const struct thread *thread, enum event_type type)
{
	return (struct event){ thread->last_ns, .task = thread->task, .cpu = thread->cpu,
			       .type = type };
}

/* The order of a thread's branches is certain; their times are a decoder's estimates. */
static uint64_t time_of(struct trace *trace, const struct trace_branch *branch)
{
	const struct thread *thread = hashmap__find(&trace->threads, thread_key(&branch->thread));
	const uint64_t time = branch->has_time ? branch->time_ns : trace->info.end_ns + 1;
	const uint64_t last_ns = thread ? thread->last_ns : 0;

	trace->totals.branches++;
	trace->totals.timeless += !branch->has_time;
	trace->totals.raised += time < last_ns;
	return MAX(time, last_ns);
}

int trace__add_branch(struct trace *trace, const struct trace_branch *branch)
{
	struct event event = { time_of(trace, branch), .cpu = branch->thread.cpu,
			       .type = EV_BRANCH };
	struct thread *thread;
	int err = threads__meet(trace, &event, &branch->thread, true, &thread);

	if (err)
		return err;
	if (!thread->listed && vec__push(&trace->unbroken, thread))
		return -ENOMEM;
	thread->listed = true;
	thread->last_ns = event.time;
	thread->cpu = event.cpu;
	event.task = thread->task;
	return fill_branch(trace, branch, &event.branch) ?: trace__add_event(trace, &event);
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
		return thread && thread->last_ns ? add_gap(trace, thread) : 0;
	}
	vec__for_each(&trace->unbroken, thread) {
		(*thread)->listed = false;
		if (!err)
			err = add_gap(trace, *thread);
	}
	trace->unbroken.count = 0;
	return err;
}
