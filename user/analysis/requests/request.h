/*
 * A server's request runs from its first read on a connection to the last write before its next
 * read. A client's is the mirror image.
 */
#ifndef WEFT_ANALYSIS_REQUESTS_REQUEST_H
#define WEFT_ANALYSIS_REQUESTS_REQUEST_H

#include "query/labels.h"

enum request_state {
	REQUEST_ANSWERED,
	REQUEST_UNANSWERED, /* its connection was closed first */
	REQUEST_OPEN,	    /* at the end of the range */

	/* Of these, neither the time nor the relations are known. */
	REQUEST_OVERLAPPED, /* its connection carries several at once */
	REQUEST_UNSEEN,	    /* bytes of it moved without a syscall of the target, as by io_uring */
	REQUEST_LOST,
	REQUEST_STATES,
};

/* Where a request's time went, as far as one pass can tell. */
enum request_part {
	REQUEST_WORK,	  /* a thread ran for it */
	REQUEST_CPU_WAIT, /* or waited for a CPU */
	REQUEST_CHILDREN,
	REQUEST_REST,
	REQUEST_PARTS,
};

/* Holds no pointers. */
struct request {
	/* The time of its first event since the capture's start, so the same in every range. */
	uint64_t id;
	/* Of a server's, the client's at the other end. Of a client's, the one it was made for. */
	uint64_t parent; /* or 0 */
	uint64_t start_ns, end_ns;
	uint64_t connect_ns; /* when a client began to connect for it; or 0 */
	uint64_t
		queue_ns; /* for which it lay unread before its start, or a reply before its read */
	uint64_t parts[REQUEST_PARTS];
	uint64_t received, sent;
	uint32_t retransmits;
	enum socket_role role;
	enum request_state state;
	bool parent_inferred; /* another would fit too */
	bool queue_known;
	bool queue_exact;	  /* or else only a lower bound */
	bool lacks_states;	  /* of its threads, as in a capture without switches */
	bool has_server;	  /* of a client's: the other end is in the capture */
	struct task_label thread; /* that began it */
	task_id_t last_task;	  /* that ended it */
	char title[TITLE_SIZE];	  /* that of the first; may be empty */
	char local[ADDRESS_SIZE], peer[ADDRESS_SIZE]; /* may be empty */
};

static inline bool request__is_known(const struct request *request)
{
	return request->state <= REQUEST_OPEN;
}

static inline uint64_t request__ns(const struct request *request)
{
	return request->end_ns - request->start_ns;
}

/* The server's address. */
static inline const char *request__endpoint(const struct request *request)
{
	return request->role == SOCKET_SERVER ? request->local : request->peer;
}

static inline const char *request__name(const struct request *request)
{
	return *request->title ? request->title : task_label__shown(&request->thread);
}

/* The table "requests". */
extern const struct table request_table;
int request__emit(const struct request *request, struct sink *sink);

const char *request_state__name(enum request_state state);

#endif
