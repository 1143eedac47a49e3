#include "base/big_sort.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/util.h"

#define RUN_RECORDS  ((size_t)1 << 15)
#define READ_RECORDS ((size_t)64)

static int spill(struct big_sort *sort)
{
	qsort(sort->records, sort->count, sort->size, sort->compare);
	if (!sort->file)
		sort->file = tmpfile();
	if (!sort->file ||
	    fwrite(sort->records, sort->size, RUN_RECORDS, sort->file) != RUN_RECORDS ||
	    fflush(sort->file))
		return log_error(-errno, "cannot sort through a temporary file: %s",
				 strerror(errno));
	sort->runs++;
	sort->count = 0;
	return 0;
}

int big_sort__add(struct big_sort *sort, const void *record)
{
	if (!sort->records)
		sort->records = malloc(RUN_RECORDS * sort->size);
	if (!sort->records)
		return -ENOMEM;
	memcpy(sort->records + sort->count++ * sort->size, record, sort->size);
	return sort->count == RUN_RECORDS ? spill(sort) : 0;
}

struct run {
	const char *at, *end;
	char *buffer;
	size_t next, last; /* records of the file */
};

static int refill(const struct big_sort *sort, struct run *run)
{
	const size_t bytes = MIN(READ_RECORDS, run->last - run->next) * sort->size;

	if (run->at != run->end || !bytes)
		return 0;
	if (pread(fileno(sort->file), run->buffer, bytes, (off_t)(run->next * sort->size)) !=
	    (ssize_t)bytes)
		return log_error(-EIO, "cannot read a temporary file back");
	run->next += bytes / sort->size;
	run->at = run->buffer;
	run->end = run->buffer + bytes;
	return 0;
}

/* One that is used up goes after all others. */
static bool precedes(const struct big_sort *sort, const struct run *a, const struct run *b)
{
	return a->at != a->end && (b->at == b->end || sort->compare(a->at, b->at) < 0);
}

static void sift_down(const struct big_sort *sort, struct run *heap, size_t at)
{
	const struct run moved = heap[at];

	for (size_t child; (child = 2 * at + 1) <= sort->runs; at = child) {
		child += child < sort->runs && precedes(sort, &heap[child + 1], &heap[child]);
		if (!precedes(sort, &heap[child], &moved))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
}

int big_sort__visit(struct big_sort *sort, int (*visit)(void *ctx, const void *record), void *ctx)
{
	struct run *heap = calloc(sort->runs + 1, sizeof(*heap));
	char *buffers = calloc((sort->runs + 1) * READ_RECORDS, sort->size);
	int err = heap && buffers ? 0 : -ENOMEM;

	for (size_t i = 0; !err && i < sort->runs; i++) {
		heap[i] = (struct run){ .buffer = buffers + i * READ_RECORDS * sort->size,
					.next = i * RUN_RECORDS,
					.last = (i + 1) * RUN_RECORDS };
		err = refill(sort, &heap[i]);
	}
	if (!err && sort->count) {
		qsort(sort->records, sort->count, sort->size, sort->compare);
		heap[sort->runs] = (struct run){ sort->records,
						 sort->records + sort->count * sort->size };
	}
	for (size_t i = sort->runs + 1; !err && i--;)
		sift_down(sort, heap, i);
	while (!err && heap->at != heap->end) {
		err = visit(ctx, heap->at);
		heap->at += sort->size;
		err = err ?: refill(sort, heap);
		sift_down(sort, heap, 0);
	}
	free(heap);
	free(buffers);
	return err;
}

void big_sort__clear(struct big_sort *sort)
{
	free(sort->records);
	if (sort->file)
		fclose(sort->file);
}
