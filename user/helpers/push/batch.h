/* Pushes some captures together, with one INSERT for each table. schema.h says why that is safe. */
#ifndef WEFT_HELPERS_PUSH_BATCH_H
#define WEFT_HELPERS_PUSH_BATCH_H

#include "helpers/push/database.h"
#include "helpers/push/row_binary.h"
#include "query/open_capture.h"

/* ClickHouse lets an INSERT touch 100 partitions, which here are days. */
#define BATCH_CAPTURES 64

enum push_outcome {
	PUSH_PENDING,
	PUSH_DONE,
	PUSH_WAS_THERE,
	PUSH_EXPIRED,
	PUSH_REFUSED,
	PUSH_OUTCOMES,
};

struct batched_capture {
	struct open_capture capture;
	char *path, *id;
	char *own_labels; /* the capture's; the head's list points into it */
	struct row_head head;
	enum push_outcome outcome;
	bool was_sent; /* by an attempt whose end is not known */
};

/* The caller fills in the first three, and zeroes the rest. */
struct batch {
	struct database *database;
	const label_list_t *labels;
	bool has_spans;

	struct batched_capture captures[BATCH_CAPTURES];
	size_t count;
	uint64_t bytes;
};

/* Reports a file that cannot be pushed. */
int batch__add(struct batch *batch, const char *path);
bool batch__is_full(const struct batch *batch);

/* One attempt, for those that are pending. One that turns out to be damaged is no error of the batch. */
int batch__send(struct batch *batch);

/* Adds the outcomes to the counts, and empties it. */
void batch__close(struct batch *batch, uint64_t counts[static PUSH_OUTCOMES]);

#endif
