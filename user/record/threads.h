/* What the recorder's threads share. Both report their failure. */
#ifndef WEFT_RECORD_THREADS_H
#define WEFT_RECORD_THREADS_H

#include <pthread.h>

int start_thread(pthread_t *thread, void *(*run)(void *arg), void *arg);

/*
 * By edge, because a ring is readable from its first record on, long before it asks for a turn.
 * Either descriptor may be the -1 of a call that has just failed.
 */
int watch_wakeups(int epoll_fd, int fd);

#endif
