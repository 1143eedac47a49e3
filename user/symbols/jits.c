#include "symbols/jits.h"

#include <errno.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/util.h"
#include "symbols/files.h"

/* Takes the descriptor, and returns the set's own for that directory. */
static int keep_directory(struct jits *jits, int fd)
{
	if (fd < 0)
		return fd;
	vec__for_each(&jits->directories, known) {
		if (same_file(*known, fd)) {
			close(fd);
			return *known;
		}
	}
	if (!vec__push(&jits->directories, fd))
		return fd;
	close(fd);
	return -ENOMEM;
}

int jits__add(struct jits *jits, uint32_t pid, uint32_t tid, uint64_t born_ns)
{
	struct jit *jit = hashmap__obtain(&jits->by_pid, pid, sizeof(*jit));

	if (!jit)
		return -ENOMEM;
	*jit = (struct jit){ keep_directory(jits, open_tmp(open_process_root(tid))), born_ns,
			     clock_ns(CLOCK_MONOTONIC) };
	return jit->tmp == -ENOMEM ? -ENOMEM : 0;
}

void jits__clear(struct jits *jits)
{
	vec__for_each(&jits->directories, fd)
		close(*fd);
	vec__free(&jits->directories);
	hashmap__clear(&jits->by_pid, free);
}

static bool is_in_use(const struct jits *jits, int directory)
{
	hashmap__for_each(&jits->by_pid, entry) {
		if (((const struct jit *)entry->value)->tmp == directory)
			return true;
	}
	return false;
}

int jits__release(struct jits *jits, const struct holdings *holdings)
{
	VEC(uint64_t) ended = { 0 };
	size_t kept = 0;
	int err = 0;

	hashmap__for_each(&jits->by_pid, entry) {
		const struct jit *jit = entry->value;

		if (!err && jit->added_ns < holdings->time_ns &&
		    !hashmap__find(&holdings->processes, entry->key))
			err = vec__push(&ended, entry->key);
	}
	vec__for_each(&ended, pid)
		free(hashmap__remove(&jits->by_pid, *pid));
	vec__free(&ended);

	vec__for_each(&jits->directories, fd) {
		if (is_in_use(jits, *fd))
			jits->directories.items[kept++] = *fd;
		else
			close(*fd);
	}
	jits->directories.count = kept;
	return err;
}

const struct jit *jits__find(const struct jits *jits, uint32_t pid)
{
	return hashmap__find(&jits->by_pid, pid);
}
