/* A profile as pprof reads it: a gzipped message of proto/profile.proto in google/pprof. */
#include <errno.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/util.h"
#include "output/export.h"
#include "output/protobuf.h"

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
	MAPPING_FILENAME = 5,
	MAPPING_BUILD_ID = 6,
	MAPPING_HAS_FUNCTIONS = 7,

	LOCATION_ID = 1,
	LOCATION_MAPPING_ID = 2,
	LOCATION_LINE = 4,
	LINE_FUNCTION_ID = 1,
	LINE_LINE = 2,

	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILENAME = 4,
};

/* A frame's number is the id of both its location and its function. */
struct encoder {
	const struct replay *replay;
	struct strbuf out;     /* messages */
	struct strbuf strings; /* the table that they refer to */
	struct interner string_places;
	uint32_t string_count;
	struct hashmap frames;	 /* that have been written */
	struct hashmap mappings; /* ids by the place of the file's name */
	struct frame_list path;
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

static uint32_t mapping_of(struct encoder *encoder, const struct frame *frame)
{
	const struct names *names = encoder->replay->names;
	const char *file = frame->flags & FRAME_KERNEL ?
				   KERNEL_IMAGE :
				   names__find(names, NAME_BINARY, frame->binary);
	const uint32_t place = string_place(encoder, file);
	uint32_t id = hashmap__find_number(&encoder->mappings, place);
	size_t begun;

	if (id || !place)
		return id;
	id = (uint32_t)encoder->mappings.count + 1;
	encoder->err = encoder->err ?: hashmap__set_number(&encoder->mappings, place, id);
	begun = protobuf__begin(&encoder->out, FIELD_MAPPING);
	protobuf__number(&encoder->out, MAPPING_ID, id);
	protobuf__number(&encoder->out, MAPPING_FILENAME, place);
	add_string(encoder, MAPPING_BUILD_ID, names__find(names, NAME_BUILD_ID, frame->binary));
	/* Or pprof would look for the file, to name the frames itself. */
	protobuf__number(&encoder->out, MAPPING_HAS_FUNCTIONS, true);
	protobuf__end(&encoder->out, begun);
	return id;
}

static void add_frame(struct encoder *encoder, uint32_t number)
{
	const struct frame *frame = stack_table__frame(encoder->replay->stacks, number);
	const uint32_t mapping = mapping_of(encoder, frame);
	struct strbuf *out = &encoder->out;
	size_t begun = protobuf__begin(out, FIELD_FUNCTION), line;

	protobuf__number(out, FUNCTION_ID, number);
	add_string(encoder, FUNCTION_NAME, frame->function);
	add_string(encoder, FUNCTION_FILENAME, frame->source);
	protobuf__end(out, begun);

	begun = protobuf__begin(out, FIELD_LOCATION);
	protobuf__number(out, LOCATION_ID, number);
	protobuf__number(out, LOCATION_MAPPING_ID, mapping);
	line = protobuf__begin(out, LOCATION_LINE);
	protobuf__number(out, LINE_FUNCTION_ID, number);
	protobuf__number(out, LINE_LINE, frame->line);
	protobuf__end(out, line);
	protobuf__end(out, begun);
	encoder->err = encoder->err ?: hashmap__set_number(&encoder->frames, number, true);
}

static int add_sample(struct encoder *encoder, const struct profile_row *row)
{
	const int err = stack_table__unfold(encoder->replay->stacks, row->path, &encoder->path);
	struct strbuf *out = &encoder->out;
	size_t sample, begun;

	if (err)
		return err;
	vec__for_each(&encoder->path.numbers, number) {
		if (!hashmap__find(&encoder->frames, *number))
			add_frame(encoder, *number);
	}
	sample = protobuf__begin(out, FIELD_SAMPLE);
	begun = protobuf__begin(out, SAMPLE_LOCATION_ID);
	for (size_t i = encoder->path.numbers.count; i--;)
		protobuf__varint(out, encoder->path.numbers.items[i]);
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
	int err = 0;

	protobuf__string(&encoder->strings, FIELD_STRING_TABLE, "");
	add_sample_type(encoder, "events", "count");
	add_sample_type(encoder, types[view], "nanoseconds");
	if (replay->info->wall_ns)
		protobuf__number(&encoder->out, FIELD_TIME_NANOS,
				 replay->info->wall_ns + replay->from_ns - replay->info->start_ns);
	protobuf__number(&encoder->out, FIELD_DURATION_NANOS, replay->to_ns - replay->from_ns);
	vec__for_each(&profile->rows, row)
		err = err ?: add_sample(encoder, row);
	if (!encoder->strings.err)
		strbuf__add(&encoder->out, encoder->strings.data, encoder->strings.size);
	return err ?: encoder->err ?: encoder->strings.err ?: encoder->out.err;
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
	struct profile profile;
	int err = profile__collect(&profile, job->replay, export_view__profile(job->view));

	err = err ?: encode(&encoder, &profile, job->view) ?: write_gzipped(job, &encoder.out);
	profile__clear(&profile);
	strbuf__free(&encoder.out);
	strbuf__free(&encoder.strings);
	interner__clear(&encoder.string_places);
	hashmap__clear(&encoder.frames, NULL);
	hashmap__clear(&encoder.mappings, NULL);
	vec__free(&encoder.path.numbers);
	return err;
}
