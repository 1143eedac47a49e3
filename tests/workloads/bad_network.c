/*
 * bad_network late|lossy: a server and its clients, in a network namespace of their own. A late
 * server has a backlog of 1, and accepts only after all have tried to connect. A lossy one drops
 * each client's request until that has been sent again. Prints the kernel's own count.
 */
#include <linux/filter.h>
#include <linux/sock_diag.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "workload.h"

#define CLIENTS 6
#define PORT	8080

static struct sockaddr_in address = { AF_INET };

static int open_listener(int backlog)
{
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int listener;

	CHECK(!unshare(CLONE_NEWNET));
	listener = socket(AF_INET, SOCK_STREAM, 0);
	CHECK(listener >= 0 && !ioctl(listener, SIOCSIFFLAGS, &loopback));
	address.sin_port = htons(PORT);
	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	CHECK(!bind(listener, (struct sockaddr *)&address, sizeof(address)));
	CHECK(!listen(listener, backlog));
	return listener;
}

static int open_client(int flags)
{
	const int client = socket(AF_INET, SOCK_STREAM | flags, 0);

	CHECK(client >= 0);
	CHECK(!connect(client, (struct sockaddr *)&address, sizeof(address)) ||
	      errno == EINPROGRESS);
	return client;
}

static unsigned int accept_late(void)
{
	const int listener = open_listener(1);
	unsigned int memory[SK_MEMINFO_VARS];
	socklen_t size = sizeof(memory);

	for (int i = 0; i < CLIENTS; i++)
		open_client(SOCK_NONBLOCK);
	sleep_ns(100 * MS);
	CHECK(accept(listener, NULL, NULL) >= 0);
	CHECK(!getsockopt(listener, SOL_SOCKET, SO_MEMINFO, memory, &size));
	return memory[SK_MEMINFO_DROPS];
}

static unsigned int retransmits_of(int client)
{
	struct tcp_info info;
	socklen_t size = sizeof(info);

	CHECK(!getsockopt(client, IPPROTO_TCP, TCP_INFO, &info, &size));
	return info.tcpi_total_retrans;
}

static unsigned int lose_requests(void)
{
	struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
	const struct sock_fprog filter = { 1, &drop };
	const int listener = open_listener(CLIENTS), unused = 0;
	int clients[CLIENTS], servers[CLIENTS];
	unsigned int retransmits = 0;
	char byte = 0;

	for (int i = 0; i < CLIENTS; i++) {
		clients[i] = open_client(0);
		servers[i] = accept(listener, NULL, NULL);
		CHECK(!setsockopt(servers[i], SOL_SOCKET, SO_ATTACH_FILTER, &filter,
				  sizeof(filter)));
		CHECK(write(clients[i], &byte, 1) == 1);
	}
	sleep_ns(50 * MS);
	for (int i = 0; i < CLIENTS; i++)
		CHECK(!setsockopt(servers[i], SOL_SOCKET, SO_DETACH_FILTER, &unused,
				  sizeof(unused)));
	for (int i = 0; i < CLIENTS; i++) {
		CHECK(read(servers[i], &byte, 1) == 1 && write(servers[i], &byte, 1) == 1);
		CHECK(read(clients[i], &byte, 1) == 1);
		retransmits += retransmits_of(clients[i]);
	}
	return retransmits;
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	printf("{\"count\": %u}\n", strcmp(argv[1], "late") ? lose_requests() : accept_late());
	return 0;
}
