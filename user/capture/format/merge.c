#include "capture/format/merge.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "base/vec.h"

/*
 * Sorting by insertion takes quadratic time on a stream that runs backwards. So all events together
 * may pass only so many others: a base, and a share for each.
 */
#define MOVES_BASE	(1 << 25)
#define MOVES_PER_EVENT 1024

struct queue {
	VEC(struct event) events; /* in order from head on */
	size_t head;
	uint64_t watermark;
	unsigned int place; /* in the heap */
};

/*
 * The earliest time that a stream may yet give: that of its first event, or its watermark if that
 * is less. It never falls, because a push is never behind the watermark.
 */
struct bid {
	uint64_t time;
	unsigned int stream;
};

/* The copy of an event's text. */
struct text {
	struct text *next; /* among those that the last pop gave out */
	char bytes[];
};

struct merge {
	unsigned int streams;
	struct queue *queues;
	struct bid *heap;
	struct text *lent;
	uint64_t late;
	uint64_t bytes;
	int64_t moves_left;
};

static struct text *text_of(const struct event *event)
{
	return (struct text *)(event->text - offsetof(struct text, bytes));
}

static void free_lent(struct merge *merge)
{
	while (merge->lent) {
		struct text *text = merge->lent;

		merge->lent = text->next;
		free(text);
	}
}

struct merge *merge__new(unsigned int streams)
{
	struct merge *merge = calloc(1, sizeof(*merge));

	if (!merge)
		return NULL;
	merge->queues = calloc(streams, sizeof(*merge->queues));
	merge->heap = calloc(streams, sizeof(*merge->heap));
	if (!merge->queues || !merge->heap) {
		merge__delete(merge);
		return NULL;
	}
	merge->streams = streams;
	merge->moves_left = MOVES_BASE;
	for (unsigned int i = 0; i < streams; i++)
		merge->heap[i].stream = merge->queues[i].place = i;
	return merge;
}

void merge__delete(struct merge *merge)
{
	if (!merge)
		return;
	for (unsigned int i = 0; i < merge->streams; i++) {
		struct queue *queue = &merge->queues[i];

		for (size_t at = queue->head; at < queue->events.count; at++) {
			if (queue->events.items[at].text_size)
				free(text_of(&queue->events.items[at]));
		}
		vec__free(&queue->events);
	}
	free_lent(merge);
	free(merge->heap);
	free(merge->queues);
	free(merge);
}

static bool precedes(struct bid a, struct bid b)
{
	return a.time < b.time || (a.time == b.time && a.stream < b.stream);
}

/* The child of a place in the heap that comes first; no place if that is not below streams. */
static unsigned int first_child(const struct merge *merge, unsigned int place)
{
	const unsigned int left = 2 * place + 1;

	return left +
	       (left + 1 < merge->streams && precedes(merge->heap[left + 1], merge->heap[left]));
}

static void renew_bid(struct merge *merge, unsigned int stream)
{
	struct queue *queue = &merge->queues[stream];
	struct bid bid = { queue->watermark, stream };
	unsigned int place = queue->place;

	if (queue->head < queue->events.count)
		bid.time = MIN(bid.time, queue->events.items[queue->head].time);
	for (;;) {
		const unsigned int child = first_child(merge, place);

		if (child >= merge->streams || precedes(bid, merge->heap[child]))
			break;
		merge->heap[place] = merge->heap[child];
		merge->queues[merge->heap[place].stream].place = place;
		place = child;
	}
	merge->heap[place] = bid;
	queue->place = place;
}

/* Moves the events down only once that frees as much as it moves. */
static int make_room(struct queue *queue, size_t count)
{
	const size_t waiting = queue->events.count - queue->head;

	if (queue->head && queue->head >= waiting) {
		memmove(queue->events.items, queue->events.items + queue->head,
			waiting * sizeof(struct event));
		queue->events.count = waiting;
		queue->head = 0;
	}
	return vec__reserve(&queue->events, count);
}

static int copy_text(struct event *event)
{
	struct text *text = malloc(sizeof(*text) + event->text_size);

	if (!text)
		return -ENOMEM;
	event->text = memcpy(text->bytes, event->text, event->text_size);
	return 0;
}

/*
 * An event is overtaken only by the few that interrupted it, so its place is near the end. Returns
 * how many it has passed.
 */
static ptrdiff_t sink_last(struct queue *queue)
{
	struct event *first = queue->events.items + queue->head;
	struct event *place = queue->events.items + queue->events.count - 1;
	struct event event;

	if (place == first || place[-1].time <= place->time)
		return 0;
	for (event = *place; place > first && place[-1].time > event.time; place--)
		*place = place[-1];
	*place = event;
	return queue->events.items + queue->events.count - 1 - place;
}

int merge__push(struct merge *merge, unsigned int stream, const struct event *events, size_t count)
{
	struct queue *queue = &merge->queues[stream];

	if (make_room(queue, count))
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		struct event *event = &queue->events.items[queue->events.count];

		*event = events[i];
		if (event->text_size && copy_text(event))
			return -ENOMEM;
		if (event->time < queue->watermark) {
			event__confine(event, queue->watermark, UINT64_MAX);
			merge->late++;
		}
		/* At this time, an event would wait for ever behind the streams that have ended. */
		if (event->time == MERGE_ENDED)
			event->time--;
		queue->events.count++;
		merge->bytes += sizeof(*event) + event->text_size;
		merge->moves_left += MOVES_PER_EVENT - sink_last(queue);
	}
	return merge->moves_left < 0 ? -EBADMSG : 0;
}

void merge__advance(struct merge *merge, unsigned int stream, uint64_t watermark)
{
	struct queue *queue = &merge->queues[stream];

	queue->watermark = MAX(queue->watermark, watermark);
	renew_bid(merge, stream);
}

/* Copies the leading stream's events for as long as it stays in the lead. */
static size_t pop_run(struct merge *merge, struct event *events, size_t capacity)
{
	const unsigned int stream = merge->heap[0].stream;
	const unsigned int second = first_child(merge, 0);
	struct queue *queue = &merge->queues[stream];
	uint64_t limit = queue->watermark;
	size_t count = 0;

	/* A tie goes to the lower stream. A lower one that is second has a later time, so not 0. */
	if (second < merge->streams)
		limit = MIN(limit,
			    merge->heap[second].time - (merge->heap[second].stream < stream));
	capacity = MIN(capacity, queue->events.count - queue->head);
	for (; count < capacity; count++) {
		const struct event *event = &queue->events.items[queue->head + count];

		if (event->time > limit)
			break;
		events[count] = *event;
		merge->bytes -= sizeof(*event) + event->text_size;
		if (event->text_size) {
			text_of(event)->next = merge->lent;
			merge->lent = text_of(event);
		}
	}
	queue->head += count;
	/* Most streams of a large machine are idle most of the time. */
	if (queue->head == queue->events.count) {
		vec__free(&queue->events);
		queue->head = 0;
	}
	renew_bid(merge, stream);
	return count;
}

size_t merge__pop(struct merge *merge, struct event *events, size_t capacity)
{
	size_t count = 0, run;

	free_lent(merge);
	do {
		run = pop_run(merge, events + count, capacity - count);
		count += run;
	} while (run && count < capacity);
	return count;
}

int merge__laggard(const struct merge *merge)
{
	return merge->heap[0].time == MERGE_ENDED ? -1 : (int)merge->heap[0].stream;
}

uint64_t merge__bytes(const struct merge *merge)
{
	return merge->bytes;
}

uint64_t merge__late(const struct merge *merge)
{
	return merge->late;
}
