#include "base/strbuf.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/util.h"
#include "base/vec.h"

bool strbuf__grow(struct strbuf *buf, size_t more)
{
	if (!buf->err)
		buf->err = vec__grow(&buf->data, &buf->capacity, buf->size, more + 1, 1);
	return !buf->err;
}

void strbuf__free(struct strbuf *buf)
{
	free(buf->data);
	*buf = (struct strbuf){ 0 };
}

void strbuf__printf(struct strbuf *buf, const char *format, ...)
{
	va_list args;
	char *text;
	int size;

	va_start(args, format);
	size = vasprintf(&text, format, args);
	va_end(args);
	if (size < 0) {
		buf->err = -ENOMEM;
		return;
	}
	strbuf__add(buf, text, (size_t)size);
	free(text);
}

static inline size_t decimal_digits(uint64_t value)
{
	size_t count = 1;

	for (; value >= 10000; value /= 10000)
		count += 4;
	return count + (value >= 10) + (value >= 100) + (value >= 1000);
}

/* Exactly that many digits, two to a division. */
static inline void add_digits(struct strbuf *buf, uint64_t value, size_t count)
{
	static const char pairs[] = "00010203040506070809101112131415161718192021222324"
				    "25262728293031323334353637383940414243444546474849"
				    "50515253545556575859606162636465666768697071727374"
				    "75767778798081828384858687888990919293949596979899";
	char *digits;

	if (!strbuf__reserve(buf, count))
		return;
	digits = buf->data + buf->size;
	buf->size += count;
	for (; count >= 2; count -= 2, value /= 100)
		memcpy(digits + count - 2, pairs + value % 100 * 2, 2);
	if (count)
		digits[0] = (char)('0' + value);
}

void strbuf__unsigned(struct strbuf *buf, uint64_t value)
{
	add_digits(buf, value, decimal_digits(value));
}

void strbuf__unsigned_in(struct strbuf *buf, uint64_t value, size_t width)
{
	const size_t count = decimal_digits(value);

	strbuf__spaces(buf, width - MIN(count, width));
	add_digits(buf, value, count);
}

void strbuf__signed(struct strbuf *buf, int64_t value)
{
	if (value < 0)
		strbuf__putc(buf, '-');
	strbuf__unsigned(buf, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void strbuf__hex(struct strbuf *buf, uint64_t value)
{
	strbuf__puts(buf, "0x");
	for (int shift = highest_bit(value) & ~3; shift >= 0; shift -= 4)
		strbuf__putc(buf, "0123456789abcdef"[value >> shift & 0xf]);
}

void strbuf__seconds_in(struct strbuf *buf, uint64_t ns, size_t width)
{
	strbuf__unsigned_in(buf, ns / NSEC_PER_SEC, width - MIN(strlen(".000000000"), width));
	strbuf__putc(buf, '.');
	add_digits(buf, (uint32_t)(ns % NSEC_PER_SEC), 9);
}

void strbuf__seconds(struct strbuf *buf, uint64_t ns)
{
	strbuf__seconds_in(buf, ns, 0);
}

void strbuf__pad(struct strbuf *buf, size_t offset, char c, size_t count)
{
	if (!count || !strbuf__reserve(buf, count))
		return;
	if (offset < buf->size)
		memmove(buf->data + offset + count, buf->data + offset, buf->size - offset);
	memset(buf->data + offset, c, count);
	buf->size += count;
}

const char *strbuf__text(struct strbuf *buf)
{
	if (buf->err || !strbuf__reserve(buf, 0))
		return "";
	buf->data[buf->size] = '\0';
	return buf->data;
}
