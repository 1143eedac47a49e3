#include "record/threads.h"

#include <errno.h>
#include <sys/epoll.h>

#include "base/log.h"

int start_thread(pthread_t *thread, void *(*run)(void *arg), void *arg)
{
	const int err = -pthread_create(thread, NULL, run, arg);

	return err ? log_error(err, "cannot start a thread: %m") : 0;
}

int watch_wakeups(int epoll_fd, int fd)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };

	if (epoll_fd < 0 || fd < 0 || epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event))
		return log_error(-errno, "cannot watch the ring buffers: %m");
	return 0;
}
