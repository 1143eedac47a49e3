#include "import/perf_data/features.h"

#include <errno.h>
#include <linux/perf_event.h>

#include "base/log.h"
#include "base/util.h"
#include "import/perf_data/file.h"

#define CLOCK_VERSION 1

static struct slice take_string(struct bytes *bytes)
{
	return bytes__text(bytes__take(bytes, bytes__u32(bytes)));
}

static int keep_string(struct trace *trace, struct bytes section, const char **kept)
{
	const struct slice text = take_string(&section);

	if (slice__is_empty(text))
		return 0;
	*kept = trace__keep(trace, text);
	return *kept ? 0 : -ENOMEM;
}

static void skip_word(struct bytes *bytes)
{
	bytes__take(bytes, slice__size(bytes__text(*bytes)) + 1);
}

static struct slice take_file(struct bytes *bytes)
{
	return bytes__take(bytes, bytes__u64(bytes)).left;
}

/* It is laid out as the start of a trace.dat. Of all that, only the events' formats are of use. */
static int add_formats(struct perf_features *features, struct bytes data)
{
	const struct perf_formats *formats = features->formats;
	struct perf_format format;
	int err = 0;

	skip_word(&data); /* the magic and the version */
	format.is_big_endian = data.is_big_endian = bytes__number(&data, 1);
	format.long_size = (uint8_t)bytes__number(&data, 1);
	bytes__u32(&data);	      /* the size of a page */
	for (int i = 0; i < 2; i++) { /* header_page and header_event */
		skip_word(&data);
		take_file(&data);
	}
	for (uint32_t left = bytes__u32(&data); left && !data.is_short; left--) /* ftrace's own */
		take_file(&data);
	for (uint32_t systems = bytes__u32(&data); !err && systems && !data.is_short; systems--) {
		format.system = data.left.start;
		skip_word(&data);
		for (uint32_t left = bytes__u32(&data); !err && left && !data.is_short; left--) {
			format.text = take_file(&data);
			err = data.is_short ? 0 : formats->add(formats->ctx, &format);
		}
	}
	features->has_formats = true;
	return err ?:
		       data.is_short ?
		       perf_file__refuse(features->job->lines,
					 "the formats of its tracepoints are cut short") :
		       0;
}

static int add_build_ids(struct perf_features *features, struct bytes records)
{
	struct perf_record record;
	int err = 0;

	while (!err && perf_record__take(&records, &record))
		err = mapped_files__add_build_id(features->files, record);
	return err;
}

/* A processor's own event for its cycles has a number that only its name explains. */
static void name_events(struct perf_events *events, struct bytes section)
{
	const uint32_t count = bytes__u32(&section), attr_size = bytes__u32(&section);

	for (size_t i = 0; count == events->all.count && i < count; i++) {
		struct perf_event *event = &events->all.items[i];
		uint32_t ids;
		struct slice name;

		bytes__take(&section, attr_size);
		ids = bytes__u32(&section);
		name = take_string(&section);
		bytes__take_array(&section, ids, sizeof(uint64_t));
		if (event->type >= PERF_TYPE_RAW)
			event->clock = perf_clock__named(name);
	}
}

static bool has_control_option(struct bytes words)
{
	for (uint32_t left = bytes__u32(&words); left && !words.is_short; left--) {
		const struct slice word = take_string(&words);

		if (slice__equals(word, "--"))
			break;
		if (slice__equals(word, "--control") || slice__starts_with(word, "--control="))
			return true;
	}
	return false;
}

static void take_clock(struct perf_features *features, struct bytes section)
{
	if (bytes__u32(&section) != CLOCK_VERSION)
		return;
	bytes__u32(&section);
	features->wall_ns = bytes__u64(&section);
	features->clock_ns = bytes__u64(&section);
}

static void take_cpus(struct capture_info *info, struct bytes section)
{
	uint32_t online;

	bytes__u32(&section);
	online = bytes__u32(&section);
	info->cpus = MAX(info->cpus, MIN(online, CPUS_MAX));
}

int perf_features__add(struct perf_features *features, uint64_t feature, struct bytes section)
{
	struct trace *trace = features->job->trace;
	const char *machine = NULL;
	int err = 0;

	switch (feature) {
	case FEATURE_TRACING_DATA:
		return add_formats(features, section);
	case FEATURE_BUILD_IDS:
		return add_build_ids(features, section);
	case FEATURE_HOST:
		return keep_string(trace, section, &trace__info(trace)->host);
	case FEATURE_RELEASE:
		return keep_string(trace, section, &trace__info(trace)->kernel);
	case FEATURE_DIRECTORY:
		return log_error(-EBADMSG, "%s is one part of a directory. " PERF_DIRECTORY_REMEDY,
				 lines__name(features->job->lines));
	case FEATURE_ARCH:
		err = keep_string(trace, section, &machine);
		if (machine)
			trace__suggest_arch(trace, machine);
		break;
	case FEATURE_CPUS:
		take_cpus(trace__info(trace), section);
		break;
	case FEATURE_COMMAND_LINE:
		features->is_controlled = has_control_option(section);
		break;
	case FEATURE_EVENT_NAMES:
		name_events(features->events, section);
		break;
	case FEATURE_CLOCK:
		take_clock(features, section);
		break;
	default:
		break;
	}
	return err;
}
