/* The layouts are those of runtime/symtab.go and runtime/runtime2.go, for words of 64 bits. */
#include "symbols/go/pclntab.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hashmap.h"
#include "base/util.h"

#define STRING_MAX (64 * KIB)
#define HEIGHT_MAX GIB /* the limit of a whole stack */
#define VARINT_MAX 5   /* bytes */

#define FLAG_SPWRITE	 (1 << 1)
#define PCDATA_INLINED	 2 /* which of a function's tables gives the index in its inline tree */
#define FUNCDATA_INLINED 3 /* and which of its data is that tree */

/* They follow the header in this order. */
enum part {
	PART_NAMES,
	PART_UNITS, /* for each file of each compilation unit, where its path is */
	PART_PATHS,
	PART_VALUES, /* tables from an address to a value */
	PART_FUNCTIONS,
	PARTS,
};

struct header {
	uint32_t magic;
	uint8_t zeros[2];
	uint8_t quantum; /* the least size of an instruction */
	uint8_t word_size;
	uint64_t function_count, file_count;
	uint64_t unused;
	uint64_t starts[PARTS];
};

/* PART_FUNCTIONS begins with these, and one more for the end of the last function. */
struct entry {
	uint32_t start;
	uint32_t record;
};

/* A function's record is a head, a tail, the offsets of its tables and those of its data. */
struct record_head {
	uint32_t start, name;
	uint32_t unused[2];
	uint32_t heights, files, lines;
	uint32_t table_count;
	uint32_t unit;
};

struct record_tail {
	uint8_t id, flags, unused, data_count;
};

struct record {
	struct record_head head;
	struct record_tail tail;
	uint64_t tables; /* where their offsets are */
	uint32_t room;	 /* up to the next function */
};

static const struct layout {
	uint32_t magic;
	uint8_t tail_at;
	/* Of an entry in an inline tree. */
	uint8_t call_size, call_id_at, call_name_at, call_parent_at;
} layouts[] = {
	{ 0xfffffff0, 36, 20, 2, 12, 16 }, /* Go 1.18 */
	{ 0xfffffff1, 40, 16, 0, 4, 8 },   /* Go 1.20 */
};

struct pclntab {
	struct pclntab_source source;
	const struct layout *layout;
	struct go_bytes parts[PARTS];
	uint32_t count;
	uint8_t quantum;
	uint8_t wrapper_id;	    /* or 0 */
	struct hashmap short_names; /* by the offset of the full one */
};

static bool read_bytes(struct go_bytes bytes, uint64_t at, void *to, size_t size)
{
	if (at > bytes.size || bytes.size - at < size)
		return false;
	memcpy(to, bytes.at + at, size);
	return true;
}

/* An offset into the middle of a string is damage. */
static const char *string_at(struct go_bytes strings, uint32_t at)
{
	if (at >= strings.size || !strings.at[at] || (at && strings.at[at - 1]) ||
	    !memchr(strings.at + at, '\0', MIN(strings.size - at, STRING_MAX)))
		return NULL;
	return (const char *)strings.at + at;
}

/* A generic function's arguments are the compiler's shapes, for which a traceback prints dots. */
static const char *name_at(struct pclntab *table, uint32_t at)
{
	const char *name = string_at(table->parts[PART_NAMES], at);
	const char *open = name ? strchr(name, '[') : NULL;
	const char *close = open ? strrchr(open, ']') : NULL;
	char *made;

	if (!close)
		return name;
	made = hashmap__find(&table->short_names, at);
	if (made)
		return made;
	if (asprintf(&made, "%.*s[...%s", (int)(open - name), name, close) < 0)
		return name;
	if (!hashmap__set(&table->short_names, at, made))
		return made;
	free(made);
	return name;
}

static struct entry entry_at(const struct pclntab *table, uint32_t index)
{
	struct entry entry = { 0 };

	/* The last may lack its second half. */
	read_bytes(table->parts[PART_FUNCTIONS], (uint64_t)index * sizeof(entry), &entry,
		   index < table->count ? sizeof(entry) : sizeof(entry.start));
	return entry;
}

static bool read_record(const struct pclntab *table, uint32_t index, struct record *record)
{
	const struct go_bytes functions = table->parts[PART_FUNCTIONS];
	const struct entry entry = entry_at(table, index);
	const uint64_t tail_at = (uint64_t)entry.record + table->layout->tail_at;

	record->tables = tail_at + sizeof(record->tail);
	record->room = entry_at(table, index + 1).start - entry.start;
	return read_bytes(functions, entry.record, &record->head, sizeof(record->head)) &&
	       read_bytes(functions, tail_at, &record->tail, sizeof(record->tail)) &&
	       record->head.start == entry.start;
}

static bool read_varint(struct go_bytes bytes, uint64_t *at, uint32_t *value)
{
	*value = 0;
	for (unsigned int i = 0; i < VARINT_MAX && *at < bytes.size; i++) {
		const uint8_t byte = bytes.at[(*at)++];

		*value |= (uint32_t)(byte & 0x7f) << 7 * i;
		if (!(byte & 0x80))
			return true;
	}
	return false;
}

/*
 * A table of values is a row of pairs: a change of the value, which begins as -1, and for how much
 * code it then holds. Gives the value at an offset in the function, or -1. Returns how much code
 * the table covers, or 0 if it is damaged anywhere: an error would shift all that follows it.
 */
static uint32_t decode(const struct pclntab *table, const struct record *record, uint32_t start,
		       uint64_t offset, int32_t *found)
{
	const struct go_bytes values = table->parts[PART_VALUES];
	uint32_t value = UINT32_MAX, at_offset = UINT32_MAX, change, length;
	uint64_t at = start, covered = 0;

	*found = -1;
	while (start && read_varint(values, &at, &change)) {
		if (!change && covered) {
			*found = (int32_t)at_offset;
			return (uint32_t)covered;
		}
		if (!read_varint(values, &at, &length) || !length)
			break;
		value += -(change & 1) ^ change >> 1;
		if (offset - covered < (uint64_t)length * table->quantum)
			at_offset = value;
		covered += (uint64_t)length * table->quantum;
		if (covered > record->room)
			break;
	}
	return 0;
}

/* Checks the order on which a search relies. Wrappers have the last id, whatever the release. */
static bool survey(struct pclntab *table)
{
	for (uint32_t i = 0; i < table->count; i++) {
		struct record record;

		if (entry_at(table, i).start > entry_at(table, i + 1).start)
			return false;
		if (read_record(table, i, &record))
			table->wrapper_id = MAX(table->wrapper_id, record.tail.id);
	}
	return table->source.text <= table->source.text_end &&
	       entry_at(table, table->count).start <= table->source.text_end - table->source.text;
}

static int read_header(struct pclntab *table)
{
	const struct go_bytes all = table->source.table;
	struct header header;

	if (!read_bytes(all, 0, &header, sizeof(header)))
		return -EBADMSG;
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		if (header.magic == layouts[i].magic)
			table->layout = &layouts[i];
	}
	if (!table->layout || header.word_size != sizeof(uint64_t))
		return -ENOTSUP;
	for (enum part part = 0; part < PARTS; part++) {
		const uint64_t start = header.starts[part];
		const uint64_t end = part + 1 < PARTS ? header.starts[part + 1] : all.size;

		if (start < sizeof(header) || start > end || end > all.size)
			return -EBADMSG;
		table->parts[part] = (struct go_bytes){ all.at + start, end - start };
	}
	if (!header.quantum || !header.function_count ||
	    header.function_count >=
		    MIN(table->parts[PART_FUNCTIONS].size, UINT32_MAX) / sizeof(struct entry))
		return -EBADMSG;
	table->quantum = header.quantum;
	table->count = (uint32_t)header.function_count;
	return survey(table) ? 0 : -EBADMSG;
}

int pclntab__new(const struct pclntab_source *source, struct pclntab **table)
{
	struct pclntab made = { *source };
	const int err = read_header(&made);

	if (err)
		return err;
	*table = malloc(sizeof(made));
	if (!*table)
		return -ENOMEM;
	**table = made;
	return 0;
}

void pclntab__delete(struct pclntab *table)
{
	if (table)
		hashmap__clear(&table->short_names, free);
	free(table);
}

unsigned int pclntab__release(const struct pclntab *table)
{
	return table->source.release;
}

uint32_t pclntab__count(const struct pclntab *table)
{
	return table->count;
}

/* Its heights end where its code does, before the padding. A function of C has none. */
bool pclntab__function_at(struct pclntab *table, uint32_t index, struct go_function *function)
{
	struct record record;
	uint32_t size;
	int32_t height;

	if (index >= table->count || !read_record(table, index, &record))
		return false;
	size = decode(table, &record, record.head.heights, 0, &height);
	if (!size || height)
		return false;
	*function = (struct go_function){
		.name = name_at(table, record.head.name),
		.start = table->source.text + record.head.start,
		.end = table->source.text + record.head.start + size,
		.index = index,
		.writes_sp = record.tail.flags & FLAG_SPWRITE,
	};
	return function->name;
}

bool pclntab__find(struct pclntab *table, uint64_t address, struct go_function *function)
{
	const uint64_t offset = address - table->source.text;
	uint32_t low = 0, high = table->count;

	if (offset < entry_at(table, low).start || offset >= entry_at(table, high).start)
		return false;
	while (high - low > 1) {
		const uint32_t middle = low + (high - low) / 2;

		if (entry_at(table, middle).start <= offset)
			low = middle;
		else
			high = middle;
	}
	return pclntab__function_at(table, low, function) && address < function->end;
}

int32_t pclntab__height(const struct pclntab *table, const struct go_function *function,
			uint64_t address)
{
	struct record record;
	int32_t height = -1;

	if (read_record(table, function->index, &record))
		decode(table, &record, record.head.heights, address - function->start, &height);
	return (uint32_t)height < HEIGHT_MAX && height % (int)sizeof(uint64_t) == 0 ? height : -1;
}

static struct location source_at(const struct pclntab *table, const struct record *record,
				 uint64_t offset)
{
	struct location location = { .start = table->source.text + record->head.start };
	int32_t file, line;
	uint32_t path;

	decode(table, record, record->head.files, offset, &file);
	decode(table, record, record->head.lines, offset, &line);
	if (file >= 0 && line > 0 &&
	    read_bytes(table->parts[PART_UNITS],
		       ((uint64_t)record->head.unit + (uint32_t)file) * sizeof(path), &path,
		       sizeof(path)))
		location.source = string_at(table->parts[PART_PATHS], path);
	location.line = location.source ? (uint32_t)line : 0;
	return location;
}

/* The nth of the offsets that follow a record. */
static bool read_offset(const struct pclntab *table, const struct record *record, uint64_t index,
			uint32_t *offset)
{
	return read_bytes(table->parts[PART_FUNCTIONS], record->tables + index * sizeof(*offset),
			  offset, sizeof(*offset));
}

/* Gives the index of the call that is inlined at an offset, or -1. Returns false for damage. */
static bool find_inlined(const struct pclntab *table, const struct record *record, uint64_t offset,
			 int32_t *index)
{
	uint32_t start = 0;

	*index = -1;
	if (record->head.table_count > PCDATA_INLINED &&
	    !read_offset(table, record, PCDATA_INLINED, &start))
		return false;
	return !start || (offset < decode(table, record, start, offset, index) && *index >= -1);
}

struct inlined_call {
	const char *name;
	uint32_t parent; /* an offset in the function that has the caller's file and line */
	uint8_t id;
};

static bool read_inlined(struct pclntab *table, const struct record *record, int32_t index,
			 struct inlined_call *call)
{
	const struct go_bytes data = table->source.funcdata;
	const struct layout *layout = table->layout;
	uint32_t tree, name;
	uint64_t at;

	if (record->tail.data_count <= FUNCDATA_INLINED ||
	    !read_offset(table, record, (uint64_t)record->head.table_count + FUNCDATA_INLINED,
			 &tree))
		return false;
	at = tree + (uint64_t)index * layout->call_size;
	if (!read_bytes(data, at + layout->call_id_at, &call->id, sizeof(call->id)) ||
	    !read_bytes(data, at + layout->call_name_at, &name, sizeof(name)) ||
	    !read_bytes(data, at + layout->call_parent_at, &call->parent, sizeof(call->parent)))
		return false;
	call->name = name_at(table, name);
	return call->name && call->parent < record->room;
}

/* The frames at one place, from the innermost outwards. */
struct frame_row {
	struct location *locations;
	unsigned int count, room;
	bool is_caller; /* the next one is */
};

/* Without room for all, the last place goes to the outermost. */
static void add_frame(const struct pclntab *table, const struct record *record, uint64_t offset,
		      const struct inlined_call *call, struct frame_row *row)
{
	const bool hidden = row->is_caller && call->id && call->id == table->wrapper_id;

	row->is_caller = true;
	row->count = MIN(row->count + 1, row->room);
	row->locations[row->count - 1] = source_at(table, record, offset);
	row->locations[row->count - 1].function = call->name;
	row->locations[row->count - 1].managed = true;
	row->locations[row->count - 1].wrapper = hidden;
}

static bool add_frames(struct pclntab *table, const struct go_function *function, uint64_t offset,
		       struct frame_row *row)
{
	struct inlined_call call;
	struct record record;
	int32_t index;

	if (!read_record(table, function->index, &record))
		return false;
	/* A caller comes before its callees in the tree, which bounds this loop. */
	for (int32_t callee = UINT16_MAX;; callee = index) {
		if (!find_inlined(table, &record, offset, &index) || index >= callee)
			return false;
		if (index < 0)
			break;
		if (!read_inlined(table, &record, index, &call))
			return false;
		add_frame(table, &record, offset, &call, row);
		offset = call.parent;
	}
	call = (struct inlined_call){ function->name, .id = record.tail.id };
	add_frame(table, &record, offset, &call, row);
	return true;
}

unsigned int pclntab__frames(struct pclntab *table, const struct go_function *function,
			     struct go_place place, struct location *locations, unsigned int room)
{
	struct frame_row row = { locations, .room = room, .is_caller = place.is_call };

	if (!room || add_frames(table, function, place.address - function->start, &row))
		return row.count;
	/* The line might be that of an inlined function. */
	locations[0] = (struct location){ function->name, function->start };
	return 1;
}
