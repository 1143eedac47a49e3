/* The requests in flight, the disks that serve them, and the tasks that wait for those. */
#include <errno.h>

#include "model/families/block_state.h"
#include "model/internal.h"

/* Twice the time after which the kernel's drivers give a request up. */
#define REQUEST_LIFE_NS (60 * NSEC_PER_SEC)

/* Many times the interval at which the recorder looks for requests that have ended unseen. */
#define NOTICE_NS (2 * NSEC_PER_SEC)

#define END_UNSEEN ((struct disk_span){ .cut_by_loss = true, .end_unseen = true })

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
	return model->lost_until_ns[LOSS_BLOCK] &&
	       model->now_ns < time_after(model->lost_until_ns[LOSS_BLOCK], GRACE_NS);
}

static struct device *meet_device(struct model *model, uint32_t id)
{
	struct device *device = hashmap__obtain(&model->block->devices, id, sizeof(*device));

	if (device && !device->id) {
		device->id = id;
		device->state = may_hide_requests(model) ? DEVICE_UNKNOWN : DEVICE_IDLE;
		device->since_ns = model->now_ns;
	}
	return device;
}

static void charge_owner(struct model *model, const struct disk_request *request)
{
	struct task *owner = hashmap__find(&model->tasks, request->owner);

	if (!owner)
		return;
	if (owner->disk.latest != request->device)
		owner->disk.in_flight = 0;
	owner->disk.latest = request->device;
	owner->disk.in_flight++;
	/* A worker may issue a request long after its owner has begun to wait for it. */
	task_disk__tie(&owner->disk, owner->iowait);
	restraints__mind_disk(model, owner);
}

static void discharge_owner(struct model *model, const struct disk_request *request, bool done)
{
	struct task *owner = hashmap__find(&model->tasks, request->owner);

	if (!owner)
		return;
	if (owner->disk.in_flight && owner->disk.latest == request->device)
		owner->disk.in_flight--;
	if (done)
		owner->disk.done_ns = model->now_ns;
	restraints__mind_disk(model, owner);
}

static void report(struct model *model, const struct disk_request *request, struct disk_span span)
{
	span.start_ns = MAX(request->issue_ns, model->from_ns);
	span.end_ns = span.end_unseen ? span.start_ns : model->now_ns;
	span.began = request->issue_ns >= model->from_ns && !request->issued_earlier;
	if (span.began || span.end_ns > span.start_ns)
		model__notify(model, disk_span, request, &span);
}

static void retire(struct model *model, struct disk_request *request, struct disk_span span)
{
	struct device *device = hashmap__find(&model->block->devices, request->device);

	report(model, request, span);
	discharge_owner(model, request, span.done);
	device->in_flight[request->op]--;
	device->depth--;
	set_state(model, device,
		  span.done || device->state != DEVICE_UNKNOWN ? state_of(device) : DEVICE_UNKNOWN);
	free(hashmap__remove(&model->block->requests, request->id));
}

static int add_request(struct model *model, const struct event *event)
{
	const struct ev_block_issue *issue = &event->block_issue;
	const bool earlier = event->type == EV_BLOCK_OPEN;
	struct device *device = meet_device(model, issue->device);
	struct disk_request *request = device ? hashmap__add_zeroed(&model->block->requests,
								    issue->request,
								    sizeof(*request)) :
						NULL;

	if (!request)
		return -ENOMEM;
	device->depth++;
	*request = (struct disk_request){
		.issue_ns = model->now_ns,
		.id = issue->request,
		.device = issue->device,
		.bytes = issue->bytes,
		.owner = issue->owner,
		.op = MIN(issue->op, BLOCK_OTHER),
		.depth = device->state == DEVICE_UNKNOWN || earlier ? 0 : device->depth,
		.issued_earlier = earlier,
	};
	device->in_flight[request->op]++;
	update(model, device);
	charge_owner(model, request);
	/* It counts, but its end may never reach us. */
	if (model->now_ns < model->lost_until_ns[LOSS_BLOCK])
		retire(model, request, END_UNSEEN);
	return 0;
}

static struct task *apply_issue(struct model *model, const struct event *event)
{
	const struct ev_block_issue *issue = &event->block_issue;
	struct task *owner = hashmap__find(&model->tasks, issue->owner);

	/* A request that its driver has handed back is issued again, and is still one request. */
	if (issue->device && !hashmap__find(&model->block->requests, issue->request))
		model__check(model, add_request(model, event));
	if (owner && owner->disk.in_flight == 1 && owner->disk.done_ns <= owner->since_ns)
		owner->disk.issued_ns = model->now_ns;
	return tasks__find(model, event->task);
}

static struct task *apply_done(struct model *model, const struct event *event)
{
	struct disk_request *request = hashmap__find(&model->block->requests,
						     event->block_done.request);

	if (request)
		retire(model, request,
		       (struct disk_span){ .done = true, .failed = event->block_done.failed });
	return tasks__find(model, event->task);
}

static int by_issue(const void *left, const void *right)
{
	const struct disk_request *a = *(struct disk_request *const *)left;
	const struct disk_request *b = *(struct disk_request *const *)right;

	return COMPARE(a->issue_ns, b->issue_ns) ?: COMPARE(a->id, b->id);
}

/* Ends the requests that are at least that old, the oldest first. */
static void retire_older(struct model *model, uint64_t age_ns, struct disk_span span)
{
	VEC(struct disk_request *) old = { 0 };

	hashmap__for_each(&model->block->requests, entry) {
		struct disk_request *request = entry->value;

		if (model->now_ns - request->issue_ns >= age_ns)
			model__check(model, vec__push(&old, request));
	}
	vec__sort(&old, by_issue);
	vec__for_each(&old, request)
		retire(model, *request, span);
	vec__free(&old);
}

static void lose(struct model *model)
{
	hashmap__for_each(&model->block->devices, entry)
		set_state(model, entry->value, DEVICE_UNKNOWN);
	retire_older(model, 0, (struct disk_span){ .cut_by_loss = true });
}

static void lose_end(struct model *model, uint32_t id)
{
	struct disk_request *request = hashmap__find(&model->block->requests, id);

	model->block->lost_ends += model->now_ns >= model->from_ns;
	if (request)
		retire(model, request, END_UNSEEN);
}

static bool take_loss(struct model *model, const struct event *event)
{
	if (!event__is_lost_end(event))
		return false;
	lose_end(model, event->loss.request);
	return true;
}

static bool look_ahead(struct model *model, const struct event *event)
{
	const struct disk_request *request = event__is_lost_end(event) ?
						     hashmap__find(&model->block->requests,
								   event->loss.request) :
						     NULL;

	if (request) {
		set_state(model, hashmap__find(&model->block->devices, request->device),
			  DEVICE_UNKNOWN);
		lose_end(model, request->id);
	} else if (event->type == EV_BLOCK_DONE &&
		   hashmap__find(&model->block->requests, event->block_done.request)) {
		model->block->ends_ahead++;
	}
	return model->block->ends_ahead < model->block->requests.count &&
	       event->time - model->now_ns < NOTICE_NS;
}

/*
 * A kernel that hid switches hid completions too. Where the recorder did not look for those, a
 * request that has no end may have been over at any time.
 */
static void give_up_older(struct model *model, uint64_t age_ns, struct disk_span span)
{
	const struct capture_info *info = model->info;
	const size_t before = model->block->requests.count;

	if (info->requests_swept || !info->unseen_switches ||
	    info->unseen_switches == INFO_UNKNOWN) {
		retire_older(model, age_ns, span);
		return;
	}
	retire_older(model, age_ns, END_UNSEEN);
	if (model->now_ns >= model->from_ns)
		model->block->lost_ends += before - model->block->requests.count;
}

static void sweep(struct model *model)
{
	give_up_older(model, REQUEST_LIFE_NS, (struct disk_span){ .cut_by_loss = true });
	if (may_hide_requests(model))
		return;
	hashmap__for_each(&model->block->devices, entry)
		set_state(model, entry->value, state_of(entry->value));
}

static void finish(struct model *model)
{
	give_up_older(model, 0, (struct disk_span){ 0 });
}

static void clear(struct model *model)
{
	hashmap__clear(&model->block->devices, free);
	hashmap__clear(&model->block->requests, free);
}

const struct model_family block_model = {
	.handlers = { [EV_BLOCK_ISSUE] = apply_issue,
		      [EV_BLOCK_OPEN] = apply_issue,
		      [EV_BLOCK_DONE] = apply_done },
	.state_size = sizeof(struct block_state),
	.clear = clear,
	.loss_class = LOSS_BLOCK,
	.lose = lose,
	.take_loss = take_loss,
	.sweep = sweep,
	.look_ahead = look_ahead,
	.finish = finish,
	.visit_task = block__visit_task,
	.visit = block__visit,
	.restate = block__restate,
};
