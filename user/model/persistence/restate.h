/* Turns the model back into state-dump events, with which a capture can begin in mid-stream. */
#ifndef WEFT_MODEL_PERSISTENCE_RESTATE_H
#define WEFT_MODEL_PERSISTENCE_RESTATE_H

#include "model/model.h"

typedef int event_taker(void *ctx, const struct event *event);

/* The model has had every event before time_ns and none after, and the dumps bear that time. */
int model__restate(const struct model *model, uint64_t time_ns, event_taker *take, void *ctx);

/* For a family: emits an event of a task, or of none, at that time. */
struct restater;
int restater__emit(const struct restater *restater, task_id_t task, struct event event);

#endif
