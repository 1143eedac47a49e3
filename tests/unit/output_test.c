/* Tables in each format, and names that try to be more than text. */
#include <errno.h>
#include <locale.h>
#include <stdlib.h>

#include "base/escape.h"
#include "harness/rows.h"
#include "text/tables/printer.h"

static const struct {
	const char *name;
	const char *terminal, *from_json, *csv;
} names[] = {
	{ "a\"b\\", "a\"b\\", "a\"b\\", "\"a\"\"b\\\"" },
	{ "a\nb", "a\\x0ab", "a\nb", "\"a\nb\"" },
	{ "a;b) it's", "a;b) it's", "a;b) it's", "\"a;b) it's\"" },
	{ "\033[2J\r\177", "\\x1b[2J\\x0d\\x7f", "\033[2J\r\177", "\\x1b[2J\\x0d\\x7f" },
	{ "\302\233", "\\xc2\\x9b", "\302\233", "\\xc2\\x9b" },
	{ "=cmd", "=cmd", "=cmd", "'=cmd" },
	{ " @x,$y", " @x,$y", " @x,$y", "\"' @x,$y\"" },
	{ "</script>", "</script>", "</script>", "</script>" },
	{ "\377'", "\\xff'", "\\xff'", "\\xff'" },
	{ "é\342\202", "é\\xe2\\x82", "é\\xe2\\x82", "é\\xe2\\x82" },
	{ "\300\257", "\\xc0\\xaf", "\\xc0\\xaf", "\\xc0\\xaf" },
	{ "\355\240\200", "\\xed\\xa0\\x80", "\\xed\\xa0\\x80", "\\xed\\xa0\\x80" },
	{ "", "", "", "\"\"" },
};

static char *print(enum print_format format, const struct table *table, const struct cell *cells,
		   size_t rows)
{
	struct printer_opts opts = { .format = format, .clock.origin_ns = 1000 };
	struct sink *sink;
	size_t size;
	char *text;

	opts.file = open_memstream(&text, &size);
	ASSERT_EQ(0, printer__new(&opts, &sink));
	ASSERT_EQ(0, sink__table(sink, table, cells, rows));
	sink__delete(sink);
	fclose(opts.file);
	return test__keep(text);
}

TEST(a_name_stays_text_in_every_format)
{
	static const struct column columns[] = { { "name", "NAME", VALUE_TEXT } };
	static const struct table table = { TABLE("names", columns) };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct cell cell = cell__text(names[i].name);
		const char *json = print(PRINT_JSON, &table, &cell, 1);

		EXPECT_STREQ(test__format("NAME\n%s\n", names[i].terminal),
			     print(PRINT_TEXT, &table, &cell, 1));
		EXPECT_STREQ(test__format("name\n%s\n", names[i].csv),
			     print(PRINT_CSV, &table, &cell, 1));
		EXPECT_STREQ(names[i].from_json, row__str(rows__only(rows__parse(json)), "name"));
		EXPECT_FALSE(strpbrk(json, "\033\r\177\233"));
	}
}

TEST(a_suggested_path_is_never_taken_for_an_option)
{
	struct strbuf words = { 0 };

	escape__shell_path(&words, "-a b");
	escape__shell_path(&words, "/c-");
	EXPECT_STREQ("./'-a b'/c-", strbuf__text(&words));
	strbuf__free(&words);
}

TEST(a_shell_reads_a_quoted_name_back)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct strbuf command = { 0 };

		strbuf__puts(&command, "printf %s. ");
		escape__shell(&command, names[i].name);
		EXPECT_STREQ(test__format("%s.", names[i].name),
			     RUN_OK("bash", "-c", strbuf__text(&command))->out);
		strbuf__free(&command);
	}
}

TEST(text_is_cut_between_characters)
{
	struct strbuf out = { 0 };

	escape__terminal_within(&out, "éééééé", 6);
	escape__terminal_within(&out, "|éééééé", 6);
	escape__terminal_within(&out, "|\033\033", 6);
	EXPECT_STREQ("éééééé|éé...|...", strbuf__text(&out));
	strbuf__free(&out);
}

static char *print_every_type(enum print_format format)
{
	static const struct column columns[] = {
		{ "name", "NAME", VALUE_TEXT },
		{ "id", NULL, VALUE_NUMBER },
		{ "tags", "TAGS", VALUE_LIST, .item = &text_item },
		{ "ok", "OK", VALUE_BOOL },
		{ "result", "RESULT", VALUE_SIGNED },
		{ "count", "COUNT", VALUE_COUNT },
		{ "none_ns", "NONE", VALUE_DURATION, COLUMN_SPARSE },
		{ "total_ns", "TOTAL", VALUE_DURATION, COLUMN_SPARSE },
		{ "at_ns", "AT", VALUE_TIME },
		{ "address", "ADDRESS", VALUE_ADDRESS },
	};
	static const struct table table = { TABLE("all", columns) };
	const struct cell tags[] = { cell__text("a"), cell__text("b") };
	const struct cell cells[2 * ARRAY_SIZE(columns)] = {
		cell__text("日本語"), cell__number(UINT64_MAX),	  cell__list(tags, 2),
		cell__number(true),   cell__number((uint64_t)-2), cell__number(12345),
		cell__number(0),      cell__number(1500),	  cell__number(1042),
		cell__number(255),
	};

	ASSERT_TRUE(setlocale(LC_CTYPE, "C.UTF-8"));
	return print(format, &table, cells, 2);
}

TEST(text_is_aligned_and_leaves_out_what_says_nothing)
{
	EXPECT_STREQ("NAME    TAGS  OK   RESULT   COUNT   TOTAL           AT  ADDRESS\n"
		     "日本語  a,b   yes      -2  12,345  1.50us  0.000000042     0xff\n"
		     "-       -     -         -       -       -            -        -\n",
		     print_every_type(PRINT_TEXT));
}

TEST(json_and_csv_keep_every_column_and_exact_values)
{
	EXPECT_CONTAINS("{\"name\":\"日本語\",\"id\":18446744073709551615,\"tags\":[\"a\",\"b\"],"
			"\"ok\":true,\"result\":-2,\"count\":12345,\"none_ns\":0,\"total_ns\":1500,"
			"\"at_ns\":1042,\"address\":\"0xff\"}\n{\"name\":null,\"id\":null,",
			print_every_type(PRINT_JSON));
	EXPECT_STREQ("name,id,tags,ok,result,count,none_ns,total_ns,at_ns,address\n"
		     "日本語,18446744073709551615,\"[\"\"a\"\",\"\"b\"\"]\",true,-2,12345,0,1500,"
		     "1042,\"0xff\"\n,,,,,,,,,\n",
		     print_every_type(PRINT_CSV));
}

TEST(a_row_must_fit_the_columns_of_its_table)
{
	static const struct column columns[] = { KEY("name", TEXT), KEY("count", COUNT) };
	static const struct table table = { TABLE("things", columns) };
	const struct cell fits[] = { cell__text("a"), CELL_NULL };
	const struct cell swapped[] = { cell__number(1), cell__text("a") };
	const struct cell too_few[] = { cell__text("a") };
	struct sink *sink;

	ASSERT_EQ(0, printer__new(&(struct printer_opts){ .format = PRINT_JSON, .file = stdout },
				  &sink));
	ASSERT_EQ(0, sink__begin(sink, &table));
	EXPECT_EQ(0, sink__row(sink, fits));
	EXPECT_EQ(-EDOM, sink__row(sink, swapped));
	EXPECT_EQ(-EDOM, sink__row(sink, too_few));
	sink__delete(sink);
}
