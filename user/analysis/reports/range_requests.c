#include "analysis/reports/range_requests.h"

#include "analysis/requests/tracker.h"

struct visitor {
	const struct replay *replay;
	int (*visit)(void *ctx, const struct request *request);
	void *ctx;
};

static int on_request(void *ctx, const struct request *request)
{
	const struct visitor *visitor = ctx;
	const struct replay *replay = visitor->replay;

	if (request->start_ns < replay->from_ns || request->start_ns >= replay->to_ns ||
	    !replay__selects(replay, request->thread.id))
		return 0;
	return visitor->visit(visitor->ctx, request);
}

int range_requests__visit(struct replay *replay,
			  int (*visit)(void *ctx, const struct request *request), void *ctx)
{
	static const struct request_observer observer = { .request = on_request };
	int err;

	if (!(replay->info->families & FAMILY_NET))
		return 0;
	err = replay__select(replay);
	if (err)
		return err;
	return requests__of_part(replay, replay->info->start_ns, 0, &observer,
				 &(struct visitor){ replay, visit, ctx });
}
