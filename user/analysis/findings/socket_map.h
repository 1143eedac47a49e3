/* A record for each open socket, which goes when the socket does. */
#ifndef WEFT_ANALYSIS_FINDINGS_SOCKET_MAP_H
#define WEFT_ANALYSIS_FINDINGS_SOCKET_MAP_H

#include "model/families/net.h"
#include "model/model.h"

/* All zeros is an empty one. */
struct socket_map {
	struct hashmap records; /* by the number of the inode */
	size_t swept;		/* how many the last sweep left */
};

/* A new record is zeroed. NULL is out of memory. */
void *socket_map__obtain(struct socket_map *map, const struct model *model, uint32_t socket,
			 size_t size);
void socket_map__forget(struct socket_map *map, uint32_t socket);
void socket_map__clear(struct socket_map *map);

/* The server's address. */
static inline const char *socket__endpoint(const struct socket *socket)
{
	return socket->facts.role == SOCKET_SERVER ? socket->local : socket->peer;
}

#endif
