#include "capture/format/compressor.h"

#include <errno.h>
#include <stdlib.h>
#include <zstd.h>

#include "base/vec.h"

/*
 * Most of a capture's bytes are the jitter of its times, in which there is nothing to find. What
 * pays is an entropy table for each column, so a part of this size ends its zstd block.
 */
#define OWN_BLOCK_SIZE 1024
#define LEVEL	       1

struct compressor {
	ZSTD_CCtx *context;
	VEC(char) packed;
};

struct compressor *compressor__new(void)
{
	struct compressor *compressor = calloc(1, sizeof(*compressor));

	if (!compressor)
		return NULL;
	compressor->context = ZSTD_createCCtx();
	if (!compressor->context) {
		free(compressor);
		return NULL;
	}
	ZSTD_CCtx_setParameter(compressor->context, ZSTD_c_compressionLevel, LEVEL);
	return compressor;
}

void compressor__delete(struct compressor *compressor)
{
	if (!compressor)
		return;
	ZSTD_freeCCtx(compressor->context);
	vec__free(&compressor->packed);
	free(compressor);
}

static int compress_part(struct compressor *compressor, const struct iovec *part,
			 ZSTD_EndDirective then)
{
	ZSTD_inBuffer in = { part->iov_base, part->iov_len };
	size_t pending;

	do {
		ZSTD_outBuffer out;

		if (vec__reserve(&compressor->packed, ZSTD_CStreamOutSize()))
			return -ENOMEM;
		out = (ZSTD_outBuffer){ compressor->packed.items, compressor->packed.capacity,
					compressor->packed.count };
		pending = ZSTD_compressStream2(compressor->context, &out, &in, then);
		/* With valid parameters, zstd fails only for want of memory. */
		if (ZSTD_isError(pending))
			return -ENOMEM;
		compressor->packed.count = out.pos;
	} while (in.pos < in.size || (pending && then != ZSTD_e_continue));
	return 0;
}

static ZSTD_EndDirective after_part(const struct iovec *parts, size_t count, size_t at)
{
	if (at + 1 == count)
		return ZSTD_e_end;
	if (MAX(parts[at].iov_len, parts[at + 1].iov_len) >= OWN_BLOCK_SIZE)
		return ZSTD_e_flush;
	return ZSTD_e_continue;
}

bool compressor__takes(size_t size)
{
	return ZSTD_compressBound(size) <= CHUNK_SIZE_MAX;
}

int compressor__run(struct compressor *compressor, const struct iovec *parts, size_t count,
		    struct chunk_header *header, const void **packed)
{
	size_t size = 0;

	for (size_t i = 0; i < count; i++)
		size += parts[i].iov_len;
	if (!compressor__takes(size))
		return -E2BIG;

	compressor->packed.count = 0;
	ZSTD_CCtx_reset(compressor->context, ZSTD_reset_session_only);
	ZSTD_CCtx_setPledgedSrcSize(compressor->context, size);
	for (size_t i = 0; i < count; i++) {
		const int err = compress_part(compressor, &parts[i], after_part(parts, count, i));

		if (err)
			return err;
	}
	header->size = (uint32_t)size;
	header->packed_size = (uint32_t)compressor->packed.count;
	header->payload_crc = checksum(compressor->packed.items, compressor->packed.count);
	*packed = compressor->packed.items;
	return 0;
}
