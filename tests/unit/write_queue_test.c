/* The thread that writes a capture. A pipe that nobody reads stands for a disk that has stalled. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/util.h"
#include "harness/harness.h"
#include "record/drain/write_queue.h"

#define BLOCK_WORDS 1024
#define BLOCKS	    1024
#define ALL_BYTES   (sizeof(uint32_t) * BLOCK_WORDS * BLOCKS)

struct feeder {
	struct capture_output output;
	atomic_uint blocks;
};

static void *feed(void *arg)
{
	struct feeder *feeder = arg;
	uint32_t block[BLOCK_WORDS];

	for (; feeder->blocks < BLOCKS; feeder->blocks++) {
		for (uint32_t i = 0; i < BLOCK_WORDS; i++)
			block[i] = feeder->blocks * BLOCK_WORDS + i;
		ASSERT_EQ(0, feeder->output.write(feeder->output.ctx, block, sizeof(block)));
	}
	return NULL;
}

static void expect_words(FILE *file, uint32_t from, uint32_t to)
{
	for (uint32_t expected = from, word; expected < to; expected++) {
		ASSERT_EQ(1, fread(&word, sizeof(word), 1, file));
		ASSERT_EQ(expected, word);
	}
}

TEST(a_stalled_disk_holds_up_nobody_and_gets_everything_in_order)
{
	struct write_queue *queue;
	struct feeder feeder = { 0 };
	int fds[2];

	ASSERT_EQ(0, pipe(fds));
	ASSERT_EQ(0, write_queue__new(fds[1], ALL_BYTES, &queue));
	feeder.output = write_queue__output(queue);
	feed(&feeder);
	expect_words(fdopen(fds[0], "r"), 0, BLOCKS * BLOCK_WORDS);
	EXPECT_EQ(0, feeder.output.sync(feeder.output.ctx));
	write_queue__delete(queue);
}

TEST(a_full_queue_makes_its_feeder_wait)
{
	struct write_queue *queue;
	struct feeder feeder = { 0 };
	pthread_t thread;
	FILE *file;
	int fds[2];

	ASSERT_EQ(0, pipe(fds));
	file = fdopen(fds[0], "r");
	ASSERT_EQ(0, write_queue__new(fds[1], ALL_BYTES / 8, &queue));
	feeder.output = write_queue__output(queue);
	ASSERT_EQ(0, pthread_create(&thread, NULL, feed, &feeder));
	expect_words(file, 0, BLOCKS / 2 * BLOCK_WORDS);
	EXPECT_LT(feeder.blocks, BLOCKS * 3 / 4);
	expect_words(file, BLOCKS / 2 * BLOCK_WORDS, BLOCKS * BLOCK_WORDS);
	ASSERT_EQ(0, pthread_join(thread, NULL));
	write_queue__delete(queue);
}

TEST(a_failed_write_is_the_result_of_every_later_call)
{
	struct write_queue *queue;
	struct capture_output output;

	ASSERT_EQ(0, write_queue__new(open("/dev/full", O_WRONLY), MIB, &queue));
	output = write_queue__output(queue);
	EXPECT_EQ(0, output.write(output.ctx, "x", 1));
	EXPECT_EQ(-ENOSPC, output.sync(output.ctx));
	EXPECT_EQ(-ENOSPC, output.write(output.ctx, "x", 1));
	write_queue__delete(queue);
}
