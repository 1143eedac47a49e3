#include "record/drain/loader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "record/threads.h"

typedef VEC(struct mapped_file) file_list_t;

struct loader {
	struct loader_opts opts;
	pthread_t thread;
	bool running;
	atomic_int err;

	pthread_mutex_t working; /* held by whoever uses the binaries */
	pthread_mutex_t lock;
	pthread_cond_t wanted;
	file_list_t files; /* which own their paths */
	bool stopping;

	/* While learning is set, the rest belongs to the thread. */
	atomic_bool learning;
	struct mappings space;
	struct stack_copy copy;
	VEC(char) bytes;
	struct user_stack stack;
};

static int hold(const struct loader *loader, const struct mapped_file *file)
{
	struct late_names *names = loader->opts.names;
	struct names found = { 0 };
	const char *build_id;
	char stamp[48];
	int err;

	if (file->number == BINARY_NONE)
		return jits__add(binaries__jits(loader->opts.binaries), file->process, file->pid,
				 file->born_ns);
	snprintf(stamp, sizeof(stamp), "%" PRIu64 ":%" PRIu64, file->size, file->mtime_ns);
	err = binaries__hold(loader->opts.binaries, file, &found);
	if (!err)
		err = late_names__add(names, NAME_BINARY, file->number, file->path);
	if (!err)
		err = late_names__add(names, NAME_STAMP, file->number, stamp);
	build_id = names__find(&found, NAME_BUILD_ID, file->number);
	if (!err && build_id)
		err = late_names__add(names, NAME_BUILD_ID, file->number, build_id);
	names__clear(&found);
	if (err || !loader->opts.runtimes)
		return err;
	return runtime_reader__judge(loader->opts.runtimes, file->number,
				     binaries__get(loader->opts.binaries, file->number));
}

static void hold_all(struct loader *loader, file_list_t *files)
{
	vec__for_each(files, file) {
		loader->err = loader->err ?: hold(loader, file);
		free((char *)file->path);
	}
	vec__free(files);
}

/* Walking the stack is what fills the cache; seal walks it again for its frames. */
static void learn(struct loader *loader)
{
	loader->err = loader->err ?:
			      unwinder__walk(loader->opts.unwinder, &loader->space, &loader->copy,
					     &loader->stack);
	mappings__clear(&loader->space);
	loader->learning = false;
}

static void *work(void *arg)
{
	struct loader *loader = arg;
	bool learning, stopping = false;

	pthread_setname_np(pthread_self(), "weft-loader");
	while (!stopping) {
		file_list_t files;

		pthread_mutex_lock(&loader->lock);
		while (!loader->files.count && !loader->learning && !loader->stopping)
			pthread_cond_wait(&loader->wanted, &loader->lock);
		files = loader->files;
		loader->files = (file_list_t){ 0 };
		learning = loader->learning;
		stopping = loader->stopping;
		pthread_mutex_unlock(&loader->lock);

		pthread_mutex_lock(&loader->working);
		/* Files first: the stack may run through any that were announced before it. */
		hold_all(loader, &files);
		if (learning && !stopping)
			learn(loader);
		pthread_mutex_unlock(&loader->working);
	}
	return NULL;
}

int loader__new(const struct loader_opts *opts, struct loader **loader)
{
	struct loader *made = calloc(1, sizeof(*made));
	int err;

	if (!made)
		return -ENOMEM;
	made->opts = *opts;
	pthread_mutex_init(&made->working, NULL);
	pthread_mutex_init(&made->lock, NULL);
	pthread_cond_init(&made->wanted, NULL);
	err = start_thread(&made->thread, work, made);
	if (err) {
		loader__delete(made);
		return err;
	}
	made->running = true;
	*loader = made;
	return 0;
}

void loader__delete(struct loader *loader)
{
	if (!loader)
		return;
	loader__finish(loader);
	mappings__clear(&loader->space);
	vec__free(&loader->bytes);
	pthread_cond_destroy(&loader->wanted);
	pthread_mutex_destroy(&loader->lock);
	pthread_mutex_destroy(&loader->working);
	free(loader);
}

static void wake_and_unlock(struct loader *loader)
{
	pthread_mutex_unlock(&loader->lock);
	pthread_cond_signal(&loader->wanted);
}

int loader__hold(struct loader *loader, const struct mapped_file *file)
{
	struct mapped_file own = *file;
	int err;

	own.path = strdup(file->path);
	if (!own.path)
		return -ENOMEM;
	pthread_mutex_lock(&loader->lock);
	err = vec__push(&loader->files, own);
	wake_and_unlock(loader);
	if (err)
		free((char *)own.path);
	return err;
}

int loader__learn(struct loader *loader, const struct mappings *space,
		  const struct stack_copy *copy)
{
	if (loader->learning)
		return 0;
	if (vec__reserve(&loader->bytes, stack_copy__borrowed(copy) + 1) ||
	    mappings__copy(&loader->space, space))
		return -ENOMEM;
	loader->copy = *copy;
	loader->copy.bytes = memcpy(loader->bytes.items, copy->bytes, stack_copy__borrowed(copy));

	pthread_mutex_lock(&loader->lock);
	loader->learning = true;
	wake_and_unlock(loader);
	return 0;
}

int loader__lend_binaries(struct loader *loader, int (*use)(void *ctx), void *ctx)
{
	int err;

	pthread_mutex_lock(&loader->working);
	err = use(ctx);
	pthread_mutex_unlock(&loader->working);
	return err;
}

int loader__release(struct loader *loader, const struct holdings *holdings)
{
	int err;

	pthread_mutex_lock(&loader->working);
	if (loader->opts.runtimes && holdings->dropped.count)
		runtime_reader__forget(loader->opts.runtimes, &holdings->dropped);
	err = unwinder__forget(loader->opts.unwinder, &holdings->dropped);
	if (!err)
		err = binaries__release(loader->opts.binaries, holdings);
	pthread_mutex_unlock(&loader->working);
	return err;
}

int loader__error(const struct loader *loader)
{
	return loader->err;
}

int loader__finish(struct loader *loader)
{
	if (loader->running) {
		pthread_mutex_lock(&loader->lock);
		loader->stopping = true;
		wake_and_unlock(loader);
		pthread_join(loader->thread, NULL);
		loader->running = false;
	}
	return loader->err;
}
