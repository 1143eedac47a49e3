#include "unwind/runtimes/jvm/compiled.h"

#include "base/util.h"
#include "unwind/runtimes/jvm/methods.h"
#include "unwind/runtimes/jvm/stream.h"

#define SCOPES_MAX	128
#define SCOPE_BYTES_MAX 15 /* of the three numbers with which one begins */

struct nmethod {
	const struct jvm_facts *facts;
	struct process_memory *memory;
	uint64_t method;
	uint64_t metadata; /* the methods that its scopes refer to, among other things */
	uint64_t scopes;
	uint64_t places; /* where the scopes end */
	size_t place_count;
};

/* They are stored innermost first, and end in the method that was compiled. */
struct scopes {
	struct jvm_scope items[SCOPES_MAX];
	size_t count;
};

static bool read_nmethod(struct nmethod *nmethod, uint64_t address)
{
	const struct jvm_facts *facts = nmethod->facts;
	struct process_memory *memory = nmethod->memory;
	const uint64_t start = memory__number(memory, address + facts->at.nmethod_places, 4);
	const uint64_t end = memory__number(memory, address + facts->at.nmethod_places_end, 4);

	nmethod->metadata = address +
			    memory__number(memory, address + facts->own.nmethod_metadata, 4);
	nmethod->scopes = memory__word(memory, address + facts->own.nmethod_scopes);
	nmethod->places = address + start;
	nmethod->place_count = (end - start) / sizeof(struct jvm_place);
	return start && start <= end;
}

/* One that does not exist has no scope. */
static struct jvm_place place_at(const struct nmethod *nmethod, size_t index)
{
	struct jvm_place place = { 0 };

	if (index < nmethod->place_count)
		memory__read(nmethod->memory, nmethod->places + index * sizeof(place), &place,
			     sizeof(place));
	return place;
}

/* The index of the first at or after the offset. */
static size_t find_place(const struct nmethod *nmethod, int32_t offset)
{
	size_t low = 0, high = nmethod->place_count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (place_at(nmethod, middle).offset < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool read_scopes(const struct nmethod *nmethod, uint32_t offset, struct scopes *scopes)
{
	for (scopes->count = 0; offset && scopes->count < SCOPES_MAX;) {
		const uint64_t start = nmethod->scopes + offset;
		struct jvm_stream stream = { nmethod->facts, nmethod->memory, start,
					     MIN(start + SCOPE_BYTES_MAX, nmethod->places) };
		uint64_t method;
		uint32_t bytecode;

		offset = jvm_stream__unsigned(&stream);
		/* Both count from 1. A bytecode of 0 is the wait for a synchronized method's lock. */
		method = jvm_stream__unsigned(&stream);
		bytecode = jvm_stream__unsigned(&stream);
		if (stream.failed || !method)
			return false;
		scopes->items[scopes->count++] = (struct jvm_scope){
			memory__word(nmethod->memory,
				     nmethod->metadata + (method - 1) * sizeof(uint64_t)),
			bytecode ? bytecode - 1 : 0,
		};
	}
	return !offset && scopes->count &&
	       scopes->items[scopes->count - 1].method == nmethod->method;
}

static void take_method_alone(const struct nmethod *nmethod, struct scopes *scopes)
{
	scopes->items[0] = (struct jvm_scope){ nmethod->method, JVM_NO_BYTECODE };
	scopes->count = 1;
}

/*
 * HotSpot keeps scopes only for calls and safepoints, and a sample is mostly between two. To take
 * the nearer would blame a neighbour for the time. But what both are within, the code between them
 * is very likely within too: that is kept, as a guess.
 */
static void guess_scopes(const struct nmethod *nmethod, size_t next, struct scopes *scopes)
{
	struct scopes before;
	size_t shared = 0;

	if (!read_scopes(nmethod, place_at(nmethod, next - 1).scope, &before) ||
	    !read_scopes(nmethod, place_at(nmethod, next).scope, scopes)) {
		take_method_alone(nmethod, scopes);
		return;
	}
	while (shared < MIN(before.count, scopes->count)) {
		const struct jvm_scope *other = &before.items[before.count - 1 - shared];
		struct jvm_scope *scope = &scopes->items[scopes->count - 1 - shared];

		if (scope->method != other->method)
			break;
		scope->guessed = shared++;
		if (scope->bytecode != other->bytecode)
			break;
	}
	memmove(scopes->items, scopes->items + scopes->count - shared,
		shared * sizeof(*scopes->items));
	scopes->count = shared;
	scopes->items[0].bytecode = JVM_NO_BYTECODE;
}

static bool find_scopes(const struct nmethod *nmethod, uint64_t place, struct scopes *scopes)
{
	const int32_t offset = (int32_t)(place & INT32_MAX);
	const size_t index = find_place(nmethod, offset);
	const struct jvm_place found = place_at(nmethod, index);

	if (found.scope && found.offset == offset)
		return read_scopes(nmethod, found.scope, scopes);
	/* Each call of a method has its place, so this return address is none. A wrapper has no places. */
	if (nmethod->place_count && !(place & JVM_PLACE_LOOSE))
		return false;
	guess_scopes(nmethod, index, scopes);
	return true;
}

/* A class is not unloaded before the code that refers to it has been freed or has lost its method. */
static bool passes_checks(const struct jvm_facts *facts, struct process_memory *memory,
			  const struct code_place *code)
{
	struct {
		struct jvm_block block;
		char header[JVM_NMETHOD_BYTES];
	} now;
	uint64_t method;
	uint32_t id;
	const size_t size = MAX(facts->at.nmethod_id + sizeof(id),
				facts->at.nmethod_method + sizeof(method));

	memory->cache = NULL;
	if (size > sizeof(now.header) || !memory__read(memory, code->address - sizeof(now.block),
						       &now, sizeof(now.block) + size))
		return false;
	memcpy(&id, now.header + facts->at.nmethod_id, sizeof(id));
	memcpy(&method, now.header + facts->at.nmethod_method, sizeof(method));
	return now.block.used == 1 && id == code->checks[JVM_CHECK_ID] &&
	       method == code->checks[JVM_CHECK_METHOD];
}

bool jvm__describe_compiled(const struct jvm_facts *facts, struct process_memory *memory,
			    const struct code_place *code, struct strbuf *name)
{
	struct nmethod nmethod = { facts, memory, code->checks[JVM_CHECK_METHOD] };
	struct scopes scopes;

	if (!read_nmethod(&nmethod, code->address) || !find_scopes(&nmethod, code->place, &scopes))
		return false;
	while (scopes.count) {
		if (!jvm_scope__describe(&scopes.items[--scopes.count], facts, memory, name))
			return false;
	}
	return passes_checks(facts, memory, code);
}
