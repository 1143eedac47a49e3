#include "analysis/requests/endpoints.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/util.h"

struct request_sum {
	uint64_t count;
	uint64_t parts[REQUEST_PARTS];
	uint64_t queues, queue_ns; /* the known ones */
};

static uint64_t class_of(uint64_t ns)
{
	const int power = highest_bit(ns | 4);

	return (uint64_t)power * 4 + (ns >> (power - 2) & 3);
}

static void add_to_sum(struct request_sum *sum, const struct request_sum *more)
{
	sum->count += more->count;
	sum->queues += more->queues;
	sum->queue_ns += more->queue_ns;
	for (enum request_part part = 0; part < REQUEST_PARTS; part++)
		sum->parts[part] += more->parts[part];
}

/* One address has one server. Its clients differ by their names, less a pool's numbers. */
static struct endpoint *endpoint_of(struct endpoints *endpoints, const struct request *request)
{
	char key[ADDRESS_SIZE + COMM_SIZE + 1];
	char *end = stpcpy(key, request__endpoint(request));
	struct interned *place;

	*end++ = (char)request->role;
	for (const char *c = request->thread.comm; request->role == SOCKET_CLIENT && *c; c++) {
		if (!isdigit((unsigned char)*c))
			*end++ = *c;
	}
	place = interner__obtain(&endpoints->places, key, (size_t)(end - key));
	if (!place ||
	    (!place->number && vec__push(&endpoints->list, (struct endpoint){ *request })))
		return NULL;
	place->number = place->number ?: (uint32_t)endpoints->list.count;
	return &endpoints->list.items[place->number - 1];
}

int endpoints__add(struct endpoints *endpoints, const struct request *request)
{
	struct endpoint *endpoint = endpoint_of(endpoints, request);
	struct request_sum one = { .count = 1 }, *sum;
	const uint64_t ns = request__ns(request);

	if (!endpoint)
		return -ENOMEM;
	endpoint->by_state[request->state]++;
	endpoint->retransmits += request->retransmits;
	if (request__is_known(request) &&
	    (!request__is_known(&endpoint->slowest) || ns > request__ns(&endpoint->slowest)))
		endpoint->slowest = *request;
	if (request->state != REQUEST_ANSWERED)
		return 0;
	sum = hashmap__obtain(&endpoint->by_time, class_of(ns), sizeof(*sum));
	if (!sum)
		return -ENOMEM;
	memcpy(one.parts, request->parts, sizeof(one.parts));
	if (request->queue_known) {
		endpoint->has_inexact_queues |= !request->queue_exact;
		one.queues = 1;
		one.queue_ns = request->queue_ns;
		if (histogram__add(&endpoint->queues, request->queue_ns))
			return -ENOMEM;
	}
	add_to_sum(sum, &one);
	endpoint->total_ns += ns;
	return histogram__add(&endpoint->times, ns);
}

static int by_role_and_time(const void *left, const void *right)
{
	const struct endpoint *a = left, *b = right;
	int order = COMPARE(a->slowest.role, b->slowest.role);

	order = order ?: COMPARE(b->total_ns, a->total_ns);
	return order ?: COMPARE(a->slowest.id, b->slowest.id);
}

void endpoints__sort(struct endpoints *endpoints)
{
	vec__sort(&endpoints->list, by_role_and_time);
}

void endpoints__clear(struct endpoints *endpoints)
{
	vec__for_each(&endpoints->list, endpoint) {
		histogram__clear(&endpoint->times);
		histogram__clear(&endpoint->queues);
		hashmap__clear(&endpoint->by_time, free);
	}
	vec__free(&endpoints->list);
	interner__clear(&endpoints->places);
}

static struct request_mean mean_between(const struct endpoint *endpoint, uint64_t least,
					uint64_t most)
{
	struct request_sum sum = { 0 };
	struct request_mean mean;

	hashmap__for_each(&endpoint->by_time, entry) {
		if (entry->key >= least && entry->key <= most)
			add_to_sum(&sum, entry->value);
	}
	for (enum request_part part = 0; part < REQUEST_PARTS; part++)
		mean.parts[part] = sum.parts[part] / MAX(sum.count, 1U);
	mean.queue_ns = sum.queue_ns / MAX(sum.queues, 1U);
	return mean;
}

/* A request's time leaves out its queue, so one of a usual length may have lain there for long. */
struct request_mean endpoint__typical(struct endpoint *endpoint)
{
	const uint64_t median = class_of(histogram__percentile(&endpoint->times, 50));
	struct request_mean mean = mean_between(endpoint, median - 1, median + 1);

	mean.queue_ns = histogram__percentile(&endpoint->queues, 50);
	return mean;
}

struct request_mean endpoint__slow(struct endpoint *endpoint)
{
	return mean_between(endpoint, class_of(histogram__percentile(&endpoint->times, 99)),
			    UINT64_MAX);
}

static const struct column columns[] = {
	{ "endpoint", "ENDPOINT", VALUE_TEXT },
	{ "role", "ROLE", VALUE_TEXT },
	{ "comm", "COMM", VALUE_TEXT },
	{ "count", "COUNT", VALUE_COUNT },
	KEY("total_ns", DURATION),
	{ "p50_ns", "MEDIAN", VALUE_DURATION },
	{ "p99_ns", "P99", VALUE_DURATION },
	{ "max_ns", "MAX", VALUE_DURATION },
	KEY("max_id", NUMBER),
	{ "unanswered", "UNANSWERED", VALUE_COUNT, COLUMN_SPARSE },
	{ "unknown", "UNKNOWN", VALUE_COUNT, COLUMN_SPARSE },
	{ "retransmits", "RETRANSMITS", VALUE_COUNT, COLUMN_SPARSE },
	KEY("max_task", NUMBER),
	KEY("max_at_ns", TIME),
};
static const struct table table = { TABLE("endpoints", columns) };

static int emit(struct endpoint *endpoint, struct sink *sink)
{
	const struct request *slowest = &endpoint->slowest;
	const uint64_t *states = endpoint->by_state;
	const uint64_t count = endpoint->times.count;
	const struct cell cells[] = {
		cell__text(request__endpoint(slowest)),
		cell__text(socket_role_names[slowest->role]),
		cell__text(task_label__comm(&slowest->thread)),
		cell__number(count),
		cell__number(endpoint->total_ns),
		cell__if(count, histogram__percentile(&endpoint->times, 50)),
		cell__if(count, histogram__percentile(&endpoint->times, 99)),
		cell__if(request__is_known(slowest), request__ns(slowest)),
		cell__if(request__is_known(slowest), slowest->id),
		cell__number(states[REQUEST_UNANSWERED] + states[REQUEST_OPEN]),
		cell__number(states[REQUEST_OVERLAPPED] + states[REQUEST_UNSEEN] +
			     states[REQUEST_LOST]),
		cell__number(endpoint->retransmits),
		cell__if(request__is_known(slowest), slowest->thread.id),
		cell__if(request__is_known(slowest), slowest->start_ns),
	};

	return sink__row(sink, cells);
}

int endpoints__tabulate(struct endpoints *endpoints, struct sink *sink)
{
	int err = sink__begin(sink, &table);

	vec__for_each(&endpoints->list, endpoint) {
		if (!err)
			err = emit(endpoint, sink);
	}
	return err ?: sink__end(sink);
}
