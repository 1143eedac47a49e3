#include "model/families/block_state.h"

#include <errno.h>

#include "model/internal.h"
#include "model/persistence/codec.h"
#include "model/persistence/restate.h"

struct visit {
	struct codec *codec;
	struct block_state *state;
};

VISITS(struct task_disk, 32);
void block__visit_task(struct codec *codec, struct task *task)
{
	codec__number(codec, task->disk.latest);
	codec__number(codec, task->disk.in_flight);
	codec__number(codec, task->disk.waits_on);
	if (codec->version < 4)
		return;
	codec__past(codec, task->disk.issued_ns);
	codec__past(codec, task->disk.done_ns);
}

/* Its counts follow from the requests. */
VISITS(struct device, 40);
static void visit_device(void *ctx, uint64_t id, void *value)
{
	struct codec *codec = ((struct visit *)ctx)->codec;
	struct device *device = value;

	codec__assign(codec, device->id, id);
	codec__below(codec, device->state, DEVICE_STATES);
	codec__past(codec, device->since_ns);
}

VISITS(struct disk_request, 40);
static void visit_request(void *ctx, uint64_t id, void *value)
{
	const struct visit *visit = ctx;
	struct codec *codec = visit->codec;
	struct disk_request *request = value;
	struct device *device;

	codec__assign(codec, request->id, id);
	codec__past(codec, request->issue_ns);
	codec__number(codec, request->device);
	codec__number(codec, request->bytes);
	codec__number(codec, request->owner);
	codec__below(codec, request->op, BLOCK_OPS);
	codec__number(codec, request->depth);
	if (codec->version >= 4)
		codec__number(codec, request->issued_earlier);

	device = hashmap__find(&visit->state->devices, request->device);
	codec__require(codec, device);
	if (device && codec__restores(codec)) {
		device->in_flight[request->op]++;
		device->depth++;
	}
}

VISITS(struct block_state, 16 + 2 * sizeof(struct hashmap));
void block__visit(struct codec *codec, struct model *model)
{
	struct visit visit = { codec, model->block };

	codec__map(codec, &visit.state->devices, sizeof(struct device), visit_device, &visit);
	codec__map(codec, &visit.state->requests, sizeof(struct disk_request), visit_request,
		   &visit);
}

int block__restate(const struct restater *restater, const struct model *model)
{
	VEC(const struct disk_request *) requests = { 0 };
	int err = add_values(&requests, &model->block->requests);

	vec__for_each(&requests, item) {
		const struct disk_request *request = *item;
		const struct event event = {
			.type = EV_BLOCK_OPEN,
			.block_issue = { request->id, request->device, request->bytes,
					 request->owner, request->op },
		};

		if (!err)
			err = restater__emit(restater, TASK_NONE, event);
	}
	vec__free(&requests);
	return err;
}

const struct device *model__device(const struct model *model, uint32_t id)
{
	return hashmap__find(&model->block->devices, id);
}

size_t model__disk_request_count(const struct model *model)
{
	return model->block->requests.count;
}

uint64_t model__lost_ends(const struct model *model)
{
	return model->block->lost_ends;
}

int disk_snapshot__take(struct disk_snapshot *snapshot, const struct model *model)
{
	if (add_values(&snapshot->devices, &model->block->devices))
		return -ENOMEM;
	return add_values(&snapshot->requests, &model->block->requests);
}
