#include "record/drain/source.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"
#include "record/drain/branch_records.h"

/* How long a program may take between reading the clock and handing its record in. */
#define DISORDER_NS (200 * NSEC_PER_MSEC)
/* A stage that has not filled in this time is fetched. */
#define STALE_NS (100 * NSEC_PER_MSEC)

/*
 * Soon enough to find what a sighting points to. What a process runs in its last interval may go
 * without names, so the interval grows only with the age of the youngest runtime.
 */
#define SIGHTINGS_INTERVAL_MIN_NS (8 * NSEC_PER_MSEC)
#define SIGHTINGS_INTERVAL_MAX_NS (32 * NSEC_PER_MSEC)
#define INTERVALS_PER_AGE	  32
#define EARLY_LOOKS		  2

/* A flush takes more than the pacer lets wait in a ring, and any other turn far less. */
#define TURNS_PER_FLUSH	  12
#define TURNS_PER_RING	  32
#define STAGE_RECORDS_MAX ((STAGE_SIZE + STAGE_RECORD_MAX) / sizeof(struct wire_header))
/* Records come from another CPU's cache, and each one's size leads to the next. */
#define PREFETCH_BYTES 512

/*
 * A copy of a constant size is much faster. What it takes from beyond the payload is never read,
 * and is there to take because a ring is mapped twice in a row.
 */
static inline int decode(const struct wire_header *header, size_t size, uint16_t cpu,
			 struct event *event)
{
	const struct event_desc *desc = event_desc__find(header->type);
	const char *payload = (const char *)(header + 1);

	if (!desc || size < sizeof(*header) + desc->payload_size)
		return log_error(-EPROTO, "a BPF program wrote a record of type %u and %zu bytes",
				 header->type, size);
	event->time = header->time;
	event->text_size = (uint32_t)(size - sizeof(*header) - desc->payload_size);
	event->text = event->text_size ? payload + desc->payload_size : NULL;
	event->task = header->task;
	event->cpu = cpu;
	event->type = header->type;
	memcpy((char *)event + EVENT_PAYLOAD_OFFSET, payload,
	       sizeof(*event) - EVENT_PAYLOAD_OFFSET);
	return 0;
}

static int add_events(struct source *source, const struct event *events, size_t count)
{
	if (count)
		source->last_ns = events[count - 1].time;
	source->taken += count;
	return capture_stream__add_many(source->stream, events, count);
}

static int take_branches(struct source *source, const struct wire_header *header)
{
	struct event events[BRANCH_EVENTS_MAX];
	const size_t count = decode_branch_records(header, source->cpu, events);

	/* The kernel's side has counted the batch as one event. */
	collector__cpu_state(source->collector, source->cpu)->attempted += count - 1;
	return add_events(source, events, count);
}

static int take_lost_end(struct source *source, const struct wire_header *header)
{
	source->lost++;
	source->lost_ends++;
	return stream__add_loss(source->stream, source->cpu, header->time,
				*(const struct ev_loss *)(header + 1));
}

/* A slot holds a stage, one record that went past it, or a batch of branches. */
static int take_staged(struct source *source, const char *data, size_t size)
{
	const struct wire_header *header = (const struct wire_header *)data;
	const uint16_t cpu = source->cpu;
	struct event events[STAGE_RECORDS_MAX];
	size_t count = 0;

	if (header->type == WIRE_BRANCHES)
		return take_branches(source, header);
	if (header->type == EV_LOSS)
		return take_lost_end(source, header);
	for (size_t at = 0; at + sizeof(*header) <= size; at += roundup(header->size, 8)) {
		int err;

		header = (const struct wire_header *)(data + at);
		__builtin_prefetch(data + at + PREFETCH_BYTES);
		err = decode(header, header->size, cpu, &events[count++]);
		if (err)
			return err;
	}
	return add_events(source, events, count);
}

static int take_mapper(struct source *source, uint64_t time, const struct ev_map *map)
{
	const struct wire_mapper *mapper = (const struct wire_mapper *)(map + 1);

	if (!mapper->wanted)
		return 0;
	source->runtime_mapped_ns = time;
	return runtime_reader__add_map(source->runtimes, map, mapper);
}

static int take_lifecycle(struct source *source, const struct wire_header *header, uint16_t cpu)
{
	const struct wire_name *name = (const struct wire_name *)(header + 1);
	struct event event;
	int err;

	if (header->type == WIRE_FILE_NAME)
		return late_names__add(source->names, NAME_FILE, name->number,
				       (const char *)(name + 1));
	if (header->type == WIRE_BINARY)
		return early_unwind__add_binary(source->early,
						(const struct wire_binary *)(header + 1));

	err = decode(header, header->size, cpu, &event);
	if (!err && event.type == EV_MAP)
		err = take_mapper(source, event.time, (const struct ev_map *)(header + 1));
	if (!err && (event.type == EV_FORK || event.type == EV_TASK) && event.info.cgroup)
		err = late_names__want_cgroup(source->names, event.info.cgroup);
	if (!err && source->early)
		err = early_unwind__observe(source->early, &event);
	if (err)
		return err;
	return add_events(source, &event, 1);
}

/* Whatever was mapped before the stack was taken is in the lifecycle ring by now. */
static int take_stack(struct source *source, const struct wire_header *header, size_t size,
		      uint16_t cpu)
{
	const uint32_t losses = collector__control(source->collector)->shared_losses;
	struct event event;
	int err;

	do
		err = source__drain(source->lifecycle);
	while (err > 0);
	if (!err)
		err = early_unwind__note_losses(source->early, losses);
	if (!err)
		err = decode(header, size, cpu, &event);
	if (!err)
		err = early_unwind__try(source->early, &event);
	if (err)
		return err;
	return add_events(source, &event, 1);
}

static int take_sighting(struct source *source, const struct wire_header *header, size_t size)
{
	source->has_sightings = true;
	return runtime_reader__add_sighting(source->runtimes,
					    (const struct wire_sighting *)(header + 1),
					    size - sizeof(*header));
}

static int take_slot(void *ctx, void *data, size_t size)
{
	const struct wire_origin *origin = data;
	const struct wire_header *header = (const struct wire_header *)(origin + 1);
	struct source *source = ctx;

	if (source->cpu != CPU_NONE)
		source->err = take_staged(source, data, size);
	else if (header->type == WIRE_SIGHTING)
		source->err = take_sighting(source, header, size - sizeof(*origin));
	else if (source->lifecycle)
		source->err = take_stack(source, header, size - sizeof(*origin),
					 (uint16_t)origin->cpu);
	else
		source->err = take_lifecycle(source, header, (uint16_t)origin->cpu);
	if (source->err)
		return source->err;

	/* libbpf would go on for as long as the kernel keeps up, and starve the other rings. */
	source->budget -= (int64_t)size;
	return source->budget > 0 ? 0 : -EAGAIN;
}

int source__open(struct source *source)
{
	source->consumer = ring_buffer__new(source->ring.fd, take_slot, source, NULL);
	return source->consumer ? 0 : log_error(-errno, "cannot map a ring buffer: %m");
}

void source__close(struct source *source)
{
	ring_buffer__free(source->consumer);
}

int stream__add_loss(struct capture_stream *stream, uint16_t cpu, uint64_t from_ns,
		     struct ev_loss loss)
{
	const struct event event = { .time = from_ns, .cpu = cpu, .type = EV_LOSS, .loss = loss };

	return capture_stream__add(stream, &event);
}

static int take_loss(struct source *source, enum loss_class kind)
{
	struct loss_count *lost = &collector__cpu_state(source->collector, source->cpu)->lost[kind];
	const uint64_t total = lost->count;
	struct ev_loss loss = { .count = total - lost->reported, .class = kind };
	uint64_t from_ns, until_ns;

	if (!loss.count)
		return 0;
	/* A loss that raced the last report did not see it, and still has that one's start. */
	from_ns = lost->from_ns;
	until_ns = lost->until_ns;
	lost->reported = total;
	if (from_ns == source->lost_from_ns[kind])
		from_ns = source->lost_until_ns[kind];
	else
		source->lost_from_ns[kind] = from_ns;
	source->lost_until_ns[kind] = until_ns;

	loss.span_ns = MAX(until_ns, from_ns) - from_ns;
	source->lost += loss.count;
	if (kind == LOSS_STACK)
		source->lost_stacks += loss.count;
	return stream__add_loss(source->stream, source->cpu, from_ns, loss);
}

int source__drain(struct source *source)
{
	bool more;

	source->budget = source->ring.bytes / TURNS_PER_RING;
	more = source->consumer && ring_buffer__consume(source->consumer) == -EAGAIN;
	if (source->taken)
		source->events += source->taken;
	source->taken = 0;
	if (source->has_sightings) {
		runtime_reader__wake(source->runtimes);
		source->early_looks = EARLY_LOOKS;
	}
	source->has_sightings = false;

	for (enum loss_class kind = 0; kind < LOSS_CLASSES; kind++) {
		if (!source->err && source->cpu != CPU_NONE)
			source->err = take_loss(source, kind);
	}
	if (source->err)
		return source->err;
	return more;
}

/*
 * A program that is warming up has new code in every stack. To be woken for each would preempt it,
 * which takes another stack. So after a sighting the drain comes back by itself, and the programs
 * leave it alone. Its last look is for a sighting that was sent just as they were told to stop that.
 */
uint64_t source__patience_ns(struct source *source)
{
	uint64_t share_ns;

	if (!source->early_looks)
		return UINT64_MAX;
	collector__await_sightings(source->collector, --source->early_looks);
	share_ns = (clock_ns(CLOCK_MONOTONIC) - source->lifecycle->runtime_mapped_ns) /
		   INTERVALS_PER_AGE;
	return MIN(MAX(share_ns, SIGHTINGS_INTERVAL_MIN_NS), SIGHTINGS_INTERVAL_MAX_NS);
}

/* Returns a time that no record which is still in the stage precedes. */
static uint64_t fetch_stale_stage(const struct source *source, uint64_t now)
{
	const struct cpu_state *state;

	if (source->cpu == CPU_NONE)
		return now;
	state = collector__cpu_state(source->collector, source->cpu);
	if (state->staged_bytes && state->staged_since_ns + STALE_NS < now)
		collector__flush_stage(source->collector, source->cpu);
	return state->staged_bytes ? MIN(state->staged_since_ns, now) : now;
}

int source__flush(struct source *source)
{
	/* The first snapshot's dumps bear the start's time, however late they come. */
	const bool settled = collector__control(source->collector)->snapshot_done;
	uint64_t complete_ns = fetch_stale_stage(source, clock_ns(CLOCK_MONOTONIC));
	int more = 1;

	for (int turn = 0; more > 0 && turn < TURNS_PER_FLUSH; turn++)
		more = source__drain(source);
	if (more < 0)
		return more;
	if (more)
		complete_ns = MIN(complete_ns, source->last_ns);
	if (settled)
		capture_stream__advance(source->stream,
					complete_ns - MIN(complete_ns, DISORDER_NS));
	return capture_stream__flush(source->stream);
}
