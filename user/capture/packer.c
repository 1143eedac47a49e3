#include "capture/packer.h"

#include <errno.h>
#include <stdlib.h>

#include "base/vec.h"
#include "capture/columns.h"

#define TEXT_PER_CHUNK MIB
#define COLUMN_START   64 /* bytes, which is all that a nearly idle CPU needs */

struct column {
	VEC(uint8_t) bytes;
	uint64_t last;
	struct field_bits bits;
};

struct column_set {
	struct column *columns; /* NULL until the type's first event */
	size_t count;
};

struct packer {
	struct chunk_header header;
	uint64_t last_time;
	uint64_t max_time; /* without spans */
	size_t text_size;
	bool out_of_memory;
	struct column_set by_type[EV_TYPES];
	struct column directory;
	VEC(struct iovec) parts;
	struct history history;
};

static int column_set__init(struct column_set *set, unsigned int type)
{
	const struct event_desc *desc = event_desc__find(type);
	const size_t count = desc ? COLUMN_FIELDS + desc->field_count : COMMON_COLUMNS;

	set->columns = calloc(count, sizeof(*set->columns));
	if (!set->columns)
		return -ENOMEM;
	set->count = count;
	for (size_t i = 0; desc && i < desc->field_count; i++)
		set->columns[COLUMN_FIELDS + i].bits = field_bits__of(&desc->fields[i]);
	return 0;
}

struct packer *packer__new(void)
{
	struct packer *packer = calloc(1, sizeof(*packer));

	if (!packer || column_set__init(&packer->by_type[0], 0)) {
		free(packer);
		return NULL;
	}
	packer__reset(packer);
	return packer;
}

void packer__delete(struct packer *packer)
{
	if (!packer)
		return;
	for (unsigned int type = 0; type < EV_TYPES; type++) {
		const struct column_set *set = &packer->by_type[type];

		for (size_t i = 0; i < set->count; i++)
			vec__free(&set->columns[i].bytes);
		free(set->columns);
	}
	vec__free(&packer->directory.bytes);
	vec__free(&packer->parts);
	free(packer);
}

void packer__reset(struct packer *packer)
{
	for (unsigned int type = 0; type < EV_TYPES; type++) {
		const struct column_set *set = &packer->by_type[type];

		for (size_t i = 0; i < set->count; i++) {
			set->columns[i].bytes.count = 0;
			set->columns[i].last = 0;
		}
	}
	packer->header = (struct chunk_header){ .kind = CHUNK_EVENTS, .min_time = UINT64_MAX };
	packer->last_time = 0;
	packer->max_time = 0;
	packer->text_size = 0;
	memset(&packer->history, 0, sizeof(packer->history));
	packer->directory.bytes.count = 0;
	packer->parts.count = 0;
}

/* A failure is noted in the packer, so that an event needs one check and not one for each value. */
static bool reserve(struct packer *packer, struct column *column, size_t size)
{
	if (vec__reserve(&column->bytes, size))
		packer->out_of_memory = true;
	return !packer->out_of_memory;
}

static inline void put_varint(struct packer *packer, struct column *column, uint64_t value)
{
	size_t count = column->bytes.count;
	uint8_t *bytes;

	if (column->bytes.capacity - count < VARINT_MAX && !reserve(packer, column, COLUMN_START))
		return;
	for (bytes = column->bytes.items; value >= 0x80; value >>= 7)
		bytes[count++] = (uint8_t)value | 0x80;
	bytes[count] = (uint8_t)value;
	column->bytes.count = count + 1;
}

static inline void put_delta(struct packer *packer, struct column *column, uint64_t value)
{
	const uint64_t difference = value - column->last;

	column->last = value;
	put_varint(packer, column, zigzag(difference));
}

static inline void put_time(struct packer *packer, struct column *columns, uint64_t time)
{
	const uint64_t value = zigzag(time - packer->last_time);
	struct column *first = &columns[COLUMN_TIME];

	packer->last_time = time;
	if (first->bytes.count == first->bytes.capacity && !reserve(packer, first, COLUMN_START))
		return;
	first->bytes.items[first->bytes.count++] = (uint8_t)(value | (value >= 0x80) << 7);
	if (value >= 0x80)
		put_varint(packer, &columns[COLUMN_TIME_REST], value >> 7);
}

static inline void put_field(struct packer *packer, struct column *column,
			     const struct event *event)
{
	const uint64_t value = field_bits__get(&column->bits, event);
	uint16_t *basis;

	if (column->bits.basis == BASIS_PREVIOUS) {
		put_delta(packer, column, value);
		return;
	}
	basis = history__basis(&packer->history, column->bits.basis, event);
	put_varint(packer, column, zigzag((uint64_t)(int16_t)(value - *basis)));
	*basis = (uint16_t)value;
}

static void put_text(struct packer *packer, struct column *columns, const struct event *event)
{
	const size_t size = event->text_size + (event->text[event->text_size - 1] != '\0');
	struct column *text = &columns[COLUMN_TEXT];

	put_varint(packer, &columns[COLUMN_TEXT_SIZE], size);
	if (!reserve(packer, text, size))
		return;
	memcpy(text->bytes.items + text->bytes.count, event->text, event->text_size);
	text->bytes.count += size;
	text->bytes.items[text->bytes.count - 1] = '\0';
	packer->text_size += size;
}

static void count_event(struct packer *packer, const struct event *event)
{
	struct chunk_header *header = &packer->header;

	header->records++;
	header->min_time = MIN(header->min_time, event->time);
	packer->max_time = MAX(packer->max_time, event->time);
	header->disorder = MAX(header->disorder, packer->max_time - event->time);
	if (event->type == EV_LOSS) {
		header->lost += event->loss.count;
		header->max_time = MAX(header->max_time, event__end(event));
	} else {
		header->events++;
	}
}

int packer__add(struct packer *packer, const struct event *event)
{
	struct column *common = packer->by_type[0].columns;
	struct column_set *set = &packer->by_type[event->type];
	task_id_t *running = &packer->history.running[event->cpu % CPU_SLOTS];
	struct column *columns, *end;

	if (!set->columns && column_set__init(set, event->type))
		return -ENOMEM;
	columns = set->columns;
	end = columns + set->count;
	count_event(packer, event);

	put_varint(packer, &common[COLUMN_TYPE], event->type);
	put_delta(packer, &common[COLUMN_CPU], event->cpu);
	put_varint(packer, &common[COLUMN_TASK],
		   zigzag((uint64_t)(int32_t)(event->task - *running)));
	*running = running_after(event);
	put_time(packer, columns, event->time);

	if (event->text_size)
		put_text(packer, columns, event);
	else
		put_varint(packer, &columns[COLUMN_TEXT_SIZE], 0);
	for (struct column *column = columns + COLUMN_FIELDS; column < end; column++)
		put_field(packer, column, event);
	return packer->out_of_memory ? -ENOMEM : 0;
}

bool packer__is_full(const struct packer *packer, uint32_t records)
{
	return packer->header.records >= records || packer->text_size >= TEXT_PER_CHUNK;
}

/* A column of numbers reads as zeros beyond its end, so those are left off. */
static size_t trimmed_size(const struct column *column)
{
	static const uint8_t zeros[32];
	const uint8_t *bytes = column->bytes.items;
	size_t size = column->bytes.count;

	while (size >= sizeof(zeros) && !memcmp(bytes + size - sizeof(zeros), zeros, sizeof(zeros)))
		size -= sizeof(zeros);
	while (size && !bytes[size - 1])
		size--;
	return size;
}

static int list_columns(struct packer *packer, unsigned int type)
{
	const struct column_set *set = &packer->by_type[type];

	for (size_t i = 0; i < set->count; i++) {
		const struct column *column = &set->columns[i];
		const size_t size = type && i == COLUMN_TEXT ? column->bytes.count :
							       trimmed_size(column);

		if (!size)
			continue;
		put_varint(packer, &packer->directory, size);
		put_varint(packer, &packer->directory, type);
		put_varint(packer, &packer->directory, i);
		if (vec__push(&packer->parts, (struct iovec){ column->bytes.items, size }))
			return -ENOMEM;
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
	put_varint(packer, directory, 0);
	if (packer->out_of_memory)
		return -ENOMEM;
	packer->parts.items[0] = (struct iovec){ directory->bytes.items, directory->bytes.count };

	*header = packer->header;
	header->max_time = MAX(header->max_time, packer->max_time);
	*parts = packer->parts.items;
	return (ssize_t)packer->parts.count;
}
