/* A disk and its requests as the model knows them at its current time. Only it writes to them. */
#ifndef WEFT_MODEL_DEVICE_H
#define WEFT_MODEL_DEVICE_H

#include <stdint.h>

#include "wire.h"

/* What a disk has in flight. Flushes, discards and the like show only when they are alone. */
enum device_state {
	DEVICE_IDLE,
	DEVICE_READ,
	DEVICE_WRITE,
	DEVICE_READ_WRITE,
	DEVICE_OTHER,
	DEVICE_UNKNOWN,
	DEVICE_STATES,
};

const char *device_state__name(enum device_state state);
const char *block_op__name(enum block_op op);

/* Counts the requests whose issue was recorded: with a target alone, only the target's. */
struct device {
	uint32_t id;	/* DEVICE_ID() */
	uint32_t depth; /* the sum of in_flight; only a lower bound while the state is unknown */
	uint32_t in_flight[BLOCK_OPS];
	enum device_state state;
	uint64_t since_ns; /* when it took on that state */
};

struct request {
	uint64_t issue_ns;
	uint32_t id;
	uint32_t device;
	uint32_t bytes;
	task_id_t owner; /* TASK_NONE if it is not known; may have ended since */
	enum block_op op;
	uint32_t depth; /* of its disk, once it had joined the queue; 0 if that is not known */
};

#endif
