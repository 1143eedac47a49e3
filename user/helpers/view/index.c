#include "helpers/view/index.h"

#include <errno.h>

#include "base/units.h"
#include "base/util.h"

#define PARTS_MAX 256

/* For all parts together. */
#define THREADS_BUDGET	 (96 * MIB)
#define CPUS_BUDGET	 (16 * MIB)
#define WAYPOINTS_BUDGET (96 * MIB)

#define WAYPOINT_EVENTS_MIN 200000
#define GRAINS_MAX	    8192 /* in a lane */

/* What a job sends: this, the waypoints, the entries of the roster, the losses, the lanes, and their text. */
struct part_header {
	uint64_t cpu_grain_ns, thread_grain_ns;
	uint64_t waypoint_count, entry_count, loss_count, lane_count;
};

typedef VEC(struct index_lane) lane_list_t;

static int add_lanes(lane_list_t *lanes, struct strbuf *text, const struct strips *strips,
		     uint64_t first_key)
{
	vec__for_each(&strips->rows, strip) {
		if (!strip->text.size || (first_key == CPU_LANES && !strip__is_known(strip)))
			continue;
		if (vec__push(lanes, (struct index_lane){ first_key + strip->id, strip->start_ns,
							  (uint32_t)text->size,
							  (uint32_t)strip->text.size }))
			return -ENOMEM;
		strbuf__add(text, strip->text.data, strip->text.size);
	}
	return text->err;
}

static int by_key(const void *left, const void *right)
{
	return COMPARE(((const struct index_lane *)left)->key,
		       ((const struct index_lane *)right)->key);
}

static int pack(const struct sketch *sketch, const struct waypoint_maker *maker, struct strbuf *out)
{
	struct part_header header = { sketch->cpus.grain_ns, sketch->threads.grain_ns, maker->count,
				      sketch->roster.entries.count, sketch->losses.count };
	lane_list_t lanes = { 0 };
	struct strbuf text = { 0 };
	int err = add_lanes(&lanes, &text, &sketch->threads, 0);

	if (!err)
		err = add_lanes(&lanes, &text, &sketch->cpus, CPU_LANES);
	vec__sort(&lanes, by_key);
	header.lane_count = lanes.count;

	strbuf__add(out, (const char *)&header, sizeof(header));
	if (maker->count)
		strbuf__add(out, maker->made.data, maker->made.size);
	hashmap__for_each(&sketch->roster.entries, entry)
		strbuf__add(out, entry->value, roster_entry__size(entry->value));
	vec__for_each(&sketch->losses, loss)
		strbuf__add(out, (const char *)loss, sizeof(*loss));
	vec__for_each(&lanes, lane)
		strbuf__add(out, (const char *)lane, sizeof(*lane));
	strbuf__puts(out, strbuf__text(&text));
	vec__free(&lanes);
	strbuf__free(&text);
	return err;
}

/* In a job. What each part would warn of, the answers say. */
static int read_part(void *ctx, struct strbuf *out)
{
	const struct index_part *part = ctx;
	const struct open_capture *capture = part->index->capture;
	const struct capture_info *info = capture->info;
	const size_t parts = part->index->parts.count;
	const uint64_t grain_ns = (info->end_ns - info->start_ns) / GRAINS_MAX;
	/* Parts are mostly alike, and each grain that proves too fine costs a pass over the pieces. */
	const uint64_t thread_grain_ns = MAX(grain_ns, part->index->thread_grain_ns / 4 * 3);
	struct waypoint_maker maker = { WAYPOINT_EVENTS_MIN,
					capture->totals->events / WAYPOINTS_BUDGET + 1,
					.latest_ns = part->from_ns };
	const struct replay_opts opts = {
		.from = { part->from_ns > info->start_ns ? "a part" : NULL, part->from_ns, true },
		.to = { part->to_ns < info->end_ns ? "a part" : NULL, part->to_ns, true },
	};
	struct sketch sketch = { { CPUS_BUDGET / parts, grain_ns },
				 { THREADS_BUDGET / parts, thread_grain_ns },
				 .takes_all_threads = true };
	struct replay replay;
	int err;

	log__use(NULL);
	err = replay__begin(&replay, capture, &opts);
	replay__make_waypoints(&replay, &maker);
	for (unsigned int cpu = 0; !err && cpu < info->cpus; cpu++)
		err = sketch__add_cpu(&sketch, cpu);
	if (!err)
		err = sketch__draw(&sketch, &replay);
	if (!err)
		err = pack(&sketch, &maker, out);
	strbuf__free(&maker.made);
	sketch__clear(&sketch);
	replay__end(&replay);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int unpack(struct index_part *part, struct strbuf *packed)
{
	const char *next = strbuf__text(packed);
	const struct part_header *header = (const struct part_header *)next;
	struct index *index = part->index;
	int err = packed->err;

	if (err)
		return err;
	next += sizeof(*header);
	for (uint64_t i = 0; !err && i < header->waypoint_count; i++) {
		err = waypoints__add(&index->waypoints, (const struct waypoint *)next);
		next += waypoint__size((const struct waypoint *)next);
	}
	for (uint64_t i = 0; !err && i < header->entry_count; i++) {
		err = roster__merge(&index->roster, (const struct roster_entry *)next);
		next += roster_entry__size((const struct roster_entry *)next);
	}
	for (uint64_t i = 0; !err && i < header->loss_count; i++, next += sizeof(struct lost_span))
		err = vec__push(&index->losses, *(const struct lost_span *)next);
	if (!err)
		err = vec__reserve(&part->lanes, header->lane_count);
	for (uint64_t i = 0; !err && i < header->lane_count;
	     i++, next += sizeof(struct index_lane)) {
		const struct index_lane *lane = (const struct index_lane *)next;

		part->lanes.items[part->lanes.count++] = *lane;
		if (lane->key >= CPU_LANES)
			err = hashmap__set_number(&index->known_cpus, lane->key - CPU_LANES, 1);
	}
	part->grain_ns = MAX(header->cpu_grain_ns, header->thread_grain_ns);
	index->thread_grain_ns = header->thread_grain_ns;
	part->text = err ? NULL : strdup(next);
	return part->text ? 0 : -ENOMEM;
}

/* A part that cannot be read is shown as lost. A question about it then gets the reason. */
static void take_part(void *ctx, int status, struct strbuf *out)
{
	struct index_part *part = ctx;
	struct index *index = part->index;
	const uint64_t start_ns = index->capture->info->start_ns;

	if (status == JOB_CANCELLED)
		return;
	part->is_read = true;
	index->read_count++;
	if (!status && !unpack(part, out))
		return;
	part->lanes.count = 0;
	log_warning("cannot read %s from %s to %s", index->capture->path,
		    format_duration(part->from_ns - start_ns).text,
		    format_duration(part->to_ns - start_ns).text);
	if (vec__push(&index->losses, (struct lost_span){ part->from_ns, part->to_ns }))
		log_error(-ENOMEM, "out of memory");
}

static int divide(struct index *index)
{
	const struct open_capture *capture = index->capture;
	const size_t checkpoints = open_capture__checkpoints(capture);
	const size_t stride = checkpoints / PARTS_MAX + 1;
	uint64_t from_ns = capture->info->start_ns;

	for (size_t i = stride - 1; i < checkpoints; i += stride) {
		const uint64_t time_ns = open_capture__checkpoint_time(capture, i);

		if (time_ns <= from_ns || time_ns >= capture->info->end_ns)
			continue;
		if (vec__push(&index->parts, (struct index_part){ from_ns, time_ns }))
			return -ENOMEM;
		from_ns = time_ns;
	}
	return vec__push(&index->parts, (struct index_part){ from_ns, capture->info->end_ns });
}

int index__start(struct index *index, struct open_capture *capture, struct jobs *jobs)
{
	int err;

	*index = (struct index){ capture };
	capture->waypoints = &index->waypoints;
	err = divide(index);
	for (size_t stride = PARTS_MAX; !err && stride; stride /= 2) {
		for (size_t i = 0; !err && i < index->parts.count; i += stride) {
			struct index_part *part = &index->parts.items[i];

			if (part->index)
				continue;
			part->index = index;
			part->job = (struct job){ JOB_INDEX, -1, read_part, take_part, part };
			err = jobs__add(jobs, &part->job);
		}
	}
	return err;
}

void index__clear(struct index *index)
{
	vec__for_each(&index->parts, part) {
		vec__free(&part->lanes);
		free(part->text);
	}
	vec__free(&index->parts);
	roster__clear(&index->roster);
	hashmap__clear(&index->known_cpus, NULL);
	vec__free(&index->losses);
	waypoints__clear(&index->waypoints);
}

const struct index_part *index__part_at(const struct index *index, uint64_t time_ns)
{
	const struct index_part *part = index->parts.items + index->parts.count - 1;

	while (part > index->parts.items && part->from_ns > time_ns)
		part--;
	return part;
}

const struct index_lane *index_part__find(const struct index_part *part, uint64_t key)
{
	if (!part->lanes.count)
		return NULL;
	return bsearch(&(struct index_lane){ key }, part->lanes.items, part->lanes.count,
		       sizeof(struct index_lane), by_key);
}

static size_t count_starts(const struct open_capture *capture, uint64_t until_ns)
{
	return open_capture__checkpoints_until(capture, until_ns) +
	       waypoints__until(capture->waypoints, until_ns);
}

/* The places at which a replay can start are about equally many events apart. */
uint64_t events_to_replay(const struct open_capture *capture, uint64_t from_ns, uint64_t to_ns)
{
	const size_t passed = count_starts(capture, to_ns) - count_starts(capture, from_ns);

	return capture->totals->events / (count_starts(capture, UINT64_MAX) + 1) * (passed + 1);
}
