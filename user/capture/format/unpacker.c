#include "capture/format/unpacker.h"

#include <errno.h>
#include <stdlib.h>

#include "base/vec.h"
#include "capture/format/columns.h"

struct cursor {
	const uint8_t *at;
	const uint8_t *end;
};

struct field_column {
	struct cursor cursor;
	uint64_t last;
	struct field_bits bits;
};

struct type_columns {
	struct cursor fixed[COLUMN_FIELDS];
	VEC(struct field_column) fields; /* without those that are 0 throughout */
};

struct unpacker {
	uint32_t records_left;
	uint64_t min_time;
	uint64_t disorder;
	uint64_t last_time;
	uint16_t last_cpu;
	struct cursor common[COMMON_COLUMNS];
	struct type_columns known[EV_TYPES];
	struct cursor unknown_times[COLUMN_TYPES - EV_TYPES][COLUMN_TIME_REST + 1];
	struct history history;
};

/* A column reads as zeros beyond its end. */
static inline uint64_t get_varint(struct cursor *cursor)
{
	const uint8_t *at = cursor->at;
	uint64_t value;

	if (at == cursor->end)
		return 0;
	value = *at++;
	if (value & 0x80) {
		value &= 0x7f;
		for (unsigned int shift = 7; at < cursor->end && shift < 64; shift += 7) {
			value |= (uint64_t)(*at & 0x7f) << shift;
			if (!(*at++ & 0x80))
				break;
		}
	}
	cursor->at = at;
	return value;
}

static inline uint64_t get_time(struct cursor *columns)
{
	struct cursor *first = &columns[COLUMN_TIME];
	uint64_t value = first->at == first->end ? 0 : *first->at++;

	if (value & 0x80)
		value = (value & 0x7f) | get_varint(&columns[COLUMN_TIME_REST]) << 7;
	return unzigzag(value);
}

static int list_fields(struct unpacker *unpacker)
{
	for (unsigned int type = 0; type < EV_TYPES; type++) {
		const struct event_desc *desc = event_desc__find(type);

		for (size_t i = 0; desc && i < desc->field_count; i++) {
			const struct field_column field = { .bits = field_bits__of(
								    &desc->fields[i]) };

			if (vec__push(&unpacker->known[type].fields, field))
				return -ENOMEM;
		}
	}
	return 0;
}

static void drop_zero_fields(struct type_columns *columns)
{
	size_t kept = 0;

	vec__for_each(&columns->fields, field) {
		if (field->cursor.at || field->bits.basis != BASIS_PREVIOUS)
			columns->fields.items[kept++] = *field;
	}
	columns->fields.count = kept;
}

static int add_field(struct type_columns *columns, uint64_t place, struct cursor cursor)
{
	if (place >= columns->fields.count)
		return 0;
	if (columns->fields.items[place].cursor.at)
		return -EBADMSG;
	columns->fields.items[place].cursor = cursor;
	return 0;
}

static int add_column(struct unpacker *unpacker, uint64_t type, uint64_t index,
		      struct cursor cursor)
{
	if (type >= COLUMN_TYPES)
		return -EBADMSG;
	if (!type) {
		if (index < COMMON_COLUMNS)
			unpacker->common[index] = cursor;
	} else if (type >= EV_TYPES) {
		if (index <= COLUMN_TIME_REST)
			unpacker->unknown_times[type - EV_TYPES][index] = cursor;
	} else if (index < COLUMN_FIELDS) {
		unpacker->known[type].fixed[index] = cursor;
	} else {
		return add_field(&unpacker->known[type], index - COLUMN_FIELDS, cursor);
	}
	return 0;
}

static int read_directory(struct unpacker *unpacker, struct cursor directory)
{
	struct cursor data = directory;
	uint64_t size;

	while (get_varint(&data)) {
		get_varint(&data);
		get_varint(&data);
	}
	while ((size = get_varint(&directory))) {
		const uint64_t type = get_varint(&directory);
		const uint64_t index = get_varint(&directory);
		int err;

		if (size > (size_t)(data.end - data.at))
			return -EBADMSG;
		err = add_column(unpacker, type, index, (struct cursor){ data.at, data.at + size });
		if (err)
			return err;
		data.at += size;
	}
	return 0;
}

int unpacker__new(const struct chunk_header *header, const void *payload,
		  struct unpacker **unpacker)
{
	struct unpacker *made = calloc(1, sizeof(*made));
	const uint8_t *bytes = payload;
	int err;

	if (!made)
		return -ENOMEM;
	made->records_left = header->records;
	made->min_time = header->min_time;
	made->disorder = header->disorder;
	err = list_fields(made);
	if (!err)
		err = read_directory(made, (struct cursor){ bytes, bytes + header->size });
	if (err) {
		unpacker__delete(made);
		return err;
	}
	for (unsigned int type = 0; type < EV_TYPES; type++)
		drop_zero_fields(&made->known[type]);
	*unpacker = made;
	return 0;
}

void unpacker__delete(struct unpacker *unpacker)
{
	if (!unpacker)
		return;
	for (unsigned int type = 0; type < EV_TYPES; type++)
		vec__free(&unpacker->known[type].fields);
	free(unpacker);
}

static int get_text(struct cursor *text, uint64_t size, struct event *event)
{
	if (!text->at || size > EVENT_TEXT_MAX + 1 || size > (size_t)(text->end - text->at) ||
	    text->at[size - 1])
		return -EBADMSG;
	event->text = (const char *)text->at;
	event->text_size = (uint32_t)size;
	text->at += size;
	return 0;
}

static inline int get_payload(struct type_columns *columns, struct history *history,
			      struct event *event)
{
	const uint64_t text_size = get_varint(&columns->fixed[COLUMN_TEXT_SIZE]);
	struct field_column *field = columns->fields.items;

	for (size_t left = columns->fields.count; left; left--, field++) {
		const uint64_t difference = unzigzag(get_varint(&field->cursor));

		if (field->bits.basis == BASIS_PREVIOUS)
			field->last += difference;
		else
			field->last = *history__basis(history, field->bits.basis,
						      event) += difference;
		field_bits__set(&field->bits, event, field->last);
	}
	return text_size ? get_text(&columns->fixed[COLUMN_TEXT], text_size, event) : 0;
}

ssize_t unpacker__read(struct unpacker *unpacker, struct event *events, size_t capacity)
{
	/*
	 * Copies, because the compiler must assume that a store to an event changes the originals.
	 */
	struct cursor types = unpacker->common[COLUMN_TYPE];
	struct cursor cpus = unpacker->common[COLUMN_CPU];
	struct cursor tasks = unpacker->common[COLUMN_TASK];
	uint32_t left = unpacker->records_left;
	uint64_t time = unpacker->last_time;
	uint16_t cpu = unpacker->last_cpu;
	struct event *event = events;

	memset(events, 0, MIN(capacity, left) * sizeof(*events));
	for (; left && event < events + capacity; left--) {
		const uint64_t type = get_varint(&types);
		task_id_t *task;

		if (!type || type >= COLUMN_TYPES)
			return -EBADMSG;
		cpu += (uint16_t)unzigzag(get_varint(&cpus));
		task = &unpacker->history.running[cpu % CPU_SLOTS];
		*task += (task_id_t)unzigzag(get_varint(&tasks));
		if (type >= EV_TYPES) {
			time += get_time(unpacker->unknown_times[type - EV_TYPES]);
			continue;
		}
		time += get_time(unpacker->known[type].fixed);
		event->time = time;
		event->task = *task;
		event->cpu = cpu;
		event->type = (uint16_t)type;
		if (get_payload(&unpacker->known[type], &unpacker->history, event))
			return -EBADMSG;
		*task = running_after(event++);
	}
	unpacker->common[COLUMN_TYPE] = types;
	unpacker->common[COLUMN_CPU] = cpus;
	unpacker->common[COLUMN_TASK] = tasks;
	unpacker->records_left = left;
	unpacker->last_time = time;
	unpacker->last_cpu = cpu;
	return event - events;
}

uint64_t unpacker__watermark(const struct unpacker *unpacker)
{
	if (!unpacker->records_left)
		return UINT64_MAX;
	return MAX(unpacker->min_time,
		   unpacker->last_time - MIN(unpacker->last_time, unpacker->disorder));
}
