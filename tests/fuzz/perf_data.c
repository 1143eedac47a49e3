/* Fuzzes the reader of perf.data. Whatever it accepts must then be a capture that reads. */
#include "import/perf_data/perf_data.h"

#include "base/util.h"
#include "cmd/cmd.h"
#include "cmd/import/import.h"
#include "fuzz/fuzz.h"

/* Reads all of it, for ASan to see. */
static int add_format(void *ctx UNUSED, const struct perf_format *format)
{
	REQUIRE(strlen(format->system) < SIZE_MAX);
	slice__has_only(format->text, "");
	return 0;
}

static int find_format(void *ctx UNUSED, uint64_t id, const struct tracepoint **tracepoint)
{
	*tracepoint = tracepoint__find(slice__of(id % 2 ? "sched_waking" : "sched_switch"));
	return 0;
}

/* In the place of libtraceevent, which is not weft's to fuzz. The offsets are sched_switch's. */
static int decode(void *ctx UNUSED, uint64_t id UNUSED, struct slice raw,
		  struct tracepoint_event *event)
{
	int32_t words[16] = { 0 };

	if (!slice__is_empty(raw))
		memcpy(words, raw.start, MIN(sizeof(words), slice__size(raw)));
	event->at.thread.tid = is_tid(words[1]) ? (uint32_t)words[1] : TRACE_ID_UNKNOWN;
	event->fields[ROLE_TID].number = words[6];
	event->fields[ROLE_STATE].number = words[8];
	event->fields[ROLE_NEXT_TID].number = words[14];
	return 0;
}

static int read_perf_data(struct import_job *job)
{
	return perf_data__read(job,
			       &(struct perf_formats){ NULL, add_format, find_format, decode });
}

static int run_import(int argc, char **argv)
{
	static import_reader_t *const readers[IMPORT_FORMATS] = { [IMPORT_PERF_DATA] =
									  read_perf_data };

	return import_with(readers, argc, argv);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct fuzz_command import = { run_import, { "import", "perf-data", "in" } };
	static const struct fuzz_command stacks = { cmd_stacks, { "stacks" } };
	static const struct fuzz_command report = { cmd_report, { "report" } };

	fuzz__write_file("in", data, size);
	if (fuzz_command__run(&import))
		return 0;
	REQUIRE(!fuzz_command__run(&stacks));
	REQUIRE(!fuzz_command__run(&report));
	return 0;
}
