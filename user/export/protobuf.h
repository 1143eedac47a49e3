/* Appends fields in the wire format of Protocol Buffers. Running out of memory sticks in out. */
#ifndef WEFT_EXPORT_PROTOBUF_H
#define WEFT_EXPORT_PROTOBUF_H

#include "base/strbuf.h"

/* A value without a tag: an item of a packed field, between begin and end. */
void protobuf__varint(struct strbuf *out, uint64_t value);

/* Any of uint32, uint64, bool and enum; and of int32 and int64, which the call sign-extends. */
void protobuf__number(struct strbuf *out, unsigned int field, uint64_t value);
void protobuf__fixed64(struct strbuf *out, unsigned int field, uint64_t value);
void protobuf__bytes(struct strbuf *out, unsigned int field, const void *bytes, size_t size);

/* Readers refuse a string that is not UTF-8, so the text is escaped as for a terminal. */
void protobuf__string(struct strbuf *out, unsigned int field, const char *text);

/* What is appended between the two is a nested message or a packed field. They nest. */
size_t protobuf__begin(struct strbuf *out, unsigned int field);
void protobuf__end(struct strbuf *out, size_t begun);

#endif
