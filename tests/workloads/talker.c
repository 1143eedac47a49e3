/*
 * Usage: talker ways|pipeline|early|flood|short COUNT|open COUNT
 * A client and its server, in a network namespace of their own. With early, the server prints
 * what its own clock says of each request.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <sys/un.h>

#include "workload.h"

#define WAYS  5
#define BYTES 100

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
	struct sockaddr_un local;
};

static char data[BYTES * WAYS];

static void leave_network(void)
{
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd;

	CHECK(!unshare(CLONE_NEWNET));
	fd = socket(AF_INET, SOCK_DGRAM, 0);
	CHECK(!ioctl(fd, SIOCSIFFLAGS, &loopback) && !close(fd));
}

static socklen_t address_of(int family, union address *address)
{
	memset(address, 0, sizeof(*address));
	if (family == AF_INET) {
		address->v4 =
			(struct sockaddr_in){ AF_INET, htons(80), { htonl(INADDR_LOOPBACK) } };
		return sizeof(address->v4);
	}
	if (family == AF_INET6) {
		address->v6 = (struct sockaddr_in6){ AF_INET6, htons(81),
						     .sin6_addr = in6addr_loopback };
		return sizeof(address->v6);
	}
	address->local = (struct sockaddr_un){ AF_UNIX, "\0shop" };
	return sizeof(sa_family_t) + 5;
}

static int listen_on(int family)
{
	const int fd = socket(family, SOCK_STREAM, 0);
	union address address;
	const socklen_t size = address_of(family, &address);

	CHECK(!bind(fd, &address.any, size) && !listen(fd, 1024));
	return fd;
}

static int connect_to(int family)
{
	const int fd = socket(family, SOCK_STREAM, 0);
	union address address;
	const socklen_t size = address_of(family, &address);

	CHECK(!connect(fd, &address.any, size));
	return fd;
}

/* Each way moves its own number of bytes. */
static void move(int fd, int way, bool out)
{
	const ssize_t size = BYTES * (way + 1L);
	struct iovec whole = { data, size };
	struct mmsghdr message = { { .msg_iov = &whole, .msg_iovlen = 1 } };
	const int file = memfd_create("file", 0);
	int ends[2];

	CHECK(!pipe(ends) && write(ends[1], data, size) == size &&
	      pwrite(file, data, size, 0) == size);
	if (way == 0)
		CHECK((out ? write(fd, data, size) : read(fd, data, size)) == size);
	else if (way == 1)
		CHECK((out ? writev(fd, &whole, 1) : readv(fd, &whole, 1)) == size);
	else if (way == 2)
		CHECK((out ? sendmmsg(fd, &message, 1, 0) : recvmmsg(fd, &message, 1, 0, NULL)) ==
		      1);
	else if (way == 3 && out)
		CHECK(splice(ends[0], NULL, fd, NULL, size, 0) == size);
	else if (way == 3)
		CHECK(splice(fd, NULL, ends[1], NULL, size, 0) == size);
	else if (out)
		CHECK(sendfile(fd, file, NULL, size) == size);
	else
		CHECK(recv(fd, data, 1, MSG_PEEK) == 1 && recv(fd, data, size, 0) == size);
	CHECK(!close(file) && !close(ends[0]) && !close(ends[1]));
}

static void *call_in_all_ways(void *family)
{
	const int fd = connect_to((int)(long)family);

	set_name("client");
	for (int way = 0; way < WAYS; way++) {
		move(fd, way, true);
		move(fd, way, false);
	}
	return NULL;
}

static void serve_in_all_ways(int family)
{
	const int listener = listen_on(family);
	const pthread_t client = start_thread(call_in_all_ways, (void *)(long)family);
	const int fd = accept(listener, NULL, NULL);

	for (int way = 0; way < WAYS; way++) {
		move(fd, way, false);
		sleep_ns(way * 10 * MS);
		move(fd, way, true);
	}
	CHECK(!pthread_join(client, NULL));
}

static void serve_and_time(int fd, long long ns)
{
	long long before = now_ns(), from, to;

	CHECK(read(fd, data, 1) == 1);
	from = now_ns();
	sleep_ns(ns);
	to = now_ns();
	CHECK(write(fd, data, 1) == 1);
	printf("{\"before_ns\":%lld,\"from_ns\":%lld,\"to_ns\":%lld,\"after_ns\":%lld}\n", before,
	       from, to, now_ns());
}

/* The connection is there before the gate opens. */
static void talk_early(void)
{
	const int listener = listen_on(AF_INET), client = connect_to(AF_INET);
	const int server = accept(listener, NULL, NULL);

	fputs("ready\n", stderr);
	await_file("gate");
	for (int i = 0; i < 50; i++) {
		if (i == 1)
			sleep_ns(300 * MS);
		CHECK(write(client, data, 1) == 1);
		serve_and_time(server, i * MS / 5);
		CHECK(read(client, data, 1) == 1);
	}
}

/* The client is always one ahead. */
static void pipeline(int family)
{
	const int listener = listen_on(family), client = connect_to(family);
	const int server = accept(listener, NULL, NULL);

	CHECK(write(client, data, 1) == 1);
	for (int i = 0; i < 100; i++) {
		CHECK(read(server, data, 1) == 1 && write(client, data, 1) == 1);
		CHECK(write(server, data, 1) == 1 && read(client, data, 1) == 1);
	}
}

static void exchange(int client, int server)
{
	CHECK(write(client, data, 1) == 1 && read(server, data, 1) == 1);
	CHECK(write(server, data, 1) == 1 && read(client, data, 1) == 1);
}

/* Each process holds only so many, since no machine need allow it more descriptors. */
static void connect_often(long count, bool keeps)
{
	const int listener = listen_on(AF_UNIX);

	for (long i = 0; i < count; i++) {
		const int client = connect_to(AF_UNIX), server = accept(listener, NULL, NULL);

		exchange(client, server);
		if (keeps && i % 400 != 399)
			continue;
		if (keeps && start_child()) {
			CHECK(wait(NULL) > 0);
			return;
		}
		if (keeps)
			closefrom(listener + 1);
		else
			CHECK(!close(client) && !close(server));
	}
}

/* Sends datagrams to itself for ever, each of which a softirq receives. */
static void flood(void)
{
	const int fd = socket(AF_INET, SOCK_DGRAM, 0);
	union address address;
	const socklen_t size = address_of(AF_INET, &address);

	CHECK(!bind(fd, &address.any, size) && !connect(fd, &address.any, size));
	for (;;)
		CHECK(send(fd, data, BYTES, 0) == BYTES);
}

int main(int argc, char **argv)
{
	CHECK(argc >= 2);
	leave_network();
	if (!strcmp(argv[1], "ways")) {
		serve_in_all_ways(AF_INET);
		serve_in_all_ways(AF_INET6);
		serve_in_all_ways(AF_UNIX);
	} else if (!strcmp(argv[1], "early")) {
		talk_early();
	} else if (!strcmp(argv[1], "flood")) {
		flood();
	} else if (!strcmp(argv[1], "pipeline")) {
		pipeline(AF_UNIX);
		pipeline(AF_INET);
	} else {
		CHECK(argc == 3);
		connect_often(strtol(argv[2], NULL, 10), !strcmp(argv[1], "open"));
	}
	return 0;
}
