/* A web server on port 8000. For each request it asks Redis, answers, and syncs a line to its log. */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int redis, orders;

static void put(int fd, const char *text)
{
	if (write(fd, text, strlen(text)) < 0)
		err(1, "write");
}

/* Every message here is short enough to come in one piece. */
static void get(int fd)
{
	char text[1024];

	if (read(fd, text, sizeof(text)) <= 0)
		err(1, "read");
}

static void order_reserve(void)
{
	put(redis, "DECR stock\r\n");
	get(redis);
}

static void order_log(void)
{
	put(orders, "sold one\n");
	if (fsync(orders))
		err(1, "fsync");
}

static void order_handle(int client)
{
	get(client);
	order_reserve();
	order_log();
	put(client, "HTTP/1.0 200 OK\r\nContent-Length: 3\r\n\r\nok\n");
}

int main(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(6379) };
	const int listener = socket(AF_INET, SOCK_STREAM, 0);

	orders = open("orders.log", O_WRONLY | O_CREAT | O_APPEND, 0600);
	if (orders < 0)
		err(1, "orders.log");
	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	redis = socket(AF_INET, SOCK_STREAM, 0);
	if (connect(redis, (struct sockaddr *)&address, sizeof(address)))
		err(1, "cannot reach Redis");
	address.sin_port = htons(8000);
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) || listen(listener, 16))
		err(1, "cannot listen");

	for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client))
		order_handle(client);
	err(1, "accept");
}
