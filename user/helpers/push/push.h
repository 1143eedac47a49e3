/* A whole push: the files in batches, and the retries of whatever fails for a while. */
#ifndef WEFT_HELPERS_PUSH_PUSH_H
#define WEFT_HELPERS_PUSH_PUSH_H

#include "capture/label_list.h"
#include "helpers/push/database.h"

struct push_opts {
	const char *cluster;
	uint64_t retention_days;
	uint64_t retries; /* of each step */
	label_list_t labels;
	bool has_spans;
	const char *const *paths;
	size_t path_count;
};

/* Fails if any file was not pushed, though it goes on past one that is damaged. */
int push(struct server *server, const struct push_opts *opts);

#endif
