#include "capture/builder/sorter.h"

#include <errno.h>

#include "base/log.h"
#include "base/strbuf.h"
#include "base/util.h"

#define TEXTS_MAX (16 * MIB)

struct entry {
	struct event event;
	size_t arrival; /* qsort() need not be stable */
	size_t text_at;
};

struct sorter {
	struct capture_writer *writer;
	VEC(struct entry) batch;
	struct strbuf texts;
	bool disordered;
	unsigned int stream;
	uint64_t last_ns; /* in the stream */
};

int sorter__new(struct capture_writer *writer, struct sorter **sorter)
{
	*sorter = calloc(1, sizeof(**sorter));
	if (!*sorter)
		return -ENOMEM;
	(*sorter)->writer = writer;
	return 0;
}

void sorter__delete(struct sorter *sorter)
{
	if (!sorter)
		return;
	vec__free(&sorter->batch);
	strbuf__free(&sorter->texts);
	free(sorter);
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return COMPARE(a->event.time, b->event.time) ?: COMPARE(a->arrival, b->arrival);
}

/* A tie between streams goes to the lower one, which is the one that was written first. */
static int start_run(struct sorter *sorter)
{
	if (sorter->stream + 1 == SORTER_STREAMS)
		return log_error(
			-E2BIG, "the trace is too long to sort. Split it with perf script --time.");
	return capture_stream__flush(capture_writer__stream(sorter->writer, sorter->stream++));
}

int sorter__flush(struct sorter *sorter)
{
	int err = 0;

	if (sorter->disordered)
		vec__sort(&sorter->batch, compare_entries);
	for (size_t i = 0; !err && i < sorter->batch.count; i++) {
		struct event *event = &sorter->batch.items[i].event;

		if (event->text_size)
			event->text = sorter->texts.data + sorter->batch.items[i].text_at;
		if (event->time < sorter->last_ns)
			err = start_run(sorter);
		sorter->last_ns = event->time;
		if (!err)
			err = capture_stream__add(
				capture_writer__stream(sorter->writer, sorter->stream), event);
	}
	sorter->batch.count = sorter->texts.size = 0;
	sorter->disordered = false;
	return err;
}

int sorter__add(struct sorter *sorter, const struct event *event)
{
	const size_t count = sorter->batch.count;

	if (count && event->time < sorter->batch.items[count - 1].event.time)
		sorter->disordered = true;
	if (vec__push(&sorter->batch, (struct entry){ *event, count, sorter->texts.size }))
		return -ENOMEM;
	if (event->text_size)
		strbuf__add(&sorter->texts, event->text, event->text_size);
	if (sorter->texts.err)
		return -ENOMEM;
	return sorter->batch.count < SORTER_BATCH && sorter->texts.size < TEXTS_MAX ?
		       0 :
		       sorter__flush(sorter);
}
