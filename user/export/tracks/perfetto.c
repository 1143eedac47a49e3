/*
 * Perfetto's own format. Its importer sorts a whole file by time, and keeps the file's order among
 * equal times. So a slice can be written once it has ended, and only ties need care.
 */
#include <errno.h>

#include "base/util.h"
#include "export/protobuf.h"
#include "export/tracks/perfetto_interned.h"
#include "export/tracks/tracks.h"

/* All packets are one sequence, so that what is interned once serves the whole trace. */
#define SEQUENCE 1

/* The packet that begins a slice, held back until that of the slice around it has been written. */
struct held_packet {
	struct held_packet *next; /* of the same track, and held earlier */
	uint64_t time_ns;
	size_t size;
	char bytes[];
};

struct perfetto {
	const struct replay *replay;
	struct strbuf out;
	struct interned_data interned;
	struct hashmap held; /* by track: the latest; owns them */
	struct track_run
		*last_runs; /* by CPU: its switch out is yet to be written. Or all zeros. */
};

/* A packet that is being written, and the one message in it. */
struct packet {
	size_t outer, inner;
};

static size_t begin_bare_packet(struct strbuf *out, unsigned int flags)
{
	const size_t packet = protobuf__begin(out, TRACE_PACKET);

	protobuf__number(out, PACKET_SEQUENCE_ID, SEQUENCE);
	if (flags)
		protobuf__number(out, PACKET_SEQUENCE_FLAGS, flags);
	return packet;
}

static struct packet begin_packet(struct perfetto *p, uint64_t time_ns, unsigned int field)
{
	const bool uses_iids = field == PACKET_TRACK_EVENT || field == PACKET_PERF_SAMPLE;
	const size_t outer = begin_bare_packet(&p->out,
					       uses_iids ? SEQ_NEEDS_INCREMENTAL_STATE : 0);

	if (field != PACKET_FTRACE_EVENTS)
		protobuf__number(&p->out, PACKET_TIMESTAMP, time_ns);
	return (struct packet){ outer, protobuf__begin(&p->out, field) };
}

static int end_packet(struct perfetto *p, struct packet packet)
{
	protobuf__end(&p->out, packet.inner);
	protobuf__end(&p->out, packet.outer);
	if (p->interned.err)
		return p->interned.err;
	if (p->interned.fresh.err)
		return p->interned.fresh.err;
	return p->out.err;
}

/* In a packet of its own, since the one that needs it may be held back. */
static void write_fresh(struct perfetto *p)
{
	size_t packet;

	if (!p->interned.fresh.size)
		return;
	packet = begin_bare_packet(&p->out, SEQ_NEEDS_INCREMENTAL_STATE);
	protobuf__bytes(&p->out, PACKET_INTERNED_DATA, p->interned.fresh.data,
			p->interned.fresh.size);
	protobuf__end(&p->out, packet);
	p->interned.fresh.size = 0;
}

static void put_clock(struct strbuf *out, unsigned int id, uint64_t time_ns)
{
	const size_t clock = protobuf__begin(out, SNAPSHOT_CLOCKS);

	protobuf__number(out, SNAPSHOT_CLOCK_ID, id);
	protobuf__number(out, SNAPSHOT_CLOCK_TIMESTAMP, time_ns);
	protobuf__end(out, clock);
}

/* Perfetto takes the times of ftrace events for BOOTTIME, so we declare that to be our clock. */
static int write_start(struct perfetto *p)
{
	const struct capture_info *info = p->replay->info;
	struct packet packet;

	packet.outer = begin_bare_packet(&p->out, SEQ_INCREMENTAL_STATE_CLEARED);
	packet.inner = protobuf__begin(&p->out, PACKET_CLOCK_SNAPSHOT);
	put_clock(&p->out, BUILTIN_BOOTTIME, info->start_ns);
	put_clock(&p->out, BUILTIN_MONOTONIC, info->start_ns);
	if (info->wall_ns)
		put_clock(&p->out, BUILTIN_REALTIME, info->wall_ns);
	return end_packet(p, packet);
}

/*
 * An event can have a callstack since v53, and earlier importers count each use of the field as an
 * error. So the trace declares it, as it would an extension. An importer that knows the field keeps
 * its own declaration, provided that the types agree.
 */
static int declare_callstack_field(struct perfetto *p)
{
	struct strbuf *out = &p->out;
	struct packet packet;
	size_t set, file, field;

	packet.outer = begin_bare_packet(out, 0);
	packet.inner = protobuf__begin(out, PACKET_EXTENSION_DESCRIPTOR);
	set = protobuf__begin(out, EXTENSION_SET);
	file = protobuf__begin(out, SET_FILE);
	protobuf__string(out, FILE_NAME, "weft.proto");
	protobuf__string(out, FILE_PACKAGE, "weft");
	field = protobuf__begin(out, FILE_EXTENSION);
	protobuf__string(out, DECLARED_NAME, "callstack_iid");
	protobuf__string(out, DECLARED_EXTENDEE, ".perfetto.protos.TrackEvent");
	protobuf__number(out, DECLARED_NUMBER, EVENT_CALLSTACK_IID);
	protobuf__number(out, DECLARED_LABEL, LABEL_OPTIONAL);
	protobuf__number(out, DECLARED_TYPE, TYPE_UINT64);
	protobuf__end(out, field);
	protobuf__end(out, file);
	protobuf__end(out, set);
	return end_packet(p, packet);
}

/* Every description has the range's first time, so that the last one in the file holds. */
static int write_track(void *ctx, struct track track, const char *name)
{
	struct perfetto *p = ctx;
	struct strbuf *out = &p->out;
	const struct packet packet = begin_packet(p, p->replay->from_ns, PACKET_TRACK_DESCRIPTOR);
	const enum track_kind kind = track_id__kind(track.id);
	const uint32_t number = track_id__number(track.id);

	protobuf__number(out, DESCRIPTOR_UUID, track.id);
	if (kind == TRACK_PROCESS || kind == TRACK_THREAD) {
		const size_t described = protobuf__begin(out, kind == TRACK_THREAD ?
								      DESCRIPTOR_THREAD :
								      DESCRIPTOR_PROCESS);

		protobuf__number(out, DESCRIBED_PID, track_id__number(track.group));
		if (kind == TRACK_THREAD) {
			protobuf__number(out, DESCRIBED_TID, number);
			protobuf__string(out, DESCRIBED_THREAD_NAME, name);
		}
		protobuf__end(out, described);
	} else if (kind == TRACK_STATES || kind == TRACK_CALLS) {
		/* The importer keeps the first name of these, so they go without their thread's. */
		protobuf__number(out, DESCRIPTOR_PARENT_UUID, TRACK_ID(TRACK_THREAD, number));
		protobuf__string(out, DESCRIPTOR_NAME, kind == TRACK_STATES ? "waits" : "calls");
	} else {
		if (kind != TRACK_GROUP)
			protobuf__number(out, DESCRIPTOR_PARENT_UUID, track.group);
		protobuf__string(out, DESCRIPTOR_NAME, name);
	}
	return end_packet(p, packet);
}

static void put_command(struct strbuf *out, const struct task *task)
{
	const char *arg = task->process ? task->process->command : NULL, *end;

	if (!arg) {
		protobuf__string(out, TREE_CMDLINE, task->comm);
		return;
	}
	/* The path comes first, and stands in for arguments that were not kept. */
	end = arg + task->process->command_size;
	if (arg + strlen(arg) + 1 < end)
		arg += strlen(arg) + 1;
	for (; arg < end; arg += strlen(arg) + 1)
		protobuf__string(out, TREE_CMDLINE, arg);
}

static int write_process(void *ctx, uint32_t pid, uint32_t ppid, const struct task *task)
{
	struct perfetto *p = ctx;
	const struct packet packet = begin_packet(p, p->replay->from_ns, PACKET_PROCESS_TREE);
	const size_t process = protobuf__begin(&p->out, TREE_PROCESSES);

	protobuf__number(&p->out, TREE_PID, pid);
	if (ppid)
		protobuf__number(&p->out, TREE_PPID, ppid);
	put_command(&p->out, task);
	if (!task->thread && task->start_ns)
		protobuf__number(&p->out, TREE_START, task->start_ns);
	protobuf__number(&p->out, TREE_IS_KTHREAD, task->kthread);
	protobuf__end(&p->out, process);
	return end_packet(p, packet);
}

static struct packet begin_event(struct perfetto *p, uint64_t time_ns, uint32_t track,
				 unsigned int type)
{
	const struct packet packet = begin_packet(p, time_ns, PACKET_TRACK_EVENT);

	protobuf__number(&p->out, EVENT_TYPE, type);
	protobuf__number(&p->out, EVENT_TRACK_UUID, track);
	return packet;
}

static void put_annotation(struct strbuf *out, uint32_t name, const struct slice_arg *arg)
{
	const size_t annotation = protobuf__begin(out, EVENT_ANNOTATIONS);

	protobuf__number(out, ANNOTATION_NAME_IID, name);
	if (arg->text)
		protobuf__string(out, ANNOTATION_STRING, arg->text);
	else
		protobuf__number(out, ANNOTATION_INT, (uint64_t)arg->number);
	protobuf__end(out, annotation);
}

/* Twice: as a callstack, and as an argument for the viewers before v53, which ignore that. */
static void put_stack(struct strbuf *out, uint32_t name, uint32_t path)
{
	const size_t annotation = protobuf__begin(out, EVENT_ANNOTATIONS);

	protobuf__number(out, ANNOTATION_NAME_IID, name);
	protobuf__number(out, ANNOTATION_STRING_IID, path);
	protobuf__end(out, annotation);
	protobuf__number(out, EVENT_CALLSTACK_IID, path);
}

/* Takes what has been written since the offset back out. */
static int hold(struct perfetto *p, const struct track_slice *slice, size_t offset)
{
	const size_t size = p->out.size - offset;
	struct held_packet *packet = malloc(sizeof(*packet) + size);

	if (!packet)
		return -ENOMEM;
	packet->next = hashmap__find(&p->held, slice->track.id);
	packet->time_ns = slice->start_ns;
	packet->size = size;
	memcpy(packet->bytes, p->out.data + offset, size);
	p->out.size = offset;
	if (!hashmap__set(&p->held, slice->track.id, packet))
		return 0;
	free(packet);
	return -ENOMEM;
}

/* Writes and frees those from a time on, the outermost first. Returns the rest. */
static struct held_packet *write_held(struct perfetto *p, struct held_packet *packet,
				      uint64_t from_ns)
{
	while (packet && packet->time_ns >= from_ns) {
		struct held_packet *next = packet->next;

		strbuf__add(&p->out, packet->bytes, packet->size);
		free(packet);
		packet = next;
	}
	return packet;
}

static int release(struct perfetto *p, const struct track_slice *slice)
{
	struct held_packet *rest = hashmap__remove(&p->held, slice->track.id);

	rest = write_held(p, rest, slice->start_ns);
	if (!rest || !hashmap__set(&p->held, slice->track.id, rest))
		return 0;
	write_held(p, rest, 0);
	return -ENOMEM;
}

static int write_slice(void *ctx, const struct track_slice *slice)
{
	struct perfetto *p = ctx;
	const bool instant = slice->end_ns == slice->start_ns;
	const uint32_t category = interned_data__string(&p->interned, INTERNED_CATEGORIES,
							slice->category);
	const uint32_t name = interned_data__string(&p->interned, INTERNED_EVENT_NAMES,
						    slice->name);
	uint32_t arg_names[SLICE_ARGS], stack_name = 0;
	struct packet packet;
	size_t offset;
	int err;

	for (unsigned int i = 0; i < slice->arg_count; i++)
		arg_names[i] = interned_data__string(&p->interned, INTERNED_ANNOTATION_NAMES,
						     slice->args[i].name);
	if (slice->path) {
		stack_name = interned_data__string(&p->interned, INTERNED_ANNOTATION_NAMES,
						   "stack");
		interned_data__path(&p->interned, slice->path);
		interned_data__path_text(&p->interned, slice->path);
	}
	write_fresh(p);

	offset = p->out.size;
	packet = begin_event(p, slice->start_ns, slice->track.id,
			     instant ? TYPE_INSTANT : TYPE_SLICE_BEGIN);
	protobuf__number(&p->out, EVENT_CATEGORY_IIDS, category);
	protobuf__number(&p->out, EVENT_NAME_IID, name);
	for (unsigned int i = 0; i < slice->arg_count; i++)
		put_annotation(&p->out, arg_names[i], &slice->args[i]);
	if (slice->path)
		put_stack(&p->out, stack_name, slice->path);
	for (size_t i = 0; i < slice->flow_out_count; i++)
		protobuf__fixed64(&p->out, EVENT_FLOW_IDS, slice->flows_out[i]);
	if (slice->flow_in)
		protobuf__fixed64(&p->out, EVENT_TERMINATING_FLOW_IDS, slice->flow_in);
	err = end_packet(p, packet);
	if (!err)
		err = slice->shares_start ? hold(p, slice, offset) : release(p, slice);
	if (err || instant)
		return err;
	return end_packet(p, begin_event(p, slice->end_ns, slice->track.id, TYPE_SLICE_END));
}

/* A bundle of one event, whose own message is open. */
struct ftrace_packet {
	struct packet packet;
	size_t event;
};

static struct ftrace_packet begin_ftrace(struct perfetto *p, unsigned int cpu, uint64_t time_ns,
					 uint32_t tid)
{
	struct ftrace_packet ftrace = { begin_packet(p, time_ns, PACKET_FTRACE_EVENTS) };

	protobuf__number(&p->out, BUNDLE_CPU, cpu);
	ftrace.event = protobuf__begin(&p->out, BUNDLE_EVENT);
	protobuf__number(&p->out, FTRACE_TIMESTAMP, time_ns);
	protobuf__number(&p->out, FTRACE_PID, tid);
	return ftrace;
}

static int end_ftrace(struct perfetto *p, struct ftrace_packet ftrace, size_t payload)
{
	protobuf__end(&p->out, payload);
	protobuf__end(&p->out, ftrace.event);
	return end_packet(p, ftrace.packet);
}

/* Perfetto has no state for a thread that was lost sight of. We use Parked for nothing else. */
static const unsigned int prev_states[] = {
	[SCHED_UNKNOWN] = PREV_PARKED, [SCHED_RUNNABLE] = PREV_R, [SCHED_SLEEP] = PREV_S,
	[SCHED_BLOCKED] = PREV_D,      [SCHED_STOPPED] = PREV_T,  [SCHED_DEAD] = PREV_X,
};

/* Has the CPU between runs. Tid 0 is not drawn. */
static const struct track_run nobody = { .thread.comm = "swapper", .next = SCHED_RUNNABLE };

static int write_switch(struct perfetto *p, unsigned int cpu, uint64_t time_ns,
			const struct track_run *prev, const struct track_run *next)
{
	const struct ftrace_packet ftrace = begin_ftrace(p, cpu, time_ns, prev->thread.tid);
	const size_t payload = protobuf__begin(&p->out, FTRACE_SCHED_SWITCH);

	protobuf__string(&p->out, PREV_COMM, prev->thread.comm);
	protobuf__number(&p->out, PREV_PID, prev->thread.tid);
	protobuf__number(&p->out, PREV_STATE, prev_states[prev->next]);
	protobuf__string(&p->out, NEXT_COMM, next->thread.comm);
	protobuf__number(&p->out, NEXT_PID, next->thread.tid);
	return end_ftrace(p, ftrace, payload);
}

static int vacate(struct perfetto *p, const struct track_run *last)
{
	return last->thread.tid ? write_switch(p, last->cpu, last->end_ns, last, &nobody) : 0;
}

/* Each switch must name the thread that the one before it brought in, so gaps are filled. */
static int write_run(void *ctx, const struct track_run *run)
{
	struct perfetto *p = ctx;
	const struct track_run last = p->last_runs[run->cpu];
	int err;

	p->last_runs[run->cpu] = *run;
	if (last.thread.tid && last.end_ns == run->start_ns)
		return write_switch(p, run->cpu, run->start_ns, &last, run);
	err = vacate(p, &last);
	if (err)
		return err;
	return write_switch(p, run->cpu, run->start_ns, &nobody, run);
}

static int write_wakeup(void *ctx, const struct track_wakeup *wakeup)
{
	struct perfetto *p = ctx;
	struct track_run *last = &p->last_runs[wakeup->target_cpu];
	struct ftrace_packet ftrace;
	size_t payload;

	/* It would sort before the switch that has its time, and be taken for a spurious one. */
	if (last->thread.tid == wakeup->target->tid && last->end_ns == wakeup->time_ns) {
		last->next = SCHED_RUNNABLE;
		return 0;
	}
	ftrace = begin_ftrace(p, wakeup->cpu, wakeup->time_ns,
			      wakeup->waker ? wakeup->waker->tid : 0);
	payload = protobuf__begin(&p->out, FTRACE_SCHED_WAKING);
	protobuf__string(&p->out, WAKING_COMM, wakeup->target->comm);
	protobuf__number(&p->out, WAKING_PID, wakeup->target->tid);
	protobuf__number(&p->out, WAKING_TARGET_CPU, wakeup->target_cpu);
	return end_ftrace(p, ftrace, payload);
}

static int write_sample(void *ctx, const struct track_thread *thread, const struct event *event,
			uint32_t path)
{
	struct perfetto *p = ctx;
	struct packet packet;

	interned_data__path(&p->interned, path);
	write_fresh(p);
	packet = begin_packet(p, event->time, PACKET_PERF_SAMPLE);
	if (event->cpu != CPU_NONE)
		protobuf__number(&p->out, SAMPLE_CPU, event->cpu);
	protobuf__number(&p->out, SAMPLE_PID, thread->pid);
	protobuf__number(&p->out, SAMPLE_TID, thread->tid);
	protobuf__number(&p->out, SAMPLE_CALLSTACK_IID, path);
	return end_packet(p, packet);
}

static void release_all(struct perfetto *p)
{
	hashmap__for_each(&p->held, entry)
		write_held(p, entry->value, 0);
	hashmap__clear(&p->held, NULL);
}

static int finish(void *ctx)
{
	struct perfetto *p = ctx;
	int err = 0;

	release_all(p);
	for (unsigned int cpu = 0; !err && cpu < p->replay->info->cpus; cpu++)
		err = vacate(p, &p->last_runs[cpu]);
	return err;
}

int export_perfetto(const struct export_job *job)
{
	static const struct track_writer writer = {
		.knows_scheduling = true,
		.track = write_track,
		.process = write_process,
		.slice = write_slice,
		.run = write_run,
		.wakeup = write_wakeup,
		.sample = write_sample,
		.finish = finish,
	};
	struct perfetto p = { job->replay, .interned.replay = job->replay };
	int err;

	p.last_runs = calloc(job->replay->info->cpus + 1, sizeof(*p.last_runs));
	if (!p.last_runs)
		return -ENOMEM;
	err = write_start(&p);
	if (!err)
		err = declare_callstack_field(&p);
	if (!err)
		err = tracks__stream(job, &writer, &p, &p.out);
	release_all(&p);
	interned_data__clear(&p.interned);
	strbuf__free(&p.out);
	free(p.last_runs);
	return err;
}
