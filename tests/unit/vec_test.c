/* A read of an array that has moved may pass unnoticed, but not under the sanitizers. */
#include "base/vec.h"
#include "harness/harness.h"
#include "query/command_words.h"

TEST(an_item_may_be_made_from_those_that_its_push_moves)
{
	VEC(size_t) numbers = { 0 };

	ASSERT_TRUE(!vec__push(&numbers, 0));
	while (numbers.count <= 100000) {
		const size_t *last = &numbers.items[numbers.count - 1];

		ASSERT_TRUE(!vec__push(&numbers, *last + 1));
	}
	EXPECT_EQ(100000, numbers.items[100000]);
	vec__free(&numbers);
}

TEST(a_short_script_keeps_its_option_as_the_words_grow)
{
	static const char command[] = "/bin/sh\0sh\0-c\0echo hi";
	struct command_words words = { 0 };

	ASSERT_TRUE(!command_words__split(&words, command, sizeof(command)));
	EXPECT_STREQ("echo hi", words.words.items[1].text);
	EXPECT_STREQ("-c", words.words.items[1].option);
	command_words__clear(&words);
}
