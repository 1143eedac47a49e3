#include "helpers/import/raw_events.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "base/log.h"

#define STATE_SIZE 32
#define STATES_MAX 1024

/* Where a type of event has its fields. */
struct binding {
	struct tep_event *event;
	const struct tracepoint *tracepoint; /* or NULL */
	struct tep_format_field *tid, *flags, *fields[ROLES];
};

static int refuse_as_damaged(const struct raw_events *events, const char *what)
{
	return log_error(-EBADMSG, "%s is damaged: %s", events->path, what);
}

static int bind_event(const struct raw_events *events, struct binding *binding)
{
	const struct tracepoint *tracepoint = tracepoint__find(slice__of(binding->event->name));
	const char *missing[ROLES];

	if (!tracepoint)
		return 0;
	binding->tid = tep_find_common_field(binding->event, "common_pid");
	binding->flags = tep_find_common_field(binding->event, "common_flags");
	for (size_t role = 0; role < ROLES; role++) {
		const char *name = tracepoint->fields[role];

		binding->fields[role] = name ? tep_find_field(binding->event, name) : NULL;
		missing[role] = binding->fields[role] ? NULL : name;
	}
	return tracepoint__bind(tracepoint, missing, events->path, &binding->tracepoint);
}

int raw_events__find(struct raw_events *events, int type, const struct tracepoint **tracepoint)
{
	struct binding *binding = hashmap__obtain(&events->bindings, (uint64_t)type,
						  sizeof(*binding));
	int err = binding ? 0 : -ENOMEM;

	if (!err && !binding->event) {
		binding->event = tep_find_event(events->tep, type);
		err = binding->event ? bind_event(events, binding) : 0;
	}
	*tracepoint = err ? NULL : binding->tracepoint;
	return err;
}

static bool is_within(const struct tep_record *record, int64_t offset, int64_t size)
{
	return offset >= 0 && size >= 0 && offset + size <= record->size;
}

/* A text whose size varies lies behind the fields, and its own field tells where. */
static bool read_value(struct tep_format_field *field, const struct tep_record *record,
		       struct field_value *value)
{
	const char *data = record->data;
	int64_t offset = field->offset, size = field->size;
	unsigned long long number = 0;

	if (!is_within(record, offset, size))
		return false;
	value->is_known = true;
	tep_read_number_field(field, data, &number);
	if (!(field->flags & TEP_FIELD_IS_ARRAY)) {
		const int spare = size > 0 && size < 8 ? (int)(8 - size) * CHAR_BIT : 0;

		value->number = field->flags & TEP_FIELD_IS_SIGNED ?
					(int64_t)(number << spare) >> spare :
					(int64_t)number;
		return true;
	}
	if (field->flags & TEP_FIELD_IS_DYNAMIC) {
		offset = (uint16_t)number +
			 (field->flags & TEP_FIELD_IS_RELATIVE ? offset + size : 0);
		size = (uint16_t)(number >> 16);
	}
	if (!is_within(record, offset, size))
		return false;
	value->text.start = data + offset;
	value->text.end = value->text.start + strnlen(value->text.start, (size_t)size);
	return true;
}

/* A name is too short to hold what follows the state. */
static void copy_letters(const char *line, char letters[static STATE_SIZE])
{
	const char *end = strstr(line, " ==> next_comm=");
	const char *start = end ? memrchr(line, '=', (size_t)(end - line)) : NULL;

	if (start && end - start < STATE_SIZE)
		memcpy(letters, start + 1, (size_t)(end - start - 1));
}

/* The bits differ between kernels, and only the event's print format has their letters. */
static int spell_state(struct raw_events *events, struct tep_record *record,
		       struct field_value *state)
{
	char *letters = hashmap__find(&events->states, (uint64_t)state->number);
	struct trace_seq line;

	if (!letters && events->states.count >= STATES_MAX)
		return refuse_as_damaged(events, "its tasks are in more states than there are");
	if (!letters) {
		letters = hashmap__add_zeroed(&events->states, (uint64_t)state->number, STATE_SIZE);
		if (!letters)
			return -ENOMEM;
		trace_seq_init(&line);
		tep_print_event(events->tep, &line, record, "%s", TEP_PRINT_INFO);
		trace_seq_terminate(&line);
		if (line.buffer)
			copy_letters(line.buffer, letters);
		trace_seq_destroy(&line);
	}
	state->text = slice__of(letters);
	return 0;
}

int raw_events__decode(struct raw_events *events, int type, struct tep_record *record,
		       struct tracepoint_event *event)
{
	const struct binding *binding = hashmap__find(&events->bindings, (uint64_t)type);
	struct field_value tid = { 0 }, flags = { 0 };

	event->name = slice__of(binding->event->name);
	event->at.thread.tid = binding->tid && read_value(binding->tid, record, &tid) &&
					       is_tid(tid.number) ?
				       (uint32_t)tid.number :
				       TRACE_ID_UNKNOWN;
	if (binding->flags && read_value(binding->flags, record, &flags))
		event->at.level = trace_level__from_flags((uint64_t)flags.number);
	for (size_t role = 0; role < ROLES; role++) {
		if (binding->fields[role] &&
		    !read_value(binding->fields[role], record, &event->fields[role]))
			return refuse_as_damaged(events, "a field lies outside its event");
	}
	return binding->fields[ROLE_STATE] ?
		       spell_state(events, record, &event->fields[ROLE_STATE]) :
		       0;
}

void raw_events__clear(struct raw_events *events)
{
	hashmap__clear(&events->bindings, free);
	hashmap__clear(&events->states, free);
}
