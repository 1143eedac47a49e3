#include "helpers/import/trace_dat.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <trace-cmd/trace-cmd.h>

#include "base/hashmap.h"
#include "base/log.h"
#include "base/util.h"
#include "import/tracepoints.h"

/* The library exports these, but leaves them out of its header. */
const char *tracecmd_get_trace_clock(struct tracecmd_input *handle);
const char *tracecmd_get_uname(struct tracecmd_input *handle);

#define STATE_SIZE 32
#define STATES_MAX 1024

/* Where a type of event has its fields. */
struct binding {
	struct tep_event *event;
	const struct tracepoint *tracepoint; /* or NULL */
	struct tep_format_field *flags, *fields[ROLES];
};

struct reading {
	struct import_job *job;
	struct tep_handle *tep;
	struct hashmap bindings; /* by type */
	struct hashmap states;	 /* their letters, by number */
	int err;
};

static int refuse_as_damaged(const struct reading *reading, const char *what)
{
	return log_error(-EBADMSG, "%s is damaged: %s", reading->job->path, what);
}

static int bind_event(const struct reading *reading, struct binding *binding)
{
	const struct tracepoint *tracepoint = tracepoint__find(slice__of(binding->event->name));

	binding->flags = tep_find_common_field(binding->event, "common_flags");
	for (size_t role = 0; tracepoint && role < ROLES; role++) {
		const char *name = tracepoint->fields[role];

		binding->fields[role] = name ? tep_find_field(binding->event, name) : NULL;
		if (!name || binding->fields[role] || role >= ROLE_OPTIONAL)
			continue;
		if (tracepoint->is_doubtful)
			return 0;
		return log_error(-EBADMSG, "%s: its %s has no field %s", reading->job->path,
				 tracepoint->name, name);
	}
	binding->tracepoint = tracepoint;
	return 0;
}

static int find_binding(struct reading *reading, struct tep_record *record, struct binding **found)
{
	const int type = tep_data_type(reading->tep, record);
	struct binding *binding = hashmap__obtain(&reading->bindings, (uint64_t)type,
						  sizeof(*binding));

	*found = binding;
	if (!binding)
		return -ENOMEM;
	if (binding->event)
		return 0;
	binding->event = tep_find_event(reading->tep, type);
	return binding->event ? bind_event(reading, binding) : 0;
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
static int spell_state(struct reading *reading, struct tep_record *record,
		       struct field_value *state)
{
	char *letters = hashmap__find(&reading->states, (uint64_t)state->number);
	struct trace_seq line;

	if (!letters && reading->states.count >= STATES_MAX)
		return refuse_as_damaged(reading, "its tasks are in more states than there are");
	if (!letters) {
		letters = hashmap__add_zeroed(&reading->states, (uint64_t)state->number,
					      STATE_SIZE);
		if (!letters)
			return -ENOMEM;
		trace_seq_init(&line);
		tep_print_event(reading->tep, &line, record, "%s", TEP_PRINT_INFO);
		trace_seq_terminate(&line);
		if (line.buffer)
			copy_letters(line.buffer, letters);
		trace_seq_destroy(&line);
	}
	state->text = slice__of(letters);
	return 0;
}

static struct trace_stamp stamp_of(const struct reading *reading, const struct binding *binding,
				   struct tep_record *record)
{
	const int tid = tep_data_pid(reading->tep, record);
	const char *name = tep_data_comm_from_pid(reading->tep, tid);
	struct trace_stamp at = {
		record->ts,
		{ slice__of(strcmp(name, "<...>") ? name : ""), TRACE_ID_UNKNOWN,
		  tid < 0 ? TRACE_ID_UNKNOWN : (uint32_t)tid, (uint16_t)record->cpu },
	};
	struct field_value flags = { 0 };

	if (binding->flags && read_value(binding->flags, record, &flags))
		at.level = trace_level__from_flags((uint64_t)flags.number);
	return at;
}

static int add_event(struct reading *reading, const struct binding *binding,
		     struct tep_record *record)
{
	struct tracepoint_event event = { stamp_of(reading, binding, record),
					  slice__of(binding->event->name) };
	int err = 0;

	for (size_t role = 0; role < ROLES; role++) {
		if (binding->fields[role] &&
		    !read_value(binding->fields[role], record, &event.fields[role]))
			return refuse_as_damaged(reading, "a field lies outside its event");
	}
	if (binding->fields[ROLE_STATE])
		err = spell_state(reading, record, &event.fields[ROLE_STATE]);
	err = err ?: tracepoint__add(binding->tracepoint, reading->job->trace, &event);
	return err == -ERANGE ? refuse_as_damaged(reading, "the id of a thread is out of range") :
				err;
}

static int add_record(struct reading *reading, struct tep_record *record)
{
	struct binding *binding;
	int err = 0;

	if (record->cpu < 0 || record->cpu >= CPUS_MAX || record->ts > INT64_MAX)
		return refuse_as_damaged(reading, "an event's CPU or time is out of range");
	/* The count is negative if it is not known. */
	if (record->missed_events)
		err = trace__loss(reading->job->trace, (uint16_t)record->cpu, 0, record->ts,
				  (uint64_t)MAX(record->missed_events, 0));
	err = err ?: find_binding(reading, record, &binding);
	if (err)
		return err;
	if (binding->tracepoint)
		return add_event(reading, binding, record);
	reading->job->totals.other_events++;
	return 0;
}

static int take_record(struct tracecmd_input *input UNUSED, struct tep_record *record,
		       int cpu UNUSED, void *ctx)
{
	struct reading *reading = ctx;

	reading->err = add_record(reading, record);
	return reading->err;
}

static int check_clock(const struct reading *reading, struct tracecmd_input *input)
{
	static const char *const in_ns[] = { "local",	 "global", "perf", "mono",
					     "mono_raw", "boot",   "tai",  "tsc2nsec" };
	const char *clock = tracecmd_get_trace_clock(input);

	for (size_t i = 0; clock && i < ARRAY_SIZE(in_ns); i++) {
		if (!strcmp(clock, in_ns[i]))
			return 0;
	}
	return clock ? log_error(-EBADMSG,
				 "%s: its clock, %s, does not count time. Record with -C local",
				 reading->job->path, clock) :
		       0;
}

static int read_buffer(struct reading *reading, struct tracecmd_input *input)
{
	const int err = check_clock(reading, input);

	if (err)
		return err;
	tracecmd_iterate_events(input, NULL, 0, take_record, reading);
	return reading->err;
}

/* Two buffers may hold the same events, so the first that has any of use is taken alone. */
static int read_buffers(struct reading *reading, struct tracecmd_input *top)
{
	const struct trace_totals *totals = trace__totals(reading->job->trace);
	int err = read_buffer(reading, top);

	for (int i = 0; !err && i < tracecmd_buffer_instances(top); i++) {
		struct tracecmd_input *input;

		if (totals->events) {
			log_warning("%s: only one buffer is read, and %s is left out",
				    reading->job->path, tracecmd_buffer_instance_name(top, i));
			continue;
		}
		input = tracecmd_buffer_instance_handle(top, i);
		if (!input)
			return refuse_as_damaged(reading, "one of its buffers cannot be read");
		err = read_buffer(reading, input);
		tracecmd_close(input);
	}
	return err;
}

/* "Linux HOST RELEASE MACHINE" */
static void describe_machine(struct trace *trace, const char *uname)
{
	struct capture_info *info = trace__info(trace);
	struct slice words = slice__of(uname);
	const char *machine;

	slice__take_word(&words);
	info->host = trace__keep(trace, slice__take_word(&words));
	info->kernel = trace__keep(trace, slice__take_word(&words));
	machine = trace__keep(trace, slice__take_word(&words));
	if (machine)
		trace__suggest_arch(trace, machine);
}

int trace_dat__read(struct import_job *job)
{
	struct reading reading = { job };
	struct tracecmd_input *input;
	int err;

	tracecmd_set_loglevel(TEP_LOG_NONE);
	tep_set_loglevel(TEP_LOG_NONE);
	input = tracecmd_open_head(job->path, TRACECMD_FL_LOAD_NO_PLUGINS);
	/* libtracecmd 1.3 crashes if it is to close a file whose data it has refused. */
	if (!input || tracecmd_init_data(input) < 0)
		return log_error(
			-EBADMSG,
			"%s is damaged, cut short, or of a version that libtracecmd does not read. 'trace-cmd dump --validate' may tell which",
			job->path);
	reading.tep = tracecmd_get_tep(input);
	if (tracecmd_get_uname(input))
		describe_machine(job->trace, tracecmd_get_uname(input));
	err = read_buffers(&reading, input);
	hashmap__clear(&reading.bindings, free);
	hashmap__clear(&reading.states, free);
	tracecmd_close(input);
	return err;
}
