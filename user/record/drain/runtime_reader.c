#include "record/drain/runtime_reader.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/interner.h"
#include "base/util.h"
#include "record/drain/pacer.h"
#include "record/threads.h"
#include "unwind/runtimes/managed.h"

/* Beyond this many bytes of waiting sightings, code goes without a name. */
#define BACKLOG_MAX (64 * MIB)

/* A runtime that is starting is asked this often for its layout, and for this long. */
#define RETRY_NS   NSEC_PER_MSEC
#define STARTUP_NS (10 * NSEC_PER_SEC)

/* At one piece of code. One collection can spoil those of many samples in a row. */
#define LOOKS_MAX    64
#define FAILURES_MAX (1 << 16) /* that are remembered */

#define SETTLE_NS (500 * NSEC_PER_MSEC)

struct judged {
	struct runtime_build build; /* without a runtime for any other file */
	struct binary *binary;	    /* only for its path and its segments, which never change */
	bool unknown;		    /* the thread has found it so, and said so */
};

struct map {
	struct ev_map map;
	struct wire_mapper mapper;
	struct judged *file; /* once it is known */
	uint64_t since_ns;   /* when it was first found too early; or 0 */
};

typedef VEC(struct map) map_list_t;

struct runtime_reader {
	struct collector *collector;
	struct late_names *names;
	pthread_t thread;
	bool running;
	atomic_int err;
	atomic_uint settled; /* maps, as the control counts them */
	atomic_bool laid_out;

	pthread_mutex_t working; /* held while a file is in use; taken before the lock */
	pthread_mutex_t lock;	 /* over the next six */
	pthread_cond_t wanted;
	struct hashmap files; /* by number; none is changed under the lock */
	struct interner unknown_paths;
	map_list_t maps;
	struct strbuf sightings; /* each after its size */
	bool has_work, stopping;

	/* The thread's own. */
	map_list_t ready;
	struct strbuf name;
	struct hashmap failures; /* how many, by key */
	struct memory_cache cache;
	bool told_of_refusal;
};

/* A file gets two numbers if two processes are the first to map it at once. */
static void tell_of_unknown(struct runtime_reader *reader, const struct judged *file)
{
	const struct runtime_build *build = &file->build;
	const char *path = binary__path(file->binary);
	struct interned *told;
	bool is_new;

	pthread_mutex_lock(&reader->lock);
	told = interner__obtain(&reader->unknown_paths, path, strlen(path));
	is_new = !told || !told->number++;
	pthread_mutex_unlock(&reader->lock);
	if (is_new)
		log_warning("%s is %s %s, and gets only native frames. weft knows %s", path,
			    build->runtime->name, build->version, build->runtime->versions);
}

static void note_refusal(struct runtime_reader *reader, const struct process_memory *memory)
{
	if (!memory->refused || reader->told_of_refusal)
		return;
	reader->told_of_refusal = true;
	log_warning(
		"cannot read the memory of process %u, so its runtime's frames lack names. That needs CAP_SYS_PTRACE, and a kernel with process_vm_readv",
		memory->pid ?: memory->tid);
}

static int name_runtime(const struct runtime_reader *reader, uint32_t number,
			const struct runtime_build *build)
{
	char name[2 * RUNTIME_VERSION_SIZE];

	snprintf(name, sizeof(name), "%s %s", build->runtime->name, build->version);
	return late_names__add(reader->names, NAME_RUNTIME, number, name);
}

/* Returns -EAGAIN if it is to be tried again. */
static int lay_out(struct runtime_reader *reader, const struct map *map)
{
	struct process_memory memory = { .tid = map->mapper.tid };
	struct runtime_layout layout = { .binary = map->map.binary };
	struct judged *file = map->file;
	uint64_t address;
	int err;

	if (!file->build.runtime || file->unknown ||
	    !binary__mapped_address(file->binary, map->map.offset, map->map.size, &address))
		return 0;
	layout.bias = map->map.start - address;
	if (file->build.runtime->reads_through_cache)
		memory.cache = &reader->cache;
	memory__forget(&memory);
	err = file->build.runtime->lay_out(&file->build, &memory, &layout);
	note_refusal(reader, &memory);
	if (err == -ENOENT || (err && (memory.gone || memory.refused)))
		return 0;
	if (err == -ENOTSUP) {
		file->unknown = true;
		tell_of_unknown(reader, file);
		return 0;
	}
	if (!err)
		err = name_runtime(reader, map->map.binary, &file->build);
	if (err)
		return err;
	reader->laid_out = true;
	return collector__set_layout(reader->collector, map->mapper.space, &layout);
}

/* Keeps those that are to be tried again. */
static void lay_out_all(struct runtime_reader *reader)
{
	const uint64_t now = clock_ns(CLOCK_MONOTONIC);
	size_t kept = 0;

	vec__for_each(&reader->ready, map) {
		const int err = lay_out(reader, map);

		reader->settled += !map->since_ns;
		map->since_ns = map->since_ns ?: now;
		if (err == -EAGAIN && now - map->since_ns < STARTUP_NS)
			reader->ready.items[kept++] = *map;
		else if (err && err != -EAGAIN)
			reader->err = reader->err ?: err;
	}
	reader->ready.count = kept;
}

/* A collector may have been moving it, or a fork of its process may still have it. */
static int look_again(struct runtime_reader *reader, uint64_t key)
{
	const uint32_t looks = hashmap__find_number(&reader->failures, key) + 1;

	if (reader->failures.count >= FAILURES_MAX)
		hashmap__clear(&reader->failures, NULL);
	if (looks < LOOKS_MAX)
		collector__forget_code(reader->collector, key);
	return hashmap__set_number(&reader->failures, key, looks);
}

static int describe(struct runtime_reader *reader, const char *record, size_t size)
{
	struct wire_sighting sighting;
	struct process_memory memory = { .excerpts = record + sizeof(sighting),
					 .excerpts_size = size - sizeof(sighting) };
	const struct judged *file;
	bool named;

	memcpy(&sighting, record, sizeof(sighting));
	memory.tid = sighting.tid;
	memory.pid = sighting.pid;
	pthread_mutex_lock(&reader->lock);
	file = hashmap__find(&reader->files, sighting.binary);
	pthread_mutex_unlock(&reader->lock);

	if (!file)
		return 0;
	if (file->build.runtime->reads_through_cache)
		memory.cache = &reader->cache;
	reader->name.size = 0;
	named = file->build.runtime->describe(&file->build, &memory, &sighting, &reader->name);
	note_refusal(reader, &memory);
	if (reader->name.err)
		return reader->name.err;
	if (named)
		return late_names__add(reader->names, NAME_CODE, sighting.key,
				       strbuf__text(&reader->name));
	return memory.refused ? 0 : look_again(reader, sighting.key);
}

static void describe_all(struct runtime_reader *reader, const struct strbuf *sightings)
{
	size_t size;

	reader->cache.round++;
	for (size_t at = 0; !reader->err && at < sightings->size; at += sizeof(size) + size) {
		memcpy(&size, sightings->data + at, sizeof(size));
		reader->err = describe(reader, sightings->data + at + sizeof(size), size);
	}
}

/* Under the lock. A file may be judged after its mapping has come. */
static void take_judged_maps(struct runtime_reader *reader)
{
	size_t kept = 0;

	vec__for_each(&reader->maps, map) {
		map->file = hashmap__find(&reader->files, map->map.binary);
		if (!map->file)
			reader->maps.items[kept++] = *map;
		else if (vec__push(&reader->ready, *map))
			reader->err = -ENOMEM;
	}
	reader->maps.count = kept;
}

static void await_work(struct runtime_reader *reader)
{
	const uint64_t due_ns = clock_ns(CLOCK_MONOTONIC) + RETRY_NS;
	const struct timespec due = { (time_t)(due_ns / NSEC_PER_SEC),
				      (long)(due_ns % NSEC_PER_SEC) };

	if (reader->ready.count && !reader->has_work)
		pthread_cond_clockwait(&reader->wanted, &reader->lock, CLOCK_MONOTONIC, &due);
	while (!reader->ready.count && !reader->has_work)
		pthread_cond_wait(&reader->wanted, &reader->lock);
	reader->has_work = false;
}

static void *work(void *arg)
{
	struct runtime_reader *reader = arg;
	bool stopping = false;

	/* What it is late for may be gone. */
	raise_priority();
	pthread_setname_np(pthread_self(), "weft-runtimes");
	while (!stopping) {
		struct strbuf sightings;

		pthread_mutex_lock(&reader->lock);
		await_work(reader);
		pthread_mutex_unlock(&reader->lock);

		pthread_mutex_lock(&reader->working);
		pthread_mutex_lock(&reader->lock);
		take_judged_maps(reader);
		sightings = reader->sightings;
		reader->sightings = (struct strbuf){ 0 };
		stopping = reader->stopping;
		pthread_mutex_unlock(&reader->lock);

		lay_out_all(reader);
		describe_all(reader, &sightings);
		pthread_mutex_unlock(&reader->working);
		strbuf__free(&sightings);
	}
	return NULL;
}

int runtime_reader__new(struct collector *collector, struct late_names *names,
			struct runtime_reader **reader)
{
	struct runtime_reader *made = calloc(1, sizeof(*made));
	int err;

	if (!made)
		return -ENOMEM;
	made->collector = collector;
	made->names = names;
	pthread_mutex_init(&made->working, NULL);
	pthread_mutex_init(&made->lock, NULL);
	pthread_cond_init(&made->wanted, NULL);
	err = start_thread(&made->thread, work, made);
	if (err) {
		runtime_reader__delete(made);
		return err;
	}
	made->running = true;
	*reader = made;
	return 0;
}

static void judged__delete(void *value)
{
	struct judged *file = value;

	if (file)
		free(file->build.facts);
	free(file);
}

void runtime_reader__delete(struct runtime_reader *reader)
{
	if (!reader)
		return;
	runtime_reader__finish(reader);
	hashmap__clear(&reader->files, judged__delete);
	interner__clear(&reader->unknown_paths);
	vec__free(&reader->maps);
	vec__free(&reader->ready);
	strbuf__free(&reader->sightings);
	strbuf__free(&reader->name);
	hashmap__clear(&reader->failures, NULL);
	pthread_cond_destroy(&reader->wanted);
	pthread_mutex_destroy(&reader->lock);
	pthread_mutex_destroy(&reader->working);
	free(reader);
}

static void wake_and_unlock(struct runtime_reader *reader)
{
	reader->has_work = true;
	pthread_mutex_unlock(&reader->lock);
	pthread_cond_signal(&reader->wanted);
}

int runtime_reader__judge(struct runtime_reader *reader, uint32_t number, struct binary *binary)
{
	struct judged *file = calloc(1, sizeof(*file));
	int err;

	if (!file)
		return -ENOMEM;
	file->binary = binary;
	err = binary ? runtime_build__recognize(&file->build, binary) : -ENOENT;
	if (err == -ENOTSUP)
		tell_of_unknown(reader, file);
	if (err)
		file->build.runtime = NULL;
	collector__judge_binary(reader->collector, number, !err);

	pthread_mutex_lock(&reader->lock);
	if (err != -ENOMEM)
		err = hashmap__set(&reader->files, number, file);
	wake_and_unlock(reader);
	if (err)
		judged__delete(file);
	return err;
}

static void drop_maps(map_list_t *maps, const struct hashmap *numbers)
{
	size_t kept = 0;

	vec__for_each(maps, map) {
		if (!hashmap__find(numbers, map->map.binary))
			maps->items[kept++] = *map;
	}
	maps->count = kept;
}

void runtime_reader__forget(struct runtime_reader *reader, const struct hashmap *numbers)
{
	uint64_t runtimes = 0;

	pthread_mutex_lock(&reader->working);
	pthread_mutex_lock(&reader->lock);
	drop_maps(&reader->maps, numbers);
	drop_maps(&reader->ready, numbers);
	hashmap__for_each(numbers, entry)
		judged__delete(hashmap__remove(&reader->files, entry->key));
	hashmap__for_each(&reader->files, entry) {
		if (((const struct judged *)entry->value)->build.runtime)
			runtimes |= UINT64_C(1) << entry->key % 64;
	}
	collector__set_runtimes(reader->collector, runtimes);
	pthread_mutex_unlock(&reader->lock);
	pthread_mutex_unlock(&reader->working);
}

int runtime_reader__add_map(struct runtime_reader *reader, const struct ev_map *map,
			    const struct wire_mapper *mapper)
{
	int err;

	pthread_mutex_lock(&reader->lock);
	err = vec__push(&reader->maps, (struct map){ *map, *mapper });
	wake_and_unlock(reader);
	return err;
}

int runtime_reader__add_sighting(struct runtime_reader *reader,
				 const struct wire_sighting *sighting, size_t size)
{
	int err;

	pthread_mutex_lock(&reader->lock);
	if (reader->sightings.size < BACKLOG_MAX &&
	    strbuf__reserve(&reader->sightings, sizeof(size) + size)) {
		strbuf__add(&reader->sightings, (const char *)&size, sizeof(size));
		strbuf__add(&reader->sightings, (const char *)sighting, size);
	}
	err = reader->sightings.err;
	pthread_mutex_unlock(&reader->lock);
	return err;
}

void runtime_reader__wake(struct runtime_reader *reader)
{
	pthread_mutex_lock(&reader->lock);
	wake_and_unlock(reader);
}

bool runtime_reader__settle(struct runtime_reader *reader)
{
	const uint32_t sent = collector__control(reader->collector)->wanted_maps;
	const uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + SETTLE_NS;

	while (reader->settled < sent && clock_ns(CLOCK_MONOTONIC) < deadline)
		usleep(200);
	return reader->laid_out;
}

int runtime_reader__error(const struct runtime_reader *reader)
{
	return reader->err;
}

int runtime_reader__finish(struct runtime_reader *reader)
{
	if (reader->running) {
		pthread_mutex_lock(&reader->lock);
		reader->stopping = true;
		wake_and_unlock(reader);
		pthread_join(reader->thread, NULL);
		reader->running = false;
	}
	return reader->err;
}
