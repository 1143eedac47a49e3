#include "export/protobuf.h"

#include "base/escape.h"

#define VARINT_MAX 10

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_BYTES = 2,
};

static size_t encode_varint(char *to, uint64_t value)
{
	size_t size = 0;

	for (; value >= 0x80; value >>= 7)
		to[size++] = (char)(value | 0x80);
	to[size++] = (char)value;
	return size;
}

void protobuf__varint(struct strbuf *out, uint64_t value)
{
	if (strbuf__reserve(out, VARINT_MAX))
		out->size += encode_varint(out->data + out->size, value);
}

static void put_tag(struct strbuf *out, unsigned int field, enum wire_type type)
{
	protobuf__varint(out, (uint64_t)field << 3 | type);
}

void protobuf__number(struct strbuf *out, unsigned int field, uint64_t value)
{
	put_tag(out, field, WIRE_VARINT);
	protobuf__varint(out, value);
}

void protobuf__fixed64(struct strbuf *out, unsigned int field, uint64_t value)
{
	put_tag(out, field, WIRE_FIXED64);
	for (size_t i = 0; i < sizeof(value); i++)
		strbuf__putc(out, (char)(value >> 8 * i));
}

void protobuf__bytes(struct strbuf *out, unsigned int field, const void *bytes, size_t size)
{
	put_tag(out, field, WIRE_BYTES);
	protobuf__varint(out, size);
	if (size)
		strbuf__add(out, bytes, size);
}

void protobuf__string(struct strbuf *out, unsigned int field, const char *text)
{
	const size_t begun = protobuf__begin(out, field);

	escape__terminal(out, text);
	protobuf__end(out, begun);
}

/* Most messages are short, so one byte is left for the length, and a long one is moved. */
size_t protobuf__begin(struct strbuf *out, unsigned int field)
{
	put_tag(out, field, WIRE_BYTES);
	strbuf__putc(out, 0);
	return out->size;
}

void protobuf__end(struct strbuf *out, size_t begun)
{
	char length[VARINT_MAX];
	const size_t size = encode_varint(length, out->size - begun);

	if (size > 1)
		strbuf__pad(out, begun, 0, size - 1);
	if (!out->err)
		memcpy(out->data + begun - 1, length, size);
}
