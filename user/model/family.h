/*
 * A family of events that the core of the model knows nothing of. Each is a file in families/,
 * whose descriptor says all that its state must take part in. A hook that it has no need of is
 * NULL.
 */
#ifndef WEFT_MODEL_FAMILY_H
#define WEFT_MODEL_FAMILY_H

#include "capture/event.h"

/* In the order in which a checkpoint holds them, so a new one goes last. */
#define MODEL_FAMILIES(FAMILY) \
	FAMILY(calls)          \
	FAMILY(block)          \
	FAMILY(restraint)      \
	FAMILY(net)            \
	FAMILY(goroutines)

struct codec;
struct model;
struct restater;
struct task;

/* Applies an event, and returns the task in its header, or NULL. */
typedef struct task *event_handler(struct model *model, const struct event *event);

struct model_family {
	event_handler *handlers[EV_TYPES];

	/* For the family NAME, model->NAME is that many bytes of zeros: a struct NAME_state. */
	size_t state_size;
	void (*clear)(struct model *model);

	/*
	 * A family with a hook for loss has a class of its own, and its end in
	 * model->lost_until_ns.
	 */
	enum loss_class loss_class;
	void (*lose)(struct model *model);
	/* Sees each loss event of that class first. Returns true for one that means no more. */
	bool (*take_loss)(struct model *model, const struct event *event);

	void (*sweep)(struct model *model); /* about once a second */
	/* For an event past the range. Returns whether a later one may still matter. */
	bool (*look_ahead)(struct model *model, const struct event *event);
	void (*finish)(struct model *model);

	/*
	 * State outlives a model in two forms, so a family that has the one hook has the other. A
	 * visit saves it to a checkpoint or restores it, for seeking. To restate it is to emit the
	 * events that make it again, with which a flight recorder's capture begins.
	 */
	unsigned int first_checkpoint; /* the CHECKPOINT_VERSION that came with it; or 0 */
	void (*visit_task)(struct codec *codec, struct task *task);
	void (*visit)(struct codec *codec, struct model *model);
	int (*restate)(const struct restater *restater, const struct model *model);
};

#define DECLARE_FAMILY(name) extern const struct model_family name##_model;
MODEL_FAMILIES(DECLARE_FAMILY)

/* Ends in NULL. */
extern const struct model_family *const model_families[];

#define model__for_each_family(family)                                                \
	for (const struct model_family *const *at_##family = model_families, *family; \
	     (family = *at_##family); at_##family++)

#endif
