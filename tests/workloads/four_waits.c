/*
 * Usage: four_waits ROUNDS
 * Two processes pass a message back and forth with read and write, through each of four kinds of
 * file in turn. A function of its own does that for each kind.
 */
#include <stdint.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "workload.h"

struct channel {
	int there[2], back[2];
};

static bool leads;

static inline __attribute__((always_inline)) void exchange(const struct channel *channel)
{
	uint64_t message = 1;

	CHECK(!leads || write(channel->there[1], &message, 8) == 8);
	CHECK(read(leads ? channel->back[0] : channel->there[0], &message, 8) == 8);
	CHECK(leads || write(channel->back[1], &message, 8) == 8);
}

#define EXCHANGE_BY(kind)                                     \
	static struct channel kind##_channel;                 \
	__attribute__((noinline)) static void by_##kind(void) \
	{                                                     \
		exchange(&kind##_channel);                    \
	}

EXCHANGE_BY(pipe)
EXCHANGE_BY(stream)
EXCHANGE_BY(datagram)
EXCHANGE_BY(eventfd)

static void connect_sockets(struct channel *channel, int type)
{
	CHECK(!socketpair(AF_UNIX, type, 0, channel->there));
	CHECK(!socketpair(AF_UNIX, type, 0, channel->back));
}

int main(int argc, char **argv)
{
	const int there = eventfd(0, 0), back = eventfd(0, 0);
	pid_t child;

	CHECK(argc == 2);
	CHECK(!pipe(pipe_channel.there) && !pipe(pipe_channel.back));
	connect_sockets(&stream_channel, SOCK_STREAM);
	connect_sockets(&datagram_channel, SOCK_DGRAM);
	eventfd_channel = (struct channel){ { there, there }, { back, back } };

	pin(0);
	child = start_child();
	leads = child != 0;
	for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--) {
		by_pipe();
		by_stream();
		by_datagram();
		by_eventfd();
	}
	if (leads)
		reap(child);
	return 0;
}
