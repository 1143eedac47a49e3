#include "unit/traffic.h"

#include <string.h>

#define BYTES	 100
#define HOP_MS	 0.01
#define LISTENER 1

static uint32_t socket_of(const struct link *link, enum socket_role role)
{
	return 2 * link->number + role;
}

static task_id_t task_of(const struct link *link, enum socket_role role)
{
	return role == SOCKET_SERVER ? link->server : link->client;
}

static void describe(const struct link *link, enum socket_role role, double ms)
{
	const char *own = test__format("10.0.0.9:%u", 40000 + link->number);
	char *text = test__keep(malloc(2 * ADDRESS_SIZE)), *end;

	if (!task_of(link, role))
		return;
	end = stpcpy(text, role == SOCKET_SERVER ? link->endpoint : own) + 1;
	end = stpcpy(end, role == SOCKET_SERVER ? own : link->endpoint) + 1;
	scene__event(link->story, task_of(link, role), ms, EV_SOCKET, .text = text,
		     .text_size = (uint32_t)(end - text),
		     .socket = { socket_of(link, role), .kind = SOCKET_TCP, .role = role });
}

struct link *link__open(struct link link, double ms)
{
	struct link *kept = test__keep(malloc(sizeof(link)));

	*kept = link;
	describe(kept, SOCKET_SERVER, ms);
	describe(kept, SOCKET_CLIENT, ms);
	return kept;
}

void link__accept(struct link *link, double ms, struct ev_accept accept)
{
	accept.socket = socket_of(link, SOCKET_SERVER);
	accept.listener = LISTENER;
	scene__event(link->story, link->server, ms, EV_ACCEPT, .accept = accept);
}

void link__hand_over(struct link *link, double ms, task_id_t heir)
{
	scene__event(link->story, link->server, ms, EV_CLOSE,
		     .socket_use = { socket_of(link, SOCKET_SERVER) });
	link->server = heir;
	describe(link, SOCKET_SERVER, ms + HOP_MS);
}

static void transfer(struct link *link, enum socket_role role, uint16_t type, double ms,
		     uint32_t offset)
{
	if (task_of(link, role))
		scene__event(link->story, task_of(link, role), ms, type,
			     .transfer = { socket_of(link, role), BYTES, offset,
					   .serial = link->serials[role]++ });
}

void link__ask_and_queue(struct link *link, double ms, double queue_ms)
{
	link->asked += BYTES;
	transfer(link, SOCKET_CLIENT, EV_SEND, ms, link->asked);
	transfer(link, SOCKET_SERVER, EV_RECEIVE, ms + queue_ms, link->asked);
}

void link__ask(struct link *link, double ms)
{
	link__ask_and_queue(link, ms, HOP_MS);
}

void link__answer(struct link *link, double ms)
{
	link->answered += BYTES;
	transfer(link, SOCKET_SERVER, EV_SEND, ms, link->answered);
	transfer(link, SOCKET_CLIENT, EV_RECEIVE, ms + HOP_MS, link->answered);
}

void link__chat(struct link *link, double from_ms, int count)
{
	for (int i = 0; i < count; i++) {
		link__ask(link, from_ms + i);
		link__answer(link, from_ms + i + HOP_MS + 0.1);
	}
}

void link__skip(struct link *link)
{
	link->asked += BYTES;
}

void link__retransmit(struct link *link, double ms)
{
	story__event(link->story, scene__time(ms), 0, TASK_NONE, EV_RETRANSMIT,
		     .socket_use = {
			     socket_of(link, link->client ? SOCKET_CLIENT : SOCKET_SERVER) });
}
