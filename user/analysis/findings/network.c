#include "analysis/findings/network.h"

#include "analysis/findings/accept_queues.h"
#include "analysis/findings/lead_in.h"
#include "analysis/findings/retransmits.h"
#include "analysis/findings/slow_endpoints.h"
#include "analysis/requests/tracker.h"

struct inquiry {
	const struct replay *replay;
	const struct network_signs *signs;
	struct socket_map connections;
	struct slow_endpoints slow;
	struct accept_queues queues;
	struct retransmits retransmits;
};

int network_signs__add(struct network_signs *signs, const struct model *model,
		       const struct event *event)
{
	struct answer answer;
	const int answers = answers__add(&signs->connections, model, event, &answer);

	if (answers < 0)
		return answers;
	if (answers) {
		signs->has_requests = true;
		signs->late_answer |= answer.silent_ns >= SILENCE_MIN_NS;
	} else if (event->type == EV_SEND && !signs->has_requests) {
		const struct socket *socket = model__socket(model, event->transfer.socket);

		signs->has_requests = socket && socket->facts.role == SOCKET_CLIENT;
	} else if (event->type == EV_ACCEPT) {
		signs->full_queue |= event->accept.drops &&
				     accept__found_queue_full(&event->accept);
	} else if (event->type == EV_RETRANSMIT) {
		signs->retransmits++;
	}
	return 0;
}

void network_signs__clear(struct network_signs *signs)
{
	socket_map__clear(&signs->connections);
}

static bool is_part(const struct replay *replay)
{
	return replay->opts->from.text || replay->opts->to.text;
}

static bool is_in_range(const struct replay *replay, uint64_t time_ns)
{
	return time_ns >= replay->from_ns && (!replay->opts->to.text || time_ns < replay->to_ns);
}

static int on_event(void *ctx, const struct event *event, const struct task *task)
{
	struct inquiry *inquiry = ctx;
	const struct replay *replay = inquiry->replay;
	struct answer answer;
	int err = answers__add(&inquiry->connections, replay->model, event, &answer);

	if (err > 0)
		err = slow_endpoints__add_answer(&inquiry->slow, &answer);
	if (!is_in_range(replay, event->time))
		return err;
	if (!err && task && inquiry->signs->full_queue)
		err = accept_queues__add_event(&inquiry->queues, replay, event, task);
	if (!err && inquiry->signs->retransmits)
		err = retransmits__add_event(&inquiry->retransmits, replay, event, task);
	return err;
}

static int on_request(void *ctx, const struct request *request)
{
	struct inquiry *inquiry = ctx;
	const int err = slow_endpoints__add_request(&inquiry->slow, inquiry->replay, request);

	if (err || !is_in_range(inquiry->replay, request->id + inquiry->replay->info->start_ns))
		return err;
	return retransmits__add_request(&inquiry->retransmits, inquiry->replay, request);
}

static int run_pass(struct inquiry *inquiry, struct replay *replay)
{
	static const struct request_observer of_requests = { .request = on_request };
	static const struct model_observer of_events = { .event = on_event };
	struct tracker *tracker;
	int err = tracker__new(replay, &of_requests, inquiry, &tracker);

	if (!err)
		err = replay__select(replay);
	/* A range may have too few requests to tell a usual one, and only a part of the slow one. */
	if (!err)
		err = replay__run_aside(replay, lead_in__start(replay), lead_out__end(replay),
					tracker__watcher(tracker),
					&(struct watcher){ &of_events, inquiry });
	if (!err)
		err = tracker__finish(tracker);
	tracker__delete(tracker);
	return err;
}

int find_network_faults(struct replay *replay, const struct network_signs *signs,
			struct finding_list *list)
{
	struct inquiry inquiry = { replay, signs };
	int err;

	if (!signs->late_answer && !signs->full_queue && signs->retransmits < RETRANSMITS_MIN &&
	    !(is_part(replay) && replay->info->families & FAMILY_NET))
		return 0;
	err = run_pass(&inquiry, replay);
	if (!err)
		err = accept_queues__conclude(&inquiry.queues, list);
	if (!err)
		err = retransmits__conclude(&inquiry.retransmits, list);
	if (!err)
		err = slow_endpoints__conclude(&inquiry.slow, list);
	socket_map__clear(&inquiry.connections);
	slow_endpoints__clear(&inquiry.slow);
	accept_queues__clear(&inquiry.queues);
	retransmits__clear(&inquiry.retransmits);
	return err;
}
