#include "unwind/native/remote.h"

#include <errno.h>
#include <stdlib.h>

/* Far more than libunwind's cache holds. */
#define PLACES_MAX 65536

struct place {
	const char *section;
	uint64_t address;
};

void remote__clear(struct remote *remote)
{
	if (remote->space)
		remote_space__delete(remote->space);
	remote->space = NULL;
	hashmap__clear(&remote->places, free);
}

/*
 * libunwind knows a frame by its address, where another process or a later mapping has other code.
 */
static int note_place(struct remote *remote, const struct remote_frame *frame)
{
	struct place *place = hashmap__find(&remote->places, frame->address);

	if (place && place->section == frame->fde.section && place->address == frame->fde.address)
		return 0;
	if (place || remote->places.count == PLACES_MAX) {
		remote_space__flush(remote->space);
		hashmap__clear(&remote->places, free);
	}
	place = hashmap__add_zeroed(&remote->places, frame->address, sizeof(*place));
	if (!place)
		return -ENOMEM;
	*place = (struct place){ frame->fde.section, frame->fde.address };
	return 0;
}

int remote__step(struct remote *remote, const struct remote_frame *frame, struct registers *caller)
{
	int err = remote->space ? 0 : remote_space__new(&remote->space);

	if (!err)
		err = note_place(remote, frame);
	if (err)
		return err;
	return (int)remote_space__step(remote->space, frame, caller);
}
