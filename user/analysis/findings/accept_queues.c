#include "analysis/findings/accept_queues.h"

#include <errno.h>
#include <string.h>

#include "analysis/findings/socket_map.h"

/* As it was at its last accept. */
struct listener {
	uint64_t time_ns; /* 0 if nothing is known of it */
	uint32_t drops;
	bool full;
};

static int add_syscall(struct accept_queues *queues, const struct replay *replay,
		       const struct event *event, const struct task *task)
{
	const char *name = names__find(replay->names, NAME_SYSCALL, event->syscall_exit.syscall);
	uint64_t *listen_ns;

	if (!name || strcmp(name, "listen") != 0)
		return 0;
	listen_ns = hashmap__obtain(&queues->listens, task__process(task), sizeof(*listen_ns));
	if (!listen_ns)
		return -ENOMEM;
	*listen_ns = *listen_ns ?: event->time;
	return 0;
}

/*
 * The drops at a listener's first accept may be days old. They count only if its process, or the
 * one that forked that, began to listen in the range.
 */
static uint64_t listen_time(const struct accept_queues *queues, const struct task *task)
{
	const uint64_t *listen_ns = hashmap__find(&queues->listens, task__process(task)) ?:
					    hashmap__find(&queues->listens, task->parent);

	return listen_ns ? *listen_ns : 0;
}

static int add_drops(struct accept_queues *queues, const struct replay *replay,
		     const struct event *event, const struct task *task,
		     const struct listener *before)
{
	const struct socket *socket = model__socket(replay->model, event->accept.socket);
	const uint32_t drops = event->accept.drops - before->drops;
	struct finding *finding;

	if (!socket || !replay__selects(replay, task->id))
		return 0;
	finding = address_map__obtain(&queues->endpoints, socket->local, sizeof(*finding));
	if (!finding)
		return -ENOMEM;
	if (!finding->count)
		*finding = finding__of_endpoint(FINDING_ACCEPT_QUEUE);
	finding->count += drops;
	/* The worst is the gap between two accepts that had the most drops. */
	if (drops <= finding->cost)
		return 0;
	finding->cost = drops;
	finding->limit = event->accept.limit;
	finding->worst = (struct incident){ MAX(before->time_ns, task->first_ns), event->time };
	memcpy(finding->endpoint, socket->local, ADDRESS_SIZE);
	finding__set_victim(finding, task);
	return 0;
}

/* A listener also counts what it drops for other reasons, such as a filter. */
static int add_accept(struct accept_queues *queues, const struct replay *replay,
		      const struct event *event, const struct task *task)
{
	const struct ev_accept *accept = &event->accept;
	const bool full = accept__found_queue_full(accept);
	struct listener *listener = hashmap__obtain(&queues->listeners, accept->listener,
						    sizeof(*listener));
	int err = 0;

	if (!listener)
		return -ENOMEM;
	listener->time_ns = listener->time_ns ?: listen_time(queues, task);
	if (listener->time_ns && accept->drops > listener->drops && (full || listener->full))
		err = add_drops(queues, replay, event, task, listener);
	/* Two threads' accepts may be told in another order than they read the counter in. */
	*listener = (struct listener){ event->time, MAX(accept->drops, listener->drops), full };
	return err;
}

int accept_queues__add_event(struct accept_queues *queues, const struct replay *replay,
			     const struct event *event, const struct task *task)
{
	if (event->type == EV_SYSCALL_EXIT && !event->syscall_exit.result)
		return add_syscall(queues, replay, event, task);
	return event->type == EV_ACCEPT ? add_accept(queues, replay, event, task) : 0;
}

int accept_queues__conclude(const struct accept_queues *queues, struct finding_list *list)
{
	vec__for_each(&queues->endpoints.records, record) {
		struct finding finding = *(const struct finding *)*record;

		finding.cost = finding.count;
		if (vec__push(&list->findings, finding))
			return -ENOMEM;
	}
	return 0;
}

void accept_queues__clear(struct accept_queues *queues)
{
	hashmap__clear(&queues->listeners, free);
	hashmap__clear(&queues->listens, free);
	address_map__clear(&queues->endpoints);
}
