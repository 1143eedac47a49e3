#include "query/waypoints.h"

#include <errno.h>
#include <zstd.h>

#include "model/persistence/checkpoint.h"

#define ZSTD_LEVEL 1

size_t waypoints__until(const struct waypoints *waypoints, uint64_t time_ns)
{
	size_t count = waypoints ? waypoints->list.count : 0;

	while (count && waypoints->list.items[count - 1]->time_ns > time_ns)
		count--;
	return count;
}

int waypoints__add(struct waypoints *waypoints, const struct waypoint *waypoint)
{
	const size_t place = waypoints__until(waypoints, waypoint->time_ns);
	struct waypoint *copy = malloc(waypoint__size(waypoint));

	if (!copy || vec__reserve(&waypoints->list, 1)) {
		free(copy);
		return -ENOMEM;
	}
	memcpy(copy, waypoint, waypoint__size(waypoint));
	for (size_t i = waypoints->list.count++; i > place; i--)
		waypoints->list.items[i] = waypoints->list.items[i - 1];
	waypoints->list.items[place] = copy;
	return 0;
}

void waypoints__clear(struct waypoints *waypoints)
{
	vec__for_each(&waypoints->list, waypoint)
		free(*waypoint);
	vec__free(&waypoints->list);
}

int waypoint__restore(const struct waypoint *waypoint, struct capture_reader *reader,
		      const struct model_opts *opts, struct model **model)
{
	char *checkpoint = malloc(waypoint->size);
	int err = checkpoint ? capture_reader__go_to(reader, waypoint->place) : -ENOMEM;

	if (!err && ZSTD_isError(ZSTD_decompress(checkpoint, waypoint->size, waypoint->packed,
						 waypoint->packed_size)))
		err = -ENOMEM;
	if (!err)
		err = model__restore(opts, checkpoint, waypoint->size, model);
	free(checkpoint);
	return err;
}

static int make(struct waypoint_maker *maker, struct reader_place place,
		const struct strbuf *checkpoint)
{
	const size_t room = ZSTD_compressBound(checkpoint->size);
	struct waypoint *waypoint;
	size_t packed_size;

	if (!strbuf__reserve(&maker->made, sizeof(*waypoint) + room + _Alignof(struct waypoint)))
		return -ENOMEM;
	waypoint = (struct waypoint *)(maker->made.data + maker->made.size);
	packed_size = ZSTD_compress(waypoint->packed, room, checkpoint->data, checkpoint->size,
				    ZSTD_LEVEL);
	if (ZSTD_isError(packed_size))
		return -ENOMEM;
	*waypoint = (struct waypoint){ maker->latest_ns + 1, place, (uint32_t)checkpoint->size,
				       (uint32_t)packed_size };
	maker->made.size += waypoint__size(waypoint);
	maker->count++;
	maker->due = maker->events + packed_size * maker->events_per_byte;
	return 0;
}

int waypoint_maker__pass(struct waypoint_maker *maker, const struct capture_reader *reader,
			 const struct model *model, const struct event *events, size_t count)
{
	struct strbuf checkpoint = { 0 };
	struct reader_place place;
	int err;

	for (const struct event *event = events; event < events + count; event++)
		maker->latest_ns = MAX(maker->latest_ns, event__end(event));
	maker->events += count;
	if (maker->events < MAX(maker->due, (maker->count + 1) * maker->events_min) ||
	    !capture_reader__place(reader, &place))
		return 0;
	err = model__save(model, &checkpoint);
	if (!err)
		err = make(maker, place, &checkpoint);
	strbuf__free(&checkpoint);
	return err;
}
