/* Lists the lives of a capture's tasks while it is sealed. */
#ifndef WEFT_SEAL_LIFE_LISTER_H
#define WEFT_SEAL_LIFE_LISTER_H

#include "capture/writer.h"
#include "model/model.h"

struct life_lister {
	const struct capture_info *info;
	struct model *model;
	life_list_t lives;
};

/* The caller sets the info and the model, which has had no event yet, and frees the lives. */
int life_lister__begin(struct life_lister *lister);

/* Finishes the model. Writes nothing for a capture with loss, which may hide a whole task. */
int life_lister__write(struct life_lister *lister, struct capture_writer *writer);

#endif
