/* What is at a path that an output is about to take, and so what would be lost with it. */
#ifndef WEFT_CAPTURE_FILES_OCCUPANT_H
#define WEFT_CAPTURE_FILES_OCCUPANT_H

/* In the order of their worth. */
enum occupant {
	OCCUPANT_NONE, /* or an empty file */
	OCCUPANT_OTHER,
	OCCUPANT_DOUBTFUL,  /* may hold a trace: an archive, say, or a file that cannot be read */
	OCCUPANT_CAPTURE,   /* also one that is compressed with gzip */
	OCCUPANT_RECORDING, /* a capture that is still being written */
};

/* Follows no link. */
enum occupant occupant__of(int directory, const char *name);

#endif
