#include "analysis/strips.h"

#include <errno.h>

#include "base/util.h"

#define FIRST_GRAIN_NS 1000
#define PLAIN_WEIGHT   3
#define WAIT_WEIGHT    8

static size_t piece__weight(const struct piece *piece)
{
	size_t weight = PLAIN_WEIGHT;

	if (piece->spans == 1)
		return piece->state >= STATE_RUNNABLE && piece->state < STATE_UNKNOWN ?
			       WAIT_WEIGHT :
			       PLAIN_WEIGHT;
	for (enum state state = 0; state < STATES; state++)
		weight += piece->times.ns[state] ? 2 : 0;
	return weight;
}

static void piece__absorb(struct piece *piece, const struct piece *next)
{
	if (next->ns > piece->ns)
		piece->task = next->task;
	for (enum state state = 0; state < STATES; state++)
		piece->times.ns[state] += next->times.ns[state];
	piece->ns += next->ns;
	piece->spans += next->spans;
}

/* The strip has room for one more. The piece may be one of its own, beyond the count. */
static void append(struct strips *strips, struct strip *strip, const struct piece *piece)
{
	struct piece *end = strip->pieces.items + strip->pieces.count;

	if (strip->pieces.count && MAX(end[-1].ns, piece->ns) < strips->grain_ns) {
		strips->weight -= piece__weight(&end[-1]);
		piece__absorb(&end[-1], piece);
		strips->weight += piece__weight(&end[-1]);
		return;
	}
	*end = *piece;
	strip->pieces.count++;
	strips->weight += piece__weight(end);
}

static void coarsen(struct strips *strips)
{
	strips->grain_ns = strips->grain_ns ? strips->grain_ns * 2 : FIRST_GRAIN_NS;
	strips->weight = 0;
	vec__for_each(&strips->rows, strip) {
		const size_t count = strip->pieces.count;

		strip->pieces.count = 0;
		for (size_t i = 0; i < count; i++)
			append(strips, strip, &strip->pieces.items[i]);
	}
}

int strips__add_rows(struct strips *strips, size_t count)
{
	int err = 0;

	while (!err && count--)
		err = vec__push(&strips->rows, (struct strip){ 0 });
	return err;
}

int strips__add(struct strips *strips, size_t row, uint64_t start_ns, uint64_t end_ns,
		const struct piece *details)
{
	struct strip *strip = &strips->rows.items[row];
	struct piece piece = *details;

	if (start_ns == end_ns)
		return 0;
	if (vec__reserve(&strip->pieces, 1))
		return -ENOMEM;
	if (!strip->pieces.count)
		strip->start_ns = start_ns;
	piece.ns = piece.times.ns[piece.state] = end_ns - start_ns;
	piece.spans = 1;
	append(strips, strip, &piece);
	/* Even the largest grain leaves a piece in each row. */
	while (strips->weight > strips->budget && strips->grain_ns <= UINT64_MAX / 2)
		coarsen(strips);
	return 0;
}

void strips__clear(struct strips *strips)
{
	vec__for_each(&strips->rows, strip)
		vec__free(&strip->pieces);
	vec__free(&strips->rows);
}
