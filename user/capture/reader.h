/* Gives the events of a capture in time order, whether it is raw, sealed or cut short. */
#ifndef WEFT_CAPTURE_READER_H
#define WEFT_CAPTURE_READER_H

#include <sys/types.h>

#include "capture/addresses.h"
#include "capture/event.h"
#include "capture/info.h"
#include "capture/lives.h"
#include "capture/stacks.h"

struct capture_reader;

/* Says why a file cannot be read, and warns if it is cut short or damaged. */
int capture_reader__open(const char *path, struct capture_reader **reader);
/*
 * The same, but reads little of a file that has an index. Damage to its events is then found when
 * they are read: that warns, gives loss events in their place, and corrects the totals.
 */
int capture_reader__open_lazily(const char *path, struct capture_reader **reader);

/* The open file, which stays the reader's. */
int capture_reader__fd(const struct capture_reader *reader);

/* Has each later read call this first, and fail with any error that it returns. */
void capture_reader__guard(struct capture_reader *reader, int (*check)(void *ctx), void *ctx);

/*
 * Lets a second thread unpack a sealed capture that is long enough for that to pay. Nothing has been
 * read yet, and the process does not go on in a fork.
 */
void capture_reader__read_ahead(struct capture_reader *reader);

void capture_reader__close(struct capture_reader *reader);

/* All three are whole from the start, and stay the reader's. */
const struct capture_info *capture_reader__info(const struct capture_reader *reader);
const struct capture_totals *capture_reader__totals(const struct capture_reader *reader);
const struct names *capture_reader__names(const struct capture_reader *reader);

/*
 * Points events at the next ones, and returns how many, 0 at the end, or an error. They stay valid
 * until the next call. Times never go back and lie within start_ns and end_ns, both included; each
 * type is known; each cpu is below info's count or CPU_NONE; any text ends in a NUL.
 */
ssize_t capture_reader__read(struct capture_reader *reader, const struct event **events);

/*
 * Reads the table of stacks, which the caller deletes, also after a failure. It lacks the stacks
 * that damage has cost.
 */
int capture_reader__load_stacks(struct capture_reader *reader, struct stack_table **table);

/* The same for the addresses of their frames, which older captures lack. It adds to the table. */
bool capture_reader__has_addresses(const struct capture_reader *reader);
int capture_reader__load_addresses(struct capture_reader *reader, struct address_table *table);

/* Leaves an empty list so, if the file has none that is intact or any loss. The caller frees it. */
int capture_reader__load_lives(struct capture_reader *reader, life_list_t *lives);

/* Starts again from the first event. After a failure the reader can only be closed. */
int capture_reader__rewind(struct capture_reader *reader);

/*
 * A checkpoint stands for all events before it in the file. Those, and the spans of any loss among
 * them, lie before its time; so may some that follow it. Times never fall as the index rises.
 */
size_t capture_reader__checkpoints(const struct capture_reader *reader);
uint64_t capture_reader__checkpoint_time(const struct capture_reader *reader, size_t index);

/*
 * Gives a checkpoint, and goes on from the events after it. The caller frees it, also after a
 * failure. -EBADMSG says that it is damaged: that is not reported, and the reader has not moved.
 */
int capture_reader__seek(struct capture_reader *reader, size_t index, char **checkpoint,
			 size_t *size);

/* How far a reader has come. */
struct reader_place {
	uint64_t chunk;
	uint64_t events; /* of that chunk */
	uint64_t last_ns;
};

/* Returns false unless the file is sealed and whole, and the reader is within a chunk. */
bool capture_reader__place(const struct capture_reader *reader, struct reader_place *place);

/* Goes on from where a reader of the same file has been. */
int capture_reader__go_to(struct capture_reader *reader, struct reader_place place);

#endif
