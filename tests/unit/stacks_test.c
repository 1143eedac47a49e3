/* Sealing stacks, their table in the file, and what the commands make of them. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "capture/format/stack_chunks.h"
#include "harness/models.h"
#include "harness/rows.h"
#include "harness/story.h"
#include "seal/kernel_frames.h"
#include "unit/captures.h"

#define AT(us) (CAPTURE_START + (us)*NSEC_PER_USEC)
#define CODE   0x400000
#define KERNEL 0xffffffff81000000

enum {
	DB = 1,
	WEB
};

static struct event map(uint64_t time, task_id_t task, uint32_t binary)
{
	return (struct event){ time, .task = task, .type = EV_MAP,
			       .map = { CODE, 0x1000, 0, binary } };
}

/* The kernel's frames are bpf_prog, bpf_trace_run3 and schedule; the caller is at 0x10. */
static struct event stack(uint64_t time, task_id_t task, enum stack_reason reason, uint64_t offset,
			  enum stack_end ended)
{
	const uint64_t words[] = { KERNEL, KERNEL + 1, KERNEL + 2, FRAME_EXACT | (CODE + offset),
				   FRAME_BY_POINTER | (CODE + 0x10) };

	return (struct event){ time,
			       memcpy(test__keep(malloc(sizeof(words))), words, sizeof(words)),
			       sizeof(words),
			       task,
			       task - 1,
			       EV_RAW_STACK,
			       .raw_stack = { 0, 2, 3, reason, ended } };
}

static struct event db_leaves(uint64_t time, uint16_t switches)
{
	return (struct event){ time, .task = DB, .type = EV_SWITCH,
			       .sched_switch = { TASK_IDLE(0), switches, 0, SYSCALL_NONE,
						 SYSCALL_NONE, SCHED_SLEEP } };
}

static struct event db_returns(uint64_t time, uint16_t switches)
{
	return (struct event){ time, .task = TASK_IDLE(0), .type = EV_SWITCH,
			       .sched_switch = { DB, 0, switches, SYSCALL_NONE, SYSCALL_NONE,
						 SCHED_RUNNABLE } };
}

static struct event web_wakes(uint64_t time)
{
	return (struct event){ time, .task = WEB, .cpu = 1, .type = EV_WAKING, .waking = { DB } };
}

static void add_names(struct names *names)
{
	ASSERT_EQ(0, names__set(names, NAME_BINARY, 2, "/nowhere/a"));
	ASSERT_EQ(0, names__set(names, NAME_BINARY, 3, "/nowhere/\033b"));
	ASSERT_EQ(0, names__set(names, NAME_KERNEL, KERNEL, "bpf_prog_1_on_switch"));
	ASSERT_EQ(0, names__set(names, NAME_KERNEL, KERNEL + 1, "bpf_trace_run3"));
	ASSERT_EQ(0, names__set(names, NAME_KERNEL, KERNEL + 2, "schedule"));
	ASSERT_EQ(0, names__set(names, NAME_IMAGE, BINARY_VDSO, "00"));
}

/* db waits for 300, 50 and 100 us: the second time in another library, the third with no stack. */
static void write_raw(uint64_t min_wait_ns)
{
	const struct event events[] = {
		dumped_task(DB, "db", SCHED_ON_CPU, 0),
		dumped_task(WEB, "web", SCHED_ON_CPU, 1),
		map(AT(0), DB, 2),
		map(AT(0), WEB, 2),
		stack(AT(10), DB, STACK_SAMPLE, 0x20, END_ROOT),
		stack(AT(20), DB, STACK_SAMPLE, 0x20, END_ROOT),
		stack(AT(30), DB, STACK_SAMPLE, 0x30, END_TRUNCATED),
		stack(AT(100), DB, STACK_BLOCK, 0x40, END_ROOT),
		db_leaves(AT(100), 1),
		stack(AT(400), WEB, STACK_WAKE, 0x50, END_ROOT),
		web_wakes(AT(400)),
		db_returns(AT(410), 1),
		map(AT(450), DB, 3),
		stack(AT(500), DB, STACK_BLOCK, 0x40, END_ROOT),
		db_leaves(AT(500), 2),
		stack(AT(550), WEB, STACK_WAKE, 0x60, END_ROOT),
		web_wakes(AT(550)),
		db_returns(AT(550), 2),
		{ AT(900), .type = EV_LOSS, .loss = { 0, 1, LOSS_STACK } },
		db_leaves(AT(900), 3),
	};
	const struct capture_info info = {
		.start_ns = AT(0),
		.end_ns = AT(1000),
		.cpus = 2,
		.families = FAMILY_SCHED,
		.stacks = true,
		.sample_ns = 10 * NSEC_PER_USEC,
		.min_wait_ns = min_wait_ns,
		.attempted = ARRAY_SIZE(events),
	};
	struct names names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		models__expect_restorable(&info, events, ARRAY_SIZE(events), i);
	add_names(&names);
	story__write_list("weft.data", &info, &names, events, ARRAY_SIZE(events));
}

static const char *write_sealed(uint64_t min_wait_ns)
{
	write_raw(min_wait_ns);
	return WEFT_OK("seal")->err;
}

/* A line for each row: its frames, its count and its nanoseconds. */
static const char *profile(const char *kind)
{
	const char *text = "";

	rows__for_each(row, WEFT_ROWS("stacks", kind, "--comm", "db")) {
		rows__for_each(frame, row__get(row, "frames"))
			text = test__format("%s%s;", text, json_string_value(frame));
		text = test__format("%s %d %d\n", text, (int)row__int(row, "count"),
				    (int)row__int(row, "total_ns"));
	}
	return text;
}

TEST(profiles_give_each_nanosecond_one_stack)
{
	write_sealed(0);
	EXPECT_STREQ("a+0x10;a+0x20;schedule; 2 360000\n"
		     "a+0x10;a+0x30;schedule; 1 180000\n",
		     profile("--on-cpu"));
	EXPECT_STREQ("a+0x10;a+0x40;schedule; 1 300000\n"
		     "[no stack]; 1 100000\n"
		     "\033b+0x10;\033b+0x40;schedule; 1 50000\n"
		     "a+0x10;a+0x40;schedule;[waiting for CPU]; 0 10000\n",
		     profile("--off-cpu"));
	EXPECT_STREQ("[woken by web];a+0x10;a+0x50;schedule; 1 300000\n"
		     "[no wakeup seen]; 1 100000\n"
		     "[woken by web];a+0x10;a+0x60;schedule; 1 50000\n",
		     profile("--wakers"));
	EXPECT_EQ(2000000, rows__sum(WEFT_ROWS("stacks"), "total_ns"));
	EXPECT_EQ(2 * 333333, rows__sum(WEFT_ROWS("stacks", "--to", "333333ns"), "total_ns"));
}

TEST(sql_has_the_stacks_of_samples_waits_and_wakers)
{
	const char *samples = "SELECT ended, frames ->> 1 AS f, count(*) AS n "
			      "FROM samples JOIN stacks USING (stack) GROUP BY stack ORDER BY n";
	const char *wakers =
		"SELECT function, binary, kernel, guessed FROM wakeups JOIN frames "
		"ON frames.stack = waker_stack WHERE waited_ns = 300000 ORDER BY depth";
	const char *waits = "SELECT sum(duration_ns) AS total_ns FROM thread_states "
			    "JOIN frames USING (stack) WHERE function = 'a+0x40'";

	write_raw(0);
	EXPECT_STREQ("ended,f,n\nunsealed,,3\n", WEFT_OK("sql", samples, "--csv")->out);
	WEFT_OK("seal");
	EXPECT_STREQ("ended,f,n\ntruncated,a+0x30,1\nroot,a+0x20,2\n",
		     WEFT_OK("sql", samples, "--csv")->out);
	EXPECT_STREQ("function,binary,kernel,guessed\nschedule,,1,0\n"
		     "a+0x50,/nowhere/a,0,0\na+0x10,/nowhere/a,0,1\n",
		     WEFT_OK("sql", wakers, "--csv")->out);
	EXPECT_EQ(310000, rows__sum(WEFT_ROWS("sql", waits), "total_ns"));
}

TEST(stacks_are_marked_and_stay_text)
{
	const struct command *tree;
	const json_t *row;

	EXPECT_CONTAINS("7 stacks, 85.7% of them whole", write_sealed(0));
	row = rows__find_str(WEFT_ROWS("stacks"), "ended", "truncated");
	EXPECT_STREQ("[0]", json__text(row__get(row, "guessed")));
	EXPECT_STREQ("[2]", json__text(row__get(row, "kernel")));
	EXPECT_TRUE(row__is_null(row, "sources"));

	tree = WEFT_OK("stacks");
	EXPECT_CONTAINS("[truncated] > a+0x10? > +0x30\n", tree->out);
	EXPECT_CONTAINS("\\x1bb+0x10", tree->out);
	EXPECT_CONTAINS("[on CPU, no samples]", tree->out);
	EXPECT_CONTAINS("Branches under 1% are folded", tree->out);
	EXPECT_FALSE(strstr(tree->out, "[waiting for CPU]"));
	EXPECT_CONTAINS("[waiting for CPU]", WEFT_OK("stacks", "--min-percent", "0")->out);
	EXPECT_CONTAINS("all times are exact", tree->err);
	EXPECT_EQ(2, WEFT("stacks", "--on-cpu", "--wakers")->status);
}

TEST(seal_counts_the_stacks_that_lack_a_name_of_a_runtime)
{
	const uint64_t unknown_code = CODE_KEY(UINT64_MAX);
	const struct capture_info info = { .start_ns = AT(0),
					   .end_ns = AT(100),
					   .cpus = 1,
					   .families = FAMILY_SCHED,
					   .stacks = true };
	struct event events[] = { dumped_task(DB, "db", SCHED_ON_CPU, 0), map(AT(0), DB, 2),
				  stack(AT(10), DB, STACK_SAMPLE, 0x20, END_ROOT),
				  stack(AT(20), DB, STACK_SAMPLE, 0x20, END_ROOT) };
	struct names names = { 0 };

	EXPECT_FALSE(strstr(write_sealed(0), "[unnamed]"));
	memcpy((char *)events[3].text + 3 * sizeof(uint64_t), &unknown_code, sizeof(unknown_code));
	add_names(&names);
	story__write_list("weft.data", &info, &names, events, ARRAY_SIZE(events));
	EXPECT_CONTAINS("100.0% of them whole\nweft:   1 with [unnamed] frames",
			WEFT_OK("seal")->err);
}

TEST(dump_state_and_info_show_stacks)
{
	write_sealed(0);
	EXPECT_CONTAINS("reason=wake ended=root frames=a+0x10,a+0x50,schedule",
			WEFT_OK("dump")->out);
	EXPECT_CONTAINS("at a+0x10 > a+0x40\n", WEFT_OK("state", "--at", "200us")->out);
	EXPECT_CONTAINS("\"frames\":[\"a+0x10\",\"a+0x40\",\"schedule\"]",
			WEFT_OK("state", "--at", "200us", "--json")->out);
	EXPECT_EQ(100000, row__int(rows__only(WEFT_ROWS("info")), "sample_hz"));
	EXPECT_FALSE(row__is_null(rows__find_str(WEFT_ROWS("info", "--maps"), "path", "/nowhere/a"),
				  "symbols"));
}

TEST(stacks_read_as_unsealed_until_seal_drops_their_addresses)
{
	struct capture_reader *reader;

	write_raw(0);
	EXPECT_STREQ("[unsealed]; 3 540000\n", profile("--on-cpu"));
	EXPECT_STREQ("unsealed", row__str(rows__at(WEFT_ROWS("stacks", "--off-cpu"), 0), "ended"));
	EXPECT_CONTAINS("weft seal", WEFT_OK("stacks")->err);
	EXPECT_CONTAINS("--sysroot: cannot use", WEFT("seal", "--sysroot", "missing")->err);

	WEFT_OK("seal");
	EXPECT_EQ(0, rows__count(rows__with_str(WEFT_ROWS("dump"), "type", "raw_stack")));
	ASSERT_EQ(0, capture_reader__open("weft.data", &reader));
	EXPECT_EQ(0, capture_reader__names(reader)->by_kind[NAME_KERNEL].count);
	EXPECT_EQ(0, capture_reader__names(reader)->by_kind[NAME_IMAGE].count);
	capture_reader__close(reader);
}

TEST(min_wait_drops_both_stacks_of_a_short_wait)
{
	const json_t *info;

	EXPECT_CONTAINS("5 stacks", write_sealed(300 * NSEC_PER_USEC));
	EXPECT_CONTAINS("a+0x40;schedule; 1 300000\n[no stack]; 2 150000\n", profile("--off-cpu"));
	EXPECT_CONTAINS("[woken by web]; 1 50000\n", profile("--wakers"));
	info = rows__only(WEFT_ROWS("info"));
	EXPECT_EQ(row__int(info, "attempted"), row__int(info, "events") + row__int(info, "lost"));
}

TEST(a_damaged_table_costs_only_stacks)
{
	size_t size;
	char *bytes;

	write_sealed(0);
	bytes = test__read_file("weft.data", &size);
	bytes[find_chunk(bytes, size, CHUNK_STACKS, 1) + sizeof(struct chunk_header)] ^= 1;
	test__write_file("weft.data", bytes, size);
	EXPECT_CONTAINS("table of stacks", WEFT_OK("stacks")->err);
	EXPECT_STREQ("[no stack]; 3 540000\n", profile("--on-cpu"));
}

TEST(a_cut_sealed_capture_keeps_its_stacks_when_sealed_again)
{
	const char *before;
	size_t size;
	char *bytes;

	write_sealed(0);
	before = profile("--on-cpu");
	bytes = test__read_file("weft.data", &size);
	test__write_file("weft.data", bytes, size - 1);
	WEFT_OK("seal");
	EXPECT_STREQ(before, profile("--on-cpu"));
}

struct decoder {
	struct stack_table *table;
	uint32_t sequence;
	bool garbles;
};

static int decode(void *ctx, const void *payload, size_t size)
{
	struct decoder *decoder = ctx;
	char *copy = memcpy(test__keep(malloc(size)), payload, size);

	if (decoder->garbles && lrand48() % 2)
		copy[lrand48() % size] = (char)(lrand48() % 8);
	return stack_table__decode(decoder->table, decoder->sequence++, copy, size);
}

static struct stack_table *make_table(uint32_t paths)
{
	struct stack_table *table;
	uint32_t frames[3], path, number;

	ASSERT_EQ(0, stack_table__new(&table));
	for (uint32_t i = 0; i < ARRAY_SIZE(frames); i++)
		ASSERT_EQ(0,
			  stack_table__add_frame(table, &(struct frame){ "f", i ? "f.c" : NULL, i },
						 &frames[i]));
	for (uint32_t i = 0; i < paths; i++) {
		ASSERT_EQ(0, stack_table__add_path(table, i / 3, frames[i % 3], &path));
		ASSERT_EQ(0, stack_table__add_stack(table, &(struct stack){ path, END_ROOT },
						    &number));
	}
	return table;
}

TEST(a_table_larger_than_a_chunk_reads_back)
{
	const uint32_t paths = 600000;
	struct stack_table *table = make_table(paths);
	struct decoder decoder = { 0 };

	ASSERT_EQ(0, stack_table__new(&decoder.table));
	ASSERT_EQ(0, stack_table__encode(table, decode, &decoder));
	EXPECT_EQ(5, decoder.sequence);
	EXPECT_EQ(paths, stack_table__stack(decoder.table, paths)->path);
	EXPECT_EQ((paths - 1) / 3, stack_table__path(decoder.table, paths)->caller);
	EXPECT_STREQ("f.c", stack_table__frame(decoder.table, 3)->source);
	stack_table__delete(decoder.table);
	stack_table__delete(table);
}

TEST(a_garbled_table_is_refused_or_has_no_loose_ends)
{
	struct stack_table *table = make_table(8);
	struct frame_list frames = { 0 };
	int refused = 0;

	for (int i = 0; i < 3000; i++) {
		struct decoder decoder = { .garbles = true };
		const struct stack *found;

		ASSERT_EQ(0, stack_table__new(&decoder.table));
		refused += stack_table__encode(table, decode, &decoder) == -EBADMSG;
		for (uint32_t n = 1; (found = stack_table__stack(decoder.table, n)); n++) {
			ASSERT_LT(found->ended, STACK_ENDS);
			ASSERT_EQ(0, stack_table__unfold(decoder.table, found->path, &frames));
			vec__for_each(&frames.numbers, frame)
				ASSERT_TRUE(stack_table__frame(decoder.table, *frame));
		}
		stack_table__delete(decoder.table);
	}
	EXPECT_GT(refused, 0);
	vec__free(&frames.numbers);
	stack_table__delete(table);
}

TEST(a_program_of_the_tracer_is_no_frame_even_without_its_callers)
{
	static const char *const called[] = { "bpf_prog_0123456789abcdef_on_sys_enter",
					      "bpf_prog_0123456789abcdef_firewall" };
	const uint64_t address = KERNEL;
	struct stack_table *table;
	struct names names = { 0 };

	ASSERT_EQ(0, stack_table__new(&table));
	for (size_t foreign = 0; foreign < ARRAY_SIZE(called); foreign++) {
		uint32_t path = 0;

		ASSERT_EQ(0, names__set(&names, NAME_KERNEL, address, called[foreign]));
		ASSERT_EQ(0, add_kernel_frames(arch__native(), table, &names, &address, 1, &path));
		EXPECT_EQ(foreign, path != 0);
	}
	names__clear(&names);
	stack_table__delete(table);
}
