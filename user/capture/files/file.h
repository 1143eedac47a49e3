/*
 * A file that has no name until it is told to take its path, so that a failure never costs what was
 * there, and a kill leaves nothing behind. It follows no link at its path, and stays in the
 * directory that the path led to at first.
 */
#ifndef WEFT_CAPTURE_FILES_FILE_H
#define WEFT_CAPTURE_FILES_FILE_H

struct new_file {
	int fd;
	int directory;
	int entry; /* once published, an O_PATH descriptor that follows renames; else -1 */
	char *path;
	char temp_name[sizeof(".weft-0123456789abcdef")]; /* empty while it has no such name */
};

/* What becomes of a file that is at the path already. */
enum earlier_file {
	EARLIER_REPLACE,
	/*
	 * It becomes PATH.old, so that the two latest captures remain. A capture of that name gives
	 * way only to a later one, and only if it is finished. Otherwise the name is PATH.old.N.
	 */
	EARLIER_KEEP,
	/* For an export: a capture is refused, what may hold one is kept, and the rest replaced. */
	EARLIER_SPARE,
};

/* Refuses now, with -EEXIST, what EARLIER_SPARE would refuse after the work is done. */
int spare_capture(const char *path);

/* Mode 0600, owned by whoever ran sudo. Refuses a path that exists and is not a regular file. */
int new_file__create(struct new_file *file, const char *path);

/* Gives the file its path. It stays open. */
int new_file__publish(struct new_file *file, enum earlier_file earlier);

/* Closes the file, and removes it unless it was published. Does nothing to one of all zeros. */
void new_file__close(struct new_file *file);

#endif
