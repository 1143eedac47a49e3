/* weft import, of traces that are written here as LTTng would. */
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "harness/rows.h"

#define CTF_MAGIC   0xc1fc1fc1
#define PACKET_SIZE 4096

enum {
	SWITCH,
	WAKING,
	DUMP,
	READ,
	READ_EXIT,
	FILLERS
};

#define METADATA                                                                                  \
	"/* CTF 1.8 */\n"                                                                         \
	"typealias integer { size = 32; align = 8; signed = true; } := s32;\n"                    \
	"typealias integer { size = 32; align = 8; } := u32;\n"                                   \
	"typealias integer { size = 64; align = 8; } := u64;\n"                                   \
	"trace { major = 1; minor = 8; uuid = \"00000000-0000-0000-0000-00000000000%d\";\n"       \
	"  byte_order = %s; packet.header := struct { u32 magic; u64 stream_instance_id; }; };\n" \
	"env { domain = \"%s\"; hostname = \"board\"; kernel_release = \"%s\"; };\n"              \
	"clock { name = monotonic; freq = 1000000000; offset_s = 1700000000; };\n"                \
	"typealias integer { size = 64; align = 8; map = clock.monotonic.value; } := time;\n"     \
	"stream { event.header := struct { u32 id; time timestamp; };\n"                          \
	"  packet.context := struct { time timestamp_begin; time timestamp_end;\n"                \
	"  u32 content_size; u32 packet_size; u32 events_discarded; u32 cpu_id; }; };\n"          \
	"event { id = 0; name = sched_switch; fields := struct { string _prev_comm;\n"            \
	"  s32 _prev_tid; s32 _prev_state; string _next_comm; s32 _next_tid; }; };\n"             \
	"event { id = 1; name = sched_waking; fields := struct { string _comm; s32 _tid;\n"       \
	"  s32 _target_cpu; }; };\n"                                                              \
	"event { id = 2; name = lttng_statedump_process_state; fields := struct {\n"              \
	"  string _name; s32 _tid; s32 _pid; s32 _ppid; s32 _type; s32 _status; }; };\n"          \
	"event { id = 3; name = syscall_entry_read; fields := struct { s32 _fd; }; };\n"          \
	"event { id = 4; name = syscall_exit_read; fields := struct { s32 _ret; }; };\n"

struct ctf {
	bool is_big_endian;
	const char *domain, *kernel;
	int uuid, syscalls, cpu;
	unsigned char packet[PACKET_SIZE];
	size_t size;
};

#define KERNEL_TRACE .domain = "kernel", .kernel = "6.1.0", .syscalls = 300

#define PACKET_HEAD_SIZE 44

static void put(struct ctf *ctf, size_t size, int64_t value)
{
	for (size_t i = 0; i < size; i++)
		ctf->packet[ctf->size++] =
			(unsigned char)((uint64_t)value >>
					8 * (ctf->is_big_endian ? size - 1 - i : i));
}

static void begin_event(struct ctf *ctf, int id, int64_t time_ns, const char *name)
{
	ctf->size = MAX(ctf->size, PACKET_HEAD_SIZE);
	put(ctf, 4, id);
	put(ctf, 8, time_ns);
	if (name)
		ctf->size += (size_t)sprintf((char *)ctf->packet + ctf->size, "%s", name) + 1;
}

static void add_switch(struct ctf *ctf, int64_t time_ns, int prev, int state, int next)
{
	begin_event(ctf, SWITCH, time_ns, test__format("t%d", prev));
	put(ctf, 4, prev);
	put(ctf, 4, state);
	ctf->size += (size_t)sprintf((char *)ctf->packet + ctf->size, "t%d", next) + 1;
	put(ctf, 4, next);
}

/* Appends the events so far as a packet. The count is of all that were discarded by then. */
static void end_packet(struct ctf *ctf, const char *directory, int64_t from_ns, int64_t to_ns,
		       int discarded)
{
	const size_t size = ctf->size;
	FILE *out;

	RUN_OK("mkdir", "-p", directory);
	out = fopen(test__format("%s/metadata", directory), "w");
	fprintf(out, METADATA, ctf->uuid, ctf->is_big_endian ? "be" : "le", ctf->domain,
		ctf->kernel);
	for (int i = 0; i < ctf->syscalls; i++)
		fprintf(out, "event { id = %d; name = syscall_entry_s%d; };\n", FILLERS + i, i);
	ASSERT_EQ(0, fclose(out));

	ctf->size = 0;
	put(ctf, 4, CTF_MAGIC);
	put(ctf, 8, ctf->cpu);
	put(ctf, 8, from_ns);
	put(ctf, 8, to_ns);
	put(ctf, 4, (int64_t)size * 8);
	put(ctf, 4, PACKET_SIZE * 8LL);
	put(ctf, 4, discarded);
	put(ctf, 4, ctf->cpu);
	ctf->size = 0;
	out = fopen(test__format("%s/channel0_%d", directory, ctf->cpu), "a");
	fwrite(ctf->packet, PACKET_SIZE, 1, out);
	ASSERT_EQ(0, fclose(out));
}

/* Thread 8 of process 7 reads, sleeps for 300 ns in that, waits 100 for its CPU, and ends. */
static void write_story(struct ctf *ctf, const char *first, const char *second, int discarded)
{
	begin_event(ctf, DUMP, 1000, "t8");
	for (const int *field = (const int[]){ 8, 7, 1, 0, 2, -1 }; *field >= 0; field++)
		put(ctf, 4, *field);
	add_switch(ctf, 1000, 0, 0, 8);
	begin_event(ctf, READ, 1050, NULL);
	put(ctf, 4, 0);
	add_switch(ctf, 1100, 8, 1, 9);
	end_packet(ctf, first, 1000, 1100, 0);
	begin_event(ctf, WAKING, 1400, "t8");
	put(ctf, 4, 8);
	put(ctf, 4, 3);
	add_switch(ctf, 1500, 9, 2, 8);
	begin_event(ctf, READ_EXIT, 1520, NULL);
	put(ctf, 4, -11);
	add_switch(ctf, 1600, 8, 64, 0);
	end_packet(ctf, second, 1100, 1600, discarded);
}

static json_t *reader_in(const char *directory)
{
	WEFT_OK("import", directory);
	return rows__find_int(WEFT_ROWS("report", "--by", "thread"), "tid", 8);
}

TEST(a_trace_of_lttngs_gives_states_syscalls_and_its_machine)
{
	const json_t *reader, *info, *call;

	write_story(&(struct ctf){ KERNEL_TRACE }, "s/kernel", "s/kernel", 0);
	reader = reader_in("s");
	EXPECT_EQ(7, row__int(reader, "pid"));
	EXPECT_EQ(50, row__int(reader, "running_ns"));
	EXPECT_EQ(50 + 20, row__int(reader, "kernel_ns"));
	EXPECT_EQ(300, row__int(reader, "sleep_ns"));
	EXPECT_EQ(100, row__int(reader, "runnable_ns"));
	EXPECT_EQ(80, row__int(reader, "user_ns"));
	call = rows__only(WEFT_ROWS("sql", "select name, result from syscalls"));
	EXPECT_STREQ("read", row__str(call, "name"));
	EXPECT_EQ(-11, row__int(call, "result"));
	info = rows__only(WEFT_ROWS("info"));
	EXPECT_STREQ("board", row__str(info, "host"));
	EXPECT_EQ(4, row__int(info, "cpus"));
	EXPECT_STREQ("2023-11-14T22:13:20Z", row__str(info, "date"));
}

TEST(byte_order_rotation_and_a_programs_trace_make_no_difference)
{
	const char *expected;

	write_story(&(struct ctf){ KERNEL_TRACE }, "plain", "plain", 0);
	expected = json__text(reader_in("plain"));
	write_story(&(struct ctf){ KERNEL_TRACE, .is_big_endian = true }, "big", "big", 0);
	EXPECT_STREQ(expected, json__text(reader_in("big")));
	write_story(&(struct ctf){ KERNEL_TRACE }, "s/archives/b/kernel", "s/archives/a/kernel", 0);
	write_story(&(struct ctf){ .domain = "ust", .kernel = "", .uuid = 1 }, "s/ust", "s/ust", 0);
	EXPECT_STREQ(expected, json__text(reader_in("s")));
}

TEST(the_bits_of_a_state_go_by_the_traces_kernel)
{
	static const char sql[] = "select * from tasks where tid = 8 and dead_ns is not null";

	write_story(&(struct ctf){ KERNEL_TRACE }, "new", "new", 0);
	WEFT_OK("import", "new");
	EXPECT_EQ(0, rows__count(WEFT_ROWS("sql", sql)));
	write_story(&(struct ctf){ .domain = "kernel", .kernel = "4.4.0" }, "old", "old", 0);
	EXPECT_CONTAINS("only some syscalls were enabled", WEFT_OK("import", "old")->err);
	EXPECT_EQ(1, rows__count(WEFT_ROWS("sql", sql)));
	EXPECT_EQ(0, rows__count(WEFT_ROWS("sql", "select * from syscalls")));
}

TEST(a_thread_that_the_dump_has_waiting_sleeps_until_it_is_woken)
{
	struct ctf ctf = { KERNEL_TRACE };

	begin_event(&ctf, DUMP, 1000, "t8");
	for (const int *field = (const int[]){ 8, 7, 1, 0, 5, -1 }; *field >= 0; field++)
		put(&ctf, 4, *field);
	add_switch(&ctf, 1700, 0, 0, 9);
	end_packet(&ctf, "s", 1000, 1700, 0);
	EXPECT_EQ(700, row__int(reader_in("s"), "sleep_ns"));
}

TEST(discarded_events_are_a_loss)
{
	write_story(&(struct ctf){ KERNEL_TRACE }, "s", "s", 12);
	EXPECT_EQ(500, row__int(reader_in("s"), "unknown_ns"));
	EXPECT_EQ(12, row__int(rows__only(WEFT_ROWS("info")), "lost"));
}

TEST(no_syscall_goes_to_a_thread_whose_switch_may_have_been_discarded)
{
	struct ctf ctf = { KERNEL_TRACE };

	add_switch(&ctf, 1000, 0, 0, 7);
	end_packet(&ctf, "s", 1000, 1100, 0);
	add_switch(&ctf, 1200, 7, 1, 8);
	begin_event(&ctf, READ, 1250, NULL);
	put(&ctf, 4, 0);
	end_packet(&ctf, "s", 1100, 1300, 1);
	begin_event(&ctf, READ, 1400, NULL);
	put(&ctf, 4, 0);
	add_switch(&ctf, 1500, 9, 1, 0);
	end_packet(&ctf, "s", 1300, 1500, 1);
	EXPECT_FALSE(strstr(WEFT_OK("import", "s")->err, "do not follow"));
	EXPECT_EQ(0, rows__count(rows__with_str(WEFT_ROWS("dump"), "type", "syscall_enter")));
}

TEST(a_cpu_whose_buffer_begins_late_has_lost_what_came_before)
{
	struct ctf late = { KERNEL_TRACE, .cpu = 1 };

	write_story(&(struct ctf){ KERNEL_TRACE }, "s", "s", 0);
	add_switch(&late, 1550, 0, 0, 10);
	end_packet(&late, "s", 1550, 1600, 0);
	EXPECT_EQ(400, row__int(reader_in("s"), "unknown_ns"));
}

TEST(an_event_that_lacks_a_field_is_refused_by_lttngs_name_for_that)
{
	write_story(&(struct ctf){ KERNEL_TRACE }, "s", "s", 0);
	RUN_OK("sed", "-i", "s/_next_tid/_other/", "s/metadata");
	EXPECT_CONTAINS("s: its sched_switch has no field next_tid", WEFT("import", "s")->err);
}

TEST(a_directory_that_is_not_one_whole_kernel_trace_is_refused)
{
	RUN_OK("mkdir", "empty");
	EXPECT_CONTAINS("holds no kernel trace", WEFT("import", "empty")->err);
	write_story(&(struct ctf){ KERNEL_TRACE }, "s/a", "s/a", 0);
	write_story(&(struct ctf){ KERNEL_TRACE, .uuid = 1 }, "s/b", "s/b", 0);
	EXPECT_CONTAINS("holds several kernel traces", WEFT("import", "s")->err);
	EXPECT_CONTAINS("is not a directory", WEFT("import", "ctf", "s/a/metadata")->err);
	RUN_OK("truncate", "-s", "-100", "s/a/channel0_0");
	EXPECT_CONTAINS("cannot read s/a: ", WEFT("import", "s/a")->err);
	EXPECT_STREQ("empty\ns\n", RUN_OK("ls", "-A")->out);
}
