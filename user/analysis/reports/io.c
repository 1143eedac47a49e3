/* What did each disk do, how long did it take, and how long did tasks wait for it? */
#include <errno.h>

#include "analysis/reports/reports.h"
#include "query/durations.h"
#include "query/labels.h"

struct op_row {
	struct durations durations;
	uint64_t bytes, errors, lost_ends;
	uint32_t max_depth; /* 0 if it is not known */
	struct task_label slowest_owner;
	bool seen;
};

struct disk {
	uint32_t id;
	uint64_t iowait_ns;
	struct op_row ops[BLOCK_OPS];
};

struct disks {
	const struct replay *replay;
	struct hashmap by_id; /* owns them */
};

static const struct column columns[] = {
	{ "device", "DEVICE", VALUE_TEXT },
	{ "op", "OP", VALUE_TEXT },
	{ "count", "COUNT", VALUE_COUNT },
	{ "bytes", "BYTES", VALUE_SIZE },
	{ "errors", "ERRORS", VALUE_COUNT, COLUMN_SPARSE },
	DURATION_COLUMNS,
	WORST_TASK_COLUMNS,
	{ "max_depth", "DEPTH", VALUE_COUNT },
	{ "device_iowait_ns", "IOWAIT", VALUE_DURATION },
	{ "lost_ends", "LOST ENDS", VALUE_COUNT, COLUMN_SPARSE },
	PARTIAL_COLUMN,
	HISTOGRAM_COLUMN,
};

static struct disk *disk_for(struct disks *disks, uint32_t id)
{
	struct disk *disk = hashmap__obtain(&disks->by_id, id, sizeof(*disk));

	if (disk)
		disk->id = id;
	return disk;
}

static void delete_disk(void *value)
{
	struct disk *disk = value;

	for (enum block_op op = 0; op < BLOCK_OPS; op++)
		durations__clear(&disk->ops[op].durations);
	free(disk);
}

/* An owner that has ended before its request is known only by its serial. */
static struct task_label owner_of(const struct disks *disks, const struct disk_request *request)
{
	const struct task *owner = model__task(disks->replay->model, request->owner);

	if (TASK_IS_IDLE(request->owner))
		return (struct task_label){ 0 };
	return owner ? task_label__of(owner) : (struct task_label){ .id = request->owner };
}

static int on_disk_span(void *ctx, const struct disk_request *request, const struct disk_span *span)
{
	struct disks *disks = ctx;
	struct op_row *row;
	struct disk *disk;

	if (!replay__selects(disks->replay, request->owner))
		return 0;
	disk = disk_for(disks, request->device);
	if (!disk)
		return -ENOMEM;
	row = &disk->ops[request->op];
	row->seen = true;
	if (span->began) {
		row->bytes += request->bytes;
		row->errors += span->failed;
		row->lost_ends += span->cut_by_loss;
		row->max_depth = MAX(row->max_depth, request->depth);
	}
	if (durations__is_longest(&row->durations, OCCURRENCE(span, disks->replay->to_ns)))
		row->slowest_owner = owner_of(disks, request);
	return durations__add(&row->durations, OCCURRENCE(span, disks->replay->to_ns));
}

static int on_task_span(void *ctx, const struct task *task, const struct span *span)
{
	struct disks *disks = ctx;
	struct disk *disk;

	if (!span->device || !replay__selects(disks->replay, task->id))
		return 0;
	disk = disk_for(disks, span->device);
	if (!disk)
		return -ENOMEM;
	disk->iowait_ns += span->end_ns - span->start_ns;
	return 0;
}

static int by_device(const void *left, const void *right)
{
	const struct disk *a = *(struct disk *const *)left, *b = *(struct disk *const *)right;

	return COMPARE(a->id, b->id);
}

/* Where no request has a known length, their total is not zero. */
static struct duration_stats stats_of(struct op_row *row)
{
	struct duration_stats stats = durations__stats(&row->durations);

	stats.known = stats.sampled || stats.total_ns;
	return stats;
}

static int emit(const struct replay *replay, struct disk *disk, enum block_op op, struct sink *sink)
{
	struct op_row *row = &disk->ops[op];
	const struct duration_stats stats = stats_of(row);
	struct histogram_cells buckets;
	struct short_text spare;
	const struct cell cells[] = {
		cell__text(number_label(replay->names, NAME_DEVICE, disk->id, &spare)),
		cell__text(block_op__name(op)),
		cell__number(row->durations.count),
		cell__number(row->bytes),
		cell__number(row->errors),
		DURATION_CELLS(&stats),
		WORST_TASK_CELLS(&row->slowest_owner),
		cell__unless(row->max_depth, 0),
		cell__if(replay->info->families & FAMILY_SCHED && !replay->info->imported,
			 disk->iowait_ns),
		cell__number(row->lost_ends),
		cell__number(row->durations.partial),
		durations__histogram(&row->durations, &buckets),
	};

	return sink__row(sink, cells);
}

static int emit_disks(const struct disks *disks, struct sink *sink)
{
	VEC(struct disk *) sorted = { 0 };
	int err = 0;

	hashmap__for_each(&disks->by_id, entry) {
		if (!err)
			err = vec__push(&sorted, entry->value);
	}
	vec__sort(&sorted, by_device);
	vec__for_each(&sorted, disk) {
		for (enum block_op op = 0; !err && op < BLOCK_OPS; op++) {
			if ((*disk)->ops[op].seen)
				err = emit(disks->replay, *disk, op, sink);
		}
	}
	vec__free(&sorted);
	return err;
}

int analyze_io(struct replay *replay, const struct duration_opts *opts, struct sink *sink)
{
	static const struct model_observer observer = {
		.task_span = on_task_span,
		.disk_span = on_disk_span,
	};
	const struct table table = DURATION_TABLE("io", columns, opts);
	struct disks disks = { .replay = replay };
	int err;

	replay__expect(replay, FAMILY_BLOCK);
	err = replay__select(replay);
	if (!err)
		err = replay__run(replay, &observer, &disks);
	if (!err)
		err = sink__begin(sink, &table);
	if (!err)
		err = emit_disks(&disks, sink);
	hashmap__clear(&disks.by_id, delete_disk);
	if (err)
		return err;
	return sink__end(sink);
}
