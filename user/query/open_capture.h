/* A capture that is open for any number of questions, one at a time. None of them changes it. */
#ifndef WEFT_QUERY_OPEN_CAPTURE_H
#define WEFT_QUERY_OPEN_CAPTURE_H

#include "arch/arch.h"
#include "capture/reader.h"

struct waypoints;

struct open_capture {
	const char *path;
	const struct capture_info *info;
	const struct arch *arch;
	const struct capture_totals *totals;
	const struct names *names;
	struct capture_reader *reader;	   /* each replay takes it to where it needs it */
	const struct waypoints *waypoints; /* its owner may add some; or NULL */
};

enum capture_check {
	CHECK_AS_READ, /* damage is found only in what a question reads */
	CHECK_WHOLE,
};

/* The path outlives it. */
int open_capture__open(struct open_capture *capture, const char *path, enum capture_check check);
void open_capture__close(struct open_capture *capture);

/* The times of the checkpoints never fall as the index rises. A capture may have none. */
size_t open_capture__checkpoints(const struct open_capture *capture);
uint64_t open_capture__checkpoint_time(const struct open_capture *capture, size_t index);

/* How many are at or before a time. */
size_t open_capture__checkpoints_until(const struct open_capture *capture, uint64_t time_ns);

#endif
