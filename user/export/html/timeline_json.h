/* The parts of a timeline, as a browser gets them. Each function adds to the open object or array. */
#ifndef WEFT_EXPORT_HTML_TIMELINE_JSON_H
#define WEFT_EXPORT_HTML_TIMELINE_JSON_H

#include "export/html/answers.h"
#include "export/html/sketch.h"

/* What the numbers in pieces stand for. The tables use the replay. */
struct timeline_writer {
	struct answers *answers;
	const struct replay *replay;
	const struct roster *roster;
};

/* The members "start" and "pieces". In those, what has a name has become its number in the tables. */
void timeline_writer__add_strip(const struct timeline_writer *writer, const struct strip *strip);

/* An array of strips, each with its "id". */
void timeline_writer__add_strips(const struct timeline_writer *writer, const char *key,
				 const struct strips *strips);

/* The members that say who a thread is. */
void timeline_writer__add_thread(const struct timeline_writer *writer,
				 const struct roster_entry *entry);

/* The members "samples" and "formers", from which a page makes the profile of a part. */
void timeline_writer__add_lane(const struct timeline_writer *writer, const struct lane *lane);

/* The member "losses". */
void timeline_writer__add_losses(const struct timeline_writer *writer, const loss_list_t *losses);

#endif
