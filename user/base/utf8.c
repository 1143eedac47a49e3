#include "base/utf8.h"

#define REPLACEMENT 0xfffd

char *utf8__put(char *out, uint32_t point)
{
	static const uint8_t leads[] = { 0x00, 0xc0, 0xe0, 0xf0 };
	unsigned int more;

	if (!point || (point >= 0xd800 && point <= 0xdfff) || point > 0x10ffff)
		point = REPLACEMENT;
	more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
	*out++ = (char)(leads[more] | point >> 6 * more);
	while (more--)
		*out++ = (char)(0x80 | (point >> 6 * more & 0x3f));
	return out;
}

void strbuf__code_point(struct strbuf *buf, uint32_t point)
{
	char bytes[4];

	strbuf__add(buf, bytes, (size_t)(utf8__put(bytes, point) - bytes));
}
