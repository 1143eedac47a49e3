/* Exports, as the importers of the real viewers see them. scripts/fetch-viewers brings those. */
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "harness/story.h"
#include "live/live.h"

#define PERFETTO   "perfetto"
#define SPEEDSCOPE "node_modules/speedscope"
#define FIREFOX	   "node_modules/@firefox-devtools/profiler-cli"

/* The rows that a script of tests/viewers/ prints. */
#define VIEW(script, viewer, ...) \
	rows__parse(RUN_OK("node", (TEST_SOURCE_DIR "/viewers/" script), viewer, __VA_ARGS__)->out)

/* As it is in the capture, in JSON, and where control characters are spelt out too. */
#define ODD	    "a\"\\\n\033</script>\377"
#define ODD_TEXT    "a\"\\\n\033</script>\\xff"
#define ODD_ESCAPED "a\"\\\\x0a\\x1b</script>\\xff"

#define AT(ms) (STORY_START + (ms)*MS)
#define KERNEL 0xffffffff81000000

static const char *require_viewer(const char *name)
{
	const char *path = test__built(test__format("viewers/%s", name));

	if (access(path, F_OK))
		SKIP("needs %s, which scripts/fetch-viewers brings", name);
	return path;
}

enum function {
	FIRST,
	STRANGE,
	WAITER,
	FUNCTIONS
};

static void tell_stack(struct story *s, uint64_t time, enum stack_reason reason,
		       enum function function)
{
	static const uint64_t frames[FUNCTIONS] = { KERNEL, KERNEL + 0x100, KERNEL + 0x200 };

	story__event(s, time, 0, 1, EV_RAW_STACK, .text = (const char *)&frames[function],
		     .text_size = sizeof(*frames), .raw_stack = { 0, 0, 1, reason, END_ROOT });
}

/*
 * A thread with an odd name runs for 300 ms with two samples, blocks in fsync for 400, waits for
 * its CPU for 100, and runs for 200 with two more.
 */
static void write_story(void)
{
	static const char *const names[FUNCTIONS] = { "first", ODD, "waiter" };
	struct story *s = story__for_file(&(struct capture_info){
		.start_ns = AT(0),
		.end_ns = AT(1000),
		.cpus = 1,
		.stacks = true,
		.families = FAMILY_SCHED | FAMILY_SYSCALL,
	});

	for (size_t i = 0; i < FUNCTIONS; i++)
		story__name(s, NAME_KERNEL, KERNEL + i * 0x100, names[i]);
	story__name(s, NAME_SYSCALL, 74, "fsync");
	story__running(s, 0, 1);
	story__rename(s, AT(1), 0, 1, ODD);
	tell_stack(s, AT(100), STACK_SAMPLE, FIRST);
	tell_stack(s, AT(200), STACK_SAMPLE, STRANGE);
	story__enter(s, AT(290), 0, 1, MODE_SYSCALL, 74);
	tell_stack(s, AT(300), STACK_BLOCK, WAITER);
	story__switch(s, AT(300), 0, 1, IDLE, SCHED_BLOCKED);
	story__waking(s, AT(700), 0, IDLE, 1);
	story__switch(s, AT(800), 0, IDLE, 1, SCHED_RUNNABLE);
	story__leave(s, AT(810), 0, 1, MODE_SYSCALL, 74);
	tell_stack(s, AT(850), STACK_SAMPLE, STRANGE);
	tell_stack(s, AT(950), STACK_SAMPLE, STRANGE);
	story__write(s, CAPTURE);
	WEFT_OK("seal", CAPTURE);
}

static int64_t sum_of(const json_t *rows, const char *name, const char *key)
{
	return rows__sum(rows__with_str(rows, "name", name), key);
}

static int64_t on_cpu_ns(const json_t *thread)
{
	return row__int(thread, "user_ns") + row__int(thread, "kernel_ns") +
	       row__int(thread, "trap_ns") + row__int(thread, "irq_ns") +
	       row__int(thread, "softirq_ns");
}

static const char *innermost(const json_t *stack)
{
	const json_t *frames = row__get(stack, "frames");

	return json_string_value(json_array_get(frames, json_array_size(frames) - 1));
}

/* And not in a note, which Perfetto does not get. */
static bool is_in_a_function(const json_t *stack)
{
	const char *name = innermost(stack);

	return strcmp(name, "[no stack]") != 0 && strcmp(name, "[waiting for CPU]") != 0;
}

static const char *a_line_for_each_frame(const json_t *stack)
{
	const char *text = "";

	rows__for_each(frame, row__get(stack, "frames"))
		text = test__format("%s%s%s", text, *text ? "\n" : "", json_string_value(frame));
	return text;
}

/* A thread's total is exact. A function's may be off by the rounding of each sample's share. */
static void expect_profile(const json_t *thread, const json_t *functions)
{
	const json_t *stacks = WEFT_ROWS("stacks", "--wall", "--task",
					 json__text(row__get(thread, "task")));

	EXPECT_EQ(row__int(thread, "total_ns"), rows__sum(functions, "self_ns"));
	rows__for_each(stack, (json_t *)stacks) {
		int64_t self_ns = 0, count = 0;

		rows__for_each(other, (json_t *)stacks) {
			if (strcmp(innermost(stack), innermost(other)) != 0)
				continue;
			self_ns += row__int(other, "total_ns");
			count += row__int(other, "count");
		}
		EXPECT_NEAR(self_ns, sum_of(functions, innermost(stack), "self_ns"), 2 * count);
	}
}

#define IMPORT_ERRORS \
	"SELECT json_object('name', name) FROM stats WHERE value > 0 AND severity != 'info'"
#define SLICES                                                                             \
	"SELECT json_object('name', name, 'category', category, 'ns', sum(dur), 'stack', " \
	"extract_arg(arg_set_id, 'debug.stack')) FROM slice "                              \
	"GROUP BY name, category, extract_arg(arg_set_id, 'debug.stack')"
#define RUNS                                                                                   \
	"SELECT json_object('tid', tid, 'name', name, 'ns', sum(dur)) FROM sched JOIN thread " \
	"USING (utid) WHERE tid != 0 GROUP BY utid"
/* The query of the flame graph that the page draws for a selection of samples. */
#define FLAME_GRAPH                                                     \
	"INCLUDE PERFETTO MODULE linux.perf.samples; "                  \
	"SELECT json_object('name', name, 'samples', self_count) FROM " \
	"_linux_perf_callstacks_for_samples!((SELECT callsite_id FROM perf_sample))"

struct perfetto_view {
	json_t *slices, *runs, *flame_graph;
};

static struct perfetto_view open_in_perfetto(const char *viewer)
{
	const json_t *answers;

	WEFT_OK("export", "-o", "t.pftrace");
	answers = VIEW("perfetto.js", viewer, "t.pftrace", IMPORT_ERRORS, SLICES, RUNS,
		       FLAME_GRAPH);
	EXPECT_STREQ("[]", json__text(row__get(rows__at(answers, 0), "rows")));
	return (struct perfetto_view){ row__get(rows__at(answers, 1), "rows"),
				       row__get(rows__at(answers, 2), "rows"),
				       row__get(rows__at(answers, 3), "rows") };
}

static void expect_recording_in_perfetto(const char *viewer)
{
	const struct perfetto_view view = open_in_perfetto(viewer);
	json_t *threads = REPORT("thread");
	const json_t *waits = rows__with_str(view.slices, "category", "state");
	int64_t samples = 0, with_stacks_ns = 0;

	rows__for_each(thread, threads) {
		EXPECT_EQ(on_cpu_ns(thread),
			  row__int(rows__find_int(view.runs, "tid", row__int(thread, "tid")),
				   "ns"));
	}
	for (const char *const *state = ARGV("runnable", "sleep", "blocked", "unknown"); *state;
	     state++)
		EXPECT_EQ(rows__sum(threads, test__format("%s_ns", *state)),
			  sum_of(waits, *state, "ns"));
	rows__for_each(stack, WEFT_ROWS("stacks", "--off-cpu", "--comm", "journal")) {
		if (!is_in_a_function(stack))
			continue;
		with_stacks_ns += row__int(stack, "total_ns");
		EXPECT_LE(row__int(stack, "total_ns"),
			  rows__sum(rows__with_str(waits, "stack", a_line_for_each_frame(stack)),
				    "ns"));
	}
	EXPECT_GT(with_stacks_ns, 0);
	rows__for_each(stack, WEFT_ROWS("stacks", "--on-cpu")) {
		if (!is_in_a_function(stack))
			continue;
		samples += row__int(stack, "count");
		EXPECT_LE(row__int(stack, "count"),
			  sum_of(view.flame_graph, innermost(stack), "samples"));
	}
	EXPECT_EQ(samples, rows__sum(view.flame_graph, "samples"));
}

static void expect_recording_in_speedscope(const char *viewer)
{
	json_t *threads = REPORT("thread");
	const json_t *profiles, *journal = NULL;

	WEFT_OK("export", "-o", "t.speedscope.json");
	profiles = VIEW("speedscope.js", viewer, "t.speedscope.json");
	EXPECT_EQ(rows__count(threads), rows__count(profiles));
	rows__for_each(thread, threads) {
		const char *comm = row__str(thread, "comm");
		const json_t *profile = rows__find_str(
			profiles, "name",
			test__format("%s (tid %s)", comm, json__text(row__get(thread, "tid"))));

		EXPECT_EQ(row__int(thread, "total_ns"), row__int(profile, "total_ns"));
		expect_profile(thread, row__get(profile, "functions"));
		if (!strcmp(comm, "journal"))
			journal = rows__find_str(row__get(profile, "functions"), "name", "journal");
	}
	ASSERT_TRUE(journal);
	EXPECT_CONTAINS("workloads/demo.c", row__str(journal, "file"));
	EXPECT_GT(row__int(journal, "line"), 0);
}

/* The time of the stacks in which the function "journal" was at a line. */
static int64_t journal_ns_at(int64_t line)
{
	int64_t ns = 0;

	rows__for_each(stack, WEFT_ROWS("stacks", "--wall", "--comm", "journal")) {
		const json_t *frames = row__get(stack, "frames");

		for (size_t i = 0; i < json_array_size(frames); i++) {
			if (!strcmp("journal", json_string_value(json_array_get(frames, i))) &&
			    json_integer_value(json_array_get(row__get(stack, "lines"), i)) == line)
				ns += row__int(stack, "total_ns");
		}
	}
	return ns;
}

static void expect_recording_in_firefox(const char *viewer)
{
	json_t *threads = REPORT("thread"), *lines;
	const json_t *shown;

	WEFT_OK("export", "-o", "t.firefox.json");
	shown = VIEW("firefox.js", viewer, "t.firefox.json", "journal");
	EXPECT_EQ(rows__count(threads), rows__count(shown));
	rows__for_each(thread, threads) {
		const json_t *seen = rows__find_str(shown, "tid",
						    json__text(row__get(thread, "tid")));
		const json_t *categories = row__get(seen, "categories");

		expect_profile(thread, row__get(seen, "functions"));
		EXPECT_EQ(on_cpu_ns(thread), row__int(seen, "cpu_ns"));
		EXPECT_EQ(row__int(thread, "sleep_ns"), sum_of(categories, "Sleeping", "total_ns"));
		EXPECT_EQ(row__int(thread, "unknown_ns"),
			  sum_of(categories, "Unknown", "total_ns"));
		EXPECT_EQ(row__int(thread, "sleep_ns"),
			  sum_of(row__get(seen, "markers"), "sleep", "total_ns"));
	}
	lines = row__get(rows__find_str(shown, "name", "journal"), "lines");
	EXPECT_GT(rows__sum(lines, "total_ns"), 0);
	rows__for_each(line, lines) {
		EXPECT_CONTAINS("workloads/demo.c", row__str(line, "source"));
		EXPECT_NEAR(journal_ns_at(row__int(line, "line")), row__int(line, "total_ns"),
			    1000);
	}
}

/* One recording serves all three, since it takes longer than they do. */
TEST_HOST(viewers_show_the_totals_and_stacks_of_a_recording)
{
	const char *perfetto = require_viewer(PERFETTO);
	const char *speedscope = require_viewer(SPEEDSCOPE), *firefox = require_viewer(FIREFOX);

	RECORD("-g", "--lines", "--", live__workload("demo"));
	expect_recording_in_perfetto(perfetto);
	expect_recording_in_speedscope(speedscope);
	expect_recording_in_firefox(firefox);
}

TEST_HOST(perfetto_v47_shows_samples_waits_and_odd_names)
{
	const char *viewer = require_viewer(PERFETTO);
	struct perfetto_view view;

	write_story();
	view = open_in_perfetto(viewer);
	EXPECT_STREQ(ODD_ESCAPED, row__str(rows__only(view.runs), "name"));
	EXPECT_EQ(1, sum_of(view.flame_graph, "first", "samples"));
	EXPECT_EQ(3, sum_of(view.flame_graph, ODD_ESCAPED, "samples"));
	EXPECT_STREQ("waiter", row__str(rows__find_str(view.slices, "name", "blocked"), "stack"));
}

TEST_HOST(speedscope_shows_time_order_and_odd_names)
{
	const char *viewer = require_viewer(SPEEDSCOPE);
	const json_t *profile, *functions;

	write_story();
	WEFT_OK("export", "-o", "t.speedscope.json");
	profile = rows__only(VIEW("speedscope.js", viewer, "t.speedscope.json"));
	functions = row__get(profile, "functions");
	EXPECT_STREQ(ODD_TEXT " (tid 101)", row__str(profile, "name"));
	EXPECT_STREQ("nanoseconds", row__str(profile, "unit"));
	EXPECT_STREQ("first|" ODD_TEXT "|waiter|[waiting for CPU]|" ODD_TEXT,
		     row__str(profile, "order"));
	EXPECT_EQ(375 * MS, sum_of(functions, ODD_TEXT, "self_ns"));
	EXPECT_EQ(400 * MS, sum_of(functions, "waiter", "self_ns"));
	EXPECT_EQ(500 * MS, sum_of(functions, "waiter", "total_ns"));
}

TEST_HOST(firefox_profiler_shows_categories_markers_and_odd_names)
{
	const char *viewer = require_viewer(FIREFOX);
	const json_t *thread, *categories, *blocked;

	write_story();
	WEFT_OK("export", "-o", "t.firefox.json");
	thread = rows__only(VIEW("firefox.js", viewer, "t.firefox.json"));
	categories = row__get(thread, "categories");
	EXPECT_STREQ(ODD_TEXT, row__str(thread, "name"));
	EXPECT_EQ(375 * MS, sum_of(row__get(thread, "functions"), ODD_TEXT, "self_ns"));
	EXPECT_EQ(500 * MS, sum_of(categories, "Kernel", "total_ns"));
	EXPECT_EQ(400 * MS, sum_of(categories, "Blocked", "total_ns"));
	EXPECT_EQ(100 * MS, sum_of(categories, "Waiting for CPU", "total_ns"));

	EXPECT_EQ(520 * MS, sum_of(row__get(thread, "markers"), "fsync", "total_ns"));
	blocked = rows__find_str(row__get(thread, "markers"), "name", "blocked");
	EXPECT_STREQ("Blocked", row__str(blocked, "category"));
	EXPECT_STREQ("fsync", row__str(row__get(blocked, "fields"), "syscall"));
	EXPECT_STREQ("[\"waiter\"]", json__text(row__get(blocked, "stack")));
}
