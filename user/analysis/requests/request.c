#include "analysis/requests/request.h"

static const struct column columns[] = {
	{ "id", "ID", VALUE_NUMBER },
	{ "role", "ROLE", VALUE_TEXT },
	{ "local", "LOCAL", VALUE_TEXT },
	{ "peer", "PEER", VALUE_TEXT },
	{ "start_ns", "START", VALUE_TIME },
	{ "total_ns", "TIME", VALUE_DURATION },
	{ "queue_ns", "QUEUED", VALUE_DURATION },
	{ "queue_exact", "EXACTLY", VALUE_BOOL },
	{ "received_bytes", "IN", VALUE_SIZE },
	{ "sent_bytes", "OUT", VALUE_SIZE },
	TASK_LABEL_COLUMNS,
	KEY("title", TEXT),
	{ "parent", "PARENT", VALUE_NUMBER },
	KEY("parent_inferred", BOOL),
	{ "state", "STATE", VALUE_TEXT },
	KEY("work_ns", DURATION),
	KEY("cpu_wait_ns", DURATION),
	KEY("children_ns", DURATION),
	KEY("retransmits", COUNT),
};
const struct table request_table = { TABLE("requests", columns) };

const char *request_state__name(enum request_state state)
{
	static const char *const names[REQUEST_STATES] = {
		[REQUEST_ANSWERED] = "answered", [REQUEST_UNANSWERED] = "unanswered",
		[REQUEST_OPEN] = "open",	 [REQUEST_OVERLAPPED] = "overlapped",
		[REQUEST_UNSEEN] = "unseen",	 [REQUEST_LOST] = "lost",
	};

	return names[state];
}

int request__emit(const struct request *request, struct sink *sink)
{
	const bool known = request__is_known(request);
	const bool has_parts = known && request->role == SOCKET_SERVER;
	const struct cell cells[] = {
		cell__number(request->id),
		cell__text(socket_role_names[request->role]),
		cell__text(*request->local ? request->local : NULL),
		cell__text(*request->peer ? request->peer : NULL),
		cell__number(request->start_ns),
		cell__if(known, request__ns(request)),
		cell__if(known && request->queue_known, request->queue_ns),
		cell__if(known && request->queue_known, request->queue_exact),
		cell__if(known, request->received),
		cell__if(known, request->sent),
		TASK_LABEL_CELLS(&request->thread),
		cell__text(*request->title ? request->title : NULL),
		cell__unless(request->parent, 0),
		cell__if(request->parent, request->parent_inferred),
		cell__text(request_state__name(request->state)),
		cell__if(has_parts && !request->lacks_states, request->parts[REQUEST_WORK]),
		cell__if(has_parts && !request->lacks_states, request->parts[REQUEST_CPU_WAIT]),
		cell__if(has_parts, request->parts[REQUEST_CHILDREN]),
		cell__number(request->retransmits),
	};

	return sink__row(sink, cells);
}
