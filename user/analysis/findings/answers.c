#include "analysis/findings/answers.h"

#include <errno.h>

#include "base/util.h"

struct exchange {
	struct answer next; /* asked_ns is 0 while nothing is asked */
	uint64_t read_ns;
};

static int add_transfer(struct exchange *exchange, const struct event *event, struct answer *answer)
{
	struct answer *next = &exchange->next;

	if (event->type == EV_RECEIVE) {
		if (!next->asked_ns) {
			next->asked_ns = event->time;
			next->reader = event->task;
		}
		exchange->read_ns = event->time;
		return 0;
	}
	if (!next->asked_ns)
		return 0;
	*answer = *next;
	answer->silent_ns = event->time - exchange->read_ns;
	/* A connection whose accept was not seen is taken to be an old one. */
	*next = (struct answer){ .ordinal = next->whole ? MIN(next->ordinal + 1, EARLY_REQUESTS) :
							  EARLY_REQUESTS,
				 .whole = true };
	return 1;
}

/* A server that forks closes its own copy of a new connection, which lives on in the child. */
static void add_close(struct socket_map *connections, uint32_t socket)
{
	const struct exchange *exchange = hashmap__find(&connections->records, socket);

	if (exchange && exchange->read_ns)
		socket_map__forget(connections, socket);
}

int answers__add(struct socket_map *connections, const struct model *model,
		 const struct event *event, struct answer *answer)
{
	const bool moves = (event->type == EV_SEND || event->type == EV_RECEIVE) &&
			   event->transfer.bytes;
	const struct socket *socket;
	struct exchange *exchange;

	if (event->type == EV_CLOSE)
		add_close(connections, event->socket_use.socket);
	if (!moves && event->type != EV_ACCEPT)
		return 0;
	socket = model__socket(model, moves ? event->transfer.socket : event->accept.socket);
	if (!socket || socket->facts.role != SOCKET_SERVER)
		return 0;
	exchange = socket_map__obtain(connections, model, socket->facts.socket, sizeof(*exchange));
	if (!exchange)
		return -ENOMEM;
	if (moves)
		return add_transfer(exchange, event, answer);
	*exchange = (struct exchange){ .next.whole = true };
	return 0;
}
