/*
 * The tracker gives requests in no order, and a request does not know its children. So each is
 * sorted by its id, and once more by its parent's, which brings it just before that parent. A flow
 * has the id of the request that it reaches.
 */
#include "export/tracks/request_slices.h"

#include <stdio.h>

#include "analysis/reports/range_requests.h"
#include "base/big_sort.h"

struct record {
	uint64_t key;
	bool as_child;
	struct request request;
};

struct teller {
	const struct request_slices *slices;
	struct track_set *set;
	int (*tell)(void *ctx, const struct track_slice *slice);
	void *ctx;
	struct big_sort records;
	uint64_t parent; /* of the children */
	VEC(uint64_t) children;
};

int request_slices__note(struct request_slices *slices, struct track_set *set,
			 const struct event *event, const struct task *task)
{
	struct thread_tracks *tracks;
	int err;

	if (!event__is_transfer(event) || hashmap__find(&slices->pids, task->id) ||
	    !track_set__shows(set, task))
		return 0;
	err = track_set__thread(set, task, TRACK_THREAD, &tracks);
	if (err)
		return err;
	return hashmap__set_number(&slices->pids, task->id, tracks->thread.pid);
}

static int by_key(const void *left, const void *right)
{
	const struct record *a = left, *b = right;
	int order = COMPARE(a->key, b->key);

	order = order ?: COMPARE(b->as_child, a->as_child);
	return order ?: COMPARE(a->request.id, b->request.id);
}

static int keep(void *ctx, const struct request *request)
{
	struct teller *teller = ctx;
	int err;

	if (!request__is_known(request) ||
	    !hashmap__find(&teller->slices->pids, request->thread.id))
		return 0;
	err = big_sort__add(&teller->records, &(struct record){ request->id, false, *request });
	if (err || !request->parent)
		return err;
	return big_sort__add(&teller->records, &(struct record){ request->parent, true, *request });
}

static void add_args(struct track_slice *slice, const struct request *request)
{
	track_slice__add_number(slice, "id", (int64_t)request->id);
	if (request->parent)
		track_slice__add_number(slice,
					request->parent_inferred ? "inferred_parent" : "parent",
					(int64_t)request->parent);
	track_slice__add_text(slice, "state", request_state__name(request->state));
	if (request->thread.tid)
		track_slice__add_number(slice, "tid", request->thread.tid);
	track_slice__add_number(slice, "received_bytes", (int64_t)request->received);
	track_slice__add_number(slice, "sent_bytes", (int64_t)request->sent);
	if (request->queue_known)
		track_slice__add_number(slice, "queue_ns", (int64_t)request->queue_ns);
	if (request->retransmits)
		track_slice__add_number(slice, "retransmits", request->retransmits);
	if (slice->end_ns < request->end_ns)
		track_slice__add_text(slice, "cut", "by the range");
}

static int tell_request(struct teller *teller, const struct request *request)
{
	const char *endpoint = request__endpoint(request);
	char name[ADDRESS_SIZE + sizeof("serves ")];
	struct track_slice slice = {
		.start_ns = request->start_ns,
		.end_ns = MIN(request->end_ns, teller->set->replay->to_ns),
		.category = "request",
		.name = name,
		.flow_in = request->parent ? request->id : 0,
		.flows_out = teller->children.items,
		.flow_out_count = teller->children.count,
	};
	int err;

	snprintf(name, sizeof(name), "%s %s", request->role == SOCKET_SERVER ? "serves" : "calls",
		 *endpoint ? endpoint : "?");
	add_args(&slice, request);
	err = track_set__place_in_process(
		teller->set, hashmap__find_number(&teller->slices->pids, request->thread.id),
		&slice);
	if (err)
		return err;
	return teller->tell(teller->ctx, &slice);
}

static int on_record(void *ctx, const void *item)
{
	const struct record *record = item;
	struct teller *teller = ctx;

	if (record->key != teller->parent)
		teller->children.count = 0;
	teller->parent = record->key;
	if (record->as_child)
		return vec__push(&teller->children, record->request.id);
	return tell_request(teller, &record->request);
}

int request_slices__tell(const struct request_slices *slices, struct track_set *set,
			 struct replay *replay,
			 int (*tell)(void *ctx, const struct track_slice *slice), void *ctx)
{
	struct teller teller = { slices, set, tell, ctx, { sizeof(struct record), by_key } };
	int err;

	if (!slices->pids.count)
		return 0;
	err = range_requests__visit(replay, keep, &teller);
	if (!err)
		err = big_sort__visit(&teller.records, on_record, &teller);
	big_sort__clear(&teller.records);
	vec__free(&teller.children);
	return err;
}

void request_slices__clear(struct request_slices *slices)
{
	hashmap__clear(&slices->pids, NULL);
}
