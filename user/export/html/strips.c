#include "export/html/strips.h"

#include <errno.h>

#include "base/util.h"

static void write_last(struct strips *strips, struct strip *strip)
{
	const size_t before = strip->text.size;

	if (strip->last.ns)
		piece__write(&strip->last, &strip->context, &strip->text);
	strips->size += strip->text.size - before;
	strip->last.ns = 0;
}

/* Two parts of a capture each have a piece of a span that was open between them. */
static bool continues(const struct piece *last, const struct piece *piece)
{
	return piece->details[DETAIL_FLAGS] & PIECE_CONTINUED && last->spans == 1 &&
	       last->state == piece->state;
}

static void append(struct strips *strips, struct strip *strip, const struct piece *piece)
{
	struct piece *last = &strip->last;
	const uint64_t ns = last->ns, flags = last->details[DETAIL_FLAGS];

	if (ns && continues(last, piece)) {
		*last = *piece;
		last->ns += ns;
		last->details[DETAIL_FLAGS] = flags;
	} else if (ns && last->spans && piece->spans && MAX(ns, piece->ns) < strips->grain_ns) {
		piece__absorb(last, piece);
	} else {
		write_last(strips, strip);
		*last = *piece;
	}
}

static int coarsen_row(struct strips *strips, struct strip *strip)
{
	struct strip finer = *strip;
	struct piece_reader reader = strip__reader(&finer);
	struct piece piece;

	*strip = (struct strip){ finer.id, finer.start_ns, finer.end_ns };
	while (!finer.text.err && piece_reader__read(&reader, &piece))
		append(strips, strip, &piece);
	if (finer.last.ns)
		append(strips, strip, &finer.last);
	strip->text.err = strip->text.err ?: finer.text.err;
	strbuf__free(&finer.text);
	return strip->text.err;
}

static int coarsen(struct strips *strips)
{
	int err = 0;

	strips->grain_ns = MAX(strips->grain_ns * 2, MAX(strips->first_grain_ns, 1));
	strips->size = 0;
	vec__for_each(&strips->rows, strip) {
		if (!err)
			err = coarsen_row(strips, strip);
	}
	return err;
}

int strips__add_row(struct strips *strips, uint32_t id)
{
	return vec__push(&strips->rows, (struct strip){ id });
}

int strips__add(struct strips *strips, struct strip *strip, uint64_t start_ns,
		const struct piece *piece)
{
	int err = 0;

	if (!piece->ns)
		return 0;
	if (!strip->end_ns)
		strip->start_ns = start_ns;
	else if (start_ns > strip->end_ns)
		append(strips, strip, &(struct piece){ start_ns - strip->end_ns });
	strip->end_ns = start_ns + piece->ns;
	append(strips, strip, piece);
	/* Gaps stay, whatever the grain. */
	while (!err && strips->size > strips->budget && strips->grain_ns <= UINT64_MAX / 2)
		err = coarsen(strips);
	return err ?: strip->text.err;
}

int strips__finish(struct strips *strips)
{
	vec__for_each(&strips->rows, strip) {
		write_last(strips, strip);
		if (strip->text.err)
			return strip->text.err;
	}
	return 0;
}

int strip__reverse(struct strip *strip)
{
	VEC(struct piece_reader) places = { 0 };
	struct piece_reader reader = strip__reader(strip);
	struct piece_context context = { 0 };
	struct strbuf text = { 0 };
	struct piece piece;
	int err;

	do
		err = vec__push(&places, reader);
	while (!err && piece_reader__read(&reader, &piece));
	while (!err && places.count) {
		if (piece_reader__read(&places.items[--places.count], &piece))
			piece__write(&piece, &context, &text);
	}
	vec__free(&places);
	strbuf__free(&strip->text);
	strip->text = text;
	return err ?: text.err;
}

void strips__clear(struct strips *strips)
{
	vec__for_each(&strips->rows, strip)
		strbuf__free(&strip->text);
	vec__free(&strips->rows);
}
