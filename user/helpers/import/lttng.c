#include "helpers/import/lttng.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"
#include "helpers/import/lttng_events.h"

/* Every architecture has more. With fewer, the time in the rest would pass for the user's own. */
#define SYSCALLS_MIN 200

#define OLD_STATE_DEAD	 64
#define OLD_STATE_PARKED 512

#define NO_FIELD (-1)

/* Where a class of event has its fields. */
struct binding {
	const struct tracepoint *tracepoint; /* or NULL */
	struct slice name;
	int64_t fields[ROLES];
	int64_t tid, pid; /* in the context */
};

static int refuse(const struct lttng *lttng, const char *what)
{
	return log_error(-EBADMSG, "cannot read %s: %s", lttng->job->path, what);
}

static int64_t index_of(const bt_field_class *structure, const char *name)
{
	const uint64_t count = structure && name ?
				       bt_field_class_structure_get_member_count(structure) :
				       0;

	for (uint64_t i = 0; i < count; i++) {
		const bt_field_class_structure_member *member =
			bt_field_class_structure_borrow_member_by_index_const(structure, i);

		if (!strcmp(bt_field_class_structure_member_get_name(member), name))
			return (int64_t)i;
	}
	return NO_FIELD;
}

static struct field_value value_of(const bt_field *field)
{
	const bt_field_class_type type = field ? bt_field_get_class_type(field) : 0;

	if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
		return (struct field_value){ true, bt_field_integer_signed_get_value(field) };
	if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
		return (struct field_value){ true,
					     (int64_t)bt_field_integer_unsigned_get_value(field) };
	if (type == BT_FIELD_CLASS_TYPE_STRING)
		return (struct field_value){ true, 0, slice__of(bt_field_string_get_value(field)) };
	return (struct field_value){ 0 };
}

static struct field_value value_at(const bt_field *structure, int64_t index)
{
	return value_of(index == NO_FIELD ? NULL :
					    bt_field_structure_borrow_member_field_by_index_const(
						    structure, (uint64_t)index));
}

static const struct tracepoint *find_event(const bt_event_class *class, struct slice *name)
{
	*name = slice__of(bt_event_class_get_name(class) ?: "");
	return lttng_event__find(name);
}

static int bind_event(const struct lttng *lttng, const bt_event_class *class,
		      struct binding *binding)
{
	const bt_field_class *payload = bt_event_class_borrow_payload_field_class_const(class);
	const bt_field_class *context =
		bt_stream_class_borrow_event_common_context_field_class_const(
			bt_event_class_borrow_stream_class_const(class));
	const struct tracepoint *tracepoint = find_event(class, &binding->name);
	char names[ROLES][LTTNG_FIELD_SIZE];
	const char *missing[ROLES];

	if (!tracepoint || (lttng_event__is_syscall(tracepoint) && !lttng->has_all_syscalls))
		return 0;
	binding->tid = index_of(context, "tid");
	binding->pid = index_of(context, "pid");
	for (size_t role = 0; role < ROLES; role++) {
		const char *name = lttng_event__field(tracepoint, role, names[role]);

		binding->fields[role] = index_of(payload, name);
		missing[role] = binding->fields[role] == NO_FIELD ? name : NULL;
	}
	return tracepoint__bind(tracepoint, missing, lttng->job->path, &binding->tracepoint);
}

static int find_binding(struct lttng *lttng, const bt_event_class *class, struct binding **binding)
{
	*binding = hashmap__find(&lttng->bindings, (uintptr_t) class);
	if (*binding)
		return 0;
	*binding = hashmap__add_zeroed(&lttng->bindings, (uintptr_t) class, sizeof(**binding));
	return *binding ? bind_event(lttng, class, *binding) : -ENOMEM;
}

/* The metadata declares the events that were enabled, whether or not they came. */
static size_t count_syscalls(const bt_trace_class *trace)
{
	size_t count = 0;

	for (uint64_t i = 0; i < bt_trace_class_get_stream_class_count(trace); i++) {
		const bt_stream_class *stream =
			bt_trace_class_borrow_stream_class_by_index_const(trace, i);

		for (uint64_t j = 0; j < bt_stream_class_get_event_class_count(stream); j++) {
			struct slice name;

			count += lttng_event__is_syscall(find_event(
				bt_stream_class_borrow_event_class_by_index_const(stream, j),
				&name));
		}
	}
	return count;
}

static const char *keep_setting(const struct lttng *lttng, const bt_trace *trace, const char *name)
{
	const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(trace, name);

	return value && bt_value_is_string(value) ?
		       trace__keep(lttng->job->trace, slice__of(bt_value_string_get(value))) :
		       NULL;
}

static int begin_stream(struct lttng *lttng, const bt_stream *stream)
{
	const bt_trace *trace = bt_stream_borrow_trace_const(stream);
	const bt_clock_class *clock = bt_stream_class_borrow_default_clock_class_const(
		bt_stream_borrow_class_const(stream));
	struct capture_info *info = trace__info(lttng->job->trace);
	size_t syscalls;

	if (!clock)
		return refuse(lttng, "its events have no times");
	if (lttng->has_begun)
		return 0;
	lttng->has_begun = true;
	if (bt_clock_class_cycles_to_ns_from_origin(clock, 0, &lttng->origin_ns))
		return refuse(lttng, "its clock is out of range");
	info->host = keep_setting(lttng, trace, "hostname");
	info->kernel = keep_setting(lttng, trace, "kernel_release");
	lttng->has_old_states = info->kernel && strverscmp(info->kernel, "4.14") < 0;
	lttng->parks = info->kernel && strverscmp(info->kernel, "3.9") >= 0;
	syscalls = count_syscalls(bt_trace_borrow_class_const(trace));
	lttng->has_all_syscalls = syscalls >= SYSCALLS_MIN;
	if (syscalls && !lttng->has_all_syscalls)
		log_warning("%s: only some syscalls were enabled, so they are left out",
			    lttng->job->path);
	return 0;
}

static uint16_t cpu_of(const struct lttng *lttng, const bt_stream *stream)
{
	const uint32_t known = hashmap__find_number(&lttng->cpus, (uintptr_t)stream);

	return known ? (uint16_t)(known - 1) : CPU_NONE;
}

static int read_time(const struct lttng *lttng, const bt_clock_snapshot *snapshot,
		     uint64_t *time_ns)
{
	int64_t ns;

	if (bt_clock_snapshot_get_ns_from_origin(snapshot, &ns) ||
	    __builtin_sub_overflow(ns, lttng->origin_ns, &ns) || ns < 0)
		return refuse(lttng, "a time is out of range");
	*time_ns = (uint64_t)ns;
	return 0;
}

/* In a snapshot, each CPU's buffer reaches back to another time. */
static int add_late_start(const struct lttng *lttng, const bt_message *message,
			  const bt_stream *stream)
{
	uint64_t time_ns = 0;

	if (!trace__totals(lttng->job->trace)->events ||
	    !bt_stream_class_packets_have_beginning_default_clock_snapshot(
		    bt_stream_borrow_class_const(stream)))
		return 0;
	return read_time(lttng, bt_message_packet_beginning_borrow_default_clock_snapshot_const(message), &time_ns) ?:
		       trace__loss(lttng->job->trace, cpu_of(lttng, stream), 0, time_ns, 0);
}

static int begin_packet(struct lttng *lttng, const bt_message *message)
{
	const bt_packet *packet = bt_message_packet_beginning_borrow_packet_const(message);
	const bt_stream *stream = bt_packet_borrow_stream_const(packet);
	const bt_field *context = bt_packet_borrow_context_field_const(packet);
	const struct field_value cpu = value_at(
		context, index_of(context ? bt_field_borrow_class_const(context) : NULL, "cpu_id"));

	if (cpu_of(lttng, stream) != CPU_NONE)
		return 0;
	if (!cpu.is_known || cpu.number < 0 || cpu.number >= CPUS_MAX)
		return refuse(lttng, "a packet does not tell its CPU, as all of LTTng's do");
	return hashmap__set_number(&lttng->cpus, (uintptr_t)stream, (uint32_t)cpu.number + 1) ?:
		       add_late_start(lttng, message, stream);
}

/*
 * A packet's discarded events are told before it. But most are from after its last event, when the
 * buffer was full, so what it has shown does not hold for the next.
 */
static void end_packet(struct lttng *lttng, const bt_message *message)
{
	const bt_stream *stream =
		bt_packet_borrow_stream_const(bt_message_packet_end_borrow_packet_const(message));

	if (hashmap__remove(&lttng->discarding, (uintptr_t)stream))
		trace__forget_cpu(lttng->job->trace, cpu_of(lttng, stream));
}

static uint32_t id_at(const bt_field *context, int64_t index)
{
	const struct field_value id = value_at(context, index);

	return id.is_known && is_tid(id.number) ? (uint32_t)id.number : TRACE_ID_UNKNOWN;
}

static void read_fields(const struct lttng *lttng, const struct binding *binding,
			const bt_event *from, struct tracepoint_event *event)
{
	const bt_field *payload = bt_event_borrow_payload_field_const(from);
	const bt_field *context = bt_event_borrow_common_context_field_const(from);
	struct field_value *fields = event->fields;

	event->name = binding->name;
	event->at.thread.tid = id_at(context, binding->tid);
	event->at.thread.pid = binding->tid == NO_FIELD ? TRACE_ID_UNKNOWN :
							  id_at(context, binding->pid);
	event->at.thread.cpu = cpu_of(lttng, bt_event_borrow_stream_const(from));
	for (size_t role = 0; role < ROLES; role++)
		fields[role] = value_at(payload, binding->fields[role]);
	if (fields[ROLE_OPERATION].is_known)
		fields[ROLE_OPERATION].text = lttng_event__operation(fields[ROLE_OPERATION].number);
	if (lttng->has_old_states && fields[ROLE_STATE].number == OLD_STATE_DEAD)
		fields[ROLE_STATE].text = slice__of("x");
	if (lttng->has_old_states && lttng->parks && fields[ROLE_STATE].number == OLD_STATE_PARKED)
		fields[ROLE_STATE].text = slice__of("P");
}

/*
 * The end of a full buffer may have room for a syscall and not for the switch before it. Without a
 * tid of its own, the syscall would then go to the wrong thread.
 */
static bool is_of_doubtful_thread(const struct lttng *lttng, const struct binding *binding,
				  const bt_event *event)
{
	return binding->tid == NO_FIELD && lttng_event__is_syscall(binding->tracepoint) &&
	       hashmap__find(&lttng->discarding, (uintptr_t)bt_event_borrow_stream_const(event));
}

static int add_event(struct lttng *lttng, const bt_message *message)
{
	const bt_event *from = bt_message_event_borrow_event_const(message);
	struct tracepoint_event event = { 0 };
	struct binding *binding;
	int err = find_binding(lttng, bt_event_borrow_class_const(from), &binding);

	if (err)
		return err;
	if (!binding->tracepoint || is_of_doubtful_thread(lttng, binding, from)) {
		lttng->job->totals.other_events++;
		return 0;
	}
	read_fields(lttng, binding, from, &event);
	if (event.at.thread.cpu == CPU_NONE)
		return refuse(lttng, "an event is in no packet");
	err = read_time(lttng, bt_message_event_borrow_default_clock_snapshot_const(message),
			&event.at.time_ns);
	err = err ?: tracepoint__add(binding->tracepoint, lttng->job->trace, &event);
	return err == -ERANGE ? refuse(lttng, "the id of a thread is out of range") : err;
}

static int add_loss(const struct lttng *lttng, const bt_stream *stream,
		    const bt_clock_snapshot *from, const bt_clock_snapshot *to, uint64_t count)
{
	uint64_t from_ns = 0, to_ns = 0;

	return read_time(lttng, from, &from_ns)	    ?:
		       read_time(lttng, to, &to_ns) ?:
		       trace__loss(lttng->job->trace, cpu_of(lttng, stream), from_ns, to_ns, count);
}

static int add_discarded_events(struct lttng *lttng, const bt_message *message)
{
	const bt_stream *stream = bt_message_discarded_events_borrow_stream_const(message);
	uint64_t count;

	if (!bt_stream_class_discarded_events_have_default_clock_snapshots(
		    bt_stream_borrow_class_const(stream)))
		return refuse(lttng, "it has lost events, and does not tell when");
	if (!bt_message_discarded_events_get_count(message, &count))
		count = 0;
	if (hashmap__set_number(&lttng->discarding, (uintptr_t)stream, true))
		return -ENOMEM;
	return add_loss(
		lttng, stream,
		bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const(message),
		bt_message_discarded_events_borrow_end_default_clock_snapshot_const(message),
		count);
}

static int add_discarded_packets(const struct lttng *lttng, const bt_message *message)
{
	const bt_stream *stream = bt_message_discarded_packets_borrow_stream_const(message);

	if (!bt_stream_class_discarded_packets_have_default_clock_snapshots(
		    bt_stream_borrow_class_const(stream)))
		return refuse(lttng, "it has lost packets, and does not tell when");
	return add_loss(
		lttng, stream,
		bt_message_discarded_packets_borrow_beginning_default_clock_snapshot_const(message),
		bt_message_discarded_packets_borrow_end_default_clock_snapshot_const(message), 0);
}

int lttng__add(struct lttng *lttng, const bt_message *message)
{
	switch (bt_message_get_type(message)) {
	case BT_MESSAGE_TYPE_EVENT:
		return add_event(lttng, message);
	case BT_MESSAGE_TYPE_STREAM_BEGINNING:
		return begin_stream(lttng,
				    bt_message_stream_beginning_borrow_stream_const(message));
	case BT_MESSAGE_TYPE_PACKET_BEGINNING:
		return begin_packet(lttng, message);
	case BT_MESSAGE_TYPE_PACKET_END:
		end_packet(lttng, message);
		return 0;
	case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
		return add_discarded_events(lttng, message);
	case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
		return add_discarded_packets(lttng, message);
	default:
		return 0;
	}
}

void lttng__end(struct lttng *lttng)
{
	struct capture_info *info = trace__info(lttng->job->trace);

	if (lttng->origin_ns > 0)
		info->wall_ns = (uint64_t)lttng->origin_ns + info->start_ns;
	hashmap__clear(&lttng->bindings, free);
	hashmap__clear(&lttng->cpus, NULL);
	hashmap__clear(&lttng->discarding, NULL);
}
