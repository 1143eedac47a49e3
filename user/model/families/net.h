/* The sockets that are open. Only the model writes to these. */
#ifndef WEFT_MODEL_FAMILIES_NET_H
#define WEFT_MODEL_FAMILIES_NET_H

#include "base/hashmap.h"
#include "wire.h"

struct socket {
	struct ev_socket facts;
	task_id_t user; /* the process that it was last described for */
	char local[ADDRESS_SIZE], peer[ADDRESS_SIZE];
};

struct net_state {
	struct hashmap sockets; /* by the number of the inode */
	uint64_t swept;		/* how many the last sweep left */
};

struct model;

/* NULL if it is closed, or its description was lost. It stays valid until the next event. */
const struct socket *model__socket(const struct model *model, uint32_t number);

#endif
