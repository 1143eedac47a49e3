#include "capture/format/address_chunks.h"

#include <errno.h>

#include "base/strbuf.h"
#include "base/util.h"
#include "capture/format/columns.h"

#define PAYLOAD_TARGET (4 * MIB)

/* Stored in captures: only grows. */
enum section {
	SECTION_ADDRESSES,
	SECTION_VARIANTS,
	SECTIONS,
};

/* Each entry is stored as a difference from the one before it in its payload. */
struct previous {
	uint64_t owner; /* a frame or a stack */
	file_address_t address;
};

struct encoder {
	int (*write)(void *ctx, const void *payload, size_t size);
	void *ctx;
	enum section section;
	uint32_t sequence;
	struct previous previous;
	struct strbuf out;
};

static void put(struct encoder *encoder, uint64_t value)
{
	for (; value > 0x7f; value >>= 7)
		strbuf__putc(&encoder->out, (char)(value | 0x80));
	strbuf__putc(&encoder->out, (char)value);
}

static int flush(struct encoder *encoder)
{
	struct strbuf *out = &encoder->out;
	int err = out->err;

	if (!err && out->size)
		err = encoder->write(encoder->ctx, out->data, out->size);
	out->size = 0;
	encoder->previous = (struct previous){ 0 };
	return err;
}

static int begin_entry(struct encoder *encoder, uint64_t owner)
{
	const int err = encoder->out.size < PAYLOAD_TARGET ? 0 : flush(encoder);

	if (!encoder->out.size) {
		put(encoder, encoder->section);
		put(encoder, encoder->sequence++);
	}
	put(encoder, owner - encoder->previous.owner);
	encoder->previous.owner = owner;
	return err;
}

static int put_addresses(struct encoder *encoder, uint64_t frame, const file_addresses_t *addresses)
{
	vec__for_each(addresses, address) {
		const int err = begin_entry(encoder, frame);

		if (err)
			return err;
		put(encoder, zigzag(*address - encoder->previous.address));
		encoder->previous.address = *address;
	}
	return 0;
}

static int put_variants(struct encoder *encoder, uint64_t stack, const variant_list_t *variants)
{
	vec__for_each(variants, variant) {
		const int err = begin_entry(encoder, stack);

		if (err)
			return err;
		put(encoder, variant->count);
		for (size_t i = 0; i < variant->count; i++)
			put(encoder, variant->indexes[i]);
	}
	return 0;
}

static int put_section(struct encoder *encoder, enum section section, const struct hashmap *lists)
{
	uint64_t *owners = hashmap__sorted_keys(lists);
	int err = owners ? 0 : -ENOMEM;

	encoder->section = section;
	for (size_t i = 0; !err && i < lists->count; i++) {
		const void *list = hashmap__find(lists, owners[i]);

		err = section == SECTION_ADDRESSES ? put_addresses(encoder, owners[i], list) :
						     put_variants(encoder, owners[i], list);
	}
	free(owners);
	if (err)
		return err;
	return flush(encoder);
}

int address_table__encode(const struct address_table *table,
			  int (*write)(void *ctx, const void *payload, size_t size), void *ctx)
{
	struct encoder encoder = { write, ctx };
	int err = put_section(&encoder, SECTION_ADDRESSES, &table->by_frame);

	if (!err)
		err = put_section(&encoder, SECTION_VARIANTS, &table->by_stack);
	strbuf__free(&encoder.out);
	return err;
}

struct decoder {
	const unsigned char *at, *end;
	struct previous previous;
	bool failed; /* sticks, and all that is taken is then 0 */
};

static uint64_t take(struct decoder *in, uint64_t max)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; !in->failed && in->at < in->end && shift < 64; shift += 7) {
		value |= (uint64_t)(*in->at & 0x7f) << shift;
		if (*in->at++ & 0x80)
			continue;
		if (value <= max)
			return value;
		break;
	}
	in->failed = true;
	return 0;
}

static int take_address(struct address_table *table, struct decoder *in, uint32_t frame)
{
	in->previous.address += unzigzag(take(in, UINT64_MAX));
	if (in->failed)
		return -EBADMSG;
	return address_table__append_address(table, frame, in->previous.address);
}

static int take_variant(struct address_table *table, struct decoder *in, uint32_t stack)
{
	uint32_t indexes[PATH_DEPTH_MAX];
	const size_t count = take(in, ARRAY_SIZE(indexes));

	for (size_t i = 0; i < count; i++)
		indexes[i] = (uint32_t)take(in, UINT32_MAX);
	if (in->failed)
		return -EBADMSG;
	return address_table__append_variant(table, stack, (struct variant){ indexes, count });
}

int address_table__decode(struct address_table *table, uint32_t sequence, const char *payload,
			  size_t size)
{
	struct decoder in = { (const unsigned char *)payload,
			      (const unsigned char *)payload + size };
	const uint64_t section = take(&in, UINT32_MAX);
	const uint64_t stored_sequence = take(&in, UINT32_MAX);
	int err = 0;

	if (in.failed)
		return -EBADMSG;
	if (stored_sequence != sequence)
		return -ENOENT;
	while (!err && section < SECTIONS && in.at < in.end) {
		in.previous.owner += take(&in, UINT32_MAX - in.previous.owner);
		if (section == SECTION_ADDRESSES)
			err = take_address(table, &in, (uint32_t)in.previous.owner);
		else
			err = take_variant(table, &in, (uint32_t)in.previous.owner);
	}
	return err;
}
