#include "record/drain/write_queue.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/descriptor.h"
#include "base/strbuf.h"
#include "record/drain/pacer.h"
#include "record/threads.h"

struct write_queue {
	int fd;
	size_t bytes_max;
	pthread_t thread;

	pthread_mutex_t lock; /* over the rest; never held during a write */
	pthread_cond_t filled, emptied;
	struct strbuf waiting;
	size_t writing; /* bytes that the thread has taken, and not yet written */
	bool stopping;
	int err;
};

/* Takes all that waits at once, and leaves its own empty buffer in its place. */
static void *work(void *arg)
{
	struct write_queue *queue = arg;
	struct strbuf taken = { 0 }, spare;

	/* It does little, and what it has not written is lost if the recorder is killed. */
	raise_priority();
	pthread_setname_np(pthread_self(), "weft-writer");
	pthread_mutex_lock(&queue->lock);
	while (!queue->err && (queue->waiting.size || !queue->stopping)) {
		int err;

		if (!queue->waiting.size) {
			pthread_cond_wait(&queue->filled, &queue->lock);
			continue;
		}
		spare = taken;
		taken = queue->waiting;
		queue->waiting = spare;
		queue->writing = taken.size;
		pthread_mutex_unlock(&queue->lock);

		err = write_whole(queue->fd, taken.data, taken.size);
		taken.size = 0;

		pthread_mutex_lock(&queue->lock);
		queue->err = err;
		queue->writing = 0;
		pthread_cond_broadcast(&queue->emptied);
	}
	pthread_mutex_unlock(&queue->lock);
	strbuf__free(&taken);
	return NULL;
}

int write_queue__new(int fd, size_t bytes_max, struct write_queue **queue)
{
	struct write_queue *made = malloc(sizeof(*made));
	int err;

	if (!made)
		return -ENOMEM;
	*made = (struct write_queue){
		.fd = fd,
		.bytes_max = bytes_max,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.filled = PTHREAD_COND_INITIALIZER,
		.emptied = PTHREAD_COND_INITIALIZER,
	};
	err = start_thread(&made->thread, work, made);
	if (err)
		free(made);
	else
		*queue = made;
	return err;
}

void write_queue__delete(struct write_queue *queue)
{
	if (!queue)
		return;
	pthread_mutex_lock(&queue->lock);
	queue->stopping = true;
	pthread_cond_signal(&queue->filled);
	pthread_mutex_unlock(&queue->lock);
	pthread_join(queue->thread, NULL);
	strbuf__free(&queue->waiting);
	free(queue);
}

/* Needs the lock. */
static int await_at_most(struct write_queue *queue, size_t bytes)
{
	while (!queue->err && queue->waiting.size + queue->writing > bytes)
		pthread_cond_wait(&queue->emptied, &queue->lock);
	return queue->err;
}

static int add(void *ctx, const void *data, size_t size)
{
	struct write_queue *queue = ctx;
	int err;

	pthread_mutex_lock(&queue->lock);
	err = await_at_most(queue, queue->bytes_max);
	if (!err) {
		strbuf__add(&queue->waiting, data, size);
		err = queue->waiting.err;
	}
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_signal(&queue->filled);
	return err;
}

static int await_written(void *ctx)
{
	struct write_queue *queue = ctx;
	int err;

	pthread_mutex_lock(&queue->lock);
	err = await_at_most(queue, 0);
	pthread_mutex_unlock(&queue->lock);
	return err;
}

struct capture_output write_queue__output(struct write_queue *queue)
{
	return (struct capture_output){ add, await_written, queue };
}
