/* A profile as pprof reads it: a gzipped message of proto/profile.proto in google/pprof. */
#include <errno.h>
#include <fnmatch.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/util.h"
#include "export/export.h"
#include "export/protobuf.h"
#include "query/located_stacks.h"

#define GZIP_WINDOW  (MAX_WBITS + 16) /* asks for gzip's header in place of zlib's */
#define GZIP_MEMORY  8
#define KERNEL_IMAGE "[kernel.kallsyms]"

enum {
	FIELD_SAMPLE_TYPE = 1,
	FIELD_SAMPLE = 2,
	FIELD_MAPPING = 3,
	FIELD_LOCATION = 4,
	FIELD_FUNCTION = 5,
	FIELD_STRING_TABLE = 6,
	FIELD_TIME_NANOS = 9,
	FIELD_DURATION_NANOS = 10,

	TYPE_TYPE = 1,
	TYPE_UNIT = 2,

	SAMPLE_LOCATION_ID = 1,
	SAMPLE_VALUE = 2,
	SAMPLE_LABEL = 3,
	LABEL_KEY = 1,
	LABEL_STR = 2,

	MAPPING_ID = 1,
	MAPPING_MEMORY_LIMIT = 3,
	MAPPING_FILENAME = 5,
	MAPPING_BUILD_ID = 6,
	MAPPING_HAS_FUNCTIONS = 7,

	LOCATION_ID = 1,
	LOCATION_MAPPING_ID = 2,
	LOCATION_ADDRESS = 3,
	LOCATION_LINE = 4,
	LINE_FUNCTION_ID = 1,
	LINE_LINE = 2,

	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILENAME = 4,
};

struct encoder {
	const struct replay *replay;
	struct strbuf out;     /* messages */
	struct strbuf strings; /* the table that they refer to */
	struct interner string_places;
	uint32_t string_count;
	/* From what each is to its id, once it has been written. */
	struct interner mappings, functions, locations;
	uint32_t mapping_count, function_count, location_count;
	struct frame_list path;
	VEC(uint32_t) sample; /* its locations, innermost first */
	int err;
};

static uint32_t string_place(struct encoder *encoder, const char *text)
{
	struct interned *entry;

	if (!text || !*text)
		return 0;
	entry = interner__obtain(&encoder->string_places, text, strlen(text));
	if (!entry) {
		encoder->err = -ENOMEM;
		return 0;
	}
	if (!entry->number) {
		entry->number = ++encoder->string_count;
		protobuf__string(&encoder->strings, FIELD_STRING_TABLE, text);
	}
	return entry->number;
}

static void add_string(struct encoder *encoder, unsigned int field, const char *text)
{
	protobuf__number(&encoder->out, field, string_place(encoder, text));
}

static void add_sample_type(struct encoder *encoder, const char *type, const char *unit)
{
	const size_t begun = protobuf__begin(&encoder->out, FIELD_SAMPLE_TYPE);

	add_string(encoder, TYPE_TYPE, type);
	add_string(encoder, TYPE_UNIT, unit);
	protobuf__end(&encoder->out, begun);
}

/* Returns whether the id is new, and its message is yet to be written. */
static bool obtain_id(struct encoder *encoder, struct interned *entry, uint32_t *count,
		      uint32_t *id)
{
	const bool is_new = entry && !entry->number;

	if (!entry)
		encoder->err = -ENOMEM;
	if (is_new)
		entry->number = ++*count;
	*id = entry ? entry->number : 0;
	return is_new;
}

/*
 * A mapping stands for a build, and not for a place in some process. One that spans all addresses
 * tells pprof that they are the file's own already, as objdump and addr2line take them.
 */
static uint32_t mapping_of(struct encoder *encoder, const struct frame *frame)
{
	const struct names *names = encoder->replay->names;
	const char *file = frame->flags & FRAME_KERNEL ?
				   KERNEL_IMAGE :
				   names__find(names, NAME_BINARY, frame->binary);
	/* pprof merges the mappings of one path, unless their build ids differ. */
	const char *build = names__find(names, NAME_BUILD_ID, frame->binary) ?:
				    names__find(names, NAME_STAMP, frame->binary);
	const uint32_t key[] = { string_place(encoder, file), string_place(encoder, build) };
	uint32_t id = 0;
	size_t begun;

	if (!key[0] || !obtain_id(encoder, interner__obtain(&encoder->mappings, key, sizeof(key)),
				  &encoder->mapping_count, &id))
		return id;
	begun = protobuf__begin(&encoder->out, FIELD_MAPPING);
	protobuf__number(&encoder->out, MAPPING_ID, id);
	protobuf__number(&encoder->out, MAPPING_MEMORY_LIMIT, UINT64_MAX);
	protobuf__number(&encoder->out, MAPPING_FILENAME, key[0]);
	protobuf__number(&encoder->out, MAPPING_BUILD_ID, key[1]);
	/* Or pprof would look for the file, to name the frames itself. */
	protobuf__number(&encoder->out, MAPPING_HAS_FUNCTIONS, true);
	protobuf__end(&encoder->out, begun);
	return id;
}

/* Goes by the name, as pprof does when it looks for the main binary. */
static bool is_program(const char *path)
{
	return path && path[0] != '[' && fnmatch("*.so", path, 0) &&
	       fnmatch("*.so[._][0-9]*", path, 0);
}

struct binary_time {
	uint64_t ns;
	const struct profile_row *last_row; /* that has been counted */
};

/* pprof takes the first mapping for the main binary: here the program under the most time. */
static int add_main_mapping(struct encoder *encoder, const struct profile *profile)
{
	struct hashmap times = { 0 };
	struct frame heaviest = { 0 };
	uint64_t most_ns = 0;
	int err = 0;

	vec__for_each(&profile->rows, row) {
		for (const struct call_path *path = stack_table__path(profile->table, row->path);
		     !err && path; path = stack_table__path(profile->table, path->caller)) {
			const uint32_t binary =
				stack_table__frame(profile->table, path->frame)->binary;
			struct binary_time *time = hashmap__obtain(&times, binary, sizeof(*time));

			err = time ? 0 : -ENOMEM;
			if (err || time->last_row == row)
				continue;
			*time = (struct binary_time){ time->ns + row->total_ns, row };
			if (time->ns > most_ns &&
			    is_program(names__find(encoder->replay->names, NAME_BINARY, binary))) {
				most_ns = time->ns;
				heaviest.binary = binary;
			}
		}
	}
	hashmap__clear(&times, free);
	mapping_of(encoder, &heaviest);
	return err;
}

static uint32_t function_of(struct encoder *encoder, const struct frame *frame)
{
	const uint32_t key[] = { string_place(encoder, frame->function),
				 string_place(encoder, frame->source) };
	uint32_t id;
	size_t begun;

	if (!obtain_id(encoder, interner__obtain(&encoder->functions, key, sizeof(key)),
		       &encoder->function_count, &id))
		return id;
	begun = protobuf__begin(&encoder->out, FIELD_FUNCTION);
	protobuf__number(&encoder->out, FUNCTION_ID, id);
	protobuf__number(&encoder->out, FUNCTION_NAME, key[0]);
	protobuf__number(&encoder->out, FUNCTION_FILENAME, key[1]);
	protobuf__end(&encoder->out, begun);
	return id;
}

/* A location is a frame and those that are inlined in it. They come outermost first. */
static uint32_t location_of(struct encoder *encoder, const uint32_t *numbers, size_t count)
{
	const struct stack_table *table = encoder->replay->stacks;
	const struct frame *holder = stack_table__frame(table, numbers[0]);
	struct strbuf *out = &encoder->out;
	uint32_t id, mapping;
	size_t begun;

	if (!obtain_id(encoder,
		       interner__obtain(&encoder->locations, numbers, count * sizeof(*numbers)),
		       &encoder->location_count, &id))
		return id;
	/* What it refers to cannot be written in the midst of it. */
	mapping = mapping_of(encoder, holder);
	for (size_t i = 0; i < count; i++)
		function_of(encoder, stack_table__frame(table, numbers[i]));

	begun = protobuf__begin(out, FIELD_LOCATION);
	protobuf__number(out, LOCATION_ID, id);
	protobuf__number(out, LOCATION_MAPPING_ID, mapping);
	protobuf__number(out, LOCATION_ADDRESS, holder->address);
	while (!encoder->err && count--) {
		const struct frame *frame = stack_table__frame(table, numbers[count]);
		const size_t line = protobuf__begin(out, LOCATION_LINE);

		protobuf__number(out, LINE_FUNCTION_ID, function_of(encoder, frame));
		protobuf__number(out, LINE_LINE, frame->line);
		protobuf__end(out, line);
	}
	protobuf__end(out, begun);
	return id;
}

/* The function that holds an inlined one may be a runtime's own, and not be shown. */
static bool is_inlined_in(const struct frame *frame, const struct frame *caller)
{
	return frame->flags & FRAME_INLINED && frame->binary == caller->binary &&
	       frame->address == caller->address;
}

static int find_locations(struct encoder *encoder, uint32_t path)
{
	const struct stack_table *table = encoder->replay->stacks;
	int err = stack_table__unfold(table, path, &encoder->path);
	const uint32_t *numbers = encoder->path.numbers.items;
	size_t end = encoder->path.numbers.count;

	encoder->sample.count = 0;
	for (size_t i = end; !err && i-- > 0;) {
		if (i && is_inlined_in(stack_table__frame(table, numbers[i]),
				       stack_table__frame(table, numbers[i - 1])))
			continue;
		err = vec__push(&encoder->sample, location_of(encoder, &numbers[i], end - i));
		end = i;
	}
	return err;
}

static int add_sample(struct encoder *encoder, const struct profile_row *row)
{
	const int err = find_locations(encoder, row->path);
	struct strbuf *out = &encoder->out;
	size_t sample, begun;

	if (err)
		return err;
	sample = protobuf__begin(out, FIELD_SAMPLE);
	begun = protobuf__begin(out, SAMPLE_LOCATION_ID);
	vec__for_each(&encoder->sample, id)
		protobuf__varint(out, *id);
	protobuf__end(out, begun);
	protobuf__number(out, SAMPLE_VALUE, row->count);
	protobuf__number(out, SAMPLE_VALUE, row->total_ns);
	if (row->comm && *row->comm) {
		begun = protobuf__begin(out, SAMPLE_LABEL);
		add_string(encoder, LABEL_KEY, "thread");
		add_string(encoder, LABEL_STR, row->comm);
		protobuf__end(out, begun);
	}
	protobuf__end(out, sample);
	return encoder->err;
}

static int encode(struct encoder *encoder, const struct profile *profile, enum export_view view)
{
	static const char *const types[VIEWS] = {
		[VIEW_WALL] = "wall",
		[VIEW_ON_CPU] = "cpu",
		[VIEW_OFF_CPU] = "off_cpu",
		[VIEW_CALLS] = "calls",
	};
	const struct replay *replay = encoder->replay;
	int err;

	protobuf__string(&encoder->strings, FIELD_STRING_TABLE, "");
	add_sample_type(encoder, "events", "count");
	add_sample_type(encoder, types[view], "nanoseconds");
	if (replay->info->wall_ns && replay->info->wall_ns != INFO_UNKNOWN)
		protobuf__number(&encoder->out, FIELD_TIME_NANOS,
				 replay->info->wall_ns + replay->from_ns - replay->info->start_ns);
	protobuf__number(&encoder->out, FIELD_DURATION_NANOS, replay->to_ns - replay->from_ns);
	err = add_main_mapping(encoder, profile);
	vec__for_each(&profile->rows, row) {
		if (!err)
			err = add_sample(encoder, row);
	}
	if (!encoder->strings.err)
		strbuf__add(&encoder->out, encoder->strings.data, encoder->strings.size);
	if (!err)
		err = encoder->err;
	if (!err)
		err = encoder->strings.err;
	if (err)
		return err;
	return encoder->out.err;
}

static int write_gzipped(const struct export_job *job, const struct strbuf *message)
{
	z_stream stream = { .next_in = (const Bytef *)message->data,
			    .avail_in = (uInt)message->size };
	Bytef block[16 * KIB];
	int err = 0;

	if (message->size > INT32_MAX)
		return log_error(-EFBIG, "the profile is too large for pprof. Use --from and --to");
	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return -ENOMEM;
	for (int status = Z_OK; !err && status == Z_OK;) {
		stream.next_out = block;
		stream.avail_out = sizeof(block);
		status = deflate(&stream, Z_FINISH);
		err = export_job__write(job, block, sizeof(block) - stream.avail_out);
	}
	deflateEnd(&stream);
	return err;
}

int export_pprof(const struct export_job *job)
{
	struct encoder encoder = { job->replay };
	struct located_stacks located = { 0 };
	struct profile profile = { 0 };
	int err = job->view == VIEW_CALLS ? 0 : located_stacks__begin(&located, job->replay);

	if (!err)
		err = profile__collect(&profile, job->replay, export_view__profile(job->view));
	located_stacks__clear(&located);
	if (!err)
		err = encode(&encoder, &profile, job->view);
	if (!err)
		err = write_gzipped(job, &encoder.out);
	profile__clear(&profile);
	strbuf__free(&encoder.out);
	strbuf__free(&encoder.strings);
	interner__clear(&encoder.string_places);
	interner__clear(&encoder.mappings);
	interner__clear(&encoder.functions);
	interner__clear(&encoder.locations);
	vec__free(&encoder.sample);
	vec__free(&encoder.path.numbers);
	return err;
}
