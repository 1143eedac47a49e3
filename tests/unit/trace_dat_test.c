/* weft import, of files that are written here as trace-cmd would on other processors. */
#include <string.h>

#include "base/util.h"
#include "harness/rows.h"

#define PAGE_BYTES 4096
#define START_NS   5000000000LL /* more than 32 bits hold */
#define TYPE_BITS  5
#define DELTA_BITS 27
#define NAME_SIZE  16

enum {
	SWITCH = 301,
	WAKING,
	EXEC,
	ENTER,
	EXIT,
};

#define FIELD(declaration, offset, size, is_signed) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #is_signed ";\n"

struct dat {
	bool is_big_endian;
	int word; /* the size of a long */
	unsigned char bytes[2 * PAGE_BYTES];
	size_t size;
};

static void put(struct dat *dat, size_t size, int64_t value)
{
	for (size_t i = 0; i < size; i++) {
		const size_t place = dat->is_big_endian ? size - 1 - i : i;

		dat->bytes[dat->size++] = (unsigned char)((uint64_t)value >> 8 * place);
	}
}

/* Zeros fill the rest of the size. */
static void put_text(struct dat *dat, size_t size, const char *text)
{
	memcpy(dat->bytes + dat->size, text, strnlen(text, size));
	dat->size += size;
}

static void put_string(struct dat *dat, const char *text)
{
	put_text(dat, strlen(text) + 1, text);
}

static void put_section(struct dat *dat, const char *text)
{
	put(dat, 8, (int64_t)strlen(text));
	put_text(dat, strlen(text), text);
}

/* clang-format off */
static void put_format(struct dat *dat, const char *name, int id, const char *rest)
{
	put_section(dat, test__format(
		"name: %s\nID: %d\nformat:\n"
		FIELD("unsigned short common_type", 0, 2, 0)
		FIELD("unsigned char common_flags", 2, 1, 0)
		FIELD("unsigned char common_preempt_count", 3, 1, 0)
		FIELD("int common_pid", 4, 4, 1) "\n%s\n", name, id, rest));
}

static void put_formats(struct dat *dat)
{
	const int word = dat->word;

	put(dat, 4, EXIT - SWITCH + 1);
	put_format(dat, "sched_switch", SWITCH, test__format(
		FIELD("char prev_comm[16]", 8, 16, 0)
		FIELD("pid_t prev_pid", 24, 4, 1)
		FIELD("pid_t next_pid", 28, 4, 1)
		FIELD("char next_comm[16]", 32, 16, 0)
		FIELD("long prev_state", 48, %d, 1)
		"\nprint fmt: \"prev_state=%%s ==> next_comm=%%s\", REC->prev_state ? "
		"__print_flags(REC->prev_state, \"|\", { 1, \"S\" }, { 2, \"D\" }, { 64, \"x\" }) "
		": \"R\", REC->next_comm", word));
	put_format(dat, "sched_waking", WAKING,
		FIELD("char comm[16]", 8, 16, 0)
		FIELD("pid_t pid", 24, 4, 1)
		FIELD("int target_cpu", 28, 4, 1)
		"\nprint fmt: \"pid=%d\", REC->pid");
	put_format(dat, "sched_process_exec", EXEC,
		FIELD("__data_loc char[] filename", 8, 4, 0)
		FIELD("pid_t pid", 12, 4, 1)
		FIELD("pid_t old_pid", 16, 4, 1)
		"\nprint fmt: \"pid=%d\", REC->pid");
	put_format(dat, "sys_enter", ENTER, test__format(
		FIELD("long id", 8, %d, 1) "\nprint fmt: \"NR %%ld\", REC->id", word));
	put_format(dat, "sys_exit", EXIT, test__format(
		FIELD("long ret", 8, %d, 1) "\nprint fmt: \"%%ld\", REC->ret", word));
}

static void put_page_format(struct dat *dat)
{
	put_section(dat, test__format(
		FIELD(" u64 timestamp", 0, 8, 0)
		FIELD(" local_t commit", 8, %d, 1)
		FIELD(" int overwrite", 8, 1, 1)
		FIELD(" char data", %d, %d, 0),
		dat->word, 8 + dat->word, PAGE_BYTES - 8 - dat->word));
}
/* clang-format on */

/* Of version 6, for one CPU whose events are the second page. */
static void put_head(struct dat *dat)
{
	put_string(dat, "\027\010Dtracing6");
	put(dat, 1, dat->is_big_endian);
	put(dat, 1, dat->word);
	put(dat, 4, PAGE_BYTES);
	put_string(dat, "header_page");
	put_page_format(dat);
	put_string(dat, "header_event");
	put_section(dat, "# compressed entry header\n");
	put(dat, 4, 0); /* formats of ftrace's own */
	put(dat, 4, 1); /* systems */
	put_string(dat, "sched");
	put_formats(dat);
	put(dat, 4, 0); /* symbols */
	put(dat, 4, 0); /* formats of printk */
	put_section(dat, "8 t8\n");
	put(dat, 4, 1); /* CPUs */
	put_string(dat, "flyrecord");
	put(dat, 8, PAGE_BYTES);
	put(dat, 8, PAGE_BYTES);
}

/* The size is that of its own fields. The head has bit fields, whose order is that of the bytes. */
static void begin_event(struct dat *dat, int id, int delta_ns, int tid, int size)
{
	const int64_t words = (8 + size) / 4;

	put(dat, 4,
	    dat->is_big_endian ? words << DELTA_BITS | delta_ns : delta_ns << TYPE_BITS | words);
	put(dat, 2, id);
	put(dat, 2, 0);
	put(dat, 4, tid);
}

static void add_switch(struct dat *dat, int delta_ns, int prev, int state, int next)
{
	begin_event(dat, SWITCH, delta_ns, prev, 2 * NAME_SIZE + 8 + dat->word);
	put_text(dat, NAME_SIZE, test__format("t%d", prev));
	put(dat, 4, prev);
	put(dat, 4, next);
	put_text(dat, NAME_SIZE, test__format("t%d", next));
	put(dat, dat->word, state);
}

/* Thread 8 sleeps for 300 ns in a syscall that fails, waits 100 for its CPU, execs and ends. */
static void put_story(struct dat *dat)
{
	add_switch(dat, 0, 0, 0, 8);
	begin_event(dat, ENTER, 50, 8, dat->word);
	put(dat, dat->word, 3);
	add_switch(dat, 50, 8, 1, 9);
	begin_event(dat, WAKING, 300, 9, NAME_SIZE + 8);
	put_text(dat, NAME_SIZE, "t8");
	put(dat, 4, 8);
	put(dat, 4, 0);
	add_switch(dat, 100, 9, 2, 8);
	begin_event(dat, EXIT, 20, 8, dat->word);
	put(dat, dat->word, -11);
	begin_event(dat, EXEC, 30, 8, 20);
	put(dat, 4, 8 << 16 | 20); /* the size and the offset of the path */
	put(dat, 4, 8);
	put(dat, 4, 8);
	put_text(dat, 8, "/bin/t8");
	add_switch(dat, 50, 8, 64, 0);
}

static const char *events_of(struct dat *dat)
{
	const size_t start = PAGE_BYTES + 8 + (size_t)dat->word;
	size_t used;

	put_head(dat);
	dat->size = start;
	put_story(dat);
	used = dat->size - start;
	dat->size = PAGE_BYTES;
	put(dat, 8, START_NS);
	put(dat, dat->word, (int64_t)used);
	test__write_file("trace.dat", dat->bytes, sizeof(dat->bytes));
	WEFT_OK("import", "trace.dat");
	return json__text(WEFT_ROWS("dump"));
}

TEST(byte_order_and_word_size_make_no_difference)
{
	const char *expected = events_of(&(struct dat){ .word = 8 });
	const json_t *thread = rows__find_int(WEFT_ROWS("report", "--by", "thread"), "tid", 8);
	const json_t *call = rows__only(WEFT_ROWS("sql", "select * from syscalls"));

	EXPECT_EQ(300, row__int(thread, "sleep_ns"));
	EXPECT_EQ(100, row__int(thread, "runnable_ns"));
	EXPECT_EQ(START_NS + 50, row__int(call, "start_ns"));
	EXPECT_STREQ("syscall_3", row__str(call, "name"));
	EXPECT_EQ(-11, row__int(call, "result"));
	EXPECT_CONTAINS("/bin/t8", expected);
	EXPECT_CONTAINS("\"dead\"", expected);

	EXPECT_STREQ(expected, events_of(&(struct dat){ .word = 4 }));
	EXPECT_STREQ(expected, events_of(&(struct dat){ .is_big_endian = true, .word = 8 }));
	EXPECT_STREQ(expected, events_of(&(struct dat){ .is_big_endian = true, .word = 4 }));
}
