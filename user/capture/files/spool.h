/*
 * A capture is read out of order and sealed in place, so one that comes from a pipe or goes to the
 * standard output passes through a file in $TMPDIR, or else /var/tmp.
 */
#ifndef WEFT_CAPTURE_FILES_SPOOL_H
#define WEFT_CAPTURE_FILES_SPOOL_H

#include <stdint.h>

/* An empty file without a name, for a capture that comes in. Returns it, or an error. */
int spool__open_unnamed(void);

/* Appends to such a file until the input ends or has given @most bytes. */
int spool__fill(int fd, int input, const char *input_name, uint64_t most);

/* A capture on its way to the standard output. All zeros is none. */
struct spool {
	char *path; /* to write the capture to */
	int output;
};

/* Reports a standard output that is a terminal, as -EINVAL. */
int spool__check_output(void);

/* From now on, what weft or a child writes to the standard output goes to the standard error. */
int spool__begin(struct spool *spool);

/* Sends the capture, which is at @path now, and removes it. If that fails, says where it stays. */
int spool__send(struct spool *spool, const char *path);

/* A capture that was begun and not sent stays at its path. */
void spool__close(struct spool *spool);

#endif
