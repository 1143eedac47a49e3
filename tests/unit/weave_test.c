/* Where managed frames go among native ones. A capital is a call of the evaluator. */
#include <ctype.h>

#include "harness/harness.h"
#include "unwind/weave.h"

#define EVALUATOR  0x1000
#define FRAME_SIZE 0x100
#define SP(place)  (0x70000 + (place)*FRAME_SIZE)
#define KEY(digit) CODE_KEY((uint64_t)(digit) << (64 - CODE_KEY_BITS))

#define WOVEN(native, ended, managed_ended, ...)                                           \
	woven(native, ended, managed_ended, (const struct managed_frame[]){ __VA_ARGS__ }, \
	      sizeof((const struct managed_frame[]){ __VA_ARGS__ }) /                      \
		      sizeof(struct managed_frame))

/* Innermost first, and then why it ends. */
static const char *woven(const char *native, enum stack_end ended, enum stack_end managed_ended,
			 const struct managed_frame *frames, size_t count)
{
	const struct stack_copy copy = { .state.follow_syscall = *native == 's',
					 .bytes = (const char *)frames,
					 .managed_count = (uint32_t)count,
					 .managed_ended = managed_ended };
	struct user_stack stack = { .ended = ended };
	uint64_t sps[USER_FRAMES_MAX];
	const char *text = "";

	for (; native[stack.count]; stack.count++) {
		const char letter = native[stack.count];

		stack.frames[stack.count] = (isupper(letter) ? EVALUATOR : 0) + letter;
		sps[stack.count] = SP(stack.count);
	}
	weave_frames(&stack, sps, &copy);
	for (unsigned int i = 0; i < stack.count; i++)
		text = test__format("%s%c", text, (char)stack.frames[i]);
	return test__format("%s %s", text, stack_end_names[stack.ended]);
}

TEST(managed_frames_come_before_the_native_frame_that_holds_their_address)
{
	EXPECT_STREQ("s12ab3cd root", WOVEN("sabcd", END_ROOT, END_ROOT, { KEY('1') }, { KEY('2') },
					    { MARK_HOST, SP(1) + 8 }, { KEY('3'), SP(3) }));
}

TEST(managed_frames_go_on_where_the_native_ones_end_early)
{
	EXPECT_STREQ("s1ab2 truncated", WOVEN("sab", END_TRUNCATED, END_ROOT, { KEY('1'), SP(1) },
					      { KEY('2'), SP(7) }));
}

TEST(a_managed_frame_that_has_no_place_in_a_whole_stack_is_left_out)
{
	EXPECT_STREQ("s1ab bad-runtime",
		     WOVEN("sab", END_ROOT, END_ROOT, { KEY('1'), SP(1) }, { KEY('2'), SP(7) }));
}

TEST(managed_frames_without_addresses_take_the_calls_of_the_evaluator_in_turn)
{
	const struct managed_frame mark = { MARK_EVALUATOR + 0x100, EVALUATOR };

	EXPECT_STREQ("s1Ax2Bm root",
		     WOVEN("sAxBm", END_ROOT, END_ROOT, mark, { KEY('1') }, { KEY('2') }));
	EXPECT_STREQ("s1Ax23Bm root", WOVEN("sAxBm", END_ROOT, END_ROOT, mark, { KEY('1') },
					    { KEY('2'), SP_MAY_BE_SUSPENDED }, { KEY('3') }));
	EXPECT_STREQ("s1AxBm bad-runtime", WOVEN("sAxBm", END_ROOT, END_ROOT, mark, { KEY('1') }));
	/* A sample has found a call that has no frame yet. */
	EXPECT_STREQ("Ax1Bm root", WOVEN("AxBm", END_ROOT, END_ROOT, mark, { KEY('1') }));
}
