#include "capture/format/chunk.h"

#include <string.h>
#include <zlib.h>

uint32_t checksum(const void *data, size_t size)
{
	return (uint32_t)crc32_z(0, data, size);
}

uint32_t file_header__checksum(const struct file_header *header)
{
	return checksum(header, offsetof(struct file_header, crc));
}

uint32_t chunk_header__checksum(const struct chunk_header *header)
{
	return checksum(header, offsetof(struct chunk_header, crc));
}

bool chunk_header__is_valid(const struct chunk_header *header)
{
	return !memcmp(header->magic, CHUNK_MAGIC, sizeof(header->magic)) &&
	       header->crc == chunk_header__checksum(header) &&
	       header->packed_size <= CHUNK_SIZE_MAX && header->size <= CHUNK_SIZE_MAX &&
	       header->records <= CHUNK_RECORDS_MAX && header->events <= header->records &&
	       header->min_time <= header->max_time;
}
