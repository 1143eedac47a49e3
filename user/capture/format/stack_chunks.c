#include "capture/format/stack_chunks.h"

#include <errno.h>

#include "base/strbuf.h"
#include "base/util.h"

#define PAYLOAD_TARGET (4 * MIB)

/* Stored in captures: only grows. */
enum section {
	SECTION_FRAMES,
	SECTION_PATHS,
	SECTION_STACKS,
	SECTIONS,
};

/* A payload is this, and then entries of one section with rising numbers. */
struct payload_head {
	uint32_t section;
	uint32_t first;
	uint32_t sequence; /* among the payloads of the table */
};

static void put_words(struct strbuf *out, uint32_t first, uint32_t second)
{
	strbuf__add(out, (const char *)(uint32_t[]){ first, second }, 2 * sizeof(uint32_t));
}

static void put_string(struct strbuf *out, const char *text)
{
	strbuf__add(out, text, strlen(text) + 1);
}

/* Each returns false if the table has no such entry. */

static bool put_frame(const struct stack_table *table, uint32_t number, struct strbuf *out)
{
	const struct frame *frame = stack_table__frame(table, number);

	if (frame) {
		put_words(out, frame->binary, frame->flags);
		strbuf__add(out, (const char *)&frame->line, sizeof(frame->line));
		put_string(out, frame->function);
		put_string(out, frame->source ?: "");
	}
	return frame;
}

static bool put_path(const struct stack_table *table, uint32_t number, struct strbuf *out)
{
	const struct call_path *path = stack_table__path(table, number);

	if (path)
		put_words(out, number - path->caller, path->frame);
	return path;
}

static bool put_stack(const struct stack_table *table, uint32_t number, struct strbuf *out)
{
	const struct stack *stack = stack_table__stack(table, number);

	if (stack)
		put_words(out, stack->native_path, stack->ended);
	return stack;
}

struct cursor {
	const char *at, *end;
};

static bool take(struct cursor *in, void *data, size_t size)
{
	if ((size_t)(in->end - in->at) < size)
		return false;
	memcpy(data, in->at, size);
	in->at += size;
	return true;
}

static const char *take_string(struct cursor *in)
{
	const char *text = in->at, *nul = memchr(text, '\0', (size_t)(in->end - text));

	in->at = nul ? nul + 1 : in->end;
	return nul ? text : NULL;
}

/* Each is told the number that the entry must get, and gives the one that it got. */

static int take_frame(struct stack_table *table, struct cursor *in, uint32_t *number)
{
	const char *function, *source;
	uint32_t words[3];

	if (!take(in, words, sizeof(words)))
		return -EBADMSG;
	function = take_string(in);
	source = take_string(in);
	if (!function || !source)
		return -EBADMSG;
	return stack_table__add_frame(table,
				      &(struct frame){ function, *source ? source : NULL, words[2],
						       words[0], words[1] },
				      number);
}

static int take_path(struct stack_table *table, struct cursor *in, uint32_t *number)
{
	const struct call_path *caller;
	uint32_t words[2];

	if (!take(in, words, sizeof(words)) || !words[0] || words[0] > *number ||
	    !stack_table__frame(table, words[1]))
		return -EBADMSG;
	caller = stack_table__path(table, *number - words[0]);
	if (caller ? caller->depth >= PATH_DEPTH_MAX : words[0] != *number)
		return -EBADMSG;
	return stack_table__add_path(table, *number - words[0], words[1], number);
}

static int take_stack(struct stack_table *table, struct cursor *in, uint32_t *number)
{
	uint32_t words[2];

	if (!take(in, words, sizeof(words)) || (words[0] && !stack_table__path(table, words[0])) ||
	    words[1] >= STACK_ENDS)
		return -EBADMSG;
	return stack_table__add_stack(table, &(struct stack){ words[0], words[1] }, number);
}

static const struct {
	bool (*put)(const struct stack_table *table, uint32_t number, struct strbuf *out);
	int (*take)(struct stack_table *table, struct cursor *in, uint32_t *number);
} sections[SECTIONS] = {
	[SECTION_FRAMES] = { put_frame, take_frame },
	[SECTION_PATHS] = { put_path, take_path },
	[SECTION_STACKS] = { put_stack, take_stack },
};

int stack_table__encode(const struct stack_table *table,
			int (*write)(void *ctx, const void *payload, size_t size), void *ctx)
{
	struct payload_head head = { .first = 1 };
	struct strbuf out = { 0 };
	int err = 0;

	while (!err && head.section < SECTIONS) {
		uint32_t number = head.first;

		out.size = 0;
		strbuf__add(&out, (const char *)&head, sizeof(head));
		while (out.size < PAYLOAD_TARGET && sections[head.section].put(table, number, &out))
			number++;
		if (number == head.first) {
			head.section++;
			head.first = 1;
			continue;
		}
		err = out.err;
		if (!err)
			err = write(ctx, out.data, out.size);
		head.first = number;
		head.sequence++;
	}
	strbuf__free(&out);
	return err;
}

int stack_table__decode(struct stack_table *table, uint32_t sequence, const char *payload,
			size_t size)
{
	struct cursor in = { payload, payload + size };
	struct payload_head head;

	if (!take(&in, &head, sizeof(head)))
		return -EBADMSG;
	if (head.sequence != sequence)
		return -ENOENT;
	for (uint32_t expected = head.first; head.section < SECTIONS && in.at < in.end;
	     expected++) {
		uint32_t number = expected;
		const int err = sections[head.section].take(table, &in, &number);

		if (err || number != expected) {
			if (err)
				return err;
			return -EBADMSG;
		}
	}
	return 0;
}
