/* Checkpoints and weft state, on what a real kernel gives. */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "base/vec.h"
#include "capture/reader.h"
#include "harness/models.h"
#include "live/live.h"

#define RAW "raw.data"

static void expect_restorable(struct capture_reader *reader)
{
	VEC(struct event) all = { 0 };
	const struct event *events;
	ssize_t count;

	while ((count = capture_reader__read(reader, &events)) > 0) {
		for (ssize_t i = 0; i < count; i++) {
			struct event event = events[i];

			if (event.text_size)
				event.text = memcpy(test__keep(malloc(event.text_size)), event.text,
						    event.text_size);
			ASSERT_EQ(0, vec__push(&all, event));
		}
	}
	ASSERT_EQ(0, count);
	for (int i = 0; i < (test__in_vm() ? 3 : 20); i++)
		models__expect_restorable(capture_reader__info(reader), all.items, all.count,
					  (size_t)lrand48() % (all.count + 1));
	vec__free(&all);
}

TEST_HOST(restoring_a_recording_equals_replaying_it)
{
	const char *script = test__format(
		"sleep 0.1 & %s & dd if=/dev/zero of=file bs=512 count=40000 conv=fsync | cat; wait",
		live__workload("worker_exec"));
	struct capture_reader *reader;
	uint64_t start_ns, end_ns, from_ns;

	RECORD("--raw", "-o", RAW, "--", "sh", "-c", script);
	RUN_OK("cp", RAW, CAPTURE);
	WEFT_OK("seal", CAPTURE);
	ASSERT_EQ(0, capture_reader__open_lazily(CAPTURE, &reader));
	ASSERT_GT(capture_reader__checkpoints(reader), 0);
	expect_restorable(reader);

	start_ns = capture_reader__info(reader)->start_ns;
	end_ns = capture_reader__info(reader)->end_ns;
	from_ns = capture_reader__checkpoint_time(reader, 0);
	models__expect_same_answers(RAW, CAPTURE, from_ns - start_ns,
				    MIN(from_ns + MS, end_ns) - start_ns);
	capture_reader__close(reader);
}

TEST_HOST(state_shows_what_a_reader_of_a_pipe_waits_in)
{
	json_t *reader;

	RECORD("--", "sh", "-c", "sleep 1 | (read -r line; true)");
	reader = rows__find_str(rows__with_str(WEFT_ROWS("state", "--at", "0.8s"), "kind", "task"),
				"file", "pipe");
	EXPECT_STREQ("sleep", row__str(reader, "state"));
	EXPECT_STREQ("read", row__str(rows__only(row__get(reader, "modes")), "name"));
}
