#include "helpers/import/perf.h"

#include <errno.h>

#include "helpers/import/raw_events.h"
#include "import/perf_data/perf_data.h"

/* A format begins with its name. Those of no interest stay away from the library's parser. */
static bool is_of_interest(struct slice text)
{
	return slice__take(&text, "name: ") && tracepoint__find(slice__take_line(&text));
}

/* A format whose way of printing the library cannot parse still has its fields. */
static int add_format(void *ctx, const struct perf_format *format)
{
	struct raw_events *events = ctx;

	tep_set_file_bigendian(events->tep,
			       format->is_big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(events->tep, format->long_size);
	if (is_of_interest(format->text))
		tep_parse_event(events->tep, format->text.start, slice__size(format->text),
				format->system);
	return 0;
}

static int find_format(void *events, uint64_t id, const struct tracepoint **tracepoint)
{
	return raw_events__find(events, (int)id, tracepoint);
}

static int decode(void *events, uint64_t id, struct slice raw, struct tracepoint_event *event)
{
	struct tep_record record = { .data = (char *)raw.start, .size = (int)slice__size(raw) };

	return raw_events__decode(events, (int)id, &record, event);
}

int perf__read(struct import_job *job)
{
	struct raw_events events = { lines__name(job->lines), tep_alloc() };
	const struct perf_formats formats = { &events, add_format, find_format, decode };
	int err;

	if (!events.tep)
		return -ENOMEM;
	tep_set_loglevel(TEP_LOG_NONE);
	err = perf_data__read(job, &formats);
	raw_events__clear(&events);
	tep_free(events.tep);
	return err;
}
