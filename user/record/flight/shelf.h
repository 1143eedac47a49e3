/* The directory in which a flight recorder's captures lie: their names, and how many may stay. */
#ifndef WEFT_RECORD_FLIGHT_SHELF_H
#define WEFT_RECORD_FLIGHT_SHELF_H

#include <limits.h>

#include "base/vec.h"
#include "record/options.h"

struct shelf {
	const struct flight_opts *opts;
	int directory;
	char *directory_path; /* absolute */
	const char *name;     /* of the output, with which each capture's begins */
};

struct file_name {
	char text[NAME_MAX + 1];
};

typedef VEC(struct file_name) file_name_list_t;

/* The options outlive it. */
int shelf__open(struct shelf *shelf, const struct record_opts *opts);
void shelf__close(struct shelf *shelf);

/* What follows the output's name, for a capture that ends at that Unix time. It sorts by that. */
struct file_name shelf__suffix_at(uint64_t wall_ns);

/* Removes the oldest captures with such names that are beyond the bounds, but never the given one. */
int shelf__make_room(const struct shelf *shelf, const char *spared);

/* A capture is pending for as long as an empty file .NAME.pending is beside it. */
struct file_name mark_of(const char *name);
int shelf__mark(const struct shelf *shelf, const char *name);
/* The oldest first. */
int shelf__list_pending(const struct shelf *shelf, file_name_list_t *list);

#endif
