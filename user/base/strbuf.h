/*
 * Text that grows at its end. All zeros is an empty one. Running out of memory sticks, so that a
 * caller appends freely and asks once.
 */
#ifndef WEFT_BASE_STRBUF_H
#define WEFT_BASE_STRBUF_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/log.h"

struct strbuf {
	char *data; /* has no NUL at its end: see strbuf__text() */
	size_t size;
	size_t capacity;
	int err; /* 0 or -ENOMEM */
};

bool strbuf__grow(struct strbuf *buf, size_t more);
void strbuf__free(struct strbuf *buf);

/* Makes room for more bytes and a NUL. Inline, as are its users: a dump spends its time here. */
static inline bool strbuf__reserve(struct strbuf *buf, size_t more)
{
	return buf->capacity - buf->size > more || strbuf__grow(buf, more);
}

static inline void strbuf__add(struct strbuf *buf, const char *bytes, size_t size)
{
	if (strbuf__reserve(buf, size)) {
		memcpy(buf->data + buf->size, bytes, size);
		buf->size += size;
	}
}

static inline void strbuf__putc(struct strbuf *buf, char c)
{
	strbuf__add(buf, &c, 1);
}

static inline void strbuf__puts(struct strbuf *buf, const char *text)
{
	strbuf__add(buf, text, strlen(text));
}

/* Stores whole blocks, of which it keeps what was asked for. */
static inline void strbuf__spaces(struct strbuf *buf, size_t count)
{
	const size_t block = 16;

	if (!strbuf__reserve(buf, count + block))
		return;
	for (size_t done = 0; done < count; done += block)
		memcpy(buf->data + buf->size + done, "                ", block);
	buf->size += count;
}

void strbuf__printf(struct strbuf *buf, const char *format, ...) PRINTF_LIKE(2, 3);
void strbuf__unsigned(struct strbuf *buf, uint64_t value);
void strbuf__unsigned_in(struct strbuf *buf, uint64_t value, size_t width); /* to the right */
void strbuf__signed(struct strbuf *buf, int64_t value);
void strbuf__hex(struct strbuf *buf, uint64_t value);  /* 0x1f */
void strbuf__seconds(struct strbuf *buf, uint64_t ns); /* 1.500000000 */
void strbuf__seconds_in(struct strbuf *buf, uint64_t ns, size_t width);

/* Inserts copies of a character at an offset, which may be the size. */
void strbuf__pad(struct strbuf *buf, size_t offset, char c, size_t count);

/* The text with a NUL after it, valid until the next change. Empty if memory ran out. */
const char *strbuf__text(struct strbuf *buf);

#endif
