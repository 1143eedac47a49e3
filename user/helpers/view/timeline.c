/* The rows that a browser shows, as finely as its pixels need: replayed, or else from the index. */
#include <errno.h>

#include "export/html/timeline_json.h"
#include "helpers/view/inquiry.h"

/* More than this would keep a zoom waiting. */
#define REPLAYED_EVENTS_MAX 1500000

#define LANES_MAX	512
#define BYTES_PER_PIXEL 24 /* of a lane: about a merged piece */
#define BUDGET_MIN	(256 * KIB)

/* A picture from the index is good enough if no grain is wider. */
#define COARSE_PIXELS 4

/* While the index lacks parts, it is quicker to replay a range under this share of the capture. */
#define SHORT_ONE_IN 8

static int add_rows(struct sketch *sketch, const struct inquiry *inquiry,
		    const struct replay *replay, uint64_t pixel_ns)
{
	const struct id_list *tasks = &inquiry->question.opts.filter.tasks, *cpus = &inquiry->cpus;
	const size_t lane_size = inquiry->width * BYTES_PER_PIXEL;
	int err = 0;

	if (tasks->ids.count + cpus->ids.count > LANES_MAX)
		return log_error(-ERANGE, "at most %d rows are drawn at once", LANES_MAX);
	sketch->threads = (struct strips){ MAX(tasks->ids.count * lane_size, BUDGET_MIN), 0,
					   pixel_ns };
	sketch->cpus = (struct strips){ MAX(cpus->ids.count * lane_size, BUDGET_MIN), 0, pixel_ns };
	vec__for_each(&tasks->ids, task) {
		if (!err)
			err = sketch__add_thread(sketch, *task);
	}
	vec__for_each(&cpus->ids, cpu) {
		if (!err)
			err = *cpu < replay->info->cpus ?
				      sketch__add_cpu(sketch, *cpu) :
				      log_error(-ERANGE, "there is no CPU %u", *cpu);
	}
	return err;
}

/* A merged piece cannot be cut, so one that reaches beyond the range stays whole. */
static int copy_lane(struct strips *strips, struct strip *strip, const struct index_part *part,
		     uint64_t key, const struct replay *replay)
{
	const struct index_lane *lane = index_part__find(part, key);
	struct piece piece = { part->to_ns - part->from_ns, 1, STATE_UNKNOWN };
	struct piece_reader reader;
	int err = 0;

	if (!lane)
		return key >= CPU_LANES && part->is_read ?
			       strips__add(strips, strip, part->from_ns, &piece) :
			       0;
	reader = index_part__reader(part, lane);
	for (uint64_t time_ns = lane->start_ns;
	     !err && time_ns < replay->to_ns && piece_reader__read(&reader, &piece);
	     time_ns += piece.ns) {
		if (time_ns + piece.ns > replay->from_ns)
			err = strips__add(strips, strip, time_ns, &piece);
	}
	return err;
}

/* The parts that a range touches. */
struct stretch {
	const struct index_part *first, *last;
};

static int copy_lanes(struct strips *strips, uint64_t first_key, struct stretch stretch,
		      const struct replay *replay)
{
	int err = 0;

	strips->grain_ns = strips->first_grain_ns;
	vec__for_each(&strips->rows, strip) {
		for (const struct index_part *part = stretch.first; !err && part <= stretch.last;
		     part++)
			err = copy_lane(strips, strip, part, first_key + strip->id, replay);
	}
	return err ?: strips__finish(strips);
}

/* Adds what is yet to be read, and whether a replay would show more. */
static void add_shortfall(struct answers *answers, struct stretch stretch,
			  const struct replay *replay, uint64_t pixel_ns)
{
	const struct capture_info *info = replay->info;
	const bool is_short = replay->to_ns - replay->from_ns <
			      (info->end_ns - info->start_ns) / SHORT_ONE_IN;
	struct json *json = &answers->json;
	bool is_coarse = false;

	json__begin_array(json__key(json, "unread"));
	for (const struct index_part *part = stretch.first; part <= stretch.last; part++) {
		is_coarse |= part->is_read ? part->grain_ns > COARSE_PIXELS * pixel_ns : is_short;
		if (part->is_read)
			continue;
		json__begin_array(json);
		answers__add_time(answers, NULL, part->from_ns);
		answers__add_time(answers, NULL, part->to_ns);
		json__end_array(json);
	}
	json__end_array(json);
	json__bool(json__key(json, "coarse"), is_coarse);
}

static int draw_from_index(struct answers *answers, struct sketch *sketch,
			   const struct index *index, const struct replay *replay)
{
	const struct stretch stretch = { index__part_at(index, replay->from_ns),
					 index__part_at(index, replay->to_ns - 1) };

	add_shortfall(answers, stretch, replay, sketch->threads.first_grain_ns);
	return copy_lanes(&sketch->threads, 0, stretch, replay) ?:
		       copy_lanes(&sketch->cpus, CPU_LANES, stretch, replay);
}

int answer_timeline(struct answers *answers, struct replay *replay, const struct question *question)
{
	const struct inquiry *inquiry = question->ctx;
	const struct index *index = &inquiry->subject->index;
	const bool replays = inquiry->exact ||
			     events_to_replay(replay->capture, replay->from_ns, replay->to_ns) <=
				     REPLAYED_EVENTS_MAX;
	struct sketch sketch = { 0 };
	const struct timeline_writer writer = { answers, replay,
						replays ? &sketch.roster : &index->roster };
	int err = add_rows(&sketch, inquiry, replay,
			   (replay->to_ns - replay->from_ns) / MAX(inquiry->width, 1) + 1);

	/* The filter has only chosen the rows. */
	replay__drop_filter(replay);
	if (!err)
		err = replays ? sketch__draw(&sketch, replay) :
				draw_from_index(answers, &sketch, index, replay);
	if (!err) {
		json__bool(json__key(&answers->json, "replayed"), replays);
		json__unsigned(json__key(&answers->json, "grain"),
			       MAX(sketch.cpus.grain_ns, sketch.threads.grain_ns));
		timeline_writer__add_strips(&writer, "cpus", &sketch.cpus);
		timeline_writer__add_strips(&writer, "threads", &sketch.threads);
	}
	sketch__clear(&sketch);
	return err;
}
