/* How containers are called, and what the path of a cgroup says of the one that it lies in. */
#ifndef WEFT_BASE_CONTAINERS_H
#define WEFT_BASE_CONTAINERS_H

#include <stdbool.h>
#include <stddef.h>

/* In hex digits. Docker, containerd, CRI-O and Podman all make such ids, and show their start. */
#define CONTAINER_ID_LENGTH	  64
#define CONTAINER_SHORT_ID_LENGTH 12

/* Points at the id of the innermost container that a cgroup is part of, or is NULL. */
const char *container_id_in(const char *cgroup);

/* Whether the text is the start of that id, and too long to be so by chance. */
bool container_id_begins_with(const char *cgroup, const char *text);

/*
 * A container of Kubernetes is called NAMESPACE/POD/CONTAINER. It also answers to the end of that,
 * and to its pod's name with or without the namespace.
 */
enum container_match {
	MATCHES_NOT,
	MATCHES_POD,
	MATCHES_CONTAINER,
};

enum container_match container_name_match(const char *name, const char *wanted);

#endif
