/* A scene in which task 1 is a server with an event loop, and task 2 its client. */
#ifndef WEFT_TESTS_SERVING_H
#define WEFT_TESTS_SERVING_H

#include "unit/scene.h"

#define IDLE_SP	  0x7000
#define DEEPER_SP 0x6000

static inline void take_request(struct story *s, double at)
{
	scene__call(s, (struct scene_call){ 1, at, at + 0.01, SCENE_RECVFROM, .result = 9 });
}

/* The server is idle from then on, with that stack pointer, until the client sends it a request. */
static inline void await_request_at(struct story *s, double from, double to, uint32_t sp)
{
	scene__call(s, (struct scene_call){ 1, from, to, SCENE_EPOLL_WAIT, 2, sp, .result = 1 });
	take_request(s, to);
}

static inline void await_request(struct story *s, double from, double to)
{
	await_request_at(s, from, to, IDLE_SP);
}

static inline void answer(struct story *s, double at)
{
	scene__call(s, (struct scene_call){ 1, at - 0.01, at, SCENE_SENDTO, .result = 9 });
}

/* Each takes 0.1 ms. The last is answered at the end. */
static inline void serve(struct story *s, int from, int to)
{
	for (int at = from; at < to; at += 10) {
		await_request(s, at, at + 9.9);
		answer(s, at + 10);
	}
}

#endif
