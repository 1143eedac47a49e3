/* What happened, event by event? All that this knows of a type comes from capture/event.h. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "analysis/reports/reports.h"
#include "query/frames.h"
#include "query/labels.h"

#define KEY_SIZE 48

/* A field gives a column for its value, and some give more that explain it. */
enum aspect {
	ASPECT_VALUE,
	ASPECT_COMM, /* of a task */
	ASPECT_TID,
	ASPECT_ID,    /* the number behind a name */
	ASPECT_ENDED, /* of a stack */
	ASPECT_FRAMES,
};

struct source {
	const struct event_field *field;
	enum aspect aspect;
	char key[KEY_SIZE];
	struct short_text spare_name; /* for the current event */
	VEC(struct cell) items;	      /* likewise, of a list */
};

/* The fields of one type of event as a table. The three arrays run in parallel. */
struct shape {
	const char *name;
	struct table table;
	VEC(struct source) sources;
	struct column *columns;
	struct cell *cells;
};

struct dump {
	const struct replay *replay;
	struct sink *sink;
	const struct row_gate *gate;
	struct shape shapes[EV_TYPES];
	uint64_t value;		 /* of the current field */
	const struct task *task; /* that it names */
	struct frame_cells frames;
};

static const struct column columns[] = {
	{ "time_ns", "TIME", VALUE_TIME, .width = 13 },
	{ "cpu", "CPU", VALUE_NUMBER, .width = 3 },
	{ "task", NULL, VALUE_NUMBER },
	{ "pid", NULL, VALUE_NUMBER },
	{ "tid", "TID", VALUE_NUMBER, .width = 7 },
	{ "comm", "COMM", VALUE_TEXT, .width = COMM_SIZE - 1 },
	{ "type", "EVENT", VALUE_TEXT, .width = 13 },
	{ "fields", "FIELDS", VALUE_RECORD, COLUMN_SPREAD },
};
static const struct table table = { TABLE("events", columns), .layout = LAYOUT_STREAM };

static int add_source(struct shape *shape, const struct event_desc *desc,
		      const struct event_field *field, enum aspect aspect)
{
	static const char *const suffixes[] = { "", "_comm", "_tid", "_id", "ended", "frames" };
	struct source source = { field, aspect };

	snprintf(source.key, sizeof(source.key), "%s%s", aspect < ASPECT_ENDED ? field->name : "",
		 suffixes[aspect]);
	/* What the event itself says goes before what can be looked up. */
	for (size_t i = 0; aspect != ASPECT_VALUE && i < desc->field_count; i++) {
		if (!strcmp(desc->fields[i].name, source.key))
			return 0;
	}
	return vec__push(&shape->sources, source);
}

static int add_sources(struct shape *shape, const struct event_desc *desc,
		       const struct event_field *field)
{
	int err = add_source(shape, desc, field, ASPECT_VALUE);

	if (field->kind == FIELD_NAMED) {
		if (!err)
			err = add_source(shape, desc, field, ASPECT_ID);
	}
	if (field->kind == FIELD_TASK) {
		if (!err)
			err = add_source(shape, desc, field, ASPECT_COMM);
		if (!err)
			err = add_source(shape, desc, field, ASPECT_TID);
	}
	if (field->kind == FIELD_STACK) {
		if (!err)
			err = add_source(shape, desc, field, ASPECT_ENDED);
		if (!err)
			err = add_source(shape, desc, field, ASPECT_FRAMES);
	}
	return err;
}

/* People get a task's name in place of its serial, and are spared what is absent. */
static struct column column_for(const struct source *source)
{
	static const struct column by_kind[] = {
		[FIELD_UNSIGNED] = { .type = VALUE_NUMBER },
		[FIELD_SIGNED] = { .type = VALUE_SIGNED },
		[FIELD_BOOL] = { .type = VALUE_BOOL, .flags = COLUMN_SPARSE },
		[FIELD_ADDRESS] = { .type = VALUE_ADDRESS, .flags = COLUMN_SPARSE },
		[FIELD_DURATION] = { .type = VALUE_DURATION },
		[FIELD_TASK] = { .type = VALUE_NUMBER },
		[FIELD_PID] = { .type = VALUE_NUMBER },
		[FIELD_CPU] = { .type = VALUE_NUMBER },
		[FIELD_ENUM] = { .type = VALUE_TEXT },
		[FIELD_FLAGS] = { .type = VALUE_LIST, .flags = COLUMN_SPARSE, .item = &text_item },
		[FIELD_NAMED] = { .type = VALUE_TEXT, .flags = COLUMN_SPARSE },
		[FIELD_STACK] = { .type = VALUE_NUMBER },
		[FIELD_STRING] = { .type = VALUE_TEXT },
		[FIELD_STRINGS] = { .type = VALUE_LIST,
				    .flags = COLUMN_SPARSE,
				    .item = &text_item },
	};
	const char *key = source->key;
	struct column column = by_kind[source->field->kind];

	switch (source->aspect) {
	case ASPECT_COMM:
		return (struct column){ key, source->field->name, VALUE_TEXT, COLUMN_SPARSE };
	case ASPECT_TID:
		return (struct column){ key, key, VALUE_NUMBER, COLUMN_SPARSE };
	case ASPECT_ID:
		return (struct column){ key, NULL, VALUE_NUMBER };
	case ASPECT_ENDED:
		return (struct column){ key, key, VALUE_TEXT };
	case ASPECT_FRAMES:
		return (struct column){ key, key, VALUE_LIST, .item = &text_item };
	case ASPECT_VALUE:
		break;
	}
	column.key = key;
	column.title = source->field->kind == FIELD_TASK || source->field->kind == FIELD_STACK ?
			       NULL :
			       key;
	return column;
}

static int shape__init(struct shape *shape, const struct event_desc *desc)
{
	shape->name = desc->name;
	for (size_t i = 0; i < desc->field_count; i++) {
		if (desc->fields[i].kind != FIELD_HIDDEN &&
		    add_sources(shape, desc, &desc->fields[i]))
			return -ENOMEM;
	}
	if (!shape->sources.count)
		return 0;
	shape->columns = calloc(shape->sources.count, sizeof(*shape->columns));
	shape->cells = calloc(shape->sources.count, sizeof(*shape->cells));
	if (!shape->columns || !shape->cells)
		return -ENOMEM;
	for (size_t i = 0; i < shape->sources.count; i++)
		shape->columns[i] = column_for(&shape->sources.items[i]);
	shape->table = (struct table){ desc->name, shape->columns, shape->sources.count };
	return 0;
}

static void shape__clear(struct shape *shape)
{
	vec__for_each(&shape->sources, source)
		vec__free(&source->items);
	vec__free(&shape->sources);
	free(shape->columns);
	free(shape->cells);
}

/* Cells are filled in place: to copy one that was just stored stalls the processor. */
static void set_number(struct cell *cell, bool known, uint64_t number)
{
	*cell = (struct cell){ .known = known, .number = number };
}

static void set_text(struct cell *cell, const char *text)
{
	*cell = (struct cell){ .known = text != NULL, .shape = SHAPE_TEXT, .text = text };
}

/* An idle task has no serial to show, and is 0 to the kernel. */
static bool has_serial(task_id_t id)
{
	return id != TASK_NONE && !TASK_IS_IDLE(id);
}

static bool has_tid(task_id_t id, const struct task *task)
{
	return TASK_IS_IDLE(id) || (task && task->tid);
}

static const char *comm_of(task_id_t id, const struct task *task)
{
	if (TASK_IS_IDLE(id))
		return IDLE_LABEL;
	return task && (task->described || task->comm[0]) ? task->comm : NULL;
}

static bool names_something(enum name_kind kind, uint64_t number)
{
	if (kind == NAME_SYSCALL)
		return number != SYSCALL_NONE && number != SYSCALL_UNSEEN;
	return number || !(kind == NAME_DEVICE || kind == NAME_FILE || kind == NAME_BINARY ||
			   kind == NAME_FUNCTION);
}

static const char *name_of(const struct dump *dump, struct source *source, uint64_t number)
{
	const enum name_kind kind = source->field->name_kind;

	if (!names_something(kind, number))
		return NULL;
	return number_label(dump->replay->names, kind, number, &source->spare_name);
}

static const char *enum_label(const char *const *labels, uint64_t value)
{
	while (*labels && value--)
		labels++;
	return *labels;
}

static int list_cell(struct dump *dump, struct source *source, const struct event *event,
		     struct cell *cell)
{
	const struct event_field *field = source->field;
	int err = 0;

	if (field->kind == FIELD_STACK)
		return frame_cells__of_stack(&dump->frames, dump->replay->stacks,
					     (uint32_t)dump->value, cell);
	source->items.count = 0;
	if (field->kind == FIELD_FLAGS) {
		const uint64_t flags = event__field(event, field);

		for (unsigned int bit = 0; !err && field->labels[bit]; bit++) {
			if (flags >> bit & 1)
				err = vec__push(&source->items, cell__text(field->labels[bit]));
		}
	} else {
		const char *text = event__string(event, field->index);

		for (; !err && text && text < event->text + event->text_size;
		     text += strlen(text) + 1)
			err = vec__push(&source->items, cell__text(text));
	}
	*cell = cell__list(source->items.items, source->items.count);
	/* No strings at all means that they were not kept. */
	cell->known = field->kind == FIELD_FLAGS || source->items.count;
	return err;
}

static void fill_value(struct dump *dump, struct source *source, const struct event *event,
		       struct cell *cell)
{
	const struct event_field *field = source->field;
	const uint64_t value = event__field(event, field);

	dump->value = value;
	switch (field->kind) {
	case FIELD_TASK:
		dump->task = model__task(dump->replay->model, (task_id_t)value);
		set_number(cell, has_serial((task_id_t)value), value);
		break;
	case FIELD_PID:
		set_number(cell, value != 0, value);
		break;
	case FIELD_BOOL:
		set_number(cell, value != BOOL_UNKNOWN, value);
		break;
	case FIELD_CPU:
		set_number(cell, value != CPU_NONE, value);
		break;
	case FIELD_ENUM:
		set_text(cell, enum_label(field->labels, value));
		break;
	case FIELD_NAMED:
		set_text(cell, name_of(dump, source, value));
		break;
	case FIELD_STRING:
		set_text(cell, event__string(event, field->index));
		break;
	default:
		set_number(cell, event->type != EV_EXIT || event->exit.signal != EXIT_UNKNOWN,
			   value);
	}
}

/* The other aspects of a field follow its value. */
static void fill_aspect(const struct dump *dump, const struct source *source, struct cell *cell)
{
	if (source->aspect == ASPECT_ID)
		set_number(cell, names_something(source->field->name_kind, dump->value),
			   dump->value);
	else if (source->aspect == ASPECT_COMM)
		set_text(cell, comm_of((task_id_t)dump->value, dump->task));
	else if (source->aspect == ASPECT_TID)
		set_number(cell, has_tid((task_id_t)dump->value, dump->task),
			   dump->task ? dump->task->tid : 0);
	else
		*cell = ended_cell(dump->replay->stacks, (uint32_t)dump->value);
}

static int emit(struct dump *dump, const struct event *event, const struct task *task)
{
	const struct shape *shape = &dump->shapes[event->type];
	const uint32_t pid = task ? task->pid : 0;
	const struct cell cells[] = {
		cell__number(event->time),
		cell__unless(event->cpu, CPU_NONE),
		cell__if(has_serial(event->task), event->task),
		cell__if(pid || TASK_IS_IDLE(event->task), pid),
		cell__if(has_tid(event->task, task), task ? task->tid : 0),
		cell__text(comm_of(event->task, task)),
		cell__text(shape->name),
		cell__record(&shape->table, shape->cells),
	};

	return sink__row(dump->sink, cells);
}

static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	struct dump *dump = ctx;
	struct shape *shape = &dump->shapes[event->type];
	int admitted;

	if (!replay__selects(dump->replay, event->task))
		return 0;
	admitted = dump->gate ? dump->gate->admit(dump->gate->ctx) : 1;
	if (admitted <= 0)
		return admitted;
	for (size_t i = 0; i < shape->sources.count; i++) {
		struct source *source = &shape->sources.items[i];

		if (shape->columns[i].type == VALUE_LIST) {
			if (list_cell(dump, source, event, &shape->cells[i]))
				return -ENOMEM;
		} else if (source->aspect == ASPECT_VALUE) {
			fill_value(dump, source, event, &shape->cells[i]);
		} else {
			fill_aspect(dump, source, &shape->cells[i]);
		}
	}
	return emit(dump, event, task);
}

int analyze_events(struct replay *replay, const struct row_gate *gate, struct sink *sink)
{
	static const struct model_observer observer = { .event = on_event };
	struct dump dump = { .replay = replay, .sink = sink, .gate = gate };
	int err = replay__load_stacks(replay);

	if (!err)
		err = replay__select(replay);
	for (unsigned int type = 0; !err && type < EV_TYPES; type++) {
		const struct event_desc *desc = event_desc__find(type);

		if (desc)
			err = shape__init(&dump.shapes[type], desc);
	}
	if (!err)
		err = sink__begin(sink, &table);
	if (!err)
		err = replay__run(replay, &observer, &dump) ?: sink__end(sink);
	for (unsigned int type = 0; type < EV_TYPES; type++)
		shape__clear(&dump.shapes[type]);
	frame_cells__clear(&dump.frames);
	return err;
}
