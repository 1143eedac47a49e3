#include "import/perf_data/file.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <zstd.h>

#include "base/log.h"
#include "base/strbuf.h"
#include "base/util.h"

#define WORD		   sizeof(uint64_t)
#define RECORD_HEADER_SIZE sizeof(struct perf_event_header)
#define PIPE_HEADER_SIZE   16
#define FILE_HEADER_SIZE   104
#define FEATURES	   64 /* of the 256 that the header has room for */
#define SECTION_MAX	   (256 * MIB)
#define IDS_MAX		   (16 * MIB) /* of all events together */
#define INFLATED_STEP	   (256 * KIB)

/* Positive, and no error yet: a file may have lost only its end. */
#define CUT_SHORT 1

#define FEATURE_BIT(name) (UINT64_C(1) << FEATURE_##name)
#define FEATURES_OF_USE                                                                            \
	(FEATURE_BIT(TRACING_DATA) | FEATURE_BIT(BUILD_IDS) | FEATURE_BIT(HOST) |                  \
	 FEATURE_BIT(RELEASE) | FEATURE_BIT(ARCH) | FEATURE_BIT(CPUS) | FEATURE_BIT(EVENT_NAMES) | \
	 FEATURE_BIT(COMMAND_LINE) | FEATURE_BIT(DIRECTORY) | FEATURE_BIT(CLOCK))

struct section {
	uint64_t offset, size;
};

struct perf_file {
	struct lines *input;
	struct perf_events *events;
	const struct perf_visitor *visitor;
	void *ctx;
	bool is_big_endian;
	uint64_t left; /* of the records */
	struct strbuf loaded;
	ZSTD_DStream *inflater;
	struct strbuf
		inflated; /* the start of a record that the next compressed one goes on with */
};

int perf_file__refuse(const struct lines *input, const char *damage)
{
	return log_error(-EBADMSG, "%s is damaged: %s", lines__name(input), damage);
}

static int take(struct perf_file *file, size_t size, struct bytes *bytes)
{
	int err;

	*bytes = (struct bytes){ .is_big_endian = file->is_big_endian };
	err = lines__take(file->input, size, &bytes->left);
	file->left -= MIN(file->left, slice__size(bytes->left));
	return err ?: slice__size(bytes->left) < size ? CUT_SHORT : 0;
}

/* Memory grows with what is there, and not with what the size claims. */
static int load(struct perf_file *file, uint64_t size, struct strbuf *into, struct bytes *bytes)
{
	int err = size > SECTION_MAX ?
			  perf_file__refuse(file->input, "a table is larger than 256 MiB") :
			  0;

	into->size = 0;
	strbuf__reserve(into, 1);
	while (!err && !into->err && into->size < size) {
		err = take(file, MIN(size - into->size, LINES_BLOCK_MAX), bytes);
		strbuf__add(into, bytes->left.start, slice__size(bytes->left));
	}
	if (err || into->err)
		return into->err ?: err;
	*bytes = (struct bytes){ { into->data, into->data + into->size }, file->is_big_endian };
	return 0;
}

static int seek(struct perf_file *file, uint64_t offset)
{
	if (lines__seek(file->input, offset))
		return 0;
	if (lines__is_file(file->input))
		return perf_file__refuse(file->input, "a table lies outside the file");
	return log_error(
		-ESPIPE,
		"%s has its tables at its end, and so cannot come through a pipe. Name the file, or record with -o -",
		lines__name(file->input));
}

static int load_section(struct perf_file *file, struct section section, struct strbuf *into,
			struct bytes *bytes)
{
	return seek(file, section.offset) ?: load(file, section.size, into, bytes);
}

static struct section take_section(struct bytes *bytes)
{
	const uint64_t offset = bytes__u64(bytes);

	return (struct section){ offset, bytes__u64(bytes) };
}

static int add_event(struct perf_file *file, struct bytes attr, struct bytes ids)
{
	const int err = perf_events__add(file->events, attr) ?:
				perf_events__add_ids(file->events, ids);

	if (err == -E2BIG)
		return log_error(err, "%s has more than %d events", lines__name(file->input),
				 PERF_EVENTS_MAX);
	return err;
}

/* Each attr is followed by where its ids are. */
static int read_events(struct perf_file *file, struct section table, uint64_t each)
{
	struct strbuf kept = { 0 };
	struct bytes attrs, ids;
	uint64_t id_bytes = 0;
	int err = load_section(file, table, &kept, &attrs);

	while (!err && !slice__is_empty(attrs.left)) {
		const struct bytes attr = bytes__take(&attrs, each - sizeof(struct section));
		const struct section where = take_section(&attrs);

		id_bytes += MIN(where.size, SECTION_MAX);
		if (attrs.is_short || id_bytes > IDS_MAX * WORD)
			err = perf_file__refuse(file->input, "its table of events does not add up");
		else
			err = load_section(file, where, &file->loaded, &ids) ?:
				      add_event(file, attr, ids);
	}
	strbuf__free(&kept);
	return err == CUT_SHORT ? perf_file__refuse(file->input, "it ends within its header") : err;
}

static int read_features(struct perf_file *file, uint64_t offset, uint64_t present)
{
	struct section sections[FEATURES] = { 0 };
	struct bytes bytes;
	int err = seek(file, offset) ?:
			  take(file, (size_t)__builtin_popcountll(present) * sizeof(*sections),
			       &bytes);

	for (unsigned int i = 0; !err && i < FEATURES; i++) {
		if (present >> i & 1)
			sections[i] = take_section(&bytes);
	}
	for (unsigned int i = 0; !err && i < FEATURES; i++) {
		if ((present & FEATURES_OF_USE) >> i & 1)
			err = load_section(file, sections[i], &file->loaded, &bytes) ?:
				      file->visitor->feature(file->ctx, i, bytes);
	}
	return err;
}

static uint16_t take_header(struct bytes *bytes, struct perf_record *record)
{
	record->type = bytes__u32(bytes);
	record->misc = bytes__u16(bytes);
	return bytes__u16(bytes);
}

bool perf_record__take(struct bytes *records, struct perf_record *record)
{
	struct bytes rest = *records;
	const uint16_t size = take_header(&rest, record);

	record->body = bytes__take(&rest, size - RECORD_HEADER_SIZE);
	if (!rest.is_short)
		*records = rest;
	return !rest.is_short;
}

static int visit_inflated(struct perf_file *file)
{
	struct strbuf *inflated = &file->inflated;
	struct bytes records = { { inflated->data, inflated->data + inflated->size },
				 file->is_big_endian };
	struct perf_record record;
	int err = 0;

	while (!err && perf_record__take(&records, &record))
		err = file->visitor->record(file->ctx, record);
	inflated->size = slice__size(records.left);
	memmove(inflated->data, records.left.start, inflated->size);
	if (!err && inflated->size > UINT16_MAX)
		return perf_file__refuse(file->input, "a compressed record has an impossible size");
	return err;
}

/* All compressed records together are one stream, in which a record may begin anywhere. */
static int inflate(struct perf_file *file, struct slice packed)
{
	ZSTD_inBuffer in = { packed.start, slice__size(packed) };
	ZSTD_outBuffer out;
	int err;

	file->inflater = file->inflater ?: ZSTD_createDStream();
	do {
		if (!file->inflater || !strbuf__reserve(&file->inflated, INFLATED_STEP))
			return -ENOMEM;
		out = (ZSTD_outBuffer){ file->inflated.data + file->inflated.size, INFLATED_STEP };
		if (ZSTD_isError(ZSTD_decompressStream(file->inflater, &out, &in)))
			return perf_file__refuse(file->input,
						 "its compressed records cannot be unpacked");
		file->inflated.size += out.pos;
		err = visit_inflated(file);
	} while (!err && (in.pos < in.size || out.pos == out.size));
	return err;
}

/* A pipe has the tables as records. */
static int visit(struct perf_file *file, struct perf_record record)
{
	struct bytes body = record.body, start = body;
	uint64_t number;

	switch (record.type) {
	case RECORD_ATTR:
		bytes__u32(&start);
		start = bytes__take(&body, bytes__u32(&start));
		return add_event(file, start, body);
	case RECORD_TRACING_DATA:
		return load(file, bytes__u32(&body), &file->loaded, &body) ?:
			       file->visitor->feature(file->ctx, FEATURE_TRACING_DATA, body);
	case RECORD_FEATURE:
		number = bytes__u64(&body);
		return file->visitor->feature(file->ctx, number, body);
	case RECORD_COMPRESSED:
		return inflate(file, body.left);
	case RECORD_COMPRESSED_ALIGNED:
		number = bytes__u64(&body);
		return inflate(file, bytes__take(&body, number).left);
	default:
		return file->visitor->record(file->ctx, record);
	}
}

/* Of UINT64_MAX bytes, it reads those that there are. */
static int read_records(struct perf_file *file, uint64_t bytes)
{
	int err = 0;

	for (file->left = bytes; !err && file->left;) {
		struct perf_record record;
		struct bytes header;
		uint16_t size;

		err = take(file, RECORD_HEADER_SIZE, &header);
		if (err)
			return err == CUT_SHORT && bytes == UINT64_MAX &&
					       slice__is_empty(header.left) ?
				       0 :
				       err;
		size = take_header(&header, &record);
		if (size < RECORD_HEADER_SIZE)
			return perf_file__refuse(file->input,
						 "a record is smaller than its header");
		err = take(file, size - RECORD_HEADER_SIZE, &record.body) ?: visit(file, record);
	}
	return err;
}

/* They are an array of the recorder's longs. The host's name is always among them. */
static uint64_t features_of(uint64_t word, bool is_big_endian)
{
	return is_big_endian && !(word & FEATURE_BIT(HOST)) ? word << 32 | word >> 32 : word;
}

static int read_sections(struct perf_file *file, struct bytes header)
{
	const uint64_t attr_size = bytes__u64(&header);
	const struct section attrs = take_section(&header);
	const struct section data = take_section(&header);
	uint64_t features;
	int err;

	take_section(&header);
	features = features_of(bytes__u64(&header), file->is_big_endian);
	err = read_events(file, attrs, attr_size);
	/* perf fills in the size when it ends. */
	if (!err)
		err = data.size ? read_features(file, data.offset + data.size, features) :
				  CUT_SHORT;
	if (err < 0)
		return err;
	return seek(file, data.offset) ?: read_records(file, data.size ?: UINT64_MAX) ?: err;
}

static int read_all(struct perf_file *file)
{
	struct bytes header;
	uint64_t size;
	int err = take(file, PIPE_HEADER_SIZE, &header);

	file->is_big_endian = header.is_big_endian = slice__starts_with(header.left, "2");
	bytes__u64(&header);
	size = bytes__u64(&header);
	if (!err && size == PIPE_HEADER_SIZE)
		return read_records(file, UINT64_MAX);
	err = err ?: take(file, FILE_HEADER_SIZE - PIPE_HEADER_SIZE, &header);
	if (err == CUT_SHORT)
		return perf_file__refuse(file->input, "it ends within its header");
	if (!err && size != FILE_HEADER_SIZE)
		return perf_file__refuse(file->input, "its header has a size that is not known");
	return err ?: read_sections(file, header);
}

int perf_file__read(struct lines *input, struct perf_events *events,
		    const struct perf_visitor *visitor, void *ctx)
{
	struct perf_file file = { input, events, visitor, ctx };
	const int err = read_all(&file);

	if (err == CUT_SHORT)
		log_warning("%s is cut short, or perf did not finish it. What it holds is imported",
			    lines__name(input));
	ZSTD_freeDStream(file.inflater);
	strbuf__free(&file.loaded);
	strbuf__free(&file.inflated);
	return MIN(err, 0);
}
