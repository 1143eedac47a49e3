/* What a syscall waits on. */
#ifndef WEFT_MODEL_RESOURCE_H
#define WEFT_MODEL_RESOURCE_H

#include <stdbool.h>
#include <stdint.h>

#include "wire.h"

enum resource_kind {
	RESOURCE_NONE,
	RESOURCE_FILE,
	RESOURCE_FUTEX,
};

/* All zeros is none. It has no padding, so that it can be part of a key. */
struct resource {
	uint64_t address;	/* of a futex */
	uint32_t name;		/* of a file, or of the variable that a futex lies in; or 0 */
	uint32_t kind : 2;	/* enum resource_kind */
	uint32_t endpoint : 30; /* of a socket: the name of its server's address; or 0 */
};

/* A capture keeps both kinds of name among those of files. */
static inline struct resource resource__from_event(const struct ev_subject *subject)
{
	struct resource resource = { subject->futex, subject->file, RESOURCE_NONE,
				     subject->endpoint & ((1U << 30) - 1) };

	if (subject->futex)
		resource.kind = RESOURCE_FUTEX;
	else if (subject->file)
		resource.kind = RESOURCE_FILE;
	return resource;
}

static inline struct ev_subject resource__to_event(const struct resource *resource)
{
	return (struct ev_subject){ resource->address, resource->name,
				    .endpoint = resource->endpoint };
}

static inline bool resource__equals(const struct resource *a, const struct resource *b)
{
	return a->kind == b->kind && a->address == b->address && a->name == b->name &&
	       a->endpoint == b->endpoint;
}

/* A condition variable of glibc has two futexes side by side, and uses them in turn. */
static inline uint64_t resource__futex_pair(const struct resource *resource)
{
	return resource->address & ~(uint64_t)sizeof(uint32_t);
}

static inline bool resource__is_like(const struct resource *a, const struct resource *b)
{
	if (a->kind != RESOURCE_FUTEX || b->kind != RESOURCE_FUTEX)
		return resource__equals(a, b);
	return resource__futex_pair(a) == resource__futex_pair(b);
}

#endif
