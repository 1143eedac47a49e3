/* What the exports for speedscope and the Firefox Profiler hold, whichever viewer reads them. */
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "export/profilers/json_output.h"
#include "harness/rows.h"
#include "unit/script.h"

#define FIXTURE(name) (TEST_SOURCE_DIR "/fixtures/v1/" name)

/* The file as one row. */
#define EXPORT(format, ...) \
	parse(WEFT_OK("export", "--format", format, "-o", "-", __VA_ARGS__)->out)

static json_t *parse(const char *text)
{
	json_t *rows = rows__parse("");

	ASSERT_EQ(0, json_array_append_new(rows, json_loads(text, JSON_REJECT_DUPLICATES, NULL)));
	return rows__only(rows);
}

static int64_t nanoseconds(const json_t *table, const char *column, size_t row)
{
	return llround(json_number_value(json_array_get(row__get(table, column), row)) * 1e6);
}

static int64_t speedscope_total(const json_t *file)
{
	int64_t total = 0;

	rows__for_each(profile, row__get(file, "profiles")) {
		int64_t sum = 0;

		rows__for_each(weight, row__get(profile, "weights"))
			sum += json_integer_value(weight);
		EXPECT_EQ(row__int(profile, "endValue"), sum);
		EXPECT_EQ(rows__count(row__get(profile, "samples")),
			  rows__count(row__get(profile, "weights")));
		total += sum;
	}
	return total;
}

static void expect_whole_columns(json_t *table)
{
	const char *key;
	json_t *column;

	json_object_foreach(table, key, column) {
		if (json_is_array(column))
			EXPECT_EQ(row__int(table, "length"), json_array_size(column));
	}
}

/* Of the samples from one time up to another, as a selection in the viewer has it. */
static int64_t firefox_weight(const json_t *file, int64_t from_ns, int64_t to_ns)
{
	int64_t total = 0;

	rows__for_each(thread, row__get(file, "threads")) {
		json_t *samples = row__get(thread, "samples");
		int64_t last_ns = 0;

		expect_whole_columns(samples);
		expect_whole_columns(row__get(thread, "markers"));
		for (size_t i = 0; i < (size_t)row__int(samples, "length"); i++) {
			const int64_t time_ns = nanoseconds(samples, "time", i);

			ASSERT_LE(last_ns, time_ns);
			last_ns = time_ns;
			if (time_ns >= from_ns && time_ns < to_ns)
				total += nanoseconds(samples, "weight", i);
		}
	}
	return total;
}

static void expect_totals(const char *capture, const char *kind, const char *from)
{
	const int64_t total = rows__sum(WEFT_ROWS("stacks", kind, "--from", from, capture),
					"total_ns");

	EXPECT_GT(total, 0);
	EXPECT_EQ(total, speedscope_total(EXPORT("speedscope", kind, "--from", from, capture)));
	EXPECT_EQ(total,
		  firefox_weight(EXPORT("firefox", kind, "--from", from, capture), 0, INT64_MAX));
}

TEST(profilers_have_the_totals_of_stacks)
{
	for (const char *const *kind = ARGV("--wall", "--on-cpu", "--off-cpu"); *kind; kind++)
		expect_totals(FIXTURE("sealed.data"), *kind, "0");
	expect_totals(FIXTURE("raw.data"), "--wall", "1s");
	script__write(SCRIPT_LOSS);
	expect_totals("weft.data", "--wall", "0");
}

TEST(profilers_take_a_filter)
{
	const json_t *threads;

	script__write(SCRIPT_CROWD);
	threads = WEFT_ROWS("report", "--by", "thread", "--comm", "cc");
	EXPECT_EQ(rows__sum(threads, "total_ns"),
		  speedscope_total(EXPORT("speedscope", "--comm", "cc")));
	EXPECT_STREQ("102",
		     row__str(rows__only(row__get(EXPORT("firefox", "--comm", "cc"), "threads")),
			      "tid"));
}

/* A cell of the grid is a thousandth of the script's millisecond, and there are two threads. */
TEST(a_selection_in_firefox_has_its_part_of_a_long_wait)
{
	script__write(SCRIPT_PLAIN);
	EXPECT_NEAR(rows__sum(WEFT_ROWS("report", "--from", "200us", "--to", "250us"), "total_ns"),
		    firefox_weight(EXPORT("firefox", "--wall"), US(200), US(250)), 2 * US(1));
}

TEST(firefox_tells_reused_ids_apart)
{
	/* Here a thread execs, and takes its leader's tid. */
	json_t *threads = row__get(EXPORT("firefox", FIXTURE("sealed.data")), "threads");
	size_t repeated = 0;

	rows__for_each(thread, threads) {
		size_t main_threads = 0;

		rows__find_str(threads, "tid", row__str(thread, "tid"));
		rows__for_each(other, rows__with_str(threads, "pid", row__str(thread, "pid")))
			main_threads += row__bool(other, "isMainThread");
		EXPECT_EQ(1, main_threads);
		repeated += strchr(row__str(thread, "tid"), '.') != NULL;
	}
	EXPECT_GT(repeated, 0);
}

TEST(profilers_are_implied_by_their_endings)
{
	script__write(SCRIPT_PLAIN);
	WEFT_OK("export", "-o", "t.speedscope.json");
	WEFT_OK("export", "-o", "t.firefox.json");
	WEFT_OK("export", "-o", "firefox.json");
	EXPECT_CONTAINS("speedscope.app", test__read_file("t.speedscope.json", NULL));
	EXPECT_CONTAINS("preprocessedProfileVersion", test__read_file("t.firefox.json", NULL));
	EXPECT_CONTAINS("traceEvents", test__read_file("firefox.json", NULL));
}

TEST(profilers_refuse_what_they_cannot_show)
{
	script__write(SCRIPT_PLAIN);
	for (const char *const *name = ARGV("t.speedscope.json", "t.firefox.json"); *name; name++) {
		const struct command *calls = WEFT("export", "-o", *name, "--calls");
		const struct command *nobody = WEFT("export", "-o", *name, "--comm", "nobody");

		EXPECT_EQ(2, calls->status);
		EXPECT_CONTAINS("--calls does not apply", calls->err);
		EXPECT_EQ(1, nobody->status);
		EXPECT_CONTAINS("Widen the range or the filter", nobody->err);
	}
	EXPECT_STREQ("weft.data\n", RUN_OK("ls", "-A")->out);
}

TEST(columns_come_back_whole_from_the_temporary_file)
{
	enum {
		COLUMNS = 3,
		ITEMS = 12000
	};
	const struct export_job job = { .name = "t.json", .file = fopen("t.json", "w") };
	struct json_output output;
	const json_t *file;

	json_output__init(&output, &job);
	for (size_t i = 0; i < ITEMS; i++) {
		json__string(json_output__item(&output, i % COLUMNS), test__format("%01000zu", i));
		ASSERT_EQ(0, json_output__drain(&output));
	}
	EXPECT_GT(output.spill_size, 8 * MIB);
	EXPECT_EQ(ITEMS / COLUMNS, json_output__count(&output, 1));
	json__begin_object(&output.json);
	for (size_t key = COLUMNS + 1; key-- > 0;)
		json_output__put_column(&output, test__format("%zu", key), key);
	json__end_object(&output.json);
	ASSERT_EQ(0, json_output__finish(&output));
	json_output__clear(&output);
	ASSERT_EQ(0, fclose(job.file));

	file = parse(test__read_file("t.json", NULL));
	EXPECT_EQ(0, rows__count(row__get(file, "3")));
	for (size_t i = 0; i < ITEMS; i++) {
		const json_t *column = row__get(file, test__format("%zu", i % COLUMNS));

		ASSERT_EQ(ITEMS / COLUMNS, rows__count(column));
		ASSERT_EQ(i, strtoul(json_string_value(rows__at(column, i / COLUMNS)), NULL, 10));
	}
}
