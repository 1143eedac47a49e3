/* The whole state of a model as bytes, from which a replay can go on. */
#ifndef WEFT_MODEL_PERSISTENCE_CHECKPOINT_H
#define WEFT_MODEL_PERSISTENCE_CHECKPOINT_H

#include "base/strbuf.h"
#include "model/model.h"

/* Raise it with any change to what the model holds, or to what it makes of an event. */
#define CHECKPOINT_VERSION 8
/* The oldest that can still be restored. A change that cannot read it raises this too. */
#define CHECKPOINT_VERSION_MIN 3

/* Appends to out. Equal models give equal bytes. Returns 0 or -ENOMEM. */
int model__save(const struct model *model, struct strbuf *out);

/*
 * Makes a model that has seen what the saved one had. Its range must begin after those events, and
 * after the spans of any loss among them. Any bytes are safe to give. Reports nothing, and returns
 * -ENOTSUP for another version, -EBADMSG for what no model could have saved, or -ENOMEM.
 */
int model__restore(const struct model_opts *opts, const void *checkpoint, size_t size,
		   struct model **result);

#endif
