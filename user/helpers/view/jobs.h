/*
 * Work that is done in a process of its own, a copy of the server as it is when the job starts. So the
 * server needs no locks, a job that nobody waits for any longer can be killed, and its memory goes
 * with it.
 */
#ifndef WEFT_HELPERS_VIEW_JOBS_H
#define WEFT_HELPERS_VIEW_JOBS_H

#include <poll.h>
#include <sys/types.h>

#include "base/strbuf.h"
#include "base/vec.h"

/* Each has its own limit, so that none waits for another, and the later ones give way on a CPU. */
enum job_class {
	JOB_QUICK,
	JOB_INDEX,
	JOB_SLOW,
	JOB_CLASSES,
};

/* Beside what a job's run returns. */
#define JOB_CRASHED   (-1)
#define JOB_CANCELLED (-2)

/* The caller fills in the first five, and keeps it until it is done. */
struct job {
	enum job_class class;
	int client_fd; /* the job is cancelled if this is hung up; or -1 */
	int (*run)(void *ctx, struct strbuf *out);		 /* returns from 0 to 99 */
	void (*done)(void *ctx, int status, struct strbuf *out); /* in the server; may take out */
	void *ctx;

	pid_t pid; /* 0 while it waits for its turn */
	int pipe_fd;
	struct strbuf out;
};

/* The caller sets the first, and zeroes the rest. */
struct jobs {
	int last_kept_fd;	 /* a job has the descriptors up to this one */
	VEC(struct job *) queue; /* also those that run */
};

int jobs__add(struct jobs *jobs, struct job *job);

/* Starts those whose turn it is, and waits for them or the given descriptors, as poll() does. */
int jobs__poll(struct jobs *jobs, struct pollfd *others, size_t count, int timeout_ms);

void jobs__cancel_all(struct jobs *jobs);

#endif
