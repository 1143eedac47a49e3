/* The strings and stacks that a Perfetto trace spells once, and then refers to by an iid. */
#ifndef WEFT_EXPORT_TRACKS_PERFETTO_INTERNED_H
#define WEFT_EXPORT_TRACKS_PERFETTO_INTERNED_H

#include "base/interner.h"
#include "export/tracks/perfetto_fields.h"
#include "query/replay.h"

/* All zeros but for the first is an empty one. A failure sticks in err, or in that of fresh. */
struct interned_data {
	const struct replay *replay;
	struct strbuf fresh; /* entries of InternedData, which the caller writes and empties */
	struct interner strings[INTERNED_FIELDS];
	struct hashmap sent; /* the other entries, by field and iid */
	uint32_t string_count;
	struct frame_list frames;
	int err;
};

/* The iid of a string. Each of these adds to what is fresh, if its entry is new. */
uint32_t interned_data__string(struct interned_data *data, enum interned_field field,
			       const char *text);

/* A path as a callstack, and as text with a line for each frame. The iid of both is its number. */
void interned_data__path(struct interned_data *data, uint32_t path);
void interned_data__path_text(struct interned_data *data, uint32_t path);

void interned_data__clear(struct interned_data *data);

#endif
