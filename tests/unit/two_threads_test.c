/* A second thread changes nothing of what is read or printed. */
#include <sched.h>

#include "harness/command.h"
#include "text/tables/printer.h"
#include "unit/captures.h"

/* Several chunks, the last of which ends within a batch. */
#define EVENTS 200100
#define ROWS   30000

static void keep_to_one_cpu(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(one), &one));
}

static void write_marks(void)
{
	struct capture_writer *writer = capture__begin(0);

	for (uint64_t i = 0; i < EVENTS; i++)
		capture__add(writer, 0, mark(CAPTURE_START + i, i));
	capture__end(writer);
}

/* Reads whole batches until it has that many events, and returns how many it has. */
static uint64_t expect_marks(struct capture_reader *reader, uint64_t from, uint64_t least)
{
	const struct event *events;
	uint64_t next = from;
	ssize_t count = 0;

	while (next - from < least && (count = capture_reader__read(reader, &events)) > 0) {
		for (ssize_t i = 0; i < count; i++, next++)
			ASSERT_EQ(CAPTURE_START + next, events[i].time);
	}
	ASSERT_GE(count, 0);
	return next - from;
}

TEST(a_reader_that_reads_ahead_can_stop_and_go_on_anywhere)
{
	struct capture_reader *reader;
	struct reader_place place;
	uint64_t passed;

	write_marks();
	ASSERT_EQ(0, capture_reader__open_lazily(CAPTURE, &reader));
	capture_reader__read_ahead(reader);
	passed = expect_marks(reader, 0, 70000);
	ASSERT_TRUE(capture_reader__place(reader, &place));
	ASSERT_EQ(0, capture_reader__rewind(reader));
	EXPECT_EQ(EVENTS, expect_marks(reader, 0, UINT64_MAX));
	ASSERT_EQ(0, capture_reader__go_to(reader, place));
	EXPECT_GE(expect_marks(reader, passed, 100000), 100000);
	capture_reader__close(reader);
}

TEST(a_damaged_chunk_is_a_loss_on_one_cpu_as_on_two)
{
	const struct command *on_two, *on_one;
	size_t size;
	char *bytes;

	write_marks();
	bytes = test__read_file(CAPTURE, &size);
	bytes[find_chunk(bytes, size, CHUNK_EVENTS, 1) + sizeof(struct chunk_header) + 1] ^= 1;
	test__write_file(CAPTURE, bytes, size);

	on_two = WEFT_OK("dump", "--csv", CAPTURE);
	keep_to_one_cpu();
	on_one = WEFT_OK("dump", "--csv", CAPTURE);
	EXPECT_CONTAINS("damaged", on_two->err);
	EXPECT_STREQ(on_one->err, on_two->err);
	EXPECT_EQ(1 + EVENTS - 64 * 1024 + LOSS_CLASSES, count_lines(on_two->out));
	EXPECT_TRUE(!strcmp(on_one->out, on_two->out));
}

/* Each row takes the place of the last in memory, and one is larger than many others together. */
static void add_rows(struct sink *sink)
{
	static char text[MIB];

	for (size_t i = 0; i < ROWS; i++) {
		const size_t length = i == ROWS / 2 ? sizeof(text) - 1 : i % 900;
		const struct cell items[] = { cell__text(text + length / 2), CELL_NULL };
		const struct cell cells[] = { cell__number(i), cell__text(text),
					      cell__list(items, i % 3) };

		memset(text, 'a' + (int)(i % 26), length);
		text[length] = '\0';
		ASSERT_EQ(0, sink__row(sink, cells));
	}
}

static const char *print_streams(enum print_format format)
{
	static const struct column columns[] = {
		{ "number", "NUMBER", VALUE_NUMBER, .width = 6 },
		{ "text", "TEXT", VALUE_TEXT },
		{ "list", "LIST", VALUE_LIST, .item = &text_item },
	};
	static const struct table table = { TABLE("rows", columns), .layout = LAYOUT_STREAM };
	struct sink *sink;
	size_t size;
	char *text;
	FILE *file = open_memstream(&text, &size);

	ASSERT_EQ(0, printer__new(&(struct printer_opts){ format, file }, &sink));
	for (int round = 0; round < 2; round++) {
		ASSERT_EQ(0, sink__begin(sink, &table));
		add_rows(sink);
		ASSERT_EQ(0, sink__end(sink));
	}
	sink__delete(sink);
	fclose(file);
	return test__keep(text);
}

TEST(a_long_stream_is_printed_on_two_cpus_as_on_one)
{
	const char *on_two[] = { print_streams(PRINT_TEXT), print_streams(PRINT_JSON),
				 print_streams(PRINT_CSV) };

	keep_to_one_cpu();
	for (enum print_format format = PRINT_TEXT; format <= PRINT_CSV; format++) {
		EXPECT_EQ(2 * (ROWS + (format != PRINT_JSON)), count_lines(on_two[format]));
		EXPECT_TRUE(!strcmp(print_streams(format), on_two[format]));
	}
}
