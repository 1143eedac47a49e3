/* From the patterns of --usdt to the sites of one file that get probes. It needs no privilege. */
#ifndef WEFT_RECORD_USDT_USDT_PLAN_H
#define WEFT_RECORD_USDT_USDT_PLAN_H

#include "capture/names.h"
#include "record/calls/uprobes.h"
#include "record/usdt/notes.h"
#include "record/usdt/pattern.h"

typedef VEC(struct usdt_site) usdt_site_list_t;

/* The static probes of a file. All zeros is one that no pattern has named. */
struct usdt_file {
	note_list_t notes;
	VEC(struct usdt_choice) choices; /* one for each note */
	struct uprobe_places places;	 /* each cookie is an index into the list of sites */
};

/* The pattern outlives the file. One that matches nothing is reported, with what there is. */
int usdt_file__choose(struct usdt_file *file, struct binary *binary,
		      const struct usdt_pattern *pattern);

/*
 * After the last pattern: pairs what was chosen, and adds its sites and its names. A span takes the
 * next number among the functions.
 */
int usdt_file__plan(struct usdt_file *file, struct binary *binary, struct names *names,
		    usdt_site_list_t *sites);

void usdt_file__clear(struct usdt_file *file);

#endif
