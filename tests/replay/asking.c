#include "replay/asking.h"

#include <stdlib.h>

#include "harness/harness.h"

void ask(struct replay *replay, const char *path)
{
	static const struct replay_opts everything;
	struct open_capture *capture = test__keep(malloc(sizeof(*capture)));

	ASSERT_EQ(0, open_capture__open(capture, path, CHECK_AS_READ));
	ASSERT_EQ(0, replay__begin(replay, capture, &everything));
}

void stop_asking(struct replay *replay)
{
	replay__end(replay);
	open_capture__close((struct open_capture *)replay->capture);
}
