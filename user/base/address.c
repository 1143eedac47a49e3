#include "base/address.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

void address__shorten(const char *address, char *out, size_t size)
{
	const char *end = *address == '[' ? strchr(address, ']') : NULL;
	char host[INET6_ADDRSTRLEN] = "";
	struct in6_addr bytes;

	if (end)
		snprintf(host, sizeof(host), "%.*s", (int)(end - address - 1), address + 1);
	if (end && inet_pton(AF_INET6, host, &bytes) == 1 &&
	    inet_ntop(AF_INET6, &bytes, host, sizeof(host)))
		snprintf(out, size, "[%s%s", host, end);
	else
		snprintf(out, size, "%s", address);
}

bool address__is_loopback(const char *address)
{
	return !strncmp(address, "127.", strlen("127.")) ||
	       !strncmp(address, "[::1]", strlen("[::1]"));
}
