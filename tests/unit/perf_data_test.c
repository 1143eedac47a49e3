/* weft import, of a perf.data that the test writes: what this machine's perf cannot record. */
#include <linux/perf_event.h>
#include <string.h>
#include <zstd.h>

#include "base/strbuf.h"
#include "base/util.h"
#include "harness/rows.h"
#include "import/perf_data/file.h"

#define BASIC	  (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define KERNEL	  0xffffffff81000000
#define CODE	  0x400000
#define SECOND	  1000000000
#define ATTR_SIZE PERF_ATTR_SIZE_VER3

static bool is_big_endian;
static struct strbuf attr, records;
static size_t record_start;

static void put(struct strbuf *to, uint64_t number, size_t size)
{
	for (size_t i = 0; i < size; i++)
		strbuf__putc(to, (char)(number >> 8 * (is_big_endian ? size - 1 - i : i)));
}

#define WORDS(to, ...)                                   \
	put_words(to, (const uint64_t[]){ __VA_ARGS__ }, \
		  ARRAY_SIZE(((const uint64_t[]){ __VA_ARGS__ })))

static void put_words(struct strbuf *to, const uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		put(to, words[i], 8);
}

static void put_pair(uint32_t first, uint32_t second)
{
	put(&records, first, 4);
	put(&records, second, 4);
}

static void put_text(const char *text)
{
	strbuf__puts(&records, text);
	put(&records, 0, 8 - strlen(text) % 8);
}

static uint64_t bit_field(uint64_t value, unsigned int first, unsigned int width)
{
	return value << (is_big_endian ? 64 - first - width : first);
}

/* Cycles, a thousand times a second. */
static void begin_file(uint64_t sample_type, uint64_t branch_type)
{
	attr.size = records.size = 0;
	put(&attr, PERF_TYPE_HARDWARE, 4);
	put(&attr, ATTR_SIZE, 4);
	WORDS(&attr, PERF_COUNT_HW_CPU_CYCLES, 1000, sample_type, 0,
	      bit_field(1, 10, 1) | bit_field(1, 18, 1), 0, 0, 0, branch_type,
	      (UINT64_C(1) << 33) - 1, 0);
}

static void begin(uint32_t type, uint16_t misc)
{
	record_start = records.size;
	put(&records, type, 4);
	put(&records, misc, 2);
	put(&records, 0, 2);
}

static void end(void)
{
	const size_t size = records.size - record_start;

	records.data[record_start + (is_big_endian ? 7 : 6)] = (char)size;
	records.data[record_start + (is_big_endian ? 6 : 7)] = (char)(size >> 8);
}

static void end_at(uint64_t time)
{
	put_pair(7, 7);
	put(&records, time, 8);
	end();
}

static void name(const char *text, uint64_t time)
{
	begin(PERF_RECORD_COMM, time ? PERF_RECORD_MISC_COMM_EXEC : 0);
	put_pair(7, 7);
	put_text(text);
	end_at(time);
}

static void map(uint16_t mode, uint64_t start, uint64_t offset, const char *path, uint64_t time)
{
	begin(PERF_RECORD_MMAP, mode);
	put_pair(7, 7);
	WORDS(&records, start, 0x10000, offset);
	put_text(path);
	end_at(time);
}

static void begin_sample(uint16_t mode, uint64_t ip, uint64_t time)
{
	begin(PERF_RECORD_SAMPLE, mode);
	put(&records, ip, 8);
	put_pair(7, 7);
	put(&records, time, 8);
}

static void sample(uint16_t mode, uint64_t ip, uint64_t time)
{
	begin_sample(mode, ip, time);
	end();
}

static void end_round(void)
{
	begin(RECORD_FINISHED_ROUND, 0);
	end();
}

static void begin_program(uint64_t sample_type, uint64_t branch_type)
{
	begin_file(sample_type, branch_type);
	name("app", 0);
	map(PERF_RECORD_MISC_KERNEL, KERNEL, KERNEL, "[kernel.kallsyms]_text", 0);
	map(PERF_RECORD_MISC_USER, CODE, 0, "/no/app", 0);
}

enum container {
	AS_FILE,
	AS_STREAM,
};

static void write_file(enum container container)
{
	const uint64_t entry_size = ATTR_SIZE + 16;
	struct strbuf file = { 0 };

	put(&file, 0x32454c4946524550, 8);
	if (container == AS_STREAM) {
		put(&file, 16, 8);
		put(&file, RECORD_ATTR, 4);
		put(&file, 0, 2);
		put(&file, 8 + ATTR_SIZE, 2);
	} else {
		WORDS(&file, 104, entry_size, 104, entry_size, 104 + entry_size, records.size, 0, 0,
		      1 << FEATURE_HOST, 0, 0, 0);
	}
	strbuf__add(&file, attr.data, attr.size);
	if (container == AS_FILE)
		WORDS(&file, 0, 0);
	strbuf__add(&file, records.data, records.size);
	if (container == AS_FILE) {
		WORDS(&file, file.size + 16, 12);
		put(&file, 8, 4);
		strbuf__add(&file, "a-board", 8);
	}
	test__write_file("in", file.data, file.size);
	strbuf__free(&file);
}

/* The kernel was 1 MiB higher at the boot that these are from. */
static struct command *import(enum container container)
{
	static const char symbols[] =
		"ffffffff81100000 T _text\nffffffff81100100 T entry\nffffffff81100200 T work\nffffffff81100300 T _etext\n";

	write_file(container);
	test__write_file("symbols", symbols, strlen(symbols));
	return WEFT("import", "in", "--kallsyms", "symbols");
}

static const char *stacks(void)
{
	return row__str(
		rows__only(WEFT_ROWS(
			"sql",
			"select group_concat(frames, ' ') as list from (select frames from samples join stacks using (stack) order by time_ns)")),
		"list");
}

TEST(call_chains_are_the_same_in_either_byte_order_and_container)
{
	for (int form = 0; form < 4; form++) {
		is_big_endian = form & 1;
		begin_program(BASIC | PERF_SAMPLE_CALLCHAIN, 0);
		/* The first frame is at a function's first byte, and the last is no address. */
		begin_sample(PERF_RECORD_MISC_KERNEL, KERNEL + 0x200, SECOND);
		WORDS(&records, 7, PERF_CONTEXT_KERNEL, KERNEL + 0x200, KERNEL + 0x200,
		      PERF_CONTEXT_USER, CODE + 0x10, CODE + 0x20, 0x495641000030cb3d);
		end();
		command__require_success(import(form & 2 ? AS_STREAM : AS_FILE));
		EXPECT_STREQ("[\"app+0x20\",\"app+0x10\",\"entry\",\"work\"]", stacks());
		EXPECT_EQ(NSEC_PER_MSEC,
			  row__int(rows__find_str(WEFT_ROWS("stacks"), "comm", "app"), "total_ns"));
		if (!(form & 2))
			EXPECT_STREQ("a-board", row__str(rows__only(WEFT_ROWS("info")), "host"));
	}
}

TEST(another_machines_kernel_is_not_named_by_this_ones_symbols)
{
	begin_program(BASIC, 0);
	sample(PERF_RECORD_MISC_KERNEL, KERNEL + 0x1200, SECOND);
	write_file(AS_FILE);
	EXPECT_CONTAINS("Give --kallsyms", WEFT_OK("import", "in")->err);
	EXPECT_STREQ("[\"[kernel]\"]", stacks());
}

TEST(records_take_effect_in_the_order_of_their_times)
{
	begin_program(BASIC, 0);
	sample(PERF_RECORD_MISC_USER, CODE + 1, SECOND + 1);
	sample(PERF_RECORD_MISC_USER, CODE + 2, SECOND + 9);
	end_round();
	name("next", SECOND + 3);
	map(PERF_RECORD_MISC_USER, CODE, 0, "/no/next", SECOND + 4);
	end_round();
	sample(PERF_RECORD_MISC_USER, CODE + 3, SECOND + 10);
	command__require_success(import(AS_FILE));
	EXPECT_STREQ("[\"app+0x1\"] [\"next+0x2\"] [\"next+0x3\"]", stacks());
	EXPECT_EQ(9, row__int(rows__only(WEFT_ROWS("info")), "duration_ns"));
}

TEST(a_record_may_span_compressed_ones_of_either_kind)
{
	char packed[1024];
	size_t size;

	begin_program(BASIC, 0);
	sample(PERF_RECORD_MISC_USER, CODE + 1, SECOND);
	size = ZSTD_compress(packed, sizeof(packed), records.data, records.size, 1);
	records.size = 0;
	begin(RECORD_COMPRESSED, 0);
	strbuf__add(&records, packed, 13);
	end();
	begin(RECORD_COMPRESSED_ALIGNED, 0);
	put(&records, size - 13, 8);
	strbuf__add(&records, packed + 13, size - 13);
	put(&records, 0, 7);
	end();
	command__require_success(import(AS_FILE));
	EXPECT_STREQ("[\"app+0x1\"]", stacks());
}

TEST(last_branches_are_events_and_open_calls_are_a_stack)
{
	for (int form = 0; form < 2; form++) {
		const json_t *branches;

		is_big_endian = form;
		begin_program(BASIC | PERF_SAMPLE_BRANCH_STACK,
			      PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_HW_INDEX);
		begin_sample(PERF_RECORD_MISC_USER, CODE + 0x10, SECOND);
		WORDS(&records, 2, 31, CODE + 0x28, CODE + 0x10, bit_field(PERF_BR_RET, 20, 4),
		      CODE + 0x08, CODE + 0x20, bit_field(PERF_BR_CALL, 20, 4));
		end();
		command__require_success(import(AS_FILE));
		branches = rows__with_str(WEFT_ROWS("dump"), "type", "branch");
		ASSERT_EQ(3, rows__count(branches));
		EXPECT_STREQ("gap", row__str(rows__at(branches, 0), "kind"));
		EXPECT_STREQ("call", row__str(rows__at(branches, 1), "kind"));
		EXPECT_STREQ("return", row__str(rows__at(branches, 2), "kind"));
	}
	begin_program(BASIC | PERF_SAMPLE_BRANCH_STACK, PERF_SAMPLE_BRANCH_CALL_STACK);
	begin_sample(PERF_RECORD_MISC_USER, CODE + 0x34, SECOND);
	WORDS(&records, 2, CODE + 0x28, CODE + 0x30, 0, CODE + 0x08, CODE + 0x20, 0);
	end();
	command__require_success(import(AS_FILE));
	EXPECT_STREQ("[\"app+0x8\",\"app+0x28\",\"app+0x34\"]", stacks());
}

/* In memory without a file, the unwinder follows frame records. The return address is signed. */
TEST(a_copy_of_an_arm64_stack_is_unwound_with_its_registers)
{
	const uint64_t sp = 0x7ff000;

	begin_program(BASIC | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER, 0);
	map(PERF_RECORD_MISC_USER, CODE, 0, "//anon", 0);
	begin_sample(PERF_RECORD_MISC_USER, CODE + 0x10, SECOND);
	put(&records, PERF_SAMPLE_REGS_ABI_64, 8);
	for (int i = 0; i < 29; i++)
		put(&records, 0, 8);
	WORDS(&records, sp + 16, 0, sp, CODE + 0x10);
	WORDS(&records, 32, 0, 0, 0, 0x002a000000000000 | (CODE + 0x24), 32);
	end();
	write_file(AS_STREAM);
	EXPECT_CONTAINS("Give the recorded machine's --arch", WEFT_OK("import", "in")->err);
	EXPECT_STREQ("[\"[jit]\"]", stacks());
	WEFT_OK("import", "in", "--arch", "aarch64");
	EXPECT_STREQ("[\"[jit]\",\"[jit]\"]", stacks());
}

static void fork_of_8(uint64_t time)
{
	begin(PERF_RECORD_FORK, 0);
	put_pair(8, 7);
	put_pair(8, 7);
	put(&records, time, 8);
	put_pair(7, 7);
	WORDS(&records, time, 0);
	end();
}

/* perf has the kernel tell of forks, then looks around, and only then has it tell of switches. */
TEST(a_fork_before_the_first_switch_makes_one_task_in_no_known_state)
{
	const json_t *child;

	begin_file(BASIC | PERF_SAMPLE_CPU, 0);
	fork_of_8(0);
	fork_of_8(SECOND);
	begin(PERF_RECORD_SWITCH_CPU_WIDE, PERF_RECORD_MISC_SWITCH_OUT);
	put_pair(8, 8);
	put_pair(7, 7);
	WORDS(&records, 2 * SECOND, 0);
	end();
	command__require_success(import(AS_FILE));
	child = rows__only(rows__with_int(WEFT_ROWS("report", "--by", "thread"), "tid", 8));
	EXPECT_EQ(0, row__int(child, "runnable_ns"));
	EXPECT_EQ(SECOND, row__int(child, "unknown_ns"));
}

TEST(switches_without_a_cpu_and_throttled_samples_are_warned_of)
{
	const struct command *run;

	begin_program(BASIC, 0);
	sample(PERF_RECORD_MISC_USER, CODE, SECOND);
	begin(PERF_RECORD_SWITCH, 0);
	end_at(SECOND + 1);
	begin(PERF_RECORD_THROTTLE, 0);
	end_at(SECOND + 2);
	run = command__require_success(import(AS_FILE));
	EXPECT_CONTAINS("Record with --sample-cpu", run->err);
	EXPECT_CONTAINS("throttled perf's sampling 1 time,", run->err);
	EXPECT_CONTAINS("Trust     The kernel throttled perf's sampling", WEFT_OK("report")->out);
}

TEST(an_attr_tells_which_code_was_not_sampled)
{
	const size_t bits = offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t);
	static const char *const missing[] = { "[\"stack-ends\",\"cpus\"]",
					       "[\"user\",\"stack-ends\",\"cpus\"]",
					       "[\"kernel\",\"stack-ends\",\"cpus\"]" };

	/* exclude_user and exclude_kernel are bits 4 and 5. */
	for (size_t excluded = 0; excluded < ARRAY_SIZE(missing); excluded++) {
		begin_program(BASIC, 0);
		attr.data[bits] = (char)(excluded << 4);
		sample(PERF_RECORD_MISC_USER, CODE, SECOND);
		command__require_success(import(AS_FILE));
		EXPECT_STREQ(missing[excluded],
			     json__text(row__get(rows__only(WEFT_ROWS("info")), "missing")));
	}
}

TEST(perfs_losses_count_once)
{
	begin_program(BASIC, 0);
	sample(PERF_RECORD_MISC_USER, CODE, SECOND);
	begin(PERF_RECORD_LOST, 0);
	WORDS(&records, 0, 5);
	end_at(SECOND + 9);
	begin(PERF_RECORD_LOST_SAMPLES, 0);
	put(&records, 7, 8);
	end_at(0);
	command__require_success(import(AS_FILE));
	EXPECT_EQ(7, row__int(rows__only(WEFT_ROWS("info")), "lost"));
}

static void switch_of(uint32_t tid, uint16_t misc, uint64_t cpu, uint64_t time)
{
	begin(PERF_RECORD_SWITCH, misc);
	put_pair(tid, tid);
	WORDS(&records, time, cpu);
	end();
}

static long long time_of_7(const char *state)
{
	return row__int(rows__find_int(WEFT_ROWS("report", "--by", "thread"), "tid", 7), state);
}

TEST(a_loss_that_only_perfs_sum_tells_began_where_a_cpu_fell_silent)
{
	begin_file(BASIC | PERF_SAMPLE_CPU, 0);
	switch_of(8, 0, 1, SECOND - 1);
	switch_of(7, 0, 0, SECOND);
	switch_of(8, PERF_RECORD_MISC_SWITCH_OUT, 1, 2 * SECOND);
	command__require_success(import(AS_FILE));
	EXPECT_EQ(SECOND, time_of_7("running_ns"));

	begin(PERF_RECORD_LOST_SAMPLES, 0);
	WORDS(&records, 5, 0, 0, 0);
	end();
	command__require_success(import(AS_FILE));
	EXPECT_EQ(SECOND, time_of_7("unknown_ns"));
}

/* A task is preempted for a millisecond, and then for a second. */
static void import_waits_under(const char *option)
{
	const uint16_t preempted = PERF_RECORD_MISC_SWITCH_OUT |
				   PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

	begin_file(BASIC | PERF_SAMPLE_CPU, 0);
	begin(RECORD_FEATURE, 0);
	WORDS(&records, FEATURE_COMMAND_LINE);
	put_pair(1, 16);
	put_text(option);
	end();
	switch_of(7, preempted, 0, SECOND - NSEC_PER_MSEC);
	switch_of(7, 0, 0, SECOND);
	switch_of(7, preempted, 0, SECOND + 1);
	switch_of(7, 0, 0, 2 * SECOND + 1);
	command__require_success(import(AS_STREAM));
}

TEST(a_silence_in_which_perf_may_have_been_off_is_no_wait)
{
	import_waits_under("--call-graph");
	EXPECT_EQ(SECOND + NSEC_PER_MSEC, time_of_7("runnable_ns"));
	import_waits_under("--control");
	EXPECT_EQ(NSEC_PER_MSEC, time_of_7("runnable_ns"));
	EXPECT_EQ(SECOND, time_of_7("unknown_ns"));
	EXPECT_EQ(0, row__int(rows__only(WEFT_ROWS("info")), "lost"));
	EXPECT_CONTAINS("--control may have turned it off", WEFT_OK("report")->out);
	EXPECT_CONTAINS("may have run or waited for longer", WEFT_OK("report")->out);
	EXPECT_CONTAINS("--control may have", WEFT_OK("report", "--by", "thread")->err);
	EXPECT_CONTAINS("unknown in weft.data: perf's --control",
			WEFT("diff", "--fail-above", "1%", "--measure", "cpu", "weft.data",
			     "weft.data")
				->err);
}

static void expect_refusal(const char *words, const struct command *run)
{
	EXPECT_EQ(1, run->status);
	EXPECT_CONTAINS(words, run->err);
	EXPECT_STREQ("\n", strchr(run->err, '\n'));
}

TEST(a_perf_data_that_is_of_no_use_gets_one_error_with_the_cause)
{
	begin_program(BASIC & ~PERF_SAMPLE_TIME, 0);
	sample(PERF_RECORD_MISC_USER, CODE, 0);
	expect_refusal("Record with -T", import(AS_FILE));
	begin_program(BASIC | PERF_SAMPLE_CALLCHAIN, 0);
	sample(PERF_RECORD_MISC_USER, CODE, SECOND);
	expect_refusal("is damaged: a record does not fit", import(AS_FILE));
	begin_program(BASIC, 0);
	begin(RECORD_AUXTRACE_INFO, 0);
	end();
	expect_refusal("perf script --ns --itrace", import(AS_FILE));
	expect_refusal("is a file of perf record's. Try: weft import perf-data",
		       WEFT("import", "perf-script", "in"));
	expect_refusal("Name its format", RUN("sh", "-c", "$0 import - <in", test__built("weft")));
	RUN_OK("sh", "-c", "mkdir threads && cp in threads/data && truncate -s 50 in");
	expect_refusal("is a directory of perf's", WEFT("import", "threads"));
	expect_refusal("it ends within its header", WEFT("import", "in"));
}

TEST(a_perf_data_that_is_cut_short_gives_what_it_holds)
{
	begin_program(BASIC, 0);
	sample(PERF_RECORD_MISC_USER, CODE + 1, SECOND);
	sample(PERF_RECORD_MISC_USER, CODE + 2, SECOND + 1);
	write_file(AS_FILE);
	RUN_OK("truncate", "-s", "-30", "in");
	EXPECT_CONTAINS("is cut short", WEFT_OK("import", "in")->err);
	EXPECT_STREQ("[\"app+0x1\"]", stacks());
}
