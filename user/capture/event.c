#include "capture/event.h"

#include <string.h>

#include "base/util.h"

uint64_t event__field(const struct event *event, const struct event_field *field)
{
	const unsigned int unused_bits = 64 - 8 * field->size;
	uint64_t value = 0;

	if (!field->size)
		return 0;
	/* Little-endian, as the capture file is. A copy of a constant size is a plain load. */
	if (field->offset + sizeof(value) <= sizeof(*event))
		memcpy(&value, (const char *)event + field->offset, sizeof(value));
	else
		memcpy(&value, (const char *)event + field->offset, field->size);
	value &= UINT64_MAX >> unused_bits;
	if (field->kind == FIELD_SIGNED)
		return (uint64_t)((int64_t)(value << unused_bits) >> unused_bits);
	return value;
}

const char *event__string(const struct event *event, unsigned int index)
{
	for (size_t at = 0; at < event->text_size; index--) {
		const char *string = event->text + at;
		const char *end = memchr(string, '\0', event->text_size - at);

		if (!end)
			break;
		if (!index)
			return string;
		at += (size_t)(end - string) + 1;
	}
	return NULL;
}

uint64_t event__end(const struct event *event)
{
	if (event->type != EV_LOSS)
		return event->time;
	return event->time + MIN(event->loss.span_ns, UINT64_MAX - event->time);
}

void event__confine(struct event *event, uint64_t earliest, uint64_t latest)
{
	const uint64_t end = event__end(event);

	event->time = MIN(MAX(event->time, earliest), latest);
	if (event->type == EV_LOSS)
		event->loss.span_ns = MIN(MAX(end, earliest), latest) - event->time;
}
