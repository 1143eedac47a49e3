/* Disk requests. Tracepoints have no serial for them, so one is known by its disk and its sector. */
#include <errno.h>
#include <stdio.h>

#include "base/util.h"
#include "capture/builder/internal.h"

#define MINOR_BITS 20

/* A trace that lacks their ends must not fill memory. */
#define REQUESTS_MAX (1 << 16)

struct open_request {
	uint32_t serial; /* 0 until it is issued */
	task_id_t owner;
};

/* A flush has no sector, and its events give different ones. */
static uint64_t key_of(const struct trace_request *request)
{
	const uint64_t sector = request->bytes ? request->sector : UINT64_MAX - request->op;

	return sector * 0x9e3779b97f4a7c15 + request->device;
}

static int name_device(struct trace *trace, uint32_t device)
{
	char name[32];

	if (names__find(&trace->names, NAME_DEVICE, device))
		return 0;
	snprintf(name, sizeof(name), "%u:%u", device >> MINOR_BITS,
		 device & ((1U << MINOR_BITS) - 1));
	return names__set(&trace->names, NAME_DEVICE, device, name);
}

static int end_request(struct trace *trace, struct happening *now,
		       const struct trace_request *request)
{
	struct open_request *open = hashmap__remove(&trace->requests, key_of(request));
	const uint32_t serial = open ? open->serial : 0;

	free(open);
	now->event.type = EV_BLOCK_DONE;
	now->event.block_done = (struct ev_block_done){ serial, request->device, request->failed };
	return serial ? trace__add_event(trace, &now->event) : 0;
}

/* Whoever issues a request may be a worker of the kernel's, so only its queuing tells the owner. */
int trace__disk(struct trace *trace, const struct trace_stamp *at, enum disk_step step,
		const struct trace_request *request)
{
	struct open_request *open;
	struct happening now;
	const int err = trace__begin(trace, at, EV_BLOCK_ISSUE, &now);

	if (err || !request->device)
		return err;
	if (step == DISK_DONE)
		return end_request(trace, &now, request);
	if (trace->requests.count >= REQUESTS_MAX)
		hashmap__clear(&trace->requests, free);
	open = hashmap__obtain(&trace->requests, key_of(request), sizeof(*open));
	if (!open)
		return -ENOMEM;
	if (step == DISK_QUEUED) {
		if (!open->serial && !TASK_IS_IDLE(now.event.task) && at->level <= LEVEL_TASK)
			open->owner = now.event.task;
		return 0;
	}
	trace->totals.of_kind[TRACE_DISKS]++;
	open->serial = open->serial ?: ++trace->last_request;
	now.event.block_issue = (struct ev_block_issue){ open->serial, request->device,
							 request->bytes, open->owner, request->op };
	return name_device(trace, request->device) ?: trace__add_event(trace, &now.event);
}
