#include "analysis/requests/route.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "analysis/requests/excerpt.h"
#include "base/log.h"

#define DEPTH_MAX 32

/* Of a thread's calls, only those are followed that take this part of the range. */
#define CALLS_ONE_IN 2000

/* It goes backwards: each function adds the legs from a time up to the last leg's start. */
struct router {
	struct excerpt excerpt;
	leg_list_t *legs;
	uint64_t time_ns;
	unsigned int depth;
	int err;
};

/* What the legs of one request have in common. */
struct errand {
	const struct request *request; /* or NULL */
	bool inferred;
};

static void add_leg(struct router *router, struct errand errand, struct leg leg)
{
	if (leg.from_ns >= router->time_ns || router->err)
		return;
	leg.to_ns = router->time_ns;
	leg.inferred |= errand.inferred;
	if (errand.request) {
		leg.request = errand.request->id;
		snprintf(leg.endpoint, sizeof(leg.endpoint), "%s",
			 *request__endpoint(errand.request) ? request__endpoint(errand.request) :
							      "?");
	}
	router->time_ns = leg.from_ns;
	router->err = vec__push(router->legs, leg);
}

static void follow_task(struct router *router, struct errand errand, task_id_t task,
			uint64_t from_ns)
{
	add_leg(router, errand, (struct leg){ from_ns, .task = task, .cause = CAUSE_TASK });
}

/* Bytes lie in a socket, for this task to read. */
static void add_delivery(struct router *router, struct errand errand, task_id_t task,
			 uint64_t from_ns)
{
	const struct stint *at,
		*first = excerpt__stints_of_task(&router->excerpt, task, router->time_ns, &at);

	for (; at != first && at[-1].to_ns > from_ns; at--) {
		const struct stint *stint = at - 1;

		if (stint->request == errand.request->id ||
		    stint->request == errand.request->parent)
			continue;
		follow_task(router, errand, task, stint->to_ns);
		add_leg(router, errand,
			(struct leg){ MAX(stint->from_ns, from_ns), .other_request = stint->request,
				      .task = task, .cause = CAUSE_OTHER_REQUEST,
				      .inferred = stint->inferred });
	}
	follow_task(router, errand, task, from_ns);
}

/*
 * No thread is known to have had the request. One that did nothing else was waiting for it, and one
 * that did not read it is a pool's, for which it was queued.
 */
static void add_gap(struct router *router, struct errand errand, task_id_t task, uint64_t from_ns)
{
	const struct stint *end,
		*first = excerpt__stints_of_task(&router->excerpt, task, router->time_ns, &end);

	if (task != errand.request->thread.id)
		add_delivery(router, errand, task, from_ns);
	else if (end != first && end[-1].to_ns > from_ns && end[-1].request != errand.request->id)
		add_leg(router, errand,
			(struct leg){ from_ns, .task = task, .cause = CAUSE_SET_ASIDE });
	else
		follow_task(router, errand, task, from_ns);
}

/* The end of the last job that is over by the router's time, or that was queued until then; or 0. */
static uint64_t last_job_end(const struct router *router, const struct stint *at,
			     const struct stint *end)
{
	uint64_t end_ns = 0;

	for (; at != end; at++) {
		if (at->is_job && (at->was_queued ? at->from_ns : at->to_ns) <= router->time_ns)
			end_ns = MAX(end_ns, at->to_ns);
	}
	return end_ns;
}

/* A loop also wakes its compiler and its collector. It is the job that the request waited for. */
static bool is_bystander(const struct stint *stint, const struct request *served,
			 uint64_t job_end_ns)
{
	return stint->inferred && !stint->is_job && stint->task != served->thread.id &&
	       stint->from_ns < job_end_ns;
}

/* Where two threads have it at once, the path stays with its own, whose waits lead to the other. */
static const struct stint *stint_before(const struct router *router, const struct request *served,
					task_id_t task)
{
	const struct stint *at,
		*first = excerpt__stints_of_request(&router->excerpt, served->id, &at);
	const uint64_t job_end_ns = last_job_end(router, first, at);
	const struct stint *best = NULL;

	for (; at != first && (!best || at[-1].to_ns >= router->time_ns); at--) {
		if (at[-1].from_ns < router->time_ns && !is_bystander(at - 1, served, job_end_ns) &&
		    (!best || at[-1].task == task || (best->inferred && best->task != task)))
			best = at - 1;
	}
	return best;
}

static void add_own_time(struct router *router, struct errand errand, task_id_t *task,
			 uint64_t from_ns)
{
	while (router->time_ns > from_ns && !router->err) {
		const struct stint *stint = stint_before(router, errand.request, *task);

		/* Once a job is done, its request only waits for the loop to come round. */
		if (stint && stint->is_job)
			add_delivery(router, errand, *task, MAX(stint->to_ns, from_ns));
		else
			add_gap(router, errand, *task,
				stint ? MAX(stint->to_ns, from_ns) : from_ns);
		if (!stint || router->time_ns <= from_ns)
			return;
		*task = stint->task;
		follow_task(router,
			    (struct errand){ errand.request, errand.inferred || stint->inferred },
			    *task, MAX(stint->from_ns, from_ns));
		if (stint->is_job && !stint->was_queued)
			*task = errand.request->thread.id;
	}
}

/* Of those that began before the router's time, the one that ended last. */
static const struct request *child_before(const struct router *router, const struct request *parent)
{
	const struct request *end, *best = NULL;
	const struct request *at = excerpt__children(&router->excerpt, parent->id, &end);

	for (; at != end && router->depth < DEPTH_MAX; at++) {
		if (request__earliest(at) < router->time_ns && at->start_ns < router->time_ns &&
		    (!best ||
		     MIN(at->end_ns, router->time_ns) > MIN(best->end_ns, router->time_ns)))
			best = at;
	}
	return best;
}

static void add_call(struct router *router, struct errand errand, uint64_t from_ns);

static void add_served(struct router *router, struct errand errand, uint64_t from_ns)
{
	const struct request *served = errand.request, *child;
	const uint64_t start_ns = MAX(served->start_ns, from_ns);
	task_id_t task = served->last_task;

	while (!router->err && router->time_ns > start_ns &&
	       (child = child_before(router, served)) && child->end_ns > start_ns) {
		add_own_time(router, errand, &task, child->end_ns);
		router->depth++;
		add_call(router,
			 (struct errand){ child, errand.inferred || child->parent_inferred },
			 MAX(request__earliest(child), start_ns));
		router->depth--;
		task = child->thread.id;
	}
	add_own_time(router, errand, &task, start_ns);
	add_delivery(router, errand, served->thread.id, from_ns);
}

/* A handshake is one request to the client, and may be two to the server. */
static void add_call(struct router *router, struct errand errand, uint64_t from_ns)
{
	const struct request *call = errand.request, *served, *end;
	const bool has_server = excerpt__children(&router->excerpt, call->id, &end) != end;

	if (!has_server) {
		add_delivery(router, errand, call->last_task,
			     MAX(from_ns, call->end_ns - MIN(call->end_ns, call->queue_ns)));
		add_leg(router, errand,
			(struct leg){ from_ns, .task = call->thread.id,
				      .cause = call->has_server ? CAUSE_UNKNOWN : CAUSE_NETWORK });
		return;
	}
	while (!router->err && router->time_ns > from_ns && (served = child_before(router, call)) &&
	       served->end_ns > from_ns) {
		add_delivery(router, errand, call->last_task, served->end_ns);
		router->depth++;
		add_served(router, (struct errand){ served, errand.inferred },
			   MAX(request__earliest(served), from_ns));
		router->depth--;
	}
	add_delivery(router, errand, call->thread.id, from_ns);
}

struct search {
	struct excerpt *excerpt;
	const struct path_query *query;
	uint64_t id;
};

static int keep_wanted(void *ctx, const struct request *request)
{
	const struct search *search = ctx;

	if (request->id != search->id)
		return 0;
	return vec__push(&search->excerpt->roots, *request) ?: -ECANCELED;
}

static int find_request(struct replay *replay, uint64_t id, struct excerpt *excerpt)
{
	static const struct request_observer observer = { .request = keep_wanted };
	static const char *const reasons[REQUEST_STATES] = {
		[REQUEST_OVERLAPPED] = "its connection carries several at once",
		[REQUEST_UNSEEN] = "some of its bytes moved unseen",
		[REQUEST_LOST] = "events of it were lost",
	};
	const struct request *request;
	int err = requests__of_part(replay, replay->info->start_ns, 0, &observer,
				    &(struct search){ excerpt, .id = id });

	if (err && err != -ECANCELED)
		return err;
	request = excerpt->roots.items;
	if (!request)
		return log_error(-ESRCH,
				 "there is no request %" PRIu64 "; 'weft requests' lists them", id);
	if (!request__is_known(request))
		return log_error(-ENODATA, "request %" PRIu64 " cannot be followed: %s", id,
				 reasons[request->state]);
	return 0;
}

static int route_of_request(struct replay *replay, uint64_t id, struct path_query *query,
			    leg_list_t *legs)
{
	struct router router = { .legs = legs };
	const struct request *request;

	replay__expect(replay, FAMILY_NET);
	router.err = path__require_sched(replay) ?: find_request(replay, id, &router.excerpt);
	request = router.excerpt.roots.items;
	if (!router.err && request)
		router.err = excerpt__fill(&router.excerpt, replay);
	if (!router.err && request) {
		const uint64_t from_ns = MAX(request__earliest(request), replay->info->start_ns);

		*query = (struct path_query){ request->thread.id, from_ns, request->end_ns,
					      .legs = legs, .request = id };
		query->may_begin_earlier = request->role == SOCKET_SERVER && !request->queue_exact;
		router.time_ns = request->end_ns;
		(request->role == SOCKET_SERVER ? add_served : add_call)(&router,
									 (struct errand){ request },
									 from_ns);
	}
	excerpt__clear(&router.excerpt);
	return router.err;
}

static int keep_call(void *ctx, const struct request *request)
{
	struct search *search = ctx;
	const struct path_query *query = search->query;

	if (request->thread.id != query->subject || request->last_task != query->subject ||
	    request->role != SOCKET_CLIENT || !request__is_known(request) ||
	    request->end_ns <= query->from_ns || request->start_ns >= query->to_ns ||
	    request__ns(request) < (query->to_ns - query->from_ns) / CALLS_ONE_IN)
		return 0;
	/* It has not waited for a reply if it has worked meanwhile. */
	if (request->parts[REQUEST_WORK] > request__ns(request) / 4)
		return 0;
	if (!request->has_server && search->excerpt->roots.count >= CALLS_ONE_IN)
		return 0;
	/* One that calls several at once waits for no single one. */
	if (search->excerpt->roots.count == 2 * CALLS_ONE_IN)
		return -ECANCELED;
	return vec__push(&search->excerpt->roots, *request);
}

static int by_start(const void *left, const void *right)
{
	return COMPARE(((const struct request *)left)->id, ((const struct request *)right)->id);
}

static bool are_apart(const request_list_t *calls)
{
	for (size_t i = 1; i < calls->count; i++) {
		if (calls->items[i].start_ns < calls->items[i - 1].end_ns)
			return false;
	}
	return true;
}

static void drop_calls_outside(request_list_t *calls)
{
	size_t kept = 0;

	vec__for_each(calls, call) {
		if (call->has_server)
			calls->items[kept++] = *call;
	}
	calls->count = kept;
}

static int route_of_client(struct replay *replay, struct path_query *query, leg_list_t *legs)
{
	static const struct request_observer observer = { .request = keep_call };
	struct router router = { .legs = legs, .time_ns = query->to_ns };
	request_list_t *calls = &router.excerpt.roots;
	int err;

	if (query->rule != PATH_WAITS || !(replay->info->families & FAMILY_NET))
		return 0;
	err = requests__around(replay, query->from_ns, query->to_ns, &observer,
			       &(struct search){ &router.excerpt, query });
	vec__sort(calls, by_start);
	if (!are_apart(calls))
		drop_calls_outside(calls);
	if (err || !calls->count || !are_apart(calls)) {
		excerpt__clear(&router.excerpt);
		return err == -ECANCELED ? 0 : err;
	}
	/* What a server waited for at the range's end shows only in how that wait ended. */
	router.time_ns = MAX(router.time_ns, calls->items[calls->count - 1].end_ns);
	router.err = excerpt__fill(&router.excerpt, replay);
	for (size_t i = calls->count; i--;) {
		const struct request *call = &calls->items[i];
		const uint64_t from_ns = MAX(call->start_ns, query->from_ns);

		follow_task(&router, (struct errand){ 0 }, query->subject, call->end_ns);
		/* The thread's own wait says more than that the peer is outside, but not its address. */
		if (call->has_server)
			add_call(&router, (struct errand){ call }, from_ns);
		else
			follow_task(&router, (struct errand){ call }, query->subject, from_ns);
	}
	follow_task(&router, (struct errand){ 0 }, query->subject, query->from_ns);
	query->legs = legs->count ? legs : NULL;
	excerpt__clear(&router.excerpt);
	return router.err;
}

int route__choose(struct replay *replay, uint64_t request, struct path_query *query,
		  leg_list_t *legs)
{
	if (request)
		return route_of_request(replay, request, query, legs);
	return path_query__choose(query, replay) ?: route_of_client(replay, query, legs);
}
