/* What a syscall says of the thread that makes it. */
#ifndef WEFT_QUERY_SYSCALL_ROLES_H
#define WEFT_QUERY_SYSCALL_ROLES_H

#include "capture/names.h"
#include "model/model.h"

enum syscall_role {
	ROLE_OTHER = 1,
	ROLE_POLL,    /* waits for work, however briefly */
	ROLE_SLEEP,   /* nothing but time or a signal ends it */
	ROLE_RING,    /* hands I/O to the kernel, which no other syscall shows */
	ROLE_RECEIVE, /* these two only take sockets */
	ROLE_SEND,
	ROLE_READ,
	ROLE_WRITE,
	ROLE_REAP, /* looks for a child that has ended */
	ROLE_FILE_LOCK,
};

/* The caller fills in the names, and zeroes the rest. */
struct syscall_roles {
	const struct names *names;
	uint8_t known[SYSCALL_ID(ABI_32, SYSCALL_INVALID) + 1];
};

enum syscall_role syscall_roles__learn(struct syscall_roles *roles, uint32_t syscall);

static inline enum syscall_role syscall_roles__of(struct syscall_roles *roles, uint32_t syscall)
{
	if (syscall >= sizeof(roles->known))
		return ROLE_OTHER;
	return roles->known[syscall] ?: syscall_roles__learn(roles, syscall);
}

/* Of the polls, only this one can be for nothing but new work. */
bool syscall_roles__accepts(struct syscall_roles *roles, uint32_t syscall);

/* The role of a call, or a glimpse of one. */
static inline enum syscall_role syscall_roles__of_call(struct syscall_roles *roles,
						       const struct mode_span *call)
{
	if (call->glimpse == GLIMPSE_READ || call->glimpse == GLIMPSE_WROTE)
		return call->glimpse == GLIMPSE_READ ? ROLE_READ : ROLE_WRITE;
	return syscall_roles__of(roles, call->number);
}

#endif
