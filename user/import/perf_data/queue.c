#include "import/perf_data/queue.h"

#include <errno.h>

#include "base/util.h"

#define QUEUE_MAX (512 * MIB)

static size_t cost_of(const struct perf_record *record)
{
	return sizeof(struct queued_record) + slice__size(record->body.left);
}

static int compare_records(const void *left, const void *right)
{
	const struct queued_record *a = left, *b = right;

	return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->arrival, b->arrival);
}

/* Delivers what is no newer than a time, and more while it holds more than so many bytes. */
static int deliver(struct perf_queue *queue, uint64_t until_ns, size_t bytes_max)
{
	struct queued_record *records = queue->records.items;
	size_t done = 0;
	int err = 0;

	vec__sort(&queue->records, compare_records);
	for (size_t i = 0; !queue->delivered_ns && i < queue->records.count; i++)
		queue->delivered_ns = records[i].time_ns;
	while (!err && done < queue->records.count &&
	       (records[done].time_ns <= until_ns || queue->bytes > bytes_max)) {
		const struct queued_record *next = &records[done++];

		queue->delivered_ns = MAX(queue->delivered_ns, next->time_ns);
		err = queue->deliver(queue->ctx, next->record,
				     next->time_ns ?: queue->delivered_ns);
		queue->bytes -= cost_of(&next->record);
		free((char *)next->record.body.left.start);
	}
	queue->records.count -= done;
	if (done)
		memmove(records, records + done, queue->records.count * sizeof(*records));
	return err;
}

int perf_queue__add(struct perf_queue *queue, struct perf_record record, uint64_t time_ns)
{
	const size_t size = slice__size(record.body.left);
	char *copy = vec__reserve(&queue->records, 1) ? NULL : malloc(size ?: 1);

	if (!copy)
		return -ENOMEM;
	memcpy(copy, record.body.left.start, size);
	record.body.left = (struct slice){ copy, copy + size };
	queue->records.items[queue->records.count++] =
		(struct queued_record){ time_ns, queue->arrivals++, record };
	queue->bytes += cost_of(&record);
	queue->newest_ns = MAX(queue->newest_ns, time_ns);
	return queue->bytes > QUEUE_MAX ? deliver(queue, 0, QUEUE_MAX / 2) : 0;
}

int perf_queue__end_round(struct perf_queue *queue)
{
	const uint64_t until_ns = queue->settled_ns;

	queue->settled_ns = queue->newest_ns;
	return until_ns ? deliver(queue, until_ns, QUEUE_MAX) : 0;
}

int perf_queue__finish(struct perf_queue *queue)
{
	return queue->newest_ns ? deliver(queue, UINT64_MAX, 0) : 0;
}

void perf_queue__clear(struct perf_queue *queue)
{
	vec__for_each(&queue->records, queued)
		free((char *)queued->record.body.left.start);
	vec__free(&queue->records);
}
