/* Stops weft at a chosen syscall, so that a fault strikes at the same point on any machine. */
#ifndef WEFT_TESTS_HELD_H
#define WEFT_TESTS_HELD_H

#include <sys/syscall.h>

#include "live/live.h"

/* "weft ARGUMENTS...", held before it has begun. */
#define HOLD(...)                                                                             \
	held__start(ARGV("sh", "-c", "kill -STOP $$; exec \"$@\"", "sh", test__built("weft"), \
			 __VA_ARGS__))

struct command *held__start(const char *const argv[]);
/* Lets the main thread run until it is about to make this syscall. */
void held__run_to(const struct command *weft, long syscall);
/* Both wait for its end. */
struct command *held__release(struct command *weft);
struct command *held__kill(struct command *weft);

#endif
