/* The addresses of sockets, as text. */
#ifndef WEFT_BASE_ADDRESS_H
#define WEFT_BASE_ADDRESS_H

#include <stdbool.h>
#include <stddef.h>

/* Copies one. The kernel writes those of IPv6 with all their zeros, and the copy has [::1]:80. */
void address__shorten(const char *address, char *out, size_t size);

/* Whether each network namespace has it for its own. */
bool address__is_loopback(const char *address);

#endif
