/*
 * The binaries of a capture, by number. Each is opened when it is first needed, and never unless it
 * is the very file that was mapped. One thread at a time uses the set.
 */
#ifndef WEFT_SYMBOLS_BINARIES_H
#define WEFT_SYMBOLS_BINARIES_H

#include "capture/names.h"
#include "symbols/binary.h"
#include "symbols/fetcher.h"
#include "symbols/holdings.h"
#include "symbols/jits.h"

struct binaries;

/* The strings outlive the set. */
struct binaries_opts {
	const char *sysroot;	       /* where the recorded machine's files are; NULL for / */
	const char *const *debug_dirs; /* searched before /usr/lib/debug; ends in NULL; or NULL */
};

int binaries__new(const struct binaries_opts *opts, struct binaries **binaries);
void binaries__delete(struct binaries *binaries);

/* What the kernel said of a file when it was mapped. */
struct mapped_file {
	uint32_t number;
	const char *path; /* in the mount namespace of the process */
	uint64_t size;
	uint64_t mtime_ns;
	uint32_t pid; /* that had it mapped, and where; it may be gone */
	uint32_t mount_ns;
	uint64_t start, end;
	uint32_t process; /* these two only without a number, for memory that is no file's */
	uint64_t born_ns;
};

/*
 * For the recorder: finds the file at once, through the process or by its path, and keeps it open,
 * whatever becomes of that path. Adds its build id to the names. A file that cannot be found is no
 * error.
 */
int binaries__hold(struct binaries *binaries, const struct mapped_file *file, struct names *names);

/* For the recorder: closes what only the dropped numbers needed. */
int binaries__release(struct binaries *binaries, const struct holdings *holdings);

/* For the recorder: holds this process's vDSO as BINARY_VDSO, and adds its path and image. */
int binaries__hold_vdso(struct binaries *binaries, struct names *names);

/*
 * For the recorder: opens a file that the user has named, and which has no number. Borrows the
 * descriptor. pid is a process that has it mapped, or 0. One file gives one binary.
 */
int binaries__open(struct binaries *binaries, int fd, const char *path, uint32_t pid,
		   struct binary **binary);

/* For seal: lets those that are not held be found by a capture's names, which outlive the set. */
void binaries__use_names(struct binaries *binaries, const struct names *names);

/* For seal: lets it ask for what is not at hand from now on. The fetcher outlives the set. */
void binaries__use_fetcher(struct binaries *binaries, struct fetcher *fetcher);

/* Returns NULL if the file is missing, is another one by now, or is no ELF. It stays the set's. */
struct binary *binaries__get(struct binaries *binaries, uint32_t number);

/* Whether the number stands for a JIT's code: for memory, or for a file that is no ELF. */
bool binaries__is_generated(struct binaries *binaries, uint32_t number);

struct jits *binaries__jits(struct binaries *binaries);

/* For people: why there is no such binary. */
const char *binaries__why_not(const struct binaries *binaries, uint32_t number);

/* How many files are missing only because of the limit on open files. */
unsigned int binaries__count_over_limit(const struct binaries *binaries);

#endif
