#include "analysis/findings/retransmits.h"

#include <errno.h>
#include <string.h>

#include "analysis/findings/slow_endpoints.h"

/* TCP finds a path's rate by losing some, and probes for a tail that is only late. */
#define SEGMENTS_FOR_EACH 100
/* Ethernet's. Where segments are larger, that errs towards silence. */
#define SEGMENT_BYTES 1448

struct path {
	struct finding finding;
	uint64_t segments;
};

/* A retransmit has no task, so it goes to the one that last sent on its socket. */
struct sender {
	struct task_label thread;
	struct path *path;
};

static int add_send(struct retransmits *retransmits, const struct replay *replay, uint32_t number,
		    const struct task *task, uint32_t bytes)
{
	const struct socket *socket = model__socket(replay->model, number);
	struct sender *sender;

	if (!socket || socket->facts.kind != SOCKET_TCP || !replay__selects(replay, task->id))
		return 0;
	sender = socket_map__obtain(&retransmits->senders, replay->model, number, sizeof(*sender));
	if (!sender)
		return -ENOMEM;
	if (!sender->path) {
		sender->path = address_map__obtain(&retransmits->endpoints,
						   socket__endpoint(socket), sizeof(struct path));
		if (!sender->path)
			return -ENOMEM;
		if (!sender->path->segments)
			sender->path->finding = finding__of_endpoint(FINDING_RETRANSMITS);
		memcpy(sender->path->finding.endpoint, socket__endpoint(socket), ADDRESS_SIZE);
	}
	sender->thread = task_label__of(task);
	sender->path->segments += bytes / SEGMENT_BYTES + 1;
	return 0;
}

static void add_retransmit(const struct retransmits *retransmits, const struct event *event)
{
	const struct sender *sender = hashmap__find(&retransmits->senders.records,
						    event->socket_use.socket);
	struct finding *finding;

	if (!sender)
		return;
	finding = &sender->path->finding;
	finding->count++;
	if (finding->request)
		return;
	/* Until a request has one, the incident is from the first to the last. */
	finding->victim = sender->thread;
	finding->worst.from_ns = finding->worst.from_ns ?: event->time;
	finding->worst.to_ns = event->time;
}

int retransmits__add_event(struct retransmits *retransmits, const struct replay *replay,
			   const struct event *event, const struct task *task)
{
	if (event->type == EV_RETRANSMIT)
		add_retransmit(retransmits, event);
	else if (event->type == EV_CLOSE)
		socket_map__forget(&retransmits->senders, event->socket_use.socket);
	else if (event->type == EV_SEND && task)
		return add_send(retransmits, replay, event->transfer.socket, task,
				event->transfer.bytes);
	else if (event->type == EV_CONNECT && task)
		return add_send(retransmits, replay, event->socket_use.socket, task, 0);
	return 0;
}

int retransmits__add_request(struct retransmits *retransmits, const struct replay *replay,
			     const struct request *request)
{
	struct path *path;

	if (!request->retransmits || !request__is_known(request) ||
	    !replay__selects(replay, request->thread.id))
		return 0;
	path = address_map__obtain(&retransmits->endpoints, request__endpoint(request),
				   sizeof(*path));
	if (!path)
		return -ENOMEM;
	if (request__ns(request) > path->finding.worst.lost_ns)
		finding__set_request(&path->finding, request);
	return 0;
}

static bool has_full_queue(const struct finding_list *list, const char *endpoint)
{
	vec__for_each(&list->findings, finding) {
		if (finding->kind == FINDING_ACCEPT_QUEUE && !strcmp(finding->endpoint, endpoint))
			return true;
	}
	return false;
}

int retransmits__conclude(const struct retransmits *retransmits, struct finding_list *list)
{
	vec__for_each(&retransmits->endpoints.records, record) {
		const struct path *path = *record;
		struct finding finding = path->finding;

		if (finding.count < MAX(RETRANSMITS_MIN, path->segments / SEGMENTS_FOR_EACH) ||
		    has_full_queue(list, finding.endpoint))
			continue;
		finding.cost = finding.count;
		if (vec__push(&list->findings, finding))
			return -ENOMEM;
	}
	return 0;
}

void retransmits__clear(struct retransmits *retransmits)
{
	socket_map__clear(&retransmits->senders);
	address_map__clear(&retransmits->endpoints);
}
