#include "unwind/runtimes/v8/lines.h"

#include <string.h>

#include "base/util.h"

#define LINE_SEPARATOR	    0x2028
#define PARAGRAPH_SEPARATOR 0x2029

/* A script's source, as the process has it now. */
struct source {
	struct v8_object script, text;
	uint64_t script_id, pointer;
	uint32_t length;
	uint64_t key;
};

static uint64_t stir(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

static bool is_in_place(const struct source *source)
{
	uint64_t fields[V8_SCRIPT_SIZE / sizeof(uint64_t)];

	return memory__read(source->script.memory, source->script.address, fields,
			    sizeof(fields)) &&
	       V8_IS_POINTER(fields[0]) &&
	       fields[V8_SCRIPT_ID / sizeof(uint64_t)] == source->script_id &&
	       fields[V8_SCRIPT_SOURCE / sizeof(uint64_t)] == source->pointer;
}

/* Whether any of four units is below 0xe or above 0x1fff, as each is that ends a line. */
static bool may_end_line(const uint16_t units[static 4])
{
	uint64_t word;

	memcpy(&word, units, sizeof(word));
	return ((word - 0x000e000e000e000eULL) | word) & 0xe000e000e000e000ULL;
}

/* Looks at the unit after the last too. */
static void mark_ends(const uint16_t *units, struct v8_marked_block *block)
{
	memset(block->ends, 0, sizeof(block->ends));
	for (uint32_t i = 0; i < V8_BLOCK_UNITS; i++) {
		while (i + 4 < V8_BLOCK_UNITS && !may_end_line(units + i))
			i += 4;
		if (units[i] == '\n' || (units[i] == '\r' && units[i + 1] != '\n') ||
		    units[i] == LINE_SEPARATOR || units[i] == PARAGRAPH_SEPARATOR)
			block->ends[i / 64] |= UINT64_C(1) << i % 64;
	}
}

/* Zeros follow the source's end. Returns false if it has moved meanwhile, or cannot be read. */
static bool read_units(const struct source *source, uint32_t first, uint32_t blocks,
		       uint16_t *units)
{
	const uint32_t from = first * V8_BLOCK_UNITS, room = blocks * V8_BLOCK_UNITS + 1;
	const uint32_t count = MIN(room, source->length - from);

	memset(units + count, 0, (room - count) * sizeof(*units));
	return v8_string__read(&source->text, from, count, units) && is_in_place(source);
}

/* The lines of the source that end before so many units of the block. */
static uint32_t count_lines(const struct v8_marked_block *block, uint32_t units)
{
	uint32_t lines = block->start.lines;

	for (uint32_t i = 0; i < units / 64; i++)
		lines += (uint32_t)__builtin_popcountll(block->ends[i]);
	if (units % 64)
		lines += (uint32_t)__builtin_popcountll(block->ends[units / 64]
							<< (64 - units % 64));
	return lines;
}

static struct v8_line_count *slot_of(struct v8_line_cache *cache, uint64_t key)
{
	return &cache->counts[key >> (64 - V8_LINE_CACHE_BITS)];
}

/* The blocks of one source take neighbouring slots, and so not each other's. */
static struct v8_marked_block *block_of(struct v8_line_cache *cache, const struct source *source,
					uint32_t number)
{
	return &cache->marked[(source->key + number) % ARRAY_SIZE(cache->marked)];
}

/* Goes on from the nearest block that has been counted before. */
static bool mark_up_to(const struct source *source, uint32_t last, struct v8_line_cache *cache)
{
	struct v8_line_count start;
	uint32_t first = last;

	while (first && slot_of(cache, stir(source->key, first))->key != stir(source->key, first))
		first--;
	start = first ? *slot_of(cache, stir(source->key, first)) :
			(struct v8_line_count){ stir(source->key, 0) };
	for (uint32_t number = first; number <= last; number++) {
		struct v8_marked_block *block = block_of(cache, source, number);
		const size_t index = (number - first) % V8_BLOCKS_A_READ;

		if (!index && !read_units(source, number, MIN(last - number + 1, V8_BLOCKS_A_READ),
					  cache->units))
			return false;
		block->start = start;
		mark_ends(cache->units + index * V8_BLOCK_UNITS, block);
		start = (struct v8_line_count){ stir(source->key, number + 1),
						count_lines(block, V8_BLOCK_UNITS) };
		*slot_of(cache, start.key) = start;
	}
	return true;
}

/* A young string soon moves, so the excerpts do not say where it is. */
static bool read_block(struct source *source, uint32_t number, struct v8_line_cache *cache)
{
	struct process_memory *memory = source->script.memory;
	struct process_memory now = v8_memory__now(memory);
	bool is_read;

	source->script.memory = &now;
	source->pointer = v8_object__word(&source->script, V8_SCRIPT_SOURCE);
	source->text = v8_object__at(&now, source->pointer);
	is_read = v8_object__length(&source->text) == source->length &&
		  mark_up_to(source, number, cache);
	source->script.memory = source->text.memory = memory;
	memory->reads = now.reads;
	memory->refused |= now.refused;
	memory->read_live |= now.read_live;
	return is_read;
}

uint32_t v8_script__line(const struct v8_object *script, uint64_t isolate, uint32_t position,
			 struct v8_line_cache *cache)
{
	const struct v8_object sighted = v8_object__field(script, V8_SCRIPT_SOURCE);
	const uint32_t number = position / V8_BLOCK_UNITS;
	struct source source = { *script, .script_id = v8_object__word(script, V8_SCRIPT_ID),
				 .length = v8_object__length(&sighted) };
	struct v8_marked_block *block;
	int64_t line;

	if (!v8_object__is_string(&sighted) || position > source.length)
		return 0;
	source.key = stir(stir(isolate, source.script_id), source.length);
	block = block_of(cache, &source, number);
	if (block->start.key != stir(source.key, number) && !read_block(&source, number, cache))
		return 0;
	line = (int64_t)v8_object__int(script, V8_SCRIPT_FIRST_LINE) +
	       count_lines(block, position % V8_BLOCK_UNITS) + 1;
	return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}
