#include "analysis/requests/listing.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "analysis/requests/tracker.h"
#include "base/log.h"

#define FEW 1000

static int slowest_first(const void *left, const void *right)
{
	const struct request *a = left, *b = right;
	int order = COMPARE(request__is_known(b), request__is_known(a));

	if (!order && request__is_known(a))
		order = COMPARE(request__ns(b), request__ns(a));
	return order ?: COMPARE(a->id, b->id);
}

static int keep_if_slow(struct listing *listing, const struct request *request)
{
	size_t at = listing->slowest.count;

	if (vec__reserve(&listing->slowest, 1))
		return -ENOMEM;
	for (; at && slowest_first(request, &listing->slowest.items[at - 1]) < 0; at--)
		listing->slowest.items[at] = listing->slowest.items[at - 1];
	listing->slowest.items[at] = *request;
	listing->slowest.count = MIN(listing->slowest.count + 1, listing->opts->most);
	return 0;
}

static int on_request(void *ctx, const struct request *request)
{
	struct listing *listing = ctx;
	const struct replay *replay = listing->replay;
	const char *glob = listing->opts->endpoint, *endpoint = request__endpoint(request);
	int err;

	if (request->start_ns < replay->from_ns || request->start_ns >= replay->to_ns ||
	    !replay__selects(replay, request->thread.id) ||
	    (glob && strcmp(glob, endpoint) != 0 && fnmatch(glob, endpoint, 0)))
		return 0;
	listing->by_state[request->state]++;
	err = endpoints__add(&listing->endpoints, request);
	if (err)
		return err;
	return listing->opts->most <= FEW ? keep_if_slow(listing, request) :
					    big_sort__add(&listing->all, request);
}

static void warn_of_unpaired(const struct listing *listing, const struct tracker *tracker)
{
	static const char *const reasons[REQUEST_STATES] = {
		[REQUEST_OVERLAPPED] =
			"their connections carry several at once, as with pipelining or HTTP/2",
		[REQUEST_UNSEEN] =
			"some of their bytes moved by io_uring, or in a task outside the target",
		[REQUEST_LOST] = "events of theirs were lost. Record with a larger --buffer",
	};

	for (enum request_state state = REQUEST_OVERLAPPED; state < REQUEST_STATES; state++) {
		if (listing->by_state[state])
			log_warning("%s cannot be paired or timed: %s",
				    format_counted(listing->by_state[state], "request").text,
				    reasons[state]);
	}
	if (tracker__saw_io_uring(tracker))
		log_warning(
			"the target uses io_uring, and requests that go through that are not seen");
}

/* One that begins in the range is followed to its end, and its parent may have begun before. */
int listing__make(struct listing *listing, struct replay *replay, const struct listing_opts *opts)
{
	static const struct request_observer observer = { .request = on_request };
	struct tracker *tracker;
	int err;

	*listing = (struct listing){ replay, opts,
				     .all = { sizeof(struct request), slowest_first } };
	replay__expect(replay, FAMILY_NET);
	err = tracker__new(replay, &observer, listing, &tracker);
	if (!err)
		err = replay__select(replay);
	if (!err)
		err = replay__run_part(replay, replay->info->start_ns, 0,
				       tracker__watcher(tracker).observer, tracker);
	if (!err)
		err = tracker__finish(tracker);
	if (!err)
		warn_of_unpaired(listing, tracker);
	tracker__delete(tracker);
	endpoints__sort(&listing->endpoints);
	return err;
}

struct visit {
	int (*visit)(void *ctx, const void *request);
	void *ctx;
	size_t left;
};

static int visit_some(void *ctx, const void *request)
{
	struct visit *visit = ctx;

	return visit->left-- ? visit->visit(visit->ctx, request) : 1;
}

int listing__visit(struct listing *listing, int (*visit)(void *ctx, const void *request), void *ctx)
{
	int err = 0;

	vec__for_each(&listing->slowest, request) {
		if (!err)
			err = visit(ctx, request);
	}
	if (!err)
		err = big_sort__visit(&listing->all, visit_some,
				      &(struct visit){ visit, ctx, listing->opts->most });
	return MIN(err, 0);
}

static int emit(void *sink, const void *request)
{
	return request__emit(request, sink);
}

int listing__tabulate(struct listing *listing, struct sink *sink)
{
	int err = sink__begin(sink, &request_table);

	if (!err)
		err = listing__visit(listing, emit, sink);
	return err ?: sink__end(sink);
}

void listing__clear(struct listing *listing)
{
	endpoints__clear(&listing->endpoints);
	big_sort__clear(&listing->all);
	vec__free(&listing->slowest);
}
