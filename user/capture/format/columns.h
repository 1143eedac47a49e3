/* What the packer and the unpacker agree on: how events lie in columns of numbers. */
#ifndef WEFT_CAPTURE_FORMAT_COLUMNS_H
#define WEFT_CAPTURE_FORMAT_COLUMNS_H

#include <string.h>

#include "capture/event.h"

/* A column is known by an event type and an index. Type 0 has a value for every event. */
#define COLUMN_TYPES 256

enum common_column {
	COLUMN_TYPE,
	COLUMN_CPU,
	COLUMN_TASK,
	COMMON_COLUMNS,
};

enum typed_column {
	COLUMN_TIME, /* only the first byte of each varint: the others compress better apart */
	COLUMN_TIME_REST,
	COLUMN_TEXT_SIZE,
	COLUMN_TEXT,
	COLUMN_FIELDS, /* plus the field's place in its type's list */
};

#define VARINT_MAX 10
#define CPU_SLOTS  256
#define TASK_SLOTS 4096

/*
 * What a chunk's events so far say of each CPU and task, which is most often what the next one
 * says too. Those that share a slot only cost bytes.
 */
struct history {
	task_id_t running[CPU_SLOTS];
	uint16_t switches[TASK_SLOTS];
	uint16_t syscall[TASK_SLOTS];
};

/* For any basis but BASIS_PREVIOUS. */
static inline uint16_t *history__basis(struct history *history, enum field_basis basis,
				       const struct event *event)
{
	const task_id_t task = basis >= BASIS_NEXT_SWITCHES ? event->sched_switch.next :
							      event->task;
	const bool switches = basis == BASIS_SWITCHES || basis == BASIS_NEXT_SWITCHES;

	return &(switches ? history->switches : history->syscall)[task % TASK_SLOTS];
}

static inline task_id_t running_after(const struct event *event)
{
	return event->type == EV_SWITCH ? event->sched_switch.next : event->task;
}

_Static_assert(EV_TYPES <= COLUMN_TYPES, "the format has no room for more types");

static inline uint64_t zigzag(uint64_t difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t unzigzag(uint64_t value)
{
	return value >> 1 ^ -(value & 1);
}

/* A field as bits of an aligned word of its event, so that no access branches on its size. */
struct field_bits {
	uint64_t mask;
	uint8_t word; /* in bytes */
	uint8_t shift;
	enum field_basis basis;
};

static inline struct field_bits field_bits__of(const struct event_field *field)
{
	return (struct field_bits){
		.mask = field->size ? UINT64_MAX >> (64 - 8 * field->size) : 0,
		.word = field->offset / 8 * 8,
		.shift = field->offset % 8 * 8,
		.basis = field->basis,
	};
}

static inline uint64_t field_bits__get(const struct field_bits *bits, const struct event *event)
{
	uint64_t word;

	memcpy(&word, (const char *)event + bits->word, sizeof(word));
	return word >> bits->shift & bits->mask;
}

/* The field must be 0. */
static inline void field_bits__set(const struct field_bits *bits, struct event *event,
				   uint64_t value)
{
	uint64_t word;

	memcpy(&word, (const char *)event + bits->word, sizeof(word));
	word |= (value & bits->mask) << bits->shift;
	memcpy((char *)event + bits->word, &word, sizeof(word));
}

#endif
