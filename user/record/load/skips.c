#include "record/load/skips.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/util.h"
#include "record/family.h"
#include "record/load/load.h"
#include "record/load/spares.h"
#include "weft.skel.h"

struct skips {
	const struct probes *probes;
	struct ring_buffer *consumer;
	VEC(int) programs; /* their descriptors */
	VEC(struct wire_skips) found;
	uint64_t misses; /* of all programs, at the last report */
	uint64_t unplaced[LOSS_CLASSES];
	uint64_t total;
};

/* Returns false for a program that needs no watch. */
static bool find_costs(const struct weft_bpf *bpf, const struct bpf_program *program,
		       struct watched *costs)
{
	const struct record_family *family = feature__family(probes__feature_of(program));

	if (!family || !bpf_program__autoload(program))
		return false;
	*costs = family->skip_costs;
	return !family->watch || family->watch(bpf, program, costs);
}

static int watch_copy(struct skips *skips, int fd, struct watched costs)
{
	const struct weft_bpf *bpf = skips->probes->bpf;
	struct watch_list *list = &bpf->bss->watch_list;
	int err;

	if (list->count == WATCHED_MAX)
		return log_error(-E2BIG, "cannot count the skips of so many BPF programs");
	list->programs[list->count] = costs;
	err = run_program(bpf->progs.watch_program, (uint64_t)fd, CPU_NONE);
	if (err)
		return log_error(err, "cannot run a BPF program: %m");
	return vec__push(&skips->programs, fd);
}

static int watch_program(struct skips *skips, const struct bpf_program *program)
{
	struct spares *spares = skips->probes->spares;
	struct watched costs;
	const bool costly = find_costs(skips->probes->bpf, program, &costs);
	int err = 0;

	/* Claims must be settled even where a lost event costs nothing. */
	if (spares__claim(spares, program)) {
		if (!costly)
			costs = (struct watched){ .class = LOSS_CLASSES };
		costs.claims = costs.last_copy = true;
		spares__set_slot(spares, program, (unsigned int)skips->programs.count);
		return watch_copy(skips, spares__copy(spares, program, COPIES - 1), costs);
	}
	for (unsigned int copy = 0; costly && !err && !costs.last_copy; copy++) {
		costs.last_copy = spares__copy(spares, program, copy + 1) < 0;
		err = watch_copy(skips, spares__copy(spares, program, copy), costs);
	}
	return err;
}

static int take_record(void *ctx, void *data, size_t size)
{
	struct skips *skips = ctx;

	if (size != sizeof(struct wire_skips))
		return -EPROTO;
	return vec__push(&skips->found, *(const struct wire_skips *)data);
}

int skips__new(const struct probes *probes, struct skips **skips)
{
	const struct weft_bpf *bpf = probes->bpf;
	struct skips *made = calloc(1, sizeof(*made));
	struct bpf_program *program;
	int err = 0;

	if (!made)
		return -ENOMEM;
	made->probes = probes;
	made->consumer = ring_buffer__new(bpf_map__fd(bpf->maps.skip_ring), take_record, made,
					  NULL);
	if (!made->consumer)
		err = log_error(-errno, "cannot map a ring buffer: %m");
	bpf_object__for_each_program(program, bpf->obj) {
		if (!err)
			err = watch_program(made, program);
	}
	if (err) {
		skips__delete(made);
		return err;
	}
	*skips = made;
	return 0;
}

void skips__delete(struct skips *skips)
{
	if (!skips)
		return;
	ring_buffer__free(skips->consumer);
	vec__free(&skips->programs);
	vec__free(&skips->found);
	free(skips);
}

static uint64_t sum_misses(const struct skips *skips)
{
	uint64_t sum = 0;

	vec__for_each(&skips->programs, fd) {
		struct bpf_prog_info info = { 0 };

		if (!bpf_obj_get_info_by_fd(*fd, &info, &(uint32_t){ sizeof(info) }))
			sum += info.recursion_misses;
	}
	return sum;
}

/* What did not fit in the ring may have been anywhere. */
static int find_unplaced(struct skips *skips)
{
	const struct watch_list *list = &skips->probes->bpf->bss->watch_list;
	struct wire_skips record = { .cpu = CPU_NONE };

	for (unsigned int kind = 0; kind < LOSS_CLASSES; kind++) {
		record.counts[kind] = list->unplaced[kind] - skips->unplaced[kind];
		skips->unplaced[kind] += record.counts[kind];
		if (record.counts[kind])
			record.classes |= 1U << kind;
	}
	if (record.counts[LOSS_MODE] && skips->probes->bpf->rodata->config.stack_reasons)
		record.classes |= 1U << LOSS_MAPPING;
	record.until_ns = clock_ns(CLOCK_MONOTONIC);
	return record.classes ? vec__push(&skips->found, record) : 0;
}

static int find_skips(struct skips *skips)
{
	const uint64_t before = skips->misses;

	skips->found.count = 0;
	skips->misses = sum_misses(skips);
	/* An offline CPU refuses. It tells when it is back. */
	for (unsigned int cpu = 0; skips->misses != before && cpu < skips->probes->cpus; cpu++)
		run_program(skips->probes->bpf->progs.look_for_skips, 0, cpu);
	return MIN(ring_buffer__consume(skips->consumer), 0) ?: find_unplaced(skips);
}

static int compare_starts(const void *a, const void *b)
{
	const struct wire_skips *left = a, *right = b;

	return (left->from_ns > right->from_ns) - (left->from_ns < right->from_ns);
}

static int add_losses(struct skips *skips, struct capture_stream *stream,
		      const struct wire_skips *record, uint64_t from_ns)
{
	int err = 0;

	for (unsigned int kind = 0; !err && kind < LOSS_CLASSES; kind++) {
		const struct event event = {
			.time = from_ns,
			.task = record->task,
			.cpu = record->cpu,
			.type = EV_LOSS,
			.loss = { .span_ns = MAX(record->until_ns, from_ns) - from_ns,
				  .count = record->counts[kind],
				  .class = (uint8_t)kind },
		};

		skips->total += event.loss.count;
		if (record->classes & 1U << kind)
			err = capture_stream__add(stream, &event);
	}
	return err;
}

int skips__report(struct skips *skips, struct capture_stream *stream, uint64_t from_ns)
{
	int err = find_skips(skips);

	if (skips->found.count)
		qsort(skips->found.items, skips->found.count, sizeof(*skips->found.items),
		      compare_starts);
	vec__for_each(&skips->found, record) {
		if (!err)
			err = add_losses(skips, stream, record, MAX(record->from_ns, from_ns));
	}
	return err;
}

uint64_t skips__total(const struct skips *skips)
{
	return skips->total;
}
