#include "capture/format/packer.h"

#include <errno.h>
#include <stdlib.h>

#include "base/vec.h"
#include "capture/format/columns.h"

#define TEXT_PER_CHUNK MIB
/* Few, for the sake of a nearly idle CPU. */
#define EVENTS_PER_RESERVE 32

struct column {
	uint8_t *at; /* the end of what it holds */
	uint64_t last;
	struct field_bits bits;
	VEC(uint8_t) bytes; /* whose count is up to date only in reserve() */
};

struct column_set {
	struct column *columns, *end; /* NULL until the type's first event */
	size_t room;		      /* every column has that for this many more numbers */
	size_t text_sizes;	      /* in their column, which leaves off the zeros at its end */
};

struct packer {
	struct chunk_header header;
	uint64_t last_time;
	uint64_t max_time; /* without spans */
	size_t text_size;
	struct column_set by_type[EV_TYPES];
	struct column directory;
	VEC(struct iovec) parts;
	struct history history;
};

static size_t column__size(const struct column *column)
{
	return (uintptr_t)column->at - (uintptr_t)column->bytes.items;
}

static int reserve(struct column *column, size_t size)
{
	column->bytes.count = column__size(column);
	if (vec__reserve(&column->bytes, size))
		return -ENOMEM;
	column->at = column->bytes.items + column->bytes.count;
	return 0;
}

static int column_set__init(struct column_set *set, unsigned int type)
{
	const struct event_desc *desc = event_desc__find(type);
	const size_t count = desc ? COLUMN_FIELDS + desc->field_count : COMMON_COLUMNS;

	set->columns = calloc(count, sizeof(*set->columns));
	if (!set->columns)
		return -ENOMEM;
	set->end = set->columns + count;
	for (size_t i = 0; desc && i < desc->field_count; i++)
		set->columns[COLUMN_FIELDS + i].bits = field_bits__of(&desc->fields[i]);
	return 0;
}

/* Room is made for many events at once, so that each needs one check and not one for each value. */
static int make_room(struct packer *packer, unsigned int type, size_t events)
{
	struct column_set *set = &packer->by_type[type];

	if (!set->columns && column_set__init(set, type))
		return -ENOMEM;
	for (struct column *column = set->columns; column != set->end; column++) {
		if (reserve(column, events * VARINT_MAX))
			return -ENOMEM;
	}
	set->room = events;
	return 0;
}

struct packer *packer__new(void)
{
	struct packer *packer = calloc(1, sizeof(*packer));

	if (packer)
		packer__reset(packer);
	return packer;
}

void packer__delete(struct packer *packer)
{
	if (!packer)
		return;
	for (unsigned int type = 0; type < EV_TYPES; type++) {
		const struct column_set *set = &packer->by_type[type];

		for (struct column *column = set->columns; column != set->end; column++)
			vec__free(&column->bytes);
		free(set->columns);
	}
	vec__free(&packer->directory.bytes);
	vec__free(&packer->parts);
	free(packer);
}

void packer__reset(struct packer *packer)
{
	for (unsigned int type = 0; type < EV_TYPES; type++) {
		struct column_set *set = &packer->by_type[type];

		set->text_sizes = 0;
		for (struct column *column = set->columns; column != set->end; column++) {
			column->at = column->bytes.items;
			column->last = 0;
		}
	}
	packer->header = (struct chunk_header){ .kind = CHUNK_EVENTS, .min_time = UINT64_MAX };
	packer->last_time = 0;
	packer->max_time = 0;
	packer->text_size = 0;
	memset(&packer->history, 0, sizeof(packer->history));
	packer->directory.at = packer->directory.bytes.items;
	packer->parts.count = 0;
}

static inline uint8_t *put_varint(uint8_t *at, uint64_t value)
{
	for (; __builtin_expect(value >= 0x80, 0); value >>= 7)
		*at++ = (uint8_t)value | 0x80;
	*at = (uint8_t)value;
	return at + 1;
}

static inline void put_number(struct column *column, uint64_t value)
{
	column->at = put_varint(column->at, value);
}

static inline void put_time(struct column *columns, uint64_t difference)
{
	const uint64_t value = zigzag(difference);

	*columns[COLUMN_TIME].at++ = (uint8_t)(value | (value >= 0x80) << 7);
	if (value >= 0x80)
		put_number(&columns[COLUMN_TIME_REST], value >> 7);
}

static inline void put_field(struct packer *packer, struct column *column,
			     const struct event *event)
{
	const uint64_t value = field_bits__get(&column->bits, event);
	uint64_t difference;

	if (column->bits.basis == BASIS_PREVIOUS) {
		difference = value - column->last;
		column->last = value;
	} else {
		uint16_t *basis = history__basis(&packer->history, column->bits.basis, event);

		difference = (uint64_t)(int16_t)(value - *basis);
		*basis = (uint16_t)value;
	}
	put_number(column, zigzag(difference));
}

/* The event's time is in its column already, which has one byte for each event. */
static int put_text(struct packer *packer, struct column_set *set, const struct event *event)
{
	const size_t size = event->text_size + (event->text[event->text_size - 1] != '\0');
	const size_t events = column__size(&set->columns[COLUMN_TIME]);
	struct column *sizes = &set->columns[COLUMN_TEXT_SIZE], *text = &set->columns[COLUMN_TEXT];

	if (reserve(sizes, events - set->text_sizes + VARINT_MAX) || reserve(text, size))
		return -ENOMEM;
	while (++set->text_sizes < events)
		put_number(sizes, 0);
	put_number(sizes, size);

	memcpy(text->at, event->text, event->text_size);
	text->at += size;
	text->at[-1] = '\0';
	packer->text_size += size;
	return 0;
}

/* Returns how many it has taken: it stops once it has enough text. */
static ssize_t put_payloads(struct packer *packer, const struct event *events, size_t count)
{
	const struct event *event = events;
	uint64_t last_time = packer->last_time;

	for (; event < events + count; event++) {
		struct column_set *set = &packer->by_type[event->type];
		const struct column *end;

		if (!set->room && make_room(packer, event->type, EVENTS_PER_RESERVE))
			return -ENOMEM;
		set->room--;
		end = set->end;
		put_time(set->columns, event->time - last_time);
		last_time = event->time;
		for (struct column *column = set->columns + COLUMN_FIELDS; column < end; column++)
			put_field(packer, column, event);

		if (!event->text_size)
			continue;
		if (put_text(packer, set, event))
			return -ENOMEM;
		if (packer->text_size >= TEXT_PER_CHUNK)
			count = (size_t)(event - events) + 1;
	}
	packer->last_time = last_time;
	return (ssize_t)count;
}

/* Copies, because the compiler must assume that a store of a byte changes the originals. */
static void put_common(struct packer *packer, const struct event *events, size_t count)
{
	struct column *common = packer->by_type[0].columns;
	uint8_t *types = common[COLUMN_TYPE].at, *cpus = common[COLUMN_CPU].at;
	uint8_t *tasks = common[COLUMN_TASK].at;
	uint64_t cpu = common[COLUMN_CPU].last;

	for (const struct event *event = events; event < events + count; event++) {
		task_id_t *running = &packer->history.running[event->cpu % CPU_SLOTS];
		const int32_t task_difference = (int32_t)(event->task - *running);
		const uint64_t cpu_difference = event->cpu - cpu;

		cpu = event->cpu;
		*running = running_after(event);
		*types++ = (uint8_t)event->type;
		cpus = put_varint(cpus, zigzag(cpu_difference));
		tasks = put_varint(tasks, zigzag((uint64_t)task_difference));
	}
	common[COLUMN_TYPE].at = types;
	common[COLUMN_CPU].at = cpus;
	common[COLUMN_CPU].last = cpu;
	common[COLUMN_TASK].at = tasks;
}

_Static_assert(EV_TYPES <= 0x80, "a type is a varint of one byte");

static void count_events(struct packer *packer, const struct event *events, size_t count)
{
	struct chunk_header *header = &packer->header;
	uint64_t min_time = header->min_time, max_time = packer->max_time;
	uint64_t disorder = header->disorder;

	header->records += count;
	header->events += count;
	for (const struct event *event = events; event < events + count; event++) {
		min_time = MIN(min_time, event->time);
		max_time = MAX(max_time, event->time);
		disorder = MAX(disorder, max_time - event->time);
		if (event->type != EV_LOSS)
			continue;
		header->events--;
		header->lost += event->loss.count;
		header->max_time = MAX(header->max_time, event__end(event));
	}
	header->min_time = min_time;
	header->disorder = disorder;
	packer->max_time = max_time;
}

size_t packer__room(const struct packer *packer, uint32_t records)
{
	return packer->text_size < TEXT_PER_CHUNK ? records - packer->header.records : 0;
}

ssize_t packer__add(struct packer *packer, const struct event *events, size_t count,
		    uint32_t records)
{
	const ssize_t taken = put_payloads(packer, events,
					   MIN(count, packer__room(packer, records)));

	if (taken < 0 || make_room(packer, 0, (size_t)taken))
		return -ENOMEM;
	put_common(packer, events, (size_t)taken);
	count_events(packer, events, (size_t)taken);
	return taken;
}

/* A column of numbers reads as zeros beyond its end, so those are left off. */
static size_t trimmed_size(const struct column *column)
{
	static const uint8_t zeros[32];
	const uint8_t *bytes = column->bytes.items;
	size_t size = column__size(column);

	while (size >= sizeof(zeros) && !memcmp(bytes + size - sizeof(zeros), zeros, sizeof(zeros)))
		size -= sizeof(zeros);
	while (size && !bytes[size - 1])
		size--;
	return size;
}

static int list_columns(struct packer *packer, unsigned int type)
{
	const struct column_set *set = &packer->by_type[type];

	for (size_t i = 0; set->columns && set->columns + i < set->end; i++) {
		const struct column *column = &set->columns[i];
		const size_t size = type && i == COLUMN_TEXT ? column__size(column) :
							       trimmed_size(column);

		if (!size)
			continue;
		if (reserve(&packer->directory, 3 * VARINT_MAX) ||
		    vec__push(&packer->parts, (struct iovec){ column->bytes.items, size }))
			return -ENOMEM;
		put_number(&packer->directory, size);
		put_number(&packer->directory, type);
		put_number(&packer->directory, i);
	}
	return 0;
}

ssize_t packer__finish(struct packer *packer, struct chunk_header *header,
		       const struct iovec **parts)
{
	struct column *directory = &packer->directory;

	if (vec__push(&packer->parts, (struct iovec){ 0 }))
		return -ENOMEM;
	for (unsigned int type = 0; type < EV_TYPES; type++) {
		if (list_columns(packer, type))
			return -ENOMEM;
	}
	if (reserve(directory, 1))
		return -ENOMEM;
	put_number(directory, 0);
	packer->parts.items[0] = (struct iovec){ directory->bytes.items, column__size(directory) };

	*header = packer->header;
	header->max_time = MAX(header->max_time, packer->max_time);
	*parts = packer->parts.items;
	return (ssize_t)packer->parts.count;
}
