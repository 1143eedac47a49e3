#include "base/containers.h"

#include <string.h>

#define SCOPE	      ".scope"
#define ID_START_MIN  4
#define MONITOR_INFIX "conmon-"

/* As in ID, docker-ID.scope or POD.slice:cri-containerd:ID. Not the monitor that runs beside it. */
static const char *id_in_directory(const char *name, size_t length)
{
	const char *id;

	if (length > strlen(SCOPE) && !strncmp(name + length - strlen(SCOPE), SCOPE, strlen(SCOPE)))
		length -= strlen(SCOPE);
	if (length < CONTAINER_ID_LENGTH ||
	    memmem(name, length, MONITOR_INFIX, strlen(MONITOR_INFIX)))
		return NULL;
	id = name + length - CONTAINER_ID_LENGTH;
	if (strspn(id, "0123456789abcdef") != CONTAINER_ID_LENGTH)
		return NULL;
	return id == name || id[-1] == '-' || id[-1] == ':' ? id : NULL;
}

const char *container_id_in(const char *cgroup)
{
	const char *id = NULL;

	for (size_t length; *cgroup; cgroup += length + (cgroup[length] == '/')) {
		length = strcspn(cgroup, "/");
		id = id_in_directory(cgroup, length) ?: id;
	}
	return id;
}

bool container_id_begins_with(const char *cgroup, const char *text)
{
	const char *id = container_id_in(cgroup);
	const size_t length = strlen(text);

	return id && length >= ID_START_MIN && length <= CONTAINER_ID_LENGTH &&
	       !strncmp(id, text, length);
}

static bool is_text(const char *from, const char *to, const char *text)
{
	return strlen(text) == (size_t)(to - from) && !strncmp(from, text, strlen(text));
}

enum container_match container_name_match(const char *name, const char *wanted)
{
	const char *first = strchr(name, '/'), *last = strrchr(name, '/');

	if (!strcmp(name, wanted))
		return MATCHES_CONTAINER;
	if (first == last)
		return MATCHES_NOT;
	if (!strcmp(first + 1, wanted) || !strcmp(last + 1, wanted))
		return MATCHES_CONTAINER;
	return is_text(name, last, wanted) || is_text(first + 1, last, wanted) ? MATCHES_POD :
										 MATCHES_NOT;
}
