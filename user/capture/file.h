/*
 * A file that is written under a temporary name beside its path and takes the path only when it is
 * told to, so that a failure never costs what was there.
 */
#ifndef WEFT_CAPTURE_FILE_H
#define WEFT_CAPTURE_FILE_H

struct new_file {
	int fd;
	char *path;
	char *temp_path; /* NULL once the file has its path */
};

enum earlier_file {
	EARLIER_REPLACE,
	EARLIER_KEEP, /* as PATH.old */
};

/* Mode 0600, owned by whoever ran sudo. Refuses a path that exists and is not a regular file. */
int new_file__create(struct new_file *file, const char *path);

/* Gives the file its path. It stays open. */
int new_file__publish(struct new_file *file, enum earlier_file earlier);

/* Closes the file, and removes it unless it was published. Does nothing to one of all zeros. */
void new_file__close(struct new_file *file);

#endif
