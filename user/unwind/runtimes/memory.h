/* A traced process's memory: the excerpts that came with a sighting, and else what it has now. */
#ifndef WEFT_UNWIND_RUNTIMES_MEMORY_H
#define WEFT_UNWIND_RUNTIMES_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bounds the work that a damaged or hostile structure can cause. */
#define MEMORY_READS_MAX 16384

#define MEMORY_LINE_SIZE 4096
#define MEMORY_LINES	 128

/* What has been read lately, since a syscall for each field would be most of the cost of a name. */
struct memory_cache {
	uint64_t round; /* lines of an earlier one are void; it is never 0 */
	struct memory_line {
		uint64_t round, address;
		uint32_t tid;
		char bytes[MEMORY_LINE_SIZE];
	} lines[MEMORY_LINES];
};

struct process_memory {
	uint32_t tid, pid;    /* the second serves if the first is gone; 0 for none */
	const char *excerpts; /* as in a sighting's text */
	size_t excerpts_size;
	struct memory_cache *cache; /* of a round that began after the sighting; or NULL */

	/* The caller zeroes these. */
	unsigned int reads;
	bool read_live; /* something was read later than the sighting, and may have changed */
	bool gone;	/* the process is */
	bool refused;	/* weft may not read it */
};

/* Returns false, and gives zeros, unless all of it can be read. */
bool memory__read(struct process_memory *memory, uint64_t address, void *to, size_t size);

/* The same, but as it is now. */
bool memory__read_live(struct process_memory *memory, uint64_t address, void *to, size_t size);

/* What is read from here on is no older than this call. */
static inline void memory__forget(struct process_memory *memory)
{
	if (memory->cache)
		memory->cache->round++;
}

/* A number of 1 to 8 bytes; 0 if it cannot be read. */
uint64_t memory__number(struct process_memory *memory, uint64_t address, size_t size);

static inline uint64_t memory__word(struct process_memory *memory, uint64_t address)
{
	return memory__number(memory, address, sizeof(uint64_t));
}

#endif
