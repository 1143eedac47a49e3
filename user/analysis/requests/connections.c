/* Cuts the transfers of each connection into requests, and pairs those of its two ends. */
#include "analysis/requests/internal.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "analysis/requests/overlaps.h"
#include "base/address.h"
#include "base/interner.h"
#include "model/families/net.h"

/* What is sent just before a close, and gets no answer, is a goodbye. */
#define UNANSWERED_MIN_NS (10 * NSEC_PER_MSEC)

/* A short read after this long is no piece of one message. */
#define PIECE_GAP_NS	NSEC_PER_MSEC
#define FULL_READ_BYTES 1000

#define SWEEP_SLACK 256

struct connection {
	struct live *current;	 /* or NULL */
	uint64_t key;		 /* of its pair; 0 until it is described */
	uint64_t last_ns;	 /* of its last event */
	uint64_t before_last_ns; /* the end of the current request but for its last transfer */
	uint64_t accepted_ns, accept_queue_ns;
	uint32_t offsets[2]; /* by direction, once seen */
	bool has_offset[2];
	uint32_t last_bytes;
	task_id_t user; /* the process of its last transfer */
	struct overlaps overlaps;
	uint32_t answers; /* transfers from the server in the current request */
	uint8_t serial;
	bool has_serial;
	bool in_pieces; /* the current request */
	bool next_overlaps;
	enum socket_role role;
	enum socket_kind kind;
};

struct pair {
	struct connection *ends[SOCKET_CLIENT + 1];
};

static void spoil(struct live *live, enum request_state state)
{
	if (live)
		live->request.state = MAX(live->request.state, state);
}

static struct connection *peer_of(const struct tracker *tracker,
				  const struct connection *connection)
{
	const struct pair *pair = hashmap__find(&tracker->pairs, connection->key);

	return pair && pair->ends[connection->role] == connection ? pair->ends[!connection->role] :
								    NULL;
}

static bool is_multiplexed(const struct connection *connection)
{
	return connection && overlaps__are_usual(&connection->overlaps);
}

/* unanswered is the state that it gets if it has had no answer by now. */
static void end_request(struct tracker *tracker, struct connection *connection,
			enum request_state unanswered, uint64_t now_ns)
{
	struct live *live = connection->current;

	if (!live)
		return;
	if (connection->in_pieces && connection->answers > 1 &&
	    connection->overlaps.requests > HANDSHAKE_REQUESTS)
		connection->overlaps.crossings++;
	if (is_multiplexed(connection) || is_multiplexed(peer_of(tracker, connection)))
		spoil(live, REQUEST_OVERLAPPED);
	if (!live->has_reply) {
		spoil(live, unanswered);
		live->request.end_ns = now_ns;
		live->hidden = request__ns(&live->request) < UNANSWERED_MIN_NS;
	}
	live->closed = true;
	connection->current = NULL;
	connection->in_pieces = false;
	connection->answers = 0;
	live__drop(tracker, live);
}

static void drop_connection(struct tracker *tracker, struct connection *connection,
			    enum request_state unanswered, uint64_t now_ns)
{
	struct pair *pair = hashmap__find(&tracker->pairs, connection->key);

	end_request(tracker, connection, unanswered, now_ns);
	if (pair && pair->ends[connection->role] == connection)
		pair->ends[connection->role] = NULL;
	if (pair && !pair->ends[SOCKET_SERVER] && !pair->ends[SOCKET_CLIENT])
		free(hashmap__remove(&tracker->pairs, connection->key));
	free(connection);
}

/* Those that an exit has closed. */
static void sweep(struct tracker *tracker)
{
	VEC(uint64_t) gone = { 0 };

	hashmap__for_each(&tracker->connections, entry) {
		if (!model__socket(tracker->replay->model, (uint32_t)entry->key))
			tracker__check(tracker, vec__push(&gone, entry->key));
	}
	vec__for_each(&gone, socket) {
		struct connection *connection = hashmap__remove(&tracker->connections, *socket);

		drop_connection(tracker, connection, REQUEST_UNANSWERED, connection->last_ns);
	}
	vec__free(&gone);
	tracker->swept = tracker->connections.count;
}

static uint64_t key_of(const struct socket *socket)
{
	const bool serves = socket->facts.role == SOCKET_SERVER;
	char text[2 * ADDRESS_SIZE + 16];

	if (socket->facts.kind == SOCKET_UNIX)
		return serves ? socket->facts.peer : socket->facts.socket;
	snprintf(text, sizeof(text), "%s %s %u", serves ? socket->local : socket->peer,
		 serves ? socket->peer : socket->local,
		 address__is_loopback(socket->local) ? socket->facts.network : 0);
	return hash_bytes(text, strlen(text)) | UINT64_C(1) << 63;
}

/* NULL if its description was lost, or memory has run out. */
static struct connection *connection_of(struct tracker *tracker, uint32_t number)
{
	struct connection *connection = hashmap__find(&tracker->connections, number);
	const struct socket *socket;
	struct pair *pair;

	if (connection)
		return connection;
	socket = model__socket(tracker->replay->model, number);
	if (!socket)
		return NULL;
	if (tracker->connections.count >= 2 * tracker->swept + SWEEP_SLACK)
		sweep(tracker);
	connection = hashmap__obtain(&tracker->connections, number, sizeof(*connection));
	if (!connection) {
		tracker__check(tracker, -ENOMEM);
		return NULL;
	}
	connection->role = socket->facts.role;
	connection->kind = socket->facts.kind;
	connection->key = key_of(socket);
	pair = connection->key ? hashmap__obtain(&tracker->pairs, connection->key, sizeof(*pair)) :
				 NULL;
	if (pair)
		pair->ends[connection->role] = connection;
	else if (connection->key)
		tracker__check(tracker, -ENOMEM);
	return connection;
}

static struct live *new_live(struct tracker *tracker, struct connection *connection)
{
	connection->current = live__hold(calloc(1, sizeof(*connection->current)));
	if (!connection->current)
		tracker__check(tracker, -ENOMEM);
	return connection->current;
}

static uint64_t call_start(const struct task *task, const struct event *event)
{
	return task__syscall(task) != SYSCALL_NONE ? task->modes[0].start_ns : event->time;
}

static void describe(struct tracker *tracker, struct live *live, const struct task *task,
		     const struct event *event)
{
	const struct socket *socket = model__socket(tracker->replay->model, event->transfer.socket);
	struct request *request = &live->request;

	tracker->last_id = MAX(tracker->last_id + 1, event->time - tracker->replay->info->start_ns);
	request->id = tracker->last_id;
	request->role = event->type == EV_RECEIVE ? SOCKET_SERVER : SOCKET_CLIENT;
	request->start_ns = event->type == EV_RECEIVE ? event->time : call_start(task, event);
	request->thread = task_label__of(task);
	if (task__title(task))
		memcpy(request->title, task__title(task), TITLE_SIZE);
	if (socket) {
		memcpy(request->local, socket->local, ADDRESS_SIZE);
		memcpy(request->peer, socket->peer, ADDRESS_SIZE);
	}
	live->socket = event->transfer.socket;
	live->first_offset = event->transfer.offset - event->transfer.bytes;
}

/* The tick in which the packet came may have been nearly over. */
static uint64_t least_ns_of(const struct tracker *tracker, uint16_t ticks)
{
	const uint64_t tick_ns = tracker->replay->info->tick_ns;

	return ticks && tick_ns != INFO_UNKNOWN ? (ticks - 1U) * tick_ns : 0;
}

/* The offsets of a Unix socket that was open before have no common origin. */
static bool carries(const struct live *call, const struct live *served, enum socket_kind kind)
{
	if (served->first_offset - call->first_offset < call->last_offset - call->first_offset)
		return true;
	return kind == SOCKET_UNIX && !call->has_reply && !call->answered_ns;
}

/* On loopback, a server can read before the client's write returns. */
static void pair_up(const struct tracker *tracker, const struct connection *connection)
{
	const struct connection *peer = peer_of(tracker, connection);
	const bool serves = connection->role == SOCKET_SERVER;
	struct live *served, *call;

	if (!peer)
		return;
	served = serves ? connection->current : peer->current;
	call = serves ? peer->current : connection->current;
	if (!served || !call || !call->request.id || served->request.parent ||
	    served->request.start_ns < call->request.start_ns ||
	    !carries(call, served, connection->kind))
		return;
	served->request.parent = call->request.id;
	call->request.has_server = true;
	if (served->first_offset != call->first_offset && connection->kind == SOCKET_TCP)
		return;
	served->request.queue_ns = served->request.start_ns - call->request.start_ns;
	served->request.queue_known = served->request.queue_exact = true;
}

static void note_overlap(struct connection *connection)
{
	if (connection->overlaps.requests <= HANDSHAKE_REQUESTS)
		return;
	connection->overlaps.crossings++;
	connection->next_overlaps = true;
	spoil(connection->current, REQUEST_OVERLAPPED);
}

static struct live *begin_request(struct tracker *tracker, struct connection *connection,
				  const struct task *task, const struct event *event)
{
	struct live *live = connection->current;
	const bool connected = live && !live->request.id;

	if (!connected) {
		end_request(tracker, connection, REQUEST_UNANSWERED, event->time);
		live = new_live(tracker, connection);
	}
	if (!live)
		return NULL;
	describe(tracker, live, task, event);
	if (connection->next_overlaps)
		spoil(live, REQUEST_OVERLAPPED);
	connection->next_overlaps = false;
	if (connection->role == SOCKET_SERVER) {
		live->request.queue_ns = least_ns_of(tracker, event->transfer.behind);
		live->request.queue_known = connection->kind == SOCKET_TCP;
		if (!connection->overlaps.requests &&
		    event->time - connection->accepted_ns < PIECE_GAP_NS)
			live->request.queue_ns = MAX(live->request.queue_ns,
						     connection->accept_queue_ns);
	} else if (connected && (live->undecided || live__is_pending(live->parent))) {
		parents__call_on(tracker, task, live);
	} else {
		live->request.connect_ns = 0;
		parents__call(tracker, task, live);
	}
	connection->overlaps.requests++;
	return live;
}

/* From the client to the server, at either end. */
static void add_asking(struct tracker *tracker, struct connection *connection,
		       const struct task *task, const struct event *event)
{
	struct live *live = connection->current;

	if (!live || live->has_reply || !live->request.id) {
		live = begin_request(tracker, connection, task, event);
	} else {
		connection->in_pieces |= connection->last_bytes < FULL_READ_BYTES &&
					 event->time - live->request.end_ns > PIECE_GAP_NS;
		if (connection->role == SOCKET_CLIENT)
			parents__call_on(tracker, task, live);
	}
	if (!live)
		return;
	live->last_offset = event->transfer.offset;
	if (connection->role == SOCKET_SERVER)
		parents__read(tracker, task, live);
	pair_up(tracker, connection);
}

/* A client that is in the capture shows exactly whether it had written again before this answer. */
static bool was_asked_again(const struct tracker *tracker, const struct connection *connection,
			    const struct task *task, const struct event *event)
{
	const struct connection *peer = peer_of(tracker, connection);

	if (!event->transfer.behind)
		return false;
	return !peer || (peer->current && !peer->current->has_reply &&
			 peer->current->request.end_ns <= call_start(task, event) &&
			 peer->current->last_offset != connection->current->last_offset);
}

/* What a server says unasked, such as a greeting, is part of no request. */
static void add_answering(struct tracker *tracker, struct connection *connection,
			  const struct task *task, const struct event *event)
{
	struct live *live = connection->current;
	const struct connection *peer = peer_of(tracker, connection);
	enum lateness lateness;

	if (!live || !live->request.id)
		return;
	if (connection->role == SOCKET_SERVER) {
		if (was_asked_again(tracker, connection, task, event))
			note_overlap(connection);
		if (peer && peer->current && peer->current->request.id == live->request.parent)
			peer->current->answered_ns = event->time;
		lateness = parents__answer(tracker, task, live);
		connection->overlaps.late_answers += lateness != IN_TIME;
		if (lateness == LATE_ON_SAME_SOCKET)
			note_overlap(connection);
	} else {
		/* The server wrote this before it had read the request. */
		if (!live->has_reply && peer && peer->current && !live->request.has_server)
			note_overlap(connection);
		if (!live->has_reply) {
			live->request.queue_exact = live->answered_ns;
			live->request.queue_known = live->answered_ns ||
						    connection->kind == SOCKET_TCP;
			live->request.queue_ns =
				live->answered_ns ? event->time - live->answered_ns :
						    least_ns_of(tracker, event->transfer.behind);
		}
		parents__reply(tracker, task, live);
	}
	live->has_reply = true;
	connection->answers++;
}

/* Threads that use one socket at once can muddle its serial, so a gap counts only beside a loss. */
static bool has_lost(const struct tracker *tracker, struct connection *connection, uint8_t serial)
{
	const bool lost = connection->has_serial && serial != connection->serial &&
			  tracker->lost_until_ns >= connection->last_ns;

	connection->has_serial = true;
	connection->serial = (uint8_t)(serial + 1);
	return lost;
}

/* The end of the stream takes up one number of the sequence. */
static enum request_state check_stream(const struct tracker *tracker, struct connection *connection,
				       const struct event *event)
{
	const struct ev_transfer *transfer = &event->transfer;
	const bool way = event->type == EV_SEND;
	const bool skips = connection->has_offset[way] &&
			   transfer->offset - transfer->bytes - connection->offsets[way] > 1;
	const bool beside_loss = tracker->lost_until_ns >= connection->last_ns;

	connection->offsets[way] = transfer->offset;
	connection->has_offset[way] = true;
	if (has_lost(tracker, connection, transfer->serial) || (skips && beside_loss))
		return REQUEST_LOST;
	return skips && connection->kind == SOCKET_TCP ? REQUEST_UNSEEN : REQUEST_ANSWERED;
}

void connections__transfer(struct tracker *tracker, const struct task *task,
			   const struct event *event)
{
	struct connection *connection = connection_of(tracker, event->transfer.socket);
	const uint32_t bytes = event->transfer.bytes;
	enum request_state doubt;
	struct live *live;
	bool asks;

	if (!connection)
		return;
	doubt = check_stream(tracker, connection, event);
	spoil(connection->current, doubt);
	connection->last_ns = event->time;
	connection->user = task__process(task);
	if (!bytes)
		return;
	asks = (event->type == EV_RECEIVE) == (connection->role == SOCKET_SERVER);
	overlaps__add_transfer(&connection->overlaps, asks, bytes);
	if (asks)
		add_asking(tracker, connection, task, event);
	else
		add_answering(tracker, connection, task, event);

	live = connection->current;
	if (!live || !live->request.id)
		return;
	spoil(live, doubt);
	*(event->type == EV_SEND ? &live->request.sent : &live->request.received) += bytes;
	connection->before_last_ns = live->request.end_ns;
	connection->last_bytes = bytes;
	live->request.end_ns = event->time;
	live->request.last_task = task->id;
}

/* The request that a connection is made for is known now, but has no bytes yet. */
void connections__connect(struct tracker *tracker, const struct task *task,
			  const struct event *event)
{
	struct connection *connection = connection_of(tracker, event->socket_use.socket);

	if (!connection || connection->current || !new_live(tracker, connection))
		return;
	connection->last_ns = event->time;
	connection->has_serial = connection->overlaps.seen_whole = true;
	connection->current->request.connect_ns = call_start(task, event);
	parents__call(tracker, task, connection->current);
}

void connections__accept(struct tracker *tracker, const struct event *event)
{
	struct connection *connection = connection_of(tracker, event->accept.socket);

	if (!connection)
		return;
	connection->last_ns = connection->accepted_ns = event->time;
	connection->accept_queue_ns = least_ns_of(tracker, event->accept.behind);
	connection->has_serial = connection->overlaps.seen_whole = true;
}

/* TLS says that it closes in a record of one of these sizes, which may come long after the answer. */
static void take_back_goodbye(const struct connection *connection)
{
	const uint32_t bytes = connection->last_bytes;
	struct request *request = &connection->current->request;

	if (connection->answers < 2 || (bytes != 23 && bytes != 24 && bytes != 31))
		return;
	request->end_ns = connection->before_last_ns;
	*(request->role == SOCKET_SERVER ? &request->sent : &request->received) -= bytes;
}

void connections__close(struct tracker *tracker, const struct event *event)
{
	struct connection *connection = hashmap__remove(&tracker->connections, event->close.socket);

	if (!connection)
		return;
	if (has_lost(tracker, connection, event->close.serial))
		spoil(connection->current, REQUEST_LOST);
	if (connection->current)
		take_back_goodbye(connection);
	drop_connection(tracker, connection, REQUEST_UNANSWERED, event->time);
}

void connections__retransmit(const struct tracker *tracker, const struct event *event)
{
	const struct connection *connection = hashmap__find(&tracker->connections,
							    event->socket_use.socket);

	if (connection && connection->current)
		connection->current->request.retransmits++;
}

/* No later event can tell whether a loss has touched the last request of a connection. */
void connections__finish(struct tracker *tracker)
{
	hashmap__for_each(&tracker->connections, entry) {
		struct connection *connection = entry->value;
		const bool abandoned = !hashmap__find(&tracker->survivors, connection->user);

		if (tracker->lost_until_ns && tracker->lost_until_ns >= connection->last_ns)
			spoil(connection->current, REQUEST_LOST);
		drop_connection(tracker, connection, abandoned ? REQUEST_UNANSWERED : REQUEST_OPEN,
				abandoned ? connection->last_ns :
					    MAX(tracker->now_ns, connection->last_ns));
	}
	hashmap__clear(&tracker->connections, NULL);
}
