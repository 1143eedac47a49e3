/* weft export, and its two formats for timelines. */
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "harness/rows.h"
#include "harness/story.h"
#include "unit/captures.h"
#include "unit/script.h"

#define AT(us) SCRIPT_AT(us)
#define KERNEL 0xffffffff81000000

/* As much of Perfetto's schema as these tests read. In proto3, protoc checks strings for UTF-8. */
static const char schema[] =
	"syntax = 'proto3';"
	"message Trace { repeated Packet packet = 1; }"
	"message Packet { Bundle bundle = 1; Tree tree = 2; uint64 ts = 8; Event event = 11;"
	"  Interned interned = 12; Track track = 60; Sample sample = 66; }"
	"message Bundle { optional uint32 cpu = 1; Ftrace ftrace = 2; }"
	"message Ftrace { uint64 ts = 1; optional uint32 by = 2; Switch switch = 4;"
	"  Waking waking = 20; }"
	"message Switch { string prev_comm = 1; optional int32 prev = 2; optional int64 state = 4;"
	"  string next_comm = 5; optional int32 next = 6; }"
	"message Waking { string comm = 1; int32 tid = 2; }"
	"message Tree { Process process = 1; }"
	"message Process { int32 pid = 1; int32 ppid = 2; repeated string cmdline = 3; }"
	"message Track { uint64 uuid = 1; string name = 2; Thread thread = 4; }"
	"message Thread { int32 pid = 1; int64 tid = 2; string name = 5; }"
	"message Event { uint64 category = 3; repeated Arg arg = 4; uint32 type = 9;"
	"  uint64 name_iid = 10; uint64 uuid = 11; uint64 stack = 56; }"
	"message Arg { int64 number = 4; string text = 6; }"
	"message Sample { uint32 tid = 3; uint64 stack = 4; }"
	"message Interned { repeated Name category = 1; repeated Name name = 2;"
	"  repeated Name function = 5; repeated Frame frame = 6; repeated Stack stack = 7; }"
	"message Name { uint64 iid = 1; string text = 2; }"
	"message Frame { uint64 iid = 1; uint64 function = 2; }"
	"message Stack { uint64 iid = 1; repeated uint64 innermost = 2; }";

static json_t *no_rows(void)
{
	return rows__parse("");
}

/*
 * Exports with some options, and gives a row for each message. It has the message's name in "is",
 * and its fields with the earlier ones of the messages around it. Of a repeated field the last
 * holds.
 */
static json_t *decode(const char *options)
{
	char *text, *line, key[32];
	json_t *rows = no_rows(), *open[8] = { NULL };
	size_t depth = 0;

	test__write_file("t.proto", schema, strlen(schema));
	text = RUN_OK("sh", "-ec",
		      "$0 export -o t.pftrace $1; protoc --decode=Trace t.proto <t.pftrace",
		      test__built("weft"), options)
		       ->out;
	while ((line = strsep(&text, "\n")) && sscanf(line, " %31[^: ]", key) == 1) {
		char *value = strchr(line, ':');

		if (value && value[2] == '"') {
			json_object_set_new(open[depth], key,
					    json_stringn(value + 3, strlen(value + 3) - 1));
		} else if (value) {
			json_object_set_new(open[depth], key,
					    json_integer(strtoll(value + 2, NULL, 0)));
		} else if (key[0] == '}') {
			depth--;
		} else {
			open[depth + 1] = depth ? json_copy(open[depth]) : json_object();
			json_object_set_new(open[++depth], "is", json_string(key));
			json_array_append_new(rows, open[depth]);
		}
	}
	return rows;
}

static json_t *all(const json_t *trace, const char *message)
{
	return rows__with_str(trace, "is", message);
}

static const char *interned(const json_t *trace, const char *table, int64_t iid)
{
	return row__str(rows__find_int(all(trace, table), "iid", iid), "text");
}

/* As the importer does it: equal times keep the order of the file. */
static json_t *by_time(json_t *rows)
{
	json_t *sorted = no_rows();

	rows__for_each(row, rows) {
		size_t at = rows__count(sorted);

		while (at && row__int(rows__at(sorted, at - 1), "ts") > row__int(row, "ts"))
			at--;
		json_array_insert(sorted, at, row);
	}
	return sorted;
}

/* An end closes the latest open slice of its track. Gives the slices a name, a cat and a dur. */
static json_t *slices(const json_t *trace)
{
	json_t *found = no_rows();

	rows__for_each(event, by_time(all(trace, "event"))) {
		const int64_t type = row__int(event, "type");

		if (type == 2) {
			const json_t *open = rows__with_int(
				rows__with_int(found, "uuid", row__int(event, "uuid")), "dur", -1);
			json_t *slice = rows__at(open, rows__count(open) - 1);

			json_integer_set(row__get(slice, "dur"),
					 row__int(event, "ts") - row__int(slice, "ts"));
			continue;
		}
		EXPECT_GT(rows__count(rows__with_int(all(trace, "track"), "uuid",
						     row__int(event, "uuid"))),
			  0);
		json_object_set_new(event, "name",
				    json_string(
					    interned(trace, "name", row__int(event, "name_iid"))));
		json_object_set_new(event, "cat",
				    json_string(interned(trace, "category",
							 row__int(event, "category"))));
		json_object_set_new(event, "dur", json_integer(type == 1 ? -1 : 0));
		json_array_append(found, event);
	}
	EXPECT_EQ(0, rows__count(rows__with_int(found, "dur", -1)));
	return found;
}

static int64_t time_in(const json_t *found, const char *name)
{
	return rows__sum(rows__with_str(found, "name", name), "dur");
}

/* Also checks that each switch takes out the thread that the one before it brought in. */
static int64_t time_on_cpu(const json_t *trace, int64_t tid)
{
	int64_t current = 0, since = 0, total = 0;

	rows__for_each(row, by_time(all(trace, "switch"))) {
		EXPECT_EQ(current, row__int(row, "prev"));
		total += current == tid ? row__int(row, "ts") - since : 0;
		current = row__int(row, "next");
		since = row__int(row, "ts");
	}
	EXPECT_EQ(0, current);
	return total;
}

static int64_t reported_on_cpu(const json_t *thread)
{
	return row__int(thread, "user_ns") + row__int(thread, "kernel_ns") +
	       row__int(thread, "trap_ns") + row__int(thread, "irq_ns") +
	       row__int(thread, "softirq_ns");
}

static void expect_reported_totals(const json_t *found)
{
	const json_t *threads = WEFT_ROWS("report", "--by", "thread");

	EXPECT_EQ(rows__sum(threads, "runnable_ns"), time_in(found, "runnable"));
	EXPECT_EQ(rows__sum(threads, "sleep_ns"), time_in(found, "sleep"));
	EXPECT_EQ(rows__sum(threads, "blocked_ns"), time_in(found, "blocked"));
	EXPECT_EQ(rows__sum(threads, "unknown_ns"), time_in(found, "unknown"));
	EXPECT_EQ(rows__sum(WEFT_ROWS("report", "--by", "syscall"), "total_ns"),
		  rows__sum(rows__with_str(found, "cat", "syscall"), "dur"));
}

/* The events of a JSON trace, with their times in nanoseconds. */
static json_t *chrome_events(void)
{
	const char *text = WEFT_OK("export", "--format", "chrome", "-o", "-")->out;
	json_t *trace = json_loads(text, JSON_REJECT_DUPLICATES, NULL), *events = no_rows();

	ASSERT_TRUE(trace != NULL);
	json_array_extend(events, row__get(trace, "traceEvents"));
	json_decref(trace);
	rows__for_each(event, events) {
		for (const char *const *key = ARGV("ts", "dur"); *key; key++) {
			const double us = json_number_value(json_object_get(event, *key));

			json_object_set_new(event, *key, json_integer(llround(us * 1000)));
		}
	}
	return events;
}

TEST(traces_have_the_totals_of_the_report)
{
	static const enum script_twist twists[] = { SCRIPT_IO, SCRIPT_LOSS, SCRIPT_CROWD };

	for (size_t i = 0; i < ARRAY_SIZE(twists); i++) {
		const json_t *trace, *events;

		script__write(twists[i]);
		trace = decode("");
		events = chrome_events();
		expect_reported_totals(slices(trace));
		expect_reported_totals(events);
		rows__for_each(thread, WEFT_ROWS("report", "--by", "thread")) {
			const int64_t tid = row__int(thread, "tid");

			EXPECT_EQ(reported_on_cpu(thread), time_on_cpu(trace, tid));
			EXPECT_EQ(reported_on_cpu(thread),
				  time_in(rows__with_int(events, "pid", tid), "running"));
		}
	}
}

TEST(perfetto_has_states_wakers_processes_and_requests)
{
	const json_t *trace, *found, *row;

	script__write(SCRIPT_IO);
	trace = decode("");
	found = slices(trace);
	EXPECT_EQ(1, row__int(rows__find_int(all(trace, "switch"), "ts", AT(130)), "state"));
	EXPECT_EQ(16, row__int(rows__find_int(all(trace, "switch"), "ts", AT(310)), "state"));
	EXPECT_EQ(2, row__int(rows__find_int(all(trace, "switch"), "ts", AT(620)), "state"));
	EXPECT_EQ(102, row__int(rows__find_int(all(trace, "waking"), "ts", AT(100)), "tid"));
	row = rows__find_int(all(trace, "waking"), "ts", AT(290));
	EXPECT_EQ(102, row__int(row, "by"));
	EXPECT_EQ(101, row__int(row, "tid"));

	row = rows__find_str(all(trace, "process"), "cmdline", "a b");
	EXPECT_EQ(102, row__int(row, "pid"));
	EXPECT_EQ(2, rows__count(rows__with_int(rows__with_int(all(trace, "process"), "pid", 102),
						"ppid", 101)));

	EXPECT_EQ(US(4), time_in(found, "local_timer"));
	EXPECT_EQ(US(210 + 40), time_in(found, "write"));
	EXPECT_EQ(2, rows__count(rows__with_str(all(trace, "track"), "name", "nvme0n1")));
	rows__find_int(all(trace, "arg"), "number", -4095);
	rows__find_str(all(trace, "arg"), "text", "major");
}

TEST(chrome_has_arrows_and_what_a_wait_was_for)
{
	const json_t *events, *arrow, *args;

	script__write(SCRIPT_IO);
	events = chrome_events();
	arrow = rows__with_int(rows__with_str(events, "cat", "wakeup"), "ts", US(290));
	EXPECT_EQ(102, row__int(rows__find_str(arrow, "ph", "s"), "pid"));
	EXPECT_EQ(101, row__int(rows__find_str(arrow, "ph", "f"), "pid"));
	EXPECT_EQ(row__int(rows__at(arrow, 0), "id"), row__int(rows__at(arrow, 1), "id"));
	args = row__get(rows__find_str(events, "name", "blocked"), "args");
	EXPECT_STREQ("fsync", row__str(args, "syscall"));
	EXPECT_STREQ("/data/journal", row__str(args, "subject"));
	EXPECT_STREQ("nvme0n1", row__str(args, "disk"));
}

TEST(traces_keep_names_as_text)
{
	script__write(SCRIPT_PLAIN);
	/* protoc escapes quotes and backslashes once more. */
	rows__find_str(all(decode(""), "thread"), "name",
		       "=\\\"\\\\x1b,\\\\x0a\\\\xff\\\\xe2\\\\x82");
	EXPECT_CONTAINS("{\"name\":\"=\\\"\\u001B,\\n\\\\xff\\\\xe2\\\\x82\"}",
			json__text(chrome_events()));
}

TEST(traces_mark_loss_that_touches_the_range)
{
	script__write(SCRIPT_LOSS);
	EXPECT_EQ(US(50), time_in(chrome_events(), "lost events"));
	EXPECT_EQ(US(50), time_in(slices(decode("")), "lost events"));
	EXPECT_EQ(US(20), time_in(slices(decode("--from 630us --to 650us")), "lost events"));
	EXPECT_EQ(0, time_in(slices(decode("--from 660us")), "lost events"));
}

TEST(perfetto_takes_a_filter)
{
	const json_t *trace;

	script__write(SCRIPT_IO);
	trace = decode("--comm cc");
	EXPECT_EQ(0, time_on_cpu(trace, 101));
	EXPECT_EQ(US(180), time_on_cpu(trace, 102));
	EXPECT_EQ(US(30), rows__sum(rows__with_str(slices(trace), "cat", "syscall"), "dur"));
}

#define EVENT(us, id, kind, ...) ((struct event){ AT(us), .task = id, .type = kind, __VA_ARGS__ })
#define TASK(id, in)                       \
	.text = "job", .text_size = 4,     \
	.info = { .child = id,             \
		  .group = id,             \
		  .pid = 100 + id % 2,     \
		  .tid = 100 + id % 2,     \
		  .syscall = SYSCALL_NONE, \
		  .state = in,             \
		  .scope = SCOPE_TARGET }
#define STACK(why) \
	.text = (const char *)&kernel_frame, .text_size = 8, .raw_stack = { 0, 0, 1, why, END_ROOT }
#define BRANCH(how, source, target) \
	.branch = { 1, 1, 0, source, target, how, BRANCH_TO_START * (how == BRANCH_CALL) }

/*
 * Task 1 faults in a syscall, is sampled, calls, and sleeps. Its child, task 3, has the same tid.
 */
static void write_nested(void)
{
	static const uint64_t kernel_frame = KERNEL;
	const struct event events[] = {
		EVENT(0, 1, EV_TASK, TASK(1, SCHED_ON_CPU)),
		EVENT(10, 1, EV_SYSCALL_ENTER),
		EVENT(20, 1, EV_FAULT_ENTER, .fault_enter.kernel = true),
		EVENT(40, 1, EV_FAULT_EXIT),
		EVENT(50, 1, EV_RAW_STACK, STACK(STACK_SAMPLE)),
		EVENT(70, 1, EV_SYSCALL_EXIT),
		EVENT(100, 1, EV_BRANCH, BRANCH(BRANCH_CALL, 1, 2)),
		EVENT(100, 1, EV_BRANCH, BRANCH(BRANCH_CALL, 2, 3)),
		EVENT(110, 1, EV_BRANCH, BRANCH(BRANCH_RETURN, 3, 2)),
		EVENT(130, 1, EV_BRANCH, BRANCH(BRANCH_RETURN, 2, 1)),
		EVENT(200, 1, EV_FORK, TASK(3, SCHED_RUNNABLE)),
		EVENT(300, 1, EV_RAW_STACK, STACK(STACK_BLOCK)),
		EVENT(300, 1, EV_SWITCH,
		      .sched_switch = { 3, 1, 0, SYSCALL_NONE, SYSCALL_NONE, SCHED_SLEEP }),
	};
	const struct capture_info info = { .start_ns = AT(0),
					   .end_ns = AT(1000),
					   .cpus = 1,
					   .stacks = true,
					   .families = FAMILY_SCHED | FAMILY_TRAP |
						       FAMILY_SYSCALL };
	struct names names = { 0 };

	ASSERT_EQ(0, names__set(&names, NAME_KERNEL, KERNEL, "schedule"));
	story__write_list("weft.data", &info, &names, events, ARRAY_SIZE(events));
	WEFT_OK("seal", "weft.data");
}

TEST(perfetto_nests_slices_that_begin_together)
{
	const json_t *found;

	write_nested();
	found = slices(decode("--from 30us"));
	EXPECT_EQ(US(40), time_in(found, "syscall_0"));
	EXPECT_EQ(US(10), time_in(found, "trap_14"));
	EXPECT_EQ(US(30), time_in(found, "function_2"));
	EXPECT_EQ(US(10), time_in(found, "function_3"));
}

static const char *innermost(const json_t *trace, const json_t *row)
{
	const json_t *stack = rows__find_int(all(trace, "stack"), "iid", row__int(row, "stack"));
	const json_t *frame = rows__find_int(all(trace, "frame"), "iid",
					     row__int(stack, "innermost"));

	return interned(trace, "function", row__int(frame, "function"));
}

TEST(traces_have_stacks_and_tell_reused_tids_apart)
{
	const json_t *trace, *sleep;

	write_nested();
	trace = decode("");
	EXPECT_STREQ("schedule", innermost(trace, rows__only(all(trace, "sample"))));
	EXPECT_STREQ("schedule", innermost(trace, rows__find_str(slices(trace), "name", "sleep")));
	sleep = rows__find_str(chrome_events(), "name", "sleep");
	EXPECT_STREQ("[\"schedule\"]", json__text(row__get(row__get(sleep, "args"), "stack")));

	EXPECT_EQ(US(300), time_on_cpu(trace, 101));
	EXPECT_EQ(US(700), time_on_cpu(trace, 10000000));
	EXPECT_STREQ("job (tid 101)",
		     row__str(rows__at(rows__with_int(all(trace, "thread"), "tid", 10000000), 0),
			      "name"));
}

static void expect_refusal(const struct command *command, int status, const char *words)
{
	EXPECT_EQ(status, command->status);
	EXPECT_CONTAINS(words, command->err);
}

TEST(export_refuses_wrong_usage)
{
	script__write(SCRIPT_PLAIN);
	expect_refusal(WEFT("export"), 2, "needs -o OUT");
	expect_refusal(WEFT("export", "-o"), 2, "-o needs a value");
	expect_refusal(WEFT("export", "-o", "t.what"), 2, "one of: perfetto, chrome");
	expect_refusal(WEFT("export", "-o", "t.json", "--format", "what"), 2, "no format 'what'");
	expect_refusal(WEFT("export", "-o", "t.json", "--on-cpu"), 2, "--on-cpu does not apply");
	expect_refusal(WEFT("export", "-o", "t.json", "--csv"), 2, "unknown option");
	EXPECT_STREQ("weft.data\n", RUN_OK("ls", "-A")->out);
}

TEST(failed_export_costs_no_file)
{
	static const char limited[] = "ulimit -f 1; exec $0 export -o t.json";

	script__write(SCRIPT_CROWD);
	test__write_file("t.json", "good", 4);
	expect_refusal(RUN("sh", "-c", limited, test__built("weft")), 1,
		       "cannot write t.json: File too large");
	EXPECT_STREQ("good", test__read_file("t.json", NULL));
	expect_refusal(WEFT("export", "--format", "chrome", "-o", "./weft.data"), 1,
		       "is a capture");
	WEFT_OK("info");
	EXPECT_STREQ("t.json\nweft.data\n", RUN_OK("ls", "-A")->out);
}
