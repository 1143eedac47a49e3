/* A disk and its requests as the model knows them at its current time. Only it writes to them. */
#ifndef WEFT_MODEL_FAMILIES_DISK_H
#define WEFT_MODEL_FAMILIES_DISK_H

#include <stdint.h>

#include "base/vec.h"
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

struct disk_request {
	uint64_t issue_ns;
	uint32_t id;
	uint32_t device;
	uint32_t bytes;
	task_id_t owner; /* TASK_NONE if it is not known; may have ended since */
	enum block_op op;
	uint32_t depth;	     /* of its disk, once it had joined the queue; 0 if that is not known */
	bool issued_earlier; /* before the capture began, which is what issue_ns says */
};

/* What a task has asked of the disks. */
struct task_disk {
	uint32_t latest;    /* the disk of its latest request */
	uint32_t in_flight; /* how many it has there */
	uint32_t waits_on;  /* while in iowait: the disk that it has had a request on, or 0 */
	uint64_t
		issued_ns; /* when it last came to have one in flight, having had none in its wait */
	uint64_t done_ns;  /* when one was last done */
};

static inline void task_disk__tie(struct task_disk *disk, bool iowait)
{
	disk->waits_on = iowait && disk->in_flight ? disk->latest : 0;
}

/* A block request, from its issue to its end. Clipped too. */
struct disk_span {
	uint64_t start_ns;
	uint64_t end_ns;
	bool began;	  /* it was issued within the range: it counts */
	bool cut_by_loss; /* its true end is not known */
	bool end_unseen;  /* nor is any time at which it was still in flight: the span is empty */
	bool done;	  /* its end was seen in the range */
	bool failed;
};

struct model;

/* Returns NULL for a disk that has had no request. It stays valid until the next event. */
const struct device *model__device(const struct model *model, uint32_t id);

size_t model__disk_request_count(const struct model *model);

/* The requests whose ends the kernel hid. That costs nothing else, so they count as no loss. */
uint64_t model__lost_ends(const struct model *model);

/* Both borrow from the model until its next event. The caller frees the lists. */
struct disk_snapshot {
	VEC(const struct device *) devices;	   /* by id */
	VEC(const struct disk_request *) requests; /* by serial */
};

int disk_snapshot__take(struct disk_snapshot *snapshot, const struct model *model);

#endif
