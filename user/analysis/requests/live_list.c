/* Places that hold requests, and so keep them from being given to the observer. */
#include "analysis/requests/internal.h"

#include <errno.h>
#include <string.h>

void live__replace(struct tracker *tracker, struct live **slot, struct live *live)
{
	struct live *former = *slot;

	*slot = live__hold(live);
	live__drop(tracker, former);
}

void live_list__remove_at(struct tracker *tracker, live_list_t *list, size_t at)
{
	struct live *live = list->items[at];

	memmove((void *)(list->items + at), (const void *)(list->items + at + 1),
		(--list->count - at) * sizeof(struct live *));
	live__drop(tracker, live);
}

bool live_list__remove(struct tracker *tracker, live_list_t *list, const struct live *live)
{
	for (size_t at = list->count; at--;) {
		if (list->items[at] != live)
			continue;
		live_list__remove_at(tracker, list, at);
		return true;
	}
	return false;
}

void live_list__add(struct tracker *tracker, live_list_t *list, struct live *live, size_t most)
{
	live__hold(live);
	live_list__remove(tracker, list, live);
	if (list->count == most)
		live_list__remove_at(tracker, list, 0);
	if (!vec__push(list, live))
		return;
	tracker__check(tracker, -ENOMEM);
	live__drop(tracker, live);
}

void live_list__empty(struct tracker *tracker, live_list_t *list)
{
	while (list->count)
		live_list__remove_at(tracker, list, list->count - 1);
}
