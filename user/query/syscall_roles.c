#include "query/syscall_roles.h"

#include <string.h>

#include "base/util.h"

enum syscall_role syscall_roles__learn(struct syscall_roles *roles, uint32_t syscall)
{
	/* By how their names begin. The first match counts. */
	static const struct {
		const char *prefix;
		enum syscall_role role;
	} table[] = {
		{ "epoll_wait", ROLE_POLL },	 { "epoll_pwait", ROLE_POLL },
		{ "poll", ROLE_POLL },		 { "ppoll", ROLE_POLL },
		{ "select", ROLE_POLL },	 { "_newselect", ROLE_POLL },
		{ "pselect", ROLE_POLL },	 { "accept", ROLE_POLL },
		{ "nanosleep", ROLE_SLEEP },	 { "clock_nanosleep", ROLE_SLEEP },
		{ "recv", ROLE_RECEIVE },	 { "sendfile", ROLE_WRITE },
		{ "send", ROLE_SEND },		 { "readlink", ROLE_OTHER },
		{ "readahead", ROLE_OTHER },	 { "read", ROLE_READ },
		{ "write", ROLE_WRITE },	 { "wait", ROLE_REAP },
		{ "fcntl", ROLE_FILE_LOCK },	 { "flock", ROLE_FILE_LOCK },
		{ "io_uring_enter", ROLE_RING },
	};
	const char *name = names__find(roles->names, NAME_SYSCALL, syscall);
	enum syscall_role role = ROLE_OTHER;

	for (size_t i = 0; name && i < ARRAY_SIZE(table); i++) {
		if (!strncmp(name, table[i].prefix, strlen(table[i].prefix))) {
			role = table[i].role;
			break;
		}
	}
	roles->known[syscall] = (uint8_t)role;
	return role;
}

bool syscall_roles__accepts(struct syscall_roles *roles, uint32_t syscall)
{
	return syscall_roles__of(roles, syscall) == ROLE_POLL &&
	       !strncmp(names__find(roles->names, NAME_SYSCALL, syscall), "accept",
			strlen("accept"));
}
