#include "import/perf_data/events.h"

#include <errno.h>
#include <linux/perf_event.h>

#include "base/util.h"

#define WORD sizeof(uint64_t)

/* Among the bit fields of an attr. */
#define BIT_EXCLUDE_USER   4
#define BIT_EXCLUDE_KERNEL 5
#define BIT_FREQ	   10
#define BIT_ENABLE_ON_EXEC 12
#define BIT_SAMPLE_ID_ALL  18

/* Newer than the headers that weft is built with. */
#define FORMAT_LOST	(1U << 4)
#define BRANCH_COUNTERS (1U << 19)

#define BEFORE_SAMPLE_ID (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define AFTER_STAMP_ID	 (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
#define IN_STAMP                                                                \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | AFTER_STAMP_ID | \
	 PERF_SAMPLE_IDENTIFIER)

static enum perf_clock clock_of(const struct perf_event *event)
{
	/* On a processor with two kinds of core, the upper half tells which. */
	const uint32_t counter = (uint32_t)event->config;

	if (event->type == PERF_TYPE_SOFTWARE && counter == PERF_COUNT_SW_CPU_CLOCK)
		return PERF_CLOCK_CPU;
	if (event->type == PERF_TYPE_SOFTWARE && counter == PERF_COUNT_SW_TASK_CLOCK)
		return PERF_CLOCK_TASK;
	if (event->type == PERF_TYPE_HARDWARE && counter == PERF_COUNT_HW_CPU_CYCLES)
		return PERF_CLOCK_CYCLES;
	if (event->type == PERF_TYPE_HARDWARE && counter == PERF_COUNT_HW_REF_CPU_CYCLES)
		return PERF_CLOCK_REF_CYCLES;
	return PERF_CLOCK_NONE;
}

/* An older perf's attr is shorter, and has 0 for what it lacks. */
static uint64_t word_at(struct bytes attr, size_t offset)
{
	bytes__take(&attr, offset);
	return bytes__u64(&attr);
}

#define MEMBER(attr, name) word_at(attr, offsetof(struct perf_event_attr, name))

int perf_events__add(struct perf_events *events, struct bytes attr)
{
	const uint64_t bits = word_at(attr, offsetof(struct perf_event_attr, read_format) + WORD);
	struct perf_event event = {
		.config = MEMBER(attr, config),
		.sample_type = MEMBER(attr, sample_type),
		.read_format = MEMBER(attr, read_format),
		.branch_sample_type = MEMBER(attr, branch_sample_type),
		.regs_mask = MEMBER(attr, sample_regs_user),
		.period = MEMBER(attr, sample_period),
		.is_by_frequency = bytes__field(&attr, bits, BIT_FREQ, 1),
		.starts_at_exec = bytes__field(&attr, bits, BIT_ENABLE_ON_EXEC, 1),
		.stamps_all = bytes__field(&attr, bits, BIT_SAMPLE_ID_ALL, 1),
	};

	if (!bytes__field(&attr, bits, BIT_EXCLUDE_USER, 1))
		event.modes |= PERF_MODE_USER;
	if (!bytes__field(&attr, bits, BIT_EXCLUDE_KERNEL, 1))
		event.modes |= PERF_MODE_KERNEL;
	event.type = bytes__u32(&attr);
	event.clock = clock_of(&event);
	return events->all.count < PERF_EVENTS_MAX ? vec__push(&events->all, event) : -E2BIG;
}

int perf_events__add_ids(struct perf_events *events, struct bytes ids)
{
	int err = 0;

	while (!err && slice__size(ids.left) >= WORD)
		err = hashmap__set_number(&events->by_id, bytes__u64(&ids),
					  (uint32_t)events->all.count);
	return err;
}

void perf_events__clear(struct perf_events *events)
{
	vec__free(&events->all);
	hashmap__clear(&events->by_id, NULL);
}

uint64_t perf_event__sample_ns(const struct perf_event *event)
{
	if (event->is_by_frequency)
		return event->period ? NSEC_PER_SEC / event->period : 0;
	return perf_clock__is_time(event->clock) && event->period < INT32_MAX * NSEC_PER_USEC ?
		       event->period :
		       0;
}

static size_t words_of(uint64_t bits)
{
	return (size_t)__builtin_popcountll(bits) * WORD;
}

/* perf sees to it that all events have their ids in the same place. Its own records have 0 there. */
static const struct perf_event *event_of(const struct perf_events *events,
					 const struct perf_record *record)
{
	const struct perf_event *first = events->all.items;
	const size_t size = slice__size(record->body.left);
	bool is_at_an_end;
	uint64_t id;
	uint32_t place;

	if (events->all.count < 2 ||
	    !(first->sample_type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return first;
	is_at_an_end = first->sample_type & PERF_SAMPLE_IDENTIFIER;
	if (record->type == PERF_RECORD_SAMPLE)
		id = word_at(record->body,
			     is_at_an_end ? 0 : words_of(first->sample_type & BEFORE_SAMPLE_ID));
	else if (first->stamps_all)
		id = word_at(
			record->body,
			size - WORD -
				(is_at_an_end ? 0 : words_of(first->sample_type & AFTER_STAMP_ID)));
	else
		return first;
	place = hashmap__find_number(&events->by_id, id);
	if (place)
		return &events->all.items[place - 1];
	return id && record->type == PERF_RECORD_SAMPLE ? NULL : first;
}

static uint32_t take_id(struct bytes *body)
{
	const uint32_t id = bytes__u32(body);

	return is_tid(id) ? id : TRACE_ID_UNKNOWN;
}

/* The fields from the thread to the CPU. Only a sample has an address among them. */
static void take_stamp(struct bytes *body, uint64_t type, struct trace_stamp *at)
{
	if (type & PERF_SAMPLE_TID) {
		at->thread.pid = take_id(body);
		at->thread.tid = take_id(body);
	}
	if (type & PERF_SAMPLE_TIME)
		at->time_ns = bytes__u64(body);
	bytes__take(body,
		    words_of(type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	if (type & PERF_SAMPLE_CPU) {
		const uint32_t cpu = bytes__u32(body);

		bytes__u32(body);
		if (cpu < CPUS_MAX && at->time_ns)
			at->thread.cpu = (uint16_t)cpu;
	}
}

static void skip_counts(struct bytes *body, uint64_t format)
{
	const uint64_t count = format & PERF_FORMAT_GROUP ? bytes__u64(body) : 1;

	bytes__take(body, words_of(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
					     PERF_FORMAT_TOTAL_TIME_RUNNING)));
	bytes__take_array(body, count, WORD + words_of(format & (PERF_FORMAT_ID | FORMAT_LOST)));
}

static struct bytes take_branches(struct bytes *body, uint64_t type)
{
	const uint64_t count = bytes__u64(body);
	struct bytes entries;

	if (type & PERF_SAMPLE_BRANCH_HW_INDEX)
		bytes__u64(body);
	entries = bytes__take_array(body, count, sizeof(struct perf_branch_entry));
	if (type & BRANCH_COUNTERS)
		bytes__take_array(body, count, WORD);
	return entries;
}

static void take_user_state(struct bytes *body, struct perf_sample *sample)
{
	const struct perf_event *event = sample->event;
	const uint64_t abi = event->sample_type & PERF_SAMPLE_REGS_USER ? bytes__u64(body) : 0;
	uint64_t room, used;

	if (abi)
		sample->regs = bytes__take(body, words_of(event->regs_mask));
	sample->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
	room = event->sample_type & PERF_SAMPLE_STACK_USER ? bytes__u64(body) : 0;
	if (!room)
		return;
	sample->stack = bytes__take(body, room).left;
	used = bytes__u64(body);
	sample->is_stack_cut = used >= room;
	sample->stack.end = sample->stack.start + MIN(used, slice__size(sample->stack));
}

static bool decode_sample(struct bytes body, struct perf_sample *sample)
{
	const struct perf_event *event = sample->event;
	const uint64_t type = event->sample_type;

	if (type & PERF_SAMPLE_IDENTIFIER)
		bytes__u64(&body);
	if (type & PERF_SAMPLE_IP)
		sample->ip = bytes__u64(&body);
	take_stamp(&body, type, &sample->at);
	if (type & PERF_SAMPLE_PERIOD)
		bytes__u64(&body);
	if (type & PERF_SAMPLE_READ)
		skip_counts(&body, event->read_format);
	sample->has_chain = type & PERF_SAMPLE_CALLCHAIN;
	if (sample->has_chain)
		sample->chain = bytes__take_array(&body, bytes__u64(&body), WORD);
	if (type & PERF_SAMPLE_RAW)
		sample->raw = bytes__take(&body, bytes__u32(&body));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		sample->branches = take_branches(&body, event->branch_sample_type);
	take_user_state(&body, sample);
	return !body.is_short;
}

static bool decode_stamp(struct bytes *body, struct perf_sample *sample)
{
	const uint64_t type = sample->event->stamps_all ? sample->event->sample_type & IN_STAMP : 0;
	struct bytes stamp = *body;

	*body = bytes__take(&stamp, slice__size(stamp.left) - words_of(type));
	take_stamp(&stamp, type, &sample->at);
	return !stamp.is_short;
}

bool perf_events__decode(const struct perf_events *events, struct perf_record *record,
			 struct perf_sample *sample)
{
	bool is_whole;

	*sample = (struct perf_sample){
		.event = event_of(events, record),
		.at.thread = { .pid = TRACE_ID_UNKNOWN, .tid = TRACE_ID_UNKNOWN, .cpu = CPU_NONE },
	};
	if (!sample->event)
		return true;
	is_whole = record->type == PERF_RECORD_SAMPLE ? decode_sample(record->body, sample) :
							decode_stamp(&record->body, sample);
	return is_whole && sample->at.time_ns <= INT64_MAX;
}
