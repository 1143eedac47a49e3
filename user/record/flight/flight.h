/*
 * The flight recorder's memory: the latest window of events, and a model of all that has left it.
 * One thread uses it; only its window also takes chunks from the drain.
 */
#ifndef WEFT_RECORD_FLIGHT_FLIGHT_H
#define WEFT_RECORD_FLIGHT_FLIGHT_H

#include "capture/files/file.h"
#include "capture/info.h"
#include "capture/window.h"
#include "record/options.h"
#include "symbols/holdings.h"

struct flight;

/* The options and the info outlive it. The info's start is set before the first trim. */
int flight__new(const struct flight_opts *opts, const struct capture_info *info,
		unsigned int streams, struct flight **flight);
void flight__delete(struct flight *flight);

struct window *flight__window(const struct flight *flight);

/* Lets go of what a window that ends at end_ns, or else at the watermark, does not need. */
int flight__trim(struct flight *flight, uint64_t end_ns);

/* Lets go of all before a time that is not past the watermark, so that no later window has it. */
int flight__let_go(struct flight *flight, uint64_t start_ns);

/*
 * Keeps the names of files, code and cgroups from piling up. When it has many, tell it the numbers
 * that the kernel still knows at some time: it forgets the others once no capture can need them.
 */
bool flight__has_many_names(const struct flight *flight, enum name_kind kind);
int flight__keep_names(struct flight *flight, enum name_kind kind, const struct hashmap *current,
		       uint64_t time_ns);

/*
 * The same for NAME_BINARY, but the caller has more to let go of. Once the window has passed the
 * time of the last flight__keep_names(), this forgets the names and says which they were.
 */
bool flight__has_passed(const struct flight *flight, enum name_kind kind);
int flight__take_holdings(struct flight *flight, struct holdings *holdings);

/*
 * Writes the window up to end_ns, which is not past the watermark, as a raw capture that stands by
 * itself. Fills in that capture's info.
 */
int flight__write(struct flight *flight, uint64_t end_ns, unsigned int cpus,
		  const struct new_file *file, struct capture_info *info);

#endif
