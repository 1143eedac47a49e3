#include "export/profilers/firefox_markers.h"

#include "base/util.h"
#include "export/tracks/tracks.h"

enum marker_column {
	COLUMN_NAME,
	COLUMN_START,
	COLUMN_END,
	COLUMN_PHASE,
	COLUMN_CATEGORY,
	COLUMN_DATA,
	COLUMNS,
};

enum marker_phase {
	PHASE_INSTANT,
	PHASE_INTERVAL,
};

struct marker_type {
	const char *name; /* the category of its slices */
	enum firefox_category category;
	const char *label; /* beside the marker's name, and on its bar */
};

/* A state's marker has that state's category. */
static const struct marker_type types[] = {
	{ "state", CATEGORY_UNKNOWN, "{marker.data.syscall} {marker.data.subject}" },
	{ "wakeup", CATEGORY_RUNNABLE, "" },
	{ "syscall", CATEGORY_KERNEL, "{marker.data.subject}" },
	{ "trap", CATEGORY_KERNEL, "{marker.data.kind}" },
	{ "call", CATEGORY_USER, "{marker.data.arguments}" },
};

static const struct marker_type *type_of(const struct track_slice *slice)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (!strcmp(types[i].name, slice->category))
			return &types[i];
	}
	return NULL;
}

static enum firefox_category category_of(const struct marker_type *type,
					 const struct track_slice *slice)
{
	if (track_id__kind(slice->track.id) != TRACK_STATES)
		return type->category;
	for (enum state state = STATE_RUNNABLE; state < STATE_UNKNOWN; state++) {
		if (!strcmp(state__name(state), slice->name))
			return firefox_category__of(state);
	}
	return type->category;
}

static uint64_t key_of(task_id_t task, enum marker_column column)
{
	return FIRST_MARKER_KEY * (column + 1) + task;
}

static struct json *cell(const struct firefox_markers *markers, const struct track_slice *slice,
			 enum marker_column column)
{
	return json_output__item(markers->output, key_of(slice->task, column));
}

/* The names of arguments are constants, and there are only some twenty. */
static int declare(struct firefox_markers *markers, const struct marker_type *type,
		   const struct slice_arg *arg)
{
	vec__for_each(&markers->fields, field) {
		if (field->type == type && !strcmp(field->name, arg->name))
			return 0;
	}
	return vec__push(&markers->fields, (struct marker_field){ type, arg->name, arg->text });
}

static int put_data(struct firefox_markers *markers, const struct marker_type *type,
		    const struct track_slice *slice)
{
	struct json *json = cell(markers, slice, COLUMN_DATA);

	json__begin_object(json);
	json__string(json__key(json, "type"), type->name);
	for (const struct slice_arg *arg = slice->args; arg < slice->args + slice->arg_count;
	     arg++) {
		const int err = declare(markers, type, arg);

		if (err)
			return err;
		if (arg->text)
			json__string(json__key(json, arg->name), arg->text);
		else
			json__signed(json__key(json, arg->name), arg->number);
	}
	if (slice->path) {
		json__begin_object(json__key(json, "cause"));
		firefox_tables__put_stack(markers->tables, json__key(json, "stack"), slice->path,
					  STATE_RUNNING);
		json__end_object(json);
	}
	json__end_object(json);
	return 0;
}

static int add_slice(void *ctx, const struct track_slice *slice)
{
	struct firefox_markers *markers = ctx;
	const uint64_t origin_ns = markers->output->job->replay->info->start_ns;
	const struct marker_type *type = slice->task ? type_of(slice) : NULL;
	int err;

	if (!type)
		return 0;
	json__unsigned(cell(markers, slice, COLUMN_NAME),
		       firefox_tables__string(markers->tables, slice->name));
	json__milliseconds(cell(markers, slice, COLUMN_START), slice->start_ns - origin_ns);
	json__milliseconds(cell(markers, slice, COLUMN_END), slice->end_ns - origin_ns);
	json__unsigned(cell(markers, slice, COLUMN_PHASE),
		       slice->start_ns == slice->end_ns ? PHASE_INSTANT : PHASE_INTERVAL);
	json__unsigned(cell(markers, slice, COLUMN_CATEGORY), category_of(type, slice));
	err = put_data(markers, type, slice);
	if (err)
		return err;
	return json_output__drain(markers->output);
}

/* Markers go by the serial of their thread, which the profile describes itself. */
static int ignore_track(void *ctx UNUSED, struct track track UNUSED, const char *name UNUSED)
{
	return 0;
}

int firefox_markers__collect(struct firefox_markers *markers)
{
	static const struct track_writer writer = {
		.knows_scheduling = true,
		.only_threads = true,
		.track = ignore_track,
		.slice = add_slice,
	};
	struct strbuf nothing = { 0 };

	return tracks__stream(markers->output->job, &writer, markers, &nothing);
}

void firefox_markers__write(const struct firefox_markers *markers, task_id_t task)
{
	static const char *const names[COLUMNS] = {
		[COLUMN_NAME] = "name",	  [COLUMN_START] = "startTime",	  [COLUMN_END] = "endTime",
		[COLUMN_PHASE] = "phase", [COLUMN_CATEGORY] = "category", [COLUMN_DATA] = "data",
	};
	struct json_output *output = markers->output;

	json__begin_object(json__key(&output->json, "markers"));
	json__unsigned(json__key(&output->json, "length"),
		       json_output__count(output, key_of(task, COLUMN_NAME)));
	for (enum marker_column column = 0; column < COLUMNS; column++)
		json_output__put_column(output, names[column], key_of(task, column));
	json__end_object(&output->json);
}

static void write_type(const struct firefox_markers *markers, const struct marker_type *type)
{
	struct json *json = &markers->output->json;

	json__begin_object(json);
	json__string(json__key(json, "name"), type->name);
	json__string(json__key(json, "tableLabel"), type->label);
	json__string(json__key(json, "chartLabel"), type->label);
	json__begin_array(json__key(json, "display"));
	json__string(json, "marker-chart");
	json__string(json, "marker-table");
	json__end_array(json);
	json__begin_array(json__key(json, "fields"));
	vec__for_each(&markers->fields, field) {
		if (field->type != type)
			continue;
		json__begin_object(json);
		json__string(json__key(json, "key"), field->name);
		/* Text may be a path, which the viewer can then take out before an upload. */
		json__string(json__key(json, "format"),
			     field->is_text ? "sanitized-string" : "integer");
		json__end_object(json);
	}
	json__end_array(json);
	json__end_object(json);
}

void firefox_markers__write_schema(const struct firefox_markers *markers)
{
	json__begin_array(json__key(&markers->output->json, "markerSchema"));
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		write_type(markers, &types[i]);
	json__end_array(&markers->output->json);
}

void firefox_markers__clear(struct firefox_markers *markers)
{
	vec__free(&markers->fields);
}
