/*
 * Writes and reads small captures for the tests of the file format. All lives until the test ends.
 */
#ifndef WEFT_TESTS_CAPTURES_H
#define WEFT_TESTS_CAPTURES_H

#include "capture/format/chunk.h"
#include "capture/reader.h"
#include "capture/writer.h"
#include "harness/harness.h"

#define CAPTURE	      "test.data"
#define CAPTURE_START 1000
#define CAPTURE_END   (UINT64_C(1) << 50)
#define CAPTURE_CPUS  300

/* Writes CAPTURE with its info. No streams means a sealed one. */
struct capture_writer *capture__begin(unsigned int streams);
void capture__add(struct capture_writer *writer, unsigned int stream, struct event event);
/* Advances and flushes the first streams. */
void capture__flush(struct capture_writer *writer, unsigned int streams, uint64_t watermark);
void capture__end(struct capture_writer *writer);

/* What the state dump says of a target whose pid is 100 more than its serial. */
struct event dumped_task(task_id_t task, const char *name, enum sched_state state, uint16_t cpu);

/* A raw capture of 3 streams in 4 rounds, with names, whose events are mark(time, time). */
#define SAMPLE_EVENTS 60
void capture__write_sample(void);

/* An event that its number tells from any other. */
struct event mark(uint64_t time, uint64_t number);
/* Random values in every field, and text if the type has any. */
struct event random_event(unsigned int type, uint64_t time);

struct contents {
	int err;	/* of opening or reading */
	char *messages; /* what went to stderr */
	struct capture_totals totals;
	struct event *events;
	size_t count;
};

/* Also checks what the reader promises of every event. */
struct contents capture__load(const char *path);
void expect_same_events(const struct event *expected, size_t count, const struct contents *actual);
/* Whether every class of event is said to be lost at a time. */
bool contents__has_loss_at(const struct contents *contents, uint64_t time);

/* The offset of the nth chunk of a kind in a file's bytes, counted from 0. */
size_t find_chunk(const char *bytes, size_t size, enum chunk_kind kind, unsigned int nth);

/* Collects what goes to stderr between the two. */
void messages__begin(void);
char *messages__end(void);
size_t count_lines(const char *text);

#endif
