/* The value of --usdt: BINARY:PROVIDER:NAME, and then perhaps :TYPE,TYPE... */
#ifndef WEFT_RECORD_USDT_PATTERN_H
#define WEFT_RECORD_USDT_PATTERN_H

#include <stdint.h>

#include "usdt_site.h"

struct usdt_type {
	enum usdt_format format;
	uint16_t limit; /* of a string */
};

/* The strings are parts of one argument. The provider and the name are globs. */
struct usdt_pattern {
	const char *binary;
	const char *provider;
	const char *name;
	unsigned int type_count;
	struct usdt_type types[USDT_ARGS_MAX]; /* of the probe's first arguments */
};

/* Cuts the text into its parts, and reports what is wrong with it. */
int usdt_pattern__parse(struct usdt_pattern *pattern, char *text);

#endif
