/* The text that a timeline is kept and sent in, and the tables that it refers to. */
#include <stdio.h>

#include "base/util.h"
#include "export/html/page_tables.h"
#include "export/html/strips.h"
#include "harness/harness.h"

TEST(page_names_cannot_end_their_script)
{
	struct strbuf out = { 0 };

	page__add_name(&(struct json){ &out, .in_script = true }, "</script><!--\033\377");
	EXPECT_STREQ("\"\\u003c/script>\\u003c!--\\\\x1b\\\\xff\"", strbuf__text(&out));
	strbuf__free(&out);
}

TEST(page_names_have_a_limit)
{
	struct page_tables tables = { 0 };
	struct strbuf out = { 0 };
	char name[256];

	for (int i = 0; i < 20000; i++) {
		snprintf(name, sizeof(name), "%0250d", i);
		page_tables__name(&tables, name);
	}
	EXPECT_TRUE(tables.overflowed);
	EXPECT_EQ(0, page_tables__write(&tables, &(struct json){ &out, .in_script = true }));
	EXPECT_LT(out.size, 4 << 20);
	page_tables__clear(&tables);
	strbuf__free(&out);
}

TEST(no_digit_of_a_piece_needs_escaping)
{
	struct strbuf text = { 0 };
	struct piece_reader reader;

	for (uint64_t number = 0; number < 5000; number++)
		piece__write_number(number * number * number * number * number, &text);
	EXPECT_EQ(text.size, strcspn(strbuf__text(&text), "\"\\<\177"));
	reader = (struct piece_reader){ text.data, text.data + text.size };
	for (uint64_t number = 0; number < 5000; number++)
		ASSERT_EQ(number * number * number * number * number,
			  piece_reader__number(&reader));
	strbuf__free(&text);
}

static struct piece span_of(enum state state, uint64_t ns, task_id_t task)
{
	return (struct piece){ ns, 1, state, .details[DETAIL_TASK] = task };
}

TEST(strips_merge_only_short_spans)
{
	struct strips strips = { .budget = 200 };
	uint64_t now_ns = 0, user_ns = 0, spans = 0, sleeps = 0;
	struct piece_reader reader;
	struct piece piece;

	ASSERT_EQ(0, strips__add_row(&strips, 1));
	for (int i = 1; i <= 10000; i++) {
		piece = i % 2000 ? span_of(i % 2, 100, 0) : span_of(STATE_SLEEP, NSEC_PER_SEC, 0);
		ASSERT_EQ(0, strips__add(&strips, strips.rows.items, now_ns, &piece));
		ASSERT_LE(strips.size, strips.budget);
		now_ns += piece.ns;
	}
	ASSERT_EQ(0, strips__finish(&strips));
	for (reader = strip__reader(strips.rows.items); piece_reader__read(&reader, &piece);) {
		user_ns += piece.spans == 1 && piece.state == STATE_USER ?
				   piece.ns :
				   piece.times.ns[STATE_USER];
		spans += piece.spans;
		sleeps += piece.spans == 1 && piece.state == STATE_SLEEP;
	}
	EXPECT_GT(strips.grain_ns, 0);
	EXPECT_EQ(4995 * 100, user_ns);
	EXPECT_EQ(10000, spans);
	EXPECT_EQ(5, sleeps);
	strips__clear(&strips);
}

/* As "LENGTH/SPANS/TASK", with a ? if the task is one of several. */
static const char *describe(const struct strip *strip)
{
	struct piece_reader reader = strip__reader(strip);
	const char *text = "";
	struct piece piece;

	while (piece_reader__read(&reader, &piece))
		text = test__format("%s %d/%d/%d%s", text, (int)piece.ns, (int)piece.spans,
				    (int)piece.details[DETAIL_TASK],
				    piece.details[DETAIL_FLAGS] & PIECE_MIXED ? "?" : "");
	return text;
}

TEST(strips_join_the_parts_of_a_span_and_keep_gaps)
{
	struct strips strips = { .budget = 1000, .grain_ns = 10 };
	struct piece pieces[] = { span_of(STATE_SLEEP, 50, 1), span_of(STATE_SLEEP, 30, 1),
				  span_of(STATE_USER, 2, 1), span_of(STATE_KERNEL, 3, 2),
				  span_of(STATE_USER, 4, 2) };
	const uint64_t starts[] = { 100, 150, 180, 182, 186 };

	pieces[1].details[DETAIL_FLAGS] = PIECE_CONTINUED;
	ASSERT_EQ(0, strips__add_row(&strips, 1));
	for (size_t i = 0; i < ARRAY_SIZE(pieces); i++)
		ASSERT_EQ(0, strips__add(&strips, strips.rows.items, starts[i], &pieces[i]));
	ASSERT_EQ(0, strips__finish(&strips));
	EXPECT_STREQ(" 80/1/1 5/2/2? 1/0/0 4/1/2", describe(strips.rows.items));
	ASSERT_EQ(0, strip__reverse(strips.rows.items));
	EXPECT_STREQ(" 4/1/2 1/0/0 5/2/2? 80/1/1", describe(strips.rows.items));
	strips__clear(&strips);
}
