#include "record/load/syscall_traits.h"

#include <stdio.h>
#include <string.h>

#include "arch/arch.h"
#include "base/util.h"

static enum subject_kind subject_of(const char *syscall)
{
	static const char on_descriptor[] =
		" accept accept4 connect epoll_pwait epoll_pwait2 epoll_wait fadvise64 fallocate fchmod"
		" fchown fcntl fcntl64 fdatasync fgetxattr flock fsetxattr fstat fstat64 fstatfs fsync"
		" ftruncate ftruncate64 getdents getdents64 ioctl lseek mq_timedreceive"
		" mq_timedsend pread64 preadv preadv2 pwrite64 pwritev pwritev2 read readahead readv"
		" recvfrom recvmmsg recvmsg sendmmsg sendmsg sendto sync_file_range syncfs vmsplice"
		" write writev ";
	static const char on_futex[] = " futex futex_time64 futex_wait ";
	static const char on_several[] =
		" _newselect poll ppoll ppoll_time64 pselect6 pselect6_time64 select ";
	char word[64];

	snprintf(word, sizeof(word), " %s ", syscall);
	if (!strcmp(word, " futex_waitv "))
		return SUBJECT_FUTEX_LIST;
	if (!strcmp(word, " io_uring_enter "))
		return SUBJECT_RING;
	if (strstr(on_several, word))
		return SUBJECT_CALLER;
	if (strstr(on_descriptor, word))
		return SUBJECT_FD;
	return strstr(on_futex, word) ? SUBJECT_FUTEX : SUBJECT_NONE;
}

static enum socket_use socket_use_of(const char *syscall)
{
	static const char *const syscalls[] = {
		[USE_NONE] = "",
		[USE_READ] = " read readv preadv2 ",
		[USE_RECVFROM] = " recvfrom ",
		[USE_RECVMSG] = " recvmsg ",
		[USE_RECVMMSG] = " recvmmsg recvmmsg_time64 ",
		[USE_SEND] = " write writev pwritev2 sendto sendmsg sendfile sendfile64 ",
		[USE_SENDMMSG] = " sendmmsg ",
		[USE_SPLICE] = " splice ",
		[USE_ACCEPT] = " accept accept4 ",
		[USE_CONNECT] = " connect ",
		[USE_CLOSE] = " close ",
	};
	char word[64];

	snprintf(word, sizeof(word), " %s ", syscall);
	for (enum socket_use use = 0; use < ARRAY_SIZE(syscalls); use++) {
		if (strstr(syscalls[use], word))
			return use;
	}
	return USE_NONE;
}

static uint8_t traits_of(const char *syscall, const struct stack_opts *stacks)
{
	uint8_t traits = (uint8_t)(subject_of(syscall) | socket_use_of(syscall)
								 << SOCKET_USE_SHIFT);

	vec__for_each(&stacks->on_syscalls, name) {
		if (!strcmp(syscall, *name))
			traits |= TRAIT_TAKES_STACK;
	}
	return traits;
}

void list_syscall_traits(const struct stack_opts *stacks, uint8_t traits[][SYSCALLS_MAX])
{
	for (enum syscall_abi abi = ABI_64; abi <= ABI_32; abi++) {
		for (size_t number = 0; number < SYSCALLS_MAX; number++) {
			const char *syscall = arch__native()->syscall_name(abi, number);

			traits[abi][number] = syscall ? traits_of(syscall, stacks) : SUBJECT_NONE;
		}
	}
}
