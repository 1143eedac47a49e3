/* The requests in flight, the disks that serve them, and the tasks that wait for those. */
#include <errno.h>

#include "model/internal.h"

/* Twice the time after which the kernel's drivers give a request up. */
#define REQUEST_LIFE_NS (60 * NSEC_PER_SEC)

const char *device_state__name(enum device_state state)
{
	static const char *const names[DEVICE_STATES] = {
		[DEVICE_IDLE] = "idle",	  [DEVICE_READ] = "read",
		[DEVICE_WRITE] = "write", [DEVICE_READ_WRITE] = "read+write",
		[DEVICE_OTHER] = "other", [DEVICE_UNKNOWN] = "unknown",
	};

	return names[state];
}

const char *block_op__name(enum block_op op)
{
	static const char *const names[BLOCK_OPS] = {
		[BLOCK_READ] = "read",	     [BLOCK_WRITE] = "write", [BLOCK_FLUSH] = "flush",
		[BLOCK_DISCARD] = "discard", [BLOCK_OTHER] = "other",
	};

	return names[op];
}

static enum device_state state_of(const struct device *device)
{
	if (device->in_flight[BLOCK_READ])
		return device->in_flight[BLOCK_WRITE] ? DEVICE_READ_WRITE : DEVICE_READ;
	if (device->in_flight[BLOCK_WRITE])
		return DEVICE_WRITE;
	return device->depth ? DEVICE_OTHER : DEVICE_IDLE;
}

static void set_state(const struct model *model, struct device *device, enum device_state state)
{
	if (device->state != state)
		device->since_ns = model->now_ns;
	device->state = state;
}

static void update(const struct model *model, struct device *device)
{
	if (device->state != DEVICE_UNKNOWN)
		set_state(model, device, state_of(device));
}

/*
 * Nothing tells how many requests a loss has hidden. They are taken to be gone once a request
 * that was issued after the loss is done, or else after a grace period.
 */
static bool may_hide_requests(const struct model *model)
{
	return model->block_loss_ns && model->now_ns < time_after(model->block_loss_ns, GRACE_NS);
}

static struct device *meet_device(struct model *model, uint32_t id)
{
	struct device *device = hashmap__obtain(&model->devices, id, sizeof(*device));

	if (device && !device->id) {
		device->id = id;
		device->state = may_hide_requests(model) ? DEVICE_UNKNOWN : DEVICE_IDLE;
		device->since_ns = model->now_ns;
	}
	return device;
}

void block__tie(struct task *task)
{
	task->wait_device = task->iowait && task->requests ? task->request_device : 0;
}

static void charge_owner(const struct model *model, const struct request *request)
{
	struct task *owner = hashmap__find(&model->tasks, request->owner);

	if (!owner)
		return;
	if (owner->request_device != request->device)
		owner->requests = 0;
	owner->request_device = request->device;
	owner->requests++;
	/* A worker may issue a request long after its owner has begun to wait for it. */
	block__tie(owner);
}

static void discharge_owner(const struct model *model, const struct request *request)
{
	struct task *owner = hashmap__find(&model->tasks, request->owner);

	if (owner && owner->requests && owner->request_device == request->device)
		owner->requests--;
}

static void report(struct model *model, const struct request *request, struct request_span span)
{
	span.start_ns = MAX(request->issue_ns, model->from_ns);
	span.end_ns = model->now_ns;
	span.began = request->issue_ns >= model->from_ns;
	if (span.began || span.end_ns > span.start_ns)
		model__notify(model, request_span, request, &span);
}

static void retire(struct model *model, struct request *request, struct request_span span)
{
	struct device *device = hashmap__find(&model->devices, request->device);

	report(model, request, span);
	discharge_owner(model, request);
	device->in_flight[request->op]--;
	device->depth--;
	set_state(model, device,
		  span.done || device->state != DEVICE_UNKNOWN ? state_of(device) : DEVICE_UNKNOWN);
	free(hashmap__remove(&model->requests, request->id));
}

static int add_request(struct model *model, const struct ev_block_issue *issue)
{
	struct device *device = meet_device(model, issue->device);
	struct request *request = device ? hashmap__add_zeroed(&model->requests, issue->request,
							       sizeof(*request)) :
					   NULL;

	if (!request)
		return -ENOMEM;
	device->depth++;
	*request = (struct request){
		.issue_ns = model->now_ns,
		.id = issue->request,
		.device = issue->device,
		.bytes = issue->bytes,
		.owner = issue->owner,
		.op = MIN(issue->op, BLOCK_OTHER),
		.depth = device->state == DEVICE_UNKNOWN ? 0 : device->depth,
	};
	device->in_flight[request->op]++;
	update(model, device);
	charge_owner(model, request);
	/* It counts, but its end may never reach us. */
	if (model->now_ns < model->block_loss_ns)
		retire(model, request, (struct request_span){ .cut_by_loss = true });
	return 0;
}

struct task *block__issue(struct model *model, const struct event *event)
{
	const struct ev_block_issue *issue = &event->block_issue;

	/* A request that its driver has handed back is issued again, and is still one request. */
	if (issue->device && !hashmap__find(&model->requests, issue->request))
		model__check(model, add_request(model, issue));
	return tasks__find(model, event->task);
}

struct task *block__done(struct model *model, const struct event *event)
{
	struct request *request = hashmap__find(&model->requests, event->block_done.request);

	if (request)
		retire(model, request,
		       (struct request_span){ .done = true, .failed = event->block_done.failed });
	return tasks__find(model, event->task);
}

static int by_issue(const void *left, const void *right)
{
	const struct request *a = *(struct request *const *)left;
	const struct request *b = *(struct request *const *)right;

	return COMPARE(a->issue_ns, b->issue_ns) ?: COMPARE(a->id, b->id);
}

/* Ends the requests that are at least that old, the oldest first. */
static void retire_older(struct model *model, uint64_t age_ns, struct request_span span)
{
	VEC(struct request *) old = { 0 };

	hashmap__for_each(&model->requests, entry) {
		struct request *request = entry->value;

		if (model->now_ns - request->issue_ns >= age_ns)
			model__check(model, vec__push(&old, request));
	}
	vec__sort(&old, by_issue);
	vec__for_each(&old, request)
		retire(model, *request, span);
	vec__free(&old);
}

void block__lose(struct model *model, uint64_t end_ns)
{
	model->block_loss_ns = MAX(model->block_loss_ns, end_ns);
	hashmap__for_each(&model->devices, entry)
		set_state(model, entry->value, DEVICE_UNKNOWN);
	retire_older(model, 0, (struct request_span){ .cut_by_loss = true });
}

void block__sweep(struct model *model)
{
	retire_older(model, REQUEST_LIFE_NS, (struct request_span){ .cut_by_loss = true });
	if (may_hide_requests(model))
		return;
	hashmap__for_each(&model->devices, entry)
		set_state(model, entry->value, state_of(entry->value));
}

void block__finish(struct model *model)
{
	retire_older(model, 0, (struct request_span){ 0 });
}
