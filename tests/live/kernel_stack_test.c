/* Kernel frames that are recalled, and not unwound, are still those of the wait. */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "live/live.h"

#define ROUNDS	 1000
#define RECALLED "needed no unwinding: "

/* On arm64 they are always unwound, which is cheap there. */
#ifdef __aarch64__
#define SYSCALL_ENTRY "el0t_64_sync"
#define RECALLED_MIN  0
#else
#define SYSCALL_ENTRY "entry_SYSCALL_64"
#define RECALLED_MIN  ROUNDS
#endif

static const struct {
	const char *user, *reads, *writes;
} kinds[] = {
	{ "by_pipe", "pipe_read", "pipe_write" },
	{ "by_stream", "unix_stream_recvmsg", "unix_stream_sendmsg" },
	{ "by_datagram", "unix_dgram_recvmsg", "unix_dgram_sendmsg" },
	{ "by_eventfd", "eventfd_read", "eventfd_write" },
};

/* Returns how many stacks have this kind's user function. No other may have its kernel function. */
static int64_t count_kind(const json_t *stacks, const char *user, const char *kernel)
{
	int64_t count = 0;

	rows__for_each(row, (json_t *)stacks) {
		const char *frames = json__text(row__get(row, "frames"));

		if (!strstr(frames, kernel))
			continue;
		EXPECT_CONTAINS(user, frames);
		EXPECT_CONTAINS(SYSCALL_ENTRY, frames);
		count += row__int(row, "count");
	}
	return count;
}

TEST(waits_that_share_a_syscall_keep_their_own_kernel_frames)
{
	const json_t *waits, *wakes;
	const char *recalled;

	setenv("WEFT_DEBUG", "1", true);
	recalled = strstr(
		RECORD("-g", "-F", "0", "--", live__workload("four_waits"), TEST_LINE(ROUNDS))->err,
		RECALLED);
	ASSERT_TRUE(recalled);
	EXPECT_GE(strtol(recalled + strlen(RECALLED), NULL, 10), RECALLED_MIN);

	waits = WEFT_ROWS("stacks", "--off-cpu");
	wakes = WEFT_ROWS("stacks", "--wakers");
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		EXPECT_GE(count_kind(waits, kinds[i].user, kinds[i].reads), ROUNDS / 2);
		EXPECT_GE(count_kind(wakes, kinds[i].user, kinds[i].writes), ROUNDS / 2);
	}
}
