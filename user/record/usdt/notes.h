/* The static probes that <sys/sdt.h> has left in a file's notes. The file is not trusted. */
#ifndef WEFT_RECORD_USDT_NOTES_H
#define WEFT_RECORD_USDT_NOTES_H

#include "base/vec.h"
#include "symbols/binary.h"
#include "usdt_site.h"

/* One place of a probe, which may have many. The strings are the binary's. */
struct usdt_note {
	const char *provider;
	const char *name;
	const char *arguments;
	uint64_t address;
	uint64_t offset;    /* in the file */
	uint64_t semaphore; /* likewise; 0 if it has none */
};

typedef VEC(struct usdt_note) note_list_t;

/* Adds them in the order of provider and name. Damaged ones are left out, with a warning. */
int usdt_notes__read(struct binary *binary, note_list_t *notes);

/*
 * Sets the place, size and sign of an argument, counted from 0. Returns -ENOENT if the probe has
 * fewer, or -ENOTSUP if it cannot be read. Reports neither.
 */
int usdt_note__argument(const struct usdt_note *note, struct binary *binary, unsigned int index,
			struct usdt_argument *argument);

#endif
