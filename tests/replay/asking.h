/* A question about all of a capture, for the tests that call an analysis themselves. */
#ifndef WEFT_TESTS_REPLAY_ASKING_H
#define WEFT_TESTS_REPLAY_ASKING_H

#include "query/replay.h"

void ask(struct replay *replay, const char *path);
void stop_asking(struct replay *replay);

#endif
