#include "unwind/runtimes/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>

#include "base/util.h"
#include "wire.h"

static bool read_excerpt(const struct process_memory *memory, uint64_t address, void *to,
			 size_t size)
{
	struct wire_excerpt excerpt;

	for (size_t at = 0; at + sizeof(excerpt) <= memory->excerpts_size;
	     at += roundup(excerpt.size, 8)) {
		memcpy(&excerpt, memory->excerpts + at, sizeof(excerpt));
		at += sizeof(excerpt);
		if (excerpt.size > memory->excerpts_size - at)
			return false;
		if (size <= excerpt.size && address - excerpt.address <= excerpt.size - size) {
			memcpy(to, memory->excerpts + at + (address - excerpt.address), size);
			return true;
		}
	}
	return false;
}

static ssize_t read_task(uint32_t id, uint64_t address, void *to, size_t size)
{
	const struct iovec local = { to, size }, remote = { (void *)address, size };
	const ssize_t got = id ? process_vm_readv((pid_t)id, &local, 1, &remote, 1, 0) : -ESRCH;

	return got == -1 ? -errno : got;
}

bool memory__read_live(struct process_memory *memory, uint64_t address, void *to, size_t size)
{
	ssize_t got = -E2BIG;

	if (memory->reads++ < MEMORY_READS_MAX) {
		got = read_task(memory->tid, address, to, size);
		if (got == -ESRCH)
			got = read_task(memory->pid, address, to, size);
	}
	memory->read_live = true;
	memory->gone |= got == -ESRCH;
	memory->refused |= got == -EPERM || got == -ENOSYS;
	if (got == (ssize_t)size)
		return true;
	memset(to, 0, size);
	return false;
}

static bool read_cached(struct process_memory *memory, uint64_t address, void *to, size_t size)
{
	const uint64_t offset = address % MEMORY_LINE_SIZE, start = address - offset;
	struct memory_cache *cache = memory->cache;
	struct memory_line *line;

	if (!cache || size > MEMORY_LINE_SIZE - offset)
		return false;
	line = &cache->lines[start / MEMORY_LINE_SIZE % MEMORY_LINES];
	if (line->round != cache->round || line->address != start || line->tid != memory->tid) {
		line->round = 0;
		if (!memory__read_live(memory, start, line->bytes, sizeof(line->bytes)))
			return false;
		line->round = cache->round;
		line->address = start;
		line->tid = memory->tid;
	}
	memcpy(to, line->bytes + offset, size);
	memory->read_live = true;
	return true;
}

bool memory__read(struct process_memory *memory, uint64_t address, void *to, size_t size)
{
	if (memory->reads >= MEMORY_READS_MAX ||
	    !(read_excerpt(memory, address, to, size) || read_cached(memory, address, to, size)))
		return memory__read_live(memory, address, to, size);
	memory->reads++;
	return true;
}

uint64_t memory__number(struct process_memory *memory, uint64_t address, size_t size)
{
	uint64_t number = 0;

	memory__read(memory, address, &number, MIN(size, sizeof(number)));
	return number;
}
